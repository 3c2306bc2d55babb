"""Takes a side file apart into records, by its syntax alone."""

import json
from dataclasses import dataclass, field
from html.parser import HTMLParser

from xputriage.errors import XputriageError
from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import signs
from xputriage.inputs.formats.logs import NEVER_LOGS
from xputriage.inputs.formats.side_files import SideFile, tables
from xputriage.inputs.formats.side_files.records import Findings
from xputriage.model.problems import Problem
from xputriage.support import limits
from xputriage.support.files import decode
from xputriage.support.lazy import regex
from xputriage.support.text import strip_colours

_MARKUP = regex(r"\s*<[?!a-zA-Z]")
_JSON = regex(r'\s*(?:\[\s*)?\{\s*"')
_TEST_ELEMENTS = ("test-case", "test-method", "unittestresult", "test")
_YAML_ALIAS = regex(r"[-:\[,]\s*\*[\w-]")
_TAP_PLAN = regex(r"1\.\.(\d{1,9})\b")
_TAP_TEST = regex(r"\s*(not )?ok \d+(?: -)?( .*?)??(?: # (?i:(skip|todo)).*)?")
_TABLE_SIZE = 256 * limits.KIB
_COUNT = regex(r"[-* ]*(\d{1,9}) failed\W*")


@dataclass
class _Parsed:
    # Each is a tree of records, or the records of a table.
    trees: list[object] = field(default_factory=list)
    # The lines that may be a console's.
    rest: list[str] = field(default_factory=list)


def read_side_file(source: Source) -> list[Problem]:
    """Return nothing if it reports no tests."""
    if not (line := signs.in_side_file(source)):
        return []
    data = source.head(limits.EMBEDDED)
    if len(data) == limits.EMBEDDED:
        return _not_made_out(source, line)
    text = strip_colours(decode(data))
    findings = Findings()
    try:
        parsed = _parse(source, text)
        failures = max((findings.visit(tree) for tree in parsed.trees), default=0)
    except (RecursionError, AssertionError):
        # It is nested too deeply, or is markup that HTMLParser rejects.
        return _not_made_out(source, line)
    results, failures = findings.results(), max(failures, int(findings.has_failed))
    if not (results or failures or findings.has_counts or findings.has_fixtures):
        return []
    unread = "\n".join(parsed.rest) if results or findings.has_fixtures else text
    if line := signs.in_part(source, unread):
        return _not_made_out(source, line)
    message = "It reports tests that were not read."
    return [SideFile(source.name, message, "input", "not-understood", "", results, failures)]


def _not_made_out(source: Source, line: str) -> list[Problem]:
    """What may be a log is left to the reader of logs."""
    if source.named or source.extension not in NEVER_LOGS:
        return []
    return [signs.not_understood(source.name, line)]


def _parse(source: Source, text: str) -> _Parsed:
    if source.extension != ".md" and _MARKUP.match(text):
        return _Markup().parse(text)
    if tree := _json(text) or _yaml(source, text):
        return _Parsed([tree])
    if source.extension in (".csv", ".tsv") and (rows := tables.csv_rows(text)):
        return _Parsed([*tables.records_of(rows)])
    # Most of a long build log is far from any table.
    near, far = signs.near_side_results(text, _TABLE_SIZE)
    parsed = _parse_lines(near.split("\n"))
    parsed.rest.append(far)
    if "<table" in near:
        parsed.trees += _Markup().parse(near).trees
    return parsed


def _json(text: str) -> object:
    try:
        return json.loads(text) if _JSON.match(text) else None
    except ValueError:
        return None


def _yaml(source: Source, text: str) -> object:
    # Aliases can make a small file a huge tree.
    if source.extension not in (".yaml", ".yml") or _YAML_ALIAS.search(text):
        return None
    from xputriage.support.yamlfile import parse_yaml

    try:
        return parse_yaml(text, source.name)
    except XputriageError:
        return None


def _parse_lines(lines: list[str]) -> _Parsed:
    """A line is a JSON record, a test of TAP, a count, or perhaps a row."""
    records: list[object] = []
    rest = []
    planned, points, follows_test = 0, 0, False
    for line in lines:
        if tree := _json(line):
            records.append(tree)
        elif test := _TAP_TEST.fullmatch(line):
            points += 1
            status = "failed" if test[1] and not test[3] else "ok"
            records.append({"test": (test[2] or line).strip(), "status": status})
            follows_test = True
        elif plan := _TAP_PLAN.match(line):
            planned += int(plan[1])
        elif count := _COUNT.fullmatch(line):
            records.append({"passed": 0, "failed": count[1]})
        elif not line.startswith(("#", " ") if follows_test else "TAP version "):
            # What TAP says about a test is no console's.
            follows_test = False
            rest.append(line)
    if points and (points < planned or not planned):
        # The plan stands first or last, so this stream was cut off.
        records.append({"test": f"test {points + 1}", "status": "missing"})
    return _Parsed([records, *tables.records_of(tables.text_rows(rest))], rest)


class _Markup(HTMLParser):
    """A page has its results in a table or as embedded JSON, and XML has them as attributes."""

    def __init__(self) -> None:
        super().__init__()
        self._trees: list[object] = []
        self._rows: list[list[str]] = []
        self._rest: list[str] = []
        self._tag, self._in_cell = "", False

    def parse(self, text: str) -> _Parsed:
        self.feed(text)
        self.close()
        rows = [[cell.strip() for cell in row] for row in self._rows]
        return _Parsed([*self._trees, *tables.records_of(rows)], "".join(self._rest).split("\n"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._tag = tag
        self._trees += filter(None, (_json(value or "") for _, value in attrs))
        if tag in _TEST_ELEMENTS:
            self._trees.append({"tests": [dict(attrs)]})
        elif tag == "tr":
            self._rows.append([])
            self._in_cell = False
        elif tag in ("td", "th") and self._rows:
            self._rows[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag: str) -> None:
        self._tag = ""
        if tag in ("td", "th", "tr", "table"):
            self._in_cell = False

    def handle_data(self, data: str) -> None:
        if self._tag == "script":
            self._trees.append(_json(data))
        elif self._in_cell:
            self._rows[-1][-1] = (self._rows[-1][-1] + data)[: limits.LINE]
        else:
            self._rest.append(data)
