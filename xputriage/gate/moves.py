"""Follows the tests that moved to another suite since the baseline, as when shards are recut."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from xputriage.gate.pairing import Pairing
from xputriage.model.results import Outcome, Suite, SuiteKey, index_by_scope
from xputriage.projects.facts import may_be_renamed

_Tests = dict[str, dict[str, Outcome]]


def follow_moves(pairings: Sequence[Pairing]) -> list[Pairing]:
    """Hand each moved test's baseline result to the pairing that holds the test now."""
    whole = [n for n, p in enumerate(pairings) if all(s.names_every_test for s in p.suites)]
    if len(whole) < 2:
        return list(pairings)
    arrivals = defaultdict(list)
    for number in whole:
        for suite, scope, name in only_in(pairings[number].after, pairings[number].before):
            arrivals[scope, name].append((number, suite))

    @cache
    def are_shards(one: int, other: int) -> bool:
        return _are_shards(pairings[one].after, pairings[other].after)

    befores = [list(pairing.before) for pairing in pairings]
    for number in whole if arrivals else ():
        pairing = pairings[number]
        leaving: dict[SuiteKey, dict[int, _Tests]] = defaultdict(dict)
        for old, scope, name in only_in(pairing.before, pairing.after):
            for target, suite in arrivals.get((scope, name), ()):
                if _could_move(old, suite) and are_shards(number, target):
                    tests = leaving[old.key].setdefault(target, {})
                    tests.setdefault(scope, {})[name] = old.tests[scope][name]
        for position, old in enumerate(pairing.before):
            for target, tests in leaving[old.key].items():
                befores[target].append(replace(old, tests=tests))
                befores[number][position] = _without(befores[number][position], tests)
    return [Pairing(tuple(b), p.after) for b, p in zip(befores, pairings, strict=True)]


def only_in(these: Sequence[Suite], others: Sequence[Suite]) -> Iterator[tuple[Suite, str, str]]:
    """Yield the suite, scope and name of each test that `others` lack."""
    held: dict[str, set[str]] = defaultdict(set)
    for other in others:
        for scope, outcomes in other.tests.items():
            held[scope].update(outcomes)
    for suite in these:
        for scope, outcomes in suite.tests.items():
            names = set(outcomes) - held[scope]
            yield from ((suite, scope, name) for name in sorted(names))


def _could_move(old: Suite, suite: Suite) -> bool:
    is_other = old.name != suite.name and may_be_renamed(old.name, suite.name)
    return is_other and old.platform.fits(suite.platform)


def _are_shards(these: Sequence[Suite], others: Sequence[Suite]) -> bool:
    """Suites that share a test are two jobs, and one must not hide that the other was cut short."""
    if not all(one.platform.fits(other.platform) for one in these[:1] for other in others[:1]):
        return False
    holding = index_by_scope(others)
    return all(
        outcomes.keys().isdisjoint(other.tests[scope].keys())
        for suite in these
        for scope, outcomes in suite.tests.items()
        for other in holding.get(scope, ())
    )


def _without(suite: Suite, gone: _Tests) -> Suite:
    tests = dict(suite.tests)
    for scope, names in gone.items():
        tests[scope] = {name: o for name, o in tests[scope].items() if name not in names}
    return replace(suite, tests=tests)
