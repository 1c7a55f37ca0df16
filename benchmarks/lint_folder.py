"""Lint every Jinja template in some folders, and print the counts that docs/diagnose.md gives."""

import argparse
from collections import Counter
from pathlib import Path

import toolcall_lab as lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--glob", default="*.jinja", help="which of their files to take")
    parser.add_argument("--each", action="store_true", help="also print each finding")
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for path in sorted(path for folder in arguments.folders for path in folder.glob(arguments.glob)):
        template = lab.template(path)
        findings = lab.lint(template)
        counts.update(f"{each.severity}s: {each.rule}" for each in findings)
        counts["templates"] += 1
        counts["templates with an error"] += any(each.severity == "error" for each in findings)
        counts["templates that --repair changes"] += lab.repair_template(template) is not template
        for each in findings if arguments.each else ():
            print(f"{path.name}: {each.severity}: {each.rule}: {each.message}")
    for name, count in sorted(counts.items()):
        print(f"{count:4}  {name}")


if __name__ == "__main__":
    main()
