"""What a repository's issues say of a cause: which one is about it, and which may be."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from xputriage.causes.unknown import list_released_ids
from xputriage.github.client import Json
from xputriage.github.drafts import MARKER, case_lines, marker_of
from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.support.text import fit_on_line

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
