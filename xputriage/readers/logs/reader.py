"""Splits a console log into its pytest and unittest sessions, and what stands between them.

Between sessions there may be crashes, JUnit reports that the job printed, the failures of other
programs, and results that were not understood. None of them may be lost.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from xputriage.model.ids import PROCESS, NodeId
from xputriage.model.problems import Problem
from xputriage.readers import unparsed_results
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, Fragment, TextBudget
from xputriage.readers.logs import pytorch_retries
from xputriage.readers.logs.crash_output import Passage, ProcessOutput, join_passages
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.job_failures import JobFailures
from xputriage.readers.logs.lines import (
    REPORT_START,
    SESSION_START,
    TAKEN_OUT,
    Excerpt,
    LogLayout,
    Stream,
    iter_lines,
    shorten_line,
    split_lines,
)
from xputriage.readers.logs.node_ids import split_test
from xputriage.readers.logs.pytest_progress import (
    RESULT_START,
    count_failure_marks,
    find_quiet_tests,
)
from xputriage.readers.logs.pytest_sections import is_test_title, parse_summary_line
from xputriage.readers.logs.pytest_session import CLOSING_LINE, EARLY_STOP, HEADING, PytestSession
from xputriage.readers.logs.unittest_session import UNITTEST_LINE, UnittestSession
from xputriage.recorder import ANNOUNCEMENT
from xputriage.util import limits
from xputriage.util.regex import compile_lazily

_PROGRESS_LINE = compile_lazily(
    # `[gw0] [ 50%] PASSED`, `a.py ..F  [ 50%]`, `a.py::test_a PASSED`
    r"\[gw\d+\] (?:\[[ \d/%]+\] )?[A-Z]{5}|(?:\S{1,400}\.py )?[.FEsxXRu]+ *\[ *\d+%\]$"
    r"|[^\s:]{1,400}\.py::\w.* (?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b"
    r"|[.FEsx]*INTERNALERROR> Traceback"
    r"|[.FEsx]+(?:Fatal Python error|Windows fatal exception|\+{5,200} Timeout)"
)
# All that `-q` prints until a line is full. It may be the start of a session, or all of one.
_BARE_MARKS = compile_lazily(r"[.FEsxXR]+$")
# `..F`, `.E.`. Among other text, fewer marks could be anything.
_CLEAR_MARKS = compile_lazily(r"(?=.*\.)(?=.*F|(?=.*E).*\..*\.)[.FEsx]{3,}$")
# How the lines start that the recorder, run_test.py and this reader add to a log.
_WRAPPER_STARTS = (ANNOUNCEMENT, TAKEN_OUT, *pytorch_retries.LINE_STARTS)
_CONFTEST_ERROR = compile_lazily(r"\w+ while loading conftest '")
# `<testsuite name="pytest"`. A command that mentions the element, as grep's, has it in quotes.
_REPORT = compile_lazily(r"(?:^|[\s>:\]])(<(testsuites?)(?:>|\s+[\w:]+=[\"']))")
_XML_TAG = compile_lazily(r"<(/?[\w-]+)")
_TEST_ID_START = compile_lazily(r"[\w./\\-]+\.py::")
_LINES_PER_SEARCH = 2000
_MAX_SIGNS = 5000


def read_log(source: Source, budget: TextBudget) -> list[Content]:
    """Return what a log shows, which is nothing if it has neither tests nor a crash."""
    layout = LogLayout(source)
    if not layout.may_have_native_runs:
        return _read_streams(layout, budget, [])
    from xputriage.readers.native.logs import extract_native_runs

    with extract_native_runs(source, budget) as (rest, native_runs):
        return _read_streams(LogLayout(rest), budget, native_runs)


def _read_streams(
    layout: LogLayout, budget: TextBudget, native_runs: Sequence[LogFragment]
) -> list[Content]:
    contents: list[Content] = [*native_runs]
    *process_streams, job_stream = layout.split_streams()
    for stream in process_streams:
        contents += _SessionSplitter(layout.source, budget, stream, []).read(bool(contents))
    # All of these count for how the job ended.
    taken_out = [content for content in contents if isinstance(content, LogFragment)]
    splitter = _SessionSplitter(layout.source, budget, job_stream, taken_out)
    return contents + splitter.read(bool(contents))


class _SessionSplitter:
    """Hands each line of a stream to the reader of what it is part of. The states are:

    - in a session (`_session`), and there perhaps in one that a test ran (`_quoted_until`);
    - in the traceback of a conftest.py (`_conftest_error`), which lasts until the next session;
    - between sessions, and there perhaps in a printed report (`_reports`).
    """

    def __init__(
        self, source: Source, budget: TextBudget, stream: Stream, taken_out: list[LogFragment]
    ) -> None:
        """`taken_out` are the sessions of the same log that were read apart from this stream."""
        self._source = source
        self._budget = budget
        self._stream = stream
        self._taken_out = taken_out
        # Those whose place in this stream has not come yet.
        self._unplaced = dict(enumerate(taken_out))
        self._fragments: list[LogFragment] = []
        self._last = taken_out[-1] if taken_out else None
        self._session: PytestSession | UnittestSession | None = None
        self._conftest_error: Excerpt | None = None
        # Line numbers: the next one, the last header's, and the end of an inner session.
        self._line_number = 0
        self._header_line = 0
        self._quoted_until = -1
        # Lines of progress marks that no session has taken yet.
        self._marks: list[str] = []
        # The line with which run_test.py said that the next session continues the last.
        self._continuation = ""
        self._failed_file_lines: set[str] = set()
        self._output = ProcessOutput()
        self._reports = _PrintedReports(source, budget)
        self._unparsed = _UnparsedLines(source.name)
        self._job = JobFailures(source.name)

    @cached_property
    def _nesting(self) -> "_SessionNesting":
        return _SessionNesting(iter_lines(self._stream()))

    def read(self, has_other_results: bool) -> list[Content]:
        for block in self._stream():
            self._read_block(block)
        self._switch_session(None)
        if self._continuation and self._last and not self._last.problems:
            message = "It stops before run_test.py has run the rest of the file."
            self._last.add_problem("unfinished", message)
        if self._marks:
            self._unparsed.add_final_marks(has_sessions=bool(self._last) or has_other_results)
        self._drop_doubtful_marks()
        self._report_stray_marks()
        reports = self._reports.finish()
        unplaced = [*self._unplaced.values(), *(r for r in reports if isinstance(r, Fragment))]
        unparsed = self._unparsed.find_problems([*self._taken_out, *self._fragments])
        return [*self._fragments, *reports, *self._job.problems(unplaced), *unparsed]

    def _read_block(self, block: str) -> None:
        position = 0
        for start, end, tests in find_quiet_tests(block):
            self._feed_lines(block[position:start])
            position = start
            session = self._session
            can_skip = self._line_number > self._quoted_until
            if can_skip and isinstance(session, PytestSession) and session.take_quiet_tests(tests):
                self._line_number += block.count("\n", start, end)
                position = end
        self._feed_lines(block[position:])

    def _feed_lines(self, block: str) -> None:
        if block:
            for line in split_lines(block):
                self._feed(line)
                self._line_number += 1

    def _feed(self, line: str) -> None:
        session = self._session
        if session is None:
            rest = self._reports.remove_report(line)
            if rest is None:
                return
            line = rest
        if len(line) > limits.LINE:
            line = shorten_line(line)
        if isinstance(session, PytestSession):
            if SESSION_START in line and self._line_number > self._quoted_until:
                self._quoted_until = self._find_end_of_inner_session(session)
            if self._line_number <= self._quoted_until:
                session.feed_quoted(line)
                return
        if SESSION_START in line:
            self._start_at_header(line)
            return
        if line.startswith(_WRAPPER_STARTS) and self._take_wrapper_line(line):
            return
        if self._session is None or self._is_other_runner(self._session, line):
            self._feed_between_sessions(line)
        if self._session:
            self._session.feed(line)
            if self._session.is_closed:
                self._switch_session(None)

    def _find_end_of_inner_session(self, outer: PytestSession) -> int:
        if outer.has_header:
            return self._nesting.inner_ends.get(self._line_number, -1)
        if outer.in_captured_output:
            return self._nesting.ends.get(self._line_number, -1)
        return -1

    def _start_at_header(self, line: str) -> None:
        if not self._session:
            self._collect_marks(line.partition("=")[0])
        self._switch_session(PytestSession(self._source.name, self._budget, has_header=True))
        self._report_stray_marks()
        self._header_line = self._line_number

    def _is_other_runner(self, session: PytestSession | UnittestSession, line: str) -> bool:
        # A session with no closing line must not swallow another runner's failures.
        if isinstance(session, UnittestSession):
            return _is_pytest_line(line)
        if not line.startswith(("FAIL:", "FAIL [", "ERROR:", "ERROR [", "Ran ")):
            return False
        if session.in_captured_output or not UNITTEST_LINE.match(line):
            return False
        return not session.has_header or self._header_line not in self._nesting.ends

    def _take_wrapper_line(self, line: str) -> bool:
        if line.startswith(ANNOUNCEMENT):
            return self._take_journal_id(line.removeprefix(ANNOUNCEMENT).strip())
        if not line.startswith(TAKEN_OUT):
            return self._take_retry_line(line)
        number = line.removeprefix(TAKEN_OUT)
        # A placeholder with no number stands for all the rest.
        indexes = [int(number[:9])] if number.isdecimal() else list(self._unplaced)
        for index in indexes:
            if index in self._unplaced:
                self._flush_output()
                self._job.add_session(self._unplaced.pop(index))
        return True

    def _take_journal_id(self, journal: str) -> bool:
        session = self._session
        if isinstance(session, PytestSession):
            if session.in_captured_output:
                return False
            if session.has_header and not session.fragment.journal:
                session.fragment.journal = journal
                return True
        # Under `-q` this is the session's first line.
        session = PytestSession(self._source.name, self._budget, has_header=False)
        session.fragment.journal = journal
        self._switch_session(session)
        return True

    def _take_retry_line(self, line: str) -> bool:
        is_failure = line.startswith(pytorch_retries.CONSISTENT_FAILURE)
        if not is_failure and not pytorch_retries.CONTINUATION.match(line):
            return False
        if isinstance(self._session, PytestSession) and self._session.has_header:
            self._switch_session(None)
        if self._session or not self._last:
            return False
        if is_failure:
            return pytorch_retries.record_consistent_failure(self._last, line)
        self._continuation = line
        return True

    def _feed_between_sessions(self, line: str) -> None:
        name = self._source.name
        stop = EARLY_STOP.match(line)
        failed_file = "failed!" in line and pytorch_retries.FAILED_FILE.match(line)
        # pytest may say that it stopped before the first line that shows `-q` to be pytest.
        if (stop and (self._marks or not self._last)) or _is_pytest_line(line):
            self._flush_output(may_be_from_tests=True)
            session = PytestSession(name, self._budget, has_header=False, marks=self._marks)
            self._switch_session(session)
            self._job.begin_session(is_at_start=line.endswith("%]"))
            self._marks = []
        elif UNITTEST_LINE.match(line):
            self._flush_output(may_be_from_tests=True)
            self._switch_session(UnittestSession(name, self._budget))
            self._job.begin_session(is_at_start=line.lstrip().startswith("test"))
            if line.startswith(("FAIL", "ERROR", "UNEXPECTED")):
                self._marks = []
        elif self._last and stop:
            if not self._last.problems:
                self._last.add_early_stop(stop[1] or stop[2])
        elif self._last and line.startswith("Generating XML reports"):
            self._last.reported_by_class = True
        elif self._job.take_startup_error(line):
            return
        elif failed_file:
            output = join_passages(self._flush_output(may_be_from_tests=True))
            fragment = pytorch_retries.read_failed_file(name, failed_file, output, self._budget)
            # run_test.py repeats these lines at its end, without the files' output.
            if line not in self._failed_file_lines or pytorch_retries.shows_an_attempt(output):
                self._fragments.append(fragment)
            self._failed_file_lines.add(line)
            self._job.add_failure(fragment)
        elif self._conftest_error is not None:
            self._conftest_error.add(line)
        elif _CONFTEST_ERROR.match(line):
            self._conftest_error = Excerpt()
        else:
            self._output.add(line)
            self._job.add(line)
            self._unparsed.add(line, is_marks=self._collect_marks(line))

    def _collect_marks(self, line: str) -> bool:
        """Keep the line if it is nothing but progress marks, and return whether it is."""
        if _BARE_MARKS.match(line):
            self._marks = [*self._marks[-100:], line]
            return True
        if line and self._marks:
            self._drop_doubtful_marks()
        return False

    def _drop_doubtful_marks(self) -> None:
        if not self._last:
            self._marks = list(filter(_CLEAR_MARKS.match, self._marks))

    def _report_stray_marks(self) -> None:
        # A failure's mark that belongs to no session is all that is left of one that died.
        self._unparsed.signs += filter(count_failure_marks, self._marks)
        self._marks = []

    def _switch_session(self, session: PytestSession | UnittestSession | None) -> None:
        """Finish whatever is being read, and go on in `session`."""
        if self._session:
            self._finish_session(self._session)
        if self._conftest_error is not None:
            fragment = LogFragment(self._source.name)
            failure = self._budget.make_failure(fragment.source, "", self._conftest_error.text())
            fragment.record_failure(NodeId("", PROCESS + self._source.file_name), "error", failure)
            message = "pytest could not load a conftest.py, so no test ran."
            fragment.add_problem("unexplained-failure", message)
            self._fragments.append(fragment)
            self._job.add_failure(fragment)
            self._conftest_error = None
        self._flush_output()
        self._session = session

    def _finish_session(self, session: PytestSession | UnittestSession) -> None:
        fragment = session.finish()
        if self._continuation and self._last and pytorch_retries.is_same_file(self._last, fragment):
            pytorch_retries.merge_sessions(self._last, fragment, self._continuation)
            self._job.forget_pending()
        elif not (isinstance(session, PytestSession) and session.is_collect_only):
            self._fragments.append(fragment)
            self._job.add_session(fragment)
            self._last = fragment
        self._continuation = ""

    def _flush_output(self, may_be_from_tests: bool = False) -> list[Passage]:
        """Make a fragment of each crash since the last session, and return the other output."""
        passages = self._output.take_since(0)
        for passage in passages:
            if passage.is_fatal:
                crash = LogFragment(self._source.name, stray=[passage])
                self._fragments.append(crash)
                if passage.test or may_be_from_tests:
                    self._job.add_failure(crash, is_crash=True)
        return [passage for passage in passages if not passage.is_fatal]


def _is_pytest_line(line: str) -> bool:
    """Recognise the middle of a session, since `-q` and pasted text have no header."""
    text = line.strip()
    if RESULT_START.match(text):
        return parse_summary_line(text) is not None
    return is_test_title(line) or bool(
        HEADING.match(line) or CLOSING_LINE.match(line) or _PROGRESS_LINE.match(line)
    )


@dataclass
class _SessionSpan:
    first_line: int
    rootdir: str = ""
    # It has got to its sections, in which tests' captured output stands.
    in_sections: bool = False
    # Each session within it, and whether that began in its sections.
    inner: list[tuple["_SessionSpan", bool]] = field(default_factory=list)


class _SessionNesting:
    """Pairs the headers and closing lines of a whole log.

    Only the end of the log tells a session that ran another from one that died before it.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        # The number of each closing line by that of its header: for all, and for inner sessions.
        self.ends: dict[int, int] = {}
        self.inner_ends: dict[int, int] = {}
        stack: list[_SessionSpan] = []
        for number, line in enumerate(lines):
            if SESSION_START in line:
                stack.append(_SessionSpan(number))
            elif stack and line.startswith("rootdir: "):
                stack[-1].rootdir = stack[-1].rootdir or line
            elif stack and line.startswith("="):
                if HEADING.match(line):
                    stack[-1].in_sections = True
                elif CLOSING_LINE.match(line):
                    self._close(stack, number)

    def _close(self, stack: list[_SessionSpan], line_number: int) -> None:
        span = stack.pop()
        self.ends[span.first_line] = line_number
        for inner, is_captured in span.inner:
            # Two sessions of one project that write to one log at once overlap in the same way.
            if is_captured or inner.rootdir != span.rootdir:
                self.inner_ends[inner.first_line] = self.ends[inner.first_line]
        if stack:
            stack[-1].inner.append((span, stack[-1].in_sections))


class _PrintedReports:
    """Reads the JUnit reports that a job printed between its sessions."""

    def __init__(self, source: Source, budget: TextBudget) -> None:
        self._source = source
        self._budget = budget
        self._contents: list[Content] = []
        self._lines: list[str] = []
        # Empty outside a report.
        self._end_tag = ""

    def remove_report(self, line: str) -> str | None:
        """Return what is left of the line for the log, or None if all of it is in a report."""
        if not self._end_tag:
            start = REPORT_START in line and _REPORT.search(line)
            if not start:
                return line
            self._end_tag = f"</{start[2]}>"
            line = line[start.start(1) :]
        elif line.startswith("=") and SESSION_START in line and not self._is_in_test_text():
            # The report was cut.
            self._read_report()
            return line
        # A report has no line ending of its own, so the job's next line may be glued to it.
        report, end_tag, rest = line.rpartition(self._end_tag)
        if not end_tag:
            self._lines.append(line)
            return None
        self._lines.append(report + end_tag)
        self._read_report()
        return self.remove_report(rest)

    def finish(self) -> list[Content]:
        if self._lines:
            self._read_report()
        return self._contents

    def _is_in_test_text(self) -> bool:
        # A failure's text can quote a session.
        for line in reversed(self._lines):
            tags = _XML_TAG.findall(line)
            if tags:
                return tags[-1] in ("failure", "error", "system-out", "system-err")
        return False

    def _read_report(self) -> None:
        from xputriage.readers.junit import read_junit

        self._contents += read_junit(self._source.make_part("\n".join(self._lines)), self._budget)[
            0
        ]
        self._lines = []
        self._end_tag = ""


class _UnparsedLines:
    """Looks for signs of test results in the lines that no session has taken."""

    def __init__(self, source: str) -> None:
        self.signs: list[str] = []
        self._source = source
        self._passes = ""
        self._batch: list[str] = []
        self._line_count = 0
        # The last line, if it is nothing but progress marks.
        self._last_marks = ""

    def add(self, line: str, is_marks: bool) -> None:
        if not line:
            return
        self._line_count += 1
        if self._last_marks and line.startswith(("Terminated", "Killed")):
            self.signs.append(f"{self._last_marks} {line}")
        if is_marks:
            # They are a sign only if no session turns out to own them.
            self._last_marks = line
            return
        self._last_marks = ""
        self._batch.append(line)
        if len(self._batch) == _LINES_PER_SEARCH:
            self._search_batch()

    def add_final_marks(self, has_sessions: bool) -> None:
        # A quiet run that is cut off leaves its marks as the last line.
        if self._last_marks and (has_sessions or self._line_count == 1):
            self.signs.append(self._last_marks)

    def find_problems(self, sessions: Sequence[LogFragment]) -> list[Problem]:
        """Report the first sign that does not just repeat a session's failure or closing line."""
        self._search_batch()
        if not (self.signs or self._passes):
            return []
        failed_names = {test.name for session in sessions for test in session.failures}
        closing_lines = [f" {session.stamp}" for session in sessions[-100:] if session.stamp]
        for line in self.signs:
            start = _TEST_ID_START.search(line[:1000])
            test_and_rest = start and split_test(line[start.start() :], ())
            repeats_failure = test_and_rest and test_and_rest[0].name in failed_names
            if not repeats_failure and not any(closing in line for closing in closing_lines):
                return [unparsed_results.make_problem(self._source, line)]
        if self._passes:
            problem = unparsed_results.make_problem(self._source, self._passes)
            return [unparsed_results.UnreadPasses(**vars(problem))]
        return []

    def _search_batch(self) -> None:
        if self._batch and len(self.signs) < _MAX_SIGNS:
            for line in unparsed_results.find_in_log("\n".join(self._batch)):
                if unparsed_results.shows_only_passes(line):
                    self._passes = self._passes or line
                else:
                    self.signs.append(line)
        self._batch = []
