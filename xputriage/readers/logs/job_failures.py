"""Collects the failures that a job's programs report outside its test sessions."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.problems import Problem
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.failure_lines import (
    TEST_ID,
    Certainty,
    FailureLine,
    files_named,
    parse_failure,
    program_as_subject,
)
from xputriage.readers.logs.fragment import FinalStatus, LogFragment
from xputriage.util.files import decode_chunks
from xputriage.util.text import fit_on_line, strip_colours

# JOINED inputs.formats.logs.explaining: Decides which of a job's failures follow from its failing tests.

# A runner's 1, and what xargs, `sys.exit(-1)` and `os.system` make of it.
_FAILING_STATUSES = (1, 123, 255, 256)
_MAKE_STATUS, _NOT_COLLECTED_STATUS, _CTEST_STATUS = 2, 2, 8
_WORD = re.compile(r"\w+")
_VARYING = re.compile(r"\[.*\]|\(.*\)|'.*'|\S*[/\\]\S*|\d+")
_SHORTEST_MESSAGE = 15


class Ran(NamedTuple):
    """A session, or a failure that was read from the text between sessions."""

    fragment: Fragment
    # The lines before it, which may hold its command and its launcher's name for it.
    introduction: tuple[str, ...] = ()
    is_session: bool = True
    # It is the death of a process, so the lines up to the next session may tell of a signal.
    is_crash: bool = False


Entry = Ran | FailureLine


def find_unexplained(
    entries: Sequence[Entry], elsewhere: Sequence[Fragment]
) -> Iterator[FailureLine]:
    """Yield the first unexplained failure before, between and after the sessions."""
    sessions = [entry for entry in entries if isinstance(entry, Ran)]
    if len(sessions) == len(entries) or not any(each.is_session for each in sessions):
        return
    unplaced = [Ran(fragment) for fragment in elsewhere]
    job = _Job(_Failures([*sessions, *unplaced]))
    for session in unplaced:
        job.add(session)
    has_begun = is_reported = False
    for entry in entries:
        if isinstance(entry, Ran):
            job.add(entry)
            has_begun, is_reported = has_begun or entry.is_session, False
            continue
        # The set-up before the first session may try things that fail.
        matters = has_begun or entry.certainty == Certainty.OF_TESTS
        if matters and not is_reported and not job.explains(entry):
            is_reported = True
            yield entry


def explain_status(fragments: Sequence[Fragment], status: int) -> bool:
    """Whether a job that ran these tests, in any order, may have ended with this status."""
    sessions = [Ran(fragment) for fragment in fragments]
    job = _Job(_Failures(sessions))
    for session in sessions:
        job.add(session)
    return job.may_end_with(status)


def _is_incomplete(session: Ran) -> bool:
    """Such a session cannot pass by itself, and may have ended with any status."""
    fragment = session.fragment
    is_cut = isinstance(fragment, LogFragment) and bool(fragment.unfinished)
    return is_cut or bool(fragment.problems)


def _has_failed(session: Ran) -> bool:
    return session.is_crash or _is_incomplete(session) or _count_failures(session.fragment) > 0


def _count_failures(fragment: Fragment) -> int:
    nameless = fragment.nameless_failures if isinstance(fragment, LogFragment) else 0
    return nameless + sum(map(len, fragment.failures.values()))


class _Failures:
    """The ways in which a job can refer to the log's failing tests and sessions."""

    def __init__(self, sessions: Sequence[Ran]) -> None:
        self.count = 0
        self.tests: set[str] = set()
        self.files: set[str] = set()
        self.words: set[str] = set()
        self._messages: set[str] = set()
        for session in sessions:
            if _has_failed(session):
                self._add(session)
            if isinstance(session.fragment, LogFragment) and session.fragment.retried:
                for names in session.fragment.tests.values():
                    self.tests.update(name for name in names if names[name] == "flaky")
        self._said = "\n".join(self._messages)

    def _add(self, session: Ran) -> None:
        fragment = session.fragment
        self.count += _count_failures(fragment)
        names = {test.scope for test in fragment.failures}
        for test, failures in fragment.failures.items():
            self.tests.add(test.name)
            names.add(test.function)
            for failure in failures:
                self._messages.add(failure.message)
                # unittest's ids have no file.
                if not test.file:
                    self.files.update(files_named(failure.traceback))
        if _is_incomplete(session):
            names.update(fragment.tests)
        if isinstance(fragment, LogFragment):
            self.words.update(_WORD.findall(fragment.report_name.lower()))
            if _is_incomplete(session) or len(fragment.files) == 1:
                names.update(fragment.files)
        self.files.update(files_named(" ".join(names)))
        # A launcher's file may import its tests from another.
        for named in map(files_named, reversed(session.introduction)):
            if named:
                self.files.update(named if len(set(named)) == 1 else ())
                break
        self.words.update(_WORD.findall(" ".join([*names, *session.introduction]).lower()))

    def are_quoted_in(self, line: str) -> bool:
        """Whether the line names only failing tests, or repeats a part of their errors."""
        names = [name.rpartition("::")[2] for _, name in TEST_ID.findall(line)]
        if names and not _is_command(line):
            return self.tests.issuperset(names)
        return len(line) >= _SHORTEST_MESSAGE and line in self._said

    def include(self, failure: FailureLine) -> bool:
        """Whether what the line names, if anything, is among them."""
        if files := files_named(failure.text):
            if _is_command(failure.text):
                return not self.files.isdisjoint(files)
            return self.files.issuperset(files) and not TEST_ID.search(failure.text)
        return self.words.issuperset(_WORD.findall(failure.subject.lower()))


class _Job:
    """What the sessions so far can explain."""

    def __init__(self, failures: _Failures) -> None:
        self._failures = failures
        self._sessions = self._failed = 0
        self._allows_any_status = self._has_just_died = False
        self._statuses = set(_FAILING_STATUSES)
        # For each form of line, those that have passed on a session's status.
        self._passed_on: dict[str, set[tuple[int, str]]] = defaultdict(set)

    def add(self, session: Ran) -> None:
        self._sessions += 1
        self._has_just_died = session.is_crash or _is_incomplete(session)
        # `run` starts a recorded session again, and then its status is gone.
        is_recorded = isinstance(session.fragment, LogFragment) and session.fragment.journal
        if _is_incomplete(session) and not is_recorded:
            self._allows_any_status = True
        if _has_failed(session):
            self._failed += 1
            # A script may add up its sessions' statuses.
            self._statuses.add(self._failed)
            if any(not test.name for test in session.fragment.failures):
                self._statuses.add(_NOT_COLLECTED_STATUS)
            if session.fragment.runner == "ctest":
                self._statuses.add(_CTEST_STATUS)

    def may_end_with(self, status: int) -> bool:
        if not self._failed:
            return False
        return self._allows_any_status or status in (*self._statuses, _MAKE_STATUS)

    def explains(self, failure: FailureLine) -> bool:
        failures = self._failures
        if failure.status is None and failures.are_quoted_in(failure.text):
            return True
        names_files = bool(files_named(failure.text))
        if failure.status and (self._has_just_died or self._allows_any_status):
            self._statuses.add(failure.status)
        if self._has_just_died:
            return not names_files or failures.include(failure)
        if failure.is_abnormal or not failures.include(failure):
            return False
        if not (self._failed or names_files) or failure.count > failures.count:
            return False
        if failure.status is None:
            return True
        if failure.status not in self._statuses:
            return False
        self._statuses.add(_MAKE_STATUS)
        return names_files or self._is_within_count(failure)

    def _is_within_count(self, failure: FailureLine) -> bool:
        """A program passes on each session's status once. One more is another step's."""
        if failure.text.startswith("+"):
            return True
        program, _, rest = failure.text.partition(" ")
        lines = self._passed_on[f"{program} {_VARYING.sub('', rest)}"]
        lines.add((self._sessions, failure.text))
        return len(lines) <= self._failed


def _is_command(line: str) -> bool:
    """A command names the files that passed too."""
    return re.search(r"\bpytest\b", line) is not None


# JOINED inputs.formats.logs.job_failures: Collects the failures that a job's programs report outside its test sessions.

# pytest's usage errors, and what Python or a shell says when there is no pytest to start.
_REFUSAL = re.compile(
    r"ERROR: (?:file or directory not found|not found: \S+\.py|found no collectors|module or pack"
    r"|Error importing plugin|Missing required plugins|.{0,300}'minversion' requires pytest)"
    r"|Exit: [A-Za-z]|(?:\S{0,300}(?:pytest|py\.test|__main__\.py)|python -m pytest): error: "
    r"|\S{0,300}python[\w.]{0,9}: (?:No module named pytest\b|can't open file '[^']*test[^'/]*')"
    r"|(?:[^\s:]{1,300}: (?:line \d+: |\d+: |failed to run command )?)?['\u2018]?(?:\S{0,300}/)?"
    r"pytest['\u2019]?: (?:(?:command )?not found|No such file|Permission denied|cannot exec"
    r"|\S+ bad interpreter)"
)
_FRAME = re.compile(r' +File "([^"]+)", line \d+, in (\S+)')
_PYTEST_MAIN = re.compile(
    r"(?:_pytest/config/__init__\.py|pytest/__(?:main|init)__\.py|bin/pytest)$"
)
_PROGRESS_MARKS = re.compile(r"[.FEsx]*\.(?![/\\])")
_TEST_COMMAND = re.compile(r"\bpytest\b|\bpython[\d.]* .*test")
_LINES_BEFORE_SESSION = 30
_MOST_LINES = 1000
_MOST_PROBLEMS = 5
_FINAL_LINES = 3
_FINAL_CHARACTERS = 8000


def find_final_statuses(source: Source) -> list[FinalStatus]:
    """A job that sends its tests' output to files leaves a console with only its exit status."""
    end = ""
    for chunk in decode_chunks(source.chunks()):
        end = (end + chunk)[-_FINAL_CHARACTERS:]
    lines = [line for line in strip_colours(end).splitlines() if line.strip()]
    statuses = []
    for line in lines[-_FINAL_LINES:]:
        failure = parse_failure(line)
        if failure and failure.status:
            message = _describe_unexplained(failure)
            statuses.append(
                FinalStatus(source.name, message, kind="unexplained-failure", status=failure.status)
            )
    return statuses


def _describe_unexplained(failure: FailureLine) -> str:
    return (
        f"No failing test explains this line: '{fit_on_line(failure.text, 200)}'. "
        "Fix that step, or give a log of only the tests."
    )


class JobFailures:
    def __init__(self, source: str) -> None:
        self._source = source
        self._entries: list[Entry] = []
        self._problems: list[Problem] = []
        # The failures since the last session, and how many came before a command or progress mark.
        self._pending: list[FailureLine] = []
        self._before_tests: int | None = None
        self._recent: deque[str] = deque(maxlen=_LINES_BEFORE_SESSION)
        self._previous = self._usage_error = ""
        self._is_in_list = self._is_in_script = False
        # How many failures were pending when GitHub began to show a step.
        self._before_step: int | None = None
        # The files and functions of the traceback that is being printed.
        self._frames: list[tuple[str, str]] | None = None

    def takes_refusal(self, line: str) -> bool:
        """Whether the line is of a pytest that did not start, which no session can explain."""
        if not _REFUSAL.match(line):
            return False
        self._usage_error = ""
        self._note_problem(f"pytest did not start: {fit_on_line(line, 200)}")
        return True

    def add(self, line: str) -> None:
        previous, self._previous = self._previous, line
        if self._usage_error and not line:
            self._note(FailureLine(self._usage_error, Certainty.OF_TESTS, is_abnormal=True))
        self._usage_error = ""
        if not line or self._is_step_header(line) or self._is_traceback(line):
            return
        if self._before_tests is None and _PROGRESS_MARKS.match(line):
            self._before_tests = len(self._pending)
        failure = parse_failure(line)
        self._is_in_list = self._is_in_list and line[0] in " \t-*"
        if self._is_in_list and not failure:
            failure = parse_failure(f"FAILED: {line.strip(' -*')}")
        if failure and line.endswith(":") and not (failure.status or failure.is_abnormal):
            # The list below such a heading may be empty.
            self._is_in_list = True
            failure = failure if failure.subject or failure.count else None
        if failure:
            self._note(failure)
            return
        self._recent.append(line)
        if "test" in line and _TEST_COMMAND.search(line[:1000]):
            self._before_tests = len(self._pending)
        if line.startswith("ERROR: ") and not previous.startswith("ERROR"):
            # pytest gives any usage error so, with an empty line after it.
            self._usage_error = line

    def begin_session(self, is_at_start: bool) -> None:
        """A quiet run may show itself only at its end, after all that its tests printed."""
        if not is_at_start:
            first = self._before_tests if self._before_tests is not None else len(self._pending)
            before, among = self._pending[:first], self._pending[first:]
            self._pending = [each for each in before if each.certainty >= Certainty.VERDICT]
            self._pending += [each for each in among if each.certainty == Certainty.OF_TESTS]

    def add_session(self, fragment: Fragment) -> None:
        self._entries += self._pending
        self._entries.append(Ran(fragment, tuple(self._recent)))
        self.forget_pending()
        self._recent.clear()

    def add_failure(self, fragment: Fragment, is_crash: bool = False) -> None:
        """A failure that was read from the lines since the last session explains them."""
        self._entries.append(Ran(fragment, tuple(self._recent), False, is_crash))

    def forget_pending(self) -> None:
        """What was said since the last session has been accounted for in another way."""
        self._pending = []
        self._before_tests = self._before_step = self._frames = None
        self._is_in_list = self._is_in_script = False

    def problems(self, elsewhere: Sequence[Fragment] = ()) -> list[Problem]:
        """`elsewhere` are results that the log holds at no known place."""
        entries = [*self._entries, *self._pending]
        for failure in find_unexplained(entries, elsewhere):
            self._note_problem(_describe_unexplained(failure))
        return self._problems

    def _note(self, failure: FailureLine) -> None:
        # What was named before this failure is not the next session's name.
        self._recent.clear()
        if len(self._pending) < _MOST_LINES:
            self._pending.append(failure)
        else:
            self._pending[-1] = failure

    def _note_problem(self, message: str) -> None:
        if len(self._problems) < _MOST_PROBLEMS:
            self._problems.append(Problem(self._source, message, kind="unexplained-failure"))

    def _is_step_header(self, line: str) -> bool:
        """GitHub shows a step's script and then its settings, in a group like any other."""
        if line.startswith("##[group]Run "):
            self._before_step, self._is_in_script = len(self._pending), False
        elif line.startswith("##[endgroup]"):
            self._before_step, self._is_in_script = None, False
        elif self._before_step is not None and line.startswith(("shell: ", "with:", "env:")):
            del self._pending[self._before_step :]
            self._recent.clear()
            self._is_in_script = True
        return self._is_in_script

    def _is_traceback(self, line: str) -> bool:
        if line.endswith(NATIVE_START) and not line.startswith(" "):
            self._frames = []
            return True
        if self._frames is None:
            return False
        if line.startswith(" "):
            if (frame := _FRAME.match(line)) and len(self._frames) < _MOST_LINES:
                self._frames.append((frame[1].replace("\\", "/"), frame[2]))
            return True
        frames, self._frames = self._frames, None
        self._note_exception(frames, line)
        return True

    def _note_exception(self, frames: list[tuple[str, str]], raised: str) -> None:
        if any(_PYTEST_MAIN.search(path) for path, _ in frames):
            self._note_problem(f"pytest failed outside its tests: {fit_on_line(raised, 200)}")
            return
        own = [frame for frame in frames if "runpy" not in frame[0]]
        # The traceback of an exception that was caught starts where it was caught.
        if not own or own[0][1] != "<module>":
            return
        program = own[0][0].rpartition("/")[2]
        failure = parse_failure(raised)
        if not failure:
            failure = FailureLine(raised, Certainty.VERDICT)
            failure.subject = program_as_subject(program, f"{program} {raised}")
            failure.text = f"{program}: {raised}"
            if files_named(program):
                failure.certainty = Certainty.OF_TESTS
        self._note(failure)
