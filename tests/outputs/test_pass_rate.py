"""Triton's pass-rate JSON."""

import json
from datetime import datetime

import pytest

from tests.builders import together
from tests.outputs.reports import CUT_SHORT, every_outcome, run
from xputriage.model.report import Report
from xputriage.outputs import pass_rate

VERSIONS = {"driver": "1146", "igc": "2.1", "level_zero": "1.2", "pytorch": "2.9", "python": "3.12"}


@pytest.fixture(autouse=True)
def no_machine_details(monkeypatch):
    for name in ("LIBIGC1", "LEVEL_ZERO", "AGAMA", "PYTORCH"):
        monkeypatch.delenv(f"{name}_VERSION", raising=False)
    monkeypatch.delenv("GPU_DEVICE", raising=False)


def document(report):
    return json.loads(pass_rate.format_pass_rate(report))


def test_it_has_tritons_keys_and_counts_errors_as_failed():
    found = document(every_outcome(device="PVC", versions={**VERSIONS, "commit": "abc"}))
    assert datetime.strptime(found.pop("ts"), "%Y-%m-%d %H:%M:%S")
    assert found.pop("os")
    assert found == {
        "git_ref": "",
        "git_sha": "abc",
        "libigc1_version": "2.1",
        "level_zero_version": "1.2",
        "agama_version": "1146",
        "gpu_device": "PVC",
        "python_version": "3.12",
        "pytorch_version": "2.9",
        "testsuite": "all",
        "passed": 2,
        "failed": 2,
        "skipped": 1,
        "xfailed": 1,
        "total": 6,
        "fixme": 0,
        "pass_rate_1": 33.33,
        "pass_rate_2": 40.0,
    }


def test_the_variables_that_tritons_jobs_set_come_first(monkeypatch):
    monkeypatch.setenv("AGAMA_VERSION", "1200")
    monkeypatch.setenv("GITHUB_REF_NAME", "main")
    found = document(every_outcome(versions=VERSIONS))
    assert (found["agama_version"], found["git_ref"]) == ("1200", "main")


def test_only_expected_failures():
    found = document(run({"a": "xfailed"}))
    assert (found["pass_rate_1"], found["pass_rate_2"]) == (0.0, 0.0)


@pytest.mark.parametrize(
    "report",
    [
        run({"a": "passed"}, problems=[CUT_SHORT]),
        run({"a": "failed"}, failures_only=True),
        Report(),
    ],
)
def test_missing_results_give_no_rate_and_never_zero_failures(report):
    found = document(report)
    assert (found["pass_rate_1"], found["pass_rate_2"], found["failed"]) == (None, None, 1)
    assert found["total"] == found["passed"] + found["failed"]


def test_a_test_that_one_folder_skips_and_another_runs_counts_once():
    first = run({"a": "passed", "b": "skipped", "c": "passed"}, "tutorials", folder=".")
    second = run({"a": "skipped", "b": "passed", "c": "failed"}, "tutorials", folder="fp8-only")
    rate = json.loads(pass_rate.format_pass_rate(together(first, second)))
    assert (rate["total"], rate["passed"], rate["failed"], rate["skipped"]) == (3, 2, 1, 0)
