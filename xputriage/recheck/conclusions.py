"""What the results of re-checks add up to."""

from collections.abc import Iterator

from xputriage.errors import ExitStatus
from xputriage.model.report import Report
from xputriage.recheck.request import Request
from xputriage.recheck.stand_ins import STANDS_IN_FOR

_NOTHING_TO_RUN = (
    "Nothing was re-checked: no rule of these causes names a probe. "
    "Try --rerun 1, or --probe device."
)


def get_preflight_status(report: Report) -> ExitStatus:
    outcomes = {recheck.outcome for recheck in report.rechecks}
    if "confirmed" in outcomes:
        return ExitStatus.NEW_FAILURES
    stood_in = any(STANDS_IN_FOR in recheck.facts for recheck in report.rechecks)
    return ExitStatus.OK if outcomes == {"refuted"} and not stood_in else ExitStatus.INCOMPLETE


def list_open_questions(report: Report, request: Request) -> Iterator[str]:
    """Say what the results leave open."""
    if report.groups and not report.rechecks:
        yield _NOTHING_TO_RUN
    if request.reruns and report.sources and not report.groups:
        yield "No test was run again, as none is known to have failed."
    unnamed = not report.devices
    if unnamed and any(r.group and r.device and r.same_device is None for r in report.rechecks):
        yield "The run does not name its device. Give --device NAME to compare it with this one."
