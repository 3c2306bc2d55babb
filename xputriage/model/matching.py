"""Decides which test, suite or file of one source is the same as one of another.

Two sources rarely spell a test alike. Its path starts wherever pytest ran, JUnit writes dots for
slashes, and a person types only as much as seems needed. So names are compared by their *endings*:

- `is_same_test` and `is_same_scope` compare two ids, where no third could be meant.
- `NameIndex` looks a name up among many. Each `find_` method is one degree of strictness.
- `match_scopes` pairs the scopes of two runs one to one. It is the strictest, and fit for excuses.

A suite is named after its report, and people rename reports. So a suite of the same name is the
same suite, and another stands in only where there is none:

- `match_suite_names` and `find_suites` say which suites stand for one.
- `match_suites` does so for two whole runs, and also goes by platform, folder and shared tests.

A file that held no results has only its name; `find_unwritten_sources` goes by that.

Indexing and lookups take time in proportion to the names' lengths, whatever their number.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

from xputriage.model.ids import NodeId, get_file, make_dotted, replace_file
from xputriage.model.platform import Platform
from xputriage.model.problems import Problem
from xputriage.model.results import Suite, SuiteKey, index_by_scope

T = TypeVar("T")
Parts = tuple[str, ...]
# Whether the suite of the first name could have been written under the second. Most callers give
# `projects.facts.may_be_renamed`, which knows the suites that are never each other.
RenameRule = Callable[[str, str], bool]

# A timestamp, a process id or a random name. A shard's or a card's number is shorter.
_VARYING = re.compile(r"\d{4}-\d\d-\d\d(?:[-_T:]\d\d)*|(?=[a-f]{0,32}\d)[\da-f]{8,}|\d{4,}")
_EXTENSION = re.compile(r"\.(?:xml|log|txt|out|err|jsonl?|csv|zip|tgz|tar|tar\.gz)$", re.IGNORECASE)


# Names


@lru_cache(maxsize=4096)
def split_scope(scope: str) -> Parts:
    """Split a scope so that `../test/a.py::Class` and the classname `test.a.Class` are equal."""
    dotted = make_dotted(scope)
    if not dotted:
        return ()
    return tuple(dotted.split("."))


def split_path(path: str) -> Parts:
    """Split at slashes only, for sources that both write real paths."""
    return tuple(path.split("/"))


def split_named_path(path: str) -> Parts:
    """Split a path, and leave out all up to its last `.` or empty folder, which name nothing."""
    parts = split_path(path)
    for position in reversed(range(len(parts) - 1)):
        if parts[position] in ("", "."):
            return parts[position + 1 :]
    return parts


def _list_endings(parts: Parts) -> list[Parts]:
    """Return `a b c`, `b c` and `c`."""
    return [parts[start:] for start in range(len(parts))]


class NameIndex(Generic[T]):
    """Finds items by names that may lack their start, or have more of it.

    `split` cuts a name into parts, and so decides which spellings are equal. Items are returned in
    the order in which they were added, in lists that must not be changed.
    """

    def __init__(self, split: Callable[[str], Parts] = split_scope) -> None:
        self._split = split
        self._by_name: dict[Parts, list[T]] = defaultdict(list)
        self._by_ending: dict[Parts, list[T]] = defaultdict(list)

    def add(self, name: str, item: T, alias: str = "") -> None:
        """Index an item. `alias` is a second name, of which only the endings are looked up."""
        parts = self._split(name)
        self._by_name[parts].append(item)
        endings = set(_list_endings(parts))
        if alias:
            endings.update(_list_endings(self._split(alias)))
        for ending in endings:
            self._by_ending[ending].append(item)

    def find_equal(self, name: str) -> list[T]:
        """Return the items with this very name."""
        return self._by_name.get(self._split(name), [])

    def find_longer(self, name: str) -> list[T]:
        """Return the items whose names end in this one, or equal it: `b.py` finds `a/b.py`."""
        return self._by_ending.get(self._split(name), [])

    def find_shorter(self, name: str) -> list[T]:
        """Return the items whose names this one ends in, or equals, the longest first."""
        items = []
        for ending in _list_endings(self._split(name)):
            items += self._by_name.get(ending, [])
        return items

    def find_only(self, name: str) -> T | None:
        """Return the item of this name, or else the one with a longer or shorter form of it.

        A name that fits several items names none of them. The items must be hashable.
        """
        items = set(self.find_equal(name))
        if not items:
            items = {*self.find_longer(name), *self.find_shorter(name)}
        if len(items) != 1:
            return None
        return items.pop()

    def find_nearest(self, name: str) -> list[T]:
        """Return the items that share the longest ending with it: `x/a/b.py` finds `y/a/b.py`.

        This is the loosest lookup, since only the last part must be equal.
        """
        for ending in _list_endings(self._split(name)):
            if ending in self._by_ending:
                return self._by_ending[ending]
        return []


# Tests


def is_same_scope(one: str, other: str) -> bool:
    """Whether one scope is the other, or the other without its start."""
    shorter, longer = sorted((split_scope(one), split_scope(other)), key=len)
    return shorter in _list_endings(longer)


def is_same_test(one: NodeId, other: NodeId) -> bool:
    """Whether two ids have the same name, in scopes that `is_same_scope` accepts."""
    return one.name == other.name and is_same_scope(one.scope, other.scope)


def match_scopes(these: Iterable[str], those: Iterable[str]) -> dict[str, str]:
    """Map each of these scopes to the spelling that `those` have for it, where the two differ.

    With `--root` a report says `test_a.py` where one without says `suite/test_a.py`. Only scopes
    that name a file are mapped, and never two to one.
    """
    ours, theirs = set(filter(get_file, these)), set(filter(get_file, those))
    unmatched = ours - theirs
    spellings = dict(_pair_scopes(unmatched, theirs - ours))

    # A class that only our side has is still in its file.
    files = {get_file(old): get_file(new) for old, new in sorted(spellings.items())}
    taken = ours | set(spellings.values())
    for scope in unmatched - spellings.keys():
        if get_file(scope) in files:
            spelling = replace_file(scope, files[get_file(scope)])
            if spelling not in taken:
                spellings[scope] = spelling
    return spellings


def _pair_scopes(ours: set[str], theirs: set[str]) -> Iterator[tuple[str, str]]:
    """Pair two scopes if one ends in the whole of the other, and no third fits as well."""
    if not ours or not theirs:
        return
    index = NameIndex[str]()
    for scope in ours | theirs:
        index.add(scope, scope)
    one_of_each_name = {split_scope(scope): scope for scope in ours | theirs}
    decided: set[str] = set()
    for parts in sorted(one_of_each_name, key=len, reverse=True):
        scope = one_of_each_name[parts]
        candidates = set(index.find_longer(scope)) - decided
        our_side, their_side = candidates & ours, candidates & theirs
        if our_side and their_side:
            decided |= candidates
            if len(candidates) == 2:
                yield our_side.pop(), their_side.pop()


# Suites


def match_suite_names(
    name: str, candidates: Collection[str], may_be_renamed: RenameRule, taken: Collection[str] = ()
) -> set[str]:
    """Return the candidates that stand for the suite `name`: itself, or else its possible renames.

    `taken` are the other suites on the side that `name` is from. A candidate with one of those
    names stands for its namesake, and not for this suite.
    """
    if name in candidates:
        return {name}
    return {other for other in candidates if other not in taken and may_be_renamed(name, other)}


def find_suites(
    name: str, candidates: Sequence[Suite], may_be_renamed: RenameRule, taken: Collection[str] = ()
) -> list[Suite]:
    """Return the suites whose names `match_suite_names` chooses. It does not look at platforms."""
    names = match_suite_names(name, {suite.name for suite in candidates}, may_be_renamed, taken)
    return [suite for suite in candidates if suite.name in names]


def is_same_suite(one: Suite, other: Suite) -> bool:
    """Whether two are one suite in one folder. `--device` may have named the card for only one."""
    is_same_place = one.name == other.name and one.folder == other.folder
    return is_same_place and one.platform.fits(other.platform)


def is_possible_rename(one: Suite, other: Suite, may_be_renamed: RenameRule) -> bool:
    """Whether two suites of different names could be one job's."""
    if one.name == other.name or not may_be_renamed(one.name, other.name):
        return False
    return one.platform.fits(other.platform)


def find_sharing_suites(suite: Suite, by_scope: dict[str, list[Suite]]) -> list[Suite]:
    """Return the suites that have any of this one's tests. `index_by_scope` makes `by_scope`."""
    sharing = {}
    for scope, outcomes in suite.tests.items():
        for other in by_scope.get(scope, ()):
            if not outcomes.keys().isdisjoint(other.tests[scope].keys()):
                sharing[other.key] = other
    return list(sharing.values())


def match_suites(
    suites: Sequence[Suite], earlier: Sequence[Suite], may_be_renamed: RenameRule
) -> dict[SuiteKey, list[Suite]]:
    """Map each suite to the earlier suites that stand for it, of which a new suite has none.

    Suites are matched by name, and what is left by shared tests. Their platforms must fit. Suites
    that are matched alike by name get the same list object, as a thousand copies may be.
    """
    matches = _match_by_name(suites, earlier)
    taken: set[SuiteKey] = set()
    for matched in {id(matched): matched for matched in matches.values()}.values():
        taken.update(old.key for old in matched)
    unmatched = [suite for suite in suites if not matches[suite.key]]
    left_over = [old for old in earlier if old.key not in taken]
    return matches | _match_by_tests(unmatched, left_over, may_be_renamed)


def _match_by_name(
    suites: Sequence[Suite], earlier: Sequence[Suite]
) -> dict[SuiteKey, list[Suite]]:
    namesakes = defaultdict(list)
    for old in earlier:
        namesakes[old.name].append(old)
    indexes: dict[tuple[str, Platform], NameIndex[Suite]] = {}
    matches = {}
    for suite in suites:
        key = suite.name, suite.platform
        if key not in indexes:
            indexes[key] = NameIndex(split_named_path)
            for old in _keep_closest_platform(suite, namesakes[suite.name]):
                indexes[key].add(f"{old.folder}/", old)
        # `monday/linux` and `tuesday/linux` are the same job. All folders share the final slash,
        # so where none ends alike, all are matched.
        matches[suite.key] = indexes[key].find_nearest(f"{suite.folder}/")
    return matches


def _match_by_tests(
    suites: Sequence[Suite], earlier: Sequence[Suite], may_be_renamed: RenameRule
) -> dict[SuiteKey, list[Suite]]:
    by_scope = index_by_scope(earlier)
    matches = {}
    for suite in suites:
        candidates = [
            old
            for old in find_sharing_suites(suite, by_scope)
            if old.name == suite.name or may_be_renamed(old.name, suite.name)
        ]
        matches[suite.key] = _keep_closest_platform(suite, candidates)

    # Logs that only count their passes share no names. With one suite a side there is no doubt.
    if len(suites) == len(earlier) == 1 and not matches[suites[0].key]:
        suite, old = suites[0], earlier[0]
        hides_names = not (old.names_every_test and suite.names_every_test)
        if hides_names and may_be_renamed(old.name, suite.name):
            matches[suite.key] = _keep_closest_platform(suite, earlier)
    return matches


def _keep_closest_platform(suite: Suite, candidates: Sequence[Suite]) -> list[Suite]:
    closest = suite.platform.find_closest({other.platform for other in candidates})
    return [other for other in candidates if other.platform in closest]


# Files


def get_source_stem(path: str) -> str:
    """Return an input's file name without its extension."""
    return _EXTENSION.sub("", posixpath.basename(path))


def strip_run_specifics(name: str) -> str:
    """Return a name with `*` for each part that changes from run to run."""
    return _VARYING.sub("*", name)


def find_damaged_sources(problems: Iterable[Problem]) -> list[str]:
    """Return the files and folders that were empty, cut or unreadable."""
    sources = dict.fromkeys(
        problem.source
        for problem in problems
        if problem.step == "input" and problem.kind in ("no-results", "damaged", "unreadable")
    )
    # A journal is one of many, and its name says nothing of its tests.
    return [source for source in sources if not source.endswith(".jsonl")]


def find_unwritten_sources(
    damaged: Iterable[str], before: Iterable[str], now: Iterable[str]
) -> list[str]:
    """Return the `damaged` paths of the run `before` that have no counterpart `now`.

    Names are counted, so `card0/unit.xml` does not make up for `card1/unit.xml`.
    """
    damaged = list(damaged)
    lacking = _count_names([*damaged, *before]) - _count_names(now)
    return [path for path in damaged if strip_run_specifics(get_source_stem(path)) in lacking]


def _count_names(paths: Iterable[str]) -> Counter[str]:
    """Count files and folders by name. A report and the log beside it count once."""
    places = set()
    for path in paths:
        while posixpath.basename(path):
            folder = posixpath.dirname(path)
            places.add((folder, get_source_stem(path)))
            path = folder
    return Counter(strip_run_specifics(stem) for _, stem in places)
