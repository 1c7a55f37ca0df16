"""Reads a user's YAML, and refuses a file that would be huge in memory or would silently lose part of a text."""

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
_CHARACTERS_PER_VALUE = 100  # a long text counts as several values
_KEYS_WITHOUT_PROSE = ("id", "family", "kind", "split", "expect_tool", "notebook", "model", "template")
_ADVICE = "Put quotes around the whole text"


def parse_yaml(text: str, path: Path) -> Any:
    """Returns the value of a user's YAML text. An error names `path`, which is where the text came from."""
    try:
        return YamlReader(text, path).get_single_data()
    except LabError:
        raise
    except Exception as error:  # an impossible date or number raises whatever Python does
        raise LabError(f"{path} is not valid YAML: {error}") from None


class YamlReader(yaml.SafeLoader):
    """This is PyYAML's safe loader, with a check on each node as it is read."""

    def __init__(self, text: str, path: Path, limit: int = MAX_YAML_VALUES) -> None:
        super().__init__(text)
        self.text = text
        self.path = path
        self.limit = limit
        self.size = 0  # the number of values so far, with each alias spelt out
        self.node_sizes: dict[yaml.Node, int] = {}
        self.enclosing_keys: list[str] = []
        if len(text) > limit:
            self._check_number_of_values()

    def _check_number_of_values(self) -> None:
        """Refuses a long file early. libyaml counts thirty times as fast as `compose_node` can."""
        events = yaml.parse(self.text, yaml.CSafeLoader)
        values = (event for event in events if isinstance(event, yaml.NodeEvent))
        with suppress(yaml.YAMLError):  # the real reading reports it
            if any(islice(values, self.limit, None)):
                raise LabError(f"{self.path} has more than the limit of {self.limit:,} values.")

    def compose_node(self, parent: Any, key: Any) -> Any:
        """PyYAML calls this method for each node. `key` is the node of its key, if it is a value in a mapping."""
        event = self.peek_event()
        place = f"{self.path}, line {event.start_mark.line + 1}"
        size_before = self.size

        self.enclosing_keys.append(key.value if isinstance(key, yaml.ScalarNode) else "")
        node: Any = super().compose_node(parent, key)
        self.enclosing_keys.pop()

        if isinstance(event, yaml.AliasEvent):
            self.size += self.node_sizes.get(node, self.limit)  # it has no size yet if it holds this alias itself
        else:
            self.size += 1 + len(getattr(event, "value", "")) // _CHARACTERS_PER_VALUE
            self.node_sizes[node] = self.size - size_before
        if self.size > self.limit:
            raise LabError(f"{place}: with its aliases spelt out, it has more than the limit of {self.limit:,} values.")

        if isinstance(event, yaml.MappingStartEvent):
            _check_for_repeated_keys(node, place)
        elif isinstance(event, yaml.ScalarEvent) and not event.style:
            self._check_for_punctuation(event, key, place)
            if self._may_be_prose(node, key):
                self._check_for_comment(event, key, place)
        return node

    def _check_for_punctuation(self, event: Any, key: Any, place: str) -> None:
        """Refuses an unquoted text in which YAML takes `!`, `&` or a comma for its own syntax."""
        if event.tag and event.tag.startswith("!"):
            raise LabError(f"{place}: YAML takes {event.tag} for a tag. {_ADVICE}.")
        if event.anchor and f"*{event.anchor}" not in self.text:
            raise LabError(f"{place}: YAML takes &{event.anchor} for an anchor. {_ADVICE}.")
        if isinstance(key, yaml.ScalarNode) and not event.value:
            # In {prompt: Hello, world}, "world" is a key with neither a colon nor a value.
            after_key = self.text[key.end_mark.index : event.end_mark.index]
            if ":" not in after_key:
                raise LabError(f"{place}: YAML ends the text at the comma before {key.value!r}. {_ADVICE}.")

    def _may_be_prose(self, node: Any, key: Any) -> bool:
        """Says whether an unquoted value may be free text, as a tool's argument always may."""
        if any("arg" in name.lower() for name in self.enclosing_keys):
            return True
        if getattr(key, "value", None) in _KEYS_WITHOUT_PROSE:
            return False
        return node.tag.endswith((":str", ":null"))

    def _check_for_comment(self, event: Any, key: Any, place: str) -> None:
        """Refuses `Where is order #12?`, which YAML cuts short at the #. It only warns where that may be meant."""

        def is_followed_by(pattern: str) -> bool:
            return bool(re.compile(pattern).match(self.text, event.end_mark.index))

        if isinstance(key, yaml.ScalarNode):
            indent = key.start_mark.column + 1
        else:
            indent = event.start_mark.column
        continued_line = rf" *\n {{{indent},}}"

        message = f"{place}: YAML takes # and what follows for a comment. {_ADVICE}, or start a comment with '  # '."
        if not event.value:
            if is_followed_by(r" +#\S"):
                raise LabError(message)
        # After two spaces a word is most likely a comment, and a number most likely not.
        elif is_followed_by(rf" #\S| +#\d|{continued_line}#\d"):
            raise LabError(message)
        elif is_followed_by(rf" # | +#\S|{continued_line}#\S"):
            warnings.warn(message, stacklevel=2)


def _check_for_repeated_keys(mapping: yaml.MappingNode, place: str) -> None:
    """Refuses a key that is given twice, of which PyYAML would silently keep the last value."""
    keys = [key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)]
    counts = Counter(key.value for key in keys if not key.tag.endswith(":merge"))
    for name, count in counts.items():
        if count > 1:
            raise LabError(f"{place}: `{name}` is given twice.")
