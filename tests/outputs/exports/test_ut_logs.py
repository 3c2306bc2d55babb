"""The files that torch-xpu-ops' later CI jobs read."""

from pathlib import Path

import pytest
from hypothesis import given

from tests.builders import together
from tests.outputs.exports.reports import CLASSNAME, CUT_SHORT, ODD_TEXT, every_outcome, run
from xputriage.errors import XputriageError
from xputriage.model.report import Report
from xputriage.outputs import exports
from xputriage.outputs import exports as job_folders
from xputriage.outputs import exports as ut_logs
from xputriage.outputs.exports import export


def exported(report, folder):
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
    assert exported(every_outcome(), tmp_path / "new" / "folder") == {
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
    files = exported(together(run({"a": "passed"}), run({"a": "skipped"}, "op_extended")), tmp_path)
    assert files.pop("ut_failure_list.csv") == []
    assert set(files) == {"passed_op_ut.log", "category_op_ut.log", "category_op_extended.log"}


def test_missing_results_are_a_failure_that_no_known_list_names(tmp_path):
    files = exported(run({"a": "passed"}, problems=[CUT_SHORT]), tmp_path)
    assert files["failures_op_ut.log"] == ["op_ut,xputriage.missing_results,op_ut.xml"]
    assert "Errors: 1" in files["category_op_ut.log"]
    assert CUT_SHORT.message in files["ut_failure_list.csv"][0]
    assert files["new_ut_failure_list.csv"] == files["ut_failure_list.csv"]


def test_an_empty_run_has_a_failure_and_no_passes(tmp_path):
    files = exported(Report(), tmp_path)
    assert files["failures_unknown.log"] == ["unknown,xputriage.missing_results,run"]
    assert not any(name.startswith("passed") for name in files)


def test_a_test_that_fails_on_one_device_is_not_listed_as_passed(tmp_path):
    both = together(run({"a": "passed", "b": "passed"}), run({"a": "failed"}, device="BMG"))
    assert exported(both, tmp_path)["passed_op_ut.log"] == [f"op_ut,{CLASSNAME},b"]


def test_an_export_replaces_an_earlier_one_and_nothing_else(tmp_path):
    others = {"passed_notes.log": "my notes", "failures_op_ut_filtered.log": "op_ut,a,b"}
    for name, line in others.items():
        (tmp_path / name).write_text(f"{line}\n")
    export(together(every_outcome(), every_outcome(suite="op_extended")), tmp_path)
    assert set(exported(run({"a": "passed"}), tmp_path)) == {
        *others,
        *("passed_op_ut.log", "category_op_ut.log", "ut_failure_list.csv"),
    }


def test_an_export_that_stops_anywhere_leaves_no_list_of_passes(tmp_path, monkeypatch):
    export(every_outcome(), tmp_path)
    write_text, passes_seen = exports.write_text, []

    def watched(path, text):
        passes_seen.append((tmp_path / "passed_op_ut.log").exists())
        write_text(path, text)

    monkeypatch.setattr(exports, "write_text", watched)
    export(every_outcome(), tmp_path)
    assert passes_seen == [False] * 7


def test_a_suite_name_cannot_leave_the_folder_or_clash_on_windows(tmp_path):
    names = ("../up", "A:b", "a?B")
    files = exported(together(*(run({"t": "failed"}, name) for name in names)), tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len({name.lower() for name in files}) == len(files)
    assert sum(len(lines) for name, lines in files.items() if name.startswith("failures")) == 3


@given(ODD_TEXT, ODD_TEXT)
def test_any_failure_is_one_line_that_their_summary_job_can_find(name, message):
    report = run({f"test[{name}]": "failed"}, message=message)
    files = ut_logs.build_ut_logs(report)
    assert len(files["failures_op_ut.log"].splitlines()) == 1
    (line,) = "".join(
        job_folders.files_job_folders(report, Path(__file__).parent).values()
    ).splitlines()
    (row,) = files["ut_failure_list.csv"].splitlines()
    _, classname, test = line.split(",", 2)
    _, found, rest = row.partition(f"| {classname} | {test} |")
    assert found
    assert rest.count("|") == 3
    assert "---" not in row


def test_a_message_stays_text_in_their_comment():
    message = "ValueError: `@team` see <img src=x> [here](https://example.com)"
    row = ut_logs.build_ut_logs(run({"a": "failed"}, message=message))["ut_failure_list.csv"]
    assert "| `ValueError: '@team' see <img src=x> [here](https://example.com)` |" in row


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(XputriageError, match="Export to a folder"):
        export(every_outcome(), tmp_path / "file")
    assert (tmp_path / "file").read_text() == "kept"
