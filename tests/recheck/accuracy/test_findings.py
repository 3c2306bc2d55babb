from dataclasses import replace

import pytest

import xputriage
from tests.recheck.helpers import failing_with
from xputriage.grouping.rerun_findings import apply_rerun_findings
from xputriage.model.report import Recheck

GROSS = (
    "AssertionError: Tensor-likes are not equal!\nMismatched elements: 17 / 24 (70.8%)\n"
    "Greatest absolute difference: 9 at index (2,)\nGreatest relative difference: 9.0 at index (2,)"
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
