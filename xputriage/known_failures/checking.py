"""Checks an existing list against a run for dead and too-wide entries."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Literal

from xputriage.known_failures.entries import KnownFailures
from xputriage.known_failures.matching import Match, match_entries
from xputriage.model.ids import ends_in
from xputriage.model.report import Report
from xputriage.model.results import FAILING
from xputriage.util.text import fit_on_line, format_count, make_printable

_Kind = Literal["dead", "passes", "too wide", "expired", "ignored"]


@dataclass(frozen=True)
class Flaw:
    source: str
    flaw: _Kind
    detail: str
    entry: str = ""


@dataclass(frozen=True)
class ListCheck:
    entries: int
    findings: tuple[Flaw, ...]
    # Entries whose tests did not run, so that the run says nothing about them.
    untested: int

    def lines(self) -> Iterator[str]:
        for finding in self.findings:
            yield make_printable(
                f"{finding.source}: {finding.flaw}: {finding.detail.removeprefix('ignored ')}"
            )
            if finding.entry:
                yield f"    {fit_on_line(finding.entry, 600)}"
        found = format_count(len(self.findings), "finding") if self.findings else "no findings"
        yield f"{format_count(self.entries, 'entry', 'entries')}, {found}."
        if self.untested:
            yield (
                f"The run says nothing about {self.untested:,} of them, whose tests were skipped "
                "or are not named in it. Check a whole run made without the list."
            )


def check_list(known: KnownFailures, report: Report, today: date | None = None) -> ListCheck:
    today = today or datetime.now(timezone.utc).date()
    matches = match_entries(known.entries, report)
    findings = [Flaw(warning.source, "ignored", warning.message) for warning in known.warnings]
    removing = [match for match in matches if match.entry.removes_tests]
    was_in_force = not any(match.hits for match in removing)
    untested = 0
    for match in matches:
        is_removed = was_in_force and match.entry.removes_tests
        flaw = None if is_removed else _flaw(match, today)
        if flaw is not None:
            findings.append(Flaw(match.entry.source, *flaw, match.entry.text))
        elif all(hit.outcome in ("skipped", "xfailed") for hit in match.hits):
            untested += 1
    return ListCheck(len(matches), tuple(sorted(findings, key=_place)), untested)


def _place(finding: Flaw) -> tuple[str, int]:
    file, _, line = finding.source.rpartition(":")
    return (file, int(line)) if line.isdecimal() else (finding.source, 0)


def _flaw(match: Match, today: date) -> tuple[_Kind, str] | None:
    entry, passing = match.entry, match.passing
    if entry.has_expired(today):
        return "expired", f"on {entry.expires}"
    if match.selection.why_ignored:
        return "ignored", match.selection.why_ignored
    if match.matches_nothing:
        return "dead", "it matches no test of this run"
    if entry.for_pytest_skip and entry.scope and match.hits:
        scope = match.hits[0].id.scope
        # An unknown project's log may have been written below pytest's root folder.
        could_fit = match.hits[0].suite.project == "pytest" and ends_in(entry.scope, scope)
        if not entry.text.startswith(scope) and (entry.scope == scope or not could_fit):
            return "dead", f"pytest-skip needs the path as {fit_on_line(scope)}"
    if not passing or entry.flaky or entry.is_cause_alone:
        return None
    example = fit_on_line(str(passing[0].id))
    if match.only_passes:
        return "passes", f"{format_count(len(passing), 'test')} passed and none failed"
    failed = sum(hit.outcome in FAILING or hit.outcome == "flaky" for hit in match.hits)
    counts = f"{len(passing):,} of its tests passed and {failed:,} failed"
    return "too wide", f"{counts}; one that passed is {example}"
