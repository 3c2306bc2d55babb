"""Makes the report of a run from its groups, and from what saved reports had found."""

from dataclasses import replace

from xputriage.causes.findings import apply_rerun_findings
from xputriage.causes.platforms import with_platforms
from xputriage.causes.titles import with_distinct_titles
from xputriage.model.causes import Group
from xputriage.model.comparison import Comparison
from xputriage.model.report import Report
from xputriage.model.run import Run


def build_report(run: Run, groups: tuple[Group, ...], afresh: bool) -> Report:
    """Causes that were classified `afresh` void the comparisons that rested on the old ones."""
    ids = {None, *(group.id for group in groups)}
    report = Report(
        run.problems,
        run.warnings,
        with_distinct_titles(groups),
        tuple(r for saved in run.saved for r in saved.rechecks if r.group in ids or not afresh),
        parameters={test: p for saved in run.saved for test, p in saved.parameters.items()},
        sources=run.sources,
        suites=tuple(part.suite for part in run.suites),
        culprit=run.saved[0].culprit if run.is_reopened else None,
    )
    report = with_platforms(apply_rerun_findings(report))
    compared = [saved.comparison for saved in run.saved if saved.comparison and not afresh]
    history = run.saved[0].history if run.is_reopened and not afresh else None
    return replace(report, comparison=_merged(compared) if compared else None, history=history)


def _merged(parts: list[Comparison]) -> Comparison:
    # An entry that excused nothing in one report may have been used in another.
    everywhere = set.intersection(*(set(part.stale_entries) for part in parts))
    return Comparison(
        tuple(test for part in parts for test in part.fixed),
        tuple(test for part in parts for test in part.missing),
        tuple(entry for entry in parts[0].stale_entries if entry in everywhere),
        tuple(test for part in parts for test in part.flaky),
    )
