"""Follow a recorded request from the declared schema to the executed arguments, looking for what is lost."""

import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from typing import Any, NamedTuple

from toolcall_lab.agent.own.finding import own_tool_schemas
from toolcall_lab.agent.styles import STYLES, style_for
from toolcall_lab.backends import kind_of
from toolcall_lab.backends.base import Backend
from toolcall_lab.cases.judge import Reason, Stage, beyond_json, written
from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.errors import LabError
from toolcall_lab.lint.faults import Fault, Rule, faults, shows
from toolcall_lab.records import Call, Case, Json, Message, Setup, Step, Trial, parameters_by_tool
from toolcall_lab.tools.arguments import checked_arguments
from toolcall_lab.tools.schemas import load_jsonschema

_SAY_NOTHING_TO_THE_MODEL = {"title", "strict", "$schema", "additionalProperties"}
_LIMITS = r"\.(default|format|pattern|multipleOf|(min|max|exclusive)\w+)$"
_EAGERNESS = (Reason.UNWANTED_CALL,)
_DECISIONS = tuple(reason for reason in Reason if reason.stage is Stage.DECISION)
_NOT_ARGUMENTS = tuple(reason for reason in Reason if reason.stage is not Stage.ARGUMENTS)
_PRINT_EVERY_TURN = "Use a template that prints every turn. `toolcall-lab lint` checks one."
_REPLAY_AS_WRITTEN = (
    "Make the template replay calls in the form that the model writes, since that sets Ollama's parser."
)
_NEEDS_OWN_PARSER = (
    "This syntax needs a parser built for it, and no template can set one: in Ollama it is the Modelfile's PARSER, "
    "in llama-server --jinja with the model's own template, in vLLM --tool-call-parser."
)
_TEMPLATE_ADVICE = {
    Rule.MESSAGE_MISSING: _PRINT_EVERY_TURN,
    Rule.RESULT_NOT_REPLAYED: _PRINT_EVERY_TURN,
    Rule.TOOLS_VANISH: "Print the tools whatever the last message is, as the built-in templates do (--template).",
    Rule.TOOLS_MISSING: (
        "Give the model a template that prints .Tools: try a built-in one with --template, or run `toolcall-lab fix`."
    ),
    Rule.TOOLS_NOT_JSON: (
        "Print tools with `json`. `toolcall-lab lint ollama:MODEL --repair FILE` writes the corrected template."
    ),
}
CHARACTERS_PER_TOKEN = 3.5  # of JSON, when there is no tokenizer to ask


class Layer(StrEnum):
    SCHEMA = "declared schema"
    WIRE = "request on the wire"
    PROMPT = "rendered prompt"
    RAW = "raw text"
    PARSED = "parsed call"
    EXECUTED = "executed arguments"


class Loss(NamedTuple):
    layer: Layer
    cause: str
    found: str
    advice: str
    cannot_explain: tuple[Reason | None, ...] = ()  # None stands for no failure at all


def request_losses(trial: Trial, model: Backend | None, tool_choice: Any) -> Iterator[Loss]:
    """What the model was never given. That is the same in every sample that gets as far."""
    first = trial.steps[0]
    is_unseen = trial.setup.is_own and "tools" not in first.request  # it asks no LangChain model
    if STYLES[trial.stack.agent].parsed_by_server and not is_unseen:
        yield from _wire_losses(trial, first.request, tool_choice)
    messages = list(trial.case.messages)
    for step in trial.steps:
        if step.truncated:
            yield _cut(trial, step, messages, model)
        elif step.prompt is not None:
            for loss in map(template_loss, faults(step.prompt, messages, trial.case.tools)):
                yield loss if step is first else loss._replace(cannot_explain=_DECISIONS)
        messages.append(Message(role="assistant", content=step.content, calls=step.calls))
        messages += [Message(role="tool", content=result.content) for result in step.results]


def tokenizer_losses(setup: Setup, case: Case, model: Backend) -> Iterator[Loss]:
    """Ask before sampling: counting tokens pushes the prompt out of the server's cache."""
    count = 0
    with suppress(LabError):  # sampling says what is wrong with the setup
        style, bos = style_for(setup, model), model.special_tokens()["bos_token"]
        if bos and (spelt := re.match(f"(?:{re.escape(bos)})+", style.render(case.messages, case.tools))):
            count = model.count_tokens(spelt[0], style.stack.options)
    if count > 1:
        yield Loss(
            Layer.PROMPT,
            "tokenizer",
            f"The token ids start with {count} BOS tokens ({model.special_tokens()['bos_token']}).",
            "Take the BOS text out of the start of the template. The tokenizer adds its own.",
        )


def garbled_calls(trial: Trial) -> Iterator[Loss]:
    """Shown, but never taken for the cause: the sampler, the template or the weights may each be behind it."""
    for step in trial.steps:
        reading = written(step, trial)
        if reading.status == "malformed" and not reading.in_reasoning and (step.malformed or not step.calls):
            text = f" The model wrote {said[-400:]!r}." if (said := step.raw or step.content) else ""
            found = f"The symptom is a call that cannot be read.{text} The parser's objection: {reading.problem}"
            yield Loss(Layer.PARSED, "model", found, "", (*Reason, None))


def unsent_paths(trial: Trial) -> dict[str, list[str]]:
    """For each tool in the first request, the parts of its schema that the client left out."""
    offered = [tool.get("function", tool) for tool in trial.steps[0].request.get("tools") or []]
    sent = {tool.get("name"): tool for tool in offered if "parameters" in tool}
    declared = own_tool_schemas(trial.setup) or dict(zip(trial.case.tool_names, trial.case.tools, strict=True))
    return {name: list(_lost_paths(declared[name]["function"], sent[name], name)) for name in declared if name in sent}


def _wire_losses(trial: Trial, request: Json, tool_choice: Any) -> Iterator[Loss]:
    lost, expected = unsent_paths(trial), [call.name for call in trial.case.expect_calls]
    names = [tool.get("function", tool).get("name") for tool in request.get("tools") or []]
    if absent := [name for name in expected if name not in names and name != ANY_TOOL]:
        yield Loss(Layer.WIRE, "client", f"The request does not offer {absent[0]}.", "Give your agent that tool.")
    involved = {*expected, *(call.name for call in trial.steps[0].calls)} if len(lost) > 1 else lost
    found = "The client left these parts of the schema out of the request: {}."
    if paths := [path for name in lost if name in involved for path in lost[name]]:
        advice = "Flatten nested and optional arguments, and state limits, defaults and patterns in the descriptions."
        yield Loss(Layer.WIRE, "client", found.format(", ".join(paths)), advice, _cannot_explain(paths))
    if paths := [path for name in lost if name not in involved for path in lost[name]]:
        yield Loss(Layer.WIRE, "client", found.format(", ".join(paths)), "", (*Reason, None))
    if tool_choice not in (None, "auto") and "tool_choice" not in request:
        yield Loss(
            Layer.WIRE,
            "client",
            f"tool_choice={tool_choice!r} is never sent: ChatOllama accepts it and drops it.",
            "Ollama cannot force a call. Ask for one in the wording, and check each reply in your agent.",
        )


def _cannot_explain(paths: list[str]) -> tuple[Reason | None, ...]:
    return (*_NOT_ARGUMENTS, None) if all(re.search(_LIMITS, path) for path in paths) else _EAGERNESS


def _lost_paths(declared: Any, sent: Any, path: str, names_arguments: bool = False) -> Iterator[str]:
    if isinstance(declared, dict) and isinstance(sent, dict):
        for key, value in declared.items():
            if names_arguments or not (key in _SAY_NOTHING_TO_THE_MODEL or value in (None, "", [], {})):
                yield from _lost_paths(value, sent.get(key), f"{path}.{key}", key == "properties")
    elif declared != sent:
        yield path


def template_loss(fault: Fault) -> Loss:
    opening = "The template renders the same prompt with and without the tool. " * (fault.rule is Rule.TOOLS_MISSING)
    return Loss(Layer.PROMPT, "template", opening + fault.found, _TEMPLATE_ADVICE[fault.rule])


def _cut(trial: Trial, step: Step, messages: list[Message], model: Backend | None) -> Loss:
    window, prompt = trial.stack.options["num_ctx"], step.prompt or ""
    sample = prompt[-window:]  # sure to fit
    density = len(sample) / model.count_tokens(sample, trial.stack.options) if model else 0
    size = round(len(prompt) / (density or CHARACTERS_PER_TOKEN))
    cut = []
    if dropped := [message for message in messages if not shows(prompt, message.content)]:
        cut.append(f"It dropped {len(dropped)} earlier messages, from {dropped[0].content[:40]!r} on.")
        size += round(sum(len(message.content) for message in dropped) / CHARACTERS_PER_TOKEN)
    if (excess := len(prompt) - round((step.prompt_tokens or window) * (density or CHARACTERS_PER_TOKEN))) > window:
        names = [name for name in trial.case.tool_names if name in prompt[:excess]]
        listed = ", ".join(names if len(names) <= 6 else [*names[:3], "...", *names[-2:]])
        tools = f", with about {len(names)} of the {len(trial.case.tools)} tools ({listed})" if names else ""
        cut.append(f"It cut the start of the prompt{tools}.")
    what = f"The server says nothing of it. {' '.join(cut) or 'It discarded the start of the prompt to make room.'}"
    what = what if step.prompt_tokens else "The server refuses the request."
    return Loss(
        Layer.PROMPT,
        "context",
        f"About {size} tokens and the reply do not fit num_ctx {window}. {what}",
        f"Raise num_ctx to {2 ** (max(size, window) + 256).bit_length()}, or offer fewer tools.",
    )


def reply_losses(trial: Trial) -> Iterator[Loss]:
    """What became of the calls that the model wrote in this one sample."""
    for step in trial.steps:
        reading = written(step, trial)
        names, delivered = [call.name for call in reading.calls], [call.name for call in step.calls]
        said = step.raw or step.content or step.thinking
        text = repr(said[-200:] if step.thinking else said[:200])  # a call comes after the reasoning
        if invented := [name for name in names if name not in trial.case.tool_names]:
            yield Loss(
                Layer.RAW,
                "model",
                f"The model called {invented[0]}, a tool that was never offered: {text}.",
                "Offer a tool for this or tell the model that there is none, and treat an empty reply as a failure.",
            )
            if invented[0] not in delivered:
                got = f"{step.content!r} and the calls {delivered}, though {step.reply_tokens} tokens were generated"
                yield Loss(Layer.PARSED, "parser", f"The parser hid that call: the agent got {got}.", "")
        elif reading.in_reasoning:
            yield Loss(
                Layer.PARSED,
                "parser",
                f"The model left its call inside its reasoning, where the parser does not look: {text}.",
                "Turn thinking off for this agent (think=false), or ask again when a reply holds only reasoning.",
                _EAGERNESS,
            )
        elif len(names) > len(delivered):
            marker = f" The parser waits for {trial.stack.marker}" if trial.stack.marker else ""
            yield Loss(
                Layer.PARSED,
                "parser",
                f"The model wrote a valid call, and the parser did not deliver it: {text}. "
                f"The model did decide to call, so this is no abstention.{marker}",
                f"{_NEEDS_OWN_PARSER if beyond_json(step) else _REPLAY_AS_WRITTEN} "
                "Or parse the text yourself, with lab.parse_calls or the raw style.",
                _EAGERNESS,
            )
        elif sorted(names) != sorted(delivered):
            yield Loss(
                Layer.PARSED,
                "parser",
                f"The parser delivered a call to {delivered[-1]} that the text does not make: {text}.",
                "Use a template with a call marker of its own, and tool names that do not contain each other.",
            )
        for call in step.calls:
            yield from _argument_losses(trial, call)


def _argument_losses(trial: Trial, call: Call) -> Iterator[Loss]:
    schema = parameters_by_tool(trial.case.tools).get(call.name, {})
    is_valid = load_jsonschema().Draft202012Validator(schema).is_valid
    if not is_valid(call.arguments):
        try:
            coerced = checked_arguments(call.arguments, schema)
        except ValueError:
            return  # nothing is lost: the model is wrong, and an intervention may show why
        yield Loss(
            Layer.EXECUTED,
            "model",
            f"The model gave arguments of the wrong type, which is recoverable. Strict: {call.arguments} is refused. "
            f"Coerced: {coerced} is accepted.",
            "Coerce arguments to the schema's types before running the tool, as pydantic does by default.",
            _EAGERNESS,
        )
    elif STYLES[trial.stack.agent].parsed_by_server:
        try:
            handed: Any = kind_of(trial.setup.model).as_received(call)
        except (TypeError, ValueError) as error:
            handed = error
        if handed != call.arguments:
            kinds = (
                {type(handed[name]).__name__ for name in handed if handed[name] != call.arguments[name]}
                if isinstance(handed, dict)
                else {"failure"}
            )
            yield Loss(
                Layer.EXECUTED,
                "client",
                f"The server returned {call.arguments}, and ChatOllama made it {handed!r}: "
                f"a string arrives as a {' or '.join(sorted(kinds))}.",
                "Let the tool accept that type and turn it back into text, or use ChatOpenAI on Ollama's /v1.",
                _EAGERNESS,
            )
