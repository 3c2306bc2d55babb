"""Saved reports are reopened, merged, or classified again."""

import pytest

import xputriage
from tests.support import FIXTURES, junit, write

LOST = "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST"


def save_report(tmp_path, name, cases, **options):
    report = xputriage.triage(write(tmp_path / "raw/run.xml", junit(cases)), **options)
    xputriage.save(report, tmp_path / name)
    return tmp_path / name


def test_one_saved_report_is_the_report(tmp_path, monkeypatch):
    report = xputriage.triage(FIXTURES / "h100/faults.xml", history=tmp_path / "h.db")
    xputriage.save(report, tmp_path / "a.json")
    monkeypatch.setattr("xputriage.pipeline.load_rules", pytest.fail)
    assert xputriage.triage(tmp_path / "a.json") == report


def test_overrides_reach_the_failures_of_a_saved_report(tmp_path):
    path = save_report(tmp_path, "a.json", {"test_x": LOST, "test_y": LOST})
    first, second = xputriage.triage(path, device="B580").failures()
    assert (first.device, second.device) == ("B580", "B580")
    assert second.follows == first.id


def test_rules_void_the_statuses_of_a_saved_report(tmp_path):
    known = write(tmp_path / "known.txt", "test_x\n")
    path = save_report(tmp_path, "a.json", {"test_x": "KeyError: 1", "test_y": None}, known=known)
    assert xputriage.triage(path).verdict == "pass"
    rule = "- {id: tile, category: runtime, priority: 50, title: Tile, match: tile, why: w}"
    report = xputriage.triage(path, rules=write(tmp_path / "r.yaml", rule))
    assert (report.verdict, report.comparison) == ("fail", None)


def test_saved_reports_merge_by_cause(tmp_path):
    one = save_report(tmp_path, "a.json", {"test_x": "KeyError: 1"}, device="A")
    other = save_report(tmp_path, "b.json", {"test_x": "KeyError: 2", "test_y": None}, device="B")
    report = xputriage.triage(one, other)
    assert (report.totals.total, [len(g.failures) for g in report.groups]) == (3, [2])


def test_a_pass_in_another_saved_report_hides_no_failure(tmp_path):
    red = save_report(tmp_path, "a.json", {"test_x": "KeyError: 1"})
    green = save_report(tmp_path, "b.json", {"test_x": None})
    for inputs in ((red, green), (red, tmp_path / "raw")):
        report = xputriage.triage(*inputs)
        assert (report.verdict, report.totals.total) == ("fail", 2)
        assert next(report.failures()).suite_key in {suite.key for suite in report.suites}


def test_rules_classify_a_saved_report_again(tmp_path):
    path = save_report(tmp_path, "a.json", {"test_x": "KeyError: tile 3"})
    rule = "- {id: tile, category: runtime, priority: 50, title: Tile, match: tile, why: w}"
    assert xputriage.triage(path, rules=write(tmp_path / "r.yaml", rule)).groups[0].rule == "tile"


def test_a_saved_problem_outlives_the_raw_files_beside_it(tmp_path):
    write(tmp_path / "raw/cut.xml", "<testsuite>")
    write(tmp_path / "raw/run.xml", junit({"test_x": None}))
    xputriage.save(xputriage.triage(tmp_path / "raw"), tmp_path / "a.json")
    assert xputriage.triage(tmp_path / "a.json", tmp_path / "raw/run.xml").verdict == "incomplete"
