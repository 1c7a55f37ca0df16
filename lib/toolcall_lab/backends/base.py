"""What the kit asks of a server. Other code asks a back end what it can do, never what it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple, NoReturn

from toolcall_lab.backends.http import TIMEOUT_SECONDS
from toolcall_lab.backends.options import COMMON, TOKEN_CAP, checked_options
from toolcall_lab.errors import LabError
from toolcall_lab.records import Call, Json, Message, Step, Template

OnText = Callable[[str], None]
NATIVE = "own"  # the stored name of a model's own template


class Ability(Enum):
    CHAT = auto()  # answers the kit's own request, as all but a user's own agent do
    INSPECT = auto()  # says which weights it has before it is asked, and counts tokens
    RENDER = auto()  # shows the prompt
    COMPLETE = auto()  # takes a raw prompt
    RAW_TEXT = auto()  # shows a reply as it was before the parser
    LOGPROBS = auto()  # of the first token's alternatives, given the option `top_logprobs`
    CONSTRAIN = auto()  # the reply to a JSON schema, given the option `format`
    SET_TEMPLATE = auto()  # serves the same weights under a Go template


class Description(NamedTuple):
    """A model as its server has it."""

    name: str  # on that server
    weights: str
    server: str
    address: str = ""  # of a server that shows no digest of its weights, where it is all that tells models apart
    quantization: str = ""
    tensor_types: dict[str, int] = {}
    lineage: Sequence[object] = ()  # what two quantizations of one model have in common
    template: Template | None = None
    prompting: Sequence[object] = ()  # all that it adds to a prompt besides its template
    system: str = ""
    options: Json = {}  # those that come with the model
    has_tools: bool = True
    thinks: bool = False
    serves_template: bool = True  # false if only the kit can render it
    rendered_by_code: bool = False  # a renderer or parser compiled into the server overrides any template
    parsed_by_code: bool = False
    structs: str | None = None  # a pattern: the parts of a tool that a Go template prints as structs, not JSON

    @property
    def is_irreplaceable(self) -> bool:
        """No template of the kit's reproduces a thinking switch, a parser in the server, or the makers' Jinja."""
        is_jinja = self.template is not None and self.template.language == "jinja"
        return self.has_tools and (self.thinks or self.parsed_by_code or is_jinja)


class Backend(ABC):
    """One model on one server. Making one touches neither."""

    prefix: ClassVar[str]  # of its models' names
    title: ClassVar[str]
    abilities: ClassVar[frozenset[Ability]] = frozenset({Ability.CHAT})
    option_types: dict[str, Any] = COMMON

    def __init__(self, model: str, host: str | None = None, timeout: float = TIMEOUT_SECONDS) -> None:
        self.model, self.host, self.timeout = model, host, timeout

    def check(self, options: Json) -> None:
        """Raise any mistake that shows without a server."""
        checked_options(options, self.option_types, self.title)
        if len(self.model.removeprefix(self.prefix).split(" ")) != 1 or self.model == self.prefix:
            raise LabError(f"{self.model!r} is not a valid model name. Use {self.prefix}NAME.")

    @abstractmethod
    def describe(self) -> Description:
        """This may download the model, but does not load it."""

    @abstractmethod
    def chat(self, messages: Sequence[Message], tools: Sequence[Json], options: Json, on_text: OnText) -> Step: ...

    def default_options(self) -> Json:
        return {"num_predict": TOKEN_CAP}

    def refused_options(self, options: Json) -> set[str]:
        """Those that the server knows, but this model does not take."""
        return set()

    def chat_prompt(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        """The prompt that `chat` leads to, after whatever its client drops."""
        return self.render(messages, tools, options)

    def render(self, messages: Sequence[Message], tools: Sequence[Json], options: Json) -> str:
        """The whole prompt under the server's template, never shortened to fit the context window."""
        self._cannot("show its prompts")

    def complete(self, prompt: str, options: Json, on_text: OnText) -> Step:
        self._cannot("take a raw prompt")

    def count_tokens(self, text: str, options: Json) -> int:
        """With the BOS token, if the server adds one."""
        self._cannot("count tokens")

    def special_tokens(self) -> dict[str, str]:
        """`bos_token` and `eos_token`, as Jinja chat templates expect them."""
        return {"bos_token": "", "eos_token": ""}

    def is_unprinted(self, token: str) -> bool:
        """Whether it shows as an empty string among the first token's alternatives."""
        return False

    def with_template(self, template: Template) -> "Backend":
        self._cannot("take a Go template")

    def confirm(self, options: Json) -> None:  # noqa: B027
        """Before the first request, raise if the server would not prompt as described. This may load the model."""

    def release(self) -> None:  # noqa: B027
        """Delete the model, if it was downloaded for this back end."""

    def window(self) -> int:
        """The context length that the server gives the model unasked. 0 if unknown."""
        return 0

    def finer_weights(self) -> str | None:
        """The same model at the highest precision that the server already holds, if that is a higher one."""
        return None

    def private_weights(self) -> str | None:
        """The path of the weights, if the user's own server cannot know them by name."""
        return None

    @staticmethod
    def as_received(call: Call) -> Any:
        """The arguments as this server's LangChain client hands them to an agent."""
        return call.arguments

    def _cannot(self, action: str) -> NoReturn:
        raise LabError(f"The server of {self.model} cannot {action}.")
