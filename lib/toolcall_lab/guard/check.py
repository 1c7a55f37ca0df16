"""Whether a call's values come from the conversation."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from typing import Any

from toolcall_lab.guard.parts import Json, Settings
from toolcall_lab.guard.scene import Scene, calls_in
from toolcall_lab.guard.schemas import required_by, source_of
from toolcall_lab.guard.words import brings, has_quantity, in_words, is_said, is_unspecified, leaves

IDENTIFIERS = {"id", "ids", "number", "code", "sku", "username", "email", "phone", "url", "path"}  # ends of names


@dataclass
class Check:
    """A required value must be in the conversation, or be one that the model is sure of.

    The check only reads. A call is made with every argument as the model wrote it, or it is not made.
    """

    settings: Settings
    scene: Scene
    tokens: Sequence[tuple[str, float]]
    _read_to: int = 0
    _refused: list[tuple[str, Any]] = field(default_factory=list)  # a later call is sure of what it copies

    def missing(self, given: Json, schema: Json, path: str) -> dict[str, list[str]]:
        """Return the arguments that hold a call back, each with the names of the values to ask the user for."""
        schema = next((each for each in [schema, *schema.get("anyOf", ())] if "properties" in each), schema)
        required = schema.get("required") or ()
        missing = {name: [name] for name in required if name not in given}
        for name, value in given.items():
            part = (schema.get("properties") or {}).get(name)
            if not isinstance(part, dict):
                part = {}
            if isinstance(value, dict) and value:
                inside = self.missing(value, part, f"{path}.{name}")
                if inside:
                    missing[name] = list(chain.from_iterable(inside.values()))
            elif self._is_person_for_address(name, given, part):
                missing[name] = ["email"]
            elif not self._stands(name, value, part, f"{path}.{name}", name in required):
                self._refused.append((name, value))
                missing[name] = [name]
        return missing

    @property
    def _said(self) -> str:
        earlier = json.dumps(calls_in(self.scene.given), ensure_ascii=False)
        return f"{self.scene.said('system', 'user', 'assistant', 'tool')}\n{earlier}"

    def _stands(self, name: str, value: Any, schema: Json, path: str, is_required: bool) -> bool:
        # This comes first, since it moves the place in the tokens past the value.
        likelihood = self._likelihood(name) if self.tokens else None
        if not is_required and self.settings.arguments.get(path) != "copied":
            return True
        is_identifier = in_words(name).rpartition(" ")[2] in IDENTIFIERS and "enum" not in schema
        kind = self.settings.arguments.get(path, "copied" if is_identifier else "")
        if value in (None, "", [], {}):
            return not is_required or _may_be_empty(value, schema)
        if kind == "derived":
            return True
        signs = [in_words(name), *["off"] * (not value)] if isinstance(value, bool) else [value]
        if any(is_said(self._said, sign, not (is_identifier or isinstance(value, list))) for sign in signs):
            return not is_identifier or self._identifies(name, str(value), likelihood)
        is_example = re.search(r"\d", str(value)) and is_said(schema.get("description", ""), str(value))
        is_baseless = type(value) in (int, float) and value not in (0, 1) and not has_quantity(self._said)
        is_vague = "enum" in schema and is_unspecified(self.scene.request, name)
        if kind == "copied" or is_example or is_baseless or is_vague or (name, value) in self._refused:
            return False
        if likelihood is not None:
            threshold = self.settings.threshold_choice if "enum" in schema else self.settings.threshold_derived
            return likelihood >= threshold
        is_date = bool(re.fullmatch(r"\d+[-:/]\d[\d\-:/TZ+. ]*", str(value)))
        return is_date or "enum" in schema or not isinstance(value, str | list)

    def _identifies(self, name: str, value: str, likelihood: float | None) -> bool:
        """Though the user said it, a thing's name is not its identifier, and nor is the number of another thing."""
        if is_said(self.scene.said("tool"), value) or self._is_given_as(name, value):
            return True
        source = source_of(name, self.scene.offered)
        is_likely = likelihood is None or likelihood >= self.settings.threshold_derived
        if not re.search(r"[\d@/]", value):
            return is_likely and (not source or (name.endswith("name") and " " not in value))
        others = {in_words(each).partition(" ")[0] for each in required_by(self.scene.offered.get(source or "", {}))}
        labels = set(re.findall(rf"(\w+) #?{re.escape(value.lower())}\b", self.scene.said("user").lower()))
        return (is_likely or " " not in value) and not labels & (others - set(in_words(name).split()))

    def _is_given_as(self, name: str, value: str) -> bool:
        """The user wrote it after the argument's name, or in answer to a question that named the argument."""
        label = r"[\W_]?".join(map(re.escape, in_words(name).split()))
        if re.search(rf"\b{label}(?: is)?[\s:=\"']+{re.escape(value)}(?!\w)", self.scene.said("user"), re.I):
            return True
        asked = [each["content"] for each in self.scene.given[: -len(self.scene.turn)][-1:]]
        is_answer = any(re.search(rf"\b{label}\b.*\?", each, re.I) for each in asked)
        return is_answer and " " not in value and is_said(self.scene.request, value)

    def _is_person_for_address(self, name: str, given: Json, schema: Json) -> bool:
        """The user named somebody, and the model wrote that name, or an address made from it."""
        about = in_words(f"{schema.get('description', '')} {name}")
        if not re.search(r"\bemails?$|\bemail address", about) or re.search(r"name or\b|\bor \w*name", about):
            return False
        texts = [leaf for leaf in leaves(given[name]) if isinstance(leaf, str) and leaf]
        people = [text.partition("@")[0] for text in texts if "@" not in text or not is_said(self._said, text)]
        others = [{"arguments": given | {name: None}}]
        return brings({"arguments": people}, self.scene.said("user"), others)

    def _likelihood(self, key: str) -> float:
        """Of the next value under this key, as the model saw it before any constraint."""
        text = "".join(token for token, _ in self.tokens)
        found = re.compile(rf'"{re.escape(key)}"\s*:\s*("?)').search(text, self._read_to)
        try:
            assert found
            self._read_to = json.JSONDecoder(strict=False).raw_decode(text, found.start(1))[1]
        except (AssertionError, ValueError):  # a character split over tokens
            return 0
        start, end = found.end(), self._read_to - len(found[1])
        ends = accumulate(len(token) for token, _ in self.tokens)
        inside = (lp for (token, lp), to in zip(self.tokens, ends, strict=True) if to > start and to - len(token) < end)
        return math.exp(sum(inside))


def _may_be_empty(value: Any, schema: Json) -> bool:
    """Return whether an empty value can serve for a required argument of this schema."""
    if value is None:
        return "null" in str(schema)
    if value == {}:
        return not schema.get("properties")
    return value == []
