"""The steps of a triage, in order: read, group, compare, record."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.analysis.classifying import classify
from xputriage.errors import XputriageError
from xputriage.inputs.discovery.files import Progress, find_sources
from xputriage.inputs.formats.dispatch import read_inputs
from xputriage.model.report import Problem, Report
from xputriage.model.results import Outcome
from xputriage.settings import Options

_FAILURES_ONLY = (
    "It lists failures but has no closing line, so it cannot show that the run finished. "
    "Give the whole log, or the JUnit XML."
)
_NOT_COLLECTED = "No test ran: pytest stopped at errors in collection. Fix or ignore those files."


def run_triage(
    paths: Sequence[str | Path],
    options: Options,
    progress: Progress | None = None,
    outputs: Iterable[Path] = (),
) -> Report:
    """`outputs` are about to be written; an old copy in an input folder is not read."""
    if options.root and not options.root.is_dir():
        raise XputriageError(f"{options.root}: not a folder. Give --root the project's checkout.")
    report = classify(read_inputs(find_sources(paths, progress, outputs)), options)
    if options.known or options.known_issues or options.baseline or options.expect_tests:
        report = _judged(report, options)
    report = _without_unproven_pass(report)
    if options.history:
        from xputriage.history import with_history

        report = with_history(report, options.history, options.commit)
    return report


def _judged(report: Report, options: Options) -> Report:
    from xputriage.gate.statuses import apply_gate
    from xputriage.known import KnownFailures, load_known

    lists = [load_known(options.known)] if options.known else []
    if options.known_issues:
        from xputriage.github.known_issues import fetch_known

        lists.append(fetch_known(options.known_issues))
    known = KnownFailures.merged(lists) if lists else None
    baseline = _baseline(options) if options.baseline else None
    return apply_gate(report, known, baseline, options.expect_tests, options.max_shrink)


def _baseline(options: Options) -> Report:
    inputs = read_inputs(find_sources(options.baseline))
    # The versions are this run's alone. The device stands in only where the baseline names none.
    baseline = classify(inputs, replace(options, versions=()), as_baseline=True)
    if not baseline.sources:
        cause = baseline.problems[0].message if baseline.problems else ""
        raise XputriageError(f"{options.baseline[0]}: the baseline is not usable. {cause}")
    return baseline


def _without_unproven_pass(report: Report) -> Report:
    """Some inputs are enough to fail a run, but not to pass it."""
    if report.verdict != "pass":
        return report
    problems = []
    for suite in report.suites:
        if suite.failures_only:
            problems.append(Problem(suite.name, _FAILURES_ONLY))
        elif not suite.unnamed and all(map(_failed_to_import, suite.tests.values())):
            problems.append(Problem(suite.name, _NOT_COLLECTED))
    return replace(report, problems=tuple(problems))


def _failed_to_import(outcomes: dict[str, Outcome]) -> bool:
    return outcomes == {"": "error"}
