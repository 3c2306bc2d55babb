"""The logs and reports of lit, CTest and GoogleTest, which run native programs.

Only the cheap signs are here, as every log and report is asked for them.
"""

import re

from xputriage.inputs.discovery.files import Source
from xputriage.support.patterns import Pattern, escape

RUNNERS = ("lit", "ctest", "gtest")

# No colour code falls inside any of them.
_CUES = (
    *("-- Testing: ", " Tests ("),
    *("Test project ", "...***", "% tests passed", "following tests FAILED"),
    *("Running main() from ", "[==========]", "[ RUN      ]", "[  FAILED  ]"),
)
_LIT_RESULT = r" :: .+ \(\d+ of \d"
_CUE = Pattern("|".join((_LIT_RESULT, *map(escape, _CUES))), exact=True)
_ELEMENT = re.compile(r"<(testsuites?|testcase)((?:\s+[\w:]+=\"[^\"]*\")*)\s*/?>")
_ATTRIBUTE = re.compile(r'([\w:]+)="([^"]*)"')
_LIT_SUITE = {"name", "tests", "failures", "skipped"}


def may_be_in(log: Source) -> bool:
    overlap = b""
    for chunk in log.chunks():
        # A wide encoding spells its ASCII between NULs.
        data = overlap + (chunk.replace(b"\0", b"") if 0 in chunk else chunk)
        if _CUE.search(data):
            return True
        overlap = data[-1100:]
    return False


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
