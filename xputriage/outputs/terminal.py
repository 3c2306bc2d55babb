"""The terminal report: the most urgent causes in full, on about one screen."""

import os
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from xputriage.model.causes import Group
from xputriage.model.report import Recheck, Report
from xputriage.outputs import view
from xputriage.outputs import view as whereabouts
from xputriage.outputs.view import shorten_title
from xputriage.util.text import escape_workflow_commands, fit_on_line, format_count, make_printable

# JOINED outputs.terminal.page: Lays out untrusted text for a terminal. Prose is wrapped; a command never is.

_LABEL_WIDTH = 7
_PLAIN_WIDTH = 100
_WIDEST = 140
_NARROWEST = 50
_LONGEST_TEXT = 4000
_Line = list[tuple[str, str]]


def _columns() -> int:
    # It loads the compression libraries.
    from shutil import get_terminal_size

    return get_terminal_size((_PLAIN_WIDTH, 0)).columns


class Page:
    def __init__(self, out: TextIO, margin: int) -> None:
        self._out, self._margin = out, margin
        self._styled = out.isatty() or (out is sys.stdout and bool(os.environ.get("FORCE_COLOR")))
        columns = _columns() if self._styled else 0
        self._width = max(_NARROWEST, min(columns or _PLAIN_WIDTH, _WIDEST))
        self._lines: list[_Line] = []

    def blank(self) -> None:
        if self._lines:
            self._lines.append([])

    def spread(self, left: str, style: str, right: str) -> None:
        """Put two texts at the ends of a line, or on two lines."""
        left, right = _clean(left), _clean(right)
        gap = self._width - len(left) - len(right)
        if gap >= 2 and right:
            self._lines.append([(left, style), (" " * gap, ""), (right, "dim")])
        else:
            self._wrapped([], 0, left, style)
            self._wrapped([], 0, right, "dim")

    def title(self, count: str, title: str, tag: str, style: str, cut: bool) -> None:
        tag = _clean(tag)
        lead = count.rjust(self._margin - 2) + "  "
        room = max(20, self._width - len(lead) - len(tag) - 2)
        first, *rest = (
            [escape_workflow_commands(shorten_title(title, room))]
            if cut
            else _wrap(title, room) or [""]
        )
        gap = " " * max(2, self._width - len(lead + first + tag))
        self._lines.append([(lead + first, style), *([(gap, ""), (tag, "cyan")] if tag else [])])
        self._lines += [[(" " * len(lead) + line, style)] for line in rest]

    def evidence(self, text: str, lines: int) -> None:
        room = self._width - self._margin
        text = fit_on_line(text, lines * room - 20) if lines else text
        self._wrapped([(" " * self._margin, "")], self._margin, text, "yellow")

    def rows(self, label: str, texts: Iterable[str], style: str = "") -> None:
        for text in filter(None, texts):
            self._wrapped(self._label(label), self._margin + _LABEL_WIDTH, text, style)
            label = ""

    def note(self, label: str, text: str, style: str = "") -> None:
        self._wrapped([(label.ljust(_LABEL_WIDTH + 2), style or "dim")], _LABEL_WIDTH + 2, text, "")

    def hint(self, text: str) -> None:
        self._wrapped([(" " * self._margin, "")], self._margin, text, "dim")

    def verbatim(self, lines: Iterable[str]) -> None:
        self._lines += [
            [*self._label(""), (escape_workflow_commands(make_printable(line)), "dim")]
            for line in lines
        ]

    def command(self, label: str, command: str) -> None:
        if command:
            line = escape_workflow_commands(make_printable(command)).replace("\n", "\\n")
            self._lines.append([*self._label(label), (line, "green")])

    def flush(self) -> None:
        if not self._styled:
            self._out.writelines("".join(text for text, _ in line) + "\n" for line in self._lines)
            return
        from rich.console import Console
        from rich.text import Text

        page = Text("\n").join(Text.assemble(*line) for line in self._lines)
        Console(file=self._out, soft_wrap=True, highlight=False).print(page)

    def _label(self, label: str) -> _Line:
        return [(" " * self._margin + label.ljust(_LABEL_WIDTH), "dim")]

    def _wrapped(self, lead: _Line, indent: int, text: str, style: str) -> None:
        for line in _wrap(text, self._width - indent):
            self._lines.append([*lead, (line, style)])
            lead = [(" " * indent, "")]


def _clean(text: str) -> str:
    return escape_workflow_commands(fit_on_line(text, _LONGEST_TEXT))


def _wrap(text: str, width: int) -> list[str]:
    text = _clean(text)
    if len(text) <= width:
        lines = [text] if text else []
    else:
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return list(map(escape_workflow_commands, lines))


# JOINED outputs.terminal.__init__: The report for a terminal.

CAUSES_IN_FULL = 3


# JOINED outputs.terminal.report: The terminal report: the most urgent causes in full, on about one screen.

_CAUSES_IN_BRIEF = 11
_MOST_LISTED = 3
_LONGEST_TAG = 16
_LAST_LINES = 12
_OPENING_LENGTH = 260
_VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "incomplete": "bold yellow"}
_RECHECK_STYLES = {"confirmed": "red", "refuted": "green"}


def write(report: Report, out: TextIO, verbose: bool = False) -> None:
    sizes = [len(group.failures) for group in report.groups]
    # A folded line can count more than the largest cause.
    largest = max(sum(sizes[_CAUSES_IN_BRIEF // 2 :]), *sizes, 0)
    page = Page(out, margin=len(f"{largest:,}") + 2)
    if report.sources or not report.rechecks:
        _header(page, report, verbose)
    else:
        page.spread("Pre-flight checks", "bold", "confirmed means that the problem is there")
    for recheck in report.get_rechecks(None):
        page.blank()
        _recheck(page, recheck, verbose)
    urgent = [group for group in report.groups if group.unexcused or report.get_rechecks(group)]
    searched = {r.group for r in report.rechecks if r.probe.startswith("bisect-")}
    urgent.sort(key=lambda group: group.id not in searched)
    full = report.groups if verbose else urgent[:CAUSES_IN_FULL]
    for group in full:
        page.blank()
        _title(page, report, group)
        _details(page, report, group, verbose)
    rest = report.groups[len(full) :] if verbose else _others(report, full)
    _brief(page, report, rest)
    _footer(page, report, verbose)
    page.flush()


def _others(report: Report, shown: Sequence[Group]) -> list[Group]:
    ids = {group.id for group in shown}
    return [group for group in report.groups if group.id not in ids]


def _header(page: Page, report: Report, verbose: bool) -> None:
    headline = view.headline(report)
    devices = ", ".join(report.devices[:3]) + ", ..." * (len(report.devices) > 3)
    scale = view.scale(report) if report.totals.total else ""
    page.spread(
        headline[0].upper() + headline[1:],
        _VERDICT_STYLES[report.verdict],
        " - ".join(filter(None, (devices, scale))),
    )
    lines = [f"{problem.source}: {problem.message}" for problem in report.problems]
    for text in _some(lines, verbose):
        page.note("Missing", text, "yellow")


def _some(lines: list[str], verbose: bool) -> Iterator[str]:
    shown = lines if verbose or len(lines) <= _MOST_LISTED + 1 else lines[:_MOST_LISTED]
    yield from shown
    if len(shown) < len(lines):
        yield f"and {len(lines) - len(shown):,} more"


def _title(page: Page, report: Report, group: Group, brief: bool = False) -> None:
    tags = [view.status_of(group)] if report.comparison is not None else []
    tags += whereabouts.tags(group) if brief else []
    tags.append(group.category if group.rule else "unknown")
    if not brief and 0 < len(places := _places(report, group)) <= _LONGEST_TAG:
        tags.insert(0, f"suite {places}")
    style = "bold" if group.unexcused else "dim"
    page.title(f"{len(group.failures):,}", group.title, ", ".join(tags), style, cut=brief)


def _details(page: Page, report: Report, group: Group, verbose: bool) -> None:
    example = group.example
    if group.evidence and group.evidence != group.title:
        page.evidence(group.evidence, lines=0 if verbose else 2)
    page.rows("Where", view.where(group, 5 if verbose else 2))
    if len(places := _places(report, group)) > _LONGEST_TAG:
        page.rows("Suite", [places])
    page.rows("On", [whereabouts.platforms(group)])
    page.rows("Whose", [whereabouts.reference(group)])
    if verbose and group.reference and group.reference.test:
        page.rows("", [f"such as {group.reference.test}"])
    if group.rule is None and example.location:
        page.rows("Raised", [example.location])
    # That one operator or test is one cause needs no words, unless all are asked for.
    if verbose or group.is_spread:
        page.rows("Basis", [group.basis])
    page.rows("First", view.suspects(group)[: None if verbose else 1])
    page.rows("Status", [example.status_reason])
    if report.history and group.id in report.history.causes:
        past = report.history.causes[group.id]
        page.rows("Since", [past.summary])
        page.rows("Diff", past.links)
        for number, command in enumerate(past.commands[: None if verbose else 1]):
            page.command("" if number else "Bisect", command)
    crowded = not verbose and len(report.groups) > CAUSES_IN_FULL
    page.rows("Why", [_opening(group.why) if crowded else group.why])
    page.rows("Next", group.next if verbose else group.next[: 1 + bool(group.history_step)])
    page.rows("Ask", [", ".join(group.test_owners)])
    for recheck in report.get_rechecks(group):
        _recheck(page, recheck, verbose)
    if verbose:
        _particulars(page, group)
    page.command("Run", example.reproduce)
    if group.batches:
        page.rows("All", [f"Too many for one line: {view.batches_command(group)}"])


def _opening(text: str) -> str:
    """Return the sentences that fit in about two lines, and at least one."""
    end = max(text.rfind(". ", 0, _OPENING_LENGTH), text.find(". "))
    return text if len(text) <= _OPENING_LENGTH or end < 0 else text[: end + 1]


def _places(report: Report, group: Group) -> str:
    """Name the suites, where the run has others. Platforms have a row of their own."""
    by_folder = len(group.platforms) < len({(s.device, s.folder) for s in report.suites})
    if len({(suite.name, suite.folder * by_folder) for suite in report.suites}) < 2:
        return ""
    places = {f"{f.suite} {f.folder * by_folder}".strip() for f in group.failures}
    return ", ".join(_some(sorted(places), verbose=False))


def _particulars(page: Page, group: Group) -> None:
    facts = [f"{name} = {value}" for name, value in group.facts.items()]
    facts += [f"{n} = {' | '.join(map(str, values))}" for n, values in group.varying_facts.items()]
    page.rows("Facts", [", ".join(facts)])
    others = {fit_on_line(m, 200) for f in group.failures for m in f.further_messages.values()}
    page.rows("Also", list(_some(sorted(others), verbose=False)))
    page.rows("Owner", [group.owner])
    page.rows("Links", group.links)
    page.rows("Cause", [group.id])


def _recheck(page: Page, recheck: Recheck, verbose: bool) -> None:
    verdict = f"{recheck.probe}: {recheck.outcome} ({view.recheck_setting(recheck)})"
    page.rows("Check", [verdict], _RECHECK_STYLES.get(recheck.outcome, "yellow"))
    page.rows("", [recheck.detail, recheck.advice])
    page.verbatim(recheck.patch.splitlines())
    if verbose:
        page.verbatim(recheck.stderr.splitlines()[-_LAST_LINES:])


def _brief(page: Page, report: Report, groups: Sequence[Group]) -> None:
    if groups:
        page.blank()
    shown, folds = view.folded([g for g in groups if not report.get_rechecks(g)], _CAUSES_IN_BRIEF)
    for group in (*(g for g in groups if report.get_rechecks(g)), *shown):
        _title(page, report, group, brief=True)
        for recheck in report.get_rechecks(group):
            _recheck(page, recheck, verbose=False)
    for fold in folds:
        unexcused = sum(len(group.unexcused) for group in fold.groups)
        status = f"{unexcused:,} not known" if report.comparison is not None else ""
        page.title(f"{fold.failures:,}", fold.title, status, "dim", cut=True)
    if groups:
        page.hint("-v shows every cause in full; -o report.html has every failure.")


def _footer(page: Page, report: Report, verbose: bool) -> None:
    notes: list[tuple[str, str, list[str]]] = []
    if comparison := report.comparison:
        stale = [
            f"{e.source}: {e.entry} ({e.reason.replace('-', ' ')})"
            for e in comparison.stale_entries
        ]
        notes += [
            ("Fixed", "test", [test.id for test in comparison.fixed]),
            (
                "Flaky",
                "test",
                [f"{test.id} passed, but has flipped before" for test in comparison.flaky],
            ),
            ("Gone", "test", [test.id for test in comparison.missing]),
            ("Stale", "known-failure line", stale),
        ]
    if report.history:
        flips = [
            f"{t.id} ({t.flips} in {format_count(t.runs, 'run')})" for t in report.history.flips
        ]
        notes.append(("Flips", "test", flips))
    notes = [note for note in notes if note[2]]
    if notes:
        page.blank()
    for label, noun, items in notes:
        if verbose or len(items) == 1:
            for number, item in enumerate(items):
                page.note("" if number else label, item)
        else:
            page.note(label, f"{format_count(len(items), noun)}, such as {items[0]}")
