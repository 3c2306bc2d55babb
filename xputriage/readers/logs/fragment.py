"""What one session in a log showed, with the clues that tie it to a report."""

from dataclasses import dataclass, field

from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.crash_output import Passage
from xputriage.util.text import fit_on_line


@dataclass(eq=False, repr=False)
class LogFragment(Fragment):
    """Its own fields serve the joining of logs to reports."""

    rootdir: str = ""
    # Files that the log gives relative to the rootdir; its ids are relative to the working folder.
    rooted_paths: set[str] = field(default_factory=set)
    # The files that its lines of dots name.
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
    # Output that shows a crash, from a file or a part of one that has no session.
    stray: list[Passage] = field(default_factory=list)
    # The test that was running when the session broke off with no sign of why.
    interrupted: NodeId | None = None
    # It stands for the several sessions in which PyTorch's run_test.py retried and went on.
    retried: bool = False
    # It is run_test.py's word that a file failed, which adds nothing where a test of it did.
    failed_file: str = ""
    # unittest-xml-reporting went on to write a report for each of its classes.
    reported_by_class: bool = False
    # It was put together from several files.
    is_pieced: bool = False

    @property
    def size(self) -> int:
        return self.unnamed.total() + sum(map(len, self.tests.values())) + self.nameless_failures

    def stopped_early(self, why: str) -> None:
        self.add_problem("unfinished", f"pytest stopped early ({fit_on_line(why, 100)}).")


@dataclass(frozen=True)
class FinalStatus(Problem):
    """A log with no session ends in this status. Failing tests in other files may explain it."""

    status: int = 1
