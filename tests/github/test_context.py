"""What a job in GitHub Actions tests."""

import subprocess
import sys

import pytest

from tests.github.runner import Step, pull_request_event, workflow_run_event
from tests.github.server import REPOSITORY
from tests.support import REPO
from xputriage.model.history import BranchRef
from xputriage.options import Options
from xputriage.pipeline import detect_branch

AT_HOME = {"head_repository": {"full_name": REPOSITORY}}
QUEUE = "gh-readonly-queue/release/2/pr-7-abc"


@pytest.mark.parametrize(
    ("event", "variables", "branch", "base"),
    [
        ({}, {"REF": "refs/heads/main"}, "main", ""),
        ({}, {"REF": "refs/heads/release/2"}, "release/2", ""),
        ({}, {"REF": "refs/tags/ciflow/xpu/7"}, "tags/ciflow/xpu/7", "main"),
        ({}, {"REF": f"refs/heads/{QUEUE}"}, QUEUE, "release/2"),
        ({}, {"REF": "refs/pull/7/merge", "EVENT_PATH": "absent"}, "pull/7", "main"),
        (pull_request_event(), {"REF": "refs/heads/main", "BASE_REF": "v2"}, "pull/7", "v2"),
        (
            {
                "issue": {"number": 7, "pull_request": {"url": "u"}},
                "repository": {"default_branch": "dev"},
            },
            {"REF": "refs/heads/dev"},
            "pull/7",
            "dev",
        ),
        (
            workflow_run_event(head_branch="main"),
            {"REF": "refs/heads/main"},
            "visitor:main",
            "main",
        ),
        (
            workflow_run_event(**AT_HOME, pull_requests=[{"number": 7, "base": {"ref": "v2"}}]),
            {"REF": "refs/heads/main"},
            "pull/7",
            "v2",
        ),
        (workflow_run_event(**AT_HOME, event="schedule", head_branch="main"), {}, "main", ""),
        (workflow_run_event(**AT_HOME, event="issue_comment"), {}, "run/55", "main"),
    ],
)
def test_the_event_names_the_branch(monkeypatch, tmp_path, event, variables, branch, base):
    for name, value in Step(tmp_path).environment("event", event).items():
        monkeypatch.setenv(name, value)
    for name, value in variables.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    assert detect_branch(Options()) == BranchRef(REPOSITORY.lower(), branch, base)


def test_finding_the_branch_loads_no_client_and_no_database():
    script = """
import sys
import xputriage.github.actions, xputriage.github.context, xputriage.history.branches
print(sorted({"requests", "sqlite3", "psycopg"} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=REPO, text=True)
    assert output.strip() == "[]"
