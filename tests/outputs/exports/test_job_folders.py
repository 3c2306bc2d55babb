"""The `_filtered.log` files, from which torch-xpu-ops' summary makes its bot's list."""

import pytest

from tests.builders import judge, together
from tests.outputs.exports.reports import CLASSNAME, run
from tests.support import junit, write, xputriage
from xputriage.outputs.exports import export

ARTIFACT = "Inductor-XPU-UT-Data-77-op_ut-123-{}"
FILTERED = "op_ut/failures_op_ut_filtered.log"


def filtered(folder):
    paths = folder.rglob("*_filtered.log")
    return {path.relative_to(folder).as_posix(): path.read_text().splitlines() for path in paths}


@pytest.mark.slow
def test_a_failing_run_leaves_the_list_in_its_jobs_folder_and_a_passing_one_removes_it(tmp_path):
    command = "triage", ".", "--gate", "--export", ".", "--expect-tests", "op_ut=2"
    for message, status in (("RuntimeError: boom", 1), (None, 0)):
        write(tmp_path / "op_ut_with_all.xml", junit({"test_a": None, "test_b": message}))
        assert xputriage(*command, cwd=tmp_path).returncode == status
        assert filtered(tmp_path) == ({FILTERED: ["op_ut,tests.test_a,test_b"]} if status else {})


@pytest.mark.slow
def test_a_job_that_left_no_report_has_a_new_failure(tmp_path):
    command = "triage", ".", "--gate", "--export", ".", "--expect-tests", "op_ut=2"
    assert xputriage(*command, cwd=tmp_path).returncode == 2
    assert filtered(tmp_path)[FILTERED][0].startswith("op_ut,xputriage.missing_results,")


def test_known_failures_are_left_out(tmp_path):
    report = run({"test_a": "failed", "test_b": "failed"})
    export(judge(report, f"Cases:\nop_ut,{CLASSNAME},test_a"), tmp_path)
    assert filtered(tmp_path) == {FILTERED: [f"op_ut,{CLASSNAME},test_b"]}


def test_a_job_of_several_suites_finds_every_failure_in_its_folder(tmp_path):
    (tmp_path / "basic").mkdir()
    export(together(run({"a": "failed"}, "op_extended"), run({"b": "failed"}, "stray")), tmp_path)
    found = filtered(tmp_path)
    assert found["basic/failures_op_extended_filtered.log"] == [f"op_extended,{CLASSNAME},a"]
    assert found["basic/failures_op_regression_filtered.log"] == [f"stray,{CLASSNAME},b"]


def test_the_distributed_jobs_reports_have_the_names_of_op_ut(tmp_path):
    (tmp_path / "xpu_distributed").mkdir()
    export(run({"a": "failed"}), tmp_path)
    assert filtered(tmp_path)["xpu_distributed/failures_xpu_distributed_filtered.log"]


def test_the_latest_attempts_folder_gets_the_list_and_none_keeps_an_old_one(tmp_path):
    first, tenth = ARTIFACT.format(9), ARTIFACT.format(10)
    for name in (first, tenth, f"{tenth}/{first}", f"{tenth}/{tenth}"):
        export(run({"old": "failed", "ok": "passed"}), tmp_path / name)
    export(run({"new": "failed"}), tmp_path)
    lines = [f"op_ut,{CLASSNAME},new"]
    assert filtered(tmp_path) == {FILTERED: lines, f"{tenth}/{tenth}/{FILTERED}": lines}
    assert {path.parent for path in tmp_path.rglob("*.csv")} == {tmp_path}
    assert not list(tmp_path.rglob("passed_*"))


def test_another_projects_export_makes_no_folder(tmp_path):
    export(run({"a": "failed"}, "language"), tmp_path)
    assert all(path.is_file() for path in tmp_path.iterdir())
