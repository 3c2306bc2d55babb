"""Files that speak of tests but give no errors to triage: pages, JSON reports, tables and TAP."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from html.parser import HTMLParser
from itertools import zip_longest
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.readers import unparsed_results as signs
from xputriage.readers import unrelated_files
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs import NEVER_LOGS
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.tables import find_header
from xputriage.util.text import strip_colours

# JOINED inputs.formats.side_files.__init__: Files that speak of tests but give no errors to triage: pages, JSON reports, tables and TAP.

_EXTENSION = re.compile(r"\.(?:jsonl?|ndjson|html?|[ct]sv|md|ya?ml|tap|trx)")
_TAP_START = re.compile(r"\s*(?:TAP version \d|# TAP |1\.\.\d|(?:not )?ok 1\b)")


class Result(NamedTuple):
    """What a side file says of one test, in its own spelling."""

    name: str
    status: str
    is_failure: bool
    # Where the file is given apart from the name.
    file: str = ""


@dataclass(frozen=True)
class SideFile(Problem):
    """It is a problem until assembly finds that the run has all that it reports."""

    results: tuple[Result, ...] = ()
    # The failures that its totals count.
    failures: int = 0


def can_read(source: Source, head: str) -> bool:
    """Other text is read as a side file only once it has turned out to be no log."""
    if unrelated_files.is_code_or_binary(source, head) or unrelated_files.is_quiet(source, head):
        return False
    if source.extension == ".xml":
        # A log may have that name, and may print JUnit.
        return head.lstrip().startswith("<") and "<testsuite" not in head
    return bool(_EXTENSION.fullmatch(source.extension) or _TAP_START.match(head))


def read(source: Source, budget: TextBudget) -> list[Problem]:

    return read_side_file(source)


# JOINED inputs.formats.side_files.words: The keys, headings and statuses with which reports of any make speak of tests.

# Keys and headings are spelled as `key_of` does. The more telling come first.
TEST_KEYS = ("nodeid", "testid", "testname", "test", "testcase", "case", "casename", "model")
NAME_KEYS = (*TEST_KEYS, "fullname", "name", "function", "title", "id", "node")
STATUS_KEYS = ("outcome", "status", "result", "verdict", "accuracy", "state", "code", "action")
FAILED_COUNTS = ("failed", "failures", "fail", "fails", "error", "errors", "broken")
PASSED_COUNTS = ("passed", "passes", "pass")

_NOT_A_LETTER = re.compile(r"[^a-z]")
_FAILURE = re.compile(r"fail(?:ed|ure|_\w+)?|error(?:ed)?|broken")
_NO_FAILURE = re.compile(
    r"x?pass(?:ed|_\w+)?|ok|success|completed|xfail(?:ed)?|rerun|flaky|flakypass"
    r"|skip(?:ped)?|deselected|disabled|ignored|pending|todo|unsupported|not ?executed"
)
_TEST_NAME = re.compile(r"(?:^|[./\\#])test[_A-Z0-9]|\.py::| :: ")
_MARKS = " \t\"'*`✅❌✔✖✓✗⚠\ufe0f"


def key_of(text: object) -> str:
    """`Test name`, `test_name` and `testName` are one key."""
    return _NOT_A_LETTER.sub("", str(text).lower())


def without_marks(text: str) -> str:
    return text.strip(_MARKS)


def is_failure(status: str) -> bool:
    return bool(_FAILURE.fullmatch(without_marks(status).lower()))


def is_outcome(status: str) -> bool:
    return is_failure(status) or bool(_NO_FAILURE.fullmatch(without_marks(status).lower()))


def is_test_name(text: str) -> bool:
    return bool(_TEST_NAME.search(text.partition("[")[0]))


def count_in(value: object) -> int | None:
    """Return a whole number, also from text such as `1,200` or `2.0`."""
    if not isinstance(value, int | float | str):
        return None
    text = without_marks(str(value)).removesuffix(".0").removesuffix(".00").replace(",", "")
    text = "".join(text.split())
    return int(text) if text.isdecimal() and len(text) < 12 else None


# JOINED inputs.formats.side_files.records: Finds the tests and the counts in a tree of records, whichever program wrote it.

_HOLDS_TESTS = re.compile(r"\w*(?:tests?|testsuite|cases|results)|children")
# Allure's fixtures. What happens to one shows in the result of its test.
_FIXTURES = ("befores", "afters")
_COUNTS_TESTS = (*PASSED_COUNTS, "tests", "collected")
_key_of = lru_cache(maxsize=1024)(key_of)


class Findings:
    def __init__(self) -> None:
        self.has_fixtures, self.has_counts = False, False
        # It says so of a whole run or suite.
        self.has_failed = False
        self._tests: list[Result] = []
        # Failures that are tests' only if the file is a test report.
        self._other_failures: list[Result] = []
        self._is_report = False

    def results(self) -> tuple[Result, ...]:
        if not self._is_report:
            return ()
        return tuple(dict.fromkeys(self._tests + self._other_failures))

    def visit(self, node: object, key: str = "", among_tests: bool = False) -> int:
        """Note the tests in a node that stands under `key`. Return the failures that it counts."""
        if isinstance(node, dict):
            return self._visit_record(node, key, among_tests)
        if isinstance(node, list):
            counts = [(_is_total(item), self.visit(item, key, among_tests)) for item in node]
            parts = sum(count for is_total, count in counts if not is_total)
            return max([parts, *(count for is_total, count in counts if is_total)])
        if isinstance(node, str):
            # `"test_a": "failed"`, or `"failed": ["test_a"]`.
            for name, status in ((key, node), (node, key)):
                is_sentence = " " in name.partition("[")[0]
                if not is_sentence and is_test_name(name) and is_outcome(status):
                    self._add(name, status, is_test=True)
        return 0

    def _visit_record(self, node: Mapping[object, object], key: str, among_tests: bool) -> int:
        record = {_key_of(name): value for name, value in node.items()}
        name, status = _name_of(record, key), _status_of(record)
        failures = _counted_failures(record)
        if failures is not None and _texts(record, ("function",)):
            # pytest-md-report counts the cases of each function.
            self._add(name, "failed" if failures else "passed", True, _file_of(record))
        is_result = bool(status) and failures is None
        found_before = len(self._tests)
        inside = self._visit_values(node, only_tests=is_result and bool(name))
        if is_result and len(self._tests) == found_before:
            self._add_record(record, name, status, among_tests)
        elif self._is_report and is_failure(status):
            self.has_failed = True
        if "summary" in record or "reporttype" in record:
            # pytest's status 5 says only that it selected no test.
            self.has_failed |= record.get("exitcode", record.get("exitstatus")) in (1, 2, 3, 4)
        self.has_counts |= failures is not None
        return max(failures or 0, inside)

    def _visit_values(self, node: Mapping[object, object], only_tests: bool) -> int:
        counts = []
        for name, value in node.items():
            key = _key_of(name)
            holds_tests = bool(_HOLDS_TESTS.fullmatch(key))
            if key in _FIXTURES:
                self.has_fixtures = True
            elif holds_tests or not only_tests:
                count = self.visit(value, str(name), holds_tests)
                counts.append((key, count))
        # Values of one shape are the parts of a whole. Others may each count all of it.
        shapes = {tuple(value) if isinstance(value, dict) else () for value in node.values()}
        parts = sum(count for key, count in counts if key not in ("total", "summary"))
        return max([parts if len(shapes) == 1 else 0, *(count for _, count in counts)])

    def _add_record(
        self, record: Mapping[str, object], name: str, status: str, among_tests: bool
    ) -> None:
        # pytest's report of a collector lists what it found under `result`.
        is_collector = "nodeid" in record and not isinstance(record.get("result", ""), str)
        if is_collector and not is_failure(status):
            return
        if among_tests and not name and is_failure(status):
            name = "a test without a name"
        is_test = among_tests or is_test_name(name)
        is_test = is_test or not record.keys().isdisjoint((*TEST_KEYS, "classname"))
        # Anything may have an error, but what has a name and fails is taken for a test.
        is_test = is_test or (is_failure(status) and "fail" in status.lower())
        self._add(name, status, is_test and bool(name), _file_of(record))

    def _add(self, name: str, status: str, is_test: bool, file: str = "") -> None:
        is_known = is_outcome(status)
        # A status such as `timeout` is no pass.
        result = Result(name, status, is_failure(status) or not is_known, file)
        if is_test:
            self._tests.append(result)
            self._is_report = self._is_report or is_known
        elif is_failure(status):
            self._other_failures.append(result)


def _texts(record: Mapping[str, object], keys: tuple[str, ...]) -> list[str]:
    values = (record.get(key) for key in keys)
    return [value for value in values if value and isinstance(value, str)]


def _name_of(record: Mapping[str, object], key: str) -> str:
    """Return the fullest name. A test's record may stand under its name."""
    names = _texts(record, NAME_KEYS)
    tests = [name for name in (*names, key) if is_test_name(name)]
    name = next(iter(tests or names), "")
    for other in tests:
        # The full name may lack the parameters that the short one has.
        function, bracket, parameters = other.partition("[")
        if bracket and name.partition("[")[0].endswith(function):
            name = name.partition("[")[0] + bracket + parameters
        elif other.endswith(f"::{name}"):
            name = other
    classname = next(iter(_texts(record, ("classname", "class"))), "")
    if classname and name.partition("[")[0].isidentifier():
        return f"{classname}::{name}"
    return name


def _file_of(record: Mapping[str, object]) -> str:
    files = _texts(record, ("filepath", "file", "filename", "path"))
    return next((file for file in files if file.endswith(".py")), "")


def _status_of(record: Mapping[str, object]) -> str:
    """Return the worst status that it states."""
    statuses = _texts(record, STATUS_KEYS)
    if statuses and isinstance(record.get("failures"), list) and record["failures"]:
        # GoogleTest calls a test completed whether it passed or not.
        return "failed"
    if known := [status for status in statuses if is_outcome(status)]:
        return without_marks(max(known, key=is_failure))
    stated = _texts(record, ("outcome", "status", "result", "verdict", "code"))
    return next((status for status in stated if status[0].isalpha()), "")


def _counted_failures(record: Mapping[str, object]) -> int | None:
    """Return nothing unless it holds counts of tests."""
    if all(count_in(record.get(key)) is None for key in _COUNTS_TESTS):
        is_table_of_tests = "passed" in record or "function" in record
        if not (is_table_of_tests and count_in(record.get("failed")) is not None):
            return None
    counts = [count_in(record.get(key)) for key in FAILED_COUNTS]
    if is_failure(_status_of(record)) and not any(counts):
        return None
    return sum(count or 0 for count in counts)


def _is_total(item: object) -> bool:
    values = item.values() if isinstance(item, dict) else ()
    labels = (key_of(value) for value in values if isinstance(value, str) and len(value) < 20)
    return any(label in ("total", "totals", "grandtotal", "sum", "all") for label in labels)


# JOINED inputs.formats.side_files.tables: Turns the rows of any table into records, such as a JSON report has.

Record = dict[str, object]

_SEPARATORS = (
    re.compile(r"(?<!\\)[|│┃]"),
    re.compile("\t"),
    re.compile(r"  +"),
    re.compile(";"),
    re.compile(","),
)
_RULE = re.compile(r"[-=:+|─━┼╇├┤┡┩\s]*")
_MARKDOWN_ESCAPE = re.compile(r"\\([_|*\[\]])")
_FIGURE = re.compile(r"[-+\d.,e%\s]*|n/?a|nan")


def csv_rows(text: str) -> list[list[str]]:
    """Return nothing unless it is a sound CSV, in which a quoted cell may span lines."""
    headers = (find_header(column, text) for column in (*STATUS_KEYS, "failed"))
    header = next(filter(None, headers), None)
    if header is None:
        return []
    try:
        rows = csv.reader(
            io.StringIO(text), delimiter=header.delimiter, skipinitialspace=True, strict=True
        )
        return [[cell.strip() for cell in row] for row in rows if any(row)]
    except csv.Error:
        return []


def text_rows(lines: Sequence[str]) -> list[list[str]]:
    """Split each line at whatever separates its cells, leaving out the rules between rows."""
    return [_cells(line.strip()) for line in lines if not _RULE.fullmatch(line)]


def _cells(line: str) -> list[str]:
    separator = next((each for each in _SEPARATORS if each.search(line)), None)
    cells = separator.split(line) if separator else [line]
    return [without_marks(_MARKDOWN_ESCAPE.sub(r"\1", cell)) for cell in cells]


def records_of(rows: Sequence[list[str]]) -> Iterator[list[Record]]:
    """Yield the records of each table. Rows that have no header make a table too."""
    header: list[str] = []
    records: list[Record] = []
    rows = [row for row in rows if len(row) > 1]
    for row, below in zip_longest(rows, rows[1:]):
        if _is_header(row, below or [], header):
            yield records
            header, records = [key_of(cell) for cell in row], []
        else:
            records.append(_record(header, row))
    yield records


def _is_header(row: list[str], below: list[str], header: list[str]) -> bool:
    outcomes = [n for n, cell in enumerate(row) if is_outcome(cell)]
    keys = {key_of(cell) for cell in row}
    if not outcomes:
        has_heading = not keys.isdisjoint((*STATUS_KEYS, *TEST_KEYS, "failures"))
        return has_heading and not any(_is_figure(cell) for cell in row if cell)
    if any(header[n] in STATUS_KEYS for n in outcomes if n < len(header)):
        return False
    if any(_is_figure(cell) for cell in row if cell):
        return False
    # `Failed` or `error` is a heading where figures stand below it.
    if len(below) != len(row):
        return False
    has_count = any(count_in(below[n]) is not None for n in outcomes)
    if has_count and not is_test_name(row[0]):
        return True
    return all(_is_figure(below[n]) for n in outcomes)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(without_marks(cell).lower()))


def _record(header: list[str], row: list[str]) -> Record:
    record: Record = dict(zip(header, row, strict=False))
    outcomes = [cell for cell in row if is_outcome(cell)]
    if not outcomes:
        return record
    others = [cell for cell in row if cell and cell not in outcomes]
    count = record.get("count", others[0] if others and all(map(_is_figure, others)) else "")
    if count_in(count) is not None and ("count" in record or not is_outcome(row[-1])):
        # A row such as `Failed | 2` is a count.
        return {"passed": 0, key_of(outcomes[0]): count}
    if not any(is_outcome(str(record.get(key))) for key in STATUS_KEYS):
        record["outcome"] = max(outcomes, key=is_failure)
    if record.keys().isdisjoint(NAME_KEYS):
        names = [cell for cell in others if is_test_name(cell)]
        if not set(header).isdisjoint(STATUS_KEYS):
            names += others
        if not names:
            return {}
        record["name"] = names[0]
    return record


# JOINED inputs.formats.side_files.reader: Takes a side file apart into records, by its syntax alone.

_MARKUP = re.compile(r"\s*<[?!a-zA-Z]")
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_TEST_ELEMENTS = ("test-case", "test-method", "unittestresult", "test")
_YAML_ALIAS = re.compile(r"[-:\[,]\s*\*[\w-]")
_TAP_PLAN = re.compile(r"1\.\.(\d{1,9})\b")
_TAP_TEST = re.compile(r"\s*(not )?ok \d+(?: -)?( .*?)??(?: # (?i:(skip|todo)).*)?")
_TABLE_SIZE = 256 * limits.KIB
_COUNT = re.compile(r"[-* ]*(\d{1,9}) failed\W*")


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
    if source.extension in (".csv", ".tsv") and (rows := csv_rows(text)):
        return _Parsed([*records_of(rows)])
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
    from xputriage.util.yamlfile import parse_yaml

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
    return _Parsed([records, *records_of(text_rows(rest))], rest)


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
        return _Parsed([*self._trees, *records_of(rows)], "".join(self._rest).split("\n"))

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
