"""List the changes that are worth trying on a failing request. Each is an arm of an experiment, and has one factor."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.backends import backend_for, can, kind_of
from toolcall_lab.backends.base import Ability
from toolcall_lab.backends.options import NO_PENALTIES
from toolcall_lab.backends.protocols import BY_PATH
from toolcall_lab.cases.user_files.messages import has_reasoning
from toolcall_lab.diagnose.advice import name_of_token_cap
from toolcall_lab.diagnose.clues import is_at_token_cap
from toolcall_lab.diagnose.outcomes import CHAT_TOKENS
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.families.family import recognise
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Case, Message, RecordedRequest, Setup, Template, Trial, Wording

_PLAIN_SYSTEM = Message(role="system", content="You are a helpful assistant.")
_FIELDS_THAT_CONSTRAIN = (
    *("format", "response_format", "grammar", "tool_choice", "stop"),
    *("repetition_penalty", "repeat_penalty", "logit_bias"),
)


class Arm(NamedTuple):
    """The request with one thing changed."""

    factor: str | None  # None for a rival setup that the user named, which may differ in any
    change: str
    setup: Setup
    case: Case
    detail: str = ""  # for the advice, if this is the cure
    shows_in_probe: bool = True  # whether the change moves the probabilities of the first token
    advice: str = ""  # if "Use ..." would not say what to do


def arms_to_try(subject: Subject, trials: Sequence[Trial], rivals: Sequence[Setup]) -> Iterator[Arm]:
    """Yield the changes, with the cheapest to adopt first. `trials` are conversations of the request as it is."""
    setup, case = subject.setup, subject.case
    stack = trials[0].stack
    if subject.access.sends_requests:
        yield from _reasoning_arms(subject, trials)
        yield from _sampler_arms(subject, trials)

    # A wording (what the model is told about when to call) can bring a template and options of its own.
    # `pinned` states those that are in force, so that a change of wording changes nothing else.
    wording = catalog.wording(setup.wording or stack.wording) if stack.wording else None
    template = subject.template(stack)
    pinned = setup.but(agent=stack.agent)
    if wording and stack.marker:
        pinned = pinned.but(options=wording.options | setup.options)
    if template:
        is_built_in = template.name in catalog.TEMPLATES and not setup.template
        pinned = pinned.but(template=template.name if is_built_in else template)
    yield from _prompt_arms(subject, pinned, wording, template)

    if subject.backend and (finer := subject.backend.finer_weights()):
        yield Arm("quantization", f"the weights {finer}", pinned.but(model=finer), case)
    for rival in rivals:
        yield Arm(None, rival.label or rival.model, rival, case)

    # This comes last, since it can hide another fault without removing it.
    takes_temperature = "temperature" not in backend_for(setup).refused_options({})
    if subject.access.sends_requests and takes_temperature and stack.options.get("temperature") != 0:
        yield Arm("sampler", "temperature 0", setup.but(options={"temperature": 0}), case, shows_in_probe=False)


def streaming_arm(subject: Subject, trial: Trial) -> Arm | None:
    """Turn streaming off, or on. A server may have a parser for each way."""
    request = trial.steps[0].request
    if "stream" not in kind_of(subject.setup).option_types or "messages" not in request:
        return None
    was_streamed = BY_PATH[kind_of(subject.setup).chat_path].options_in(request)["stream"]
    change = "streaming off" if was_streamed else "streaming on"
    advice = f"Turn {change} for requests with tools, or upgrade the server: its parser fails only the other way."
    switched = subject.setup.but(options={"stream": not was_streamed})
    return Arm("parser", change, switched, subject.case, shows_in_probe=False, advice=advice)


def _reasoning_arms(subject: Subject, trials: Sequence[Trial]) -> Iterator[Arm]:
    """Send the reasoning behind each call back with it. Some models otherwise start again after the result."""
    steps = [step for trial in trials for step in trial.steps]
    if subject.setup.options.get("send_thinking") or not any(step.thinking and step.calls for step in steps):
        return
    history = tuple(_with_reasoning(subject, position) for position in range(len(subject.case.history)))
    if history == subject.case.history and all(len(trial.steps) == 1 for trial in trials):
        return
    setup = subject.setup.but(options={"send_thinking": True})
    case = subject.case.model_copy(update={"history": history})
    advice = "Have your client send the reasoning back with each call, in the field in which it came."
    yield Arm("client", "the reasoning sent back", setup, case, shows_in_probe=False, advice=advice)


def _with_reasoning(subject: Subject, position: int) -> Message:
    """Return one message of the history. A call since the user last spoke is drawn again, for its reasoning."""
    messages = subject.case.messages
    message = messages[position]
    is_current = all(later.role != "user" for later in messages[position:])
    if not (message.calls and is_current and position) or has_reasoning(message):
        return message
    *earlier, last = messages[:position]
    if last.role == "user" and not (last.sent or last.parts):
        before = Case(prompt=last.content, history=tuple(earlier))
    else:
        before = Case(prompt="", history=(*earlier, last))
    before = before.model_copy(update={"id": "earlier", "suite": subject.case.suite, "max_steps": 1})
    drawn = subject.source.trial(subject.setup, before).steps[0]
    return message.model_copy(update={"reasoning": drawn.reasoning})


def _sampler_arms(subject: Subject, trials: Sequence[Trial]) -> Iterator[Arm]:
    """Lift each penalty, a token cap that cut a reply off, and each constraint on the reply."""
    setup, case = subject.setup, subject.case
    in_force = trials[0].stack.options
    for name, neutral in NO_PENALTIES.items():
        if in_force.get(name, neutral) != neutral:
            # The probe reads the model with no penalty, so it does show this.
            change = f"{name} {neutral} instead of {in_force[name]}"
            yield Arm("sampler", change, setup.but(options={name: neutral}), case)

    cap = in_force.get("num_predict")
    was_cut = any(is_at_token_cap(trial, trial.steps[0]) for trial in trials)
    if cap and was_cut and (case.needs_call or cap != CHAT_TOKENS):
        higher = max(4 * cap, CHAT_TOKENS)
        change = f"{name_of_token_cap(setup)} {higher} instead of {cap}"
        yield Arm("sampler", change, setup.but(options={"num_predict": higher}), case, shows_in_probe=False)

    for name in ("format", "tool_choice"):
        if name in setup.options:
            options = dict(setup.options)
            del options[name]
            freed = setup.model_copy(update={"options": options})
            yield Arm("sampler", f"no {name} constraint", freed, case, shows_in_probe=False)
    if setup.request:
        yield from _unconstrained_requests(subject, setup.request)


def _unconstrained_requests(subject: Subject, recorded: RecordedRequest) -> Iterator[Arm]:
    for name in _FIELDS_THAT_CONSTRAIN:
        if recorded.fields.get(name) not in (None, "", [], {}, "auto", 1):
            fields = {field: value for field, value in recorded.fields.items() if field != name}
            freed = subject.setup.but(request=recorded.model_copy(update={"fields": fields}))
            yield Arm("sampler", f"no {name} constraint", freed, subject.case, shows_in_probe=False)


def _prompt_arms(subject: Subject, pinned: Setup, wording: Wording | None, template: Template | None) -> Iterator[Arm]:
    """Try other wordings, a plain system prompt, and other layouts of the turns."""
    case = subject.case
    reworded = pinned
    replaces = ""
    if template and template.language == "go" and not wording:
        # The model's own template holds the wording, so its sentences have to make way.
        source, instruction = go_source.with_slot(template.source)
        wording = Wording(name="as in the template", instruction=instruction)
        if instruction:
            reworded = pinned.but(template=Template(name="own, reworded", source=source))
            replaces = f" That takes the place of the template's {instruction!r}"
    wording = wording or Wording(name="none", instruction="")
    for name in ("relevant-only", "always-call" if case.needs_call else "call-or-refuse"):
        if name != wording.name:
            detail = f' {subject.access.before_wording}: "{catalog.wording(name).instruction}"{replaces}'
            yield Arm("wording", f"the wording {name}", reworded.but(wording=name), case, detail)

    turns = tuple(message for message in case.history if message.role != "system")
    if turns != case.history or (subject.backend and subject.backend.describe().system):
        plain_case = case.model_copy(update={"history": (_PLAIN_SYSTEM, *turns)})
        yield Arm("wording", "a plain system prompt", pinned, plain_case)

    takes_layouts = can(pinned, Ability.SET_TEMPLATE) and not STYLES[pinned.agent].briefing
    if template and takes_layouts and (family := recognise(template.source)):
        for name in family.layouts:
            if name != template.name:
                yield Arm("template", f"the template {name}", pinned.but(template=name, wording=wording), case)


def differing_factors(subject: Subject, rival: Setup) -> list[str]:
    """Name the factors in which a rival setup turns out to differ from the diagnosed one, on their server."""
    one = subject.source.trial(subject.setup, subject.case).stack
    other = subject.source.trial(rival, subject.case).stack
    messages = subject.case.messages
    is_requantized = one.quantization != other.quantization
    is_other_lineage = _lineage(subject, subject.setup) != _lineage(subject, rival)
    is_reworded = one.wording_digest != other.wording_digest
    differs = {
        "model": is_other_lineage or (one.weights != other.weights and not is_requantized),
        "quantization": is_requantized,
        "wording": is_reworded or subject.setup.briefed(messages) != rival.briefed(messages),
        # A built-in template's digest covers the wording in it, so its name has to tell.
        "template": one.template != other.template
        or (one.template_digest != other.template_digest and not is_reworded),
        "sampler": one.options | {"stop": []} != other.options | {"stop": []},
    }
    return [factor for factor in differs if differs[factor]]


def _lineage(subject: Subject, setup: Setup) -> object:
    """Return what all quantizations of the setup's model have in common, where the server tells."""
    backend = subject.source.runner.inspect(setup)
    return backend and backend.describe().lineage
