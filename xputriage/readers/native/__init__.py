"""Reads the logs and reports of lit, CTest and GoogleTest, which run native programs.

This module has only the cheap checks, since every log and report goes through them.
"""

import re

from xputriage.util.patterns import escape

RUNNERS = ("lit", "ctest", "gtest")

# No colour code falls inside any of them.
_CUES = (
    *("-- Testing: ", " Tests ("),
    *("Test project ", "...***", "% tests passed", "following tests FAILED"),
    *("Running main() from ", "[==========]", "[ RUN      ]", "[  FAILED  ]"),
)
_LIT_RESULT = r" :: .+ \(\d+ of \d"
# A log that does not match this holds no native run.
CUE = "|".join((_LIT_RESULT, *map(escape, _CUES)))
_ELEMENT = re.compile(r"<(testsuites?|testcase)((?:\s+[\w:]+=\"[^\"]*\")*)\s*/?>")
_ATTRIBUTE = re.compile(r'([\w:]+)="([^"]*)"')
_LIT_SUITE_ATTRIBUTES = {"name", "tests", "failures", "skipped"}


def identify_runner(head: str) -> str:
    """Return the runner whose JUnit starts so, or "". None of them signs its reports."""
    first: dict[str, dict[str, str]] = {}
    for element in _ELEMENT.finditer(head):
        first.setdefault(element[1], dict(_ATTRIBUTE.findall(element[2])))
        if element[1] == "testcase":
            break
    root, suite, case = (first.get(tag, {}) for tag in ("testsuites", "testsuite", "testcase"))
    status = case.get("status")
    classname = case.get("classname", "")
    # Abseil's tests for Python have the same attributes, with a module in the classname.
    is_gtest_case = "result" in case and classname == suite.get("name") and "." not in classname
    if root.get("name") == "AllTests" or (is_gtest_case and status in ("run", "notrun")):
        return "gtest"
    if status in ("run", "fail", "notrun", "disabled") and classname == case.get("name"):
        return "ctest"
    is_lit_root = "testsuites" in first and root.keys() <= {"time"}
    is_lit_suite = suite.keys() - {"time"} == _LIT_SUITE_ATTRIBUTES
    is_lit_case = len(case) == 3 and classname.startswith(f"{suite.get('name')}.")
    if is_lit_root and is_lit_suite and is_lit_case:
        return "lit"
    return ""


def is_failure_to_start(skip_reason: str) -> bool:
    """Return whether a skip of CTest's is for a missing program or fixture, which fails the run."""
    return bool(skip_reason) and not skip_reason.startswith(("SKIP_", "Disabled"))
