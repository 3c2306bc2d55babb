"""Groups the failures whose message does not say what broke. A cause is what one fix would mend."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from random import Random
from typing import Literal, NamedTuple
from zlib import crc32

from xputriage.grouping.classify import Cause
from xputriage.grouping.subjects import Subject, Traits, traits_in_name, traits_of
from xputriage.grouping.unknown import Unknown, is_unknown, unknown_id
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.results import FAILING, PASSING, Suite, SuiteKey, Totals
from xputriage.rules.rule import Rule
from xputriage.util.patterns import encode

# JOINED causes.common_factors: Finds the dtype, test function or card that is behind one error in many unrelated subjects.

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


# JOINED causes.by_subject: Groups the failures whose message does not say what broke. A cause is what one fix would mend.


class Pending(NamedTuple):
    """A failure with no group yet. Its `ids` are completed in place."""

    failure: Failure
    test: NodeId
    cause: Cause


def by_subject(
    pending: Iterable[Pending], suites: Sequence[Suite]
) -> Iterator[tuple[str, Cause, Subject, list[Failure]]]:
    """Yield each group's id, the cause that words it, its subject and its failures."""
    pools = defaultdict(list)
    for each in pending:
        name = each.cause.name
        is_result = isinstance(name, Rule) and name.wrong_result
        pools["" if is_result else _base(each.cause)].append(each)
    factors = CommonFactors(suites)
    for pool in pools.values():
        traits = _traits(pool)
        occurrences = [
            Occurrence(t, p.failure.suite_key, p.cause.ids[0])
            for t, p in zip(traits, pool, strict=True)
        ]
        subjects = factors.subjects(_with_namesakes(occurrences), pool[0].cause.breaks_process)
        groups = defaultdict(list)
        for subject, own, each in zip(subjects, traits, pool, strict=True):
            groups[subject].append((each, own.subject))
        for subject, members in groups.items():
            lead = max((each.cause for each, _ in members), key=_precedence)
            base = _base(lead)
            for each, own_subject in members:
                # A list that names the group must not excuse, say, NaN for a finite difference.
                own_base = _base(each.cause)
                shared = subject if own_base == base else own_subject
                each.failure.ids = _ids(each.cause.ids, own_base, shared, own_subject)
            yield _id(base, subject), lead, subject, [each.failure for each, _ in members]


def _traits(pool: Sequence[Pending]) -> list[Traits]:
    """A failure that follows a lost device has the traits of the test that lost it."""
    traits = [traits_of(each.failure, each.test, not each.cause.rule_id) for each in pool]
    if not pool[0].cause.breaks_process:
        return traits
    places = {(each.failure.suite_key, each.failure.id): n for n, each in enumerate(pool)}
    leaders = ((each.failure.suite_key, each.failure.follows or "") for each in pool)
    return [
        traits[places[leader]]
        if leader in places
        else traits_in_name(NodeId.parse(leader[1]))
        if leader[1]
        else own
        for leader, own in zip(leaders, traits, strict=True)
    ]


def _with_namesakes(occurrences: list[Occurrence]) -> list[Occurrence]:
    """`test_cumsum` tests the same operator as the suite's `test_out_cumsum`."""
    operators = {
        (suite.name, f"test_{traits.subject.name}"): traits.subject
        for traits, suite, _ in set(occurrences)
        if traits.subject.basis == "operator" and not traits.subject.within
    }
    return [
        each._replace(traits=each.traits._replace(subject=operator))
        if (operator := operators.get((each.suite.name, each.traits.subject.name)))
        else each
        for each in occurrences
    ]


def _precedence(cause: Cause) -> tuple[int, int, str]:
    """The widest family, so that the id stays while sizes change; and of that, the worst grade."""
    family = cause.family
    return len(family), family.index(cause.rule_id) if family else 0, cause.ids[0]


def _base(cause: Cause) -> str:
    """Return the part of an id that a changed number leaves alone."""
    if cause.family:
        return cause.family[(len(cause.family) - 1) // 2]
    return unknown_id(cause.name.key) if isinstance(cause.name, Unknown) else cause.ids[0]


@lru_cache(maxsize=4096)
def _ids(known: tuple[str, ...], base: str, shared: Subject, own: Subject) -> tuple[str, ...]:
    own_id = _id(base, own)
    return (
        *(name for name in dict.fromkeys((*known, _id(base, shared))) if name != own_id),
        own_id,
    )


def _id(base: str, subject: Subject) -> str:
    if subject.basis == "card":
        return base
    key = "\n".join((base, *subject))
    return unknown_id(key) if is_unknown(base) else f"{base}-{crc32(encode(key)):08x}"
