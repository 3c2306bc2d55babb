"""Finds the causes whose tests are so alike that one bug probably fails them all, in its ways.

Two tests of one folder are compared by file, class, the words of their names, their error, and what
their failing statements call.
"""

import builtins
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from math import inf, log2
from random import Random
from typing import NamedTuple

from xputriage.grouping import scoring
from xputriage.grouping.identity import WRONG_RESULTS, ClassifiedFailure
from xputriage.grouping.scoring import ExecutedTests, score_merge
from xputriage.model.ids import get_file

# These keep the work linear. Each cause is compared with the next few, by a few of its tests.
_MAX_NEIGHBOURS = 32
_MAX_TESTS = 4
# A generated name has many words, which say one thing.
_MAX_WORDS = 3
# All the names of a large folder would take megabytes as one text.
_NAMES_AT_ONCE = 1000
# So many of a folder's test functions are enough to show that a word is rare.
_SAMPLE_SIZE = 5000
# A share of that sample, well below the share at which a word starts to weigh less than the most.
_SURELY_RARE = 0.85 / 2**scoring.MOST

_CALL = re.compile(r"(\w+)\(")
# Checks, and the variables that hold whatever is under test.
_COMMON_CALL = re.compile(r"assert|check|close|equal|raises|warns|(?:^|_)(?:f|fn|func|op|model)$")


class _Test(NamedTuple):
    """The components of one test function's failure."""

    file: str
    scope: str
    words: frozenset[str]
    error: str
    template: str
    calls: frozenset[str]
    # The line that raised it, or that results were wrong. Empty for any other failed check.
    place: object


class Neighbours:
    """Weighs the causes of a run against each other. A cause is given as its failures."""

    def __init__(self, executed: ExecutedTests) -> None:
        self._executed = executed

    def find_clusters(self, causes: Sequence[Sequence[ClassifiedFailure]]) -> Iterator[list[int]]:
        """Yield the positions of the causes that belong together. Each position comes once."""
        tests = [_sample_tests(failures) for failures in causes]
        positions_by_folder = defaultdict(list)
        for position in sorted(range(len(causes)), key=lambda at: _rank_cause(causes[at])):
            positions_by_folder[_get_folder(tests[position][0].file)].append(position)
        for positions in positions_by_folder.values():
            for cluster in self._cluster([tests[position] for position in positions]):
                yield [positions[index] for index in cluster]

    def _cluster(self, causes: Sequence[list[_Test]]) -> list[list[int]]:
        """Join the best pairs first, where their clusters are alike on average too."""
        # Among many causes, some are alike by chance.
        crowding = scoring.CROWDING * log2(len(causes))

        @cache
        def score(one: int, other: int) -> float:
            pairs = product(causes[one], causes[other])
            return max(score_merge(2, self._weigh(*pair), crowding) for pair in pairs)

        links = []
        for one in range(len(causes)):
            for other in range(one + 1, min(one + 1 + _MAX_NEIGHBOURS, len(causes))):
                if score(one, other) > 0:
                    links.append((-score(one, other), one, other))

        clusters = [[index] for index in range(len(causes))]
        for _, one, other in sorted(links):
            smaller, larger = sorted((clusters[one], clusters[other]), key=len)
            pairs = product(smaller[:_MAX_TESTS], larger[:_MAX_NEIGHBOURS])
            if smaller is not larger and sum(score(*sorted(pair)) for pair in pairs) > 0:
                larger += smaller
                for index in smaller:
                    clusters[index] = larger
        return list({id(cluster): cluster for cluster in clusters}.values())

    def _weigh(self, one: _Test, other: _Test) -> list[float]:
        """Return the evidence of each component that two tests share or differ in."""
        counts = (
            self._names_by_folder[_get_folder(one.file)].count_word(word)
            for word in one.words & other.words
        )
        evidence = sorted(map(self._weigh_rarity, counts))[-_MAX_WORDS:]
        if one.file == other.file:
            evidence.append(self._weigh_rarity(self._sizes[one.file]))
        if one.scope == other.scope != one.file:
            evidence.append(self._weigh_rarity(self._sizes[one.scope]))
        if one.error == other.error or one.template == other.template:
            evidence.append(inf)
        if one.calls & other.calls:
            evidence.append(inf)
        if one.place and other.place and one.place != other.place:
            evidence.append(-inf)
        return evidence

    def _weigh_rarity(self, count: int) -> float:
        """Return how much it says to be among so many of the test functions that ran."""
        if not count:
            return 0
        return log2(self._sizes[""] / count)

    @cached_property
    def _sizes(self) -> Counter[str]:
        """How many test functions ran in each class and each file, and under "" in all."""
        sizes = Counter[str]()
        for scope, functions in self._executed.functions_by_scope.items():
            for place in {scope, _get_file(scope), ""}:
                sizes[place] += len(functions)
        return sizes

    @cached_property
    def _names_by_folder(self) -> dict[str, "_Names"]:
        by_folder: dict[str, _Names] = defaultdict(_Names)
        for scope, functions in self._executed.functions_by_scope.items():
            by_folder[_get_folder(_get_file(scope))].functions += functions
        return by_folder


class _Names:
    """The names of the test functions that ran in one folder."""

    def __init__(self) -> None:
        self.functions: list[str] = []
        self._full_counts: dict[str, int] = {}

    def count_word(self, word: str) -> int:
        """Return how often a word occurs. Rare words all weigh the same, so theirs is a guess."""
        count = self._sample[word]
        if len(self.functions) <= _SAMPLE_SIZE:
            return count
        if count < _SURELY_RARE * _SAMPLE_SIZE:
            return max(count * len(self.functions) // _SAMPLE_SIZE, 1)
        if word not in self._full_counts:
            self._full_counts[word] = self._count_in_full(word)
        return self._full_counts[word]

    @cached_property
    def _sample(self) -> Counter[str]:
        sample = Random(0).sample(self.functions, min(len(self.functions), _SAMPLE_SIZE))
        return Counter("_".join(sample).lower().split("_"))

    def _count_in_full(self, word: str) -> int:
        pattern = re.compile(f"_{re.escape(word)}(?=_)")
        count = 0
        for first in range(0, len(self.functions), _NAMES_AT_ONCE):
            text = "_".join(self.functions[first : first + _NAMES_AT_ONCE])
            count += len(pattern.findall(f"_{text.lower()}_"))
        return count


def _rank_cause(failures: Sequence[ClassifiedFailure]) -> tuple[str, str]:
    return min((classified.failure.id, classified.own_id) for classified in failures)


def _sample_tests(failures: Sequence[ClassifiedFailure]) -> list[_Test]:
    """Return the components of a cause's first few test functions."""
    by_function: dict[tuple[str, str], ClassifiedFailure] = {}
    for classified in sorted(failures, key=lambda classified: classified.failure.id):
        function = classified.test.scope, classified.failure.signature.test_function
        by_function.setdefault(function, classified)
        if len(by_function) == _MAX_TESTS:
            break
    return list(map(_describe_test, by_function.values()))


def _describe_test(classified: ClassifiedFailure) -> _Test:
    signature = classified.failure.signature
    statements = [frame.statement for frame in signature.frames if frame.role == "test"]
    calls = [
        name
        for name in _CALL.findall("".join(statements[-1:]))
        if not (hasattr(builtins, name) or _COMMON_CALL.search(name.lower()))
    ]
    words = [word for word in signature.test_function.lower().split("_")[1:] if len(word) > 1]
    place: object = signature.own_frame
    if classified.failure.category == "accuracy":
        place = WRONG_RESULTS
    return _Test(
        _get_file(classified.test.scope),
        classified.test.scope,
        frozenset(words),
        classified.error,
        signature.template,
        frozenset(calls),
        place,
    )


def _get_file(scope: str) -> str:
    return get_file(scope) or scope


def _get_folder(file: str) -> str:
    return file.rpartition("/")[0]
