"""Merges what all the input files held into one `Run`.

The modules for journals, benchmarks, native runners and side files are imported only for a run that
has such files.
"""

from collections import defaultdict
from copy import deepcopy
from dataclasses import replace

from xputriage.model.problems import Problem
from xputriage.model.run import Run
from xputriage.readers.dispatch import Inputs
from xputriage.readers.fragments import Fragment
from xputriage.readers.journal import JournalFile
from xputriage.readers.junit.fragment import JUnitFragment
from xputriage.readers.logs.fragment import FinalStatus, LogFragment
from xputriage.readers.merge import attempts
from xputriage.readers.merge.identify import Identifier, Overrides
from xputriage.readers.merge.saved_reports import (
    add_saved_reports,
    detach_saved_failures,
    wrap_saved_report,
)
from xputriage.readers.merge.shards import Suites, drop_copies, is_made_from, keep_runners_apart
from xputriage.readers.native.fragment import NativeFragment

_EMPTY_SUITE = "No test ran. Check what the test command selects."
_EMPTY_RUN = "No test ran, or no report was found."


def merge_inputs(inputs: Inputs, overrides: Overrides) -> Run:
    """Return the run that the inputs make up. They must not be used afterwards."""
    if _needs_no_merging(inputs, overrides):
        return wrap_saved_report(inputs.saved[0])
    raw_sources = _list_sources(inputs)
    inputs, superseded_failures = _drop_superseded_attempts(inputs, overrides)
    run = _merge(inputs, overrides, raw_sources, superseded_failures)
    if run.saved:
        return run._replace(suites=tuple(map(detach_saved_failures, run.suites)))
    return run


def _needs_no_merging(inputs: Inputs, overrides: Overrides) -> bool:
    """Return whether the input is one saved report with tests, and the user changes none of it."""
    if len(inputs.saved) != 1 or inputs.fragments or inputs.problems or inputs.warnings:
        return False
    if overrides.project or overrides.device or overrides.versions or overrides.checkout:
        return False
    return inputs.saved[0].report.totals.total > 0


def _list_sources(inputs: Inputs) -> set[str]:
    return {fragment.source for fragment in inputs.fragments}


def _drop_superseded_attempts(
    inputs: Inputs, overrides: Overrides
) -> tuple[Inputs, attempts.SupersededFailures]:
    """Return the inputs that still count, and the failures of those that do not."""
    failures: attempts.SupersededFailures = defaultdict(set)
    for job in attempts.list_retried_jobs(inputs):
        results = {}
        for attempt in job:
            files = attempts.filter_inputs(inputs, attempt, inside=True)
            if files.fragments or files.saved or files.problems:
                # Merging changes fragments. Those of an attempt that stands are needed as they
                # were read, since a log or a copy of them may be in any other folder.
                copy = replace(files, fragments=deepcopy(files.fragments))
                run = _merge(copy, overrides, _list_sources(files), {})
                results[attempt] = attempts.AttemptResult(files, run)
        superseded, warnings = attempts.find_superseded(results)
        for attempt in superseded:
            failures[attempt.job].update(attempts.list_failures(results[attempt].run))
            inputs = attempts.filter_inputs(inputs, attempt, inside=False)
        inputs = replace(inputs, warnings=[*warnings, *inputs.warnings])
    return inputs, failures


def _merge(
    inputs: Inputs,
    overrides: Overrides,
    raw_sources: set[str],
    superseded_failures: attempts.SupersededFailures,
) -> Run:
    identifier = Identifier(overrides, inputs.versions)
    suites = _collect_suites(_join_related_files(inputs, overrides), identifier)
    suite_problems = [problem for part in suites.list_parts() for problem in part.problems]
    saved, saved_warnings = add_saved_reports(inputs.saved, suites, identifier, raw_sources)
    merged = sorted(suites.merge(), key=lambda part: (part.suite, part.device, part.folder))
    attempts.mark_flaky(merged, superseded_failures)

    suite_problems += _check_empty_suites(merged)
    suite_problems.sort(key=lambda problem: problem.source)
    problems = _drop_covered_side_files(inputs.problems, merged, identifier)
    problems = _drop_explained_statuses(problems, merged) + suite_problems
    warnings = [*inputs.warnings, *suites.warnings, *saved_warnings]
    sources = set(raw_sources)
    for report in saved:
        problems += report.problems
        warnings += report.warnings
        sources.update(report.sources)
    if not problems and not any(map(_has_results, merged)):
        problems.append(Problem(min(sources, default="input"), _EMPTY_RUN, kind="no-results"))

    return Run(
        suites=tuple(fragment.freeze() for fragment in merged if _has_results(fragment)),
        problems=tuple(dict.fromkeys(problems)),
        warnings=tuple(dict.fromkeys(warnings)),
        sources=tuple(sorted(sources)),
        saved=tuple(saved),
        saved_files=tuple(saved_report.source for saved_report in inputs.saved),
        has_raw_files=bool(raw_sources),
    )


def _join_related_files(inputs: Inputs, overrides: Overrides) -> list[Fragment]:
    """Return the fragments, with journals joined into sessions and benchmark files into suites."""
    fragments = inputs.fragments
    if all(type(fragment) is JUnitFragment for fragment in fragments):
        return fragments
    from xputriage.readers.model_accuracy import ModelFile

    if any(isinstance(fragment, JournalFile) for fragment in fragments):
        from xputriage.readers.merge.journals import merge_journals

        fragments = merge_journals(inputs, overrides)
    if any(isinstance(fragment, ModelFile) for fragment in fragments):
        from xputriage.readers.merge.model_accuracy import merge_benchmarks

        fragments = merge_benchmarks(fragments, inputs.warnings)
    return fragments


def _collect_suites(fragments: list[Fragment], identifier: Identifier) -> Suites:
    """Sort the fragments of raw files into suites, counting each copy once."""
    native_runs: list[NativeFragment] = []
    logs: list[LogFragment] = []
    reports: list[Fragment] = []
    for fragment in fragments:
        identifier.identify(fragment)
        if isinstance(fragment, NativeFragment):
            native_runs.append(fragment)
        elif isinstance(fragment, LogFragment):
            logs.append(fragment)
        else:
            reports.append(fragment)

    suites = Suites(identifier)
    if native_runs:
        from xputriage.readers.merge.native_runs import merge_native_runs

        native_runs = merge_native_runs(drop_copies(native_runs), suites.warnings)
    keep_runners_apart([*reports, *logs, *native_runs])
    originals = [fragment for fragment in (*reports, *native_runs) if not fragment.is_derived]
    for native_run in native_runs:
        suites.add(native_run)
    for report in drop_copies(reports):
        if report.problems or not report.is_derived or not is_made_from([report], originals):
            suites.add_report(report)
    suites.add_logs(drop_copies(logs))
    return suites


def _has_results(fragment: Fragment) -> bool:
    return bool(fragment.tests or fragment.unnamed)


def _check_empty_suites(fragments: list[Fragment]) -> list[Problem]:
    """Return a problem for each suite that has no test and gives no reason."""
    problems = []
    for fragment in fragments:
        if _has_results(fragment) or fragment.problems or fragment.is_derived:
            continue
        is_crash_output = isinstance(fragment, LogFragment) and fragment.stray
        if not is_crash_output:
            problems.append(Problem(fragment.source, _EMPTY_SUITE, kind="no-results"))
    return problems


def _drop_covered_side_files(
    problems: list[Problem], fragments: list[Fragment], identifier: Identifier
) -> list[Problem]:
    """Drop the side files of which the run has all that they report."""
    if not problems:
        return []
    from xputriage.readers.side_files import SideFile

    side_files = [problem for problem in problems if isinstance(problem, SideFile)]
    if not side_files:
        return problems
    from xputriage.readers.merge.side_files import check_side_files

    others = [problem for problem in problems if not isinstance(problem, SideFile)]
    return [*others, *check_side_files(side_files, fragments, identifier)]


def _drop_explained_statuses(problems: list[Problem], fragments: list[Fragment]) -> list[Problem]:
    """Drop the exit statuses of jobs that the run's results explain."""
    statuses = {problem.status for problem in problems if isinstance(problem, FinalStatus)}
    if not statuses:
        return problems
    from xputriage.readers.logs.job_failures import can_explain_status

    explained = {status for status in statuses if can_explain_status(fragments, status)}
    return [
        problem
        for problem in problems
        if not (isinstance(problem, FinalStatus) and problem.status in explained)
    ]
