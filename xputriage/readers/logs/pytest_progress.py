"""The part of pytest's console output in which tests run: dots, `-v` lines and xdist's lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from xputriage.model.ids import NodeId
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.crash_output import ProcessOutput, text_of
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.node_ids import split_test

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
LONGEST_VERDICT = 600
_WORD = (
    r"(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|RETRY|SUB(?:FAIL|PASS|SKIP|XFAIL)(?:P?ED)?)"
)
# A subtest's description stands before the word in pytest-subtests, and after it in pytest 9.
_SUBTEST = r"[\[(].{0,1000}?[\])] "
RESULT_START = re.compile(
    rf"(?:{_SUBTEST}(?=SUB))?{_WORD}(?:{_SUBTEST}(?=[^\[\]()]{{1,400}}::)| )"
    r"(?:\[[\d.]+s\] |CONSISTENTLY: )?(?:at (?:setup|teardown) of )?(?=[^\s\[(])"
)
_WORKER = re.compile(r"\[(gw\d+)\] (?:\[[ \d/%]+\] |[\d.]+[mu]?s )?")
# The right margin holds a percentage, a count or a time.
MARGIN = r"\[ *\d+(?:%|/\d+)\]|\d[\d.]{0,8}[mu]?s"
_VERDICT = re.compile(rf"{_WORD}(?:'|\b)(?: ?[\[(,].{{0,400}}?[\])])?? *({MARGIN})?$")
# With `-vv` a long reason goes on for several lines.
REASON = re.compile(r"(?: <- \S+)? (SKIPPED|XFAIL|XPASS)(?: \[[\d.]+s\])? \(")
_REST_OF_NAME = re.compile(r" (?!<- )[^:]{0,200}[\w\])](?= $)")
_DOT = "[.FEsxXRu,-]"
_DOTS = re.compile(
    rf"(?:(?P<file>(?:[^\s:]| (?=[^\s-])){{1,400}}?\.py|\.) |(?=[.FEsxXRu]))"
    rf"(?P<dots>{_DOT}{{0,2000}})"
    # Output can follow the dots at once, and its first letter is no dot.
    rf"(?:$|(?<! ) *(?:{MARGIN})$|(?P<output>(?:(?<=[. ])|(?=[A-Z+]))(?:[A-Z+\[].*|[a-z]{{3}}.*)))"
)
_DOT_OUTCOMES: dict[str, Outcome] = {
    ".": "passed",
    "X": "passed",
    "F": "failed",
    "E": "error",
    "s": "skipped",
    "x": "xfailed",
}
_SHARE = re.compile(r"\[ *(\d{1,9})(?:%|/(\d{1,9}))\]")
_ONLY_SHARE = re.compile(rf" *{_SHARE.pattern}$")
_MARKS = re.compile(rf"(?:\S{{1,400}}\.py )?[.FEsxXRu]{_DOT}*(?: +(?:{MARGIN})$|$|Fatal Py)")
_HOUSEKEEPING = ("replacing crashed worker", "!RESTART", "scheduling tests", "bringing up nodes")


class Progress:
    def __init__(self, fragment: LogFragment, budget: TextBudget, printed: ProcessOutput) -> None:
        self._fragment, self._budget, self._printed = fragment, budget, printed
        self.dots: Counter[Outcome] = Counter()
        # Each line that told of a failure, in order.
        self.failures: list[tuple[NodeId, Outcome]] = []
        self.parallel = False
        self.order: dict[str, list[NodeId]] = defaultdict(list)
        # Tests that have started and not ended, with the moment of their start.
        self.running: dict[NodeId, int] = {}
        # Tests whose last attempt so far was to be run again.
        self.retried: set[NodeId] = set()
        # What was printed while a test failed or its worker crashed.
        self.output: dict[NodeId, str] = {}
        self.last_result = 0
        # The last share of the tests that pytest has said to be done.
        self.percent: int | None = None
        # The marks on lines that end in a share, which no test can have printed.
        self.marked = self.marked_failures = 0
        # Each test whose worker died, with that worker's name.
        self.crashed: dict[NodeId, str] = {}
        self._last_failed = False
        self._failed: set[NodeId] = set()
        self._down: set[str] = set()
        self._worker_moments: dict[str, int] = {}
        self._last_failures: dict[str, NodeId] = {}
        # With `-s` the verdict comes after the test's output, which may hold such words too.
        self._pending: tuple[NodeId, str] | None = None

    @property
    def has_just_failed(self) -> bool:
        return OUTCOMES.get(self._pending[1]) in FAILING if self._pending else self._last_failed

    def feed(self, line: str) -> None:
        if "[gw" in line and self._worker_line(line):
            return
        if line.endswith("]") and self._note_share(line[-22:]) and _ONLY_SHARE.match(line):
            return
        if started := split_test(line):
            self._test_line(*started)
        elif self._pending:
            self._verdict_line(self._pending[0], line, verdict_in(line))
        elif not line.startswith(_HOUSEKEEPING) and not self._dots_line(line):
            self._printed.add(line)

    def settle(self) -> None:
        if self._pending and self._pending[1]:
            self._result("", *self._pending)
        self._pending = None

    def pass_over(self, tests: Sequence[tuple[NodeId, str]]) -> None:
        """Take a serial run's tests that did not fail, and whose output is of no use."""
        self.settle()
        record, order = self._fragment.record_outcome, self.order[""]
        has_passed = False
        for key, word in tests:
            # One pass breaks the chain of failures, and after it there is only this to note.
            if has_passed and not (self.retried or self.running):
                order.append(key)
                record(key, OUTCOMES[word])
            else:
                self._result("", key, word)
                has_passed = has_passed or word == "PASSED"

    def _note_share(self, text: str) -> bool:
        share = _SHARE.match(text, max(0, text.rfind("[")))
        if share:
            self.percent = 100 * int(share[1]) // max(1, int(share[2] or 100))
        return share is not None

    def _worker_line(self, line: str) -> bool:
        worker = _WORKER.search(line)
        if not worker:
            return False
        result = RESULT_START.match(line, worker.end())
        test = split_test(line[result.end() :]) if result else None
        if result and test:
            self.parallel, self._pending = True, None
            self._note_share(worker[0])
            self._printed.add(line[: worker.start()])
            self._result(worker[1], test[0], result[1])
            self._printed.add(test[1].strip())
        elif line.startswith("node down", worker.end()):
            self._down.add(worker[1])
        return bool(test) or not worker.start()

    def _test_line(self, key: NodeId, rest: str) -> None:
        verdict, reason = (verdict_in(rest), REASON.match(rest)) if rest else (None, None)
        if " " in key[0] and rest and not verdict and not self._is_known_file(key[0]):
            # A sentence that mentions a test.
            self._printed.add(f"{key[0]}::{key[1]}{rest}")
            return
        self.settle()
        if reason:
            self._result("", key, reason[1])
            return
        if verdict and verdict[2] and not verdict[1].startswith("SUB"):
            # No output stands in such a line, so the name runs up to the verdict.
            more = _REST_OF_NAME.match(rest[: verdict.start()])
            key = NodeId(key.scope, key.name + more[0]) if more else key
        self.running.setdefault(key, self._printed.event())
        if not self.parallel:
            self._pending = key, ""
        if rest:
            self._verdict_line(key, "" if rest.startswith(" <- ") else rest, verdict)

    def _is_known_file(self, scope: str) -> bool:
        return scope in self._fragment.tests or "/" in scope.rpartition(" ")[2]

    def _verdict_line(self, key: NodeId, text: str, verdict: re.Match[str] | None) -> None:
        self._printed.add(text[: verdict.start() if verdict else None].strip())
        if verdict and self._pending:
            self._pending = key, verdict[1]
            if verdict[2]:
                self.settle()

    def _dots_line(self, line: str) -> bool:
        dots = (
            None if self._fragment.knows_order else _DOTS.match(line + " " * line.endswith(".py"))
        )
        if not dots:
            return False
        file = "" if dots["file"] in (None, ".") else dots["file"].replace("\\", "/")
        # A word that starts like dots, or a sentence that mentions a file.
        if dots["output"] and not dots["file"] and "." not in dots["dots"]:
            return False
        if " " in file and (dots["output"] or not dots["dots"]):
            return False
        if file:
            self._fragment.files.add(file)
        self.dots.update(_DOT_OUTCOMES[dot] for dot in dots["dots"] if dot in _DOT_OUTCOMES)
        if marks := dots["dots"]:
            self._last_failed = marks[-1] in "FEu"
        if line.endswith("%]"):
            self.marked += sum(map(marks.count, _DOT_OUTCOMES))
            self.marked_failures += marks.count("F") + marks.count("E")
        self.last_result = self._printed.event()
        self._printed.add(dots["output"] or "")
        return True

    def _result(self, worker: str, key: NodeId, word: str) -> None:
        fragment, outcome = self._fragment, OUTCOMES.get(word)
        self._last_failed = outcome in FAILING
        if worker in self._down:
            self.crashed[key] = worker
            self._claim(key, self._worker_moments.get(worker, 0), crashed=True)
        elif outcome in FAILING and key in self.running and (not worker or len(self.running) == 1):
            # Output is a test's own only while no other test runs.
            self._claim(key, max(self.running[key], self.last_result), crashed=False)
        self.last_result = self._worker_moments[worker] = self._printed.event()
        if not word.startswith("SUB"):
            self.running.pop(key, None)
            self.order[worker].append(key)
        if word in ("RERUN", "RETRY"):
            self.retried.add(key)
            # It stays a failure unless a later attempt is seen to pass.
            fragment.record_outcome(key, "failed")
        elif outcome:
            if key in self.retried:
                self.retried.remove(key)
                # A retry makes up for its own attempt, not for an earlier run of the same test.
                if key not in self._failed:
                    fragment.tests[key[0]][key[1]] = "flaky" if outcome == "passed" else outcome
            fragment.record_outcome(key, outcome)
            self._link(worker, key, outcome)

    def _claim(self, key: NodeId, since: int, crashed: bool) -> None:
        if passages := self._printed.claim(key[1], since, crashed):
            self.output[key] = self._budget.keep_output(text_of(passages))

    def _link(self, worker: str, key: NodeId, outcome: Outcome) -> None:
        self._fragment.knows_order = True
        if outcome in FAILING:
            self.failures.append((key, outcome))
            self._failed.add(key)
            before = self._last_failures.get(worker)
            if before and before != key:
                self._fragment.previous_failure[key] = before
            self._last_failures[worker] = key
        elif outcome == "passed":
            self._last_failures.pop(worker, None)


def is_progress(line: str) -> bool:
    """Whether the line ends a traceback that stands among the progress lines."""
    if _MARKS.match(line) or _ONLY_SHARE.match(line) or line.startswith(_HOUSEKEEPING):
        return True
    if worker := _WORKER.match(line):
        return bool(RESULT_START.match(line, worker.end())) or "node down" in line
    started = split_test(line)
    return bool(started and started[0].file and " " not in started[0].scope)


def verdict_in(text: str) -> re.Match[str] | None:
    return _VERDICT.search(text, len(text) - LONGEST_VERDICT)
