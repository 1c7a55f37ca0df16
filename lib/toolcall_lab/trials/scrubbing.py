"""Removes secrets from a trial before it is stored or shown."""

from typing import Any

from toolcall_lab.backends.messages import each_text, mended
from toolcall_lab.records import Step, Trial
from toolcall_lab.redaction import known_secrets, redacted, without


def fit_to_keep(trial: Trial) -> Trial:
    """Without secrets or halves of characters. The setup, stack and case make the key, so they stay as they are."""
    steps = [step.model_dump() for step in trial.steps]
    failures = [result.content for result in trial.results if result.error == "tool-error"]
    text, known = repr(steps), known_secrets("\n".join(failures))
    if secrets := [secret for secret in known if without([repr(secret)[1:-1]], text) != text]:
        # What the case itself says is no secret, and hiding it could change the score.
        stated = repr([trial.model_dump(include={"setup", "stack", "case"}), Step.model_json_schema()]).casefold()
        secrets = [secret for secret in secrets if secret.casefold() not in stated]
    changes: dict[str, Any] = {"error": trial.error and mended(redacted(trial.error))}
    if secrets or "\\ud" in text:  # as repr spells a surrogate
        cleaned = each_text(steps, lambda text: mended(without(secrets, text)))
        changes["steps"] = tuple(map(Step.model_validate, cleaned))
    return trial.model_copy(update=changes)
