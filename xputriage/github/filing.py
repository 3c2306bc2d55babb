"""Files an issue for each cause that has none."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.context import GitHubContext
from xputriage.github.drafts import case_lines, draft_issue, marker_of, title_of
from xputriage.github.tracker import Issue, Tracker
from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.outputs.markdown.text import escape_fenced, format_link
from xputriage.support.text import fit_on_line, format_count

_NEWEST = 100


def file_issues(
    report: Report,
    groups: Sequence[Group],
    context: GitHubContext,
    labels: Sequence[str],
    most: int,
) -> Iterator[str]:
    """File at most `most` issues, and yield a line on what became of each cause."""
    client = filing_client(report)
    path = f"/repos/{context.require_repository()}/issues"
    # Not by search, which lags, nor by label or author, which can change.
    issues = partial(client.items, path, state="all", sort="created", direction="desc")
    tracker = Tracker(issues())
    # Before any is filed, since a new issue would shift the listing's pages.
    existing = [tracker.filed(report, group) for group in groups]

    def just_filed(marker: str) -> Json | None:
        newest = ((fields, Issue(fields)) for fields in islice(issues(), _NEWEST))
        return next((f for f, issue in newest if issue.is_open and marker in issue.markers), None)

    filed = unfiled = 0
    for group, issue in zip(groups, existing, strict=True):
        tracked = next((f.issue for f in group.failures if f.status == "known" and f.issue), "")
        if issue and issue.is_open:
            is_listed = not issue.lines.isdisjoint(case_lines(report, group))
            yield _line(
                "Already filed" + " for other tests; add these" * (not is_listed), group, issue.url
            )
        elif tracked:
            yield _line("Known for other tests; add these", group, tracked)
        elif filed < most:
            filed += 1
            related = tracker.related(group)
            notes = [f"{format_link(issue.url)} had this cause, and was closed."] if issue else []
            text = draft_issue(report, group, context, notes + _notes(related))
            fields = {"title": text.title, "body": text.body, "labels": list(labels)}
            made = client.create(path, fields, partial(just_filed, marker_of(group.id)))
            yield _line("Filed again" if issue else "Filed", group, made.get("html_url"))
            if labels and made.get("labels") == []:
                yield "  GitHub dropped its labels: only a token with push access can set them."
            yield from (
                escape_fenced(f"  See also {each.url}: same {what}") for each, what in related
            )
        else:
            unfiled += 1
    if unfiled:
        yield f"Not filed: {format_count(unfiled, 'more cause')}. Run again, or raise --limit."


def filing_client(report: Report) -> Client:
    if any(problem.kind == "list-unavailable" for problem in report.problems):
        raise XputriageError(
            "Nothing was filed: without all known failures, old causes look new. Try again."
        )
    client = Client("'issues: write'")
    client.require_token()
    return client


def list_related_issues(groups: Sequence[Group], context: GitHubContext) -> list[list[str]]:
    """Return for each cause's draft the lines on open issues that may be about it."""
    path = f"/repos/{context.require_repository()}/issues"
    tracker = Tracker(Client("'issues: read'").items(path, state="open"))
    return [_notes(tracker.related(group)) for group in groups]


def _notes(related: Iterable[tuple[Issue, str]]) -> list[str]:
    return [
        f"{format_link(issue.url)} is open, and names the same {what}." for issue, what in related
    ]


def _line(what: str, group: Group, url: object) -> str:
    return escape_fenced(f"{what}: {fit_on_line(str(url))} ({title_of(group)})")
