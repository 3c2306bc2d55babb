"""Says what a group's failures have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xputriage.causes.unknown import Unknown
from xputriage.model.causes import Fact, Failure, Group
from xputriage.rules.rule import Rule

_MOST_VARYING = 5


def kind_of(group_id: str, rule: Rule) -> Group:
    """Return what is true of a rule's group whatever its failures."""
    return Group(
        group_id,
        rule.id,
        rule.category,
        owner=rule.owner,
        links=rule.links,
        probe=rule.probe,
        family=rule.family,
        strikes_anywhere=rule.strikes_anywhere,
    )


def described(kind: Group, failures: Sequence[Failure], name: Rule | Unknown | None) -> Group:
    """With no `name`, as for a saved group whose rule is not at hand, the wording stays."""
    values = _fact_values(failures)
    shared, varying = _split_facts(values, failures)
    evidence = next((f for f in failures if not f.follows), failures[0]).evidence
    title, why, steps = kind.title, kind.why, kind.next
    if isinstance(name, Rule):
        title, why, steps = name.describe(values)
    elif name:
        is_one_line = len(evidence) <= 160 and all(f.evidence == evidence for f in failures)
        title = evidence if name.is_masked and is_one_line else name.title
    worded = replace(kind, title=title, why=why, next=steps, evidence=evidence, conditions=())
    return replace(worded, facts=shared, varying_facts=varying, failures=tuple(failures))


def _fact_values(failures: Iterable[Failure]) -> dict[str, list[Fact]]:
    """Return each fact's distinct values in order, numbers first."""
    values: dict[str, set[Fact]] = defaultdict(set)
    # Failures with one message share one dictionary.
    for facts in {id(failure.facts): failure.facts for failure in failures}.values():
        for name, value in facts.items():
            values[name].add(value)
    return {name: _in_order(seen) for name, seen in values.items()}


def _in_order(values: set[Fact]) -> list[Fact]:
    words = {value for value in values if isinstance(value, str)}
    return [*sorted(values - words), *sorted(words)]


def _split_facts(
    values: dict[str, list[Fact]], failures: Sequence[Failure]
) -> tuple[dict[str, Fact], dict[str, tuple[Fact, ...]]]:
    """Return the facts that every failure shares, and a few values of the others."""
    shared = {
        name: seen[0]
        for name, seen in values.items()
        if len(seen) == 1 and all(name in failure.facts for failure in failures)
    }
    varying = {
        name: tuple(seen[: _MOST_VARYING - 1] + seen[_MOST_VARYING - 1 :][-1:])
        for name, seen in values.items()
        if name not in shared
    }
    return shared, varying
