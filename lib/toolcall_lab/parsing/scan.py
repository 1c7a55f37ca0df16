"""Cut a model's reply into pieces of prose, reasoning and calls.

    <think>Hm.</think>    One moment.    <tool_call>{"name": "f"}</tool_call>
    reasoning             prose          calls

The scanner jumps from landmark to landmark. A landmark is text at which something other than prose may start: a
reasoning tag, a literal, a call's head such as `<function=f>`, or a marker, which announces a call as `<tool_call>`
does. No piece is searched twice, which keeps the time linear.
"""

import re
from functools import cache, lru_cache

from toolcall_lab.families.family import THINKERS
from toolcall_lab.parsing import python_calls
from toolcall_lab.parsing.cursor import Cursor
from toolcall_lab.parsing.headed_calls import TAILS, of_any_family, read_headed_call
from toolcall_lab.parsing.json_calls import read_marked_json, read_unmarked_json
from toolcall_lab.parsing.literals import NAME, Unreadable
from toolcall_lab.parsing.pieces import Certainty, Piece
from toolcall_lab.parsing.react import REACT_LABEL, read_react_block
from toolcall_lab.parsing.schemas import Tools
from toolcall_lab.parsing.tokens import MARKERS, any_of
from toolcall_lab.parsing.unknown import UNKNOWN_SYNTAX, json_invokes
from toolcall_lab.records import Call, CallFormat

# The pattern of each tag that opens reasoning, and that of the tag which closes it.
_REASONING_TAGS = {re.escape(tags.opens): re.escape(tags.closes) for tags in THINKERS}
_REASONING_TAGS.update(tags.stripped for tags in THINKERS if tags.stripped)
# A tag that also closes calls, as <|end|> does, says nothing about reasoning when it stands alone.
_LONE_CLOSER = any_of(tags.closes for tags in THINKERS if not TAILS.fullmatch(tags.closes))
REASONING_TAG = "|".join([*_REASONING_TAGS, _LONE_CLOSER])
FRAME = of_any_family("frames")  # a token that stands around the reply, such as <|start|>assistant

_ANY_MARKER = f"{any_of(MARKERS)}|{of_any_family('markers')}"
# Every landmark of a call has one of these signs, in it or after it. Most prose has none, and is searched far sooner.
SIGNS_OF_CALLS = "<[{(=`"
_SIGN_OF_CALL = re.compile(f"[{re.escape(SIGNS_OF_CALLS)}]")
_REASONING_LANDMARK = re.compile(f"(?P<reasoning>{REASONING_TAG})", re.MULTILINE)
_PLAIN_WORDS = re.compile(r" \w[^\n{(=]{0,200}+(?![{(=])")  # the rest of a line, if it has no sign of arguments


@cache
def _landmarks(format: CallFormat) -> re.Pattern[str]:
    """Make the pattern that finds the next landmark. The name of the group that matches says which kind it is."""
    kinds = {"reasoning": REASONING_TAG}
    if format == "react":
        kinds["label"] = REACT_LABEL
    else:
        kinds["marker"] = any_of(marker for marker in MARKERS if MARKERS[marker] == format)
        # Every format steps over the literals of the others, so that a tag inside a string is never a landmark.
        kinds["json"] = r"(?:\[\s*+)?\{\s*+(?:[\"']|name\s*+:)"  # {" or [{" or {name:
        kinds["python_list"] = rf"(?<!\w){python_calls.LIST_OPENING}"
    if format == "mistral":
        kinds["marker"] += rf"|(?<![\w.-])(?={NAME}\[ARGS\]\{{)"  # f[ARGS]{, where the marker was stripped
    if format == "auto":
        kinds["marker"] = _ANY_MARKER
        kinds["head"] = f"{of_any_family('heads')}|{of_any_family('bare_heads')}"
        kinds["python_line"] = rf"(?:^|\A +|(?<=[>\]])){NAME}(?=\()"  # f( at the start of a line, or after </think>
    named_groups = [f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()]
    return re.compile("|".join(named_groups), re.MULTILINE)


@lru_cache(maxsize=1024)
def _next_landmark(text: str, format: CallFormat, start: int) -> re.Match[str] | None:
    """Find the next landmark. The search is slow, and judging a reply scans it several times."""
    if format == "auto" and not _SIGN_OF_CALL.search(text, start):
        return _REASONING_LANDMARK.search(text, start)
    return _landmarks(format).search(text, start)


def scan(text: str, format: CallFormat, tools: Tools) -> list[Piece]:
    """Cut a reply into pieces. Calls are read in one format, or with "auto" in any."""
    return _Scanner(text, format, tools).read_all()


class _Scanner(Cursor):
    """A position in a reply, with what is known of the prose before it."""

    def __init__(self, text: str, format: CallFormat, tools: Tools) -> None:
        super().__init__(text)
        self.format = format
        self.tools = tools
        self.is_auto = format == "auto"
        self.pieces: list[Piece] = []
        self.first_words = ""  # of the prose so far
        self.is_fenced = False  # whether the prose so far leaves a code fence open
        self.certainty = Certainty.MARKED  # of the call that is being read

    def read_all(self) -> list[Piece]:
        while landmark := _next_landmark(self.text, self.format, self.at):
            self._add(self._prose(self.at, landmark.start()))
            if landmark.lastgroup == "reasoning":
                self._add(self._reasoning(landmark))
            elif landmark.lastgroup == "label":
                self._add(read_react_block(self.text, landmark))
            else:
                self._add(self._calls_or_prose(landmark))
        self._add(self._prose(self.at, len(self.text)))
        return self.pieces

    def _add(self, piece: Piece) -> None:
        """Keep a piece, move to its end, and note what it changes about the prose so far."""
        self.pieces.append(piece)
        self.at = piece.end
        if piece.kind == "prose":
            self.first_words = (self.first_words + piece.text.strip())[:40]
            if piece.text.count("```") % 2:
                self.is_fenced = not self.is_fenced
        elif piece.kind == "end-of-reasoning":  # all that came before was not prose after all
            self.first_words = ""
            self.is_fenced = False

    def _prose(self, start: int, end: int) -> Piece:
        return Piece(end, "prose", self.text[start:end])

    def _follows_word(self) -> bool:
        return bool(self.peek(r"(?<=\w )"))

    def _is_inline_code(self) -> bool:
        """Tell whether a single backtick comes just before. Only "auto" takes that for a quotation."""
        return self.is_auto and bool(self.peek("(?<=`)(?<!``)"))

    def _reasoning(self, tag: re.Match[str]) -> Piece:
        """Read what starts at a reasoning tag. A tag that the reply only speaks of is prose."""
        if self._is_inline_code() and self.text.startswith("`", tag.end()):
            return self._prose(*tag.span())
        closers = [closes for opens, closes in _REASONING_TAGS.items() if self.peek(opens)]
        if not closers:
            return Piece(tag.end(), "end-of-reasoning")
        if self.is_auto and (self.is_fenced or self._follows_word()):
            return self._prose(*tag.span())
        self.at = tag.end()
        thought = self.take_until(rf"{closers[0]}|\Z")
        return Piece(self.at, "reasoning", thought)

    def _calls_or_prose(self, landmark: re.Match[str]) -> Piece:
        """Read what starts at a landmark of a call. It is prose if it has another shape, or is only spoken of."""
        start = self.at
        # Code in a reply is there for the user to read, unless its fence is how the reply begins.
        is_code = self._is_inline_code() or (self.is_fenced and not re.fullmatch(r"```\w*", self.first_words))
        is_in_sentence = self._follows_word() and self._only_words_follow(landmark)
        problem = None
        try:
            calls = self._read_calls(landmark, is_code)
        except Unreadable as error:
            calls = []
            problem = str(error)
        if self.is_auto and calls is not None:
            self._take_closing_tokens(start)
        prose = self._prose(start, max(self.at, landmark.end()))
        if calls is None:
            return prose

        if self.is_auto and self.certainty is Certainty.MARKER_ALONE and (is_code or is_in_sentence):
            return prose  # as in "Qwen writes <tool_call> before a call"
        is_offered = calls and (self.tools is None or calls[0].name in self.tools)
        if landmark.lastgroup == "head" and is_code and not is_offered:
            return prose  # as with <invoke name="compile">, in a build file that the user asked for
        return Piece(prose.end, "calls", prose.text, tuple(calls), problem, self.certainty)

    def _only_words_follow(self, landmark: re.Match[str]) -> bool:
        """Tell whether a sentence goes on after a landmark, with no arguments and no offered tool's name."""
        words = _PLAIN_WORDS.match(self.text, landmark.end())
        return words is not None and not any(name in words[0] for name in self.tools or ())

    def _take_closing_tokens(self, start: int) -> None:
        """Move past what closes the call that began at `start`: a code fence that it opened, and its closing tags."""
        before_arguments, _, _ = self.text[start : self.at].partition("{")
        if "```" in before_arguments:
            self.take(r"\s*+```")
        self.take(TAILS)

    def _read_calls(self, landmark: re.Match[str], is_code: bool) -> list[Call] | None:
        """Read the calls at a landmark and set `certainty`. Return None if what stands here is no call."""
        if landmark.lastgroup == "marker":
            self.certainty = Certainty.MARKED
            self.at = landmark.end()
            return self._read_after_marker()
        if landmark.lastgroup == "head":
            self.certainty = Certainty.MARKED
            return read_headed_call(self, self.tools, after_marker=False)
        if landmark.lastgroup == "python_line":
            self.certainty = Certainty.PYTHON_LINE
            if is_code:
                return None
            is_first = not self.first_words or self.is_fenced
            return python_calls.read_line(self, landmark, self.tools, is_first=is_first, is_fenced=self.is_fenced)

        self.certainty = Certainty.LITERAL
        if landmark.lastgroup == "json":
            calls = self._read_json_literal(is_code)
        else:
            calls = self._read_python_literal(landmark)
        if not calls:
            return None
        self.refuse_stray_bracket()
        return calls

    def _read_after_marker(self) -> list[Call]:
        """Read what follows a marker, which has to be calls: in JSON, or with "auto" in any syntax."""
        if self.is_auto:
            self.take(rf"(?:\s*+(?:{_ANY_MARKER}))*+\s*+")  # some families write one marker inside another
            if self.peek(python_calls.LIST_OPENING):
                return python_calls.read_list_of_offered(self.take_bracketed(), self.tools)
            if calls := read_headed_call(self, self.tools, after_marker=True):
                return calls
            if calls := python_calls.read_statements(self, self.tools):
                return calls
        calls = read_marked_json(self)
        if calls is None:
            self.certainty = Certainty.MARKER_ALONE
            raise Unreadable("A call was announced, but no JSON call follows.")
        return calls

    def _read_json_literal(self, is_code: bool) -> list[Call]:
        """Move past JSON that has no marker, and return its calls if the format takes such JSON."""
        source = self.take_bracketed()
        is_mistral_list = self.format == "mistral" and source.startswith("[")
        if self.format not in ("json", "auto") and not is_mistral_list:
            return []
        calls = read_unmarked_json(source)
        if self.is_auto and self.tools and not calls and not is_code and json_invokes(source, self.tools):
            self.certainty = Certainty.UNKNOWN_JSON
            raise Unreadable(UNKNOWN_SYNTAX)
        return calls

    def _read_python_literal(self, opening: re.Match[str]) -> list[Call]:
        """Move past a Python list that has no marker, and return its calls if the format takes such a list."""
        source = self.take_bracketed()
        if not python_calls.resembles_call_list(opening, source):
            return []
        if self.format == "pythonic":
            return python_calls.read_python_list(source)
        if not self.is_auto:
            return []
        may_call_offered_tool = self.tools is None or any(f"{name}(" in source for name in self.tools)
        if may_call_offered_tool:
            return python_calls.read_list_of_offered(source, self.tools)
        return []
