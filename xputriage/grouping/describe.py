"""Says what a group's failures have in common."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xputriage.grouping.subjects import Subject, traits_in_name
from xputriage.grouping.unknown import Unknown
from xputriage.messages.printed_errors import is_generic, states_error
from xputriage.model.causes import Fact, Failure, Group
from xputriage.rules.rule import Facts, Rule, fill_template, list_needed_facts
from xputriage.util.text import fit_on_line

_MOST_VARYING = 5
# What a title adds where many subjects share the cause.
_SHARED = {"dtype": " with {}", "function": " throughout {}", "card": ""}
_BASES = {
    "operator": "The tests' names have this operator.",
    "test": "They are cases of one test.",
    "model": "They are runs of one model.",
    "frame": "One function raised them all.",
    "dtype": "{count} fail so with this dtype, and far fewer with others.",
    "function": "{count} fail so in this test, and far fewer in others.",
    "card": "{count} that are unrelated fail so in one run. Suspect the card, or what ran before.",
}


def make_empty_group(group_id: str, rule: Rule) -> Group:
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


def described(
    kind: Group,
    failures: Sequence[Failure],
    name: Rule | Unknown | None,
    subject: Subject | None = None,
) -> Group:
    """With no `name`, as for a saved group whose rule is not at hand, the wording stays."""
    values = _fact_values(failures)
    shared, varying = _split_facts(values, failures)
    own = _own(kind.rule, kind.family, failures)
    examples = (f for f in own if not f.follows and f.rule == kind.rule)
    evidence = next(examples, None) or next((f for f in own if not f.follows), own[0])
    line = _with_printed_error(evidence, name)
    worded = replace(kind, evidence=line, conditions=(), failures=tuple(failures))
    worded = replace(worded, facts=shared, varying_facts=varying)
    if subject:
        label, basis = _label(subject), _basis(subject, failures, len(failures) - len(own))
        worded = replace(
            worded, subject=subject.name, basis=basis, is_spread=subject.basis in _SHARED
        )
    if isinstance(name, Rule):
        figures = figures_of(name, failures, values)
        title, why, steps = name.describe(figures)
        if subject and subject.basis not in _SHARED:
            title = fill_template(name.subject, {**figures, "subject": [label]})
        elif subject:
            title += _SHARED[subject.basis].format(label)
        worded = replace(worded, title=title, why=why, next=steps)
    elif name and subject:
        who = "Code" if subject.basis in _SHARED else label
        title = name.subject.replace("{subject}", who, 1)
        worded = replace(worded, title=title + _SHARED.get(subject.basis, "").format(label))
    elif name:
        is_one_line = len(line) <= 160 and all(f.evidence == line for f in failures)
        worded = replace(worded, title=line if name.is_masked and is_one_line else name.title)
    return worded


def _with_printed_error(example: Failure, name: Rule | Unknown | None) -> str:
    """Put the error behind a generic message before it, as with chained exceptions."""
    if isinstance(name, Rule):
        says_why = not (name.wraps or name.vague)
        if says_why or example.evidence not in example.message:
            return example.evidence
    if not is_generic(example.message, example.location.partition(": ")[2]):
        return example.evidence
    errors = [line for line in example.printed_errors or () if states_error(line)]
    error = min(errors, key=is_generic, default="")
    if error in example.message:
        return example.evidence
    return f"{fit_on_line(error, 200)} -> {example.evidence}"


def _label(subject: Subject) -> str:
    return subject.name and f"`{fit_on_line(subject.name, 80).replace('`', '')}`"


def _basis(subject: Subject, failures: Sequence[Failure], others: int) -> str:
    text = _BASES[subject.basis]
    if subject.basis in _SHARED:
        count = len({traits_in_name(failure.test).subject for failure in failures})
        text = text.format(count=f"{count:,} operators or tests")
    return text + (f" {others:,} of them fail with another kind of wrong result." if others else "")


def _own(rule: str | None, family: Sequence[str], failures: Sequence[Failure]) -> Sequence[Failure]:
    """One rule words a group, so the example and the figures come from that rule's failures."""
    return [f for f in failures if f.rule == rule or f.rule in family] or failures


def figures_of(rule: Rule, failures: Sequence[Failure], values: Facts | None = None) -> Facts:
    """Leave out the figures that only some failures state, where the wording can do without.

    `values` are the facts of all the failures, if they are at hand.
    """
    own = _own(rule.id, rule.family, failures)
    values = values if values is not None and len(own) == len(failures) else _fact_values(own)
    stated = {id(failure.facts): failure.facts for failure in own}.values()
    needed = list_needed_facts("\n".join((rule.title, rule.why, *rule.next)))
    return {k: v for k, v in values.items() if k in needed or all(k in facts for facts in stated)}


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
