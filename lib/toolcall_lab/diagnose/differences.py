"""Say how the requests of a diagnosis differed from those that the user's own client would send."""

import json
from collections.abc import Iterator

from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.records import Trial

_EXACTLY = "For your client's own request, record it with `toolcall-lab proxy` and give it as --request."


def differences(subject: Subject, trial: Trial) -> Iterator[str]:
    """Yield a sentence for each difference, given a trial of the request as it is."""
    request = trial.steps[0].request
    if recorded := subject.setup.request:
        if recorded.is_inspected:
            yield "The request was sent once exactly as it was. Later samples add a seed, and ask for the raw text."
        return

    if unsent := list(_unsent_details(trial)):
        yield f"Of the history, the {' and the '.join(unsent)} were not sent as you gave them."
    if subject.access.sends_requests and "messages" in request:
        streamed = "streamed" if request.get("stream") else "not streamed"
        yield f"The kit made the request itself, with a seed and a token cap, and it was {streamed}. {_EXACTLY}"


def _unsent_details(trial: Trial) -> Iterator[str]:
    request = trial.steps[0].request
    history = trial.case.history
    sent = json.dumps(request)

    def lacks(text: str) -> bool:
        return json.dumps(text)[1:-1] not in sent

    if any(lacks(call_id) for message in history for call_id in message.call_ids):
        yield "call ids"
    lists_given = sum(1 for message in history if message.parts)
    lists_sent = sum(1 for message in request.get("messages", []) if isinstance(message.get("content"), list))
    if lists_sent < lists_given:
        yield "content parts"
    if any(lacks(text) for message in history for text in message.reasoning.values()):
        yield "texts of reasoning"
