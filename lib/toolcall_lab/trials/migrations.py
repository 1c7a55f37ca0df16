"""Bring a line that an earlier release stored up to today's format. The file itself is never changed."""

import sys
from pathlib import Path

from toolcall_lab.errors import LabError
from toolcall_lab.records import Json

FORMAT = 2
_LONGEST_OPENING = 8  # tokens


def upgraded(fields: Json, file: Path) -> Json:
    """The fields of a trial in today's format, from those of one line of a file."""
    version = fields.pop("format")
    if version > FORMAT:
        raise LabError(f"{file} has format {version}; this release reads up to {FORMAT}. Upgrade toolcall-lab.")
    if version == 1:
        return _from_format_1(fields, file.name)
    return fields


def _from_format_1(fields: Json, file_name: str) -> Json:
    """Format 1 did not say which run or experiment made a trial, or that it was only an opening."""
    fields["run"] = sys.intern(file_name.partition(".")[0])  # each run wrote a file of its own
    if fields["case"].get("suite") == "diagnosis":
        fields["experiment"] = "diagnosis"
    if fields.get("kind", "sample") == "sample" and _is_opening(fields):
        fields["kind"] = "opening"
    return fields


def _is_opening(fields: Json) -> bool:
    """The plans drew openings as one step of a few tokens, and `diagnose` as a single token."""
    setup = fields["setup"]
    tokens = setup.get("options", {}).get("num_predict", 0)
    if fields.get("experiment") == "diagnosis":
        return tokens == 1
    return setup.get("max_steps") == 1 and 0 < tokens <= _LONGEST_OPENING
