"""Splits a console log into its pytest and unittest sessions, and the crashes between them."""

import re

from xputriage.inputs import unittest_session
from xputriage.inputs.log_ids import split_module, split_test
from xputriage.inputs.log_lines import Excerpt, log_lines
from xputriage.inputs.log_noise import Noise
from xputriage.inputs.log_reading import LogReading
from xputriage.inputs.pytest_progress import RESULT_START
from xputriage.inputs.pytest_session import CLOSING_LINE, HEADING, Session
from xputriage.inputs.readings import Keeper
from xputriage.inputs.sources import Source
from xputriage.inputs.unittest_session import UnittestSession
from xputriage.model.results import PROCESS
from xputriage.text import one_line

_SESSION_START = re.compile(r"=+ test session starts =+\s*$")
_PROGRESS_LINE = re.compile(
    r"\[gw\d+\] (?:\[[ \d/%]+\] )?[A-Z]{5}|(?:\S+\.py )?[.FEsxXRu]+ *\[ *\d+%\]\s*$"
    r"|\S+\.py::\w.* (?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b"
)
_BROKEN_CONFTEST = re.compile(r"\w+ while loading conftest '")
_REFUSAL = re.compile(
    r"ERROR: (?:file or directory not found|not found|found no collectors|module or package not)"
    r"|\S*(?:pytest|__main__\.py): error: |\S*python[\w.]*: No module named pytest"
)


def read_log(source: Source, keeper: Keeper) -> list[LogReading]:
    """Return nothing for a text that shows neither tests nor a crash."""
    log = _Log(source, keeper)
    for line in log_lines(source):
        log.feed(line)
    return log.finish()


class _Log:
    def __init__(self, source: Source, keeper: Keeper) -> None:
        self._source, self._keeper = source, keeper
        self._readings: list[LogReading] = []
        self._session: Session | UnittestSession | None = None
        self._noise = Noise()
        self._conftest_error: Excerpt | None = None

    def feed(self, line: str) -> None:
        if "test session starts" in line and _SESSION_START.search(line[-300:]):
            self._begin(Session(self._source.name, self._keeper, headed=True))
            return
        if self._session is None:
            self._between_sessions(line)
        elif isinstance(self._session, UnittestSession) and _starts_pytest(line):
            self._begin(Session(self._source.name, self._keeper, headed=False))
        if self._session:
            self._session.feed(line)
            if self._session.closed:
                self._begin(None)

    def finish(self) -> list[LogReading]:
        self._begin(None)
        return self._readings

    def _between_sessions(self, line: str) -> None:
        name = self._source.name
        if _starts_pytest(line):
            self._begin(Session(name, self._keeper, headed=False))
        elif unittest_session.FIRST_LINE.match(line):
            self._begin(UnittestSession(name, self._keeper))
        elif _REFUSAL.match(line):
            self._readings.append(LogReading(name))
            self._readings[-1].problem(f"pytest did not start: {one_line(line, 200)}")
        elif self._conftest_error is not None:
            self._conftest_error.add(line)
        elif _BROKEN_CONFTEST.match(line):
            self._conftest_error = Excerpt()
        else:
            self._noise.add(line)

    def _begin(self, session: Session | UnittestSession | None) -> None:
        name = self._source.name
        if self._session:
            self._readings.append(self._session.finish())
        if self._conftest_error is not None:
            reading = LogReading(name)
            fault = self._keeper.fault(name, "", self._conftest_error.text())
            reading.fail(("", PROCESS + self._source.file_name), "error", fault)
            reading.problem("pytest could not load a conftest.py, so no test ran.")
            self._readings.append(reading)
        for passage in self._noise.since(0):
            if passage.fatal:
                self._readings.append(LogReading(name, stray=[passage]))
        self._session, self._conftest_error = session, None


def _starts_pytest(line: str) -> bool:
    """Recognise the middle of a session: `-q` and pasted text have no first line."""
    text = line.strip()
    if result := RESULT_START.match(text):
        rest = text[result.end() :]
        found = split_test(rest, titles=()) or split_module(rest)
        return found is not None and (bool(found[0][1]) or " " not in found[0][0])
    return any(each.match(line) for each in (HEADING, CLOSING_LINE, _PROGRESS_LINE))
