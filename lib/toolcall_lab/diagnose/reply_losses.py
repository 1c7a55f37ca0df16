"""Find what became of the calls that the model wrote: what the parser dropped, and what the client changed."""

import re
from collections.abc import Iterator
from typing import Any

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.backends import kind_of
from toolcall_lab.cases.judge import beyond_json, written
from toolcall_lab.diagnose.advice import advice_on
from toolcall_lab.diagnose.clues import clues, nearest
from toolcall_lab.diagnose.layers import ANY_OUTCOME, UNWANTED_CALLS, Layer, Loss
from toolcall_lab.records import Call, Step, Trial, parameters_by_tool
from toolcall_lab.tools.arguments import checked_arguments
from toolcall_lab.tools.schemas import load_jsonschema

_PLAIN_NAME = re.compile(r"[\w-]*")


def reply_losses(trial: Trial) -> list[Loss]:
    """List the losses between the model's text and the tools' arguments in one conversation."""
    losses: list[Loss] = []
    for step in trial.steps:
        losses += _parsing_losses(trial, step)
        for call in step.calls:
            losses += _argument_losses(trial, call)
    return losses + clues(trial)


def _parsing_losses(trial: Trial, step: Step) -> Iterator[Loss]:
    """Compare the calls that the kit reads in the model's text with those that the server's parser delivered."""
    reading = written(step, trial)
    names = [call.name for call in reading.calls]
    delivered = [call.name for call in step.calls]
    invented = [name for name in names if name not in trial.case.tool_names]
    text = step.raw or step.content or step.thinking
    excerpt = text[-200:] if step.thinking else text[:200]  # a call comes after the reasoning

    if invented:
        yield _unknown_tool(trial, step, invented[0], excerpt)
        if invented[0] not in delivered:
            yield Loss(
                Layer.PARSED,
                "parser",
                f"The parser hid that call: the agent got {step.content!r} and the calls {delivered}, "
                f"though {step.reply_tokens} tokens were generated.",
            )
    elif reading.in_reasoning:
        yield Loss(
            Layer.PARSED,
            "parser",
            f"The model left its call inside its reasoning, where the parser does not look: {excerpt!r}.",
            advice_on("lost-in-reasoning", trial.setup, step),
            UNWANTED_CALLS,
        )
    elif len(names) > len(delivered):
        found = (
            f"The model wrote a valid call, and the parser did not deliver it: {excerpt!r}. "
            "The model did decide to call, so this is no abstention."
        )
        if trial.stack.marker:
            found += f" The parser waits for {trial.stack.marker}"
        remedy = advice_on("lost-call-in-other-syntax" if beyond_json(step) else "lost-call", trial.setup, step)
        advice = f"{remedy} Or parse the text yourself, with lab.parse_calls."
        yield Loss(Layer.PARSED, "parser", found, advice, UNWANTED_CALLS)
    elif sorted(names) != sorted(delivered):
        yield Loss(
            Layer.PARSED,
            "parser",
            f"The parser delivered a call to {delivered[-1]} that the text does not make: {excerpt!r}.",
            "Use a template with a call marker of its own, and tool names that do not contain each other.",
        )


def _unknown_tool(trial: Trial, step: Step, name: str, excerpt: str) -> Loss:
    """Explain a call to a tool that was not offered. Its name may be that of an offered one, spoilt."""
    found = f"The model called {name}, a tool that was never offered: {excerpt!r}."
    meant = nearest(name, trial.case.tool_names)
    if meant is None:
        advice = "Offer a tool for this or tell the model that there is none, and treat an empty reply as a failure."
        return Loss(Layer.RAW, "model", found, advice)
    found += f" That is nearly {meant}."
    is_cut_out_wrongly = meant in name and not _PLAIN_NAME.fullmatch(name.replace(meant, "", 1))
    if step.calls and (is_cut_out_wrongly or name == meant * 2):
        found += " The rest is syntax or a repeat, which the server's parser left in the name."
        return Loss(Layer.PARSED, "parser", found, advice_on("lost-call", trial.setup, step), UNWANTED_CALLS)
    advice = f"Let your agent take {name} for {meant}, or rename the tool to what the model writes."
    return Loss(Layer.RAW, "model", found, advice, UNWANTED_CALLS)


def _argument_losses(trial: Trial, call: Call) -> Iterator[Loss]:
    """Yield a loss if the arguments need only a change of type, or if they are valid and the client changes them."""
    schema = parameters_by_tool(trial.case.tools).get(call.name, {})
    if not load_jsonschema().Draft202012Validator(schema).is_valid(call.arguments):
        try:
            coerced = checked_arguments(call.arguments, schema)
        except ValueError:
            return  # nothing is lost: the model is wrong, and a change may show why
        yield Loss(
            Layer.EXECUTED,
            "model",
            f"The model gave arguments of the wrong type, which is recoverable. Strict: {call.arguments} is refused. "
            f"Coerced: {coerced} is accepted.",
            "Coerce arguments to the schema's types before running the tool, as pydantic does by default.",
            UNWANTED_CALLS,
        )
    elif STYLES[trial.stack.agent].parsed_by_server and not trial.setup.request:  # whose client is unknown
        try:
            received: Any = kind_of(trial.setup).as_received(call)
            changed_types = {type(value).__name__ for name, value in received.items() if value != call.arguments[name]}
        except (TypeError, ValueError) as error:
            received = error
            changed_types = {"failure"}
        if received != call.arguments:
            yield Loss(
                Layer.EXECUTED,
                "client",
                f"The server returned {call.arguments}, and ChatOllama made it {received!r}: "
                f"a string arrives as a {' or '.join(sorted(changed_types))}.",
                "Let the tool accept that type and turn it back into text, or use ChatOpenAI on Ollama's /v1.",
                UNWANTED_CALLS,
            )


def first_garbled_call(trials: list[Trial]) -> list[Loss]:
    """Show a call that cannot be read. It is no cause: the sampler, the template or the weights may be behind it."""
    for trial in trials:
        for step in trial.steps:
            reading = written(step, trial)
            if reading.status == "malformed" and not reading.in_reasoning and (step.malformed or not step.calls):
                found = "The symptom is a call that cannot be read."
                if text := step.raw or step.content:
                    found += f" The model wrote {text[-400:]!r}."
                found += f" The parser's objection: {reading.problem}"
                return [Loss(Layer.PARSED, "model", found, cannot_explain=ANY_OUTCOME)]
    return []
