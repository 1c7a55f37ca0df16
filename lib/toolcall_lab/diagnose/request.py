"""The entry to a diagnosis: turn a user's model, tools and message into one case, and inquire into it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool
from pydantic import ValidationError
from tqdm.auto import tqdm

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.backends import backend_for, can, kind_of
from toolcall_lab.backends.base import Ability, Backend
from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.backends.keys import borrowed_key
from toolcall_lab.backends.options import THINKING_TOKEN_CAP
from toolcall_lab.cases.suite import Suite
from toolcall_lab.cases.user_files.messages import has_reasoning, read_messages
from toolcall_lab.diagnose.clients import Client, read_client
from toolcall_lab.diagnose.clues import nearest
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.inquiry import inquire
from toolcall_lab.diagnose.outcomes import CHAT_TOKENS
from toolcall_lab.diagnose.recorded import read_request
from toolcall_lab.diagnose.samples import TrialSource
from toolcall_lab.diagnose.subject import Subject, expectations
from toolcall_lab.errors import LabError
from toolcall_lab.prompts.prompter import reasons
from toolcall_lab.records import Case, Json, Message, Setup, awaits_reply
from toolcall_lab.tools.declared import declared_tool
from toolcall_lab.tools.making import as_tools, schema_of
from toolcall_lab.trials.notices import announce
from toolcall_lab.trials.runner import Runner
from toolcall_lab.trials.settings import RunSettings
from toolcall_lab.trials.store import DEFAULT_STORE, Folders, Store

NO_CALL = "no-call"
SUITE = "diagnosis"  # the name of the suite and of the experiment in stored trials
CHECKS = [
    "expect_calls",
    "expect_text",
    "forbid_text",
    "forbid_tools",
    "allow_extra_calls",
    "may_decline",
    "calls_only",
    "match_case",
    "strict_arguments",
    "max_steps",
]
_PROGRESS = "{desc}: draw {n} of up to {total} [{elapsed}, up to {remaining} left]"


def diagnose(
    model: Any = "",
    tools: Any = (),
    say: str = "",
    expect: str | None = None,
    *,
    request: str | Path | Json | None = None,
    line: int | None = None,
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
    """Find why `model`, offered `tools` and told `say`, does not do what you `expect`: "no-call", or a tool's name.

    `model` is a name, a Setup, or your own graph, chat model or function. `against` names models that do better.
    `request` is the proxy's record (with the `line` to take) or a request's body. It is sent exactly as it is.
    `counter_prompt` needs the opposite decision, and shows that a cure does not just silence the model.
    `checks` are further fields of a case, such as `expect_calls` with arguments, or `expect_text`.
    """
    if isinstance(history, str):
        raise LabError('The history is a list of turns, such as [("system", "Be brief.")].')
    if not 2 <= samples <= 1000:
        raise LabError(f"samples must be from 2 to 1000, not {samples}.")
    if request is None:
        client = _client_of_model(model, host, history, has_line=line is not None)
        expect = expect or NO_CALL
    else:
        client = _client_of_request(request, line, model, host, has_own_parts=bool(say or history or tool_choice))
        if unoffered := _unoffered_tool(client, expect):
            return unoffered
    if client.setup.guard is not None:
        raise LabError(
            "A diagnosis looks for the cause in the model's own replies. Diagnose the setup without its guard."
        )

    # As a turn of the case, the system prompt is changed and checked like one that came in the history.
    turns = client.setup.briefed(client.history)
    suite = _suite_of_one_case(_tools_to_offer(client, tools), say, expect, tuple(turns), checks or {})
    setup = client.setup.but(system=None)
    if tool_choice and "tool_choice" in kind_of(setup).option_types:
        setup = setup.but(options={"tool_choice": tool_choice})

    settings = RunSettings(
        Store.at(store), client.host, timeout=timeout, offline=offline, dry_tools=dry_tools, experiment=SUITE
    )
    announce([setup], suite, settings)
    runner = Runner(settings)
    suite = runner.as_run([setup], suite)
    if isinstance(against, str | Setup):
        against = [against]

    progress = tqdm(total=samples, bar_format=_PROGRESS, leave=False, disable=offline)
    earlier_key = borrowed_key.set(client.key)
    try:
        backend = runner.inspect(setup)
        if client.access.sends_requests and not setup.request:
            setup = setup.but(options=_token_cap(setup, expect, backend))
        rivals = [setup.but(model=rival) if isinstance(rival, str) else rival for rival in against]
        source = TrialSource(runner, suite, progress)
        subject = Subject(setup, suite.cases[0], client.access, backend, source, samples, tool_choice, counter_prompt)
        subject.is_expectation_given = expect is not None or bool(checks)
        diagnosis = inquire(subject, rivals)
    finally:
        borrowed_key.reset(earlier_key)
        progress.close()
    if client.ignored:
        diagnosis.evidence.append(f"Your client's {', '.join(client.ignored)} could not be sent, and played no part.")
    diagnosis.evidence += client.notes
    return diagnosis


def _client_of_model(model: Any, host: str | None, history: Iterable[Any], *, has_line: bool) -> Client:
    if has_line or (isinstance(model, str) and not model):
        raise LabError("Give either a model, or a recorded request with any line of it.")
    client = read_client(model, host)
    client.history = read_messages(history, keeps_details=True)
    return client


def _client_of_request(
    request: str | Path | Json, line: int | None, model: Any, host: str | None, *, has_own_parts: bool
) -> Client:
    stated = model if isinstance(model, Setup) else Setup(model)
    if has_own_parts:
        raise LabError("A recorded request has its own messages and tool_choice, so give no others.")
    if stated.engine or not STYLES[stated.agent].parsed_by_server or not can(stated, Ability.CHAT):
        raise LabError("A recorded request goes to the server at --host, so it takes no engine, style or agent.")
    client = read_request(request, line, stated, host)
    if any(has_reasoning(message) for message in client.history):  # so its client would go on doing that
        client.setup = client.setup.but(options={"send_thinking": True} | client.setup.options)
    return client


def _unoffered_tool(client: Client, expect: str | None) -> Diagnosis | None:
    """Blame the client, with no request, if it did not offer the tool that should have been called."""
    offered = [tool.name for tool in client.tools]
    if expect is None or expect in (NO_CALL, *offered):
        return None
    if meant := nearest(expect, [NO_CALL, *offered]):
        raise LabError(f"The request offers no tool {expect!r}. Did you mean {meant}?")
    found = f"The request does not offer {expect}. Its tools are: {', '.join(offered) or 'none'}."
    advice = "Turn that tool on in your client, with native function calling."
    return Diagnosis("client", [found, *client.notes], advice)


def _tools_to_offer(client: Client, given: Any) -> list[BaseTool]:
    """Return the tools that were given, or else the client's. For a recorded request, they only supply results."""
    if client.setup.request:
        by_name = {tool.name: tool for tool in as_tools(given)}
        return [by_name.get(tool.name, tool) for tool in client.tools]
    tools = as_tools(given or client.tools)
    if not tools:
        raise LabError("There are no tools to offer. Give them, or a graph or chat model that has them.")
    return tools


def _suite_of_one_case(
    tools: list[BaseTool], say: str, expect: str | None, history: tuple[Message, ...], checks: Json
) -> Suite:
    """Check the user's request, and make it a case with its tools."""
    if not say.strip() and not awaits_reply(history):
        raise LabError("Give the message to say, or a history that ends in a tool result.")
    offered = Suite([Case(prompt=say)], [_runnable(tool) for tool in tools])
    if expect not in (None, NO_CALL, *offered.tools):
        raise LabError(f"Expect {NO_CALL} or the name of one of {', '.join(offered.tools)}, not {expect!r}.")
    if not isinstance(checks, dict) or checks.keys() - set(CHECKS):
        raise LabError(f"The checks must be an object with any of {', '.join(CHECKS)}.")

    expected = expectations(None if expect == NO_CALL else expect)
    try:
        return offered.having([Case(id="request", suite=SUITE, prompt=say, history=history, **expected | checks)])
    except ValidationError as error:
        problem = error.errors()[0]
        raise LabError(f"The check `{problem['loc'][0]}`: {problem['msg']}.") from None


def _runnable(tool: BaseTool) -> BaseTool:
    """Let the schema stand in for a tool that takes injected arguments, since it runs only inside its own graph."""
    injected = getattr(tool.args_schema, "model_fields", {}).keys() - tool.args.keys()
    return declared_tool(schema_of(tool)) if injected else tool


def _token_cap(setup: Setup, expect: str | None, backend: Backend | None) -> Json:
    """Return the option that leaves a thinking model room, or that reads only the start of a reply with no call."""
    if "num_predict" in setup.options:
        return {}
    if not can(setup, Ability.INSPECT):  # it may think
        default = backend_for(setup).default_options()["num_predict"]
        return {"num_predict": max(default, THINKING_TOKEN_CAP)}
    if backend and (backend.describe().thinks or reasons(backend.describe(), setup.options)):
        return {"num_predict": THINKING_TOKEN_CAP}
    if expect == NO_CALL:
        return {"num_predict": CHAT_TOKENS}
    return {}
