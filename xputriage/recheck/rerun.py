"""Runs a test of each group again in a fresh process, and says whether its cause returns."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.experiments.command import NotRunnable, command_for, device_mask
from xputriage.experiments.judging import Run, is_death, judge, judge_death, judge_hang, summary
from xputriage.model.causes import Failure, Group
from xputriage.model.recheck import Recheck
from xputriage.model.report import Report
from xputriage.pipeline import run_triage
from xputriage.projects.conventions import PLAIN, load_projects
from xputriage.recheck.attempt import Bench
from xputriage.recheck.device_kinds import same_kind
from xputriage.recheck.request import Request, Target
from xputriage.rules import RuleSet
from xputriage.runners.shells import Invocation
from xputriage.settings import Options
from xputriage.support.children import excerpt, run_child

TEST_SECONDS = 600
_MOST_FOLLOWERS = 50
_CLASSIFIED_BYTES = 64_000


def _selections(group: Group) -> list[list[Failure]]:
    """The group's example alone; then the tests that follow one lost device, without its cause."""
    example = group.example
    selections = [] if example.follows else [[example]]
    if followers := [f for f in group.unexcused or group.failures if f.follows]:

        def place(failure: Failure) -> tuple[object, ...]:
            return failure.follows, failure.suite_key, failure.id.partition("::")[0]

        together = [f for f in followers if place(f) == place(followers[0])]
        selections.append(together[:_MOST_FOLLOWERS])
    return selections


class Rerunner:
    def __init__(
        self, report: Report, request: Request, options: Options, bench: Bench, rules: RuleSet
    ) -> None:
        self._request, self._bench, self._rules = request, bench, rules
        self._root = (options.root or Path()).absolute()
        self._projects = load_projects(options.projects)
        self._project_names = {suite.key: suite.project for suite in report.suites}
        # No known list, baseline or history has a say in what a rerun shows.
        self._options = Options(rules=options.rules, projects=options.projects)

    def rerun(self, group: Group) -> list[Recheck]:
        return [self._recheck(group, failures) for failures in _selections(group)]

    def _recheck(self, group: Group, failures: Sequence[Failure]) -> Recheck:
        name = self._project_names.get(failures[0].suite_key, PLAIN)
        try:
            call = command_for(
                failures, self._projects.get(name, self._projects[PLAIN]), self._root
            )
            call = call._replace(environment=call.environment | device_mask(self._request.target))
        except NotRunnable as reason:
            return Recheck("rerun", group.id, "", "unavailable", f"Not run: {reason}")
        runs = [self._run(call, group, failures)]
        while len(runs) < self._request.reruns and runs[0].result != "not-run":
            runs.append(self._run(call, group, failures))
        recheck = summary(group, failures, runs)
        if recheck.execution == "nothing":
            return recheck
        device, kind = self._device()
        same = same_kind(kind, (failure.device for failure in failures))
        return replace(recheck, device=device, same_device=same)

    def _device(self) -> tuple[str, str]:
        """Return what the tests had to run on: as it is shown, and as it is compared."""
        target = self._request.target
        # The default target says nothing of where the tests run, so take the GPU that there is.
        seen = self._bench.run("torch_device", Target("") if target == Target() else target)
        if seen.device:
            return seen.device, seen.device
        if target == Target() and seen.notes.keys() >= {"torch", "missing"}:
            return "a host where PyTorch sees no GPU", "cpu"
        return "an unknown device", ""

    def _run(self, call: Invocation, group: Group, failures: Sequence[Failure]) -> Run:
        scratch = self._bench.new_folder()
        results = scratch / "results"
        results.mkdir()
        xml, log = results / "rerun.xml", results / "rerun.log"
        reporting = ["--verbosity=1", f"--junitxml={xml}", "-o", f"cache_dir={scratch}"]
        if is_death(failures[0].message):
            # What pytest has captured dies with it.
            reporting.append("--capture=no")
        ending = run_child(
            [self._bench.python, *call.arguments, *reporting],
            log,
            self._request.seconds or TEST_SECONDS,
            call.environment,
            self._root / call.folder,
        )
        if ending.status is None:
            return judge_hang(ending, group, failures[0])
        if not xml.exists():
            printed = excerpt(log, _CLASSIFIED_BYTES)
            return judge_death(printed, ending, group, failures[0], self._rules)
        return judge(run_triage([results], self._options), ending, group, failures)
