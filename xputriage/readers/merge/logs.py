"""Joins a log to the JUnit of the same run, so that its tests are not counted twice."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from xputriage.messages.tracebacks import DIED_IN_TEST, DIED_OUTSIDE_TESTS
from xputriage.model.causes import Failure
from xputriage.model.ids import PROCESS, NodeId, ends_in, get_file, is_absolute
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING
from xputriage.projects.conventions import Project, get_module_name
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.crash_output import (
    Passage,
    by_function_name,
    pair_stacks,
    text_of,
    unassigned,
)
from xputriage.readers.logs.fragment import LogFragment
from xputriage.util import limits
from xputriage.util.text import shorten

# JOINED inputs.assembly.log_joining: Joins a log to the JUnit of the same run, so that its tests are not counted twice.

# A log is compared with the nearest few reports, which keeps the time linear in the files.
_MOST_CANDIDATES = 20


class Origin(NamedTuple):
    """A JUnit file or a whole log, as it was before it became part of a suite."""

    source: str
    tests: int
    scopes: frozenset[str]
    failing: tuple[NodeId, ...]
    failures: int
    seconds: float

    @classmethod
    def of(cls, fragment: Fragment) -> "Origin":
        tests, failures = (
            sum(map(len, each.values())) for each in (fragment.tests, fragment.failures)
        )
        scopes, failing = frozenset(fragment.tests), tuple(fragment.failures)
        return cls(fragment.source, tests, scopes, failing, failures, fragment.seconds)


def is_beside(report: str, log: str) -> bool:
    """torch-xpu-ops keeps its logs one folder below its reports. Sibling folders are shards."""
    reports, logs = posixpath.dirname(report), posixpath.dirname(log)
    return logs in (reports, posixpath.dirname(reports)) or reports == posixpath.dirname(logs)


class Joiner:
    def __init__(self) -> None:
        # A folder at any height above a report, and the report's name or one of its test files.
        self._below: dict[tuple[str, str], list[tuple[Origin, Fragment]]] = defaultdict(list)
        self._scopes: dict[tuple[Fragment, str], set[str]] = defaultdict(set)
        # Of unittest-xml-reporting's reports below a folder: their classes, and how many of their
        # tests no log has yet stood for.
        self._classes: dict[str, dict[str, list[tuple[Fragment, str]]]] = defaultdict(dict)
        self._unclaimed: Counter[str] = Counter()
        # By folder and size, the reports with no failure.
        self._passing: dict[tuple[str, int], list[tuple[Origin, Fragment]]] = defaultdict(list)

    def add(self, origin: Origin, suite: Fragment) -> None:
        for clue in {_stem(origin.source), *map(_file, origin.scopes)}:
            for folder in _folders_above(origin.source):
                self._below[folder, clue].append((origin, suite))
        if origin.tests and not origin.failing and origin.source.endswith(".xml"):
            self._passing[posixpath.dirname(origin.source), origin.tests].append((origin, suite))
        for scope in origin.scopes:
            self._scopes[suite, _tail(scope)].add(scope)
        for folder in _folders_above(origin.source) if _stem(origin.source)[:5] == "TEST-" else ():
            self._unclaimed[folder] += origin.tests
            for scope in origin.scopes:
                self._classes[folder].setdefault(_class(scope), []).append((suite, scope))

    def join(self, log: LogFragment) -> bool:
        """Add what only the log knows to its run's suite. Return whether there is one."""
        name = _stem(log.report_name or log.source)
        total = log.size
        if log.reported_by_class and self._join_classes(log):
            return True
        for origin, suite in self._candidates(log, name):
            scopes = {scope: self._scope_in(suite, scope) for scope in log.tests}
            named = _stem(origin.source) == name
            certain = named and (log.retried or is_beside(origin.source, log.source))
            # A quiet run that names nothing has only its size to show whose log it is.
            is_told = log.report_name or log.tests or log.files or suite.problems or not total
            certain = certain and bool(is_told)
            misread = _misread(log, origin, suite, scopes) if named and log.report_name else set()
            # Where a log only counts its passes, the count is the evidence.
            fits = certain or not log.unnamed or origin.tests == total
            if fits and log.nameless_failures <= origin.failures:
                shared, differing = _compare(log, suite, scopes)
                if differing == len(misread):
                    same = bool(certain or shared or log.unnamed or misread)
                else:
                    same = certain and bool(shared or suite.problems)
                if same:
                    _forget(log, misread)
                    log.rename_scopes(scopes)
                    _absorb(suite, log)
                    is_whole = not (log.failures_only or log.unfinished or log.open_ended)
                    if is_whole and log.size >= origin.tests:
                        suite.open_ended.discard(origin.source)
                    return True
        return self._join_by_count(log)

    def _join_by_count(self, log: LogFragment) -> bool:
        """A quiet run that passes names nothing, not even its report. It has a size and a time."""
        if log.tests or log.files or log.report_name or log.nameless_failures or log.problems:
            return False
        reports = self._passing[posixpath.dirname(log.source), log.size]
        for place, (origin, suite) in enumerate(reports[:_MOST_CANDIDATES]):
            # The two clocks start apart, and the log's stops after the report is written.
            took = 0.9 * origin.seconds - 0.05 <= log.seconds <= 1.1 * origin.seconds + 0.5
            if origin.seconds and took and log.platform.fits(suite.platform):
                del reports[place]
                return True
        return False

    def _join_classes(self, log: LogFragment) -> bool:
        """unittest-xml-reporting writes a report for each class. They must hold the whole log."""
        folders = (folder for folder in _folders_above(log.source) if self._classes.get(folder))
        folder = next(folders, None)
        if folder is None or log.problems or log.nameless_failures:
            return False
        if self._unclaimed[folder] < log.size:
            return False
        classes, owners = self._classes[folder], {}
        for scope, names in log.tests.items():
            for name, outcome in names.items():
                fitting = (
                    (suite, NodeId(theirs, name))
                    for suite, theirs in classes.get(_class(scope), ())
                    if log.platform.fits(suite.platform) and name in suite.tests.get(theirs, ())
                    if (suite.tests[theirs][name] in FAILING) == (outcome in FAILING)
                )
                if (owner := next(fitting, None)) is None:
                    return False
                owners[NodeId(scope, name)] = owner
        for test, failures in log.failures.items():
            suite, key = owners[test]
            _supplement(suite.failures[key], failures)
        self._unclaimed[folder] -= log.size
        return True

    def _candidates(self, log: LogFragment, name: str) -> Iterator[tuple[Origin, Fragment]]:
        """Yield the nearest first, and among those the ones that the log names."""
        files = sorted({_file(scope) for scope in (*log.tests, *log.files)})[:_MOST_CANDIDATES]
        found = (
            (origin, suite)
            for folder in _folders_above(log.source)
            for clue in (name, *files)
            for origin, suite in islice(self._below.get((folder, clue), ()), _MOST_CANDIDATES)
        )
        seen = set()
        for origin, suite in found:
            if id(origin) not in seen and log.platform.fits(suite.platform):
                seen.add(id(origin))
                yield origin, suite
                if len(seen) == _MOST_CANDIDATES:
                    return

    def _scope_in(self, suite: Fragment, scope: str) -> str:
        """One of the two paths may be relative to a deeper folder."""
        others = self._scopes.get((suite, _tail(scope)), ())
        if scope in others:
            return scope
        fitting = [o for o in others if ends_in(o, scope) or ends_in(scope, o)]
        return fitting[0] if len(fitting) == 1 else scope


def _folders_above(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield f"{path}/"
    yield ""


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _tail(scope: str) -> str:
    return scope.rpartition("/")[2]


def _class(scope: str) -> str:
    return _tail(scope).rpartition("::")[2]


def _file(scope: str) -> str:
    return _tail(get_file(scope) or scope)


def _compare(log: LogFragment, suite: Fragment, scopes: dict[str, str]) -> tuple[int, int]:
    """Count the log's tests that the suite has, and those that it lacks or contradicts."""
    shared = differing = 0
    for scope, names in log.tests.items():
        theirs = suite.tests.get(scopes[scope], {})
        for name, outcome in names.items():
            if name in theirs:
                shared += 1
                differing += (theirs[name] in FAILING) != (outcome in FAILING)
            else:
                differing += not NodeId(scope, name).is_placeholder
    return shared, differing


def _misread(
    log: LogFragment, origin: Origin, suite: Fragment, scopes: dict[str, str]
) -> set[NodeId]:
    """Find the failures that the log only spells otherwise than the report that it wrote."""
    logged = {NodeId(scopes[key.scope], key.name): key for key in log.failures}
    odd = {key for theirs, key in logged.items() if suite.get_outcome(theirs) is None}
    unmatched = [key for key in origin.failing if key not in logged]
    if not odd or len(odd) > len(unmatched) or len(odd) > _MOST_CANDIDATES:
        return set()
    # A later session may have written over the report, so the names must be alike too.
    functions = {key.function for key in unmatched}
    return odd if all(key.function in functions for key in odd) else set()


def _forget(log: LogFragment, keys: Iterable[NodeId]) -> None:
    for key in keys:
        del log.failures[key], log.tests[key[0]][key[1]]


def _absorb(suite: Fragment, log: LogFragment) -> None:
    for key, failures in log.failures.items():
        if key in suite.failures:
            _supplement(suite.failures[key], failures)
        else:
            suite.failures[key] = failures
            suite.record_outcome(key, log.get_outcome(key) or "failed")
    # A whole report has every pass, and spells each name better than a log does.
    lacks_tests = bool(suite.problems) or log.retried or not log.report_name
    for scope, names in log.tests.items():
        if names:
            suite.classnames.setdefault(scope, log.classnames.get(scope, ""))
        for name, outcome in names.items():
            key = NodeId(scope, name)
            if outcome == "flaky" and log.retried and key in suite.failures:
                # Each of run_test.py's attempts left a report of its own.
                del suite.failures[key]
                suite.tests[scope][name] = outcome
            elif outcome == "flaky" or (lacks_tests and suite.get_outcome(key) is None):
                suite.record_outcome(key, outcome)
    if log.knows_order:
        for key in log.failures:
            suite.previous_failure.pop(key, None)
        suite.previous_failure.update(log.previous_failure)
    suite.processes += log.processes
    suite.problems += log.problems
    suite.os, suite.runner = suite.os or log.os, log.runner if log.tests else suite.runner


def _supplement(reported: list[Failure], logged: Sequence[Failure]) -> None:
    places = list(enumerate(reported))[::-1]
    by_message = {failure.message: position for position, failure in places}
    by_kind = {failure.crashed: position for position, failure in places}
    for failure in logged:
        position = by_message.get(failure.message, by_kind.get(failure.crashed, 0))
        target = reported[position]
        if failure.output not in target.output and len(target.output) < limits.OUTPUT:
            target = replace(target, output=f"{target.output}\n{failure.output}".strip())
        if not target.message:
            target = replace(
                target, message=failure.message, location=failure.location, crashed=failure.crashed
            )
        if target.message == failure.message and not target.traceback:
            target = replace(target, traceback=failure.traceback)
        reported[position] = target


# JOINED inputs.assembly.crash_output: Finds the test to which a crash belongs, where its output stands outside any test's lines.


class CrashOutput:
    """Explains the results of a run with the crashes in, say, a separate error log."""

    def __init__(self, suites: Iterable[Fragment], interrupted: Iterable[tuple[NodeId, Fragment]]):
        self._in: dict[str, list[Fragment]] = defaultdict(list)
        self._below: dict[str, list[Fragment]] = defaultdict(list)
        for suite in suites:
            folder = posixpath.dirname(suite.source)
            self._in[folder].append(suite)
            self._below[posixpath.dirname(folder)].append(suite)
        self.warnings: list[Problem] = []
        self._interrupted: dict[Fragment, list[NodeId]] = defaultdict(list)
        for key, suite in interrupted:
            self._interrupted[suite].append(key)

    def unexplained(self, logs: Sequence[LogFragment]) -> list[LogFragment]:
        """Take one folder's crashes. Return those that no known test accounts for."""
        suites = self._near(logs[0])
        owners = {key: suite for suite in suites for key in self._crashed_in(suite)}
        stacks = {stack: log for log in logs if (stack := _stack(log))}
        paired = pair_stacks(stacks, list(owners))
        for key, stack in paired.items():
            _explain(owners[key], key, stacks[stack])
        known = {stack.test for stack in paired.values()}
        modules = _tests_by_module(suites) if stacks else {}
        crashed = by_function_name(owners)
        for test, stack in {stack.test: stack for stack in stacks}.items():
            if test and test not in known:
                unpaired = any(stack.names(name) for _, name in crashed[test[1]])
                if unpaired or _was_survived(stack, modules.get(get_module_name(test[0]), [])):
                    known.add(test)
        left: dict[str, list[Passage]] = defaultdict(list)
        for stack in (stack for stack in stacks if stack.test in known):
            left[stacks[stack].source].append(stack)
        for source, passages in left.items():
            self.warnings += unassigned(source, passages, paired.values())
        bare = [log for log in logs if not _stack(log)]
        silent = [key for key, suite in owners.items() if not _has_output(suite, key)]
        # With no stack, nothing says which of several crashes it was.
        if len(bare) == len(silent) == 1:
            _explain(owners[silent[0]], silent[0], bare.pop())
        return bare + [log for stack, log in stacks.items() if stack.test not in known]

    def _near(self, log: LogFragment) -> list[Fragment]:
        """torch-xpu-ops keeps its logs one folder below its reports. Siblings may be shards."""
        folder = posixpath.dirname(log.source)
        above = posixpath.dirname(folder)
        near = [*self._in.get(folder, ()), *self._in.get(above, ())] or self._below.get(folder)
        siblings = self._below.get(above, [])
        if not near and len({posixpath.dirname(suite.source) for suite in siblings[:100]}) == 1:
            near = siblings
        return [suite for suite in near or () if log.platform.fits(suite.platform)]

    def _crashed_in(self, suite: Fragment) -> list[NodeId]:
        crashed = [key for key in suite.failures if suite.find_crash(key) is not None]
        return crashed + self._interrupted.get(suite, [])


def record_crash(log: LogFragment, project: Project) -> None:
    """Make the crash a failure of the process, named after the function in its stack."""
    stack = _stack(log)
    key, message = NodeId("", PROCESS + posixpath.basename(log.source)), DIED_OUTSIDE_TESTS
    if stack and stack.test:
        path, function = stack.test
        key, message = NodeId.from_stack(_from_root(path, log, project), function), DIED_IN_TEST
        if not log.problems:
            log.add_problem(
                "unfinished", f"A process died in {function}, so later tests may have no result."
            )
    log.record_failure(
        key,
        "error",
        Failure(
            source=log.source, message=message, output=_output(log), crashed=message == DIED_IN_TEST
        ),
    )


def _stack(log: LogFragment) -> Passage | None:
    return next((passage for passage in log.stray if passage.test), None)


def _output(log: LogFragment) -> str:
    return shorten(text_of(log.stray), limits.OUTPUT)


def _has_output(suite: Fragment, key: NodeId) -> bool:
    return any(failure.crashed and failure.output for failure in suite.failures.get(key, ()))


def _explain(suite: Fragment, key: NodeId, log: LogFragment) -> None:
    crash = suite.find_crash(key)
    if crash is None:
        suite.record_failure(
            key,
            "error",
            Failure(source=log.source, message=DIED_IN_TEST, output=_output(log), crashed=True),
        )
    elif not suite.failures[key][crash].output:
        suite.add_output(key, crash, _output(log))


def _tests_by_module(suites: Iterable[Fragment]) -> dict[str, list[tuple[Fragment, str]]]:
    modules = defaultdict(list)
    for suite in suites:
        for scope in suite.tests:
            modules[get_module_name(scope)].append((suite, scope))
    return modules


def _was_survived(stack: Passage, scopes: Iterable[tuple[Fragment, str]]) -> bool:
    """A test with a result outlived the crash: it was a child's, or an attempt that was rerun."""
    return any(
        stack.names(name) and (outcome == "flaky" or not suite.problems)
        for suite, scope in scopes
        for name, outcome in suite.tests[scope].items()
    )


def _from_root(path: str, log: LogFragment, project: Project) -> str:
    if log.rootdir and path.startswith(f"{log.rootdir}/"):
        return path[len(log.rootdir) + 1 :]
    path = next((f for f in sorted(log.files) if ends_in(path, f)), project.relative(path))
    return "" if is_absolute(path) else path
