"""Go through a reply from landmark to landmark, and decide what starts at each."""

import re
from collections.abc import Iterator
from functools import cache

from toolcall_lab.families.family import THINKERS
from toolcall_lab.parsing.json_calls import checked_call, json_call, listed, unmarked_json_calls
from toolcall_lab.parsing.literals import NAME, Unreadable, read_json, read_python_calls
from toolcall_lab.parsing.pieces import Piece, Sign
from toolcall_lab.parsing.react import REACT_LABEL, react_piece
from toolcall_lab.parsing.schemas import Tools
from toolcall_lab.parsing.syntaxes import TAILS, Cursor, offered_name, pooled
from toolcall_lab.parsing.tokens import ENDS, MARKERS, any_of
from toolcall_lab.parsing.unknown import UNKNOWN_SYNTAX, json_invokes
from toolcall_lab.records import Call, CallFormat

_REASONING = {re.escape(tags.opens): re.escape(tags.closes) for tags in THINKERS}
_REASONING |= dict(tags.stripped for tags in THINKERS if tags.stripped)
# One that also closes other messages says nothing when it stands alone.
_CLOSER = any_of(tags.closes for tags in THINKERS if not TAILS.fullmatch(tags.closes))
REASONING_TAG = "|".join([*_REASONING, _CLOSER])
_ANY_MARKER = f"{any_of(MARKERS)}|{pooled('markers')}"
FRAME = pooled("frames")
_AFTER_MARKER = re.compile(rf"\s*+(?:```\w*+\s*+)?(?:(?P<name>{NAME})(?:\[CALL_ID\]\w*+)?\[ARGS\]\s*+)?")
_STRAY_BRACKET = re.compile(r"\s*+[]}](?!<\])")
_LINE_END = re.compile(r"[ \t\r]*+(?:$|[<`])", re.M)
_MORE_WORDS = re.compile(r" \w[^\n{(=]{0,200}+(?![{(=])")
_KEYWORD = re.compile(rf"\s*+(?:{NAME}\s*+=(?!=)|\))")
_PYTHON_CALL = re.compile(rf"[\s;,]*+(?P<print>print\(\s*+)?(?P<name>{NAME})(?=\()")


@cache
def _landmarks(format: CallFormat) -> re.Pattern[str]:
    marks = {"reasoning": REASONING_TAG, "marker": any_of(each for each in MARKERS if MARKERS[each] == format)}
    if format == "react":
        marks["marker"] = REACT_LABEL
    else:  # every format steps over the literals of the others, so a tag inside a string is never a landmark
        marks |= {"json": r"(?:\[\s*+)?\{\s*+(?:[\"']|name\s*+:)", "pythonic": rf"(?<!\w)\[\s*+{NAME}\("}
    if format == "mistral":
        marks["marker"] += rf"|(?<![\w.-])(?={NAME}\[ARGS\]\{{)"
    if format == "auto":
        marks["marker"] = _ANY_MARKER
        # A line also begins after the tag that closes reasoning.
        marks |= {"head": f"{pooled('heads')}|{pooled('bare_heads')}", "line": rf"(?:^|\A +|(?<=[>\]])){NAME}(?=\()"}
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in marks.items()), re.M)


class Scan(Cursor):
    """Cuts the reply into pieces. No piece is searched again, which keeps the time linear."""

    def __init__(self, text: str, format: CallFormat, tools: Tools) -> None:
        super().__init__(text, 0)
        self.format, self.tools, self.is_auto = format, tools, format == "auto"
        self.sign, self.is_fenced = Sign.MARKED, False
        self.lead = ""  # the start of the prose so far

    def __iter__(self) -> Iterator[Piece]:
        while landmark := _landmarks(self.format).search(self.text, self.at):
            yield self._noted(Piece(landmark.start(), "prose", self.text[self.at : landmark.start()]))
            piece = self._noted(self._piece(landmark))
            yield piece
            self.at = piece.end
        yield Piece(len(self.text), "prose", self.text[self.at :])

    def _noted(self, piece: Piece) -> Piece:
        if piece.kind == "prose":
            self.is_fenced ^= piece.text.count("```") % 2 == 1
            self.lead = (self.lead + piece.text.strip())[:40]
        elif piece.kind == "end-of-reasoning":
            self.is_fenced, self.lead = False, ""
        return piece

    def _piece(self, landmark: re.Match[str]) -> Piece:
        self.at = start = landmark.start()
        before = self.text[max(0, start - 2) : start]
        is_inline = self.is_auto and before.endswith("`") and before != "``"
        if landmark["reasoning"]:
            return self._reasoning(landmark, before, is_inline)
        if self.format == "react":
            return react_piece(self.text, landmark)
        # Code in a reply is there to be read, unless it is how the reply begins.
        is_shown = is_inline or (self.is_fenced and not re.fullmatch(r"```\w*", self.lead))
        calls, problem = None, None
        try:
            calls = self._calls(landmark, is_shown)
        except Unreadable as error:
            problem = str(error)
        if self.is_auto and (calls is not None or problem):
            if "```" in self.text[start : self.at].partition("{")[0]:  # the call opened a fence
                self.take(r"\s*+```")
            self.take(TAILS)
        end = max(self.at, landmark.end())
        is_in_sentence = re.fullmatch(r"\w ", before) and self._only_words_follow(landmark.end())
        is_mentioned = self.sign is Sign.MARKER_ALONE and (is_shown or is_in_sentence)
        is_quoted = self.is_auto and (is_mentioned or (is_shown and landmark["head"]))
        is_offered = calls and (self.tools is None or calls[0].name in self.tools)
        if (calls is None and not problem) or (is_quoted and not is_offered):
            return Piece(end, "prose", self.text[start:end])
        return Piece(end, "calls", self.text[start:end], tuple(calls or ()), problem, self.sign)

    def _only_words_follow(self, at: int) -> bool:
        """Whether the sentence goes on from here with no arguments and no offered tool's name."""
        words = _MORE_WORDS.match(self.text, at)
        return words is not None and not any(name in words[0] for name in self.tools or ())

    def _reasoning(self, tag: re.Match[str], before: str, is_inline: bool) -> Piece:
        closes = next((_REASONING[opens] for opens in _REASONING if re.compile(opens).match(self.text, self.at)), None)
        is_mentioned = is_inline and self.text.startswith("`", tag.end())
        if is_mentioned or (self.is_auto and closes and (self.is_fenced or re.fullmatch(r"\w ", before))):
            return Piece(tag.end(), "prose", tag[0])
        if not closes:
            return Piece(tag.end(), "end-of-reasoning")
        closer = re.compile(rf"{closes}|\Z").search(self.text, tag.end())
        assert closer
        return Piece(closer.end(), "reasoning", self.text[tag.end() : closer.start()])

    def _calls(self, landmark: re.Match[str], is_shown: bool) -> list[Call] | None:
        """None if what starts here is prose after all."""
        self.sign = Sign.MARKED
        if landmark["marker"] is not None:
            self.at = landmark.end()
            return self._marked()
        if landmark["json"] or landmark["pythonic"]:
            self.sign = Sign.LITERAL
            return self._literal(landmark, is_shown)
        if landmark["head"]:
            return self._headed(announced=False)
        self.sign = Sign.PYTHON_LINE
        return None if is_shown else self._python_line(landmark)

    def _headed(self, *, announced: bool) -> list[Call] | None:
        is_stripped = not announced and not self.text.startswith(("<", "]"), self.at)
        if not (head := self.head(self.tools, announced)):
            return None
        calls = [self.call(*head, (self.tools or {}).get(head[0], {}), is_stripped)]
        self._refuse_stray_bracket()
        return calls

    def _marked(self) -> list[Call]:
        """What follows a marker has to be calls."""
        if self.is_auto:
            self.take(rf"(?:\s*+(?:{_ANY_MARKER}))*+\s*+")
            if self.take(rf"(?=\[\s*+{NAME}\()"):
                return self._python(self.bracketed())
            if calls := self._headed(announced=True) or self._python_calls():
                return calls
        lead = self.take(_AFTER_MARKER)
        assert lead
        if not self.text.startswith(("{", "["), self.at):
            self.sign = Sign.MARKER_ALONE
            raise Unreadable("A call was announced, but no JSON call follows.")
        calls = []
        while True:
            value = read_json(self.bracketed())
            calls += map(json_call, listed({"name": lead["name"], "arguments": value} if lead["name"] else value))
            self._refuse_stray_bracket()
            if lead["name"] or not self.take(r"[\s;,]*+(?=\{)"):
                return calls

    def _literal(self, landmark: re.Match[str], is_shown: bool) -> list[Call] | None:
        """One with no marker is a call only if it has the shape of one."""
        source, calls = self.bracketed(), []
        if landmark["pythonic"]:
            is_offered = self.is_auto and (self.tools is None or any(f"{name}(" in source for name in self.tools))
            if (is_offered or self.format == "pythonic") and _resembles_python_call(self.text, landmark, source):
                calls = self._python(source)
        elif self.format in ("json", "auto") or (self.format == "mistral" and source[0] == "["):
            calls = unmarked_json_calls(source)
            if self.is_auto and self.tools and not calls and not is_shown and json_invokes(source, self.tools):
                self.sign = Sign.UNKNOWN
                raise Unreadable(UNKNOWN_SYNTAX)
        if calls:
            self._refuse_stray_bracket()
        return calls or None

    def _python_line(self, landmark: re.Match[str]) -> list[Call] | None:
        """`f(a=1)` on a line of its own. With positional arguments, or no known offer, it has to be the whole reply."""
        is_first = not self.lead or self.is_fenced
        is_offered = is_first if self.tools is None else offered_name(landmark[0].strip(), self.tools) in self.tools
        if not is_offered or not (is_first or self.text[self.at - 1] == "\n"):
            return None
        has_keywords = _KEYWORD.match(self.text, landmark.end() + 1)
        problem, calls = None, []
        try:
            calls = self._python_calls(rf"[ \t]*+[;,][ \t]*+(?={NAME}\()")
        except Unreadable as error:
            problem = error
        self.take(r"[ \t]*+;?(?:[ \t]*+#.*+)?(?![^\r\n])")  # as a statement may end
        is_whole = is_first and Cursor(self.text, self.at).take(rf"\s*+(?:```\s*+)?(?:{ENDS}|\Z)")
        stands_alone = has_keywords and self.tools and not self.is_fenced and _LINE_END.match(self.text, self.at)
        if not (stands_alone or (is_whole and (has_keywords or self.tools))):
            return None
        if problem:
            raise problem
        return calls

    def _python_calls(self, separator: str = "") -> list[Call]:
        calls: list[Call] = []
        while (not calls or self.take(separator)) and (opening := self.take(_PYTHON_CALL)):
            calls += self._python(f"[{opening['name']}{self.bracketed()}]")
            self.take(r"\s*+\)" if opening["print"] else "")
        return calls

    def _python(self, source: str) -> list[Call]:
        named = read_python_calls(source)
        return [checked_call(offered_name(name, self.tools) if self.is_auto else name, given) for name, given in named]

    def _refuse_stray_bracket(self) -> None:
        if _STRAY_BRACKET.match(self.text, self.at):
            raise Unreadable("The call has a closing bracket too many.")


def _resembles_python_call(text: str, opening: re.Match[str], source: str) -> bool:
    """Tell an attempt at a call from a Markdown link, a formula or a line of code."""
    start, end = opening.start(), opening.start() + len(source)
    before = text[max(0, start - 20) : start].rstrip(" \t")
    inside = source[len(opening[0]) :].lstrip()
    if text.startswith("(", end) or before.endswith("="):
        return False
    if _KEYWORD.match(inside):
        return True
    if not _LINE_END.match(text, end) or re.search(r"\) for \w", source):
        return False
    starts_with_variable = re.match(rf"{NAME}\W", inside)
    return not starts_with_variable or before[-1:] in "\n:>`"
