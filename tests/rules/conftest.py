import textwrap

import pytest

from tests.support import write
from xputriage.rules import RuleSet, load_rules


@pytest.fixture
def rule_file(tmp_path):
    """Write a rule file, and return its path."""

    def write_rules(text):
        return write(tmp_path / "mine.yaml", textwrap.dedent(text).lstrip("\n"))

    return write_rules


@pytest.fixture
def load_alone(rule_file):
    """Load the rules in a text, without the built-in ones."""

    def load(text):
        path = rule_file(text)
        return RuleSet(rule for rule in load_rules([path]) if rule.location.startswith(str(path)))

    return load
