"""Finds the test that crashed, where the crash output is apart from it, as in an error log."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from posixpath import basename, dirname

from xputriage.messages.tracebacks import DIED_IN_TEST, DIED_OUTSIDE_TESTS
from xputriage.model.causes import Failure
from xputriage.model.ids import PROCESS, NodeId, ends_in, is_absolute
from xputriage.model.problems import Problem
from xputriage.projects.conventions import Project
from xputriage.projects.facts import get_module_name
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.crash_output import (
    Passage,
    index_by_function,
    join_passages,
    pair_stacks,
    warn_of_unassigned_stacks,
)
from xputriage.readers.logs.fragment import LogFragment
from xputriage.util import limits
from xputriage.util.text import shorten


class CrashAssigner:
    """Gives crash output to the tests that crashed in the suites nearby."""

    def __init__(self) -> None:
        # By suite, the tests in which a session broke off for no known reason.
        self.interrupted: dict[Fragment, list[NodeId]] = defaultdict(list)
        self.warnings: list[Problem] = []
        self._by_folder: dict[str, list[Fragment]] = defaultdict(list)
        self._by_parent: dict[str, list[Fragment]] = defaultdict(list)

    def assign(
        self, logs_by_folder: Iterable[Sequence[LogFragment]], suites: Iterable[Fragment]
    ) -> list[LogFragment]:
        """Assign the crashes, and return those that no known test accounts for."""
        for suite in suites:
            self._by_folder[dirname(suite.source)].append(suite)
            self._by_parent[dirname(dirname(suite.source))].append(suite)
        return [log for logs in logs_by_folder for log in self._assign_folder(logs)]

    def _assign_folder(self, logs: Sequence[LogFragment]) -> list[LogFragment]:
        suites = self._find_suites_near(logs[0])
        crashed = {test: suite for suite in suites for test in self._list_crashed(suite)}
        stacks: dict[Passage, LogFragment] = {}
        stackless = []
        for log in logs:
            stack = _find_stack(log)
            if stack:
                stacks[stack] = log
            else:
                stackless.append(log)

        paired = pair_stacks(stacks, list(crashed))
        for test, stack in paired.items():
            _add_crash_output(crashed[test], test, stacks[stack])
        known = {stack.test for stack in paired.values()}
        if stacks:
            known |= _find_known_functions(stacks, crashed, suites)
        known_by_source: dict[str, list[Passage]] = defaultdict(list)
        for stack, log in stacks.items():
            if stack.test in known:
                known_by_source[log.source].append(stack)
        for source, passages in known_by_source.items():
            self.warnings += warn_of_unassigned_stacks(source, passages, paired.values())

        # With no stack, nothing says which of several crashes it was.
        silent = [test for test, suite in crashed.items() if not _has_crash_output(suite, test)]
        if len(stackless) == len(silent) == 1:
            _add_crash_output(crashed[silent[0]], silent[0], stackless.pop())
        return stackless + [log for stack, log in stacks.items() if stack.test not in known]

    def _find_suites_near(self, log: LogFragment) -> list[Fragment]:
        # torch-xpu-ops keeps its logs one folder below its reports.
        folder = dirname(log.source)
        parent = dirname(folder)
        suites = self._by_folder[folder] + self._by_folder[parent] or self._by_parent[folder]
        # Several sibling folders may be shards, so only a single one is taken.
        siblings = self._by_parent[parent]
        if not suites and len({dirname(suite.source) for suite in siblings[:100]}) == 1:
            suites = siblings
        return [suite for suite in suites if log.platform.fits(suite.platform)]

    def _list_crashed(self, suite: Fragment) -> list[NodeId]:
        crashed = [test for test in suite.failures if suite.find_crash(test) is not None]
        return crashed + self.interrupted[suite]


def _find_known_functions(
    stacks: Iterable[Passage], crashed: Collection[NodeId], suites: Iterable[Fragment]
) -> set[tuple[str, str]]:
    """Return the stacks' files and functions that belong to a crashed test or a surviving one."""
    crashed_by_function = index_by_function(crashed)
    scopes_by_module = defaultdict(list)
    for suite in suites:
        for scope in suite.tests:
            scopes_by_module[get_module_name(scope)].append((suite, scope))
    known = set()
    one_stack_each = {stack.test: stack for stack in stacks if stack.test}
    for (path, function), stack in one_stack_each.items():
        has_crashed = any(stack.names(test.name) for test in crashed_by_function[function])
        if has_crashed or _has_survived(stack, scopes_by_module[get_module_name(path)]):
            known.add((path, function))
    return known


def _has_survived(stack: Passage, scopes: Iterable[tuple[Fragment, str]]) -> bool:
    """A test with a result outlived the crash: it was a child's, or an attempt that was rerun."""
    for suite, scope in scopes:
        for name, outcome in suite.tests[scope].items():
            if stack.names(name) and (outcome == "flaky" or not suite.problems):
                return True
    return False


def _has_crash_output(suite: Fragment, test: NodeId) -> bool:
    return any(failure.crashed and failure.output for failure in suite.failures.get(test, ()))


def _add_crash_output(suite: Fragment, test: NodeId, log: LogFragment) -> None:
    index = suite.find_crash(test)
    if index is None:
        suite.record_failure(test, "error", _make_failure(log, is_in_test=True))
    elif not suite.failures[test][index].output:
        suite.add_output(test, index, _make_failure(log, is_in_test=True).output)


def record_crash(log: LogFragment, project: Project) -> None:
    """Make a log's crash a failure of the process, named after the function in its stack."""
    stack = _find_stack(log)
    test = NodeId("", PROCESS + basename(log.source))
    if stack and stack.test:
        path, function = stack.test
        test = NodeId.from_stack(_make_relative(path, log, project), function)
        if not log.problems:
            message = f"A process died in {function}, so later tests may have no result."
            log.add_problem("unfinished", message)
    log.record_failure(test, "error", _make_failure(log, is_in_test=stack is not None))


def _find_stack(log: LogFragment) -> Passage | None:
    return next((passage for passage in log.stray if passage.test), None)


def _make_failure(log: LogFragment, is_in_test: bool) -> Failure:
    message = DIED_IN_TEST if is_in_test else DIED_OUTSIDE_TESTS
    output = shorten(join_passages(log.stray), limits.OUTPUT)
    return Failure(source=log.source, message=message, output=output, crashed=is_in_test)


def _make_relative(path: str, log: LogFragment, project: Project) -> str:
    """Return a stack's path as it is from the root, or nothing if that is unknown."""
    if log.rootdir and path.startswith(f"{log.rootdir}/"):
        return path.removeprefix(f"{log.rootdir}/")
    path = min(
        (file for file in log.files if ends_in(path, file)), default=project.strip_checkout(path)
    )
    return "" if is_absolute(path) else path
