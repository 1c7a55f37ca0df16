"""The `lint` command, which finds defects in a chat template, and can write a repaired copy."""

import argparse
import json
import sys
from pathlib import Path
from typing import TextIO

import toolcall_lab as lab
from toolcall_lab import output_files
from toolcall_lab.errors import LabError
from toolcall_lab.records import JINJA_SUFFIXES, Template


def lint(arguments: argparse.Namespace, out: TextIO) -> int:
    """Print the findings, and return 1 if any of them is an error."""
    template = lab.template(arguments.template, arguments.host)
    if arguments.repair:
        _check_suffix(arguments.repair, template)

    findings = lab.lint(template, arguments.model, host=arguments.host)
    if arguments.json:
        print(json.dumps({"findings": [finding.model_dump() for finding in findings]}), file=out)
    else:
        lines = [f"{finding.severity}: {finding.rule}: {finding.message}" for finding in findings]
        print("\n".join(lines) or "No findings.", file=out)

    if arguments.repair:
        repaired = lab.repair_template(template)
        if repaired is template:
            raise LabError("The template has no defect that --repair can mend, so nothing was written.")
        output_files.write_file(Path(arguments.repair).expanduser(), repaired.source)
        print(f"Wrote {arguments.repair}", file=sys.stderr)
    return 1 if any(finding.severity == "error" for finding in findings) else 0


def _check_suffix(file: str, template: Template) -> None:
    """Refuse a name under which the repaired template would be read in the wrong language."""
    is_named_as_jinja = Path(file).suffix.lower() in JINJA_SUFFIXES
    if template.language == "jinja" and not is_named_as_jinja:
        raise LabError(f"{file} would be read as a Go template. Give it a name that ends in .jinja.")
    if template.language == "go" and is_named_as_jinja:
        raise LabError(f"{file} would be read as a Jinja template. Give it a name that ends in .gotmpl.")
