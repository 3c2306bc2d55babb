"""Takes from the console of `xputriage run` whatever its journals do not hold."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING
from xputriage.readers.fragments import Fragment
from xputriage.readers.journal.recording import Recording
from xputriage.readers.journal.records import ParsedJournal, RoundLog
from xputriage.readers.journal.sessions import PYTEST_ITSELF, format_time
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.node_ids import strip_xdist_group

# A file's name and a test's. A log's paths start in the working folder and a journal's in the
# rootdir, so they share no more than that.
_ShortId = tuple[str, str]
# The suite of tests that name no report. A log's own name would change with every run.
_CONSOLE_SUITE = "console"


def read_unrecorded(
    recording: Recording, sessions: Sequence[Fragment]
) -> Iterator[Fragment | Problem]:
    """Yield all that the last round's console adds, and the new failures of earlier rounds."""
    failed: set[_ShortId] = set().union(*map(_list_failed, sessions))
    rounds = recording.list_events("round")
    for event in reversed(rounds):
        log = recording.logs.get(event.console)
        if log is None:
            continue
        launches = recording.list_launches(event.round)
        contents: list[Fragment | Problem] = []
        # Sessions that run side by side mix their lines.
        if event is rounds[-1] and not _have_overlapped(launches):
            contents += _read_round(log, recording, launches, failed)
        else:
            for content in log.contents:
                if isinstance(content, Fragment):
                    contents += _take_new_failures(content, failed)
        for content in contents:
            if isinstance(content, Fragment):
                _complete_fragment(content, event.time)
                failed |= _list_failed(content)
            yield content


def _complete_fragment(fragment: Fragment, start_time: float) -> None:
    if any(test.is_process for test in fragment.failures):
        fragment.rename_tests(lambda test: PYTEST_ITSELF if test.is_process else test)
    fragment.started = fragment.started or format_time(start_time)
    if not (isinstance(fragment, LogFragment) and fragment.report_name):
        fragment.suite = fragment.suite or _CONSOLE_SUITE


def _read_round(
    log: RoundLog, recording: Recording, launches: Sequence[ParsedJournal], failed: set[_ShortId]
) -> Iterator[Fragment | Problem]:
    announced = {content.journal for content in log.contents if isinstance(content, LogFragment)}
    # A script can send a session's output to a file, and then show a part of it.
    unseen = [launch for launch in launches if launch.header.id not in announced]
    has_unseen_failure = any(
        recording.find_death(launch) or launch.get_last_event("end").status for launch in unseen
    )
    has_death = any(map(recording.find_death, launches))
    for content in log.contents:
        if isinstance(content, LogFragment):
            is_recorded_crash = has_death and content.stray and not content.tests
            if content.journal in recording.journals or _is_excerpt(content, unseen, failed):
                yield from _take_new_failures(content, failed)
                for problem in content.problems:
                    if problem.kind == "unexplained-failure" and not has_unseen_failure:
                        yield problem
            elif not is_recorded_crash:
                yield content
        elif isinstance(content, Problem):
            if content.kind != "unexplained-failure" or not has_unseen_failure:
                yield content
        elif isinstance(content, Fragment):
            yield content


def _is_excerpt(log: LogFragment, unseen: Sequence[ParsedJournal], failed: set[_ShortId]) -> bool:
    """Return whether it is the output of `tail` or `grep` on a recorded session's log."""
    if log.failed_file or log.stray or not _list_failed(log) <= failed:
        return False
    if log.failures_only:
        return True
    has_failures = bool(log.failures or log.nameless_failures)
    for launch in unseen:
        may_have_failed = bool(
            launch.get_last_event("end").status or launch.get_last_event("excused")
        )
        is_same_size = launch.header.role == "controller" or len(launch.tests) <= log.size
        if log.stamp and is_same_size and has_failures == may_have_failed:
            return True
    return False


def _have_overlapped(launches: Sequence[ParsedJournal]) -> bool:
    for earlier, later in pairwise(launches):
        if any(event.time > later.header.time for event in chain(*earlier.events.values())):
            return True
    return False


def _take_new_failures(log: Fragment, failed: set[_ShortId]) -> Iterator[Fragment]:
    """Yield a fragment of the failures that no journal has, if there are any."""
    new = LogFragment(log.source, runner=log.runner)
    for test, failures in log.failures.items():
        # A session that broke off in the mixed lines of several has not died.
        is_named = test.name and not test.is_placeholder and not failures[0].crashed
        if is_named and log.get_outcome(test) in FAILING and _shorten_id(test) not in failed:
            for failure in failures:
                new.record_failure(test, "failed", failure)
    if new.failures:
        yield new


def _list_failed(fragment: Fragment) -> set[_ShortId]:
    """Return the tests that failed, even if they passed on a retry."""
    tests = list(fragment.failures)
    for scope, outcomes in fragment.tests.items():
        if "flaky" in outcomes.values():
            tests += [NodeId(scope, name) for name in outcomes if outcomes[name] == "flaky"]
    return set(map(_shorten_id, tests))


def _shorten_id(test: NodeId) -> _ShortId:
    return posixpath.basename(test.file), strip_xdist_group(test.name)
