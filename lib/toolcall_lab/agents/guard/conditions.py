"""A request to act if a value passes a bound. A small model acts without the value, or reads it and stops."""

import re
from typing import NamedTuple

_NUMBER = r"-?\d{1,30}(?:,\d{3})*(?:\.\d+)?"
_BOUND = re.compile(
    r"\bif (?P<subject>[^.,;]{,80}?)(?: is| are|'s)? "
    r"(?P<comparison>(?P<above>over|above|exceeds|(?:more|higher|greater) than|at least|>=?)"
    r"|under|below|(?:less|lower|fewer) than|at most|<=?) ?"
    rf"[$€£]?(?P<bound>{_NUMBER})[^\s,.]*(?: \w+(?=[,.]|$))?",
    re.I,
)
_LESS_PLAIN = re.compile(r"\b(error|not|unless|else|otherwise)\b|n't", re.I)


class Condition(NamedTuple):
    subject: str
    is_above: bool
    is_inclusive: bool
    bound: float
    action: str

    def is_met_by(self, result: str) -> bool | None:
        """None unless the result is one number."""
        numbers = re.findall(rf"(?<![\w.:-]){_NUMBER}", result)
        if len(numbers) != 1 or _LESS_PLAIN.search(result):
            return None
        value = float(numbers[0].replace(",", ""))
        return self.is_inclusive if value == self.bound else (value > self.bound) == self.is_above


def condition_in(request: str) -> Condition | None:
    if len(found := list(_BOUND.finditer(request))) != 1 or _LESS_PLAIN.search(request):
        return None
    [match] = found
    action = request[match.end() :].partition(". ")[0].strip(" ,.") or request[: match.start()].rpartition(". ")[2]
    bound = float(match["bound"].replace(",", ""))
    is_inclusive = match["comparison"].lower() in ("at least", "at most", ">=", "<=")
    return Condition(match["subject"], bool(match["above"]), is_inclusive, bound, " ".join(action.split()))
