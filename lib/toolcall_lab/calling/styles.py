"""Three ways to ask a model for its next step: the chat API, a raw prompt, and text ReAct."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from json import dumps

from langchain_core.tools import BaseTool

from toolcall_lab.calling.execution import bind_text_input
from toolcall_lab.calling.parsers import Parsed, find_attempt, parse_calls
from toolcall_lab.errors import LabError
from toolcall_lab.prompting import jinja, library
from toolcall_lab.prompting.prompter import Prompter, bind
from toolcall_lab.records import Json, Message, Setup, Stack, Step, Wording, digest
from toolcall_lab.serving.models import Model, check_model_name, obtain
from toolcall_lab.serving.ollama_client import OllamaClient, OnText
from toolcall_lab.serving.openai_client import OpenAIClient, api_key
from toolcall_lab.serving.options import COMMON, TOKEN_CAP, checked_options, ollama_options
from toolcall_lab.serving.server import TIMEOUT_SECONDS, connect

# The model would go on to invent the tool's result.
REACT_STOP = "Observation:"
_PACKAGES = ["toolcall-lab", "langgraph", "langchain-core", "langchain-ollama", "langchain-openai", "ollama"]
_version = cache(version)


def check_setup(setup: Setup, host: str | None) -> None:
    """Every mistake that can be found without a server."""
    check_model_name(setup.model)
    is_openai = setup.model.startswith("openai:")
    checked_options(setup.options, openai=is_openai)
    if setup.wording:
        checked_options(library.wording(setup.wording).options, openai=False)
    if setup.agent == "raw" and "think" in setup.options:
        raise LabError("The `think` option acts through the server's template, so the raw style cannot take it.")
    if is_openai:
        if setup.template or setup.agent == "raw":
            raise LabError(f"{setup.model} builds its own prompt: it takes no template and no raw style.")
        api_key(host)
    elif setup.template and not str(setup.template).startswith(("ollama:", "hf:", "meta:")):
        library.template(setup.template)


@dataclass
class Asker:
    """A setup made ready on a server."""

    stack: Stack
    client: OllamaClient | OpenAIClient
    wording: Wording | None
    prompter: Prompter | None = None

    def ask(
        self,
        messages: Sequence[Message],
        schemas: Sequence[Json],
        tools: Mapping[str, BaseTool],
        options: Json,
        on_text: OnText,
    ) -> Step:
        """One request. `options` replace those of the setup."""
        if self.stack.agent == "raw":
            assert isinstance(self.client, OllamaClient)
            step = self.client.complete(self.render(messages, schemas), options, on_text)
            return _as_parsed(step, find_attempt(step.content, self.stack.call_format, tools)) if schemas else step
        if self.stack.agent == "chat" or not schemas:
            return self.client.chat(self._worded(messages, schemas), schemas, options, on_text)
        step = self.client.chat(self._worded(messages, schemas), [], options, on_text)
        return _as_parsed(step.model_copy(update={"raw": step.content}), _read_react(step, tools))

    def render(self, messages: Sequence[Message], schemas: Sequence[Json]) -> str:
        """The exact prompt that `ask` would put before the model."""
        if self.prompter is None or not isinstance(self.client, OllamaClient):
            raise LabError("An OpenAI-compatible server does not show its prompts.")
        worded, options = self._worded(messages, schemas), self.stack.options
        if self.stack.agent == "raw":
            return self.without_bos(self.prompter.render(worded, schemas, options))
        request = self.client.chat_request(worded, schemas if self.stack.agent == "chat" else [], options)
        return self.client.server.render("/api/chat", request) or ""

    def without_bos(self, prompt: str) -> str:
        assert self.prompter
        bos = self.prompter.model.special_tokens["bos_token"]
        return prompt.removeprefix(bos) if bos and prompt.startswith(bos) and self._server_adds_bos else prompt

    @cached_property
    def _server_adds_bos(self) -> bool:
        """Judged on tokens, since the file's flag may be absent and the default differs by tokenizer."""
        assert self.prompter
        model = self.prompter.model
        return model.server.count_tokens(model.name, model.special_tokens["bos_token"], self.stack.options) > 1

    def _worded(self, messages: Sequence[Message], schemas: Sequence[Json]) -> list[Message]:
        """The conversation with the wording in it. The bare model, which has no tools, gets none."""
        if not schemas or self.wording is None:
            return list(messages)
        system = [message.content for message in messages if message.role == "system"]
        turns = [*self.wording.examples, *(message for message in messages if message.role != "system")]
        if self.stack.agent == "react":
            system.append(jinja.react_instructions(self.wording.instruction, schemas))
            turns = list(map(_as_react_text, turns))
        elif not (self.prompter and self.prompter.in_template):
            system.append(self.wording.instruction)
        return [Message(role="system", content="\n\n".join(system)), *turns] if system else turns


def _as_parsed(step: Step, parsed: Parsed) -> Step:
    return step.model_copy(update={"content": parsed.text, "calls": parsed.calls, "malformed": parsed.problem})


def _read_react(step: Step, tools: Mapping[str, BaseTool]) -> Parsed:
    parsed = parse_calls(step.content, "react")
    if not parsed.calls:
        return parsed
    if step.stop_reason != "stop":  # plain text has no closing bracket to miss
        return Parsed(status="malformed", problem="The action was cut off.")
    calls = tuple(bind_text_input(call, tools) for call in parsed.calls)
    return Parsed(status="valid", calls=calls, text=step.content.partition("Action:")[0].strip())


def _as_react_text(message: Message) -> Message:
    if message.role == "tool":
        return Message(role="user", content=f"Observation: {message.content}")
    if message.role != "assistant":
        return message
    actions = [(call.name, _action_input(call.arguments)) for call in message.calls]
    lines = [message.content] if actions and message.content else []
    for name, text in actions or [("Response To Human", message.content)]:
        lines.append(f"Action: {name}\nAction Input: {text}")
    return Message(role="assistant", content="\n".join(lines))


def _action_input(arguments: Json) -> str:
    values = list(arguments.values())
    is_plain = len(values) == 1 and isinstance(values[0], str | int | float)
    return str(values[0]) if is_plain else dumps(arguments, ensure_ascii=False)


def prepare(
    setup: Setup, host: str | None = None, timeout: float = TIMEOUT_SECONDS, model: Model | None = None
) -> Asker:
    """Resolve a setup on its server. This may download a model, but generates nothing for a cached one."""
    check_setup(setup, host)
    stops = [REACT_STOP] if setup.agent == "react" else []
    client: OllamaClient | OpenAIClient
    if setup.model.startswith("openai:"):
        name = setup.wording or (library.DEFAULT_WORDING if setup.agent == "react" else None)
        prompter, wording = None, library.wording(name) if name else None
        client = OpenAIClient(setup.model.removeprefix("openai:"), host, timeout)
        tuned = {name: value for name, value in (wording.options if wording else {}).items() if name in COMMON}
        options: Json = {"num_predict": TOKEN_CAP} | checked_options(tuned | setup.options, openai=True)
        facts: Json = {"weights": setup.model, "server": "openai-compatible" if host else "openai"}
    else:
        model = model or obtain(connect(host), setup.model)
        prompter = bind(model, setup, host)
        wording = prompter.wording
        client = OllamaClient(model.server, prompter.model.name, timeout)
        chosen = checked_options((wording.options if wording else {}) | setup.options, openai=False)
        thinks = "thinking" in prompter.model.capabilities
        options = ollama_options(chosen, model.parameters, model.server.version, thinks=thinks)
        stops += prompter.turn_ends if prompter.template.name != "own" else []
        facts = {
            "weights": model.weights,
            "server": f"ollama {model.server.version}",
            "template": prompter.template.name,
            "template_digest": prompter.digest,
            "marker": prompter.marker,
            "call_format": prompter.call_format,
            "quantization": model.shown.get("details", {}).get("quantization_level", ""),
            "tensor_types": model.tensor_types,
        }
    if stops:
        options["stop"] = list(dict.fromkeys([*options.get("stop", []), *stops]))
    if wording:
        text = wording.as_json(include={"instruction", "examples"})
        react_text = jinja.REACT_SOURCE if setup.agent == "react" else ""
        facts |= {"wording": wording.name, "wording_digest": digest([text, react_text])}
    if setup.agent == "react":
        facts |= {"marker": None, "call_format": "react"}
    versions = {package: _version(package) for package in _PACKAGES}
    stack = Stack(agent=setup.agent, options=options, max_steps=setup.max_steps, versions=versions, **facts)
    return Asker(stack, client, wording, prompter)
