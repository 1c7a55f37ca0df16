"""The part of old_guard.py that runs with release 0.1 of the kit. It reads its job from standard input."""

import json
import sys

from toolcall_lab.suites.table_tools import DomainSuite, table_tool

import toolcall_lab as lab

if __name__ == "__main__":
    job = json.load(sys.stdin)
    tools = [table_tool(**tool) for tool in job["tools"]]
    suite = DomainSuite(job["cases"], tools, job["suite"])
    setup = lab.Setup(**job["setup"], guard="default")
    lab.run(setup, suite, repeats=1, host=job["host"], store=job["store"], timeout=3600)
