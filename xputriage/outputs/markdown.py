"""The Markdown report. It fits a size limit by leaving out whole parts, and says which."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nsmallest
from typing import TextIO, TypeVar

from xputriage.model.causes import Failure, Group
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.outputs.markdown_text import (
    fold,
    format_block,
    format_bullets,
    format_code,
    format_link,
    format_prose,
    format_table,
    is_verbatim,
    join_blocks,
)
from xputriage.outputs.recheck_view import RecheckView
from xputriage.outputs.source_lines import drop_runner_frames
from xputriage.outputs.view import (
    WIDENED,
    CauseRow,
    CauseView,
    FootEntry,
    FootSection,
    ReportView,
    describe_where,
    fold_causes,
    shorten_title,
)
from xputriage.util.text import fit_on_line, format_count, shorten

# Just under the 1 MiB of a GitHub step summary.
FILE_LIMIT = 1_000_000

_VERDICTS = {
    "pass": "\N{WHITE HEAVY CHECK MARK} Pass",
    "fail": "\N{CROSS MARK} Fail",
    "incomplete": "\N{WARNING SIGN}\N{VARIATION SELECTOR-16} Incomplete",
}
_TABLE_HEADER = ("Failures", "Cause", "Where")
_LONGEST_LINE = 600
_LONGEST_PARAGRAPH = 1500
_MOST_LINES = 6
# The rows of a cause that get no bullet: its tags, blocks and list of tests stand in for them.
_OMITTED_ROWS = frozenset(
    {
        *("error", "suites", "reference_test", "status", "facts", "other_errors"),
        *("component", "rule", "id", "bisect", "run", "batches", "launches", "passes"),
    }
)

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Detail:
    """How much a Markdown report may show."""

    # Causes shown in full, and further ones shown as table rows.
    causes: int = 200
    rows: int = 5000
    known_causes: int = 50
    known_rows: int = 1000
    # Tests named under each cause.
    tests: int = 50
    # Entries of each other list.
    entries: int = 200
    # The longest that is shown, in characters.
    traceback: int = 4000
    group_command: int = 20_000
    command: int = 20_000
    script: int = 12_000


# Lower limits for the fields of `Detail`, the least important first.
_CUTS: tuple[dict[str, int], ...] = (
    {"known_causes": 0, "known_rows": 100},
    {"tests": 10, "entries": 20, "traceback": 1500, "group_command": 4000},
    {"traceback": 0},
    {"tests": 0, "known_rows": 20},
    {"group_command": 0, "command": 4000, "script": 0},
    {"known_rows": 0, "entries": 5},
    {"causes": 50, "rows": 1500},
    {"causes": 10, "rows": 300},
    {"rows": 150},
    {"rows": 75},
    {"rows": 30},
    {"causes": 5},
    {"causes": 2, "rows": 10},
    {"causes": 0, "rows": 5, "entries": 1},
    {"rows": 0, "entries": 0},
)


def write(report: Report, out: TextIO) -> None:
    """Write the report in as much detail as a step summary can hold."""
    out.write(render_within_limit(report, FILE_LIMIT, Detail()))


def render_within_limit(report: Report, limit: int, detail: Detail, note: str = "") -> str:
    """Render at most `limit` bytes of UTF-8. `note` is Markdown to put under the verdict."""
    view = ReportView(report)
    sections: _Sections = {}
    for attempt in iter_smaller_details(detail):
        text = _ReportWriter(view, attempt, sections).render(note)
        if len(text.encode()) <= limit:
            break
    return text


def iter_smaller_details(detail: Detail) -> Iterator[Detail]:
    """Yield `detail`, then ever less of it, down to the verdict alone."""
    yield detail
    for cut in _CUTS:
        lowered = {name: most for name, most in cut.items() if most < getattr(detail, name)}
        if lowered:
            detail = replace(detail, **lowered)
            yield detail


@dataclass
class LeftOut:
    """Counts what a report did not show, by the singular and plural of its noun."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, noun: str, plural: str = "", count: int = 1) -> None:
        """Record that `count` things were left out."""
        if count > 0:
            self.counts[noun, plural] += count

    def take(
        self, items: Sequence[_Item], most: int, noun: str, plural: str = ""
    ) -> Sequence[_Item]:
        """Return the first `most` items, and record the rest as left out."""
        self.add(noun, plural, len(items) - most)
        return items[:most]

    def format_summary(self) -> str:
        """Return a sentence that lists all that was left out, if anything was."""
        if not self.counts:
            return ""
        parts = ", ".join(format_count(count, *nouns) for nouns, count in self.counts.items())
        return f"Left out here: {parts}. The JSON report has everything."


# By a cause's object and the limits within a section: its section, and what that leaves out.
_Sections = dict[tuple[int, Detail], tuple[str, LeftOut]]


class _ReportWriter:
    """Renders a report once, at one level of detail."""

    def __init__(self, view: ReportView, detail: Detail, sections: _Sections) -> None:
        self._view = view
        self._report = view.report
        self._detail = detail
        self._left_out = LeftOut()
        self._causes = CauseWriter(view.report, detail, self._left_out)
        # Most cuts leave a section as it was, so the attempts at one report share them.
        self._sections = sections
        self._section_detail = replace(
            detail, causes=0, rows=0, known_causes=0, known_rows=0, entries=0
        )

    def render(self, note: str) -> str:
        report = self._report
        unexcused = [group for group in report.groups if group.unexcused]
        setting = " · ".join(filter(None, (", ".join(report.devices), self._view.totals)))
        body = join_blocks(
            f"## {_VERDICTS[report.verdict]}: {self._view.headline}",
            format_prose(setting),
            note,
            self._format_missing_results(),
            self._format_causes(unexcused, self._detail.causes, self._detail.rows, "cause"),
            self._format_preflight_checks(),
            self._format_known_causes(),
            *map(self._format_foot_section, self._view.foot),
            self._format_warnings(),
        )
        return join_blocks(body, self._left_out.format_summary()) + "\n"

    def _format_missing_results(self) -> str:
        problems = self._left_out.take(
            self._report.problems,
            self._detail.entries,
            "note on missing results",
            "notes on missing results",
        )
        if not problems:
            return ""
        return join_blocks("### Missing results", _format_problems(problems))

    def _format_warnings(self) -> str:
        warnings = self._report.warnings
        shown = self._left_out.take(warnings, self._detail.entries, "warning")
        return fold(format_count(len(warnings), "warning"), _format_problems(shown))

    def _format_known_causes(self) -> str:
        known = [group for group in self._report.groups if group.failures and not group.unexcused]
        failures = format_count(sum(len(group.failures) for group in known), "known failure")
        detail = self._detail
        causes = self._format_causes(known, detail.known_causes, detail.known_rows, "known cause")
        return fold(f"{failures}, {format_count(len(known), 'cause')}", causes)

    def _format_causes(self, groups: list[Group], in_full: int, most_rows: int, noun: str) -> str:
        """Return a section for each of the first causes, and a table of the others."""
        others = groups[in_full:]
        rows = []
        in_table: Sequence[Group] = ()
        if most_rows:
            in_table, folds = fold_causes(others, most_rows)
            rows = list(map(self._causes.format_table_row, in_table))
            for category in folds:
                rows.append((f"{category.failures:,}", format_prose(category.title, 200), ""))
        self._left_out.add(noun, count=len(others) - len(in_table))
        self._left_out.add(f"{noun}'s details", f"{noun}s' details", len(in_table))

        blocks = list(map(self._format_section, groups[:in_full]))
        if blocks and rows:
            blocks.append(f"### {format_count(len(others), 'more cause')}")
        if rows:
            blocks.append(format_table(_TABLE_HEADER, rows))
        return join_blocks(*blocks)

    def _format_section(self, group: Group) -> str:
        key = id(group), self._section_detail
        if key not in self._sections:
            writer = CauseWriter(self._report, self._section_detail, LeftOut())
            self._sections[key] = writer.format_section(group), writer.left_out
        text, left_out = self._sections[key]
        self._left_out.counts.update(left_out.counts)
        return text

    def _format_preflight_checks(self) -> str:
        rechecks = self._report.get_rechecks(None)
        shown = self._left_out.take(rechecks, self._detail.entries, "re-check")
        if not shown:
            return ""
        lines = [_format_recheck(RecheckView(recheck)) for recheck in shown]
        return join_blocks("### Re-checks", format_bullets(lines))

    def _format_foot_section(self, section: FootSection) -> str:
        if section.key == "stale":
            shown = self._left_out.take(section.entries, self._detail.entries, "entry", "entries")
        else:
            shown = self._left_out.take(section.entries, self._detail.entries, "test name")
        if not shown:
            return f"{section.title}."
        lines = [_format_foot_entry(section.key, entry) for entry in shown]
        return fold(section.title, format_bullets(lines))


@dataclass(frozen=True)
class CauseWriter:
    """Renders a cause as a section or a table row. An issue's draft takes single parts."""

    report: Report
    detail: Detail
    left_out: LeftOut

    def format_section(self, group: Group) -> str:
        """Return the cause in full, under a heading."""
        cause = CauseView(self.report, group)
        title = format_prose(cause.title)
        return join_blocks(
            f"### {len(group.failures):,} \N{MULTIPLICATION SIGN} {title}",
            self.format_tags(group),
            self.format_evidence(cause.evidence),
            self.format_explanation(group),
            self.format_programs(group),
            self.format_commands(group),
            self.format_traceback(group),
            self._format_tests(group),
        )

    def format_table_row(self, group: Group) -> tuple[str, ...]:
        """Return the cause's cells under `_TABLE_HEADER`."""
        cause = CauseView(self.report, group)
        notes = cause.tags
        if cause.checks:
            check = cause.checks[0]
            notes.insert(0, ": ".join(filter(None, (f"re-check {check.outcome}", check.answer))))
        title = format_prose(shorten_title(cause.title, 120), 120)
        title += "".join(f" ({format_prose(note)})" for note in notes)
        size = cause.status_counts if self._has_statuses else f"{len(group.failures):,}"
        return size, title, format_prose(describe_where(group)[0], 160)

    @cached_property
    def _has_statuses(self) -> bool:
        return ReportView(self.report).has_statuses

    def format_tags(self, group: Group) -> str:
        """Return a line with the cause's statuses, category, rule and component."""
        tags = []
        if self._has_statuses:
            tags.append(f"**{CauseView(self.report, group).status_counts}**")
        tags.append(format_code(group.category))
        if group.rule:
            tags.append(f"rule {format_code(group.rule)}")
        else:
            tags.append("no rule knows this error")
        if group.owner:
            tags.append(f"probably in {format_prose(group.owner)}")
        return " · ".join(filter(None, tags))

    def format_evidence(self, evidence: str) -> str:
        """Return the line that decided the cause, as a block."""
        if not evidence.strip():
            return ""
        return format_block(fit_on_line(evidence, _LONGEST_LINE))

    def format_explanation(self, group: Group) -> str:
        """Return the cause's labelled rows, as a list."""
        cause = CauseView(self.report, group)
        omitted = set(_OMITTED_ROWS)
        # That one operator or test is one cause needs no words.
        if not group.is_spread:
            omitted.add("basis")
        items = []
        for row, lines in cause.list_rows(omitted):
            shown = self.left_out.take(_format_lines(cause, row, lines), _MOST_LINES, "line")
            if len(shown) == 1:
                items.append(f"**{row.label}:** {shown[0]}")
            else:
                items.append(f"**{row.label}:**" + "".join(f"\n  - {line}" for line in shown))
        return format_bullets(items)

    def format_programs(self, group: Group) -> str:
        """Return the tolerances and scripts that re-checks wrote, each whole or not at all."""
        blocks = []
        for recheck in self.report.get_rechecks(group):
            programs = {"Tolerance": recheck.patch, "Stand-alone script": recheck.script}
            for title, text in programs.items():
                if len(text) > self.detail.script or not all(map(is_verbatim, text.split("\n"))):
                    self.left_out.add(title.lower())
                elif text:
                    blocks.append(fold(title, format_block(text.rstrip(), "python")))
        return join_blocks(*blocks)

    def format_commands(self, group: Group) -> str:
        """Return the commands that run one failure or all, make it pass, and find the commit."""
        cause = CauseView(self.report, group)
        longest = self.detail.command
        if group.batches or not 0 < len(group.reproduce) <= _LONGEST_LINE:
            run = self._format_command(cause.example.reproduce, longest, "reproduce command")
            run = join_blocks(run, self._format_run_all(cause))
        else:
            # A few tests run as quickly as one, whose command would only be repeated.
            run = self._format_command(group.reproduce, longest, "reproduce command")
        bisect = [
            self._format_command(line, longest, "bisect command") for line in cause.history.commands
        ]
        passing = [
            self._format_command(line, longest, "reproduce command")
            for line in cause.passing_commands
        ]
        return join_blocks(run, fold("Make it pass", *passing), fold("Find the commit", *bisect))

    def _format_run_all(self, cause: CauseView) -> str:
        group = cause.group
        if len(group.failures) == 1 or group.reproduce == cause.example.reproduce:
            return ""
        longest = self.detail.group_command
        command = self._format_command(group.reproduce, longest, "whole-cause command")
        if not group.batches:
            return fold(cause.run_all_label, command)
        blocks = [f"{format_code(cause.batches_command)} prints lines that run exactly these."]
        if command:
            blocks += [WIDENED, command]
        return fold(cause.run_all_label, *blocks)

    def _format_command(self, command: str, longest: int, noun: str) -> str:
        """Return a command exactly or not at all: part of one could run something else."""
        if not command:
            return ""
        if len(command) <= longest and is_verbatim(command):
            return format_block(command, "sh")
        self.left_out.add(noun)
        return ""

    def format_traceback(self, group: Group) -> str:
        """Return the traceback and the output of the cause's example, folded."""
        example = group.example
        texts = [text for text in (example.traceback, example.output) if text.strip()]
        if texts and not self.detail.traceback:
            self.left_out.add("traceback")
            return ""
        blocks = [
            format_block(shorten(drop_runner_frames(text), self.detail.traceback)) for text in texts
        ]
        if example.output:
            return fold("Traceback and output", *blocks)
        return fold("Traceback", *blocks)

    def _format_tests(self, group: Group) -> str:
        shown = nsmallest(
            self.detail.tests, group.failures, key=lambda failure: failure.status == "known"
        )
        rest = len(group.failures) - len(shown)
        self.left_out.add("test name", count=rest)
        lines = list(map(self._format_test, shown))
        if lines and rest:
            lines.append(f"and {rest:,} more")
        return fold(format_count(len(group.failures), "test"), format_bullets(lines))

    def _format_test(self, failure: Failure) -> str:
        notes = []
        if len(self.report.suites) > 1:
            notes.append(" ".join(filter(None, failure.suite_key)))
        if self._has_statuses:
            notes.append(failure.status)
        notes.append(failure.status_reason)
        if failure.follows:
            notes.append("follows a lost device")
        if failure.further_errors:
            notes.append(format_count(len(failure.further_messages), "other error"))
        line = format_code(failure.id, _LONGEST_LINE)
        remark = format_prose("; ".join(filter(None, notes)), 400)
        if remark:
            line += f" ({remark})"
        return line


def _format_lines(cause: CauseView, row: CauseRow, lines: list[str]) -> list[str]:
    """Return the lines of one row as Markdown."""
    if row.key == "rechecks":
        return list(map(_format_recheck, cause.checks))
    if row.key == "issues":
        return [f"{format_link(url)} ({cause.issues[url]:,})" for url in lines]
    if row.key == "where":
        return [format_prose(line, _LONGEST_LINE) for line in lines]
    if row.key == "location":
        return [format_code(line, _LONGEST_LINE) for line in lines]
    if row.kind == "link":
        return [", ".join(map(format_link, lines[:_MOST_LINES]))]
    if row.kind in ("code", "command"):
        # As code, an owner's name mentions nobody.
        return [", ".join(map(format_code, lines))]
    return [format_prose(line, _LONGEST_PARAGRAPH) for line in lines]


def _format_recheck(check: RecheckView) -> str:
    recheck = check.recheck
    outcome = f"{format_code(recheck.probe)} **{format_prose(check.outcome)}**"
    if check.answer:
        outcome += f": {format_prose(check.answer, _LONGEST_LINE)}"
    device = format_prose(check.device)
    details = format_prose(f"{recheck.detail} {recheck.advice}", _LONGEST_PARAGRAPH)
    return f"{outcome} ({device}). {details}".rstrip()


def _format_problems(problems: Sequence[Problem]) -> str:
    lines = [
        f"{format_code(problem.source)}: {format_prose(problem.message, _LONGEST_LINE)}"
        for problem in problems
    ]
    return format_bullets(lines)


def _format_foot_entry(section_key: str, entry: FootEntry) -> str:
    name, *others = map(str, entry.cells)
    if section_key == "stale":
        reason, source = others
        return f"{format_code(name)} {reason} ({format_code(source)})"
    test = format_code(name, _LONGEST_LINE)
    if section_key == "flips":
        flips, runs = map(int, entry.cells[-2:])
        return f"{test}: {format_count(flips, 'flip')} in {format_count(runs, 'run')}"
    return f"{test} {format_prose(' '.join(others))}".rstrip()
