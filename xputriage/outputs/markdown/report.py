"""The Markdown report. It fits a size limit by leaving out whole parts, and says which."""

from collections.abc import Sequence
from typing import TextIO

from xputriage.model.causes import Group
from xputriage.model.comparison import ResultRef
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.outputs import view
from xputriage.outputs.markdown.budget import Detail, LeftOut, iter_smaller_details
from xputriage.outputs.markdown.cause import ROW_HEADER, CauseWriter, recheck_line
from xputriage.outputs.markdown.text import (
    fold,
    format_bullets,
    format_code,
    format_prose,
    format_table,
    join_blocks,
)
from xputriage.outputs.view import STALE_WORDS
from xputriage.support.text import format_count

# Just under the 1 MiB of a GitHub step summary.
FILE_LIMIT = 1_000_000
_VERDICTS = {
    "pass": "\N{WHITE HEAVY CHECK MARK} Pass",
    "fail": "\N{CROSS MARK} Fail",
    "incomplete": "\N{WARNING SIGN}\N{VARIATION SELECTOR-16} Incomplete",
}


def write(report: Report, out: TextIO) -> None:
    out.write(render_within_limit(report, FILE_LIMIT, Detail()))


def render_within_limit(report: Report, limit: int, detail: Detail, note: str = "") -> str:
    """Render at most `limit` bytes of UTF-8. `note` is Markdown to put under the verdict."""
    for attempt in iter_smaller_details(detail):
        text = _Page(report, attempt).render(note)
        if len(text.encode()) <= limit:
            break
    return text


class _Page:
    def __init__(self, report: Report, detail: Detail) -> None:
        self.report = report
        self.detail = detail
        self.left_out = LeftOut()
        self.causes = CauseWriter(report, detail, self.left_out)

    def render(self, note: str) -> str:
        report = self.report
        new = [group for group in report.groups if group.unexcused]
        known = [group for group in report.groups if group.failures and not group.unexcused]
        known_size = format_count(sum(len(group.failures) for group in known), "known failure")
        setting = " · ".join(filter(None, (", ".join(report.devices), view.scale(report))))
        body = join_blocks(
            f"## {_VERDICTS[report.verdict]}: {view.headline(report)}",
            format_prose(setting),
            note,
            self._missing(),
            self._groups(new, self.detail.causes, self.detail.rows, "cause"),
            self._preflight(),
            fold(
                f"{known_size}, {format_count(len(known), 'cause')}",
                self._groups(
                    known, self.detail.known_causes, self.detail.known_rows, "known cause"
                ),
            ),
            *self._comparison(),
            self._flips(),
            fold(
                format_count(len(report.warnings), "warning"),
                self._problems(report.warnings, "warning"),
            ),
        )
        return join_blocks(body, self.left_out.sentence()) + "\n"

    def _missing(self) -> str:
        listed = self._problems(self.report.problems, "note on missing results")
        return listed and join_blocks("### Missing results", listed)

    def _problems(self, problems: Sequence[Problem], noun: str) -> str:
        first, space, rest = noun.partition(" ")
        shown = self.left_out.first(problems, self.detail.entries, noun, f"{first}s{space}{rest}")
        return format_bullets(
            [f"{format_code(item.source)}: {format_prose(item.message, 600)}" for item in shown]
        )

    def _groups(self, groups: list[Group], most: int, most_rows: int, noun: str) -> str:
        rest, folds = view.folded(groups[most:], most_rows) if most_rows else ((), [])
        self.left_out.add(noun, count=len(groups[most:]) - len(rest))
        self.left_out.add(f"{noun}'s details", f"{noun}s' details", len(rest))
        sections = [self.causes.section(group) for group in groups[:most]]
        rows = [self.causes.row(group) for group in rest]
        rows += [(f"{each.failures:,}", format_prose(each.title, 200), "") for each in folds]
        if not rows:
            return join_blocks(*sections)
        heading = f"### {format_count(len(groups) - most, 'more cause')}" if sections else ""
        return join_blocks(*sections, heading, format_table(ROW_HEADER, rows))

    def _preflight(self) -> str:
        shown = self.left_out.first(self.report.get_rechecks(None), self.detail.entries, "re-check")
        return (
            join_blocks("### Re-checks", format_bullets(list(map(recheck_line, shown))))
            if shown
            else ""
        )

    def _comparison(self) -> list[str]:
        comparison = self.report.comparison
        if comparison is None:
            return []
        stale = comparison.stale_entries
        lines = [
            f"{format_code(entry.entry)} {STALE_WORDS[entry.reason]} ({format_code(entry.source)})"
            for entry in self.left_out.first(stale, self.detail.entries, "entry", "entries")
        ]
        entries = format_count(len(stale), "known-failure entry", "known-failure entries")
        return [
            self._results(comparison.missing, "of the baseline did not run"),
            self._results(comparison.fixed, "now fixed"),
            self._results(comparison.flaky, "passed, but flipped before"),
            fold(f"{entries} excused nothing", format_bullets(lines)),
        ]

    def _results(self, results: Sequence[ResultRef], what: str) -> str:
        if not results:
            return ""
        summary = f"{format_count(len(results), 'test')} {what}"
        shown = self.left_out.first(results, self.detail.entries, "test name")
        lines = [
            f"{format_code(r.id, 600)} {format_prose(f'{r.suite} {r.device}')}".rstrip()
            for r in shown
        ]
        return fold(summary, format_bullets(lines)) or f"{summary}."

    def _flips(self) -> str:
        flips = self.report.history.flips if self.report.history else ()
        lines = [
            f"{format_code(test.id, 600)}: {format_count(test.flips, 'flip')} in {format_count(test.runs, 'run')}"
            for test in self.left_out.first(flips, self.detail.entries, "test name")
        ]
        return fold(
            f"{format_count(len(flips), 'failing test')} flipped before", format_bullets(lines)
        )
