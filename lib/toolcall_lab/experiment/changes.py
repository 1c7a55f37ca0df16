"""Make an arm's setup from a baseline and some named changes.

A change holds factors of a setup, such as `wording` or `options`, and may hold these too:

    level: q8_0                   another quantization of the same weights
    template: published           the template that the Hugging Face model is published with
    template: repaired            that template after `repair_template`
    edit: {MODEL: [old, new]}     an edit of each model's template
"""

import re
from collections.abc import Iterable, Sequence

from toolcall_lab.errors import LabError
from toolcall_lab.lint.repair import repair_template
from toolcall_lab.prompts import catalog
from toolcall_lab.records import Json, Setup, Template, Trial

_LEVEL_AT_END = re.compile(r"(?<=[:-])[^:-]+$")  # the q4_K_M of "llama3.2:3b-instruct-q4_K_M"


class PublishedTemplates:
    """Models' own templates. Those that stored trials hold are taken from there, so reading them needs no download."""

    def __init__(self, stored: Iterable[Trial]) -> None:
        templates = (trial.setup.template for trial in stored)
        self._by_name = {template.name: template for template in templates if isinstance(template, Template)}

    def of(self, model: str, *, repaired: bool) -> Template:
        repository = model.rpartition(":")[0]
        if not repository.startswith("hf:"):
            raise LabError(f"Only an hf: model has a published template to use or repair, and {model} is not one.")
        return self._repaired(repository) if repaired else self._published(repository)

    def _published(self, repository: str) -> Template:
        if repository not in self._by_name:
            self._by_name[repository] = catalog.template(repository)
        return self._by_name[repository]

    def _repaired(self, repository: str) -> Template:
        name = f"{repository} (repaired)"
        if name not in self._by_name:
            self._by_name[name] = repair_template(self._published(repository))
        return self._by_name[name]


def changed(baseline: Setup, changes: Sequence[Json], published: PublishedTemplates) -> Setup:
    """The baseline after all these changes. Edits come last, so that they act on the final template."""
    setup = baseline
    for change in changes:
        setup = with_factors(setup, change)
        if "level" in change:
            setup = _at_level(setup, change["level"])
    if setup.template in ("published", "repaired"):
        setup = setup.but(template=published.of(setup.model, repaired=setup.template == "repaired"))
    for change in changes:
        if "edit" in change:
            setup = _edited(setup, change["edit"], str(baseline.label))
    return setup


def with_factors(setup: Setup, change: Json) -> Setup:
    """The setup with the plain factors of a change, which are all but `level` and `edit`."""
    return setup.but(**{name: value for name, value in change.items() if name not in ("level", "edit")})


def _at_level(setup: Setup, level: str) -> Setup:
    if ":" not in setup.model:
        raise LabError(f"The name {setup.model} ends in no quantization level that {level} could replace.")
    return setup.but(model=_LEVEL_AT_END.sub(level, setup.model))


def _edited(setup: Setup, edits: Json, label: str) -> Setup:
    if label not in edits or setup.template is None:
        raise LabError(f"An edit needs {label} to name its template, and the old and new text for that model.")
    template = catalog.template(setup.template)
    if not isinstance(edits[label], list | tuple) or len(edits[label]) != 2:
        raise LabError(f"The edit of {label} must be two texts: [old, new].")
    old, new = edits[label]
    return setup.but(template=template.edit(old, new, name=f"{template.name}, edited"))
