"""Reads files that speak of tests but give no errors to triage: pages, JSON, tables and TAP.

Whichever program wrote one, it is parsed into trees of records by its syntax alone, and those are
searched for tests and counts. `merge.side_files` checks that the run has read all that they report.
"""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from html.parser import HTMLParser
from itertools import pairwise
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.readers import unparsed_results, unrelated_files
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs import NEVER_LOGS
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.regex import compile_lazily
from xputriage.util.tables import find_header
from xputriage.util.text import strip_colours

_EXTENSION = compile_lazily(r"\.(?:jsonl?|ndjson|html?|[ct]sv|md|ya?ml|tap|trx)")
_MARKUP_START = compile_lazily(r"\s*<[?!a-zA-Z]")
_JSON_START = compile_lazily(r'\s*(?:\[\s*)?\{\s*"')
_YAML_ALIAS = compile_lazily(r"[-:\[,]\s*\*[\w-]")
_TAP_START = compile_lazily(r"\s*(?:TAP version \d|# TAP |1\.\.\d|(?:not )?ok 1\b)")
_TAP_PLAN = compile_lazily(r"1\.\.(\d{1,9})\b")
_TAP_TEST = compile_lazily(r"\s*(not )?ok \d+(?: -)?( .*?)??(?: # (?i:(skip|todo)).*)?")
_FAILED_LINE = compile_lazily(r"[-* ]*(\d{1,9}) failed\W*")
_TEST_ELEMENTS = ("test-case", "test-method", "unittestresult", "test")

_SEPARATORS = tuple(map(re.compile, (r"(?<!\\)[|│┃]", "\t", "  +", ";", ",")))
_TABLE_RULE = compile_lazily(r"[-=:+|─━┼╇├┤┡┩\s]*")
_MARKDOWN_ESCAPE = compile_lazily(r"\\([_|*\[\]])")
_NUMBER = compile_lazily(r"[-+\d.,e%\s]*|n/?a|nan")
_DECORATION = " \t\"'*`✅❌✔✖✓✗⚠\ufe0f"

# Keys and headings, as `_normalize_key` spells them. The more telling come first.
_TEST_KEYS = ("nodeid", "testid", "testname", "test", "testcase", "case", "casename", "model")
_NAME_KEYS = (*_TEST_KEYS, "fullname", "name", "function", "title", "id", "node")
_STATUS_KEYS = ("outcome", "status", "result", "verdict", "accuracy", "state", "code", "action")
_FAILED_COUNT_KEYS = ("failed", "failures", "fail", "fails", "error", "errors", "broken")
_TEST_COUNT_KEYS = ("passed", "passes", "pass", "tests", "collected")
_TEST_LIST_KEY = compile_lazily(r"\w*(?:tests?|testsuite|cases|results)|children")
# Allure's fixtures. What happens to one shows in the result of its test.
_FIXTURE_KEYS = ("befores", "afters")
_TOTAL_LABELS = ("total", "totals", "grandtotal", "sum", "all")
_FAILURE = compile_lazily(r"fail(?:ed|ure|_\w+)?|error(?:ed)?|broken")
_OTHER_OUTCOME = compile_lazily(
    r"x?pass(?:ed|_\w+)?|ok|success|completed|xfail(?:ed)?|rerun|flaky|flakypass"
    r"|skip(?:ped)?|deselected|disabled|ignored|pending|todo|unsupported|not ?executed"
)
_TEST_NAME = compile_lazily(r"(?:^|[./\\#])test[_A-Z0-9]|\.py::| :: ")

_Record = dict[str, object]
# The trees of records in a file, and the lines that are left, which may be a console's.
_Parsed = tuple[list[object], list[str]]


class ReportedResult(NamedTuple):
    """What a side file says of one test, in its own spelling."""

    name: str
    status: str
    is_failure: bool
    # Where the file is given apart from the name.
    file: str = ""


@dataclass(frozen=True)
class SideFile(Problem):
    """A side file, which is a problem until merging finds that the run has all that it reports."""

    results: tuple[ReportedResult, ...] = ()
    # The failures that its totals count.
    failures: int = 0


def can_read(source: Source, head: str) -> bool:
    """Return whether it is surely no log. Other text is tried once the log reader has failed."""
    if unrelated_files.is_code_or_binary(source, head) or unrelated_files.is_unrelated(
        source, head
    ):
        return False
    if source.extension == ".xml":
        # A log may have that name, and may print JUnit.
        return head.lstrip().startswith("<") and "<testsuite" not in head
    return bool(_EXTENSION.fullmatch(source.extension) or _TAP_START.match(head))


def read(source: Source, budget: TextBudget) -> list[Problem]:
    """Return what the file reports of tests, if anything."""
    result_line = unparsed_results.find_in_side_file(source)
    if not result_line:
        return []
    data = source.read_head(limits.EMBEDDED)
    if len(data) == limits.EMBEDDED:
        return _report_unparsed(source, result_line)
    text = strip_colours(decode(data))
    finder = _ResultFinder()
    try:
        trees, other_lines = _parse_text(source, text)
        counts = [finder.visit(tree) for tree in trees]
    except (RecursionError, AssertionError):
        # It is nested too deeply, or is markup that HTMLParser rejects.
        return _report_unparsed(source, result_line)
    results = finder.results
    failures = max([int(finder.has_failed_run), *counts])
    if results or finder.has_fixtures:
        text = "\n".join(other_lines)
    elif not (failures or finder.has_counts):
        return []
    unread_line = unparsed_results.find_in_text(source, text)
    if unread_line:
        return _report_unparsed(source, unread_line)
    message = "It reports tests that were not read."
    return [
        SideFile(source.name, message, kind="not-understood", results=results, failures=failures)
    ]


def _report_unparsed(source: Source, line: str) -> list[Problem]:
    # What may be a log is left to the log reader.
    if source.named or source.extension not in NEVER_LOGS:
        return []
    return [unparsed_results.make_problem(source.name, line)]


def _parse_text(source: Source, text: str) -> _Parsed:
    if source.extension != ".md" and _MARKUP_START.match(text):
        return _MarkupParser().parse(text)
    tree = _parse_json(text) or _parse_yaml(source, text)
    if tree:
        return [tree], []
    rows = source.extension in (".csv", ".tsv") and _parse_csv(text)
    if rows:
        return list(_parse_tables(rows)), []
    # Most of a long build log is far from any table.
    near, far = unparsed_results.split_near_results(text, 256 * limits.KIB)
    trees, other_lines = _parse_lines(near.split("\n"))
    if "<table" in near:
        trees += _MarkupParser().parse(near)[0]
    return trees, [*other_lines, far]


def _parse_json(text: str) -> object:
    if not _JSON_START.match(text):
        return None
    try:
        return json.loads(text)
    except ValueError:
        return None


def _parse_yaml(source: Source, text: str) -> object:
    # Aliases can make a small file a huge tree.
    if source.extension not in (".yaml", ".yml") or _YAML_ALIAS.search(text):
        return None
    from xputriage.util.yamlfile import parse_yaml

    try:
        return parse_yaml(text, source.name)
    except XputriageError:
        return None


def _parse_csv(text: str) -> list[list[str]]:
    """Return no rows unless it is a sound CSV, in which a quoted cell may span lines."""
    headers = (find_header(column, text) for column in (*_STATUS_KEYS, "failed"))
    header = next(filter(None, headers), None)
    if header is None:
        return []
    try:
        rows = csv.reader(
            io.StringIO(text), delimiter=header.delimiter, skipinitialspace=True, strict=True
        )
        return [list(map(str.strip, row)) for row in rows if any(row)]
    except csv.Error:
        return []


def _parse_lines(lines: list[str]) -> _Parsed:
    """Parse each line as a JSON record, a line of TAP, a count, or else perhaps a table's row."""
    records: list[object] = []
    other_lines = []
    tap_planned = tap_count = 0
    follows_tap_test = False
    for line in lines:
        tree = _parse_json(line)
        tap_test = _TAP_TEST.fullmatch(line)
        tap_plan = _TAP_PLAN.match(line)
        failed = _FAILED_LINE.fullmatch(line)
        is_tap_remark = line.startswith(("#", " ") if follows_tap_test else "TAP version ")
        if tree:
            records.append(tree)
        elif tap_test:
            negation, name, directive = tap_test.groups()
            status = "failed" if negation and not directive else "ok"
            records.append({"test": (name or line).strip(), "status": status})
            tap_count += 1
            follows_tap_test = True
        elif tap_plan:
            tap_planned += int(tap_plan[1])
        elif failed:
            records.append({"passed": 0, "failed": failed[1]})
        elif not is_tap_remark:
            follows_tap_test = False
            other_lines.append(line)
    if tap_count and (tap_count < tap_planned or not tap_planned):
        # The plan stands first or last, so this stream was cut off.
        records.append({"test": f"test {tap_count + 1}", "status": "missing"})
    rows = [_split_cells(line.strip()) for line in other_lines if not _TABLE_RULE.fullmatch(line)]
    return [records, *_parse_tables(rows)], other_lines


def _split_cells(line: str) -> list[str]:
    for separator in _SEPARATORS:
        cells = separator.split(line)
        if len(cells) > 1:
            return [_MARKDOWN_ESCAPE.sub(r"\1", cell).strip(_DECORATION) for cell in cells]
    return [line]


class _MarkupParser(HTMLParser):
    """Finds results in a page's tables and embedded JSON, and in the attributes of XML."""

    def __init__(self) -> None:
        super().__init__()
        self._trees: list[object] = []
        self._rows: list[list[str]] = []
        self._other_text: list[str] = []
        self._tag = ""
        self._is_in_cell = False

    def parse(self, text: str) -> _Parsed:
        self.feed(text)
        self.close()
        rows = [list(map(str.strip, row)) for row in self._rows]
        return [*self._trees, *_parse_tables(rows)], "".join(self._other_text).split("\n")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._tag = tag
        self._trees += filter(None, (_parse_json(value or "") for _, value in attrs))
        if tag in _TEST_ELEMENTS:
            self._trees.append({"tests": [dict(attrs)]})
        elif tag == "tr":
            self._rows.append([])
            self._is_in_cell = False
        elif tag in ("td", "th") and self._rows:
            self._rows[-1].append("")
            self._is_in_cell = True

    def handle_endtag(self, tag: str) -> None:
        self._tag = ""
        if tag in ("td", "th", "tr", "table"):
            self._is_in_cell = False

    def handle_data(self, data: str) -> None:
        if self._tag == "script":
            self._trees.append(_parse_json(data))
        elif self._is_in_cell:
            self._rows[-1][-1] = (self._rows[-1][-1] + data)[: limits.LINE]
        else:
            self._other_text.append(data)


def _parse_tables(rows: Sequence[list[str]]) -> Iterator[list[_Record]]:
    """Yield the records of each table. Rows that have no header make a table too."""
    header: list[str] = []
    records: list[_Record] = []
    rows = [row for row in rows if len(row) > 1]
    for row, next_row in pairwise([*rows, []]):
        if _is_header(row, next_row, header):
            yield records
            header = [_normalize_key(cell) for cell in row]
            records = []
        else:
            records.append(_make_record(header, row))
    yield records


def _is_header(row: list[str], next_row: list[str], last_header: list[str]) -> bool:
    if any(_is_number(cell) for cell in row if cell):
        return False
    outcome_columns = [column for column, cell in enumerate(row) if _is_outcome(cell)]
    if not outcome_columns:
        return any(_normalize_key(cell) in (*_STATUS_KEYS, *_TEST_KEYS, "failures") for cell in row)
    is_status = any(
        key in _STATUS_KEYS for column, key in enumerate(last_header) if column in outcome_columns
    )
    if is_status or len(next_row) != len(row):
        return False
    # `Failed` or `error` is a heading where numbers stand below it.
    below = [next_row[column] for column in outcome_columns]
    has_count = any(_parse_count(cell) is not None for cell in below)
    return (has_count and not _is_test_name(row[0])) or all(map(_is_number, below))


def _make_record(header: list[str], row: list[str]) -> _Record:
    record: _Record = dict(zip(header, row, strict=False))
    outcomes = [cell for cell in row if _is_outcome(cell)]
    if not outcomes:
        return record
    others = [cell for cell in row if cell and cell not in outcomes]
    count = record.get("count")
    if count is None and others and all(map(_is_number, others)) and not _is_outcome(row[-1]):
        # A row such as `Failed | 2` is a count.
        count = others[0]
    if _parse_count(count) is not None:
        return {"passed": 0, _normalize_key(outcomes[0]): count}
    if not any(_is_outcome(str(record.get(key))) for key in _STATUS_KEYS):
        record["outcome"] = max(outcomes, key=_is_failure)
    if record.keys().isdisjoint(_NAME_KEYS):
        names = [cell for cell in others if _is_test_name(cell)]
        if not set(header).isdisjoint(_STATUS_KEYS):
            names += others
        if not names:
            return {}
        record["name"] = names[0]
    return record


class _ResultFinder:
    """Finds the tests and the counts in trees of records."""

    def __init__(self) -> None:
        self.has_fixtures = self.has_counts = self.has_failed_run = False
        self._is_test_report = False
        self._tests: list[ReportedResult] = []
        # Failures that are tests' only if the file is a test report.
        self._other_failures: list[ReportedResult] = []

    @property
    def results(self) -> tuple[ReportedResult, ...]:
        if not self._is_test_report:
            return ()
        return tuple(dict.fromkeys(self._tests + self._other_failures))

    def visit(self, node: object, key: str = "", in_test_list: bool = False) -> int:
        """Note the tests in a node that stands under `key`. Return the failures that it counts."""
        if isinstance(node, dict):
            return self._visit_record(node, key, in_test_list)
        if isinstance(node, list):
            total = sum_of_parts = 0
            for item in node:
                count = self.visit(item, key, in_test_list)
                if _is_total(item):
                    total = max(total, count)
                else:
                    sum_of_parts += count
            return max(total, sum_of_parts)
        if isinstance(node, str):
            # `"test_a": "failed"`, or `"failed": ["test_a"]`.
            for name, status in ((key, node), (node, key)):
                is_sentence = " " in name.partition("[")[0]
                if not is_sentence and _is_test_name(name) and _is_outcome(status):
                    self._add_result(name, status, is_test=True)
        return 0

    def _visit_record(self, node: Mapping[object, object], key: str, in_test_list: bool) -> int:
        record = {_normalize_key(name): value for name, value in node.items()}
        name = _find_name(record, key)
        status = _find_status(record)
        failures = _count_failures(record, status)
        if failures is not None and _get_strings(record, "function"):
            # pytest-md-report counts the cases of each function.
            self._add_result(name, "failed" if failures else "passed", True, _find_file(record))
        is_result = bool(status) and failures is None
        tests_before = len(self._tests)
        inner_failures = self._visit_values(node, only_test_lists=is_result and bool(name))
        if is_result and len(self._tests) == tests_before:
            self._add_record(record, name, status, in_test_list)
        elif self._is_test_report and _is_failure(status):
            self.has_failed_run = True
        if "summary" in record or "reporttype" in record:
            # pytest's status 5 says only that it selected no test.
            self.has_failed_run |= record.get("exitcode", record.get("exitstatus")) in (1, 2, 3, 4)
        self.has_counts |= failures is not None
        return max(failures or 0, inner_failures)

    def _visit_values(self, node: Mapping[object, object], only_test_lists: bool) -> int:
        largest = sum_of_parts = 0
        for name, value in node.items():
            key = _normalize_key(name)
            is_test_list = bool(_TEST_LIST_KEY.fullmatch(key))
            if key in _FIXTURE_KEYS:
                self.has_fixtures = True
            elif is_test_list or not only_test_lists:
                count = self.visit(value, str(name), is_test_list)
                largest = max(largest, count)
                if key not in ("total", "summary"):
                    sum_of_parts += count
        # Values of one shape are the parts of a whole. Others may each count all of it.
        shapes = {tuple(value) if isinstance(value, dict) else () for value in node.values()}
        if len(shapes) == 1:
            return max(largest, sum_of_parts)
        return largest

    def _add_record(self, record: _Record, name: str, status: str, in_test_list: bool) -> None:
        has_failed = _is_failure(status)
        # pytest's report of a collector lists what it found under `result`.
        is_collector = "nodeid" in record and not isinstance(record.get("result", ""), str)
        if is_collector and not has_failed:
            return
        if in_test_list and has_failed and not name:
            name = "a test without a name"
        is_test = (
            in_test_list
            or _is_test_name(name)
            or not record.keys().isdisjoint((*_TEST_KEYS, "classname"))
            # Anything may have an error, but what has a name and fails is taken for a test.
            or (has_failed and "fail" in status.lower())
        )
        self._add_result(name, status, is_test and bool(name), _find_file(record))

    def _add_result(self, name: str, status: str, is_test: bool, file: str = "") -> None:
        # An unknown status, such as `timeout`, is no pass.
        result = ReportedResult(name, status, _is_failure(status) or not _is_outcome(status), file)
        if is_test:
            self._tests.append(result)
            self._is_test_report |= _is_outcome(status)
        elif _is_failure(status):
            self._other_failures.append(result)


def _get_strings(record: _Record, *keys: str) -> list[str]:
    return [value for value in map(record.get, keys) if value and isinstance(value, str)]


def _find_name(record: _Record, key: str) -> str:
    """Return the fullest name. `key` is one too, as a test's record may stand under its name."""
    names = _get_strings(record, *_NAME_KEYS)
    test_names = [name for name in (*names, key) if _is_test_name(name)]
    name = next(iter(test_names or names), "")
    for other in test_names:
        # The full name may lack the parameters that the short one has.
        function, bracket, parameters = other.partition("[")
        if bracket and name.partition("[")[0].endswith(function):
            name = name.partition("[")[0] + bracket + parameters
        elif other.endswith(f"::{name}"):
            name = other
    classnames = _get_strings(record, "classname", "class")
    if classnames and name.partition("[")[0].isidentifier():
        return f"{classnames[0]}::{name}"
    return name


def _find_file(record: _Record) -> str:
    files = _get_strings(record, "filepath", "file", "filename", "path")
    return next((file for file in files if file.endswith(".py")), "")


def _find_status(record: _Record) -> str:
    """Return the worst status that the record gives."""
    statuses = _get_strings(record, *_STATUS_KEYS)
    if statuses and isinstance(record.get("failures"), list) and record["failures"]:
        # GoogleTest calls a test completed whether it passed or not.
        return "failed"
    outcomes = [status for status in statuses if _is_outcome(status)]
    if outcomes:
        return max(outcomes, key=_is_failure).strip(_DECORATION)
    unknown = _get_strings(record, "outcome", "status", "result", "verdict", "code")
    return next((status for status in unknown if status[0].isalpha()), "")


def _count_failures(record: _Record, status: str) -> int | None:
    """Return None unless the record holds counts of tests."""
    keys = list(_TEST_COUNT_KEYS)
    if "passed" in record or "function" in record:
        keys.append("failed")
    if all(_parse_count(record.get(key)) is None for key in keys):
        return None
    failures = sum(_parse_count(record.get(key)) or 0 for key in _FAILED_COUNT_KEYS)
    if _is_failure(status) and not failures:
        return None
    return failures


def _is_total(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    labels = [value for value in item.values() if isinstance(value, str) and len(value) < 20]
    return any(_normalize_key(label) in _TOTAL_LABELS for label in labels)


@lru_cache(maxsize=1024)
def _normalize_key(key: object) -> str:
    """Spell `Test name`, `test_name` and `testName` alike."""
    return re.sub("[^a-z]", "", str(key).lower())


def _parse_count(value: object) -> int | None:
    """Return a whole number, also from text such as `1,200` or `2.0`."""
    if not isinstance(value, int | float | str):
        return None
    text = str(value).strip(_DECORATION).removesuffix(".0").removesuffix(".00")
    digits = "".join(text.replace(",", "").split())
    if digits.isdecimal() and len(digits) < 12:
        return int(digits)
    return None


def _is_failure(status: str) -> bool:
    return bool(_FAILURE.fullmatch(status.strip(_DECORATION).lower()))


def _is_outcome(status: str) -> bool:
    return _is_failure(status) or bool(_OTHER_OUTCOME.fullmatch(status.strip(_DECORATION).lower()))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip(_DECORATION).lower()))


def _is_test_name(text: str) -> bool:
    return bool(_TEST_NAME.search(text.partition("[")[0]))
