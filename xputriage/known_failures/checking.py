"""`skiplist --check`: finds the entries of a list that are dead, passing or too wide."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Literal

from xputriage.known_failures.entries import KnownFailures
from xputriage.known_failures.matching import Match, match_entries
from xputriage.model.ids import ends_in
from xputriage.model.report import Report
from xputriage.model.results import FAILING
from xputriage.projects.conventions import PLAIN
from xputriage.util.text import fit_on_line, format_count, make_printable

_FlawKind = Literal["dead", "passes", "too wide", "expired", "ignored"]


@dataclass(frozen=True)
class EntryFlaw:
    """What is wrong with one line of a list."""

    source: str
    kind: _FlawKind
    detail: str
    entry: str = ""


@dataclass(frozen=True)
class ListCheck:
    """The result of `check_list`."""

    entries: int
    findings: tuple[EntryFlaw, ...]
    # Entries whose tests did not run, so that the run says nothing about them.
    untested: int

    def lines(self) -> Iterator[str]:
        """Yield the text to print."""
        for flaw in self.findings:
            detail = flaw.detail.removeprefix("ignored ")
            yield make_printable(f"{flaw.source}: {flaw.kind}: {detail}")
            if flaw.entry:
                yield f"    {fit_on_line(flaw.entry, 600)}"
        findings = "no findings"
        if self.findings:
            findings = format_count(len(self.findings), "finding")
        yield f"{format_count(self.entries, 'entry', 'entries')}, {findings}."
        if self.untested:
            yield (
                f"The run says nothing about {self.untested:,} of them, whose tests were skipped "
                "or are not named in it. Check a whole run made without the list."
            )


def check_list(known: KnownFailures, report: Report, today: date | None = None) -> ListCheck:
    """Check each entry against a run, which is best made without the list."""
    today = today or datetime.now(timezone.utc).date()
    matches = match_entries(known.entries, report)
    flaws = [EntryFlaw(warning.source, "ignored", warning.message) for warning in known.warnings]
    # If the run has none of the tests that the list removes, it was made with the list.
    was_list_applied = not any(match.hits for match in matches if match.entry.removes_tests)
    untested = 0
    for match in matches:
        if was_list_applied and match.entry.removes_tests:
            untested += 1
            continue
        flaw = _find_flaw(match, today)
        if flaw is not None:
            kind, detail = flaw
            flaws.append(EntryFlaw(match.entry.source, kind, detail, match.entry.text))
        elif all(hit.outcome in ("skipped", "xfailed") for hit in match.hits):
            untested += 1
    return ListCheck(len(matches), tuple(sorted(flaws, key=_get_position)), untested)


def _get_position(flaw: EntryFlaw) -> tuple[str, int]:
    file, _, line = flaw.source.rpartition(":")
    if line.isdecimal():
        return file, int(line)
    return flaw.source, 0


def _find_flaw(match: Match, today: date) -> tuple[_FlawKind, str] | None:
    entry = match.entry
    if entry.has_expired(today):
        return "expired", f"on {entry.expires}"
    if match.selection.why_ignored:
        return "ignored", match.selection.why_ignored
    if match.matches_nothing:
        return "dead", "it matches no test of this run"
    if _has_wrong_path_for_pytest_skip(match):
        return "dead", f"pytest-skip needs the path as {fit_on_line(match.hits[0].id.scope)}"

    passing = match.passing
    if not passing or entry.flaky or entry.is_for_any_test:
        return None
    if match.only_passes:
        return "passes", f"{format_count(len(passing), 'test')} passed and none failed"
    failed = sum(hit.outcome in FAILING or hit.outcome == "flaky" for hit in match.hits)
    counts = f"{len(passing):,} of its tests passed and {failed:,} failed"
    return "too wide", f"{counts}; one that passed is {fit_on_line(str(passing[0].id))}"


def _has_wrong_path_for_pytest_skip(match: Match) -> bool:
    """Whether the gate finds the entry's test, but the plugin, which compares text, would not."""
    entry = match.entry
    if not (entry.for_pytest_skip and entry.scope and match.hits):
        return False
    suite, test, _ = match.hits[0]
    if entry.text.startswith(test.scope):
        return False
    # An unknown project's log may have been written below pytest's root folder.
    starts_higher = entry.scope != test.scope and ends_in(entry.scope, test.scope)
    return not (starts_higher and suite.project == PLAIN)
