"""What xputriage needs to know of a test runner."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.runners.shells import Invocation


class Runner(Protocol):
    def calls(self, tests: Sequence[NodeId], suite: Suite) -> Iterable[Invocation]:
        """Return the fewest commands that run these tests, and none for one that it cannot run.

        The ids come from a report, so none may become an option, or the program to run.
        """


class FileRunner(Protocol):
    """It takes tests by their Python files, and an experiment can run it and judge the result."""

    # The words that follow `python`.
    START: tuple[str, ...]
    # Ever wider selections that hold a test, for a command that would be too long.
    WIDENINGS: Sequence[Callable[[NodeId], NodeId]]
    # The exit statuses with which it says that it ran no test.
    NOTHING_RAN: tuple[int, ...]

    def select(self, test: NodeId, folder: str) -> tuple[str, ...]:
        """Return the arguments that select a test from `folder`, or none if nothing can."""

    def file_in_traceback(self, test: NodeId, traceback: str) -> str:
        """Return the file of a test whose id names none, or nothing."""

    def reporting(self, xml: Path, scratch: Path, may_crash: bool) -> list[str]:
        """Return the arguments that make it name each test in its log, and write `xml`."""

    def has_started(self, printed: str) -> bool:
        """Whether its output shows that it got as far as a session."""
