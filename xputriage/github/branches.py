"""The project and branch that a GitHub Actions job tests."""

import os
import re
from contextlib import suppress
from typing import Any

from xputriage.errors import XputriageError
from xputriage.github.context import dig, event_pull_request, load_event
from xputriage.model.history import MAIN, BranchRef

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
