"""Finds the tests of a `pytest -v -s` log whose output need not be read line by line.

What a test printed matters only if it failed or died, and such output is most of a long log.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from xputriage.model.ids import NodeId
from xputriage.readers.logs import pytest_variants as retries
from xputriage.readers.logs.crash_output import FATAL
from xputriage.readers.logs.lines import SESSION_START
from xputriage.readers.logs.node_ids import split_test
from xputriage.readers.logs.pytest_progress import LONGEST_VERDICT, MARGIN, REASON, verdict_in
from xputriage.recorder import ANNOUNCEMENT
from xputriage.util import limits
from xputriage.util.patterns import Pattern, escape

# Each line that a reader may take for more than a test's output must have one of these.
_EVENTS = (
    "^FAIL|FAILED|ERROR|RERUN|RETRY|SUB[FPSX]",
    FATAL.pattern,
    SESSION_START,
    # Headings, titles, closing lines and counts, and what wrappers add.
    r"^(?:[=!_]|-+ generated|\d+(?:/\d+)? [a-z]|no tests ran|Running \d|Ran \d)",
    f"^(?:{'|'.join(map(escape, (ANNOUNCEMENT, *retries.LINE_STARTS)))})",
    # Progress, a verdict that is final, and a test that is in no Python file.
    rf"\[gw\d|\[ *\d+(?:%|/\d+)\]$|(?:PASS|SKIPPED|XFAIL).*(?:{MARGIN})$",
    r"(?:^|\.(?:\w|[^p]\w|p[^y]|\w{3,4}))::",
)
_EVENT = Pattern("(?m)" + "|".join(_EVENTS).replace("$", r"\s*$"), exact=True)


def quiet_tests(text: str) -> Iterator[tuple[int, int, list[tuple[NodeId, str]]]]:
    """Yield the start and end of each stretch of quiet tests, and those with their verdicts.

    A test is quiet if it printed nothing of note, did not fail, and has another after it.
    """
    tests: list[tuple[NodeId, str]] = []
    data, next_event, following, first, last = b"", -1, None, 0, 0
    for (start, end), (after, after_end) in pairwise(_lines_with_ids(text)):
        verdict = ""
        if after > end + 1:
            verdict = _word_in(text[text.rfind("\n", 0, after - 1) + 1 : after][-LONGEST_VERDICT:])
        if verdict and next_event < start:
            # One byte for each character.
            spans = _EVENT.search(data := data or text.encode("ascii", "replace"), start)
            next_event = spans[0][0] if spans else len(text)
        own = (following or _begun(text[start:end])) if verdict and next_event > after_end else None
        following = own and _begun(text[after:after_end])
        if own and following:
            first, last = first if tests else start, after
            tests.append((own, verdict))
        elif tests:
            yield first, last, tests
            tests = []
    if tests:
        yield first, last, tests


def _lines_with_ids(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (place := text.find(".py::", end)) >= 0:
        yield text.rfind("\n", 0, place) + 1, (end := text.find("\n", place))


@lru_cache(maxsize=1024)
def _word_in(line: str) -> str:
    verdict = verdict_in(line.rstrip())
    return verdict[1] if verdict else ""


def _begun(line: str) -> NodeId | None:
    """Return the test that a line begins, unless the line also ends it."""
    found = split_test(line) if len(line) <= limits.LINE else None
    if not found or ("(" in found[1] and REASON.match(found[1])):
        return None
    # A path with a space may be a sentence that mentions a test.
    return None if " " in found[0][0] else found[0]
