"""Finds the dtype, test function or card that is behind one error in many unrelated subjects."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Literal, NamedTuple

from xputriage.causes.subjects import Subject, Traits, traits_in_name
from xputriage.model.ids import NodeId
from xputriage.model.results import FAILING, PASSING, Suite, SuiteKey, Totals

_Axis = Literal["dtype", "function"]
_OTHER: dict[_Axis, _Axis] = {"dtype": "function", "function": "dtype"}
# The share of its tests that must fail, and in how many subjects, for a value to be to blame.
_SHARES: dict[_Axis, float] = {"dtype": 1 / 3, "function": 1 / 2}
_FEW, _SEVERAL, _DOZENS = 5, 8, 24
_SMALL_SHARE = 1 / 8
_USUAL_DTYPES = 5
# The names of this many tests show well enough how many ran with each value.
_SAMPLE = 2000


class Occurrence(NamedTuple):
    traits: Traits
    suite: SuiteKey
    # The id of its kind, which for wrong results says how wrong.
    kind: str


class CommonFactors:
    def __init__(self, suites: Sequence[Suite]) -> None:
        self._suites = {suite.key: suite for suite in suites if not suite.failures_only}

    def subjects(self, failures: Sequence[Occurrence], breaks_process: bool) -> list[Subject]:
        """Return for each failure of one kind its own subject, or the one that it shares."""
        subjects = [failure.traits.subject for failure in failures]
        if len(set(subjects)) < _FEW:
            return subjects
        # After a lost device, the order of the tests decides what fails.
        broken = [] if breaks_process else self._broken([f.traits for f in failures])
        if broken:
            _blame(broken, failures, subjects)
        by_suite = defaultdict(list)
        for number, failure in enumerate(failures):
            if subjects[number] == failure.traits.subject:
                by_suite[failure.suite].append(number)
        for key, numbers in by_suite.items():
            distinct = len({subjects[number] for number in numbers})
            is_most = distinct >= _SEVERAL and 0 < self._ran_in(key) <= 2 * len(numbers)
            if is_most or (breaks_process and distinct >= _FEW):
                for number in numbers:
                    subjects[number] = Subject("card", "")
        return subjects

    def _broken(self, traits: list[Traits]) -> list[tuple[_Axis, str]]:
        """Take out the value with the highest rate of failure, until none stands out."""
        found = []
        left = Counter(traits)
        while best := max((s for axis in _OTHER for s in self._suspects(axis, left)), default=None):
            _, axis, value = best
            found.append((axis, value))
            left = Counter({t: count for t, count in left.items() if getattr(t, axis) != value})
        return found

    def _suspects(self, axis: _Axis, traits: Counter[Traits]) -> Iterator[tuple[float, _Axis, str]]:
        failed, values = Counter[str](), defaultdict(set)
        for each, count in traits.items():
            if value := getattr(each, axis):
                failed[value] += count
                values[each.subject].add(value)
        subjects = Counter(value for own in values.values() for value in own)
        alone = Counter(value for own in values.values() if len(own) == 1 for value in own)
        for value in (value for value, count in subjects.items() if count >= _FEW):
            ran = self._ran[axis]
            rate = failed[value] / ran[value] if ran[value] else 0.0
            if not ran and (tests := sum(map(self._ran_in, self._suites))):
                # A log that only counts its passes does not say which dtypes they had.
                rate = failed[value] * _USUAL_DTYPES / tests
            elsewhere = ran.total() - ran[value]
            stands_out = elsewhere and rate * elsewhere >= 2 * (failed.total() - failed[value])
            others = sorted(alone[other] for other in failed if other != value) or [0]
            usual = others[len(others) // 2]
            # In a large run few operators have a bug, whatever its cause. So dozens count too.
            is_outlier = (
                axis == "dtype"
                and (elsewhere or not ran)
                and alone[value] >= max(3 * usual, _SEVERAL if rate >= _SMALL_SHARE else _DOZENS)
            )
            if (stands_out and rate >= _SHARES[axis]) or is_outlier:
                yield rate, axis, value

    def _ran_in(self, key: SuiteKey) -> int:
        totals = self._suites[key].totals if key in self._suites else Totals()
        return totals.passed + totals.failed + totals.errors

    @cached_property
    def _ran(self) -> dict[_Axis, Counter[str]]:
        """Estimate how many tests passed or failed with each value."""
        suites = [suite for suite in self._suites.values() if suite.names_every_test]
        step = sum(suite.totals.total for suite in suites) // _SAMPLE + 1
        ran: dict[_Axis, Counter[str]] = {axis: Counter() for axis in _OTHER}
        for test in _sample(suites, step):
            traits = traits_in_name(test)
            for axis, counts in ran.items():
                if value := getattr(traits, axis):
                    counts[value] += step
        return ran


def _blame(
    broken: list[tuple[_Axis, str]], failures: Sequence[Occurrence], subjects: list[Subject]
) -> None:
    """Put failures down to the broken values, but for those of tests that fail on their own.

    Such a test also fails with two sound values, or with one and then not as the others do.
    """
    for axis, value in reversed(broken):
        sound: dict[tuple[Subject, str], dict[str, str]] = defaultdict(dict)
        for traits, _, kind in failures:
            if (axis, getattr(traits, axis)) not in broken:
                sound[traits.subject, getattr(traits, _OTHER[axis])][getattr(traits, axis)] = kind
        struck = [(n, f) for n, f in enumerate(failures) if getattr(f.traits, axis) == value]
        kinds = Counter(failure.kind for _, failure in struck)
        for number, (traits, _, kind) in struck:
            others = sound.get((traits.subject, getattr(traits, _OTHER[axis])), {})
            is_unusual = kind in others.values() and 4 * kinds[kind] < len(struck)
            # Only one function's cases check their results alike.
            if len(others) < 2 and not (is_unusual and traits.function):
                subjects[number] = Subject(axis, value)


def _sample(suites: Iterable[Suite], step: int) -> Iterator[NodeId]:
    """Take one test of each `step`, at a place that varies: dtypes come in a fixed rotation."""
    chance = Random(0)
    for suite in suites:
        for scope, outcomes in suite.tests.items():
            names = list(outcomes)
            for start in range(0, len(names), step):
                position = start + chance.randrange(step)
                if position < len(names) and outcomes[names[position]] in PASSING | FAILING:
                    yield NodeId(scope, names[position])
