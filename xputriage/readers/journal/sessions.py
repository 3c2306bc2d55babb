"""Gives each test of a session one result, from all of its processes, rounds and attempts."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from itertools import compress
from typing import Any, NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import PROCESS, NodeId
from xputriage.model.platform import detect_system
from xputriage.model.results import FAILING, PASSING, RecordedCommand
from xputriage.model.run import Process
from xputriage.readers.fragments import FailingOutcome, Fragment
from xputriage.readers.journal.recording import Death, Recording
from xputriage.readers.journal.records import JournalEvent, ParsedJournal
from xputriage.recorder.journal import label_tests
from xputriage.util.text import fit_on_line, format_count

PYTEST_ITSELF = NodeId("", f"{PROCESS}pytest")
_NOT_FAILING = frozenset({"passed", "skipped", "xfailed", "flaky"})
_MAX_TESTS_NAMED = 5


@dataclass(eq=False, repr=False)
class SessionFragment(Fragment):
    """The results of a recorded session."""

    # The serial processes and controllers, in order. Each may have left a log and a JUnit file.
    launches: list[ParsedJournal] = field(default_factory=list)
    # The test of each attempt of each process.
    attempts: dict[ParsedJournal, Sequence[NodeId]] = field(default_factory=dict)
    # None for a journal of an earlier release.
    command: RecordedCommand | None = None

    def add_commands(self) -> None:
        """Give each failure the session's command."""
        if self.command:
            self.commands = dict.fromkeys(self.failures, self.command)


class _CollectedTests:
    """The tests that a session collected. Most just pass, so an id is made only on demand."""

    def __init__(self, events: Sequence[JournalEvent] = ()) -> None:
        self.events = events
        # By position or id. "error" stands for any failure until all attempts have been seen.
        self.outcomes: dict[int | str, Any] = {}
        # Each stretch of tests that have one scope.
        self._stretches: list[tuple[str, list[str]]] = []
        for event in events:
            scope = event.start.removesuffix("::")
            if scope:
                self._stretches.append((scope, event.names))
            else:
                tests = map(NodeId.parse, event.names)
                self._stretches += [(test.scope, [test.name]) for test in tests]
        self._scopes: list[str] = []
        self._names: list[str] = []
        for scope, names in self._stretches:
            self._scopes += [scope] * len(names)
            self._names += names

    def __len__(self) -> int:
        return len(self._names)

    def get_test(self, position: int | str) -> NodeId:
        # A test that a plugin added later is given by its id.
        if isinstance(position, str):
            return NodeId.parse(position)
        return NodeId(self._scopes[position], self._names[position])

    def has_positions(self, positions: Sequence[Any]) -> bool:
        if str in map(type, positions):
            positions = [position for position in positions if not isinstance(position, str)]
        return not positions or (min(positions) >= 0 and max(positions) < len(self))

    def is_complete(self) -> bool:
        return all(map(self.outcomes.get, range(len(self))))

    def list_labels(self) -> list[str]:
        return label_tests(str(self.get_test(position)) for position in range(len(self)))

    def record_outcomes(self, fragment: Fragment) -> None:
        """Enter the outcomes in the fragment, in the order of collection."""
        start = 0
        for scope, names in self._stretches:
            outcomes: list[Any] = list(map(self.outcomes.get, range(start, start + len(names))))
            start += len(names)
            if any(outcomes):
                finished = compress(zip(names, outcomes, strict=True), outcomes)
                fragment.tests.setdefault(scope, {}).update(finished)
        if str in map(type, self.outcomes):
            for test, outcome in self.outcomes.items():
                if isinstance(test, str):
                    fragment.record_outcome(NodeId.parse(test), outcome)


class _TestOrder(Sequence[NodeId]):
    """The tests that one process ran."""

    def __init__(self, collected: _CollectedTests, positions: Sequence[int | str]) -> None:
        self._collected = collected
        self._positions = positions

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _TestOrder(self._collected, self._positions[index])
        return self._collected.get_test(self._positions[index])


class _FailedAttempt(NamedTuple):
    outcome: FailingOutcome
    failures: list[Failure]
    # A later attempt may stand for it.
    is_rerun: bool
    broke_process: bool
    on_unhealthy_gpu: bool


class Session:
    """One call of pytest, with its workers and its later rounds."""

    def __init__(self, recording: Recording, processes: Sequence[ParsedJournal]) -> None:
        self._recording = recording
        launches = [process for process in processes if process.header.role != "worker"]
        latest = (launches or processes)[-1].header
        self.fragment = SessionFragment(
            processes[0].source,
            suite=posixpath.splitext(posixpath.basename(latest.junit))[0],
            device=recording.find_device(processes),
            versions=dict(latest.versions),
            started=format_time(processes[0].header.time),
            os=detect_system(latest.os),
            stamp=processes[0].header.id,
            launches=launches,
            command=_read_command(processes),
        )
        # The files whose import killed a process.
        self.fatal_files: set[str] = set()
        self._collections: dict[str, _CollectedTests] = {}
        self._failed: dict[NodeId, list[_FailedAttempt]] = defaultdict(list)
        for process in processes:
            self._add_process(process)
        for collected in self._collections.values():
            collected.record_outcomes(self.fragment)
        for test, attempts in self._failed.items():
            self._record_failures(test, attempts)
        self._record_parameters()
        self.fragment.add_commands()
        # The ids of the collected tests that have no result.
        self.pending = self._list_pending()
        self._check_end()
        self._check_versions()

    @property
    def has_collected(self) -> bool:
        return any(self._collections)

    @property
    def is_open(self) -> bool:
        """Whether tests may be left."""
        return bool(self.pending) or not self.has_collected

    def done(self) -> set[str]:
        """Return the labels of the tests that have a result."""
        labels = set()
        for collected in self._collections.values():
            for position, label in enumerate(collected.list_labels()):
                if position in collected.outcomes:
                    labels.add(label)
        return labels

    def _list_pending(self) -> list[str]:
        labels = []
        for collected in self._collections.values():
            if not collected.is_complete():
                labels += collected.list_labels()
        if not labels:
            return []
        done = self.done()
        return [label.partition("\0")[0] for label in dict.fromkeys(labels) if label not in done]

    def _load_collection(self, journal_id: str) -> _CollectedTests:
        if journal_id not in self._collections:
            journal = self._recording.journals.get(journal_id)
            collected = _CollectedTests(journal.list_events("tests") if journal else ())
            if journal and len(collected) != journal.header.count:
                self.fragment.add_problem("damaged", "Its list of tests is cut. Get it again.")
                collected = _CollectedTests()
            self._collections[journal_id] = collected
        return self._collections[journal_id]

    def _add_process(self, process: ParsedJournal) -> None:
        collected = self._load_collection(process.get_last_event("collected").collection)
        self._add_errors_outside_tests(process)
        death = self._recording.find_death(process)
        if death and not death.failure.crashed:
            self._add_death_outside_tests(process, death)
            death = None
        if not collected.has_positions(process.tests):
            self.fragment.add_problem("damaged", "It has results of tests that it does not name.")
            return
        tests = _TestOrder(collected, process.tests)
        if tests:
            self.fragment.attempts[process] = tests
            self.fragment.processes.append(Process(process.header.worker, tests))
        if process.header.retries:
            # The launcher has given these tests another attempt, in this new process.
            for test in self._failed.keys() & set(tests):
                self._failed[test] = [old._replace(is_rerun=True) for old in self._failed[test]]

        previous = None
        for index, outcome in enumerate(process.outcomes):
            if outcome in _NOT_FAILING:
                collected.outcomes[process.tests[index]] = outcome
                if outcome in PASSING:
                    previous = None
                continue
            attempt = self._make_failed_attempt(process, index, death)
            if attempt:
                test = tests[index]
                self._failed[test].append(attempt)
                collected.outcomes.setdefault(process.tests[index], "error")
                if previous and previous != test:
                    self.fragment.previous_failure[test] = previous
                previous = test

    def _add_errors_outside_tests(self, process: ParsedJournal) -> None:
        for event in process.list_events("uncollected"):
            module = NodeId.parse(event.id or ".")
            if not event.failed:
                self.fragment.record_outcome(module, "skipped")
            elif module not in self.fragment.failures:
                self.fragment.record_failure(module, "error", process.make_failure(event))
        for event in process.list_events("raised"):
            self.fragment.record_failure(PYTEST_ITSELF, "error", process.make_failure(event))

    def _add_death_outside_tests(self, process: ParsedJournal, death: Death) -> None:
        test = PYTEST_ITSELF
        file = process.get_last_event("importing").file
        if file:
            self.fatal_files.add(file)
            test = NodeId(file)
        if death.failure not in self.fragment.failures.get(test, ()):
            self.fragment.record_failure(test, "error", death.failure)

    def _make_failed_attempt(
        self, process: ParsedJournal, index: int, death: Death | None
    ) -> _FailedAttempt | None:
        """Return None for an attempt that was only stopped, and so has no result."""
        outcome = process.outcomes[index]
        failures = list(process.failures.get(index, ()))
        time = process.failure_times.get(index, 0.0)
        is_rerun = outcome == "rerun"
        broke_process = any(event.attempt == index for event in process.list_events("leaving"))
        if broke_process and failures:
            failures[0] = self._recording.add_host_lines(failures[0], process, has_lived_on=True)
        kind: FailingOutcome = "failed" if failures and outcome != "error" else "error"
        if death and index == len(process.tests) - 1:
            time = max(time, death.time)
            is_rerun = death.is_rerun
            # torch-xpu-ops' conftest exits on purpose, once a failure has been reported.
            if not (failures and death.is_exit):
                failures.append(death.failure)
        elif not failures and outcome in (*FAILING, "rerun"):
            failures.append(Failure(source=process.source))
        if not failures:
            return None
        gpu = self._recording.find_unhealthy_gpu(process, time)
        if gpu:
            failures = [replace(failure, sick_card=gpu) for failure in failures]
        return _FailedAttempt(kind, failures, is_rerun, broke_process, bool(gpu))

    def _record_failures(self, test: NodeId, attempts: list[_FailedAttempt]) -> None:
        """Choose which of a test's failed attempts count, if any does."""
        final = [attempt for attempt in attempts if not attempt.is_rerun]
        if not final and self.fragment.get_outcome(test) in PASSING:
            self.fragment.record_outcome(test, "flaky")
            self.fragment.previous_failure.pop(test, None)
            return
        # Later attempts in a broken process show only that it is broken.
        breaking = [attempt for attempt in attempts if attempt.broke_process]
        chosen = breaking[:1] or final or attempts[-1:]
        if breaking:
            chosen += [attempt for attempt in final if not attempt.broke_process]
        if all(attempt.on_unhealthy_gpu for attempt in chosen):
            # What failed on a healthy GPU too is the test's own failure.
            on_healthy_gpu = [attempt for attempt in attempts if not attempt.on_unhealthy_gpu]
            chosen = on_healthy_gpu[-1:] or chosen
        for attempt in sorted(chosen, key=lambda attempt: attempt.on_unhealthy_gpu):
            for failure in attempt.failures:
                self.fragment.record_failure(test, attempt.outcome, failure)

    def _record_parameters(self) -> None:
        """Record the parameter values of every case of each test function that fails."""
        functions = {test.strip_parameters() for test in self.fragment.failures}
        starts = {f"{function.scope}::" for function in functions}
        for collected in self._collections.values():
            for event in collected.events:
                if event.start not in starts or not event.parameters:
                    continue
                scope = event.start.removesuffix("::")
                for name, *values in zip(event.names, *event.parameters.values(), strict=True):
                    if (scope, name.partition("[")[0]) in functions:
                        parameters = dict(zip(event.parameters, values, strict=True))
                        self.fragment.parameters[NodeId(scope, name)] = parameters

    def _check_end(self) -> None:
        fragment = self.fragment
        last = fragment.launches[-1] if fragment.launches else None
        if self.pending:
            count = format_count(len(self.pending), "collected test")
            names = ", ".join(fit_on_line(test, 200) for test in self.pending[:_MAX_TESTS_NAMED])
            if len(self.pending) > _MAX_TESTS_NAMED:
                names += f" and {len(self.pending) - _MAX_TESTS_NAMED:,} more"
            fragment.add_problem("unfinished", f"{count} never ran to an end: {names}.")
        elif not self.has_collected:
            fragment.add_problem("unfinished", "pytest ended before it had collected its tests.")
        elif last and not self._is_status_explained(last):
            status = last.get_last_event("end").status
            message = f"pytest ended with status {status}, which no test explains. See its log."
            fragment.add_problem("unexplained-failure", message)
        elif not fragment.tests and not (last and last.header.stepwise):
            # PyTorch's launcher expects that some files have no test for a shard or a device.
            fragment.add_problem("no-results", "No test ran. Check what this pytest call selects.")

    def _is_status_explained(self, launch: ParsedJournal) -> bool:
        status = launch.get_last_event("end").status
        if status in (None, 0, 5):
            return True
        if status == 1 and launch.get_last_event("excused"):
            return False
        return status in (1, 2) and bool(self.fragment.failures)

    def _check_versions(self) -> None:
        if not self.fragment.launches:
            return
        for name, version in self.fragment.versions.items():
            first_version = self.fragment.launches[0].header.versions.get(name, version)
            if first_version != version:
                change = fit_on_line(f"{name} {first_version} and went on with {version}", 200)
                self.fragment.add_problem("unfinished", f"It began with {change}. Run it afresh.")


def _read_command(processes: Sequence[ParsedJournal]) -> RecordedCommand | None:
    """Return how the session was first started, with the variables that any process read."""
    starts = [event for process in processes for event in process.list_events("invoked")]
    if not starts:
        return None
    start = starts[0]
    variables = {}
    for process in processes:
        for event in process.list_events("read"):
            variables.update(event.variables)
    variables.update(start.variables)
    return RecordedCommand(
        folder=start.folder,
        rootdir=start.rootdir,
        program=start.program,
        options=start.options,
        variables=dict(sorted(variables.items())),
        python_path=start.python_path,
    )


def format_time(seconds: float) -> str:
    """Return a Unix time in ISO 8601, or nothing if it is out of range."""
    try:
        return datetime.fromtimestamp(seconds, timezone.utc).isoformat()
    except (OverflowError, OSError, ValueError):
        return ""
