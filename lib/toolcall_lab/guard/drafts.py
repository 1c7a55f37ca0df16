"""Have the model write the calls for a task."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from toolcall_lab.guard.parts import CALL, TASK, Json, Server, Settings, share
from toolcall_lab.guard.scene import Scene
from toolcall_lab.guard.schemas import arguments_schema, described, heading, parameters_of, vocabulary
from toolcall_lab.guard.words import CONDITION, brings, is_said, leaves, stems

MOST_CALLS = 8  # in one step


class Draft(NamedTuple):
    task: str = ""
    calls: Sequence[Json] = ()  # to offered tools only
    tokens: Sequence[tuple[str, float]] = ()  # of their arguments
    doubt: str = ""  # if there is any, the first call must take a new value from this text


@dataclass
class Drafter:
    settings: Settings
    server: Server
    scene: Scene
    prompt: str
    notes: list[str]

    def draft(self, task: str = "", name: str = "", most: int = MOST_CALLS) -> Draft:
        """The model's choice of name is free, since an unknown one means that no tool fits."""
        task, offered = task or self._line(f"{self.prompt}{TASK}:"), self.scene.offered
        text, calls, tokens = f"{self.prompt}{TASK}: {task}\n", list[Json](), list[tuple[str, float]]()
        # Having copied a tool's description, a small model may still write another name.
        matching = [
            each for each in offered if set() < stems(task.partition(",")[0]) <= stems(described(offered[each]))
        ]
        name, is_prompted = name or (matching[0] if len(matching) == 1 else self._name(text)), False
        self.notes.append(f"the task is: {task}" + ("" if name in offered else "; no tool fits"))
        while name in offered:
            text, schema = f"{text}{CALL}: {heading(offered[name])}\n", arguments_schema(offered[name])
            written = self.server.complete(text, schema=schema if self.settings.constrain else None)
            try:
                arguments, end = json.JSONDecoder().raw_decode(whole := written.text.lstrip())
                call = {"name": name, "arguments": dict(arguments)}
            except (ValueError, TypeError):  # cut off at the token cap, or not constrained
                break
            if not (self._adds_to(calls, call, is_prompted) if calls else self._bears_on(task, call)):
                break
            calls, tokens, text = [*calls, call], [*tokens, *written.tokens], f"{text}{whole[:end]}\n"
            if len(calls) == most:
                break
            is_prompted = not ("\n" in whole[end:] and share(self.server.complete(text, 1).first[:1], CALL))
            name = self._name(text) if not is_prompted or self._has_leftovers(calls) else ""
        return Draft(task, calls, tokens)

    def _line(self, prompt: str) -> str:
        return self.server.complete(prompt, 40, ["\n", "("]).text.partition("\n")[0].strip()

    def _name(self, text: str) -> str:
        return re.split(r"[\s({]", self._line(f"{text}{CALL}:"))[0]

    def _bears_on(self, task: str, call: Json) -> bool:
        """Where no tool fits, a small model may take any, and make up what it needs."""
        function, said = self.scene.offered[call["name"]], self.scene.said("user", "assistant", "tool")
        values = [each for each in leaves(call["arguments"]) if each is not None]
        is_related = stems(f"{task} {self.scene.request}") & vocabulary(function)
        is_numbered = any(re.search(r"\d", str(value)) and is_said(said, value) for value in values)
        if is_far_fetched := self.settings.check and values and not (is_related or is_numbered):
            self.notes.append(f"{call['name']} has nothing to do with it")
        return not is_far_fetched

    def _adds_to(self, calls: Sequence[Json], call: Json, is_prompted: bool) -> bool:
        """Once it has made two calls, a small model may run through every choice that a tool has."""
        said = "\n".join(each["content"] for each in self.scene.turn)
        is_asked_for = not is_prompted and is_said(said, call["arguments"], is_free=True)
        return call not in calls and (is_asked_for or brings(call, said, calls))

    def _has_leftovers(self, calls: Sequence[Json]) -> bool:
        """Whether the user seems to ask for more than these calls do. A small model often makes one of several."""
        request, values = self.scene.request, [leaf for call in calls for leaf in leaves(call["arguments"])]
        if self.scene.is_after_result or CONDITION.search(request) or None in values:
            return False
        fields = parameters_of(self.scene.offered[calls[-1]["name"]]).get("properties", {}).values()
        choices = [each for field in fields if isinstance(field, dict) for each in field.get("enum", ())]
        named = [each for each in choices if is_said(request, each, is_free=True)]
        named += re.findall(r"\b[a-z]+-?\d[\w-]*|\d[\d-]{2,}", request, re.I)
        listed = "|".join(["also", *(rf"{re.escape(str(value))}(,| and| &)" for value in values)])
        used = json.dumps(values, ensure_ascii=False)
        short = re.findall(r"(?<![\w:.-])\d\d?\b(?![:.]\d| ?[ap]m)", request)  # one alone may have been converted
        is_unused = sum(not is_said(used, int(each)) for each in short) > 1 or not is_said(used, named)
        return is_unused or bool(re.search(rf"\b({listed}) ", request, re.I))
