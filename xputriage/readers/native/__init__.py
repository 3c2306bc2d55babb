"""The logs and reports of lit, CTest and GoogleTest, which run native programs.

Only the cheap signs are here, as every log and report is asked for them.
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
# A log without this holds no run of theirs.
CUE = "|".join((_LIT_RESULT, *map(escape, _CUES)))
_ELEMENT = re.compile(r"<(testsuites?|testcase)((?:\s+[\w:]+=\"[^\"]*\")*)\s*/?>")
_ATTRIBUTE = re.compile(r'([\w:]+)="([^"]*)"')
_LIT_SUITE = {"name", "tests", "failures", "skipped"}


def writer_of(head: str) -> str:
    """Return the runner whose JUnit starts so, or nothing. None of them signs its reports."""
    first: dict[str, dict[str, str]] = {}
    for found in _ELEMENT.finditer(head):
        first.setdefault(found[1], dict(_ATTRIBUTE.findall(found[2])))
        if found[1] == "testcase":
            break
    outer, suite, case = (first.get(tag, {}) for tag in ("testsuites", "testsuite", "testcase"))
    status, classname = case.get("status"), case.get("classname", "")
    # Abseil's tests for Python have the same attributes, with a module in the classname.
    is_gtests = "result" in case and classname == suite.get("name") and "." not in classname
    if outer.get("name") == "AllTests" or (is_gtests and status in ("run", "notrun")):
        return "gtest"
    if status in ("run", "fail", "notrun", "disabled") and classname == case.get("name"):
        return "ctest"
    is_lits = "testsuites" in first and outer.keys() <= {"time"}
    is_lits = is_lits and suite.keys() - {"time"} == _LIT_SUITE and len(case) == 3
    return "lit" if is_lits and classname.startswith(f"{suite['name']}.") else ""
