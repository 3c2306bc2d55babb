"""Applies what GitHub said of each job to the files in its folder, before they are merged.

A job that did not succeed stops a pass, unless its failing tests explain it. Then they decide.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field

from xputriage.model.causes import Failure
from xputriage.model.ids import PROCESS, NodeId
from xputriage.model.problems import Problem, ProblemKind
from xputriage.projects.conventions import PLAIN, detect_project
from xputriage.readers.dispatch import Inputs
from xputriage.readers.fragments import FolderVersion, Fragment
from xputriage.readers.job_records import CONSOLE_LOG, JobRecord
from xputriage.readers.logs.failed_step import FailedStep, parse_failed_step
from xputriage.readers.logs.failure_lines import parse_failure
from xputriage.readers.logs.fragment import FinalStatus, LogFragment
from xputriage.readers.merge import merge_inputs
from xputriage.readers.merge.identify import Overrides, get_stem
from xputriage.readers.unparsed_results import UnreadPasses, find_in_log
from xputriage.util.text import fit_on_line, format_count

_HARMLESS_CONCLUSIONS = ("success", "neutral", "skipped")
_CUT_SHORT = {"": "Not finished", "cancelled": "Cancelled", "timed_out": "Timed out"}
_TEST_NAME = re.compile(r"\btest\w+\b(?![./\\])")
_TESTS_FAILED = re.compile(r"(?i)\btests?\b.{0,80}fail|fail.{0,80}\btests?\b")
_EXIT_COMMAND = re.compile(r"\bexit [\d$]")
_MAX_NAMES = 3


@dataclass(eq=False)
class _Job:
    record: JobRecord
    folder: str
    fragments: list[Fragment] = field(default_factory=list)

    @property
    def prefix(self) -> str:
        return posixpath.join(self.folder, "")

    @property
    def console(self) -> str:
        return self.prefix + CONSOLE_LOG

    @property
    def sessions(self) -> list[Fragment]:
        """The runs of tests that its console shows. A list of failures may be another job's."""
        own = [each for each in self.fragments if each.source == self.console]
        return [each for each in own if (each.tests or each.unnamed) and not each.failures_only]

    def is_quoted_in(self, output: str) -> bool:
        """Whether the output names one of its failing tests."""
        words = set(_TEST_NAME.findall(output))
        return any(test.function in words for each in self.fragments for test in each.failures)

    def may_follow(self, other: "_Job") -> bool:
        """Whether it is of the same run, and nothing shows that it began before the other ended."""
        is_sibling = posixpath.dirname(self.folder) == posixpath.dirname(other.folder)
        is_later = not self.record.started or other.record.ended <= self.record.started
        return other is not self and is_sibling and is_later


def apply_job_records(inputs: Inputs, overrides: Overrides) -> None:
    """Give the inputs their jobs' names and commits, and add the jobs' own failures."""
    records = inputs.records
    jobs = [_Job(record, folder) for folder, record in records.jobs.items()]
    for job in jobs:
        job.fragments = [each for each in inputs.fragments if each.source.startswith(job.prefix)]
    for folder, run in records.runs.items():
        # A version file in the same folder wins.
        inputs.versions.insert(0, FolderVersion(folder, "commit", run.commit))
    for job in jobs:
        _name_suites(job, overrides)
    _keep_jobs_apart(jobs)

    # The conclusion says more than a log's last status does.
    consoles = {job.console for job in jobs}
    # What kept an earlier attempt from its tests is over.
    past = {job.console for job in jobs if not job.record.is_latest and not job.sessions}
    inputs.fragments = [each for each in inputs.fragments if each.source not in past]
    # Of a report and its copy the first is kept, and that should be the testing job's.
    idle = tuple(job.prefix for job in jobs if not job.sessions)
    inputs.fragments.sort(key=lambda each: each.source.startswith(idle))
    green = {job.console for job in jobs if job.record.conclusion == "success"}
    inputs.problems = [
        problem
        for problem in inputs.problems
        if problem.source not in past
        and not (isinstance(problem, FinalStatus) and problem.source in consoles)
        and not (isinstance(problem, UnreadPasses) and problem.source in green)
    ]

    latest = [job for job in jobs if job.record.is_latest]
    unsuccessful = [job for job in latest if job.record.conclusion not in _HARMLESS_CONCLUSIONS]
    by_finding = defaultdict(list)
    for job in unsuccessful:
        finding = _judge_job(job, latest, inputs, overrides)
        if finding:
            by_finding[finding].append(job)
    for (kind, message), alike in by_finding.items():
        inputs.problems.append(Problem(_name_jobs(alike), message, kind=kind))
    inputs.problems += _check_runs(inputs, unsuccessful, overrides)
    for folder, run in records.runs.items():
        if run.skipped_builds:
            names = fit_on_line(", ".join(run.skipped_builds), 200)
            message = f"Not downloaded, as builds or manuals: {names}. `github fetch` takes them."
            inputs.warnings.append(Problem(folder, message, kind="passed-over"))


def _name_suites(job: _Job, overrides: Overrides) -> None:
    """Name the tests that only a job's console shows after the job."""
    for log in job.fragments:
        if log.source != job.console or not isinstance(log, LogFragment) or log.suite:
            continue
        # A project's own name for a report says more, since its lists go by that.
        if detect_project(overrides.projects, get_stem(log.report_name), ()).name == PLAIN:
            log.suite = job.record.suite


def _keep_jobs_apart(jobs: Sequence[_Job]) -> None:
    """Keep a job's log from being taken for a copy of another job's log or report."""
    testing = {job for job in jobs if job.sessions}
    first_with_stamp: dict[str, _Job] = {}
    for job in jobs:
        # A later job that runs no tests may have collected this one's reports.
        others = [other for other in jobs if other in testing or not other.may_follow(job)]
        other_folders = tuple(other.prefix for other in others if other is not job)
        for log in job.fragments:
            if job not in testing or not isinstance(log, LogFragment):
                continue
            log.job, log.other_jobs = job.prefix, other_folders
            if log.stamp and first_with_stamp.setdefault(log.stamp, job) is not job:
                log.stamp += f" {job.folder}"


def _judge_job(
    job: _Job, jobs: Sequence[_Job], inputs: Inputs, overrides: Overrides
) -> tuple[ProblemKind, str] | None:
    """Return what stands between a job and a pass. If it failed by itself, add that failure."""
    record = job.record
    if record.conclusion != "failure":
        ending = _CUT_SHORT.get(record.conclusion, f"Ended as {fit_on_line(record.conclusion, 40)}")
        return "unfinished", f"{ending}, so tests may have no result."

    steps = [fit_on_line(name, 80) for name in record.failed_steps]
    failing_runs = _count_failing_runs(job.prefix, inputs, overrides)
    is_due_to_tests = bool(failing_runs) and _may_be_due_to_tests(job)
    if is_due_to_tests and failing_runs >= len(steps):
        return None
    if is_due_to_tests:
        message = f"Failing tests do not explain all the steps that failed: {'; '.join(steps)}."
        return "unexplained-failure", message
    step = "a step"
    if steps:
        step = f'step "{steps[0]}"'
    if record.output is None:
        return "unexplained-failure", f"Failed in {step}, and there is no log to say why."

    failed_step = parse_failed_step(record.output)
    if not job.sessions and _sums_up(job, failed_step, list(filter(job.may_follow, jobs))):
        return "unexplained-failure", f"Failed in {step}, and seems only to sum up earlier jobs."
    inputs.fragments.append(_make_step_failure(job, step, failed_step))
    inputs.problems = [
        problem
        for problem in inputs.problems
        if (problem.source, problem.kind) != (job.console, "unexplained-failure")
    ]
    return "unexplained-failure", "Failed outside any test, so tests may have no result."


def _may_be_due_to_tests(job: _Job) -> bool:
    """Return False where the step that failed is not that of the failing tests.

    After `pytest | tee log`, say, a job goes on, and may fail for another reason.
    """
    text = job.record.output
    if not text:
        return True
    step = parse_failed_step(text)
    output = step.output
    if find_in_log(output) or job.is_quoted_in(output) or _TESTS_FAILED.search(output):
        return True
    if step.may_sum_up and _EXIT_COMMAND.search(text):
        return True
    has_script = text.startswith("##[group]")
    if job.sessions and has_script:
        return False
    # The tests' output is elsewhere, so only an error of another command shows anything.
    script = text.partition("##[endgroup]")[0].lower()
    failure = parse_failure(step.error)
    return not step.error or bool(failure and failure.status) or (has_script and "test" in script)


def _sums_up(job: _Job, step: FailedStep, earlier: Sequence[_Job]) -> bool:
    """Return whether a job's step only passes on that earlier jobs or their tests failed."""
    for other in earlier:
        if other.is_quoted_in(step.output):
            return True
        if step.may_sum_up and other.record.conclusion not in _HARMLESS_CONCLUSIONS:
            # Where times are unknown, two such jobs must not be put down to each other.
            is_mutual = other.may_follow(job) and _may_sum_up(other)
            if not is_mutual:
                return True
    return False


def _may_sum_up(job: _Job) -> bool:
    output = job.record.output
    return bool(output and not job.fragments and parse_failed_step(output).may_sum_up)


def _count_failing_runs(prefix: str, inputs: Inputs, overrides: Overrides) -> int:
    """Count the runs of tests below a folder that failed. A log and its report are one."""
    fragments = [each for each in inputs.fragments if each.source.startswith(prefix)]
    failing = [each for each in fragments if each.failures]
    in_console = sum(each.source == prefix + CONSOLE_LOG for each in failing)
    if failing:
        return max(in_console, len(failing) - in_console)
    if any(saved.report.groups for saved in inputs.saved if saved.source.startswith(prefix)):
        return 1
    # Crashes, journals and benchmarks show their failures only once they are merged.
    run = merge_inputs(Inputs(deepcopy(fragments)), overrides)
    return sum(bool(suite.failures) for suite in run.suites)


def _make_step_failure(job: _Job, step: str, failed_step: FailedStep) -> LogFragment:
    message = failed_step.error or f"The job failed in {step}. {failed_step.ending}".strip()
    failure = Failure(source=job.console, message=message, output=failed_step.output)
    fragment = LogFragment(job.console, suite=job.record.suite)
    fragment.record_failure(NodeId("", PROCESS + step.replace("::", ":")), "error", failure)
    return fragment


def _check_runs(
    inputs: Inputs, unsuccessful: list[_Job], overrides: Overrides
) -> Iterator[Problem]:
    """Report each run that failed although none of its jobs and tests that are here did."""
    for folder, run in inputs.records.runs.items():
        prefix = posixpath.join(folder, "")
        if not run.has_failed or any(job.prefix.startswith(prefix) for job in unsuccessful):
            continue
        has_jobs = any(job_folder.startswith(prefix) for job_folder in inputs.records.jobs)
        if has_jobs or not _count_failing_runs(prefix, inputs, overrides):
            message = "The run failed, and nothing that was fetched explains it. See its page."
            yield Problem(folder or ".", message, kind="unexplained-failure")


def _name_jobs(jobs: Sequence[_Job]) -> str:
    names = ", ".join(fit_on_line(job.record.name, 80) for job in jobs[:_MAX_NAMES])
    if len(jobs) == 1:
        return f"job {names}"
    if len(jobs) > _MAX_NAMES:
        names += ", ..."
    return f"{format_count(len(jobs), 'job')} ({names})"
