"""Where a command runs: the repository, run and pull request that GitHub Actions names."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.model.history import MAIN, BranchRef
from xputriage.util.files import read_text

# JOINED github.context: Where a command runs: the repository, run and pull request that GitHub Actions names.

# Neither part may be dots alone, which would climb out of the path in a URL.
REPOSITORY = r"(?!\.+/)[A-Za-z0-9_.-]+/(?!\.+(?![A-Za-z0-9_.-]))[A-Za-z0-9_.-]+"


@dataclass(frozen=True)
class Head:
    """The branch that a run for a pull request tested."""

    repository: str
    branch: str
    commit: str


@dataclass(frozen=True)
class GitHubContext:
    repository: str = ""
    pull_request: int | None = None
    # The run whose tests are reported: under `workflow_run`, the one that triggered this.
    run: int | None = None
    run_url: str = ""
    commit: str = ""
    # Set under `workflow_run`, whose event does not name a fork's pull request.
    head: Head | None = None
    # This job is trusted, and the results come from a fork's code.
    from_fork: bool = False

    def require_repository(self) -> str:
        if not self.repository:
            raise XputriageError("No repository. Give --repo OWNER/NAME.")
        return self.repository


def is_in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def dig(data: Any, *keys: str) -> Any:
    """Read nested JSON; None where a level is absent or null."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def load_context(repository: str | None = None, pull_request: int | None = None) -> GitHubContext:
    """Read the environment. What is given wins."""
    own = os.environ.get("GITHUB_REPOSITORY", "")
    repository = repository or own
    if repository and not re.fullmatch(REPOSITORY, repository):
        raise XputriageError(f"'{repository}' is no repository. Write it as OWNER/NAME.")
    event = load_event()
    trigger = dig(event, "workflow_run")
    run = _number(dig(trigger, "id") or os.environ.get("GITHUB_RUN_ID"))
    source = (
        dig(trigger, "head_repository") if trigger else dig(event, "pull_request", "head", "repo")
    )
    source_name = str(dig(source, "full_name") or "")
    commit = str(
        dig(trigger, "head_sha")
        or dig(event, "pull_request", "head", "sha")
        # A run that a comment started is on the default branch, whatever it tests.
        or ("" if dig(event, "issue") else os.environ.get("GITHUB_SHA", ""))
    )
    head = None
    if str(dig(trigger, "event")).startswith("pull_request"):
        head = Head(source_name, str(dig(trigger, "head_branch")), commit)
    trusted_job = bool(trigger) or os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target"
    server = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
    # The event's numbers mean nothing in another repository.
    at_home = not own or repository.lower() == own.lower()
    return GitHubContext(
        repository=repository,
        pull_request=pull_request or (event_pull_request(event) if at_home else None),
        run=run if at_home else None,
        run_url=f"{server}/{own}/actions/runs/{run}" if own and run else "",
        commit=commit,
        head=head if at_home else None,
        from_fork=trusted_job and source_name.lower() != own.lower(),
    )


def load_event() -> Any:
    path = os.environ.get("GITHUB_EVENT_PATH")
    try:
        return json.loads(read_text(Path(path))) if path else None
    except ValueError as error:
        raise XputriageError(
            f"{path}: not JSON ({error}). Point GITHUB_EVENT_PATH at the event, or unset it."
        ) from error


def event_pull_request(event: Any) -> int | None:
    if dig(event, "issue", "pull_request"):
        return _number(dig(event, "issue", "number"))
    ref = re.fullmatch(r"refs/pull/(\d+)/\w+", os.environ.get("GITHUB_REF", ""))
    return _number(dig(event, "pull_request", "number") or (ref and ref[1]))


def _number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch("[0-9]{1,18}", str(value)) else None


# JOINED github.branches: The project and branch that a GitHub Actions job tests.

_MERGE_QUEUE = re.compile(r"gh-readonly-queue/(.+)/pr-\d+-\w+")


def detect_job_branch() -> BranchRef:
    """A pull request goes by its number, as a fork's branch may well be called `main`."""
    project, event = os.environ.get("GITHUB_REPOSITORY", "").lower(), None
    with suppress(XputriageError):
        event = load_event()
    main = str(dig(event, "repository", "default_branch") or MAIN)
    ref = os.environ.get("GITHUB_REF", "")
    if trigger := dig(event, "workflow_run"):
        branch, base = _of_trigger(trigger, project, main)
    elif (number := event_pull_request(event)) or os.environ.get("GITHUB_BASE_REF"):
        base = os.environ.get("GITHUB_BASE_REF") or dig(event, "pull_request", "base", "ref")
        branch, base = f"pull/{number or 0}", str(base or main)
    elif ref.startswith("refs/tags/"):
        # PyTorch tests a pull request by pushing a tag such as `ciflow/xpu/123`.
        branch, base = ref.removeprefix("refs/"), main
    else:
        branch, base = ref.removeprefix("refs/heads/") or os.environ.get("GITHUB_REF_NAME", ""), ""
    if queued := _MERGE_QUEUE.fullmatch(branch):
        base = queued[1]
    return BranchRef(project, branch, base)


def _of_trigger(trigger: Any, project: str, main: str) -> tuple[str, str]:
    branch = str(dig(trigger, "head_branch") or "")
    source = str(dig(trigger, "head_repository", "full_name") or project).lower()
    if source != project:
        # Its `pull_requests` are not ours.
        return f"{source.partition('/')[0]}:{branch}", main
    if dig(trigger, "event") == "issue_comment":
        # It is on the default branch, whatever it tests.
        return f"run/{dig(trigger, 'id')}", main
    if not str(dig(trigger, "event")).startswith("pull_request"):
        return branch, ""
    for pull in dig(trigger, "pull_requests") or ():
        return f"pull/{dig(pull, 'number')}", str(dig(pull, "base", "ref") or main)
    return branch, main
