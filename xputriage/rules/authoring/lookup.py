"""Finds rules by id, word or category."""

import re
from collections.abc import Sequence

from xputriage.errors import XputriageError
from xputriage.model.causes import CATEGORIES
from xputriage.rules.matching import RuleSet
from xputriage.rules.rule import Rule
from xputriage.support.text import suggest


def find_rule(rules: RuleSet, name: str) -> Rule:
    """Return the rule with this id, or the one behind the group with this id."""
    rule = rules.get(name) or rules.get(re.sub(r"(?:-[0-9a-f]{8})+$", "", name))
    if rule is None:
        fix = suggest(name, [each.id for each in rules], "`xputriage rules list` shows the ids.")
        raise XputriageError(f"There is no rule '{name}'. {fix}")
    return rule


def _mentions(rule: Rule, words: Sequence[str]) -> bool:
    examples = (text for example in rule.examples for text in (example.message, example.output))
    text = " ".join((rule.id, rule.title, rule.why, rule.owner, *rule.status, *examples)).lower()
    return all(word.lower() in text for word in words)


def select_rules(rules: RuleSet, words: Sequence[str], category: str | None) -> list[Rule]:
    """Return the rules that mention every word, in order of category."""
    chosen = [r for r in rules if category in (None, r.category) and _mentions(r, words)]
    if not chosen:
        raise XputriageError("No rule fits. Try fewer words, or `xputriage explain TEXT`.")
    return sorted(chosen, key=lambda rule: CATEGORIES.index(rule.category))
