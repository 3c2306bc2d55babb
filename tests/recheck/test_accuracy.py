from dataclasses import replace

import pytest

import xputriage
from tests.recheck.helpers import failing_with
from xputriage.grouping.rerun_findings import apply_rerun_findings
from xputriage.model.report import Recheck
from xputriage.recheck.accuracy import format_tolerances

ROUNDING = {"operator": "atan2", "atol": 0.008, "rtol": 1e-5}
NAMED = {**ROUNDING, "class": "TestCommon", "function": "test_compare_cpu", "device_type": "xpu"}
GROSS = (
    "AssertionError: Tensor-likes are not equal!\nMismatched elements: 17 / 24 (70.8%)\n"
    "Greatest absolute difference: 9.0 at index (2,)\n"
    "Greatest relative difference: 9.0 at index (2,)"
)


@pytest.mark.parametrize(
    ("measured", "same_device", "reworded"), [(2, None, True), (1, True, False), (2, False, False)]
)
def test_the_hunt_for_a_bug_ends_only_when_every_test_is_right(
    tmp_path, measured, same_device, reworded
):
    report = xputriage.triage(failing_with(tmp_path, GROSS))
    (group,) = report.groups
    group = replace(group, failures=(*group.failures, replace(group.example, id="test_b.py::t")))
    tests = tuple(failure.id for failure in group.failures[:measured])
    result = Recheck("accuracy", group.id, "GPU", "refuted", "", "ran", same_device, tests=tests)
    (after,) = apply_rerun_findings(replace(report, groups=(group,), rechecks=(result,))).groups
    assert (after.next != group.next) == reworded
    assert ("wrong" not in after.title) == reworded
    assert after.failures == group.failures


def test_torch_xpu_ops_gets_one_entry_that_suits_every_variant():
    notes = {
        "a": {**NAMED, "dtype": "bfloat16", "xpu_table": []},
        "b": {**NAMED, "dtype": "bfloat16", "xpu_table": [], "atol": 0, "rtol": 0.02},
    }
    advice, patch = format_tolerances(notes, ())
    assert "_xpu_tolerance_override" in advice
    table = eval(f"{{{patch}}}", {"tol": dict, "torch": type("torch", (), {"bfloat16": "bf16"})})
    entry = {"bf16": {"atol": 0.008, "rtol": 0.02}}
    assert table == {"atan2": {("TestCommon", "test_compare_cpu"): entry}}


@pytest.mark.parametrize(("listed", "is_warned"), [("atan2", True), ("cumprod", False)])
def test_an_operator_that_the_table_has_is_to_be_merged(listed, is_warned):
    _, patch = format_tolerances({"t": {**NAMED, "dtype": "float16", "xpu_table": [listed]}}, ())
    assert patch.startswith("# Merge") == is_warned


def test_a_file_that_does_not_apply_the_table_gets_a_decorator():
    advice, patch = format_tolerances({"t": {**NAMED, "dtype": "float16"}}, ())
    assert "_xpu_tolerance_override" not in advice
    assert patch.startswith("DecorateInfo(")


def test_a_comparison_that_takes_no_override_gets_arguments():
    assert format_tolerances({"t": ROUNDING}, ())[1] == "atol=0.008, rtol=1e-05  # t"


def test_an_operator_that_is_wrong_elsewhere_gets_no_tolerance():
    assert format_tolerances({"t": ROUNDING}, {"atan2"})[1] == ""


def test_each_operators_decorator_is_labelled():
    notes = {
        "a": {**NAMED, "dtype": "float16"},
        "b": {**NAMED, "dtype": "float16", "operator": "hypot"},
    }
    _, patch = format_tolerances(notes, ())
    assert patch.splitlines()[:4] == [
        "DecorateInfo(toleranceOverride({  # atan2",
        "    torch.float16: tol(atol=0.008, rtol=1e-05),",
        '}), "TestCommon", "test_compare_cpu", device_type="xpu"),',
        "DecorateInfo(toleranceOverride({  # hypot",
    ]
