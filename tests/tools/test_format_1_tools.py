"""format-1-tools.txt lists the built-in tools as they are. Run this file as a script to renew its hashes."""

import re

import toolcall_lab as lab
from toolcall_lab.tools.fingerprints import FORMAT_1_TOOLS, fingerprint


def with_current_hashes(listing):
    tools = {}
    for suite in ("classic", "everyday", "research"):
        tools |= lab.suite(suite).tools

    def renewed(line):
        return f"{fingerprint(tools[line['name']])} {line['name']}"

    return re.sub(r"^[0-9a-f]{32} (?P<name>.+)$", renewed, listing, flags=re.MULTILINE)


def test_each_listed_tool_has_its_listed_fingerprint():
    listing = FORMAT_1_TOOLS.read_text()
    assert listing == with_current_hashes(listing), f"A built-in tool has changed. {FORMAT_1_TOOLS} says what to do."


if __name__ == "__main__":
    FORMAT_1_TOOLS.write_text(with_current_hashes(FORMAT_1_TOOLS.read_text()))
