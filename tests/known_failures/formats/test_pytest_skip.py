"""The lines and comments of a list for pytest-skip."""

import pytest

from tests.builders import listed


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("a.py::test_a # slow", "reads the comment as part of the name"),
        ("a.py::test_a[1] # slow", "reads the comment as part of the name"),
        ("a.py::test_a[1] # see [2]", "reads the comment as part of the name"),
        ('a.py::test_a[r"("]@regexp', "its regex is not valid"),
        ("a.py::test_a[.*]@regexp", "write a pytest node id"),
        ("a.py::test_a[1", "write a pytest node id"),
        ("a.py::test_a is slow", "write a pytest node id"),
        ("skip all of these", "write a pytest node id"),
    ],
)
def test_a_bad_line_of_a_skip_list_is_named(line, why):
    known = listed(f"test_ok\n{line}\n")
    assert [entry.name for entry in known.entries] == ["test_ok"]
    assert known.warnings[0].source == "known.txt:2"
    assert why in known.warnings[0].message


def test_a_url_above_a_blank_line_is_no_issue():
    assert listed("# https://example.com/licence\n\ntest_a\n").entries[0].issue == ""
