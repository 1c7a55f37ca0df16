"""Weigh the losses: which of the things that went missing on a request's way can explain its failures."""

from toolcall_lab.cases.judge import Reason
from toolcall_lab.diagnose.layers import Loss
from toolcall_lab.diagnose.outcomes import commonest_failure, count_failures, failure
from toolcall_lab.diagnose.reply_losses import first_garbled_call, reply_losses
from toolcall_lab.diagnose.request_losses import request_losses, tokenizer_losses
from toolcall_lab.diagnose.subject import Subject
from toolcall_lab.diagnose.token_counts import hidden_prompt_loss
from toolcall_lab.records import Trial


class LossFinder:
    """Finds the losses in conversations of one request.

    Make it before the first trial: it counts tokens, which pushes the prompt out of the server's cache.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._in_counts: list[Loss] = []  # those that show only in counts of tokens
        if subject.backend:
            self._in_counts += tokenizer_losses(subject.setup, subject.case, subject.backend)

    def look_into_hidden_prompt(self, first: Trial) -> None:
        """After a missed call, find out whether a server that hides its prompt shows the model the tools at all."""
        can_ask = self.subject.access.sends_requests and not self.subject.source.runner.settings.offline
        if can_ask and failure(first) is Reason.MISSED_CALL and not reply_losses(first):
            loss = hidden_prompt_loss(first, self.subject.sender())
            self._in_counts += [loss] if loss else []

    def causes_and_asides(self, trials: list[Trial]) -> tuple[list[Loss], list[Loss]]:
        """Return the losses that explain the commonest failure, in the order of the layers, and then the others."""
        in_request = self._in_request(trials)
        lossy = [trial for trial in trials if reply_losses(trial)]
        in_reply = reply_losses(lossy[0]) if lossy else []
        otherwise_failing = [trial for trial in trials if failure(trial) and trial not in lossy]

        # A loss in the replies has to account for at least half of the bad ones.
        suspects = in_request + in_reply if len(lossy) >= len(otherwise_failing) else in_request
        commonest = commonest_failure(trials)
        causes = [loss for loss in suspects if commonest not in loss.cannot_explain]
        asides = [loss for loss in in_request + in_reply if loss not in causes]
        return causes, asides + first_garbled_call(trials)

    def is_explained(self, trials: list[Trial]) -> bool:
        """Say whether the trials show their cause. A loss that explains only some failures has to meet two of them."""
        causes, _ = self.causes_and_asides(trials)
        has_two_failures = count_failures(trials).total() >= 2
        return any(has_two_failures or not loss.cannot_explain for loss in causes)

    def _in_request(self, trials: list[Trial]) -> list[Loss]:
        """List each loss of the longest conversation's requests once, though every step may repeat it."""
        longest = max(trials, key=lambda trial: len(trial.steps))
        by_remedy: dict[tuple[str, str], Loss] = {}
        for loss in request_losses(longest, self.subject.backend, self.subject.tool_choice):
            by_remedy.setdefault((loss.cause, loss.advice), loss)
        return [*by_remedy.values(), *self._in_counts]
