"""Where a command runs: the repository, branch, run and pull request that GitHub Actions names."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.model.history import MAIN, BranchRef
from xputriage.model.report import PullRequest
from xputriage.util.files import read_text

# `OWNER/NAME`. Neither part may be dots alone, which would climb out of the path in a URL.
REPOSITORY = r"(?!\.+/)[A-Za-z0-9_.-]+/(?!\.+(?![A-Za-z0-9_.-]))[A-Za-z0-9_.-]+"
_HASH = re.compile("[0-9a-f]{40,64}")
_MERGE_QUEUE = re.compile(r"gh-readonly-queue/(?P<base>.+)/pr-\d+-\w+")


@dataclass(frozen=True)
class PullRequestHead:
    """The branch that a run for a pull request tested."""

    repository: str
    branch: str
    commit: str


@dataclass(frozen=True)
class GitHubContext:
    """What a command's options and the job's environment say about the tested run."""

    repository: str = ""
    pull_request: int | None = None
    # The run whose tests are reported: under `workflow_run`, the one that triggered this.
    run: int | None = None
    run_url: str = ""
    commit: str = ""
    # Set under `workflow_run`, whose event does not name a fork's pull request.
    head: PullRequestHead | None = None
    # This job is trusted, and the results come from a fork's code.
    from_fork: bool = False

    def require_repository(self) -> str:
        """Return `OWNER/NAME`, or raise if neither an option nor the job names one."""
        if not self.repository:
            raise XputriageError("No repository. Give --repo OWNER/NAME.")
        return self.repository


def is_in_actions() -> bool:
    """Return whether this process is a step in GitHub Actions."""
    return os.environ.get("GITHUB_ACTIONS") == "true"


def load_context(repository: str | None = None, pull_request: int | None = None) -> GitHubContext:
    """Read the context from the environment. The arguments override it."""
    job_repository = os.environ.get("GITHUB_REPOSITORY", "")
    repository = repository or job_repository
    if repository and not re.fullmatch(REPOSITORY, repository):
        raise XputriageError(f"'{repository}' is no repository. Write it as OWNER/NAME.")
    event = _load_event()
    trigger = get_nested(event, "workflow_run")
    commit = _get_tested_commit(event)
    head_repository = _get_head_repository(event)
    is_trusted = bool(trigger) or os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target"
    from_fork = is_trusted and head_repository.lower() != job_repository.lower()

    run = parse_number(get_nested(trigger, "id") or os.environ.get("GITHUB_RUN_ID"))
    run_url = ""
    if job_repository and run:
        server = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
        run_url = f"{server}/{job_repository}/actions/runs/{run}"

    head = None
    if job_repository and repository.lower() != job_repository.lower():
        # The event's numbers mean nothing in another repository.
        run = None
    else:
        pull_request = pull_request or _get_pull_request(event)
        if _is_for_pull_request(trigger):
            head = PullRequestHead(head_repository, str(get_nested(trigger, "head_branch")), commit)
    return GitHubContext(repository, pull_request, run, run_url, commit, head, from_fork)


def _load_event() -> Any:
    """Return the JSON of the event that started the workflow, or None outside one."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    try:
        return json.loads(read_text(Path(path)))
    except ValueError as error:
        raise XputriageError(
            f"{path}: not JSON ({error}). Point GITHUB_EVENT_PATH at the event, or unset it."
        ) from error


def _get_tested_commit(event: Any) -> str:
    commit = get_nested(event, "workflow_run", "head_sha")
    if not commit:
        commit = get_nested(event, "pull_request", "head", "sha")
    # A run that a comment started is on the default branch, whatever it tests.
    if not commit and not get_nested(event, "issue"):
        commit = os.environ.get("GITHUB_SHA")
    return str(commit or "")


def _get_head_repository(event: Any) -> str:
    """Return the repository that the tested code comes from, where the event names it."""
    if get_nested(event, "workflow_run"):
        name = get_nested(event, "workflow_run", "head_repository", "full_name")
    else:
        name = get_nested(event, "pull_request", "head", "repo", "full_name")
    return str(name or "")


def _get_pull_request(event: Any) -> int | None:
    if get_nested(event, "issue", "pull_request"):
        return parse_number(get_nested(event, "issue", "number"))
    number = get_nested(event, "pull_request", "number")
    ref = re.fullmatch(r"refs/pull/(\d+)/\w+", os.environ.get("GITHUB_REF", ""))
    if ref and not number:
        number = ref[1]
    return parse_number(number)


def _is_for_pull_request(trigger: Any) -> bool:
    return str(get_nested(trigger, "event")).startswith("pull_request")


def detect_pull_request() -> PullRequest | None:
    """Return the pull request that the job tests, where its event names one with its commits."""
    try:
        event = _load_event()
    except XputriageError:
        return None
    pull = get_nested(event, "pull_request")
    trigger = get_nested(event, "workflow_run")
    if _is_for_pull_request(trigger):
        # The list has every open pull request of the branch, as it is now, and none of a fork.
        tested = get_nested(trigger, "head_sha")
        pulls = get_nested(trigger, "pull_requests") or ()
        pulls = [each for each in pulls if get_nested(each, "head", "sha") == tested]
        if len(pulls) == 1:
            pull = pulls[0]
    number = parse_number(get_nested(pull, "number"))
    base, head = (str(get_nested(pull, side, "sha")) for side in ("base", "head"))
    if not (number and _HASH.fullmatch(base) and _HASH.fullmatch(head)):
        return None
    return PullRequest(number, base, head)


def detect_job_branch() -> BranchRef:
    """Return the project and branch that the job tests, for a history.

    A pull request goes by its number, as a fork's branch may well be called `main`.
    """
    try:
        event = _load_event()
    except XputriageError:
        event = None
    project = os.environ.get("GITHUB_REPOSITORY", "").lower()
    default_branch = str(get_nested(event, "repository", "default_branch") or MAIN)
    trigger = get_nested(event, "workflow_run")
    if trigger:
        branch, base = get_run_branch(trigger, project, default_branch)
    else:
        branch, base = _get_event_branch(event, default_branch)
    queued = _MERGE_QUEUE.fullmatch(branch)
    if queued:
        base = queued["base"]
    return BranchRef(project, branch, base)


def _get_event_branch(event: Any, default_branch: str) -> tuple[str, str]:
    """Return this run's branch, and its base if it tests a pull request."""
    number = _get_pull_request(event)
    base = os.environ.get("GITHUB_BASE_REF")
    if number or base:
        base = base or get_nested(event, "pull_request", "base", "ref") or default_branch
        return f"pull/{number or 0}", str(base)
    ref = os.environ.get("GITHUB_REF", "")
    if ref.startswith("refs/tags/"):
        # PyTorch tests a pull request by pushing a tag such as `ciflow/xpu/123`.
        return ref.removeprefix("refs/"), default_branch
    return ref.removeprefix("refs/heads/") or os.environ.get("GITHUB_REF_NAME", ""), ""


def get_run_branch(trigger: Any, project: str, default_branch: str) -> tuple[str, str]:
    """Return the branch of a run, as an event or the API gives it, and its base if it has one."""
    branch = str(get_nested(trigger, "head_branch") or "")
    head_repository = str(get_nested(trigger, "head_repository", "full_name") or project).lower()
    if head_repository != project:
        # It is a fork's, whose `pull_requests` are not ours.
        owner = head_repository.partition("/")[0]
        return f"{owner}:{branch}", default_branch
    if get_nested(trigger, "event") == "issue_comment":
        # It is on the default branch, whatever it tests.
        return f"run/{get_nested(trigger, 'id')}", default_branch
    if not _is_for_pull_request(trigger):
        return branch, ""
    pulls = get_nested(trigger, "pull_requests")
    if not pulls:
        return branch, default_branch
    pull = next(iter(pulls))
    base = get_nested(pull, "base", "ref") or default_branch
    return f"pull/{get_nested(pull, 'number')}", str(base)


def get_nested(data: Any, *keys: str) -> Any:
    """Read a value from nested JSON objects. Return None where a level is absent or null."""
    for key in keys:
        if not isinstance(data, dict):
            return None
        data = data.get(key)
    return data


def parse_number(value: object) -> int | None:
    """Return the value as an integer if it is plain digits, and fits 64 bits."""
    if re.fullmatch("[0-9]{1,18}", str(value)):
        return int(str(value))
    return None
