"""How `dot` judges what its child notes. The child is scripted here; test_gpu.py runs it."""

import pytest

import xputriage
from tests.recheck.helpers import A770_LOG, OVERRUN, failing_with
from tests.support import FIXTURES
from xputriage.recheck.attempt import Attempt
from xputriage.recheck.case import Case, Undecidable
from xputriage.recheck.checks import dot
from xputriage.recheck.request import Target
from xputriage.rules import load_rules
from xputriage.util.children import ChildExit

H100 = FIXTURES / "h100"
RIGHT = {"stage": "launch", "result": "right", "shared": 1024, "spills": 0}
NO_KERNEL = {"stage": "build", "error": "RuntimeError: Triton Error [ZE]: 0x78000011"}


class ScriptedBench:
    def __init__(self, script):
        self.script = script

    def run(self, program, target, tile):
        notes = self.script(tile)
        return Attempt(notes, ChildExit(None if notes.get("hangs") else 0, 9, ""))


def h100(tile):
    """The formula gives every `Required` in the H100's report."""
    width = 4 if tile["dtype"] == "float32" else 2
    shared = max(tile["stages"], 1) * (tile["m"] + tile["n"]) * tile["k"] * width
    error = (
        "triton.runtime.errors.OutOfResources: out of resource: shared memory, "
        f"Required: {shared}, Hardware limit: 232448."
    )
    return {"stage": "build", "error": error} if shared > 232448 else {**RIGHT, "shared": shared}


def large(notes):
    return lambda tile: RIGHT if tile["m"] == tile["n"] == tile["k"] == 32 else notes


def judged(path, category, script, root=None):
    groups = xputriage.triage(path, root=root).groups
    group = next(group for group in groups if group.category == category)
    return dot.check(Case(ScriptedBench(script), Target(), load_rules(()), group, root))


@pytest.mark.parametrize("root", [H100, None])
def test_an_overrun_is_confirmed_and_the_least_change_becomes_the_advice(root):
    finding = judged(H100 / "dot.xml", "resource-limit", h100, root)
    assert finding.outcome == "confirmed"
    assert finding.facts["test"].endswith("test_dot[128-128-128-5-float32]")
    assert finding.facts["working_tile"] == "128x128x128 float32, num_stages=1"
    assert finding.advice.startswith("Use num_stages=1")


def test_the_register_mode_is_tried_on_xpu():
    finding = judged(A770_LOG, "kernel-build", lambda t: RIGHT if t["grf"] else large(NO_KERNEL)(t))
    assert finding.outcome == "confirmed"
    assert finding.advice.startswith("Use grf_mode='256'")


def test_a_search_that_finds_nothing_says_so():
    finding = judged(A770_LOG, "kernel-build", lambda t: NO_KERNEL if t["warps"] else RIGHT)
    assert finding.outcome == "confirmed"
    assert finding.advice.startswith("None of 12 changes")
    assert "working_tile" not in finding.facts


def test_a_tile_that_works_refutes_a_build_failure():
    assert judged(A770_LOG, "kernel-build", lambda tile: RIGHT).outcome == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("category", "notes", "doubt"),
    [
        ("resource-limit", NO_KERNEL, "not how the tests failed"),
        ("resource-limit", {**RIGHT, "result": "wrong"}, "not how the tests failed"),
        ("resource-limit", {"stage": "build", "hangs": True}, "raise --timeout"),
        ("resource-limit", {**RIGHT, "limit": 232448}, "needed more: 655,360 bytes"),
        ("accuracy", RIGHT, "does not measure rounding"),
    ],
)
def test_other_evidence_is_inconclusive(category, notes, doubt):
    finding = judged(H100 / "dot.xml", category, large(notes), H100)
    assert finding.outcome == "inconclusive"
    assert doubt in finding.detail


def test_with_no_tile_only_the_control_runs(tmp_path):
    finding = judged(failing_with(tmp_path, OVERRUN.format(98304)), "resource-limit", h100)
    assert finding.outcome == "inconclusive"
    assert finding.advice.startswith("Give --root")


def test_a_failed_control_is_inconclusive():
    with pytest.raises(Undecidable) as early:
        judged(A770_LOG, "kernel-build", lambda tile: NO_KERNEL)
    assert early.value.finding.outcome == "inconclusive"
