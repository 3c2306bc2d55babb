"""Causes that would have one title get a label that tells them apart."""

import pytest

import xputriage
from tests.support import junit, write
from xputriage.grouping.describe import make_titles_distinct
from xputriage.model.causes import Failure, Group

NO_KERNEL = {
    "test_a": "NotImplementedError: Could not run 'aten::bmm' with arguments from the 'XPU' "
    "backend. This could be because the operator doesn't exist for this backend",
    "test_b": "NotImplementedError: The operator 'aten::bmm' is not currently implemented for the "
    "XPU device.",
    "test_c": "KeyError: 'x'",
}


def test_two_rules_with_one_title_quote_their_errors(tmp_path):
    report = xputriage.triage(write(tmp_path / "r.xml", junit(NO_KERNEL)))
    first, second, other = report.groups
    assert first.title.startswith('No XPU kernel for aten::bmm ("Could not run')
    assert second.title.startswith('No XPU kernel for aten::bmm ("The operator')
    assert other.title == "KeyError: 'x'"
    assert first.id == "torch-operator-backend-b7603547"
    xputriage.save(report, tmp_path / "saved.json")
    assert xputriage.triage(tmp_path / "saved.json").groups == report.groups


def test_one_test_name_in_two_files(tmp_path):
    for name in "ab":
        cases = junit({"test_x": "AssertionError: Tensor-likes are not close!"}, f"test_{name}")
        write(tmp_path / f"{name}.xml", cases)
    labels = {group.title.rpartition(" ")[2] for group in xputriage.triage(tmp_path).groups}
    assert labels == {"(test_a.py)", "(test_b.py)"}


@pytest.mark.parametrize("output", ["terminal", "markdown"])
def test_a_list_that_cuts_titles_keeps_what_tells_them_apart(output):
    failures = (Failure("a.py::test_a"),)
    alike = [Group(f"g{n}", title="word " * 30, failures=failures) for n in range(10)]
    text = xputriage.render(xputriage.Report(groups=make_titles_distinct(alike)), output)
    assert all(f"(g{n})" in text for n in range(10))
