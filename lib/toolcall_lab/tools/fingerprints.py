"""A fingerprint is a hash of a tool's source and data. It goes into the key under which a trial is stored, so that a
changed tool is never credited with its old trials.

It follows what the code names: helpers, constants, attributes and data files. It cannot see what a tool
gets from elsewhere while it runs, such as a web service's answer.
"""

import hashlib
import inspect
import os
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path, PurePath
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from langchain_core.tools import BaseTool

from toolcall_lab.records import digest
from toolcall_lab.tools.declared import DeclaredTool

DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".csv", ".tsv", ".xlsx", ".parquet", ".db", ".sqlite", ".sqlite3")
_KIT = Path(__file__).parent.parent
_LIBRARY_FOLDERS = (str(_KIT), sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
# Built-in tools with these fingerprints stay out of keys. The file says why, and how to update it.
FORMAT_1_TOOLS = Path(__file__).with_name("format-1-tools.txt")
_AS_IN_FORMAT_1 = set(re.findall(r"^[0-9a-f]{32}", FORMAT_1_TOOLS.read_text(), re.MULTILINE))


def fingerprints(tools: Mapping[str, BaseTool]) -> dict[str, str]:
    """Return the fingerprints that belong in a trial's key. A tool that is only a schema is in its case already."""
    hashes = {name: fingerprint(tool) for name, tool in tools.items() if not isinstance(tool, DeclaredTool)}
    return {name: value for name, value in hashes.items() if value not in _AS_IN_FORMAT_1}


def fingerprint(tool: BaseTool) -> str:
    """Return a hash of everything that the tool's code can be seen to depend on."""
    functions = [getattr(tool, name, None) for name in ("function", "func", "coroutine")]
    roots = [function for function in functions if function] or [tool]  # a subclass of BaseTool has none of them
    own_module = getattr(roots[0], "__module__", "")
    return digest(_Reader(own_module).read(roots))


class _Reader:
    """Turns code and data into plain lists and text. Installed libraries are only named, but for the tool's module."""

    def __init__(self, own_module: str) -> None:
        self._own_module = own_module  # the one that defines the tool
        self._folders = [Path.cwd()]  # where a relative file name may point
        self._seen: dict[int, Any] = {}  # holding each object keeps its id from being reused

    def read(self, value: Any) -> Any:
        """Describe any value. An object that is met twice is described once, so a cycle ends."""
        if isinstance(value, str | PurePath):
            return [str(value), *self._data_files(str(value))]
        if value is None or isinstance(value, int | float | bytes):
            return repr(value)
        if isinstance(value, tuple):
            return [self.read(item) for item in value]
        if id(value) in self._seen:
            return "seen"
        self._seen[id(value)] = value
        return self._read_object(value)

    def _read_object(self, value: Any) -> Any:
        match value:
            case dict():
                return [self.read(item) for item in list(value.items())]
            case list():
                return [self.read(item) for item in value]
            case set() | frozenset():
                return sorted(repr(self.read(item)) for item in value)
            case re.Pattern():
                return self.read((value.pattern, value.flags))
            case FunctionType():
                return self._read_function(value)
            case MethodType():
                return self.read((value.__func__, value.__self__))
            case partial():
                return self.read((value.func, value.args, value.keywords))
            case property():
                return self.read(value.fget)
            case ModuleType() | type():
                return self._read_namespace(value)
        if inspect.getattr_static(value, "__wrapped__", None):  # such as a cache or a static method
            return self.read(value.__wrapped__)
        if isinstance(value, BaseTool) or self._is_followed(type(value)):
            return self._read_instance(value)
        return _hash_of_pickle(value)

    def _read_function(self, function: FunctionType) -> Any:
        """Describe a function by its source, the data files that it names, and the values that it uses."""
        empty_cell = CellType()
        enclosed = [cell.cell_contents for cell in function.__closure__ or () if cell != empty_cell]
        if not self._is_followed(function):  # a library's decorator may enclose the user's function
            return [function.__qualname__, self.read([each for each in enclosed if callable(each)])]

        code = function.__code__
        self._folders.append(Path(code.co_filename).parent)
        names: set[str] = set()
        files = []
        for part in _code_objects(code):
            names.update(part.co_names)
            for constant in part.co_consts:
                if isinstance(constant, str):
                    files += self._data_files(constant)
        names.discard("__file__")  # a project may be moved
        used_globals = {name: function.__globals__[name] for name in sorted(names) if name in function.__globals__}
        defaults = (function.__defaults__, function.__kwdefaults__)
        return [_source(code), files, self.read((defaults, enclosed, used_globals))]

    def _read_namespace(self, namespace: ModuleType | type) -> Any:
        if not self._is_followed(namespace):
            return namespace.__name__
        members = {name: member for name, member in vars(namespace).items() if not _is_bookkeeping(name, member)}
        return self.read((members, getattr(namespace, "__bases__", ())))

    def _read_instance(self, instance: Any) -> Any:
        """Describe an object by its class and its attributes, but for those that the class lists as `_never_read`."""
        kind = type(instance)
        left_out = getattr(kind, "_never_read", ())
        attributes = {name: value for name, value in getattr(instance, "__dict__", {}).items() if name not in left_out}
        slots = {name: getattr(instance, name, None) for name in getattr(kind, "__slots__", ())}
        private = getattr(instance, "__pydantic_private__", None)
        return self.read((kind, attributes, slots, private))

    def _is_followed(self, definition: FunctionType | ModuleType | type) -> bool:
        """Tell whether to look inside a definition: one in the tool's module, or anywhere outside the libraries."""
        if isinstance(definition, FunctionType):
            module = definition.__module__
            file = definition.__code__.co_filename
        else:
            module = getattr(definition, "__module__", definition.__name__)
            file = _file_of(module)
        return module == self._own_module or not file.startswith((*_LIBRARY_FOLDERS, "<frozen", "<built-in"))

    def _data_files(self, name: str) -> list[str]:
        """List the hashes of the data files that this text may name."""
        if not name.lower().endswith(DATA_SUFFIXES):
            return []
        hashes = []
        for path in dict.fromkeys(os.path.abspath(folder / name) for folder in self._folders):
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
        return hashes


def _file_of(module_name: str) -> str:
    """Return a module's file name, or "" for one that was not imported, such as a file of tools or a notebook."""
    if module_name.partition(".")[0] in sys.stdlib_module_names:
        return "<built-in>"
    return getattr(sys.modules.get(module_name), "__file__", None) or ""


def _is_bookkeeping(name: str, member: Any) -> bool:
    """Tell whether Python or a library put this member in a class or module, as with `__file__` and `_abc_impl`."""
    return name.startswith(("__", "_abc_")) and not isinstance(member, FunctionType)


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _source(code: CodeType) -> str:
    """Return a function's source, or its constants and bytecode if it was typed at a prompt or generated."""
    try:
        return inspect.getsource(code)
    except OSError:
        constants = []
        instructions = []
        for part in _code_objects(code):
            constants += [each for each in part.co_consts if not isinstance(each, CodeType)]
            instructions.append((part.co_code, part.co_names))
        return repr([constants, instructions])


def _hash_of_pickle(value: Any) -> str:
    """Hash a library's object, such as a DataFrame. Of a connection or a client, only the type can be told."""
    hashed = hashlib.sha256()
    try:
        pickle.dump(value, SimpleNamespace(write=hashed.update), protocol=4)
    except Exception:
        return type(value).__name__
    return hashed.hexdigest()
