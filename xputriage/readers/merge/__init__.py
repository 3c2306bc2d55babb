"""Puts the fragments of all inputs together as one `Run`."""

from xputriage.model.problems import Problem
from xputriage.model.run import Run
from xputriage.readers.dispatch import Inputs
from xputriage.readers.fragments import Fragment
from xputriage.readers.journal import JournalFile
from xputriage.readers.logs.fragment import FinalStatus, LogFragment
from xputriage.readers.merge.attempts import Attempts
from xputriage.readers.merge.identify import Identifier, Overrides
from xputriage.readers.merge.saved_reports import add_saved
from xputriage.readers.merge.shards import Suites, keep_runners_apart, repeats, without_copies
from xputriage.readers.model_accuracy import ModelFile
from xputriage.readers.native.fragment import NativeFragment
from xputriage.readers.side_files import SideFile


def merge_inputs(inputs: Inputs, stated: Overrides) -> Run:
    """Raw files and saved reports take the same way from here on, so their shards merge alike."""
    sources = {fragment.source for fragment in inputs.fragments}
    attempts = Attempts(inputs, lambda one: merge_inputs(one, stated))
    inputs = attempts.inputs
    identifier = Identifier(stated, inputs.versions)
    fragments = inputs.fragments
    if any(isinstance(fragment, JournalFile) for fragment in fragments):
        from xputriage.readers.merge.journals import with_sessions

        fragments = with_sessions(inputs, stated)
    if any(isinstance(fragment, ModelFile) for fragment in fragments):
        from xputriage.readers.merge.model_accuracy import with_models

        fragments = with_models(fragments, inputs.warnings)
    suites = _raw_suites(fragments, identifier)
    raw = suites.parts()
    found = [problem for part in raw for problem in part.problems]
    saved, passed_over = add_saved(inputs.saved, suites, identifier, sources)
    parts = sorted(suites.merge(), key=lambda part: (part.suite, part.device, part.folder))
    attempts.mark_flaky(parts)
    empty = [part for part in parts if not (part.tests or part.unnamed)]
    for part in empty:
        if not (part.problems or part.is_derived or (isinstance(part, LogFragment) and part.stray)):
            message = "No test ran. Check what the test command selects."
            found.append(Problem(part.source, message, kind="no-results"))
    found.sort(key=lambda problem: problem.source)
    of_files = _drop_explained_statuses(_settled(inputs.problems, parts, identifier), parts)
    problems = [*of_files, *found, *(p for report in saved for p in report.problems)]
    warnings = [*inputs.warnings, *suites.warnings, *passed_over]
    warnings += (warning for report in saved for warning in report.warnings)
    names = tuple(sorted(sources.union(*(report.sources for report in saved))))
    if not problems and len(empty) == len(parts):
        message = "No test ran, or no report was found."
        problems.append(Problem(names[0] if names else "input", message, kind="no-results"))
    return Run(
        tuple(part.freeze() for part in parts if part.tests or part.unnamed),
        tuple(dict.fromkeys(problems)),
        tuple(dict.fromkeys(warnings)),
        names,
        tuple(saved),
        tuple(each.source for each in inputs.saved),
        is_reopened=len(saved) == 1 and not sources,
    )


def _drop_explained_statuses(problems: list[Problem], parts: list[Fragment]) -> list[Problem]:
    statuses = {problem.status for problem in problems if isinstance(problem, FinalStatus)}
    if not statuses:
        return problems
    from xputriage.readers.logs.job_failures import explain_status

    explained = {status for status in statuses if explain_status(parts, status)}
    return [p for p in problems if not (isinstance(p, FinalStatus) and p.status in explained)]


def _settled(
    problems: list[Problem], parts: list[Fragment], identifier: Identifier
) -> list[Problem]:
    """A side file is no problem if the run has all that it reports."""
    side_files = [each for each in problems if isinstance(each, SideFile)]
    if not side_files:
        return problems
    from xputriage.readers.merge.side_files import unaccounted

    others = [each for each in problems if not isinstance(each, SideFile)]
    return [*others, *unaccounted(side_files, parts, identifier)]


def _raw_suites(fragments: list[Fragment], identifier: Identifier) -> Suites:
    for fragment in fragments:
        identifier.identify(fragment)
    runs = [each for each in fragments if isinstance(each, NativeFragment)]
    warnings: list[Problem] = []
    if runs:
        from xputriage.readers.merge.native_runs import joined

        runs, warnings = joined(without_copies(runs))
        fragments = [each for each in fragments if not isinstance(each, NativeFragment)]
    keep_runners_apart([*fragments, *runs])
    logs = [fragment for fragment in fragments if isinstance(fragment, LogFragment)]
    reports = [fragment for fragment in fragments if not isinstance(fragment, LogFragment)]
    raw = [report for report in (*reports, *runs) if not report.is_derived]
    suites = Suites(identifier)
    suites.warnings += warnings
    for run in runs:
        suites.add(run)
    for report in without_copies(reports):
        if not (report.is_derived and not report.problems and repeats([report], raw)):
            suites.add_joinable(report)
    suites.add_logs(without_copies(logs))
    return suites
