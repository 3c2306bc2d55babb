"""Joins a log to the JUnit report of the same run, so that its tests are not counted twice."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import NameIndex, split_path
from xputriage.model.results import FAILING
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.util import limits

# A file is compared with only a few others, which keeps the time linear in the files.
MAX_CANDIDATES = 20


class Origin(NamedTuple):
    """A report or a whole log, as it was before it became part of a suite."""

    source: str
    scopes: frozenset[str]
    failing: tuple[NodeId, ...]
    test_count: int
    failure_count: int
    seconds: float

    @classmethod
    def from_fragment(cls, fragment: Fragment) -> "Origin":
        return cls(
            fragment.source,
            frozenset(fragment.tests),
            tuple(fragment.failures),
            sum(map(len, fragment.tests.values())),
            sum(map(len, fragment.failures.values())),
            fragment.seconds,
        )


# A report, and the suite that it is part of.
_Candidate = tuple[Origin, Fragment]


def is_beside(report: str, log: str) -> bool:
    """Return whether two files are in one folder, or one is a folder below the other.

    torch-xpu-ops keeps its logs one folder below its reports. Sibling folders are shards.
    """
    reports, logs = posixpath.dirname(report), posixpath.dirname(log)
    return logs in (reports, posixpath.dirname(reports)) or reports == posixpath.dirname(logs)


class LogJoiner:
    """Indexes reports, and finds among them the one that a log belongs to."""

    def __init__(self) -> None:
        # By any folder above a report, and the report's name or that of one of its test files.
        self._reports: dict[tuple[str, str], list[_Candidate]] = defaultdict(list)
        # By folder and size, the reports with no failure.
        self._passing: dict[tuple[str, int], list[_Candidate]] = defaultdict(list)
        self._scopes: dict[Fragment, NameIndex[str]] = defaultdict(lambda: NameIndex(split_path))
        # Of unittest-xml-reporting's reports below a folder: each class's suite and scope, and how
        # many of their tests no log has been joined to yet.
        self._classes: dict[str, dict[str, list[tuple[Fragment, str]]]] = defaultdict(dict)
        self._unclaimed: Counter[str] = Counter()
        # For each report that a CI job's log has joined, that job. No other job wrote it.
        self._jobs: dict[str, str] = {}

    def add(self, origin: Origin, suite: Fragment) -> None:
        """Index a report that has become part of `suite`."""
        folders = _list_folders_above(origin.source)
        for name in {_get_stem(origin.source), *map(_get_file_name, origin.scopes)}:
            for folder in folders:
                self._reports[folder, name].append((origin, suite))
        if origin.test_count and not origin.failing and origin.source.endswith(".xml"):
            folder = posixpath.dirname(origin.source)
            self._passing[folder, origin.test_count].append((origin, suite))
        for scope in origin.scopes:
            if not self._scopes[suite].find_equal(scope):
                self._scopes[suite].add(scope, scope)
        if _get_stem(origin.source).startswith("TEST-"):
            for folder in folders:
                self._unclaimed[folder] += origin.test_count
                for scope in origin.scopes:
                    self._classes[folder].setdefault(_get_class(scope), []).append((suite, scope))

    def join(self, log: LogFragment) -> bool:
        """Add what only the log knows to its run's suite. Return whether there is one."""
        if log.reported_by_class and self._join_by_class(log):
            return True
        if any(self._join_report(log, *candidate) for candidate in self._list_candidates(log)):
            return True
        return self._join_by_count(log)

    def _list_candidates(self, log: LogFragment) -> Iterator[_Candidate]:
        """Yield the nearest reports first, and among those the ones that the log names."""
        files = sorted(set(map(_get_file_name, [*log.tests, *log.files])))
        names = [_get_stem(log.report_name or log.source), *files[:MAX_CANDIDATES]]
        seen = set()
        for folder in _list_folders_above(log.source):
            for name in names:
                for origin, suite in self._reports.get((folder, name), [])[:MAX_CANDIDATES]:
                    is_new = id(origin) not in seen and not self._is_of_other_job(origin, log)
                    if is_new and log.platform.fits(suite.platform):
                        seen.add(id(origin))
                        yield origin, suite
                        if len(seen) == MAX_CANDIDATES:
                            return

    def _is_of_other_job(self, origin: Origin, log: LogFragment) -> bool:
        if not log.job:
            return False
        is_taken = self._jobs.get(origin.source, log.job) != log.job
        return is_taken or origin.source.startswith(log.other_jobs)

    def _join_report(self, log: LogFragment, origin: Origin, suite: Fragment) -> bool:
        size = log.size
        has_same_name = _get_stem(origin.source) == _get_stem(log.report_name or log.source)
        is_near = log.retried or is_beside(origin.source, log.source)
        # A quiet run that names nothing has only its size to show whose log it is.
        has_clues = bool(log.report_name or log.tests or log.files or suite.problems or not size)
        is_certain = has_same_name and is_near and has_clues
        # Where a log only counts its passes, the count is the evidence.
        if log.unnamed and origin.test_count != size and not is_certain:
            return False
        if log.nameless_failures > origin.failure_count:
            return False

        # One of the two may give its paths relative to a deeper folder.
        scopes = {scope: self._scopes[suite].find_only(scope) or scope for scope in log.tests}
        misspelled = []
        if has_same_name and log.report_name:
            misspelled = _find_misspelled(log, origin, suite, scopes)
        shared, differing = _compare_results(log, suite, scopes)
        if differing == len(misspelled):
            is_same_run = bool(is_certain or shared or log.unnamed or misspelled)
        else:
            is_same_run = is_certain and bool(shared or suite.problems)
        if not is_same_run:
            return False

        for test in misspelled:
            del log.failures[test], log.tests[test.scope][test.name]
        log.rename_scopes(scopes)
        _add_log(suite, log)
        if log.job:
            self._jobs[origin.source] = log.job
        if log.report_name:
            # A quiet session of the same size is then another one.
            alike = self._passing[posixpath.dirname(origin.source), origin.test_count]
            alike[:MAX_CANDIDATES] = [
                candidate for candidate in alike[:MAX_CANDIDATES] if candidate[0] is not origin
            ]
        is_whole = not (log.failures_only or log.unfinished or log.open_ended)
        if is_whole and log.size >= origin.test_count:
            suite.open_ended.discard(origin.source)
        return True

    def _join_by_count(self, log: LogFragment) -> bool:
        """Join a quiet run that passed. It names nothing, and has only a size and a time."""
        if log.tests or log.files or log.report_name or log.nameless_failures or log.problems:
            return False
        reports = self._passing[posixpath.dirname(log.source), log.size]
        for index, (origin, suite) in enumerate(reports[:MAX_CANDIDATES]):
            # The two clocks start apart, and the log's stops after the report is written.
            is_as_long = 0.9 * origin.seconds - 0.05 <= log.seconds <= 1.1 * origin.seconds + 0.5
            if origin.seconds and is_as_long and log.platform.fits(suite.platform):
                del reports[index]
                return True
        return False

    def _join_by_class(self, log: LogFragment) -> bool:
        """Join a log to unittest-xml-reporting's reports of classes, if they hold all of it."""
        folder = next(filter(self._classes.get, _list_folders_above(log.source)), None)
        if folder is None or log.problems or log.nameless_failures:
            return False
        if self._unclaimed[folder] < log.size:
            return False
        # For each of the log's tests, its suite and its id there.
        reported = {}
        for scope, outcomes in log.tests.items():
            candidates = self._classes[folder].get(_get_class(scope), ())
            for name, outcome in outcomes.items():
                for suite, reported_scope in candidates:
                    test = NodeId(reported_scope, name)
                    other = suite.get_outcome(test)
                    agrees = other and (other in FAILING) == (outcome in FAILING)
                    if agrees and log.platform.fits(suite.platform):
                        reported[scope, name] = suite, test
                        break
                else:
                    return False
        for logged_test, failures in log.failures.items():
            suite, test = reported[logged_test]
            _complete_failures(suite.failures[test], failures)
        self._unclaimed[folder] -= log.size
        return True


def _list_folders_above(path: str) -> list[str]:
    """Return `a/b/`, `a/` and the empty string."""
    folders = []
    while "/" in path:
        path = path.rpartition("/")[0]
        folders.append(f"{path}/")
    return [*folders, ""]


def _get_stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _get_class(scope: str) -> str:
    return posixpath.basename(scope).rpartition("::")[2]


def _get_file_name(scope: str) -> str:
    return posixpath.basename(get_file(scope) or scope)


def _compare_results(log: LogFragment, suite: Fragment, scopes: dict[str, str]) -> tuple[int, int]:
    """Count the log's tests that the suite has, and those that it lacks or contradicts."""
    shared = differing = 0
    for scope, outcomes in log.tests.items():
        reported = suite.tests.get(scopes[scope], {})
        for name, outcome in outcomes.items():
            if name in reported:
                shared += 1
                if (reported[name] in FAILING) != (outcome in FAILING):
                    differing += 1
            elif not NodeId(scope, name).is_placeholder:
                differing += 1
    return shared, differing


def _find_misspelled(
    log: LogFragment, origin: Origin, suite: Fragment, scopes: dict[str, str]
) -> list[NodeId]:
    """Find the failures that the log only spells otherwise than the report that it wrote."""
    logged = {NodeId(scopes[test.scope], test.name): test for test in log.failures}
    only_logged = [logged[test] for test in logged if suite.get_outcome(test) is None]
    only_reported = [test for test in origin.failing if test not in logged]
    if len(only_logged) > min(len(only_reported), MAX_CANDIDATES):
        return []
    # A later session may have written over the report, so the names must be alike too.
    if {test.function for test in only_logged} <= {test.function for test in only_reported}:
        return only_logged
    return []


def _add_log(suite: Fragment, log: LogFragment) -> None:
    for test, failures in log.failures.items():
        if test in suite.failures:
            _complete_failures(suite.failures[test], failures)
        else:
            suite.failures[test] = failures
            suite.record_outcome(test, log.get_outcome(test) or "failed")
    _add_outcomes(suite, log)
    if log.knows_order:
        for test in log.failures:
            suite.previous_failure.pop(test, None)
        suite.previous_failure.update(log.previous_failure)
    suite.processes += log.processes
    suite.problems += log.problems
    suite.os = suite.os or log.os
    if log.tests:
        suite.runner = log.runner


def _add_outcomes(suite: Fragment, log: LogFragment) -> None:
    # A whole report has every pass, and spells each name better than a log does.
    may_lack_tests = bool(suite.problems) or log.retried or not log.report_name
    for scope, outcomes in log.tests.items():
        if outcomes:
            suite.classnames.setdefault(scope, log.classnames.get(scope, ""))
        for name, outcome in outcomes.items():
            test = NodeId(scope, name)
            if outcome == "flaky" and log.retried and test in suite.failures:
                # Each of run_test.py's attempts left a report of its own.
                del suite.failures[test]
                suite.tests[scope][name] = outcome
            elif outcome == "flaky" or (may_lack_tests and suite.get_outcome(test) is None):
                suite.record_outcome(test, outcome)


def _complete_failures(reported: list[Failure], logged: Sequence[Failure]) -> None:
    """Give each of a test's reported failures the texts that only the log has."""
    by_message: dict[str, int] = {}
    by_crashed: dict[bool, int] = {}
    for index, failure in enumerate(reported):
        by_message.setdefault(failure.message, index)
        by_crashed.setdefault(failure.crashed, index)
    for failure in logged:
        index = by_message.get(failure.message, by_crashed.get(failure.crashed, 0))
        target = reported[index] = reported[index].copy()
        if failure.output not in target.output and len(target.output) < limits.OUTPUT:
            target.output = f"{target.output}\n{failure.output}".strip()
        if not target.message:
            target.message = failure.message
            target.location = failure.location
            target.crashed = failure.crashed
        if target.message == failure.message and not target.traceback:
            target.traceback = failure.traceback
        if target.message == failure.message and not target.signature.frames:
            target.signature = failure.signature
