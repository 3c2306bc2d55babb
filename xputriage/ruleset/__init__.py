"""Loads rules, checks them, and matches them against failures."""

from xputriage.ruleset.loading import load_rules
from xputriage.ruleset.matching import Diagnosis, RuleSet
from xputriage.ruleset.rule import Description, Rule

__all__ = ["Description", "Diagnosis", "Rule", "RuleSet", "load_rules"]
