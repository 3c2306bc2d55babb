"""Files of one run that are merged: shards, copies, logs and version files."""

import shutil
from collections import Counter

import pytest

import xputriage
from tests.support import FIXTURES, junit, write
from tests.support import xputriage as run

REPLAY = FIXTURES / "replay/run"
BASIC = FIXTURES / "pytest/9.2/console/triton_basic.log"
RED, GREEN = junit({"test_x": "ValueError: x", "test_y": None}), junit({"test_x": None})
CRASHED = junit({"test_x": "worker 'gw0' crashed while running 'tests/test_a.py::test_x'"})
STACK = """Fatal Python error: Segmentation fault

Current thread 0x1:
  File "/r/test_a.py", line 3 in test_x
"""


def summarise(report):
    return report.totals, [(g.id, len(g.failures)) for g in report.groups], report.devices


def test_an_archive_beside_its_unpacked_files_counts_once(tmp_path):
    shutil.copytree(REPLAY, tmp_path / "run")
    shutil.make_archive(tmp_path / "run", "zip", REPLAY)
    assert summarise(xputriage.triage(tmp_path)) == summarise(xputriage.triage(REPLAY))


@pytest.mark.slow
def test_own_outputs_in_the_folder_do_not_count(tmp_path):
    shutil.copytree(REPLAY, tmp_path, dirs_exist_ok=True)
    outputs = [f"--output={tmp_path}/report.{e}" for e in ("json", "xml", "md", "txt", "csv")]
    assert run("triage", tmp_path, *outputs, "--export", tmp_path).returncode == 0
    assert summarise(xputriage.triage(tmp_path)) == summarise(xputriage.triage(REPLAY))


def test_devices_and_versions_come_from_the_nearest_files(tmp_path):
    write(tmp_path / "triton_version.txt", "3.7.0\n")
    for device, text in (("Arc A770", RED), ("Max 1100", GREEN)):
        write(tmp_path / device / "gpu.txt", f"{device}\r\n")
        write(tmp_path / device / "cmplr_version.txt", "/opt/intel/oneapi/compiler/2025.3")
        write(tmp_path / device / "mkl_version.txt", "Not Installed")
        write(tmp_path / device / "reports/language.xml", text)
    report = xputriage.triage(tmp_path, versions={"driver": "1146"})
    assert (report.totals.total, report.devices) == (3, ("Arc A770", "Max 1100"))
    assert [failure.device for failure in report.failures()] == ["Arc A770"]
    assert report.suites[0].versions == {"compiler": "2025.3", "triton": "3.7.0", "driver": "1146"}
    assert xputriage.triage(REPLAY / "intel.xml").devices == ("Arc A770 (replay)",)
    assert xputriage.triage(REPLAY / "intel.xml", device="B580").devices == ("B580",)


def test_one_suite_in_two_folders(tmp_path):
    write(tmp_path / "a/run.xml", RED)
    write(tmp_path / "b/run.xml", junit({"test_z": None}))
    assert [suite.folder for suite in xputriage.triage(tmp_path).suites] == [""]
    write(tmp_path / "b/run.xml", GREEN)
    report = xputriage.triage(tmp_path)
    assert [(s.folder, s.totals.failed) for s in report.suites] == [("a", 1), ("b", 0)]


def test_a_log_of_another_run_is_not_joined(tmp_path):
    write(tmp_path / "linux.xml", GREEN)
    write(tmp_path / "windows.log", "FAILED tests/test_a.py::test_x - ValueError: x\n")
    assert [s.totals.failed for s in xputriage.triage(tmp_path).suites] == [0, 1]


def test_a_separate_error_log_explains_a_crashed_worker(tmp_path):
    write(tmp_path / "op_ut.xml", CRASHED)
    write(tmp_path / "op_ut/op_ut_test_error.log", STACK)
    [group] = xputriage.triage(tmp_path).groups
    assert "Segmentation fault" in group.evidence
    assert [failure.id for failure in group.failures] == ["tests/test_a.py::test_x"]


def test_a_crash_that_no_report_has_is_a_failure(tmp_path):
    write(tmp_path / "op_ut.xml", junit({"test_other": None}))
    write(tmp_path / "op_ut/op_ut_test_error.log", STACK)
    report = xputriage.triage(tmp_path)
    assert [failure.id for failure in report.failures()] == ["(process) in test_x"]
    assert report.problems


@pytest.mark.parametrize("extension", ["xml", "json"])
def test_an_own_report_of_another_shard_counts(tmp_path, extension):
    shard = tmp_path / f"shard.{extension}"
    xputriage.save(xputriage.triage(write(tmp_path / "a/run.xml", RED)), shard)
    other = write(tmp_path / "b/run.xml", junit({"test_z": None}))
    report = xputriage.triage(shard, other, expect_tests={"run": 3})
    assert (report.verdict, report.totals.total, report.problems) == ("fail", 3, ())


def test_an_old_output_does_not_bring_back_a_fixed_failure(tmp_path):
    write(tmp_path / "run.xml", RED)
    xputriage.save(xputriage.triage(tmp_path), tmp_path / "out.json")
    write(tmp_path / "run.xml", GREEN)
    report = xputriage.triage(tmp_path)
    assert (report.verdict, len(report.warnings)) == ("pass", 1)


CARDS = ("a770", "b580", "pvc")
MODELS = "dev,name,batch_size,accuracy\nxpu,resnet50,4,fail_accuracy\n"


def write_report_and_log(folder):
    write(folder / "run.log", BASIC.read_text("utf-8"))
    shutil.copy(FIXTURES / "pytest/9.2/triton/basic.xml", folder / "run.xml")


def write_saved_report(folder):
    folder.mkdir(parents=True)
    xputriage.save(xputriage.triage(FIXTURES / "h100/dot.xml"), folder / "report.json")


def count_by_platform(report):
    assert not report.problems
    counts = Counter()
    for group in report.groups:
        counts.update({platform.device: platform.failed_alike for platform in group.platforms})
    return counts


@pytest.mark.parametrize(
    "fill",
    [
        lambda folder: write(folder / "dot.xml", (FIXTURES / "h100/dot.xml").read_text("utf-8")),
        lambda folder: write(folder / "ut/run.log", BASIC.read_text("utf-8")),
        lambda folder: write(folder / "inductor_timm_float32_inference_xpu_accuracy.csv", MODELS),
        write_report_and_log,
        write_saved_report,
    ],
    ids=["xml", "log", "csv", "xml-and-log", "json"],
)
def test_identical_files_in_sibling_folders_count_for_each(tmp_path, fill):
    for card in CARDS:
        fill(tmp_path / card)
    failures = xputriage.triage(tmp_path / "pvc").statuses.total()
    assert failures
    assert count_by_platform(xputriage.triage(tmp_path)) == dict.fromkeys(CARDS, failures)
    for card in CARDS:
        shutil.make_archive(tmp_path / card, "zip", tmp_path / card)
    assert xputriage.triage(tmp_path).statuses.total() == 3 * failures
    assert xputriage.triage(tmp_path / "*.zip").statuses.total() == 3 * failures


def test_a_suite_that_one_folder_has_is_on_that_folders_platform(tmp_path):
    write(tmp_path / "linux/a770/ut/run.xml", RED)
    write(tmp_path / "linux/b580/ut/run.xml", GREEN)
    write(tmp_path / "windows/b580/ut/run.xml", GREEN)
    write(tmp_path / "linux/b580/e2e/models.xml", junit({"test_z": "KeyError: 'z'"}))
    wanted = {"linux/a770": 1, "linux/b580": 1, "windows/b580": 0}
    assert dict(count_by_platform(xputriage.triage(tmp_path))) == wanted
