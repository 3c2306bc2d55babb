import gzip
import shutil
import zipfile

import pytest

import xputriage
from tests.support import FIXTURES, junit, triage_json, write
from tests.support import xputriage as run

REPLAY = FIXTURES / "replay/run"
RED, GREEN = junit({"test_x": "ValueError: x", "test_y": None}), junit({"test_x": None})
CRASHED = junit({"test_x": "worker 'gw0' crashed while running 'tests/test_a.py::test_x'"})
STACK = """Fatal Python error: Segmentation fault

Current thread 0x1:
  File "/r/test_a.py", line 3 in test_x
"""


def summary(report):
    return report.totals, [(g.id, len(g.failures)) for g in report.groups], report.devices


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar", "bztar"])
def test_an_archive_reads_as_its_folder(tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "run", kind, REPLAY)
    assert summary(xputriage.triage(archive)) == summary(xputriage.triage(REPLAY))


def test_nested_archives_and_gzip(tmp_path):
    inner = shutil.make_archive(tmp_path / "inner", "zip", REPLAY)
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as outer:
        outer.write(inner, "inner.zip")
        outer.writestr("more.xml.gz", gzip.compress(RED.encode()))
    report = xputriage.triage(tmp_path / "outer.zip")
    assert [suite.name for suite in report.suites] == ["intel", "language", "more", "op_ut"]


def test_an_archive_beside_its_unpacked_files_counts_once(tmp_path):
    shutil.copytree(REPLAY, tmp_path / "run")
    shutil.make_archive(tmp_path / "run", "zip", REPLAY)
    assert summary(xputriage.triage(tmp_path)) == summary(xputriage.triage(REPLAY))


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_cut_archive_gives_what_it_has(tmp_path, kind):
    archive = tmp_path / shutil.make_archive(tmp_path / "run", kind, REPLAY)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size * 2 // 3])
    report = xputriage.triage(archive)
    assert report.groups
    assert any("unpacked whole" in problem.message for problem in report.problems)


def test_formats_are_told_by_content(tmp_path):
    write(tmp_path / "report.txt", RED)
    (tmp_path / "packed.log").write_bytes(gzip.compress(RED.encode()))
    assert xputriage.triage(tmp_path).totals.failed == 2
    assert triage_json("-", stdin=RED)["totals"]["failed"] == 1


def test_wildcards_are_expanded_without_a_shell():
    assert xputriage.triage(f"{REPLAY}/l*.xml").totals.total == 320


def test_unrelated_files_are_passed_over_quietly(tmp_path):
    write(tmp_path / "run.xml", GREEN)
    write(tmp_path / "coverage.xml", '<?xml version="1.0"?><coverage lines="1"/>')
    write(tmp_path / "notes.md", "FAILED test_a.py::test_b - an old one")
    write(tmp_path / "build.log", "ERROR: pip's resolver could not find setup.py\nOK\n")
    write(tmp_path / "run_test_error.log", "")
    write(tmp_path / "data.json", '{"schema_version": 3}')
    (tmp_path / "core.bin").write_bytes(bytes(range(256)))
    report = xputriage.triage(tmp_path)
    assert (report.verdict, report.warnings, len(report.sources)) == ("pass", (), 1)


@pytest.mark.parametrize("content", ["", "\0" * 100, "<?xml version", "<html>502</html>"])
def test_a_ruined_report_in_a_folder_is_missing_data(tmp_path, content):
    write(tmp_path / "run.xml", GREEN)
    write(tmp_path / "ruined.xml", content)
    assert xputriage.triage(tmp_path).verdict == "incomplete"


@pytest.mark.slow
def test_own_outputs_in_the_folder_do_not_count(tmp_path):
    shutil.copytree(REPLAY, tmp_path, dirs_exist_ok=True)
    outputs = [f"--output={tmp_path}/report.{e}" for e in ("json", "xml", "md", "txt", "csv")]
    assert run("triage", tmp_path, *outputs, "--export", tmp_path).returncode == 0
    assert summary(xputriage.triage(tmp_path)) == summary(xputriage.triage(REPLAY))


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


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a770/test_dot.log", "replay/run/language.xml", "saved"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(tmp_path, name, encoding):
    original = FIXTURES / name
    if name == "saved":
        xputriage.save(xputriage.triage(REPLAY), original := tmp_path / "saved.json")
    text = original.read_text(encoding="utf-8").replace("\n", "\r\n")
    copy = write(tmp_path / "Résultats de nuit" / original.name, "")
    copy.write_bytes(text.encode(encoding))
    assert summary(xputriage.triage(copy))[:2] == summary(xputriage.triage(original))[:2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("shard.zip", ""),
        ("shard.zip", '{"message": "Not Found"}'),
        ("shard.xml.gz", ""),
        ("shard.xml.xz", "\xfd7zXZ cut"),
        ("shard.xml.bz2", "BZh cut"),
        ("shard.json", '{\n  "schema_'),
    ],
)
def test_a_ruined_download_is_missing_data(tmp_path, name, content):
    write(tmp_path / "run.xml", GREEN)
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    assert xputriage.triage(tmp_path).verdict == "incomplete"


def test_a_named_folder_or_archive_must_hold_results(tmp_path):
    green = write(tmp_path / "one/run.xml", GREEN)
    write(tmp_path / "two/gpu.txt", "Arc A770")
    archive = shutil.make_archive(tmp_path / "two", "zip", tmp_path / "two")
    assert xputriage.triage(green.parent, green).verdict == "pass"
    assert xputriage.triage(green, tmp_path / "two").verdict == "incomplete"
    assert xputriage.triage(green, archive).verdict == "incomplete"


def test_reports_in_hidden_folders_count(tmp_path):
    write(tmp_path / ".tox/a.xml", RED)
    write(tmp_path / ".github-reports/b.xml", RED)
    assert xputriage.triage(tmp_path).totals.failed == 2


@pytest.mark.slow
def test_an_input_is_never_written_over(tmp_path):
    path = write(tmp_path / "junit.xml", RED)
    done = run("triage", tmp_path, "-o", path)
    assert (done.returncode, path.read_text()) == (2, RED)
    assert "would write over this input" in done.stderr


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
