"""Counts how each cause's tests ended on each platform of the run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from xputriage.model.causes import Group, PlatformCounts
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import match_scopes, match_suite_names
from xputriage.model.platform import Platform, strip_common_end
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import (
    FAILING,
    PASSING,
    WEIGHTS,
    Outcome,
    Suite,
    SuiteKey,
    index_by_scope,
    name_every_test,
)
from xputriage.options import is_commit
from xputriage.projects.facts import may_be_renamed

SuiteResult = tuple[Suite, Outcome]

# The states of a test on a platform, and the fields of `PlatformCounts` that count each. A state
# is an outcome, or one of the four that are explained here.
_COUNTED_IN: dict[str, tuple[str, ...]] = {
    # It failed with the cause in question.
    "alike": ("failed",),
    "failed": ("failed", "failed_otherwise"),
    "error": ("failed", "failed_otherwise"),
    "passed": ("passed",),
    "flaky": ("passed",),
    "skipped": ("skipped",),
    "xfailed": ("skipped", "xfailed"),
    # It was not run.
    "absent": ("absent",),
    # It has no result, but the input does not name every test.
    "unnamed": ("absent", "unnamed"),
    # It has no result, but results are missing.
    "missing": ("absent", "missing"),
}


class PlatformRun:
    """The suites of a run that ran on one platform."""

    def __init__(self, platform: Platform, suites: Sequence[Suite], may_lack_files: bool) -> None:
        self.platform = platform
        self._lacks_results = may_lack_files or any(suite.incomplete_files for suite in suites)
        self.suites = suites
        self.suite_names = {suite.name for suite in suites}

    @cached_property
    def suites_by_scope(self) -> dict[str, list[Suite]]:
        return index_by_scope(self.suites)

    @cached_property
    def _scopes_by_file(self) -> dict[str, list[str]]:
        scopes = defaultdict(list)
        for scope in self.suites_by_scope:
            scopes[get_file(scope)].append(scope)
        return dict(scopes)

    @cached_property
    def _names_every_test(self) -> bool:
        return name_every_test(self.suites)

    def find_result(
        self, test: NodeId, suite_name: str, taken: Collection[str] = ()
    ) -> SuiteResult | None:
        """Return the test's worst result in the suites that stand for `suite_name`.

        Not every suite with the test does: Triton's `interpreter` has the tests of `language`, but
        runs no kernel. `taken` is as in `match_suite_names`.
        """
        results = self._list_results(test)
        candidates = {suite.name for suite, _ in results}
        names = match_suite_names(suite_name, candidates, may_be_renamed, taken)
        return _pick_worst((suite, outcome) for suite, outcome in results if suite.name in names)

    def _list_results(self, test: NodeId) -> list[SuiteResult]:
        scope, name = test
        suites = self.suites_by_scope.get(scope, ())
        results = [
            (suite, suite.tests[scope][name]) for suite in suites if name in suite.tests[scope]
        ]
        if results or name or not scope:
            return results
        # A module that failed to import elsewhere has passed where any test of it was run.
        for inner_scope in self._scopes_by_file.get(scope, ()):
            for suite in self.suites_by_scope[inner_scope]:
                if not (FAILING | PASSING).isdisjoint(suite.tests[inner_scope].values()):
                    results.append((suite, "passed"))
        return results

    def classify_absence(self, test: NodeId) -> str:
        """Return the state of a test that has no result here."""
        if test.is_placeholder or not self._names_every_test:
            return "unnamed"
        if self._lacks_results:
            return "missing"
        return "absent"

    def make_counts(self, states: Counter[str], suites: Iterable[Suite]) -> PlatformCounts:
        """Sum up the states of a cause's tests here. `suites` are those that gave the states."""
        counts = Counter[str]()
        for state, count in states.items():
            for field in _COUNTED_IN[state]:
                counts[field] += count
        commits = {}
        for suite in suites:
            commits.update({key: value for key, value in suite.versions.items() if is_commit(key)})
        platform = self.platform
        return PlatformCounts(
            str(platform), **counts, device=platform.device, os=platform.os, commits=commits
        )


def _pick_worst(results: Iterable[SuiteResult]) -> SuiteResult | None:
    return max(results, key=lambda result: WEIGHTS[result[1]], default=None)


def split_by_platform(
    suites: Sequence[Suite], problems: Iterable[Problem] = ()
) -> list[PlatformRun]:
    """Split suites by platform. With no device named, folders of the same tests stand for one."""
    labels = _label_folders([suite for suite in suites if suite.folder and not suite.device])
    devices = [suite.device or labels.get(suite.key, "") for suite in suites]
    systems: dict[str, set[str]] = defaultdict(set)
    for suite, device in zip(suites, devices, strict=True):
        if suite.os:
            systems[device].add(suite.os)
    by_platform = defaultdict(list)
    for suite, device in zip(suites, devices, strict=True):
        system = suite.os
        # XML alone names no system, while a log of the same card does.
        if len(systems[device]) == 1:
            [system] = systems[device]
        by_platform[Platform(device, system)].append(suite)
    # A file that gave no suite, such as an empty one, may be any platform's.
    bad_files = {problem.source for problem in problems if problem.step == "input"}
    bad_files.difference_update(*(suite.incomplete_files for suite in suites))
    return [
        PlatformRun(platform, by_platform[platform], bool(bad_files))
        for platform in sorted(by_platform)
    ]


def _label_folders(suites: Sequence[Suite]) -> dict[SuiteKey, str]:
    """Label the folders `b580/op_ut` and `pvc/op_ut` as `b580` and `pvc`."""
    by_name = defaultdict(list)
    for suite in suites:
        by_name[suite.name].append(suite)
    labels = {}
    for copies in by_name.values():
        names = strip_common_end([suite.folder for suite in copies])
        labels.update({suite.key: name for suite, name in zip(copies, names, strict=True)})
    return labels


def add_platform_counts(report: Report) -> Report:
    """Return the report with each group's `platforms` filled in."""
    if not report.groups:
        return report
    counter = _PlatformCounter(split_by_platform(report.suites, report.problems))
    return replace(report, groups=tuple(map(counter.add_counts, report.groups)))


class _PlatformCounter:
    """Looks up on every platform the tests that failed on any."""

    def __init__(self, runs: Sequence[PlatformRun]) -> None:
        self._runs = runs
        self._origins: dict[SuiteKey, tuple[PlatformRun, Suite]] = {}
        for run in runs:
            self._origins.update({suite.key: (run, suite) for suite in run.suites})
        self._spellings: dict[tuple[PlatformRun, PlatformRun], dict[str, str]] = {}

    def add_counts(self, group: Group) -> Group:
        if len(self._runs) == 1:
            [run] = self._runs
            test_count = len({failure.id for failure in group.failures})
            platforms = [run.make_counts(Counter(alike=test_count), run.suites)]
        else:
            failed_in = defaultdict(list)
            for failure in group.failures:
                failed_in[failure.test].append(self._origins[failure.suite_key])
            test_count = len(failed_in)
            platforms = [self._count_on(run, failed_in) for run in self._runs]
        reference = group.reference
        # What a shard's reference said is not true of more tests.
        if reference and any(counts.tests != test_count for counts in reference.platforms):
            reference = None
        return replace(group, platforms=tuple(platforms), reference=reference)

    def _count_on(
        self, run: PlatformRun, failed_in: dict[NodeId, list[tuple[PlatformRun, Suite]]]
    ) -> PlatformCounts:
        states = Counter[str]()
        suites = {}
        for test, origins in failed_in.items():
            state, suite = self._find_state(run, test, origins)
            states[state] += 1
            if suite is not None:
                suites[suite.key] = suite
        return run.make_counts(states, suites.values())

    def _find_state(
        self, run: PlatformRun, test: NodeId, origins: Sequence[tuple[PlatformRun, Suite]]
    ) -> tuple[str, Suite | None]:
        """Return a test's state in `run` and the suite that shows it, given where it failed."""
        for origin, suite in origins:
            if origin is run:
                return "alike", suite
        if test.is_placeholder:
            return run.classify_absence(test), None
        results = (
            run.find_result(self._respell(test, origin, run), suite.name, origin.suite_names)
            for origin, suite in origins
        )
        worst = _pick_worst(filter(None, results))
        if worst is None:
            return run.classify_absence(test), None
        suite, outcome = worst
        return outcome, suite

    def _respell(self, test: NodeId, origin: PlatformRun, run: PlatformRun) -> NodeId:
        """Return the id that a test of `origin` has in `run`, whose paths may start elsewhere."""
        if test.scope in run.suites_by_scope:
            return test
        if (origin, run) not in self._spellings:
            self._spellings[origin, run] = match_scopes(origin.suites_by_scope, run.suites_by_scope)
        return NodeId(self._spellings[origin, run].get(test.scope, test.scope), test.name)
