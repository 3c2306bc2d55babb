"""Runs failed tests again in a fresh pytest, and judges whether they fail with the same cause.

`--rerun`, the `accuracy` probe and every search of `xputriage bisect` build on this. Nothing in a
report is trusted: a test's id must name a file under the root, and no shell is involved.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from xputriage.grouping.error_kinds import make_empty_group
from xputriage.grouping.same_cause import is_same_cause
from xputriage.messages.status_codes import describe_status
from xputriage.messages.tracebacks import DIED_IN_TEST
from xputriage.model.causes import Error, Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.matching import is_same_test
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.options import Options
from xputriage.pipeline import Setup, run_triage
from xputriage.projects.checkout import find_source
from xputriage.recorder.machine import GPU_VARIABLES
from xputriage.reproduce.commands import Commands
from xputriage.reproduce.runners import PytestRunner
from xputriage.reproduce.shells import Invocation
from xputriage.rules import RuleSet
from xputriage.util.children import ChildExit, read_excerpt, run_child
from xputriage.util.files import read_text, write_text
from xputriage.util.text import fit_on_line

TEST_SECONDS = 600
NOT_RUN_ADVICE = "Check that --python and --root are those of the run."
_SECONDS_PER_EARLIER_TEST = 5
_LAUNCHER = Path(__file__).with_name("plugin") / "xputriage_pytest.py"
# Paths in a trial's scratch folder.
_XML = "results/rerun.xml"
_LOG = "results/rerun.log"
_MAX_ID_LENGTH = 4000
_MAX_CRASH_OUTPUT_BYTES = 64_000

TrialResult = Literal["same-cause", "another-cause", "passes-alone", "not-run"]


class Trial(NamedTuple):
    """What one run of the failed tests showed."""

    result: TrialResult
    ending: ChildExit
    # The other cause, how the process died, or why nothing ran.
    reason: str = ""
    # The id and category of another cause, where it has them.
    other: tuple[str, str] | None = None
    # What the test raised.
    error: str = ""


class PytestCall(NamedTuple):
    """How a process of ours calls `pytest.main` to repeat a command on this machine."""

    folder: str
    # The same folder where the command is `python -m pytest`, and otherwise empty.
    first_on_path: str
    environment: tuple[tuple[str, str], ...]
    arguments: tuple[str, ...]


class NotRunnableError(Exception):
    """A test cannot be run again. The message says why."""


class UnhealthyDeviceError(Exception):
    """The device failed a probe, so no trial can be believed. The message says how."""


@dataclass(frozen=True)
class TrialRunner:
    """Runs trials on this machine."""

    setup: Setup
    suites: Iterable[Suite]
    python: str
    seconds: float = TEST_SECONDS
    environment: Mapping[str, str] = field(default_factory=dict)

    def run_trial(self, group: Group, failures: Sequence[Failure]) -> Trial:
        """Run failures of one file in a fresh process, and compare them with the first's cause."""
        command = build_command(failures, self.setup.make_commands(self.suites), self.setup.root)
        with make_scratch_folder() as scratch:
            ending = self._run_pytest(command, failures[0], scratch, self.seconds)
            return self._judge(group, failures, ending, scratch)

    def run_trial_after(self, group: Group, failure: Failure, earlier: Sequence[NodeId]) -> Trial:
        """Run `earlier` and then the failure in one process, and judge only the failure.

        An id that names just a file has it imported.
        """
        # A sample index would hold for the earlier tests too.
        failure = drop_sample_index(failure)
        root = self.setup.root
        command = build_command([failure], self.setup.make_commands(self.suites), root)
        tests = (*earlier, failure.test)
        rootdir = root / command.rootdir
        real_paths = _resolve_files(tests, rootdir)
        order = [
            [real_paths[test.file], str(test).partition("::")[2]]
            for test in tests
            if test.file in real_paths
        ]
        files = [
            f"./{os.path.relpath(rootdir / file, root / command.folder)}" for file in real_paths
        ]
        seconds = self.seconds + _SECONDS_PER_EARLIER_TEST * len(earlier)
        with make_scratch_folder() as scratch:
            order_file = scratch / "order.json"
            write_text(order_file, json.dumps(order))
            command = _add_order_plugin(command, order_file, files)
            ending = self._run_pytest(command, failure, scratch, seconds)
            running_file = order_file.with_suffix(".running")
            if not running_file.exists() or read_text(running_file) != json.dumps(order[-1]):
                details = f"{ending.describe()}: {_find_error_line(ending)}"
                return Trial("not-run", ending, f"the test was not reached; {details}")
            return self._judge(group, [failure], ending, scratch, only=failure.test)

    def trace_functions(self, failure: Failure) -> list[tuple[str, int]]:
        """Run a test under a profiler, and return the file and line of each function that ran.

        A profiler can change how a test ends, so this run is not judged.
        """
        command = build_command([failure], self.setup.make_commands(self.suites), self.setup.root)
        with make_scratch_folder() as scratch:
            file = scratch / "executed.json"
            command = command._replace(
                environment=command.environment | {"XPUTRIAGE_EXECUTED": str(file)},
                arguments=(*command.arguments, "-p", "xputriage_executed"),
            )
            self._run_pytest(command, failure, scratch, self.seconds)
            try:
                return msgspec.json.decode(file.read_bytes(), type=list[tuple[str, int]])
            except (OSError, msgspec.MsgspecError):
                return []

    def _get_file_runner(self, failure: Failure) -> PytestRunner:
        return self.setup.make_commands(self.suites).runners[failure.suite_key]

    def _run_pytest(
        self, command: Invocation, failure: Failure, scratch: Path, seconds: float
    ) -> ChildExit:
        xml = scratch / _XML
        xml.parent.mkdir()
        report_options = self._get_file_runner(failure).list_report_arguments(
            xml, scratch, failure.crashed
        )
        call = plan_pytest_call(command, self.setup.root, self.environment)
        return run_child(
            [self.python, str(_LAUNCHER), call.first_on_path, *call.arguments, *report_options],
            scratch / _LOG,
            seconds,
            dict(call.environment),
            Path(call.folder),
        )

    def _judge(
        self,
        group: Group,
        failures: Sequence[Failure],
        ending: ChildExit,
        scratch: Path,
        only: NodeId | None = None,
    ) -> Trial:
        first = failures[0]
        runner = self._get_file_runner(first)
        if ending.status is None:
            return _judge_hang(ending, group, first)
        if not (scratch / _XML).exists():
            output = read_excerpt(scratch / _LOG, _MAX_CRASH_OUTPUT_BYTES)
            if not runner.has_started(output) and not ending.crashed:
                return Trial("not-run", ending, _find_error_line(ending))
            return _judge_crash(output, ending, group, first, self.setup.rules)
        # No known list, baseline or history has a say in what a trial shows.
        options = Options(rules=self.setup.options.rules, projects=self.setup.options.projects)
        rerun = run_triage([(scratch / _XML).parent], options)
        if only:
            # An earlier test may have failed, which is not what is asked.
            rerun = _filter_report(rerun, only)
            ending = replace(ending, status=0)
        return _judge_report(rerun, ending, group, failures, runner)


@contextmanager
def make_scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder for the files of child processes."""
    with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def build_command(failures: Sequence[Failure], commands: Commands, root: Path) -> Invocation:
    """Return one command for failures of one file, or raise `NotRunnableError`."""
    for failure in failures:
        reason = explain_not_runnable(failure, commands)
        if reason:
            raise NotRunnableError(reason)
        is_text = failure.id.isprintable() and len(failure.id) <= _MAX_ID_LENGTH
        if failure.test.is_placeholder or not is_text or failure.suite_key not in commands.runners:
            raise NotRunnableError(f"'{fit_on_line(failure.id, 100)}' names no test.")

    first = failures[0]
    command = build_invocation_under(root, first, commands)
    test_options = commands.get_test_arguments(first.suite_key, first.test)
    runner = commands.runners[first.suite_key]
    selectors: list[str] = []
    for failure in failures:
        selectors += runner.select(failure.test, command.folder, command.rootdir)
    # What counts is the path as pytest will read it, from its folder and up to any bracket.
    paths = [Path(command.folder, re.split(r"::|\[", selector)[0]) for selector in selectors]
    if not (paths and all(find_source(root, str(path)) for path in paths)):
        raise NotRunnableError(
            f"{fit_on_line(first.id, 100)} is in no file under {root}. "
            "Give --root the checkout of the project under test."
        )
    return command._replace(arguments=(*command.arguments, *test_options, *selectors))


def build_invocation_under(root: Path, failure: Failure, commands: Commands) -> Invocation:
    """Return how to run a failure's test from `root`: the checkout's top, or pytest's rootdir."""
    suite = failure.suite_key
    file = failure.test.file
    recorded = commands.suites[suite].get_command(failure.test)
    if recorded and not find_source(root, str(Path(recorded.rootdir, file))):
        recorded = recorded.move_rootdir("")
    return commands.plan_invocation(suite, file, failure.environment, recorded)


def plan_pytest_call(command: Invocation, root: Path, overrides: Mapping[str, str]) -> PytestCall:
    """Fit a command to this machine. `overrides` are variables of ours, such as a card's mask."""
    folder = (root / command.folder).absolute()
    environment = dict(command.environment)
    if any(name in overrides or name in os.environ for name in GPU_VARIABLES):
        # The card was chosen here, and the run's variables could make that another one.
        for name in GPU_VARIABLES:
            environment.pop(name, None)
    if command.python_path:
        search_path = [str(folder / entry) for entry in command.python_path]
        search_path += filter(None, [os.environ.get("PYTHONPATH")])
        environment["PYTHONPATH"] = os.pathsep.join(search_path)
    environment.update(overrides)
    if command.program == "pytest":
        return PytestCall(str(folder), "", tuple(environment.items()), command.arguments)
    # The first two arguments are `-m pytest`.
    return PytestCall(str(folder), str(folder), tuple(environment.items()), command.arguments[2:])


def explain_not_runnable(failure: Failure, commands: Commands) -> str:
    """Return why a test cannot be run here if its suite is not pytest's, and otherwise ""."""
    if failure.suite_key in commands.runners or failure.suite_key not in commands.suites:
        return ""
    reason = f"'{fit_on_line(failure.id, 100)}' is no pytest test, and only those can be run here."
    if failure.reproduce:
        reason += " Run the command that `xputriage repro` prints."
    return reason


def drop_sample_index(failure: Failure) -> Failure:
    """Return the failure without the variable that limits an OpInfo test to one sample."""
    environment = {
        name: value for name, value in failure.environment.items() if "INDEX" not in name
    }
    return replace(failure, environment=environment)


def _resolve_files(tests: Iterable[NodeId], root: Path) -> dict[str, str]:
    """Return the real path of each of the tests' files that is under the root."""
    real_paths = {}
    for file in dict.fromkeys(test.file for test in tests):
        path = find_source(root, file)
        if path:
            real_paths[file] = os.path.realpath(path)
    return real_paths


def _add_order_plugin(command: Invocation, order_file: Path, files: Sequence[str]) -> Invocation:
    """Make a command for one test collect `files`, and run the tests that `order_file` lists."""
    environment = command.environment | {"XPUTRIAGE_ORDER": str(order_file)}
    arguments = (*command.arguments[:-1], "-p", "xputriage_order", *files)
    return command._replace(environment=environment, arguments=arguments)


def _judge_hang(ending: ChildExit, group: Group, failure: Failure) -> Trial:
    original_seconds = failure.seconds
    original_limit = str(failure.facts.get("seconds", ""))
    if re.fullmatch(r"\d+(?:\.\d+)?", original_limit):
        original_seconds = max(original_seconds, float(original_limit))
    # A limit well below the time that the test was given shows nothing.
    if group.category == "timeout" and ending.seconds >= 0.9 * original_seconds:
        return Trial("same-cause", ending, ending.describe())
    return Trial("another-cause", ending, ending.describe())


def _judge_crash(
    output: str, ending: ChildExit, group: Group, failure: Failure, rules: RuleSet
) -> Trial:
    """Judge a pytest that ended without writing its report."""
    trial = _judge_crash_output(output, ending, group, failure, rules)
    if trial.result != "same-cause" and ending.status is not None:
        # A journal adds how the process ended, and where it printed nothing that is the cause.
        output += f"\nThe process {describe_status(ending.status)}."
        as_journaled = _judge_crash_output(output, ending, group, failure, rules)
        if as_journaled.result == "same-cause":
            return as_journaled
    return trial


def _judge_crash_output(
    output: str, ending: ChildExit, group: Group, failure: Failure, rules: RuleSet
) -> Trial:
    diagnosis = rules.diagnose(DIED_IN_TEST, output, failure.id, failure.suite, failure.device)
    title = "a crash"
    if diagnosis and diagnosis.evidence != DIED_IN_TEST:
        title = diagnosis.description.title
    reason = f"{title}; {ending.describe()}"
    if _is_unexplained_crash(failure):
        return Trial("same-cause", ending, reason)
    if not diagnosis:
        return Trial("another-cause", ending, reason)

    original = group.get_errors(failure)[0]
    if failure.crashed:
        # Who reported the crash, xdist or we, is no part of its cause.
        original = replace(original, message=DIED_IN_TEST)
    new_group = make_empty_group(diagnosis.group_id, diagnosis.rule)
    error = new_group.make_error(DIED_IN_TEST, diagnosis.evidence, "", diagnosis.facts)
    if is_same_cause(error, original):
        return Trial("same-cause", ending, reason)
    return Trial("another-cause", ending, reason, (diagnosis.group_id, diagnosis.rule.category))


def _is_unexplained_crash(failure: Failure) -> bool:
    """Return whether the report says only that the process died, so that any crash repeats it."""
    return failure.crashed and failure.evidence in failure.message


def _judge_report(
    rerun: Report,
    ending: ChildExit,
    group: Group,
    failures: Sequence[Failure],
    runner: PytestRunner,
) -> Trial:
    """Compare the triage of a finished rerun with the failures that it ran again."""
    original = group.get_errors(failures[0])[0]
    errors = _list_errors(rerun)
    for error in errors:
        if is_same_cause(error, original):
            return Trial("same-cause", ending, error=_format_error(error))
    has_crashed = any(failure.crashed for failure in rerun.failures())
    if has_crashed and _is_unexplained_crash(failures[0]):
        return Trial("same-cause", ending, errors[0].summary)

    totals = rerun.totals
    if ending.status in runner.NOTHING_RAN or not totals.total:
        if errors:
            return Trial("not-run", ending, errors[0].summary)
        return Trial("not-run", ending, _find_error_line(ending))
    if errors:
        error = errors[0]
        other = (error.cause, error.category)
        return Trial("another-cause", ending, error.summary, other, _format_error(error))
    # A run in which every test was skipped has a problem that says so, but nothing went wrong.
    is_all_skipped = not totals.passed and all(p.kind == "skipped-tests" for p in rerun.problems)
    if ending.status or (rerun.problems and not is_all_skipped):
        return Trial("another-cause", ending, f"no test failed, but {ending.describe()}")
    if totals.flaky:
        return Trial("another-cause", ending, "it passed only when the suite's settings retried it")
    if totals.passed < len(failures):
        return Trial("not-run", ending, "skipped, or marked as an expected failure, here")
    return Trial("passes-alone", ending)


def _filter_report(rerun: Report, test: NodeId) -> Report:
    """Leave the other tests out of a rerun's triage, whose paths may start elsewhere."""
    groups = []
    for group in rerun.groups:
        failures = tuple(f for f in group.failures if is_same_test(f.test, test))
        if failures:
            groups.append(replace(group, failures=failures))
    suites = []
    for suite in rerun.suites:
        outcomes = {
            candidate.scope: {candidate.name: outcome}
            for candidate, outcome in suite.results()
            if is_same_test(candidate, test)
        }
        suites.append(replace(suite, tests=outcomes, unnamed={}))
    return Report(groups=tuple(groups), suites=tuple(suites))


def _list_errors(report: Report) -> list[Error]:
    errors: list[Error] = []
    for group in report.groups:
        for failure in group.failures:
            errors += group.get_errors(failure)
    return errors


def _format_error(error: Error) -> str:
    return "\n".join(filter(None, (error.location, error.message, error.printed)))


def _find_error_line(ending: ChildExit) -> str:
    """Return the line of a process's output that best says why no test ran."""
    lines = ending.output.splitlines() or [ending.describe()]
    for line in lines:
        if re.search(r"\b(?:ERROR|error):", line):
            return line
    return lines[-1]
