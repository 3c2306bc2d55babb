"""One run of lit, CTest or GoogleTest, from its log or its report."""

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
from xputriage.util.text import format_count

# JOINED inputs.formats.native.fragment: One run of lit, CTest or GoogleTest, from its log or its report.


@dataclass(eq=False, repr=False)
class NativeFragment(LogFragment):
    is_report: bool = False
    # The failures of which it does not show the output.
    unheard: set[NodeId] = field(default_factory=set)
    # The failures of which it says that they crashed or timed out.
    stopped: set[NodeId] = field(default_factory=set)
    # Those of its problems that the run's whole log settles.
    doubts: list[Problem] = field(default_factory=list)
    # Nothing shows that a program started with it, so it may be a round of `--gtest_repeat`.
    is_iteration: bool = False

    def count(self, outcome: Outcome) -> int:
        return sum(list(names.values()).count(outcome) for names in self.tests.values())

    def count_unnamed(self, outcome: Outcome, total: int) -> None:
        if (rest := total - self.count(outcome)) > 0:
            self.unnamed[outcome] = rest

    def add_iteration(self, other: "NativeFragment") -> None:
        size, unnamed = self.size, self.unnamed.copy()
        self.merge(other)
        self.unnamed = unnamed - Counter({"passed": self.size - other.unnamed.total() - size})

    def add(self, name: str, outcome: Outcome) -> None:
        self.record_outcome(NodeId.parse(name), outcome)

    def add_failure(
        self, name: str, outcome: FailingOutcome, failures: Iterable[Failure], seconds: float = 0.0
    ) -> None:
        test = NodeId.parse(name)
        known = {(failure.message, failure.location) for failure in self.failures.get(test, ())}
        for failure in list(failures) or [Failure(source=self.source)]:
            if (failure.message, failure.location) not in known:
                known.add((failure.message, failure.location))
                self.record_failure(test, outcome, replace(failure, seconds=seconds))

    def cut_short(self, why: str) -> None:
        self.add_problem(
            "unfinished", f"{why}, so tests may not have run. Give the whole run's log."
        )

    def check_count(self, what: str, stated: int, seen: int) -> None:
        if stated > seen:
            message = (
                f"It counts {format_count(stated, what)}, but shows {seen:,}. Get it again, whole."
            )
            self.add_problem("damaged", message)


# JOINED inputs.formats.native.printed: Finds the error in what a program printed.

# In order of trust. A line that merely mentions an error may be a title or a count.
_LEADS = (
    re.compile(
        rf"^{re.escape(NATIVE_START)}|^E   |^terminate called|^Unable to find|\bAssertion\b.*failed"
        r"|(?i:\b(?:error|fatal|exception)):|\w(?:Error|Exception):|_ERROR_|\bFAILED\b"
    ),
    re.compile(
        r"(?i)(?<!\b0 )(?<!\bno )\b(?:errors?|fail(?:s|ed|ure)?|fatal|abort(?:ed)?|cannot|unable"
        r"|could not|not found|no such|mismatch(?:es)?|wrong|incorrect|invalid|out of memory)\b"
    ),
)
_WARNING = re.compile(r"(?i)\bwarn(?:ing)?\b")
_CHECK = re.compile(
    r"^(\S[^\n]{0,500}?:\d+):\d+: error: [A-Z][\w-]*: [^\n]*(?:\n([^\n]*)(?=\n *\^))?", re.M
)
# FileCheck quotes all that it read, in which rules would find words that nobody complained with.
_CHECKED_INPUT = re.compile(r"^Input file: .*?(?:^>>>>>>$|\Z)", re.M | re.S)
# It only follows from the failure of the program before it.
_NO_INPUT = re.compile(r"^FileCheck (?:error: '<stdin>' is empty|command line:).*\n?", re.M)


def failures_in(printed: str, source: str, budget: TextBudget) -> list[Failure]:
    """Return one failure for each failed check, or else one that starts at the error's line."""
    if "FileCheck" in printed:
        printed = _NO_INPUT.sub("", printed).strip() or printed
    printed = _CHECKED_INPUT.sub("", printed) if "Input file: " in printed else printed
    checks = [
        replace(budget.make_failure(source, found[0]), location=_place(found))
        for found in _CHECK.finditer(printed)
    ]
    if checks:
        printed = printed[: next(_CHECK.finditer(printed)).start()]
    lines = printed.strip().split("\n")
    lead = _lead(lines, sure=bool(checks))
    if lead is None:
        return checks
    failure = budget.make_failure(source, "", "\n".join(lines[lead:]))
    return [replace(failure, output=budget.keep_output("\n".join(lines[:lead]))), *checks]


def _lead(lines: list[str], sure: bool) -> int | None:
    """Where no line reads like an error, the last one is it."""
    for pattern in _LEADS[:1] if sure else _LEADS:
        for number, line in enumerate(lines):
            if pattern.search(line[:2000]) and not _WARNING.search(line[:200]):
                return number
    return None if sure else len(lines) - 1


def _place(check: re.Match[str]) -> str:
    place = check[1].replace("\\", "/").rpartition("/")[2]
    return f"{place}: {check[2].strip()[:200]}" if check[2] else place


def death(printed: str, ending: str, source: str, budget: TextBudget) -> Failure:
    """`ending` is as `describe_status` words it, where the runner says how the process ended."""
    return budget.make_crash(source, f"{printed}\nThe process {ending}." if ending else printed)
