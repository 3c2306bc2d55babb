"""The `Lab` that runs tests on this machine. Nothing in a report is trusted."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from xputriage.experiments.interface import NotRunnable, Trial
from xputriage.experiments.judging import complaint, judge, judge_death, judge_hang, only
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.pipeline import Setup, run_triage
from xputriage.projects.checkout import find_source
from xputriage.runners.commands import Commands
from xputriage.runners.interface import FileRunner
from xputriage.runners.shells import Invocation
from xputriage.settings import Options
from xputriage.support.children import ChildExit, read_excerpt, run_child
from xputriage.support.files import read_text, write_text
from xputriage.support.text import fit_on_line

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
