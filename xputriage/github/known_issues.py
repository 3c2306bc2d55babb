"""Issues as lists of known failures: fetches them, and strikes out the lines of fixed tests."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.context import REPOSITORY
from xputriage.github.errors import GitHubError
from xputriage.known_failures import KnownFailures, parse_issue
from xputriage.known_failures.entries import PlatformScope, parse_label_scope
from xputriage.known_failures.evidence import Evidence, PruneDecision
from xputriage.known_failures.formats.cases_block import strike_line
from xputriage.known_failures.pruning import (
    explain_decisions,
    find_removable_entries,
    format_diff,
    keeps_other_entries,
)
from xputriage.model.problems import Problem
from xputriage.util.files import replace_lines
from xputriage.util.text import fit_on_line, format_count

_SPEC = re.compile(
    rf"(?P<repository>{REPOSITORY})(?::(?P<label>.*\S.*)|#(?P<number>[0-9]{{1,18}}))"
)


@dataclass(frozen=True)
class _IssueSpec:
    """A value of `--known-issues`. It has a label or a number."""

    text: str
    repository: str
    label: str | None
    number: str | None


def _parse_spec(text: str) -> _IssueSpec:
    match = _SPEC.fullmatch(text.strip())
    if not match:
        raise XputriageError(
            f"'{text}' names no known issues. Write OWNER/NAME:LABEL or OWNER/NAME#NUMBER."
        )
    return _IssueSpec(match[0], match["repository"], match["label"], match["number"])


def _iter_issues(client: Client, spec: _IssueSpec) -> Iterator[Json]:
    """Yield the open issues with the label, or the one with the number even if it is closed."""
    path = f"/repos/{spec.repository}/issues"
    if spec.label:
        # Oldest first, so that an issue opened meanwhile shifts no page.
        listing = client.iter_items(path, state="open", labels=spec.label.strip(), direction="asc")
        yield from (fields for fields in listing if not fields.get("pull_request"))
        return
    fields = client.get(f"{path}/{spec.number}")
    if fields.get("pull_request"):
        raise GitHubError("That number is a pull request's. Name an issue.")
    yield fields


def _is_closed(fields: Json) -> bool:
    return fields.get("state") == "closed"


def _get_labels(fields: Json) -> list[str]:
    """GitHub gives a label as its name, or as an object."""
    names = []
    for label in fields.get("labels") or ():
        if isinstance(label, dict):
            names.append(str(label.get("name")))
        else:
            names.append(str(label))
    return names


def fetch_known_issues(specs: Sequence[str]) -> KnownFailures:
    """Fetch each `OWNER/NAME:LABEL` or `OWNER/NAME#NUMBER`. One that fails becomes a problem."""
    parsed_specs = [_parse_spec(text) for text in specs]
    client = Client("'issues: read'")
    lists_by_url: dict[str, KnownFailures] = {}
    warnings = []
    problems = []
    for spec in parsed_specs:
        last_issue = None
        try:
            for fields in _iter_issues(client, spec):
                last_issue = fields
                if not _is_closed(fields):
                    url = str(fields.get("html_url") or f"{spec.repository}#{fields.get('number')}")
                    lists_by_url[url] = parse_issue(fields.get("body"), url, _get_labels(fields))
        except GitHubError as error:
            message = f"The known issues could not be fetched whole. {error}"
            problems.append(Problem(spec.text, message, "known", "list-unavailable"))
            continue
        if last_issue is None:
            warnings.append(Problem(spec.text, "no open issue has this label.", "known"))
        elif _is_closed(last_issue):
            message = "this issue is closed, so it excuses nothing."
            warnings.append(Problem(spec.text, message, "known"))
    fetched = tuple(spec.text for spec in parsed_specs)
    notes = KnownFailures((), tuple(warnings), tuple(problems), fetched)
    return KnownFailures.merge([*lists_by_url.values(), notes])


@dataclass(frozen=True)
class _KnownIssue:
    """An issue whose body lists known failures."""

    url: str
    body: str
    labels: Sequence[str]

    @classmethod
    def parse(cls, fields: Json) -> "_KnownIssue":
        url = fit_on_line(str(fields.get("html_url")))
        return cls(url, str(fields.get("body") or ""), _get_labels(fields))

    @cached_property
    def known(self) -> KnownFailures:
        return parse_issue(self.body, self.url, self.labels, numbered=True)

    @cached_property
    def platforms(self) -> PlatformScope:
        return parse_label_scope(self.labels)

    @property
    def text(self) -> str:
        """The body with `\\n` for every line ending."""
        return self.body.replace("\r\n", "\n").replace("\r", "\n")

    def strike_entries(self, indexes: Collection[int]) -> "_KnownIssue":
        """Return the issue with these entries struck out, and every other byte as it was."""
        lines = self.text.split("\n")
        line_numbers = sorted({self.known.entries[index].line for index in indexes})
        new_lines = {
            number: strike_line(lines[number - 1].removeprefix("\ufeff")) for number in line_numbers
        }
        body = replace_lines(self.body.encode(errors="surrogatepass"), new_lines)
        edited = replace(self, body=body.decode(errors="surrogatepass"))
        if not keeps_other_entries(self.known, indexes, edited.known):
            raise XputriageError(
                "Its other lines would not read the same. Strike out these by hand: lines "
                f"{', '.join(map(str, line_numbers))}."
            )
        return edited


def strike_issues(specs: Sequence[str], evidence: Evidence, dry_run: bool) -> Iterator[str]:
    """Strike out fixed tests. Yield for each issue why lines stay, its diff, and the outcome."""
    if dry_run:
        client = Client("'issues: read'")
    else:
        client = Client("'issues: write'")
        client.require_token()
    issues = _fetch_open_issues(client, specs)
    # The entries of all issues are judged together.
    entries = []
    for issue in issues.values():
        entries += [(entry, issue.platforms) for entry in issue.known.entries]
    all_decisions = iter(evidence.judge(entries))

    struck_lines = 0
    failed_issues = 0
    for path, issue in issues.items():
        decisions = list(islice(all_decisions, len(issue.known.entries)))
        if decisions:
            yield from explain_decisions(issue.url, decisions)
        removable = find_removable_entries(decisions)
        if not removable:
            continue
        try:
            yield from format_diff(issue.url, issue.text, issue.strike_entries(removable).text)
            if not dry_run:
                yield _edit_issue(client, path, issue, decisions)
            struck_lines += len(removable)
        except XputriageError as error:
            failed_issues += 1
            yield fit_on_line(f"Not edited: {issue.url}. {error}", 600)
    if failed_issues:
        count = format_count(failed_issues, "issue")
        raise XputriageError(f"{count} could not be edited; see above.")
    if not struck_lines:
        yield f"No line of {format_count(len(issues), 'open issue')} can go."
    elif dry_run:
        yield f"Leave out --dry-run to strike out {format_count(struck_lines, 'line')}."


def _fetch_open_issues(client: Client, specs: Sequence[str]) -> dict[str, _KnownIssue]:
    """Return the open issues that the specs name, by their paths in the API."""
    parsed_specs = [_parse_spec(text) for text in specs]
    issues = {}
    for spec in parsed_specs:
        for fields in _iter_issues(client, spec):
            if not _is_closed(fields) and isinstance(fields.get("number"), int):
                path = f"/repos/{spec.repository.lower()}/issues/{fields['number']}"
                issues[path] = _KnownIssue.parse(fields)
    return issues


def _edit_issue(
    client: Client, path: str, judged: _KnownIssue, decisions: Sequence[PruneDecision]
) -> str:
    """Strike out the removable entries on GitHub, and return a line on the outcome.

    Someone may have edited the issue since it was judged. Only entries that still say the same,
    for the same platforms, are struck out.
    """
    # An entry's source has its line number, which may have changed.
    removable = {
        replace(decisions[index].entry, source="") for index in find_removable_entries(decisions)
    }
    outcome = f"Left alone, because it changed meanwhile: {judged.url}"

    def strike_current_body(fields: Json) -> Json | None:
        nonlocal outcome
        current = _KnownIssue.parse(fields)
        if _is_closed(fields) or current.platforms != judged.platforms:
            return None
        entries = current.known.entries
        indexes = {
            index for index, entry in enumerate(entries) if replace(entry, source="") in removable
        }
        if not indexes:
            return None
        outcome = f"Struck out {format_count(len(indexes), 'line')} of {judged.url}"
        if len(indexes) == len(entries):
            outcome += " It lists nothing more, so it can be closed."
        return {"body": current.strike_entries(indexes).body}

    client.edit(path, strike_current_body)
    return outcome
