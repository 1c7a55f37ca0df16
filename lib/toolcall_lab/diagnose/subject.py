"""The request under diagnosis, and what the kit is able to change about it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from toolcall_lab.agent.styles import STYLES
from toolcall_lab.backends import backend_for
from toolcall_lab.backends.base import NATIVE, Backend
from toolcall_lab.backends.protocols import BY_PATH
from toolcall_lab.cases.matching import ANY_TOOL
from toolcall_lab.diagnose.samples import TrialSource
from toolcall_lab.prompts import catalog
from toolcall_lab.records import Call, Case, Json, Setup, Stack, Template


def expectations(tool: str | None) -> Json:
    """Return the fields of a case that expects a call to this tool, or with None, no call."""
    if tool is None:
        return {"max_steps": 1}
    # A later step shows what the template does with a result.
    return {"expect_calls": (Call(name=tool),), "allow_extra_calls": True, "max_steps": 3}


class Access(NamedTuple):
    """How far the kit reaches into the model, and the words of a diagnosis that depend on that."""

    # If so, the kit can change sampling options, stop a call before it runs, and write a reproduction.
    sends_requests: bool
    name: str  # for whatever hides a prompt or a raw text
    before_wording: str  # introduces a wording that cures
    if_undetermined: str


SERVER = Access(
    sends_requests=True,
    name="This server",
    before_wording="It says",
    if_undetermined=(
        "No change is clearly better, so the comparison is inconclusive. "
        "Raise --samples, or measure more prompts with `toolcall-lab run`."
    ),
)
OWN_AGENT = Access(
    sends_requests=False,
    name="Your agent",
    before_wording="Add it to your agent's system prompt",
    if_undetermined=(
        "Diagnose your agent's ChatOllama or ChatOpenAI, with its system prompt and tools. "
        "The kit can then change the sampler and the template too."
    ),
)


@dataclass
class Subject:
    """One request that goes wrong, with all that is needed to send it again."""

    setup: Setup  # the model with its template, wording and options
    case: Case  # the messages, the tools and what is expected
    access: Access
    backend: Backend | None  # None where no server describes the model
    source: TrialSource
    samples: int  # the conversations in a full sample
    tool_choice: Any
    counter_prompt: str
    is_expectation_given: bool = True  # if not, the model's own first decision is taken to be right

    def but(self, **changes: Any) -> "Subject":
        """Return the same request with some factors of its setup changed."""
        return replace(self, setup=self.setup.but(**changes))

    def expecting_any_call(self) -> "Subject":
        """Return the same request with a call as its right outcome."""
        return replace(self, case=self.case.model_copy(update=expectations(ANY_TOOL)))

    @property
    def stated_options(self) -> Json:
        """The options that the user or their client has set."""
        recorded = self.setup.request
        if recorded is None:
            return self.setup.options
        return BY_PATH[recorded.path].options_in(recorded.fields) | self.setup.options

    def sender(self) -> Backend:
        """Return the back end, for a request that is no trial."""
        settings = self.source.runner.settings
        return self.backend or backend_for(self.setup, settings.host, settings.timeout)

    def template(self, stack: Stack) -> Template | None:
        """Return the template that builds the prompt, if there is one that the kit can read and replace.

        `stack` is what the setup turned out to mean on its server.
        """
        chosen = self.setup.template
        if not chosen and stack.template == NATIVE:
            return self._native_template(stack)
        if not chosen and stack.template in catalog.TEMPLATES | catalog.JINJA_TEMPLATES:
            chosen = stack.template
        if not chosen and self.setup.wording:
            chosen = catalog.wording(self.setup.wording).template
        if not chosen:
            return None
        return catalog.template(chosen, self.source.runner.settings.host)

    def _native_template(self, stack: Stack) -> Template | None:
        if self.backend is None or self.backend.describe().parsed_by_code:
            return None
        template = self.backend.describe().template
        if template and (template.language == "go" or STYLES[stack.agent].raw):
            return template.model_copy(update={"name": "own copy"})
        return None
