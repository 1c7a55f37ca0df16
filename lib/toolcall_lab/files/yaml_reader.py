"""Reads a user's YAML."""

import re
import warnings
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.errors import LabError

MAX_YAML_VALUES = 100_000


_NAMES = ("id", "family", "kind", "split", "expect_tool", "notebook", "model", "template")  # YAML keys of no prose


def _is_value(event: object) -> bool:
    return isinstance(event, yaml.NodeEvent)


class YamlReader(yaml.SafeLoader):
    """Refuses a file that its aliases would blow up, and the places where YAML would drop part of a sentence."""

    def __init__(self, text: str, path: Path, limit: int = MAX_YAML_VALUES) -> None:
        super().__init__(text)
        self.text, self.path, self.limit = text, path, limit
        self.size, self.sizes = 0, dict[yaml.Node, int]()
        self.keys: list[str] = []  # that lead to the node being read
        with suppress(yaml.YAMLError):  # libyaml counts thirty times as fast as the hooks below can
            if len(text) > limit and any(islice(filter(_is_value, yaml.parse(text, yaml.CSafeLoader)), limit, None)):
                raise LabError(f"{path} has more than the limit of {limit:,} values.")

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self.size
        self.keys.append(index.value if isinstance(index, yaml.ScalarNode) else "")
        node: Any = super().compose_node(parent, index)
        self.keys.pop()
        place = f"{self.path}, line {event.start_mark.line + 1}"
        if isinstance(event, yaml.AliasEvent):
            self.size += self.sizes.get(node, self.limit)  # it has no size yet if it holds this alias itself
        else:
            self.size += 1 + len(getattr(event, "value", "")) // 100
            self.sizes[node] = self.size - before
        if self.size > self.limit:
            raise LabError(f"{place}: with its aliases spelt out, it has more than the limit of {self.limit:,} values.")
        if isinstance(event, yaml.ScalarEvent) and not event.style:
            self._check_unquoted(event, node.tag, index, place)
        elif isinstance(event, yaml.MappingStartEvent):
            keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
            names = Counter(key.value for key in keys if not key.tag.endswith(":merge"))
            if twice := [name for name, count in names.items() if count > 1]:
                raise LabError(f"{place}: `{twice[0]}` is given twice.")
        return node

    def _check_unquoted(self, event: Any, tag: str, key: Any, place: str) -> None:
        remedy, end = "Put quotes around the whole text", event.end_mark.index
        if event.tag and event.tag.startswith("!"):
            raise LabError(f"{place}: YAML takes {event.tag} for a tag. {remedy}.")
        if event.anchor and f"*{event.anchor}" not in self.text:
            raise LabError(f"{place}: YAML takes &{event.anchor} for an anchor. {remedy}.")
        if isinstance(key, yaml.ScalarNode) and not event.value and ":" not in self.text[key.end_mark.index : end]:
            raise LabError(f"{place}: YAML ends the text at the comma before {key.value!r}. {remedy}.")
        is_argument = any("arg" in name.lower() for name in self.keys)
        if not is_argument and (getattr(key, "value", None) in _NAMES or not tag.endswith((":str", ":null"))):
            return
        message = f"{place}: YAML takes # and what follows for a comment. {remedy}, or start a comment with '  # '."
        indent = key.start_mark.column + 1 if isinstance(key, yaml.ScalarNode) else event.start_mark.column
        # After two spaces a word is most likely a comment, and a number most likely not.
        lost = rf" #\S| +#\d| *\n {{{indent},}}#\d" if event.value else r" +#\S"
        if re.compile(lost).match(self.text, end):
            raise LabError(message)
        if event.value and re.compile(rf" # | +#\S| *\n {{{indent},}}#\S").match(self.text, end):
            warnings.warn(message, stacklevel=2)


def parse_yaml(text: str, path: Path) -> Any:
    try:
        return YamlReader(text, path).get_single_data()
    except LabError:
        raise
    except Exception as error:  # an impossible date or number raises whatever Python does
        raise LabError(f"{path} is not valid YAML: {error}") from None
