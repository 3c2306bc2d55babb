import textwrap

import pytest

from tests.support import write
from xputriage.rules import RuleSet, load_rules


@pytest.fixture
def rule_file(tmp_path):
    return lambda text, name="mine.yaml": write(tmp_path / name, textwrap.dedent(text).lstrip("\n"))


@pytest.fixture
def own_rules(rule_file):
    """Load rules of the test's own, without the built-in ones."""

    def load(text):
        path = rule_file(text)
        return RuleSet(r for r in load_rules([path]) if r.location.startswith(str(path)))

    return load
