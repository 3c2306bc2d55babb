"""Files an issue for each cause that has none."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.context import GitHubContext
from xputriage.github.issue_drafts import MARKER, case_lines, draft_issue, marker_of, title_of
from xputriage.grouping.unknown import list_released_ids
from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.outputs.markdown_text import escape_fenced, format_link
from xputriage.util.text import fit_on_line, format_count

# JOINED github.tracker: What a repository's issues say of a cause: which one is about it, and which may be.

_WORD = re.compile(r"test\w+")
_MOST_RELATED = 3
# A shorter line, such as `AssertionError`, is in many issues.
_SHORTEST_ERROR = 30


class Issue:
    def __init__(self, fields: Json) -> None:
        self.url = fit_on_line(str(fields.get("html_url")))
        self.is_open = fields.get("state") != "closed"
        self._body = str(fields.get("body") or "")
        self._text = f"{fields.get('title') or ''}\n{self._body}"
        self.markers = set(MARKER.findall(self._body))

    @cached_property
    def lines(self) -> set[str]:
        return set(self._body.splitlines())

    @cached_property
    def test_names(self) -> set[str]:
        return set(_WORD.findall(self._text))

    def quotes(self, line: str) -> bool:
        return line in " ".join(self._text.split())


class Tracker:
    """Reads a listing of issues, newest first, only as far as it must."""

    def __init__(self, listing: Iterable[Json]) -> None:
        self._unread = (Issue(fields) for fields in listing if not fields.get("pull_request"))
        self._read: list[Issue] = []

    def _issues(self) -> Iterator[Issue]:
        yield from list(self._read)
        for issue in self._unread:
            self._read.append(issue)
            yield issue

    def filed(self, report: Report, group: Group) -> Issue | None:
        """Return the cause's open issue, or else its newest closed one.

        An issue under a wider or an earlier id counts only if it lists one of these tests.
        """
        errors = [group.get_errors(failure)[0] for failure in group.unexcused]
        ids = {
            name for e in errors for name in (e.cause, *e.aliases, *e.family, *list_released_ids(e))
        }
        own, kin, lines = (
            marker_of(group.id),
            set(map(marker_of, ids)),
            set(case_lines(report, group)),
        )
        closed = None
        for issue in self._issues():
            if own in issue.markers or (issue.markers & kin and issue.lines & lines):
                if issue.is_open:
                    return issue
                closed = closed or issue
        return closed

    def related(self, group: Group) -> list[tuple[Issue, str]]:
        """Return open issues that name the same tests or error, each with what it names."""
        tests = {failure.test.function for failure in group.unexcused}
        line = " ".join(group.evidence.split()).partition(": ")[2] or group.evidence
        # Where a cause has a subject, its message is that of many other causes too.
        is_telling = not group.basis and len(line) >= _SHORTEST_ERROR
        found = []
        for issue in (issue for issue in self._issues() if issue.is_open):
            what = ["test"] * bool(tests & issue.test_names) + ["error"] * (
                is_telling and issue.quotes(line)
            )
            if what:
                found.append((issue, " and ".join(what)))
        return sorted(found, key=lambda pair: -len(pair[1]))[:_MOST_RELATED]


# JOINED github.filing: Files an issue for each cause that has none.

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
