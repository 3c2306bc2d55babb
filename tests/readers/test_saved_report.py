"""Loading a saved report, which may be damaged or edited."""

import dataclasses
import json
import runpy

import jsonschema
import pytest

import xputriage
from tests.support import FIXTURES, REPO, junit, triage_json, write

REPLAY = FIXTURES / "replay/run"
SCHEMA = json.loads((REPO / "docs/report.schema.json").read_text())


def save_report(tmp_path, name, cases, **options):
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


@pytest.mark.parametrize(
    ("edit", "kind", "detail"),
    [
        (lambda text: text[:-40], "damaged", ""),
        (lambda text: text.replace('"schema_version": 1', '"schema_version": 2'), "unreadable", ""),
        (
            lambda text: text.replace('"status": "new"', '"status": 5'),
            "damaged",
            "groups[0].failures[0].status",
        ),
        (lambda text: text.replace('{"id": ', '{"name": '), "damaged", "'id'"),
        (lambda text: json.dumps(json.loads(text) | {"groups": []}), "damaged", "1 failure"),
    ],
)
def test_a_damaged_saved_report_never_passes(tmp_path, edit, kind, detail):
    path = save_report(tmp_path, "a.json", {"test_x": "KeyError: 1"})
    report = xputriage.triage(write(path, edit(path.read_text())))
    assert (report.verdict, report.problems[0].kind) == ("incomplete", kind)
    assert detail in report.problems[0].message


def test_a_failure_that_the_suites_lack_still_counts(tmp_path):
    path = save_report(tmp_path, "a.json", {"test_x": "KeyError: 1"})
    report = xputriage.triage(
        write(path, json.dumps(json.loads(path.read_text()) | {"suites": []}))
    )
    assert (report.verdict, report.totals.failed) == ("fail", 1)


def test_sorted_keys_and_copies(tmp_path):
    report = xputriage.triage(FIXTURES / "h100/dot.xml")
    text = json.dumps(json.loads(xputriage.render(report, "json")), sort_keys=True, indent=1)
    write(tmp_path / "a.json", text)
    write(tmp_path / "copy.json", text)
    assert xputriage.triage(tmp_path).totals == report.totals


@pytest.mark.parametrize("text", ["plain", "é \x7f \U0001f600", "\ud800"])
@pytest.mark.parametrize("old", ["c4764f0/report.json", "ff12330/night-2.json"])
def test_a_loaded_report_is_saved_in_ascii_with_every_field(tmp_path, old, text):
    report = xputriage.triage(REPO / "tests/released" / old)
    next(report.failures()).output = text
    xputriage.save(report, tmp_path / "a.json")
    saved = json.loads((tmp_path / "a.json").read_text("ascii"))
    assert saved == saved | json.loads(json.dumps(dataclasses.asdict(report)))
    assert text in [failure.output for failure in xputriage.triage(tmp_path / "a.json").failures()]


@pytest.mark.parametrize("before", ["", 'sorted(names, key=natural_order) \\ "quoted"\n'])
def test_a_secret_that_the_saving_job_did_not_know_is_masked(tmp_path, monkeypatch, before):
    secret = "x7Kq2mZp9Lw4"
    path = save_report(tmp_path, "a.json", {f"test_x[{secret}]": f"KeyError: {before}{secret}"})
    assert secret in xputriage.render(xputriage.triage(path), "json")
    monkeypatch.setenv("SERVICE_TOKEN", secret)
    assert secret not in xputriage.render(xputriage.triage(path), "json")
