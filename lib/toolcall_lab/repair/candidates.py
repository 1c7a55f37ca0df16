"""What the search may try on a model. space.yaml holds the words."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from toolcall_lab.prompting import go_source, library
from toolcall_lab.records import Json, Message, Setup, Template, Wording, digest
from toolcall_lab.repair.layouts import DIALECTS, OWN_RESULTS, RESULTS, Dialect, Layout
from toolcall_lab.serving.models import Model


@cache
def _words() -> Json:
    return yaml.safe_load(Path(__file__).with_name("space.yaml").read_bytes())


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
    dialect: Dialect | None  # None where no layout can be written, and only words and options can change
    kept_template: str | Template | None
    can_probe: bool

    def recipes(self) -> list[Recipe]:
        shared: Json = {} if self._is_hosted else {"repeat_penalty": 1.0}
        recipes = [Recipe(**fields, **shared) for fields in _words()["recipes"]]
        if self.dialect:
            return [recipe._replace(results=self._result_forms[0]) for recipe in recipes]
        return list(dict.fromkeys(self._without_layout(recipe) for recipe in recipes))

    def refinements(self) -> list[Json]:
        results: list[Json] = [{"results": form} for form in self._result_forms[1:]] if self.dialect else []
        return results if self._is_hosted else [*results[:1], {"repeat_penalty": 1.1}, *results[1:]]

    def setup(self, recipe: Recipe) -> Setup:
        words = _words()
        instruction = " ".join(words["sentences"][name] for name in recipe.sentences.split())
        before, after = (
            tuple(Message(**turn) for name in names.split() for turn in words["examples"][name])
            for names in (recipe.before, recipe.after)
        )
        template = self.kept_template
        if self.dialect:
            layout = Layout(self.dialect, recipe.results, recipe.tools_in_user_turn, recipe.strict_form)
            template = Template(name="fixed", source=layout.source(words["tools"], before, after))
        wording = Wording(name="fixed", instruction=instruction, examples=() if self.dialect else after)
        options: Json = {"repeat_penalty": recipe.repeat_penalty} if recipe.repeat_penalty else {}
        # A decision should not be left to chance. A model that reasons first is known to loop without any.
        options |= {"temperature": 0} if self.can_probe else {}
        return self.before.but(template=template, wording=wording, options=options, label=digest(recipe)[:5])

    @property
    def _is_hosted(self) -> bool:
        return self.before.model.startswith("openai:")

    @property
    def _result_forms(self) -> list[str]:
        """SmolLM2's list form was trained on no results, and the other two were."""
        return [*RESULTS, OWN_RESULTS] if self.dialect == DIALECTS["chatml"] else [OWN_RESULTS, *RESULTS]

    @staticmethod
    def _without_layout(recipe: Recipe) -> Recipe:
        spoken = [name for name in recipe.after.split() if len(_words()["examples"][name]) == 2]  # no call in it
        return Recipe(recipe.sentences, after=" ".join(spoken), repeat_penalty=recipe.repeat_penalty)


def space_for(before: Setup, model: Model | None) -> Space:
    if before.model.startswith("openai:"):
        return Space(before, None, None, can_probe=False)
    own = model.shown.get("template", "") if model else ""
    thinks = model is not None and "thinking" in model.capabilities and before.options.get("think") is not False
    if model and (model.built_ins or "thinking" in model.capabilities) and not before.template:
        # No written layout reproduces a thinking switch, or a renderer compiled into Ollama.
        return Space(before, None, None, can_probe=not (thinks or model.built_ins))
    if model and not before.template and "tools" not in model.capabilities:
        before = before.but(template=library.layout_for(own), label=before.label)
    given = library.template(before.template, model.server.url if model else None) if before.template else None
    source = given.source if given else own
    family = library.layout_for(source) or ""
    if family == "hermes" and '<tool_call>{{ "[" }}' in source:
        family = "chatml"
    slotted = source if go_source.SLOT.search(source) else go_source.with_slot(source)[0]
    is_usable = "{{ $instruction }}" in slotted
    kept = Template(name="the model's own, reworded", source=slotted if is_usable else source)
    return Space(before, DIALECTS.get(family), kept, can_probe=not thinks)
