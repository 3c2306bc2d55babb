"""Writes the title and body of the issue for a new cause.

The body ends in a `Cases:` block, which known-failure lists and torch-xpu-ops' CI both read. So no
text from a report may look like such a block, or like the marker that names the cause.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xputriage.github.actions import format_run_note
from xputriage.github.comment import BODY_LIMIT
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
from xputriage.outputs.view import CauseView, shorten_title
from xputriage.util.text import fit_on_line, format_count

CAUSE_MARKER = re.compile(r"^<!-- xputriage cause \w+ -->", re.MULTILINE)
TITLE_LIMIT = 256
_DETAIL = Detail(entries=20, group_command=4000, command=4000)
# Half of the body is kept for the list of tests.
_DESCRIPTION_LIMIT = BODY_LIMIT // 2
# For the related issues, and the headings and notes around the list.
_RESERVED_BYTES = 4000
# Whatever follows such a word would be read as a list of known failures.
_LIST_HEADER = re.compile(r"(cases?[*_`]{0,3}) ?(?=[:\uff1a](?!:))", re.IGNORECASE)
_HTML_COMMENT_LINE = re.compile(r"^(?=[^\n!-~]*<!--)", re.MULTILINE)
# GitHub would notify that person, or link to that issue.
_MENTION = re.compile(r"(@|#|gh-)(?=\w)", re.IGNORECASE)


@dataclass(frozen=True)
class Draft:
    """An issue that is ready to print or to file."""

    title: str
    body: str


def select_new_causes(report: Report, chosen: Sequence[str]) -> list[Group]:
    """Return the groups with unexcused failures, or those chosen by id, rule or category."""
    # An unhealthy GPU needs a reboot, and an issue's `Cases:` would disable its tests.
    groups = [
        group for group in report.groups if group.unexcused and not group.failures[0].sick_card
    ]
    if not chosen:
        # An issue could say nothing of such failures, which need not even have one cause.
        groups = [
            group
            for group in groups
            if not all(failure.has_no_details for failure in group.unexcused)
        ]
    return select_groups(groups, chosen, "new cause")


def draft_issue(
    report: Report, group: Group, context: GitHubContext, related: Sequence[str] = ()
) -> Draft:
    """Write the issue for a cause. `related` are lines of Markdown on other issues."""
    body = join_blocks(make_cause_marker(group.id), describe_cause(report, group, context))
    room = BODY_LIMIT - len(body.encode()) - _RESERVED_BYTES
    if related:
        body = join_blocks(body, "### Related", _escape_list_headers(format_bullets(list(related))))
    body = join_blocks(body, "### Tests", _format_cases(report, group, room))
    return Draft(make_title(group), f"{body}\n")


def make_cause_marker(cause: str) -> str:
    """Return the hidden line by which a cause's issue is found again."""
    digest = hashlib.sha256(cause.encode(errors="backslashreplace")).hexdigest()
    return f"<!-- xputriage cause {digest[:16]} -->"


def make_title(group: Group) -> str:
    """Return the cause's title, after the name of its test function if it has only one."""
    title = shorten_title(group.title or group.id, 160)
    functions = {failure.test.function for failure in group.unexcused}
    if len(functions) == 1:
        function = fit_on_line(functions.pop(), 80)
        if function not in title:
            title = f"{function}: {title}"
    title = _escape_list_headers(escape_fenced(title))
    return _MENTION.sub(r"\1 ", title)[:TITLE_LIMIT]


def describe_cause(report: Report, group: Group, context: GitHubContext) -> str:
    """Return the cause in as much detail as half of a body holds."""
    for detail in iter_smaller_details(_DETAIL):
        text = join_blocks(_format_sections(report, group, detail), format_run_note(context))
        if len(text.encode()) <= _DESCRIPTION_LIMIT:
            return text
    return "The description is too long. The JSON report has it."


def _format_sections(report: Report, group: Group, detail: Detail) -> str:
    left_out = LeftOut()
    writer = CauseWriter(report, detail, left_out)
    commands = writer.format_commands(group)
    # A command that was escaped would not run.
    if _escape_list_headers(commands) != commands:
        commands = ""
        left_out.add("reproduce command")
    # In a traceback, a class such as `TestCases::` can be followed by any line at all.
    traceback = writer.format_traceback(group).replace("Cases::", "Cases  ::")
    count = format_count(len(group.failures), "failure")
    headline = f"{count} · cause {format_code(group.id)} · {writer.format_tags(group)}"
    bundles = [
        f"The re-check wrote a bundle to {format_code(folder)}, on the machine where it ran. "
        "Its `repro.py` needs no checkout. Attach the folder to this issue."
        for folder in CauseView(report, group).bundles
    ]
    sections = {
        "Root cause": join_blocks(headline, writer.format_explanation(group)),
        "Evidence": join_blocks(writer.format_evidence(group.evidence), traceback),
        "Reproduce": join_blocks(commands, writer.format_programs(group), *bundles),
        "Versions": _format_versions(report, group, detail.entries, left_out),
    }
    blocks = [join_blocks(f"### {name}", body) for name, body in sections.items() if body]
    text = _escape_list_headers(join_blocks(*blocks, left_out.format_summary()))
    # An HTML comment in a traceback could hide the list, or pose as another cause's marker.
    return _HTML_COMMENT_LINE.sub(r"\\", text)


def _escape_list_headers(text: str) -> str:
    return _LIST_HEADER.sub(r"\1  ", text)


def _format_versions(report: Report, group: Group, limit: int, left_out: LeftOut) -> str:
    suite_keys = {failure.suite_key for failure in group.failures}
    versions: dict[str, set[str]] = defaultdict(set)
    for suite in report.suites:
        if suite.key in suite_keys:
            for name, value in {"device": suite.device, "os": suite.os, **suite.versions}.items():
                if value:
                    versions[name].add(value)
    if not versions:
        return "The input names no device and no versions."
    rows: list[tuple[str, ...]] = [
        (format_code(name, 60), format_code(", ".join(sorted(versions[name]))))
        for name in left_out.take(list(versions), limit, "version")
    ]
    if not rows:
        return ""
    return format_table(("Component", "Version"), rows)


def _format_cases(report: Report, group: Group, room: int) -> str:
    """Return the `Cases:` block, with as many tests as fit into `room` bytes."""
    lines = list_case_lines(report, group)
    shown = []
    for line in filter(is_verbatim, lines):
        size = len(line.encode()) + 1
        if size <= room:
            room -= size
            shown.append(line)
    # The comment ties the lines to this cause, so they excuse no other error of the same tests.
    listed_group = replace(group, title=make_title(group), failures=group.unexcused)
    comment = format_cause_comment(listed_group, len(shown))
    block = format_block("\n".join(["Cases:", comment, *shown]))
    if len(shown) == len(lines):
        return block
    return join_blocks(
        block,
        f"{len(lines) - len(shown):,} of {len(lines):,} tests are not listed. "
        "`xputriage skiplist --style cases` writes them all.",
    )


def list_case_lines(report: Report, group: Group) -> list[str]:
    """Return the `Cases:` line of each unexcused test of the cause, without repeats."""
    lines = (
        format_case_line(report.get_suite(failure), failure.test)
        for failure in group.unexcused
        if not failure.test.is_placeholder
    )
    return list(dict.fromkeys(lines))
