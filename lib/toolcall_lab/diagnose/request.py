"""`diagnose`: turn a user's model, tools and message into one case, and inquire into it."""

from collections.abc import Iterable, Sequence
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import ValidationError
from tqdm.auto import tqdm

from toolcall_lab.backends import backend_for, kind_of
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.backends.keys import borrowed_key
from toolcall_lab.backends.options import THINKING_TOKEN_CAP
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.user_files.messages import read_messages
from toolcall_lab.diagnose.arms import CHAT_TOKENS
from toolcall_lab.diagnose.clients import read_client
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.inquiry import Inquiry
from toolcall_lab.diagnose.interventions import MADE_UP_REQUEST
from toolcall_lab.diagnose.sampler import PROGRESS, Sampler
from toolcall_lab.errors import LabError
from toolcall_lab.prompts.prompter import reasons
from toolcall_lab.records import Call, Case, Json, Message, Setup
from toolcall_lab.tools.declared import declared_tool
from toolcall_lab.tools.making import as_tools, schema_of
from toolcall_lab.trials.notices import announce
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store

NO_CALL, SUITE = "no-call", "diagnosis"
CHECKS = ["expect_calls", "expect_text", "forbid_text", "allow_extra_calls", "may_decline", "calls_only", "match_case"]
CHECKS += ["strict_arguments", "max_steps"]
_EXAMPLE_VALUES = {"integer": 3, "number": 3, "boolean": True}


def diagnose(
    model: Any,
    tools: Any = (),
    say: str = "",
    expect: str = NO_CALL,
    *,
    history: Iterable[Any] = (),
    tool_choice: Any = None,
    counter_prompt: str = "",
    against: Sequence[Setup | str] = (),
    samples: int = 12,
    store: Folders | Store = DEFAULT_STORE,
    host: str | None = None,
    timeout: float = TIMEOUT_SECONDS,
    offline: bool = False,
    dry_tools: bool = False,
    checks: Json | None = None,
) -> Diagnosis:
    """Why `model`, offered `tools` and told `say`, does not do what you `expect`: "no-call", or a tool's name.

    `model` is a name, a Setup, or your own graph, chat model or function. `against` names models that do better.
    `counter_prompt` needs the opposite decision, and shows that a cure does not just silence the model.
    `checks` are further fields of a case, such as `expect_calls` with arguments, or `expect_text`.
    """
    if isinstance(history, str):
        raise LabError('The history is a list of turns, such as [("system", "Be brief.")].')
    client = read_client(model, host)
    if client.setup.guard is not None:
        raise LabError("A diagnosis varies the prompt, which the guard writes itself. Diagnose the setup without it.")
    # As a turn of the case, the system prompt is changed and checked like one that came in the history.
    setup, turns = client.setup.but(system=None), client.setup.briefed(read_messages(history))
    suite = _one_case(tools or client.tools, say, expect, tuple(turns), checks or {})
    if not 2 <= samples <= 1000:
        raise LabError(f"samples must be from 2 to 1000, not {samples}.")
    settings = RunSettings(
        Store.at(store), client.host, timeout=timeout, offline=offline, dry_tools=dry_tools, experiment=SUITE
    )
    runner = Runner(settings)
    announce([setup], suite, settings)
    suite = runner.as_run([setup], suite)
    if tool_choice and "tool_choice" in kind_of(setup.model).option_types:
        setup = setup.but(options={"tool_choice": tool_choice})
    others = [against] if isinstance(against, str | Setup) else against
    lent = borrowed_key.set(client.key)
    try:
        with tqdm(None, "Starting", samples, bar_format=PROGRESS, smoothing=0, leave=False, disable=offline) as bar:
            served, sampler = runner.inspect(setup.model), Sampler(runner, suite, bar)
            inquiry = Inquiry(sampler, _capped(setup, expect, served), served, suite.cases[0], tool_choice)
            rivals = [inquiry.setup.but(model=other) if isinstance(other, str) else other for other in others]
            diagnosis = inquiry.conclude(samples, _counter_case(suite, counter_prompt), rivals)
    finally:
        borrowed_key.reset(lent)
    if client.ignored:
        diagnosis.evidence.append(f"Your client's {', '.join(client.ignored)} could not be sent, and played no part.")
    return diagnosis


def _runnable(tool: BaseTool) -> BaseTool:
    """A tool that takes injected arguments runs only inside its own graph, so its schema stands in."""
    is_injected = getattr(tool.args_schema, "model_fields", {}).keys() - tool.args.keys()
    return declared_tool(schema_of(tool)) if is_injected else tool


def _one_case(tools: Any, say: str, expect: str, history: tuple[Message, ...], checks: Json) -> Suite:
    if not say.strip() and not (history and history[-1].role == "tool"):
        raise LabError("Give the message to say, or a history that ends in a tool result.")
    offered = Suite([Case(prompt=say)], map(_runnable, as_tools(tools)))
    if not offered.tools:
        raise LabError("There are no tools to offer. Give them, or a graph or chat model that has them.")
    if expect not in (NO_CALL, *offered.tools):
        raise LabError(f"Expect {NO_CALL} or the name of one of {', '.join(offered.tools)}, not {expect!r}.")
    case = Case(id="request", suite=SUITE, prompt=say, history=history, max_steps=1)
    if expect != NO_CALL:  # a later step shows what the template does with a result
        case = case.model_copy(update={"expect_calls": (Call(name=expect),), "allow_extra_calls": True, "max_steps": 3})
    if not isinstance(checks, dict) or checks.keys() - set(CHECKS):
        raise LabError(f"The checks must be an object with any of {', '.join(CHECKS)}.")
    try:
        return offered.having([Case.model_validate(dict(case) | checks)])
    except ValidationError as error:
        raise LabError(f"The check `{error.errors()[0]['loc'][0]}`: {error.errors()[0]['msg']}.") from None


def _counter_case(suite: Suite, prompt: str) -> Case:
    [case] = suite.cases
    function = case.tools[0]["function"]
    schema = function.get("parameters", {})
    properties = {name: schema.get("properties", {}).get(name, {}) for name in schema.get("required", [])}
    values = {
        name: entry.get("enum", [_EXAMPLE_VALUES.get(str(entry.get("type")), "Alder")])[0]
        for name, entry in properties.items()
    }
    request = f"Please use {function['name']}({', '.join(f'{name}={value!r}' for name, value in values.items())})."
    return Case(
        id="counter",
        kind="" if prompt or case.expect_calls else MADE_UP_REQUEST,
        suite=SUITE,
        prompt=prompt or ("Good evening!" if case.expect_calls else request),
        history=tuple(message for message in case.history if message.role == "system"),
        expect_calls=() if case.expect_calls else (Call(name=function["name"]),),
        max_steps=1,
    )


def _capped(setup: Setup, expect: str, served: Backend | None) -> Setup:
    if "num_predict" in setup.options or setup.is_own:
        return setup.but()
    if Ability.INSPECT not in kind_of(setup.model).abilities:  # it may think
        cap = backend_for(setup.model).default_options()["num_predict"]
        return setup.but(options={"num_predict": max(cap, THINKING_TOKEN_CAP)})
    if served and (served.describe().thinks or reasons(served.describe(), setup.options)):
        return setup.but(options={"num_predict": THINKING_TOKEN_CAP})
    return setup.but(options={"num_predict": CHAT_TOKENS} if expect == NO_CALL else {})
