"""Defines what the kit asks of a server. Other code asks a back end what it can do, never what it is.

A template is the text that turns messages and tools into a prompt. Ollama's are in Go's template language, and those
that come with a model's weights are in Jinja. A parser is the part of a server that finds tool calls in a reply.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple, NoReturn

from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.backends.options import COMMON, TOKEN_CAP, checked_options
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Json, Message, Step, Template

OnText = Callable[[str], None]  # is called with each piece of a reply as it arrives
NATIVE = "own"  # the name under which a model's own template is stored


class Ability(Enum):
    """These are the things that one kind of server can do and another cannot."""

    CHAT = auto()  # It answers the kit's own requests, as all but a user's own agent do.
    INSPECT = auto()  # It says which weights it has before it is asked, and counts tokens.
    COMPLETE = auto()  # It takes a raw prompt.
    RAW_TEXT = auto()  # It shows a reply as it was before the parser.
    LOGPROBS = auto()  # It gives the likeliest first tokens, under the option `top_logprobs`.
    CONSTRAIN = auto()  # It holds a reply to a JSON schema, under the option `format`.
    SET_TEMPLATE = auto()  # It serves the same weights under another Go template.
    SET_JINJA = auto()  # It serves the same weights under another Jinja template.


class Description(NamedTuple):
    """This is what a server says of one of its models."""

    name: str  # the model's name on that server
    weights: str  # a digest of the weights, or the best name that the server has for them
    server: str  # the kind of server and its version
    address: str = ""  # set if the server shows no digest, since only the address then tells models apart
    processor: str = ""  # known only for a server on this machine
    quantization: str = ""
    tensor_types: dict[str, int] = {}  # the number of tensors of each type
    lineage: Sequence[object] = ()  # facts that two quantizations of one model have in common
    template: Template | None = None
    prompting: Sequence[object] = ()  # all that the server adds to a prompt besides the template
    system: str = ""  # the system prompt that comes with the model
    options: Json = {}  # the sampling options that come with the model
    has_tools: bool = True
    thinks: bool = False
    serves_template: bool = True  # false if only the kit can render the template
    rendered_by_code: bool = False  # code in the server builds the prompt, whatever the template says
    parsed_by_code: bool = False  # code in the server knows the model's form of call, whatever the template says
    structs: str | None = None  # a pattern for the parts of a tool that a Go template prints as structs, not JSON

    @property
    def is_irreplaceable(self) -> bool:
        """Says whether the model calls tools in a way that none of the kit's templates reproduces."""
        is_jinja = self.template is not None and self.template.language == "jinja"
        return self.has_tools and (self.thinks or self.parsed_by_code or is_jinja)


class Backend(ABC):
    """A back end stands for one model on one server. Making one touches neither.

    A subclass needs `prefix`, `title`, `describe` and `chat`, and the methods behind any further `abilities`.
    """

    prefix: ClassVar[str]  # opens the names of its models
    engine: ClassVar[str | None] = None  # set if a setup's `engine` chooses it, whatever the model's name
    title: ClassVar[str]  # names it in error messages
    software: ClassVar[str] = ""  # chooses its advice in diagnose/advice.yaml
    chat_path: ClassVar[str] = "/v1/chat/completions"  # which says the protocol that `send` speaks
    abilities: ClassVar[frozenset[Ability]] = frozenset({Ability.CHAT})
    option_types: dict[str, Any] = COMMON

    def __init__(
        self, model: str, host: str | None = None, timeout: float = TIMEOUT_SECONDS, at_once: int | None = None
    ) -> None:
        self.model = model
        self.name = model.removeprefix(self.prefix)
        self.host = host
        self.timeout = timeout
        self.at_once = at_once  # the number of conversations at a time, if the user chose one

    def check(self, options: Json) -> None:
        """Raises any mistake in the model's name or these options that shows without a server."""
        checked_options(options, self.option_types, self.title)
        if not self.name or " " in self.name:
            raise LabError(f"{self.model!r} is not a valid model name. Use {self.prefix}NAME.")

    @abstractmethod
    def describe(self) -> Description:
        """Returns what the server says of the model. This may download the model, but does not load it."""

    @abstractmethod
    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step:
        """Asks for the next turn of a conversation, and returns the record of that request and its reply."""

    def default_options(self) -> Json:
        """Returns the sampling options that are in force where the user sets none."""
        return {"num_predict": TOKEN_CAP}

    def conversations_at_once(self, options: Json) -> int:
        """Returns how many conversations to hold at a time under these options."""
        return self.at_once or 1

    def refused_options(self, options: Json) -> set[str]:
        """Returns the options that the server knows, but that this model does not take beside these."""
        return set()

    def options_for_logprobs(self) -> Json:
        """Returns the options that `chat` needs in order to give each token's log-probability, if it needs any."""
        return {}

    def send(self, body: Json, on_text: OnText) -> Step:
        """Posts a chat request exactly as it is, and returns the record of it and its reply."""
        self._cannot("take another client's request")

    def send_and_inspect(self, body: Json, on_text: OnText) -> Step:
        """Posts a chat request, with whatever the server needs in order to show the prompt and the raw text."""
        return self.send(body, on_text)

    def chat_prompt(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        """Returns the prompt that `chat` leads to, without whatever the server's LangChain client drops."""
        return self.render(messages, tools, options)

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        """Returns the whole prompt under the server's template, never shortened to fit the context window."""
        self._cannot("show its prompts")

    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        """Asks the model to continue a raw prompt, past the server's template and parser."""
        self._cannot("take a raw prompt")

    def count_tokens(self, text: str, options: Json) -> int:
        """Returns the number of tokens in a text, with the beginning-of-text token if the server adds one."""
        self._cannot("count tokens")

    def special_tokens(self) -> dict[str, str]:
        """Returns `bos_token` and `eos_token`, which begin and end a text, as Jinja templates expect them."""
        return {"bos_token": "", "eos_token": ""}

    def is_unprinted(self, token: str) -> bool:
        """Says whether this token shows as an empty string among the likeliest first tokens."""
        return False

    def with_template(self, template: Template) -> "Backend":
        """Returns a back end for the same weights under this template."""
        self._cannot("take a template")

    def confirm(self, options: Json) -> None:  # noqa: B027
        """Raises, before the first request, if the server would not prompt as described. This may load the model."""

    def release(self) -> None:  # noqa: B027
        """Deletes the model, if it was downloaded for this back end."""

    def window(self) -> int:
        """Returns the context length that the server gives the model unasked, or 0 if that is unknown."""
        return 0

    def finer_weights(self) -> str | None:
        """Returns the name of the same model at a higher precision, if the server already holds one."""
        return None

    def private_weights(self) -> str | None:
        """Returns the path of the weights if they are in the kit's cache, where the user's server cannot see them."""
        return None

    @staticmethod
    def as_received(call: Call) -> Any:
        """Returns a call's arguments as this server's LangChain client hands them to an agent."""
        return call.arguments

    def _cannot(self, action: str) -> NoReturn:
        raise LabError(f"The server of {self.model} cannot {action}.")
