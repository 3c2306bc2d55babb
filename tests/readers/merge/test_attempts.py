"""Several attempts of one job in a folder."""

import shutil

import pytest

from tests.readers.logs.consoles import session
from tests.support import junit, run_pytest, write, xputriage
from xputriage import triage

pytestmark = pytest.mark.slow

ARTIFACT = "Inductor-XPU-UT-Data-77-op_ut-123-{}"
REPORT = "op_ut_with_all.test_ops_xpu.xml"
RED = junit({"test_a": None, "test_b": "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST"})
GREEN = junit({"test_a": None, "test_b": None})
CUT = GREEN.removesuffix("</testsuite></testsuites>")
SUITE = """
import os, pytest

def test_a(): pass
def test_b():
    if os.environ.get("DIES"):
        os.abort()
def test_c(): pass
"""


def triage_attempts(folder, *reports, name=ARTIFACT):
    for number, report in enumerate(reports, 1):
        write(folder / name.format(number) / REPORT, report)
    return triage(folder)


def test_the_latest_stands_and_the_other_is_named(tmp_path):
    report = triage_attempts(tmp_path, RED, GREEN)
    assert (report.totals.total, report.totals.flaky) == (2, 1)
    done = xputriage("triage", ".", "--gate", "--expect-tests", "op_ut=2", cwd=tmp_path)
    assert done.returncode == 0
    assert f"{ARTIFACT.format(1)}: Superseded by attempt 2" in done.stderr
    assert "It had 1 failure" in done.stderr


@pytest.mark.parametrize("name", [ARTIFACT + "-dpclang", "unit-attempt{}-bmg", "Attempt_{}"])
def test_attempts_are_ordered_by_their_numbers(tmp_path, name):
    assert triage_attempts(tmp_path, *[RED] * 9, GREEN, name=name).verdict == "pass"
    report = triage_attempts(tmp_path, *[GREEN] * 9, RED, name=name)
    assert (report.verdict, report.totals.total) == ("fail", 2)


@pytest.mark.parametrize(
    "name",
    [
        "2026-12-0{}",
        "reports-17000000123-{}",
        "py-3-1{}",
        "reattempt{}",
        "Inductor-XPU-UT-Data-77-op_ut-12{0}-{0}",
        "card-{0}/attempt{0}",
    ],
)
def test_other_numbers_are_no_attempts(tmp_path, name):
    assert triage_attempts(tmp_path, RED, GREEN, name=name).verdict == "fail"


@pytest.mark.parametrize(
    ("later", "why"),
    [
        (CUT, "lacks results"),
        ("", "lacks results"),
        (junit({"test_a": None}), "1 test fewer"),
        (junit({"test_b": None}), "1 test fewer"),
        (junit({"test_a": None, "test_b": "skip"}), "did not run tests/test_a.py::test_b"),
        (junit({"test_a": None, "test_c": None}), "did not run tests/test_a.py::test_b"),
    ],
)
def test_a_partial_or_broken_attempt_hides_nothing(tmp_path, later, why):
    report = triage_attempts(tmp_path, RED, later)
    assert [failure.test.name for failure in report.failures()] == ["test_b"]
    assert report.warnings[0].kind == "retried"
    assert why in report.warnings[0].message


def test_a_pass_on_another_card_hides_nothing(tmp_path):
    for number, card in enumerate(("Arc B580", "Max 1550"), 1):
        write(tmp_path / ARTIFACT.format(number) / "gpu.txt", card)
    assert triage_attempts(tmp_path, RED, GREEN).verdict == "fail"


def test_a_whole_attempt_replaces_broken_ones_but_not_a_later_one(tmp_path):
    damaged = write(tmp_path / f"{ARTIFACT.format(2)}.zip", "no archive")
    assert triage_attempts(tmp_path, RED, CUT, GREEN).verdict == "pass"
    damaged.unlink()
    assert triage_attempts(tmp_path, RED, GREEN, CUT).verdict == "incomplete"


def test_archives_and_saved_reports_are_attempts_too(tmp_path):
    triage_attempts(tmp_path / "raw", RED, GREEN)
    for number in (1, 2):
        name = ARTIFACT.format(number)
        shutil.make_archive(tmp_path / "zipped" / name, "zip", tmp_path / "raw" / name)
        (tmp_path / "saved" / name).mkdir(parents=True)
        xputriage("triage", f"raw/{name}", "-o", f"saved/{name}/triage.json", cwd=tmp_path)
    for kind in ("zipped", "saved"):
        report = triage(tmp_path / kind)
        assert (report.verdict, report.totals.total) == ("pass", 2)


@pytest.mark.parametrize(
    ("second", "verdict"), [(GREEN, "pass"), (junit({"test_a": None}), "fail")]
)
def test_a_summary_job_uploads_all_attempts_under_the_latests_name(tmp_path, second, verdict):
    triage_attempts(tmp_path / ARTIFACT.format(2), RED, second)
    assert triage_attempts(tmp_path, RED).verdict == verdict
    write(tmp_path / ARTIFACT.format(3) / REPORT, GREEN)
    report = triage(tmp_path)
    assert (report.verdict, report.totals.total) == ("pass", 2)


def test_the_attempt_that_stands_is_merged_with_files_in_other_folders(tmp_path):
    for number, outcome in enumerate(("FAILED", "PASSED"), 1):
        lines = f"tests/test_a.py::test_a PASSED\ntests/test_a.py::test_b {outcome}"
        closing = "1 failed, 1 passed in 1.0s" if outcome == "FAILED" else "2 passed in 2.0s"
        log = session(lines, closing=closing).replace("9 items", "2 items")
        write(tmp_path / f"logs-attempt{number}/job.log", log)
    report = triage_attempts(tmp_path, RED, GREEN, name="reports-attempt{}")
    assert (report.verdict, report.totals.total) == ("pass", 2)


@pytest.mark.parametrize("recording", [(), ("--xputriage=journal",)])
def test_a_real_crash_is_superseded_by_a_whole_run_only(tmp_path, recording):
    for name, dies in (("crash", "1"), ("whole", "")):
        folder = write(tmp_path / name / "test_a.py", SUITE).parent
        done = run_pytest(folder, "-v", "--junitxml=unit.xml", *recording, env={"DIES": dies})
        write(folder / "console.log", done.stdout)
    for order, verdict in ((("crash", "whole"), "pass"), (("whole", "crash"), "fail")):
        for number, name in enumerate(order, 1):
            shutil.copytree(tmp_path / name, tmp_path / verdict / f"attempt{number}")
        assert triage(tmp_path / verdict).verdict == verdict


def judge_two_attempts(folder, first, second, **options):
    for number, files in enumerate((first, second), 1):
        for name, text in files.items():
            write(folder / f"attempt{number}" / name, text)
    return triage(folder, **options).verdict


@pytest.mark.parametrize("options", [{}, {"commit": "bbb2222"}])
@pytest.mark.parametrize("file", ["triton_commit_id.txt", "tests_commit_id.txt"])
@pytest.mark.parametrize(("commit", "verdict"), [("bbb2222", "fail"), ("aaa1111ffff", "pass")])
def test_an_attempt_supersedes_only_at_the_same_commit(tmp_path, options, file, commit, verdict):
    first, second = {"a.xml": RED, file: "aaa1111"}, {"a.xml": GREEN, file: commit}
    assert judge_two_attempts(tmp_path, first, second, **options) == verdict


OTHER = junit({"test_c": None}, "tests.test_c")


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ({"b.xml": ""}, {}, "incomplete"),
        ({"b.xml": ""}, {"c.xml": OTHER}, "incomplete"),
        ({"b.xml": ""}, {"b.xml": OTHER}, "pass"),
        ({"b.zip": "cut"}, {}, "incomplete"),
        ({"b.zip": "cut"}, {"b/c.xml": OTHER}, "pass"),
        ({"b.missing": "expired"}, {}, "incomplete"),
        ({"b-1.xml": ""}, {"b-2.xml": OTHER}, "incomplete"),
        ({"b-5f3a9c01d2e4.xml": ""}, {"b-77b0c1aa93fe.xml": OTHER}, "pass"),
        ({"x/b.xml": OTHER, "y/b.xml": ""}, {"x/b.xml": OTHER}, "incomplete"),
        ({"x/b.xml": GREEN, "y/b.xml": RED}, {"x/b.xml": GREEN}, "fail"),
        ({"x/b.xml": GREEN, "y/b.xml": RED}, {"x/b.xml": GREEN, "y/b.xml": GREEN}, "pass"),
        ({"fp16.xml": RED}, {"bf16.xml": GREEN}, "fail"),
        ({"b-1767225600.xml": RED}, {"b-1767229200.xml": GREEN}, "pass"),
    ],
)
def test_an_attempt_supersedes_only_what_it_ran_again(tmp_path, first, second, verdict):
    rest = {"a.xml": junit({"test_z": None}, "tests.test_z")}
    assert judge_two_attempts(tmp_path, first | rest, second | rest) == verdict
