"""Archives: whole, nested, cut, or no archives at all."""

import gzip
import shutil
import zipfile

import pytest

import xputriage
from tests.support import FIXTURES, junit, write

REPLAY = FIXTURES / "replay/run"
RED, GREEN = junit({"test_x": "ValueError: x", "test_y": None}), junit({"test_x": None})


def summarise(report):
    return report.totals, [(g.id, len(g.failures)) for g in report.groups], report.devices


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar", "bztar"])
def test_an_archive_reads_as_its_folder(tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "run", kind, REPLAY)
    assert summarise(xputriage.triage(archive)) == summarise(xputriage.triage(REPLAY))


def test_nested_archives_and_gzip(tmp_path):
    inner = shutil.make_archive(tmp_path / "inner", "zip", REPLAY)
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as outer:
        outer.write(inner, "inner.zip")
        outer.writestr("more.xml.gz", gzip.compress(RED.encode()))
    report = xputriage.triage(tmp_path / "outer.zip")
    assert [suite.name for suite in report.suites] == ["intel", "language", "more", "op_ut"]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_cut_archive_gives_what_it_has(tmp_path, kind):
    archive = tmp_path / shutil.make_archive(tmp_path / "run", kind, REPLAY)
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size * 2 // 3])
    report = xputriage.triage(archive)
    assert report.groups
    assert any(problem.kind == "damaged" for problem in report.problems)


def test_a_cut_gzip_file_gives_all_that_comes_before_the_cut(tmp_path):
    # Only the checksum at its end is lost.
    (tmp_path / "run.xml.gz").write_bytes(gzip.compress(RED.encode())[:-4])
    report = xputriage.triage(tmp_path)
    assert (report.totals.total, report.totals.failed) == (2, 1)
    assert [problem.kind for problem in report.problems] == ["damaged"]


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
