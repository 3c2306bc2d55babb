"""A run as it was read, before any analysis. Nothing changes it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite


class Fault(NamedTuple):
    """One error of one test, not yet classified. The fields are as in `Failure`."""

    source: str
    message: str
    location: str = ""
    environment: Mapping[str, str] = {}
    traceback: str = ""
    output: str = ""
    seconds: float = 0.0
    crashed: bool = False
    # What a saved report made of the test, on the test's first fault.
    saved: tuple[Group, Failure] | None = None
    sick_card: str = ""
    reported_as: str = ""


class Process(NamedTuple):
    # Such as `gw0`; empty in a serial run.
    worker: str
    tests: Sequence[NodeId]


class SuiteRun(NamedTuple):
    suite: Suite
    # Each failing test's errors, in the order in which they happened.
    faults: Mapping[NodeId, tuple[Fault, ...]]
    # A failing test to the one that failed before it in its process, with no pass between them.
    after: Mapping[NodeId, NodeId]
    # Each process's tests in the order in which they ran, where an input shows it.
    processes: tuple[Process, ...]
    # Parameter values by name, where an input states them, for each case of a test that fails.
    parameters: Mapping[NodeId, Mapping[str, str]]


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
