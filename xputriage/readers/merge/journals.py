"""Puts journals in the place of the JUnit files and logs of the same sessions."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain

from xputriage.model.ids import NodeId, make_dotted
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING
from xputriage.projects.conventions import PLAIN, Project, detect_project
from xputriage.readers.dispatch import Inputs
from xputriage.readers.fragments import Fragment
from xputriage.readers.journal import JournalFile
from xputriage.readers.journal.console import read_unrecorded
from xputriage.readers.journal.recording import split_runs
from xputriage.readers.journal.records import Journal, Part
from xputriage.readers.journal.sessions import Session, SessionFragment
from xputriage.readers.junit.fragment import JUnitFragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.merge.identify import Overrides

_UNRECORDED = (
    "Some tests were read from the console, so a known failure or a crash can stop them. To record "
    "pytest, keep PYTHONPATH and PYTEST_PLUGINS, or install xputriage beside it."
)


def with_sessions(inputs: Inputs, stated: Overrides) -> list[Fragment]:
    """Return the fragments, with each recorded session once. Adds to the inputs' problems."""
    folders: dict[str, list[Part]] = defaultdict(list)
    others = []
    for fragment in inputs.fragments:
        if isinstance(fragment, JournalFile):
            folders[posixpath.dirname(fragment.source)].append(fragment.part)
        else:
            others.append(fragment)
    sessions: list[SessionFragment] = []
    unrecorded: list[Fragment] = []
    for recording in chain.from_iterable(map(split_runs, folders.values())):
        own = [Session(recording, each).fragment for each in recording.sessions.values()]
        if own and recording.may_have_stopped_script():
            stopping = next((each for each in reversed(own) if each.failures), own[-1])
            stopping.open_ended.add(recording.runs[-1].source)
        inputs.problems += recording.problems()
        inputs.warnings += recording.warnings()
        for content in read_unrecorded(recording, own):
            if isinstance(content, Problem):
                inputs.problems.append(content)
            else:
                unrecorded.append(content)
        # A launcher may accept a call that selects no test.
        sessions += (each for each in own if each.tests or each.problems)
    others += unrecorded
    for session in sessions:
        name_suite(session, stated.projects, stated.project)
    kept = list(_not_repeating(others, sessions, unrecorded))
    # What was odd in a file that is passed over no longer matters.
    passed_over = {fragment.source for fragment in others} - {each.source for each in kept}
    inputs.warnings = [w for w in inputs.warnings if w.source not in passed_over]
    for log in unrecorded:
        if isinstance(log, LogFragment) and (log.tests or log.unnamed) and not log.failed_file:
            inputs.warnings.append(Problem(log.source, _UNRECORDED))
    return [*sessions, *kept]


def name_suite(
    session: SessionFragment, projects: dict[str, Project], project: Project | None
) -> None:
    """Name it as its JUnit file would, so that a baseline of XML still fits."""
    project = project or detect_project(projects, session.suite, session.tests)
    if session.suite:
        session.suite = project.suite_name(session.suite)
    else:
        suites = {project.get_folder(scope).suite for scope in session.tests if scope}
        session.suite = (suites.pop() if len(suites) == 1 else "") or PLAIN


def _not_repeating(
    others: Sequence[Fragment], sessions: Sequence[SessionFragment], unrecorded: Sequence[Fragment]
) -> Iterator[Fragment]:
    by_launch = {j.header["id"]: session for session in sessions for j in session.launches}
    starts = {each.started for each in (*sessions, *unrecorded)}
    # The files that xputriage wrote from these journals.
    ours = {each.source for each in others if each.is_derived and each.stamp in starts}
    for other in others:
        if other.is_derived:
            if other.source not in ours or (other.tests and other.stamp not in starts):
                yield other
        elif isinstance(other, LogFragment) and other.journal in by_launch:
            session = by_launch[other.journal]
            _take_output(session, other)
            if other.stamp and not session.failures and len(session.launches) == 1:
                # Such as a job that was cancelled after this session.
                session.problems = session.problems or other.problems
        elif isinstance(other, JUnitFragment) and (writer := _writer_of(other, sessions)):
            _take_failures(writer, other)
        else:
            yield other


def _writer_of(
    report: JUnitFragment, sessions: Iterable[SessionFragment]
) -> SessionFragment | None:
    """pytest stamps its report while the session starts, and the journal says when that was."""
    stamp, host = _local_time(report.stamp), report.header.get("hostname")

    def wrote(launch: Journal) -> bool:
        times = list(filter(None, map(_local_time, launch.last("began")["between"])))
        # PyTorch's conftest writes the report under an option of its own.
        has_report = launch.header["junit"] or launch.header["stepwise"]
        is_here = has_report and launch.header["host"] == host
        return bool(is_here and stamp and len(times) == 2 and times[0] <= stamp <= times[1])

    found = [session for session in sessions if any(map(wrote, session.launches))]
    # Sessions that run side by side can start together.
    scopes = set(map(make_dotted, report.tests))
    found.sort(key=lambda session: -len(scopes.intersection(map(make_dotted, session.tests))))
    name = posixpath.basename(report.source)
    named = (s for s in found if s.launches[0].header["junit"].endswith(f"/{name}"))
    sharing = (s for s in found if not scopes or not scopes.isdisjoint(map(make_dotted, s.tests)))
    return next(named, None) or next(sharing, None)


def _local_time(text: str) -> datetime | None:
    """pytest 7 writes no zone."""
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return None


def _spelled(session: SessionFragment, other: Fragment) -> Iterator[tuple[NodeId, NodeId]]:
    """Pair each failure of the other input with its id in the journal."""
    scopes = {make_dotted(scope): scope for scope in session.tests} if other.failures else {}
    for test in other.failures:
        yield test, NodeId(scopes.get(make_dotted(test.scope), test.scope), test.name)


def _take_failures(session: SessionFragment, report: Fragment) -> None:
    """Another plugin can fail a test that the recorder saw pass, and a later step can add one."""
    for theirs, test in _spelled(session, report):
        outcome = session.get_outcome(test)
        # xdist blames a test that had not begun, if its worker died just before.
        own = [failure for failure in report.failures[theirs] if not failure.crashed]
        if outcome != "flaky" and outcome not in FAILING:
            for failure in own:
                session.record_failure(test, "failed", failure)


def _take_output(session: SessionFragment, log: LogFragment) -> None:
    """Under `-s`, only the console has a dying test's standard output."""
    crashes = defaultdict(list)
    for test in session.failures:
        if (position := session.find_crash(test)) is not None:
            crashes[test.name].append((test, position))
    for logged, failures in log.failures.items():
        if len(crashes[logged.name]) == 1:
            test, position = crashes[logged.name][0]
            known = session.failures[test][position].output
            lines = (line for f in failures if f.crashed for line in f.output.splitlines())
            if new := "\n".join(line for line in lines if line not in known):
                session.add_output(test, position, new)
