"""A run as it was read, before any analysis. Nothing changes it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite


class Process(NamedTuple):
    # Such as `gw0`; empty in a serial run.
    worker: str
    tests: Sequence[NodeId]


class SuiteRun(NamedTuple):
    suite: Suite
    # How each failing test failed, in order: it can do so in several subtests and in its teardown.
    failures: Mapping[NodeId, Sequence[Failure]]
    # A failing test to the one that failed before it in its process, with no pass between them.
    previous_failure: Mapping[NodeId, NodeId]
    # Each process's tests in the order in which they ran, where an input shows it.
    processes: tuple[Process, ...]
    # Parameter values by name, where an input states them, for each case of a test that fails.
    parameters: Mapping[NodeId, Mapping[str, str]]

    @property
    def faults(self) -> Mapping[NodeId, Sequence[Failure]]:
        return self.failures


class Run(NamedTuple):
    suites: tuple[SuiteRun, ...] = ()
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    sources: tuple[str, ...] = ()
    # The saved reports among the inputs, whose re-checks and comparisons still stand.
    saved: tuple[Report, ...] = ()
    saved_files: tuple[str, ...] = ()
    # It is one saved report and nothing else.
    is_reopened: bool = False
