"""Yields a log's lines without colours, margins or trailing spaces, however long they are."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, groupby, islice

from xputriage.readers import native
from xputriage.readers.discovery import Source
from xputriage.readers.logs import pytest_sugar as sugar
from xputriage.readers.logs.line_prefixes import CUES, Margins
from xputriage.util import limits
from xputriage.util.files import decode_chunks
from xputriage.util.patterns import Pattern, PatternSet, encode, escape
from xputriage.util.text import strip_colours

# `gh run view --log` puts the job and the step before GitHub's timestamp. GitLab puts a stream's
# number after it, with a `+` where the line goes on from the last one.
_TIMESTAMP = re.compile(
    r"^(?:[^\t\n]{1,200}\t[^\t\n]{1,200}\t)?\[?\d{4}-\d\d-\d\dT[\d:.]{8,20}Z\]? ?"
    r"(?:\d\d[OE](?: |$))?",
    re.M,
)
_CONTINUATION = re.compile(r"\n\d\d[OE]\+")
_HAS_TIMESTAMP = re.compile(r"T\d\d:\d\d:\d\d(?:\.\d+)?Z")
# Buildkite's clock, and the mark that GitHub puts on a line that it has made an annotation of.
_MARK = re.compile(r"\x1b_bk;t=\d+\x07|##\[(?:error|warning)\]")
SESSION_START = "= test session starts ="
REPORT_START = "<testsuite"
# A noncharacter. It marks the place of sessions that are read apart from the rest of the log.
TAKEN_OUT = "\ufdd0"
_SUGAR = rf"{escape(sugar.FIRST_LINE)}|(?m:{sugar.RESULTS}\s*$)"
_CUES = (*CUES, _SUGAR, native.CUE)
_MOST_WRITERS = 64
_LINES_IN_PIECE = 1000


# Reads a log from its start each time that it is called, in pieces as `texts` does.
Stream = Callable[[], Iterator[str]]


class Survey:
    """What a first pass over a log shows of how to read it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._cues: set[str] = set()
        self._margins = Margins(self._with_cues())

    @property
    def may_have_native_runs(self) -> bool:
        return native.CUE in self._cues

    def streams(self) -> list[Stream]:
        """Return one stream, or one for each process where the margin shows them taking turns."""
        if not self._margins and _SUGAR not in self._cues:
            return [partial(texts, self.source)]
        writers = _interleaved(self._margins.split(self._whole())) if self._margins else []
        return [partial(self._written_by, writer) for writer in writers] or [self._written_by]

    def _with_cues(self) -> Iterator[tuple[str, set[str]]]:
        for text in texts(self.source):
            cues = {_CUES[number] for number in _all_cues().search(encode(text))}
            self._cues |= cues
            yield text, cues

    def _whole(self) -> Iterator[str]:
        return chain.from_iterable(map(lines_of, texts(self.source)))

    def _written_by(self, writer: str | None = None) -> Iterator[str]:
        lines = self._whole()
        if self._margins:
            lines = _own_lines(self._margins.split(lines), writer)
        if _SUGAR in self._cues:
            lines = sugar.as_pytest(lines)
        while piece := list(islice(lines, _LINES_IN_PIECE)):
            yield "\n".join([*piece, ""])


def _own_lines(lines: Iterator[tuple[str, str]], writer: str | None) -> Iterator[str]:
    """The job's own lines, which have no margin, get a mark where the others' begin."""
    lacks_mark = writer == ""
    for own, line in lines:
        if writer in (None, own):
            yield line
        elif lacks_mark:
            lacks_mark = False
            yield TAKEN_OUT


@cache
def _all_cues() -> PatternSet:
    return PatternSet([Pattern(cue, exact=True) for cue in _CUES])


def _interleaved(lines: Iterator[tuple[str, str]]) -> list[str]:
    """Return the writers if one of them comes back after another. A counter never does."""
    seen: dict[str, None] = {}
    returned = False
    for writer, _ in groupby(writer for writer, _ in lines if writer):
        returned, seen[writer] = returned or writer in seen, None
        if len(seen) > _MOST_WRITERS:
            return []
    return [*seen, ""] if returned else []


def texts(source: Source) -> Iterator[str]:
    """Yield the text in pieces of whole lines, each of which ends in LF."""
    for text in _whole_lines(source):
        # A wide encoding that was not recognised still spells its ASCII between the NULs.
        text = text.replace("\0", "") if "\0" in text else text
        # Each search for one character spares a far slower one for several.
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = strip_colours(text)
        if ("\x1b" in text and "\x1b_bk" in text) or ("#" in text and "##[" in text):
            text = _MARK.sub("", text)
        if "Z" in text and _HAS_TIMESTAMP.search(text):
            text = _CONTINUATION.sub("", _TIMESTAMP.sub("", text))
        yield text if text.endswith("\n") else f"{text}\n"


def lines_of(text: str) -> list[str]:
    lines = list(map(str.rstrip, text[:-1].split("\n")))
    return list(map(_kept, lines)) if max(map(len, lines)) > limits.LINE else lines


def _whole_lines(source: Source) -> Iterator[str]:
    pending = ""
    for piece in decode_chunks(source.chunks()):
        text = pending + piece
        # A CR at the end may be half of a CRLF.
        end = max(text.rfind("\n"), text.rfind("\r", 0, len(text) - 1)) + 1
        pending = _kept(text[end:])
        if end:
            yield text[:end]
    if pending:
        yield pending


def _kept(line: str) -> str:
    """pytest writes a whole report on one line."""
    return line if REPORT_START in line and len(line) < limits.EMBEDDED else bounded(line)


def bounded(line: str) -> str:
    half = limits.LINE // 2 - 3
    return line if len(line) <= limits.LINE else f"{line[:half]} ... {line[-half:]}"


class Excerpt:
    """Collects lines, and keeps the first and the last of too many."""

    def __init__(self, limit: int = 4 * limits.TRACEBACK) -> None:
        self._limit = limit
        self._room = self._tail_room = limit // 2
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._left_out = 0

    def __bool__(self) -> bool:
        return bool(self._head)

    def add(self, line: str) -> None:
        if self._room > 0:
            self._room -= len(line) + 1
            self._head.append(line)
            return
        self._tail.append(line)
        self._tail_room -= len(line) + 1
        while self._tail_room < 0 and len(self._tail) > 1:
            self._tail_room += len(self._tail.popleft()) + 1
            self._left_out += 1

    def keep_last(self, count: int) -> "Excerpt":
        shorter = Excerpt(self._limit)
        for line in [*self._head, *self._tail][-count:]:
            shorter.add(line)
        return shorter

    def text(self) -> str:
        gap = [f"[... {self._left_out:,} lines left out ...]"] if self._left_out else []
        return "\n".join([*self._head, *gap, *self._tail]).strip("\n")
