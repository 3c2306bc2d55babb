"""The steps of a triage, in order. It alone loads the rules, the projects and the checkout."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from xputriage.causes.grouping import group_failures
from xputriage.causes.report import report_of
from xputriage.errors import XputriageError
from xputriage.gate.proof import without_unproven_pass
from xputriage.inputs.assembly import assemble
from xputriage.inputs.assembly.identifying import Stated
from xputriage.inputs.discovery.files import Found, Progress, find_sources
from xputriage.inputs.formats.dispatch import read_inputs
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.model.run import Run
from xputriage.projects.checkout import Checkout, lacking
from xputriage.projects.conventions import choose, load_projects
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
        self._stated = Stated(
            self.projects,
            choose(self.projects, options.project) if options.project else None,
            options.device,
            _versions(options.versions),
            Checkout(options.root) if options.root else None,
        )
        if options.rules:
            # A mistake in the user's rules should show on a green night too.
            _ = self.rules

    @cached_property
    def rules(self) -> RuleSet:
        return load_rules(self.options.rules)

    def commands(self, suites: Iterable[Suite]) -> Commands:
        return Commands(self.projects, suites, self.options.shell, self._stated.checkout)

    def read(self, found: Iterable[Found], as_baseline: bool = False) -> Run:
        stated = self._stated
        if as_baseline:
            stated = stated._replace(versions={}, device_is_fallback=True)
        return assemble(read_inputs(found), stated)

    def grouped(self, run: Run) -> Report:
        options, commands = self.options, self.commands(part.suite for part in run.suites)
        afresh = bool(options.rules)
        groups = group_failures(run, lambda: self.rules, commands, afresh)
        if run.saved and not afresh and (options.root or options.shell or options.project):
            groups = tuple(map(commands.rewritten, groups))
        return report_of(run, groups, afresh)


def run_triage(
    paths: Sequence[str | Path],
    options: Options,
    progress: Progress | None = None,
    outputs: Iterable[Path] = (),
) -> Report:
    """`outputs` are about to be written; an old copy in an input folder is not read."""
    setup = Setup(options)
    run = setup.read(find_sources(paths, progress, outputs))
    report = setup.grouped(run)
    if report.groups and (not run.is_reopened or options.rules or options.root):
        from xputriage.parameters import with_parameters

        report = with_parameters(report, options.root)
    del run
    if options.root:
        files = {failure.test.file for failure in report.failures()}
        warnings = (*report.warnings, *lacking(options.root, files))
        report = replace(report, warnings=tuple(dict.fromkeys(warnings)))
    if options.known or options.known_issues or options.baseline or options.expect_tests:
        report = _judged(report, setup)
    report = without_unproven_pass(report)
    if options.history:
        from xputriage.history import with_history

        report = with_history(report, options.history, options.commit)
    return report


def _judged(report: Report, setup: Setup) -> Report:
    from xputriage.gate.judging import apply_gate
    from xputriage.known import KnownFailures, load_known

    options = setup.options
    lists = [load_known(options.known)] if options.known else []
    if options.known_issues:
        from xputriage.github.known_issues import fetch_known

        lists.append(fetch_known(options.known_issues))
    known = KnownFailures.merged(lists) if lists else None
    baseline = None
    if options.baseline:
        baseline = setup.grouped(setup.read(find_sources(options.baseline), as_baseline=True))
        if not baseline.sources:
            cause = baseline.problems[0].message if baseline.problems else ""
            raise XputriageError(f"{options.baseline[0]}: the baseline is not usable. {cause}")
    return apply_gate(report, known, baseline, options.expect_tests, options.max_shrink)


def _versions(assignments: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise XputriageError(f"'{assignment}' is no version. Write NAME=VALUE: driver=1146.")
        versions[name.strip()] = value.strip()
    return versions
