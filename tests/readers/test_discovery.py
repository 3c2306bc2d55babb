"""Which files of a folder are read, and which must never be written over."""

import gzip
import shutil

import pytest

import xputriage
from tests.support import FIXTURES, junit, triage_json, write
from tests.support import xputriage as run

REPLAY = FIXTURES / "replay/run"
RED, GREEN = junit({"test_x": "ValueError: x", "test_y": None}), junit({"test_x": None})


def summarise(report):
    return report.totals, [(g.id, len(g.failures)) for g in report.groups], report.devices


def test_formats_are_told_by_content(tmp_path):
    write(tmp_path / "report.txt", RED)
    (tmp_path / "packed.log").write_bytes(gzip.compress(RED.encode()))
    assert xputriage.triage(tmp_path).totals.failed == 2
    assert triage_json("-", stdin=RED)["totals"]["failed"] == 1


def test_wildcards_are_expanded_without_a_shell():
    assert xputriage.triage(f"{REPLAY}/l*.xml").totals.total == 320


def test_unrelated_files_are_ignored(tmp_path):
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
@pytest.mark.parametrize("name", ["a770/test_dot.log", "replay/run/language.xml", "saved"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(tmp_path, name, encoding):
    original = FIXTURES / name
    if name == "saved":
        xputriage.save(xputriage.triage(REPLAY), original := tmp_path / "saved.json")
    text = original.read_text(encoding="utf-8").replace("\n", "\r\n")
    copy = write(tmp_path / "Résultats de nuit" / original.name, "")
    copy.write_bytes(text.encode(encoding))
    assert summarise(xputriage.triage(copy))[:2] == summarise(xputriage.triage(original))[:2]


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
