"""Writes the issue for a new cause."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from xputriage.github.comment import BODY_LIMIT, run_note
from xputriage.github.context import GitHubContext
from xputriage.known_failures.formats.cases_block import format_case_line
from xputriage.known_failures.formats.comments import format_cause_comment
from xputriage.model.causes import Group, select_groups
from xputriage.model.report import Report
from xputriage.outputs.markdown import CauseWriter, Detail, LeftOut, iter_smaller_details
from xputriage.outputs.markdown_text import (
    escape_fenced,
    format_block,
    format_bullets,
    format_code,
    format_table,
    is_verbatim,
    join_blocks,
)
from xputriage.outputs.view import shorten_title
from xputriage.util.text import fit_on_line, format_count

MARKER = re.compile(r"^<!-- xputriage cause \w+ -->", re.MULTILINE)
_DETAIL = Detail(entries=20, group_command=4000, command=4000)
# Half of the body is kept for the list of tests.
_TEXT_LIMIT = BODY_LIMIT // 2
# Whatever follows such a word would be read as a list of known failures.
_LIST_HEADER = re.compile(r"(cases?[*_`]{0,3}) ?(?=[:\uff1a](?!:))", re.IGNORECASE)


@dataclass(frozen=True)
class Draft:
    title: str
    body: str


def select_new_causes(report: Report, chosen: Sequence[str]) -> list[Group]:
    """Return the groups with unexcused failures, or those chosen by id, rule or category."""
    # A sick card needs a reboot, and an issue's `Cases:` would disable its tests.
    groups = [g for g in report.groups if g.unexcused and not g.failures[0].sick_card]
    return select_groups(groups, chosen, "new group")


def marker_of(cause: str) -> str:
    digest = hashlib.sha256(cause.encode(errors="backslashreplace")).hexdigest()
    return f"<!-- xputriage cause {digest[:16]} -->"


def title_of(group: Group) -> str:
    title = shorten_title(group.title or group.id, 160)
    tests = {failure.test.function for failure in group.unexcused}
    if len(tests) == 1 and (test := fit_on_line(tests.pop(), 80)) not in title:
        title = f"{test}: {title}"
    title = _without_list_header(escape_fenced(title))
    return re.sub(r"(?i)(@|#|gh-)(?=\w)", r"\1 ", title)[:256]


def draft_issue(
    report: Report, group: Group, context: GitHubContext, related: Sequence[str] = ()
) -> Draft:
    """`related` are lines of Markdown on other issues."""
    text = join_blocks(marker_of(group.id), description(report, group, context))
    room = BODY_LIMIT - len(text.encode()) - 4000
    text = join_blocks(
        text,
        *(["### Related", _without_list_header(format_bullets(list(related)))] if related else []),
    )
    return Draft(
        title_of(group), join_blocks(text, "### Tests", _cases(report, group, room)) + "\n"
    )


def description(report: Report, group: Group, context: GitHubContext) -> str:
    """Return the cause in as much detail as half of a body holds."""
    for detail in iter_smaller_details(_DETAIL):
        text = join_blocks(_text(report, group, detail), run_note(context, ""))
        if len(text.encode()) <= _TEXT_LIMIT:
            return text
    return "The description is too long. The JSON report has it."


def _text(report: Report, group: Group, detail: Detail) -> str:
    left_out = LeftOut()
    writer = CauseWriter(report, detail, left_out)
    commands = writer.commands(group)
    if _without_list_header(commands) != commands:
        commands = ""
        left_out.add("reproduce command")
    # There a class such as `TestCases::` can be followed by any line at all.
    traceback = writer.traceback(group).replace("Cases::", "Cases  ::")
    sections = {
        "Root cause": join_blocks(
            f"{format_count(len(group.failures), 'failure')} · cause {format_code(group.id)}"
            f" · {writer.tags(group)}",
            writer.explanation(group),
        ),
        "Evidence": join_blocks(writer.evidence(group), traceback),
        "Reproduce": join_blocks(commands, writer.programs(group)),
        "Versions": _versions(report, group, detail.entries, left_out),
    }
    parts = [join_blocks(f"### {name}", part) for name, part in sections.items() if part]
    text = _without_list_header(join_blocks(*parts, left_out.sentence()))
    # An HTML comment in a traceback could hide the list, or pose as another cause's marker.
    return re.sub(r"(?m)^(?=[^\n!-~]*<!--)", r"\\", text)


def _without_list_header(text: str) -> str:
    return _LIST_HEADER.sub(r"\1  ", text)


def _versions(report: Report, group: Group, most: int, left_out: LeftOut) -> str:
    keys = {failure.suite_key for failure in group.failures}
    values: dict[str, set[str]] = defaultdict(set)
    for suite in report.suites:
        if suite.key in keys:
            for name, value in {"device": suite.device, "os": suite.os, **suite.versions}.items():
                if value:
                    values[name].add(value)
    rows: list[tuple[str, ...]] = [
        (format_code(name, 60), format_code(", ".join(sorted(values[name]))))
        for name in left_out.first(list(values), most, "version")
    ]
    if not values:
        return "The input names no device and no versions."
    return format_table(("Component", "Version"), rows) if rows else ""


def _cases(report: Report, group: Group, room: int) -> str:
    lines = list(dict.fromkeys(case_lines(report, group)))
    shown = []
    for line in filter(is_verbatim, lines):
        size = len(line.encode()) + 1
        if size <= room:
            room -= size
            shown.append(line)
    # The comment ties the lines to this cause, so they excuse no other error of the same tests.
    tie = format_cause_comment(
        replace(group, title=title_of(group), failures=group.unexcused), len(shown)
    )
    listed = format_block("\n".join(["Cases:", tie, *shown]))
    if rest := len(lines) - len(shown):
        note = "are not listed. `xputriage skiplist --style cases` writes them all."
        return join_blocks(listed, f"{rest:,} of {len(lines):,} tests {note}")
    return listed


def case_lines(report: Report, group: Group) -> Iterator[str]:
    for failure in group.unexcused:
        if not failure.test.is_placeholder:
            yield format_case_line(report.get_suite(failure), failure.test)
