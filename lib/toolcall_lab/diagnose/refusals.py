"""Find the part of a request for which a server refuses it every time. Such a refusal is no outage."""

from collections.abc import Callable, Sequence

from toolcall_lab.backends.base import Backend
from toolcall_lab.backends.failures import TooLong
from toolcall_lab.backends.protocols import BY_PATH
from toolcall_lab.diagnose.advice import advice_on
from toolcall_lab.diagnose.diagnosis import Diagnosis
from toolcall_lab.diagnose.layers import refused_layers
from toolcall_lab.diagnose.reproduction import reproduce_refusal
from toolcall_lab.diagnose.request_edits import KINDS, Edit, Kind, edited, whole_messages, whole_tools
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json

REFUSING_STATUSES = (400, 413, 415, 422, 500)  # the others are about the key, the model's name or the server's load
PARTS_SHOWN = 5
_ADDED_BY_THE_KIT = ("truncate", "_debug_render_only")
Refusal = LabError | Outage


def diagnose_refusal(subject: Subject, error: BaseException) -> Diagnosis | None:
    """Explain the error that a trial met. Return None if it is not the fault of any part of the request."""
    refusal = _refusal_behind(error)
    request = refusal.refused_body if refusal else None
    if refusal is None or request is None or "messages" not in request:
        return None
    request = {name: value for name, value in request.items() if name not in _ADDED_BY_THE_KIT}
    said = f"The server refuses the request every time, with HTTP {refusal.status}: {str(refusal)[:400]!r}"
    layers = refused_layers(subject.case)
    if isinstance(refusal, TooLong):
        advice = advice_on("context", subject.setup).format(to="")
        return Diagnosis("context", [said], advice, layers, reproduce_refusal(subject, request, [said]))

    subject.source.progress.set_description_str("Shrinking the refused request")
    search = _Search(request, subject.sender())
    blamed = search.blamed()
    if not blamed:
        return None
    culprits = [edit for _, edit in blamed]
    evidence = [f"It refuses {_listed(culprits)}. With that changed, and nothing else, it accepts the request.", said]
    advice = " ".join(dict.fromkeys(kind.advice for kind, _ in blamed))
    reproduction = reproduce_refusal(subject, search.shrunk(culprits), evidence)
    first_kind, _ = blamed[0]
    return Diagnosis(first_kind.cause, evidence, f"The fault is in {_listed(culprits)}. {advice}", layers, reproduction)


def _refusal_behind(error: BaseException | None) -> Refusal | None:
    """Follow the chain of errors to the one with which a server turned a request down."""
    while error is not None:
        if isinstance(error, Refusal) and error.status in REFUSING_STATUSES:
            return error
        error = error.__cause__ or error.__context__
    return None


def _listed(edits: Sequence[Edit]) -> str:
    listed = "; ".join(edit.part for edit in edits[:PARTS_SHOWN])
    if len(edits) > PARTS_SHOWN:
        return f"{listed}; and {len(edits) - PARTS_SHOWN} more"
    return listed


class _Search:
    """Sends edited copies of one refused request."""

    def __init__(self, request: Json, backend: Backend) -> None:
        self.request = request
        self.backend = backend
        self.edits = [(kind, edit) for kind in KINDS for edit in kind.edits(request)]
        self._options: Json = {}

    def blamed(self) -> list[tuple[Kind, Edit]]:
        """Return the fewest edits that get the request accepted. There are none if the server is simply failing."""
        self._options = {"num_predict": 1}  # an accepted request then costs little
        if not self._is_the_requests_fault():
            self._options = {}  # the token cap itself may make a difference
            if not self._is_the_requests_fault():
                return []

        needed = fewest(self._first_sufficient(), self._accepts)
        # A server that was down for a while, and came back, would have made any edit seem to help.
        if self._accepts([]) or not self._accepts(needed):
            return []
        return [(kind, edit) for kind, edit in self.edits if edit in needed]

    def _is_the_requests_fault(self) -> bool:
        """Say whether the server refuses the request again, and accepts the plainest one that the edits make of it."""
        return not self._accepts([]) and self._accepts([edit for _, edit in self.edits])

    def _first_sufficient(self) -> list[Edit]:
        """Return the edits of the first few kinds, with no more kinds than it takes."""
        so_far: list[Edit] = []
        for kind in KINDS:
            of_kind = [edit for its_kind, edit in self.edits if its_kind is kind]
            if not of_kind:
                continue
            if self._accepts(so_far + of_kind):
                return so_far + of_kind
            if so_far and self._accepts(of_kind):  # the server refuses what one of the earlier edits makes
                return of_kind
            so_far += of_kind
        return so_far

    def shrunk(self, culprits: Sequence[Edit]) -> Json:
        """Return the request without the tools and messages that play no part, if it is then refused as before."""
        involved = {place[:2] for edit in culprits for place in edit.changes}
        removals = [*whole_tools(self.request), *whole_messages(self.request)]
        others = [edit for edit in removals if involved.isdisjoint(edit.changes)]
        if not self._accepts(others) and self._accepts([*culprits, *others]):
            return edited(self.request, others)
        return self.request

    def _accepts(self, edits: Sequence[Edit]) -> bool:
        body = BY_PATH[self.backend.chat_path].with_options(edited(self.request, edits), self._options)
        try:
            self.backend.send(body, lambda text: None)
        except (LabError, Outage) as error:
            if _refusal_behind(error) is None:
                raise
            return False
        return True


def fewest(edits: list[Edit], suffice: Callable[[list[Edit]], bool], kept: Sequence[Edit] = ()) -> list[Edit]:
    """Return those of the edits that are needed beside the `kept` ones. All of them suffice, and none of them do not.

    It halves the list, as in Junker's QuickXplain, and prefers the earlier edits.
    """
    if len(edits) == 1:
        return edits
    first, second = edits[: len(edits) // 2], edits[len(edits) // 2 :]
    if suffice([*kept, *first]):
        return fewest(first, suffice, kept)
    of_second = fewest(second, suffice, [*kept, *first])
    if suffice([*kept, *of_second]):
        return of_second
    return fewest(first, suffice, [*kept, *of_second]) + of_second
