"""Reads YAML as the JSON that its writer meant. YAML's own reading would turn `no` into false and `007` into 7."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from toolcall_lab.errors import LabError
from toolcall_lab.files.yaml_reader import YamlReader

_JSON_NUMBER = r"-?(0|[1-9]\d{,99})(\.\d+)?(e[-+]?\d+)?"  # 8 and -1.5e3, but not 007 or 1:30
_JSON_LITERAL = re.compile(rf"true|false|null|{_JSON_NUMBER}", re.ASCII)


def parse_yaml_as_json(text: str, path: Path) -> Any:
    """Returns the value of a user's YAML text. An error names `path`, which is where the text came from."""
    try:
        root = YamlReader(text, path).get_single_node()
        return json_value(root, path, as_text=False) if root else None
    except (yaml.YAMLError, RecursionError) as error:
        raise LabError(f"{path} is not valid YAML: {error}") from None


def json_value(node: yaml.Node, path: Path, as_text: bool) -> Any:
    """Returns a node's value. Within an object, what JSON would take for a literal is one."""
    if isinstance(node, yaml.MappingNode):
        nodes = children(node, path)
        is_string_schema = "type" in nodes and nodes["type"].value == "string"  # whose enum of 10115 means "10115"
        texts = {"enum", "const"} if is_string_schema else set()
        return {key: json_value(child, path, as_text=key in texts) for key, child in nodes.items()}
    if isinstance(node, yaml.SequenceNode):
        return [json_value(child, path, as_text) for child in node.value]
    is_quoted = getattr(node, "style", None)
    if as_text or is_quoted:
        return node.value
    if node.value in ("~", ""):
        return None
    if _JSON_LITERAL.fullmatch(node.value.lower()):
        return json.loads(node.value.lower())
    return node.value


def children(node: yaml.MappingNode, path: Path) -> dict[str, yaml.Node]:
    """Returns the nodes of a mapping by their keys."""
    yaml.constructor.SafeConstructor().flatten_mapping(node)  # applies "<<", and puts the node's own keys last
    if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
        raise LabError(f"{path}, line {node.start_mark.line + 1}: put quotes around text that opens with a brace.")
    return {key.value: child for key, child in node.value}
