"""Proves that each rule wins its examples against the whole set, and matches no counterexample."""

from collections.abc import Iterator

from xputriage.rules.matching import Diagnosis, RuleSet
from xputriage.rules.rule import Example, Rule
from xputriage.rules.templates import list_needed_facts
from xputriage.support.text import fit_on_line

# What a draft holds where its author has yet to write.
BLANK = "FILL IN"


def _diagnose(rules: RuleSet, example: Example) -> Diagnosis | None:
    message, output = example.message, example.output
    return rules.diagnose(message, output, example.test, example.suite, example.device)


def _quoted(example: Example) -> str:
    return f'"{fit_on_line(example.message or example.output, 100)}"'


def _example_problems(rules: RuleSet, rule: Rule, example: Example) -> Iterator[str]:
    diagnosis = _diagnose(rules, example)
    if diagnosis is None:
        hint = " Output counts only under a wrapper or with no exception." * bool(example.output)
        yield f"does not match its example {_quoted(example)}.{hint}"
        return
    if (winner := diagnosis.rule) is not rule:
        yield (
            f"its example {_quoted(example)} goes to {winner.id} (priority {winner.priority}, "
            f"against {rule.priority}). Check the pattern, or raise the priority."
        )
        return
    for name, expected in example.facts.items():
        if (actual := diagnosis.facts.get(name)) != expected:
            yield f"its example {_quoted(example)} gives {name} = {actual!r}, not {expected!r}."
    needed = list_needed_facts("\n".join((rule.title, rule.why, *rule.next)))
    for name in sorted(needed - diagnosis.facts.keys()):
        yield (
            f"its example {_quoted(example)} has no '{name}'. Write {{{name}|other words}}, "
            "or put [[ ]] around the part that needs it."
        )


def _problems(rules: RuleSet, rule: Rule) -> Iterator[str]:
    if any(BLANK in text for text in (rule.title, rule.why, rule.owner, *rule.next)):
        yield f"is still a draft. Replace each '{BLANK}'."
    if not rule.examples:
        yield "has no example. Add a real message under 'examples'."
    for each in rule.search.match:
        if each.search(b"") and not (rule.when or rule.search.requires):
            yield f"its pattern '{each.source}' matches an empty message. Narrow it."
    for example in rule.examples:
        yield from _example_problems(rules, rule, example)
    alone = RuleSet([rule])
    for example in rule.counterexamples:
        diagnoses = (_diagnose(alone, example), _diagnose(rules, example))
        if any(diagnosis and diagnosis.rule is rule for diagnosis in diagnoses):
            yield f"matches its counterexample {_quoted(example)}. Narrow it, or add 'unless'."


def check_rules(rules: RuleSet) -> list[str]:
    """Return a line for each problem, starting with the rule's file and line."""
    return [
        f"{rule.location}: {rule.id}: {problem}"
        for rule in rules
        for problem in _problems(rules, rule)
    ]
