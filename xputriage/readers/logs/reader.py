"""Splits a console log into its pytest and unittest sessions, and the crashes between them."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from xputriage.model.ids import PROCESS, NodeId
from xputriage.model.problems import Problem
from xputriage.readers import unparsed_results as signs
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, Fragment, TextBudget
from xputriage.readers.logs import pytest_variants as retries
from xputriage.readers.logs import unittest_session
from xputriage.readers.logs.crash_output import Passage, ProcessOutput, text_of
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.job_failures import JobFailures
from xputriage.readers.logs.lines import (
    REPORT_START,
    SESSION_START,
    TAKEN_OUT,
    Excerpt,
    Stream,
    Survey,
    bounded,
    lines_of,
)
from xputriage.readers.logs.node_ids import split_module, split_test
from xputriage.readers.logs.pytest_progress import RESULT_START
from xputriage.readers.logs.pytest_session import (
    CLOSING_LINE,
    HEADING,
    STOPPED,
    Session,
    is_test_title,
)
from xputriage.readers.logs.pytest_variants import Nesting, find_nesting
from xputriage.readers.logs.quiet_tests import quiet_tests
from xputriage.readers.logs.unittest_session import UnittestSession
from xputriage.recorder import ANNOUNCEMENT
from xputriage.util import limits

# JOINED inputs.formats.logs.between: What stands between a log's sessions: reports that the job printed, and text that is not read.

# A command that mentions the element, such as grep's, has it in quotes.
_REPORT = re.compile(r"(?:^|[\s>:\]])(<(testsuites?)(?:>|\s+[\w:]+=[\"']))")
_TAG = re.compile(r"<(/?[\w-]+)")
_TEST = re.compile(r"[\w./\\-]+\.py::")
_BATCH = 2000
_MOST_SIGNS = 5000


class EchoedReports:
    def __init__(self, source: Source, budget: TextBudget) -> None:
        self._source, self._budget = source, budget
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
        from xputriage.readers.junit import read_junit

        self._contents += read_junit(self._source.holding("\n".join(self._lines)), self._budget)[0]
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
        failed = {test.name for log in read for test in log.failures} if self._signs else set()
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


# JOINED inputs.formats.logs.reader: Splits a console log into its pytest and unittest sessions, and the crashes between them.

_PROGRESS_LINE = re.compile(
    r"\[gw\d+\] (?:\[[ \d/%]+\] )?[A-Z]{5}|(?:\S{1,400}\.py )?[.FEsxXRu]+ *\[ *\d+%\]$"
    r"|[^\s:]{1,400}\.py::\w.* (?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b"
    r"|[.FEsx]*INTERNALERROR> Traceback"
    r"|[.FEsx]+(?:Fatal Python error|Windows fatal exception|\+{5,200} Timeout)"
)
# All that `-q` prints until a line is full. It may be the start of a session, or all of one.
_MARKS = re.compile(r"[.FEsxXR]+$")
# Among other text, fewer could be anything.
_SURELY_MARKS = re.compile(r"(?=.*\.)(?=.*F|(?=.*E).*\..*\.)[.FEsx]{3,}$")
# How the lines start that the recorder, run_test.py and this reader add to a log.
_WRAPPERS = (ANNOUNCEMENT, TAKEN_OUT, *retries.LINE_STARTS)
_BROKEN_CONFTEST = re.compile(r"\w+ while loading conftest '")


def read_log(source: Source, budget: TextBudget) -> list[Content]:
    """Return nothing for a text that shows neither tests nor a crash."""
    survey = Survey(source)
    if not survey.may_have_native_runs:
        return _read_sessions(survey, budget, [])
    from xputriage.readers.native.logs import without_runs

    with without_runs(source, budget) as (rest, runs):
        return _read_sessions(Survey(rest), budget, [*runs])


def _read_sessions(survey: Survey, budget: TextBudget, runs: list[LogFragment]) -> list[Content]:
    """`runs` are those of other runners, which count for how the job ended."""
    contents: list[Content] = [*runs]
    # The last stream has the job's own lines.
    *writers, own = survey.streams()
    for stream in writers:
        contents += _Log(survey.source, budget, stream, []).read(among_sessions=bool(contents))
    taken_out = [each for each in contents if isinstance(each, LogFragment)]
    log = _Log(survey.source, budget, own, taken_out)
    return contents + log.read(among_sessions=bool(contents))


class _Log:
    def __init__(
        self, source: Source, budget: TextBudget, stream: Stream, taken_out: list[LogFragment]
    ) -> None:
        self._source, self._budget, self._stream = source, budget, stream
        self._lines_read = 0
        self._echoed, self._unread = EchoedReports(source, budget), Unread(source.name)
        self._job = JobFailures(source.name)
        # The sessions that were read apart from this stream, and those with no place in it yet.
        self._taken_out, self._unplaced = taken_out, dict(enumerate(taken_out))
        # Progress marks that no session has taken yet.
        self._marks: list[str] = []
        self._fragments: list[LogFragment] = []
        self._session: Session | UnittestSession | None = None
        # The first line of the last session that had one, and the last line of one inside it.
        self._first_line, self._quoted_until = 0, -1
        self._printed = ProcessOutput()
        self._conftest_error: Excerpt | None = None
        self._last = taken_out[-1] if taken_out else None
        # The line with which run_test.py said that the next session goes on from the last.
        self._goes_on = ""

    @cached_property
    def _nesting(self) -> Nesting:
        return find_nesting(chain.from_iterable(map(lines_of, self._stream())))

    def read(self, among_sessions: bool) -> list[Content]:
        for text in self._stream():
            self._read_piece(text)
        return self._finish_log(among_sessions)

    def _read_piece(self, text: str) -> None:
        done = 0
        for start, end, tests in quiet_tests(text):
            self._feed_lines(text[done:start])
            session = self._session if self._lines_read > self._quoted_until else None
            is_taken = isinstance(session, Session) and session.passes_over(tests)
            done = end if is_taken else start
            self._lines_read += text.count("\n", start, done)
        self._feed_lines(text[done:])

    def _feed_lines(self, text: str) -> None:
        lines = lines_of(text) if text else []
        for number, line in enumerate(lines, self._lines_read):
            self.feed(number, line)
        self._lines_read += len(lines)

    def feed(self, number: int, line: str) -> None:
        session = self._session
        if session is None:
            if (rest := self._echoed.without_report(line)) is None:
                return
            line = rest
        if len(line) > limits.LINE:
            line = bounded(line)
        if isinstance(session, Session):
            if SESSION_START in line and number > self._quoted_until:
                self._quoted_until = self._end_of_inner(session, number)
            if number <= self._quoted_until:
                session.quote(line)
                return
        if SESSION_START in line:
            self._begin_headed(number, line)
            return
        if line.startswith(_WRAPPERS) and self._takes_added_line(line):
            return
        if self._session is None or self._gives_way(self._session, line):
            self._between_sessions(line)
        if self._session:
            self._session.feed(line)
            if self._session.closed:
                self._begin(None)

    def _takes_added_line(self, line: str) -> bool:
        if line.startswith(TAKEN_OUT):
            self._place(line.removeprefix(TAKEN_OUT))
            return True
        return self._note_journal(line) or self._run_test_line(line)

    def _place(self, number: str) -> None:
        """A mark with no number stands for all the rest."""
        for place in [int(number[:9])] if number.isdecimal() else list(self._unplaced):
            if place in self._unplaced:
                self._crashes_aside()
                self._job.add_session(self._unplaced.pop(place))

    def _finish_log(self, among_sessions: bool) -> list[Content]:
        self._begin(None)
        last, fragments = self._last, self._fragments
        if self._goes_on and last and not last.problems:
            last.add_problem(
                "unfinished", "It stops before run_test.py has run the rest of the file."
            )
        if self._marks:
            self._unread.end(has_sessions=bool(last) or among_sessions)
        self._keep_likely_marks()
        self._give_up_marks()
        echoed = self._echoed.finish()
        elsewhere = [*self._unplaced.values(), *(e for e in echoed if isinstance(e, Fragment))]
        unread = self._unread.problems([*self._taken_out, *fragments])
        return [*fragments, *echoed, *self._job.problems(elsewhere), *unread]

    def _begin_headed(self, number: int, line: str) -> None:
        if not self._session:
            self._note_marks(line.partition("=")[0])
        self._begin(Session(self._source.name, self._budget, headed=True))
        self._give_up_marks()
        self._first_line = number

    def _note_marks(self, line: str) -> bool:
        if is_marks := bool(_MARKS.match(line)):
            self._marks = [*self._marks[-100:], line]
        elif line and self._marks:
            self._keep_likely_marks()
        return is_marks

    def _keep_likely_marks(self) -> None:
        if not self._last:
            self._marks = list(filter(_SURELY_MARKS.match, self._marks))

    def _give_up_marks(self) -> None:
        """A failure's mark that belongs to no session is all that is left of one that died."""
        for marks in filter(_has_failure, self._marks):
            self._unread.note(marks)
        self._marks = []

    def _note_journal(self, line: str) -> bool:
        session = self._session
        is_quoted = isinstance(session, Session) and session.in_captured_output
        if is_quoted or not line.startswith(ANNOUNCEMENT):
            return False
        # Under `-q` this is the session's first line.
        if not (isinstance(session, Session) and session.headed and not session.fragment.journal):
            self._begin(session := Session(self._source.name, self._budget, headed=False))
        session.fragment.journal = line.removeprefix(ANNOUNCEMENT).strip()
        return True

    def _end_of_inner(self, session: Session, number: int) -> int:
        if session.headed:
            return self._nesting.inner.get(number, -1)
        return self._nesting.closed.get(number, -1) if session.in_captured_output else -1

    def _gives_way(self, session: Session | UnittestSession, line: str) -> bool:
        """A session with no closing line must not swallow another runner's failures."""
        if isinstance(session, UnittestSession):
            return _starts_pytest(line)
        if not line.startswith(("FAIL:", "FAIL [", "ERROR:", "ERROR [", "Ran ")):
            return False
        if session.in_captured_output or not unittest_session.FIRST_LINE.match(line):
            return False
        return not session.headed or self._first_line not in self._nesting.closed

    def _run_test_line(self, line: str) -> bool:
        if not line.startswith(retries.CONSISTENT) and not retries.GOES_ON.match(line):
            return False
        if isinstance(self._session, Session) and self._session.headed:
            self._begin(None)
        if self._session or not self._last:
            return False
        if line.startswith(retries.CONSISTENT):
            return retries.note_consistent_failure(self._last, line)
        self._goes_on = line
        return True

    def _between_sessions(self, line: str) -> None:
        name = self._source.name
        # pytest may say that it stopped before the first line that shows `-q` to be pytest.
        stops = (self._marks or not self._last) and STOPPED.match(line)
        if stops or _starts_pytest(line):
            self._crashes_aside(may_be_in_session=True)
            self._begin(Session(name, self._budget, headed=False, marks=self._marks))
            self._job.begin_session(is_at_start=line.endswith("%]"))
            self._marks = []
        elif unittest_session.FIRST_LINE.match(line):
            self._crashes_aside(may_be_in_session=True)
            self._begin(UnittestSession(name, self._budget))
            self._job.begin_session(is_at_start=line.lstrip().startswith("test"))
            if line.startswith(("FAIL", "ERROR", "UNEXPECTED")):
                self._marks = []
        elif (self._last and self._is_afterword(self._last, line)) or self._job.takes_refusal(line):
            return
        elif "failed!" in line and (failed := retries.FAILED_FILE.match(line)):
            printed = text_of(self._crashes_aside(may_be_in_session=True))
            self._fragments.append(retries.failed_file(name, failed, printed, self._budget))
            self._job.add_failure(self._fragments[-1])
        elif self._conftest_error is not None:
            self._conftest_error.add(line)
        elif _BROKEN_CONFTEST.match(line):
            self._conftest_error = Excerpt()
        else:
            self._printed.add(line)
            self._job.add(line)
            self._unread.add(line, is_marks=self._note_marks(line))

    def _is_afterword(self, last: LogFragment, line: str) -> bool:
        """Whether the line says how the last session ended."""
        if stopped := STOPPED.match(line):
            if not last.problems:
                last.stopped_early(stopped[1] or stopped[2])
        elif line.startswith("Generating XML reports"):
            last.reported_by_class = True
        else:
            return False
        return True

    def _begin(self, session: Session | UnittestSession | None) -> None:
        name = self._source.name
        if self._session:
            self._finish(self._session)
        if self._conftest_error is not None:
            fragment = LogFragment(name)
            failure = self._budget.make_failure(name, "", self._conftest_error.text())
            fragment.record_failure(NodeId("", PROCESS + self._source.file_name), "error", failure)
            message = "pytest could not load a conftest.py, so no test ran."
            fragment.add_problem("unexplained-failure", message)
            self._fragments.append(fragment)
            self._job.add_failure(fragment)
        self._crashes_aside()
        self._session, self._conftest_error = session, None

    def _finish(self, session: Session | UnittestSession) -> None:
        fragment = session.finish()
        if self._goes_on and self._last and retries.is_same_file(self._last, fragment):
            retries.continue_with(self._last, fragment, self._goes_on)
            self._job.forget_pending()
        elif not (isinstance(session, Session) and session.only_collected):
            self._fragments.append(fragment)
            self._job.add_session(fragment)
            self._last = fragment
        self._goes_on = ""

    def _crashes_aside(self, may_be_in_session: bool = False) -> list[Passage]:
        """Make a fragment of each crash since the last session, and return the other output."""
        passages = self._printed.since(0)
        for crash in [LogFragment(self._source.name, stray=[p]) for p in passages if p.fatal]:
            self._fragments.append(crash)
            if crash.stray[0].test or may_be_in_session:
                self._job.add_failure(crash, is_crash=True)
        return [passage for passage in passages if not passage.fatal]


def _has_failure(marks: str) -> bool:
    return "F" in marks or "E" in marks


def _starts_pytest(line: str) -> bool:
    """Recognise the middle of a session: `-q` and pasted text have no first line."""
    text = line.strip()
    if result := RESULT_START.match(text):
        rest = text[result.end() :]
        found = split_test(rest, titles=()) or split_module(rest)
        return found is not None and (bool(found[0][1]) or " " not in found[0][0])
    lines = (HEADING, CLOSING_LINE, _PROGRESS_LINE)
    return is_test_title(line) or any(each.match(line) for each in lines)
