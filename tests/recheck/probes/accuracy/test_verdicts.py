"""The probe on real PyTorch, on a CPU."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.recheck.helpers import failing_with, probe, rechecks
from tests.support import xputriage
from xputriage import triage
from xputriage.github.context import GitHubContext
from xputriage.github.issue_drafts import draft_issue

pytestmark = pytest.mark.driver
HERE = Path(__file__).parent
MISMATCH = "AssertionError: Tensor-likes are not close!"


@pytest.fixture(scope="module")
def folder(cpu_torch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("accuracy")
    shutil.copy(HERE / "kernels.py", folder)
    shutil.copy(HERE / "staged.py", folder / "test_staged.py")
    subprocess.run([cpu_torch, "-m", "pytest", "--junitxml=run.xml"], cwd=folder, check=False)
    options = ["--python", cpu_torch, "--probe", "accuracy", "-o", "report.json"]
    options += [f"--group={group.id}" for group in triage(folder / "run.xml").groups]
    done = xputriage("recheck", "run.xml", *options, cwd=folder, env={"AGAIN": "1"})
    assert done.returncode == 0, done.stderr
    return folder


def find_result(folder, test):
    results = json.loads((folder / "report.json").read_text())["rechecks"]
    (result,) = [r for r in results if f"::test_{test}" in " ".join(r["tests"])]
    return result


@pytest.mark.parametrize(
    ("test", "verdict", "outcome"),
    [
        ("op_ulp", "rounding", "refuted"),
        ("op_bad_row", "wrong", "confirmed"),
        ("op_late_bug", "wrong", "confirmed"),
        ("op_race", "varies", "confirmed"),
        ("op_tf32", "undecided", "inconclusive"),
        ("op_bad_reference", "undecided", "inconclusive"),
        ("op_random", "undecided", "inconclusive"),
        ("op_argsort_cpu", "equally-valid", "refuted"),
        ("op_argsort_stable", "wrong", "confirmed"),
        ("op_argsort_repeated", "wrong", "confirmed"),
        ("dies", "undecided", "inconclusive"),
        ("mended", "passed", "inconclusive"),
        ("moving", "varies", "confirmed"),
        ("lost_updates", "varies", "confirmed"),
        ("unclear[masked", "differs", "inconclusive"),
        *((f"unclear[{how}", "undecided", "inconclusive") for how in ("three", "bound", "inputs")),
        ("slightly_off", "differs", "inconclusive"),
        *(
            (f"tile_edge[{how}", "differs", "confirmed")
            for how in ("assert_close", "numpy", "allclose", "eq")
        ),
    ],
)
def test_verdict(folder, test, verdict, outcome):
    result = find_result(folder, test)
    assert (result["facts"]["verdict"], result["outcome"]) == (verdict, outcome)
    assert bool(result["patch"]) == (verdict == "rounding")


def test_a_test_without_an_operator_is_told_where_it_differs(folder):
    assert "edge of each tile of 16 columns" in find_result(folder, "tile_edge[eq")["detail"]


@pytest.mark.parametrize(
    "how",
    ["helper", "nan", "inline", "zero", "steps", "cosine", "function", "slice", "fail", "numpy"],
)
def test_a_projects_own_comparison_gives_up_its_two_tensors(folder, how):
    result = find_result(folder, f"own[{how}")
    assert (result["outcome"], result["facts"]["place"]) == ("confirmed", "tile-edge")
    assert "sides" in result["facts"]


@pytest.mark.parametrize("kernel", ["bad_row", "late_bug"])
def test_the_script_fails_until_the_kernel_is_mended(folder, cpu_torch, tmp_path, kernel):
    (script,) = folder.glob(f"xputriage-scripts/op_{kernel}*.py")
    assert script.with_suffix(".pt").exists() == (kernel == "late_bug")
    for file in script.parent.glob(f"{script.stem}.*"):
        shutil.copy(file, tmp_path)
    shutil.copy(HERE / "kernels.py", tmp_path)
    command = [cpu_torch, "-B", tmp_path / script.name]
    assert "not close" in subprocess.run(command, capture_output=True, text=True).stderr
    (tmp_path / "kernels.py").write_text(f"from torch import exp as {kernel}")
    subprocess.run(command, check=True)


@pytest.mark.parametrize("name", ["terminal", "markdown", "csv", "junit"])
def test_a_tolerance_reaches_each_output(folder, name):
    assert (
        "torch.float32: tol(atol=0,"
        in xputriage("triage", folder / "report.json", "--format", name).stdout
    )


def test_an_issue_draft_has_the_script(folder):
    result, report = find_result(folder, "op_bad_row"), triage(folder / "report.json")
    (group,) = [group for group in report.groups if group.id == result["group"]]
    assert f"```python\n{result['script']}```" in draft_issue(report, group, GitHubContext()).body


def test_a_test_that_is_not_under_the_root_is_unavailable(tmp_path):
    (result,) = rechecks(failing_with(tmp_path, MISMATCH), "--root", tmp_path)
    assert (result["probe"], result["outcome"]) == ("accuracy", "unavailable")


def test_it_is_no_preflight_check():
    assert probe("accuracy")["outcome"] == "unavailable"


def test_the_benchmark_on_two_operators(cpu_torch):
    benchmark = HERE.parents[3] / "benchmarks" / "accuracy.py"
    subprocess.run([sys.executable, benchmark, cpu_torch, "cumsum", "softmax"], check=True)
