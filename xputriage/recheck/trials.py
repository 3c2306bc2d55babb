"""The `Lab` that runs tests on this machine. Nothing in a report is trusted."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from xputriage.grouping.describe import make_empty_group
from xputriage.grouping.same_cause import is_same_cause
from xputriage.messages.tracebacks import DIED_IN_TEST
from xputriage.model.causes import Error, Failure, Group
from xputriage.model.ids import NodeId, list_dotted_suffixes, make_dotted
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.options import Options
from xputriage.pipeline import Setup, run_triage
from xputriage.projects.checkout import find_source
from xputriage.readers.journal.recording import describe_status
from xputriage.reproduce.commands import Commands
from xputriage.reproduce.runner import FileRunner
from xputriage.reproduce.shells import Invocation
from xputriage.rules import RuleSet
from xputriage.util.children import ChildExit, read_excerpt, run_child
from xputriage.util.files import read_text, write_text
from xputriage.util.text import fit_on_line

# JOINED experiments.interface: What every experiment rests on: run these tests, and judge them.

Result = Literal["same-cause", "another-cause", "passes-alone", "not-run"]


class Trial(NamedTuple):
    result: Result
    ending: ChildExit
    # The other cause, how the process died, or why nothing ran.
    reason: str = ""
    # The id and category of another cause, where it has them.
    other: tuple[str, str] | None = None
    # What the test raised.
    error: str = ""


class NotRunnable(Exception):
    """A test cannot be run again. The message says why."""


class UnhealthyDeviceError(Exception):
    """The device failed a probe, so no trial can be believed. The message says how."""


class TrialRunner(Protocol):
    def trial(self, group: Group, failures: Sequence[Failure]) -> Trial:
        """Run failures of one file in a fresh process, and compare them with the first's cause."""


# JOINED experiments.judging: Says whether tests that ran again failed with the cause that they had.


def _is_unexplained_death(failure: Failure) -> bool:
    """A report with no log says only that the process died, so any death is its like."""
    return failure.crashed and failure.evidence in failure.message


def judge_hang(ending: ChildExit, group: Group, failure: Failure) -> Trial:
    # A limit well below the time that the test was given shows nothing.
    limit = str(failure.facts.get("seconds", ""))
    given = max(failure.seconds, float(limit) if re.fullmatch(r"\d+(?:\.\d+)?", limit) else 0)
    same = group.category == "timeout" and ending.seconds >= 0.9 * given
    return Trial("same-cause" if same else "another-cause", ending, ending.describe())


def judge_death(
    printed: str,
    ending: ChildExit,
    group: Group,
    failure: Failure,
    rules: RuleSet,
    runner: FileRunner,
) -> Trial:
    """Judge a pytest that ended without writing its report."""
    if not runner.has_started(printed) and not ending.crashed:
        return Trial("not-run", ending, complaint(ending))
    trial = _judge_last_words(printed, ending, group, failure, rules)
    if trial.result != "same-cause" and ending.status is not None:
        # A journal adds how the process ended, and where it printed nothing that is the cause.
        witnessed = f"{printed}\nThe process {describe_status(ending.status)}."
        again = _judge_last_words(witnessed, ending, group, failure, rules)
        return again if again.result == "same-cause" else trial
    return trial


def _judge_last_words(
    printed: str, ending: ChildExit, group: Group, failure: Failure, rules: RuleSet
) -> Trial:
    now = rules.diagnose(DIED_IN_TEST, printed, failure.id, failure.suite, failure.device)
    title = now.description.title if now and now.evidence != DIED_IN_TEST else "a crash"
    reason = f"{title}; {ending.describe()}"
    error = now and make_empty_group(now.group_id, now.rule).error(
        DIED_IN_TEST, now.evidence, "", now.facts
    )
    # Who reported the death, xdist or we, is no part of its cause.
    before = group.get_errors(failure)[0]
    before = replace(before, message=DIED_IN_TEST) if failure.crashed else before
    if _is_unexplained_death(failure) or (error and is_same_cause(error, before)):
        return Trial("same-cause", ending, reason)
    other = (now.group_id, now.rule.category) if now else None
    return Trial("another-cause", ending, reason, other)


def judge(
    now: Report, ending: ChildExit, group: Group, failures: Sequence[Failure], runner: FileRunner
) -> Trial:
    """Compare the triage of a finished rerun with the failures that it ran again."""
    before = group.get_errors(failures[0])[0]
    causes = [error for g in now.groups for f in g.failures for error in g.get_errors(f)]
    if same := next((cause for cause in causes if is_same_cause(cause, before)), None):
        return Trial("same-cause", ending, error=_told(same))
    if any(f.crashed for f in now.failures()) and _is_unexplained_death(failures[0]):
        return Trial("same-cause", ending, causes[0].summary)
    totals = now.totals
    if ending.status in runner.NOTHING_RAN or not totals.total:
        return Trial("not-run", ending, causes[0].summary if causes else complaint(ending))
    if causes:
        other = causes[0]
        kind = other.cause, other.category
        return Trial("another-cause", ending, other.summary, kind, _told(other))
    if ending.status or now.problems:
        return Trial("another-cause", ending, f"no test failed, but {ending.describe()}")
    if totals.flaky:
        return Trial("another-cause", ending, "it passed only when the suite's settings retried it")
    if totals.passed < len(failures):
        return Trial("not-run", ending, "skipped, or marked as an expected failure, here")
    return Trial("passes-alone", ending)


def only(test: NodeId, now: Report) -> Report:
    """Leave the other tests out of a rerun's triage, whose paths may start elsewhere."""

    def is_it(other: NodeId) -> bool:
        shorter, longer = sorted((make_dotted(test.scope), make_dotted(other.scope)), key=len)
        return other.name == test.name and shorter in list_dotted_suffixes(longer)

    groups = (
        replace(g, failures=tuple(f for f in g.failures if is_it(f.test))) for g in now.groups
    )
    suites = (
        replace(s, tests={t.scope: {t.name: o} for t, o in s.results() if is_it(t)}, unnamed={})
        for s in now.suites
    )
    return Report(groups=tuple(g for g in groups if g.failures), suites=tuple(suites))


def _told(error: Error) -> str:
    return "\n".join(filter(None, (error.location, error.message, error.printed)))


def complaint(ending: ChildExit) -> str:
    lines = ending.output.splitlines() or [ending.describe()]
    return next((line for line in lines if re.search(r"\b(?:ERROR|error):", line)), lines[-1])


# JOINED experiments.local: The `Lab` that runs tests on this machine. Nothing in a report is trusted.

TEST_SECONDS = 600
_SECONDS_FOR_AN_EARLIER_TEST = 5
_PLUGIN_FOLDER = Path(__file__).with_name("plugin")
_XML, _LOG = "results/rerun.xml", "results/rerun.log"
_LONGEST_ID = 4000
_CLASSIFIED_BYTES = 64_000


def explain_not_runnable(failure: Failure, commands: Commands) -> str:
    if failure.suite_key in commands.runners or failure.suite_key not in commands.suites:
        return ""
    advice = " Run the command that `xputriage repro` prints." * bool(failure.reproduce)
    return f"'{fit_on_line(failure.id, 100)}' is no pytest test, and only those can be run here.{advice}"


def build_command(failures: Sequence[Failure], commands: Commands, root: Path) -> Invocation:
    """Return one command for failures of one file, or raise `NotRunnable`."""
    first = failures[0]
    for f in failures:
        is_text = f.id.isprintable() and len(f.id) <= _LONGEST_ID
        if reason := explain_not_runnable(f, commands):
            raise NotRunnable(reason)
        if f.test.is_placeholder or not is_text or f.suite_key not in commands.runners:
            raise NotRunnable(f"'{fit_on_line(f.id, 100)}' names no test.")
    call = commands.start(first.suite_key, first.test.file, first.environment)
    own = commands.own_arguments(first.suite_key, first.test)
    call = call._replace(arguments=call.arguments + own)
    select = commands.runners[first.suite_key].select
    words = [word for f in failures for word in select(f.test, call.folder)]
    # What counts is the path as pytest will read it, from its folder and up to any bracket.
    paths = (Path(call.folder, re.split(r"::|\[", word)[0]) for word in words)
    if not (words and all(find_source(root, str(path)) for path in paths)):
        raise NotRunnable(
            f"{fit_on_line(first.id, 100)} is in no file under {root}. "
            "Give --root the checkout of the project under test."
        )
    return call._replace(arguments=(*call.arguments, *words))


@dataclass(frozen=True)
class LocalTrialRunner:
    setup: Setup
    suites: Iterable[Suite]
    python: str
    seconds: float = TEST_SECONDS
    environment: Mapping[str, str] = field(default_factory=dict)

    def trial(self, group: Group, failures: Sequence[Failure]) -> Trial:
        call = build_command(failures, self.setup.commands(self.suites), self.setup.root)
        with _scratch() as scratch:
            ending = self._run(call, failures[0], scratch, self.seconds)
            return self._judged(group, failures, ending, scratch)

    def trial_after(self, group: Group, failure: Failure, earlier: Sequence[NodeId]) -> Trial:
        """Run `earlier` and then the failure in one process, and judge only the failure.

        An id that names just a file has it imported.
        """
        # A sample index would hold for the earlier tests too.
        switches = {k: v for k, v in failure.environment.items() if "INDEX" not in k}
        failure = replace(failure, environment=switches)
        call = build_command([failure], self.setup.commands(self.suites), self.setup.root)
        tests, folder = (*earlier, failure.test), self.setup.root / call.folder
        sources = {
            file: find_source(self.setup.root, file) for file in (test.file for test in tests)
        }
        paths = {file: os.path.realpath(path) for file, path in sources.items() if path}
        plan = [[paths[t.file], str(t).partition("::")[2]] for t in tests if t.file in paths]
        files = (f"./{os.path.relpath(self.setup.root / file, folder)}" for file in paths)
        with _scratch() as scratch:
            listed, running = scratch / "order.json", scratch / "order.running"
            write_text(listed, json.dumps(plan))
            search_path = filter(None, (os.environ.get("PYTHONPATH"), str(_PLUGIN_FOLDER)))
            variables = {"XPUTRIAGE_ORDER": str(listed), "PYTHONPATH": os.pathsep.join(search_path)}
            arguments = (*call.arguments[:-1], "-p", "xputriage_order", *files)
            call = Invocation(call.folder, call.environment | variables, arguments)
            seconds = self.seconds + _SECONDS_FOR_AN_EARLIER_TEST * len(earlier)
            ending = self._run(call, failure, scratch, seconds)
            if not running.exists() or read_text(running) != json.dumps(plan[-1]):
                reason = f"the test was not reached; {ending.describe()}: {complaint(ending)}"
                return Trial("not-run", ending, reason)
            return self._judged(group, [failure], ending, scratch, failure.test)

    def _runner(self, failure: Failure) -> FileRunner:
        return self.setup.commands(self.suites).runners[failure.suite_key]

    def _run(self, call: Invocation, first: Failure, scratch: Path, seconds: float) -> ChildExit:
        (scratch / _XML).parent.mkdir()
        reporting = self._runner(first).reporting(scratch / _XML, scratch, first.crashed)
        command = [self.python, *call.arguments, *reporting]
        variables = {**call.environment, **self.environment}
        return run_child(command, scratch / _LOG, seconds, variables, self.setup.root / call.folder)

    def _judged(
        self,
        group: Group,
        failures: Sequence[Failure],
        ending: ChildExit,
        scratch: Path,
        last: NodeId | None = None,
    ) -> Trial:
        options, first = self.setup.options, failures[0]
        runner = self._runner(first)
        if ending.status is None:
            return judge_hang(ending, group, first)
        if not (scratch / _XML).exists():
            printed = read_excerpt(scratch / _LOG, _CLASSIFIED_BYTES)
            return judge_death(printed, ending, group, first, self.setup.rules, runner)
        # No known list, baseline or history has a say in what a trial shows.
        plain = Options(rules=options.rules, projects=options.projects)
        now = run_triage([(scratch / _XML).parent], plain)
        if last:
            # An earlier test may have failed, which is not what is asked.
            now, ending = only(last, now), replace(ending, status=0)
        return judge(now, ending, group, failures, runner)


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
