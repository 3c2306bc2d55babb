"""The files that torch-xpu-ops' later CI jobs read."""

from pathlib import Path

import pytest
from hypothesis import given

from tests.builders import judge, together
from tests.outputs.reports import CLASSNAME, CUT_SHORT, ODD_TEXT, every_outcome, run
from tests.support import junit, write, xputriage
from xputriage.errors import XputriageError
from xputriage.model.report import Report
from xputriage.outputs import exports
from xputriage.outputs.exports import build_job_files, build_ut_logs, export

ARTIFACT = "Inductor-XPU-UT-Data-77-op_ut-123-{}"
FILTERED = "op_ut/failures_op_ut_filtered.log"


def export_and_read(report, folder):
    export(report, folder)
    return {
        path.name: path.read_bytes().decode().split("\n")[:-1]
        for path in folder.iterdir()
        if path.suffix != ".json" and path.is_file()
    }


def test_each_file_has_its_lines(tmp_path):
    rows = [
        f"| op_ut | {CLASSNAME} | test_failed | failed | RuntimeError: boom | XML |",
        f"| op_ut | {CLASSNAME} | test_error | error | RuntimeError: boom | XML |",
    ]
    assert export_and_read(every_outcome(), tmp_path / "new" / "folder") == {
        "failures_op_ut.log": [f"op_ut,{CLASSNAME},test_failed", f"op_ut,{CLASSNAME},test_error"],
        "passed_op_ut.log": [f"op_ut,{CLASSNAME},test_passed", f"op_ut,{CLASSNAME},test_flaky"],
        "category_op_ut.log": [
            *("Category: op_ut", "Test cases: 6", "Passed: 2"),
            *("Skipped: 2", "Failures: 1", "Errors: 1"),
        ],
        "ut_failure_list.csv": rows,
        "new_ut_failure_list.csv": rows,
    }


def test_a_list_with_no_lines_is_not_written(tmp_path):
    files = export_and_read(
        together(run({"a": "passed"}), run({"a": "skipped"}, "op_extended")), tmp_path
    )
    assert files.pop("ut_failure_list.csv") == []
    assert set(files) == {"passed_op_ut.log", "category_op_ut.log", "category_op_extended.log"}


def test_missing_results_are_a_failure_that_no_known_list_names(tmp_path):
    files = export_and_read(run({"a": "passed"}, problems=[CUT_SHORT]), tmp_path)
    assert files["failures_op_ut.log"] == ["op_ut,xputriage.missing_results,op_ut.xml"]
    assert "Errors: 1" in files["category_op_ut.log"]
    assert CUT_SHORT.message in files["ut_failure_list.csv"][0]
    assert files["new_ut_failure_list.csv"] == files["ut_failure_list.csv"]


def test_an_empty_run_has_a_failure_and_no_passes(tmp_path):
    files = export_and_read(Report(), tmp_path)
    assert files["failures_unknown.log"] == ["unknown,xputriage.missing_results,run"]
    assert not any(name.startswith("passed") for name in files)


def test_a_test_that_fails_on_one_device_is_not_listed_as_passed(tmp_path):
    both = together(run({"a": "passed", "b": "passed"}), run({"a": "failed"}, device="BMG"))
    assert export_and_read(both, tmp_path)["passed_op_ut.log"] == [f"op_ut,{CLASSNAME},b"]


def test_tests_that_share_a_line_have_it_once_and_only_if_none_failed(tmp_path):
    first = run({"a": "passed", "b[1  2]": "passed", "b[1 2]": "passed", "c[1  2]": "failed"})
    second = run({"a": "passed", "c[1 2]": "passed", "d[1,2]": "passed"}, device="BMG")
    third = run({"a": "passed", "d[1,2]": "failed", "e": "passed"}, device="PVC")
    lines = export_and_read(together(first, second, third), tmp_path)["passed_op_ut.log"]
    assert lines == [f"op_ut,{CLASSNAME},{name}" for name in ("a", "b[1 2]", "e")]


def test_an_export_replaces_an_earlier_one_and_nothing_else(tmp_path):
    others = {"passed_notes.log": "my notes", "failures_op_ut_filtered.log": "op_ut,a,b"}
    for name, line in others.items():
        (tmp_path / name).write_text(f"{line}\n")
    export(together(every_outcome(), every_outcome(suite="op_extended")), tmp_path)
    assert set(export_and_read(run({"a": "passed"}), tmp_path)) == {
        *others,
        *("passed_op_ut.log", "category_op_ut.log", "ut_failure_list.csv"),
    }


def test_an_export_that_stops_anywhere_leaves_no_list_of_passes(tmp_path, monkeypatch):
    export(every_outcome(), tmp_path)
    open_file, passes_seen = exports.open_atomically, []

    def watch_write(path):
        passes_seen.append((tmp_path / "passed_op_ut.log").exists())
        return open_file(path)

    monkeypatch.setattr(exports, "open_atomically", watch_write)
    export(every_outcome(), tmp_path)
    assert passes_seen == [False] * 7


def test_a_suite_name_cannot_leave_the_folder_or_clash_on_windows(tmp_path):
    names = ("../up", "A:b", "a?B")
    files = export_and_read(
        together(*(run({"t": "failed"}, name) for name in names)), tmp_path / "out"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len({name.lower() for name in files}) == len(files)
    assert sum(len(lines) for name, lines in files.items() if name.startswith("failures")) == 3


@given(ODD_TEXT, ODD_TEXT)
def test_any_failure_is_one_line_that_their_summary_job_can_find(name, message):
    report = run({f"test[{name}]": "failed"}, message=message)
    files = build_ut_logs(report)
    assert len("".join(files["failures_op_ut.log"]).splitlines()) == 1
    (job_file,) = build_job_files(report, Path(__file__).parent).values()
    (line,) = "".join(job_file).splitlines()
    (row,) = "".join(files["ut_failure_list.csv"]).splitlines()
    _, classname, test = line.split(",", 2)
    _, found, rest = row.partition(f"| {classname} | {test} |")
    assert found
    assert rest.count("|") == 3
    assert "---" not in row


def test_a_message_stays_text_in_their_comment():
    message = "ValueError: `@team` see <img src=x> [here](https://example.com)"
    (row,) = build_ut_logs(run({"a": "failed"}, message=message))["ut_failure_list.csv"]
    assert "| `ValueError: '@team' see <img src=x> [here](https://example.com)` |" in row


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(XputriageError, match="Export to a folder"):
        export(every_outcome(), tmp_path / "file")
    assert (tmp_path / "file").read_text() == "kept"


def read_filtered_logs(folder):
    """Return the lists from which torch-xpu-ops' summary makes its bot's list."""
    paths = folder.rglob("*_filtered.log")
    return {path.relative_to(folder).as_posix(): path.read_text().splitlines() for path in paths}


@pytest.mark.slow
def test_a_failing_run_leaves_the_list_in_its_jobs_folder_and_a_passing_one_removes_it(tmp_path):
    command = "triage", ".", "--gate", "--export", ".", "--expect-tests", "op_ut=2"
    for message, status in (("RuntimeError: boom", 1), (None, 0)):
        write(tmp_path / "op_ut_with_all.xml", junit({"test_a": None, "test_b": message}))
        assert xputriage(*command, cwd=tmp_path).returncode == status
        assert read_filtered_logs(tmp_path) == (
            {FILTERED: ["op_ut,tests.test_a,test_b"]} if status else {}
        )


@pytest.mark.slow
def test_a_job_that_left_no_report_has_a_new_failure(tmp_path):
    command = "triage", ".", "--gate", "--export", ".", "--expect-tests", "op_ut=2"
    assert xputriage(*command, cwd=tmp_path).returncode == 2
    assert read_filtered_logs(tmp_path)[FILTERED][0].startswith("op_ut,xputriage.missing_results,")


def test_known_failures_are_left_out(tmp_path):
    report = run({"test_a": "failed", "test_b": "failed"})
    export(judge(report, f"Cases:\nop_ut,{CLASSNAME},test_a"), tmp_path)
    assert read_filtered_logs(tmp_path) == {FILTERED: [f"op_ut,{CLASSNAME},test_b"]}


def test_a_job_of_several_suites_finds_every_failure_in_its_folder(tmp_path):
    (tmp_path / "basic").mkdir()
    export(together(run({"a": "failed"}, "op_extended"), run({"b": "failed"}, "stray")), tmp_path)
    found = read_filtered_logs(tmp_path)
    assert found["basic/failures_op_extended_filtered.log"] == [f"op_extended,{CLASSNAME},a"]
    assert found["basic/failures_op_regression_filtered.log"] == [f"stray,{CLASSNAME},b"]


def test_the_distributed_jobs_reports_have_the_names_of_op_ut(tmp_path):
    (tmp_path / "xpu_distributed").mkdir()
    export(run({"a": "failed"}), tmp_path)
    assert read_filtered_logs(tmp_path)["xpu_distributed/failures_xpu_distributed_filtered.log"]


def test_the_latest_attempts_folder_gets_the_list_and_none_keeps_an_old_one(tmp_path):
    first, tenth = ARTIFACT.format(9), ARTIFACT.format(10)
    for name in (first, tenth, f"{tenth}/{first}", f"{tenth}/{tenth}"):
        export(run({"old": "failed", "ok": "passed"}), tmp_path / name)
    export(run({"new": "failed"}), tmp_path)
    lines = [f"op_ut,{CLASSNAME},new"]
    assert read_filtered_logs(tmp_path) == {FILTERED: lines, f"{tenth}/{tenth}/{FILTERED}": lines}
    assert {path.parent for path in tmp_path.rglob("*.csv")} == {tmp_path}
    assert not list(tmp_path.rglob("passed_*"))


def test_another_projects_export_makes_no_folder(tmp_path):
    export(run({"a": "failed"}, "language"), tmp_path)
    assert all(path.is_file() for path in tmp_path.iterdir())
