"""Learns from a log what a CI system or a launcher has put before each of its lines.

A landmark is a line that only a test runner writes. What stands before a landmark stands before
the runner's other lines too.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from itertools import islice

from xputriage.util.regex import compile_lazily

# A cue is a quick sign of a landmark. Each starts with plain text, which is fast to search for.
_SESSION_CUES = (
    r"= (?:test session starts|FAILURES|ERRORS|short test summary info) =",
    r" in [\d.]+ ?s(?:econds)?(?: \([^()\n]*\))?(?: =+)? *\n",
    r"Test session starts \(",
    r"Results \([\d.]+s\)",
    r"Fatal Python error: ",
    r"<testsuite",
    r" while loading conftest '",
)
# These are on most lines of a log and matter only for one that was cut, so the first will do.
_RESULT_CUES = (r"FAILED \S+\.py::", r"PASSED ", r"%\]\n")
CUES = frozenset(_SESSION_CUES + _RESULT_CUES)

# 1 failed, 2 passed
_COUNTS = (
    r"(?:\d{1,9} (?:x?failed|x?passed|skipped|deselected|warning|error)|no tests ran)[\w ,]{0,200}"
)
_LANDMARK = compile_lazily(
    r"(?P<prefix>.{0,200}?)(?:"
    r"(?P<opens>=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$"
    r"|Test session starts \(platform)"
    # `=== 2 passed in 0.1s ===`, `Results (0.1s):`
    rf"|(?P<closes>(?:=+ )?(?<![\d./]){_COUNTS} in [\d.]+ ?s|Results \([\d.]+s\):$)"
    r"|Ran \d+ tests? in [\d.]+s$|(?<![\w.])[.FEsxXR]*Fatal Python error: "
    r"|<\?xml |<testsuite"
    r"|\b\w+ while loading conftest '"
    # `[gw0] [ 50%] FAILED a.py::test_a`, `a.py::test_a PASSED [ 50%]`, `a.py ..F  [ 50%]`
    r"|(?:\[gw\d+\] \[[ \d]+%\] )?(?:FAILED|PASSED) \S+\.py::|[\w./\\-]+\.py::\S.* PASSED "
    r"|(?:[\w./\\-]+\.py )?(?<![\w.])[.FEsxXR]+ +\[ *\d+%\]$)"
)
# A test's id, a line of marks, pytest's `E  ` and the start of a count are no prefixes.
_PLAUSIBLE_PREFIX = compile_lazily(
    r"(?!.*(?:::|\.py |\[gw\d|(?:^| )E {2}|\d [a-z]+, $)).*[\s:|>\])]"
)
# `Mon`, `Dec 25`, `10:00:01,500`, the number in `12ms`, `T10:00:01`
_TIME = (
    r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b"
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+|\d+(?:[-:./]\d+)+(?:,\d+)?"
    r"|\d+(?=m?s\b)|(?<=\d)T\d+(?:[:.]\d+)+"
)
# The parts of a prefix that may change from line to line.
_FIELDS = {
    "time": f" *(?:{_TIME})",
    "number": r" *(\d+)",
    "stream": "std(?:out|err)",
    "level": "(?:DEBUG|INFO|WARN(?:ING)?|ERROR)",
    "gitlab_stream": r"(?<=\d)[OE]\b",
}
_FIELD = compile_lazily("|".join(f"(?P<{name}>{field})" for name, field in _FIELDS.items()))
_MAX_PREFIXES = 32
_NEARBY_CHARACTERS = 2000


@dataclass
class _Landmark:
    line_number: int
    prefix: str
    opens_session: bool
    closes_session: bool
    # Nearby lines have the prefix too, and it is not in a test's output.
    is_confirmed: bool


class LinePrefixes:
    """The prefixes of one log's lines. It is false if there are none."""

    def __init__(self, blocks: Iterable[tuple[str, Set[str]]]) -> None:
        """Each block of the log comes with the `CUES` that it has."""
        # The first and last line of each whole session that has no prefix.
        self._bare_sessions: list[tuple[int, int]] = []
        landmarks = list(_find_landmarks(blocks))
        self._pair_landmarks(landmarks)
        widths: dict[str, int] = {}
        for landmark in landmarks:
            if landmark.is_confirmed and len(widths) < _MAX_PREFIXES:
                widths.setdefault(make_prefix_pattern(landmark.prefix), len(landmark.prefix))
        widest_first = sorted(widths, key=lambda pattern: -widths[pattern])
        self._patterns = [re.compile(pattern) for pattern in widest_first]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def _pair_landmarks(self, landmarks: list[_Landmark]) -> None:
        """Find the sessions that end. A wider prefix inside one is what a test printed."""
        open_sessions: dict[str, int] = {}
        for position, landmark in enumerate(landmarks):
            pattern = make_prefix_pattern(landmark.prefix)
            if landmark.opens_session:
                open_sessions.setdefault(pattern, position)
            elif landmark.closes_session and pattern in open_sessions:
                session = landmarks[open_sessions.pop(pattern) : position]
                outer = re.compile(pattern)
                for inner in session:
                    if outer.match(inner.prefix) and not outer.fullmatch(inner.prefix):
                        inner.is_confirmed = False
                if not pattern:
                    self._bare_sessions.append((session[0].line_number, landmark.line_number))

    def split(self, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each line's writer, such as its rank, and its text. A bare session stays whole."""
        bare_sessions = iter(self._bare_sessions)
        first = last = -1
        for number, line in enumerate(lines):
            if number > last:
                first, last = next(bare_sessions, (sys.maxsize, sys.maxsize))
            if number >= first:
                yield "", line
                continue
            for position, pattern in enumerate(self._patterns):
                prefix = pattern.match(line)
                if prefix:
                    yield " ".join((str(position), *prefix.groups())), line[prefix.end() :]
                    break
            else:
                yield "", line


def _find_landmarks(blocks: Iterable[tuple[str, Set[str]]]) -> Iterator[_Landmark]:
    number = 0
    for block, cues in blocks:
        counted = 0
        for start in _find_lines_with_cues(block, cues):
            end = block.find("\n", start)
            number += block.count("\n", counted, start)
            counted = start
            match = _LANDMARK.match(block[start : min(end, start + 1000)].rstrip())
            if not match:
                continue
            prefix = match["prefix"]
            if not prefix or _PLAUSIBLE_PREFIX.fullmatch(prefix):
                is_shared = bool(prefix) and _is_on_nearby_line(prefix, block, start, end)
                yield _Landmark(
                    number, prefix, bool(match["opens"]), bool(match["closes"]), is_shared
                )
        number += block.count("\n", counted)


def _find_lines_with_cues(block: str, cues: Set[str]) -> list[int]:
    starts: set[int] = set()
    for cue in cues & CUES:
        matches = re.finditer(cue, block)
        if cue in _RESULT_CUES:
            matches = islice(matches, 1)
        starts.update(block.rfind("\n", 0, match.start()) + 1 for match in matches)
    return sorted(starts)


def _is_on_nearby_line(prefix: str, block: str, start: int, end: int) -> bool:
    before = block[max(0, start - _NEARBY_CHARACTERS) : start].split("\n")[-4:]
    after = block[end : end + _NEARBY_CHARACTERS].split("\n", 4)[:4]
    return any(map(re.compile(make_prefix_pattern(prefix)).match, before + after))


def make_prefix_pattern(prefix: str) -> str:
    """Return a pattern for prefixes like this one. It captures the numbers that are not times."""
    pattern = ""
    position = 0
    for field in _FIELD.finditer(prefix):
        pattern += re.escape(prefix[position : field.start()]) + _FIELDS[str(field.lastgroup)]
        position = field.end()
    rest = prefix[position:].rstrip()
    pattern += re.escape(rest)
    spaces = prefix[position + len(rest) :]
    if spaces:
        # An empty line may have lost them.
        pattern += rf"(?:{re.escape(spaces)}|\s*$)"
    return pattern
