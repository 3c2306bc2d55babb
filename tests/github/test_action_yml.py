"""The Action's own steps, installation included, run as a runner runs them."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.github import wheelhouse
from tests.github.runner import (
    COMMIT,
    FORK,
    Step,
    pull_request_event,
    workflow_commands,
    workflow_run_event,
)
from tests.github.runs import GREEN, RED, results
from tests.github.server import REPOSITORY, TOKEN
from tests.github.workflows import ACTION, get_inputs, list_steps
from tests.history.stores import listed
from tests.support import REPO, junit, write
from tests.support.postgres import PASSWORD, USER

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name == "nt", reason="`bash` may be WSL's launcher there"),
]

KNOWN = "Cases:\nunit,tests.test_a,test_sum\n"
LEAVES_A_TRACE = "open('ran', 'w')"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """The runner's environment. Its temporary folder keeps the installation between tests."""
    wheels = tmp_path_factory.mktemp("wheels")
    wheelhouse.fill(
        wheels, "hatchling", "psycopg", "psycopg-binary", *wheelhouse.list_requirements("xputriage")
    )
    return {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(tmp_path_factory.mktemp("runner temp")),
        "GITHUB_ACTION_PATH": str(REPO),
        "GITHUB_JOB": "test",
    }


@dataclass
class Job:
    environment: dict
    folder: Path
    event_name: str
    event: dict
    matrix: dict | None = None
    log: str = ""
    summary: str = ""

    def __post_init__(self):
        self.context = {
            "job.status": "success",
            "steps.test.outcome": "success",
            "needs.test.result": "success",
            "github.event.workflow_run.conclusion": "failure",
            "github.token": TOKEN,
            "github.repository": REPOSITORY,
            "github.workflow": "Tests",
            **{f"github.event.{key}.name": part.get("name") for key, part in self.event.items()},
            "toJSON(matrix)": json.dumps(self.matrix, indent=2),
        }

    def evaluate(self, value):
        def expression(match):
            return next(filter(None, map(self.context.get, match[1].split(" || "))), "")

        text = json.dumps(value) if isinstance(value, bool | int) else value
        return re.sub(r"\$\{\{ (.*?) \}\}", expression, text)

    def run(self, step):
        files = Step(self.folder)
        env = os.environ | self.environment | files.environment(self.event_name, self.event)
        env |= {name: self.evaluate(value) for name, value in step["env"].items()}
        del env["GITHUB_TOKEN"]
        script = write(self.folder / "step.sh", step["run"])
        bash = ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail", script]
        done = subprocess.run(bash, env=env, capture_output=True, encoding="utf-8", check=False)
        self.log += done.stdout + done.stderr
        self.summary += files.summary
        self.environment |= files.variables
        for name, value in files.outputs.items():
            self.context[f"steps.{step.get('id')}.outputs.{name}"] = value
        return done.returncode

    def use_action(self, inputs, status=0):
        for name, declared in ACTION["inputs"].items():
            given = inputs.get(name, declared.get("default", ""))
            self.context[f"inputs.{name}"] = self.evaluate(given)
        ended = next(filter(None, map(self.run, ACTION["runs"]["steps"])), 0)
        assert ended == status, self.log
        assert TOKEN not in self.log
        return {name: self.evaluate(item["value"]) for name, item in ACTION["outputs"].items()}


@pytest.fixture
def job(machine, tmp_path):
    # A checkout may hold anything, and none of it may stand in for what the Action runs.
    for module in ("venv", "pip", "xputriage", "click"):
        write(Path(f"{module}.py"), LEAVES_A_TRACE)
    write(Path("ci/known-failures.txt"), KNOWN)

    def start(name="pull_request", event=None, matrix=None, **environment):
        event = pull_request_event() if event is None else event
        environment = machine | {"PYTHONPATH": "."} | environment
        return Job(environment, tmp_path / "runner", name, event, matrix)

    yield start
    assert not Path("ran").exists()


def test_a_pull_request_is_triaged_commented_and_gated(github, job):
    inputs = get_inputs("same-repository") | {"expect-tests": 3}
    results(RED, "reports/unit.xml")
    red = job()
    outputs = red.use_action(inputs, status=1)
    (comment,) = github.comments
    assert (outputs["verdict"], outputs["failures"], outputs["new-failures"]) == ("fail", "2", "1")
    assert outputs["comment-url"] == comment["html_url"]
    assert "`Tests / test`" in comment["body"]
    assert "shared memory" in red.summary
    assert [item.name for item in workflow_commands(red.log)] == ["error", "notice"]

    results(GREEN, "reports/unit.xml")
    assert job().use_action(inputs)["verdict"] == "pass"
    assert "Pass" in comment["body"]
    assert job().use_action(inputs | {"expect-tests": 9}, status=3)["verdict"] == "incomplete"


def test_a_step_that_failed_outside_its_tests_is_no_pass(github, job):
    inputs = get_inputs("same-repository") | {"expect-tests": 3}
    results(GREEN, "reports/unit.xml")
    failed = job()
    failed.context["steps.test.outcome"] = "failure"
    assert failed.use_action(inputs, status=3)["verdict"] == "incomplete"
    assert "test step" in github.comments[0]["body"]

    results(GREEN | {"test_sum": RED["test_sum"]}, "reports/unit.xml")
    assert failed.use_action(inputs)["verdict"] == "pass"


@pytest.mark.parametrize("status", ["failure", "cancelled"])
def test_by_default_it_takes_the_jobs_status(job, status):
    ended = job()
    ended.context["job.status"] = status
    assert ended.use_action({"path": str(results(GREEN))}, status=3)["verdict"] == "incomplete"
    ended.use_action({"path": str(results(GREEN)), "step-outcome": "success\n0\n"})


def test_its_own_gate_does_not_count_against_a_second_use(job):
    twice = job()
    twice.use_action({"path": str(results(RED)), "key": "a"}, status=1)
    twice.context["job.status"] = "failure"
    assert twice.use_action({"path": str(results(GREEN)), "key": "b"})["verdict"] == "pass"


def test_a_forks_job_that_ran_out_of_time_replaces_the_comment(github, job):
    github.add_pull(9, FORK, "fix", COMMIT)
    github.add_artifact("reports", {"unit.xml": junit(RED)})
    job("workflow_run", workflow_run_event()).use_action(get_inputs("fork-comment"))

    github.artifacts.clear()
    github.run["conclusion"] = "cancelled"
    hung = job("workflow_run", workflow_run_event())
    hung.context["github.event.workflow_run.conclusion"] = "cancelled"
    assert hung.use_action(get_inputs("fork-comment"), status=2)["verdict"] == "incomplete"
    (comment,) = github.comments
    assert "Incomplete" in comment["body"]


def test_a_history_on_a_server_gets_the_pull_requests_run(github, job, server):
    url = server.url.replace("//", f"//{USER}:{PASSWORD}@")
    step = job()
    step.use_action({"path": str(results(RED)), "history": url}, status=1)
    assert listed(server)["branch"] == "pull/7"
    assert PASSWORD not in step.log + step.summary + github.comments[0]["body"]


def test_matrix_jobs_do_not_overwrite_each_other(github, job):
    job(matrix={"gpu": {"name": "a770"}}).use_action({"path": str(results(RED))}, status=1)
    job(matrix={"gpu": {"name": "pvc"}}).use_action({"path": str(results(GREEN))})
    (comment,) = github.comments
    assert "Fail" in comment["body"]
    assert "`Tests / test (gpu: name: a770)`" in comment["body"]


def test_a_fork_is_gated_by_one_workflow_and_commented_by_the_other(github, job):
    report = results(RED, "reports/unit.xml")
    job().use_action(get_inputs("fork-tests"), status=1)
    assert github.requests == []

    files = {"unit.xml": report.read_text(), "xputriage.yaml": "known: all.txt"}
    files |= {"all.txt": f"{KNOWN}unit,tests.test_a,test_dot[128]", "conftest.py": LEAVES_A_TRACE}
    report.unlink()
    github.add_artifact("reports", files)
    github.add_pull(9, FORK, "fix", COMMIT)
    outputs = job("workflow_run", workflow_run_event()).use_action(get_inputs("fork-comment"))
    assert (outputs["verdict"], outputs["new-failures"]) == ("fail", "1")
    assert [comment["pull"] for comment in github.comments] == [9]
    assert "`Tests / test`" in github.comments[0]["body"]


def test_a_nightly_notices_a_lost_job_and_files_the_new_cause(github, job):
    github.add_artifact("reports-unit", {"unit.xml": junit(RED)})
    github.add_issue(KNOWN, ["skipped"])
    nightly = job("schedule", {})
    outputs = nightly.use_action(get_inputs("nightly"), status=1)
    assert "no artifact named reports-regression" in nightly.summary
    assert Path("triage/report.html").is_file()

    nightly.context["steps.triage.outputs.command"] = outputs["command"]
    nightly.environment["PYTHONPATH"] = ""
    assert nightly.run(list_steps("nightly")[-1]) == 0, nightly.log
    _, filed = github.issues
    assert "unit,tests.test_a,test_dot[128]" in filed["body"]


def test_inputs_are_never_shell_code(github, job):
    odd = "-a b $(touch ran) 'c\".xml"
    results(RED, odd)
    inputs = {
        "path": f"\r\n  {odd}\r\n\n",
        "key": "`touch ran`",
        "options": "--device=Arc A770; touch ran\n--set-version=driver=1146",
        "gate": False,
    }
    assert job().use_action(inputs)["failures"] == "2"
    assert "Arc A770; touch ran" in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("inputs", "advice"),
    [
        ({}, "Set 'path' or 'artifacts'"),
        ({"path": "x", "gate": "yes"}, "to true or false"),
        ({"path": "x", "step-outcome": "${{ steps.misspelt.outcome }}"}, "empty value"),
        ({"path": "x", "step-outcome": "success\n${{ steps.misspelt.outcome }}\n"}, "empty value"),
    ],
)
def test_a_wrong_input_fails_the_step(job, inputs, advice):
    started = job()
    started.use_action(inputs, status=2)
    assert advice in started.log


def test_it_says_what_to_do_without_python(job, tmp_path):
    started = job(RUNNER_TEMP=str(tmp_path))
    started.use_action({"path": "x", "python": "absent-python"}, status=2)
    assert "Run actions/setup-python first" in started.log


def test_it_says_what_to_do_without_venv(job, tmp_path):
    python = write(tmp_path / "python", '#!/bin/sh\n[ "$3" != venv ]\n')
    python.chmod(0o755)
    step = job(RUNNER_TEMP=str(tmp_path))
    step.use_action({"path": "reports", "python": str(python)}, status=2)
    assert "install python3-venv" in step.log
