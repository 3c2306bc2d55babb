"""Merges the fragments of a run into one for each suite on each device."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import OTHER_RUNNER, adds_nothing, have_shared_tests
from xputriage.projects.conventions import PLAIN, get_module_name
from xputriage.readers import native
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.merge.identify import Identifier
from xputriage.readers.merge.logs import CrashOutput, Joiner, Origin, record_crash
from xputriage.util.text import format_count

_MOST_NAMELESS = 1000
# Two different runs this short may well take the same time.
_TOO_QUICK_TO_TELL = re.compile(r" in \d\.")
_Fragment = TypeVar("_Fragment", bound=Fragment)


def repeats(copy: Sequence[Fragment], raw: Iterable[Fragment]) -> bool:
    """Recognise a file of ours that lies beside the files that it was made from."""
    by_suite = defaultdict(list)
    for fragment in raw:
        by_suite[fragment.suite, fragment.device].append(fragment.tests)
    return bool(by_suite) and all(
        (same := by_suite[part.suite, part.device]) and adds_nothing(part.tests, same)
        for part in copy
    )


def without_copies(fragments: Sequence[_Fragment]) -> list[_Fragment]:
    """An archive often lies beside its own unpacked files, and `tee` beside the job's console."""
    sessions_in = Counter(fragment.source for fragment in fragments)
    seen: dict[tuple[str, str, str], list[Fragment]] = defaultdict(list)
    kept = []
    for fragment in fragments:
        name = posixpath.basename(fragment.source)
        if isinstance(fragment, LogFragment):
            name = fragment.report_name + fragment.rootdir
        same = seen[name, fragment.device, fragment.stamp]
        others = [other for other in same[:20] if _may_be_copy(fragment, other, sessions_in)]
        if not any(_is_copy(fragment, other) for other in others):
            kept.append(fragment)
            if fragment.stamp:
                same.append(fragment)
    return kept


def _may_be_copy(one: Fragment, other: Fragment, sessions_in: Counter[str]) -> bool:
    """Two quick sessions can end with the same line by chance, so they need more in common."""
    if one.source == other.source:
        return False
    if not isinstance(one, LogFragment) or not isinstance(other, LogFragment):
        return True
    if one.files != other.files:
        return False
    folder, name = posixpath.split(one.source)
    other_folder, other_name = posixpath.split(other.source)
    if name == other_name or not _TOO_QUICK_TO_TELL.search(one.stamp):
        return True
    is_console = sessions_in[one.source] > 1 or sessions_in[other.source] > 1
    return folder == other_folder and bool(one.tests or one.files or is_console)


def keep_runners_apart(fragments: Sequence[Fragment]) -> None:
    """A suite has one runner. Where `ci.log` has several, lit's is `ci-lit`."""
    runners = defaultdict(set)
    for fragment in fragments:
        if (fragment.tests or fragment.unnamed) and fragment.runner != OTHER_RUNNER:
            runners[fragment.suite].add(fragment.runner)
    for fragment in fragments:
        if len(runners[fragment.suite]) > 1 and fragment.runner in native.RUNNERS:
            fragment.suite += f"-{fragment.runner}"


def _is_copy(one: Fragment, other: Fragment) -> bool:
    def errors(fragment: Fragment) -> list[list[str]]:
        return [
            [failure.message for failure in failures] for failures in fragment.failures.values()
        ]

    same_problems = [p.kind for p in one.problems] == [p.kind for p in other.problems]
    if one.problems and not same_problems:
        return False
    return one.tests == other.tests and errors(one) == errors(other)


class Suites:
    def __init__(self, identifier: Identifier) -> None:
        self._identifier, self._joiner = identifier, Joiner()
        # Suite and device, to folder, to what has been read there.
        self._parts: dict[tuple[str, str], dict[str, Fragment]] = defaultdict(dict)
        self._nameless: Counter[str] = Counter()
        self.warnings: list[Problem] = []

    def add(self, fragment: Fragment, folder: str | None = None) -> Fragment:
        by_folder = self._parts[fragment.suite, fragment.device]
        folder = posixpath.dirname(fragment.source) if folder is None else folder
        if fragment.folder:
            folder = f"{folder}/{fragment.folder}"
        part = by_folder.setdefault(folder, fragment)
        if not part.platform.fits(fragment.platform):
            part = by_folder.setdefault(f"{folder}/{fragment.os}", fragment)
        if part is not fragment:
            part.merge(fragment)
        return part

    def add_joinable(self, fragment: Fragment) -> None:
        self._joiner.add(Origin.of(fragment), self.add(fragment))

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
        # Of a log and the pieces of its end, the one that names more tests stands for both.
        pieced = [log for log in sessions if log.is_pieced]
        brief = [log for log in sessions if pieced and log.unnamed and not log.is_pieced]
        later = {*pieced, *brief}
        turns = [log for log in sessions if log not in later], pieced, brief
        interrupted = [each for turn in turns for each in self._add_sessions(turn)]
        # A job often prints its failures once more at its end.
        for log in fragments:
            if not self._joiner.join(log):
                self.add(self._standing_alone(log))
        strays = CrashOutput(self.parts(), interrupted)
        for log in [log for same in crashes.values() for log in strays.unexplained(same)]:
            self.add(self._standing_alone(log))
        self.warnings += strays.warnings
        self._add_failed_files(failed_files)

    def _add_sessions(self, logs: Iterable[LogFragment]) -> list[tuple[NodeId, Fragment]]:
        """Return the tests in which a session broke off for no known reason, with their suites."""
        interrupted = []
        for log in [log for log in logs if log.stray or not self._joiner.join(log)]:
            size, origin = log.size, Origin.of(self._standing_alone(log))
            part = self.add(log)
            self._joiner.add(origin._replace(tests=size) if log.is_pieced else origin, part)
            if log.interrupted:
                interrupted.append((log.interrupted, part))
        return interrupted

    def _add_failed_files(self, logs: Sequence[LogFragment]) -> None:
        parts = self.parts() if logs else []
        failing = {(p.device, get_module_name(scope)) for p in parts for scope, _ in p.failures}
        for log in logs:
            if (log.device, get_module_name(log.failed_file)) not in failing:
                self.add(log)

    def _standing_alone(self, log: LogFragment) -> LogFragment:
        if log.stray:
            record_crash(log, self._identifier.projects[log.project])
            self._identifier.complete(log)
        if log.unfinished:
            log.add_problem("unfinished", log.unfinished)
        if count := log.nameless_failures:
            log.add_problem(
                "unnamed-failures",
                f"It counts {format_count(count, 'failure')} that it does not name. "
                "Give the run's JUnit XML, or run pytest with -rfE.",
            )
        name = posixpath.basename(log.source)
        for _ in range(min(count, _MOST_NAMELESS)):
            self._nameless[name] += 1
            failure = Failure(
                source=log.source, message="the log counts this failure but does not name it"
            )
            log.record_failure(
                NodeId("", f"{UNNAMED}{self._nameless[name]} in {name}"), "failed", failure
            )
        return log

    def parts(self) -> list[Fragment]:
        return [part for by_folder in self._parts.values() for part in by_folder.values()]

    def merge(self) -> Iterator[Fragment]:
        """Shards in several folders are one suite. The same tests twice are two runs of it."""
        for by_folder in self._parts.values():
            folders = sorted(by_folder)
            parts = by_folder.values()
            # Two projects can give a report the same name, and each needs its own commands.
            projects = {part.project for part in parts if part.tests} - {PLAIN}
            systems = {part.os for part in parts} - {""}
            if len({part.source for part in parts}) == 1 and all(part.folder for part in parts):
                # A file of ours has told them apart already.
                yield from parts
                continue
            if max(len(projects), len(systems)) > 1 or (
                len(parts) > 1 and have_shared_tests(p.tests for p in parts)
            ):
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
