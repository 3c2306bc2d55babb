"""torch-xpu-ops' `Cases:` blocks, as people type them into issues.

A block starts at a `Cases:` line and ends at a blank one. Each line is `suite,classname,name` or a
pytest node id, with any Markdown around it. A line that is struck through or ticked is fixed.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from xputriage.known_failures.entries import Entry, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import (
    Heading,
    HeadingFields,
    ListedTest,
    ListSection,
    parse_size_notes,
)
from xputriage.known_failures.formats.edits import Edits
from xputriage.known_failures.formats.pytest_skip import DESELECT
from xputriage.model.ids import NodeId, replace_file
from xputriage.model.problems import Problem
from xputriage.model.results import Suite
from xputriage.util.regex import compile_lazily
from xputriage.util.text import escape_workflow_commands, make_printable

_LONGEST_LINE = 10_000
_NO_HEADING = Heading().fields
# `Cases:` anywhere, or a variant such as `**Failed test cases:**` at the start of a line.
_HEADER = compile_lazily(
    r"Cases[*_`]{0,3} ?[:\uff1a]"
    r"|^(?i:[\W_]{0,12}(?:(?:new|failed|failing|skip|skipped|test|ut) ){0,3}"
    r"cases?[*_`]{0,3} ?[:\uff1a])"
)
_FENCE = compile_lazily(r"(?:```+|~~~+)[\w+-]*|</?(?:pre|code|details)>")
# Quotation marks, a bullet or number, and a check box. Each is optional.
_BULLET = compile_lazily(
    r"(?:> ?){0,8}\s*(?:[-*+\u2022]\s+|\d{1,6}[.)]\s+)?(?:\[(?P<box>[ xX])\]\s+)?"
)
_LINE_BREAK = compile_lazily(r"<br ?/?>$")
_CASE_LINE = compile_lazily(r"(\w[^,:|]{0,200}),([^,\[\]()=|]{0,1000}),\s*(\w.*)")
_TEST_NAME = compile_lazily(r"[^\W\d][\w./-]*(?:\[.*\]| :: \S+)?")
# A node id, perhaps from pytest's summary or after the command that runs it.
_NODE_ID = compile_lazily(
    r"(?:(?:FAILED|ERROR) (?:\[[\d.]+s\] )?|(?:python3? -m )?pytest(?: -\w+){0,4} )?"
    r"['\"]?([^\s,'\"\[:]{0,1000}(?::\\[^\s,:]{0,1000})?\.py::\w.*)"
)
_PASTED = compile_lazily(r"[-*+] |FAILED |ERROR |`")
_REMARK = compile_lazily(r"\s(?:#|- |-- |// )")
_END_OF_PARAMETERS = compile_lazily(r"\][`'\"]?(?:$|\s(?:#|-|//))")
_ERROR_TEXT = compile_lazily(r"Traceback \(|File \"|E {3}|[\w.]{0,200}(?:Error|Exception)\b|_{3,} ")


def is_cases_list(text: str) -> bool:
    """Whether a file is in this format, with or without a `Cases:` line."""
    for line in _list_visible_lines(text):
        # In a skip list, `# Failing cases:` is a comment.
        if line.startswith(("#", DESELECT)):
            continue
        if _match_header(line) or parse_case_line(_strip_markdown(line), "") or _is_pasted_id(line):
            return True
    return False


def _is_pasted_id(line: str) -> bool:
    """Whether a node id comes with a bullet, pytest's `FAILED` or `|| suite`."""
    entry = _parse_node_id(_strip_markdown(line), "")
    return entry is not None and bool(entry.suite or _PASTED.match(line))


def parse_cases(text: str, source: str) -> KnownFailures:
    """Parse a file. One without a `Cases:` line is all list."""
    return _CasesParser(source, numbered=True).parse(text, needs_header=False)


def parse_issue(
    body: str | None, url: str, labels: Collection[str] = (), numbered: bool = False
) -> KnownFailures:
    """Parse an issue. One with neither a `Cases:` line nor a `skipped` label is all list.

    With `numbered`, each entry's source ends in its line's number.
    """
    text = (body or "").replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    needs_header = any(label.startswith("skipped") for label in labels)
    known = _CasesParser(url, numbered).parse(text, needs_header)
    entries = tuple(
        replace(entry, issue=url, flaky=entry.flaky or "random" in labels)
        for entry in known.entries
    )
    return replace(known, entries=entries, sizes=parse_size_notes(text, url))


class _CasesParser:
    """Reads one text, line by line."""

    def __init__(self, source: str, numbered: bool) -> None:
        self._source = source
        self._numbered = numbered
        self._entries: list[Entry] = []
        self._warnings: list[Problem] = []
        # The source and text of each line that would be an entry if it were in a block.
        self._stray_lines: list[tuple[str, str]] = []
        self._reset(in_block=False)

    def _reset(self, in_block: bool) -> None:
        self._in_block = in_block
        self._heading = Heading()
        self._block_has_lines = False
        self._in_error_text = False
        self._in_strikethrough = False

    def parse(self, text: str, needs_header: bool) -> KnownFailures:
        lines = list(_list_visible_lines(text))
        has_header = any(map(_match_header, lines))
        is_all_list = not needs_header and not has_header
        self._reset(in_block=is_all_list)
        for number, line in enumerate(lines, 1):
            source = self._source
            if self._numbered:
                source += f":{number}"
            header = _match_header(line)
            if header:
                self._reset(in_block=True)
                rest = line[header.end() :].lstrip("*_ ")
                if "," in rest or "::" in rest:
                    self._read_block_line(rest, source)
            elif not self._in_block:
                if not line.startswith("~") and parse_case_line(_strip_markdown(line), source):
                    self._stray_lines.append((source, line))
            elif _FENCE.fullmatch(line) or not any(map(str.isalnum, line)):
                # torch-xpu-ops' CI ends the list here too, even where it has not begun.
                if self._block_has_lines and line != "#":
                    self._reset(in_block=is_all_list)
            else:
                self._read_block_line(line, source)

        if self._stray_lines:
            self._warn_of_stray_lines()
        elif needs_header and not has_header:
            message = "has no Cases: line, so it lists nothing."
            self._warnings.append(Problem(self._source, message, "known"))
        return KnownFailures(tuple(self._entries), tuple(self._warnings))

    def _warn_of_stray_lines(self) -> None:
        why = "it is outside any Cases: block"
        if len(self._stray_lines) > 1:
            why += f" ({len(self._stray_lines):,} such lines)"
        source, line = self._stray_lines[0]
        warning = report_ignored_line(source, line, f"{why}; a blank line ends a block.")
        self._warnings.append(warning)

    def _read_block_line(self, line: str, source: str) -> None:
        if line.startswith("#"):
            # A Markdown heading starts another section of the issue.
            if line.startswith("##"):
                self._block_has_lines = True
            self._heading.read_comment(line)
            return
        self._block_has_lines = True
        text = _strip_markdown(line)
        is_struck = self._follow_strikethrough(text)
        if is_struck or _is_marked_as_fixed(line, text):
            self._heading.start_entry()
            return
        if self._in_error_text and " " in text.partition("[")[0]:
            return
        fields = self._heading.fields
        entry = parse_case_line(text, source, fields) or _parse_node_id(text, source, fields)
        if entry is not None:
            self._heading.start_entry()
            self._entries.append(entry)
        elif self._in_error_text or _ERROR_TEXT.match(text):
            self._in_error_text = True
        else:
            why = "write 'suite,classname,name' or a pytest node id."
            self._warnings.append(report_ignored_line(source, line, why))

    def _follow_strikethrough(self, text: str) -> bool:
        """Return whether a line is between tildes, which may span several lines."""
        if not self._in_strikethrough and not text.startswith("~"):
            return False
        self._in_strikethrough = "~" not in text.lstrip("~")
        return True


def _is_marked_as_fixed(line: str, text: str) -> bool:
    """Whether a line has a ticked box, or is struck through in HTML or in part."""
    bullet = _BULLET.match(line)
    if bullet is not None and bullet["box"] in ("x", "X"):
        return True
    return text.startswith(("<s>", "<del>", "<strike>")) or "~~" in text.partition("[")[0]


def _list_visible_lines(text: str) -> Iterator[str]:
    """Yield each line stripped. One inside an HTML comment becomes a bare `#` comment."""
    in_comment = False
    for raw_line in text.split("\n"):
        line = raw_line.replace("\xa0", " ").replace("\u200b", "").strip()
        if in_comment or line.startswith("<!--"):
            _, closed, rest = line.partition("-->")
            in_comment = not closed
            line = rest.strip() or "#"
        yield line[:_LONGEST_LINE]


def _match_header(line: str) -> re.Match[str] | None:
    """Return the `Cases:` with which a line opens a block, if it does."""
    if "case" not in line.casefold():
        return None
    header = _HEADER.search(line)
    if header is None or line.startswith("~"):
        return None
    before, after = line[: header.start()], line[header.end() :]
    # A test's class or parameters may hold the word, and so may a comment.
    is_in_test_id = "::" in before or "[" in before.rpartition("]")[2] or after.startswith(":")
    is_in_comment = line.startswith("#") and any(map(str.isalnum, after))
    if is_in_test_id or is_in_comment:
        return None
    return header


def _strip_bullet(line: str) -> str:
    return _BULLET.sub("", line, count=1)


def _strip_markdown(line: str) -> str:
    text = _LINE_BREAK.sub("", _strip_bullet(line))
    head, bracket, parameters = text.strip("`* \t").partition("[")
    return head.replace("\\_", "_").replace("`", "") + bracket + parameters


def _strip_remark(text: str) -> str:
    """Drop what follows a test's name. Only its parameters may hold `#` or ` - `."""
    remark = _REMARK.search(text)
    if remark and "[" in text[: remark.start()]:
        text = _cut_after_parameters(text)
    elif remark:
        text = text[: remark.start()]
    return text.rstrip(" \t,;`'\"")


def _cut_after_parameters(text: str) -> str:
    for closing in _END_OF_PARAMETERS.finditer(text):
        name = text[: closing.start() + 1]
        if name.count("[") == name.count("]"):
            return name
    return text


def parse_case_line(text: str, source: str, fields: HeadingFields = _NO_HEADING) -> Entry | None:
    """Parse `suite,classname,name`, or a row of the table in torch-xpu-ops' CI summary."""
    if text.startswith("|"):
        text = ",".join(cell.strip() for cell in text.strip("|").split(" | ")[:3])
    match = _CASE_LINE.fullmatch(text)
    if match is None:
        return None
    suite = match[1].strip()
    classname = match[2].strip()
    name = _strip_remark(match[3])

    # Prose and source lines have commas too.
    if "[" in suite or " " in classname:
        return None
    has_words = " " in suite or " " in name.partition("[")[0]
    has_spaced_commas = match[2] != classname
    if has_words and has_spaced_commas:
        return None
    # pytest can be told to collect any name, but then the line must be exact.
    is_exact = text.startswith(f"{suite},{classname},{name}") and _TEST_NAME.fullmatch(name)
    if not is_exact and "test" not in f"{classname} {name}".lower():
        return None
    return Entry(source, text, "case", classname, name, suite=suite, **fields)


def _parse_node_id(text: str, source: str, fields: HeadingFields = _NO_HEADING) -> Entry | None:
    """Parse a node id, which `|| suite` may follow."""
    node_id, bars, suite = text.rpartition("||")
    if not bars or not re.fullmatch(r"[\w.-]+", suite.strip()):
        node_id = text
        suite = ""
    match = _NODE_ID.fullmatch(node_id.strip())
    if match is None or node_id.endswith("@regexp"):
        return None
    scope, name = NodeId.parse_typed(_strip_remark(match[1]))
    if not name:
        return None
    return Entry(source, text, "test", scope, name, suite=suite.strip(), **fields)


def format_cases(sections: Sequence[ListSection], size_notes: Sequence[str]) -> Iterator[str]:
    """Yield the lines of a block. None is blank, which would end it for torch-xpu-ops' CI."""
    yield "Cases:"
    yield from size_notes
    for section in sections:
        yield section.comment
        lines = map(_format_listed_test, section.tests)
        yield from sorted({escape_workflow_commands(make_printable(line)) for line in lines})


def _format_listed_test(test: ListedTest) -> str:
    if not test.by_id:
        return format_case_line(test.suite, test.id)
    file = posixpath.relpath(f"/{test.id.file}", f"/{test.folder}")
    return str(NodeId(replace_file(test.id.scope, file), test.id.name))


def format_case_line(suite: Suite, test: NodeId) -> str:
    """Return the line that torch-xpu-ops' CI compares, with its spaces normalised as there."""
    fields = (suite.name, *suite.get_junit_names(test))
    return ",".join(" ".join(field.split()) for field in fields)


def remove_cases(edits: Edits, entries: Sequence[Entry], removed: Collection[int]) -> None:
    """Remove the entries' lines. One that shares the `Cases:` line is struck through instead."""
    for index in removed:
        number = entries[index].line
        if _match_header(edits.lines[number].strip()):
            edits.changed[number] = strike_line(edits.lines[number])
        else:
            edits.remove_lines([number])
    # A blank line as the separator would end the block.
    edits.tidy_headings(entries, removed, strike_line)


def strike_line(line: str) -> str:
    """Strike an entry through, but not its indentation, bullet or a `Cases:` before it."""
    text = line.strip()
    entry = _strip_bullet(text).lstrip()
    header = _match_header(text)
    if header:
        entry = text[header.end() :].lstrip("*_ ")
    before, _, after = line.rpartition(entry)
    return f"{before}~~{entry}~~{after}"
