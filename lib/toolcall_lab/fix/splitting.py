"""Divide a suite into dev cases, which choose a winner, and held-out cases, which test it once.

A family is a group of cases that paraphrase one request. It is never divided, or the test would not be unseen.
"""

from collections.abc import Sequence
from itertools import chain, zip_longest

from toolcall_lab.cases.suite import Suite
from toolcall_lab.errors import LabError
from toolcall_lab.records import Case, digest

MAX_DEV = 30
MAX_HELD_OUT = 200


def split(suite: Suite) -> tuple[Suite, Suite]:
    """Return the dev cases, one of each family, and the held-out cases."""
    cases = [case for case in suite if not case.control]
    if {case.split for case in cases} <= {"dev", ""}:
        held_out_families = _half_of_the_families(cases)
    else:
        held_out_families = _families_marked_test(cases, suite.name)
    dev = [case for case in cases if _family(case) not in held_out_families]
    held_out = [case for case in cases if _family(case) in held_out_families]
    for part in (dev, held_out):
        if len({case.needs_call for case in part}) < 2:
            raise LabError(
                f"{suite.name} is too small to choose on one part and test on another. Each part needs cases with a "
                "call and without: at least two families of each kind in all, and ten for a clear result."
            )
    return _balanced(_one_per_family(suite.having(dev)), MAX_DEV), _balanced(suite.having(held_out), MAX_HELD_OUT)


def _family(case: Case) -> str:
    return case.family or case.prompt


def _half_of_the_families(cases: Sequence[Case]) -> set[str]:
    """Draw every second family of those that need a call, and every second one of the rest."""
    needs_call = {_family(case): case.needs_call for case in cases}
    shuffled = sorted(needs_call, key=digest)
    with_call = [family for family in shuffled if needs_call[family]]
    without_call = [family for family in shuffled if not needs_call[family]]
    return {*with_call[1::2], *without_call[1::2]}


def _families_marked_test(cases: Sequence[Case], suite_name: str) -> set[str]:
    marks = {case.split for case in cases}
    if marks != {"dev", "test"}:
        raise LabError(
            f"The cases of {suite_name} have the splits {sorted(marks)}. Mark each dev or test, with some of both: "
            "test cases are never searched."
        )
    test_families = {_family(case) for case in cases if case.split == "test"}
    for case in cases:
        if case.split == "dev" and _family(case) in test_families:
            raise LabError(
                f"The family {_family(case)!r} has both dev and test cases, so its test ones are not unseen."
            )
    return test_families


def _one_per_family(suite: Suite) -> Suite:
    """Keep one case of each family, or one of each kind where a family has cases with a call and without."""
    by_kind = [case.model_copy(update={"family": f"{case.family or case.id} {case.needs_call}"}) for case in suite]
    return suite.where(id=[case.id for case in suite.having(by_kind).one_per_family()])


def _balanced(suite: Suite, size: int) -> Suite:
    """Draw a fixed sample in which cases with a call and without take turns, since the score needs both."""
    shuffled = sorted(suite, key=lambda case: digest([0, case.id]))
    with_call = [case.id for case in shuffled if case.needs_call]
    without_call = [case.id for case in shuffled if not case.needs_call]
    in_turn = [case_id for case_id in chain(*zip_longest(with_call, without_call)) if case_id]
    return suite.where(id=in_turn[:size])
