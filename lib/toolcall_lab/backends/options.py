"""Lists the sampling options, and refuses those that a server would silently ignore."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

TOKEN_CAP = 512
THINKING_TOKEN_CAP = 4096
NO_PENALTIES = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}
# These are Ollama's defaults, which it does not show. Both engines are sent them with every request.
SAMPLER_DEFAULTS: Json = {
    "temperature": 0.8,
    "top_k": 40,
    "top_p": 0.9,
    "min_p": 0.0,
    **NO_PENALTIES,
    "repeat_last_n": 64,
    "num_ctx": 4096,
    "num_predict": TOKEN_CAP,
}

_Probability = Annotated[float, Field(ge=0, le=1)]


def _as_list(stop: object) -> object:
    return [stop] if isinstance(stop, str) else stop


# Every server takes these options. Each has the type that pydantic checks its value against.
COMMON: dict[str, Any] = {
    "temperature": NonNegativeFloat,
    "top_p": _Probability,
    "num_predict": PositiveInt,  # Ollama does not treat 0 or less as a limit
    "seed": int,
    "stop": Annotated[list[str], BeforeValidator(_as_list)],
    "presence_penalty": float,
    "frequency_penalty": float,
    "send_thinking": bool,  # the agent's loop sends a call's reasoning back with it
}
# llama-server and Ollama also take these, since both use llama.cpp's sampler.
SAMPLER: dict[str, Any] = {
    "top_k": NonNegativeInt,
    "min_p": _Probability,
    "typical_p": _Probability,
    "repeat_penalty": PositiveFloat,
    "repeat_last_n": int,
    "think": bool | Literal["low", "medium", "high"],
    "format": Literal["json"] | Json,
}


def checked_options(options: Json, types: dict[str, Any], title: str) -> Json:
    """Returns the options in their proper types, so that 1 and 1.0 name the same experiment.

    An unknown name or a bad value is refused. `title` says in that error whose options these are.
    """
    checked = {}
    for name, value in options.items():
        if name not in types:
            unknown = f"Unknown option {name!r} for {title}."
            similar = get_close_matches(name.replace("max_tokens", "num_predict"), types)
            if similar:
                raise LabError(f"{unknown} Did you mean {similar[0]!r}?")
            raise LabError(f"{unknown} Known options: {', '.join(sorted(types))}.")
        try:
            checked[name] = TypeAdapter(types[name]).validate_python(value)
        except ValidationError as error:
            raise LabError(f"Option {name}={value!r}: {error.errors()[0]['msg']}.") from None
    return checked
