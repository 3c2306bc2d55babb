"""What stands between a log's sessions: reports that the job printed, and text that is not read."""

from collections.abc import Sequence

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import signs
from xputriage.inputs.formats.interface import Content
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.formats.logs.lines import REPORT_START, SESSION_START
from xputriage.inputs.formats.logs.node_ids import split_test
from xputriage.inputs.keeper import TextBudget
from xputriage.model.problems import Problem
from xputriage.support.lazy import regex

# A command that mentions the element, such as grep's, has it in quotes.
_REPORT = regex(r"(?:^|[\s>:\]])(<(testsuites?)(?:>|\s+[\w:]+=[\"']))")
_TAG = regex(r"<(/?[\w-]+)")
_TEST = regex(r"[\w./\\-]+\.py::")
_BATCH = 2000
_MOST_SIGNS = 5000


class EchoedReports:
    def __init__(self, source: Source, keeper: TextBudget) -> None:
        self._source, self._keeper = source, keeper
        self._contents: list[Content] = []
        self._lines: list[str] = []
        self._end = ""

    def without_report(self, line: str) -> str | None:
        """Return what is left of the line for the log, if anything."""
        if not self._end:
            found = _REPORT.search(line) if REPORT_START in line else None
            if not found:
                return line
            self._end, line = f"</{found[2]}>", line[found.start(1) :]
        elif line.startswith("=") and SESSION_START in line and not self._is_in_text():
            # The report was cut.
            self._read()
            return line
        # A report has no line ending of its own, so the job's next line may be glued to it.
        report, end, rest = line.rpartition(self._end)
        self._lines.append(report + end if end else line)
        if end:
            self._read()
        return self.without_report(rest) if end else None

    def _is_in_text(self) -> bool:
        """A failure's text can quote a session."""
        tags = (tag for line in reversed(self._lines) for tag in reversed(_TAG.findall(line)))
        return next(tags, "") in ("failure", "error", "system-out", "system-err")

    def finish(self) -> list[Content]:
        if self._lines:
            self._read()
        return self._contents

    def _read(self) -> None:
        from xputriage.inputs.formats.junit.reader import read_junit

        self._contents += read_junit(self._source.holding("\n".join(self._lines)), self._keeper)[0]
        self._lines, self._end = [], ""


class Unread:
    """Looks for signs of test results in the lines that no session has taken."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._lines: list[str] = []
        self._signs: list[str] = []
        # The last line, if it is nothing but progress marks.
        self._marks, self._count = "", 0

    def add(self, line: str, is_marks: bool) -> None:
        """Progress marks are a sign only if no session turns out to own them."""
        if not line:
            return
        if self._marks and line.startswith(("Terminated", "Killed")):
            self.note(f"{self._marks} {line}")
        self._marks, self._count = line * is_marks, self._count + 1
        if not is_marks:
            self._lines.append(line)
        if len(self._lines) == _BATCH:
            self._search()

    def note(self, line: str) -> None:
        self._signs.append(line)

    def end(self, has_sessions: bool) -> None:
        """A quiet run that is cut off leaves its marks as the last line."""
        if self._marks and (has_sessions or self._count == 1):
            self.note(self._marks)

    def problems(self, read: Sequence[LogFragment]) -> list[Problem]:
        """A job may say again, in its own words, what a session has said."""
        self._search()
        failed = {test.name for log in read for test in log.faults} if self._signs else set()
        for line in self._signs:
            start = _TEST.search(line[:1000])
            named = split_test(line[start.start() :], ()) if start else None
            is_closing = any(log.stamp and f" {log.stamp}" in line for log in read[-100:])
            if not (is_closing or (named and named[0].name in failed)):
                return [signs.not_understood(self._source, line)]
        return []

    def _search(self) -> None:
        if self._lines and len(self._signs) < _MOST_SIGNS:
            self._signs += signs.in_log("\n".join(self._lines))
        self._lines = []
