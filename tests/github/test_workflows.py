"""The documented workflows, the Action and the project's own CI, checked with actionlint."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.github.workflows import ACTION, DOCUMENTED, USES, get_inputs, list_steps
from tests.support import REPO, write


@pytest.fixture
def lint():
    if not os.environ.get("XPUTRIAGE_REQUIRE_ACTIONLINT") and not shutil.which("actionlint"):
        pytest.skip("needs actionlint on PATH; source .ci/actionlint")

    def findings(workflow):
        # In a repository that holds the Action, actionlint checks its inputs and outputs too.
        Path(".git").mkdir(exist_ok=True)
        shutil.copy(REPO / "action.yml", "action.yml")
        write(Path(".github/workflows/checked.yml"), workflow.replace(USES, "./"))
        done = subprocess.run(["actionlint"], capture_output=True, encoding="utf-8", check=False)
        return done.stdout + done.stderr

    return findings


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_documented_workflow_is_valid(lint, name):
    assert lint(DOCUMENTED[name]) == ""


def test_a_wrong_input_or_output_would_be_found(lint):
    wrong = DOCUMENTED["nightly"].replace("output:", "outfile:").replace(".verdict", ".result")
    output = lint(wrong)
    assert '"outfile"' in output
    assert '"result"' in output


def test_the_projects_own_workflow_is_valid(lint):
    assert lint((REPO / ".github/workflows/ci.yml").read_text(encoding="utf-8")) == ""


def test_the_actions_steps_are_valid(lint):
    """actionlint reads no composite steps, so they are given to it as a workflow's."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: output["value"] for name, output in ACTION["outputs"].items()},
        "steps": ACTION["runs"]["steps"],
    }
    assert lint(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})) == ""


def test_no_input_is_pasted_into_a_script():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


def test_the_page_lists_every_input_and_output():
    page = (REPO / "docs/reference/github.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `([\w-]+)` \|", page.partition("## The Action")[2], re.MULTILINE)
    assert listed == [*ACTION["inputs"], *ACTION["outputs"]]


@pytest.mark.parametrize("name", ["same-repository", "fork-tests", "nightly"])
def test_a_hang_is_still_uploaded_and_reported(name):
    _checkout, test, *later = yaml.safe_load(DOCUMENTED[name])["jobs"]["test"]["steps"]
    assert test["timeout-minutes"] < 360
    assert {step["if"] for step in later} == {"always()"}
    assert "step-outcome" in get_inputs(name)


def test_the_comment_job_runs_after_a_job_that_ran_out_of_time():
    assert '"cancelled"' in yaml.safe_load(DOCUMENTED["fork-comment"])["jobs"]["comment"]["if"]


@pytest.mark.parametrize("name", ["same-repository", "fork-tests"])
def test_a_pipe_does_not_hide_the_steps_outcome(name):
    """The runner sets pipefail only where the shell is named."""
    assert list_steps(name)[1]["shell"] == "bash"


def test_the_job_that_can_write_for_a_fork_runs_none_of_its_code():
    checkout, action = list_steps("fork-comment")
    assert checkout["with"] == {"persist-credentials": False}
    assert action["uses"] == USES
    assert yaml.safe_load(DOCUMENTED["fork-tests"])["permissions"] == {"contents": "read"}
