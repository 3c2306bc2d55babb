"""Groups the failures whose message does not say what broke. A cause is what one fix would mend."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from xputriage.causes.classifying import Cause
from xputriage.causes.common_factors import CommonFactors, Occurrence
from xputriage.causes.subjects import Subject, Traits, traits_in_name, traits_of
from xputriage.causes.unknown import Unknown, is_unknown, unknown_id
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.rules.rule import Rule
from xputriage.support.patterns import encode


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
