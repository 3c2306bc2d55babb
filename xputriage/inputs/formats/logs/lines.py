"""Yields a log's lines without colours, margins or trailing spaces, however long they are."""

import re
from collections import deque
from collections.abc import Iterator

from xputriage.inputs.discovery.files import Source
from xputriage.support import limits
from xputriage.support.files import decoder_for
from xputriage.support.text import strip_colours

# `gh run view --log` puts the job and the step before GitHub's timestamp.
_TIMESTAMP = re.compile(
    r"^(?:[^\t\n]{1,200}\t[^\t\n]{1,200}\t)?\ufeff?\[?\d{4}-\d\d-\d\dT[\d:.]{8,20}Z\]? ?", re.M
)
_HAS_TIMESTAMP = re.compile(r"T\d\d:\d\d:\d\d(?:\.\d+)?Z")
# Buildkite's clock, and the mark that GitHub puts on a line that it has made an annotation of.
_MARK = re.compile(r"\x1b_bk;t=\d+\x07|##\[(?:error|warning)\]")
SESSION_START = "= test session starts ="
# Indentation, or a margin with a time or a bar in it, as Jenkins, Docker and `ts` write them.
_MARGIN = re.compile(r" +|(?!.*::)(?=.*(?:\d[:.]\d|\|)).{1,80} ")


def log_lines(source: Source) -> Iterator[str]:
    margin = None
    for text in _whole_lines(source):
        text = strip_colours(text.replace("\r\n", "\n").replace("\r", "\n"))
        if "\x1b_bk" in text or "##[" in text:
            text = _MARK.sub("", text)
        if _HAS_TIMESTAMP.search(text):
            text = _TIMESTAMP.sub("", text)
        if margin := margin or _margin_in(text):
            text = margin.sub("", text)
        lines = list(map(str.rstrip, text.removesuffix("\n").split("\n")))
        yield from map(_bounded, lines) if max(map(len, lines)) > limits.LINE else lines


def _whole_lines(source: Source) -> Iterator[str]:
    decoder, pending = decoder_for(source.head(64)), ""
    for chunk in source.chunks():
        text = pending + decoder.decode(chunk)
        # A CR at the end may be half of a CRLF.
        end = max(text.rfind("\n"), text.rfind("\r", 0, len(text) - 1)) + 1
        pending = _bounded(text[end:])
        if end:
            yield text[:end]
    if rest := pending + decoder.decode(b"", True):
        yield rest


def _margin_in(text: str) -> re.Pattern[str] | None:
    """What stands before pytest's first line stands before the others too."""
    start = text.find(SESSION_START)
    margin = text[text.rfind("\n", 0, start) + 1 : start].rstrip("=") if start >= 0 else ""
    if len(margin) > 81 or not _MARGIN.fullmatch(margin):
        return None
    parts = map(re.escape, re.split(r"\d+", margin[:-1]))
    return re.compile("^" + r"\d+".join(parts) + "(?: |$)", re.M)


def _bounded(line: str) -> str:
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
