"""Gives each test of a session one result, from all of its processes, rounds and attempts."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from itertools import compress
from typing import Any, NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import PROCESS, NodeId
from xputriage.model.platform import detect_system
from xputriage.model.results import FAILING, PASSING
from xputriage.model.run import Process
from xputriage.readers.fragments import FailingOutcome, Fragment
from xputriage.readers.journal.recording import Death, Recording
from xputriage.readers.journal.records import Collected, Journal, Order
from xputriage.recorder.journal import label_tests
from xputriage.util.text import fit_on_line, format_count

_PLAIN_RESULTS = frozenset({"passed", "skipped", "xfailed", "flaky"})
_MOST_NAMED = 5
PYTEST_ITSELF = NodeId("", f"{PROCESS}pytest")


@dataclass(eq=False, repr=False)
class SessionFragment(Fragment):
    # The serial processes and controllers, in order. Each may have left a log and a JUnit file.
    launches: list[Journal] = field(default_factory=list)


class _FailedAttempt(NamedTuple):
    outcome: FailingOutcome
    failures: list[Failure]
    # A later attempt may stand for it.
    is_rerun: bool
    broke_process: bool


class Session:
    def __init__(self, recording: Recording, processes: Sequence[Journal]) -> None:
        self._recording = recording
        launches = [process for process in processes if process.header["role"] != "worker"]
        first = (launches or processes)[-1].header
        self.fragment = SessionFragment(
            processes[0].source,
            suite=posixpath.splitext(posixpath.basename(first["junit"]))[0],
            versions=dict(first["versions"]),
            started=format_time(processes[0].header["time"]),
            os=detect_system(first["os"]),
            stamp=processes[0].header["id"],
            launches=launches,
        )
        # The files whose import killed a process.
        self.fatal_files: set[str] = set()
        # For each list of collected tests, its tests, and a result for each place that has one.
        # "error" stands for any failure, until `_settle` has seen all attempts.
        self._collected: dict[str, Collected] = {}
        self._results: dict[str, dict[int | str, Any]] = defaultdict(dict)
        self._failed: dict[NodeId, list[_FailedAttempt]] = defaultdict(list)
        for process in processes:
            self._add(process)
        for name in self._collected:
            self._name_results(name)
        for test, attempts in self._failed.items():
            self._settle(test, attempts)
        self._add_parameters()
        self.pending = self._never_ran()
        self._check_whole(launches[-1] if launches else None)

    @property
    def has_collected(self) -> bool:
        return bool(self._collected.keys() - {""})

    @property
    def is_open(self) -> bool:
        """Whether tests may be left."""
        return bool(self.pending) or not self.has_collected

    def done(self) -> set[str]:
        """Return the labels of the tests that have a result."""
        return {
            label
            for name, tests in self._collected.items()
            for place, label in enumerate(label_tests(tests.ids()))
            if place in self._results[name]
        }

    def _never_ran(self) -> list[str]:
        lists = [
            tests
            for name, tests in self._collected.items()
            if not all(map(self._results[name].get, range(len(tests))))
        ]
        done = self.done() if lists else set()
        waiting = (label for t in lists for label in label_tests(t.ids()) if label not in done)
        return [label.partition("\0")[0] for label in dict.fromkeys(waiting)]

    def _collection(self, name: str) -> Collected:
        if name not in self._collected:
            journal = self._recording.journals.get(name)
            self._collected[name] = Collected(journal.all("tests") if journal else ())
            if journal and len(self._collected[name]) != journal.header["count"]:
                self.fragment.add_problem("damaged", "Its list of tests is cut. Get it again.")
                self._collected[name] = Collected()
        return self._collected[name]

    def _add(self, process: Journal) -> None:
        name = process.last("collected")["collection"]
        collected, fragment = self._collection(name), self.fragment
        self._add_uncollected(process)
        for record in process.all("raised"):
            fragment.record_failure(PYTEST_ITSELF, "error", process.failure(record))
        death = self._recording.death(process)
        if death and not death.failure.crashed:
            self._add_death_outside_tests(process, death)
            death = None
        tests = Order(collected, process.tests)
        if not collected.has(process.tests):
            fragment.add_problem("damaged", "It has results of tests that it does not name.")
            return
        if process.header["retries"]:
            self._mark_retried(tests)
        attempts = zip(process.tests, process.outcomes, strict=True)
        self._results[name].update({p: o for p, o in attempts if o in _PLAIN_RESULTS})
        previous = -1
        for attempt in [n for n, o in enumerate(process.outcomes) if o not in _PLAIN_RESULTS]:
            if self._add_failure(process, attempt, test := tests[attempt], death):
                self._results[name].setdefault(process.tests[attempt], "error")
                is_next = previous >= 0 and PASSING.isdisjoint(process.outcomes[previous:attempt])
                if is_next and tests[previous] != test:
                    fragment.previous_failure[test] = tests[previous]
                previous = attempt
        if tests:
            fragment.processes.append(Process(process.header["worker"], tests))

    def _mark_retried(self, tests: Sequence[NodeId]) -> None:
        """The launcher has given these tests another attempt, in a new process."""
        for test in self._failed.keys() & set(tests):
            self._failed[test] = [each._replace(is_rerun=True) for each in self._failed[test]]

    def _name_results(self, name: str) -> None:
        """Enter a collection's results, in its order."""
        results, start = self._results[name], 0
        for scope, names in self._collected[name].runs:
            outcomes: list[Any] = list(map(results.get, range(start, start := start + len(names))))
            if any(outcomes):
                pairs = compress(zip(names, outcomes, strict=True), outcomes)
                self.fragment.tests.setdefault(scope, {}).update(pairs)
        if str in map(type, results):
            for test, outcome in results.items():
                if isinstance(test, str):
                    self.fragment.record_outcome(NodeId.parse(test), outcome)

    def _add_uncollected(self, process: Journal) -> None:
        for record in process.all("uncollected"):
            module = NodeId.parse(record["id"] or ".")
            if not record["failed"]:
                self.fragment.record_outcome(module, "skipped")
            elif module not in self.fragment.failures:
                self.fragment.record_failure(module, "error", process.failure(record))

    def _add_death_outside_tests(self, process: Journal, death: Death) -> None:
        key = PYTEST_ITSELF
        if file := process.last("importing")["file"]:
            self.fatal_files.add(file)
            key = NodeId(file)
        if death.failure not in self.fragment.failures.get(key, ()):
            self.fragment.record_failure(key, "error", death.failure)

    def _add_failure(
        self, process: Journal, attempt: int, test: NodeId, death: Death | None
    ) -> bool:
        """Return whether the attempt failed. One that was only stopped has no result."""
        outcome, failures = process.outcomes[attempt], list(process.failures.get(attempt, ()))
        time, is_rerun = process.times.get(attempt, 0.0), outcome == "rerun"
        kind: FailingOutcome = "failed" if failures and outcome != "error" else "error"
        if death and attempt == len(process.tests) - 1:
            time, is_rerun = max(time, death.time), death.is_rerun
            # torch-xpu-ops' conftest exits on purpose, once a failure has been reported.
            if not (failures and death.is_exit):
                failures.append(death.failure)
        elif not failures and outcome in (*FAILING, "rerun"):
            failures.append(Failure(source=process.source))
        if failures:
            if card := self._recording.sick_card(process, time):
                failures = [replace(failure, sick_card=card) for failure in failures]
            broke = any(record["attempt"] == attempt for record in process.all("leaving"))
            self._failed[test].append(_FailedAttempt(kind, failures, is_rerun, broke))
        return bool(failures)

    def _settle(self, test: NodeId, attempts: list[_FailedAttempt]) -> None:
        final = [attempt for attempt in attempts if not attempt.is_rerun]
        if not final and self.fragment.get_outcome(test) in PASSING:
            self.fragment.record_outcome(test, "flaky")
            self.fragment.previous_failure.pop(test, None)
            return
        # Later attempts in a broken process show only that it is broken.
        breaking = [attempt for attempt in attempts if attempt.broke_process][:1]
        standing = breaking or final or attempts[-1:]
        standing += [a for a in final if a not in standing and not a.broke_process]
        if all(attempt.failures[0].sick_card for attempt in standing):
            # What failed on a healthy card too is the test's own failure.
            standing = [a for a in attempts if not a.failures[0].sick_card][-1:] or standing
        for attempt in sorted(standing, key=lambda attempt: bool(attempt.failures[0].sick_card)):
            for failure in attempt.failures:
                self.fragment.record_failure(test, attempt.outcome, failure)

    def _add_parameters(self) -> None:
        failing = {test.strip_parameters() for test in self.fragment.failures}
        scopes = {f"{test.scope}::" for test in failing}
        for record in self._records_of_tests():
            if record["start"] in scopes and (columns := record["parameters"]):
                scope = record["start"][:-2]
                for name, *values in zip(record["names"], *columns.values(), strict=True):
                    if (scope, name.partition("[")[0]) in failing:
                        stated = dict(zip(columns, values, strict=True))
                        self.fragment.parameters[NodeId(scope, name)] = stated

    def _records_of_tests(self) -> Iterator[dict[str, Any]]:
        for name in self._collected.keys() & self._recording.journals.keys():
            yield from self._recording.journals[name].all("tests")

    def _check_whole(self, last: Journal | None) -> None:
        fragment = self.fragment
        status = last.last("end")["status"] if last else None
        if self.pending:
            named = ", ".join(fit_on_line(test, 200) for test in self.pending[:_MOST_NAMED])
            rest = len(self.pending) - _MOST_NAMED
            more = f" and {rest:,} more" if rest > 0 else ""
            count = format_count(len(self.pending), "collected test")
            fragment.add_problem("unfinished", f"{count} never ran to an end: {named}{more}.")
        elif not self.has_collected:
            fragment.add_problem("unfinished", "pytest ended before it had collected its tests.")
        elif not self._explains_status(last):
            message = f"pytest ended with status {status}, which no test explains. See its log."
            fragment.add_problem("unexplained-failure", message)
        elif not fragment.tests and not (last and last.header["stepwise"]):
            # PyTorch's launcher expects that some files have no test for a shard or a device.
            fragment.add_problem("no-results", "No test ran. Check what this pytest call selects.")
        versions = [launch.header["versions"] for launch in fragment.launches]
        for name, version in fragment.versions.items():
            if versions and versions[0].get(name, version) != version:
                change = fit_on_line(f"{name} {versions[0][name]} and went on with {version}", 200)
                fragment.add_problem("unfinished", f"It began with {change}. Run it afresh.")

    def _explains_status(self, last: Journal | None) -> bool:
        status = last.last("end")["status"] if last else None
        if last is None or status in (None, 0, 5):
            return True
        if status == 1 and last.last("excused"):
            return False
        return status in (1, 2) and bool(self.fragment.failures)


def format_time(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, timezone.utc).isoformat()
    except (OverflowError, OSError, ValueError):
        return ""
