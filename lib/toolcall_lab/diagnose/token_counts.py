"""Find out from a server's counts of tokens what it leaves out of a prompt that it does not show."""

from toolcall_lab.backends.base import Backend
from toolcall_lab.backends.protocols import BY_PATH, FIELDS_ON_TOOLS
from toolcall_lab.diagnose.advice import advice_on
from toolcall_lab.diagnose.layers import Layer, Loss
from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Json, Trial

_PADDING = " Take your time." * 20
_SMALLEST_WINDOW = 512
_SLACK = 8  # tokens by which a prompt that was cut may fall short of its window


def hidden_prompt_loss(trial: Trial, backend: Backend) -> Loss | None:
    """Compare the count for the first request with that for a longer one, and for one with no tools."""
    step = trial.steps[0]
    counted = step.prompt_tokens
    if step.prompt is not None or not counted or not step.request.get("tools") or not _can_be_padded(step.request):
        return None

    with_padding = _count(_padded(step.request), backend)
    if with_padding == counted and _is_a_window(counted):
        found = f"The server counts {counted} tokens in the prompt, however much is added. So it cuts the prompt."
        return Loss(Layer.PROMPT, "context", found, advice_on("context", trial.setup, step).format(to=""))
    if not with_padding or with_padding <= counted:  # its counts mean nothing
        return None

    without_tools = {name: value for name, value in step.request.items() if name not in FIELDS_ON_TOOLS}
    if _count(without_tools, backend) == counted:
        found = f"The prompt has {counted} tokens with the tools and without them, so the model is shown none."
        return Loss(Layer.PROMPT, "template", found, advice_on("tools-missing", trial.setup, step))
    return None


def _can_be_padded(request: Json) -> bool:
    return "messages" in request and isinstance(request["messages"][-1].get("content"), str)


def _padded(request: Json) -> Json:
    *earlier, last = request["messages"]
    return request | {"messages": [*earlier, last | {"content": last["content"] + _PADDING}]}


def _count(request: Json, backend: Backend) -> int | None:
    """Return the server's count of the tokens in a request's prompt, for the price of one generated token."""
    shortest = BY_PATH[backend.chat_path].with_options(request, {"num_predict": 1})
    try:
        return backend.send(shortest, lambda text: None).prompt_tokens
    except (LabError, Outage):
        return None


def _is_a_window(tokens: int) -> bool:
    """Say whether the number is a power of two, as context windows are, or just under one."""
    window = 2 ** (tokens - 1).bit_length()
    return window >= _SMALLEST_WINDOW and window - tokens <= _SLACK
