"""Decides which suites of a baseline stand for which suites of this run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xputriage.model.ids import shared_ending
from xputriage.model.platform import Platform
from xputriage.model.results import Suite, SuiteKey
from xputriage.projects.facts import may_be_renamed


@dataclass(frozen=True)
class Pairing:
    """Suites that hold the same tests. One side is empty for a suite that is new or absent."""

    before: tuple[Suite, ...]
    after: tuple[Suite, ...]

    @property
    def suites(self) -> tuple[Suite, ...]:
        return self.before + self.after


def pair_suites(before: Sequence[Suite], after: Sequence[Suite]) -> list[Pairing]:
    """Pair by name and platform, then what is left by the tests that the suites share."""
    named = defaultdict(list)
    for suite in before:
        named[suite.name].append(suite)
    links = {suite.key: _closest(suite, named.get(suite.name, [])) for suite in after}
    taken = {old.key for olds in links.values() for old in olds}
    unpaired = [suite for suite in after if not links[suite.key]]
    links.update(_by_overlap([old for old in before if old.key not in taken], unpaired))
    pairings = list(_connected(after, links))
    taken = {old.key for pairing in pairings for old in pairing.before}
    return pairings + [Pairing((old,), ()) for old in before if old.key not in taken]


def by_scope(suites: Sequence[Suite]) -> dict[str, list[Suite]]:
    holding = defaultdict(list)
    for suite in suites:
        for scope in suite.tests:
            holding[scope].append(suite)
    return holding


def platforms_of(suites: Sequence[Suite]) -> list[Platform]:
    return sorted({suite.platform for suite in suites})


def _on_best_platform(suite: Suite, candidates: Sequence[Suite]) -> list[Suite]:
    closest = suite.platform.closest({old.platform for old in candidates})
    return [old for old in candidates if old.platform in closest]


def _closest(suite: Suite, candidates: Sequence[Suite]) -> list[Suite]:
    candidates = _on_best_platform(suite, candidates)
    # `monday/linux` and `tuesday/linux` are the same job.
    depth = {old.key: shared_ending(old.folder, suite.folder) for old in candidates}
    deepest = max(depth.values(), default=0)
    return [old for old in candidates if depth[old.key] == deepest]


def _by_overlap(before: Sequence[Suite], after: Sequence[Suite]) -> dict[SuiteKey, list[Suite]]:
    holding = by_scope(before)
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


def _connected(after: Sequence[Suite], links: dict[SuiteKey, list[Suite]]) -> Iterator[Pairing]:
    """Join the suites of one device that share a baseline suite, as shards of it do."""
    users = defaultdict(list)
    for suite in after:
        for old in links[suite.key]:
            users[old.key, suite.device].append(suite)
    seen: set[SuiteKey] = set()
    for start in after:
        if start.key in seen:
            continue
        seen.add(start.key)
        members, olds = [start], {}
        for suite in members:
            for old in links[suite.key]:
                olds[old.key] = old
                joining = [s for s in users.pop((old.key, suite.device), ()) if s.key not in seen]
                seen.update(s.key for s in joining)
                members += joining
        yield Pairing(tuple(olds.values()), tuple(members))
