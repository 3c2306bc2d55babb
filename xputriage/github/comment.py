"""Keeps one comment on a pull request up to date."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from xputriage.errors import XputriageError
from xputriage.github.client import Client, GitHubError, Json
from xputriage.github.context import GitHubContext, Head, dig
from xputriage.model.report import Report
from xputriage.outputs.markdown import Detail, render_within_limit
from xputriage.outputs.markdown_text import format_code, format_link, join_blocks

BODY_LIMIT = 65_535
DETAIL = Detail(
    causes=10, rows=40, known_causes=0, tests=10, entries=20, traceback=1500, group_command=4000
)
_STAMP = re.compile(r"<!-- run (\d{1,18}) commit (\w+) -->")
_FROM_FORK = "These results come from a fork's code. Read a command before you run it."
_READ_ONLY = (
    "A fork's or Dependabot's run has a read-only token whatever the job asks for: "
    "comment from a workflow_run job."
)


@dataclass(frozen=True)
class Posted:
    """What became of the comment."""

    message: str
    url: str = ""
    failed: bool = False
    read_only: bool = False


def run_note(context: GitHubContext, key: str) -> str:
    """Say in Markdown which job, commit and run a report is about."""
    parts = (
        format_code(key),
        context.commit and f"commit {format_code(context.commit[:10])}",
        context.run_url and format_link(context.run_url, "workflow run"),
    )
    return join_blocks(" · ".join(filter(None, parts)), _FROM_FORK if context.from_fork else "")


def build_comment_body(report: Report, context: GitHubContext, key: str) -> str:
    head = _marker(key) + "\n"
    stamp = f"<!-- run {context.run} commit {context.commit} -->"
    if _STAMP.fullmatch(stamp):
        head += stamp + "\n"
    return head + render_within_limit(
        report, BODY_LIMIT - len(head.encode()), DETAIL, run_note(context, key)
    )


def post_comment(report: Report, context: GitHubContext, key: str) -> Posted:
    """Create or edit the comment. A failure is returned, so that it cannot hide the verdict."""
    if not context.pull_request and not context.head:
        return Posted("This run has no pull request, so there is no comment.")
    try:
        client = Client("'pull-requests: write'")
        client.require_token()
        head = context.head
        number = _find_pull_request(client, context, head) if head else context.pull_request
        if not number:
            return Posted("No open pull request is at this run's commit, so there is no comment.")
        return _upsert(client, report, context, number, key)
    except XputriageError as error:
        read_only = isinstance(error, GitHubError) and error.status == 403
        reason = f"{error} {_READ_ONLY}" if read_only else str(error)
        return Posted(f"The comment was not posted. {reason}", failed=True, read_only=read_only)


def _marker(key: str) -> str:
    return f"<!-- xputriage comment {quote(key, safe='', errors='replace') or 'default'} -->"


def _find_pull_request(client: Client, context: GitHubContext, head: Head) -> int | None:
    """Trust GitHub alone: a number that was given may have come from the fork's artifact."""
    label = f"{head.repository.partition('/')[0]}:{head.branch}"
    numbers: list[int] = [
        pull["number"]
        for pull in client.items(f"/repos/{context.repository}/pulls", state="open", head=label)
        if dig(pull, "head", "sha") == head.commit
        and dig(pull, "head", "repo", "full_name") == head.repository
    ]
    if context.pull_request:
        if context.pull_request not in numbers:
            raise XputriageError(
                f"Pull request {context.pull_request} is not open at the commit that this run "
                "tested. Leave out --pr."
            )
        return context.pull_request
    if len(numbers) > 1:
        listed = ", ".join(map(str, numbers))
        raise XputriageError(f"Pull requests {listed} share this commit. Choose one with --pr.")
    return numbers[0] if numbers else None


def _upsert(
    client: Client, report: Report, context: GitHubContext, number: int, key: str
) -> Posted:
    issues = f"/repos/{context.require_repository()}/issues"
    comments = f"{issues}/{number}/comments"
    body = build_comment_body(report, context, key)

    def find() -> Json | None:
        # A quotation starts with `>`, and a copy has another author.
        for comment in client.items(comments):
            marked = str(comment.get("body")).startswith(_marker(key))
            if marked and client.is_self(comment.get("user") or {}):
                return comment
        return None

    own = find()
    if own is None:
        if report.verdict == "pass":
            return Posted("The run passes and had no comment, so it gets none.")
        return _posted("Posted the comment", client.create(comments, {"body": body}, find))
    if _is_from_later_push(own["body"], context):
        return _posted("Kept the comment, which is about a later push", own)
    if own["body"].strip() == body.strip():
        return _posted("The comment is up to date", own)
    try:
        edited = client.update(f"{issues}/comments/{own['id']}", {"body": body})
    except GitHubError as error:
        if error.status != 404:
            raise
        # Someone deleted it a moment ago.
        edited = client.create(comments, {"body": body}, find)
    return _posted("Updated the comment", edited)


def _is_from_later_push(body: str, context: GitHubContext) -> bool:
    """A slow run of an old commit must not replace the news about the current one."""
    stamp = _STAMP.match(body.partition("\n")[2])
    if not stamp or not context.run:
        return False
    return int(stamp[1]) > context.run and stamp[2] != context.commit


def _posted(what: str, comment: Json) -> Posted:
    url = "".join(str(comment.get("html_url") or "").split())
    return Posted(f"{what}: {url}" if url else f"{what}.", url)
