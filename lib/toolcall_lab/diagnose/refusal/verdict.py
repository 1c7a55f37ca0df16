"""Turn a server's refusal into a diagnosis."""

from collections.abc import Sequence
from typing import NamedTuple

from toolcall_lab.analysis.listing import first_few
from toolcall_lab.backends.failures import TooLong
from toolcall_lab.diagnose.advice import advice_on, name_of_token_cap
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.layers import refused_layers
from toolcall_lab.diagnose.refusal.edits import Edit
from toolcall_lab.diagnose.refusal.search import Refusal, Search, refusal_behind
from toolcall_lab.diagnose.refusal.suspects import WHOLE_TOOLS
from toolcall_lab.diagnose.reproduction import reproduce_refusal
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.records import Json, Setup

PARTS_SHOWN = 5
_ADDED_BY_THE_KIT = ("truncate", "_debug_render_only")


class _Finding(NamedTuple):
    cause: str
    found: str
    advice: str
    smallest_request: Json


def diagnose_refusal(subject: Subject, error: BaseException) -> Diagnosis | None:
    """Explain the error that a trial met. Return None if it is not the fault of any part of the request."""
    refusal = refusal_behind(error)
    if refusal is None or refusal.refused_body is None or "messages" not in refusal.refused_body:
        return None
    request = {name: value for name, value in refusal.refused_body.items() if name not in _ADDED_BY_THE_KIT}
    subject.source.progress.set_description_str("Shrinking the refused request")
    finding = _look_into(refusal, request, subject)
    if finding is None:
        return None
    said = f"The server refuses the request every time, with HTTP {refusal.status}: {str(refusal)[:400]!r}"
    evidence = [finding.found, said]
    reproduction = reproduce_refusal(subject, finding.smallest_request, evidence)
    return Diagnosis(finding.cause, evidence, finding.advice, refused_layers(subject.case), reproduction)


def _look_into(refusal: Refusal, request: Json, subject: Subject) -> _Finding | None:
    sender = subject.sender()
    capped = Search(request, sender, is_capped=True)
    as_sent = Search(request, sender, is_capped=False)
    if isinstance(refusal, TooLong):
        return _too_long(capped, subject.setup)
    if capped.is_the_requests_fault():
        return _blame_parts(capped, subject.setup)
    if not as_sent.is_the_requests_fault():
        return None
    if refusal.status == 500 and capped.accepts() and not as_sent.accepts():
        found = "It accepts the same request for one token, so it fails on what the model goes on to write."
        return _Finding("parser", found, advice_on("lost-call", subject.setup), request)
    return _blame_parts(as_sent, subject.setup)


def _too_long(capped: Search, setup: Setup) -> _Finding:
    advice = advice_on("context", setup).format(to="")
    if capped.accepts():
        found = "The prompt fits the context window, but not beside as many tokens as the reply may have."
        return _Finding("context", found, f"Lower {name_of_token_cap(setup)}. Or else: {advice}", capped.request)
    return _Finding("context", "The prompt does not fit the context window.", advice, capped.request)


def _blame_parts(search: Search, setup: Setup) -> _Finding | None:
    blamed = search.blamed()
    if not blamed:
        return None
    suspects = list(dict.fromkeys(suspect for suspect, _ in blamed))
    culprits = [edit for _, edit in blamed]
    if suspects == [WHOLE_TOOLS] and (finding := _blame_the_number_of_tools(search, culprits, setup)):
        return finding
    found = f"It refuses {_listed(culprits)}. With that changed, and nothing else, it accepts the request."
    advice = " ".join([f"The fault is in {_listed(culprits)}.", *(suspect.advice for suspect in suspects)])
    return _Finding(suspects[0].cause, found, advice, search.shrunk(culprits))


def _blame_the_number_of_tools(search: Search, culprits: list[Edit], setup: Setup) -> _Finding | None:
    """Find out whether any tools would have done in place of those that had to go."""
    removals = list(WHOLE_TOOLS.edits(search.request))
    most = len(removals) - len(culprits)
    if most == 0:
        found = f"It accepts the request only with no tool at all, and not with {_listed(culprits)}."
        return _Finding("server", found, advice_on("tools-missing", setup), search.request)
    from_the_end = removals[most:]
    if culprits == removals[: len(culprits)] and search.accepts(from_the_end):
        found = f"It accepts {most} of the {len(removals)} tools, whether the first or the last, and no more."
        return _Finding("server", found, f"Offer at most {most} tools at a time.", search.request)
    return None


def _listed(edits: Sequence[Edit]) -> str:
    return first_few([edit.part for edit in edits], PARTS_SHOWN, separator="; ")
