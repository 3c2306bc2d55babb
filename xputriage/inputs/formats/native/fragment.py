"""One run of lit, CTest or GoogleTest, from its log or its report."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.fragments import FailingOutcome
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import Outcome
from xputriage.model.run import Fault
from xputriage.support.text import format_count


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
        self.record(NodeId.parse(name), outcome)

    def add_failure(
        self, name: str, outcome: FailingOutcome, faults: Iterable[Fault], seconds: float = 0.0
    ) -> None:
        test = NodeId.parse(name)
        known = {(fault.message, fault.location) for fault in self.faults.get(test, ())}
        for fault in list(faults) or [Fault(self.source, "")]:
            if (fault.message, fault.location) not in known:
                known.add((fault.message, fault.location))
                self.fail(test, outcome, fault._replace(seconds=seconds))

    def cut_short(self, why: str) -> None:
        self.problem("unfinished", f"{why}, so tests may not have run. Give the whole run's log.")

    def check_count(self, what: str, stated: int, seen: int) -> None:
        if stated > seen:
            message = (
                f"It counts {format_count(stated, what)}, but shows {seen:,}. Get it again, whole."
            )
            self.problem("damaged", message)
