"""Merges the fragments of a run into one for each suite on each device, counting copies once."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import TypeVar

from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId
from xputriage.model.platform import Platform, detect_system, strip_common_end
from xputriage.model.problems import Problem
from xputriage.model.results import OTHER_RUNNER, adds_nothing, have_shared_tests
from xputriage.projects.conventions import PLAIN
from xputriage.projects.facts import get_module_name
from xputriage.readers import native
from xputriage.readers.discovery import ARCHIVE_EXTENSIONS
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.merge.crashes import CrashAssigner, record_crash
from xputriage.readers.merge.identify import Identifier
from xputriage.readers.merge.logs import MAX_CANDIDATES, LogJoiner, Origin
from xputriage.util.text import format_count

_MAX_UNNAMED_FAILURES = 1000
# Two different runs this short may well take the same time.
_UNDER_TEN_SECONDS = re.compile(r" in \d\.")
# Two runs do not start in one microsecond, or take the same minutes to a hundredth of a second.
_UNIQUE_STAMP = re.compile(r":\d\d\.\d{6}|\.\d\ds \(\d+:\d\d:\d\d\)")
_FragmentT = TypeVar("_FragmentT", bound=Fragment)


class Suites:
    """Collects fragments by suite, device and folder, until `merge` joins the folders."""

    def __init__(self, identifier: Identifier) -> None:
        self._identifier = identifier
        self._joiner = LogJoiner()
        # By suite and device, and then by folder, all that has been read there.
        self._parts: dict[tuple[str, str], dict[str, Fragment]] = defaultdict(dict)
        self._unnamed_failures: Counter[str] = Counter()
        self.warnings: list[Problem] = []

    def add(self, fragment: Fragment, folder: str | None = None) -> Fragment:
        """Add a fragment, and return the part of a suite that it went into."""
        by_folder = self._parts[fragment.suite, fragment.device]
        if folder is None:
            folder = posixpath.dirname(fragment.source)
        if fragment.folder:
            folder = f"{folder}/{fragment.folder}"
        part = by_folder.setdefault(folder, fragment)
        if not part.platform.fits(fragment.platform):
            part = by_folder.setdefault(f"{folder}/{fragment.os}", fragment)
        if part is not fragment:
            part.merge(fragment)
        return part

    def add_report(self, report: Fragment) -> None:
        """Add a fragment that a log of the same run may be joined to."""
        self._joiner.add(Origin.from_fragment(report), self.add(report))

    def add_logs(self, logs: Sequence[LogFragment]) -> None:
        """Join each log to its run's report, or else add it. The reports must be in already."""
        sessions, failure_lists, failed_files = [], [], []
        crashes: dict[tuple[str, str], list[LogFragment]] = defaultdict(list)
        for log in logs:
            if log.failed_file:
                failed_files.append(log)
            elif log.stray and not log.problems and not log.tests:
                crashes[posixpath.dirname(log.source), log.device].append(log)
            elif log.failures_only:
                failure_lists.append(log)
            else:
                sessions.append(log)
        assigner = CrashAssigner()
        for batch in _order_sessions(sessions):
            self._add_sessions(batch, assigner)
        # A job often prints its failures once more at its end.
        for log in failure_lists:
            if not self._joiner.join(log):
                self.add(self._complete_log(log))
        for log in assigner.assign(crashes.values(), self.list_parts()):
            self.add(self._complete_log(log))
        self.warnings += assigner.warnings
        if failed_files:
            self._add_failed_files(failed_files)

    def _add_sessions(self, logs: Sequence[LogFragment], assigner: CrashAssigner) -> None:
        # All are tried before any is added, so that these logs are not joined to each other.
        # Those that name their report come first, since they are sure of it.
        in_turn = sorted(logs, key=lambda log: not log.report_name)
        joined = {log for log in in_turn if not log.stray and self._joiner.join(log)}
        unjoined = [log for log in logs if log not in joined]
        for log in unjoined:
            size = log.size
            origin = Origin.from_fragment(self._complete_log(log))
            if log.is_pieced:
                origin = origin._replace(test_count=size)
            part = self.add(log)
            self._joiner.add(origin, part)
            if log.interrupted:
                assigner.interrupted[part].append(log.interrupted)

    def _add_failed_files(self, logs: Sequence[LogFragment]) -> None:
        failing_modules = set()
        for part in self.list_parts():
            for test in part.failures:
                failing_modules.add((part.device, get_module_name(test.scope)))
        for log in logs:
            if (log.device, get_module_name(log.failed_file)) not in failing_modules:
                self.add(log)

    def _complete_log(self, log: LogFragment) -> LogFragment:
        """Record the failures and problems of a log that no report explains."""
        if log.stray:
            record_crash(log, self._identifier.projects[log.project])
            self._identifier.resolve_scopes(log)
        if log.unfinished:
            log.add_problem("unfinished", log.unfinished)
        if log.nameless_failures:
            log.add_problem(
                "unnamed-failures",
                f"It counts {format_count(log.nameless_failures, 'failure')} that it does not "
                "name. Give the run's JUnit XML, or run pytest with -rfE.",
            )
        name = posixpath.basename(log.source)
        message = "the log counts this failure but does not name it"
        for _ in range(min(log.nameless_failures, _MAX_UNNAMED_FAILURES)):
            self._unnamed_failures[name] += 1
            test = NodeId("", f"{UNNAMED}{self._unnamed_failures[name]} in {name}")
            log.record_failure(test, "failed", Failure(source=log.source, message=message))
        return log

    def list_parts(self) -> list[Fragment]:
        """Return what each folder has of each suite so far."""
        return [part for by_folder in self._parts.values() for part in by_folder.values()]

    def merge(self) -> Iterator[Fragment]:
        """Yield the suites. Shards in several folders are one; the same tests twice are two."""
        # The folders that stand for platforms, with their names, and each whole suite's folders.
        platforms: dict[PurePosixPath, str] = {}
        wholes: dict[Fragment, list[str]] = {}
        for by_folder in self._parts.values():
            folders = sorted(by_folder)
            parts = list(by_folder.values())
            if len({part.source for part in parts}) == 1 and all(part.folder for part in parts):
                # A file of ours has told them apart already.
                yield from parts
            elif _are_shards(parts):
                whole = by_folder[folders[0]]
                for folder in folders[1:]:
                    whole.merge(by_folder[folder])
                wholes[whole] = folders
            else:
                labels = _strip_common_start(folders)
                names = strip_common_end(labels)
                for folder, label, name in zip(folders, labels, names, strict=True):
                    by_folder[folder].folder = label
                    if not by_folder[folder].device:
                        platforms[PurePosixPath(folder.removesuffix(label[len(name) :]))] = name
                    yield by_folder[folder]
        for whole, folders in wholes.items():
            if platforms and not (whole.device or whole.folder):
                whole.folder = _find_platform(folders, platforms)
            yield whole


def _find_platform(folders: list[str], platforms: dict[PurePosixPath, str]) -> str:
    """Return the name of the nearest platform's folder that holds all of these, if any does."""
    common = PurePosixPath(*posixpath.commonprefix([PurePosixPath(f).parts for f in folders]))
    return next((platforms[path] for path in (common, *common.parents) if path in platforms), "")


def _order_sessions(logs: list[LogFragment]) -> list[list[LogFragment]]:
    """Of a log and the pieces of its end, put first the one that names more tests."""
    pieced = [log for log in logs if log.is_pieced]
    if not pieced:
        return [logs]
    verbose = [log for log in logs if not log.is_pieced and not log.unnamed]
    quiet = [log for log in logs if not log.is_pieced and log.unnamed]
    return [verbose, pieced, quiet]


def _are_shards(parts: list[Fragment]) -> bool:
    # Two projects can give a report the same name, and each needs its own commands.
    projects = {part.project for part in parts if part.tests} - {PLAIN}
    systems = {part.os for part in parts} - {""}
    if len(projects) > 1 or len(systems) > 1:
        return False
    return len(parts) == 1 or not have_shared_tests(part.tests for part in parts)


def _strip_common_start(folders: list[str]) -> list[str]:
    """Drop the leading folders that all share, since they change from night to night."""
    paths = [folder.split("/") for folder in folders]
    shared = len(posixpath.commonprefix(paths))
    return ["/".join(path[shared:]) or "." for path in paths]


def keep_runners_apart(fragments: Sequence[Fragment]) -> None:
    """Rename suites so that each has one runner. Where `ci.log` has several, lit's is `ci-lit`."""
    runners = defaultdict(set)
    for fragment in fragments:
        if (fragment.tests or fragment.unnamed) and fragment.runner != OTHER_RUNNER:
            runners[fragment.suite].add(fragment.runner)
    for fragment in fragments:
        if len(runners[fragment.suite]) > 1 and fragment.runner in native.RUNNERS:
            fragment.suite += f"-{fragment.runner}"


def is_made_from(derived: Sequence[Fragment], originals: Iterable[Fragment]) -> bool:
    """Return whether the suites in a file of ours only repeat the original files."""
    by_suite = defaultdict(list)
    for fragment in originals:
        by_suite[fragment.suite, fragment.device].append(fragment.tests)
    for fragment in derived:
        results = by_suite.get((fragment.suite, fragment.device))
        if not results or not adds_nothing(fragment.tests, results):
            return False
    return bool(by_suite)


def drop_copies(fragments: Sequence[_FragmentT]) -> list[_FragmentT]:
    """Keep one of each. An archive may lie beside its files, and `tee`'s log beside the job's."""
    sessions_per_file = Counter(fragment.source for fragment in fragments)
    # Each fragment that is kept, with the files in which it was found.
    seen: dict[tuple[str, str, str], list[tuple[Fragment, list[str]]]] = defaultdict(list)
    kept = []
    for fragment in fragments:
        name = posixpath.basename(fragment.source)
        if isinstance(fragment, LogFragment):
            name = fragment.report_name + fragment.rootdir
        alike = seen[name, fragment.device, fragment.stamp]
        for other, sources in alike[:MAX_CANDIDATES]:
            if is_another_jobs(fragment.source, sources[:MAX_CANDIDATES], fragment.stamp):
                continue
            if _is_copy(fragment, other, sessions_per_file):
                sources.append(fragment.source)
                break
        else:
            kept.append(fragment)
            if fragment.stamp:
                alike.append((fragment, [fragment.source]))
    return kept


def is_another_jobs(source: str, others: Iterable[str], stamp: str = "") -> bool:
    """Return whether a file and any other lie as `a770/ops.xml` and `b580/ops.xml` do.

    Such files are two jobs' results, unless their stamp shows one run and their folders name no
    two platforms: a later job often uploads a report again. An archive may be unpacked anywhere.
    """
    path = PurePosixPath(source)
    for other in map(PurePosixPath, others):
        is_nested = path.is_relative_to(other.parent) or other.is_relative_to(path.parent)
        if path.name != other.name or is_nested or _is_packed(path) != _is_packed(other):
            continue
        if not _UNIQUE_STAMP.search(stamp) or _name_two_platforms(path, other):
            return True
    return False


def _name_two_platforms(path: PurePosixPath, other: PurePosixPath) -> bool:
    one, two = _strip_common_start([str(path.parent), str(other.parent)])
    systems = {detect_system(one), detect_system(two)} - {""}
    return len(systems) > 1 or Platform(one).is_same_hardware(Platform(two)) is False


def _is_packed(path: PurePosixPath) -> bool:
    return any(folder.suffix in ARCHIVE_EXTENSIONS for folder in path.parents)


def _is_copy(one: Fragment, other: Fragment, sessions_per_file: Counter[str]) -> bool:
    if one.source == other.source:
        return False
    if isinstance(one, LogFragment) and isinstance(other, LogFragment):
        if one.files != other.files:
            return False
        # Two quick sessions can end with the same line by chance, so they need more in common.
        folder, name = posixpath.split(one.source)
        other_folder, other_name = posixpath.split(other.source)
        if name != other_name and _UNDER_TEN_SECONDS.search(one.stamp):
            is_console = sessions_per_file[one.source] > 1 or sessions_per_file[other.source] > 1
            if folder != other_folder or not (one.tests or one.files or is_console):
                return False
    kinds = [problem.kind for problem in one.problems]
    if kinds and kinds != [problem.kind for problem in other.problems]:
        return False
    return have_same_results(one, other)


def have_same_results(one: Fragment, other: Fragment) -> bool:
    """Return whether the same tests ended the same way, and failed with the same messages."""
    return one.tests == other.tests and _list_messages(one) == _list_messages(other)


def _list_messages(fragment: Fragment) -> list[list[str]]:
    return [[failure.message for failure in failures] for failures in fragment.failures.values()]
