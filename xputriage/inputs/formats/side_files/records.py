"""Finds the tests and the counts in a tree of records, whichever program wrote it."""

from collections.abc import Mapping
from functools import lru_cache

from xputriage.inputs.formats.side_files import Result, words
from xputriage.support.lazy import regex

_HOLDS_TESTS = regex(r"\w*(?:tests?|testsuite|cases|results)|children")
# Allure's fixtures. What happens to one shows in the result of its test.
_FIXTURES = ("befores", "afters")
_COUNTS_TESTS = (*words.PASSED_COUNTS, "tests", "collected")
_key_of = lru_cache(maxsize=1024)(words.key_of)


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
                if not is_sentence and words.is_test_name(name) and words.is_outcome(status):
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
        elif self._is_report and words.is_failure(status):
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
        if is_collector and not words.is_failure(status):
            return
        if among_tests and not name and words.is_failure(status):
            name = "a test without a name"
        is_test = among_tests or words.is_test_name(name)
        is_test = is_test or not record.keys().isdisjoint((*words.TEST_KEYS, "classname"))
        # Anything may have an error, but what has a name and fails is taken for a test.
        is_test = is_test or (words.is_failure(status) and "fail" in status.lower())
        self._add(name, status, is_test and bool(name), _file_of(record))

    def _add(self, name: str, status: str, is_test: bool, file: str = "") -> None:
        is_known = words.is_outcome(status)
        # A status such as `timeout` is no pass.
        result = Result(name, status, words.is_failure(status) or not is_known, file)
        if is_test:
            self._tests.append(result)
            self._is_report = self._is_report or is_known
        elif words.is_failure(status):
            self._other_failures.append(result)


def _texts(record: Mapping[str, object], keys: tuple[str, ...]) -> list[str]:
    values = (record.get(key) for key in keys)
    return [value for value in values if value and isinstance(value, str)]


def _name_of(record: Mapping[str, object], key: str) -> str:
    """Return the fullest name. A test's record may stand under its name."""
    names = _texts(record, words.NAME_KEYS)
    tests = [name for name in (*names, key) if words.is_test_name(name)]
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
    statuses = _texts(record, words.STATUS_KEYS)
    if statuses and isinstance(record.get("failures"), list) and record["failures"]:
        # GoogleTest calls a test completed whether it passed or not.
        return "failed"
    if known := [status for status in statuses if words.is_outcome(status)]:
        return words.without_marks(max(known, key=words.is_failure))
    stated = _texts(record, ("outcome", "status", "result", "verdict", "code"))
    return next((status for status in stated if status[0].isalpha()), "")


def _counted_failures(record: Mapping[str, object]) -> int | None:
    """Return nothing unless it holds counts of tests."""
    if all(words.count_in(record.get(key)) is None for key in _COUNTS_TESTS):
        is_table_of_tests = "passed" in record or "function" in record
        if not (is_table_of_tests and words.count_in(record.get("failed")) is not None):
            return None
    counts = [words.count_in(record.get(key)) for key in words.FAILED_COUNTS]
    if words.is_failure(_status_of(record)) and not any(counts):
        return None
    return sum(count or 0 for count in counts)


def _is_total(item: object) -> bool:
    values = item.values() if isinstance(item, dict) else ()
    labels = (words.key_of(value) for value in values if isinstance(value, str) and len(value) < 20)
    return any(label in ("total", "totals", "grandtotal", "sum", "all") for label in labels)
