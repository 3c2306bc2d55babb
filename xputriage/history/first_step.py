"""Leads each cause's advice with what changed since its tests last passed."""

from dataclasses import replace

from xputriage.history.summary import format_run, shorten_version
from xputriage.model.history import CauseHistory
from xputriage.model.report import Report
from xputriage.support.text import fit_on_line

_MOST_CHANGES = 4


def add_history_steps(report: Report) -> Report:
    """The step that an earlier triage put first is replaced, or dropped with its history."""
    pasts = report.history.causes if report.history else {}
    groups = (
        g.replace_history_step(_step(pasts[g.id]) if g.id in pasts else "") for g in report.groups
    )
    return replace(report, groups=tuple(groups))


def _step(past: CauseHistory) -> str:
    good, bad = past.last_good, past.returned or past.first_seen
    if good is None:
        return ""
    changes = {change.component: (change.before, change.after) for change in past.changes}
    if good.commit and bad.commit and good.commit != bad.commit:
        changes.setdefault("commit", (good.commit, bad.commit))
    if not changes:
        if not (good.commit and bad.commit):
            return ""
        return (
            f"The same commit passed in {format_run(good)}, and no recorded version changed. "
            "Rerun it first, on another runner if you can."
        )
    listed = [
        f"{fit_on_line(name, 40)} {shorten_version(before)} -> {shorten_version(after)}"
        for name, (before, after) in changes.items()
    ]
    if len(listed) > _MOST_CHANGES:
        listed[_MOST_CHANGES:] = [f"and {len(listed) - _MOST_CHANGES} more"]
    undo = "that change undone" if len(changes) == 1 else "one change undone at a time"
    return (
        f"Start with what changed after run {good.number}, the last good one: {', '.join(listed)}. "
        f"Run a failing test with {undo}."
    )
