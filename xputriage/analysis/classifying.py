"""Turns what was read, raw results and saved reports alike, into one report of causes."""

from dataclasses import replace
from functools import cached_property
from posixpath import basename

from xputriage.analysis.merging import merge_reports, readings_of, with_suites
from xputriage.causes.grouping import group_failures
from xputriage.errors import XputriageError
from xputriage.inputs.assembly.identifying import Identifier
from xputriage.inputs.assembly.merging import build_suites
from xputriage.inputs.formats.dispatch import Inputs
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.fragments import Fragment
from xputriage.model.causes import Group
from xputriage.model.report import Problem, Report
from xputriage.model.results import Suite, adds_nothing
from xputriage.projects.checkout import Checkout, find_source
from xputriage.projects.conventions import choose, load_projects
from xputriage.rules import RuleSet, load_rules
from xputriage.runners.commands import Commands
from xputriage.settings import Options
from xputriage.support.text import counted, one_line

_SUPERSEDED = "Passed over: it is an earlier report of files that have just been read again."


def classify(inputs: Inputs, options: Options, as_baseline: bool = False) -> Report:
    classifier = _Classifier(options, as_baseline)
    raw = classifier.raw(inputs)
    parts = [("", raw)] if raw.sources else []
    warnings = list(inputs.warnings)
    for name, named, saved in inputs.saved:
        saved = classifier.refreshed(replace(saved, sources=saved.sources or (name,)))
        if any(saved == other for _, other in parts) or _repeats(saved, raw):
            continue
        if not named and set(saved.sources) <= set(raw.sources):
            warnings.append(Problem(name, _SUPERSEDED))
        else:
            parts.append((name, saved))
    report = merge_reports(parts) if parts else raw
    problems = (*inputs.problems, *report.problems)
    if not problems and not report.totals.total and not report.groups:
        source = report.sources[0] if report.sources else "input"
        problems = (Problem(source, "No test ran, or no report was found."),)
    report = replace(
        report,
        problems=tuple(dict.fromkeys(problems)),
        warnings=tuple(dict.fromkeys((*warnings, *report.warnings))),
    )
    if report.groups and not as_baseline and (raw.sources or len(parts) > 1 or classifier.regroups):
        from xputriage.parameters import with_parameters

        report = with_parameters(report, options.root)
    return report


def _repeats(saved: Report, raw: Report) -> bool:
    """A report saved beside the files that it was made from would count them twice."""
    missing = {(basename(p.source), p.message) for p in raw.problems}
    return (
        bool(raw.suites)
        and all((basename(p.source), p.message) in missing for p in saved.problems)
        and all(
            (same := [s.tests for s in raw.suites if s.key[:2] == suite.key[:2]])
            and adds_nothing(suite.tests, same)
            for suite in saved.suites
        )
    )


class _Classifier:
    def __init__(self, options: Options, as_baseline: bool) -> None:
        self._options, self._as_baseline = options, as_baseline
        self._projects = load_projects(options.projects)
        self._project = choose(self._projects, options.project) if options.project else None
        self._checkout = Checkout(options.root) if options.root else None
        self._versions = _versions(options.versions)
        self.regroups = bool(options.rules or options.root)
        if options.rules:
            # A mistake in the user's rules should show on a green night too.
            _ = self._rules

    @cached_property
    def _rules(self) -> RuleSet:
        return load_rules(self._options.rules)

    def raw(self, inputs: Inputs) -> Report:
        device = self._options.device
        identifier = Identifier(
            self._projects,
            inputs.environments,
            self._project,
            "" if self._as_baseline else device,
            self._versions,
            self._checkout,
        )
        readings = build_suites(inputs.reports, inputs.logs, identifier)
        for reading in readings:
            reading.device = reading.device or device
            is_stray = isinstance(reading, LogFragment) and reading.stray
            if not (is_stray or reading.tests or reading.unnamed or reading.problems):
                reading.problem("No test ran. Check what the test command selects.")
        problems = [problem for reading in readings for problem in reading.problems]
        readings = [reading for reading in readings if reading.tests or reading.unnamed]
        suites = tuple(map(_suite, readings))
        groups = self._groups(readings, suites)
        return Report(
            problems=tuple(sorted(problems, key=lambda problem: problem.source)),
            warnings=self._not_in_checkout(readings),
            groups=groups,
            sources=tuple(sorted({reading.source for reading in (*inputs.reports, *inputs.logs)})),
            suites=suites,
        )

    def refreshed(self, saved: Report) -> Report:
        """A saved report stays as it is, but for what the options say."""
        options = self._options
        if options.device or self._versions or self._project:
            # One name for several devices would make their results collide.
            several = len({suite.device for suite in saved.suites}) > 1
            saved = with_suites(saved, {s.key: self._restated(s, several) for s in saved.suites})
        if options.rules:
            groups = self._groups(readings_of(saved), saved.suites)
            kept = {None, *(group.id for group in groups)}
            rechecks = tuple(recheck for recheck in saved.rechecks if recheck.group in kept)
            return replace(saved, groups=groups, rechecks=rechecks, comparison=None, history=None)
        if not self._as_baseline and (options.root or options.shell or self._project):
            commands = self._commands(saved.suites)
            return replace(saved, groups=tuple(map(commands.rewritten, saved.groups)))
        return saved

    def _restated(self, suite: Suite, several_devices: bool) -> Suite:
        keeps_device = several_devices or (self._as_baseline and suite.device)
        return replace(
            suite,
            device=suite.device if keeps_device else self._options.device or suite.device,
            versions=suite.versions | self._versions,
            project=self._project.name if self._project else suite.project,
        )

    def _commands(self, suites: tuple[Suite, ...]) -> Commands:
        return Commands(self._projects, suites, self._options.shell, self._options.root)

    def _groups(self, readings: list[Fragment], suites: tuple[Suite, ...]) -> tuple[Group, ...]:
        if not any(reading.faults for reading in readings):
            return ()
        return group_failures(readings, self._rules, self._commands(suites))

    def _not_in_checkout(self, readings: list[Fragment]) -> tuple[Problem, ...]:
        root = self._options.root
        if root is None:
            return ()
        files = {scope.partition("::")[0] for reading in readings for scope, _ in reading.faults}
        absent = sorted(f for f in files if f.endswith(".py") and not find_source(root, f))
        if not absent:
            return ()
        message = (
            f"It lacks {counted(len(absent), 'file')} with failures, such as "
            f"{one_line(absent[0])}. Give --root the top of the checkout that was tested."
        )
        return (Problem(str(root), message),)


def _suite(reading: Fragment) -> Suite:
    return Suite(
        reading.suite,
        reading.device,
        reading.folder,
        project=reading.project,
        versions=reading.versions,
        started=reading.started,
        tests=reading.tests,
        classnames=reading.classnames,
        unnamed=dict(reading.unnamed),
        failures_only=reading.failures_only,
    )


def _versions(assignments: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals or not name.strip():
            raise XputriageError(f"'{assignment}' is no version. Write NAME=VALUE: driver=1146.")
        versions[name.strip()] = value.strip()
    return versions
