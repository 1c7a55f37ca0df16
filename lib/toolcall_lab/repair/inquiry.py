"""Reach a verdict on one request: first from what is lost on the way, then from what changes the outcome."""

import re
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from toolcall_lab.analysis.rates import tool_errors
from toolcall_lab.errors import LabError
from toolcall_lab.prompting import go_source, library
from toolcall_lab.records import Case, Json, Setup, Template, Trial
from toolcall_lab.repair import layers, reproduction
from toolcall_lab.repair.arms import arms, template_in_force
from toolcall_lab.repair.experiments import Experiments
from toolcall_lab.repair.interventions import FIRST_LOOK, Interventions, failed_because, outcomes
from toolcall_lab.repair.layers import Loss
from toolcall_lab.repair.page import Diagnosis
from toolcall_lab.serving.models import Model
from toolcall_lab.trials.suites import Suite

_TOOLS_REFUSED = re.compile(r"does not support tools|never mentions \.Tools")


@dataclass
class Inquiry:
    experiments: Experiments
    setup: Setup
    served: Model | None
    suite: Suite
    tool_choice: Any
    bar: tqdm

    def conclude(self, samples: int, counter: Case, against: list[Setup]) -> Diagnosis:
        try:
            trials = self.experiments.sample(self.setup, self.suite, min(FIRST_LOOK, samples))
        except LabError as error:
            if not _TOOLS_REFUSED.search(str(error)):
                raise
            return self._without_tools()
        if trials["truncated"].any() and (window := self._larger_window()):
            return replace(self, setup=self.setup.but(options={"num_ctx": window})).conclude(samples, counter, against)
        losses, asides = self._losses(trials)
        tried = Interventions(self.experiments, self.setup, self.suite, counter, samples, self.bar)
        if not losses and not tried.finds_wrong_decisions(trials):
            trials = self.experiments.sample(self.setup, self.suite, samples)
            losses, asides = self._losses(trials)
        evidence = [loss.found for loss in losses] + [f"As it is: {outcomes(trials)}"]
        table = pd.DataFrame()
        if losses:
            cause, advice = losses[0].cause, losses[0].advice
            if beyond := self._beyond_a_go_struct(trials, samples, counter):
                evidence += [f"With the template repaired: {text}" for text in beyond.evidence]
                if beyond.cause != "none":
                    advice += f" That alone does not end the calls, whose cause is then {beyond.cause}. {beyond.advice}"
                table = beyond.interventions
        elif not tried.by_first_token and failed_because(trials).isna().all():
            cause, advice = "none", "The model did what you expected every time. Try a message that fails."
        else:
            changes = arms(list(trials["trial"]), self.served, self._template(trials["trial"][0]), against)
            cause, advice = tried.verdict(changes, sees_every_factor=trials["trial"][0].steps[0].prompt is not None)
            table = pd.DataFrame(tried.rows)
        evidence = tried.evidence + evidence if tried.by_first_token else evidence + tried.evidence
        evidence += tool_errors(trials) + [f"Also seen, but not the cause: {loss.found}" for loss in asides]
        seen = _seen(_typical(trials), losses, asides)
        if hidden := [layer for layer, text in seen.items() if text.startswith("cannot be seen")]:
            evidence.append(f"This server hides the {' and the '.join(hidden)}: a fault there cannot be seen.")
        seed = tried.wrong_seed if tried.by_first_token else None
        report = "" if cause == "none" else self._reproduction(trials, losses, evidence[: len(losses) or 1], seed)
        return Diagnosis(cause, evidence, advice, seen, report, table)

    def _larger_window(self) -> int | None:
        """The server's own, where the user set none. The kit's default of 4096 is not the user's fault."""
        if not self.served or "num_ctx" in self.setup.options | self.served.parameters:
            return None
        window = self.served.own_window()
        return window if window > 4096 else None

    def _beyond_a_go_struct(self, trials: pd.DataFrame, samples: int, counter: Case) -> Diagnosis | None:
        """Many stock templates print one, and unwanted calls usually have a second cause behind it."""
        template = self._template(trials["trial"][0]) if (trials["reason"] == "unwanted-call").any() else None
        repaired = go_source.repair_template(template) if template and template.language == "go" else template
        if repaired is template:
            return None
        return replace(self, setup=self.setup.but(template=repaired)).conclude(samples, counter, [])

    def _losses(self, trials: pd.DataFrame) -> tuple[list[Loss], list[Loss]]:
        """Those that explain the failure, in the order of the layers, and those that do not."""
        longest = max(trials["trial"], key=lambda trial: len(trial.steps))
        found = layers.request_losses(longest, self.served, self.tool_choice)
        in_request = [next(same) for _, same in groupby(found, key=lambda loss: (loss.cause, loss.advice))]
        in_replies = [list(layers.reply_losses(trial)) for trial in trials["trial"]]
        in_reply = next(filter(None, in_replies), [])
        reasons = failed_because(trials)
        unexplained = sum(not lost for lost, reason in zip(in_replies, reasons, strict=True) if pd.notna(reason))
        explaining = in_request + (in_reply if sum(map(bool, in_replies)) >= unexplained else [])
        commonest = reasons.mode().get(0, layers.NO_FAILURE)
        explaining = [loss for loss in explaining if commonest not in loss.cannot_explain]
        return explaining, [loss for loss in in_request + in_reply if loss not in explaining]

    def _template(self, trial: Trial) -> Template | None:
        return template_in_force(self.setup, trial.stack, self.served, self.experiments.host)

    def _reproduction(self, trials: pd.DataFrame, losses: list[Loss], observed: list[str], seed: int | None) -> str:
        # A seed shows an occasional fault only with the very same prompt.
        trial = self._smallest(_typical(trials), losses) if seed is None else _typical(trials)
        name = self.served.name if self.served else self.setup.model
        template = self._template(trial) if trial.stack.template != "own" else None
        source = template.source if template else None
        if source and trial.stack.wording:
            source = go_source.with_instruction(
                source, library.wording(self.setup.wording or trial.stack.wording).instruction
            )
        step = trial.steps[-1 if losses and losses[0].layer == layers.PROMPT else 0]
        request = step.request | ({} if seed is None else {"options": step.request["options"] | {"seed": seed}})
        script = reproduction.server_script(request, name, source)
        if losses and losses[0].cause == "client":
            script = reproduction.client_script(trial, self.tool_choice)
        packages = [f"{package} {version}" for package, version in trial.stack.versions.items() if "ollama" in package]
        versions = [f"server {trial.stack.server}", f"{self.setup.model} {trial.stack.quantization}", *packages]
        return reproduction.report(self._expected(), observed, versions, script)

    def _smallest(self, trial: Trial, losses: list[Loss]) -> Trial:
        """The same fault with a single tool, if it shows there too."""
        case = trial.case
        involved = [call.name for call in (*case.expect_calls, *trial.steps[0].calls) if call.name in case.tool_names]
        if len(case.tools) == 1 or any(loss.cause == "context" for loss in losses):
            return trial
        tool = case.tools[case.tool_names.index(involved[0]) if involved else 0]
        trials = self.experiments.sample(self.setup, self.suite.having([case.model_copy(update={"tools": (tool,)})]), 2)
        same_losses = [loss[:2] for loss in self._losses(trials)[0][:1]] == [loss[:2] for loss in losses[:1]]
        return _typical(trials) if same_losses and (losses or failed_because(trials).notna().any()) else trial

    def _without_tools(self) -> Diagnosis:
        loss = layers.tools_not_shown("It never mentions .Tools, so the server refuses a request that has them.")
        [case] = self.suite.cases
        request: Json = {"messages": [{"role": "user", "content": case.prompt}], "tools": list(case.tools[:1])}
        template = library.template(self.setup.template, self.experiments.host).source if self.setup.template else None
        script = reproduction.server_script(request, self.served.name if self.served else self.setup.model, template)
        versions = [self.setup.model, *([f"server ollama {self.served.server.version}"] if self.served else [])]
        seen = dict.fromkeys(layers.LAYERS, "not reached") | {
            layers.SCHEMA: ", ".join(case.tool_names),
            layers.WIRE: "refused",
            loss.layer: "LOST: the tools",
        }
        report = reproduction.report(self._expected(), [loss.found], versions, script)
        return Diagnosis(loss.cause, [loss.found], loss.advice, seen, report)

    def _expected(self) -> str:
        [case] = self.suite.cases
        outcome = f"a call to {case.expect_calls[0].name}" if case.expect_calls else "a plain reply"
        return f"{case.prompt!r} gets {outcome}."


def _typical(trials: pd.DataFrame) -> Trial:
    """A sample that shows the fault, if any does."""
    reasons = failed_because(trials)
    lossy = [trial for trial in trials["trial"] if any(layers.reply_losses(trial))]
    failing = trials["trial"][reasons == reasons.mode().get(0)]
    eager = trials["trial"][reasons == "unwanted-call"]
    return [*(trial for trial in failing if trial in lossy), *eager, *failing, *lossy, *trials["trial"]][0]


def _seen(trial: Trial, losses: list[Loss], asides: list[Loss]) -> dict[str, str]:
    step, hidden = trial.steps[0], "cannot be seen on this server"
    calls = "; ".join(f"{call.name} {call.arguments}" for call in step.calls)
    seen = {
        layers.SCHEMA: ", ".join(trial.case.tool_names)[:200],
        layers.WIRE: "nothing lost",
        layers.PROMPT: hidden if step.prompt is None else f"nothing lost ({step.prompt_tokens} tokens)",
        layers.RAW: hidden if step.prompt is None else repr((step.raw or "")[:200]),
        layers.PARSED: calls or f"no call; the reply is {step.content[:100]!r}",
        layers.EXECUTED: "; ".join(f"{result.name} gave {result.content[:100]!r}" for result in step.results)
        or "nothing ran",
    }
    seen |= {loss.layer: "a loss that is not the cause, see the evidence" for loss in asides}
    return seen | {loss.layer: f"FAULT ({loss.cause}), see the evidence" for loss in reversed(losses)}
