"""Reads known failures from a repository's issues."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xputriage.errors import XputriageError
from xputriage.github.client import Client, GitHubError, Json
from xputriage.github.context import REPOSITORY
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

# JOINED github.known_issues: Reads known failures from a repository's issues.

_SPEC = re.compile(
    rf"(?P<repository>{REPOSITORY})(?::(?P<label>.*\S.*)|#(?P<number>[0-9]{{1,18}}))"
)


def fetch_known(specs: Sequence[str]) -> KnownFailures:
    """Fetch each `OWNER/NAME:LABEL` or `OWNER/NAME#NUMBER`. One that fails becomes a problem."""
    wanted = [_parse(spec) for spec in specs]
    client = Client("'issues: read'")
    issues: dict[str, KnownFailures] = {}
    warnings, problems = [], []
    for spec in wanted:
        found = None
        try:
            for found in _issues(client, spec):
                url = str(found.get("html_url") or f"{spec['repository']}#{found.get('number')}")
                if found.get("state") != "closed":
                    issues[url] = parse_issue(found.get("body"), url, labels_of(found))
        except GitHubError as error:
            message = f"The known issues could not be fetched whole. {error}"
            problems.append(Problem(spec[0], message, "known", "list-unavailable"))
            continue
        if found is None:
            warnings.append(Problem(spec[0], "no open issue has this label.", "known"))
        elif found.get("state") == "closed":
            warnings.append(
                Problem(spec[0], "this issue is closed, so it excuses nothing.", "known")
            )
    fetched = tuple(spec[0] for spec in wanted)
    notes = KnownFailures((), tuple(warnings), tuple(problems), fetched)
    return KnownFailures.merge([*issues.values(), notes])


def open_issues(client: Client, specs: Sequence[str]) -> Iterator[tuple[str, Json]]:
    """Yield the API's path and the fields of each open issue that the specs name."""
    for spec in [_parse(spec) for spec in specs]:
        for issue in _issues(client, spec):
            if issue.get("state") != "closed" and isinstance(issue.get("number"), int):
                yield f"/repos/{spec['repository'].lower()}/issues/{issue['number']}", issue


def _parse(spec: str) -> re.Match[str]:
    found = _SPEC.fullmatch(spec.strip())
    if not found:
        raise XputriageError(
            f"'{spec}' names no known issues. Write OWNER/NAME:LABEL or OWNER/NAME#NUMBER."
        )
    return found


def _issues(client: Client, spec: re.Match[str]) -> Iterator[Json]:
    path = f"/repos/{spec['repository']}/issues"
    if spec["number"]:
        found = iter([client.get(f"{path}/{spec['number']}")])
    else:
        # Oldest first, so that an issue opened meanwhile shifts no page.
        found = client.items(path, state="open", labels=spec["label"].strip(), direction="asc")
    for issue in found:
        if not issue.get("pull_request"):
            yield issue
        elif spec["number"]:
            raise GitHubError("That number is a pull request's. Name an issue.")


def labels_of(issue: Json) -> list[str]:
    labels = issue.get("labels") or ()
    return [str(label.get("name") if isinstance(label, dict) else label) for label in labels]


# JOINED github.striking: Strikes out the lines of issues whose tests are fixed.


@dataclass(frozen=True)
class _Issue:
    url: str
    body: str
    labels: Sequence[str]

    @classmethod
    def of(cls, fields: Json) -> "_Issue":
        url = fit_on_line(str(fields.get("html_url")))
        return cls(url, str(fields.get("body") or ""), labels_of(fields))

    @property
    def known(self) -> KnownFailures:
        return parse_issue(self.body, self.url, self.labels, numbered=True)

    @property
    def reach(self) -> PlatformScope:
        return parse_label_scope(self.labels)

    @property
    def text(self) -> str:
        return self.body.replace("\r\n", "\n").replace("\r", "\n")

    def without(self, gone: Collection[int]) -> "_Issue":
        known, lines = self.known, self.text.split("\n")
        numbers = {known.entries[at].line for at in gone}
        changed = {n: strike_line(lines[n - 1].removeprefix("\ufeff")) for n in numbers}
        body = replace_lines(self.body.encode(errors="surrogatepass"), changed)
        after = replace(self, body=body.decode(errors="surrogatepass"))
        if not keeps_other_entries(known, gone, after.known):
            raise XputriageError(
                "Its other lines would not read the same. Strike out these by hand: lines "
                f"{', '.join(map(str, sorted(numbers)))}."
            )
        return after


def strike_issues(specs: Sequence[str], evidence: Evidence, dry_run: bool) -> Iterator[str]:
    """Yield, for each issue, why its lines stay, its diff, and what became of it."""
    client = Client("'issues: read'" if dry_run else "'issues: write'")
    if not dry_run:
        client.require_token()
    issues = {path: _Issue.of(fields) for path, fields in open_issues(client, specs)}
    listed = {
        path: [(e, issue.reach) for e in issue.known.entries] for path, issue in issues.items()
    }
    rulings = iter(evidence.judge([pair for own in listed.values() for pair in own]))
    total = failed = 0
    for path, issue in issues.items():
        own = [next(rulings) for _ in listed[path]]
        if own:
            yield from explain_decisions(issue.url, own)
        if not (gone := find_removable_entries(own)):
            continue
        try:
            yield from format_diff(issue.url, issue.text, issue.without(gone).text)
            if not dry_run:
                yield _strike(client, path, issue, own)
            total += len(gone)
        except XputriageError as error:
            failed += 1
            yield fit_on_line(f"Not edited: {issue.url}. {error}", 600)
    if failed:
        raise XputriageError(f"{format_count(failed, 'issue')} could not be edited; see above.")
    if not total:
        yield f"No line of {format_count(len(issues), 'open issue')} can go."
    elif dry_run:
        yield f"Leave out --dry-run to strike out {format_count(total, 'line')}."


def _strike(client: Client, path: str, judged: _Issue, rulings: Sequence[PruneDecision]) -> str:
    sent: list[tuple[int, int]] = []
    client.edit(path, partial(_change, judged=judged, rulings=rulings, sent=sent))
    if not sent:
        return f"Left alone, because it changed meanwhile: {judged.url}"
    gone, left = sent[-1]
    rest = "" if left else " It lists nothing more, so it can be closed."
    return f"Struck out {format_count(gone, 'line')} of {judged.url}{rest}"


def _change(
    fields: Json, judged: _Issue, rulings: Sequence[PruneDecision], sent: list[tuple[int, int]]
) -> Json | None:
    """Strike only what was judged, and still says the same for the same platforms."""
    issue = _Issue.of(fields)
    if fields.get("state") == "closed" or issue.reach != judged.reach:
        return None
    fixed = {replace(rulings[at].entry, source="") for at in find_removable_entries(rulings)}
    entries = issue.known.entries
    gone = {at for at, entry in enumerate(entries) if replace(entry, source="") in fixed}
    if not gone:
        return None
    sent.append((len(gone), len(entries) - len(gone)))
    return {"body": issue.without(gone).body}
