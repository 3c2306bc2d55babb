"""The `dot` check. Its probe program is scripted here; test_gpu.py runs the real one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xputriage
from tests.recheck.helpers import A770_LOG, OVERRUN, failing_with
from tests.support import FIXTURES, write
from xputriage.model.causes import Failure, Group
from xputriage.recheck.attempt import ProbeAttempt
from xputriage.recheck.case import ProbeCase, run_check
from xputriage.recheck.dot import (
    MAX_CHANGES,
    Tile,
    check_dot,
    describe_change,
    find_failing_tile,
    list_changes,
    parse_tile,
)
from xputriage.recheck.request import Target
from xputriage.rules import load_rules
from xputriage.util.children import ChildExit

SIDES = st.sampled_from([16, 32, 64, 128, 256, 512])
TILES = st.builds(
    Tile, SIDES, SIDES, SIDES, warps=st.sampled_from([0, 1, 4, 32, 64]), stages=st.integers(0, 16)
)
H100 = FIXTURES / "h100"
RIGHT = {"stage": "launch", "result": "right", "shared": 1024, "spills": 0}
NO_KERNEL = {"stage": "build", "error": "RuntimeError: Triton Error [ZE]: 0x78000011"}


class ScriptedRunner:
    def __init__(self, script):
        self.script = script

    def run(self, program, target, tile):
        notes = self.script(tile)
        return ProbeAttempt(notes, ChildExit(None if notes.get("hangs") else 0, 9, ""))


def simulate_h100(tile):
    """The formula gives every `Required` in the H100's report."""
    width = 4 if tile["dtype"] == "float32" else 2
    shared = max(tile["stages"], 1) * (tile["m"] + tile["n"]) * tile["k"] * width
    error = (
        "triton.runtime.errors.OutOfResources: out of resource: shared memory, "
        f"Required: {shared}, Hardware limit: 232448."
    )
    return {"stage": "build", "error": error} if shared > 232448 else {**RIGHT, "shared": shared}


def give_for_large_tiles(notes):
    return lambda tile: RIGHT if tile["m"] == tile["n"] == tile["k"] == 32 else notes


def check_group(path, category, script, root=None):
    groups = xputriage.triage(path, root=root).groups
    group = next(group for group in groups if group.category == category)
    return run_check(
        check_dot, ProbeCase(ScriptedRunner(script), Target(), load_rules(()), group, root)
    )


@pytest.mark.parametrize("root", [H100, None])
def test_an_overrun_is_confirmed_and_the_least_change_becomes_the_advice(root):
    result = check_group(H100 / "dot.xml", "resource-limit", simulate_h100, root)
    assert result.outcome == "confirmed"
    assert result.facts["test"].endswith("test_dot[128-128-128-5-float32]")
    assert result.facts["working_tile"] == "128x128x128 float32, num_stages=1"
    assert result.advice.startswith("Use num_stages=1")


def test_the_register_mode_is_tried_on_xpu():
    result = check_group(
        A770_LOG,
        "kernel-build",
        lambda t: RIGHT if t["grf"] else give_for_large_tiles(NO_KERNEL)(t),
    )
    assert result.outcome == "confirmed"
    assert result.advice.startswith("Use grf_mode='256'")


def test_a_search_that_finds_nothing_says_so():
    result = check_group(A770_LOG, "kernel-build", lambda t: NO_KERNEL if t["warps"] else RIGHT)
    assert result.outcome == "confirmed"
    assert result.facts["changes_tried"] == MAX_CHANGES
    assert "working_tile" not in result.facts


def test_a_tile_that_works_refutes_a_build_failure():
    assert check_group(A770_LOG, "kernel-build", lambda tile: RIGHT).outcome == "refuted"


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
    result = check_group(H100 / "dot.xml", category, give_for_large_tiles(notes), H100)
    assert result.outcome == "inconclusive"
    assert doubt in result.detail


def test_with_no_tile_only_the_control_runs(tmp_path):
    result = check_group(
        failing_with(tmp_path, OVERRUN.format(98304)), "resource-limit", simulate_h100
    )
    assert result.outcome == "inconclusive"
    assert result.advice.startswith("Give --root")


def test_a_failed_control_is_inconclusive():
    result = check_group(A770_LOG, "kernel-build", lambda tile: NO_KERNEL)
    assert (result.outcome, result.facts) == ("inconclusive", {})


def pick_tile(*ids, root=None, given=None):
    failing = find_failing_tile(Group("g", failures=tuple(map(Failure, ids))), root, given or {})
    return failing and failing.tile


@pytest.mark.parametrize("rest", ["1_0", "1-None", "1-None1"])
def test_tritons_test_dot_needs_no_source(rest):
    test = f"test_core.py::test_dot[1-64-128-32-2-True-False-add-rows-tf32-float16-float16-{rest}]"
    tile = pick_tile(test)
    assert tile == Tile(64, 128, 32, half_output=True, warps=2, precision="tf32", col_a=True)
    assert "epilogue" in tile.caveat


def test_other_tests_are_named_by_their_source_and_never_guessed():
    test = "suite/test_dot.py::test_dot[64-128-32-5-float32]"
    assert pick_tile(test, root=FIXTURES / "h100") == Tile(64, 128, 32, "float32", stages=5)
    assert pick_tile(test) is None
    assert pick_tile(test, given={"m": 16, "n": 16, "k": 32}) == Tile(16, 16, 32)


def test_only_a_matrix_product_has_a_tile(tmp_path):
    marks = '@pytest.mark.parametrize("M, N, K", [(32, 64, 16)])'
    functions = (f"{marks}\ndef test_{name}(M, N, K): pass\n" for name in ("sum", "matmul"))
    write(tmp_path / "test_a.py", "import pytest\n" + "".join(functions))
    assert pick_tile("test_a.py::test_sum[32-64-16]", root=tmp_path) is None
    assert "dtype" in pick_tile("test_a.py::test_matmul[32-64-16]", root=tmp_path).caveat


@pytest.mark.parametrize(("prefix", "doubted"), [("", True), ("BLOCK_", False)])
def test_a_traceback_names_the_parameters_and_only_blocks_are_surely_a_tile(prefix, doubted):
    text = "{0}M = 128, {0}N = 64\n{0}K = 32, dtype = torch.int8\n\n    def f():\nstages = 9\n"
    failure = Failure("test_a.py::test_matmul[x]", traceback=text.format(prefix))
    _, tile = find_failing_tile(Group("g", failures=(failure,)), None, {})
    assert (tile, bool(tile.caveat)) == (Tile(128, 64, 32, "int8"), doubted)


def test_the_most_demanding_plain_product_is_picked():
    test = "test_dot[1-{}-4-False-False-{}-ieee-float32-float32-1]".format
    ids = test("32-32-32", "none"), test("64-64-64", "none"), test("128-128-64", "softmax")
    assert pick_tile(*ids).shape == "64x64x64"


@pytest.mark.parametrize(
    "values",
    [{"m": 2**30}, {"k": 48}, {"n": -64}, {"stages": 999}, {"warps": "x"}, {"dtype": "load"}],
)
def test_values_are_bounded(values):
    assert parse_tile(values) is None


def test_launch_options_come_before_the_tile():
    tile = Tile(128, 128, 64, warps=4)
    tried = [
        describe_change(tile, change)
        for change in list_changes(tile, is_overrun=False, on_xpu=True)
    ]
    assert tried[:4] == ["num_warps=8", "num_warps=16", "grf_mode='256'", "a tile of 64x128x64"]


@pytest.mark.parametrize("dtype", ["int8", "float8e4nv", "float8e5"])
def test_an_8_bit_tile_keeps_a_k_that_compiles(dtype):
    steps = list_changes(Tile(64, 64, 64, dtype), is_overrun=True, on_xpu=True)
    assert min(step.k for step in steps) == 32
    assert steps[-1].shape == "16x16x32"


@given(TILES, st.booleans(), st.booleans())
def test_the_search_is_bounded_and_every_step_is_new(tile, overrun, on_xpu):
    steps = list_changes(tile, overrun, on_xpu)
    assert len({tile, *steps}) == len(steps) + 1 <= MAX_CHANGES + 1
    for step in steps:
        assert describe_change(tile, step)
        assert 16 <= step.m <= tile.m
        assert 16 <= step.n <= tile.n
        assert 16 <= step.k <= tile.k
        assert on_xpu or not step.grf


@pytest.mark.parametrize(
    ("triton", "mode"), [("3.5.1", "large"), ("3.6.0", "256"), ("3.10.0", "256")]
)
def test_large_registers_are_spelled_as_that_triton_does(triton, mode):
    steps = list_changes(
        Tile(128, 128, 64, "float16"), is_overrun=False, on_xpu=True, triton_version=triton
    )
    assert {step.grf for step in steps} == {"", mode}
