"""Get drafts and replies from the model. Where a server refuses what the guard adds, a plainer request follows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from toolcall_lab.errors import LabError, Outage
from toolcall_lab.guard import drafting, questions
from toolcall_lab.guard.request import Ask, Request, name_of
from toolcall_lab.guard.rescue import Draft, read_draft, schema_of_calls, tools_meant
from toolcall_lab.guard.settings import Settings
from toolcall_lab.parsing.literals import Unreadable, read_json
from toolcall_lab.records import Call, Json, Step

# Like a 400, these may mean that a server lacks an ability. Ollama gives 500 for a schema that it cannot use.
STATUSES_OF_REFUSAL = (500, 501)
_WORDS_SCHEMA = {"type": "object", "properties": {"reply": {"type": "string", "minLength": 1}}, "required": ["reply"]}


@dataclass
class Model:
    """The model, as the guard asks it in the course of one request of a client's."""

    request: Request
    ask: Ask
    settings: Settings
    notes: list[str]  # the guard's account of what it did, which this adds to
    steps: list[Step] = field(default_factory=list)  # every reply so far
    _kind: str | None = None  # of the last message, once the model has been asked

    @property
    def _helped(self) -> Request:
        """Every request with tools starts from this one, so that the server's cache serves them all."""
        return drafting.with_help(self.request, self.settings)

    def first_draft(self) -> Draft:
        helped = self._helped
        if self.settings.task_first and (task := self._task(helped)):
            helped = helped.with_note(self.settings.note_with_task.replace("TASK", task))
        return self._draft(helped)

    def _task(self, request: Request) -> str:
        task = self._answer_to(drafting.asking_for_task(request, self.settings), "task")
        return task[: drafting.MOST_TASK_CHARACTERS]

    def words_for(self, request: Request) -> str:
        """Return a reply from a model that calls even with no tool in view. Its form leaves no room for a call."""
        noted = request.without_tools().with_note(self.settings.note_to_use_words)
        return self._answer_to(noted._replace(reply_schema=_WORDS_SCHEMA), "reply")

    def _answer_to(self, request: Request, name: str) -> str:
        """Return a field of the model's reply in JSON. It is empty if there is no reply, or one in another form."""
        step = self._try(request)
        if step is None:
            return ""
        try:
            return str(read_json(step.content.strip())[name])
        except (Unreadable, KeyError, TypeError):
            return ""

    def takes_it_for_talk(self) -> bool:
        """Say whether the model sorts the user's first message as talk, if `sorting` is on."""
        if not self.settings.sorting or not questions.can_be_sorted(self.request):
            return False
        return self._kind_of_message() in questions.KINDS_OF_TALK

    def takes_it_for_a_request(self) -> bool:
        """Say whether the conversation ends in a message of the user's that the model sorts as a request."""
        return self.request.messages[-1].role == "user" and self._kind_of_message() == questions.REQUEST

    def _kind_of_message(self) -> str:
        """The model is asked once at most."""
        # In Python 3.11, `cached_property` has one lock for all objects, so the proxy's clients would wait in turn.
        if self._kind is None:
            self._kind = self._answer_to(questions.asking_for_kind(self.request, self.settings), "kind")
            if self._kind in questions.KINDS_OF_TALK:
                self.notes.append("the model took the message for talk")
        return self._kind

    def admits_a_guess(self, names: Sequence[str]) -> bool:
        """Say whether the model finds that nobody gave one of these arguments."""
        if not questions.is_all_text(self.request):
            return False
        for name in names[: questions.MOST_ARGUMENTS_ASKED_ABOUT]:
            if self._answer_to(questions.asking_if_given(name, self.request, self.settings), "answer") == "no":
                self.notes.append(f"the model found that nobody gave the {name}")
                return True
        return False

    def finds_it_only_reads(self, call: Call) -> bool:
        """Say whether the model finds that this call's tool changes nothing. With no clear answer, it may."""
        question = questions.asking_what_it_does(call.name, self.request, self.settings)
        return self._answer_to(question, "function") == "reads"

    def usable(self, draft: Draft) -> Draft:
        """Ask once more for calls that cannot be used. The model may correct them, but not choose others."""
        if not draft.problem:
            return draft
        meant = tools_meant(draft, self.request.allowed_tools)
        if not meant:
            return draft
        second = self.draft_again(draft.problem, meant)
        if not _has_same_tools(second, draft, meant):
            self.notes.append("the second try had other calls, and was not used")
            return draft
        return second

    def draft_again(self, problem: str, tools: Sequence[Json]) -> Draft:
        self.notes.append("asked for the call again")
        demanding = self.request if self.request.demands_call else self.request._replace(tool_choice="required")
        noted = self._helped.with_note(self.settings.note_to_call_again.replace("PROBLEM", problem))
        constrained = noted._replace(tool_choice=demanding.tool_choice, reply_schema=schema_of_calls(tools))
        step = self._ask_with_logprobs(constrained, noted, self.request)
        return read_draft(step, demanding)

    def draft_with(self, note: str) -> Draft:
        return self._draft(self._helped.with_note(note))

    def _draft(self, helped: Request) -> Draft:
        return read_draft(self._ask_with_logprobs(helped, self.request), self.request)

    def _ask_with_logprobs(self, *requests: Request) -> Step:
        """Ask for them if the server gives them. Each request is plainer than the last."""
        ways: list[Request] = []
        for request in requests:
            if request not in ways:
                ways += [request._replace(wants_logprobs=True), request]
        return self.reply_to(*ways)

    def reply_to(self, *requests: Request) -> Step:
        """Send each of these requests in turn, until the server takes one."""
        *preferred, plainest = requests
        for request in preferred:
            if step := self._try(request):
                return step
        self.steps.append(self.ask(plainest))
        return self.steps[-1]

    def _try(self, request: Request) -> Step | None:
        """Return the reply, or None if the server refuses the request or has no room for what the guard added."""
        try:
            step = self.ask(request)
        except (LabError, Outage) as error:
            if isinstance(error, Outage) and error.status not in STATUSES_OF_REFUSAL:
                raise
            return None
        self.steps.append(step)
        if step.truncated and request.must_fit:
            self.notes.append("the context window has no room for the guard's own words")
            return None
        return step


def _has_same_tools(second: Draft, first: Draft, meant: Sequence[Json]) -> bool:
    names = [call.name for call in second.calls]
    if first.calls:
        return names == [call.name for call in first.calls]
    return set(names) <= {name_of(tool) for tool in meant}
