"""Writes a run's JUnit file with each test's time, which only the journals have."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from xputriage.model.matching import NameIndex
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.outputs import junit
from xputriage.readers.journal.records import ParsedJournal
from xputriage.readers.journal.sessions import SessionFragment
from xputriage.recorder.journal import get_journal_path
from xputriage.util.files import open_atomically

# The line that ends an attempt, with the milliseconds of its setup, call and teardown.
_ATTEMPT_END = re.compile(rb'^\[.*,"\w*",(-?\d{1,12}),(-?\d{1,12}),(-?\d{1,12})\]$', re.M)

# By scope, and then by name.
_Milliseconds = dict[str, Counter[str]]


def save_timed_junit(
    report: Report, path: Path, folder: Path, sessions: Iterable[SessionFragment]
) -> None:
    """Write the report. A test's time is the sum of its attempts, and a death has none."""
    by_suite: dict[str, dict[str, _Milliseconds]] = defaultdict(dict)
    for session in sessions:
        times = by_suite[session.suite].setdefault(session.device, defaultdict(Counter))
        for journal, tests in session.attempts.items():
            outcomes = zip(tests, journal.outcomes, strict=True)
            ended = (test for test, outcome in outcomes if outcome is not None)
            for test, milliseconds in zip(ended, _read_milliseconds(folder, journal), strict=False):
                times[test.scope][test.name] += milliseconds
    with open_atomically(path) as out:
        seconds = {suite.key: _respell(suite, by_suite[suite.name]) for suite in report.suites}
        junit.write(report, out, seconds)


def _read_milliseconds(folder: Path, journal: ParsedJournal) -> list[int]:
    with suppress(OSError):
        text = get_journal_path(folder, journal.header.id).read_bytes()
        return [max(0, sum(map(int, phases))) for phases in _ATTEMPT_END.findall(text)]
    return []


def _respell(suite: Suite, by_device: dict[str, _Milliseconds]) -> junit.Seconds:
    """Return a suite's times under its own ids, which `--root` may have changed."""
    times = by_device.get(suite.device, {})
    # The user may have named the GPU.
    if len(by_device) == 1:
        [times] = by_device.values()
    scopes = NameIndex[str]()
    for scope in times:
        scopes.add(scope, scope)
    seconds = {}
    for scope in suite.tests:
        for name, milliseconds in times.get(scopes.find_only(scope) or "", Counter()).items():
            seconds[scope, name] = milliseconds / 1000
    return seconds
