"""Finds the test to which a crash belongs, where its output stands outside any test's lines."""

import posixpath
from collections.abc import Sequence

from xputriage.inputs import limits
from xputriage.inputs.joining import nearness
from xputriage.inputs.log_noise import Passage, text_of
from xputriage.inputs.log_reading import LogReading
from xputriage.inputs.readings import DIED_IN_TEST, DIED_OUTSIDE_TESTS, Fault, Reading
from xputriage.model.results import PROCESS
from xputriage.projects.conventions import Project
from xputriage.text import shorten


def explain_crash(log: LogReading, suites: Sequence[Reading]) -> bool:
    """Give the output to a crash that a report already has. Return whether one was found."""
    passages = log.stray
    stack = next((passage for passage in passages if passage.test), None)
    crashes = [
        (key, fault)
        for suite in suites
        if not log.device or suite.device == log.device
        for key, faults in suite.faults.items()
        for fault in faults
        if fault.is_crash
        and _is_near(fault.source, log.source)
        and (stack is None or stack.names(key[1]))
    ]
    unexplained = [fault for _, fault in crashes if not fault.output]
    # With no stack, nothing says which of several crashes it was.
    if unexplained and (stack or len(unexplained) == 1):
        unexplained[0].output = _output(passages)
        return True
    return stack is not None and bool(crashes or _was_rerun(stack, log, suites))


def record_crash(log: LogReading, project: Project) -> None:
    """Make the crash a failure: of the test in its stack, or else of the process."""
    stack = next((passage.test for passage in log.stray if passage.test), None)
    key, message = ("", PROCESS + posixpath.basename(log.source)), DIED_OUTSIDE_TESTS
    if stack:
        key, message = (_from_root(stack[0], log, project), stack[1]), DIED_IN_TEST
        if not log.problems:
            log.problem(f"A process died in {stack[1]}, so later tests may have no result.")
    log.fail(key, "error", Fault(log.source, message, output=_output(log.stray)))


def _output(passages: list[Passage]) -> str:
    return shorten(text_of(passages), limits.OUTPUT)


def _is_near(report: str, log: str) -> bool:
    """torch-xpu-ops keeps its logs one folder below its reports."""
    return nearness(report, log) >= log.count("/") - 1


def _was_rerun(stack: Passage, log: LogReading, suites: Sequence[Reading]) -> bool:
    return any(
        outcome == "flaky" and stack.names(name)
        for suite in suites
        if _is_near(suite.source, log.source)
        for names in suite.tests.values()
        for name, outcome in names.items()
    )


def _from_root(path: str, log: LogReading, project: Project) -> str:
    if log.rootdir and path.startswith(f"{log.rootdir}/"):
        return path[len(log.rootdir) + 1 :]
    return next((f for f in sorted(log.files) if path.endswith(f"/{f}")), project.relative(path))
