"""Write trials as JUnit XML, which CI servers show: a test suite for each setup, and a test case for each case."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from toolcall_lab import output_files
from toolcall_lab.analysis.escaping import printable
from toolcall_lab.analysis.transcripts import transcript
from toolcall_lab.gate.outcome import Check

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(trials: pd.DataFrame, checks: Sequence[Check], path: str | Path) -> None:
    """A case fails if any of its trials does. The gate's own findings are each suite's output."""
    root = Element("testsuites", name="toolcall-lab")
    for label, of_setup in trials.groupby("setup", sort=False):
        suite = SubElement(root, "testsuite", name=printable(str(label)))
        for name, rows in of_setup.groupby("case", sort=False):
            suite.append(_test_case(str(label), str(name), rows))
        _add_counts(suite)
        SubElement(suite, "system-out").text = printable("\n".join(str(each) for each in checks if each.setup == label))
    _add_counts(root)
    indent(root)
    output_files.write_file(Path(path).expanduser(), tostring(root, encoding="utf-8", xml_declaration=True))


def _test_case(label: str, name: str, rows: pd.DataFrame) -> Element:
    seconds = f"{rows['seconds'].sum():.3f}"
    case = Element("testcase", classname=printable(label), name=printable(name), time=seconds)
    failed = rows[~rows["passed"].fillna(True)]
    if rows["control"].any():
        SubElement(case, "skipped", message="A control asks the bare model, and is not scored.")
    elif len(failed):
        message = f"{len(failed)} of {len(rows)} trials failed: {', '.join(failed['reason'].unique())}"
        failure = SubElement(case, "failure", message=message, type=failed["reason"].iloc[0])
        failure.text = printable(transcript(failed.iloc[0]).text)
    elif rows["error"].notna().any():
        SubElement(case, "error", message=printable(rows["error"].dropna().iloc[0]))
    elif rows["unjudged"].notna().any():
        SubElement(case, "skipped", message=f"Not judged: {rows['unjudged'].dropna().iloc[0]}")
    return case


def _add_counts(element: Element) -> None:
    element.set("tests", str(len(element.findall(".//testcase"))))
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
