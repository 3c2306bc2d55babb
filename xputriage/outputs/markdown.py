"""The Markdown report. It fits a size limit by leaving out whole parts, and says which."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import nsmallest
from typing import TextIO, TypeVar

from xputriage.model.causes import Failure, Group
from xputriage.model.problems import Problem
from xputriage.model.report import Recheck, Report, ResultRef
from xputriage.outputs import view
from xputriage.outputs import view as whereabouts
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
from xputriage.outputs.view import STALE_WORDS
from xputriage.util.text import fit_on_line, format_count, shorten

# JOINED outputs.markdown.budget: How much a Markdown report may show, and the count of what it left out.

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Detail:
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


# What gives way, least important first.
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


def iter_smaller_details(detail: Detail) -> Iterator[Detail]:
    """Yield `detail`, then ever less of it, down to the verdict alone."""
    yield detail
    for cut in _CUTS:
        less = replace(detail, **{key: min(most, vars(detail)[key]) for key, most in cut.items()})
        if less != detail:
            detail = less
            yield detail


@dataclass
class LeftOut:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, noun: str, plural: str = "", count: int = 1) -> None:
        if count > 0:
            self.counts[noun, plural] += count

    def first(
        self, items: Sequence[_Item], most: int, noun: str, plural: str = ""
    ) -> Sequence[_Item]:
        self.add(noun, plural, len(items) - most)
        return items[:most]

    def sentence(self) -> str:
        if not self.counts:
            return ""
        parts = ", ".join(format_count(count, *nouns) for nouns, count in self.counts.items())
        return f"Left out here: {parts}. The JSON report has everything."


# JOINED outputs.markdown.cause: One cause in Markdown: in full, or as a table row.

ROW_HEADER = ("Failures", "Cause", "Where")
_PARAGRAPH = 1500
_MOST_LINES = 6


def recheck_line(recheck: Recheck) -> str:
    setting = format_prose(view.recheck_setting(recheck))
    said = format_prose(f"{recheck.detail} {recheck.advice}", _PARAGRAPH)
    return f"{format_code(recheck.probe)} **{format_prose(recheck.outcome)}** ({setting}). {said}".rstrip()


@dataclass(frozen=True)
class CauseWriter:
    report: Report
    detail: Detail
    left_out: LeftOut

    def section(self, group: Group) -> str:
        return join_blocks(
            f"### {len(group.failures):,} \N{MULTIPLICATION SIGN} {format_prose(group.title or group.id)}",
            self.tags(group),
            self.evidence(group),
            self.explanation(group),
            self.programs(group),
            self.commands(group),
            self.traceback(group),
            self.tests(group),
        )

    def row(self, group: Group) -> tuple[str, ...]:
        notes = [
            f"re-check {check.outcome}"
            + f" for {format_count(len(check.tests), 'test')}" * bool(check.tests)
            for check in self.report.get_rechecks(group)[:1]
        ]
        notes += whereabouts.tags(group)
        title = view.shorten_title(group.title or group.id, 120)
        cause = format_prose(title, 120) + "".join(f" ({format_prose(n)})" for n in notes)
        size = view.status_of(group) if self._compared else f"{len(group.failures):,}"
        return size, cause, format_prose(view.where(group)[0], 160)

    @property
    def _compared(self) -> bool:
        return self.report.comparison is not None or set(self.report.statuses) != {"new"}

    def tags(self, group: Group) -> str:
        tags = (
            f"**{view.status_of(group)}**" if self._compared else "",
            format_code(group.category),
            f"rule {format_code(group.rule)}" if group.rule else "no rule knows this error",
            f"probably in {format_prose(group.owner)}" if group.owner else "",
        )
        return " · ".join(filter(None, tags))

    def evidence(self, group: Group) -> str:
        return format_block(fit_on_line(group.evidence, 600)) if group.evidence.strip() else ""

    def explanation(self, group: Group) -> str:
        history = self.report.history.causes.get(group.id) if self.report.history else None
        labelled = {
            "Where": [format_prose(line, 600) for line in view.where(group)],
            "Platforms": self._prose([whereabouts.platforms(group)]),
            "Reference": self._prose([whereabouts.reference(group)]),
            "Basis": self._prose([group.basis] * group.is_spread),
            "First": self._prose(view.suspects(group)),
            "Why": self._prose([group.why]),
            "Next": self._prose(list(group.next)),
            # As code, a name mentions nobody.
            "Test owners": [", ".join(map(format_code, group.test_owners))]
            if group.test_owners
            else [],
            "Re-check": [recheck_line(check) for check in self.report.get_rechecks(group)],
            "History": self._prose([history.summary] if history else []),
            "Changes": [format_link(url) for url in history.links] if history else [],
            "Known from": _excuses(group),
            "See": [", ".join(map(format_link, group.links[:_MOST_LINES]))] if group.links else [],
        }
        items = []
        for label, lines in labelled.items():
            shown = self.left_out.first(lines, _MOST_LINES, "line")
            if len(shown) == 1:
                items.append(f"**{label}:** {shown[0]}")
            elif shown:
                items.append(f"**{label}:**" + "".join(f"\n  - {line}" for line in shown))
        return format_bullets(items)

    def _prose(self, lines: list[str]) -> list[str]:
        return [format_prose(line, _PARAGRAPH) for line in lines if line.strip()]

    def programs(self, group: Group) -> str:
        """The tolerances and scripts that re-checks wrote. Each is shown whole or not at all."""
        parts = []
        for check in self.report.get_rechecks(group):
            for title, text in (("Tolerance", check.patch), ("Stand-alone script", check.script)):
                if len(text) > self.detail.script or not all(map(is_verbatim, text.split("\n"))):
                    self.left_out.add(title.lower())
                elif text:
                    parts.append(fold(title, format_block(text.rstrip(), "python")))
        return join_blocks(*parts)

    def commands(self, group: Group) -> str:
        one = self._command(group.example.reproduce, self.detail.command, "reproduce command")
        past = self.report.history.causes.get(group.id) if self.report.history else None
        lines = past.commands if past else []
        blocks = [self._command(line, self.detail.command, "bisect command") for line in lines]
        bisect = fold("Find the commit", *blocks)
        if len(group.failures) == 1 or group.reproduce == group.example.reproduce:
            return join_blocks(one, bisect)
        every = self._command(group.reproduce, self.detail.group_command, "whole-cause command")
        if group.batches:
            exact = (
                f"{format_code(view.batches_command(group))} prints lines that run exactly these."
            )
            every = join_blocks(exact, every and view.WIDENED, every)
        return join_blocks(one, fold(view.run_all(group), every), bisect)

    def _command(self, command: str, longest: int, noun: str) -> str:
        """Show a command exactly or not at all: part of one could run something else."""
        if not command:
            return ""
        if len(command) <= longest and is_verbatim(command):
            return format_block(command, "sh")
        self.left_out.add(noun)
        return ""

    def traceback(self, group: Group) -> str:
        example = group.example
        texts = [text for text in (example.traceback, example.output) if text.strip()]
        if texts and not self.detail.traceback:
            self.left_out.add("traceback")
            return ""
        blocks = [format_block(shorten(text, self.detail.traceback)) for text in texts]
        return fold("Traceback and output" if example.output else "Traceback", *blocks)

    def tests(self, group: Group) -> str:
        shown = nsmallest(self.detail.tests, group.failures, key=lambda f: f.status == "known")
        rest = len(group.failures) - len(shown)
        self.left_out.add("test name", count=rest)
        lines = [self._test_line(failure) for failure in shown]
        more = [f"and {rest:,} more"] if lines and rest else []
        return fold(format_count(len(group.failures), "test"), format_bullets(lines + more))

    def _test_line(self, failure: Failure) -> str:
        others = len(failure.further_messages)
        notes = (
            " ".join(filter(None, failure.suite_key)) if len(self.report.suites) > 1 else "",
            failure.status if self._compared else "",
            failure.status_reason,
            "follows a lost device" if failure.follows else "",
            format_count(others, "other error") if others else "",
        )
        said = format_prose("; ".join(filter(None, notes)), 400)
        return format_code(failure.id, 600) + (f" ({said})" if said else "")


def _excuses(group: Group) -> list[str]:
    issues = Counter(f.issue for f in group.failures if f.status == "known" and f.issue)
    return [f"{format_link(issue)} ({count:,})" for issue, count in issues.most_common()]


# JOINED outputs.markdown.report: The Markdown report. It fits a size limit by leaving out whole parts, and says which.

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
