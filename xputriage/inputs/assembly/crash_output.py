"""Finds the test to which a crash belongs, where its output stands outside any test's lines."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence

from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.formats.logs.process_output import (
    Passage,
    by_function_name,
    pair_stacks,
    text_of,
    unassigned,
)
from xputriage.inputs.fragments import Fragment
from xputriage.messages.tracebacks import DIED_IN_TEST, DIED_OUTSIDE_TESTS
from xputriage.model.ids import PROCESS, NodeId, ends_in, is_absolute
from xputriage.model.problems import Problem
from xputriage.model.run import Fault
from xputriage.projects.conventions import Project
from xputriage.projects.facts import get_module_name
from xputriage.support import limits
from xputriage.support.text import shorten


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
        crashed = [key for key in suite.faults if suite.crash_of(key) is not None]
        return crashed + self._interrupted.get(suite, [])


def record_crash(log: LogFragment, project: Project) -> None:
    """Make the crash a failure of the process, named after the function in its stack."""
    stack = _stack(log)
    key, message = NodeId("", PROCESS + posixpath.basename(log.source)), DIED_OUTSIDE_TESTS
    if stack and stack.test:
        path, function = stack.test
        key, message = NodeId.from_stack(_from_root(path, log, project), function), DIED_IN_TEST
        if not log.problems:
            log.problem(
                "unfinished", f"A process died in {function}, so later tests may have no result."
            )
    log.fail(
        key,
        "error",
        Fault(log.source, message, output=_output(log), crashed=message == DIED_IN_TEST),
    )


def _stack(log: LogFragment) -> Passage | None:
    return next((passage for passage in log.stray if passage.test), None)


def _output(log: LogFragment) -> str:
    return shorten(text_of(log.stray), limits.OUTPUT)


def _has_output(suite: Fragment, key: NodeId) -> bool:
    return any(fault.crashed and fault.output for fault in suite.faults.get(key, ()))


def _explain(suite: Fragment, key: NodeId, log: LogFragment) -> None:
    crash = suite.crash_of(key)
    if crash is None:
        suite.fail(key, "error", Fault(log.source, DIED_IN_TEST, output=_output(log), crashed=True))
    elif not suite.faults[key][crash].output:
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
