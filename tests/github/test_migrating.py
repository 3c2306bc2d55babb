"""The migration guide's steps alone. The benchmark runs them among the projects' own."""

import os
import sys
from pathlib import Path

import pytest
import yaml

from benchmarks.migration import guide, issues
from benchmarks.migration import torch_xpu_ops as project
from benchmarks.migration.actions import Job

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name == "nt", reason="`bash` may be WSL's launcher there"),
]


def steps(file):
    return yaml.safe_load(guide.block(file)[1])


@pytest.fixture
def start(tmp_path):
    with issues.serving(project.REPOSITORY, project.ISSUES) as api:
        yield lambda job: project.start(tmp_path / "run", tmp_path, Path(sys.executable), job, api)


@pytest.mark.parametrize(
    ("event", "listed"),
    [
        ("fails", "test_new"),
        ("cut report", "xputriage.missing_results"),
        ("no report", "xputriage.missing_results"),
    ],
)
def test_the_bot_gets_a_list_until_an_attempt_passes(start, event, listed):
    run, lists = start("basic"), []
    for run.attempt, happens in enumerate((event, "passes"), 1):
        job = Job(run, {})
        if happens != "no report":
            project.write_reports(job.workspace / "ut_log", "basic", happens, run.attempt)
        assert job.run(steps(project.LINUX)), run.log
        (uploaded,) = run.artifacts.glob("New-UT-Failures-*/new_ut_failure_list.csv")
        lists.append(uploaded.read_text(encoding="utf-8"))
    assert listed in lists[0]
    assert "test_known" not in lists[0]
    assert lists[1] == ""


@pytest.mark.parametrize("event", ["passes", "fails", "few tests"])
def test_the_windows_step_gates(start, event):
    job = Job(start("windows"), {})
    project.write_reports(job.workspace / "ut_log", "windows", event, 1)
    assert job.run(steps(project.WINDOWS)) == (event == "passes")


def test_a_workflow_without_the_step_to_replace_is_reported():
    workflow = {"jobs": {"summary": {"steps": [{"name": "Check UT Results"}]}}}
    with pytest.raises(guide.Mismatch, match="no step 'Upload new failure report'"):
        guide.migrated(workflow, project.LINUX)
