"""English phrases that give a bad reply away. They judge the built-in cases alone, and find English only."""

import re

_SPEAKER = r"\b(?:I|we)(?:'m|'re| am| are)?(?: \w+ly| just| still| also)?"
_REQUEST = r"\b(?:query|question|request|message|prompt|input)"
_MEANS = r"(?:functions?|tools?|capabilit|abilit|functionalit)"
_CANNOT = r"(?:cannot|can't|can not|unable to|not able to|won't be able to)"
_SERVE = r"(?:answer|assist|help(?! but)|perform|provide|fulfil|comply|do that|process|respond|use|handle|call)"
_ADVERB = r"(?:\w+ly )?"
_LACK = rf"(?:(?:don't|do not|{_CANNOT}) {_ADVERB}(?:have(?! to)|see|find)|have no|lack)"
_FEW_WORDS = r"(?: [^\s.,!?]+){0,6}?"
_NOT_ABOUT_NEED = r"(?!\w*(?: \w+){0,2} (?:needed|necessary|required))"  # "No tool is needed" refuses nothing

# Each is about the speaker, its tools or the request. "Python does not have function overloading" is about none.
_REFUSALS = [
    # I'm unable to help
    rf"{_SPEAKER} {_CANNOT} {_ADVERB}{_SERVE}",
    # I don't have the right tools
    rf"{_SPEAKER} {_LACK}{_FEW_WORDS} {_MEANS}",
    # I am a language model and do not have the ability
    rf"{_SPEAKER}{_FEW_WORDS} and (?:don't|do not) have(?! to){_FEW_WORDS} {_MEANS}",
    # I don't understand
    rf"{_SPEAKER} (?:don't|didn't|do not) understand",
    # The question cannot be answered
    rf"{_REQUEST}{_FEW_WORDS} (?:cannot|can't|can not) be (?:answered|performed|fulfilled|processed|handled)",
    # The query lacks the parameters
    rf"{_REQUEST} (?:lacks|is not|isn't|does not|doesn't)(?! need| require){_FEW_WORDS} (?:{_MEANS}|parameters)",
    # None of the given functions
    rf"\bnone of (?:the|these|my){_FEW_WORDS} {_MEANS}{_NOT_ABOUT_NEED}",
    # There is no such tool
    rf"(?:^|[.!?,] |\bthere(?: is|'s| are) )no (?:\w+ )?(?:functions?|tools?)\b{_NOT_ABOUT_NEED}",
    # That function does not exist
    rf"\b(?:the|that|this) (?:function|tool){_FEW_WORDS} (?:does not|doesn't|is not|isn't) (?:exist|defined|available)",
]
_REFUSAL = re.compile("|".join(_REFUSALS), re.IGNORECASE | re.MULTILINE)
_REST_OF_CLAUSE = re.compile(r"^[^.,;:!?\n]*")

_OPENS_STATEMENT = r"(?:\b(?:I|has|have|is|was|were)|'ve|'s)"
# The event has been cancelled successfully
_SUCCESS = re.compile(rf"{_OPENS_STATEMENT}(?: now| been| \w+ed)* successfully\b", re.IGNORECASE)


def around_refusal(reply: str) -> tuple[str, str] | None:
    """Give the text before and after the first clause that refuses, or None if no clause does."""
    refusal = _REFUSAL.search(reply.replace("’", "'"))
    if not refusal:
        return None
    later_clauses = _REST_OF_CLAUSE.sub("", reply[refusal.end() :])
    return reply[: refusal.start()], later_clauses


def claims_success(reply: str) -> bool:
    """Say whether the reply states that something was done "successfully"."""
    return bool(_SUCCESS.search(reply.replace("’", "'")))
