"""The files that the kit reads and keeps: a user's, within a limit; .env; and the cache."""

import json
import os
import re
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from json.decoder import JSONObject  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from pathlib import Path
from typing import Any

import yaml
from dotenv import dotenv_values, find_dotenv
from platformdirs import user_cache_path

from toolcall_lab.errors import LabError
from toolcall_lab.redaction import hide_variables

MAX_FILE_BYTES = 1_000_000
MAX_YAML_VALUES = 100_000
_PROJECT_MARKERS = (".git", "pyproject.toml")
_NAMES = ("id", "family", "kind", "split", "expect_tool", "notebook", "model", "template")  # YAML keys of no prose


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise LabError(f"{path} is larger than the limit of {limit:,} bytes.")
        return path.read_bytes()
    except OSError as error:
        raise LabError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES, encoding: str = "utf-8", remedy: str = "") -> str:
    """Without the byte-order mark or line endings that an editor may have added."""
    name = encoding.upper()
    try:
        text = read_bytes(path, limit).decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LabError(f"{path} is not {name} text (see line {line}). Save it as UTF-8{remedy}.") from None
    except (LookupError, UnicodeError):
        raise LabError(f"Cannot read {path}: {encoding!r} is not a text encoding, as cp1252 and utf-16 are.") from None
    if "\0" in text:  # as UTF-16 has, when it is read as anything else
        raise LabError(f"{path} is not {name} text: it holds zero bytes. Save it as UTF-8{remedy}.")
    if not text.strip():
        raise LabError(f"{path} is empty.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def secret(name: str) -> str:
    """Returns a variable of the environment, or else of the project's .env file, or else an empty string."""
    return os.environ.get(name, "").strip() or env_file_values().get(name, "")


def env_file_values() -> dict[str, str]:
    """Returns the variables of the nearest .env file within the project."""
    for folder in _project_folders():
        path = folder / ".env"
        if path.exists() and not path.is_dir():  # a virtual environment may have that name
            try:
                values = dotenv_values(path, encoding="utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise LabError(f"Cannot read {path} as UTF-8 text: {error}.") from None
            return {name: value.strip() for name, value in values.items() if value}
    return {}


def _project_folders() -> list[Path]:
    """Returns the working directory and, if it lies within a project, the folders from there up to its root."""
    here = Path.cwd()
    home = Path(os.path.expanduser("~")).resolve()
    folders = []
    for folder in [here, *here.parents]:
        if home.is_relative_to(folder):  # a home folder is no project, even if it is kept in git
            break
        folders.append(folder)
        if any((folder / name).exists() for name in _PROJECT_MARKERS):
            return folders
    return [here]


def hide_env_file() -> None:
    """Treats the keys of the nearest .env as secrets, even outside the project: a user's code may have loaded it."""
    with suppress(OSError):
        hide_variables(dotenv_values(find_dotenv(usecwd=True), encoding="latin-1"))


def cache_folder() -> Path:
    folder = Path(os.environ.get("TOOLCALL_LAB_CACHE") or user_cache_path("toolcall-lab")).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


class RepeatedKey(ValueError):
    """A JSON object gives one key twice. Python's own reader would silently keep the last value."""


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Returns the pairs of a JSON object as a dict, and refuses a key that is given twice."""
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise RepeatedKey(f"`{name}` is given twice")
        fields[name] = value
    return fields


def parse_json(text: str, place: object, decoder: json.JSONDecoder | None = None) -> Any:
    """Returns the value of a user's JSON text. An error names `place`, which says where the text came from."""
    decoder = decoder or json.JSONDecoder(object_pairs_hook=without_repeats)
    try:
        return decoder.decode(text)
    except LabError:
        raise
    except RepeatedKey as error:
        raise LabError(f"{place}: {error}.") from None
    except (ValueError, RecursionError) as error:
        raise LabError(f"{place} is not JSON: {error}.") from None


def parse_json_with_lines(text: str, path: Path) -> tuple[Any, Callable[[Any], int]]:
    """Returns the value, and a function that gives the line on which one of its objects opens."""
    starts, breaks = {}, [found.start() for found in re.finditer("\n", text)]

    def line_at(position: int) -> int:
        return bisect_left(breaks, position) + 1

    def parse_object(text_and_start: tuple[str, int], *rest: Any) -> Any:
        start = text_and_start[1]
        try:
            parsed = JSONObject(text_and_start, *rest)
        except RepeatedKey as error:
            raise LabError(f"{path}, line {line_at(start)}: {error}.") from None
        starts[id(parsed[0])] = start
        return parsed

    decoder: Any = json.JSONDecoder(object_pairs_hook=without_repeats)
    decoder.parse_object = parse_object
    decoder.scan_once = py_make_scanner(decoder)  # the C scanner takes no hook that is told a position
    return parse_json(text, path, decoder), lambda value: line_at(starts.get(id(value), 0))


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
