"""Merges the readings of a run into one for each suite on each device."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from xputriage.inputs.joining import Joiner, Origin
from xputriage.inputs.logs.noise import module_of
from xputriage.inputs.logs.reading import LogReading
from xputriage.inputs.placing import Placer
from xputriage.inputs.readings import Fault, Key, Reading
from xputriage.inputs.strays import Strays, record_crash
from xputriage.model.results import UNNAMED, adds_nothing, overlap
from xputriage.projects.conventions import PLAIN
from xputriage.text import counted

_MOST_NAMELESS = 1000
# Two different runs this short may well take the same time.
_TOO_QUICK_TO_TELL = re.compile(r" in \d\.")
_Reading = TypeVar("_Reading", bound=Reading)


def build_suites(
    reports: Sequence[Reading], logs: Sequence[LogReading], placer: Placer
) -> list[Reading]:
    for reading in (*reports, *logs):
        placer.place(reading)
    reports = [report for report in reports if not _repeats(report, reports)]
    suites = _Suites(placer)
    for report in _without_copies(reports):
        suites.add_joinable(report)
    suites.add_logs(_without_copies(logs))
    return sorted(suites.merged(), key=lambda suite: (suite.suite, suite.device, suite.folder))


def _repeats(report: Reading, reports: Sequence[Reading]) -> bool:
    """Recognise xputriage's own merged report, left beside the files that it was made from."""
    if not report.derived or report.problems:
        return False
    place = report.suite, report.device
    raw = [r.tests for r in reports if not r.derived and (r.suite, r.device) == place]
    return bool(raw) and adds_nothing(report.tests, raw)


def _without_copies(readings: Iterable[_Reading]) -> list[_Reading]:
    """An archive often lies beside its own unpacked files."""
    seen: dict[tuple[str, str, str], list[Reading]] = defaultdict(list)
    kept = []
    for reading in readings:
        name = posixpath.basename(reading.source)
        # GitHub's archive of logs has each step by itself and again in its job's log.
        if isinstance(reading, LogReading) and not _TOO_QUICK_TO_TELL.search(reading.stamp):
            name = reading.report_name + reading.rootdir
        same = seen[name, reading.device, reading.stamp]
        if not any(
            other.source != reading.source and _is_copy(reading, other) for other in same[:20]
        ):
            kept.append(reading)
            if reading.stamp:
                same.append(reading)
    return kept


def _is_copy(one: Reading, other: Reading) -> bool:
    def errors(reading: Reading) -> list[list[str]]:
        return [[fault.message for fault in faults] for faults in reading.faults.values()]

    same_problems = [p.message for p in one.problems] == [p.message for p in other.problems]
    if one.problems and not same_problems:
        return False
    return one.tests == other.tests and errors(one) == errors(other)


class _Suites:
    def __init__(self, placer: Placer) -> None:
        self._placer, self._joiner = placer, Joiner()
        # Suite and device, to folder, to what has been read there.
        self._parts: dict[tuple[str, str], dict[str, Reading]] = defaultdict(dict)
        self._nameless: Counter[str] = Counter()

    def _add(self, reading: Reading) -> Reading:
        by_folder = self._parts[reading.suite, reading.device]
        folder = posixpath.dirname(reading.source)
        if reading.folder:
            folder = f"{folder}/{reading.folder}"
        part = by_folder.setdefault(folder, reading)
        if part is not reading:
            part.merge(reading)
        return part

    def add_joinable(self, reading: Reading) -> None:
        self._joiner.add(Origin.of(reading), self._add(reading))

    def add_logs(self, logs: Sequence[LogReading]) -> None:
        sessions, fragments, failed_files = [], [], []
        crashes: dict[tuple[str, str], list[LogReading]] = defaultdict(list)
        for log in logs:
            if log.failed_file:
                failed_files.append(log)
            elif log.stray and not log.problems and not log.tests:
                crashes[posixpath.dirname(log.source), log.device].append(log)
            elif log.failures_only:
                fragments.append(log)
            else:
                sessions.append(log)
        interrupted = self._add_sessions(sessions)
        # A job often prints its failures once more at its end.
        for log in fragments:
            if not self._joiner.join(log):
                self._add(self._standing_alone(log))
        strays = Strays(self._all_parts(), interrupted)
        for log in [log for same in crashes.values() for log in strays.unexplained(same)]:
            self._add(self._standing_alone(log))
        self._add_failed_files(failed_files)

    def _add_sessions(self, logs: Iterable[LogReading]) -> list[tuple[Key, Reading]]:
        """Return the tests in which a session broke off for no known reason, with their suites."""
        interrupted = []
        for log in [log for log in logs if log.stray or not self._joiner.join(log)]:
            origin = Origin.of(self._standing_alone(log))
            part = self._add(log)
            self._joiner.add(origin, part)
            if log.interrupted:
                interrupted.append((log.interrupted, part))
        return interrupted

    def _add_failed_files(self, logs: Sequence[LogReading]) -> None:
        parts = self._all_parts() if logs else []
        failing = {(p.device, module_of(scope)) for p in parts for scope, _ in p.faults}
        for log in logs:
            if (log.device, module_of(log.failed_file)) not in failing:
                self._add(log)

    def _standing_alone(self, log: LogReading) -> LogReading:
        if log.stray:
            record_crash(log, self._placer.projects[log.project])
            self._placer.complete(log)
        if log.unfinished:
            log.problem(log.unfinished)
        if count := log.nameless_failures:
            log.problem(
                f"It counts {counted(count, 'failure')} that it does not name. "
                "Give the run's JUnit XML, or run pytest with -rfE."
            )
        name = posixpath.basename(log.source)
        for _ in range(min(count, _MOST_NAMELESS)):
            self._nameless[name] += 1
            fault = Fault(log.source, "the log counts this failure but does not name it")
            log.fail(("", f"{UNNAMED}{self._nameless[name]} in {name}"), "failed", fault)
        return log

    def _all_parts(self) -> list[Reading]:
        return [part for by_folder in self._parts.values() for part in by_folder.values()]

    def merged(self) -> Iterator[Reading]:
        """Shards in several folders are one suite. The same tests twice are two runs of it."""
        for by_folder in self._parts.values():
            folders = sorted(by_folder)
            parts = by_folder.values()
            # Two projects can give a report the same name, and each needs its own commands.
            projects = {part.project for part in parts if part.tests} - {PLAIN}
            if len(projects) > 1 or (len(parts) > 1 and overlap(part.tests for part in parts)):
                for folder, label in zip(folders, _distinguishing(folders), strict=True):
                    by_folder[folder].folder = label
                    yield by_folder[folder]
                continue
            whole = by_folder[folders[0]]
            for folder in folders[1:]:
                whole.merge(by_folder[folder])
            yield whole


def _distinguishing(folders: list[str]) -> list[str]:
    """Drop the leading folders that all share, since they change from night to night."""
    paths = [folder.split("/") for folder in folders]
    shared = 0
    while all(len(path) > shared and path[shared] == paths[0][shared] for path in paths):
        shared += 1
    return ["/".join(path[shared:]) or "." for path in paths]
