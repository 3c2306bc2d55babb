"""Release c4764f0 made the ids of lit's and GoogleTest's tests from their JUnit names."""

import json
from pathlib import Path

import pytest

import xputriage
from tests.support import write

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).with_name("c4764f0") / "native"
REPORTS = sorted(SAMPLES.glob("*.xml"))
STORED = json.loads((SAMPLES / "report.json").read_text(encoding="utf-8"))


def collect_statuses(report):
    return {(f.suite, f.id): f.status for f in report.failures()}


def test_its_report_as_a_baseline_loses_no_test_and_excuses_only_the_same_cause():
    report = xputriage.triage(*REPORTS, baseline=SAMPLES / "report.json")
    assert (report.comparison.missing, report.comparison.fixed, report.problems) == ((), (), ())
    statuses = collect_statuses(report)
    taken_for_skips = {"unbuilt", "needs_card"}
    stored_without_error = {"silent", "segv", "hangs", "TRITON :: silent.mlir"}
    new = {test for (_, test), status in statuses.items() if status == "new"}
    assert new == taken_for_skips | stored_without_error
    assert statuses["units", "Dpas.Throws"] == "known"
    assert statuses["lit", "TRITON :: unbuilt.mlir"] == "changed"


def test_each_of_its_ids_in_a_list_excuses_that_test_alone(tmp_path):
    failures = [f for group in STORED["groups"] for f in group["failures"]]
    excused = []
    for old in failures:
        entry = json.dumps([{"tests": old["id"], "suite": old["suite"]}])
        report = xputriage.triage(*REPORTS, known=write(tmp_path / "known.yaml", entry))
        (test,) = (test for test, status in collect_statuses(report).items() if status == "known")
        assert test[1].endswith(old["id"].rpartition("::")[2])
        excused.append(test)
    assert len(set(excused)) == len(failures)
