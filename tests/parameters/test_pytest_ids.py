"""Names are checked against the ids that real pytest makes, and the values that it passes."""

import json

import pytest

from tests.parameters.grids import build_report, grid, list_conditions
from tests.support import run_pytest, write
from xputriage.model.ids import NodeId
from xputriage.parameters.pytest_ids import name_parameters

SOURCE = """
import pytest
from pytest import mark

SHAPES = [(64, 32), (8, 8)]
GROWN = [(1, 2)]
GROWN.insert(0, (3, 4))
both = pytest.mark.parametrize("flag", [True, False])

def computed():
    return [(n, epilogue, "ieee") for n in (1, 2) for epilogue in ("none", "add-rows")]

@pytest.mark.parametrize("outer", ["a", "b"])
@pytest.mark.parametrize("M, N", [(1, 2), pytest.param(3, 4, marks=pytest.mark.skip)])
def test_stacked(M, N, outer): ...

@mark.parametrize(("low", "high", "eps"), [(-1, -2.5, 1e-05), (0, -7, -1e-10)])
def test_signs(low, high, eps): ...

@pytest.mark.parametrize(argnames="model,mode", argvalues=[("opt-125m-v2", "a-b"), ("gpt", "c")])
def test_dashes(model, mode): ...

@pytest.mark.parametrize("n, epilogue, precision", computed())
def test_computed(n, epilogue, precision): ...

@pytest.mark.parametrize("n, flag", [(1, True), (1, True)])
@pytest.mark.parametrize("word", ["x", "x"])
@pytest.mark.parametrize("k", [8, 8])
def test_repeats(k, word, n, flag): ...

@both
@pytest.mark.parametrize("shape", SHAPES)
def test_objects(shape, flag): ...

@pytest.mark.parametrize("of_class", [7])
class TestOuter:
    @pytest.mark.parametrize("own", [5])
    def test_method(self, own, of_class): ...

@pytest.fixture(params=["xpu"])
def device(request): ...

@pytest.mark.parametrize("word", ["x"])
def test_unknown_fixture(device, word): ...

@pytest.mark.parametrize("shape", GROWN)
def test_changed_list(shape): ...

@pytest.mark.parametrize("M, N", [(1, 2)], ids=["2-1"])
def test_labelled(M, N): ...
"""
CONFTEST = """
import json
def pytest_collection_modifyitems(items):
    values = {i.nodeid: {k: str(v) for k, v in i.callspec.params.items()} for i in items}
    with open("truth.json", "w") as out:
        json.dump(values, out)
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    root = tmp_path_factory.mktemp("suite")
    write(root / "test_a.py", SOURCE)
    write(root / "conftest.py", CONFTEST)
    assert run_pytest(root, "--collect-only").returncode == 0
    return root, json.loads((root / "truth.json").read_text())


@pytest.mark.parametrize(
    "test", ["stacked", "signs", "dashes", "computed", "repeats", "objects", "method"]
)
def test_names_and_values_are_those_that_pytest_passes(suite, test):
    root, truth = suite
    wanted = {test_id: values for test_id, values in truth.items() if f"test_{test}[" in test_id}
    assert wanted
    assert {test_id: name_parameters(NodeId.parse(test_id), root) for test_id in wanted} == wanted


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("test_unknown_fixture[xpu-x]", {}),
        ("test_changed_list[shape0]", {"shape": "shape0"}),
        ("test_labelled[2-1]", {"M/N": "2-1"}),
        ("test_stacked[1-2]", {}),
        ("test_stacked[a-1-2]", {}),
        ("test_stacked", {}),
        ("test_gone[1]", {}),
    ],
)
def test_no_name_without_evidence(suite, name, wanted):
    assert name_parameters(NodeId.parse(f"test_a.py::{name}"), suite[0]) == wanted


def test_module_marks_come_last(tmp_path):
    source = (
        "pytestmark = [mark.parametrize('m', [1])]\n@mark.parametrize('f', [2])\ndef test_x(): ..."
    )
    write(tmp_path / "test_a.py", source)
    assert name_parameters(NodeId.parse("test_a.py::test_x[2-1]"), tmp_path) == {
        "f": "2",
        "m": "1",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_source_is_read_as_saved_and_never_run(tmp_path, encoding):
    source = "raise SystemExit  # é\r\n@mark.parametrize('n', sizes('\\d'))\r\ndef test_x(n): ..."
    (tmp_path / "test_a.py").write_bytes(source.encode(encoding))
    assert name_parameters(NodeId.parse("test_a.py::test_x[3]"), tmp_path) == {"n": "3"}


@pytest.mark.parametrize(
    "source", ["def test_x(:", "\0", "x = " + "(" * 500, "x = " + "1+" * 9999 + "1"], ids=range(4)
)
def test_a_source_that_does_not_parse_only_costs_the_names(tmp_path, source):
    write(tmp_path / "test_a.py", source)
    assert name_parameters(NodeId.parse("test_a.py::test_x[3]"), tmp_path) == {}
    assert name_parameters(NodeId.parse("test_a.py::test_x[3]"), None) == {}


def test_dashes_signs_and_repeats_need_no_source():
    results = grid(
        lambda epilogue, low, **_: epilogue == "add-rows" and low == -1,
        low=(-1, 0),
        epilogue=("none", "trans", "add-rows", "chain-dot"),
        precision=("ieee", "tf32", "tf32x3"),
        kpack=("1_0", "1_1"),
    )
    assert list_conditions(build_report(results)) == [
        "test_x fails for [-1-add-rows-*-*]: 6 of 6, and no other case"
    ]


def test_values_with_any_number_of_dashes(tmp_path):
    write(
        tmp_path / "test_a.py",
        "@mark.parametrize('dtype', DTYPES)\n@mark.parametrize('model', MODELS)\n"
        "@mark.parametrize('n', SIZES)\ndef test_x(): ...",
    )
    models = ("facebook/opt-125m", "Qwen/Qwen2.5-0.5B-Instruct", "google/gemma-2-2b-it")
    results = grid(
        lambda model, dtype, **_: "Qwen" in model and dtype == "half",
        n=(1, 5, 32, 64),
        model=models,
        dtype=("half", "float", "bfloat16"),
    )
    counts = "4 of 4, and no other case"
    assert list_conditions(build_report(results)) == [
        f"test_x fails for [*-{models[1]}-half]: {counts}"
    ]
    assert list_conditions(build_report(results), root=tmp_path) == [
        f"test_x fails when model = {models[1]} and dtype = half: {counts}"
    ]


def test_numbered_values_are_shown_as_the_source_has_them(tmp_path):
    write(
        tmp_path / "test_a.py",
        "DTYPES = [torch.float16, torch.bfloat16]\n"
        "@mark.parametrize('dtype', DTYPES)\n@mark.parametrize('n', range(9))\ndef test_x(): ...",
    )
    results = grid(lambda dtype, **_: dtype == "dtype1", n=range(9), dtype=("dtype0", "dtype1"))
    assert list_conditions(build_report(results), root=tmp_path) == [
        "test_x fails when dtype = torch.bfloat16: 9 of 9, and no other case"
    ]
