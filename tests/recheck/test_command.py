"""`xputriage recheck` on a machine with nothing installed."""

import os
import shutil
import sys
from dataclasses import replace

import pytest

from tests import builders
from tests.recheck.helpers import A770_LOG, OVERRUN, failing_with, probe, recheck_json, rechecks
from tests.support import REPO, run_pytest, triage_json, write, xputriage
from xputriage.model.report import PROBES, Recheck
from xputriage.outputs import FORMATS
from xputriage.recheck import Request
from xputriage.recheck.checks import CHECKS
from xputriage.recheck.schedule import list_open_questions

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def bare_machine(no_gpu, monkeypatch):
    monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", no_gpu["ZE_ENABLE_ALT_DRIVERS"])


def test_every_probe_has_a_check_and_a_row_in_the_docs():
    assert tuple(CHECKS) == PROBES
    record = (REPO / "docs/explanation/tested.md").read_text("utf-8")
    assert [name for name in PROBES if f"| `{name}` |" not in record] == []


def test_with_no_device_every_probe_says_what_to_install():
    results = rechecks(*[word for name in PROBES for word in ("--probe", name)])
    assert tuple(r["probe"] for r in results) == PROBES
    for result in results:
        assert (result["outcome"], result["group"], result["device"]) == ("unavailable", None, "")
        assert result["advice"]


def test_no_device_is_no_pass_at_the_preflight_gate():
    assert xputriage("recheck").returncode == 0
    assert xputriage("recheck", "--gate").returncode == 3


def test_only_the_rechecks_are_added_to_the_report():
    report = recheck_json(A770_LOG)
    assert report["rechecks"]
    assert {**report, "rechecks": []} == triage_json(A770_LOG)


def test_every_format_shows_the_result(tmp_path):
    files = [tmp_path / f"out{extension}" for _, extension in FORMATS.values()]
    done = xputriage("recheck", A770_LOG, *[word for file in files for word in ("-o", file)])
    assert done.returncode == 0, done.stderr
    assert [file.name for file in files if "unavailable" not in file.read_text("utf-8")] == []


def test_a_probe_that_fits_no_cause_runs_as_a_preflight():
    assert probe("fp64", A770_LOG)["group"] is None


def test_a_group_and_a_probe_can_be_paired():
    assert probe("fp64", A770_LOG, "--group", "resource-limit")["group"]


@pytest.mark.parametrize(
    ("device", "is_asked"),
    [
        ("Intel(R) Arc(TM) B580 Graphics", True),
        ("NVIDIA H100", True),
        ("CPU (Triton's interpreter)", False),
        ("a host where PyTorch sees no GPU", False),
        ("a host without PyTorch", False),
    ],
)
def test_only_a_recheck_on_a_gpu_asks_for_the_device_of_the_run(device, is_asked):
    report = builders.run(builders.suite({"test_a": builders.MEMORY}, device=""))
    recheck = Recheck("rerun", report.groups[0].id, device, "confirmed", "")
    questions = list_open_questions(replace(report, rechecks=(recheck,)), Request())
    assert bool(list(questions)) == is_asked


def test_a_run_with_nothing_to_recheck_says_so(tmp_path):
    done = xputriage("recheck", failing_with(tmp_path, "ValueError: plain"))
    assert done.returncode == 0
    assert "Nothing was re-checked" in done.stderr


@pytest.mark.parametrize("required", [0, 10**15, "9" * 400])
def test_an_absurd_size_in_a_report_is_not_tried(tmp_path, required):
    result = probe("shared-memory", failing_with(tmp_path, OVERRUN.format(required)))
    assert (result["outcome"], result["execution"]) == ("inconclusive", "nothing")


@pytest.mark.parametrize("extension", ["../frame", 'SPV_a" OpNop', "SPV_é", "7"])
def test_only_an_extensions_name_reaches_the_assembler(extension):
    assert "not the name" in probe("spirv-extension", "--fact", f"extension={extension}")["detail"]


def test_intels_runtimes_do_not_reach_cuda():
    assert probe("virtual-memory", "--on", "cuda")["advice"] == "Use --on xpu."


@pytest.mark.skipif(sys.platform == "win32", reason="needs /bin/true")
def test_a_program_that_is_no_python_blames_no_device():
    result = probe("device", "--python", shutil.which("true"))
    assert result["outcome"] == "unavailable"
    assert "did not start the probe" in result["detail"]


def test_a_torch_that_dies_on_import_blames_no_device(tmp_path):
    write(tmp_path / "torch.py", "import os\nprint('bad wheel')\nos._exit(7)\n")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    result = probe("device", "--on", "cuda", env={"PYTHONPATH": path})
    assert (result["outcome"], result["stderr"]) == ("inconclusive", "bad wheel")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--probe", "nonsense"], "shared-memory"),
        (["--on", "xpu:x"], "not a device"),
        (["--python", "no-such-python"], "no such program"),
        (["--fact", "colour=red"], "required"),
        (["--fact", "required"], "NAME=VALUE"),
        (["--rerun", "1"], "Give a PATH"),
        ([A770_LOG, "--rerun", "0"], "range"),
        ([A770_LOG, "--group", "nonsense"], "no cause 'nonsense'"),
        (["absent.xml"], "absent.xml"),
    ],
)
def test_wrong_usage(arguments, phrase):
    done = xputriage("recheck", *arguments)
    assert done.returncode == 2
    assert phrase in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(("required", "status"), [("", 0), ("1", 1)])
def test_ci_fails_a_skipped_driver_test(tmp_path, required, status):
    shutil.copy(REPO / "tests" / "recheck" / "conftest.py", tmp_path)
    source = "import pytest\n@pytest.mark.driver\ndef test_a(old_runtime): pass\n"
    write(tmp_path / "test_it.py", source)
    env = {
        "XPUTRIAGE_REQUIRE_DRIVER": required,
        "XPUTRIAGE_TEST_STACK": "",
        "PYTHONPATH": str(REPO),
    }
    done = run_pytest(tmp_path, "-ra", env=env)
    assert done.returncode == status
    assert "source .ci/intel-stack" in done.stdout
