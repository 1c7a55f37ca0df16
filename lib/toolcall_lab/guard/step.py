"""One turn of the assistant: whether to call, which calls stand, and what to say."""

import math
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from toolcall_lab.guard.check import Check
from toolcall_lab.guard.drafts import Draft, Drafter
from toolcall_lab.guard.parts import (
    RECALL,
    REQUEST,
    TASK,
    Decision,
    Json,
    Layout,
    Messages,
    Server,
    Settings,
    share,
)
from toolcall_lab.guard.prompts import briefed, calls_prompt, task_key, triage_prompt
from toolcall_lab.guard.replies import Replier
from toolcall_lab.guard.scene import Scene, calls_in
from toolcall_lab.guard.schemas import about, described, is_lookup, parameters_of, source_of, vocabulary
from toolcall_lab.guard.words import CONDITION, brings, compared_subject, in_words, leaves, stems

IDLE_SECONDS = 240  # Ollama unloads a model after 300
MOST_TASKS = 256  # that are remembered
FEWEST_SHARED = 3  # words of a message in a tool's declaration, from which the tool seems made for it
_FETCHING = re.compile(r"get the [^,]*, then (.+)")


@dataclass
class Guard:
    settings: Settings
    layout: Layout | None
    last_used: float = -math.inf
    # A message has no place for the task that led to its calls, and a chain goes on by it.
    tasks: dict[int, str] = field(default_factory=dict)

    def step(self, server: Server, messages: Messages, tools: Sequence[Json], notes: list[str]) -> Decision:
        """What the guard did about it is added to `notes`."""
        return _Step(self, self.settings, server, Scene(messages, tools), notes).decide()

    def prompt(self, messages: Messages, tools: Sequence[Json]) -> str:
        assert self.layout
        return calls_prompt(self.settings, self.layout, Scene(messages, tools), self.tasks)


@dataclass
class _Step:
    guard: Guard
    settings: Settings
    server: Server
    scene: Scene
    notes: list[str]

    def decide(self) -> Decision:
        scene = self.scene
        if scene.is_after_result and not self.settings.again:
            return self._reply()
        if self.guard.layout:
            draft = self._next_draft() if scene.is_after_result else self._first_draft()
        else:
            messages = briefed(scene.given, self.settings.instruction, self.settings.turns)
            written = self.server.chat(messages, scene.tools)
            if written.calls is None and self.settings.constrain:
                written = self.server.chat(messages, scene.tools, must_call=True)
            if not written.calls and written.text.strip():
                return Decision(text=[written.text])
            draft = Draft(calls=[call for call in written.calls or () if call["name"] in scene.offered])
        calls, held, missing = self._checked(draft)
        if missing and not calls and draft.task and not scene.is_after_result:
            draft, calls = self._look_up(draft, held, missing[0])
        earlier = calls_in(scene.given)
        calls = [call for call in calls if call not in earlier] or calls
        if draft.doubt and not (calls and brings(calls[0], draft.doubt, earlier)):
            return self._reply(from_results=True)
        if not calls:
            return self._reply() if scene.is_after_result else self._unable(draft.task, missing)
        self.guard.tasks = dict([*self.guard.tasks.items(), (task_key(scene.given, calls), draft.task)][-MOST_TASKS:])
        return Decision(calls)

    @cached_property
    def _drafter(self) -> Drafter:
        prompt = self.guard.prompt(self.scene.given, self.scene.tools)
        return Drafter(self.settings, self.server, self.scene, prompt, self.notes)

    @cached_property
    def _kinds(self) -> Sequence[tuple[str, float]]:
        return self.server.complete(triage_prompt(self.settings, self.scene.given), 1).first

    def _first_draft(self) -> Draft:
        if time.monotonic() - self.guard.last_used > IDLE_SECONDS:
            self._fill_slots()
        self.guard.last_used = time.monotonic()
        if not self.settings.decide:
            return self._drafter.draft() if self._would_call(self.settings.threshold_again) else Draft()
        self.notes.append(f"a request has probability {(chance := share(self._kinds, REQUEST)):.3f}")
        if share(self._kinds[:1], RECALL):
            return self._unless_recalled(self._drafter.draft())
        is_request = chance >= self.settings.threshold or self._is_covered()
        return self._condition_first(self._drafter.draft()) if is_request else Draft()

    def _condition_first(self, draft: Draft) -> Draft:
        """In place of an action that rests on a value, the look-up of that value."""
        subject = compared_subject(self.scene.request)
        if not (subject and self.settings.again) or calls_in(self.scene.given) or self._only_read(draft.calls):
            return draft
        reading = self._drafter.draft(f"get {subject}", most=1)
        return reading if (calls := self._checked(reading)[0]) and self._only_read(calls) else draft

    def _only_read(self, calls: Sequence[Json]) -> bool:
        return all(is_lookup(self.scene.offered.get(call["name"], call)) for call in calls)

    def _unless_recalled(self, draft: Draft) -> Draft:
        """Many a follow-up looks like a question about the last result. Only the follow-up has something new."""
        if not (earlier := calls_in(self.scene.given)):
            return draft
        if any(call["name"] == earlier[-1]["name"] and call not in earlier for call in draft.calls[:1]):
            return draft
        offer = self.scene.given[-2]["content"]
        return draft._replace(doubt=self.scene.request + f" {offer}" * offer.endswith("?"))

    def _fill_slots(self) -> None:
        """Requests made at once land in a cache slot each. From then on, no prompt evicts another."""
        prompts = [triage_prompt(self.settings, self.scene.given)] * self.settings.decide
        prompts += [self._drafter.prompt, *[self._replier.prompt] * self.settings.reply]
        with ThreadPoolExecutor(len(prompts)) as pool:
            # Ollama would finish a request for one token before it admits the next.
            list(pool.map(lambda prompt: self.server.complete(prompt, 4), prompts))

    def _is_covered(self) -> bool:
        """Whether a tool is made for what seems to need none, as a calculator is for a sum, and the model agrees."""
        covering, request, offered = self.settings.covering, self.scene.request, self.scene.offered
        if any(len(words := stems(name)) > 1 and words <= stems(request) for name in offered):
            return self._would_call(self.settings.threshold_again)
        marks = next((covering[kind] for kind in covering if share(self._kinds[:1], f" {kind}")), None)
        if marks is None:
            return False
        has_identifier = re.search(r"[a-z]-?\d\d", request, re.I)
        if has_identifier or any(mark in described(function) for function in offered.values() for mark in marks):
            return self._would_call(self.settings.threshold_again)
        shared = max(len(vocabulary(function) & stems(request)) for function in offered.values())
        return shared >= FEWEST_SHARED and self._would_call(self.settings.threshold_trivia)

    def _would_call(self, threshold: float) -> bool:
        first = self.server.complete(self._drafter.prompt, 1).first
        self.notes.append(f"a call has probability {(chance := share(first, TASK)):.3f}")
        return chance >= threshold if self.settings.decide else share(first[:1], TASK) > 0

    def _next_draft(self) -> Draft:
        """Draft the call that was waiting for a fetched value, or else one that the model would make unprompted."""
        *before, pending = self._fetched_for() or [""]
        if pending and not CONDITION.search(self.scene.request):  # left to itself, a model often reports that as done
            draft = self._drafter.draft(pending)
            # A result that gives the call no value was read to decide on it, and the model must do that.
            if draft.calls and brings(draft.calls[0], self.scene.said("tool"), calls_in(self.scene.given)):
                return draft
        if not self._would_call(self.settings.threshold_again):
            return Draft()
        draft = self._drafter.draft()
        # At the end of a chain, a small model may go on to act on whatever else came with it.
        is_at_end = any(before) or (before and not self._only_read(calls_in(self.scene.turn)[-1:]))
        if draft.calls and is_at_end and not pending:
            return draft._replace(doubt=self.scene.request)
        return draft

    def _fetched_for(self) -> list[str]:
        """For each step of this turn, the task that its calls only fetched a value for, if any."""
        given, tasks = self.scene.given, self.guard.tasks
        steps = [n for n in range(len(given) - len(self.scene.turn), len(given)) if given[n].get("calls")]
        found = (_FETCHING.match(tasks.get(task_key(given[:n], given[n]["calls"]), "")) for n in steps)
        return [each[1] if each and not CONDITION.search(each[1]) else "" for each in found]

    def _checked(self, draft: Draft) -> tuple[list[Json], Json, list[str]]:
        """Return the calls that may be made, what stands of the first of the others, and what that one lacks."""
        check, made = Check(self.settings, self.scene, draft.tokens), calls_in(self.scene.turn)
        calls, held = list[Json](), list[tuple[Json, list[str]]]()
        for name, arguments in ((call["name"], call["arguments"]) for call in draft.calls):
            call = {"name": name, "arguments": arguments}
            missing: dict[str, list[str]] = {}
            if self.settings.check:
                missing = check.missing(arguments, parameters_of(self.scene.offered[name]), name)
            if missing:
                wanted = list(chain.from_iterable(missing.values()))
                standing = {key: value for key, value in arguments.items() if key not in missing}
                self.notes.append(f"held back {name}: nobody gave its {' or '.join(wanted)}")
                held.append(({"name": name, "arguments": standing}, wanted))
            elif held and not self._only_read([call]):  # it may be the model's stand-in for the first
                self.notes.append(f"held back {name} too")
            elif call in [*made, *calls]:
                self.notes.append(f"did not repeat {name}")
            else:
                calls.append(call)
        return calls, *(held[0] if held else ({}, []))

    def _look_up(self, draft: Draft, held: Json, missing: str) -> tuple[Draft, list[Json]]:
        """Draft the look-up that gives the value which a held call lacks, if such a tool is offered."""
        offered, given = self.scene.offered, held["arguments"]
        if source := source_of(missing, offered):
            then = [about(offered[held["name"]]).partition(".")[0]]
            then += [f"{in_words(name)} {value}" for name, value in given.items() if leaves(value) == [value]]
            other = self._drafter.draft(f"get the {in_words(missing)}, then {', '.join(then)}", source, most=1)
            if (calls := self._checked(other)[0]) and brings(calls[0], self.scene.request, [held]):
                return other._replace(doubt=draft.doubt), calls
        return draft, []

    def _unable(self, task: str, missing: Sequence[str]) -> Decision:
        if missing:
            self.notes.append("asked the user")
            return Decision(text=[self.settings.question.replace("NAMES", " and ".join(map(in_words, missing)))])
        if stems(task) & stems(self.scene.request) and (not self.settings.decide or share(self._kinds[:1], REQUEST)):
            return Decision(text=[self.settings.refusal.replace("TASK", task[0].lower() + task[1:].rstrip("."))])
        return self._reply()

    @cached_property
    def _replier(self) -> Replier:
        return Replier(self.settings, self.server, self.scene, self.guard.layout)

    def _reply(self, from_results: bool = False) -> Decision:
        is_in_view = self.guard.layout and (from_results or self.scene.is_after_result or not self.settings.reply)
        return Decision(text=self._replier.reply(self._drafter.prompt if is_in_view else ""))
