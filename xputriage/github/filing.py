"""Files an issue for each cause that has none."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.context import Context
from xputriage.github.drafts import MARKER, case_lines, draft, marker_of, title_of
from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.outputs.markdown.text import inert
from xputriage.support.text import counted, one_line

_NEWEST = 100


def file_issues(
    report: Report, groups: Sequence[Group], context: Context, labels: Sequence[str], most: int
) -> Iterator[str]:
    """File at most `most` issues, and yield a line on what became of each cause."""
    if any(problem.kind == "list-unavailable" for problem in report.problems):
        raise XputriageError(
            "Nothing was filed: without all known failures, old causes look new. Try again."
        )
    client = Client("'issues: write'")
    client.require_token()
    path = f"/repos/{context.require_repository()}/issues"
    # Not by search, which lags, nor by label or author, which can change.
    issues = partial(client.items, path, state="all", sort="created", direction="desc")
    existing = _marked(issues(), {marker_of(cause) for g in groups for cause in (g.id, *g.family)})

    def just_filed(marker: str) -> Json | None:
        return _marked(islice(issues(), _NEWEST), {marker}).get(marker)

    filed = unfiled = 0
    for group in groups:
        marker, lines = marker_of(group.id), set(case_lines(report, group))
        # As for the gate, a test keeps its cause when only the size of a difference changes.
        kin = (existing.get(marker_of(cause)) for cause in group.family)
        same = next((i for i in kin if i and not lines.isdisjoint(i["body"].splitlines())), None)
        tracked = next((f.issue for f in group.failures if f.status == "known" and f.issue), "")
        if issue := existing.get(marker) or same:
            closed = ", and closed; reopen it" if issue.get("state") == "closed" else ""
            yield _line(f"Already filed{closed}", group, issue.get("html_url"))
        elif tracked:
            yield _line("Known for other tests; add these", group, tracked)
        elif filed < most:
            filed += 1
            text = draft(report, group, context)
            fields = {"title": text.title, "body": text.body, "labels": list(labels)}
            existing[marker] = client.create(path, fields, partial(just_filed, marker))
            yield _line("Filed", group, existing[marker].get("html_url"))
        else:
            unfiled += 1
    if unfiled:
        yield f"Not filed: {counted(unfiled, 'more cause')}. Run again, or raise --limit."


def _marked(issues: Iterable[Json], markers: set[str]) -> dict[str, Json]:
    """Find the newest issue that holds each marker, and stop once all are found."""
    found: dict[str, Json] = {}
    for issue in issues:
        if not issue.get("pull_request"):
            for marker in markers.intersection(MARKER.findall(issue.get("body") or "")):
                found.setdefault(marker, issue)
        if len(found) == len(markers):
            break
    return found


def _line(what: str, group: Group, url: object) -> str:
    return inert(f"{what}: {one_line(str(url))} ({title_of(group)})")
