"""Finds the tests of a `pytest -v -s` log whose output need not be read line by line.

What a test printed matters only if it failed or died, and such output is most of a long log.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, count, pairwise, repeat
from operator import contains

from xputriage.inputs.formats.logs import retries
from xputriage.inputs.formats.logs.lines import SESSION_START
from xputriage.inputs.formats.logs.node_ids import split_test
from xputriage.inputs.formats.logs.process_output import FATAL
from xputriage.inputs.formats.logs.pytest.progress import (
    LONGEST_VERDICT,
    MARGIN,
    REASON,
    verdict_in,
)
from xputriage.model.ids import NodeId
from xputriage.recorder import ANNOUNCEMENT
from xputriage.support import limits
from xputriage.support.patterns import Pattern, encode, escape

# Each line that a reader may take for more than a test's output must have one of these.
_EVENTS = (
    "^FAIL|FAILED|ERROR|RERUN|SUB[FPSX]",
    FATAL.pattern,
    SESSION_START,
    # Headings, titles, closing lines and counts, and what wrappers add.
    r"^(?:[=!_]|-+ generated|\d+(?:/\d+)? [a-z]|no tests ran|Running \d|Ran \d)",
    f"^(?:{'|'.join(map(escape, (ANNOUNCEMENT, *retries.LINE_STARTS)))})",
    # Progress, a verdict that is final, and a test that is in no Python file.
    rf"\[gw\d|\[ *\d+(?:%|/\d+)\]$|(?:PASS|SKIPPED|XFAIL).*(?:{MARGIN})$",
    r"(?:^|\.(?:\w|[^p]\w|p[^y]|\w{3,4}))::",
)
_EVENT = Pattern("(?m)" + "|".join(_EVENTS), exact=True)


def quiet_tests(lines: Sequence[str]) -> Iterator[tuple[int, int, NodeId, str]]:
    """Yield each test that printed nothing of note, did not fail, and has another after it.

    The place of its first line and that of the next test's come first, and its verdict last.
    """
    next_event, following, place = -1, None, -1
    for start, end in pairwise(compress(count(), map(contains, lines, repeat(".py::")))):
        verdict = _word_in(lines[end - 1][-LONGEST_VERDICT:]) if end - start > 1 else ""
        if not verdict:
            continue
        if next_event < start:
            next_event = _next_event(lines, start)
        if next_event <= end:
            continue
        begun = following if place == start else _begun(lines[start])
        following, place = _begun(lines[end]), end
        if begun and following and not ("(" in begun[1] and REASON.match(begun[1])):
            yield start, end, begun[0], verdict


@lru_cache(maxsize=1024)
def _word_in(line: str) -> str:
    verdict = verdict_in(line)
    return verdict[1] if verdict else ""


def _begun(line: str) -> tuple[NodeId, str] | None:
    """A path with a space may be a sentence that mentions a test."""
    found = split_test(line) if len(line) <= limits.LINE else None
    return found if found and " " not in found[0].scope else None


def _next_event(lines: Sequence[str], start: int) -> int:
    data = encode("\n".join(lines[start:]))
    spans = _EVENT.search(data)
    return start + data.count(b"\n", 0, spans[0][0]) if spans else len(lines)
