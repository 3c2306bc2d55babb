"""What every experiment rests on: run these tests, and judge them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from xputriage.model.causes import Failure, Group
from xputriage.support.children import ChildExit

Result = Literal["same-cause", "another-cause", "passes-alone", "not-run"]


class Trial(NamedTuple):
    result: Result
    ending: ChildExit
    # The other cause, how the process died, or why nothing ran.
    reason: str = ""
    # The id and category of another cause, where it has them.
    other: tuple[str, str] | None = None
    # What the test raised.
    error: str = ""


class NotRunnable(Exception):
    """A test cannot be run again. The message says why."""


class UnhealthyDeviceError(Exception):
    """The device failed a probe, so no trial can be believed. The message says how."""


class TrialRunner(Protocol):
    def trial(self, group: Group, failures: Sequence[Failure]) -> Trial:
        """Run failures of one file in a fresh process, and compare them with the first's cause."""
