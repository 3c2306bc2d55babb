"""The files of one run, and what they say together of how each process ended."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from xputriage.messages.tracebacks import DIED_IN_TEST, DIED_OUTSIDE_TESTS, NATIVE_START
from xputriage.model.causes import Failure
from xputriage.model.problems import Problem
from xputriage.readers.journal.records import Console, Facts, Journal, LastWords, Part
from xputriage.util.text import fit_on_line

_LIMITS = {
    "output": "a dying test's standard output",
    "status": "a dead worker's signal or exit status",
    "timeout": "timeouts by the thread method",
}
# By Linux's numbers, since the journal may be read on another system.
_SIGNALS = {
    1: "SIGHUP",
    2: "SIGINT",
    3: "SIGQUIT",
    4: "SIGILL",
    5: "SIGTRAP",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    9: "SIGKILL",
    11: "SIGSEGV",
    13: "SIGPIPE",
    15: "SIGTERM",
}


class Death(NamedTuple):
    failure: Failure
    time: float
    # It left a plain exit status, and no stack.
    is_exit: bool
    # pytest-rerunfailures gave the test another attempt.
    is_rerun: bool


def describe_status(status: int) -> str:
    if status < 0:
        return f"was killed by {_SIGNALS.get(-status, f'signal {-status}')}"
    # Windows reports a crash as a status such as 0xc0000005.
    return f"exited with status {status:{'#x' if status > 255 else 'd'}}"


def name_card(host: str, card: str) -> str:
    return fit_on_line(f"{card or 'the first card'} on {host or 'this host'}", 200)


def split_runs(parts: Sequence[Part]) -> list["Recording"]:
    """The files of several runs can share a folder, as merged artifacts do."""
    journals = [part for part in parts if isinstance(part, Journal)]
    collections = [each for each in journals if each.header["role"] == "collection"]
    runs: dict[str, list[Part]] = defaultdict(list)
    owners = {}
    for journal in journals:
        if journal.header["role"] != "collection":
            run = journal.header["run"]
            runs[run].append(journal)
            owners[journal.header["id"]] = run
            owners.update((record["console"], run) for record in journal.all("round"))
    for part in parts:
        if not isinstance(part, Journal):
            owner = part.id if isinstance(part, Console) else part.journal
            runs[owners.get(owner, "")].append(part)
    return [Recording([*own, *collections]) for own in runs.values()] or [Recording(parts)]


class Recording:
    def __init__(self, parts: Iterable[Part]) -> None:
        self.consoles: dict[str, Console] = {}
        self._words: dict[str, dict[str, str]] = defaultdict(dict)
        self.journals: dict[str, Journal] = {}
        for part in parts:
            if isinstance(part, LastWords):
                self._words[part.journal][part.stream] = part.text
            elif isinstance(part, Console):
                self.consoles[part.id] = part
            else:
                self.journals.setdefault(part.header["id"], part)
        ordered = sorted(
            self.journals.values(), key=lambda j: (j.header["round"], j.header["time"])
        )
        # One for each time that `xputriage run` was started on this folder.
        self.runs = [j for j in ordered if j.header["role"] == "run"]
        self.processes = [j for j in ordered if j.header["role"] not in ("run", "collection")]

    @cached_property
    def sessions(self) -> dict[str, list[Journal]]:
        """A session is one call of pytest, with its workers and its later rounds."""
        sessions = defaultdict(list)
        for process in self.processes:
            sessions[process.header["session"] or process.header["id"]].append(process)
        return dict(sessions)

    def list_events(self, event: str) -> list[Facts]:
        """Return the records of `xputriage run` itself."""
        return [record for run in self.runs for record in run.all(event)]

    def list_launches(self, round_number: int) -> list[Journal]:
        """Return a round's serial processes and controllers, in the order of their starts."""
        started = (each for each in self.processes if each.header["round"] == round_number)
        return [each for each in started if each.header["role"] != "worker"]

    @cached_property
    def _exits(self) -> dict[int, Facts]:
        """The rounds in which the command ended by itself."""
        return {record["round"]: record for record in self.list_events("exit")}

    @cached_property
    def _last_of_process(self) -> dict[tuple[int, int], Journal]:
        return {(each.header["round"], each.header["pid"]): each for each in self.processes}

    @cached_property
    def _stops(self) -> dict[int, float]:
        return {record["round"]: record["time"] for record in self.list_events("stop")}

    @cached_property
    def sick_cards(self) -> list[Facts]:
        return [record for record in self.list_events("probe") if record["health"] == "sick"]

    def sick_card(self, process: Journal, time: float) -> str:
        """Name the process's card, if it had turned sick by the time of a failure."""
        where = process.header["host"], process.last("collected")["card"]
        for record in self.sick_cards:
            is_within = time >= record["since"] and process.header["round"] <= record["round"]
            if is_within and (record["host"], record["card"]) == where:
                return name_card(*where)
        return ""

    def death(self, process: Journal) -> Death | None:
        """Return None if the process ended well, or was only stopped."""
        header, words = process.header, self._words.get(process.header["id"], {})
        controller = self.journals.get(header["controller"])
        seen, is_rerun = self._seen_ending(process, controller)
        status, timeout = seen["status"], process.last("timeout")
        if end := process.last("end"):
            if not self._died_after_session(process, status):
                return None
            words = {"stack": words.get("stack", "")}
        in_test = not end and process.outcomes[-1:] == [None]
        if timeout and in_test and timeout["attempt"] == len(process.tests) - 1:
            return Death(
                _timed_out(process, timeout), seen["time"] or timeout["time"], False, is_rerun
            )
        if not seen and not words.get("stack") and self._was_stopped(process, controller):
            return None
        printed = [words.get(stream, "") for stream in ("stdout", "stderr", "stack")]
        printed.append("" if status is None else f"The process {describe_status(status)}.")
        failure = Failure(
            source=process.source,
            message=DIED_IN_TEST if in_test else DIED_OUTSIDE_TESTS,
            output=process.budget.keep_output("\n".join(filter(None, printed))),
            crashed=in_test,
        )
        is_exit = not words.get("stack") and 0 <= (status or 0) <= 255
        time = seen["time"] or self._exits.get(header["round"], Facts())["time"]
        return Death(failure, time, is_exit, is_rerun)

    def _died_after_session(self, process: Journal, status: int | None) -> bool:
        """Drivers crash while they unload, too."""
        header = process.header
        if header["role"] == "worker":
            return False
        if status is not None:
            return not 0 <= status <= 255
        is_unfinished = bool(process.last("exiting")) and not process.last("exited")
        return is_unfinished and header["round"] in self._exits

    def _seen_ending(self, process: Journal, controller: Journal | None) -> tuple[Facts, bool]:
        """Return what the process's parent saw of its end, and whether its test ran again."""
        header = process.header
        if controller is None:
            ended = self._exits.get(header["round"], Facts())
            # A script can call `pytest.main` several times, and only the last call saw its end.
            is_last = self._last_of_process[header["round"], header["pid"]] is process
            return ended if ended and ended["pid"] == header["pid"] and is_last else Facts(), False
        died = next((r for r in controller.all("died") if r["worker"] == header["worker"]), Facts())
        if died["time"] >= self._stops.get(header["round"], float("inf")):
            return Facts(), False
        return died, any(r["worker"] == header["worker"] for r in controller.all("rerun"))

    def _was_stopped(self, process: Journal, controller: Journal | None) -> bool:
        if self.runs and process.header["round"] and process.header["round"] not in self._exits:
            return True
        # A controller that is interrupted kills its workers, and `run` ends those of a dead one.
        return controller is not None and bool(controller.last("end") or process.header["round"])

    def problems(self) -> Iterator[Problem]:
        """Yield what concerns the whole folder."""
        for record in self.sick_cards:
            card = name_card(record["host"], record["card"])
            message = f"The card is sick. {fit_on_line(record['detail'], 400)}"
            yield Problem(card, message, kind="sick-card")
        wanted = {record["journal"] for record in self.list_events("opened")} | self._words.keys()
        wanted.update(process.header["controller"] for process in self.processes)
        wanted.update(process.last("collected")["collection"] for process in self.processes)
        absent = [f"{each}.jsonl" for each in sorted(wanted - {"", *self.journals})]
        consoles = {record["console"] for record in self.list_events("round")}
        absent += [f"{each}.log" for each in sorted(consoles - {"", *self.consoles})]
        source = next(iter([*self.runs[-1:], *self.journals.values()]), None)
        name = source.source if source else "journal"
        if absent:
            message = (
                f"xputriage-{fit_on_line(absent[0], 40)} is not with it. Give the whole folder."
            )
            yield Problem(name, message, kind="damaged")
        if not self.runs:
            if any(process.header["round"] for process in self.processes):
                message = "The journal of `xputriage run` is not with it. Give the whole folder."
                yield Problem(name, message, kind="damaged")
        elif not self.runs[-1].last("end") or self.runs[-1].last("stop"):
            message = "The run was stopped. To go on, repeat the command with --resume."
            yield Problem(name, message, kind="unfinished")
        else:
            yield from self._check_last_round(name)

    def _check_last_round(self, name: str) -> Iterator[Problem]:
        """Each round runs the whole command, so the last one says how the command ends."""
        last = self.runs[-1].last("exit")
        for record in self.runs[-1].all("aborted"):
            if record["round"] == last["round"]:
                call = fit_on_line(record["call"], 200)
                message = f"`{call}` ended before it ran a test. The command's output says why."
                yield Problem(name, message, kind="unexplained-failure")
        if last["status"] and not self._list_failed_launches(last):
            message = f"The command {describe_status(last['status'])}, which no test explains."
            yield Problem(name, message, kind="unexplained-failure")

    def _list_failed_launches(self, ended: Facts) -> list[Journal]:
        """Return the processes whose own status can have given the command its status."""
        failed = []
        for process in self.list_launches(ended["round"]):
            status = process.last("end")["status"]
            if self.death(process) or process.last("raised") or status not in (0, 5):
                failed.append(process)
        return failed

    def may_have_stopped_script(self) -> bool:
        """Whether a failure that was not excused at the time can have ended a script early."""
        last = self.runs[-1].last("exit") if self.runs else Facts()
        failed = self._list_failed_launches(last) if last["status"] else []
        return bool(failed) and not any(self.is_command(process) for process in failed)

    def is_command(self, process: Journal) -> bool:
        """Whether nothing of the command could follow this pytest."""
        ended = self._exits.get(process.header["round"], Facts())
        return ended["pid"] == process.header["pid"] and not process.header["embedded"]

    def warnings(self) -> Iterator[Problem]:
        for process in self.processes:
            for what in filter(None, (_LIMITS.get(r["what"]) for r in process.all("limit"))):
                message = f"With this pytest and its plugins, the recorder cannot keep {what}."
                yield Problem(self.processes[0].source, message)
        for record in self.list_events("probe"):
            if record["health"] == "unknown":
                message = f"No card could be probed, so the run went on. {record['detail']}"
                yield Problem(name_card(record["host"], record["card"]), fit_on_line(message, 400))


def _timed_out(process: Journal, timeout: Facts) -> Failure:
    """Word it as pytest-timeout's signal method does."""
    message = f"Failed: Timeout (>{timeout['seconds']}s) from pytest-timeout."
    traceback = f"{NATIVE_START}\n{timeout['stack']}{message}"
    failure = process.failure(Facts(timeout, message=message, traceback=traceback))
    return replace(failure, crashed=True)
