"""The guard's one function, `decide`. The runner and the proxy both call it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from toolcall_lab.errors import LabError
from toolcall_lab.guard.asking import Model
from toolcall_lab.guard.check import chance_of, doubted
from toolcall_lab.guard.request import Ask, Request
from toolcall_lab.guard.rescue import Draft, read_draft
from toolcall_lab.guard.settings import Settings
from toolcall_lab.guard.signals import OPENING, Evidence, evidence_for
from toolcall_lab.records import Call, Step


class Held(NamedTuple):
    """A call that does not go through."""

    call: Call
    unknown_names: Sequence[str] = ()  # of the arguments whose values nobody seems to have given


def decide(request: Request, ask: Ask, settings: Settings) -> Step:
    """Return the reply that the client gets. `ask` sends each of the guard's requests to the model.

    The step's `earlier` holds the drafts that the client does not see, and its `guard` says what was done.
    """
    notes: list[str] = []
    model = Model(request, ask, settings, notes)
    decision = _Decision(request, model, settings, notes)
    reply = decision.reply()
    earlier = tuple(step for step in model.steps if step is not reply)
    chance = round(decision.chances[0], 4) if decision.chances else None
    return reply.model_copy(update={"earlier": earlier, "guard": tuple(notes), "chance": chance})


@dataclass
class _Decision:
    """The work on one request."""

    request: Request
    model: Model
    settings: Settings
    notes: list[str]  # what was done
    chances: list[float] = field(default_factory=list)  # that each call was wanted, as far as the check got

    def reply(self) -> Step:
        if not self.request.allowed_tools:
            return self._with_no_call_allowed()
        first = self.model.first_draft()
        if first.step.stop_reason != "stop" and not first.calls:
            return self._as_cut_off(first.step)
        if self.request.demands_call:
            return self._as_demanded(first)
        if not first.tries_to_call:
            return self._in_words(first)

        draft = self.model.usable(first)
        if not draft.calls:
            self.notes.append("held a call that could not be read")
            return self._in_place_of_draft()

        passed, held = self._check(draft, opened_by=first)
        if held and not passed:
            return self._in_place_of(held)
        return self._with_calls(draft, passed)

    # Checking

    def _check(self, draft: Draft, opened_by: Draft) -> tuple[list[Call], Held | None]:
        """Return the calls before the first that is held, and that one. The calls after it may depend on it."""
        evidence = evidence_for(self.request, draft)
        if opened_by is not draft:  # a call that was asked for again had no choice but to open
            first_try = opened_by._replace(calls=draft.calls)  # its own may be unreadable, but they name these tools
            evidence = _with_opening(evidence, evidence_for(self.request, first_try))
        if OPENING not in evidence[0].signals:
            self.notes.append("the check is weaker, since it has no log-probabilities for this call")

        passed: list[Call] = []
        for call, misfit, its_evidence in zip(draft.calls, draft.misfits, evidence, strict=True):
            if held := self._held(call, misfit, its_evidence):
                return passed, held
            passed.append(call)
        return passed, None

    def _held(self, call: Call, misfit: str | None, evidence: Evidence) -> Held | None:
        if not self.request.allows(call):
            self.notes.append("held a call to a tool that is not offered")
            return Held(call)
        if misfit:
            self.notes.append(f"held {call.name}, which does not fit its schema")
            return Held(call)
        if evidence.absent_names:
            self.notes.append(f"held {call.name}, which lacks a required value")
            return Held(call, evidence.names_to_find)
        chance = self._chance_of(call, evidence)
        self.chances.append(chance)
        if chance < self.settings.threshold:
            self.notes.append(f"held {call.name}, whose chance of being wanted is {chance:.2f}")
            return Held(call, evidence.names_to_find)
        self.notes.append(f"passed {call.name}, whose chance of being wanted is {chance:.2f}")
        return None

    def _chance_of(self, call: Call, evidence: Evidence) -> float:
        """Return the chance that a call is wanted. The model is asked only what could change the call's fate."""
        chance = chance_of(evidence.signals)
        chance_for_talk = doubted(chance, self.settings.doubt_for_talk)
        if chance_for_talk < self.settings.threshold <= chance and self.model.takes_it_for_talk():
            return chance_for_talk
        chance_for_guess = doubted(chance, self.settings.doubt_for_guess)
        if chance_for_guess < self.settings.threshold <= chance and self._has_guess_that_matters(call, evidence):
            return chance_for_guess
        return chance

    def _has_guess_that_matters(self, call: Call, evidence: Evidence) -> bool:
        if not self.model.admits_a_guess(evidence.new_names):
            return False
        if self.settings.guess_may_read and self.model.finds_it_only_reads(call):
            self.notes.append(f"the model found that {call.name} only reads, so a guess changes nothing")
            return False
        return True

    # Acting

    def _with_no_call_allowed(self) -> Step:
        step = self.model.reply_to(self.request.without_tools())  # some servers ignore `tool_choice`
        if not step.calls:
            return step
        self.notes.append("held a call, since tool_choice allows none")
        return self._without_calls(step, step.content, self.request)

    def _as_cut_off(self, step: Step) -> Step:
        """Asking again would meet the same limit. But the server may have sent whole calls beside the broken one."""
        if not step.unread_call:
            return step
        self.notes.append("held calls that were cut off")
        return _made_from(step, step.content, calls=())

    def _as_demanded(self, first: Draft) -> Step:
        """The client has decided that there will be a call, so none is held."""
        if self._meets_demand(first):
            draft = self.model.usable(first)
        else:
            problem = first.problem or "a call to one of these functions is required."
            draft = self.model.draft_again(problem, self.request.allowed_tools)
        if not self._meets_demand(draft):
            raise LabError("The request's tool_choice demands a call, and the model made none that it allows.")
        if draft.problem:
            self.notes.append("passed a call that does not fit its schema, since tool_choice demands one")
        return self._with_calls(draft, draft.calls)

    def _meets_demand(self, draft: Draft) -> bool:
        return bool(draft.calls) and all(map(self.request.allows, draft.calls))

    def _with_calls(self, draft: Draft, calls: Sequence[Call]) -> Step:
        step = draft.step
        if repr(step.calls) == repr(tuple(calls)):  # 8 equals 8.0, but a client tells them apart
            return step
        if not step.calls:
            self.notes.append("read a call that came as text")
        elif repr(step.calls) != repr(draft.calls):
            self.notes.append("mended the type of a value")
        return _made_from(step, draft.text, calls)

    def _in_place_of(self, held: Held) -> Step:
        """Return what the client gets if the first call is held."""
        if self.model.takes_it_for_talk():
            return self._in_place_of_draft()
        if held.unknown_names:
            return self._in_search_of_values(held)
        if self.model.takes_it_for_a_request() and not self.model.finds_it_only_reads(held.call):
            # Unless it is told otherwise, a small model reports the action as done.
            self.notes.append("told the model that nothing was done")
            return self._reply_without_tools(self.request.with_note(self.settings.note_to_decline))
        return self._in_place_of_draft()

    def _in_search_of_values(self, held: Held) -> Step:
        """Let the model look up what the held call lacks, or else ask the user for it."""
        names = ", ".join(held.unknown_names)
        may_look_up = self.settings.look_up and len(self.request.tools) > 1
        if may_look_up and (step := self._look_up(held.call.name, names)):
            return step
        question = self.settings.note_to_ask.replace("NAMES", names)
        return self._reply_without_tools(self.request.with_note(question))

    def _look_up(self, held_tool: str, names: str) -> Step | None:
        """Return the model's call to another tool, if it makes one that passes the check and only reads.

        A weak model that is told to look a value up may cancel an event instead.
        """
        note = self.settings.note_to_look_up.replace("TOOL", held_tool).replace("NAMES", names)
        draft = self.model.draft_with(note)
        if draft.problem or not draft.calls or draft.calls[0].name == held_tool:
            return None
        no_guessing = self.settings.model_copy(update={"guess_may_read": False})  # it would find a wrong value
        passed, _ = replace(self, settings=no_guessing)._check(draft, opened_by=draft)
        reading = list(takewhile(self.model.finds_it_only_reads, passed))
        if reading != passed:
            self.notes.append(f"held {passed[len(reading)].name} after all, since it may do more than look a value up")
        return self._with_calls(draft, reading) if reading else None

    def _in_words(self, draft: Draft) -> Step:
        """Return a draft that has no call, unless the model would reply better with no tool in view."""
        if not draft.text.strip():
            self.notes.append("the draft was empty")
        elif not self.model.takes_it_for_talk():
            return draft.step
        return self._in_place_of_draft()

    def _in_place_of_draft(self) -> Step:
        if self.model.takes_it_for_talk():
            return self._reply_without_tools(self.request.with_examples(self.settings.talk_examples))
        return self._reply_without_tools(self.request.with_note(self.settings.note_to_reply))

    def _reply_without_tools(self, helped: Request) -> Step:
        """`helped` is the request with the guard's own words. They are left out if they do not fit."""
        self.notes.append("the model replied with no tool in view")
        step = self.model.reply_to(helped.without_tools(), self.request.without_tools())
        reply = read_draft(step, self.request)
        if not reply.tries_to_call:
            return reply.step
        self.notes.append("held a call in that reply")
        return self._without_calls(reply.step, reply.text, helped)

    def _without_calls(self, step: Step, text: str, asked: Request) -> Step:
        """Return the text of a reply that had calls with no tool in view. If it has none, the model is asked for it."""
        if not text.strip():
            self.notes.append("asked for a reply in words")
            text = self.model.words_for(asked)
        return _made_from(step, text, calls=())


def _made_from(step: Step, text: str, calls: Sequence[Call]) -> Step:
    """Return a reply that differs from the server's. It has no request, and costs no time or tokens."""
    kept = {name: getattr(step, name) for name in ("prompt", "thinking", "thinking_field", "stop_reason", "truncated")}
    call_ids = step.call_ids[: len(calls)]
    return Step(request={}, content=text, calls=tuple(calls), call_ids=call_ids, reply_tokens=0, **kept)


def _with_opening(evidence: Sequence[Evidence], of_first_draft: Sequence[Evidence]) -> list[Evidence]:
    """Put the first draft's opening in place of the calls' own. Without one, no log-probability is used."""
    opening = of_first_draft[0].signals.get(OPENING) if of_first_draft else None
    changed = []
    for each in evidence:
        signals = dict(each.signals)
        signals.pop(OPENING, None)
        if opening is not None:
            signals[OPENING] = opening
        changed.append(each._replace(signals=signals))
    return changed
