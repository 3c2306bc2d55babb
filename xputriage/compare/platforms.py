"""Counts how each cause's tests ended on each platform of the run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from xputriage.model.causes import Group, PlatformCounts
from xputriage.model.ids import NodeId, get_file, match_scopes
from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, WEIGHTS, Outcome, Suite, index_by_scope
from xputriage.options import is_commit
from xputriage.projects.conventions import may_be_renamed

_PRESENCE_FIELDS: dict[str, tuple[str, ...]] = {
    "alike": ("failed",),
    "failed": ("failed", "failed_otherwise"),
    "error": ("failed", "failed_otherwise"),
    "passed": ("passed",),
    "flaky": ("passed",),
    "skipped": ("skipped",),
    "xfailed": ("skipped", "xfailed"),
    "absent": ("absent",),
    "unnamed": ("absent", "unnamed"),
}


class Site:
    """The suites that ran on one platform."""

    def __init__(self, platform: Platform, suites: Sequence[Suite]) -> None:
        self.platform, self.suites = platform, suites
        self.suite_names = {suite.name for suite in suites}

    @cached_property
    def holding(self) -> dict[str, list[Suite]]:
        return index_by_scope(self.suites)

    @cached_property
    def _scopes_in_file(self) -> dict[str, list[str]]:
        scopes = defaultdict(list)
        for scope in self.holding:
            scopes[get_file(scope)].append(scope)
        return dict(scopes)

    @cached_property
    def _hides_names(self) -> bool:
        return not all(suite.names_every_test for suite in self.suites)

    def results(self, test: NodeId) -> list[tuple[Suite, Outcome]]:
        """A module that failed to import elsewhere has passed where any test of it was run."""
        scope, name = test
        found = [(s, s.tests[scope].get(name)) for s in self.holding.get(scope, ())]
        if own := [(suite, outcome) for suite, outcome in found if outcome]:
            return own
        inner = self._scopes_in_file.get(scope, ()) if scope and not name else ()
        return [
            (suite, "passed")
            for each in inner
            for suite in self.holding[each]
            if not (FAILING | PASSING).isdisjoint(suite.tests[each].values())
        ]

    def lack(self, test: NodeId) -> str:
        return "unnamed" if test.is_placeholder or self._hides_names else "absent"

    def presence(self, states: Counter[str], suites: Iterable[Suite] = ()) -> PlatformCounts:
        """`states` are keys of `_PRESENCE_FIELDS`, and `suites` gave them."""
        counts = Counter[str]()
        for state, count in states.items():
            counts.update(dict.fromkeys(_PRESENCE_FIELDS[state], count))
        commits = {
            name: value
            for suite in suites
            for name, value in suite.versions.items()
            if is_commit(name)
        }
        device, system = self.platform.device, self.platform.os
        return PlatformCounts(
            str(self.platform), **counts, device=device, os=system, commits=commits
        )


def find_sites(suites: Sequence[Suite]) -> list[Site]:
    """Where no device is named, folders that hold the same tests stand for platforms."""
    labels = _folder_labels([suite for suite in suites if suite.folder and not suite.device])
    stated = [replace(s.platform, device=s.device or labels.get(s.key, "")) for s in suites]
    systems: dict[str, set[str]] = defaultdict(set)
    for platform in stated:
        systems[platform.device].update(filter(None, [platform.os]))
    members = defaultdict(list)
    for suite, platform in zip(suites, stated, strict=True):
        # XML alone names no system, while a log of the same card does.
        known = systems[platform.device]
        system = next(iter(known)) if len(known) == 1 else platform.os
        members[replace(platform, os=system)].append(suite)
    return [Site(platform, members[platform]) for platform in sorted(members)]


def _folder_labels(suites: Sequence[Suite]) -> dict[object, str]:
    """`b580/op_ut` and `pvc/op_ut` are `b580` and `pvc`."""
    by_name = defaultdict(list)
    for suite in suites:
        by_name[suite.name].append(suite)
    labels: dict[object, str] = {}
    for same in by_name.values():
        paths = [suite.folder.split("/") for suite in same]
        while min(map(len, paths)) > 1 and len({path[-1] for path in paths}) == 1:
            paths = [path[:-1] for path in paths]
        labels.update((s.key, "/".join(path)) for s, path in zip(same, paths, strict=True))
    return labels


def heaviest(results: Iterable[tuple[Suite, Outcome]]) -> tuple[Suite, Outcome]:
    return max(results, key=lambda result: WEIGHTS[result[1]])


def with_platforms(report: Report) -> Report:
    if not report.groups:
        return report
    matrix = _Matrix(find_sites(report.suites))
    return replace(report, groups=tuple(map(matrix.counted, report.groups)))


class _Matrix:
    def __init__(self, sites: Sequence[Site]) -> None:
        self._sites = sites
        self._homes = {suite.key: (site, suite) for site in sites for suite in site.suites}
        self._spellings: dict[tuple[Site, Site], dict[str, str]] = {}

    def counted(self, group: Group) -> Group:
        if len(self._sites) == 1:
            site, tests = self._sites[0], len({failure.id for failure in group.failures})
            platforms: tuple[PlatformCounts, ...] = (
                site.presence(Counter(alike=tests), site.suites),
            )
        else:
            homes = defaultdict(list)
            for failure in group.failures:
                homes[failure.test].append(self._homes[failure.suite_key])
            platforms, tests = tuple(self._on(site, homes) for site in self._sites), len(homes)
        # What a shard's reference said is not true of more tests.
        is_stale = group.reference and any(p.tests != tests for p in group.reference.platforms)
        return replace(group, platforms=platforms, reference=None if is_stale else group.reference)

    def _on(self, site: Site, homes: dict[NodeId, list[tuple[Site, Suite]]]) -> PlatformCounts:
        states, suites = Counter[str](), {}
        for test, failing in homes.items():
            if own := next((suite for home, suite in failing if home is site), None):
                state, suites[own.key] = "alike", own
            elif results := [r for each in failing for r in self._results(site, test, *each)]:
                suite, state = heaviest(results)
                suites[suite.key] = suite
            else:
                state = site.lack(test)
            states[state] += 1
        return site.presence(states, suites.values())

    def _results(
        self, site: Site, test: NodeId, home: Site, failed_in: Suite
    ) -> list[tuple[Suite, Outcome]]:
        """Another suite stands in only if it could be the same job under another file name."""
        if test.is_placeholder:
            return []
        if test.scope not in site.holding:
            if (home, site) not in self._spellings:
                self._spellings[home, site] = match_scopes(home.holding, site.holding)
            test = test._replace(scope=self._spellings[home, site].get(test.scope, test.scope))
        results = site.results(test)
        return [result for result in results if result[0].name == failed_in.name] or [
            (suite, outcome)
            for suite, outcome in results
            if suite.name not in home.suite_names and may_be_renamed(suite.name, failed_in.name)
        ]
