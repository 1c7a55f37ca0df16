"""What the search may try on a model. space.yaml holds the words."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import yaml

from toolcall_lab.backends import kind_of
from toolcall_lab.backends.base import Ability, Description
from toolcall_lab.families.family import Family, recognise
from toolcall_lab.fix.template_writer import RESULTS, TRAINED_RESULTS, TemplateWriter
from toolcall_lab.prompts import catalog, go_source
from toolcall_lab.prompts.prompter import reasons, stand_in
from toolcall_lab.records import Json, Message, Setup, Template, Wording, digest

FIXED = "fixed"  # the name of what the search writes
_WORDS = yaml.safe_load(Path(__file__).with_name("space.yaml").read_bytes())


class Recipe(NamedTuple):
    sentences: str  # names from space.yaml, in order
    before: str = ""  # examples, likewise
    after: str = ""
    strict_form: bool = False
    tools_in_user_turn: bool = False
    results: str = ""
    repeat_penalty: float | None = None

    @property
    def about(self) -> str:
        parts = [
            f"sentences: {self.sentences}",
            f"examples before the tools: {self.before}" if self.before else "",
            f"examples after the tools: {self.after}" if self.after else "",
            "strict call form" if self.strict_form else "",
            "tools in the user's turn" if self.tools_in_user_turn else "",
            f"results in {self.results}" if self.results else "",
            f"repeat penalty {self.repeat_penalty}" if self.repeat_penalty else "",
        ]
        return "; ".join(filter(None, parts))


@dataclass
class Space:
    before: Setup
    family: Family | None  # None where no layout can be written, and only words and options can change
    kept_template: str | Template | None
    can_probe: bool

    def recipes(self) -> list[Recipe]:
        shared: Json = {"repeat_penalty": 1.0} if self._takes_penalty else {}
        recipes = [Recipe(**fields, **shared) for fields in _WORDS["recipes"]]
        if self.family:
            return [recipe._replace(results=self._result_forms[0]) for recipe in recipes]
        return list(dict.fromkeys(self._without_layout(recipe) for recipe in recipes))

    def refinements(self) -> list[Json]:
        results: list[Json] = [{"results": form} for form in self._result_forms[1:]] if self.family else []
        return [*results[:1], {"repeat_penalty": 1.1}, *results[1:]] if self._takes_penalty else results

    def setup(self, recipe: Recipe) -> Setup:
        instruction = " ".join(_WORDS["sentences"][name] for name in recipe.sentences.split())
        before, after = (
            tuple(Message(**turn) for name in names.split() for turn in _WORDS["examples"][name])
            for names in (recipe.before, recipe.after)
        )
        template = self.kept_template
        if (family := self.family) and family.turn and family.results:
            choices = recipe.results, recipe.tools_in_user_turn, recipe.strict_form
            writer = TemplateWriter(family.turn, family.calls, family.results, *choices)
            template = Template(name=FIXED, source=writer.source(_WORDS["tools"], before, after))
        wording = Wording(name=FIXED, instruction=instruction, examples=() if self.family else after)
        options: Json = {"repeat_penalty": recipe.repeat_penalty} if recipe.repeat_penalty else {}
        # A decision should not be left to chance. A model that reasons first is known to loop without any.
        options |= {"temperature": 0} if self.can_probe else {}
        return self.before.but(template=template, wording=wording, options=options, label=digest(recipe)[:5])

    @property
    def _takes_penalty(self) -> bool:
        return "repeat_penalty" in kind_of(self.before.model).option_types

    @property
    def _result_forms(self) -> list[str]:
        is_trained = self.family and self.family.results and self.family.results.trained
        return [TRAINED_RESULTS, *RESULTS] if is_trained else [*RESULTS, TRAINED_RESULTS]

    @staticmethod
    def _without_layout(recipe: Recipe) -> Recipe:
        spoken = [name for name in recipe.after.split() if len(_WORDS["examples"][name]) == 2]  # no call in it
        return Recipe(recipe.sentences, after=" ".join(spoken), repeat_penalty=recipe.repeat_penalty)


def space_for(before: Setup, model: Description | None, host: str | None = None) -> Space:
    abilities = kind_of(before.model).abilities
    thinks = model is not None and reasons(model, before.options)
    can_probe = Ability.LOGPROBS in abilities and not thinks
    if Ability.SET_TEMPLATE not in abilities:
        return Space(before, None, None, can_probe)
    if model and model.is_irreplaceable and not before.template:
        return Space(before, None, None, can_probe and not model.parsed_by_code)
    if model and not before.template and not model.has_tools:
        before = before.but(template=stand_in(model), label=before.label)
    template = catalog.template(before.template, host) if before.template else model and model.template
    source = template.source if template else ""
    family = recognise(source)
    slotted = source if go_source.SLOT.search(source) else go_source.with_slot(source)[0]
    kept = Template(name="the model's own, reworded", source=slotted if "{{ $instruction }}" in slotted else source)
    return Space(before, family if family and family.turn and family.results else None, kept, can_probe)
