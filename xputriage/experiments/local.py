"""The `Lab` that runs tests on this machine. Nothing in a report is trusted."""

import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xputriage.experiments.interface import NotRunnable, Trial
from xputriage.experiments.judging import judge, judge_death, judge_hang
from xputriage.model.causes import Failure, Group
from xputriage.model.results import Suite
from xputriage.pipeline import Setup, run_triage
from xputriage.projects.checkout import find_source
from xputriage.runners.commands import Commands
from xputriage.runners.shells import Invocation
from xputriage.settings import Options
from xputriage.support.children import excerpt, run_child
from xputriage.support.text import one_line

TEST_SECONDS = 600
_LONGEST_ID = 4000
_CLASSIFIED_BYTES = 64_000


def command_for(failures: Sequence[Failure], commands: Commands, root: Path) -> Invocation:
    """Return one command for failures of one file, or raise `NotRunnable`."""
    first = failures[0]
    for f in failures:
        is_text = f.id.isprintable() and len(f.id) <= _LONGEST_ID
        if f.test.is_placeholder or not is_text or f.suite_key not in commands.runners:
            raise NotRunnable(f"'{one_line(f.id, 100)}' names no test.")
    call = commands.start(first.suite_key, first.test.file, first.environment)
    select = commands.runners[first.suite_key].select
    words = [word for f in failures for word in select(f.test, call.folder)]
    # What counts is the path as pytest will read it, from its folder and up to any bracket.
    paths = (Path(call.folder, re.split(r"::|\[", word)[0]) for word in words)
    if not (words and all(find_source(root, str(path)) for path in paths)):
        raise NotRunnable(
            f"{one_line(first.id, 100)} is in no file under {root}. "
            "Give --root the checkout of the project under test."
        )
    return call._replace(arguments=(*call.arguments, *words))


@dataclass(frozen=True)
class LocalLab:
    setup: Setup
    suites: Iterable[Suite]
    python: str
    seconds: float = TEST_SECONDS
    environment: Mapping[str, str] = field(default_factory=dict)

    def trial(self, group: Group, failures: Sequence[Failure]) -> Trial:
        options, first = self.setup.options, failures[0]
        root, commands = (options.root or Path()).absolute(), self.setup.commands(self.suites)
        call = command_for(failures, commands, root)
        runner = commands.runners[first.suite_key]
        with tempfile.TemporaryDirectory(
            prefix="xputriage-", ignore_cleanup_errors=True
        ) as scratch:
            results = Path(scratch, "results")
            results.mkdir()
            xml, log = results / "rerun.xml", results / "rerun.log"
            reporting = runner.reporting(xml, Path(scratch), first.crashed)
            command = [self.python, *call.arguments, *reporting]
            variables = {**call.environment, **self.environment}
            ending = run_child(command, log, self.seconds, variables, root / call.folder)
            if ending.status is None:
                return judge_hang(ending, group, first)
            if not xml.exists():
                printed = excerpt(log, _CLASSIFIED_BYTES)
                return judge_death(printed, ending, group, first, self.setup.rules, runner)
            # No known list, baseline or history has a say in what a trial shows.
            now = run_triage([results], Options(rules=options.rules, projects=options.projects))
        return judge(now, ending, group, failures, runner)
