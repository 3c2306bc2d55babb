"""Turns a log's bytes into the lines that plain pytest would have written to a file.

Colours, timestamps, line prefixes and trailing spaces are removed, long lines are shortened,
processes that wrote at once are separated, and the lines of pytest-sugar are translated.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import chain, groupby, islice

from xputriage.readers import native
from xputriage.readers.discovery import Source
from xputriage.readers.logs.line_prefixes import CUES, LinePrefixes
from xputriage.util import limits
from xputriage.util.files import decode_chunks
from xputriage.util.patterns import Pattern, PatternSet, encode, escape
from xputriage.util.regex import compile_lazily
from xputriage.util.text import strip_colours

SESSION_START = "= test session starts ="
REPORT_START = "<testsuite"
# A noncharacter. It holds the place of sessions that are read apart from the rest of the log.
TAKEN_OUT = "\ufdd0"

# `2026-08-01T10:00:00.1234567Z `. `gh run view --log` puts the job and the step before it. GitLab
# puts a stream's number after it, as in `01O`, with a `+` where the line continues the last one.
_TIMESTAMP = compile_lazily(
    r"^(?:[^\t\n]{1,200}\t[^\t\n]{1,200}\t)?\[?\d{4}-\d\d-\d\dT[\d:.]{8,20}Z\]? ?"
    r"(?:\d\d[OE](?: |$))?",
    re.M,
)
_CONTINUATION = compile_lazily(r"\n\d\d[OE]\+")
_HAS_TIMESTAMP = compile_lazily(r"T\d\d:\d\d:\d\d(?:\.\d+)?Z")
# Buildkite's clock, and the tag on a line that GitHub has made an annotation of.
_CI_TAG = compile_lazily(r"\x1b_bk;t=\d+\x07|##\[(?:error|warning)\]")

_SUGAR_START = "Test session starts (platform: "
# ―――――― test_a ――――――
_SUGAR_TITLE = compile_lazily(r"―+ (.*) ―+$")
#  test_a.py ✓✓      50% █████
_SUGAR_PROGRESS = compile_lazily(r" (?:.* )?(\d{1,3})% [▏▎▍▌▋▊▉█ ]*$")
# `Results (0.15s):`, and below it lines such as `       2 passed`.
_RESULTS = r"Results \(([\d.]+s)(?: \([^()]*\))?\):"
_SUGAR_RESULTS = compile_lazily(f"{_RESULTS}$")
_SUGAR_COUNT = compile_lazily(r" {1,9}(\d{1,9} [a-z ]+|no tests ran)$")
# pytest-pretty reports a failure at once, and the next tests' marks follow on that line:
# F    [ 50%]test_a.py:0 test_a - assert 0….    [100%]
_PRETTY_FAILURE = compile_lazily(r"(.*?\[ *\d+%\])\S+\.py:\d+ \S+(?: - .*…)?(.*)")

_SUGAR_CUE = rf"{escape(_SUGAR_START)}|(?m:{_RESULTS}\s*$)"
_ALL_CUES = (*CUES, _SUGAR_CUE, native.CUE)
_MAX_WRITERS = 64
_LINES_PER_BLOCK = 1000

# Each call reads a log from its start, in blocks of whole lines.
Stream = Callable[[], Iterator[str]]


class LogLayout:
    """What a first pass over a log shows of how to read it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._cues: set[str] = set()
        self._prefixes = LinePrefixes(self._scan_for_cues())

    @property
    def may_have_native_runs(self) -> bool:
        return native.CUE in self._cues

    def split_streams(self) -> list[Stream]:
        """Return a stream for each of the processes that took turns, and last the job's own."""
        if self._prefixes:
            writers = self._find_interleaved_writers()
            if writers:
                return [partial(self._read_stream, writer) for writer in (*writers, "")]
        elif _SUGAR_CUE not in self._cues:
            return [partial(read_blocks, self.source)]
        return [partial(self._read_stream, None)]

    def _scan_for_cues(self) -> Iterator[tuple[str, set[str]]]:
        for block in read_blocks(self.source):
            cues = {_ALL_CUES[number] for number in _compile_cues().search(encode(block))}
            self._cues |= cues
            yield block, cues

    def _find_interleaved_writers(self) -> list[str]:
        """Return the writers if one of them comes back after another. A counter never does."""
        lines = self._prefixes.split(iter_lines(read_blocks(self.source)))
        writers: list[str] = []
        has_returned = False
        for writer, _ in groupby(writer for writer, _ in lines if writer):
            if writer in writers:
                has_returned = True
            elif len(writers) == _MAX_WRITERS:
                return []
            else:
                writers.append(writer)
        return writers if has_returned else []

    def _read_stream(self, writer: str | None) -> Iterator[str]:
        lines = iter_lines(read_blocks(self.source))
        if self._prefixes:
            lines = _select_lines(self._prefixes.split(lines), writer)
        if _SUGAR_CUE in self._cues:
            lines = _translate_sugar(lines)
        while block := list(islice(lines, _LINES_PER_BLOCK)):
            yield "\n".join(block) + "\n"


@cache
def _compile_cues() -> PatternSet:
    return PatternSet([Pattern(cue, exact=True) for cue in _ALL_CUES])


def _select_lines(lines: Iterator[tuple[str, str]], wanted: str | None) -> Iterator[str]:
    """Yield one writer's lines, or all for None. The job's own show where the others' begin."""
    needs_placeholder = wanted == ""
    for writer, line in lines:
        if wanted in (None, writer):
            yield line
        elif needs_placeholder:
            needs_placeholder = False
            yield TAKEN_OUT


def _translate_sugar(lines: Iterable[str]) -> Iterator[str]:
    """Rewrite the lines of pytest-sugar and pytest-pretty as pytest's."""
    in_session = False
    # Set while the counts below `Results` are read.
    duration = ""
    counts: list[str] = []
    for line in lines:
        if duration:
            count = _SUGAR_COUNT.match(line)
            if count:
                counts.append(count[1])
            if count or line.startswith("         - "):
                continue
            if counts or in_session:
                yield _format_closing_line(counts, duration)
            duration = ""
            counts = []
            in_session = False
        results = _SUGAR_RESULTS.match(line)
        if results:
            duration = results[1]
        elif line.startswith(_SUGAR_START):
            in_session = True
            yield _format_banner("test session starts", "=")
            yield "platform " + line.removeprefix(_SUGAR_START).replace(",", " --", 1)
        # Sugar's summary has a pass for each set-up, even that of a test that was skipped.
        elif not (in_session and line.startswith("PASSED ")):
            yield from _translate_sugar_line(line)
    if duration and (counts or in_session):
        yield _format_closing_line(counts, duration)


def _translate_sugar_line(line: str) -> Iterable[str]:
    title = _SUGAR_TITLE.match(line)
    if title:
        return [_format_banner(title[1], "_")]
    progress = "% " in line[-14:] and _SUGAR_PROGRESS.match(line)
    if progress:
        return [f"[{progress[1]:>3}%]"]
    failure = ".py:" in line and "%]" in line and _PRETTY_FAILURE.match(line[:1000])
    if failure:
        return failure.groups()
    return [line]


def _format_closing_line(counts: list[str], duration: str) -> str:
    return _format_banner(f"{', '.join(counts) or 'no tests ran'} in {duration}", "=")


def _format_banner(text: str, fill: str) -> str:
    return f"{fill * 20} {text} {fill * 20}"


def read_blocks(source: Source) -> Iterator[str]:
    """Yield the text without colours or timestamps, in blocks of whole lines that end in LF."""
    for block in _decode_whole_lines(source):
        # Each search for one character spares a far slower one for several.
        if "\0" in block:
            # A wide encoding that was not recognised still spells its ASCII between the NULs.
            block = block.replace("\0", "")
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        block = strip_colours(block)
        if ("\x1b" in block and "\x1b_bk" in block) or ("#" in block and "##[" in block):
            block = _CI_TAG.sub("", block)
        if "Z" in block and _HAS_TIMESTAMP.search(block):
            block = _CONTINUATION.sub("", _TIMESTAMP.sub("", block))
        if not block.endswith("\n"):
            block += "\n"
        yield block


def _decode_whole_lines(source: Source) -> Iterator[str]:
    partial_line = ""
    for chunk in decode_chunks(source.chunks()):
        text = partial_line + chunk
        # A CR at the end may be half of a CRLF.
        end = max(text.rfind("\n"), text.rfind("\r", 0, len(text) - 1)) + 1
        partial_line = _shorten_unless_report(text[end:])
        if end:
            yield text[:end]
    if partial_line:
        yield partial_line


def iter_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Yield the lines of all blocks."""
    return chain.from_iterable(map(split_lines, blocks))


def split_lines(block: str) -> list[str]:
    """Return a block's lines, without trailing spaces and shortened where too long."""
    lines = list(map(str.rstrip, block[:-1].split("\n")))
    if max(map(len, lines)) > limits.LINE:
        return list(map(_shorten_unless_report, lines))
    return lines


def _shorten_unless_report(line: str) -> str:
    # pytest writes a whole JUnit report on one line.
    if REPORT_START in line and len(line) < limits.EMBEDDED:
        return line
    return shorten_line(line)


def shorten_line(line: str) -> str:
    """Return the line, without its middle if it is too long."""
    if len(line) <= limits.LINE:
        return line
    half = limits.LINE // 2 - 3
    return f"{line[:half]} ... {line[-half:]}"


class Excerpt:
    """Collects lines, and keeps the first and the last of them where there are too many."""

    def __init__(self, limit: int = 4 * limits.TRACEBACK) -> None:
        self._limit = limit
        self._head_room = self._tail_room = limit // 2
        self._head: list[str] = []
        self._tail: deque[str] = deque()
        self._left_out = 0

    def __bool__(self) -> bool:
        return bool(self._head)

    def add(self, line: str) -> None:
        if self._head_room > 0:
            self._head_room -= len(line) + 1
            self._head.append(line)
            return
        self._tail.append(line)
        self._tail_room -= len(line) + 1
        while self._tail_room < 0 and len(self._tail) > 1:
            self._tail_room += len(self._tail.popleft()) + 1
            self._left_out += 1

    def copy_last(self, count: int) -> "Excerpt":
        """Return an excerpt of the last `count` lines."""
        shorter = Excerpt(self._limit)
        for line in [*self._head, *self._tail][-count:]:
            shorter.add(line)
        return shorter

    def text(self) -> str:
        """Return the lines that were kept, with a note in place of the others."""
        gap = [f"[... {self._left_out:,} lines left out ...]"] if self._left_out else []
        return "\n".join([*self._head, *gap, *self._tail]).strip("\n")
