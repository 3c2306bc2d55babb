import json
import runpy

import jsonschema
import pytest

import xputriage
from tests.support import FIXTURES, REPO, junit, triage_json, write

REPLAY = FIXTURES / "replay/run"
SCHEMA = json.loads((REPO / "docs/report.schema.json").read_text())


def saved(tmp_path, name, cases, **options):
    report = xputriage.triage(write(tmp_path / "raw/run.xml", junit(cases)), **options)
    xputriage.save(report, tmp_path / name)
    return tmp_path / name


def test_the_schema_is_the_models():
    assert runpy.run_path(str(REPO / "docs/make_schema.py"))["make_schema"]() == SCHEMA


@pytest.mark.slow
def test_a_full_report_fits_the_schema(tmp_path):
    options = ["--baseline", REPLAY / "intel.xml", "--history", tmp_path / "h.db"]
    report = triage_json(REPLAY, FIXTURES / "damaged/truncated.xml", *options)
    jsonschema.validate(report, SCHEMA)
    assert all(report[key] for key in ("problems", "groups", "comparison", "history"))


def test_saved_reports_merge_by_cause(tmp_path):
    one = saved(tmp_path, "a.json", {"test_x": "KeyError: 1"}, device="A")
    other = saved(tmp_path, "b.json", {"test_x": "KeyError: 2", "test_y": None}, device="B")
    report = xputriage.triage(one, other)
    assert (report.totals.total, [len(g.failures) for g in report.groups]) == (3, [2])


def test_a_pass_in_another_saved_report_hides_no_failure(tmp_path):
    red = saved(tmp_path, "a.json", {"test_x": "KeyError: 1"})
    green = saved(tmp_path, "b.json", {"test_x": None})
    for inputs in ((red, green), (red, tmp_path / "raw")):
        report = xputriage.triage(*inputs)
        assert (report.verdict, report.totals.total) == ("fail", 2)
        assert next(report.failures()).suite_key in {suite.key for suite in report.suites}


def test_rules_classify_a_saved_report_again(tmp_path):
    path = saved(tmp_path, "a.json", {"test_x": "KeyError: tile 3"})
    rule = "- {id: tile, category: runtime, priority: 50, title: Tile, match: tile, why: w}"
    assert xputriage.triage(path, rules=write(tmp_path / "r.yaml", rule)).groups[0].rule == "tile"


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda text: text[:-40], "cut or damaged"),
        (lambda text: text.replace('"schema_version": 1', '"schema_version": 2'), "Upgrade"),
        (
            lambda text: text.replace('"status": "new"', '"status": 5'),
            "groups[0].failures[0].status",
        ),
        (lambda text: json.dumps(json.loads(text) | {"groups": []}), "No group holds 1 failure"),
    ],
)
def test_a_damaged_saved_report_never_passes(tmp_path, edit, complaint):
    path = saved(tmp_path, "a.json", {"test_x": "KeyError: 1"})
    report = xputriage.triage(write(path, edit(path.read_text())))
    assert report.verdict == "incomplete"
    assert complaint in report.problems[0].message


def test_sorted_keys_and_copies(tmp_path):
    report = xputriage.triage(FIXTURES / "h100/dot.xml")
    text = json.dumps(json.loads(xputriage.render(report, "json")), sort_keys=True, indent=1)
    write(tmp_path / "a.json", text)
    write(tmp_path / "copy.json", text)
    assert xputriage.triage(tmp_path).totals == report.totals


def test_a_saved_problem_outlives_the_raw_files_beside_it(tmp_path):
    write(tmp_path / "raw/cut.xml", "<testsuite>")
    write(tmp_path / "raw/run.xml", junit({"test_x": None}))
    xputriage.save(xputriage.triage(tmp_path / "raw"), tmp_path / "a.json")
    assert xputriage.triage(tmp_path / "a.json", tmp_path / "raw/run.xml").verdict == "incomplete"
