"""Files an issue for each cause that has none, and finds the issues that may be related."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.context import GitHubContext
from xputriage.github.issue_drafts import (
    CAUSE_MARKER,
    Draft,
    draft_issue,
    list_case_lines,
    make_cause_marker,
    make_title,
)
from xputriage.grouping.unknown import list_released_ids
from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.outputs.markdown_text import escape_fenced, format_link
from xputriage.util.text import fit_on_line, format_count

_TEST_NAME = re.compile(r"test\w+")
_MAX_RELATED = 3
# A shorter line, such as `AssertionError`, is in many issues.
_MIN_ERROR_LENGTH = 30
# Among how many of the newest issues to look for one that was just filed.
_RECENT_ISSUES = 100


class Issue:
    """An issue as GitHub lists it. Anyone may have written its text."""

    def __init__(self, fields: Json) -> None:
        self.url = fit_on_line(str(fields.get("html_url")))
        self.is_open = fields.get("state") != "closed"
        self.title = str(fields.get("title") or "")
        self.body = str(fields.get("body") or "")

    @cached_property
    def markers(self) -> set[str]:
        return set(CAUSE_MARKER.findall(self.body))

    @cached_property
    def lines(self) -> set[str]:
        return set(self.body.splitlines())

    @cached_property
    def text_on_one_line(self) -> str:
        return " ".join(f"{self.title} {self.body}".split())

    @cached_property
    def test_names(self) -> set[str]:
        return set(_TEST_NAME.findall(self.text_on_one_line))


def parse_issues(listing: Iterable[Json]) -> Iterator[Issue]:
    """Yield the issues of a listing, in which GitHub includes pull requests."""
    for fields in listing:
        if not fields.get("pull_request"):
            yield Issue(fields)


class IssueFiler:
    """Files issues in one repository."""

    def __init__(self, report: Report, context: GitHubContext, labels: Sequence[str]) -> None:
        if any(problem.kind == "list-unavailable" for problem in report.problems):
            raise XputriageError(
                "Nothing was filed: without all known failures, old causes look new. Try again."
            )
        self.client = Client("'issues: write'")
        self.client.require_token()
        self._path = f"/repos/{context.require_repository()}/issues"
        self._labels = list(labels)

    def iter_newest_first(self, state: str) -> Iterator[Json]:
        """List the issues that are `open`, or `all`."""
        # Not by search, which lags, nor by label or author, which can change.
        return self.client.iter_items(self._path, state=state, sort="created", direction="desc")

    def file(self, draft: Draft, is_draft: Callable[[Issue], bool]) -> Json:
        """File an issue once. `is_draft` recognises it if GitHub's answer is lost."""

        def find_filed() -> Json | None:
            for fields in islice(self.iter_newest_first("open"), _RECENT_ISSUES):
                if is_draft(Issue(fields)):
                    return fields
            return None

        fields = {"title": draft.title, "body": draft.body, "labels": self._labels}
        return self.client.create(self._path, fields, find_filed)


class _RelatedIssue(NamedTuple):
    issue: Issue
    # What it has in common with the cause: `test`, `error` or both.
    shared: list[str]

    @property
    def shared_text(self) -> str:
        return " and ".join(self.shared)

    @property
    def note(self) -> str:
        """Its line in a draft."""
        return f"{format_link(self.issue.url)} is open, and names the same {self.shared_text}."


class _IssueSearch:
    """Looks causes up in a listing of issues, which it reads only as far as it must."""

    def __init__(self, newest_first: Iterable[Json]) -> None:
        self._unread = parse_issues(newest_first)
        self._read: list[Issue] = []

    def _iter_issues(self) -> Iterator[Issue]:
        yield from list(self._read)
        for issue in self._unread:
            self._read.append(issue)
            yield issue

    def find_issue(self, report: Report, group: Group) -> Issue | None:
        """Return the cause's open issue, or else its newest closed one.

        An issue under a wider or an earlier id counts only if it lists one of these tests.
        """
        marker = make_cause_marker(group.id)
        other_ids: set[str] = set()
        for failure in group.unexcused:
            error = group.get_errors(failure)[0]
            other_ids.update([error.cause], error.aliases, error.family, list_released_ids(error))
        other_markers = set(map(make_cause_marker, other_ids))
        case_lines = set(list_case_lines(report, group))
        closed = None
        for issue in self._iter_issues():
            is_under_other_id = issue.markers & other_markers and issue.lines & case_lines
            if marker in issue.markers or is_under_other_id:
                if issue.is_open:
                    return issue
                closed = closed or issue
        return closed

    def find_related(self, group: Group) -> list[_RelatedIssue]:
        """Return a few open issues that name the same tests or error, the closest first."""
        functions = {failure.test.function for failure in group.unexcused}
        message = " ".join(group.evidence.split()).partition(": ")[2] or group.evidence
        # Where a cause has a subject, its message is that of many other causes too.
        is_distinctive = not group.subject and len(message) >= _MIN_ERROR_LENGTH
        related = []
        for issue in self._iter_issues():
            if not issue.is_open:
                continue
            shared = []
            if functions & issue.test_names:
                shared.append("test")
            if is_distinctive and message in issue.text_on_one_line:
                shared.append("error")
            if shared:
                related.append(_RelatedIssue(issue, shared))
        related.sort(key=lambda match: ("error" not in match.shared, "test" not in match.shared))
        return related[:_MAX_RELATED]


def file_issues(
    report: Report,
    groups: Sequence[Group],
    context: GitHubContext,
    labels: Sequence[str],
    limit: int,
) -> Iterator[str]:
    """File at most `limit` issues, and yield a line on what became of each cause."""
    filer = IssueFiler(report, context, labels)
    search = _IssueSearch(filer.iter_newest_first("all"))
    # Before any is filed, since a new issue would shift the listing's pages.
    existing = [search.find_issue(report, group) for group in groups]
    filed = 0
    over_limit = 0
    for group, issue in zip(groups, existing, strict=True):
        duplicate = _describe_duplicate(report, group, issue)
        if duplicate:
            yield duplicate
            continue
        if filed >= limit:
            over_limit += 1
            continue
        filed += 1
        related = search.find_related(group)
        notes = [match.note for match in related]
        outcome = "Filed"
        if issue:
            outcome = "Filed again"
            notes.insert(0, f"{format_link(issue.url)} had this cause, and was closed.")
        draft = draft_issue(report, group, context, notes)
        created = filer.file(draft, partial(_has_marker, group.id))
        yield _format_outcome(outcome, group, Issue(created).url)
        if labels and created.get("labels") == []:
            yield "  GitHub dropped its labels: only a token with push access can set them."
        for match in related:
            yield escape_fenced(f"  See also {match.issue.url}: same {match.shared_text}")
    if over_limit:
        yield f"Not filed: {format_count(over_limit, 'more cause')}. Run again, or raise --limit."


def _describe_duplicate(report: Report, group: Group, issue: Issue | None) -> str:
    """Return a line on the open issue that the cause has, if it has one."""
    if issue and issue.is_open:
        if issue.lines.isdisjoint(list_case_lines(report, group)):
            return _format_outcome("Already filed for other tests; add these", group, issue.url)
        return _format_outcome("Already filed", group, issue.url)
    for failure in group.failures:
        if failure.status == "known" and failure.issue:
            return _format_outcome("Known for other tests; add these", group, failure.issue)
    return ""


def _has_marker(cause: str, issue: Issue) -> bool:
    return make_cause_marker(cause) in issue.markers


def _format_outcome(outcome: str, group: Group, url: str) -> str:
    return escape_fenced(f"{outcome}: {fit_on_line(url)} ({make_title(group)})")


def list_related_issues(groups: Sequence[Group], context: GitHubContext) -> list[list[str]]:
    """Return for each cause's draft the lines on open issues that may be about it."""
    path = f"/repos/{context.require_repository()}/issues"
    search = _IssueSearch(Client("'issues: read'").iter_items(path, state="open"))
    notes = []
    for group in groups:
        notes.append([match.note for match in search.find_related(group)])
    return notes
