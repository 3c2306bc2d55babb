import random
from itertools import product

import pytest

from tests.parameters.grids import build_report, list_conditions
from tests.support import FIXTURES, write

FUNCTIONS = ("compare_cpu", "out", "python_ref", "noncontiguous_samples")
OPS = ("abs", "add", "addmm", "bmm", "cat", "index_add", "nn_functional_gelu", "sort", "topk")
DTYPES = ("bfloat16", "complex64", "float16", "float32", "float64", "int8")
ATTENTION = """
class TestSDPACudaOnly:
    @parametrize("batch_size", [1, 8])
    @parametrize("seq_len_q", [256, 1024])
    @parametrize("seq_len_k", [256, 1024])
    @parametrize("head_dim", [32, 64])
    @parametrize("is_causal", [True, False])
    @parametrize("dropout_p", [0.0, 0.22])
    @parametrize("dtype", [torch.float16])
    @parametrize("scale", [None, "l1"])
    @parametrize("fused_kernel", KERNELS)
    def test_graph(self): ...
"""


def operator_tests(fails):
    return {
        f"test_ops.py::TestCommonXPU::test_{f}_{op}_xpu_{dtype}": (
            "bug" if fails(f, op, dtype) else "passed"
        )
        for f, op, dtype in product(FUNCTIONS, OPS, DTYPES)
    }


@pytest.mark.parametrize(
    ("fails", "lines"),
    [
        (
            lambda f, op, dtype: (f, op) == ("out", "add") and "16" in dtype,
            ["test_out_add fails when dtype = bfloat16 or float16: 2 of 2, and no other case"],
        ),
        (
            lambda f, op, dtype: dtype == "float64",
            ["test_* in TestCommonXPU fails when dtype = float64: 36 of 36, and no other case"],
        ),
        (
            lambda f, op, dtype: op == "nn_functional_gelu",
            ["test_*_nn_functional_gelu in TestCommonXPU fails in all 24 cases that ran"],
        ),
        (
            lambda f, op, dtype: f == "compare_cpu" and "mm" in op and "float" in dtype,
            [
                "test_compare_cpu_* in TestCommonXPU fails when * in (addmm, bmm) and "
                "dtype is a floating-point type: 8 of 8, and no other case"
            ],
        ),
        (
            lambda f, op, dtype: op == "sort" or (op, dtype) == ("topk", "int8"),
            [
                "test_*_sort in TestCommonXPU fails in all 24 cases that ran",
                "test_*_topk in TestCommonXPU fails when dtype = int8: 4 of 4, and no other case",
            ],
        ),
    ],
)
def test_operators_and_dtypes(fails, lines):
    assert list_conditions(build_report(operator_tests(fails))) == lines


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3])
def test_random_operator_failures_are_no_pattern(rate):
    chance = random.Random(0).random
    reports = (build_report(operator_tests(lambda *_: chance() < rate)) for _ in range(100))
    assert sum(bool(list_conditions(report)) for report in reports if report.groups) <= 1


def attention_tests(fails):
    results = {}
    for b, q, k, d, c, p, scale in product(
        (1, 8), (256, 1024), (256, 1024), (32, 64), (True, False), ("0_0", "0_22"), ("0", "_l1")
    ):
        name = (
            f"test_graph_batch_size_{b}_seq_len_q_{q}_seq_len_k_{k}_head_dim_{d}_is_causal_{c}"
            f"_dropout_p_{p}_float16_scale{scale}_fused_kernel0_xpu_float16"
        )
        results[f"test_sdpa.py::TestSDPACudaOnlyXPU::{name}"] = "bug" if fails(name) else "passed"
    return results


@pytest.mark.parametrize(
    ("parts", "unnamed", "named"),
    [
        (("q_256", "p_0_22"), *["seq_len_q = 256 and dropout_p = 0.22"] * 2),
        (
            ("size_8", "scale0"),
            "...batch_size = 8 and the name has scale0",
            "batch_size = 8 and scale = None",
        ),
    ],
)
def test_parameters_inside_the_name(tmp_path, parts, unnamed, named):
    write(tmp_path / "test_sdpa.py", ATTENTION)
    report = build_report(attention_tests(lambda name: all(part in name for part in parts)))
    counts = "32 of 32, and no other case"
    assert list_conditions(report) == [f"test_graph_batch_size_* fails when {unnamed}: {counts}"]
    assert list_conditions(report, root=tmp_path) == [f"test_graph fails when {named}: {counts}"]


def test_the_sycl_graph_failures_differ_from_another_by_their_head_size():
    ids = (FIXTURES / "sycl-graph/failed-tests.txt").read_text().split()
    assert all("_head_dim_64_" in i and "_dropout_p_0_0_" in i and "xpu_float16" in i for i in ids)
    results = dict.fromkeys(ids, "bug") | {ids[0].replace("head_dim_64", "head_dim_32"): "other"}
    assert list_conditions(build_report(results, failures_only=True)) == [
        "test_fused_attention_vs_math_ref_grads_cudagraph_batch_size_* failures all have "
        "head_dim = 64"
    ]
