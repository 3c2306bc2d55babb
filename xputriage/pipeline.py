"""The steps of a triage, in order. It alone loads the rules, the projects and the checkout."""

import os
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xputriage.compare.gate import check_pass_is_proven, check_step_outcomes, drop_saved_doubts
from xputriage.compare.platforms import with_platforms
from xputriage.errors import XputriageError
from xputriage.grouping.advice import add_advice
from xputriage.grouping.groups import group_failures, with_distinct_titles
from xputriage.grouping.rerun_findings import apply_rerun_findings
from xputriage.model.causes import Group
from xputriage.model.history import BranchRef
from xputriage.model.ids import get_file
from xputriage.model.report import Comparison, Report
from xputriage.model.results import Suite, SuiteKey
from xputriage.model.run import Run
from xputriage.options import Options
from xputriage.projects.checkout import Checkout, check_files_exist
from xputriage.projects.conventions import choose_project, load_projects
from xputriage.readers.discovery import Found, Progress, Source, find_sources, refuse_overwriting
from xputriage.readers.dispatch import Inputs, read_inputs
from xputriage.readers.merge import merge_inputs
from xputriage.readers.merge.identify import Overrides
from xputriage.reproduce.commands import Commands
from xputriage.rules import RuleSet, load_rules

if TYPE_CHECKING:
    from xputriage.known_failures import KnownFailures
    from xputriage.known_failures.evidence import Evidence

# JOINED causes.report: Makes the report of a run from its groups, and from what saved reports had found.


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


# JOINED pipeline: The steps of a triage, in order. It alone loads the rules, the projects and the checkout.


class Setup:
    """What the options name, loaded."""

    def __init__(self, options: Options) -> None:
        if options.root and not options.root.is_dir():
            raise XputriageError(
                f"{options.root}: not a folder. Give --root the project's checkout."
            )
        self.options = options
        self.projects = load_projects(options.projects)
        self.checkout = Checkout(options.root) if options.root else None
        self.stated = Overrides(
            self.projects,
            choose_project(self.projects, options.project) if options.project else None,
            options.device,
            _versions(options.versions) | ({"commit": options.commit} if options.commit else {}),
            self.checkout,
        )
        if options.rules:
            # A mistake in the user's rules should show on a green night too.
            _ = self.rules

    @property
    def root(self) -> Path:
        """The checkout in which tests are run again."""
        return (self.options.root or Path()).absolute()

    @cached_property
    def rules(self) -> RuleSet:
        return load_rules(self.options.rules)

    def commands(self, suites: Iterable[Suite]) -> Commands:
        return Commands(self.projects, suites, self.options.shell, self.checkout)

    def read(self, found: Iterable[Found]) -> Run:
        return self.assemble(read_inputs(found))

    def assemble(self, inputs: Inputs) -> Run:
        return merge_inputs(inputs, self.stated)

    def group_run(self, run: Run) -> Report:
        options, commands = self.options, self.commands(part.suite for part in run.suites)
        afresh = bool(options.rules)
        groups = group_failures(run, lambda: self.rules, commands, afresh)
        groups = add_advice(groups, run, lambda: self.rules, afresh)
        if run.saved and not afresh and (options.root or options.shell or options.project):
            groups = tuple(map(commands.rewrite_commands, groups))
        report = build_report(run, groups, afresh)
        if run.saved:
            from xputriage.compare.expected import merge_expected

            report = replace(drop_saved_doubts(report), expected=merge_expected(run.saved))
        return report


def run_triage(
    paths: Sequence[str | Path],
    options: Options,
    progress: Progress | None = None,
    outputs: Iterable[Path] = (),
) -> Report:
    """`outputs` are about to be written; an old copy in an input folder is not read."""
    setup, outputs = Setup(options), tuple(outputs)
    if outputs:
        refuse_overwriting(outputs, list_named_inputs(paths, options))
    run = setup.read(find_sources(paths, progress, outputs))
    is_judged = options.known or options.known_issues or options.baseline or options.compare
    report = check_step_outcomes(setup.group_run(run), options.step_outcome)
    if report.groups and (not run.is_reopened or options.rules or options.root):
        from xputriage.parameters import add_conditions

        recorded = [part.parameters for part in run.suites]
        report = add_conditions(report, options.root, recorded)
    own = {*run.sources, *run.saved_files}
    del run
    if options.root:
        from xputriage.projects.checkout import add_owners

        report = add_owners(report, options.root)
        files = {failure.test.file for failure in report.failures()}
        warnings = (*report.warnings, *check_files_exist(options.root, files))
        report = replace(report, warnings=tuple(dict.fromkeys(warnings)))
    if is_judged or options.expect_tests or _needs_history(report, options):
        report = _judged(report, setup, own, outputs)
    report = check_pass_is_proven(report)
    if options.reference:
        from xputriage.compare.reference import add_reference

        # Nothing that the user says of this run is true of that one.
        unstated = Overrides(setup.projects, None, "", {}, None)
        other = _other_run(options.reference, unstated, report, setup, own, outputs)
        report = add_reference(report, other)
    if options.history:
        from xputriage.history import add_history
        from xputriage.history.commit_ranges import add_commit_ranges, add_history_steps

        line = detect_branch(options, report)
        report = add_history_steps(add_history(report, options.history, options.commit, line))
        report = add_commit_ranges(report, paths, options, setup.commands(report.suites))
    return report


def load_prune_evidence(report: Report, options: Options, passes: int | None) -> "Evidence":
    """Collect the results that say which entries can leave a list."""
    from xputriage.known_failures.prune_evidence import gather_evidence

    branch = detect_branch(options, report) if options.history else BranchRef()
    return gather_evidence(report, options, branch, passes)


def list_named_inputs(paths: Sequence[str | Path], options: Options) -> list[str | Path]:
    """Return the files that a triage reads because they, or for lists their folders, were named."""
    from xputriage.known_failures.loading import list_files

    earlier = (*options.baseline, *options.compare, *options.reference)
    history = [options.history] if isinstance(options.history, Path) else []
    return [*paths, *earlier, *options.rules, *history, *list_files(options.known)]


def _other_run(
    paths: Sequence[Path],
    stated: Overrides,
    report: Report,
    setup: Setup,
    own: Set[str],
    outputs: Iterable[Path],
) -> Report:
    """A folder never supplies the run's own files, nor a report that was made from them."""
    real = set(map(os.path.realpath, own))
    inputs = read_inputs(
        found
        for found in find_sources(paths, None, outputs)
        if not isinstance(found, Source) or found.named or os.path.realpath(found.name) not in real
    )
    results = [(suite.started, suite.tests) for suite in report.suites]
    inputs.saved = [
        saved
        for saved in inputs.saved
        if saved.named
        or real.isdisjoint(map(os.path.realpath, saved.report.sources))
        or [(suite.started, suite.tests) for suite in saved.report.suites] != results
    ]
    return setup.group_run(merge_inputs(inputs, stated))


def load_baseline(
    report: Report, setup: Setup, own: Set[str], outputs: Iterable[Path]
) -> Report | None:
    paths = setup.options.baseline or setup.options.compare
    if not paths:
        return None
    stated = setup.stated._replace(versions={}, device_is_fallback=True)
    earlier = _other_run(paths, stated, report, setup, own, outputs)
    if not earlier.sources:
        cause = earlier.problems[0].message if earlier.problems else ""
        raise XputriageError(
            f"{paths[0]}: the baseline is not usable. {cause} This run's own files do not count."
        )
    return earlier


def load_lists(options: Options, own: Set[str] = frozenset()) -> "KnownFailures | None":
    """Load the known failures of `--known` and `--known-issues`, if either was given."""
    from xputriage.known_failures import KnownFailures, load_known

    lists = [load_known(options.known, own)] if options.known else []
    if options.known_issues:
        from xputriage.github.known_issues import fetch_known

        lists.append(fetch_known(options.known_issues))
    return KnownFailures.merge(lists) if lists else None


def _judged(report: Report, setup: Setup, own: Set[str], outputs: Iterable[Path]) -> Report:
    from xputriage.compare.gate import apply_gate

    options = setup.options
    known = load_lists(options, own)
    return apply_gate(
        report,
        known,
        load_baseline(report, setup, own, outputs),
        options.expect_tests,
        options.max_shrink,
        excuses=not options.compare,
        checkout=setup.checkout,
        recorded=_recorded(report, options),
    )


def _needs_history(report: Report, options: Options) -> bool:
    return bool(options.history) and any(suite.open_ended for suite in report.suites)


def _recorded(report: Report, options: Options) -> dict[SuiteKey, Suite]:
    if not options.history or not _needs_history(report, options):
        return {}
    from xputriage.history.timeline import load_recorded_suites

    return load_recorded_suites(report, options.history, detect_branch(options, report))


def _versions(assignments: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise XputriageError(f"'{assignment}' is no version. Write NAME=VALUE: driver=1146.")
        versions[name.strip()] = value.strip()
    return versions


# JOINED lineage: Finds the project and the branch under which a history keeps a run.


def detect_branch(options: Options, report: Report | None = None) -> BranchRef:
    """What is stated wins over a saved report, that over the job, and that over the checkout."""
    from xputriage.github.context import detect_job_branch
    from xputriage.history.branches import detect_checkout_branch

    found = report.history.line if report and report.history else BranchRef()
    if found == BranchRef():
        found = detect_job_branch()
    if found == BranchRef() and (options.root or not report or _may_have_run_here(report)):
        found = detect_checkout_branch(options.root or Path())
    return found.override(options.history_project, options.branch, options.base_branch)


def _may_have_run_here(report: Report) -> bool:
    """The current folder may be the checkout of something else."""
    from xputriage.history.branches import tracks_any

    files = {get_file(scope) for suite in report.suites for scope in suite.tests} - {""}
    return not files or tracks_any(Path(), sorted(files))
