"""Divides a run and its baseline into pairings: sets of suites that hold the same tests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import filterfalse
from typing import NamedTuple

from xputriage.model.matching import (
    find_sharing_suites,
    is_possible_rename,
    match_suites,
    split_scope,
)
from xputriage.model.results import (
    FAILING,
    Outcome,
    Suite,
    SuiteKey,
    index_by_scope,
    name_every_test,
)
from xputriage.projects.facts import may_be_renamed

_Tests = dict[str, dict[str, Outcome]]


class Blocker(NamedTuple):
    """A file, folder or class that failed before its tests could run, as on an import error."""

    suite: Suite
    scope: str


class ScopeChange(NamedTuple):
    """The tests of one scope of a suite that ended otherwise in another run, or are not in it."""

    suite: Suite
    scope: str
    names: list[str]
    # All of the scope's outcomes in the other run.
    others: Mapping[str, Outcome]


@dataclass(frozen=True)
class Pairing:
    """Suites that hold the same tests. One side is empty for a suite that is new or absent."""

    before: tuple[Suite, ...]
    after: tuple[Suite, ...]

    @property
    def suites(self) -> tuple[Suite, ...]:
        return self.before + self.after

    @property
    def name(self) -> str:
        """The suite's name in the problems that are about this pairing."""
        return (self.after or self.before)[0].name

    @property
    def has_copies(self) -> bool:
        """Whether one suite is in several folders. They are not shards: each must be whole."""
        return len(self.suites) > 2 and len({suite.name for suite in self.suites}) == 1

    @cached_property
    def changes(self) -> list[ScopeChange]:
        """The baseline's scopes that have a test with another outcome now, or with none."""
        return list(_find_changes(self.before, self.after))

    @cached_property
    def lost_tests(self) -> list[tuple[Suite, str, str]]:
        """The suite, scope and name of each test that only the baseline has."""
        return list(_list_lacking(self.changes))

    @property
    def added_tests(self) -> Iterator[tuple[Suite, str, str]]:
        """The suite, scope and name of each test that only this run has."""
        return _list_lacking(_find_changes(self.after, self.before))

    @cached_property
    def has_stopped_at_collection(self) -> bool:
        return bool(self.after) and all(map(has_stopped_at_collection, self.after))

    @cached_property
    def blockers(self) -> dict[tuple[str, ...], Blocker]:
        """This run's blockers, by the parts of their scopes."""
        return {
            split_scope(scope): Blocker(suite, scope)
            for suite in self.after
            for scope, outcomes in suite.tests.items()
            if outcomes.get("") in FAILING
        }

    def find_blocker(self, scope: str) -> Blocker | None:
        """Return the failure that kept the tests of a scope from running, if one did."""
        parts = split_scope(scope)
        for end in range(len(parts), 0, -1):
            if parts[:end] in self.blockers:
                return self.blockers[parts[:end]]
        if self.has_stopped_at_collection:
            return next(iter(self.blockers.values()), None)
        return None


def has_stopped_at_collection(suite: Suite) -> bool:
    """Whether pytest ran no test of a suite, as it does not after an error in collection."""
    # A module can skip itself while it is collected.
    ran = (outcomes for outcomes in suite.tests.values() if outcomes != {"": "skipped"})
    has_errors = not suite.unnamed and suite.counts["error"] > 0
    return has_errors and all(outcomes == {"": "error"} for outcomes in ran)


def pair_suites(before: Sequence[Suite], after: Sequence[Suite]) -> list[Pairing]:
    """Return the pairings that have a baseline suite, with moved tests where they are now."""
    pairings = list(_join_shards(after, match_suites(after, before, may_be_renamed)))
    paired: set[SuiteKey] = set()
    for pairing in pairings:
        paired.update(old.key for old in pairing.before)
    pairings += [Pairing((old,), ()) for old in before if old.key not in paired]
    return [pairing for pairing in _follow_moved_tests(pairings) if pairing.before]


def describe_suites(suites: Sequence[Suite]) -> str:
    """Name suites as the source of a problem: `suite unit in linux and 2 more on B580`."""
    first = suites[0]
    text = f"suite {first.name}"
    if first.folder:
        text += f" in {first.folder}"
    if len(suites) > 1:
        text += f" and {len(suites) - 1:,} more"
    if first.device:
        text += f" on {first.device}"
    return text


def _find_changes(suites: Sequence[Suite], others: Sequence[Suite]) -> Iterator[ScopeChange]:
    """Compare every test once. All that is asked later is asked of the few that differ."""
    others_by_scope = index_by_scope(others)

    @cache
    def merge_outcomes(scope: str) -> Mapping[str, Outcome]:
        parts = [other.tests[scope] for other in others_by_scope.get(scope, ())]
        if len(parts) == 1:
            return parts[0]
        merged: dict[str, Outcome] = {}
        for part in parts:
            # A test that any suite skipped counts as skipped.
            merged.update(item for item in part.items() if merged.get(item[0]) != "skipped")
        return merged

    for suite in suites:
        for scope, outcomes in suite.tests.items():
            other = merge_outcomes(scope)
            if outcomes != other:
                names = [name for name, outcome in outcomes.items() if other.get(name) != outcome]
                yield ScopeChange(suite, scope, names, other)


def _list_lacking(changes: Iterable[ScopeChange]) -> Iterator[tuple[Suite, str, str]]:
    for suite, scope, names, others in changes:
        for name in sorted(filterfalse(others.__contains__, names)):
            yield suite, scope, name


def _join_shards(
    suites: Sequence[Suite], matches: dict[SuiteKey, list[Suite]]
) -> Iterator[Pairing]:
    """Join the suites of one device that share a baseline suite, as shards of it do."""
    # A thousand copies can share one list of matches. They are walked as one bundle.
    bundles: dict[object, list[Suite]] = defaultdict(list)
    for suite in suites:
        if matches[suite.key]:
            bundles[id(matches[suite.key]), suite.device].append(suite)
        else:
            bundles[suite.key].append(suite)
    bundles_by_match = defaultdict(list)
    for bundle in bundles.values():
        for old in matches[bundle[0].key]:
            bundles_by_match[old.key, bundle[0].device].append(bundle)

    visited: set[SuiteKey] = set()
    for start in bundles.values():
        if start[0].key in visited:
            continue
        visited.add(start[0].key)
        before: dict[SuiteKey, Suite] = {}
        after: list[Suite] = []
        # A breadth-first search: the queue grows while it is read.
        queue = [start]
        for bundle in queue:
            after += bundle
            for old in matches[bundle[0].key]:
                before[old.key] = old
                for neighbour in bundles_by_match.pop((old.key, bundle[0].device), ()):
                    if neighbour[0].key not in visited:
                        visited.add(neighbour[0].key)
                        queue.append(neighbour)
        yield Pairing(tuple(before.values()), tuple(after))


def _follow_moved_tests(pairings: list[Pairing]) -> list[Pairing]:
    """Hand each moved test's baseline result to the pairing that holds the test in this run.

    Tests move when shards are cut anew.
    """
    baselines = [list(pairing.before) for pairing in pairings]
    for source, moves in _find_moves(pairings):
        for position, old in enumerate(pairings[source].before):
            for target, tests in moves.get(old.key, {}).items():
                baselines[target].append(replace(old, tests=tests))
                baselines[source][position] = _remove_tests(baselines[source][position], tests)
    followed = list(pairings)
    for index, pairing in enumerate(pairings):
        # One that stays as it is has found its changes already.
        if tuple(baselines[index]) != pairing.before:
            followed[index] = Pairing(tuple(baselines[index]), pairing.after)
    return followed


def _find_moves(
    pairings: Sequence[Pairing],
) -> Iterator[tuple[int, dict[SuiteKey, dict[int, _Tests]]]]:
    """Yield a pairing's index, and the tests that left it by baseline suite and target index."""
    comparable = {
        i: pairing for i, pairing in enumerate(pairings) if name_every_test(pairing.suites)
    }
    if len(comparable) < 2 or not any(pairing.lost_tests for pairing in comparable.values()):
        return
    arrivals = defaultdict(list)
    for target, pairing in comparable.items():
        for suite, scope, name in pairing.added_tests:
            arrivals[scope, name].append((target, suite))
    if not arrivals:
        return

    @cache
    def are_shards(source: int, target: int) -> bool:
        return _are_shards(pairings[source].after, pairings[target].after)

    for source, pairing in comparable.items():
        moves: dict[SuiteKey, dict[int, _Tests]] = defaultdict(dict)
        for old, scope, name in pairing.lost_tests:
            for target, suite in arrivals.get((scope, name), ()):
                if is_possible_rename(old, suite, may_be_renamed) and are_shards(source, target):
                    tests = moves[old.key].setdefault(target, {})
                    tests.setdefault(scope, {})[name] = old.tests[scope][name]
        yield source, moves


def _are_shards(suites: Sequence[Suite], others: Sequence[Suite]) -> bool:
    """Whether two sets of suites could be parts of one job.

    Suites that share a test are two jobs, and one must not hide that the other was cut short.
    """
    if suites and others and not suites[0].platform.fits(others[0].platform):
        return False
    by_scope = index_by_scope(others)
    return not any(find_sharing_suites(suite, by_scope) for suite in suites)


def _remove_tests(suite: Suite, removed: _Tests) -> Suite:
    tests = dict(suite.tests)
    for scope, names in removed.items():
        tests[scope] = {
            name: outcome for name, outcome in tests[scope].items() if name not in names
        }
    return replace(suite, tests=tests)
