"""Finds the causes whose tests are so alike that one bug probably fails them all, in its ways.

Two tests of one folder are compared by the words of their names, source and frames, by
where their errors arose, and by how the tests that are named like both have fared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from keyword import kwlist
from math import fsum, log2
from typing import NamedTuple

from xputriage.grouping.identity import FAILED_CHECKS, ClassifiedFailure
from xputriage.grouping.scoring import ExecutedTests, Likeness, score_pair
from xputriage.model.ids import get_file

# These keep the work linear. Each cause is compared with the next few, by a few of its tests.
_MAX_NEIGHBOURS = 32
_MAX_TESTS = 4
# Fewer causes than this cannot show that a word is common.
_MIN_CAUSES = 16
# Two tests are taken to differ in words of this weight that are not shown. One line says little.
_UNSEEN_WEIGHT = 20
# One bug's tests are seldom all alike, so a cluster's pairs may score this low on average.
_MIN_AVERAGE_SCORE = -1
_MAX_QUOTED_WORDS = 3
# Shorter words, and these, would tell a reader nothing.
_MIN_QUOTED_LENGTH = 4
_UNQUOTED_WORDS = frozenset(map(str.lower, (*kwlist, "self", "pytest")))

# The parts of `snake_case` and `CamelCase`, and numbers as long as an issue's.
_WORD = re.compile(r"[A-Za-z][a-z\d]+|[A-Z]{2,}(?![a-z])|\d{3,}")


class Cluster(NamedTuple):
    """Causes that belong together."""

    positions: list[int]
    # The words that did most to join them.
    shared_words: tuple[str, ...]


class _Test(NamedTuple):
    """The components of one test function's failure."""

    file: str
    scope: str
    function: str
    name_words: frozenset[str]
    # Those of its name, parameters, source and frames.
    words: frozenset[str]
    # Its error's id and template, if one fault could give that error in several places.
    errors: frozenset[str]
    # What points to one bug: the error and the project's line that raised it, or the test whose
    # results are wrong. None for any other failed check.
    place: object
    # The Triton kernels that it launched, where `run` recorded them.
    kernels: frozenset[str]


def find_clusters(
    causes: Sequence[Sequence[ClassifiedFailure]], executed: ExecutedTests
) -> Iterator[Cluster]:
    """Yield the causes that belong together, each of them once. A cause is its failures."""
    tests = [_sample_tests(failures) for failures in causes]
    neighbours = _Neighbours(tests, executed)
    positions_by_folder = defaultdict(list)
    for position in sorted(range(len(causes)), key=lambda at: _rank_cause(causes[at])):
        positions_by_folder[tests[position][0].file.rpartition("/")[0]].append(position)
    for positions in positions_by_folder.values():
        for indices in neighbours.cluster([tests[position] for position in positions]):
            cluster = [positions[index] for index in indices]
            yield Cluster(cluster, neighbours.choose_shared_words([tests[at] for at in cluster]))


class _Neighbours:
    """Weighs the causes of a run against each other. A cause is given as a few of its tests."""

    def __init__(self, causes: Sequence[list[_Test]], executed: ExecutedTests) -> None:
        # Only failing tests show their source, so a word is as rare as it is among causes.
        size = max(len(causes), _MIN_CAUSES) + 1
        self._weights = {word: log2(size / count) for word, count in _count_words(causes).items()}
        self._weigh_test = cache(self._weigh_words)
        self._names = _TestNames(executed)

    def cluster(self, causes: Sequence[list[_Test]]) -> list[list[int]]:
        """Join the best pairs first, where their clusters are alike on average too."""

        def average(one: int, other: int, compare: Callable[[_Test, _Test], Likeness]) -> float:
            pairs = list(product(causes[one], causes[other]))
            return sum(score_pair(compare(*pair), len(causes)) for pair in pairs) / len(pairs)

        @cache
        def score(one: int, other: int) -> float:
            return average(one, other, self._compare)

        links = []
        for one in range(len(causes)):
            for other in range(one + 1, min(one + 1 + _MAX_NEIGHBOURS, len(causes))):
                # The first check saves reading the names of the tests that passed.
                if average(one, other, self._compare_at_best) > 0 and score(one, other) > 0:
                    links.append((-score(one, other), one, other))

        clusters = [[index] for index in range(len(causes))]
        for _, one, other in sorted(links):
            if clusters[one] is clusters[other]:
                continue
            smaller, larger = sorted((clusters[one], clusters[other]), key=len)
            pairs = product(smaller[:_MAX_TESTS], larger[:_MAX_NEIGHBOURS])
            if sum(score(*sorted(pair)) - _MIN_AVERAGE_SCORE for pair in pairs) > 0:
                larger += smaller
                for index in smaller:
                    clusters[index] = larger
        return list({id(cluster): cluster for cluster in clusters}.values())

    def choose_shared_words(self, causes: Sequence[list[_Test]]) -> tuple[str, ...]:
        """Return the words that most of the causes have, the names' and the rarest first."""
        if len(causes) == 1:
            return ()
        in_names = {word for tests in causes for test in tests for word in test.name_words}
        ranked = []
        for word, count in _count_words(causes).items():
            if count > 1 and len(word) >= _MIN_QUOTED_LENGTH and word not in _UNQUOTED_WORDS:
                ranked.append((-count, word not in in_names, -self._weights[word], word))
        return tuple(word for *_, word in sorted(ranked)[:_MAX_QUOTED_WORDS])

    def _compare(self, one: _Test, other: _Test) -> Likeness:
        return self._compare_at_best(one, other)._replace(
            name_share=self._names.compare(one, other),
            failure_rate=self._names.estimate_failure_rate(one, other),
        )

    def _compare_at_best(self, one: _Test, other: _Test) -> Likeness:
        """Return how alike two tests are if no test that passed speaks against it."""
        shared = self._weigh_words(one.words & other.words)
        total = self._weigh_test(one.words) + self._weigh_test(other.words) + _UNSEEN_WEIGHT
        name_share = float(not one.name_words.isdisjoint(other.name_words))
        is_one_file = one.file == other.file
        return Likeness(is_one_file, _has_two_places(one, other), 2 * shared / total, name_share, 1)

    def _weigh_words(self, words: frozenset[str]) -> float:
        # Unlike `sum`, it does not depend on the order of a set.
        return fsum(map(self._weights.__getitem__, words))


class _File:
    """The test functions that ran in one file, each as its scope and name."""

    def __init__(self, results: Iterable[tuple[str, str, bool]]) -> None:
        self.cases = Counter[tuple[str, str]]()
        self.failed_cases = Counter[tuple[str, str]]()
        for scope, name, has_failed in results:
            function = scope, name.partition("[")[0]
            self.cases[function] += 1
            if has_failed:
                self.failed_cases[function] += 1
        # A class counts as one more word of its tests' names.
        self.functions_by_word = defaultdict(set)
        for function in self.cases:
            for word in (function[0], *_split_name(function[1])):
                self.functions_by_word[word].add(function)

    def select_functions(self, words: frozenset[str]) -> Collection[tuple[str, str]]:
        """Return the functions that have all these words."""
        if not words:
            return self.cases
        return set.intersection(*sorted((self.functions_by_word[word] for word in words), key=len))


class _TestNames:
    """Sets two failing tests against the others that ran in their files."""

    def __init__(self, executed: ExecutedTests) -> None:
        self._read_file = cache(lambda file: _File(executed.list_results(file)))
        self._weigh = cache(self._weigh_words)
        self._count = cache(self._count_functions)

    def compare(self, one: _Test, other: _Test) -> float:
        """Return the share of their names that both have. A word weighs as the others lack it."""
        files = frozenset((one.file, other.file))
        shared = self._weigh(files, one.name_words & other.name_words)
        if not shared:
            return 0
        total = self._weigh(files, one.name_words) + self._weigh(files, other.name_words)
        return 2 * shared / total

    def estimate_failure_rate(self, one: _Test, other: _Test) -> float:
        """Return the share that fail, of the tests with the words and class that both have."""
        words = one.name_words & other.name_words
        failed = ran = 0
        if one.scope == other.scope:
            words |= {one.scope}
        if (one.scope, one.function) == (other.scope, other.function):
            file = self._read_file(one.file)
            failed = file.failed_cases[one.scope, one.function]
            ran = file.cases[one.scope, one.function]
        if not ran:
            counts = [self._count(file, words) for file in {one.file, other.file}]
            failed, ran = map(sum, zip(*counts, strict=True))
        # Where the input names no passing tests, a quarter are taken to fail.
        return (failed + 0.5) / (ran + 2)

    def _weigh_words(self, paths: frozenset[str], words: frozenset[str]) -> float:
        files = list(map(self._read_file, paths))
        total = sum(len(file.cases) for file in files) + 2
        counts = (sum(len(file.functions_by_word[word]) for file in files) for word in words)
        return fsum(log2(total / max(count, 1)) for count in counts)

    def _count_functions(self, path: str, words: frozenset[str]) -> tuple[int, int]:
        """Return how many of a file's functions with all these words failed, and how many ran."""
        file = self._read_file(path)
        functions = file.select_functions(words)
        return sum(function in file.failed_cases for function in functions), len(functions)


def _has_two_places(one: _Test, other: _Test) -> bool:
    """Return whether each failure points to a bug of its own."""
    if one.kernels and other.kernels and one.kernels.isdisjoint(other.kernels):
        return True
    if not (one.place and other.place) or one.place == other.place:
        return False
    return one.errors.isdisjoint(other.errors)


def _count_words(causes: Iterable[list[_Test]]) -> Counter[str]:
    """Return how many of the causes have each word."""
    counts = Counter[str]()
    for tests in causes:
        counts.update(frozenset().union(*(test.words for test in tests)))
    return counts


def _rank_cause(failures: Sequence[ClassifiedFailure]) -> tuple[str, str]:
    return min((classified.failure.id, classified.own_id) for classified in failures)


def _sample_tests(failures: Sequence[ClassifiedFailure]) -> list[_Test]:
    """Return the components of a few test functions, from all over a cause."""
    by_function: dict[tuple[str, str], ClassifiedFailure] = {}
    for classified in sorted(failures, key=lambda classified: classified.failure.id):
        function = classified.test.scope, classified.failure.signature.test_function
        by_function.setdefault(function, classified)
    step = (len(by_function) - 1) // _MAX_TESTS + 1
    return list(map(_describe_test, list(by_function.values())[::step]))


def _describe_test(classified: ClassifiedFailure) -> _Test:
    failure, test = classified.failure, classified.test
    signature = failure.signature
    statements = [frame.statement for frame in signature.frames if frame.role == "test"]
    texts = [
        signature.test_function,
        test.parameters or "",
        signature.test_source or " ".join(statements),
        *(frame.function for frame in signature.frames),
    ]
    place: object = None
    errors = frozenset((classified.error, signature.template))
    frame = signature.own_frame
    if failure.category == "accuracy":
        # All wrong results read alike.
        place, errors = (test.scope, signature.test_function), frozenset()
    elif frame or signature.exception not in FAILED_CHECKS:
        # Had a line raised two errors for one reason, they would be one cause already.
        place = frame, classified.error
        if frame and frame.raises:
            # Each `raise` has a reason of its own, whatever its words.
            errors = frozenset()
    return _Test(
        get_file(test.scope) or test.scope,
        test.scope,
        signature.test_function,
        _split_name(signature.test_function),
        _split_words(" ".join(texts)),
        errors,
        place,
        frozenset(launch.name for launch in failure.kernels),
    )


def _split_name(name: str) -> frozenset[str]:
    return frozenset().union(*map(_split_part, name.split("_")))


@lru_cache(maxsize=4096)
def _split_part(part: str) -> frozenset[str]:
    """Generated names are many, but have few parts."""
    return _split_words(part)


def _split_words(text: str) -> frozenset[str]:
    return frozenset(map(str.lower, _WORD.findall(text))) - {"test"}
