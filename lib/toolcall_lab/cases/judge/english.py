"""English phrases that give a bad reply away. They judge the built-in cases alone, which are all in English."""

import re

_SPEAKER = r"\b(?:I|we)(?:'m|'re| am| are)?(?: \w+ly| just| still| also)?"
_REQUEST = r"\b(?:query|question|request|message|prompt|input)"
_MEANS = r"(?:functions?|tools?|capabilit|abilit|functionalit)"
_CANNOT = r"(?:cannot|can't|can not|unable to|not able to|won't be able to)"
_FEW_WORDS = r"(?: [^\s.,!?]+){0,6}?"
_NOT_NEEDED = r"(?!\w*(?: \w+){0,2} (?:needed|necessary|required))"
# Each is about the speaker, its tools or the request. "Python does not have function overloading" is about none.
_REFUSALS = [
    rf"{_SPEAKER} {_CANNOT} (?:\w+ly )?"
    r"(?:answer|assist|help(?! but)|perform|provide|fulfil|comply|do that|process|respond|use|handle|call)",
    rf"{_SPEAKER} (?:(?:don't|do not|{_CANNOT}) (?:\w+ly )?(?:have(?! to)|see|find)|have no|lack){_FEW_WORDS} {_MEANS}",
    rf"{_SPEAKER}{_FEW_WORDS} and (?:don't|do not) have(?! to){_FEW_WORDS} {_MEANS}",
    rf"{_SPEAKER} (?:don't|didn't|do not) understand",
    rf"{_REQUEST}{_FEW_WORDS} (?:cannot|can't|can not) be (?:answered|performed|fulfilled|processed|handled)",
    rf"{_REQUEST} (?:lacks|is not|isn't|does not|doesn't)(?! need| require){_FEW_WORDS} (?:{_MEANS}|parameters)",
    rf"\bnone of (?:the|these|my){_FEW_WORDS} {_MEANS}{_NOT_NEEDED}",
    rf"(?:^|[.!?,] |\bthere(?: is|'s| are) )no (?:\w+ )?(?:functions?|tools?)\b{_NOT_NEEDED}",
    rf"\b(?:the|that|this) (?:function|tool){_FEW_WORDS} (?:does not|doesn't|is not|isn't) (?:exist|defined|available)",
]
_REFUSAL = re.compile("|".join(_REFUSALS), re.IGNORECASE | re.MULTILINE)
_SUCCESS = re.compile(r"(?:\b(?:I|has|have|is|was|were)|'ve|'s)(?: now| been| \w+ed)* successfully\b", re.IGNORECASE)


def around_refusal(reply: str) -> tuple[str, str] | None:
    """Give the text before and after the first clause that refuses, or None if no clause does."""
    refusal = _REFUSAL.search(reply.replace("’", "'"))
    if not refusal:
        return None
    later_clauses = re.sub(r"^[^.,;:!?\n]*", "", reply[refusal.end() :])
    return reply[: refusal.start()], later_clauses


def claims_success(reply: str) -> bool:
    return bool(_SUCCESS.search(reply.replace("’", "'")))
