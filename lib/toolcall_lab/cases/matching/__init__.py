"""Whether a call or a text is the one that a case expects: calls.py compares calls, and phrases.py compares text."""

from toolcall_lab.cases.matching.calls import ANY_TOOL, unmatched
from toolcall_lab.cases.matching.in_words import expectation, wrong_arguments
from toolcall_lab.cases.matching.patterns import check_patterns
from toolcall_lab.cases.matching.phrases import mentions

__all__ = ["ANY_TOOL", "check_patterns", "expectation", "mentions", "unmatched", "wrong_arguments"]
