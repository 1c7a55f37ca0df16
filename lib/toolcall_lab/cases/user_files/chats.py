"""Choose the assistant turns of a log that become cases, so that each counts once.

A client sends the whole chat with every request, so a log of requests holds each turn many times. The client may
also rewrite its system message each time, and drop the oldest turns.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolcall_lab.cases.user_files.logs import LoggedLine, Turn
from toolcall_lab.records import Message

Said = tuple[int, ...]  # a number for each message of a conversation; equal messages have the same one


class ChosenTurn(NamedTuple):
    """A turn that becomes a case."""

    line: LoggedLine
    turn: Turn
    family: str  # the name of its chat, or empty if it is the only case of that


def turns_to_test(lines: Sequence[LoggedLine], limit: int) -> list[ChosenTurn]:
    """List each line's last turn, and each earlier turn that no other line has. It stops once past the limit."""
    seen = _SeenTurns()
    # A line's last turn comes first, since only there is its request sure to be as it was sent.
    chosen = [(line, line.turns[-1]) for line in lines if seen.is_new_request(line)]
    for line, turn in _earlier_turns(lines):
        if len(chosen) > limit:
            break
        if seen.is_new_turn(line, turn):
            chosen.append((line, turn))
    chosen.sort(key=lambda line_and_turn: (line_and_turn[0].number, line_and_turn[1].number))

    chats = _chat_of_each_line(lines, seen)
    sizes = Counter(chats[line.number] for line, _ in chosen)
    families = {chat: chat if size > 1 else "" for chat, size in sizes.items()}
    return [ChosenTurn(line, turn, families[chats[line.number]]) for line, turn in chosen]


def _earlier_turns(lines: Sequence[LoggedLine]) -> Iterator[tuple[LoggedLine, Turn]]:
    for line in lines:
        for turn in line.turns[:-1]:
            yield line, turn


def _chat_of_each_line(lines: Sequence[LoggedLine], seen: "_SeenTurns") -> dict[int, str]:
    """Name each line's chat after its first line. A line continues the one that ended with its last turn but one."""
    chats = {}
    open_ends: dict[Said, str] = {}
    for line in lines:
        chat = line.id
        if len(line.turns) > 1:
            chat = open_ends.pop(seen.before(line, line.turns[-2]), line.id)
        open_ends.setdefault(seen.before(line, line.turns[-1]), chat)
        chats[line.number] = chat
    return chats


class _SeenTurns:
    """Remembers the turns that have been chosen."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str, str], int] = {}
        self._lines: dict[int, Said] = {}
        self._requests: set[tuple[object, ...]] = set()
        self._by_ending: dict[tuple[int, str], list[Said]] = defaultdict(list)  # by the last message and the calls

    def is_new_request(self, line: LoggedLine) -> bool:
        """Say whether the line's last turn is the first with its messages, tools and expectations."""
        turn = line.turns[-1]
        checks = {name: value for name, value in line.given.items() if name != "id"}
        request = self._numbered(line)[: turn.position], id(line.tools), repr(turn.calls), repr(checks)
        if request in self._requests:
            return False
        self._requests.add(request)
        self.is_new_turn(line, turn)
        return True

    def is_new_turn(self, line: LoggedLine, turn: Turn) -> bool:
        """Say whether no chosen turn made the same calls after a conversation that ends as this one's does."""
        said = self.before(line, turn)
        alike = self._by_ending[said[-1], repr(turn.calls)]
        if any(other[-len(said) :] == said for other in alike):
            return False
        alike.append(said)
        return True

    def before(self, line: LoggedLine, turn: Turn) -> Said:
        """Return what was said before a turn, apart from system messages."""
        numbered = zip(self._numbered(line), line.messages[: turn.position], strict=False)
        return tuple(number for number, message in numbered if message.role != "system")

    def _numbered(self, line: LoggedLine) -> Said:
        if line.number not in self._lines:
            self._lines[line.number] = tuple(map(self._number, line.messages))
        return self._lines[line.number]

    def _number(self, message: Message) -> int:
        return self._numbers.setdefault((message.role, message.content, repr(message.calls)), len(self._numbers))
