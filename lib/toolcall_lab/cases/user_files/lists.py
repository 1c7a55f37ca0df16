"""Read the rows of a file that lists cases as objects: JSON Lines, JSON or YAML."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.backends.protocols.exchange import is_exchange
from toolcall_lab.cases.suite import TAG_PREFIX
from toolcall_lab.cases.user_files.columns import GATE_COLUMNS, Row, as_list, column_name
from toolcall_lab.cases.user_files.log_forms import in_plain_form
from toolcall_lab.errors import LabError
from toolcall_lab.files.json_reader import parse_json, parse_json_with_lines
from toolcall_lab.files.yaml_reader import YamlReader
from toolcall_lab.files.yaml_values import children, json_value
from toolcall_lab.records import Json

MAX_YAML_VALUES = 1_000_000  # once the file's aliases are spelt out


def json_lines_rows(text: str, path: Path) -> Iterator[Row]:
    """Yield a row for each line that is not blank."""
    for number, line in enumerate(text.split("\n"), 1):
        place = f"{path}, line {number}"
        if not line.strip():
            continue
        try:
            entry = parse_json(line, place)
        except LabError as error:
            if any(f'"{name}"' in line for name in GATE_COLUMNS):
                raise
            yield Row(place, [], problem=str(error))
        else:
            yield _row(place, entry)


def json_rows(text: str, path: Path) -> Iterator[Row]:
    """Yield a row for each entry of a JSON list."""
    entries, line_of = parse_json_with_lines(text, path)
    for number, entry in enumerate(as_list(entries), 1):
        yield _row(f"{path}, line {line_of(entry)}, entry {number}", entry)


def yaml_rows(text: str, path: Path) -> Iterator[Row]:
    """Yield a row for each entry of a YAML list.

    YAML's own reading would turn `no` into false and `007` into 7, so this reads the nodes of its syntax tree.
    """
    try:
        root = YamlReader(text, path, MAX_YAML_VALUES).get_single_node()
        if isinstance(root, yaml.MappingNode):
            root = children(root, path).get("cases")
        if not isinstance(root, yaml.SequenceNode):
            raise LabError(f"{path} must hold a list of cases, at the top or under `cases`.")
        for node in root.value:
            entry = _yaml_fields(node, path) if isinstance(node, yaml.MappingNode) else None
            yield _row(f"{path}, line {node.start_mark.line + 1}", entry)
    except (yaml.YAMLError, RecursionError) as error:
        raise LabError(f"{path} is not valid YAML: {error}") from None


def _row(place: str, entry: Any) -> Row:
    """Make a row of an object. Each key of its `tags` object becomes a column, as `tag_NAME` would be."""
    if not isinstance(entry, dict):
        return Row(place, [], problem=f"{place} is not a set of named fields, such as prompt and expect_tool.")
    try:
        fields = in_plain_form(entry)
    except LabError as error:
        if not GATE_COLUMNS.isdisjoint(entry):
            raise LabError(f"{place}: {error}") from None
        return Row(place, [], problem=f"{place}: {error}")
    cells = []
    for key, value in fields.items():
        name = column_name(key)
        if name == "tags" and isinstance(value, dict):
            cells += [(column_name(TAG_PREFIX + tag), value[tag]) for tag in value]
        else:
            cells.append((name, value))
    return Row(place, cells, is_recorded=is_exchange(entry))


def _yaml_fields(mapping: yaml.MappingNode, path: Path) -> Json:
    """Read the fields of a case, or its tags. Their values stay text, as in a table."""
    fields: Json = {}
    for key, node in children(mapping, path).items():
        if node.tag.endswith("null") and key != "prompt":  # a prompt may be the word "null"
            fields[key] = None
        elif column_name(key) == "tags" and isinstance(node, yaml.MappingNode):
            fields[key] = _yaml_fields(node, path)
        else:
            fields[key] = json_value(node, path, as_text=True)
    return fields
