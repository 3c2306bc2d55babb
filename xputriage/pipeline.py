"""The steps of a triage, in order. It alone loads the rules, the projects and the checkout.

A step imports its feature only once an option asks for it, to keep a plain triage quick.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

from xputriage.compare.platforms import add_platform_counts
from xputriage.compare.proof import (
    check_pass_is_proven,
    check_step_outcomes,
    drop_saved_doubts,
)
from xputriage.errors import XputriageError
from xputriage.grouping.classify import Classifier
from xputriage.grouping.groups import group_failures
from xputriage.model.history import BranchRef
from xputriage.model.ids import get_file
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.model.run import Run
from xputriage.options import Options
from xputriage.parameters import MOST_CAUSES, add_conditions
from xputriage.projects.checkout import Checkout, add_owners, check_files_exist
from xputriage.projects.conventions import choose_project, load_projects
from xputriage.readers.discovery import (
    Found,
    Progress,
    Source,
    find_sources,
    open_downloads,
    refuse_overwriting,
)
from xputriage.readers.dispatch import Inputs, read_inputs
from xputriage.readers.fragments import SavedReport
from xputriage.readers.merge import merge_inputs
from xputriage.readers.merge.identify import Overrides
from xputriage.reproduce.commands import Commands
from xputriage.rules import RuleSet, load_rules
from xputriage.util.addresses import restore_link

if TYPE_CHECKING:
    from xputriage.known_failures import KnownFailures
    from xputriage.known_failures.evidence import Evidence


def run_triage(
    paths: Sequence[str | Path],
    options: Options,
    progress: Progress | None = None,
    outputs: Iterable[Path] = (),
    in_full: int | None = None,
) -> Report:
    """Triage the run in `paths`, and return its report.

    `outputs` are about to be written, so an old copy of one in an input folder is not read.
    A caller that shows only the first `in_full` causes in full lets the others go without their
    next steps, commands and conditions.
    """
    setup = Setup(options, progress)
    outputs = tuple(outputs)
    if outputs:
        refuse_overwriting(outputs, list_named_inputs(paths, options))

    inputs = read_inputs(find_inputs(paths, progress, outputs))
    options = setup.options = _adopt_fetched_branch(options, inputs)
    run = setup.merge(inputs)
    del inputs
    run_files = {*run.sources, *run.saved_files}
    if run.saved or _may_need_every_cause(options):
        in_full = None
    report = setup.group_run(run, in_full, takes_failures=not run.saved)
    report = _add_conditions(report, run, options, in_full)
    del run  # Frees it before a baseline is read.
    report = _add_owners(report, options)
    report = check_step_outcomes(report, options.step_outcome)
    report = _compare_with_lists_and_baseline(report, setup, run_files, outputs)
    report = check_pass_is_proven(report)
    report = _compare_with_reference(report, setup, run_files, outputs)
    report = _compare_with_history(report, setup, paths)
    return _add_suspects(_add_pull_request(report, paths), options)


class Setup:
    """What the options name, loaded, and the first two steps: reading and grouping."""

    def __init__(self, options: Options, progress: Progress | None = None) -> None:
        if options.root and not options.root.is_dir():
            raise XputriageError(
                f"{options.root}: not a folder. Give --root the project's checkout."
            )
        self.options = options
        self.progress = progress
        self.projects = load_projects(options.projects)
        self.checkout = None
        if options.root:
            self.checkout = Checkout(options.root)
        project = None
        if options.project:
            project = choose_project(self.projects, options.project)
        versions = _parse_versions(options)
        self.overrides = Overrides(self.projects, project, options.device, versions, self.checkout)
        if options.rules:
            # A mistake in the user's rules should show on a green night too.
            _ = self.rules

    @property
    def root(self) -> Path:
        """The checkout in which tests are run again."""
        return (self.options.root or Path()).absolute()

    @cached_property
    def rules(self) -> RuleSet:
        return load_rules(self.options.rules, trust_pack=True)

    def make_commands(self, suites: Iterable[Suite]) -> Commands:
        """Return the builder of the shell lines that run these suites' tests."""
        return Commands(self.projects, suites, self.options.shell, self.checkout)

    def read(self, found: Iterable[Found]) -> Run:
        """Read files, and merge them into a run."""
        return self.merge(read_inputs(found))

    def merge(self, inputs: Inputs, overrides: Overrides | None = None) -> Run:
        """Merge what has been read into a run, with the user's overrides or else with these."""
        overrides = overrides or self.overrides
        if inputs.records.runs or inputs.records.jobs:
            from xputriage.readers.merge.jobs import apply_job_records

            apply_job_records(inputs, overrides)
        run = merge_inputs(inputs, overrides)
        pull_requests = {record.pull_request for record in inputs.records.runs.values()}
        pull_requests.update(saved.pull_request for saved in run.saved)
        pull_requests.discard(None)
        if len(pull_requests) == 1:
            return run._replace(pull_request=pull_requests.pop())
        return run

    def group_run(
        self, run: Run, in_full: int | None = None, takes_failures: bool = False
    ) -> Report:
        """Return the report of a run's causes, before any comparison."""
        classifier = Classifier(lambda: self.rules, takes_failures)
        commands = self.make_commands(suite_run.suite for suite_run in run.suites)
        if run.saved:
            report = self._reuse_saved_reports(run, classifier, commands)
        else:
            report = group_failures(run, classifier, commands, bool(self.checkout), in_full)
        return add_platform_counts(replace(report, pull_request=run.pull_request))

    def _reuse_saved_reports(self, run: Run, classifier: Classifier, commands: Commands) -> Report:
        from xputriage.compare.expected import merge_expected
        from xputriage.grouping.rerun_findings import apply_rerun_findings
        from xputriage.grouping.saved import merge_reports, reclassify_reports, reopen_report

        options = self.options
        if options.rules:
            report = reclassify_reports(run, classifier, commands, bool(self.checkout))
        elif run.is_one_saved_report:
            report = reopen_report(run, commands)
        else:
            report = merge_reports(run, classifier, commands, bool(self.checkout))
        if options.root or options.shell or options.project:
            report = replace(report, groups=tuple(map(commands.rewrite_commands, report.groups)))
        report = drop_saved_doubts(apply_rerun_findings(report))
        return replace(report, expected=merge_expected(run.saved))


def find_inputs(
    paths: Sequence[str | Path], progress: Progress | None = None, outputs: Iterable[Path] = ()
) -> Iterator[Found]:
    """Yield the files at the paths, and those that the links among them lead to."""
    yield from find_sources(list(filterfalse(restore_link, paths)), progress, outputs)
    addresses = sorted(filter(None, map(restore_link, paths)))
    if addresses:
        from xputriage.github.fetch import fetch_links

        for folder, files in fetch_links(addresses, progress or (lambda _done, _total: None)):
            yield from open_downloads(folder, files, progress)


def _adopt_fetched_branch(options: Options, inputs: Inputs) -> Options:
    """Have a history keep a fetched run under its own branch, whatever is checked out here."""
    branches = {record.branch for record in inputs.records.runs.values()}
    if not options.history or options.branch or len(branches) != 1:
        return options
    fetched = branches.pop()
    return replace(
        options,
        history_project=options.history_project or fetched.project,
        branch=fetched.branch,
        base_branch=options.base_branch or fetched.base,
    )


def _parse_versions(options: Options) -> dict[str, str]:
    """Return the versions that `--set-version` and `--commit` state."""
    versions = {}
    for assignment in options.versions:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise XputriageError(f"'{assignment}' is no version. Write NAME=VALUE: driver=1146.")
        versions[name.strip()] = value.strip()
    if options.commit:
        versions["commit"] = options.commit
    return versions


def _may_need_every_cause(options: Options) -> bool:
    """Return whether a later step can put the causes in another order, or records them."""
    has_lists = options.known or options.known_issues
    has_other_run = options.baseline or options.compare or options.reference
    return bool(has_lists or has_other_run or options.history or options.root or options.good)


def _add_conditions(report: Report, run: Run, options: Options, in_full: int | None) -> Report:
    """Say which parameters fail. A saved report says so already, unless there is more to go by."""
    is_done = run.is_one_saved_report and not (options.rules or options.root)
    if is_done or not report.groups:
        return report
    recorded = [suite_run.parameters for suite_run in run.suites]
    return add_conditions(report, options.root, recorded, in_full or MOST_CAUSES)


def _add_owners(report: Report, options: Options) -> Report:
    """Say who owns the failing tests in the checkout, and warn if it lacks some of them."""
    if not options.root:
        return report
    files = {failure.test.file for failure in report.failures()}
    warnings = (*report.warnings, *check_files_exist(options.root, files))
    return replace(add_owners(report, options.root), warnings=tuple(dict.fromkeys(warnings)))


def _compare_with_lists_and_baseline(
    report: Report, setup: Setup, run_files: Set[str], outputs: Iterable[Path]
) -> Report:
    """Give each failure its status, and check that no tests are missing."""
    options = setup.options
    has_lists = options.known or options.known_issues
    has_baseline = options.baseline or options.compare
    # A history can show that a suite which may have stopped early has all of its tests.
    needs_history = options.history and any(suite.open_ended for suite in report.suites)
    if not (has_lists or has_baseline or options.expect_tests or needs_history):
        return report

    from xputriage.compare.gate import apply_gate

    known = load_lists(options, run_files)
    baseline = load_baseline(report, setup, run_files, outputs)
    recorded = {}
    if options.history and needs_history:
        from xputriage.history.timeline import load_recorded_suites

        recorded = load_recorded_suites(report, options.history, detect_branch(options, report))
    return apply_gate(
        report,
        known,
        baseline,
        options.expect_tests,
        options.max_shrink,
        excuses=not options.compare,
        checkout=setup.checkout,
        recorded=recorded,
    )


def _compare_with_reference(
    report: Report, setup: Setup, run_files: Set[str], outputs: Iterable[Path]
) -> Report:
    """Say how each cause's tests ended in the run of `--reference`."""
    if not setup.options.reference:
        return report
    from xputriage.compare.reference import add_reference

    inputs = _read_other_run(setup.options.reference, report, setup, run_files, outputs)
    # Nothing that the user says of this run is true of that one.
    no_overrides = Overrides(setup.projects, None, "", {}, None)
    return add_reference(report, setup.group_run(setup.merge(inputs, no_overrides)))


def _compare_with_history(report: Report, setup: Setup, paths: Sequence[str | Path]) -> Report:
    """Record the run, and say since when each cause has been there and what changed."""
    options = setup.options
    if not options.history:
        return report
    from xputriage.history import add_history
    from xputriage.history.commit_ranges import add_commit_ranges, add_history_steps

    report = add_history(report, options.history, options.commit, detect_branch(options, report))
    report = add_history_steps(report)
    return add_commit_ranges(report, paths, options, setup.make_commands(report.suites))


def _add_pull_request(report: Report, paths: Sequence[str | Path]) -> Report:
    """Take the pull request from the job's event, unless the input names one or is a link."""
    is_described = report.pull_request or any(map(restore_link, paths))
    if is_described or not os.environ.get("GITHUB_EVENT_PATH"):
        return report
    from xputriage.github.context import detect_pull_request

    return replace(report, pull_request=detect_pull_request())


def _add_suspects(report: Report, options: Options) -> Report:
    """Say which commits may have brought each new cause, and what part a pull request has."""
    if not (options.root or options.good or (report.pull_request and report.groups)):
        return report
    from xputriage.suspects import add_suspects

    return add_suspects(report, options)


def list_named_inputs(paths: Sequence[str | Path], options: Options) -> list[str | Path]:
    """Return the files that a triage reads because they, or for lists their folders, were named."""
    from xputriage.known_failures.loading import list_files

    inputs = [*paths, *options.baseline, *options.compare, *options.reference, *options.rules]
    if isinstance(options.history, Path):
        inputs.append(options.history)
    return [*inputs, *list_files(options.known)]


def load_lists(options: Options, run_files: Set[str] = frozenset()) -> "KnownFailures | None":
    """Load the known failures of `--known` and `--known-issues`, if either was given."""
    from xputriage.known_failures import KnownFailures, load_known

    lists = []
    if options.known:
        lists.append(load_known(options.known, run_files))
    if options.known_issues:
        from xputriage.github.known_issues import fetch_known_issues

        lists.append(fetch_known_issues(options.known_issues))
    if not lists:
        return None
    return KnownFailures.merge(lists)


def load_baseline(
    report: Report, setup: Setup, run_files: Set[str], outputs: Iterable[Path]
) -> Report | None:
    """Load the run of `--baseline` or `--compare`, if either was given."""
    paths = setup.options.baseline or setup.options.compare
    if not paths:
        return None
    inputs = _read_other_run(paths, report, setup, run_files, outputs)
    overrides = setup.overrides._replace(versions={}, device_is_fallback=True)
    baseline = setup.group_run(setup.merge(inputs, overrides))
    if not baseline.sources:
        reason = next((problem.message for problem in baseline.problems), "")
        name = re.sub(r"(?<=//).*@", "", restore_link(paths[0])) or paths[0]
        raise XputriageError(
            f"{name}: the baseline is not usable. {reason} This run's own files do not count."
        )
    return baseline


def _read_other_run(
    paths: Sequence[Path],
    report: Report,
    setup: Setup,
    run_files: Set[str],
    outputs: Iterable[Path],
) -> Inputs:
    """Read a run to compare with. Its folders supply neither this run's files nor its report."""
    real_paths = set(map(os.path.realpath, run_files))

    def is_own_file(found: Found) -> bool:
        if not isinstance(found, Source) or found.named:
            return False
        return os.path.realpath(found.name) in real_paths

    def is_own_report(saved: SavedReport) -> bool:
        if saved.named or real_paths.isdisjoint(map(os.path.realpath, saved.report.sources)):
            return False
        saved_results = [(suite.started, suite.tests) for suite in saved.report.suites]
        return saved_results == [(suite.started, suite.tests) for suite in report.suites]

    inputs = read_inputs(filterfalse(is_own_file, find_inputs(paths, setup.progress, outputs)))
    inputs.saved = [saved for saved in inputs.saved if not is_own_report(saved)]
    return inputs


def load_prune_evidence(report: Report, options: Options, passes: int | None) -> "Evidence":
    """Collect the results that say which entries can leave a list."""
    from xputriage.known_failures.prune_evidence import gather_evidence

    branch = BranchRef()
    if options.history:
        branch = detect_branch(options, report)
    return gather_evidence(report, options, branch, passes)


def detect_branch(options: Options, report: Report | None = None) -> BranchRef:
    """Return the project and the branch under which a history keeps a run.

    The options win over a saved report, that over the CI job, and that over the checkout.
    """
    from xputriage.github.context import detect_job_branch
    from xputriage.history.branches import detect_checkout_branch

    unstated = BranchRef()
    branch = unstated
    if report and report.history:
        branch = report.history.line
    if branch == unstated:
        branch = detect_job_branch()
    if branch == unstated and (options.root or not report or _may_have_run_here(report)):
        branch = detect_checkout_branch(options.root or Path())
    return branch.override(options.history_project, options.branch, options.base_branch)


def _may_have_run_here(report: Report) -> bool:
    """Return False where the current folder is the checkout of something else."""
    from xputriage.history.branches import has_tracked_file

    files = {get_file(scope) for suite in report.suites for scope in suite.tests} - {""}
    return not files or has_tracked_file(Path(), sorted(files))
