import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import FIXTURES, write
from xputriage.model.causes import Failure, Group
from xputriage.recheck.tiles.configuration import Tile, failing_tile, tile_of
from xputriage.recheck.tiles.search import MOST_CHANGES, changes, difference

SIDES = st.sampled_from([16, 32, 64, 128, 256, 512])
TILES = st.builds(
    Tile, SIDES, SIDES, SIDES, warps=st.sampled_from([0, 1, 4, 32, 64]), stages=st.integers(0, 16)
)


def picked(*ids, root=None, given=None):
    found = failing_tile(Group("g", failures=tuple(map(Failure, ids))), root, given or {})
    return found and found[1]


@pytest.mark.parametrize("rest", ["1_0", "1-None", "1-None1"])
def test_tritons_test_dot_needs_no_source(rest):
    test = f"test_core.py::test_dot[1-64-128-32-2-True-False-add-rows-tf32-float16-float16-{rest}]"
    tile = picked(test)
    assert tile == Tile(64, 128, 32, half_output=True, warps=2, precision="tf32", col_a=True)
    assert "epilogue" in tile.caveat


def test_other_tests_are_named_by_their_source_and_never_guessed():
    test = "suite/test_dot.py::test_dot[64-128-32-5-float32]"
    assert picked(test, root=FIXTURES / "h100") == Tile(64, 128, 32, "float32", stages=5)
    assert picked(test) is None
    assert picked(test, given={"m": 16, "n": 16, "k": 32}) == Tile(16, 16, 32)


def test_only_a_matrix_product_has_a_tile(tmp_path):
    marks = '@pytest.mark.parametrize("M, N, K", [(32, 64, 16)])'
    functions = (f"{marks}\ndef test_{name}(M, N, K): pass\n" for name in ("sum", "matmul"))
    write(tmp_path / "test_a.py", "import pytest\n" + "".join(functions))
    assert picked("test_a.py::test_sum[32-64-16]", root=tmp_path) is None
    assert "dtype" in picked("test_a.py::test_matmul[32-64-16]", root=tmp_path).caveat


@pytest.mark.parametrize(("prefix", "doubted"), [("", True), ("BLOCK_", False)])
def test_a_traceback_names_the_parameters_and_only_blocks_are_surely_a_tile(prefix, doubted):
    text = "{0}M = 128, {0}N = 64\n{0}K = 32, dtype = torch.int8\n\n    def f():\nstages = 9\n"
    failure = Failure("test_a.py::test_matmul[x]", traceback=text.format(prefix))
    _, tile = failing_tile(Group("g", failures=(failure,)), None, {})
    assert (tile, bool(tile.caveat)) == (Tile(128, 64, 32, "int8"), doubted)


def test_the_most_demanding_plain_product_is_picked():
    test = "test_dot[1-{}-4-False-False-{}-ieee-float32-float32-1]".format
    ids = test("32-32-32", "none"), test("64-64-64", "none"), test("128-128-64", "softmax")
    assert picked(*ids).shape == "64x64x64"


@pytest.mark.parametrize(
    "values",
    [{"m": 2**30}, {"k": 48}, {"n": -64}, {"stages": 999}, {"warps": "x"}, {"dtype": "load"}],
)
def test_values_are_bounded(values):
    assert tile_of(values) is None


def test_launch_options_come_before_the_tile():
    tile = Tile(128, 128, 64, warps=4)
    tried = [difference(tile, change) for change in changes(tile, overrun=False, on_xpu=True)]
    assert tried[:4] == ["num_warps=8", "num_warps=16", "grf_mode='256'", "a tile of 64x128x64"]


@given(TILES, st.booleans(), st.booleans())
def test_the_search_is_bounded_and_every_step_is_new(tile, overrun, on_xpu):
    steps = changes(tile, overrun, on_xpu)
    assert len({tile, *steps}) == len(steps) + 1 <= MOST_CHANGES + 1
    for step in steps:
        assert difference(tile, step)
        assert 16 <= step.m <= tile.m
        assert 16 <= step.n <= tile.n
        assert 16 <= step.k <= tile.k
        assert on_xpu or not step.grf


@pytest.mark.parametrize(
    ("triton", "mode"), [("3.5.1", "large"), ("3.6.0", "256"), ("3.10.0", "256")]
)
def test_large_registers_are_spelled_as_that_triton_does(triton, mode):
    steps = changes(Tile(128, 128, 64, "float16"), overrun=False, on_xpu=True, triton=triton)
    assert {step.grf for step in steps} == {"", mode}
