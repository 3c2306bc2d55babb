"""Merges the readings of a run into one for each suite on each device."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from xputriage.inputs.joining import Joiner, Origin
from xputriage.inputs.log_reading import LogReading
from xputriage.inputs.placing import Placer
from xputriage.inputs.readings import Fault, Reading
from xputriage.inputs.strays import explain_crash, record_crash
from xputriage.model.results import UNNAMED, adds_nothing, overlap
from xputriage.text import counted

_MOST_NAMELESS = 1000
_Reading = TypeVar("_Reading", bound=Reading)


def build_suites(
    reports: Sequence[Reading], logs: Sequence[LogReading], placer: Placer
) -> list[Reading]:
    for reading in (*reports, *logs):
        placer.place(reading)
    reports = [report for report in reports if not _repeats(report, reports)]
    suites = _Suites()
    origins = [suites.add_report(report) for report in _without_copies(reports)]
    joiner = Joiner(origins)
    strays = []
    for log in _without_copies(logs):
        if log.stray:
            strays.append(log)
        elif not joiner.join(log):
            suites.add(_standing_alone(log))
    for log in strays:
        if not explain_crash(log, suites.parts()):
            record_crash(log, placer.projects[log.project])
            placer.complete(log)
        suites.add(_standing_alone(log))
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
        same = seen[posixpath.basename(reading.source), reading.device, reading.stamp]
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

    return not one.problems and one.tests == other.tests and errors(one) == errors(other)


def _standing_alone(log: LogReading) -> LogReading:
    if log.unfinished:
        log.problem(log.unfinished)
    if count := log.nameless_failures:
        log.problem(
            f"It counts {counted(count, 'failure')} that it does not name. "
            "Give the run's JUnit XML, or run pytest with -rfE."
        )
    name = posixpath.basename(log.source)
    for number in range(1, min(count, _MOST_NAMELESS) + 1):
        fault = Fault(log.source, "the log counts this failure but does not name it")
        log.fail(("", f"{UNNAMED}{number} in {name}"), "failed", fault)
    return log


class _Suites:
    def __init__(self) -> None:
        # Suite and device, to folder, to what has been read there.
        self._parts: dict[tuple[str, str], dict[str, Reading]] = defaultdict(dict)

    def add(self, reading: Reading) -> Reading:
        by_folder = self._parts[reading.suite, reading.device]
        folder = posixpath.dirname(reading.source)
        if reading.folder:
            folder = f"{folder}/{reading.folder}"
        part = by_folder.setdefault(folder, reading)
        if part is not reading:
            part.merge(reading)
        return part

    def add_report(self, report: Reading) -> Origin:
        tests, scopes = sum(map(len, report.tests.values())), frozenset(report.tests)
        return Origin(report.source, tests, scopes, self.add(report))

    def parts(self) -> list[Reading]:
        return [part for by_folder in self._parts.values() for part in by_folder.values()]

    def merged(self) -> Iterator[Reading]:
        """Shards in several folders are one suite. The same tests twice are two runs of it."""
        for by_folder in self._parts.values():
            folders = sorted(by_folder)
            if len(folders) > 1 and overlap(part.tests for part in by_folder.values()):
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
