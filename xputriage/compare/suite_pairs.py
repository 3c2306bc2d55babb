"""Decides which suites of a baseline stand for which suites of this run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, takewhile

from xputriage.model.platform import Platform
from xputriage.model.results import Outcome, Suite, SuiteKey, index_by_scope
from xputriage.projects.conventions import may_be_renamed

# JOINED gate.pairing: Decides which suites of a baseline stand for which suites of this run.

_ByEnding = dict[tuple[str, ...], list[Suite]]
# A suite of this run to its suites of the baseline. A thousand suites can share one list.
_Links = dict[SuiteKey, list[Suite]]


@dataclass(frozen=True)
class Pairing:
    """Suites that hold the same tests. One side is empty for a suite that is new or absent."""

    before: tuple[Suite, ...]
    after: tuple[Suite, ...]

    @property
    def suites(self) -> tuple[Suite, ...]:
        return self.before + self.after

    @property
    def has_copies(self) -> bool:
        """Whether one suite is in several folders. They are not shards: each must be whole."""
        return len(self.suites) > 2 and len({suite.name for suite in self.suites}) == 1

    @property
    def name(self) -> str:
        """The suite's name in the problems that are about this pairing."""
        return (self.after or self.before)[0].name


def pair_suites(before: Sequence[Suite], after: Sequence[Suite]) -> list[Pairing]:
    """Pair by name and platform, then what is left by the tests that the suites share."""
    named = defaultdict(list)
    for suite in before:
        named[suite.name].append(suite)
    by_folder: dict[tuple[str, Platform], _ByEnding] = {}
    links: _Links = {}
    for suite in after:
        if (kind := (suite.name, suite.platform)) not in by_folder:
            by_folder[kind] = _by_ending(_on_best_platform(suite, named.get(suite.name, [])))
        # `monday/linux` and `tuesday/linux` are the same job.
        links[suite.key] = next(filter(None, map(by_folder[kind].get, _endings(suite))), [])
    taken = {old.key for olds in _distinct(links.values()) for old in olds}
    unpaired = [suite for suite in after if not links[suite.key]]
    links.update(_by_overlap([old for old in before if old.key not in taken], unpaired))
    pairings = list(_connected(after, links))
    taken = {old.key for pairing in pairings for old in pairing.before}
    return pairings + [Pairing((old,), ()) for old in before if old.key not in taken]


def platforms_of(suites: Sequence[Suite]) -> list[Platform]:
    return sorted({suite.platform for suite in suites})


def _on_best_platform(suite: Suite, candidates: Sequence[Suite]) -> list[Suite]:
    closest = suite.platform.closest({old.platform for old in candidates})
    return [old for old in candidates if old.platform in closest]


def _endings(suite: Suite) -> Iterator[tuple[str, ...]]:
    """Yield the last parts of a suite's folder: all of them first, and none last."""
    named = tuple(takewhile(lambda part: part not in ("", "."), reversed(suite.folder.split("/"))))
    return (named[:count] for count in range(len(named), -1, -1))


def _by_ending(suites: Sequence[Suite]) -> _ByEnding:
    index = defaultdict(list)
    for suite in suites:
        for ending in _endings(suite):
            index[ending].append(suite)
    return index


def _distinct(lists: Iterable[list[Suite]]) -> Iterable[list[Suite]]:
    return {id(suites): suites for suites in lists}.values()


def _by_overlap(before: Sequence[Suite], after: Sequence[Suite]) -> _Links:
    holding = index_by_scope(before)
    links = {}
    for suite in after:
        sharing = {
            old.key: old
            for scope, names in suite.tests.items()
            for old in holding.get(scope, ())
            if (old.name == suite.name or may_be_renamed(old.name, suite.name))
            and not names.keys().isdisjoint(old.tests[scope].keys())
        }
        links[suite.key] = _on_best_platform(suite, list(sharing.values()))
    # Logs that only count their passes share no names. With one suite a side there is no doubt.
    if len(before) == len(after) == 1 and not links[after[0].key]:
        old, suite = before[0], after[0]
        hides_names = not (old.names_every_test and suite.names_every_test)
        if hides_names and may_be_renamed(old.name, suite.name):
            links[suite.key] = _on_best_platform(suite, before)
    return links


def _connected(after: Sequence[Suite], links: _Links) -> Iterator[Pairing]:
    """Join the suites of one device that share a baseline suite, as shards of it do."""
    sharing = defaultdict(list)
    for suite in after:
        sharing[id(links[suite.key]) if links[suite.key] else suite.key, suite.device].append(suite)
    users = defaultdict(list)
    for suites in sharing.values():
        for old in links[suites[0].key]:
            users[old.key, suites[0].device].append(suites)
    seen: set[SuiteKey] = set()
    for start in sharing.values():
        if start[0].key in seen:
            continue
        seen.add(start[0].key)
        members, olds = [start], {}
        for first, *_ in members:
            for old in links[first.key]:
                olds[old.key] = old
                found = users.pop((old.key, first.device), ())
                joining = [suites for suites in found if suites[0].key not in seen]
                seen.update(suites[0].key for suites in joining)
                members += joining
        yield Pairing(tuple(olds.values()), tuple(chain.from_iterable(members)))


# JOINED gate.moves: Follows the tests that moved to another suite since the baseline, as when shards are recut.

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
