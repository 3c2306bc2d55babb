"""Learns what a CI system or a launcher has put before each line, from the log itself.

What stands before a line that only a test runner writes stands before its other lines too.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Set
from itertools import islice
from typing import NamedTuple

_COUNTS = (
    r"(?:\d{1,9} (?:x?failed|x?passed|skipped|deselected|warning|error)|no tests ran)[\w ,]{0,200}"
)
# Each starts with plain text, so that a search of a long log is quick.
_CUES = (
    r"= (?:test session starts|FAILURES|ERRORS|short test summary info) =",
    r" in [\d.]+ ?s(?:econds)?(?: \([^()\n]*\))?(?: =+)? *\n",
    r"Test session starts \(",
    r"Results \([\d.]+s\)",
    r"Fatal Python error: ",
    r"<testsuite",
    r" while loading conftest '",
)
# These are on most lines of a log, and matter only for one that was cut.
_RESULT_CUES = (r"FAILED \S+\.py::", r"PASSED ", r"%\]\n")
CUES = frozenset(_CUES + _RESULT_CUES)
_LANDMARK = re.compile(
    r"(?P<margin>.{0,200}?)(?:"
    r"(?P<opens>=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$"
    r"|Test session starts \(platform)"
    rf"|(?P<closes>(?:=+ )?(?<![\d./]){_COUNTS} in [\d.]+ ?s|Results \([\d.]+s\):$)"
    r"|Ran \d+ tests? in [\d.]+s$|(?<![\w.])[.FEsxXR]*Fatal Python error: "
    r"|<\?xml |<testsuite"
    r"|\b\w+ while loading conftest '"
    r"|(?:\[gw\d+\] \[[ \d]+%\] )?(?:FAILED|PASSED) \S+\.py::|[\w./\\-]+\.py::\S.* PASSED "
    r"|(?:[\w./\\-]+\.py )?(?<![\w.])[.FEsxXR]+ +\[ *\d+%\]$)"
)
# A test's id, a line of dots, pytest's own quoting and the start of a count are no margins.
_MARGIN = re.compile(r"(?!.*(?:::|\.py |\[gw\d|(?:^| )E {2}|\d [a-z]+, $)).*[\s:|>\])]")
_CLOCK = (
    r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b"
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+|\d+(?:[-:./]\d+)+(?:,\d+)?"
    r"|\d+(?=m?s\b)|(?<=\d)T\d+(?:[:.]\d+)+"
)
_TIME, _NUMBER = f" *(?:{_CLOCK})", r" *(\d+)"
# What may change from line to line. GitLab marks standard output and error with O and E.
_FIELDS = (_TIME, _NUMBER, "std(?:out|err)", "(?:DEBUG|INFO|WARN(?:ING)?|ERROR)", r"(?<=\d)[OE]\b")
_FIELD = re.compile("|".join(f"(?P<_{n}>{field})" for n, field in enumerate(_FIELDS)))
_MOST_MARGINS = 32
_NEIGHBOURHOOD = 2000


class _Landmark(NamedTuple):
    line: int
    margin: str
    opens: bool
    closes: bool
    # A line near it has the same margin.
    is_shared: bool


class Margins:
    """Takes the margins off a log's lines, except in a session that stands outside them."""

    def __init__(self, texts: Iterable[tuple[str, Set[str]]]) -> None:
        """Each piece of the log comes with the `CUES` that it has."""
        shapes: dict[str, int] = {}
        # The first and last lines of each whole session that has no margin.
        self._sessions: list[tuple[int, int]] = []
        for mark in self._outermost(_landmarks(texts)):
            if mark.margin and mark.is_shared and len(shapes) < _MOST_MARGINS:
                shapes.setdefault(shape_of(mark.margin), len(mark.margin))
        self._patterns = [re.compile(s) for s in sorted(shapes, key=lambda s: -shapes[s])]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def _outermost(self, landmarks: Iterable[_Landmark]) -> list[_Landmark]:
        """Leave out what a test printed: a wider margin within a session that ends."""
        kept: list[_Landmark] = []
        opened: dict[str, int] = {}
        for mark in landmarks:
            shape = shape_of(mark.margin)
            if mark.opens:
                opened.setdefault(shape, len(kept))
            elif mark.closes and (first := opened.pop(shape, len(kept))) < len(kept):
                own = re.compile(shape)
                kept[first:] = (
                    m._replace(is_shared=False) if _is_wider(m.margin, own) else m
                    for m in kept[first:]
                )
                if not shape:
                    self._sessions.append((kept[first].line, mark.line))
            kept.append(mark)
        return kept

    def split(self, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each line's writer, such as its rank, and its text."""
        sessions = iter(self._sessions)
        first = last = -1
        for number, line in enumerate(lines):
            if number > last:
                first, last = next(sessions, (sys.maxsize, sys.maxsize))
            for place, pattern in enumerate(self._patterns if number < first else ()):
                if found := pattern.match(line):
                    yield " ".join((str(place), *found.groups())), line[found.end() :]
                    break
            else:
                yield "", line


def _is_wider(margin: str, own: re.Pattern[str]) -> bool:
    return bool(own.match(margin)) and not own.fullmatch(margin)


def _places(text: str, cues: Set[str]) -> Iterator[int]:
    """Of a result's cue, the first place is enough."""
    for cue in cues & CUES:
        for found in islice(re.finditer(cue, text), 1 if cue in _RESULT_CUES else None):
            yield found.start()


def _landmarks(texts: Iterable[tuple[str, Set[str]]]) -> Iterator[_Landmark]:
    number = 0
    for text, cues in texts:
        done = 0
        for start in sorted({text.rfind("\n", 0, place) + 1 for place in _places(text, cues)}):
            end = text.find("\n", start)
            number, done = number + text.count("\n", done, start), start
            found = _LANDMARK.match(text[start : min(end, start + 1000)].rstrip())
            margin = found["margin"] if found else ""
            if found and (not margin or _MARGIN.fullmatch(margin)):
                shared = bool(margin) and _is_shared(margin, text, start, end)
                yield _Landmark(number, margin, bool(found["opens"]), bool(found["closes"]), shared)
        number += text.count("\n", done)


def _is_shared(margin: str, text: str, start: int, end: int) -> bool:
    before = text[max(0, start - _NEIGHBOURHOOD) : start].split("\n")[-4:]
    after = text[end : end + _NEIGHBOURHOOD].split("\n", 4)[:4]
    return any(map(re.compile(shape_of(margin)).match, before + after))


def shape_of(margin: str) -> str:
    """Return a pattern for the margin. It captures the numbers that are no part of a time."""
    parts, done = list[str](), 0
    for field in _FIELD.finditer(margin):
        kind = _FIELDS[int((field.lastgroup or "")[1:])]
        parts += re.escape(margin[done : field.start()]), kind
        done = field.end()
    rest = margin[done:]
    # An empty line may have lost the spaces at the margin's end.
    spaces = rest[len(rest.rstrip()) :]
    return "".join((*parts, re.escape(rest.rstrip()), spaces and f"(?:{re.escape(spaces)}|\\s*$)"))
