"""The kernel probe, with real Triton: in its interpreter, and on a GPU where there is one."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.recheck.helpers import needs, recheck_json
from tests.support import xputriage
from xputriage.recheck import spirv
from xputriage.recheck.kernel.bundle import copy_stages

SUITE = Path(__file__).with_name("kernel_suite")
INTERPRET = {"TRITON_INTERPRET": "1", "XPUTRIAGE_TEST_GPU": ""}
GPU = os.environ.get("XPUTRIAGE_TEST_GPU", "")
on_gpu = pytest.mark.skipif(not GPU, reason="needs a GPU; set XPUTRIAGE_TEST_GPU=xpu or cuda")


def run_suite(folder, python, tests, env):
    shutil.copytree(SUITE, folder, dirs_exist_ok=True)
    (folder / "suite.py").rename(folder / "test_kernels.py")
    command = [python, "-m", "pytest", "-k", tests]
    done = xputriage("run", "--out", "run", "--", *command, cwd=folder, env=env)
    assert done.returncode == 1, done.stderr


def recheck_suite(folder, python, tests, env, *options):
    """Return the kernel probe's result for each test, with no probe named."""
    run_suite(folder, python, tests, env)
    report = recheck_json("run", "--root", ".", "--python", python, *options, cwd=folder, env=env)
    results = [each for each in report["rechecks"] if each["probe"] == "kernel"]
    return {each["facts"]["test"].partition("::test_")[2]: each for each in results}


def locate(text):
    lines = (SUITE / "kernels.py").read_text().splitlines()
    (number,) = [at for at, line in enumerate(lines, 1) if text in line]
    return f"kernels.py:{number}"


def run_elsewhere(bundle, python, folder):
    copy = shutil.copytree(bundle, folder / "elsewhere")
    command = [python, "-E", "repro.py"]
    return subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False)


@pytest.mark.driver
def test_a_load_past_a_view_is_named_and_its_bundle_needs_no_project(tmp_path, cpu_torch):
    project = tmp_path / "project"
    results = recheck_suite(project, cpu_torch, "view or no_kernel", INTERPRET, "--bundle", "out")
    (result,) = results.values()
    facts = result["facts"]
    assert (result["outcome"], facts["verdict"]) == ("confirmed", "out-of-bounds")
    assert (facts["kernel"], facts["location"]) == ("sum_row", locate("# no mask"))
    assert "element 12 of `row`" in result["detail"]
    assert result["device"] == "CPU (Triton's interpreter)"
    assert facts["reproduced"] == 3

    bundle = project / result["bundle"]
    done = run_elsewhere(bundle, cpu_torch, tmp_path)
    assert (done.returncode, done.stdout.split()[-1]) == (1, "row[12]")
    report = (bundle / "report.md").read_text()
    assert all(field in report for field in ("GPU model", "Reproduction rate", "uname -r"))


@pytest.mark.driver
def test_a_kernel_that_kills_its_process_a_race_and_wrong_logic(tmp_path, cpu_torch):
    results = recheck_suite(tmp_path, cpu_torch, "far_away or share or logic", INTERPRET)
    answers = {
        test: (each["outcome"], *map(each["facts"].get, ("verdict", "kernel", "location")))
        for test, each in results.items()
    }
    assert answers == {
        "stores_far_away": ("confirmed", "out-of-bounds", "fill", locate("# wild")),
        "programs_share_an_element": ("confirmed", "race", "add_up", locate("def add_up")),
        # Its load out of bounds is discarded, and the later copy only repeats the test's input.
        "wrong_logic": ("refuted", "not-the-compiler", "halve_twice", locate("def halve_twice")),
    }


@pytest.mark.driver
def test_a_result_that_the_autotuner_spoiled_does_not_clear_the_compiler(tmp_path, cpu_torch):
    tests = "tuned or idempotent"
    results = recheck_suite(tmp_path, cpu_torch, tests, INTERPRET, "--probe", "kernel")
    # Their names are alike, and only their kernels keep these two causes apart.
    in_place, spoiled = results["tuned_in_place"], results["tuned_and_spoiled"]
    assert in_place["facts"]["verdict"] == "not-the-compiler"
    assert "restore_value" in in_place["advice"]
    assert (spoiled["outcome"], spoiled["facts"]["kernel"]) == ("inconclusive", "clear_odd")
    assert "autotuner" in spoiled["detail"]
    assert results["idempotent"]["facts"]["verdict"] == "not-the-compiler"


@pytest.mark.driver
def test_strided_views_and_a_bundle_that_cannot_be_written(tmp_path, cpu_torch):
    (tmp_path / "file").touch()
    options = ("--probe", "kernel", "--bundle", "file/out")
    results = recheck_suite(tmp_path, cpu_torch, "rows or transpose", INTERPRET, *options)
    between, whole = results["stores_between_rows"], results["fills_a_transpose"]
    assert between["facts"]["verdict"] == "out-of-bounds"
    assert between["facts"]["location"] == locate("# between rows")
    assert whole["facts"]["verdict"] == "not-the-compiler"
    assert not whole.get("bundle")
    assert "file/out" in whole["detail"].replace(os.sep, "/")


@pytest.mark.driver
def test_our_interpreter_computes_what_tritons_own_cannot(tmp_path, cpu_torch):
    """bfloat16, libdevice, a loop variable's `.to`, `and` of blocks, and a function as argument."""
    run_suite(tmp_path, cpu_torch, "bfloat16", INTERPRET)
    options = ("--root", ".", "--python", cpu_torch, "--probe", "kernel", "--bundle", "out")
    (result,) = recheck_json("run", *options, cwd=tmp_path, env=INTERPRET)["rechecks"]
    assert result["outcome"] == "inconclusive"
    script = """
from pathlib import Path
import torch
from support.interpreter import interpret
from support.replay import SavedLaunch
launch = SavedLaunch(Path.cwd())
(_, target), found = interpret(launch, "", 60)
x, y = launch.inputs[0].view(torch.bfloat16).view(2, 12)
expected = torch.tanh((x * y).float() * 2) + 0.5
torch.testing.assert_close(target.view(torch.bfloat16), expected.bfloat16(), atol=1e-6, rtol=0)
assert found == {"share": 1, "outside": []}
"""
    bundle = tmp_path / result["bundle"]
    subprocess.run([cpu_torch, "-c", script], cwd=bundle, env=os.environ | INTERPRET, check=True)


@pytest.mark.driver
@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_a_stopped_recheck_keeps_its_finished_results(tmp_path, cpu_torch):
    run_suite(tmp_path, cpu_torch, "no_kernel or logic", INTERPRET)
    command = [sys.executable, "-m", "xputriage", "recheck", "run", "--root", ".", "-o", "out.json"]
    command += ["--python", cpu_torch, "--probe", "kernel"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | INTERPRET, **pipes) as recheck:
        next(line for line in recheck.stderr if line.startswith("[2/2]"))
        recheck.terminate()
        recheck.communicate()
    assert recheck.returncode == 128 + signal.SIGTERM
    report = json.loads((tmp_path / "out.json").read_text())
    assert [each["group"] for each in report["rechecks"]] == [report["groups"][0]["id"]]


@pytest.mark.driver
@pytest.mark.parametrize("has_metadata", [True, False])
def test_intels_compiler_takes_the_bundles_ocloc_lines(tmp_path, has_metadata):
    needs(shutil.which("ocloc"), "ocloc")
    cache = tmp_path / "cache" / "HASH"
    cache.mkdir(parents=True)
    (cache / "probe.spv").write_bytes(spirv.build_module("plain"))
    if has_metadata:
        metadata = {"build_flags": " -cl-opt-disable", "target": {"arch": {"arch": "pvc"}}}
        (cache / "probe.json").write_text(json.dumps(metadata))
    lines = copy_stages(cache.parent, tmp_path / "ir", "0x56a0")
    assert len(lines) == 2
    assert all(("-cl-opt-disable" in line) == has_metadata for line in lines)
    for line in lines:
        done = subprocess.run(shlex.split(line), cwd=tmp_path, capture_output=True, check=True)
        assert b"Build succeeded" in done.stdout


def test_a_bundle_needs_the_kernel_probe():
    done = xputriage("recheck", SUITE, "--probe", "dot", "--bundle", "out")
    assert (done.returncode, "--probe kernel" in done.stderr) == (2, True)


@on_gpu
@pytest.mark.parametrize(
    ("test", "verdict"),
    [
        ("reads_past_a_view", "out-of-bounds"),
        ("stores_far_away", "out-of-bounds"),
        ("programs_share_an_element", "race"),
        ("large_tile", "too-large"),
        ("bfloat16", "not-the-compiler"),
        ("inductor", "not-the-compiler"),
        ("tensor_on_the_host", "not-the-compiler"),
    ],
)
def test_verdicts_on_a_gpu(tmp_path, test, verdict):
    project = tmp_path / "project"
    result = recheck_suite(project, sys.executable, test, {}, "--bundle", "out")[test]
    assert result["facts"]["verdict"] == verdict
    done = run_elsewhere(project / result["bundle"], sys.executable, tmp_path)
    assert (done.returncode != 0) == (result["outcome"] == "confirmed")
