"""What one session in a log showed, with the clues that tie it to a report."""

from collections import Counter
from dataclasses import dataclass, field

from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import Outcome
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.crash_output import Passage
from xputriage.util.text import fit_on_line


@dataclass(eq=False, repr=False)
class LogFragment(Fragment):
    """One session of a log. The fields that it adds serve to merge logs with reports."""

    rootdir: str = ""
    # Files that the log gives relative to the rootdir; its ids are relative to the working folder.
    rooted_paths: set[str] = field(default_factory=set)
    # The files that its lines of progress marks name.
    files: set[str] = field(default_factory=set)
    # The name of the JUnit file that the session wrote.
    report_name: str = ""
    # The id of the journal that recorded the session.
    journal: str = ""
    # Failures that it counts but does not name.
    nameless_failures: int = 0
    # Why the log alone is incomplete, although all of its tests ran.
    unfinished: str = ""
    # It names the process of each test, so it alone says which failures follow which.
    knows_order: bool = False
    # Crash output that belongs to no known test.
    stray: list[Passage] = field(default_factory=list)
    # The test that was running when the session broke off with no sign of why.
    interrupted: NodeId | None = None
    # It stands for the several sessions in which PyTorch's run_test.py retried and went on.
    retried: bool = False
    # The file that run_test.py reports as failed. That adds nothing if one of its tests failed.
    failed_file: str = ""
    # unittest-xml-reporting went on to write a report for each of its classes.
    reported_by_class: bool = False
    # It was put together from several files.
    is_pieced: bool = False
    # The folder of the CI job that ran it, and those of the jobs whose reports cannot be its own.
    job: str = ""
    other_jobs: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """The number of tests, with or without names."""
        return self.unnamed.total() + sum(map(len, self.tests.values())) + self.nameless_failures

    def count_outcomes(self) -> Counter[Outcome]:
        """Count the tests that have names, by outcome."""
        return Counter(outcome for names in self.tests.values() for outcome in names.values())

    def add_unnamed(self, counts: dict[Outcome, int], limit: int) -> None:
        """Record tests that are only counted, in the order of `counts` and up to `limit` in all."""
        for outcome, count in counts.items():
            count = min(count, limit)
            if count > 0:
                self.unnamed[outcome] = count
                limit -= count

    def add_early_stop(self, reason: str) -> None:
        """Record that pytest stopped with tests still to run."""
        self.add_problem("unfinished", f"pytest stopped early ({fit_on_line(reason, 100)}).")


@dataclass(frozen=True)
class FinalStatus(Problem):
    """The exit status that ends a log with no session. Failures in other files may explain it."""

    status: int = 1
