"""YAML keeps its line numbers, follows merge keys, and refuses a repeated key."""

import pytest
import yaml

from xputriage.errors import XputriageError
from xputriage.util.yamlfile import parse_yaml

MERGES = """\
- &first
  a: 1
  b: 1
- &second
  c: 2
  <<: *first
  b: 2
- a: 3
  <<: [*second, {b: 4, d: 4}]
- "<<": quoted
"""


def test_merge_keys_mean_what_they_do_to_pyyaml():
    assert parse_yaml(MERGES, "a.yaml") == yaml.safe_load(MERGES)


def test_each_key_has_the_line_on_which_its_value_is_written():
    _, second, third, _ = parse_yaml(MERGES, "a.yaml")
    assert second.key_lines == {"a": 2, "b": 7, "c": 5}
    assert (third.line, third.key_lines) == (8, {"a": 8, "b": 7, "c": 5, "d": 9})


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a: 1\na: 2", 2),
        ("<<: {a: 1}\na: 2\na: 3", 3),
        ("<<: {a: 1}\n<<: {b: 1}", 2),
        ("a: 1\n<<: text", 2),
        ("a: 1\n<<: [[]]", 2),
        ("a: &a\n  <<: *a", 1),
    ],
)
def test_a_repeated_key_or_a_bad_merge_is_refused_at_its_line(text, line):
    with pytest.raises(XputriageError, match=rf"^a\.yaml:{line}: "):
        parse_yaml(text, "a.yaml")
