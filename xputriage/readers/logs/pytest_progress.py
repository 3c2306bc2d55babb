"""The part of pytest's console output in which tests run: marks, `-v` lines and xdist's lines.

`find_quiet_tests` is a shortcut through it, which triples the speed on a large `-v -s` log.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from xputriage.model.ids import NodeId
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs import pytorch_retries
from xputriage.readers.logs.crash_output import FATAL, ProcessOutput, join_passages
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import SESSION_START
from xputriage.readers.logs.node_ids import split_test
from xputriage.recorder import ANNOUNCEMENT
from xputriage.util import limits
from xputriage.util.patterns import Pattern, escape
from xputriage.util.regex import compile_lazily

OUTCOMES: dict[str, Outcome] = {
    "PASSED": "passed",
    "XPASS": "passed",
    "FAILED": "failed",
    "SUBFAILED": "failed",
    "SUBFAIL": "failed",
    "ERROR": "error",
    "SKIPPED": "skipped",
    "XFAIL": "xfailed",
}
_MARK_OUTCOMES: dict[str, Outcome] = {
    ".": "passed",
    "X": "passed",
    "F": "failed",
    "E": "error",
    "s": "skipped",
    "x": "xfailed",
}
_WORD = (
    r"(?P<word>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|RETRY"
    r"|SUB(?:FAIL|PASS|SKIP|XFAIL)(?:P?ED)?)"
)
# A subtest's description stands before the word in pytest-subtests, and after it in pytest 9.
_SUBTEST = r"[\[(].{0,1000}?[\])] "
# What stands before an id: `FAILED [0.1s] `, `SUBFAILED(i=1) `, `ERROR at setup of `
RESULT_START = compile_lazily(
    rf"(?:{_SUBTEST}(?=SUB))?{_WORD}(?:{_SUBTEST}(?=[^\[\]()]{{1,400}}::)| )"
    r"(?:\[[\d.]+s\] |CONSISTENTLY: )?(?:at (?:setup|teardown) of )?(?=[^\s\[(])"
)
# [gw0] [ 50%]
_WORKER = compile_lazily(r"\[(gw\d+)\] (?:\[[ \d/%]+\] |[\d.]+[mu]?s )?")
# What pytest aligns to the right: `[ 50%]`, `[3/9]` or `1.2ms`. A verdict before it is final.
_COUNTER = r"\[ *\d+(?:%|/\d+)\]|\d[\d.]{0,8}[mu]?s"
# SKIPPED (no device)  [ 50%]
_VERDICT = compile_lazily(
    rf"{_WORD}(?:'|\b)(?: ?[\[(,].{{0,400}}?[\])])?? *(?P<counter>{_COUNTER})?$"
)
_MAX_VERDICT_LENGTH = 600
# ` <- base.py SKIPPED [0.1s] (a long`. With `-vv` the reason may go on for several lines.
_REASON_START = compile_lazily(r"(?: <- \S+)? (SKIPPED|XFAIL|XPASS)(?: \[[\d.]+s\])? \(")
# The ` 2)_xpu ` in `a.py::test_shape_(1, 2)_xpu PASSED`.
_REST_OF_NAME = compile_lazily(r" (?!<- )[^:]{0,200}[\w\])](?= $)")
_MARK = "[.FEsxXRu,-]"
# `a.py ..F.  [ 50%]`, `..Fatal Python error: Aborted`
_MARKS_LINE = compile_lazily(
    rf"(?:(?P<file>(?:[^\s:]| (?=[^\s-])){{1,400}}?\.py|\.) |(?=[.FEsxXRu]))"
    rf"(?P<marks>{_MARK}{{0,2000}})"
    rf"(?:$|(?<! ) *(?:{_COUNTER})$"
    # Output can follow the marks at once, and its first letter is no mark.
    r"|(?P<output>(?:(?<=[. ])|(?=[A-Z+]))(?:[A-Z+\[].*|[a-z]{3}.*)))"
)
# The same, but strict enough to end a traceback.
_CLEAR_MARKS_LINE = compile_lazily(
    rf"(?:\S{{1,400}}\.py )?[.FEsxXRu]{_MARK}*(?: +(?:{_COUNTER})$|$|Fatal Py)"
)
# `[ 50%]`, `[3/9]`
_FRACTION = compile_lazily(r"\[ *(\d{1,9})(?:%|/(\d{1,9}))\]")
_FRACTION_LINE = compile_lazily(rf" *{_FRACTION.pattern}$")
_XDIST_NOTICES = ("replacing crashed worker", "!RESTART", "scheduling tests", "bringing up nodes")

# Every line that any reader may take for more than a test's output must match one of these.
_EVENTS = (
    "^FAIL|FAILED|ERROR|RERUN|RETRY|SUB[FPSX]",
    FATAL.pattern,
    SESSION_START,
    # Headings, titles, closing lines and counts, and what wrappers add.
    r"^(?:[=!_]|-+ generated|\d+(?:/\d+)? [a-z]|no tests ran|Running \d|Ran \d)",
    f"^(?:{'|'.join(map(escape, (ANNOUNCEMENT, *pytorch_retries.LINE_STARTS)))})",
    # Progress, a verdict that is final, and a test that is in no Python file.
    rf"\[gw\d|\[ *\d+(?:%|/\d+)\]$|(?:PASS|SKIPPED|XFAIL).*(?:{_COUNTER})$",
    r"(?:^|\.(?:\w|[^p]\w|p[^y]|\w{3,4}))::",
)
_EVENT = Pattern("(?m)" + "|".join(_EVENTS).replace("$", r"\s*$"), exact=True)


class ProgressParser:
    """Reads the lines of running tests, and records their outcomes in a fragment.

    It is between tests, or awaits the verdict of a serial test (`_current`). With `-s` a test's
    output may hold such words too, so the last one before the next test counts.
    """

    def __init__(self, fragment: LogFragment, budget: TextBudget, output: ProcessOutput) -> None:
        self._fragment = fragment
        self._budget = budget
        self._output = output
        self.is_parallel = False
        # The last percentage of the tests that pytest has shown as done.
        self.percent: int | None = None
        self.marks: Counter[Outcome] = Counter()
        # The marks on lines that end in a percentage, which no test can have printed.
        self.sure_marks = 0
        self.sure_failure_marks = 0
        # Each line that showed a failure, in order.
        self.failures: list[tuple[NodeId, Outcome]] = []
        # The tests of each worker. A serial run's worker is "".
        self.order: dict[str, list[NodeId]] = defaultdict(list)
        # Tests that have started and not ended, with the output's position at their start.
        self.running: dict[NodeId, int] = {}
        # Tests whose last attempt so far was to be run again.
        self.retried: set[NodeId] = set()
        # Each test whose worker died, with that worker's name.
        self.crashed: dict[NodeId, str] = {}
        # What was printed while a test failed or its worker crashed.
        self.test_output: dict[NodeId, str] = {}
        # The output's position at the last result, of any worker and of each.
        self.last_result = 0
        self._last_results: dict[str, int] = {}
        self._last_failures: dict[str, NodeId] = {}
        self._was_last_a_failure = False
        self._failed: set[NodeId] = set()
        self._dead_workers: set[str] = set()
        self._current: NodeId | None = None
        self._current_word = ""

    @property
    def has_just_failed(self) -> bool:
        if self._current:
            return OUTCOMES.get(self._current_word) in FAILING
        return self._was_last_a_failure

    def feed(self, line: str) -> None:
        """Read the next line."""
        if "[gw" in line and self._take_worker_line(line):
            return
        if line.endswith("]") and self._take_fraction(line[-22:]) and _FRACTION_LINE.match(line):
            return
        test_and_rest = split_test(line)
        if test_and_rest:
            self._start_test(*test_and_rest)
        elif self._current:
            self._continue_test(line, _find_verdict(line))
        elif not line.startswith(_XDIST_NOTICES) and not self._take_marks(line):
            self._output.add(line)

    def end_test(self) -> None:
        """Accept the last verdict of the current test, if it has one."""
        if self._current and self._current_word:
            self._record_result("", self._current, self._current_word)
        self._current = None

    def record_quiet_tests(self, tests: Sequence[tuple[NodeId, str]]) -> None:
        """Record tests from `find_quiet_tests`, in place of their lines."""
        self.end_test()
        record_outcome = self._fragment.record_outcome
        order = self.order[""]
        has_passed = False
        for test, word in tests:
            # One pass breaks the chain of failures, and after it there is only this to record.
            if has_passed and not (self.retried or self.running):
                order.append(test)
                record_outcome(test, OUTCOMES[word])
            else:
                self._record_result("", test, word)
                has_passed = has_passed or word == "PASSED"

    def _take_fraction(self, text: str) -> bool:
        fraction = _FRACTION.match(text, max(0, text.rfind("[")))
        if fraction:
            self.percent = 100 * int(fraction[1]) // max(1, int(fraction[2] or 100))
        return fraction is not None

    def _take_worker_line(self, line: str) -> bool:
        worker = _WORKER.search(line)
        if not worker:
            return False
        result = RESULT_START.match(line, worker.end())
        test_and_rest = result and split_test(line[result.end() :])
        if not result or not test_and_rest:
            if line.startswith("node down", worker.end()):
                self._dead_workers.add(worker[1])
            return worker.start() == 0
        test, rest = test_and_rest
        self.is_parallel = True
        self._current = None
        self._take_fraction(worker[0])
        self._output.add(line[: worker.start()])
        self._record_result(worker[1], test, result["word"])
        self._output.add(rest.strip())
        return True

    def _start_test(self, test: NodeId, rest: str) -> None:
        verdict = _find_verdict(rest)
        is_path = test.scope in self._fragment.tests or "/" in test.scope.rpartition(" ")[2]
        if " " in test.scope and rest and not verdict and not is_path:
            # A sentence that mentions a test.
            self._output.add(f"{test.scope}::{test.name}{rest}")
            return
        self.end_test()
        reason = _REASON_START.match(rest)
        if reason:
            self._record_result("", test, reason[1])
            return
        if verdict and verdict["counter"] and not verdict["word"].startswith("SUB"):
            # No output stands in such a line, so the name runs up to the verdict.
            rest_of_name = _REST_OF_NAME.match(rest[: verdict.start()])
            if rest_of_name:
                test = NodeId(test.scope, test.name + rest_of_name[0])
        self.running.setdefault(test, self._output.advance())
        if not self.is_parallel:
            self._current = test
            self._current_word = ""
        if rest.startswith(" <- "):
            # The file that defines the test is no output.
            self._continue_test("", verdict)
        elif rest:
            self._continue_test(rest, verdict)

    def _continue_test(self, text: str, verdict: re.Match[str] | None) -> None:
        if not verdict:
            self._output.add(text.strip())
            return
        self._output.add(text[: verdict.start()].strip())
        self._current_word = verdict["word"]
        if verdict["counter"]:
            self.end_test()

    def _take_marks(self, line: str) -> bool:
        if self._fragment.knows_order:
            return False
        if line.endswith(".py"):
            # The space before the first mark was stripped.
            line += " "
        match = _MARKS_LINE.match(line)
        if not match:
            return False
        file, marks, output = match.groups("")
        is_word = output and not file and "." not in marks
        is_sentence = " " in file and (output or not marks)
        if is_word or is_sentence:
            return False
        if file not in ("", "."):
            self._fragment.files.add(file.replace("\\", "/"))
        outcomes = [_MARK_OUTCOMES[mark] for mark in marks if mark in _MARK_OUTCOMES]
        self.marks.update(outcomes)
        if marks:
            self._was_last_a_failure = marks[-1] in "FEu"
        if line.endswith("%]"):
            self.sure_marks += len(outcomes)
            self.sure_failure_marks += count_failure_marks(marks)
        self.last_result = self._output.advance()
        self._output.add(output)
        return True

    def _record_result(self, worker: str, test: NodeId, word: str) -> None:
        fragment = self._fragment
        outcome = OUTCOMES.get(word)
        self._was_last_a_failure = outcome in FAILING
        if worker in self._dead_workers:
            self.crashed[test] = worker
            self._keep_output(test, self._last_results.get(worker, 0), has_crashed=True)
        elif outcome in FAILING and test in self.running and (not worker or len(self.running) == 1):
            # Output is a test's own only while no other test runs.
            self._keep_output(test, max(self.running[test], self.last_result), has_crashed=False)
        self.last_result = self._last_results[worker] = self._output.advance()
        if not word.startswith("SUB"):
            self.running.pop(test, None)
            self.order[worker].append(test)
        if word in ("RERUN", "RETRY"):
            self.retried.add(test)
            # It stays a failure unless a later attempt is seen to pass.
            fragment.record_outcome(test, "failed")
        elif outcome:
            if test in self.retried:
                self._replace_retried_outcome(test, outcome)
            fragment.record_outcome(test, outcome)
            fragment.knows_order = True
            if outcome in FAILING:
                self._record_failure(worker, test, outcome)
            elif outcome == "passed":
                self._last_failures.pop(worker, None)

    def _keep_output(self, test: NodeId, since: int, has_crashed: bool) -> None:
        passages = self._output.take_for_test(test.name, since, has_crashed)
        if passages:
            self.test_output[test] = self._budget.keep_output(join_passages(passages))

    def _replace_retried_outcome(self, test: NodeId, outcome: Outcome) -> None:
        self.retried.remove(test)
        if outcome == "passed":
            outcome = "flaky"
        # A retry makes up for its own attempt, not for an earlier run of the same test.
        if test not in self._failed:
            self._fragment.tests[test.scope][test.name] = outcome

    def _record_failure(self, worker: str, test: NodeId, outcome: Outcome) -> None:
        self.failures.append((test, outcome))
        self._failed.add(test)
        previous = self._last_failures.get(worker)
        if previous and previous != test:
            self._fragment.previous_failure[test] = previous
        self._last_failures[worker] = test


def count_failure_marks(marks: str) -> int:
    """Count the failures and errors in a run of progress marks."""
    return marks.count("F") + marks.count("E")


def is_progress_line(line: str) -> bool:
    """Return whether the line ends a traceback that stands among the progress lines."""
    if _CLEAR_MARKS_LINE.match(line) or _FRACTION_LINE.match(line):
        return True
    if line.startswith(_XDIST_NOTICES):
        return True
    worker = _WORKER.match(line)
    if worker:
        return bool(RESULT_START.match(line, worker.end())) or "node down" in line
    test, _ = split_test(line) or (None, "")
    return bool(test and test.file and " " not in test.scope)


def _find_verdict(text: str) -> re.Match[str] | None:
    return _VERDICT.search(text, len(text) - _MAX_VERDICT_LENGTH)


def find_quiet_tests(block: str) -> Iterator[tuple[int, int, list[tuple[NodeId, str]]]]:
    """Yield the start and end of each stretch of quiet tests, and those tests with their verdicts.

    A test is quiet if it printed none of the `_EVENTS`, did not fail, and has another after it.
    Its output need not be read line by line, and such output is most of a long `-v -s` log.
    """
    tests: list[tuple[NodeId, str]] = []
    stretch_start = stretch_end = 0
    data = b""
    next_event = -1
    next_test = None
    for (start, end), (next_start, next_end) in pairwise(_find_lines_with_ids(block)):
        word = ""
        if next_start > end + 1:
            last_line = block[block.rfind("\n", 0, next_start - 1) + 1 : next_start]
            word = _find_verdict_word(last_line[-_MAX_VERDICT_LENGTH:])
        if word and next_event < start:
            # One byte for each character, so that the positions agree.
            data = data or block.encode("ascii", "replace")
            spans = _EVENT.search(data, start)
            next_event = spans[0][0] if spans else len(block)
        test = None
        if word and next_event > next_end:
            test = next_test or _parse_test_start(block[start:end])
        next_test = test and _parse_test_start(block[next_start:next_end])
        if test and next_test:
            if not tests:
                stretch_start = start
            stretch_end = next_start
            tests.append((test, word))
        elif tests:
            yield stretch_start, stretch_end, tests
            tests = []
    if tests:
        yield stretch_start, stretch_end, tests


def _find_lines_with_ids(block: str) -> Iterator[tuple[int, int]]:
    position = block.find(".py::")
    while position >= 0:
        end = block.find("\n", position)
        yield block.rfind("\n", 0, position) + 1, end
        position = block.find(".py::", end)


@lru_cache(maxsize=1024)
def _find_verdict_word(line: str) -> str:
    verdict = _find_verdict(line.rstrip())
    if not verdict:
        return ""
    return verdict["word"]


def _parse_test_start(line: str) -> NodeId | None:
    """Return the test that a line starts, unless the line also ends it."""
    test_and_rest = len(line) <= limits.LINE and split_test(line)
    if not test_and_rest:
        return None
    test, rest = test_and_rest
    # A path with a space may be a sentence that mentions a test.
    if " " in test.scope or ("(" in rest and _REASON_START.match(rest)):
        return None
    return test
