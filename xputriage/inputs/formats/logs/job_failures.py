"""Collects the failures that a job's programs report outside its test sessions."""

from collections import deque
from collections.abc import Sequence

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats.logs.explaining import Entry, Ran, find_unexplained
from xputriage.inputs.formats.logs.failure_lines import (
    Certainty,
    FailureLine,
    files_named,
    parse_failure,
    program_as_subject,
)
from xputriage.inputs.formats.logs.fragment import FinalStatus
from xputriage.inputs.fragments import Fragment
from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.problems import Problem
from xputriage.support.files import decode_chunks
from xputriage.support.lazy import regex
from xputriage.support.text import fit_on_line, strip_colours

# pytest's usage errors, and what Python or a shell says when there is no pytest to start.
_REFUSAL = regex(
    r"ERROR: (?:file or directory not found|not found: \S+\.py|found no collectors|module or pack"
    r"|Error importing plugin|Missing required plugins|.{0,300}'minversion' requires pytest)"
    r"|Exit: [A-Za-z]|(?:\S{0,300}(?:pytest|py\.test|__main__\.py)|python -m pytest): error: "
    r"|\S{0,300}python[\w.]{0,9}: (?:No module named pytest\b|can't open file '[^']*test[^'/]*')"
    r"|(?:[^\s:]{1,300}: (?:line \d+: |\d+: |failed to run command )?)?['\u2018]?(?:\S{0,300}/)?"
    r"pytest['\u2019]?: (?:(?:command )?not found|No such file|Permission denied|cannot exec"
    r"|\S+ bad interpreter)"
)
_FRAME = regex(r' +File "([^"]+)", line \d+, in (\S+)')
_PYTEST_MAIN = regex(r"(?:_pytest/config/__init__\.py|pytest/__(?:main|init)__\.py|bin/pytest)$")
_PROGRESS_MARKS = regex(r"[.FEsx]*\.(?![/\\])")
_TEST_COMMAND = regex(r"\bpytest\b|\bpython[\d.]* .*test")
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
