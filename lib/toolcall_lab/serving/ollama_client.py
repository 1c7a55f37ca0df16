"""Ask an Ollama model, through ChatOllama or with a raw prompt, and keep what crossed the wire."""

import contextlib
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from toolcall_lab.errors import LabError, Outage
from toolcall_lab.records import Call, Json, Message, Step
from toolcall_lab.serving import chat_ollama
from toolcall_lab.serving.messages import to_wire
from toolcall_lab.serving.server import Server

OnText = Callable[[str], None]


@dataclass
class OllamaClient:
    server: Server
    model: str
    timeout: float

    def __post_init__(self) -> None:
        self._render = lru_cache(16)(lambda body, day: self.server.render("/api/chat", json.loads(body), self.timeout))

    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        step = self._generate("/api/chat", self.chat_request(messages, tools, options), on_text)
        # The repeats of a case differ only in their seed, which is not in the prompt. The date may be.
        unseeded = step.request | {"options": step.request["options"] | {"seed": 0}}
        return step.model_copy(update={"prompt": self._render(json.dumps(unseeded), date.today())})

    def chat_request(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> Json:
        """The body that ChatOllama sends for this, as it would in a user's agent."""
        options = dict(options)
        settings = {
            "reasoning": options.pop("think", None),
            "format": options.pop("format", None),
            "logprobs": True,  # these reveal the text that the server's parser consumed or deleted
            "top_logprobs": options.pop("top_logprobs", None),
        }
        conversation = {"model": self.model, "input": to_wire(messages), "tools": list(tools) or None}
        return chat_ollama.request(conversation | settings) | {"options": options}

    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        body: Json = {"model": self.model, "prompt": prompt, "raw": True, "stream": True, "options": dict(options)}
        if top_logprobs := body["options"].pop("top_logprobs", None):
            body |= {"logprobs": True, "top_logprobs": top_logprobs}
        if constraint := body["options"].pop("format", None):
            body["format"] = constraint
        step = self._generate("/api/generate", body, on_text)
        return step.model_copy(update={"prompt": prompt, "raw": step.content})

    def _generate(self, path: str, body: Json, on_text: OnText) -> Step:
        # The server cuts a long prompt silently. Forbidding that first is the only sure way to know.
        with contextlib.suppress(_TooLong):
            return self._read(path, {**body, "truncate": False}, on_text, truncated=False)
        return self._read(path, body, on_text, truncated=True)

    def _read(self, path: str, body: Json, on_text: OnText, *, truncated: bool) -> Step:
        began = time.monotonic()
        chunks: list[Json] = []
        malformed = None
        try:
            for chunk in self.server.stream(path, body, self.timeout):
                chunks.append(chunk)
                on_text(_text(chunk))
        except (LabError, Outage) as error:
            if "exceeds the context length" in str(error) and not truncated:
                raise _TooLong from None
            if "error parsing tool call" not in str(error):  # a built-in parser's verdict on the model
                raise
            malformed = str(error)
            chunks.append({"message": {"role": "assistant", "content": ""}, "done": True})
        tokens = [token for chunk in chunks for token in chunk.get("logprobs") or []]
        last = chunks[-1] if chunks else {}
        if not last.get("done") and not _stuck(chunks):
            raise Outage("The reply broke off before its end")
        replies = [chunk.get("message", chunk) for chunk in chunks]
        alternatives = (tokens[0].get("top_logprobs") or []) if tokens else []
        used = last.get("prompt_eval_count", 0) + last.get("eval_count", 0)
        return Step(
            request=body,
            raw="".join(token["token"] for token in tokens) if tokens else None,
            content="".join(map(_text, chunks)),
            thinking="".join(reply.get("thinking", "") for reply in replies),
            calls=tuple(_call(entry["function"]) for reply in replies for entry in reply.get("tool_calls") or []),
            malformed=malformed,
            prompt_tokens=last.get("prompt_eval_count"),
            reply_tokens=last.get("eval_count"),
            stop_reason=last.get("done_reason", "stop") if last.get("done") else "aborted",
            truncated=truncated or used > body["options"].get("num_ctx", used),
            top_logprobs=tuple((entry["token"], round(entry["logprob"], 4)) for entry in alternatives),
            seconds=round(time.monotonic() - began, 3),
            server_seconds=round(last["total_duration"] / 1e9, 3) if "total_duration" in last else None,
        )


class _TooLong(Exception):
    pass


def _stuck(chunks: list[Json]) -> bool:
    """Ollama ends a reply without `done` once a token has repeated 30 times. That is the model's doing."""
    pieces = [token["token"] for chunk in chunks for token in chunk.get("logprobs") or []]
    pieces = pieces or [_text(chunk) for chunk in chunks]
    return len(pieces) >= 30 and len({piece.strip() for piece in pieces[-25:]}) == 1


def _text(chunk: Json) -> str:
    return chunk.get("response") or chunk.get("message", {}).get("content", "")


def _call(function: Json) -> Call:
    # The server returns arguments in random order.
    return Call(name=function["name"], arguments=dict(sorted((function.get("arguments") or {}).items())))
