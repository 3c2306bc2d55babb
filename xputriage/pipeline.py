"""The steps of a triage, in order. It alone loads the rules, the projects and the checkout."""

import os
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from xputriage.causes.advice import add_advice
from xputriage.causes.grouping import group_failures
from xputriage.causes.report import build_report
from xputriage.errors import XputriageError
from xputriage.gate.proof import check_pass_is_proven, drop_saved_doubts
from xputriage.gate.steps import check_step_outcomes
from xputriage.inputs.assembly import merge_inputs
from xputriage.inputs.assembly.identifying import Overrides
from xputriage.inputs.discovery.files import Found, Progress, Source, find_sources
from xputriage.inputs.formats.dispatch import Inputs, read_inputs
from xputriage.inputs.protection import refuse_overwriting
from xputriage.model.report import Report
from xputriage.model.results import Suite, SuiteKey
from xputriage.model.run import Run
from xputriage.projects.checkout import Checkout, check_files_exist
from xputriage.projects.conventions import choose_project, load_projects
from xputriage.rules import RuleSet, load_rules
from xputriage.runners.commands import Commands
from xputriage.settings import Options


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

    def group_run(self, run: Run, in_full: int | None = None) -> Report:
        options, commands = self.options, self.commands(part.suite for part in run.suites)
        afresh = bool(options.rules)
        groups = group_failures(run, lambda: self.rules, commands, afresh, in_full)
        groups = add_advice(groups, run, lambda: self.rules, afresh, in_full)
        if run.saved and not afresh and (options.root or options.shell or options.project):
            groups = tuple(map(commands.rewrite_commands, groups))
        report = build_report(run, groups, afresh)
        if run.saved:
            from xputriage.gate.expected import merge_expected

            report = replace(drop_saved_doubts(report), expected=merge_expected(run.saved))
        return report


def run_triage(
    paths: Sequence[str | Path],
    options: Options,
    progress: Progress | None = None,
    outputs: Iterable[Path] = (),
    in_full: int | None = None,
) -> Report:
    """`outputs` are about to be written; an old copy in an input folder is not read.

    A caller that shows only the first `in_full` causes in full spares the others their commands,
    fitted advice and conditions.
    """
    setup, outputs = Setup(options), tuple(outputs)
    if outputs:
        refuse_overwriting(outputs, list_named_inputs(paths, options))
    run = setup.read(find_sources(paths, progress, outputs))
    is_judged = options.known or options.known_issues or options.baseline or options.compare
    if is_judged or run.saved or options.history or options.reference:
        # These can put another cause first, or keep what is found.
        in_full = None
    report = check_step_outcomes(setup.group_run(run, in_full), options.step_outcome)
    if report.groups and (not run.is_reopened or options.rules or options.root):
        from xputriage.parameters import add_conditions

        recorded = [part.parameters for part in run.suites]
        report = add_conditions(report, options.root, recorded, in_full)
    own = {*run.sources, *run.saved_files}
    del run
    if options.root:
        from xputriage.projects.owners import add_owners

        report = add_owners(report, options.root)
        files = {failure.test.file for failure in report.failures()}
        warnings = (*report.warnings, *check_files_exist(options.root, files))
        report = replace(report, warnings=tuple(dict.fromkeys(warnings)))
    if is_judged or options.expect_tests or _needs_history(report, options):
        report = _judged(report, setup, own, outputs)
    report = check_pass_is_proven(report)
    if options.reference:
        from xputriage.causes.reference import add_reference

        # Nothing that the user says of this run is true of that one.
        unstated = Overrides(setup.projects, None, "", {}, None)
        other = _other_run(options.reference, unstated, report, setup, own, outputs)
        report = add_reference(report, other)
    if options.history:
        from xputriage.history import add_history
        from xputriage.history.first_step import add_history_steps
        from xputriage.history.ranges import add_commit_ranges
        from xputriage.lineage import detect_branch

        line = detect_branch(options, report)
        report = add_history_steps(add_history(report, options.history, options.commit, line))
        report = add_commit_ranges(report, paths, options, setup.commands(report.suites))
    return report


def list_named_inputs(paths: Sequence[str | Path], options: Options) -> list[str | Path]:
    """Return the files that a triage reads because they, or for lists their folders, were named."""
    from xputriage.known.loading import list_files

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


def _judged(report: Report, setup: Setup, own: Set[str], outputs: Iterable[Path]) -> Report:
    from xputriage.gate.judging import apply_gate
    from xputriage.known import KnownFailures, load_known

    options = setup.options
    lists = [load_known(options.known, own)] if options.known else []
    if options.known_issues:
        from xputriage.github.known_issues import fetch_known

        lists.append(fetch_known(options.known_issues))
    known = KnownFailures.merge(lists) if lists else None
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
    from xputriage.history.expected import load_recorded_suites
    from xputriage.lineage import detect_branch

    return load_recorded_suites(report, options.history, detect_branch(options, report))


def _versions(assignments: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise XputriageError(f"'{assignment}' is no version. Write NAME=VALUE: driver=1146.")
        versions[name.strip()] = value.strip()
    return versions
