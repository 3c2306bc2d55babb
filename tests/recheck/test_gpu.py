"""On a real GPU: `XPUTRIAGE_TEST_GPU=cuda`, in a Python that has torch and triton."""

import os

import pytest

from tests.recheck.helpers import A770_LOG, probe, rechecks
from tests.support import FIXTURES

GPU = os.environ.get("XPUTRIAGE_TEST_GPU", "")
H100 = FIXTURES / "h100"
pytestmark = pytest.mark.skipif(not GPU, reason="needs a GPU; set XPUTRIAGE_TEST_GPU=xpu or cuda")


def test_the_device_works():
    assert {(r["outcome"], r["execution"]) for r in rechecks("--on", GPU)} == {("refuted", "ran")}


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8"])
def test_a_modest_tile_is_right(dtype):
    assert probe("dot", "--on", GPU, "--fact", f"dtype={dtype}")["outcome"] == "refuted"


@pytest.mark.skipif(GPU != "cuda", reason="the report is from an H100")
def test_the_recorded_overrun_is_confirmed_and_cured():
    results = rechecks(H100 / "dot.xml")
    (result,) = [r for r in results if r["outcome"] == "confirmed"]
    assert result["probe"] == "dot"
    assert "Required: 655360" in result["detail"]
    assert result["facts"]["working_tile"]


@pytest.mark.skipif(GPU != "cuda", reason="needs a GPU that is not Intel's")
def test_another_makers_gpu_refutes_nothing_about_an_a770():
    results = rechecks(A770_LOG, "--probe", "dot")
    assert {(r["outcome"], r["same_device"]) for r in results} == {("inconclusive", False)}


@pytest.mark.skipif(GPU != "cuda", reason="the report is from an H100")
def test_the_followers_of_a_wild_store_pass_alone():
    results = rechecks(H100 / "faults.xml", "--root", H100, "--rerun", "1")
    reruns = {r["facts"]["test"]: r["facts"] for r in results if r["probe"] == "rerun"}
    assert reruns["suite/test_faults.py::test_wild_store"]["result"] == "same-cause"
    (followers,) = [facts for test, facts in reruns.items() if "TestAfter" in test]
    assert (followers["result"], followers["tests"]) == ("passes-alone", 12)
