"""Reach a verdict on one request: first from what is lost on its way, and then from what changes the outcome."""

from collections.abc import Sequence

from toolcall_lab.analysis.rates import tool_errors
from toolcall_lab.cases.judge import Reason
from toolcall_lab.diagnose.arms import arms_to_try
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.interventions import Interventions
from toolcall_lab.diagnose.layers import Layer, Loss, describe_layers, hidden_layers
from toolcall_lab.diagnose.losses import LossFinder
from toolcall_lab.diagnose.outcomes import commonest_failure, failure, why_unjudged
from toolcall_lab.diagnose.reply_losses import reply_losses
from toolcall_lab.diagnose.reproduction import reproduce_refusal, reproduce_trial
from toolcall_lab.diagnose.request_losses import template_loss
from toolcall_lab.diagnose.samples import REPLIES
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.diagnose.symptom import observe
from toolcall_lab.errors import ToolsUnsupported
from toolcall_lab.lint.faults import Fault, Rule
from toolcall_lab.prompts import go_source
from toolcall_lab.records import Setup, Trial

DEFAULT_WINDOW = 4096  # the num_ctx that the kit sends where nobody sets one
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
    except ToolsUnsupported:
        return _refused_tools(subject)
    if window := _window_to_retry_with(subject, first):
        return inquire(subject.but(options={"num_ctx": window}), rivals)

    symptom = observe(subject, first, losses.is_explained)
    trials = symptom.conversations
    causes, asides = losses.causes_and_asides(trials)
    if causes:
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
        diagnosis.reproduction = reproduce_trial(subject, example.stack, step.request, observed or symptom.evidence)
    return diagnosis


def _window_to_retry_with(subject: Subject, first: Trial) -> int | None:
    """Return the server's own context window if the prompt overran the kit's default, which is no fault of the user."""
    if subject.backend is None or not any(step.truncated for step in first.steps):
        return None
    if "num_ctx" in subject.setup.options | subject.backend.describe().options:
        return None
    window = subject.backend.window()
    return window if window > DEFAULT_WINDOW else None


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
    return notes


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
    loss = template_loss(Fault(Rule.TOOLS_MISSING, found))
    layers = {layer.value: "not reached" for layer in Layer}
    layers[Layer.SCHEMA] = ", ".join(subject.case.tool_names)
    layers[Layer.WIRE] = "refused"
    layers[Layer.PROMPT] = "LOST: the tools"
    return Diagnosis(loss.cause, [loss.found], loss.advice, layers, reproduce_refusal(subject, loss.found))
