"""A position in a model's reply, which the readers of calls move forward."""

import re

from toolcall_lab.parsing.literals import Unreadable, measure_brackets

CUT_OFF = "The call is cut off, or an argument is not closed."


class Cursor:
    """A position in a text. Even after a failure it is past all that was searched, which keeps the time linear."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def peek(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern here, without moving."""
        return re.compile(pattern).match(self.text, self.at)

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern here, and move past it if it matches."""
        found = self.peek(pattern)
        if found:
            self.at = found.end()
        return found

    def take_until(self, closer: str | re.Pattern[str]) -> str:
        """Move past the next match of `closer`, and return the text before it."""
        start = self.at
        found = re.compile(closer).search(self.text, start)
        if not found:
            self.at = len(self.text)
            raise Unreadable(CUT_OFF)
        self.at = found.end()
        return self.text[start : found.start()]

    def take_bracketed(self) -> str:
        """Take the text from the bracket here to its partner, or to where it evidently breaks off."""
        start = self.at
        self.at, _ = measure_brackets(self.text, start)
        return self.text[start : self.at]

    def refuse_stray_bracket(self) -> None:
        """Raise `Unreadable` if a closing bracket follows the call that ends here."""
        if self.peek(r"\s*+[]}](?!<\])"):  # "]<]" is no bracket, but the start of a token of MiniMax's
            raise Unreadable("The call has a closing bracket too many.")
