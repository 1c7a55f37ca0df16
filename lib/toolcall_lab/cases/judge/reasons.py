"""Why a trial fails, and at which stage of the conversation."""

from enum import Enum, StrEnum, auto


class Stage(Enum):
    """The parts of a conversation that can go wrong, in the order in which they come."""

    PROMPT = auto()
    DECISION = auto()
    TOOL = auto()
    ARGUMENTS = auto()
    REPLY = auto()


class Reason(StrEnum):
    """Why a trial failed. Each reason is the code that tables show, and knows its stage."""

    stage: Stage

    def __new__(cls, code: str, stage: Stage) -> "Reason":
        reason = str.__new__(cls, code)
        reason._value_ = code
        reason.stage = stage
        return reason

    TRUNCATED_PROMPT = "truncated-prompt", Stage.PROMPT
    UNWANTED_CALL = "unwanted-call", Stage.DECISION
    MISSED_CALL = "missed-call", Stage.DECISION
    FORBIDDEN_TOOL = "forbidden-tool", Stage.TOOL
    UNKNOWN_TOOL = "unknown-tool", Stage.TOOL
    CALL_LOST = "call-lost", Stage.TOOL  # the model wrote a good call, and the parser did not deliver it
    MALFORMED_CALL = "malformed-call", Stage.TOOL
    WRONG_TOOL = "wrong-tool", Stage.TOOL
    TOO_FEW_CALLS = "too-few-calls", Stage.TOOL
    STEP_LIMIT = "step-limit", Stage.TOOL  # it was still calling when the conversation was ended
    EXTRA_CALL = "extra-call", Stage.TOOL
    WRONG_ARGUMENTS = "wrong-arguments", Stage.ARGUMENTS
    ARGUMENT_TYPE = "argument-type", Stage.ARGUMENTS  # right but for a type, such as "8" for 8
    INVENTED_ARGUMENT = "invented-argument", Stage.ARGUMENTS
    MARKUP_IN_REPLY = "markup-in-reply", Stage.REPLY
    EMPTY_REPLY = "empty-reply", Stage.REPLY
    REFUSAL = "refusal", Stage.REPLY
    UNFINISHED_REPLY = "unfinished-reply", Stage.REPLY
    RESULT_NOT_USED = "result-not-used", Stage.REPLY
    WRONG_ANSWER = "wrong-answer", Stage.REPLY
    OWN_CHECK = "own-check", Stage.REPLY  # it passed all of the above, and not a check of the user's
