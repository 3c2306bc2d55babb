"""Strikes out the lines of issues whose tests are fixed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.known_issues import labels_of, open_issues
from xputriage.known import KnownFailures, parse_issue
from xputriage.known.evidence import Evidence, PruneDecision
from xputriage.known.formats.cases_block import strike_line
from xputriage.known.pruning import (
    explain_decisions,
    find_removable_entries,
    format_diff,
    keeps_other_entries,
)
from xputriage.known.reach import PlatformScope, parse_label_scope
from xputriage.support.files import replace_lines
from xputriage.support.text import fit_on_line, format_count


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
