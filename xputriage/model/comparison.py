"""How a run differs from its baseline and its known-failure lists."""

from collections.abc import Container
from dataclasses import dataclass, replace
from typing import Literal

from xputriage.model.results import Suite


@dataclass(frozen=True, slots=True)
class ResultRef:
    """A test in one suite on one device."""

    id: str
    suite: str = ""
    device: str = ""


@dataclass(frozen=True)
class StaleEntry:
    """A known-failure entry that excused nothing."""

    # `file:line`, or an issue's URL.
    source: str
    entry: str
    reason: Literal["passes", "matches-nothing", "expired"]


@dataclass(frozen=True)
class Expected:
    """What earlier runs had and this one lacks. The next comparison still expects it."""

    # The lost tests with their earlier outcomes, to be added to the run's own suites.
    suites: tuple[Suite, ...] = ()
    # Suites of the run, without their tests, for which `suites` stand whole.
    replaced: tuple[Suite, ...] = ()
    # Reports that are absent.
    reports: tuple[str, ...] = ()
    # Files that were damaged before any run showed their tests, and are absent since.
    unread: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """What was fixed, went missing or is listed in vain."""

    # Failed in the baseline, or by a table of expected accuracy, and pass now.
    fixed: tuple[ResultRef, ...] = ()
    # In the baseline and not in this run.
    missing: tuple[ResultRef, ...] = ()
    stale_entries: tuple[StaleEntry, ...] = ()
    # Failed in the baseline and pass now, as they have done before.
    flaky: tuple[ResultRef, ...] = ()

    def add_doubts(self, unsteady: Container[ResultRef]) -> "Comparison":
        """One pass does not show that a flaky test is fixed."""
        fixed = tuple(test for test in self.fixed if test not in unsteady)
        flaky = tuple(test for test in self.fixed if test in unsteady)
        return replace(self, fixed=fixed, flaky=self.flaky + flaky)
