"""Rules: how to recognise each kind of error, and what to say about it.

`loading` reads rule files into `rule.Rule`s. `matching` picks the rule that explains a failure,
from the candidates that `searching` finds. `authoring` serves `xputriage rules` and `explain`.
"""

from xputriage.rules.loading import load_rules
from xputriage.rules.matching import RuleMatch, RuleSet
from xputriage.rules.rule import Description, Rule

__all__ = ["Description", "Rule", "RuleMatch", "RuleSet", "load_rules"]
