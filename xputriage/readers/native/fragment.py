"""One run of lit, CTest or GoogleTest, and the errors in what its programs printed."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import Outcome
from xputriage.readers.fragments import FailingOutcome, TextBudget
from xputriage.readers.logs.fragment import LogFragment
from xputriage.util.regex import compile_lazily
from xputriage.util.text import format_count

_SURE_ERROR = compile_lazily(
    rf"^{re.escape(NATIVE_START)}|^E   |^terminate called|^Unable to find|\bAssertion\b.*failed"
    r"|(?i:\b(?:error|fatal|exception)):|\w(?:Error|Exception):|_ERROR_|\bFAILED\b"
)
# A line that merely mentions an error may be a title or a count.
_POSSIBLE_ERROR = compile_lazily(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:errors?|fail(?:s|ed|ure)?|fatal|abort(?:ed)?|cannot|unable"
    r"|could not|not found|no such|mismatch(?:es)?|wrong|incorrect|invalid|out of memory)\b"
)
_WARNING = compile_lazily(r"(?i)\bwarn(?:ing)?\b")
# FileCheck's `a.mlir:2:11: error: CHECK: ...`, and the directive that it quotes above a caret.
_FAILED_CHECK = compile_lazily(
    r"^(\S[^\n]{0,500}?:\d+):\d+: error: [A-Z][\w-]*: [^\n]*(?:\n([^\n]*)(?=\n *\^))?", re.M
)
# FileCheck quotes all that it read, in which rules would match words that are no errors.
_CHECKED_INPUT = compile_lazily(r"^Input file: .*?(?:^>>>>>>$|\Z)", re.M | re.S)
# This only follows from the failure of the program before FileCheck.
_NO_INPUT = compile_lazily(r"^FileCheck (?:error: '<stdin>' is empty|command line:).*\n?", re.M)


@dataclass(eq=False, repr=False)
class NativeFragment(LogFragment):
    """One run, from its log or its report."""

    is_report: bool = False
    # The failures whose output it does not show.
    unheard: set[NodeId] = field(default_factory=set)
    # The failures of which it says that they crashed or timed out.
    stopped: set[NodeId] = field(default_factory=set)
    # Problems that stand unless the run's whole log is given too.
    doubts: list[Problem] = field(default_factory=list)
    # Nothing shows that a program started with it, so it may be a round of `--gtest_repeat`.
    may_be_iteration: bool = False

    def count(self, outcome: Outcome) -> int:
        """Return how many named tests have this outcome."""
        return sum(list(outcomes.values()).count(outcome) for outcomes in self.tests.values())

    def add_test(self, name: str, outcome: Outcome) -> None:
        """Record a test that did not fail."""
        self.record_outcome(NodeId.parse(name), outcome)

    def add_failures(
        self, name: str, outcome: FailingOutcome, failures: Iterable[Failure], seconds: float = 0.0
    ) -> None:
        """Record that a test failed, with those of its failures that are new."""
        test = NodeId.parse(name)
        seen = {(failure.message, failure.location) for failure in self.failures.get(test, ())}
        for failure in list(failures) or [Failure(source=self.source)]:
            if (failure.message, failure.location) not in seen:
                seen.add((failure.message, failure.location))
                self.record_failure(test, outcome, replace(failure, seconds=seconds))

    def apply_total(self, outcome: Outcome, total: int) -> None:
        """Record the tests that a summary's `total` counts beyond the named ones."""
        unnamed = total - self.count(outcome)
        if unnamed > 0:
            self.unnamed[outcome] = unnamed

    def add_iteration(self, other: "NativeFragment") -> None:
        """Merge another round of the same tests, without counting any of them twice."""
        old_size = self.size
        old_unnamed = self.unnamed.copy()
        self.merge(other)
        newly_named = self.size - other.unnamed.total() - old_size
        self.unnamed = old_unnamed - Counter({"passed": newly_named})

    def mark_unfinished(self, reason: str) -> None:
        """Record that the run, or its log, stops early."""
        message = f"{reason}, so tests may not have run. Give the whole run's log."
        self.add_problem("unfinished", message)

    def check_count(self, noun: str, counted: int, shown: int) -> None:
        """Record damage if the runner counts more tests or failures than the file shows."""
        if counted > shown:
            counts = f"It counts {format_count(counted, noun)}, but shows {shown:,}."
            self.add_problem("damaged", f"{counts} Get it again, whole.")


def find_failures(output: str, source: str, budget: TextBudget) -> list[Failure]:
    """Return the error in a program's output, and a failure for each failed FileCheck directive."""
    if "FileCheck" in output:
        output = _NO_INPUT.sub("", output).strip() or output
    if "Input file: " in output:
        output = _CHECKED_INPUT.sub("", output)
    checks = list(_FAILED_CHECK.finditer(output))
    failures = []
    for check in checks:
        location = check[1].replace("\\", "/").rpartition("/")[2]
        if check[2]:
            location += f": {check[2].strip()[:200]}"
        failures.append(replace(budget.make_failure(source, check[0]), location=location))
    if checks:
        output = output[: checks[0].start()]
    lines = output.strip().split("\n")
    start = _find_error_line(lines, _SURE_ERROR)
    if start is None and checks:
        return failures
    if start is None:
        start = _find_error_line(lines, _POSSIBLE_ERROR)
    if start is None:
        start = len(lines) - 1
    error = budget.make_failure(source, "", "\n".join(lines[start:]))
    return [replace(error, output=budget.keep_output("\n".join(lines[:start]))), *failures]


def _find_error_line(lines: list[str], pattern: re.Pattern[str]) -> int | None:
    for number, line in enumerate(lines):
        if pattern.search(line[:2000]) and not _WARNING.search(line[:200]):
            return number
    return None
