"""What the results of re-checks add up to: an exit status, and notes for the user."""

from collections.abc import Iterator

from xputriage.errors import ExitStatus
from xputriage.model.report import Report
from xputriage.recheck.request import Request
from xputriage.recheck.schedule import STANDS_IN_FOR


def get_preflight_status(report: Report) -> ExitStatus:
    """Return the status of `recheck --gate` with no PATH. A stand-in cannot pass it."""
    outcomes = {recheck.outcome for recheck in report.rechecks}
    if "confirmed" in outcomes:
        return ExitStatus.NEW_FAILURES
    has_stand_in = any(STANDS_IN_FOR in recheck.facts for recheck in report.rechecks)
    if outcomes == {"refuted"} and not has_stand_in:
        return ExitStatus.OK
    return ExitStatus.INCOMPLETE


def list_open_questions(report: Report, request: Request) -> Iterator[str]:
    """Yield a note for each thing that the results leave open."""
    if report.groups and not report.rechecks:
        yield (
            "Nothing was re-checked: no rule of these causes names a probe. "
            "Try --rerun 1, or --probe device."
        )
    if request.reruns and report.sources and not report.groups:
        yield "No test was run again, as none is known to have failed."
    has_uncompared_device = any(
        recheck.group and recheck.device and recheck.same_device is None
        for recheck in report.rechecks
    )
    if has_uncompared_device and not report.devices:
        yield "The run does not name its device. Give --device NAME to compare it with this one."
