"""Decides which of a job's failures follow from its failing tests."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.inputs.formats.logs.failure_lines import (
    TEST_ID,
    Certainty,
    FailureLine,
    files_named,
)
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.fragments import Fragment
from xputriage.support.lazy import regex

# A runner's 1, and what xargs, `sys.exit(-1)` and `os.system` make of it.
_FAILING_STATUSES = (1, 123, 255, 256)
_MAKE_STATUS, _NOT_COLLECTED_STATUS, _CTEST_STATUS = 2, 2, 8
_WORD = regex(r"\w+")
_VARYING = regex(r"\[.*\]|\(.*\)|'.*'|\S*[/\\]\S*|\d+")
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
    return nameless + sum(map(len, fragment.faults.values()))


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
        names = {test.scope for test in fragment.faults}
        for test, faults in fragment.faults.items():
            self.tests.add(test.name)
            names.add(test.function)
            for fault in faults:
                self._messages.add(fault.message)
                # unittest's ids have no file.
                if not test.file:
                    self.files.update(files_named(fault.traceback))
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
            if any(not test.name for test in session.fragment.faults):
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
