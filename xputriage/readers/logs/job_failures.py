"""Collects the failures that a job's programs report outside its test sessions.

Most only pass on the failure of a test, as `make: *** [test] Error 1` does. One that no failing
test explains is a problem, so that the job cannot pass.
"""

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
    find_test_files,
    parse_failure,
    parse_uncaught_exception,
)
from xputriage.readers.logs.fragment import FinalStatus, LogFragment
from xputriage.util.files import decode_chunks
from xputriage.util.regex import compile_lazily
from xputriage.util.text import fit_on_line, strip_colours

_STARTUP_ERROR = compile_lazily(
    # pytest's usage errors
    r"ERROR: (?:file or directory not found|not found: \S+\.py|found no collectors|module or pack"
    r"|Error importing plugin|Missing required plugins|.{0,300}'minversion' requires pytest)"
    r"|Exit: [A-Za-z]|(?:\S{0,300}(?:pytest|py\.test|__main__\.py)|python -m pytest): error: "
    # /usr/bin/python3: No module named pytest
    r"|\S{0,300}python[\w.]{0,9}: (?:No module named pytest\b|can't open file '[^']*test[^'/]*')"
    # ci.sh: line 3: pytest: command not found
    r"|(?:[^\s:]{1,300}: (?:line \d+: |\d+: |failed to run command )?)?['\u2018]?(?:\S{0,300}/)?"
    r"pytest['\u2019]?: (?:(?:command )?not found|No such file|Permission denied|cannot exec"
    r"|\S+ bad interpreter)"
)
_FRAME = compile_lazily(r' +File "([^"]+)", line \d+, in (\S+)')
_PYTEST_MAIN = compile_lazily(
    r"(?:_pytest/config/__init__\.py|pytest/__(?:main|init)__\.py|bin/pytest)$"
)
# `..F.`, but not `./run.sh`
_PROGRESS_MARKS = compile_lazily(r"[.FEsx]*\.(?![/\\])")
_TEST_COMMAND = compile_lazily(r"\bpytest\b|\bpython[\d.]* .*test")
_PYTEST = compile_lazily(r"\bpytest\b")
_WORD = compile_lazily(r"\w+")
# What varies between one program's lines: targets, commands, paths and numbers.
_VARYING = compile_lazily(r"\[.*\]|\(.*\)|'.*'|\S*[/\\]\S*|\d+")

# A runner's 1, and what xargs, `sys.exit(-1)` and `os.system` make of it.
_FAILING_STATUSES = (1, 123, 255, 256)
_MAKE_STATUS = 2
_COLLECTION_ERROR_STATUS = 2
_CTEST_STATUS = 8
_MIN_QUOTE_LENGTH = 15
_LINES_BEFORE_SESSION = 30
_MAX_LINES = 1000
_MAX_PROBLEMS = 5
_FINAL_LINES = 3
_FINAL_CHARACTERS = 8000


class _TestStep(NamedTuple):
    """A session, or a failure of tests that was read from the text between sessions."""

    fragment: Fragment
    # The lines before it, which may hold its command and its launcher's name for it.
    introduction: tuple[str, ...] = ()
    is_session: bool = True
    # It is the death of a process, so the lines up to the next session may tell of a signal.
    is_crash: bool = False

    @property
    def is_incomplete(self) -> bool:
        """Such a session cannot pass by itself, and may have ended with any status."""
        is_cut = isinstance(self.fragment, LogFragment) and bool(self.fragment.unfinished)
        return is_cut or bool(self.fragment.problems)

    @property
    def failure_count(self) -> int:
        count = sum(map(len, self.fragment.failures.values()))
        if isinstance(self.fragment, LogFragment):
            count += self.fragment.nameless_failures
        return count

    @property
    def has_failed(self) -> bool:
        return self.is_crash or self.is_incomplete or self.failure_count > 0


class JobFailures:
    """Reads the lines between a job's sessions.

    A line is ordinary, or in GitHub's display of a step's script (`_in_script`), in a traceback
    (`_frames`), or in a list below a heading such as `Failed files:` (`_in_list`).
    """

    def __init__(self, source: str) -> None:
        self._source = source
        self._timeline: list[_TestStep | FailureLine] = []
        self._problems: list[Problem] = []
        # The failures since the last session.
        self._pending: list[FailureLine] = []
        # How many of them came before a test command or progress mark, and before GitHub's step.
        self._before_tests: int | None = None
        self._before_step: int | None = None
        self._recent_lines: deque[str] = deque(maxlen=_LINES_BEFORE_SESSION)
        self._previous_line = ""
        # The last line, if it is a usage error of pytest provided that an empty line follows.
        self._usage_error = ""
        self._in_script = self._in_list = False
        # The file and function of each frame so far.
        self._frames: list[tuple[str, str]] | None = None

    def take_startup_error(self, line: str) -> bool:
        """Take a line which says that pytest did not start. No session can explain that."""
        if not _STARTUP_ERROR.match(line):
            return False
        self._usage_error = ""
        self._add_problem(f"pytest did not start: {fit_on_line(line, 200)}")
        return True

    def add(self, line: str) -> None:
        """Read a line that belongs to no session."""
        previous = self._previous_line
        self._previous_line = line
        if self._usage_error and not line:
            self._add_pending(FailureLine(self._usage_error, Certainty.OF_TESTS, is_abnormal=True))
        self._usage_error = ""
        if not line or self._take_script_line(line) or self._take_traceback_line(line):
            return
        if self._before_tests is None and _PROGRESS_MARKS.match(line):
            self._before_tests = len(self._pending)
        failure = self._parse_line_or_list_item(line)
        if failure:
            self._add_pending(failure)
            return
        self._recent_lines.append(line)
        if "test" in line and _TEST_COMMAND.search(line[:1000]):
            self._before_tests = len(self._pending)
        if line.startswith("ERROR: ") and not previous.startswith("ERROR"):
            self._usage_error = line

    def begin_session(self, is_at_start: bool) -> None:
        """Note that a session shows itself, which a quiet one may do only at its end.

        Its tests may then have printed the pending lines, so only the surer ones are kept.
        """
        if is_at_start:
            return
        before = self._pending[: self._before_tests]
        among_tests = self._pending[len(before) :]
        self._pending = [line for line in before if line.certainty >= Certainty.VERDICT]
        self._pending += [line for line in among_tests if line.certainty == Certainty.OF_TESTS]

    def add_session(self, fragment: Fragment) -> None:
        """Add a session that has just ended."""
        self._timeline += self._pending
        self._timeline.append(_TestStep(fragment, tuple(self._recent_lines)))
        self.forget_pending()
        self._recent_lines.clear()

    def add_failure(self, fragment: Fragment, is_crash: bool = False) -> None:
        """Add a failure that was read from the lines since the last session, and explains them."""
        step = _TestStep(fragment, tuple(self._recent_lines), is_session=False, is_crash=is_crash)
        self._timeline.append(step)

    def forget_pending(self) -> None:
        """Drop the failures since the last session, which are accounted for in another way."""
        self._pending = []
        self._before_tests = self._before_step = self._frames = None
        self._in_script = self._in_list = False

    def problems(self, unplaced: Sequence[Fragment] = ()) -> list[Problem]:
        """Return what no failing test explains. `unplaced` results have no place in the log."""
        for failure in _find_unexplained([*self._timeline, *self._pending], unplaced):
            self._add_problem(_describe_unexplained(failure))
        return self._problems

    def _add_pending(self, failure: FailureLine) -> None:
        # What was named before this failure is not the next session's name.
        self._recent_lines.clear()
        if len(self._pending) == _MAX_LINES:
            self._pending.pop()
        self._pending.append(failure)

    def _add_problem(self, message: str) -> None:
        if len(self._problems) < _MAX_PROBLEMS:
            self._problems.append(Problem(self._source, message, kind="unexplained-failure"))

    def _parse_line_or_list_item(self, line: str) -> FailureLine | None:
        failure = parse_failure(line)
        self._in_list = self._in_list and line[0] in " \t-*"
        if self._in_list and not failure:
            failure = parse_failure(f"FAILED: {line.strip(' -*')}")
        if failure and line.endswith(":") and not (failure.status or failure.is_abnormal):
            self._in_list = True
            # The list below such a heading may be empty.
            if not (failure.subject or failure.count):
                return None
        return failure

    def _take_script_line(self, line: str) -> bool:
        # GitHub shows a step's script and then its settings. Only those tell it from other groups.
        if line.startswith("##[group]Run "):
            self._before_step = len(self._pending)
            self._in_script = False
        elif line.startswith("##[endgroup]"):
            self._before_step = None
            self._in_script = False
        elif self._before_step is not None and line.startswith(("shell: ", "with:", "env:")):
            del self._pending[self._before_step :]
            self._recent_lines.clear()
            self._in_script = True
        return self._in_script

    def _take_traceback_line(self, line: str) -> bool:
        if line.endswith(NATIVE_START) and not line.startswith(" "):
            self._frames = []
        elif self._frames is None:
            return False
        elif line.startswith(" "):
            frame = _FRAME.match(line)
            if frame and len(self._frames) < _MAX_LINES:
                self._frames.append((frame[1].replace("\\", "/"), frame[2]))
        else:
            self._add_exception(self._frames, line)
            self._frames = None
        return True

    def _add_exception(self, frames: list[tuple[str, str]], line: str) -> None:
        if any(_PYTEST_MAIN.search(path) for path, _ in frames):
            self._add_problem(f"pytest failed outside its tests: {fit_on_line(line, 200)}")
            return
        path, function = next((frame for frame in frames if "runpy" not in frame[0]), ("", ""))
        # The traceback of an exception that was caught starts where it was caught.
        if function == "<module>":
            self._add_pending(parse_uncaught_exception(path.rpartition("/")[2], line))


def find_final_statuses(source: Source) -> list[FinalStatus]:
    """Return the exit statuses at the end of a console whose tests wrote their output to files."""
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


def can_explain_status(fragments: Sequence[Fragment], status: int) -> bool:
    """Return whether a job that ran these tests, in any order, may have ended with this status."""
    return _Explainer([], fragments).may_end_with(status)


def _describe_unexplained(failure: FailureLine) -> str:
    return (
        f"No failing test explains this line: '{fit_on_line(failure.text, 200)}'. "
        "Fix that step, or give a log of only the tests."
    )


def _find_unexplained(
    timeline: Sequence[_TestStep | FailureLine], unplaced: Sequence[Fragment]
) -> Iterator[FailureLine]:
    """Yield the first unexplained failure before, between and after the sessions."""
    steps = [entry for entry in timeline if isinstance(entry, _TestStep)]
    if len(steps) == len(timeline) or not any(step.is_session for step in steps):
        return
    explainer = _Explainer(steps, unplaced)
    in_setup = True
    is_reported = False
    for entry in timeline:
        if isinstance(entry, _TestStep):
            explainer.advance(entry)
            in_setup = in_setup and not entry.is_session
            is_reported = False
        elif in_setup and entry.certainty < Certainty.OF_TESTS:
            # The set-up before the first session may try things that fail.
            continue
        elif not is_reported and not explainer.can_explain(entry):
            is_reported = True
            yield entry


class _Explainer:
    """Goes through a job's steps in order, and knows what the steps so far can explain."""

    def __init__(self, steps: Sequence[_TestStep], unplaced: Sequence[Fragment]) -> None:
        """Each of `steps` counts once it is given to `advance`, and `unplaced` from the start."""
        first_steps = [_TestStep(fragment) for fragment in unplaced]
        self._names = _FailureNames([*steps, *first_steps])
        self._steps = self._failed_steps = 0
        self._allows_any_status = self._has_just_died = False
        self._statuses = set(_FAILING_STATUSES)
        # For each form of line, those that have passed on a session's status.
        self._passed_on: dict[str, set[tuple[int, str]]] = defaultdict(set)
        for step in first_steps:
            self.advance(step)

    def advance(self, step: _TestStep) -> None:
        self._steps += 1
        self._has_just_died = step.is_crash or step.is_incomplete
        # `xputriage run` starts a recorded session again, and then its status is gone.
        is_recorded = isinstance(step.fragment, LogFragment) and step.fragment.journal
        if step.is_incomplete and not is_recorded:
            self._allows_any_status = True
        if step.has_failed:
            self._failed_steps += 1
            # A script may add up its sessions' statuses.
            self._statuses.add(self._failed_steps)
            if any(not test.name for test in step.fragment.failures):
                self._statuses.add(_COLLECTION_ERROR_STATUS)
            if step.fragment.runner == "ctest":
                self._statuses.add(_CTEST_STATUS)

    def may_end_with(self, status: int) -> bool:
        if not self._failed_steps:
            return False
        return self._allows_any_status or status in (*self._statuses, _MAKE_STATUS)

    def can_explain(self, failure: FailureLine) -> bool:
        if failure.status is None and self._names.is_quote(failure.text):
            return True
        names_files = bool(find_test_files(failure.text))
        if failure.status and (self._has_just_died or self._allows_any_status):
            self._statuses.add(failure.status)
        if self._has_just_died:
            return not names_files or self._names.has_subject(failure)
        if failure.is_abnormal or not self._names.has_subject(failure):
            return False
        if not (self._failed_steps or names_files) or failure.count > self._names.count:
            return False
        if failure.status is None:
            return True
        if failure.status not in self._statuses:
            return False
        self._statuses.add(_MAKE_STATUS)
        return names_files or self._count_passed_on(failure.text) <= self._failed_steps

    def _count_passed_on(self, line: str) -> int:
        """Count the lines of this form. One more than there are failed steps is another step's."""
        if line.startswith("+"):
            # The trace of `set -x` only repeats a status.
            return 0
        program, _, rest = line.partition(" ")
        lines = self._passed_on[f"{program} {_VARYING.sub('', rest)}"]
        lines.add((self._steps, line))
        return len(lines)


class _FailureNames:
    """The ways in which a job can refer to the log's failing tests and sessions."""

    def __init__(self, steps: Sequence[_TestStep]) -> None:
        self.count = 0
        self._tests: set[str] = set()
        self._files: set[str] = set()
        self._words: set[str] = set()
        self._messages: set[str] = set()
        for step in steps:
            if step.has_failed:
                self._add_step(step)
            if isinstance(step.fragment, LogFragment) and step.fragment.retried:
                for names in step.fragment.tests.values():
                    self._tests.update(name for name in names if names[name] == "flaky")
        self._all_messages = "\n".join(self._messages)

    def _add_step(self, step: _TestStep) -> None:
        fragment = step.fragment
        self.count += step.failure_count
        names: set[str] = set()
        for test, failures in fragment.failures.items():
            self._tests.add(test.name)
            names.update((test.scope, test.function))
            for failure in failures:
                self._messages.add(failure.message)
                # unittest's ids have no file.
                if not test.file:
                    self._files.update(find_test_files(failure.traceback))
        if step.is_incomplete:
            names.update(fragment.tests)
        if isinstance(fragment, LogFragment):
            self._words.update(_WORD.findall(fragment.report_name.lower()))
            if step.is_incomplete or len(fragment.files) == 1:
                names.update(fragment.files)
        self._files.update(find_test_files(" ".join(names)))
        self._words.update(_WORD.findall(" ".join([*names, *step.introduction]).lower()))
        # The one file that a launcher named last may import its tests from another.
        launched = next(filter(None, map(find_test_files, reversed(step.introduction))), [])
        if len(set(launched)) == 1:
            self._files.update(launched)

    def is_quote(self, line: str) -> bool:
        """Return whether the line names only failing tests, or repeats a part of their errors."""
        names = [name.rpartition("::")[2] for _, name in TEST_ID.findall(line)]
        # A pytest command names what passed too.
        if names and not _PYTEST.search(line):
            return self._tests.issuperset(names)
        return len(line) >= _MIN_QUOTE_LENGTH and line in self._all_messages

    def has_subject(self, failure: FailureLine) -> bool:
        """Return whether what the line names, if anything, is among the failures."""
        files = find_test_files(failure.text)
        if not files:
            return self._words.issuperset(_WORD.findall(failure.subject.lower()))
        if _PYTEST.search(failure.text):
            return not self._files.isdisjoint(files)
        return self._files.issuperset(files) and not TEST_ID.search(failure.text)
