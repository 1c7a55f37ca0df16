"""Send edited copies of a refused request, to find the fewest edits that get it accepted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from toolcall_lab.backends.base import Backend
from toolcall_lab.backends.protocols import BY_PATH
from toolcall_lab.diagnose.refusal.edits import Edit, edited
from toolcall_lab.diagnose.refusal.field_edits import whole_tools
from toolcall_lab.diagnose.refusal.message_edits import whole_messages
from toolcall_lab.diagnose.refusal.suspects import SUSPECTS, Suspect
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json

REFUSING_STATUSES = (400, 404, 413, 415, 422, 500, 501)  # the others are about the key or the server's load
Refusal = LabError | Outage


def refusal_behind(error: BaseException | None) -> Refusal | None:
    """Follow the chain of errors to the one with which a server turned a request down."""
    while error is not None:
        if isinstance(error, Refusal) and error.status in REFUSING_STATUSES:
            return error
        error = error.__cause__ or error.__context__
    return None


@dataclass(frozen=True)
class Search:
    """A search on one refused request."""

    request: Json
    backend: Backend
    is_capped: bool  # each copy asks for one token, so that an accepted one costs little

    def accepts(self, edits: Sequence[Edit] = ()) -> bool:
        """Send the request with these edits, and say whether the server took it."""
        body = edited(self.request, edits)
        if self.is_capped:
            body = BY_PATH[self.backend.chat_path].with_options(body, {"num_predict": 1})
        try:
            self.backend.send(body, lambda text: None)
        except (LabError, Outage) as error:
            if refusal_behind(error) is None:
                raise
            return False
        return True

    def is_the_requests_fault(self) -> bool:
        """Say whether the server refuses the request again, and accepts the plainest one that edits make of it."""
        removals = [edit for suspect in SUSPECTS if not suspect.adds for edit in suspect.edits(self.request)]
        return not self.accepts() and self.accepts(removals)

    def blamed(self) -> list[tuple[Suspect, Edit]]:
        """Return the fewest edits that get the request accepted. There are none if the server was only down."""
        candidates = self._first_sufficient()
        needed = fewest([edit for _, edit in candidates], self.accepts)
        # A server that came back in the meantime would have made any edit seem to help.
        if self.accepts() or not self.accepts(needed):
            return []
        return [(suspect, edit) for suspect, edit in candidates if edit in needed]

    def _first_sufficient(self) -> list[tuple[Suspect, Edit]]:
        """Return the edits of the first few suspects, with no more of those than it takes."""
        so_far: list[tuple[Suspect, Edit]] = []
        for suspect in SUSPECTS:
            own = [(suspect, edit) for edit in suspect.edits(self.request)]
            if not own:
                continue
            if self.accepts([edit for _, edit in so_far + own]):
                return so_far + own
            if so_far and self.accepts([edit for _, edit in own]):  # the server refuses what an earlier edit makes
                return own
            if not suspect.adds:
                so_far += own
        return so_far

    def shrunk(self, culprits: Sequence[Edit]) -> Json:
        """Return the request without the tools and messages that play no part, if it is then refused as before."""
        involved = {place[:2] for edit in culprits for place in edit.changes}
        removals = [*whole_tools(self.request), *whole_messages(self.request)]
        others = [edit for edit in removals if involved.isdisjoint(edit.changes)]
        if not self.accepts(others) and self.accepts([*culprits, *others]):
            return edited(self.request, others)
        return self.request


def fewest(edits: list[Edit], suffice: Callable[[list[Edit]], bool], kept: Sequence[Edit] = ()) -> list[Edit]:
    """Return those of the edits that are needed, given that the `kept` ones suffice with them and not without.

    It halves the list, as in Junker's QuickXplain, and prefers the earlier edits.
    """
    if len(edits) <= 1:
        return edits
    first, second = edits[: len(edits) // 2], edits[len(edits) // 2 :]
    if suffice([*kept, *first]):
        return fewest(first, suffice, kept)
    of_second = fewest(second, suffice, [*kept, *first])
    if suffice([*kept, *of_second]):
        return of_second
    return fewest(first, suffice, [*kept, *of_second]) + of_second
