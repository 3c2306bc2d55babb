"""Chooses among the attempts of a retried job. A later one supersedes only what it ran again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from posixpath import basename, dirname
from typing import NamedTuple

from xputriage.model.ids import NodeId
from xputriage.model.matching import (
    find_damaged_sources,
    find_suites,
    find_unwritten_sources,
    get_source_stem,
    strip_run_specifics,
)
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING, PASSING, Outcome, Suite
from xputriage.model.run import Run, SuiteRun
from xputriage.options import is_commit
from xputriage.projects.facts import JobAttempt, may_be_renamed, parse_attempts
from xputriage.readers.dispatch import Inputs
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.util.text import fit_on_line, format_count

# By job, the suite's name and the id of each test that failed in a superseded attempt.
SupersededFailures = Mapping[str, set[tuple[str, NodeId]]]
# The name and value of each version that an attempt states.
_Versions = Sequence[tuple[str, str]]


class AttemptResult(NamedTuple):
    """An attempt's files as they were read, and the run that they make by themselves."""

    inputs: Inputs
    run: Run


def list_retried_jobs(inputs: Inputs) -> list[list[JobAttempt]]:
    """Return the attempts of each job that has several. A job inside another's folder is first."""
    paths = {dirname(fragment.source) for fragment in inputs.fragments}
    paths.update(dirname(saved.source) for saved in inputs.saved)
    # An attempt may have left nothing but a damaged archive.
    paths.update(problem.source for problem in inputs.problems)
    jobs: dict[str, dict[int, JobAttempt]] = defaultdict(dict)
    for path in sorted(paths):
        for attempt in parse_attempts(path):
            jobs[attempt.job].setdefault(attempt.number, attempt)
    deepest_first = sorted(jobs, key=lambda job: (-job.count("/"), job))
    return [sorted(jobs[job].values()) for job in deepest_first if len(jobs[job]) > 1]


def filter_inputs(inputs: Inputs, attempt: JobAttempt, inside: bool) -> Inputs:
    """Return the inputs that lie inside an attempt's folder, or those outside it."""

    def is_kept(source: str) -> bool:
        enclosing = [(other.job, other.number) for other in parse_attempts(source)]
        return inside == ((attempt.job, attempt.number) in enclosing)

    return replace(
        inputs,
        fragments=[fragment for fragment in inputs.fragments if is_kept(fragment.source)],
        saved=[saved for saved in inputs.saved if is_kept(saved.source)],
        problems=[problem for problem in inputs.problems if is_kept(problem.source)],
        warnings=[warning for warning in inputs.warnings if is_kept(warning.source)],
    )


def find_superseded(
    results: dict[JobAttempt, AttemptResult],
) -> tuple[set[JobAttempt], list[Problem]]:
    """Return which of a job's attempts no longer count, and a warning for each but the last."""
    superseded = set()
    warnings: dict[JobAttempt, Problem] = {}
    for earlier, later in combinations(results, 2):
        shortfall = _find_shortfall(results[later], results[earlier])
        if shortfall:
            message = f"It still counts: attempt {later.number} {shortfall}."
            warnings.setdefault(earlier, Problem(earlier.path, message, kind="retried"))
            continue
        superseded.add(earlier)
        message = f"Superseded by attempt {later.number}, {basename(later.path)}."
        failures = list_failures(results[earlier].run)
        if failures:
            message += f" It had {format_count(len(failures), 'failure')}."
        if results[earlier].run.problems:
            message += " It lacked results."
        warnings[earlier] = Problem(earlier.path, message, kind="passed-over")
    return superseded, list(warnings.values())


def list_failures(run: Run) -> set[tuple[str, NodeId]]:
    """Return the suite's name and the id of each test that failed."""
    return {(part.suite.name, test) for part in run.suites for test in part.failures}


def mark_flaky(fragments: Iterable[Fragment], failures: SupersededFailures) -> None:
    """Mark the tests that passed as flaky, if they failed in a superseded attempt."""
    for fragment in fragments:
        for attempt in parse_attempts(fragment.source):
            for suite, test in failures.get(attempt.job, ()):
                if suite == fragment.suite and fragment.get_outcome(test) == "passed":
                    fragment.record_outcome(test, "flaky")


def _find_shortfall(later: AttemptResult, earlier: AttemptResult) -> str:
    """Say why the later attempt cannot stand for the earlier, or return nothing if it can."""
    return (
        # `--commit` replaces what the files say, and would make two commits look like one.
        _check_commits(_list_file_versions(later.inputs), _list_file_versions(earlier.inputs))
        or _check_commits(_list_run_versions(later.run), _list_run_versions(earlier.run))
        or _check_suites(later.run, earlier.run)
        or _check_damaged_files(later.run, earlier)
    )


def _list_file_versions(inputs: Inputs) -> _Versions:
    folders = [f"{dirname(fragment.source)}/" for fragment in inputs.fragments]
    versions = []
    for folder, name, value in inputs.versions:
        if is_commit(name) and any(below.startswith(f"{folder}/") for below in folders):
            versions.append((name, value))
    for fragment in inputs.fragments:
        versions += fragment.versions.items()
    for saved in inputs.saved:
        for suite in saved.report.suites:
            versions += suite.versions.items()
    return versions


def _list_run_versions(run: Run) -> _Versions:
    return [version for part in run.suites for version in part.suite.versions.items()]


def _check_commits(later: _Versions, earlier: _Versions) -> str:
    old_commits = defaultdict(set)
    for name, value in earlier:
        if value and is_commit(name):
            old_commits[name].add(value.lower())
    for name, new in sorted({(name, value.lower()) for name, value in later}):
        olds = old_commits[name]
        # A hash may be abbreviated.
        if olds and not any(new.startswith(old) or old.startswith(new) for old in olds):
            old = fit_on_line(min(olds), 40)
            return f"ran at {fit_on_line(name)} {fit_on_line(new, 40)}, not {old}"
    return ""


def _check_suites(later: Run, earlier: Run) -> str:
    if later.problems:
        return "lacks results"
    for old in earlier.suites:
        shortfall = _check_suite(old, later, earlier)
        if shortfall:
            return shortfall
    return ""


def _check_suite(old_run: SuiteRun, later: Run, earlier: Run) -> str:
    def is_renamed(old_name: str, new_name: str) -> bool:
        # A log that outlived its report has a name of its own. Two reports are two suites.
        if _has_report(earlier, old_name) and _has_report(later, new_name):
            return strip_run_specifics(old_name) == strip_run_specifics(new_name)
        return may_be_renamed(old_name, new_name)

    old = old_run.suite
    name = fit_on_line(old.name)
    candidates = [part.suite for part in later.suites if part.suite.platform.fits(old.platform)]
    if not candidates:
        return f"did not run on {fit_on_line(str(old.platform))}"
    old_suites = [part.suite for part in earlier.suites]
    reruns = find_suites(old.name, candidates, is_renamed, {suite.name for suite in old_suites})
    if any(suite.failures_only for suite in reruns):
        return "lists only failures"
    copies = [suite for suite in old_suites if (suite.name, suite.device) == (old.name, old.device)]
    missing = _count_tests(copies) - _count_tests(reruns)
    if missing > 0:
        return f"has {format_count(missing, 'test')} fewer in {name}"
    # The same tests in several folders are several GPUs or configurations.
    has_own_folder = old.folder and not parse_attempts(old.folder)
    if has_own_folder and _count_tests([old]) == _count_tests(copies):
        reruns = [suite for suite in reruns if _is_in_folder(suite, later, old.folder)]
        if not reruns:
            return f"did not run {name} in {fit_on_line(old.folder)}"
    for test in old_run.failures:
        if not test.is_placeholder and not any(_has_run(suite, test) for suite in reruns):
            return f"did not run {fit_on_line(str(test), 160)}, which failed here"
    if reruns and _has_run_any(old) and not any(map(_has_run_any, reruns)):
        return f"skipped every test of {name}"
    return ""


def _has_report(run: Run, suite_name: str) -> bool:
    reports = [path for path in run.sources if path.endswith(".xml")]
    return suite_name in map(get_source_stem, reports)


def _is_in_folder(suite: Suite, run: Run, folder: str) -> bool:
    folder = strip_run_specifics(folder)
    if suite.folder:
        return strip_run_specifics(suite.folder) == folder
    # A suite that has no copies names no folder.
    source_folders = (strip_run_specifics(dirname(source)) for source in run.sources)
    return folder == "." or any(path.endswith(f"/{folder}") for path in source_folders)


def _count_tests(suites: Sequence[Suite]) -> int:
    """Count distinct tests. A dead process and a file that failed to load are none."""
    by_scope: dict[str, set[str]] = defaultdict(set)
    for suite in suites:
        for scope, outcomes in suite.tests.items():
            by_scope[scope].update(outcomes)
    by_scope[""] = {name for name in by_scope[""] if not NodeId("", name).is_process}
    unnamed = max((sum(suite.unnamed.values()) for suite in suites), default=0)
    return unnamed + sum(len(names - {""}) for names in by_scope.values())


def _has_run_any(suite: Suite) -> bool:
    return any(suite.counts[outcome] for outcome in PASSING | FAILING)


def _has_run(suite: Suite, test: NodeId) -> bool:
    """Return whether the test passed or failed. A skip says nothing of an earlier failure."""
    outcomes: set[Outcome] = set()
    if not test.name:
        for scope in suite.tests:
            if f"{scope}::".startswith(f"{test.scope}::"):
                outcomes.update(suite.tests[scope].values())
    elif test.name in suite.tests.get(test.scope, ()):
        outcomes.add(suite.tests[test.scope][test.name])
    if outcomes:
        return not outcomes.isdisjoint(PASSING | FAILING)
    # A quiet log only counts its passes.
    return {outcome for outcome, count in suite.unnamed.items() if count} == {"passed"}


def _check_damaged_files(later: Run, earlier: AttemptResult) -> str:
    """A file that held no results names no tests, so only its name shows what was lost."""
    suite_names = {part.suite.name for part in later.suites}
    fragments = earlier.inputs.fragments
    with_tests = {fragment.source for fragment in fragments if fragment.tests or fragment.unnamed}
    problems = []
    for problem in earlier.run.problems:
        if problem.kind == "too-few-tests" and problem.suite and problem.suite not in suite_names:
            return f"has no suite {fit_on_line(problem.suite)} either"
        # The tests of a session that broke off have been compared already.
        if problem.kind != "unfinished" or problem.source not in with_tests:
            problems.append(problem)
    logs = {fragment.source for fragment in fragments if isinstance(fragment, LogFragment)}
    damaged = set(find_damaged_sources(problems))
    damaged.update(problem.source for problem in problems if problem.source in logs)
    # An attempt that was lost whole names nothing at all.
    damaged -= {attempt.path for source in damaged for attempt in parse_attempts(source)}
    lost = find_unwritten_sources(sorted(damaged), earlier.run.sources, later.sources)
    if lost:
        return f"has nothing in place of {fit_on_line(basename(lost[0]), 160)}"
    return ""
