"""Reach a verdict on one request: first from what is lost on the way, then from what changes the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import pandas as pd

from toolcall_lab.analysis.rates import tool_errors
from toolcall_lab.backends import kind_of
from toolcall_lab.backends.base import NATIVE, Ability, Backend
from toolcall_lab.cases.judge import Reason
from toolcall_lab.diagnose import reproduction
from toolcall_lab.diagnose.arms import arms, template_in_force
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.interventions import Interventions, commonest_failure, failure, outcomes, why_unjudged
from toolcall_lab.diagnose.losses import (
    Layer,
    Loss,
    garbled_calls,
    reply_losses,
    request_losses,
    template_loss,
    tokenizer_losses,
)
from toolcall_lab.diagnose.sampler import Sampler, growing
from toolcall_lab.errors import ToolsUnsupported
from toolcall_lab.lint.faults import Fault, Rule
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.records import Case, Json, Setup, Template, Trial

_DEPARTURES = {
    "arguments-as-object": (
        "The server departs from OpenAI's protocol: it sends a call's `arguments` as an object, not as a JSON string. "
        "The call counts here, but ChatOpenAI and OpenAI's SDK can fail on it. Upgrade the server."
    )
}


@dataclass
class Inquiry:
    sampler: Sampler
    setup: Setup
    served: Backend | None
    case: Case
    tool_choice: Any

    def conclude(self, samples: int, counter: Case, against: list[Setup]) -> Diagnosis:
        self.sampler.plan("Following the request", samples)
        self._of_tokenizer = list(tokenizer_losses(self.setup, self.case, self.served)) if self.served else []
        try:
            counted = trials = self.sampler.draw(self.setup, self.case)
        except ToolsUnsupported:
            return self._without_tools()
        if any(step.truncated for step in trials[0].steps) and (window := self._larger_window()):
            return replace(self, setup=self.setup.but(options={"num_ctx": window})).conclude(samples, counter, against)
        changes = Interventions(self.sampler, self.setup, self.case, counter, samples)
        losses, asides = self._losses(trials)
        if not _is_settled(losses, trials):
            shown = changes.look_at_first_tokens(trials[0])
            for size in growing(samples):
                counted = self.sampler.draw(self.setup, self.case, size)
                losses, asides = self._losses(trials := counted + shown)
                if _is_settled(losses, trials) or changes.has_enough(counted, shown):
                    break
        # A reply or two that happen to pass say nothing against many first tokens.
        evidence = [loss.found for loss in losses] + [f"As it is: {outcomes(counted)}"] * (not changes.by_first_token)
        table = pd.DataFrame()
        first = trials[0].steps[0]
        hides_text = not self._can(Ability.RAW_TEXT) or (first.raw is None and bool(first.content or first.calls))
        is_hidden = {Layer.PROMPT: first.prompt is None, Layer.RAW: hides_text}
        hidden = [layer for layer in is_hidden if is_hidden[layer]]
        if losses:
            cause, advice = losses[0].cause, losses[0].advice
            if beyond := self._beyond_a_go_struct(trials[0], samples, counter):
                evidence += [f"With the template repaired: {text}" for text in beyond.evidence]
                if beyond.cause != "none":
                    advice += (
                        f" That alone does not end the failures, whose cause is then {beyond.cause}. {beyond.advice}"
                    )
                table = beyond.interventions
        elif not changes.by_first_token and commonest_failure(counted) is None:
            cause, advice = _without_a_failure(counted)
        else:
            candidates = arms(trials, self.served, self._template(trials[0]), against)
            cause, advice = changes.verdict(candidates, sees_every_factor=first.prompt is not None)
            table = pd.DataFrame([tried.as_row() for tried in changes.tried])
        evidence += changes.evidence
        evidence += tool_errors(trials) + [f"Also seen, but not the cause: {loss.found}" for loss in asides]
        departures = {code for trial in trials for step in trial.steps for code in step.departures}
        evidence += [_DEPARTURES[code] for code in sorted(departures)]
        if hidden:
            hider = "Your agent" if self.setup.is_own else "This server"
            evidence.append(f"{hider} hides the {' and the '.join(hidden)}: a fault there cannot be seen.")
        report = ""
        if cause != "none" and not self.setup.is_own:  # no script can stand in for the user's own code
            # A seed shows an occasional fault only with the very same prompt.
            example = _typical(trials) if changes.by_first_token else self._smallest(_typical(trials), losses)
            report = self._reproduction(example, losses, evidence[: len(losses) or 1])
        return Diagnosis(cause, evidence, advice, _seen(_typical(trials), hidden, losses, asides), report, table)

    def _can(self, ability: Ability) -> bool:
        return ability in kind_of(self.setup.model).abilities

    def _larger_window(self) -> int | None:
        """The server's own, where the user set none. The kit's default of 4096 is not the user's fault."""
        if not self.served or "num_ctx" in self.setup.options | self.served.describe().options:
            return None
        window = self.served.window()
        return window if window > 4096 else None

    def _beyond_a_go_struct(self, trial: Trial, samples: int, counter: Case) -> Diagnosis | None:
        """Many stock templates print one, and unwanted calls usually have a second cause behind it."""
        template = None if self.case.needs_call else self._template(trial)
        repaired = go_source.repair_template(template) if template and template.language == "go" else template
        if repaired is template:
            return None
        return replace(self, setup=self.setup.but(template=repaired)).conclude(samples, counter, [])

    def _losses(self, trials: Sequence[Trial]) -> tuple[list[Loss], list[Loss]]:
        """Those that explain the failure, in the order of the layers, and those that do not."""
        found = request_losses(max(trials, key=lambda trial: len(trial.steps)), self.served, self.tool_choice)
        in_request = [next(same) for _, same in groupby(found, key=lambda loss: (loss.cause, loss.advice))]
        in_request += self._of_tokenizer
        in_replies = [list(reply_losses(trial)) for trial in trials]
        in_reply = next(filter(None, in_replies), [])
        unexplained = sum(not lost for lost, trial in zip(in_replies, trials, strict=True) if failure(trial))
        explaining = in_request + (in_reply if sum(map(bool, in_replies)) >= unexplained else [])
        explaining = [loss for loss in explaining if commonest_failure(trials) not in loss.cannot_explain]
        garbled = [loss for trial in trials for loss in garbled_calls(trial)][:1]
        return explaining, [loss for loss in in_request + in_reply + garbled if loss not in explaining]

    def _template(self, trial: Trial) -> Template | None:
        return template_in_force(self.setup, trial.stack, self.served, self.sampler.runner.settings.host)

    def _reproduction(self, trial: Trial, losses: list[Loss], observed: list[str]) -> str:
        template = self._template(trial) if trial.stack.template != NATIVE else None
        source = template.source if template else None
        if source and trial.stack.wording:
            wording = catalog.wording(self.setup.wording or trial.stack.wording)
            source = go_source.with_instruction(source, wording.instruction)
        step = trial.steps[-1 if losses and losses[0].layer is Layer.PROMPT else 0]
        script = self._server_script(step.request, source)
        if losses and losses[0].cause == "client":
            script = reproduction.client_script(trial, self.tool_choice)
        packages = [f"{package} {version}" for package, version in trial.stack.versions.items() if "ollama" in package]
        versions = [f"server {trial.stack.server}", f"{self.setup.model} {trial.stack.quantization}", *packages]
        return reproduction.report(self.case, observed, versions, script)

    def _server_script(self, request: Json, template: str | None) -> str:
        name = self.served.describe().name if self.served else self.setup.model
        request = request | {"model": name.removeprefix(kind_of(name).prefix)}
        if self._can(Ability.SET_TEMPLATE):
            return reproduction.ollama_script(request, template)
        return reproduction.openai_script(request)

    def _smallest(self, trial: Trial, losses: list[Loss]) -> Trial:
        """The same fault with a single tool, if it shows there too."""
        case = trial.case
        involved = [call.name for call in (*case.expect_calls, *trial.steps[0].calls) if call.name in case.tool_names]
        is_chain = len({call.name for call in case.expect_calls}) > 1
        if len(case.tools) == 1 or is_chain or any(loss.cause == "context" for loss in losses):
            return trial
        tool = case.tools[case.tool_names.index(involved[0]) if involved else 0]
        trials = self.sampler.draw(self.setup, case.model_copy(update={"tools": (tool,)}), 2)
        same_losses = [loss[:2] for loss in self._losses(trials)[0][:1]] == [loss[:2] for loss in losses[:1]]
        return _typical(trials) if same_losses and (losses or commonest_failure(trials)) else trial

    def _without_tools(self) -> Diagnosis:
        found = "It never mentions .Tools, so the server refuses a request that has them."
        loss, case = template_loss(Fault(Rule.TOOLS_MISSING, found)), self.case
        request: Json = {"messages": [{"role": "user", "content": case.prompt}], "tools": list(case.tools[:1])}
        host = self.sampler.runner.settings.host
        template = catalog.template(self.setup.template, host).source if self.setup.template else None
        versions = [self.setup.model, *([f"server {self.served.describe().server}"] if self.served else [])]
        seen = {Layer.SCHEMA: ", ".join(case.tool_names), Layer.WIRE: "refused", loss.layer: "LOST: the tools"}
        layers = {layer.value: seen.get(layer, "not reached") for layer in Layer}
        report = reproduction.report(case, [loss.found], versions, self._server_script(request, template))
        return Diagnosis(loss.cause, [loss.found], loss.advice, layers, report)


def _without_a_failure(trials: Sequence[Trial]) -> tuple[str, str]:
    """The cause and the advice when no sample failed."""
    if all(map(why_unjudged, trials)):
        return "undetermined", (
            f"No sample could be judged to its end: {why_unjudged(trials[0])}. "
            "Give each tool a result and list every call in `expect_calls`, or check the first call alone."
        )
    return "none", "Nothing. Try a message that fails, or raise --samples to look for a rarer failure."


def _is_settled(losses: list[Loss], trials: Sequence[Trial]) -> bool:
    """A loss that explains only some failures has to meet two of them."""
    failures = sum(failure(trial) is not None for trial in trials)
    return any(not loss.cannot_explain or failures >= 2 for loss in losses)


def _typical(trials: Sequence[Trial]) -> Trial:
    """A sample that shows the fault, if any does."""
    commonest = commonest_failure(trials)
    lossy = [trial for trial in trials if any(reply_losses(trial))]
    failing = [trial for trial in trials if commonest and failure(trial) is commonest]
    eager = [trial for trial in trials if failure(trial) is Reason.UNWANTED_CALL]
    return [*(trial for trial in failing if trial in lossy), *eager, *failing, *lossy, *trials][0]


def _seen(trial: Trial, hidden: list[Layer], losses: list[Loss], asides: list[Loss]) -> dict[str, str]:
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
    seen |= dict.fromkeys(hidden, "cannot be seen")
    seen |= {loss.layer: "a loss that is not the cause, see the evidence" for loss in asides}
    seen |= {loss.layer: f"FAULT ({loss.cause}), see the evidence" for loss in reversed(losses)}
    return {layer.value: text for layer, text in seen.items()}
