"""Brings saved reports into a run.

One report alone is taken as it is. Otherwise its suites become fragments, so that overrides apply
to them and shards merge as they do for raw files. Its failures stay in their groups either way.
"""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import replace
from posixpath import basename

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.model.run import Run, SuiteRun
from xputriage.readers.fragments import Fragment, SavedReport
from xputriage.readers.merge.identify import Identifier
from xputriage.readers.merge.shards import Suites, is_another_jobs, is_made_from

_SUPERSEDED = "Skipped: it is an earlier report of files that have just been read again."


def wrap_saved_report(saved: SavedReport) -> Run:
    """Return the run that is one saved report, unchanged."""
    report = _ensure_sources(saved)
    return Run(
        suites=tuple(SuiteRun(suite, {}, {}, (), {}) for suite in report.suites),
        problems=report.problems,
        warnings=report.warnings,
        sources=report.sources,
        saved=(report,),
        saved_files=(saved.source,),
    )


def add_saved_reports(
    saved_reports: Iterable[SavedReport],
    suites: Suites,
    identifier: Identifier,
    raw_sources: Set[str],
) -> tuple[list[Report], list[Problem]]:
    """Add the reports' suites to those of the raw files.

    Return the reports that added anything, and warnings about the others.
    """
    raw_fragments = suites.list_parts()
    raw_problems = set()
    for fragment in raw_fragments:
        raw_problems |= _summarise_problems(fragment.problems)

    added: list[Report] = []
    warnings = []
    # Each report that is added, with the files in which it was found.
    seen: list[tuple[Report, list[str]]] = []
    for saved in saved_reports:
        report = _ensure_sources(saved)
        fragments = _make_fragments(saved.source, report, identifier)
        adds_no_problem = _summarise_problems(report.problems) <= raw_problems
        originals = [
            sources
            for other, sources in seen
            if other == report and not is_another_jobs(saved.source, sources)
        ]
        if originals:
            originals[0].append(saved.source)
            continue
        if adds_no_problem and is_made_from(fragments, raw_fragments):
            continue
        if not saved.named and set(report.sources) <= raw_sources:
            warnings.append(Problem(saved.source, _SUPERSEDED, kind="passed-over"))
            # The files cannot show how their step ended, so that finding stands.
            unexplained = tuple(
                problem for problem in report.problems if problem.kind == "unexplained-failure"
            )
            if unexplained and _is_same_run(fragments, raw_fragments):
                added.append(Report(problems=unexplained))
            continue
        added.append(report)
        seen.append((report, [saved.source]))
        for fragment in fragments:
            # Like an archive, a saved report is a folder.
            suites.add(fragment, folder=saved.source)
    return added, warnings


def detach_saved_failures(suite_run: SuiteRun) -> SuiteRun:
    """Return a merged suite with only the failures that are still to be classified.

    The saved ones are given, in place, the test id and the suite that merging made of theirs.
    """
    unclassified: dict[NodeId, list[Failure]] = {}
    for test, failures in suite_run.failures.items():
        for failure in failures:
            # Only a saved failure has an id yet.
            if not failure.id:
                unclassified.setdefault(test, []).append(failure)
                continue
            failure.id = str(test)
            failure.suite, failure.device, failure.folder = suite_run.suite.key
            if failure.follows:
                failure.follows = str(suite_run.previous_failure[test])
    return suite_run._replace(failures=unclassified)


def _ensure_sources(saved: SavedReport) -> Report:
    """Return the report, with its own file as its source if it names none."""
    return replace(saved.report, sources=saved.report.sources or (saved.source,))


def _summarise_problems(problems: Iterable[Problem]) -> set[tuple[str, str]]:
    """Return what stays the same about problems when their files are moved."""
    return {(basename(problem.source), problem.message) for problem in problems}


def _is_same_run(fragments: list[Fragment], raw_fragments: list[Fragment]) -> bool:
    starts = {fragment.started for fragment in fragments}
    raw_starts = {fragment.started for fragment in raw_fragments}
    return starts <= raw_starts and is_made_from(fragments, raw_fragments)


def _make_fragments(source: str, report: Report, identifier: Identifier) -> list[Fragment]:
    fragments = {suite.key: _make_fragment(source, suite) for suite in report.suites}
    for failure in report.failures():
        fragment = fragments[failure.suite_key]
        fragment.record_failure(failure.test, failure.outcome, failure)
        command = report.get_suite(failure).get_command(failure.test)
        if command:
            fragment.commands[failure.test] = command
        if failure.follows:
            fragment.previous_failure[failure.test] = NodeId.parse(failure.follows)
    # One name for several devices would make their results collide.
    has_several_devices = len({suite.device for suite in report.suites}) > 1
    for fragment in fragments.values():
        if identifier.project:
            fragment.project = identifier.project.name
        identifier.set_platform(fragment, keeps_device=has_several_devices)
        identifier.resolve_scopes(fragment)
    return list(fragments.values())


def _make_fragment(source: str, suite: Suite) -> Fragment:
    return Fragment(
        source,
        suite=suite.name,
        device=suite.device,
        folder=suite.folder,
        project=suite.project,
        versions=dict(suite.versions),
        started=suite.started,
        os=suite.os,
        runner=suite.runner,
        tests={scope: dict(outcomes) for scope, outcomes in suite.tests.items()},
        classnames=dict(suite.classnames),
        unnamed=Counter(suite.unnamed),
        failures_only=suite.failures_only,
        open_ended=set(suite.open_ended),
        is_derived=True,
    )
