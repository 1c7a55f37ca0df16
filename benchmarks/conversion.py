"""Check the kit's converter against transformers: token counts, and the probabilities of the next token."""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path

from toolcall_lab import output_files
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.ollama.api import connect
from toolcall_lab.engines.downloads import chat_template, from_hugging_face
from toolcall_lab.engines.weights.names import MODEL_FILES, split_name
from toolcall_lab.prompts.jinja import render_chat
from toolcall_lab.records import Json, Message

REPOS = ["HuggingFaceTB/SmolLM3-3B", "ibm-granite/granite-3.3-2b-instruct", "HuggingFaceTB/SmolLM2-1.7B-Instruct"]
TOLERANCE = 0.02  # of a probability; the server computes in 16 bits, and the reference in 32
PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}, "days": {"enum": [1, 7]}}}
TOOL = {"type": "function", "function": {"name": "forecast", "description": "The weather.", "parameters": PARAMETERS}}


def prompts(repo: str) -> dict[str, str]:
    """Indented numbers and Vietnamese tell apart pre-tokenizers that agree on plain English."""
    question = [Message(role="user", content="Good morning! Is it a day for a walk?")]
    return {
        "prose": "When the ferry finally reached the island, the first thing we saw was",
        "json": json.dumps({"sizes": [8, 250, 1024], "unit": "kB"}, indent=4).removesuffix('kB"\n}'),
        "vietnamese": "Hôm nay ở Việt Nam có nhiều",
        "tools": render_chat(chat_template(repo), question, [TOOL], {}, think=False),
    }


def compare(model: str, python: str) -> Json:
    repo, _ = split_name(model)
    texts, backend = prompts(repo), backend_for(model)
    served = backend.describe()
    steps = [backend.complete(text, {"num_predict": 1, "top_logprobs": 20}, lambda _: None) for text in texts.values()]
    connect().call("POST", "/api/generate", json={"model": served.name, "keep_alive": 0})  # the reference needs room
    script = Path(__file__).with_name("conversion_reference.py")
    command = [python, str(script), str(from_hugging_face(repo, MODEL_FILES))]
    reference = json.loads(subprocess.check_output(command, input=json.dumps(list(texts.values())), text=True))
    rows = {}
    for name, step, expected in zip(texts, steps, reference["readings"], strict=True):
        ours = {token: math.exp(logprob) for token, logprob in reversed(step.top_logprobs)}
        top = [(token, round(p, 4), round(ours.get(token, 0), 4)) for token, p in expected["top"]]
        rows[name] = {
            "tokens": {"reference": expected["tokens"], "import": step.prompt_tokens},
            "largest_difference": round(max(abs(theirs - mine) for _, theirs, mine in top), 4),
            "top": [{"token": token, "reference": theirs, "import": mine} for token, theirs, mine in top],
        }
    about = {"model": model, "weights": served.weights, "server": served.server, "reference": reference["versions"]}
    return about | {"prompts": rows}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=[f"hf:{repo}:gguf-f16" for repo in REPOS])
    parser.add_argument("--reference-python", required=True, help="a Python that has torch and transformers")
    parser.add_argument("--output", type=Path, default=Path("data/runs/conversion.jsonl"))
    arguments = parser.parse_args()
    output_files.check_file(arguments.output)
    failures = 0
    lines = []
    for model in arguments.models:
        result = compare(model, arguments.reference_python)
        lines.append(json.dumps(result, ensure_ascii=False) + "\n")
        output_files.write_file(arguments.output, "".join(lines))
        for name, row in result["prompts"].items():
            tokens, difference = row["tokens"], row["largest_difference"]
            agrees = tokens["reference"] == tokens["import"] and difference <= TOLERANCE
            failures += not agrees
            print(f"{'ok' if agrees else 'DIFFERS':8}{model} {name}: tokens {tokens}, within {difference}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
