"""Turns journals into sessions, which replace the JUnit files and logs that they wrote."""

import posixpath
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from xputriage.model.ids import NodeId, make_dotted
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING
from xputriage.projects.conventions import PLAIN, Project, detect_project
from xputriage.readers.dispatch import Inputs
from xputriage.readers.fragments import Fragment
from xputriage.readers.journal import JournalFile
from xputriage.readers.journal.console import read_unrecorded
from xputriage.readers.journal.recording import Recording, split_runs
from xputriage.readers.journal.records import RecordedFile
from xputriage.readers.journal.sessions import Session, SessionFragment
from xputriage.readers.junit.fragment import JUnitFragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.merge.identify import Overrides

_UNRECORDED = (
    "Some tests were read from the console, so a known failure or a crash can stop them. To record "
    "pytest, keep PYTHONPATH and PYTEST_PLUGINS, or install xputriage beside it."
)


def merge_journals(inputs: Inputs, overrides: Overrides) -> list[Fragment]:
    """Return the fragments, with each recorded session once. Add to the inputs' problems."""
    sessions: list[SessionFragment] = []
    unrecorded: list[Fragment] = []
    # A fetched run names its own commit. The checkout's may be a merge that no clone has.
    with_commit = _list_folders_naming(inputs, "commit")
    for recording in _list_recordings(inputs.fragments):
        recorded = _read_sessions(recording)
        inputs.problems += recording.find_problems()
        inputs.warnings += recording.find_warnings()
        commit = recording.find_commit()
        for session in recorded:
            if commit and not session.source.startswith(with_commit):
                session.versions["commit"] = commit
        device = recording.find_device(recording.processes)
        for content in read_unrecorded(recording, recorded):
            if isinstance(content, Problem):
                inputs.problems.append(content)
            else:
                content.device = content.device or device
                unrecorded.append(content)
        # A launcher may accept a call that selects no test.
        sessions += [session for session in recorded if session.tests or session.problems]
    for session in sessions:
        name_suite(session, overrides.projects, overrides.project)
    # The user's own name for the GPU wins over the driver's.
    named = _list_folders_naming(inputs, "device")
    for fragment in (*sessions, *unrecorded):
        if fragment.source.startswith(named):
            fragment.device = ""

    others = [fragment for fragment in inputs.fragments if not isinstance(fragment, JournalFile)]
    others += unrecorded
    starts = {fragment.started for fragment in (*sessions, *unrecorded)}
    kept = list(_drop_recorded(others, sessions, starts))
    # What was odd in a file that is replaced does not matter.
    replaced = {fragment.source for fragment in others} - {fragment.source for fragment in kept}
    inputs.warnings = [warning for warning in inputs.warnings if warning.source not in replaced]
    for log in unrecorded:
        if isinstance(log, LogFragment) and (log.tests or log.unnamed) and not log.failed_file:
            inputs.warnings.append(Problem(log.source, _UNRECORDED))
    return [*sessions, *kept]


def _list_folders_naming(inputs: Inputs, version: str) -> tuple[str, ...]:
    return tuple(
        posixpath.join(folder, "") for folder, name, _ in inputs.versions if name == version
    )


def _list_recordings(fragments: Iterable[Fragment]) -> Iterator[Recording]:
    by_folder: dict[str, list[RecordedFile]] = defaultdict(list)
    for fragment in fragments:
        if isinstance(fragment, JournalFile):
            by_folder[posixpath.dirname(fragment.source)].append(fragment.part)
    for files in by_folder.values():
        yield from split_runs(files)


def _read_sessions(recording: Recording) -> list[SessionFragment]:
    sessions = [Session(recording, processes).fragment for processes in recording.sessions.values()]
    if sessions and recording.may_have_stopped_script():
        failed = [session for session in sessions if session.failures]
        (failed or sessions)[-1].open_ended.add(recording.runs[-1].source)
    return sessions


def name_suite(
    session: SessionFragment, projects: dict[str, Project], project: Project | None
) -> None:
    """Name a session's suite as its JUnit file would, so that a baseline of XML still fits."""
    project = project or detect_project(projects, session.suite, session.tests)
    if session.suite:
        session.suite = project.parse_suite_name(session.suite)
        return
    suites = {project.get_folder(scope).suite for scope in session.tests if scope}
    if len(suites) == 1:
        session.suite = suites.pop()
    session.suite = session.suite or PLAIN


def _drop_recorded(
    fragments: Sequence[Fragment], sessions: Sequence[SessionFragment], starts: set[str]
) -> Iterator[Fragment]:
    """Yield the fragments that no session wrote. Give the sessions what the others add."""
    by_journal = {launch.header.id: session for session in sessions for launch in session.launches}
    writers = _ReportWriters(sessions)
    # The files that xputriage wrote from these journals.
    derived = [fragment for fragment in fragments if fragment.is_derived]
    our_reports = {fragment.source for fragment in derived if fragment.stamp in starts}
    for fragment in fragments:
        if fragment.is_derived:
            has_other_tests = fragment.tests and fragment.stamp not in starts
            if fragment.source not in our_reports or has_other_tests:
                yield fragment
        elif isinstance(fragment, LogFragment) and fragment.journal in by_journal:
            _add_log(by_journal[fragment.journal], fragment)
        elif isinstance(fragment, JUnitFragment) and (writer := writers.find(fragment)):
            _add_report(writer, fragment)
        else:
            yield fragment


class _Start(NamedTuple):
    """The time in which a session stamped its report."""

    earliest: datetime
    latest: datetime
    session: SessionFragment


class _ReportWriters:
    """Finds the session that wrote a JUnit file. pytest stamps it while the session starts."""

    def __init__(self, sessions: Iterable[SessionFragment]) -> None:
        self._starts_by_host: dict[str | None, list[_Start]] = defaultdict(list)
        for session in sessions:
            for launch in session.launches:
                # PyTorch's conftest writes the report under an option of its own.
                if launch.header.junit or launch.header.stepwise:
                    with suppress(ValueError):
                        earliest, latest = map(
                            _parse_local_time, launch.get_last_event("began").between
                        )
                        start = _Start(earliest, latest, session)
                        self._starts_by_host[launch.header.host].append(start)
        # For each start, the latest end of it and those before it.
        self._ends_by_host = {}
        for host, starts in self._starts_by_host.items():
            starts.sort(key=_get_earliest)
            self._ends_by_host[host] = list(accumulate((start.latest for start in starts), max))

    def find(self, report: JUnitFragment) -> SessionFragment | None:
        """Sessions that run side by side can start together, so the name and the tests decide."""
        scopes = set(map(make_dotted, report.tests))
        shared_scopes = {
            session: len(scopes.intersection(map(make_dotted, session.tests)))
            for session in self._list_starting(report)
        }
        candidates = sorted(shared_scopes, key=lambda session: -shared_scopes[session])
        for session in candidates:
            if session.launches[0].header.junit.endswith(f"/{posixpath.basename(report.source)}"):
                return session
        if candidates and (shared_scopes[candidates[0]] or not scopes):
            return candidates[0]
        return None

    def _list_starting(self, report: JUnitFragment) -> list[SessionFragment]:
        host = report.header.get("hostname")
        try:
            stamp = _parse_local_time(report.stamp)
        except ValueError:
            return []
        starts = self._starts_by_host[host]
        first = bisect_left(self._ends_by_host.get(host, ()), stamp)
        last = bisect_right(starts, stamp, key=_get_earliest)
        return [start.session for start in starts[first:last] if stamp <= start.latest]


def _get_earliest(start: _Start) -> datetime:
    return start.earliest


def _parse_local_time(text: str) -> datetime:
    # pytest 7 writes no zone.
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _add_report(session: SessionFragment, report: Fragment) -> None:
    """Another plugin can fail a test that the recorder saw pass, and a later step can add one."""
    session.device = report.device or session.device
    scopes = {make_dotted(scope): scope for scope in session.tests}
    for (scope, name), failures in report.failures.items():
        test = NodeId(scopes.get(make_dotted(scope), scope), name)
        if session.get_outcome(test) in ("flaky", *FAILING):
            continue
        for failure in failures:
            # xdist blames a test that had not begun, if its worker died just before.
            if not failure.crashed:
                session.record_failure(test, "failed", failure)
    session.add_commands()


def _add_log(session: SessionFragment, log: LogFragment) -> None:
    if log.stamp and not session.failures and len(session.launches) == 1:
        # Such as a job that was cancelled after this session.
        session.problems = session.problems or log.problems
    # Under `-s`, only the console has a dying test's standard output.
    crashes_by_name = defaultdict(list)
    for test in session.failures:
        index = session.find_crash(test)
        if index is not None:
            crashes_by_name[test.name].append((test, index))
    for (_, name), failures in log.failures.items():
        if len(crashes_by_name[name]) == 1:
            [(test, index)] = crashes_by_name[name]
            recorded = session.failures[test][index].output
            logged = "\n".join(failure.output for failure in failures if failure.crashed)
            new_lines = [line for line in logged.splitlines() if line not in recorded]
            if new_lines:
                session.add_output(test, index, "\n".join(new_lines))
