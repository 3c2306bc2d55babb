"""Weighs one cause against several, for failures that share some components.

The score is the log-odds, in bits. A component is evidence as far as the other tests lack it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import inf, log2
from random import Random
from typing import NamedTuple

from xputriage.grouping.subjects import find_name_traits
from xputriage.model.ids import NodeId, get_file
from xputriage.model.results import FAILING, PASSING, Suite, SuiteKey

# What it costs to suppose that several subjects have one cause.
COST = 6
# The most that one dtype, test function or GPU says, as unrelated bugs are not spread at random.
MOST = 2
# So they may also strike the tests with one dtype, say, twice as often as the others.
CHANCE = 1
# Bugs alone can fail this share of a suite, however sound the others are.
SOUND_GPU_RATE = 1 / 4

# What two tests' components say of one bug, as fitted on reverted fixes in real projects.
SAME_FILE = 3
SAME_NAME = 4
SAME_WORDS = 11
OTHER_PLACE = 4
# Tests are often copies of each other, so their words count little further than their names agree.
BEYOND_NAME = 0.1
# Among many causes some are alike by chance, so each doubling of a crowded folder costs this much.
CROWDING = 1
_CROWDED = 16

# How many dtypes a test is taken to run with, where the input does not show it.
_USUAL_DTYPE_COUNT = 5
# The names of this many tests show well enough how many ran with each dtype and test function.
_SAMPLE_SIZE = 2000
_HAS_RUN = PASSING | FAILING


class Rates(NamedTuple):
    """The shares of tests that fail, among those with a component's value and among the rest."""

    inside: float
    outside: float


# For a component that the passing tests do not show, so that they cannot speak against it.
UNCONTESTED = Rates(inside=1, outside=0)


class Likeness(NamedTuple):
    """What two failing tests have in common."""

    is_one_file: bool
    has_two_places: bool
    # The shares that both have, of all their words and of those in their names.
    word_share: float
    name_share: float
    # The share that fail, of the tests that are named like both.
    failure_rate: float


def _score_merge(subjects: int, bits: float, doubt: float) -> float:
    """Return the log-odds that so many subjects have one cause. Above 0, they are merged."""
    # The first subject needs a cause either way.
    return (subjects - 1) * bits - COST - doubt


def score_broken_value(subjects: int, rates: Rates | None) -> float:
    """Return the log-odds that one dtype, test function or GPU is behind so many subjects."""
    if rates is None:
        return -inf
    contrast = inf
    if rates.outside:
        contrast = log2(rates.inside / rates.outside) - CHANCE
    # Such a cause must also explain the tests with that value that pass.
    return _score_merge(subjects, max(-MOST, min(contrast, MOST)), -log2(rates.inside))


def score_pair(likeness: Likeness, cause_count: int) -> float:
    """Return the log-odds that two tests have one cause, in a folder with so many causes."""
    word_share = min(likeness.word_share, likeness.name_share + BEYOND_NAME)
    bits = SAME_WORDS * word_share + SAME_NAME * likeness.name_share
    if likeness.is_one_file:
        bits += SAME_FILE
    if likeness.has_two_places:
        bits -= OTHER_PLACE
    crowding = CROWDING * log2(max(cause_count / _CROWDED, 1))
    return _score_merge(2, bits, crowding - log2(likeness.failure_rate))


def estimate_rates(
    subjects: int, failed: int, ran: float, all_failed: int, all_ran: float
) -> Rates | None:
    """Return the rates for one value, or None where no tests show what others do."""
    if not (failed and 0 < ran < all_ran):
        return None
    # Few tests cannot show a rate of zero, so one more subject is supposed to fail outside.
    failed_outside = max(all_failed - failed, failed / subjects)
    return Rates(min(failed / ran, 1), failed_outside / (all_ran - ran))


class ExecutedTests:
    """Counts the tests that passed or failed. It counts only what it is asked for."""

    def __init__(self, suites: Sequence[Suite]) -> None:
        self._suites = {suite.key: suite for suite in suites if not suite.failures_only}

    def count_suite(self, suite: SuiteKey) -> int:
        """Return how many tests ran in a suite, or 0 if that is not known."""
        if suite not in self._suites:
            return 0
        totals = self._suites[suite].totals
        return totals.passed + totals.failed + totals.errors

    def count_trait(self, trait: str, value: str) -> tuple[float, float]:
        """Estimate how many tests ran with this `dtype` or `function`, and how many with any."""
        counts = self._trait_counts[trait]
        if counts or trait != "dtype":
            return counts[value], counts.total()
        # A log that only counts its passes does not say which dtypes they had.
        total = sum(map(self.count_suite, self._suites))
        return total / _USUAL_DTYPE_COUNT, total

    def list_results(self, file: str) -> Iterator[tuple[str, str, bool]]:
        """Yield the scope and name of each test that ran in a file, and whether it failed."""
        for suite, scope in self._scopes_by_file.get(file, ()):
            for name, outcome in suite.tests[scope].items():
                if outcome in _HAS_RUN:
                    yield scope, name, outcome in FAILING

    @cached_property
    def _scopes_by_file(self) -> dict[str, list[tuple[Suite, str]]]:
        scopes = defaultdict(list)
        for suite in self._complete_suites:
            for scope in suite.tests:
                scopes[get_file(scope) or scope].append((suite, scope))
        return scopes

    @cached_property
    def _complete_suites(self) -> list[Suite]:
        return [suite for suite in self._suites.values() if suite.names_every_test]

    @cached_property
    def _trait_counts(self) -> dict[str, Counter[str]]:
        step = sum(suite.totals.total for suite in self._complete_suites) // _SAMPLE_SIZE + 1
        counts = {"dtype": Counter[str](), "function": Counter[str]()}
        for test in self._sample_tests(step):
            traits = find_name_traits(test)
            for trait, values in counts.items():
                if getattr(traits, trait):
                    values[getattr(traits, trait)] += step
        return counts

    def _sample_tests(self, step: int) -> Iterator[NodeId]:
        """Yield one test of each `step` if it ran, from a varying place: dtypes rotate."""
        random = Random(0)
        for suite in self._complete_suites:
            for scope, outcomes in suite.tests.items():
                names = list(outcomes)
                for start in range(0, len(names), step):
                    position = start + random.randrange(step)
                    if position < len(names) and outcomes[names[position]] in _HAS_RUN:
                        yield NodeId(scope, names[position])
