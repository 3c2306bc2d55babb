"""Fills in what reports of release c4764f0 say only in words. No other code knows those words."""

import re
from dataclasses import replace

from xputriage.messages.tracebacks import is_death
from xputriage.model.causes import Failure, Group, StatusKind
from xputriage.model.platform import detect_system
from xputriage.model.problems import Problem
from xputriage.model.report import Report

_FAMILIES = (
    ("accuracy-marginal", "accuracy-mismatch", "accuracy-gross"),
    ("accuracy-non-finite", "accuracy-unexpected-nan"),
)
_STRIKE_ANYWHERE = {"device-lost", "out-of-memory", "timeout", "crash", "distributed-peer-lost"}
_SUITE = re.compile(r"suite (.*?)(?: (?:in|on) .*)?")


def upgraded(report: Report) -> Report:
    groups = {group.id: _with_traits(group) for group in report.groups}
    return replace(
        report,
        problems=tuple(_problem(problem, is_warning=False) for problem in report.problems),
        warnings=tuple(_problem(warning, is_warning=True) for warning in report.warnings),
        groups=tuple(
            replace(_with_traits(g), failures=tuple(_failure(f, groups) for f in g.failures))
            for g in report.groups
        ),
        suites=tuple(replace(s, os=detect_system(s.versions.get("os", ""))) for s in report.suites),
    )


def _with_traits(group: Group) -> Group:
    is_assertion = group.category == "crash" and "Assertion" in group.evidence
    return replace(
        group,
        family=next((family for family in _FAMILIES if group.id in family), ()),
        strikes_anywhere=not is_assertion and bool(_STRIKE_ANYWHERE & {group.category, group.rule}),
    )


def _failure(failure: Failure, groups: dict[str, Group]) -> Failure:
    further = tuple(
        (groups.get(cause) or _with_traits(Group(cause))).error(message, "", "", ())
        for cause, message in failure.other_errors.items()
    )
    kind, crashed = _status_kind(failure), is_death(failure.message)
    return replace(failure, status_kind=kind, crashed=crashed, further_errors=further)


def _status_kind(failure: Failure) -> StatusKind:
    is_listed = failure.status_reason.startswith("listed ")
    if failure.status == "changed":
        # In doubt, the kind that no plain entry undoes.
        return "listed-otherwise" if is_listed else "otherwise-in-baseline"
    if failure.status == "known":
        return "listed" if is_listed else "same-in-baseline"
    return "void-entry" if failure.status_reason else ""


def _problem(problem: Problem, is_warning: bool) -> Problem:
    if problem.step == "known" and not is_warning:
        return replace(problem, kind="list-unavailable")
    if problem.step == "baseline" and problem.source == "baseline":
        return replace(problem, kind="unfit-baseline")
    suite = _SUITE.fullmatch(problem.source) if problem.step in ("count", "baseline") else None
    return replace(problem, suite=suite[1]) if suite else problem
