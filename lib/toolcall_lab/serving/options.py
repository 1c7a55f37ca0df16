"""Sampling options: refuse those that a server would silently ignore, and spell out the defaults."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json
from toolcall_lab.serving.server import version_numbers

# Ollama does not treat a num_predict of 0 or less as a limit.
_Count = Annotated[int, Field(ge=1)]
_Share = Annotated[float, Field(ge=0, le=1)]
COMMON: dict[str, Any] = {
    "temperature": Annotated[float, Field(ge=0)],
    "top_p": _Share,
    "num_predict": _Count,
    "seed": int,
    "stop": Annotated[list[str], BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop)],
    "presence_penalty": float,
    "frequency_penalty": float,
}
_OPENAI = COMMON | {"reasoning_effort": str, "tool_choice": str | Json}
_OLLAMA: dict[str, Any] = COMMON | {
    **dict.fromkeys(["repeat_last_n", "num_keep", "num_gpu", "main_gpu", "num_thread"], int),
    **dict.fromkeys(["num_ctx", "num_batch"], _Count),
    **dict.fromkeys(["min_p", "typical_p"], _Share),
    "top_k": Annotated[int, Field(ge=0)],
    "repeat_penalty": Annotated[float, Field(gt=0)],
    "use_mmap": bool,
    "think": bool | Literal["low", "medium", "high"],
    "format": Literal["json"] | Json,
}
TOKEN_CAP = 512
THINKING_TOKEN_CAP = 4096


def checked_options(options: Json, *, openai: bool) -> Json:
    """The options in their proper types, so that 1 and 1.0 name the same experiment."""
    types: dict[str, Any] = _OPENAI if openai else _OLLAMA
    checked = {}
    for name, value in options.items():
        if name not in types:
            close = get_close_matches(name.replace("max_tokens", "num_predict"), types, n=1)
            remedy = f"Did you mean {close[0]!r}?" if close else f"Known options: {', '.join(sorted(types))}."
            raise LabError(f"Unknown option {name!r} for {'an OpenAI' if openai else 'an Ollama'} model. {remedy}")
        try:
            checked[name] = TypeAdapter(types[name]).validate_python(value)
        except ValidationError as error:
            raise LabError(f"Option {name}={value!r}: {error.errors()[0]['msg']}.") from None
    return checked


def ollama_options(chosen: Json, own: Json, server_version: str, *, thinks: bool) -> Json:
    """Every option in force: Ollama's defaults, then the model's own, then the user's."""
    defaults = {
        "temperature": 0.8,
        "top_k": 40,
        "top_p": 0.9,
        "min_p": 0.0,
        "repeat_penalty": 1.0 if version_numbers(server_version) >= (0, 32, 10) else 1.1,
        "repeat_last_n": 64,
        "presence_penalty": 0.0,
        "frequency_penalty": 0.0,
        "num_ctx": 4096,
        "num_predict": THINKING_TOKEN_CAP if thinks else TOKEN_CAP,
    }
    usable = {name: value for name, value in own.items() if name in _OLLAMA}
    if usable.get("num_predict", 1) < 1:
        del usable["num_predict"]
    return defaults | usable | chosen
