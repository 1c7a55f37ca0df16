"""Sampling options: refuse those that a server would silently ignore."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

# Ollama does not treat a num_predict of 0 or less as a limit.
Count = Annotated[int, Field(ge=1)]
_Share = Annotated[float, Field(ge=0, le=1)]
COMMON: dict[str, Any] = {
    "temperature": Annotated[float, Field(ge=0)],
    "top_p": _Share,
    "num_predict": Count,
    "seed": int,
    "stop": Annotated[list[str], BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop)],
    "presence_penalty": float,
    "frequency_penalty": float,
}
SAMPLER: dict[str, Any] = {  # llama.cpp's, which Ollama shares
    "top_k": Annotated[int, Field(ge=0)],
    "min_p": _Share,
    "typical_p": _Share,
    "repeat_penalty": Annotated[float, Field(gt=0)],
    "repeat_last_n": int,
    "think": bool | Literal["low", "medium", "high"],
    "format": Literal["json"] | Json,
}
NO_PENALTIES = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}
TOKEN_CAP = 512
THINKING_TOKEN_CAP = 4096


def checked_options(options: Json, types: dict[str, Any], title: str) -> Json:
    """The options in their proper types, so that 1 and 1.0 name the same experiment."""
    checked = {}
    for name, value in options.items():
        if name not in types:
            close = get_close_matches(name.replace("max_tokens", "num_predict"), types, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else f"Known options: {', '.join(sorted(types))}."
            raise LabError(f"Unknown option {name!r} for {title}. {remedy}")
        try:
            checked[name] = TypeAdapter(types[name]).validate_python(value)
        except ValidationError as error:
            raise LabError(f"Option {name}={value!r}: {error.errors()[0]['msg']}.") from None
    return checked
