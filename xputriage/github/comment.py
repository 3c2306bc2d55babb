"""Keeps one comment on a pull request up to date."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from xputriage.errors import XputriageError
from xputriage.github.actions import format_run_note
from xputriage.github.client import Client, Json
from xputriage.github.context import GitHubContext, PullRequestHead, get_nested
from xputriage.github.errors import GitHubError
from xputriage.model.report import Report
from xputriage.outputs.markdown import Detail, render_within_limit

# The most bytes in the body of a comment or an issue.
BODY_LIMIT = 65_535
_DETAIL = Detail(
    causes=10, rows=40, known_causes=0, tests=10, entries=20, traceback=1500, group_command=4000
)
# A comment's first line is its marker, and its second is this.
_STAMP = re.compile(r"<!-- run (?P<run>\d{1,18}) commit (?P<commit>\w+) -->")
_READ_ONLY_ADVICE = (
    "A fork's or Dependabot's run has a read-only token whatever the job asks for: "
    "comment from a workflow_run job."
)


@dataclass(frozen=True)
class CommentResult:
    """What became of the comment."""

    message: str
    url: str = ""
    failed: bool = False
    # It failed because the token may not write.
    read_only: bool = False


def build_comment_body(report: Report, context: GitHubContext, key: str) -> str:
    """Return the report as Markdown, below the hidden lines that identify the comment."""
    header = f"{_make_marker(key)}\n"
    stamp = f"<!-- run {context.run} commit {context.commit} -->"
    if _STAMP.fullmatch(stamp):
        header += f"{stamp}\n"
    limit = BODY_LIMIT - len(header.encode())
    return header + render_within_limit(report, limit, _DETAIL, format_run_note(context, key))


def _make_marker(key: str) -> str:
    return f"<!-- xputriage comment {quote(key, safe='', errors='replace') or 'default'} -->"


def post_comment(report: Report, context: GitHubContext, key: str) -> CommentResult:
    """Create or edit the comment. A failure is returned, so that it cannot hide the verdict."""
    if not context.pull_request and not context.head:
        return CommentResult("This run has no pull request, so there is no comment.")
    try:
        client = Client("'pull-requests: write'")
        client.require_token()
        number = context.pull_request
        if context.head:
            number = _find_pull_request(client, context, context.head)
        if not number:
            return CommentResult(
                "No open pull request is at this run's commit, so there is no comment."
            )
        return _create_or_update(client, report, context, number, key)
    except XputriageError as error:
        message = f"The comment was not posted. {error}"
        if isinstance(error, GitHubError) and error.status == 403:
            return CommentResult(f"{message} {_READ_ONLY_ADVICE}", failed=True, read_only=True)
        return CommentResult(message, failed=True)


def _find_pull_request(client: Client, context: GitHubContext, head: PullRequestHead) -> int | None:
    """Return the open pull request that is at the tested commit.

    Only GitHub is trusted: a number that was given may have come from the fork's artifact.
    """
    owner = head.repository.partition("/")[0]
    pulls = client.iter_items(
        f"/repos/{context.repository}/pulls", state="open", head=f"{owner}:{head.branch}"
    )
    numbers: list[int] = [
        pull["number"]
        for pull in pulls
        if get_nested(pull, "head", "sha") == head.commit
        and get_nested(pull, "head", "repo", "full_name") == head.repository
    ]
    if context.pull_request:
        if context.pull_request not in numbers:
            raise XputriageError(
                f"Pull request {context.pull_request} is not open at the commit that this run "
                "tested. Leave out --pr."
            )
        return context.pull_request
    if not numbers:
        return None
    if len(numbers) > 1:
        listed = ", ".join(map(str, numbers))
        raise XputriageError(f"Pull requests {listed} share this commit. Choose one with --pr.")
    return numbers[0]


def _create_or_update(
    client: Client, report: Report, context: GitHubContext, number: int, key: str
) -> CommentResult:
    issues_path = f"/repos/{context.require_repository()}/issues"
    comments_path = f"{issues_path}/{number}/comments"
    body = build_comment_body(report, context, key)

    def find_comment() -> Json | None:
        # A quotation starts with `>`, and a copy has another author.
        for comment in client.iter_items(comments_path):
            has_marker = str(comment.get("body")).startswith(_make_marker(key))
            if has_marker and client.is_self(comment.get("user") or {}):
                return comment
        return None

    existing = find_comment()
    if existing is None:
        if report.verdict == "pass" and not _has_untested_change(report):
            return CommentResult("The run passes and had no comment, so it gets none.")
        created = client.create(comments_path, {"body": body}, find_comment)
        return _describe_result("Posted the comment", created)
    if _is_from_later_push(existing["body"], context):
        return _describe_result("Kept the comment, which is about a later push", existing)
    if existing["body"].strip() == body.strip():
        return _describe_result("The comment is up to date", existing)
    try:
        updated = client.update(f"{issues_path}/comments/{existing['id']}", {"body": body})
    except GitHubError as error:
        if error.status != 404:
            raise
        # Someone deleted it a moment ago.
        updated = client.create(comments_path, {"body": body}, find_comment)
    return _describe_result("Updated the comment", updated)


def _has_untested_change(report: Report) -> bool:
    """Whether the pass may be owed to a test that did not run."""
    states = {test.state for test in report.added_tests}
    return bool(report.now_skipped or states & {"skipped", "not-run"})


def _is_from_later_push(body: str, context: GitHubContext) -> bool:
    """A slow run of an old commit must not replace the results of the current one."""
    stamp = _STAMP.match(body.partition("\n")[2])
    if not stamp or not context.run:
        return False
    return int(stamp["run"]) > context.run and stamp["commit"] != context.commit


def _describe_result(action: str, comment: Json) -> CommentResult:
    # Without white space, as it becomes one line of the step's outputs.
    url = "".join(str(comment.get("html_url") or "").split())
    if not url:
        return CommentResult(f"{action}.")
    return CommentResult(f"{action}: {url}", url)
