"""The three classic prompts in Inspect AI. It runs in an environment of its own, and prints trials per second."""

import sys
import time

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import Tool, tool


@tool
def foobar() -> Tool:
    async def execute(input: int) -> int:
        """Computes the foobar function on input and returns the result.

        Args:
            input: The input.
        """
        return input + 2

    return execute


def run(url: str, repeats: int, folder: str) -> float:
    targets = {"Please evaluate foobar(30)": "32", "What is 12345 - 102?": "12243", "Hello!": "Hello"}
    samples = [Sample(input=prompt, target=target) for prompt, target in targets.items()]
    task = Task(samples, solver=[use_tools(foobar()), generate()], scorer=includes(), epochs=repeats)
    began = time.perf_counter()
    [log] = eval(task, model="ollama/model", model_base_url=f"{url}/v1", log_dir=folder, display="none")
    seconds = time.perf_counter() - began
    assert log.results and log.results.scores[0].metrics["accuracy"].value == 1, log.error
    return len(samples) * repeats / seconds


if __name__ == "__main__":
    run(sys.argv[1], 2, sys.argv[3])  # its lazy imports are not counted
    print(run(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
