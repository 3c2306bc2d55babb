"""What a GitHub Actions runner gives a step, and what it reads back."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tests.github.server import REPOSITORY
from tests.support import write

COMMIT = "c0ffee" + "0" * 34
FORK = "visitor/kernels"


def pull_request_event(commit=COMMIT):
    head = {"sha": commit, "repo": {"full_name": REPOSITORY}}
    return {"pull_request": {"number": 7, "head": head}}


def workflow_run_event(**fields):
    """As for a fork: `pull_requests` is empty."""
    run = {
        "id": 55,
        "name": "Tests of the latest push",
        "event": "pull_request",
        "head_sha": COMMIT,
        "head_branch": "fix",
        "head_repository": {"full_name": FORK},
        "pull_requests": [],
    }
    return {"workflow": {"name": "Tests"}, "workflow_run": run | fields}


@dataclass
class Step:
    folder: Path

    def environment(self, name, event, run=55):
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(write(self.folder / "event.json", json.dumps(event))),
            "GITHUB_ENV": str(write(self.folder / "variables", "")),
            "GITHUB_OUTPUT": str(write(self.folder / "output", "")),
            "GITHUB_STEP_SUMMARY": str(write(self.folder / "summary", "")),
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": str(run),
            "GITHUB_SERVER_URL": "https://github.com",
            "GITHUB_SHA": "f" * 40,
        }

    @property
    def summary(self):
        return (self.folder / "summary").read_text(encoding="utf-8")

    @property
    def outputs(self):
        return self._read_assignments("output")

    @property
    def variables(self):
        """What the step adds to the environment of later steps."""
        return self._read_assignments("variables")

    def _read_assignments(self, name):
        lines = (self.folder / name).read_text(encoding="utf-8").splitlines()
        return dict(line.split("=", 1) for line in lines)


@dataclass
class Command:
    name: str
    properties: dict
    message: str


def workflow_commands(log):
    """Find what a runner would obey: `::name::` opening a line, or `##[name]` anywhere in one."""
    commands = []
    for line in re.split(r"[\r\n]", log):
        if match := re.match(r"\s*::([\w-]+)(?: (.*?))?::(.*)", line):
            pairs = (pair.split("=", 1) for pair in (match[2] or "").split(",") if "=" in pair)
            properties = {name: unquote(value) for name, value in pairs}
            commands.append(Command(match[1], properties, unquote(match[3])))
        elif match := re.search(r"##\[([\w-]+)", line):
            commands.append(Command(match[1], {}, line))
    return commands
