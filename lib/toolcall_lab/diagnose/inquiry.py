"""Reach a verdict on one request: first from what is lost on its way, and then from what changes the outcome."""

from collections.abc import Sequence
from contextlib import suppress

from toolcall_lab.analysis.rates import tool_errors
from toolcall_lab.backends import can
from toolcall_lab.backends.base import Ability
from toolcall_lab.cases.judge import Reason, judge
from toolcall_lab.cases.judge.gaps import CALLS_UNSEEN, USE_THE_PROXY
from toolcall_lab.diagnose.arms import arms_to_try, streaming_arm
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.differences import differences
from toolcall_lab.diagnose.interventions import Interventions
from toolcall_lab.diagnose.layers import Layer, Loss, describe_layers, hidden_layers, refused_layers
from toolcall_lab.diagnose.losses import LossFinder
from toolcall_lab.diagnose.outcomes import commonest_failure, failure, passes, why_unjudged
from toolcall_lab.diagnose.refusal.verdict import diagnose_refusal
from toolcall_lab.diagnose.reply_losses import reply_losses
from toolcall_lab.diagnose.reproduction import reproduce_refusal, reproduce_trial, unstreamed
from toolcall_lab.diagnose.request_losses import template_loss
from toolcall_lab.diagnose.samples import REPLIES
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.diagnose.symptom import observe
from toolcall_lab.errors import LabError, Outage, ToolsUnsupported
from toolcall_lab.lint.faults import Fault, Rule
from toolcall_lab.prompts import go_source
from toolcall_lab.records import Setup, Trial
from toolcall_lab.tools.declared import STAND_IN_RESULT

DEFAULT_WINDOW = 4096  # the num_ctx that the kit sends where nobody sets one
_NO_REAL_RESULT = (
    f"A tool has no result, so the model was told {STAND_IN_RESULT!r} What it did next, such as calling again, "
    "is only partly judged. Give the tool a `result` in --tools."
)
_DEPARTURES = {
    "arguments-as-object": (
        "The server departs from OpenAI's protocol: it sends a call's `arguments` as an object, not as a JSON string. "
        "The call counts here, but ChatOpenAI and OpenAI's SDK can fail on it. Upgrade the server."
    )
}


def inquire(subject: Subject, rivals: Sequence[Setup] = ()) -> Diagnosis:
    """Diagnose the request. `rivals` are other setups that the user wants it compared with."""
    subject.source.progress.set_description_str("As it is")
    losses = LossFinder(subject)
    try:
        first = subject.source.trial(subject.setup, subject.case)
        if sharper := _sharper_subject(subject, first):
            return inquire(sharper, rivals)
        losses.look_into_hidden_prompt(first)
        symptom = observe(subject, first, losses.is_explained)
    except ToolsUnsupported:
        return _refused_tools(subject)
    except (LabError, Outage) as error:
        if refused := diagnose_refusal(subject, error):
            return refused
        raise

    trials = symptom.conversations
    is_blind = all(trial.steps[0].is_opaque for trial in trials)
    if is_blind and commonest_failure(trials) in (None, Reason.MISSED_CALL):
        advice = f"{USE_THE_PROXY} Then give that file as --request."
        return Diagnosis("undetermined", [f"Nothing can be judged: {CALLS_UNSEEN}."], advice)
    causes, asides = losses.causes_and_asides(trials)
    if by_streaming := _blame_streaming(subject, trials, causes):
        diagnosis = by_streaming
    elif causes:
        diagnosis = _blame_loss(subject, causes[0], first)
    elif symptom.measure is REPLIES and commonest_failure(trials) is None:
        diagnosis = _without_a_failure(trials)
    else:
        arms = list(arms_to_try(subject, trials, rivals))
        sees_prompt = first.steps[0].prompt is not None
        diagnosis = Interventions(subject, symptom.measure, arms).run(sees_prompt=sees_prompt)

    observed = [loss.found for loss in causes]
    diagnosis.evidence = observed + symptom.evidence + diagnosis.evidence + _side_notes(subject, trials, asides)
    example = _typical(trials)
    diagnosis.layers = describe_layers(example, causes, asides)
    if diagnosis.cause != "none" and subject.access.sends_requests:
        # A template may go wrong only after a tool's result.
        step = example.steps[-1] if causes and causes[0].layer is Layer.PROMPT else example.steps[0]
        request = step.request if by_streaming or subject.setup.request else unstreamed(step.request)
        diagnosis.reproduction = reproduce_trial(subject, example.stack, request, observed or symptom.evidence)
    return diagnosis


def _sharper_subject(subject: Subject, first: Trial) -> Subject | None:
    """Return a better way to ask the same question, if the first conversation shows that there is one."""
    if not subject.is_expectation_given and not subject.case.needs_call and judge(first).attempted:
        return subject.expecting_any_call()
    recorded = subject.setup.request
    if recorded and not recorded.is_inspected and can(subject.setup, Ability.RAW_TEXT):
        return subject.but(request=recorded.model_copy(update={"is_inspected": True}))
    if window := _window_to_retry_with(subject, first):
        return subject.but(options={"num_ctx": window})
    return None


def _window_to_retry_with(subject: Subject, first: Trial) -> int | None:
    """Return the server's own context window if the prompt overran the kit's default, which is no fault of the user."""
    if subject.backend is None or not any(step.truncated for step in first.steps):
        return None
    if "num_ctx" in subject.stated_options | subject.backend.describe().options:
        return None
    window = subject.backend.window()
    return window if window > DEFAULT_WINDOW else None


def _blame_streaming(subject: Subject, trials: list[Trial], causes: list[Loss]) -> Diagnosis | None:
    """Blame the parser if a call that is spoilt on its way arrives once streaming is switched."""
    reason = commonest_failure(trials)
    is_spoilt = reason in (Reason.CALL_LOST, Reason.MALFORMED_CALL)
    may_be_spoilt = reason not in (None, Reason.UNWANTED_CALL) and Layer.RAW in hidden_layers(trials[0])
    has_other_cause = any(loss.layer not in (Layer.RAW, Layer.PARSED) or loss.cause == "sampler" for loss in causes)
    arm = streaming_arm(subject, trials[0])
    if arm is None or has_other_cause or not (is_spoilt or may_be_spoilt):
        return None
    with suppress(LabError):  # the server takes only the one way
        if passes(subject.source.trial(arm.setup, arm.case)):
            diagnosis = Interventions(subject, REPLIES, [arm]).run(sees_prompt=False)
            return diagnosis if diagnosis.cause == "parser" else None
    return None


def _blame_loss(subject: Subject, loss: Loss, first: Trial) -> Diagnosis:
    """Take the loss for the cause. If it can be repaired in a Go template, look for a second cause behind it.

    Many stock templates print tools as a Go struct, and unwanted calls usually go on once that is repaired.
    """
    template = None if subject.case.needs_call else subject.template(first.stack)
    if template and template.language == "go" and (repaired := go_source.repair_template(template)) is not template:
        second = inquire(subject.but(template=repaired))
        advice = loss.advice
        if second.cause != "none":
            advice += f" That alone does not end the failures, whose cause is then {second.cause}. {second.advice}"
        evidence = [f"With the template repaired: {text}" for text in second.evidence]
        return Diagnosis(loss.cause, evidence, advice, interventions=second.interventions)
    return Diagnosis(loss.cause, [], loss.advice)


def _without_a_failure(trials: list[Trial]) -> Diagnosis:
    """Call the request healthy, unless no conversation could be judged."""
    if all(why_unjudged(trial) for trial in trials):
        advice = (
            f"No sample could be judged to its end: {why_unjudged(trials[0])}. "
            "Give each tool a result and list every call in `expect_calls`, or check the first call alone."
        )
        return Diagnosis("undetermined", [], advice)
    return Diagnosis("none", [], "Nothing. Try a message that fails, or raise --samples to look for a rarer failure.")


def _side_notes(subject: Subject, trials: list[Trial], asides: list[Loss]) -> list[str]:
    """List what the user should know beside the cause."""
    notes = tool_errors(trials)
    notes += [f"Also seen, but not the cause: {loss.found}" for loss in asides]
    steps = [step for trial in trials for step in trial.steps]
    for code, note in _DEPARTURES.items():
        if any(code in step.departures for step in steps):
            notes.append(note)
    if hidden := hidden_layers(trials[0]):
        notes.append(f"{subject.access.name} hides the {' and the '.join(hidden)}: a fault there cannot be seen.")
    if any(result.content == STAND_IN_RESULT for trial in trials for result in trial.results):
        notes.append(_NO_REAL_RESULT)
    if not subject.is_expectation_given:
        notes.append("The model's first decision, to call or not, was taken to be right. --expect says otherwise.")
    return notes + list(differences(subject, trials[0]))


def _typical(trials: list[Trial]) -> Trial:
    """Choose the conversation that shows the fault best."""
    commonest = commonest_failure(trials)

    def merit(trial: Trial) -> tuple[bool, ...]:
        fails_typically = commonest is not None and failure(trial) is commonest
        has_loss = bool(reply_losses(trial))
        return fails_typically and has_loss, failure(trial) is Reason.UNWANTED_CALL, fails_typically, has_loss

    return max(trials, key=merit)


def _refused_tools(subject: Subject) -> Diagnosis:
    """Diagnose a request that the server refuses because the model's template has no place for tools."""
    found = "It never mentions .Tools, so the server refuses a request that has them."
    loss = template_loss(Fault(Rule.TOOLS_MISSING, found), subject.setup)
    layers = refused_layers(subject.case) | {Layer.PROMPT.value: "LOST: the tools"}
    question = {"role": "user", "content": subject.case.messages[-1].content}
    request = unstreamed({"messages": [question], "tools": list(subject.case.tools[:1])})
    reproduction = reproduce_refusal(subject, request, [loss.found])
    return Diagnosis(loss.cause, [loss.found], loss.advice, layers, reproduction)
