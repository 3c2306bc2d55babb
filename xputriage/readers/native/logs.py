"""Takes the runs of lit, CTest and GoogleTest out of a log, and leaves the rest to be read."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Protocol

from xputriage.readers.discovery import Source
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.line_prefixes import shape_of
from xputriage.readers.logs.lines import REPORT_START, SESSION_START, TAKEN_OUT, bounded, texts
from xputriage.readers.native import ctest, gtest, lit
from xputriage.readers.native.fragment import NativeFragment


class Console(Protocol):
    is_headed: bool
    has_ended: bool

    def is_quoting(self, line: str) -> bool:
        """Whether the line is part of a test's output, whatever it looks like."""

    def starts_anew(self, line: str) -> bool:
        """Whether another run of the same runner starts with the line."""

    def feed(self, line: str) -> bool:
        """Return False for the first line that is no longer its own."""

    def finish(self) -> NativeFragment | None:
        """Return None if the runner only listed its tests."""


_CONSOLES: dict[str, Callable[[str, TextBudget], Console]] = {
    "lit": lit.Console,
    "ctest": ctest.Console,
    "gtest": gtest.Console,
}
_OPENING = re.compile(
    rf"(?:^|(?<=[\s:|>\])]))(?:(?P<lit>{lit.OPENING})|(?P<ctest>{ctest.OPENING})"
    rf"|(?P<gtest>{gtest.OPENING}))"
)
# Each opening has one, and most other lines have none.
_CUE = re.compile(r"\[[= ]| :: |Test|tests? |Running main|: Failure$|: Skipped$")
_PYTEST = re.compile(
    r"(?P<start>= test session starts =)|(?P<section>= (?:FAILURES|ERRORS|PASSES) =)"
    r"|(?:passed|failed|errors?|skipped|deselected|warnings?|no tests ran) in [\d.]+s"
)
# What follows a run that died is no longer its output.
_OTHER_WRITER = re.compile(
    r"Process completed with exit code|The operation was canceled|The action '.*' has timed out"
    r"|=+ (?:FAILURES|ERRORS|short test summary info) =|(?:FAIL|ERROR): test\w* \(|##\[group\]"
)
_LONGEST_MARGIN = 200


class _Open(NamedTuple):
    console: Console
    runner: str
    margin: re.Pattern[str] | None


@contextmanager
def without_runs(
    source: Source, budget: TextBudget
) -> Iterator[tuple[Source, list[NativeFragment]]]:
    """Yield what is left of the log, and the runs."""
    # CTest's own record of a run says too little, and what it quotes is no run of its own.
    if next(_lines(source), "").startswith("Start testing: "):
        yield source, []
        return
    with TemporaryFile() as rest:
        runs = _take_runs(source, budget, rest)
        yield Source(source.name, rest, source.named, lambda: None), runs


def _take_runs(source: Source, budget: TextBudget, rest: IO[bytes]) -> list[NativeFragment]:
    splitter = _Splitter(source.name, budget, rest)
    spans = iter(_pytest_sessions(source))
    first = last = -1
    for number, line in enumerate(_lines(source)):
        while number > last:
            first, last = next(spans, (sys.maxsize, sys.maxsize))
        if not splitter.takes(bounded(line), may_open=number < first and REPORT_START not in line):
            rest.write(f"{line}\n".encode("utf-8", "replace"))
    return splitter.finish()


def _lines(source: Source) -> Iterator[str]:
    for text in texts(source):
        yield from map(str.rstrip, text[:-1].split("\n"))


def _pytest_sessions(source: Source) -> list[tuple[int, int]]:
    """Return the first and last lines of those that end. What their tests printed is theirs."""
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    number = 0
    for text in texts(source):
        done = 0
        for found in _PYTEST.finditer(text):
            number, done = number + text.count("\n", done, found.start()), found.start()
            if found["start"] or (found["section"] and not opened):
                opened.append(number)
            elif opened and not found["section"]:
                spans.append((opened.pop(), number))
        number += text.count("\n", done)
    return sorted(spans)


class _Splitter:
    def __init__(self, source: str, budget: TextBudget, rest: IO[bytes]) -> None:
        self._source, self._budget, self._rest = source, budget, rest
        self._open: _Open | None = None
        self._runs: list[NativeFragment] = []
        # The job is printing a report, which quotes its tests' output.
        self._in_report = False

    def takes(self, line: str, may_open: bool) -> bool:
        if self._open:
            console, _, margin = self._open
            found = margin and margin.match(line)
            own = line[found.end() :] if found else line
            if (console.has_ended or not self._gives_way(own)) and console.feed(own):
                return True
            self._close()
        if "testsuite" in line:
            self._in_report = line.rfind(REPORT_START) > line.rfind("</testsuite")
        opening = _opening(line) if may_open and not self._in_report else None
        if opening is None:
            return False
        before, runner = line[: opening.start()], opening.lastgroup or ""
        console = _CONSOLES[runner](self._source, self._budget)
        self._open = _Open(console, runner, re.compile(shape_of(before)) if before else None)
        return console.feed(line[opening.start() :])

    def _gives_way(self, line: str) -> bool:
        assert self._open
        console, runner, _ = self._open
        if console.is_quoting(line):
            return False
        if console.starts_anew(line) or SESSION_START in line or _OTHER_WRITER.match(line):
            return True
        opening = _OPENING.match(line)
        return opening is not None and opening.lastgroup != runner

    def _close(self) -> None:
        console, self._open = self._open and self._open.console, None
        if not console or (run := console.finish()) is None:
            return
        earlier = [each for each in self._runs[-20:] if each.runner == run.runner]
        if not console.is_headed and earlier and _repeats(run, earlier):
            return
        if earlier and _is_next_round(run, earlier[-1]):
            earlier[-1].add_iteration(run)
        else:
            self._rest.write(f"{TAKEN_OUT}{len(self._runs)}\n".encode())
            self._runs.append(run)

    def finish(self) -> list[NativeFragment]:
        self._close()
        return self._runs


def _opening(line: str) -> re.Match[str] | None:
    found = _OPENING.search(line[:2000]) if _CUE.search(line) else None
    return found if found and found.start() <= _LONGEST_MARGIN else None


def _repeats(part: NativeFragment, runs: list[NativeFragment]) -> bool:
    """A job often prints some of a run's failures once more at its end."""
    is_said = all(any(test in run.failures for run in runs) for test in part.failures)
    is_bare = not any(
        failure.location for failures in part.failures.values() for failure in failures
    )
    return bool(part.problems and part.failures) and is_said and is_bare


def _is_next_round(run: NativeFragment, last: NativeFragment) -> bool:
    sizes = {each.stamp.partition(" ran.")[0] for each in (run, last)}
    is_alike = bool(run.unnamed) or all(
        names.keys() == last.tests.get(scope, {}).keys() for scope, names in run.tests.items()
    )
    return run.is_iteration and bool(run.stamp) and len(sizes) == 1 and is_alike
