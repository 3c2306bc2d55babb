"""Finds the dtype, test function or GPU that is behind one error in many unrelated subjects."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Literal, NamedTuple

from xputriage.grouping.subjects import Subject, Traits, find_name_traits
from xputriage.model.ids import NodeId
from xputriage.model.results import FAILING, PASSING, Suite, SuiteKey

# The fields of `Traits` that many subjects can share.
_Axis = Literal["dtype", "function"]
_AXES: tuple[_Axis, ...] = ("dtype", "function")
_OTHER_AXIS: dict[_Axis, _Axis] = {"dtype": "function", "function": "dtype"}
# One dtype or one test function.
_Factor = tuple[_Axis, str]

# Numbers of subjects.
_FEW = 5
_SEVERAL = 8
_DOZENS = 24
# The share of its tests that must fail for a factor to be to blame.
_MIN_FAILURE_RATES: dict[_Axis, float] = {"dtype": 1 / 3, "function": 1 / 2}
# Below this share, it takes dozens of subjects to blame a dtype.
_LOW_FAILURE_RATE = 1 / 8
# How many dtypes a test is taken to run with, where the input does not show it.
_USUAL_DTYPE_COUNT = 5
# The names of this many tests show well enough how many ran with each factor.
_SAMPLE_SIZE = 2000


class Occurrence(NamedTuple):
    """One failure, as far as the search for a common factor looks at it."""

    traits: Traits
    suite: SuiteKey
    # The id of its kind of error, which for wrong results says how wrong.
    kind_id: str


class CommonFactors:
    """Weighs what failures have in common against all the tests that ran."""

    def __init__(self, suites: Sequence[Suite]) -> None:
        self._suites = {suite.key: suite for suite in suites if not suite.failures_only}

    def choose_subjects(
        self, occurrences: Sequence[Occurrence], breaks_process: bool
    ) -> list[Subject]:
        """Return for each occurrence of one error its own subject, or the one that it shares."""
        subjects = [occurrence.traits.subject for occurrence in occurrences]
        if len(set(subjects)) < _FEW:
            return subjects
        # After a lost device, the order of the tests decides what fails.
        if not breaks_process:
            _blame_factors(self._find_broken_factors(occurrences), occurrences, subjects)
        self._blame_gpu(occurrences, subjects, breaks_process)
        return subjects

    def _blame_gpu(
        self, occurrences: Sequence[Occurrence], subjects: list[Subject], breaks_process: bool
    ) -> None:
        """Change the subjects to the GPU in each suite where too many unrelated ones are left."""
        positions_by_suite = defaultdict(list)
        for position, occurrence in enumerate(occurrences):
            if subjects[position] == occurrence.traits.subject:
                positions_by_suite[occurrence.suite].append(position)
        for suite, positions in positions_by_suite.items():
            subject_count = len({subjects[position] for position in positions})
            is_most_of_suite = 0 < self._count_tests_run(suite) <= 2 * len(positions)
            if (is_most_of_suite and subject_count >= _SEVERAL) or (
                breaks_process and subject_count >= _FEW
            ):
                for position in positions:
                    subjects[position] = Subject("gpu", "")

    def _find_broken_factors(self, occurrences: Sequence[Occurrence]) -> list[_Factor]:
        """Take out the factor with the highest rate of failure, until none stands out."""
        broken: list[_Factor] = []
        remaining = Counter(occurrence.traits for occurrence in occurrences)
        while True:
            suspects: list[tuple[float, _Factor]] = []
            for axis in _AXES:
                suspects += self._find_suspects(axis, remaining)
            if not suspects:
                return broken
            _, (axis, value) = max(suspects)
            broken.append((axis, value))
            for traits in list(remaining):
                if getattr(traits, axis) == value:
                    del remaining[traits]

    def _find_suspects(
        self, axis: _Axis, failures: Counter[Traits]
    ) -> Iterator[tuple[float, _Factor]]:
        """Yield the factors on one axis that stand out, each after its rate of failure."""
        failed = Counter[str]()
        values_by_subject = defaultdict(set)
        for traits, count in failures.items():
            value = getattr(traits, axis)
            if value:
                failed[value] += count
                values_by_subject[traits.subject].add(value)
        # How many subjects fail with each value, and how many with that value alone.
        subject_counts = Counter[str]()
        exclusive_counts = Counter[str]()
        for values in values_by_subject.values():
            subject_counts.update(values)
            if len(values) == 1:
                exclusive_counts.update(values)

        for value, subject_count in subject_counts.items():
            if subject_count < _FEW:
                continue
            ran = self._tests_run_by_factor[axis]
            rate = self._estimate_failure_rate(axis, value, failed[value])
            ran_otherwise = ran.total() - ran[value]
            failed_otherwise = failed.total() - failed[value]
            fails_twice_as_often = ran_otherwise and rate * ran_otherwise >= 2 * failed_otherwise
            if fails_twice_as_often and rate >= _MIN_FAILURE_RATES[axis]:
                yield rate, (axis, value)
            elif axis == "dtype" and (ran_otherwise or not ran):
                other_counts = [exclusive_counts[other] for other in failed if other != value]
                if _is_outlier(exclusive_counts[value], other_counts, rate):
                    yield rate, (axis, value)

    def _estimate_failure_rate(self, axis: _Axis, value: str, failed: int) -> float:
        ran = self._tests_run_by_factor[axis]
        if ran[value]:
            return failed / ran[value]
        total = sum(map(self._count_tests_run, self._suites))
        if not ran and total:
            # A log that only counts its passes does not say which dtypes they had.
            return failed * _USUAL_DTYPE_COUNT / total
        return 0.0

    def _count_tests_run(self, suite: SuiteKey) -> int:
        if suite not in self._suites:
            return 0
        totals = self._suites[suite].totals
        return totals.passed + totals.failed + totals.errors

    @cached_property
    def _tests_run_by_factor(self) -> dict[_Axis, Counter[str]]:
        """An estimate of how many tests passed or failed with each dtype and test function."""
        suites = [suite for suite in self._suites.values() if suite.names_every_test]
        step = sum(suite.totals.total for suite in suites) // _SAMPLE_SIZE + 1
        counts = {axis: Counter[str]() for axis in _AXES}
        for test in _sample_tests(suites, step):
            traits = find_name_traits(test)
            for axis in _AXES:
                value = getattr(traits, axis)
                if value:
                    counts[axis][value] += step
        return counts


def _is_outlier(subject_count: int, other_counts: list[int], failure_rate: float) -> bool:
    """Return whether far more subjects fail with just one dtype than with just any other.

    In a large run few operators have a bug, whatever its cause, so dozens count at any rate.
    """
    median = 0
    if other_counts:
        median = sorted(other_counts)[len(other_counts) // 2]
    if subject_count < 3 * median:
        return False
    if failure_rate >= _LOW_FAILURE_RATE:
        return subject_count >= _SEVERAL
    return subject_count >= _DOZENS


def _blame_factors(
    broken: list[_Factor], occurrences: Sequence[Occurrence], subjects: list[Subject]
) -> None:
    """Change the subjects to the broken factors, except for tests that fail on their own.

    Such a test also fails with two sound factors, or with one and then not as the others do.
    """
    for axis, value in reversed(broken):
        other_axis = _OTHER_AXIS[axis]
        # For each test, the sound factors with which it fails too, and how it does.
        sound_failures: dict[tuple[Subject, str], dict[str, str]] = defaultdict(dict)
        affected = []
        for position, (traits, _, kind_id) in enumerate(occurrences):
            test = traits.subject, getattr(traits, other_axis)
            own_value = getattr(traits, axis)
            if own_value == value:
                affected.append((position, test))
            elif (axis, own_value) not in broken:
                sound_failures[test][own_value] = kind_id

        kind_counts = Counter(occurrences[position].kind_id for position, _ in affected)
        for position, test in affected:
            traits, _, kind_id = occurrences[position]
            other_kinds = sound_failures[test].values()
            is_unusual = kind_id in other_kinds and 4 * kind_counts[kind_id] < len(affected)
            # Only one function's cases check their results alike.
            fails_on_its_own = len(other_kinds) >= 2 or (is_unusual and traits.function)
            if not fails_on_its_own:
                subjects[position] = Subject(axis, value)


def _sample_tests(suites: Iterable[Suite], step: int) -> Iterator[NodeId]:
    """Yield one test of each `step` if it ran, from a varying place: dtypes come in a rotation."""
    random = Random(0)
    has_run = PASSING | FAILING
    for suite in suites:
        for scope, outcomes in suite.tests.items():
            names = list(outcomes)
            for start in range(0, len(names), step):
                position = start + random.randrange(step)
                if position < len(names) and outcomes[names[position]] in has_run:
                    yield NodeId(scope, names[position])
