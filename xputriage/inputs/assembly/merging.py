"""Merges the fragments of a run into one for each suite on each device."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from xputriage.inputs.assembly.crash_output import CrashOutput, record_crash
from xputriage.inputs.assembly.identifying import Identifier
from xputriage.inputs.assembly.log_joining import Joiner, Origin
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.formats.logs.process_output import module_of
from xputriage.inputs.fragments import Fault, Fragment, Key
from xputriage.model.results import UNNAMED, adds_nothing, overlap
from xputriage.projects.conventions import PLAIN
from xputriage.support.text import counted

_MOST_NAMELESS = 1000
# Two different runs this short may well take the same time.
_TOO_QUICK_TO_TELL = re.compile(r" in \d\.")
_Fragment = TypeVar("_Fragment", bound=Fragment)


def build_suites(
    reports: Sequence[Fragment], logs: Sequence[LogFragment], identifier: Identifier
) -> list[Fragment]:
    for fragment in (*reports, *logs):
        identifier.place(fragment)
    reports = [report for report in reports if not _repeats(report, reports)]
    suites = _Suites(identifier)
    for report in _without_copies(reports):
        suites.add_joinable(report)
    suites.add_logs(_without_copies(logs))
    return sorted(suites.merged(), key=lambda suite: (suite.suite, suite.device, suite.folder))


def _repeats(report: Fragment, reports: Sequence[Fragment]) -> bool:
    """Recognise xputriage's own merged report, left beside the files that it was made from."""
    if not report.derived or report.problems:
        return False
    place = report.suite, report.device
    raw = [r.tests for r in reports if not r.derived and (r.suite, r.device) == place]
    return bool(raw) and adds_nothing(report.tests, raw)


def _without_copies(fragments: Iterable[_Fragment]) -> list[_Fragment]:
    """An archive often lies beside its own unpacked files."""
    seen: dict[tuple[str, str, str], list[Fragment]] = defaultdict(list)
    kept = []
    for fragment in fragments:
        name = posixpath.basename(fragment.source)
        # GitHub's archive of logs has each step by itself and again in its job's log.
        if isinstance(fragment, LogFragment) and not _TOO_QUICK_TO_TELL.search(fragment.stamp):
            name = fragment.report_name + fragment.rootdir
        same = seen[name, fragment.device, fragment.stamp]
        if not any(
            other.source != fragment.source and _is_copy(fragment, other) for other in same[:20]
        ):
            kept.append(fragment)
            if fragment.stamp:
                same.append(fragment)
    return kept


def _is_copy(one: Fragment, other: Fragment) -> bool:
    def errors(fragment: Fragment) -> list[list[str]]:
        return [[fault.message for fault in faults] for faults in fragment.faults.values()]

    same_problems = [p.message for p in one.problems] == [p.message for p in other.problems]
    if one.problems and not same_problems:
        return False
    return one.tests == other.tests and errors(one) == errors(other)


class _Suites:
    def __init__(self, identifier: Identifier) -> None:
        self._identifier, self._joiner = identifier, Joiner()
        # Suite and device, to folder, to what has been read there.
        self._parts: dict[tuple[str, str], dict[str, Fragment]] = defaultdict(dict)
        self._nameless: Counter[str] = Counter()

    def _add(self, fragment: Fragment) -> Fragment:
        by_folder = self._parts[fragment.suite, fragment.device]
        folder = posixpath.dirname(fragment.source)
        if fragment.folder:
            folder = f"{folder}/{fragment.folder}"
        part = by_folder.setdefault(folder, fragment)
        if part is not fragment:
            part.merge(fragment)
        return part

    def add_joinable(self, fragment: Fragment) -> None:
        self._joiner.add(Origin.of(fragment), self._add(fragment))

    def add_logs(self, logs: Sequence[LogFragment]) -> None:
        sessions, fragments, failed_files = [], [], []
        crashes: dict[tuple[str, str], list[LogFragment]] = defaultdict(list)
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
        strays = CrashOutput(self._all_parts(), interrupted)
        for log in [log for same in crashes.values() for log in strays.unexplained(same)]:
            self._add(self._standing_alone(log))
        self._add_failed_files(failed_files)

    def _add_sessions(self, logs: Iterable[LogFragment]) -> list[tuple[Key, Fragment]]:
        """Return the tests in which a session broke off for no known reason, with their suites."""
        interrupted = []
        for log in [log for log in logs if log.stray or not self._joiner.join(log)]:
            origin = Origin.of(self._standing_alone(log))
            part = self._add(log)
            self._joiner.add(origin, part)
            if log.interrupted:
                interrupted.append((log.interrupted, part))
        return interrupted

    def _add_failed_files(self, logs: Sequence[LogFragment]) -> None:
        parts = self._all_parts() if logs else []
        failing = {(p.device, module_of(scope)) for p in parts for scope, _ in p.faults}
        for log in logs:
            if (log.device, module_of(log.failed_file)) not in failing:
                self._add(log)

    def _standing_alone(self, log: LogFragment) -> LogFragment:
        if log.stray:
            record_crash(log, self._identifier.projects[log.project])
            self._identifier.complete(log)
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

    def _all_parts(self) -> list[Fragment]:
        return [part for by_folder in self._parts.values() for part in by_folder.values()]

    def merged(self) -> Iterator[Fragment]:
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
