"""Takes the runs of lit, CTest and GoogleTest out of a log, and leaves the rest to be read."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, Protocol

from xputriage.readers.discovery import Source
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs import lines
from xputriage.readers.logs.line_prefixes import make_prefix_pattern
from xputriage.readers.native import ctest, gtest, lit
from xputriage.readers.native.fragment import NativeFragment


class NativeConsole(Protocol):
    """Reads the console output of one run, line by line."""

    has_header: bool
    # All results have been given, so only the summary follows.
    has_ended: bool

    def is_test_output(self, line: str) -> bool:
        """Return whether the line is part of a test's output, whatever it looks like."""

    def is_next_run(self, line: str) -> bool:
        """Return whether another run of the same runner starts with the line."""

    def feed(self, line: str) -> bool:
        """Read a line. Return False for the first that is not part of the run."""

    def finish(self) -> NativeFragment | None:
        """Return the run, or None if the runner only listed its tests."""


_CONSOLES: dict[str, Callable[[str, TextBudget], NativeConsole]] = {
    "lit": lit.LitConsole,
    "ctest": ctest.CTestConsole,
    "gtest": gtest.GTestConsole,
}
# A line with which a run, or what is left of one, can start. The group names the runner.
_OPENING = re.compile(
    rf"(?:^|(?<=[\s:|>\])]))(?:(?P<lit>{lit.OPENING})|(?P<ctest>{ctest.OPENING})"
    rf"|(?P<gtest>{gtest.OPENING}))"
)
# A cheaper search, which each opening matches and most other lines do not.
_OPENING_CUE = re.compile(r"\[[= ]| :: |Test|tests? |Running main|: Failure$|: Skipped$")
_PYTEST_BOUNDARY = re.compile(
    r"(?P<start>= test session starts =)|(?P<section>= (?:FAILURES|ERRORS|PASSES) =)"
    r"|(?:passed|failed|errors?|skipped|deselected|warnings?|no tests ran) in [\d.]+s"
)
# What follows a run that died is not its output.
_OTHER_PROGRAM = re.compile(
    r"Process completed with exit code|The operation was canceled|The action '.*' has timed out"
    r"|=+ (?:FAILURES|ERRORS|short test summary info) =|(?:FAIL|ERROR): test\w* \(|##\[group\]"
)
_MAX_PREFIX_LENGTH = 200


@contextmanager
def extract_native_runs(
    source: Source, budget: TextBudget
) -> Iterator[tuple[Source, list[NativeFragment]]]:
    """Yield what is left of the log, and the native runs that were taken out of it."""
    # CTest's own record of a run says too little, and what it quotes is no run of its own.
    if next(lines.iter_lines(lines.read_blocks(source)), "").startswith("Start testing: "):
        yield source, []
        return
    with TemporaryFile() as rest:
        extractor = _RunExtractor(source.name, budget, rest)
        sessions = iter(_find_pytest_sessions(source))
        first = last = -1
        for number, line in enumerate(lines.iter_lines(lines.read_blocks(source))):
            while number > last:
                first, last = next(sessions, (sys.maxsize, sys.maxsize))
            # What one of pytest's tests printed is no run of its own.
            may_open = number < first and lines.REPORT_START not in line
            if not extractor.take_line(lines.shorten_line(line), may_open):
                rest.write(f"{line}\n".encode("utf-8", "replace"))
        extractor.close_run()
        yield Source(source.name, rest, source.named, lambda: None), extractor.runs


def _find_pytest_sessions(source: Source) -> list[tuple[int, int]]:
    """Return the numbers of the first and last lines of each session that ends."""
    sessions = []
    starts: list[int] = []
    number = 0
    for text in lines.read_blocks(source):
        position = 0
        for boundary in _PYTEST_BOUNDARY.finditer(text):
            number += text.count("\n", position, boundary.start())
            position = boundary.start()
            if boundary["start"] or (boundary["section"] and not starts):
                starts.append(number)
            elif starts and not boundary["section"]:
                sessions.append((starts.pop(), number))
        number += text.count("\n", position)
    return sorted(sessions)


class _RunExtractor:
    def __init__(self, source: str, budget: TextBudget, rest: IO[bytes]) -> None:
        self._source = source
        self._budget = budget
        self._rest = rest
        self.runs: list[NativeFragment] = []
        # The open run, its runner, and the line prefix that its first line had.
        self._console: NativeConsole | None = None
        self._runner = ""
        self._prefix = re.compile("")
        # The job is printing a report, which quotes its tests' output.
        self._is_in_report = False

    def take_line(self, line: str, may_open: bool) -> bool:
        """Give a line to the run that it continues or starts. Return whether there is one."""
        if self._console:
            text = self._prefix.sub("", line, count=1)
            if not self._is_interrupted(self._console, text) and self._console.feed(text):
                return True
            self.close_run()
        if "testsuite" in line:
            self._is_in_report = line.rfind(lines.REPORT_START) > line.rfind("</testsuite")
        if self._is_in_report or not may_open or not _OPENING_CUE.search(line):
            return False
        opening = _OPENING.search(line[:2000])
        if opening is None or opening.start() > _MAX_PREFIX_LENGTH:
            return False
        self._runner = opening.lastgroup or ""
        self._prefix = re.compile(f"^(?:{make_prefix_pattern(line[: opening.start()])})")
        self._console = _CONSOLES[self._runner](self._source, self._budget)
        return self._console.feed(line[opening.start() :])

    def _is_interrupted(self, console: NativeConsole, line: str) -> bool:
        if console.has_ended or console.is_test_output(line):
            return False
        if console.is_next_run(line) or lines.SESSION_START in line or _OTHER_PROGRAM.match(line):
            return True
        opening = _OPENING.match(line)
        return opening is not None and opening.lastgroup != self._runner

    def close_run(self) -> None:
        """Finish any open run, and mark its place in the rest of the log."""
        if self._console is None:
            return
        run = self._console.finish()
        has_header = self._console.has_header
        self._console = None
        earlier = [other for other in self.runs[-20:] if other.runner == self._runner]
        if run is None or (not has_header and _is_recap(run, earlier)):
            return
        if earlier and _is_next_iteration(run, earlier[-1]):
            earlier[-1].add_iteration(run)
        else:
            self._rest.write(f"{lines.TAKEN_OUT}{len(self.runs)}\n".encode())
            self.runs.append(run)


def _is_recap(run: NativeFragment, earlier: list[NativeFragment]) -> bool:
    """Return whether it only names earlier failures again, as a job often does at its end."""
    for test in run.failures:
        if not any(test in other.failures for other in earlier):
            return False
    has_details = any(failure.location for failure in chain.from_iterable(run.failures.values()))
    return bool(run.problems and run.failures) and not has_details


def _is_next_iteration(run: NativeFragment, last: NativeFragment) -> bool:
    # GoogleTest's stamp is `3 tests from 2 test suites ran. (1 ms total)`.
    has_same_size = run.stamp.partition(" ran.")[0] == last.stamp.partition(" ran.")[0]
    if not (run.may_be_iteration and run.stamp and has_same_size):
        return False
    return bool(run.unnamed) or all(
        outcomes.keys() == last.tests.get(scope, {}).keys() for scope, outcomes in run.tests.items()
    )
