"""torch-xpu-ops' `Cases:` blocks, as people type them into issues."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from xputriage.known_failures.entries import Entry, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import Heading, Listed, Section, read_sizes
from xputriage.known_failures.formats.edits import Edits
from xputriage.known_failures.formats.pytest_skip import DESELECT
from xputriage.model.ids import NodeId, replace_file
from xputriage.model.problems import Problem
from xputriage.model.results import Suite
from xputriage.util.text import escape_workflow_commands, make_printable

_LONGEST_LINE = 10_000
_HEADER = re.compile(
    r"Cases[*_`]{0,3} ?[:\uff1a]"
    r"|^(?i:[\W_]{0,12}(?:(?:new|failed|failing|skip|skipped|test|ut) ){0,3}"
    r"cases?[*_`]{0,3} ?[:\uff1a])"
)
_FENCE = re.compile(r"(?:```+|~~~+)[\w+-]*|</?(?:pre|code|details)>")
_BULLET = re.compile(r"(?:> ?){0,8}\s*(?:[-*+\u2022]\s+|\d{1,6}[.)]\s+)?(?:\[(?P<box>[ xX])\]\s+)?")
_LINE_BREAK = re.compile(r"<br ?/?>$")
_TRIPLE = re.compile(r"(\w[^,:|]{0,200}),([^,\[\]()=|]{0,1000}),\s*(\w.*)")
_NAME = re.compile(r"[^\W\d][\w./-]*(?:\[.*\]| :: \S+)?")
_NODE_ID = re.compile(
    r"(?:(?:FAILED|ERROR) (?:\[[\d.]+s\] )?|(?:python3? -m )?pytest(?: -\w+){0,4} )?"
    r"['\"]?([^\s,'\"\[:]{0,1000}(?::\\[^\s,:]{0,1000})?\.py::\w.*)"
)
_PASTED = re.compile(r"[-*+] |FAILED |ERROR |`")
_REMARK = re.compile(r"\s(?:#|- |-- |// )")
_ERROR_TEXT = re.compile(r"Traceback \(|File \"|E {3}|[\w.]{0,200}(?:Error|Exception)\b|_{3,} ")
_FORM = "write 'suite,classname,name' or a pytest node id."


def format_case_line(suite: Suite, test: NodeId) -> str:
    """Return the line that torch-xpu-ops' CI compares, with its spaces normalised as there."""
    fields = (suite.name, *suite.junit_names(test))
    return ",".join(" ".join(field.split()) for field in fields)


def has_cases(text: str) -> bool:
    """Whether a file is in this format, with or without a `Cases:` line."""
    return any(
        _opens_block(line) or parse_case_line(_undecorated(line), "") or _is_pasted_id(line)
        for line in _visible_lines(text)
        # In a skip list, `# Failing cases:` is a comment.
        if not line.startswith(("#", DESELECT))
    )


def _is_pasted_id(line: str) -> bool:
    """Whether a node id comes with a bullet, pytest's `FAILED` or `|| suite`."""
    entry = _node_id(_undecorated(line), "")
    return entry is not None and bool(entry.suite or _PASTED.match(line))


def parse_issue(
    body: str | None, url: str, labels: Collection[str] = (), numbered: bool = False
) -> KnownFailures:
    """Read an issue. One with neither a `Cases:` line nor a `skipped` label is all list."""
    text = (body or "").replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    needs_header = any(label.startswith("skipped") for label in labels)
    found = _Reader(url, numbered).read(text, needs_header)
    entries = tuple(
        replace(entry, issue=url, flaky=entry.flaky or "random" in labels)
        for entry in found.entries
    )
    return replace(found, entries=entries, sizes=read_sizes(text, url))


def parse_cases(text: str, source: str) -> KnownFailures:
    return _Reader(source, numbered=True).read(text, needs_header=False)


def _visible_lines(text: str) -> Iterator[str]:
    """Yield each line stripped. One inside an HTML comment becomes a bare `#` comment."""
    hidden = False
    for raw in text.split("\n"):
        line = raw.replace("\xa0", " ").replace("\u200b", "").strip()
        if hidden or line.startswith("<!--"):
            _, closed, rest = line.partition("-->")
            hidden, line = not closed, rest.strip() or "#"
        yield line[:_LONGEST_LINE]


def _opens_block(line: str) -> bool:
    header = _HEADER.search(line)
    if header is None or line.startswith("~"):
        return False
    # A comment may mention the word, and so may a test's class or parameters.
    before, after = line[: header.start()], line[header.end() :]
    if "::" in before or "[" in before.rpartition("]")[2] or after.startswith(":"):
        return False
    return not (line.startswith("#") and any(char.isalnum() for char in after))


def _undecorated(line: str) -> str:
    bullet = _BULLET.match(line)
    text = _LINE_BREAK.sub("", line[bullet.end() :] if bullet else line)
    head, bracket, parameters = text.strip("`* \t").partition("[")
    return head.replace("\\_", "_").replace("`", "") + bracket + parameters


def _without_remark(name: str) -> str:
    """Drop what follows a test's name. Only its parameters may hold `#` or ` - `."""
    bracket = name.find("[")
    remark = _REMARK.search(name)
    if remark and 0 <= bracket < remark.start():
        ends = (found.start() for found in re.finditer(r"\][`'\"]?(?:$|\s(?:#|-|//))", name))
        closing = next((end for end in ends if _is_balanced(name[: end + 1])), len(name))
        name = name[: closing + 1]
    elif remark:
        name = name[: remark.start()]
    return name.rstrip(" \t,;`'\"")


def _is_balanced(name: str) -> bool:
    return name.count("[") == name.count("]")


def parse_case_line(text: str, source: str) -> Entry | None:
    """Read `suite,classname,name`, or a row of the table in that CI's summary."""
    if text.startswith("|"):
        text = ",".join(cell.strip() for cell in text.strip("|").split(" | ")[:3])
    found = _TRIPLE.fullmatch(text)
    if found is None:
        return None
    suite, classname, name = found[1].strip(), found[2].strip(), _without_remark(found[3])
    # Prose and source lines have commas too.
    if "[" in suite or " " in classname:
        return None
    # pytest can be told to collect any name, but then the line must be exact.
    is_exact = text.startswith(f"{suite},{classname},{name}") and _NAME.fullmatch(name)
    if not is_exact and "test" not in f"{classname} {name}".lower():
        return None
    if " " in suite + name.partition("[")[0] and found[2] != classname:
        return None
    return Entry(source, text, "case", classname, name, suite=suite)


def _node_id(text: str, source: str) -> Entry | None:
    written, bars, suite = text.rpartition("||")
    if not bars or not re.fullmatch(r"[\w.-]+", suite.strip()):
        written, suite = text, ""
    found = _NODE_ID.fullmatch(written.strip())
    if found is None or written.endswith("@regexp"):
        return None
    scope, name = NodeId.typed(_without_remark(found[1]))
    return Entry(source, text, "test", scope, name, suite=suite.strip()) if name else None


class _Reader:
    def __init__(self, source: str, numbered: bool) -> None:
        self._source, self._numbered = source, numbered
        self._entries: list[Entry] = []
        self._warnings: list[Problem] = []
        self._strays: list[tuple[str, str]] = []
        self._start_block(is_open=False)

    def _start_block(self, is_open: bool) -> None:
        self._heading = Heading()
        self._open = is_open
        self._has_lines = self._in_error = self._struck = False

    def read(self, text: str, needs_header: bool) -> KnownFailures:
        lines = list(_visible_lines(text))
        has_header = any(map(_opens_block, lines))
        all_list = not needs_header and not has_header
        self._open = all_list
        for number, line in enumerate(lines, 1):
            source = f"{self._source}:{number}" if self._numbered else self._source
            if _opens_block(line):
                self._start_block(is_open=True)
                self._read_after_header(line, source)
            elif not self._open:
                if not line.startswith("~") and parse_case_line(_undecorated(line), source):
                    self._strays.append((source, line))
            elif _FENCE.fullmatch(line) or not any(map(str.isalnum, line)):
                # Their CI ends the list here too, even where it has not begun.
                if self._has_lines and line != "#":
                    self._start_block(is_open=all_list)
            else:
                self._read_line(line, source)
        if needs_header and not has_header and not self._strays:
            message = "has no Cases: line, so it lists nothing."
            self._warnings.append(Problem(self._source, message, "known"))
        if self._strays:
            more = f" ({len(self._strays):,} such lines)" if len(self._strays) > 1 else ""
            why = f"it is outside any Cases: block{more}; a blank line ends a block."
            self._warnings.append(report_ignored_line(*self._strays[0], why))
        return KnownFailures(tuple(self._entries), tuple(self._warnings))

    def _read_after_header(self, line: str, source: str) -> None:
        header = _HEADER.search(line)
        rest = line[header.end() :].lstrip("*_ ") if header else ""
        if "," in rest or "::" in rest:
            self._read_line(rest, source)

    def _read_line(self, line: str, source: str) -> None:
        if line.startswith("#"):
            # A Markdown heading starts another section of the issue.
            self._has_lines = self._has_lines or line.startswith("##")
            self._heading.comment(line)
            return
        self._has_lines = True
        text = _undecorated(line)
        if self._is_crossed_out(line, text):
            self._heading.for_entry()
            return
        if self._in_error and " " in text.partition("[")[0]:
            return
        entry = parse_case_line(text, source) or _node_id(text, source)
        if entry is not None:
            self._entries.append(replace(entry, **self._heading.for_entry()))
        elif self._in_error or _ERROR_TEXT.match(text):
            self._in_error = True
        else:
            self._warnings.append(report_ignored_line(source, line, _FORM))

    def _is_crossed_out(self, line: str, text: str) -> bool:
        """A strike may span several lines, and a ticked box means the same."""
        was_struck = self._struck
        opens = text.startswith("~")
        if was_struck or opens:
            self._struck = "~" not in (text.lstrip("~") if opens else text)
        bullet = _BULLET.match(line)
        ticked = bullet is not None and bullet["box"] in ("x", "X")
        tagged = text.startswith(("<s>", "<del>", "<strike>"))
        return was_struck or opens or ticked or tagged or "~~" in text.partition("[")[0]


def cases_lines(sections: Sequence[Section], sizes: Sequence[str]) -> Iterator[str]:
    # No blank lines: the first one ends the block for torch-xpu-ops' CI.
    yield "Cases:"
    yield from sizes
    for section in sections:
        yield section.comment
        yield from sorted(
            {escape_workflow_commands(make_printable(_listed_line(test))) for test in section.tests}
        )


def _listed_line(test: Listed) -> str:
    if not test.by_id:
        return format_case_line(test.suite, test.id)
    file = posixpath.relpath(f"/{test.id.file}", f"/{test.folder}")
    return str(NodeId(replace_file(test.id.scope, file), test.id.name))


def strike_line(line: str) -> str:
    """Strike an entry through, but not its indentation, bullet or a `Cases:` before it."""
    text = line.strip()
    lead = (_HEADER.search(text) if _opens_block(text) else None) or _BULLET.match(text)
    entry = text[lead.end() if lead else 0 :]
    entry = entry.lstrip("*_ ") if _opens_block(text) else entry.lstrip()
    before, _, after = line.rpartition(entry)
    return f"{before}~~{entry}~~{after}"


def remove_cases(edits: Edits, entries: Sequence[Entry], gone: Collection[int]) -> None:
    for number in (entries[at].line for at in gone):
        line = edits.lines[number]
        edits.changed[number] = strike_line(line) if _opens_block(line.strip()) else None
    # A blank line would end the block.
    edits.tidy_headings({e.line for at, e in enumerate(entries) if at not in gone}, strike_line)
