"""Takes saved reports apart into fragments, like those of the files that they were made from."""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import replace
from posixpath import basename

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.readers.fragments import Fragment, SavedReport
from xputriage.readers.merge.identify import Identifier
from xputriage.readers.merge.shards import Suites, repeats

_SUPERSEDED = "Passed over: it is an earlier report of files that have just been read again."


def add_saved(
    saved: Iterable[SavedReport], suites: Suites, identifier: Identifier, sources: Set[str]
) -> tuple[list[Report], list[Problem]]:
    """Return the reports that added anything, and warnings. `sources` were read raw."""
    raw = suites.parts()
    missing = {(basename(p.source), p.message) for part in raw for p in part.problems}
    used: list[Report] = []
    warnings = []
    for name, named, report in saved:
        report = replace(report, sources=report.sources or (name,))
        fragments = _fragments(name, report, identifier)
        known = all((basename(p.source), p.message) in missing for p in report.problems)
        if report in used or (known and repeats(fragments, raw)):
            continue
        if not named and set(report.sources) <= sources:
            warnings.append(Problem(name, _SUPERSEDED, kind="passed-over"))
            # The files cannot show how their step ended, so that finding stands.
            unexplained = tuple(p for p in report.problems if p.kind == "unexplained-failure")
            if unexplained and _is_same_run(fragments, raw):
                used.append(Report(problems=unexplained))
            continue
        used.append(report)
        for fragment in fragments:
            # Like an archive, a saved report is a folder.
            suites.add(fragment, folder=name)
    return used, warnings


def _is_same_run(fragments: list[Fragment], raw: list[Fragment]) -> bool:
    is_same_start = {part.started for part in fragments} <= {part.started for part in raw}
    return is_same_start and repeats(fragments, raw)


def _fragments(name: str, report: Report, identifier: Identifier) -> list[Fragment]:
    parts = {
        suite.key: Fragment(
            name,
            *suite.key,
            identifier.project.name if identifier.project else suite.project,
            dict(suite.versions),
            suite.started,
            suite.os,
            suite.runner,
            {scope: dict(names) for scope, names in suite.tests.items()},
            dict(suite.classnames),
            Counter(suite.unnamed),
            suite.failures_only,
            open_ended=set(suite.open_ended),
            is_derived=True,
        )
        for suite in report.suites
    }
    for f in report.failures():
        part, test = parts[f.suite_key], f.test
        part.record_failure(test, f.outcome, f)
        part.failures[test] += (
            Failure(source=f.source, message=e.message, location=e.location)
            for e in f.further_errors
        )
        if f.follows:
            part.previous_failure[test] = NodeId.parse(f.follows)
    # One name for several devices would make their results collide.
    several = len({suite.device for suite in report.suites}) > 1
    for part in parts.values():
        identifier.state_platform(part, keeps_device=several)
        identifier.complete(part)
    return list(parts.values())
