"""A run as it was read, before any analysis. Only its last user may change it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import PullRequest, Report
from xputriage.model.results import Suite


class Process(NamedTuple):
    """The tests that one process ran, in order."""

    # Such as `gw0`; empty in a serial run.
    worker: str
    tests: Sequence[NodeId]


class SuiteRun(NamedTuple):
    """One suite's results, with what the inputs say about its failures."""

    suite: Suite
    # The failures that are still to be classified. A test can have several, from its subtests and
    # its teardown; they are in the order in which they happened.
    failures: dict[NodeId, list[Failure]]
    # A failing test to the one that failed before it in its process, with no pass between them.
    previous_failure: Mapping[NodeId, NodeId]
    # Each process's tests in the order in which they ran, where an input shows it.
    processes: tuple[Process, ...]
    # Parameter values by name, where an input states them, for each case of a test that fails.
    parameters: Mapping[NodeId, Mapping[str, str]]


class Run(NamedTuple):
    """All that the inputs hold, merged."""

    suites: tuple[SuiteRun, ...] = ()
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    # The test runners' files, including those from which the saved reports were made.
    sources: tuple[str, ...] = ()
    # The saved reports among the inputs. Their tests are in `suites`, and their failures stay in
    # their groups.
    saved: tuple[Report, ...] = ()
    saved_files: tuple[str, ...] = ()
    # A test runner's file was read, and not only saved reports.
    has_raw_files: bool = False
    pull_request: PullRequest | None = None

    @property
    def is_one_saved_report(self) -> bool:
        return len(self.saved) == 1 and not self.has_raw_files
