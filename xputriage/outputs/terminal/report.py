"""The terminal report: the most urgent causes in full, on about one screen."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from xputriage.model.causes import Group
from xputriage.model.recheck import Recheck
from xputriage.model.report import Report
from xputriage.outputs import view, whereabouts
from xputriage.outputs.terminal import CAUSES_IN_FULL
from xputriage.outputs.terminal.page import Page
from xputriage.support.text import fit_on_line, format_count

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
    others = {fit_on_line(m, 200) for f in group.failures for m in f.other_errors.values()}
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
