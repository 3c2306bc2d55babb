"""The terminal report: the most urgent causes in full, on about one screen."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.outputs.recheck_view import RecheckView
from xputriage.outputs.screen import LabelledText, Screen
from xputriage.outputs.view import (
    CAUSE_ROWS,
    CauseRow,
    CauseView,
    ReportView,
    fold_causes,
    get_category,
)
from xputriage.reproduce.commands import CommandParts, split_commands
from xputriage.util.text import format_count

CAUSES_IN_FULL = 3
_SCREEN_HEIGHT = 50
# The lines for further causes: what the screen has left, within these bounds.
_FEWEST_IN_BRIEF = 5
_MOST_IN_BRIEF = 11
_LONGEST_REPEAT = 60
_ORDINALS = ("first", "second")
_MOST_LISTED = 3
_MOST_DEVICES = 3
_MOST_VERBOSE_CONDITIONS = 5
_LONGEST_SUITE_TAG = 16
_STDERR_LINES = 12
_OPENING_LENGTH = 260
_VERDICT_STYLES = {"pass": "bold green", "fail": "bold red", "incomplete": "bold yellow"}

# The error stands under the title, without a label.
_OMITTED_ROWS = frozenset({"error", "issues", "rule"})
_DETAIL_ROWS = frozenset(row.key for row in CAUSE_ROWS if row.is_detail)
_RECHECK_LABEL = next(row.label for row in CAUSE_ROWS if row.key == "rechecks")


def write(report: Report, out: TextIO, verbose: bool = False) -> None:
    """Print the report. `verbose` shows every cause in full, and every entry of each list."""
    sizes = [len(group.failures) for group in report.groups]
    # A line of folded causes can count more than the largest cause.
    largest = max(sum(sizes[CAUSES_IN_FULL:]), *sizes, 0)
    for is_tight in (False, True):
        screen = Screen(out, indent=len(f"{largest:,}") + 2)
        _TerminalWriter(report, screen, verbose, is_tight).add_report()
        has_suspects = any(group.suspects for group in report.groups)
        if verbose or screen.height <= _SCREEN_HEIGHT or not (has_suspects or report.rechecks):
            break
    screen.flush()


class _TerminalWriter:
    def __init__(self, report: Report, screen: Screen, verbose: bool, is_tight: bool) -> None:
        """With `is_tight`, a cause that has suspects or an answer gives less general advice."""
        self._is_tight = is_tight
        self._report = report
        self._view = ReportView(report)
        self._screen = screen
        self._verbose = verbose
        # The commands of the causes so far, each without its test.
        self._commands: list[CommandParts] = []

    def add_report(self) -> None:
        self._add_heading()
        for recheck in self._report.get_rechecks(None):
            self._screen.add_blank_line()
            self._screen.add_rows(list(self._format_rechecks([RecheckView(recheck)])))
        in_full = self._select_causes_in_full()
        for group in in_full:
            self._add_cause(group)
        shown = {group.id for group in in_full}
        self._add_brief_causes([group for group in self._report.groups if group.id not in shown])
        self._add_foot()

    def _add_heading(self) -> None:
        report = self._report
        if report.rechecks and not report.sources:
            explanation = "confirmed means that the problem is there"
            self._screen.add_heading("Pre-flight checks", "bold", explanation)
            return
        devices = ", ".join(report.devices[:_MOST_DEVICES])
        if len(report.devices) > _MOST_DEVICES:
            devices += ", ..."
        setting = [devices]
        if report.totals.total:
            setting.append(self._view.totals)
        headline = self._view.headline
        self._screen.add_heading(
            headline[0].upper() + headline[1:],
            _VERDICT_STYLES[report.verdict],
            " - ".join(filter(None, setting)),
        )
        problems = [f"{problem.source}: {problem.message}" for problem in report.problems]
        if not self._verbose:
            problems = _abbreviate(problems)
        for problem in problems:
            self._screen.add_note("Missing", problem, "yellow")

    def _select_causes_in_full(self) -> Sequence[Group]:
        report = self._report
        if self._verbose:
            return report.groups
        if report.omitted:
            # They were asked for, even if they are known.
            return report.groups[:CAUSES_IN_FULL]
        urgent = [group for group in report.groups if group.unexcused or report.get_rechecks(group)]
        bisected = {check.group for check in report.rechecks if check.probe.startswith("bisect-")}
        urgent.sort(key=lambda group: group.id not in bisected)
        return urgent[:CAUSES_IN_FULL]

    def _add_cause(self, group: Group) -> None:
        cause = CauseView(self._report, group)
        omitted = set(_OMITTED_ROWS)
        evidence_lines = None
        if self._verbose:
            cause = CauseView(self._report, group, _MOST_VERBOSE_CONDITIONS)
        else:
            evidence_lines = 2
            omitted |= _DETAIL_ROWS
            # That one operator or test is one cause needs no words.
            if not group.is_spread:
                omitted.add("basis")
            if self._is_tight and any(check.answer for check in cause.checks):
                omitted |= {"why", "next"}
            elif self._is_tight and group.suspects:
                omitted.add("why")

        tags = self._list_status_tags(cause)
        suites = ", ".join(_abbreviate(cause.suites))
        if suites and len(suites) <= _LONGEST_SUITE_TAG:
            tags.insert(0, f"suite {suites}")
            omitted.add("suites")

        self._screen.add_blank_line()
        self._add_title(group, tags, one_line=False)
        self._screen.add_paragraph(cause.evidence, "yellow", evidence_lines)
        same_command = self._refer_to_earlier_command(cause.example)
        rows: list[LabelledText] = []
        for row, lines in cause.list_rows(omitted):
            if row.key == "rechecks":
                rows += self._format_rechecks(cause.checks)
            elif row.key == "run" and same_command:
                rows.append(same_command)
            else:
                rows += _format_row(row, self._shorten_row(group, row.key, lines))
        self._screen.add_rows(rows)

    def _refer_to_earlier_command(self, failure: Failure) -> LabelledText | None:
        """Return a row with only the test, where the row "Run" would repeat a long command."""
        (parts,) = split_commands([failure])
        command = parts._replace(word="")
        earlier = self._commands[: len(_ORDINALS)]
        self._commands.append(command)
        is_long = len(command.before) + len(command.after) > _LONGEST_REPEAT
        if self._verbose or not is_long or command not in earlier:
            return None
        hint = f"(run as for the {_ORDINALS[earlier.index(command)]} cause)"
        return LabelledText("Test", f"{parts.word or failure.id}  {hint}", is_verbatim=True)

    def _shorten_row(self, group: Group, key: str, lines: list[str]) -> list[str]:
        if key in ("suites", "other_errors"):
            return _abbreviate(lines)
        if self._verbose:
            return lines
        if key == "suspects" and self._is_tight and len(lines) > 1:
            others = " and ".join(suspect.commit[:10] for suspect in group.suspects[1:])
            return [f"{lines[0]}; then {others}"]
        if key == "next" and group.history_step:
            return lines[:2]
        if key in ("next", "first", "bisect"):
            return lines[:1]
        if key == "why" and len(self._report.groups) > CAUSES_IN_FULL:
            return list(map(_cut_to_opening, lines))
        return lines

    def _format_rechecks(self, checks: Iterable[RecheckView]) -> Iterator[LabelledText]:
        for check in checks:
            recheck = check.recheck
            style = "yellow"
            if recheck.outcome == "confirmed":
                style = "red"
            elif check.clears_cause:
                style = "green"
            yield LabelledText(_RECHECK_LABEL, check.summary, style)
            yield LabelledText("", recheck.detail)
            yield LabelledText("", recheck.advice)
            verbatim = recheck.patch.splitlines()
            if self._verbose:
                verbatim += recheck.stderr.splitlines()[-_STDERR_LINES:]
            for line in verbatim:
                yield LabelledText("", line, "dim", is_verbatim=True)

    def _add_brief_causes(self, groups: Sequence[Group]) -> None:
        """Give each cause a line, and fold the smallest by category. Re-checks always show."""
        if not groups:
            return
        report = self._report
        rechecked = [group for group in groups if report.get_rechecks(group)]
        others = [group for group in groups if not report.get_rechecks(group)]
        # Two blank lines and the hint are still to come, and up to two lines for each list.
        room = _SCREEN_HEIGHT - self._screen.height - 3 - 2 * len(self._view.foot)
        shown, folds = fold_causes(others, max(_FEWEST_IN_BRIEF, min(room, _MOST_IN_BRIEF)))
        self._screen.add_blank_line()
        for group in (*rechecked, *shown):
            cause = CauseView(report, group)
            tags = self._list_status_tags(cause) + cause.tags
            self._add_title(group, tags, one_line=True)
            rows = list(self._format_rechecks(cause.checks))
            self._screen.add_rows(rows + [LabelledText("Bundle", path) for path in cause.bundles])
        for fold in folds:
            tag = ""
            if report.comparison is not None:
                tag = fold.status_counts
            self._screen.add_title(fold.failures, fold.title, tag, "dim", one_line=True)
        hint = "-v shows every cause in full; -o report.html has every failure."
        self._screen.add_paragraph(hint, "dim")

    def _list_status_tags(self, cause: CauseView) -> list[str]:
        if self._report.comparison is None:
            return []
        return [cause.status_counts]

    def _add_title(self, group: Group, tags: list[str], one_line: bool) -> None:
        style = "bold" if group.unexcused else "dim"
        tag = ", ".join([*tags, get_category(group)])
        self._screen.add_title(len(group.failures), group.title, tag, style, one_line)

    def _add_foot(self) -> None:
        if self._view.foot:
            self._screen.add_blank_line()
        for section in self._view.foot:
            first, *others = section.entries
            if others and section.is_mixed and not self._verbose:
                self._screen.add_note(section.label, section.title)
                continue
            if others and not self._verbose:
                count = format_count(len(section.entries), section.noun)
                self._screen.add_note(section.label, f"{count}, such as {first.line}")
                continue
            self._screen.add_note(section.label, first.line)
            for entry in others:
                self._screen.add_note("", entry.line)


def _format_row(row: CauseRow, lines: list[str]) -> Iterator[LabelledText]:
    if row.kind == "code":
        lines = [", ".join(lines)]
    label = row.label
    for line in lines:
        if row.kind == "command":
            yield LabelledText(label, line, "green", is_verbatim=True)
        else:
            yield LabelledText(label, line)
        label = ""


def _abbreviate(lines: list[str]) -> list[str]:
    """Return the first few lines, and a count of the rest."""
    if len(lines) <= _MOST_LISTED + 1:
        return lines
    return [*lines[:_MOST_LISTED], f"and {len(lines) - _MOST_LISTED:,} more"]


def _cut_to_opening(text: str) -> str:
    """Return the sentences that fit in about two lines, and at least one."""
    end = max(text.rfind(". ", 0, _OPENING_LENGTH), text.find(". "))
    if len(text) <= _OPENING_LENGTH or end < 0:
        return text
    return text[: end + 1]
