"""What every search shares: its cause and test, the check of the GPU, and its answer's form."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from xputriage.errors import XputriageError
from xputriage.model.causes import Failure, Group, select_groups
from xputriage.model.report import Recheck, Report
from xputriage.pipeline import Setup
from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.health import GpuHealth
from xputriage.recheck.request import Target
from xputriage.recheck.rerun import add_device
from xputriage.recheck.schedule import add_rechecks
from xputriage.recheck.trials import TrialRunner, UnhealthyDeviceError, make_scratch_folder
from xputriage.recorder.machine import identify_card
from xputriage.util.text import fit_on_line, format_count

_MAX_LISTED_CAUSES = 8
# Python would take an old compiled file for that of a source changed within the same second.
_NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}


def choose_cause(report: Report, name: str | None) -> Group:
    """Return the one cause that `name` selects, or else the run's only cause."""
    names = []
    if name:
        names.append(name)
    groups = select_groups(report.groups, names)
    if not groups:
        raise XputriageError("This run has no failure, so there is nothing to search for.")
    if len(groups) > 1:
        causes = format_count(len(groups), "cause")
        lines = [f"A search is for one cause. Choose among {causes} with --group:"]
        for group in groups[:_MAX_LISTED_CAUSES]:
            lines.append(f"  {group.id}  {fit_on_line(group.title, 70)}")
        raise XputriageError("\n".join(lines))
    return groups[0]


@dataclass(frozen=True)
class BisectContext:
    """The cause that a search is for, and the means to run its test."""

    report: Report
    group: Group
    setup: Setup
    # The limit for one test, in seconds.
    timeout: float
    # How many passes it takes to conclude that the failure does not show here.
    tries: int
    print_progress: Callable[[str], object]
    _health: GpuHealth = field(default_factory=GpuHealth)
    _pythons_without_device: set[str] = field(default_factory=set)

    @property
    def failure(self) -> Failure:
        """The failure whose test the search runs."""
        return self.group.example

    def make_runner(self, python: str) -> TrialRunner:
        """Return a runner of trials for this Python."""
        return TrialRunner(self.setup, self.report.suites, python, self.timeout, _NO_BYTECODE)

    def require_healthy(self, python: str) -> None:
        """Probe the GPU that this Python sees, and raise UnhealthyDeviceError if it fails."""
        if python in self._pythons_without_device:
            return
        card = identify_card(os.environ)
        with make_scratch_folder() as folder:
            state, detail = self._health.check(python, card, self.setup.rules, folder)
        if state == "sick":
            raise UnhealthyDeviceError(detail)
        if state == "unknown":
            self._pythons_without_device.add(python)

    def make_recheck(self, probe: str) -> Recheck:
        """Return an inconclusive answer, for a search to fill in."""
        return Recheck(
            probe, self.group.id, "", "inconclusive", "", "ran", tests=(self.failure.id,)
        )

    def make_unavailable_recheck(self, probe: str, detail: str, advice: str = "") -> Recheck:
        """Return the answer of a search that could not be made."""
        recheck = self.make_recheck(probe)
        return replace(
            recheck, outcome="unavailable", execution="nothing", detail=detail, advice=advice
        )

    def make_unhealthy_recheck(self, probe: str, error: UnhealthyDeviceError) -> Recheck:
        """Return the answer of a search that an unhealthy GPU stopped."""
        return self.make_unavailable_recheck(
            probe,
            f"The search stopped, as the GPU is unhealthy. {error}",
            "Run this command again once `xputriage recheck --probe device` passes.",
        )

    def add_to_report(self, recheck: Recheck, python: str) -> Report:
        """Return the report with a search's answer, and the device on which it was found."""
        with make_scratch_folder() as folder:
            recheck = add_device(
                recheck, [self.failure], ProbeRunner(python, None, folder), Target()
            )
        culprit = next(iter(recheck.culprits), None)
        return replace(add_rechecks(self.report, [recheck]), culprit=culprit)
