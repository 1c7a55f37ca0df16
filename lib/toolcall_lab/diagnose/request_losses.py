"""Find what the model was never given: what the client, the template, the context window or the tokenizer lost."""

import re
from collections.abc import Iterator
from typing import Any

from toolcall_lab.agent.own.finding import own_tool_schemas
from toolcall_lab.agent.styles import STYLES, style_for
from toolcall_lab.backends.base import Backend
from toolcall_lab.cases.judge import Reason, Stage, judge
from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.diagnose.advice import advice_on
from toolcall_lab.diagnose.layers import ANY_OUTCOME, UNWANTED_CALLS, Layer, Loss
from toolcall_lab.errors import LabError
from toolcall_lab.lint.faults import Fault, Rule, faults, shows
from toolcall_lab.records import Case, Json, Message, Setup, Step, Trial

CHARACTERS_PER_TOKEN = 3.5  # of JSON, when there is no tokenizer to ask
_KEYWORDS_OF_NO_USE_TO_A_MODEL = {"title", "strict", "$schema", "additionalProperties"}
# The end of a path such as "survey.parameters.properties.days.minimum".
_LIMIT_ON_A_VALUE = re.compile(r"\. ( default | format | pattern | multipleOf | (min|max|exclusive)\w+ ) $", re.VERBOSE)
_WRONG_DECISIONS = tuple(reason for reason in Reason if reason.stage is Stage.DECISION)
_ALL_BUT_WRONG_ARGUMENTS = (*(reason for reason in Reason if reason.stage is not Stage.ARGUMENTS), None)
_ALL_BUT_MISSED_CALLS = (*(reason for reason in Reason if reason is not Reason.MISSED_CALL), None)

_PRINT_EVERY_TURN = "Use a template that prints every turn. `toolcall-lab lint` checks one."
_TEMPLATE_ADVICE = {
    Rule.MESSAGE_MISSING: _PRINT_EVERY_TURN,
    Rule.RESULT_NOT_REPLAYED: _PRINT_EVERY_TURN,
    Rule.TOOLS_VANISH: "Print the tools whatever the last message is, as the built-in templates do (--template).",
    Rule.TOOLS_NOT_JSON: (
        "Print tools with `json`. `toolcall-lab lint ollama:MODEL --repair FILE` writes the corrected template."
    ),
}


def request_losses(trial: Trial, backend: Backend | None, tool_choice: Any) -> Iterator[Loss]:
    """Yield what is missing from a trial's requests and prompts. It is the same in every trial that gets as far."""
    first = trial.steps[0]
    if trial.setup.request:  # the tools as they were declared are unknown
        yield from _ignored_tool_choice(trial)
    elif STYLES[trial.stack.agent].parsed_by_server and "tools" in first.request:
        yield from _client_losses(trial, tool_choice)
    messages = list(trial.case.messages)
    for step in trial.steps:
        if step.truncated:
            yield _context_loss(trial, step, messages, backend)
        elif step.prompt is not None:
            for fault in faults(step.prompt, messages, trial.case.tools):
                # A later prompt cannot explain the decision that was made on the first.
                yield template_loss(fault, trial.setup, cannot_explain=() if step is first else _WRONG_DECISIONS)
        messages.append(Message(role="assistant", content=step.content, calls=step.calls))
        messages += [Message(role="tool", content=result.content) for result in step.results]


def _client_losses(trial: Trial, tool_choice: Any) -> Iterator[Loss]:
    """Yield the tools, the parts of their schemas and the `tool_choice` that the client left out of the request."""
    expected = [call.name for call in trial.case.expect_calls]
    for name in expected:
        if name != ANY_TOOL and name not in _sent_tools(trial):
            yield Loss(Layer.WIRE, "client", f"The request does not offer {name}.", "Give your agent that tool.")

    unsent = unsent_paths(trial)
    called = [call.name for call in trial.steps[0].calls]
    involved: list[str] = []
    others: list[str] = []
    for name, paths in unsent.items():
        if len(unsent) == 1 or name in expected + called:
            involved += paths
        else:
            others += paths
    found = "The client left these parts of the schema out of the request: {}."
    if involved:
        advice = "Flatten nested and optional arguments, and state limits, defaults and patterns in the descriptions."
        are_only_limits = all(_LIMIT_ON_A_VALUE.search(path) for path in involved)
        cannot_explain = _ALL_BUT_WRONG_ARGUMENTS if are_only_limits else UNWANTED_CALLS
        yield Loss(Layer.WIRE, "client", found.format(", ".join(involved)), advice, cannot_explain)
    if others:
        yield Loss(Layer.WIRE, "client", found.format(", ".join(others)), cannot_explain=ANY_OUTCOME)

    if tool_choice not in (None, "auto") and "tool_choice" not in trial.steps[0].request:
        yield Loss(
            Layer.WIRE,
            "client",
            f"tool_choice={tool_choice!r} is never sent: ChatOllama accepts it and drops it.",
            "Ollama cannot force a call. Ask for one in the wording, and check each reply in your agent.",
        )


def _ignored_tool_choice(trial: Trial) -> Iterator[Loss]:
    """Yield a loss if a recorded request forbids a call that is expected, or demands one and gets none."""
    step = trial.steps[0]
    choice = step.request.get("tool_choice")
    if choice == "none" and trial.case.needs_call:
        yield Loss(Layer.WIRE, "client", "The request has tool_choice 'none'.", "Have your client send 'auto'.")
    elif choice not in (None, "auto", "none") and not judge(trial).attempted:
        found = f"The request has tool_choice={choice!r}, and the server replies with no call."
        advice = "This server cannot force a call. Ask for one in the wording, and check each reply in your agent."
        yield Loss(Layer.WIRE, "server", found, advice, _ALL_BUT_MISSED_CALLS)


def _sent_tools(trial: Trial) -> dict[str, Json]:
    """Return the tools of the first request, by name. OpenAI's Responses API does not nest them in "function"."""
    functions = [tool.get("function", tool) for tool in trial.steps[0].request.get("tools") or []]
    return {function.get("name"): function for function in functions}


def unsent_paths(trial: Trial) -> dict[str, list[str]]:
    """List, for each tool in the first request, the parts of its schema that the client left out."""
    sent = _sent_tools(trial)
    declared = own_tool_schemas(trial.setup) or dict(zip(trial.case.tool_names, trial.case.tools, strict=True))
    return {
        name: list(_lost_paths(tool["function"], sent[name], name))
        for name, tool in declared.items()
        if "parameters" in sent.get(name, {})
    }


def _lost_paths(declared: Any, sent: Any, path: str, keys_are_arguments: bool = False) -> Iterator[str]:
    """Yield the dotted path of each part of `declared` that `sent` lacks or changes."""
    if isinstance(declared, dict) and isinstance(sent, dict):
        for key, value in declared.items():
            says_nothing = key in _KEYWORDS_OF_NO_USE_TO_A_MODEL or value in (None, "", [], {})
            if keys_are_arguments or not says_nothing:
                yield from _lost_paths(value, sent.get(key), f"{path}.{key}", key == "properties")
    elif declared != sent:
        yield path


def template_loss(fault: Fault, setup: Setup, cannot_explain: tuple[Reason, ...] = ()) -> Loss:
    """Turn something that is missing from a prompt into a loss with advice."""
    if fault.rule is Rule.TOOLS_MISSING:
        found = f"The template renders the same prompt with and without the tool. {fault.found}"
        return Loss(Layer.PROMPT, "template", found, advice_on("tools-missing", setup), cannot_explain)
    return Loss(Layer.PROMPT, "template", fault.found, _TEMPLATE_ADVICE[fault.rule], cannot_explain)


def _context_loss(trial: Trial, step: Step, messages: list[Message], backend: Backend | None) -> Loss:
    """Estimate the size of a prompt that did not fit the context window, and say what the server cut from it."""
    window = trial.stack.options["num_ctx"]
    prompt = step.prompt or ""
    characters_per_token = CHARACTERS_PER_TOKEN
    if backend and prompt:
        excerpt = prompt[-window:]  # sure to fit
        characters_per_token = len(excerpt) / backend.count_tokens(excerpt, trial.stack.options)
    tokens = round(len(prompt) / characters_per_token)

    cuts = []
    if dropped := [message.content for message in messages if not shows(prompt, message.content)]:
        cuts.append(f"It dropped {len(dropped)} earlier messages, from {dropped[0][:40]!r} on.")
        tokens += round(len("".join(dropped)) / CHARACTERS_PER_TOKEN)
    characters_cut = len(prompt) - round((step.prompt_tokens or window) * characters_per_token)
    if characters_cut > window:  # less than this is within the error of the estimate
        cuts.append(_describe_cut(prompt[:characters_cut], trial.case.tool_names))

    what = "The server refuses the request."
    if step.prompt_tokens:
        what = (
            f"The server says nothing of it. {' '.join(cuts) or 'It discarded the start of the prompt to make room.'}"
        )
    next_power_of_two = 2 ** (max(tokens, window) + 256).bit_length()
    return Loss(
        Layer.PROMPT,
        "context",
        f"About {tokens} tokens and the reply do not fit num_ctx {window}. {what}",
        advice_on("context", trial.setup).format(to=f" to {next_power_of_two}"),
    )


def _describe_cut(cut_text: str, tool_names: list[str]) -> str:
    names = [name for name in tool_names if name in cut_text]
    if not names:
        return "It cut the start of the prompt."
    shown = names if len(names) <= 6 else [*names[:3], "...", *names[-2:]]
    return (
        f"It cut the start of the prompt, with about {len(names)} of the {len(tool_names)} tools ({', '.join(shown)})."
    )


def tokenizer_losses(setup: Setup, case: Case, backend: Backend) -> Iterator[Loss]:
    """Yield a loss if both the template and the tokenizer open the prompt with the beginning-of-text (BOS) token."""
    try:
        style = style_for(setup, backend)
        bos = backend.special_tokens()["bos_token"]
        opening = bos and re.match(f"(?:{re.escape(bos)})+", style.render(case.messages, case.tools))
        count = backend.count_tokens(opening[0], style.stack.options) if opening else 0
    except LabError:
        return  # the first trial says what is wrong with the setup
    if count > 1:
        yield Loss(
            Layer.PROMPT,
            "tokenizer",
            f"The token ids start with {count} BOS tokens ({bos}).",
            "Take the BOS text out of the start of the template. The tokenizer adds its own.",
        )
