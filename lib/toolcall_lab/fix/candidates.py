"""The setups that `fix` tries.

A setup is a model with the way it is asked: its template, its wording (the instruction on when to call a tool), its
options, and perhaps the guard, which is code around its decision to call.
"""

from typing import NamedTuple

from toolcall_lab.lint.repair import repair_template
from toolcall_lab.prompts import catalog
from toolcall_lab.records import Setup, Stack, Template
from toolcall_lab.trials.runner import Runner

REPAIRED = "repaired template"


class Candidate(NamedTuple):
    """A setup that has held its conversations on the dev cases."""

    setup: Setup
    stack: Stack  # what the setup turned out to mean on the server
    score: float


def prompt_setups(before: Setup, runner: Runner) -> list[Setup]:
    """List the changes to `before` that need no guard: each built-in wording, and a repair of its template."""
    setups = []
    for name in catalog.WORDINGS:
        if catalog.wording(name).template:  # a stated template would take the place of the one that it brings
            setups.append(before.but(wording=name, template=None, label=name))
        elif name != before.wording:
            setups.append(before.but(wording=name, label=name))
    repaired = _repaired_template(before, runner)
    if repaired:
        setups.append(_with_repair(before, repaired))
    return setups


def _with_repair(before: Setup, template: Template) -> Setup:
    style = "raw" if template.language == "jinja" else before.agent  # only the kit renders Jinja
    return before.but(template=template, agent=style, label=REPAIRED)


def _repaired_template(before: Setup, runner: Runner) -> Template | None:
    """Return the stated template, or else the model's own, with its defects mended. None if it has none."""
    backend = runner.inspect(before)
    if before.template:
        template: Template | None = catalog.template(before.template, runner.settings.host)
    elif backend:
        own = backend.describe()
        template = own.template if own.has_tools else None  # or else a built-in one stands in for it
    elif runner.settings.offline:
        return _stored_repair(before, runner)
    else:
        return None
    repaired = template and repair_template(template)
    return None if repaired is template else repaired


def _stored_repair(before: Setup, runner: Runner) -> Template | None:
    """Find the repair that an earlier run tried, since no server can show the model's template offline."""
    for trial in runner.settings.store:
        template = trial.setup.template
        if trial.setup.label != REPAIRED or not isinstance(template, Template):
            continue
        if trial.setup.factors_digest == _with_repair(before, template).factors_digest:
            return template
    return None
