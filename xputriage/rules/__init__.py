"""Loads rules, checks them, and matches them against failures."""

from xputriage.rules.loading import load_rules
from xputriage.rules.matching import Diagnosis, RuleSet
from xputriage.rules.rule import Description, Rule

__all__ = ["Description", "Diagnosis", "Rule", "RuleSet", "load_rules"]
