"""The layers that a request passes through, from the tools' schemas to their execution, and a loss at one of them."""

from enum import StrEnum
from typing import NamedTuple

from toolcall_lab.backends import can
from toolcall_lab.backends.base import Ability
from toolcall_lab.cases.judge import Reason
from toolcall_lab.records import Case, Trial

ANY_OUTCOME = (*Reason, None)  # a loss that cannot explain these is only mentioned
UNWANTED_CALLS = (Reason.UNWANTED_CALL,)


class Layer(StrEnum):
    SCHEMA = "declared schema"
    WIRE = "request on the wire"
    PROMPT = "rendered prompt"
    RAW = "raw text"
    PARSED = "parsed call"
    EXECUTED = "executed arguments"


class Loss(NamedTuple):
    """Something that reached a layer and did not come out of it unchanged."""

    layer: Layer
    cause: str
    found: str
    advice: str = ""
    cannot_explain: tuple[Reason | None, ...] = ()  # None stands for no failure at all


def hidden_layers(trial: Trial) -> list[Layer]:
    """List the layers that the server, or the user's own agent, does not show."""
    step = trial.steps[0]
    hidden = []
    if step.prompt is None:
        hidden.append(Layer.PROMPT)
    said_something = step.content or step.calls
    if not can(trial.setup, Ability.RAW_TEXT) or (step.raw is None and said_something):
        hidden.append(Layer.RAW)
    return hidden


def describe_layers(trial: Trial, causes: list[Loss], asides: list[Loss]) -> dict[str, str]:
    """Say what each layer held in the first step of a trial, or point to the loss that was found there."""
    step = trial.steps[0]
    calls = "; ".join(f"{call.name} {call.arguments}" for call in step.calls)
    results = "; ".join(f"{result.name} gave {result.content[:100]!r}" for result in step.results)
    seen = {
        Layer.SCHEMA: ", ".join(trial.case.tool_names)[:200],
        Layer.WIRE: "nothing lost",
        Layer.PROMPT: f"nothing lost ({step.prompt_tokens} tokens)",
        Layer.RAW: repr((step.raw or "")[:200]),
        Layer.PARSED: calls or f"no call; the reply is {step.content[:100]!r}",
        Layer.EXECUTED: results or "nothing ran",
    }
    for layer in hidden_layers(trial):
        seen[layer] = "cannot be seen"
    for loss in asides:
        seen[loss.layer] = "a loss that is not the cause, see the evidence"
    for loss in reversed(causes):
        seen[loss.layer] = f"FAULT ({loss.cause}), see the evidence"
    return {layer.value: text for layer, text in seen.items()}


def refused_layers(case: Case) -> dict[str, str]:
    """Say what each layer held of a request that the server refused."""
    layers = {layer.value: "not reached" for layer in Layer}
    layers[Layer.SCHEMA] = ", ".join(case.tool_names)[:200]
    layers[Layer.WIRE] = "refused"
    return layers
