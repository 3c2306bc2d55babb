"""The files of one run, and what they say together of how each process ended."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from xputriage.messages.status_codes import describe_status
from xputriage.messages.tracebacks import DIED_IN_TEST, DIED_OUTSIDE_TESTS, NATIVE_START
from xputriage.model.causes import Failure
from xputriage.model.kernels import Launch
from xputriage.model.problems import Problem
from xputriage.readers.journal.records import (
    CrashStream,
    JournalEvent,
    LastLaunches,
    ParsedJournal,
    RecordedFile,
    RoundLog,
)
from xputriage.util.secrets import mask_text
from xputriage.util.text import fit_on_line

# What the recorder could not keep, by the `what` of a `limit` event.
_LIMITS = {
    "output": "a dying test's standard output",
    "status": "a dead worker's signal or exit status",
    "command": "how pytest was started",
    "timeout": "timeouts by the thread method",
}
# SIGKILL as Python and as a shell report it, and an end that nobody saw.
_MAY_BE_KILLED = (-9, 137, None)


class Death(NamedTuple):
    """How a process died."""

    failure: Failure
    time: float
    # It left a plain exit status, and no stack.
    is_exit: bool
    # pytest-rerunfailures gave the test another attempt.
    is_rerun: bool


def format_gpu_name(host: str, card: str) -> str:
    """Return the name by which reports call a host's GPU."""
    return fit_on_line(f"{card or 'the first card'} on {host or 'this host'}", 200)


def split_runs(files: Sequence[RecordedFile]) -> list["Recording"]:
    """Sort a folder's files by run. Merged artifacts put several runs in one folder."""
    collections = []
    files_by_run: dict[str, list[RecordedFile]] = defaultdict(list)
    run_by_id = {}
    for file in files:
        if not isinstance(file, ParsedJournal):
            continue
        if file.header.role == "collection":
            collections.append(file)
            continue
        files_by_run[file.header.run].append(file)
        run_by_id[file.header.id] = file.header.run
        for event in file.list_events("round"):
            run_by_id[event.console] = file.header.run
    for file in files:
        if not isinstance(file, ParsedJournal):
            files_by_run[run_by_id.get(file.id, "")].append(file)
    recordings = [Recording([*run_files, *collections]) for run_files in files_by_run.values()]
    return recordings or [Recording(files)]


class Recording:
    """The files of one run. A *round* is one execution of the command under `xputriage run`."""

    def __init__(self, files: Iterable[RecordedFile]) -> None:
        self.journals: dict[str, ParsedJournal] = {}
        self.logs: dict[str, RoundLog] = {}
        # By journal, and then by stream.
        self._crash_output: dict[str, dict[str, str]] = defaultdict(dict)
        self._kernels: dict[str, tuple[Launch, ...]] = {}
        for file in files:
            if isinstance(file, LastLaunches):
                self._kernels[file.id] = file.kernels
            elif isinstance(file, CrashStream):
                self._crash_output[file.id][file.stream] = file.text
            elif isinstance(file, RoundLog):
                self.logs[file.id] = file
            else:
                self.journals.setdefault(file.header.id, file)

        # One for each time that `xputriage run` was started on this folder.
        self.runs: list[ParsedJournal] = []
        self.processes: list[ParsedJournal] = []
        # A session is one call of pytest, with its workers and its later rounds.
        self.sessions: dict[str, list[ParsedJournal]] = {}
        self._last_by_round_and_pid = {}
        for journal in sorted(self.journals.values(), key=_get_start):
            header = journal.header
            if header.role == "run":
                self.runs.append(journal)
            elif header.role != "collection":
                self.processes.append(journal)
                self.sessions.setdefault(header.session or header.id, []).append(journal)
                self._last_by_round_and_pid[header.round, header.pid] = journal

        self._devices = {
            _get_gpu(process): fit_on_line(event.device, 200)
            for process in self.processes
            for event in process.list_events("device")
        }
        # By journal, and by whether the process lived on. The first is nearest to the fault.
        self._host_events = {
            (event.journal, event.failed): event for event in reversed(self.list_events("host"))
        }
        # The rounds in which the command ended by itself, and those that were stopped.
        self._exits = {event.round: event for event in self.list_events("exit")}
        self._stop_times = {event.round: event.time for event in self.list_events("stop")}
        self._failed_probes = [
            probe for probe in self.list_events("probe") if probe.health == "sick"
        ]

    def list_events(self, kind: str) -> list[JournalEvent]:
        """Return the events of one kind that `xputriage run` itself recorded."""
        return [event for run in self.runs for event in run.list_events(kind)]

    def find_commit(self) -> str:
        """Return the commit that `run` was given, or else that of the tests' only checkout."""
        stated = {run.header.commit for run in self.runs} - {""}
        checkouts = self.list_events("checkout")
        commits = stated or {event.commit for event in checkouts}
        # With uncommitted changes, what was tested is no commit.
        if len(commits) != 1 or not (stated or all(event.is_clean for event in checkouts)):
            return ""
        return commits.pop()

    def list_launches(self, round_number: int) -> list[ParsedJournal]:
        """Return a round's serial processes and controllers, in the order of their starts."""
        return [
            process
            for process in self.processes
            if process.header.round == round_number and process.header.role != "worker"
        ]

    def find_device(self, processes: Iterable[ParsedJournal]) -> str:
        """Return the model of the processes' GPU, which any process on that GPU may have named."""
        names = {self._devices.get(_get_gpu(process), "") for process in processes} - {""}
        if len(names) == 1:
            return names.pop()
        return ""

    def find_unhealthy_gpu(self, process: ParsedJournal, time: float) -> str:
        """Return the name of the process's GPU, if it was unhealthy at the time of a failure."""
        for probe in self._failed_probes:
            gpu = _get_gpu(process)
            is_within = time >= probe.since and process.header.round <= probe.round
            if is_within and (probe.host, probe.card) == gpu:
                return format_gpu_name(*gpu)
        return ""

    def find_death(self, process: ParsedJournal) -> Death | None:
        """Return how a process died, or None if it ended well or was only stopped."""
        streams = self._crash_output.get(process.header.id, {})
        stack = streams.get("stack", "")
        controller = self.journals.get(process.header.controller)
        ending, is_rerun = self._find_ending(process, controller)
        has_ended = bool(process.get_last_event("end"))
        if has_ended and not self._has_died_on_exit(process, ending.status, stack):
            return None

        is_in_test = not has_ended and process.outcomes[-1:] == [None]
        kernels: tuple[Launch, ...] = ()
        if is_in_test:
            kernels = self._kernels.get(process.header.id, ())
        timeout = process.get_last_event("timeout")
        if timeout and is_in_test and timeout.attempt == len(process.tests) - 1:
            failure = _make_timeout_failure(process, timeout)
            failure.kernels = kernels
            failure = self.add_host_lines(failure, process, has_lived_on=False)
            return Death(failure, ending.time or timeout.time, is_exit=False, is_rerun=is_rerun)
        if not ending and not stack and self._was_stopped(process, controller):
            return None

        texts = [stack]
        if not has_ended:
            texts = [streams.get("stdout", ""), streams.get("stderr", ""), stack]
        host = self._host_events.get((process.header.id, False), JournalEvent())
        if host.oom_kill and not stack and ending.status in _MAY_BE_KILLED:
            texts.append("Its cgroup counted an oom-kill event as it died.")
        if ending.status is not None:
            texts.append(f"The process {describe_status(ending.status)}.")
        failure = Failure(
            source=process.source,
            message=DIED_IN_TEST if is_in_test else DIED_OUTSIDE_TESTS,
            output=process.budget.keep_output("\n".join(filter(None, texts))),
            crashed=is_in_test,
            kernels=kernels,
        )
        failure = self.add_host_lines(failure, process, has_lived_on=False)
        is_exit = not stack and 0 <= (ending.status or 0) <= 255
        return Death(failure, ending.time or self._get_exit(process).time, is_exit, is_rerun)

    def add_host_lines(
        self, failure: Failure, process: ParsedJournal, has_lived_on: bool
    ) -> Failure:
        """Return the failure with the kernel log's lines about its process, for rules to match."""
        event = self._host_events.get((process.header.id, has_lived_on))
        if not (event and event.lines):
            return failure
        output = "\n".join([failure.output, *event.lines]).strip()
        return replace(failure, output=process.budget.keep_output(output))

    def _get_exit(self, process: ParsedJournal) -> JournalEvent:
        """Return how the command ended in the process's round."""
        return self._exits.get(process.header.round, JournalEvent())

    def _find_ending(
        self, process: ParsedJournal, controller: ParsedJournal | None
    ) -> tuple[JournalEvent, bool]:
        """Return what the process's parent saw of its end, and whether its test ran again."""
        header = process.header
        if controller is None:
            command_exit = self._get_exit(process)
            # A script can call `pytest.main` several times, and only the last call saw its end.
            is_last = self._last_by_round_and_pid[header.round, header.pid] is process
            if is_last and command_exit.pid == header.pid:
                return command_exit, False
            return JournalEvent(), False
        deaths = (died for died in controller.list_events("died") if died.worker == header.worker)
        died = next(deaths, JournalEvent())
        if died.time >= self._stop_times.get(header.round, math.inf):
            return JournalEvent(), False
        return died, any(rerun.worker == header.worker for rerun in controller.list_events("rerun"))

    def _has_died_on_exit(self, process: ParsedJournal, status: int | None, stack: str) -> bool:
        # Drivers crash while they unload, too.
        if process.header.role == "worker":
            return False
        is_unfinished = bool(process.get_last_event("exiting")) and not process.get_last_event(
            "exited"
        )
        if status is not None:
            # On Windows an abort can leave the plain status 3.
            return not 0 <= status <= 255 or (is_unfinished and bool(stack))
        return is_unfinished and process.header.round in self._exits

    def _was_stopped(self, process: ParsedJournal, controller: ParsedJournal | None) -> bool:
        if self.runs and process.header.round and process.header.round not in self._exits:
            return True
        # A controller that is interrupted kills its workers, and `run` ends those of a dead one.
        return controller is not None and bool(
            controller.get_last_event("end") or process.header.round
        )

    def find_problems(self) -> Iterator[Problem]:
        """Yield the problems that concern the whole run."""
        for probe in self._failed_probes:
            message = f"The GPU is unhealthy. {fit_on_line(probe.detail, 400)}"
            yield Problem(format_gpu_name(probe.host, probe.card), message, kind="sick-card")
        journals = self.runs[-1:] or list(self.journals.values())
        source = journals[0].source if journals else "journal"
        absent = self._list_absent_files()
        if absent:
            name = f"xputriage-{fit_on_line(absent[0], 40)}"
            yield Problem(source, f"{name} is not with it. Give the whole folder.", kind="damaged")
        if not self.runs:
            if any(process.header.round for process in self.processes):
                message = "The journal of `xputriage run` is not with it. Give the whole folder."
                yield Problem(source, message, kind="damaged")
        elif not self.runs[-1].get_last_event("end") or self.runs[-1].get_last_event("stop"):
            message = "The run was stopped. To go on, repeat the command with --resume."
            yield Problem(source, message, kind="unfinished")
        else:
            yield from self._check_last_round(self.runs[-1])

    def _list_absent_files(self) -> list[str]:
        journal_ids = {event.journal for event in self.list_events("opened")}
        journal_ids.update(self._crash_output)
        for process in self.processes:
            journal_ids |= {
                process.header.controller,
                process.get_last_event("collected").collection,
            }
        log_ids = {event.console for event in self.list_events("round")}
        absent = [f"{name}.jsonl" for name in sorted(journal_ids - {"", *self.journals})]
        return absent + [f"{name}.log" for name in sorted(log_ids - {"", *self.logs})]

    def _check_last_round(self, run: ParsedJournal) -> Iterator[Problem]:
        # Each round runs the whole command, so the last one says how the command ends.
        last_exit = run.get_last_event("exit")
        for aborted in run.list_events("aborted"):
            if aborted.round == last_exit.round:
                call = fit_on_line(aborted.call, 200)
                message = f"`{call}` ended before it ran a test. The command's output says why."
                yield Problem(run.source, message, kind="unexplained-failure")
        if last_exit.status and not self._list_failed_launches(last_exit.round):
            message = f"The command {describe_status(last_exit.status)}, which no test explains."
            yield Problem(run.source, message, kind="unexplained-failure")

    def _list_failed_launches(self, round_number: int) -> list[ParsedJournal]:
        """Return the processes whose own status can have given the command its status."""
        return [
            launch
            for launch in self.list_launches(round_number)
            if self.find_death(launch)
            or launch.get_last_event("raised")
            or launch.get_last_event("end").status not in (0, 5)
        ]

    def may_have_stopped_script(self) -> bool:
        """Return whether a failure that was not excused at the time can have ended a script."""
        if not self.runs or not self.runs[-1].get_last_event("exit").status:
            return False
        failed = self._list_failed_launches(self.runs[-1].get_last_event("exit").round)
        return bool(failed) and not any(map(self.is_command, failed))

    def is_command(self, process: ParsedJournal) -> bool:
        """Return whether this pytest is the whole command, so that nothing could follow it."""
        return self._get_exit(process).pid == process.header.pid and not process.header.embedded

    def find_warnings(self) -> Iterator[Problem]:
        """Yield a warning for each thing that could not be recorded or probed, or placed."""
        for run in self.runs:
            for event in run.list_events("host"):
                if event.other_lines:
                    line = fit_on_line(mask_text(event.other_lines[0]), 200)
                    message = (
                        f"As a process failed, the kernel logged this, maybe of another: {line}"
                    )
                    yield Problem(run.source, message)
                if event.file:
                    name = fit_on_line(event.file, 80)
                    yield Problem(run.source, f"The GPU's core dump is kept as {name}.")
        for process in self.processes:
            for limit in process.list_events("limit"):
                what = _LIMITS.get(limit.what)
                if what:
                    message = f"With this pytest and its plugins, the recorder cannot keep {what}."
                    yield Problem(self.processes[0].source, message)
        for probe in self.list_events("probe"):
            if probe.health == "unknown":
                message = f"No card could be probed, so the run went on. {probe.detail}"
                yield Problem(format_gpu_name(probe.host, probe.card), fit_on_line(message, 400))


def _get_gpu(process: ParsedJournal) -> tuple[str, str]:
    return process.header.host, process.get_last_event("collected").card


def _get_start(journal: ParsedJournal) -> tuple[int, float]:
    return journal.header.round, journal.header.time


def _make_timeout_failure(process: ParsedJournal, timeout: JournalEvent) -> Failure:
    """Word a timeout as pytest-timeout's signal method does."""
    message = f"Failed: Timeout (>{timeout.seconds}s) from pytest-timeout."
    traceback = f"{NATIVE_START}\n{timeout.stack}{message}"
    failure = process.make_failure(
        JournalEvent(
            message=message, traceback=traceback, output=timeout.output, seconds=timeout.seconds
        )
    )
    failure.crashed = True
    return failure
