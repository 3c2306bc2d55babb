"""Takes from the console of `xputriage run` whatever its journals do not hold."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import pairwise

from xputriage.model.ids import NodeId, get_file
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING
from xputriage.readers.fragments import Fragment
from xputriage.readers.journal.recording import Recording
from xputriage.readers.journal.records import Console, Journal
from xputriage.readers.journal.sessions import PYTEST_ITSELF, format_time
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.node_ids import without_group

# A log's paths start in the working folder and a journal's in the rootdir, so only this is shared.
_ShortId = tuple[str, str]
# The suite of tests that name no report. A log's own name would change with every run.
_SUITE = "console"


def read_unrecorded(
    recording: Recording, sessions: Sequence[Fragment]
) -> Iterator[Fragment | Problem]:
    """The last round is read whole. Of the earlier ones, only failures can be news."""
    failed = _list_failed(sessions)
    rounds = recording.list_events("round")
    for record in reversed(rounds):
        console = recording.consoles.get(record["console"])
        if console is None:
            continue
        launches = recording.list_launches(record["round"])
        if record is rounds[-1] and not _ran_side_by_side(launches):
            contents = list(_read_round(console, recording, launches, failed))
        else:
            logs = [each for each in console.contents if isinstance(each, Fragment)]
            contents = [new for log in logs for new in _take_new_failures(log, failed)]
        for content in contents:
            if isinstance(content, Fragment):
                if any(test.is_process for test in content.failures):
                    content.rename_tests(lambda test: PYTEST_ITSELF if test.is_process else test)
                failed |= _list_failed([content])
                content.started = content.started or format_time(record["time"])
                if not getattr(content, "report_name", ""):
                    content.suite = content.suite or _SUITE
            yield content


def _read_round(
    console: Console, recording: Recording, launches: Sequence[Journal], failed: set[_ShortId]
) -> Iterator[Fragment | Problem]:
    announced = {each.journal for each in console.contents if isinstance(each, LogFragment)}
    # A script can send a session's output to a file, and then show a part of it.
    unseen = [each for each in launches if each.header["id"] not in announced]
    has_death = any(map(recording.death, launches))
    has_unseen_failure = any(recording.death(each) or each.last("end")["status"] for each in unseen)

    def is_news(problem: Problem) -> bool:
        return not (problem.kind == "unexplained-failure" and has_unseen_failure)

    for content in console.contents:
        if isinstance(content, Problem):
            if is_news(content):
                yield content
        elif not isinstance(content, LogFragment):
            if isinstance(content, Fragment):
                yield content
        elif content.journal in recording.journals or _is_excerpt(content, unseen, failed):
            yield from _take_new_failures(content, failed)
            later = (each for each in content.problems if each.kind == "unexplained-failure")
            yield from filter(is_news, later)
        elif not (has_death and content.stray and not content.tests):
            yield content


def _is_excerpt(log: LogFragment, unseen: Sequence[Journal], failed: set[_ShortId]) -> bool:
    """Whether it is the output of `tail` or `grep` on a recorded session's log."""
    if log.failed_file or log.stray or not _list_failed([log]) <= failed:
        return False
    if log.failures_only:
        return True
    has_failures = bool(log.failures or log.nameless_failures)
    for launch in unseen:
        may_have_failed = launch.last("end")["status"] or launch.last("excused")
        is_same_size = launch.header["role"] == "controller" or len(launch.tests) <= log.size
        if log.stamp and is_same_size and has_failures == bool(may_have_failed):
            return True
    return False


def _ran_side_by_side(launches: Sequence[Journal]) -> bool:
    """Then their lines are mixed on the console."""
    for earlier, later in pairwise(launches):
        times = (record["time"] for records in earlier.events.values() for record in records)
        if max(times, default=0) > later.header["time"]:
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


def _list_failed(fragments: Sequence[Fragment]) -> set[_ShortId]:
    """Tests that passed on a retry are among them."""
    failed: set[_ShortId] = set()
    for fragment in fragments:
        failed.update(map(_shorten_id, fragment.failures))
        for scope, outcomes in fragment.tests.items():
            if "flaky" in outcomes.values():
                flaky = (name for name, outcome in outcomes.items() if outcome == "flaky")
                failed.update(_shorten_id(NodeId(scope, name)) for name in flaky)
    return failed


def _shorten_id(test: NodeId) -> _ShortId:
    return posixpath.basename(get_file(test.scope)), without_group(test.name)
