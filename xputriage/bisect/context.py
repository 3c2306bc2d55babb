"""What every search shares: the test that it runs, and the watch on the device."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.model.causes import Failure, Group, select_groups
from xputriage.model.report import Recheck, Report
from xputriage.pipeline import Setup
from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.health import Health
from xputriage.recheck.request import Target
from xputriage.recheck.rerun import placed
from xputriage.recheck.schedule import adding
from xputriage.recheck.trials import LocalTrialRunner, UnhealthyDeviceError
from xputriage.recorder.machine import identify_card
from xputriage.util.text import fit_on_line, format_count

_MOST_LISTED = 8
# Python would take an old compiled file for that of a source changed within the same second.
_NO_STALE_CODE = {"PYTHONDONTWRITEBYTECODE": "1"}


def choose_cause(report: Report, name: str | None) -> Group:
    groups = select_groups(report.groups, [name] if name else [])
    if not groups:
        raise XputriageError("This run has no failure, so there is nothing to search for.")
    if len(groups) > 1:
        listed = "".join(f"\n  {g.id}  {fit_on_line(g.title, 70)}" for g in groups[:_MOST_LISTED])
        causes = format_count(len(groups), "cause")
        raise XputriageError(
            f"A search is for one cause. Choose among {causes} with --group:{listed}"
        )
    return groups[0]


@dataclass(frozen=True)
class BisectContext:
    report: Report
    group: Group
    setup: Setup
    # The limit for one test.
    seconds: float
    # How many passes it takes to conclude that the failure does not show here.
    tries: int
    say: Callable[[str], object]
    _health: Health = field(default_factory=Health)
    # The Pythons that see no device to probe.
    _deviceless: set[str] = field(default_factory=set)

    @property
    def failure(self) -> Failure:
        return self.group.example

    def lab(self, python: str) -> LocalTrialRunner:
        return LocalTrialRunner(
            self.setup, self.report.suites, python, self.seconds, _NO_STALE_CODE
        )

    def require_healthy(self, python: str) -> None:
        if python in self._deviceless:
            return
        with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as folder:
            state, detail = self._health.of(
                python, identify_card(os.environ), self.setup.rules, Path(folder)
            )
        if state == "sick":
            raise UnhealthyDeviceError(detail)
        if state == "unknown":
            self._deviceless.add(python)

    def blank(self, probe: str) -> Recheck:
        return Recheck(
            probe, self.group.id, "", "inconclusive", "", "ran", tests=(self.failure.id,)
        )

    def stopped(self, probe: str, detail: str, advice: str = "") -> Recheck:
        blank = self.blank(probe)
        return replace(
            blank, outcome="unavailable", execution="nothing", detail=detail, advice=advice
        )

    def sick(self, probe: str, error: UnhealthyDeviceError) -> Recheck:
        advice = "Run this command again once `xputriage recheck --probe device` passes."
        return self.stopped(probe, f"The search stopped, as the device is sick. {error}", advice)

    def answered(self, recheck: Recheck, python: str) -> Report:
        with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as folder:
            recheck = placed(
                recheck, [self.failure], ProbeRunner(python, None, Path(folder)), Target()
            )
        return replace(adding(self.report, [recheck]), culprit=next(iter(recheck.culprits), None))
