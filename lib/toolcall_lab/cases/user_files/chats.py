"""Choose the assistant turns of a log that become cases, so that each counts once.

A client sends the whole chat with every request, so a log of requests holds each turn many times. The client may
also rewrite its system message each time, and drop the oldest turns.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from toolcall_lab.cases.user_files.logs import LoggedLine, Turn

# Each distinct message of the log has a number, so that conversations are quick to compare.
Conversation = tuple[int, ...]


class ChosenTurn(NamedTuple):
    """A turn that becomes a case."""

    line: LoggedLine
    turn: Turn
    family: str  # the name of its chat, or empty if it is the only case of that


class _NumberedLine(NamedTuple):
    line: LoggedLine
    numbers: Conversation

    def dialogue_before(self, turn: Turn) -> Conversation:
        """Return what was said before a turn, without the system messages."""
        pairs = zip(self.numbers, self.line.messages[: turn.position], strict=False)
        return tuple(number for number, message in pairs if message.role != "system")


def turns_to_test(lines: Sequence[LoggedLine], limit: int) -> list[ChosenTurn]:
    """List each line's last turn, and each earlier turn that no other line has. It stops once past the limit."""
    numbered = _numbered(lines)
    # Last turns come first, since only they are sure to have their request as it was sent.
    chosen = [(each, each.line.turns[-1]) for each in _without_copies(numbered)]
    chosen += _other_turns(numbered, chosen, limit)
    chosen.sort(key=lambda pair: (pair[0].line.number, pair[1].number))

    chats = _chat_of_each_line(numbered)
    sizes = Counter(chats[each.line.number] for each, _ in chosen)
    families = {chat: chat if size > 1 else "" for chat, size in sizes.items()}
    return [ChosenTurn(each.line, turn, families[chats[each.line.number]]) for each, turn in chosen]


def _numbered(lines: Sequence[LoggedLine]) -> list[_NumberedLine]:
    numbers: dict[tuple[str, str, str], int] = {}
    numbered = []
    for line in lines:
        contents = [(message.role, message.content, repr(message.calls)) for message in line.messages]
        numbered.append(_NumberedLine(line, tuple(numbers.setdefault(each, len(numbers)) for each in contents)))
    return numbered


def _without_copies(lines: Sequence[_NumberedLine]) -> list[_NumberedLine]:
    """Keep the first of the lines that have the same request, the same calls in reply, and the same checks."""
    firsts: dict[tuple[object, ...], _NumberedLine] = {}
    for each in lines:
        turn = each.line.turns[-1]
        tools = id(each.line.tools)  # equal tools are one object
        checks = {name: value for name, value in each.line.given.items() if name != "id"}
        firsts.setdefault((each.numbers[: turn.position], tools, repr(turn.calls), repr(checks)), each)
    return list(firsts.values())


def _other_turns(
    lines: Sequence[_NumberedLine], chosen: Sequence[tuple[_NumberedLine, Turn]], limit: int
) -> list[tuple[_NumberedLine, Turn]]:
    """List the turns within the lines' histories that are not among the chosen ones."""
    known = _KnownTurns()
    for each, turn in chosen:
        known.add(each.dialogue_before(turn), turn)
    others: list[tuple[_NumberedLine, Turn]] = []
    for each in lines:
        if len(chosen) + len(others) > limit:
            break
        for turn in each.line.turns[:-1]:
            dialogue = each.dialogue_before(turn)
            if not known.has(dialogue, turn):
                known.add(dialogue, turn)
                others.append((each, turn))
    return others


class _KnownTurns:
    """A set of turns, in which a turn is found even if the start of its dialogue has been dropped."""

    def __init__(self) -> None:
        self._dialogues: dict[tuple[Conversation, str], list[Conversation]] = defaultdict(list)

    def add(self, dialogue: Conversation, turn: Turn) -> None:
        self._alike(dialogue, turn).append(dialogue)

    def has(self, dialogue: Conversation, turn: Turn) -> bool:
        return any(known[-len(dialogue) :] == dialogue for known in self._alike(dialogue, turn))

    def _alike(self, dialogue: Conversation, turn: Turn) -> list[Conversation]:
        """Return the dialogues that have the same last message, and were answered with the same calls."""
        return self._dialogues[dialogue[-1:], repr(turn.calls)]


def _chat_of_each_line(lines: Sequence[_NumberedLine]) -> dict[int, str]:
    """Name each line's chat after its first line. A line that repeats or continues another is of that one's chat."""
    chats = {}
    chat_by_dialogue: dict[Conversation, str] = {}
    continued = set()  # only the first line to go on from a dialogue joins it, since many chats open alike
    for each in lines:
        *earlier_turns, last_turn = each.line.turns
        chat = each.line.id
        if earlier_turns and (previous := each.dialogue_before(earlier_turns[-1])) not in continued:
            chat = chat_by_dialogue.get(previous, chat)
            continued.add(previous)
        chats[each.line.number] = chat_by_dialogue.setdefault(each.dialogue_before(last_turn), chat)
    return chats
