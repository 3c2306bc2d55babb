"""The `layers` check: which switch makes a failure go, and so which layer does it need?

An arm is the runs of one test with one set of variables. Each switch's arm is compared with a
control arm, which lacks only the switch.
"""

import math
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from xputriage.model.causes import Fact, Group
from xputriage.model.report import Recheck, Report
from xputriage.pipeline import Setup
from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.layers_switches import (
    Switch,
    explain_ignored,
    fill_in_overloads,
    inspect_system,
    load_switches,
)
from xputriage.recheck.request import Request, make_device_mask
from xputriage.recheck.rerun import add_device
from xputriage.recheck.trials import (
    NOT_RUN_ADVICE,
    TEST_SECONDS,
    NotRunnableError,
    Trial,
    TrialRunner,
    build_command,
    make_scratch_folder,
    plan_pytest_call,
)
from xputriage.reproduce.shells import Invocation, format_command, get_default_shell
from xputriage.util.text import fit_on_line, format_count

# No run of a cause's test starts later than this.
SECONDS_PER_CAUSE = 30 * 60
# A switch is believed once luck would give its result this rarely. It is low because several
# switches are tried. A steady failure gets there with `_USUAL_REPEATS` runs in each arm.
_MAX_CHANCE = 0.005
_USUAL_REPEATS = 5
_MAX_REPEATS = 20
# Where the user asks for fewer repeats, this many will do for a failure in every run.
_MIN_REPEATS = 3
# More switches than this, left out for one reason, are named only in the facts.
_MAX_NAMED = 2
# What each part of torch.compile writes under TORCH_TRACE as it starts. That outlives a crash.
_TRACE_SIGNS = {
    "dynamo": re.compile(rb'\] \{"dynamo_start"'),
    "aot-autograd": re.compile(rb'"name": "create_aot_dispatcher_function"'),
    "inductor": re.compile(rb"_inductor[/\\]compile_fx\.py:\d+\] "),
}
# torch.compile puts this in front of an error in its back end.
_BACKEND_NAME = re.compile(r"backend='\w+' raised")

# What became of the failure under a switch.
_Effect = Literal["goes", "may-go", "stays", "other-error", "skipped", "no-effect", "no-time"]
_EFFECT_PHRASES: dict[_Effect, str] = {
    "stays": "It still fails with",
    "other-error": "It fails in another way with",
    "skipped": "It is skipped or does not run with",
    "no-effect": "The test overrides or ignores",
    "no-time": "The time ran out before",
}


@dataclass
class _Arm:
    variables: Mapping[str, str]
    keeps_caches: bool
    trials: list[Trial] = field(default_factory=list)
    # The compilers that its runs were seen to use.
    uses: set[str] = field(default_factory=set)

    @property
    def failed(self) -> int:
        return sum(trial.result == "same-cause" for trial in self.trials)


class _Comparison(NamedTuple):
    switch: Switch
    effect: _Effect
    switched: _Arm
    control: _Arm


class _Experiment:
    """Runs the arms of one test, within the time limit."""

    def __init__(
        self, runner: TrialRunner, group: Group, repeats: int, announce: Callable[[str], object]
    ) -> None:
        self._runner = runner
        self._group = group
        # 0 means as many as it takes.
        self._repeats = repeats
        self._announce = announce
        self._deadline = time.monotonic() + SECONDS_PER_CAUSE
        self._arms: dict[object, _Arm] = {}

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def get_arm(self, variables: Mapping[str, str], keeps_caches: bool) -> _Arm:
        """Return an arm with the runs that it has had, so that switches share their control."""
        key = (frozenset(variables.items()), keeps_caches)
        return self._arms.setdefault(key, _Arm(variables, keeps_caches))

    def reproduce(self) -> _Arm:
        """Run the test with empty caches and with the machine's, and return the arm that fails.

        If neither does, return the first.
        """
        arms = [self.get_arm({}, keeps_caches=False), self.get_arm({}, keeps_caches=True)]
        for _ in range(self._repeats or _USUAL_REPEATS):
            for arm in arms:
                if arms[0].trials and not self.has_time:
                    return arms[0]
                trial = self._run(arm)
                if trial.result == "not-run":
                    raise NotRunnableError(f"{fit_on_line(trial.reason, 200).rstrip('.')}.")
                if arm.failed:
                    return arm
        return arms[0]

    def compare(self, switch: Switch) -> _Comparison:
        """Run a switch's arm and its control in turn, until the switch's effect is known."""
        switched = self.get_arm(switch.both | switch.variables, switch.tests_caches)
        control = self.get_arm(switch.both, switch.tests_caches)
        return _Comparison(switch, self._find_effect(switch, switched, control), switched, control)

    def _find_effect(self, switch: Switch, switched: _Arm, control: _Arm) -> _Effect:
        for repeat in range(1, (self._repeats or _MAX_REPEATS) + 1):
            if not self.has_time:
                break
            trial = self._run(switched)
            if switch.avoids in switched.uses:
                return "no-effect"
            if trial.result == "same-cause" or _has_error_of(control, trial):
                return "stays"
            if trial.result == "another-cause":
                return "other-error"
            if trial.result == "not-run":
                return "skipped"
            # The control runs last, so a failure that has ceased by itself shows.
            if len(control.trials) < repeat and self.has_time:
                self._run(control)
            if not self._repeats and _compute_chance(switched, control) <= _MAX_CHANCE:
                return "goes"
        if not switched.trials:
            return "no-time"
        is_steady = control.failed == len(control.trials) >= self._repeats >= _MIN_REPEATS
        if _compute_chance(switched, control) <= _MAX_CHANCE:
            return "goes"
        if is_steady and len(switched.trials) == self._repeats:
            return "goes"
        return "may-go"

    def _run(self, arm: _Arm) -> Trial:
        example = self._group.example
        label = " ".join(f"{name}={value}" for name, value in arm.variables.items()) or "no switch"
        if arm.keeps_caches:
            label += " and this machine's caches"
        name = fit_on_line(example.test.name, 60)
        self._announce(f"layers: {name} with {label}, run {len(arm.trials) + 1}")
        with make_scratch_folder() as scratch:
            environment = {**self._runner.environment, "TORCH_TRACE": str(scratch / "trace")}
            if not arm.keeps_caches:
                environment.update(
                    TORCHINDUCTOR_CACHE_DIR=str(scratch / "inductor"),
                    TRITON_CACHE_DIR=str(scratch / "triton"),
                    SYCL_CACHE_PERSISTENT="0",
                    NEO_CACHE_PERSISTENT="0",
                )
            runner = replace(self._runner, environment=environment | dict(arm.variables))
            trial = runner.run_trial(self._group, [example])
            arm.uses |= _find_compilers(scratch)
        arm.trials.append(trial)
        return trial


def _has_error_of(control: _Arm, trial: Trial) -> bool:
    """Return whether a run raised what the control did, but for the name of the back end."""
    errors = {
        _BACKEND_NAME.sub("", failed.error)
        for failed in control.trials
        if failed.result == "same-cause" and failed.error
    }
    return _BACKEND_NAME.sub("", trial.error) in errors


def _find_compilers(scratch: Path) -> set[str]:
    """Return the compilers that left their traces in a run's folder."""
    uses = set()
    for file in scratch.glob("trace/*.log"):
        trace = file.read_bytes()
        uses |= {name for name, sign in _TRACE_SIGNS.items() if sign.search(trace)}
    if any(scratch.glob("triton/*/*.ttir")):
        uses.add("triton")
    return uses


def _compute_chance(switched: _Arm, control: _Arm) -> float:
    """Return how often luck alone would put every failure in the control: Fisher's exact test."""
    all_runs = len(control.trials) + len(switched.trials)
    return math.comb(len(control.trials), control.failed) / math.comb(all_runs, control.failed)


def check_layers(
    report: Report,
    group: Group,
    request: Request,
    setup: Setup,
    probe_runner: ProbeRunner,
    announce: Callable[[str], object],
) -> Iterator[Recheck]:
    """Yield one result: what the switches that suit a cause do to its example."""
    try:
        recheck = _try_switches(report, group, request, setup, announce)
    except NotRunnableError as reason:
        detail = f"Not run: {reason}"
        yield Recheck("layers", group.id, "", "unavailable", detail, advice=NOT_RUN_ADVICE)
        return
    yield add_device(recheck, [group.example], probe_runner, request.target)


def _try_switches(
    report: Report, group: Group, request: Request, setup: Setup, announce: Callable[[str], object]
) -> Recheck:
    example = group.example
    mask = make_device_mask(request.target)
    command = build_command([example], setup.make_commands(report.suites), setup.root)
    seconds = request.seconds or TEST_SECONDS
    runner = TrialRunner(setup, report.suites, request.python, seconds, mask)
    experiment = _Experiment(runner, group, request.reruns, announce)
    failing = experiment.reproduce()
    recheck = Recheck(
        "layers",
        group.id,
        "",
        "inconclusive",
        fit_on_line(example.id, 150),
        execution="ran",
        facts={"test": example.id},
        tests=(example.id,),
    )
    if not failing.failed:
        return _add_no_failure(recheck, [failing, experiment.get_arm({}, keeps_caches=True)])

    category = example.category or group.category
    switches = [
        switch
        for switch in load_switches()
        if (category in switch.categories or not switch.categories)
        and (failing.keeps_caches or not switch.tests_caches)
    ]
    announce("layers: which switches this system reads")
    call = plan_pytest_call(command, setup.root, mask)
    system = inspect_system(request.python, call, example.signature.operator, switches)
    uses = set(failing.uses)
    if failing.keeps_caches:
        # A hit in a cache hides the compilers behind it.
        uses |= experiment.get_arm({}, keeps_caches=False).uses
    if example.kernels:
        uses.add("triton")

    comparisons: list[_Comparison] = []
    left_out = defaultdict(list)
    for template in switches:
        switch = fill_in_overloads(template, system)
        reason = explain_ignored(switch, system, uses)
        if reason:
            left_out[reason].append(str(switch))
            continue
        comparisons.append(experiment.compare(switch))
        if comparisons[-1].effect in ("goes", "may-go"):
            break
    recheck = _add_finding(recheck, failing, comparisons, command, setup)
    return _add_other_switches(recheck, comparisons, left_out)


def _add_no_failure(recheck: Recheck, arms: Sequence[_Arm]) -> Recheck:
    trials = [trial for arm in arms for trial in arm.trials]
    runs = format_count(len(trials), "run")
    detail = f"{recheck.detail} did not fail with this cause in {runs}, so no switch was tried."
    others = [trial.reason for trial in trials if trial.result == "another-cause"]
    if others:
        return replace(recheck, detail=f"{detail} Instead: {fit_on_line(others[0], 160)}")
    advice = "Try more runs with --rerun, or look for an earlier test: `xputriage bisect order`."
    return replace(recheck, detail=detail, advice=advice)


def _add_finding(
    recheck: Recheck,
    failing: _Arm,
    comparisons: Sequence[_Comparison],
    command: Invocation,
    setup: Setup,
) -> Recheck:
    """Say which switch made the failure go and what that shows, or that none did."""
    stayed = {each.switch.id: each.switch for each in comparisons if each.effect == "stays"}
    if not comparisons:
        detail = f"{recheck.detail} fails here too, but no switch applies to it."
        return replace(recheck, detail=detail)
    switch, effect, switched, control = comparisons[-1]
    if effect not in ("goes", "may-go"):
        detail = f"{recheck.detail} fails here too, and no switch made it pass."
        advice = " ".join(other.stays for other in stayed.values() if other.stays)
        return replace(recheck, detail=detail, advice=advice)

    detail = (
        f"{recheck.detail} passed {format_count(len(switched.trials), 'time')} with {switch}, "
        f"and without it failed in {control.failed} of {format_count(len(control.trials), 'run')}."
    )
    chance = _compute_chance(switched, control)
    facts: dict[str, Fact] = {
        **recheck.facts,
        "runs": len(control.trials),
        "same_cause": control.failed,
        "switch_runs": len(switched.trials),
        "chance": float(f"{chance:.2g}"),
    }
    if effect == "may-go":
        advice = "Give --rerun more repeats, or run both by hand."
        return replace(
            recheck, detail=f"{detail} That could be chance.", advice=advice, facts=facts
        )

    layer = switch.layer
    if switch.after in stayed:
        layer = switch.layer_after
    facts.update(switch=str(switch), layer=layer, source=switch.source)
    command = command._replace(environment=command.environment | dict(switched.variables))
    return replace(
        recheck,
        outcome="confirmed",
        detail=f"{detail} That points to {layer}.",
        advice=switch.advice,
        facts=facts,
        stderr=failing.trials[-1].error,
        reproduce=format_command(command, setup.options.shell or get_default_shell()),
    )


def _add_other_switches(
    recheck: Recheck, comparisons: Sequence[_Comparison], left_out: Mapping[str, Sequence[str]]
) -> Recheck:
    """Name the switches that did not help, and those that were left out."""
    sentences = [recheck.detail]
    facts = dict(recheck.facts)
    for effect, phrase in _EFFECT_PHRASES.items():
        switches = ", ".join(str(each.switch) for each in comparisons if each.effect == effect)
        if switches:
            sentences.append(f"{phrase} {switches}.")
            facts[effect.replace("-", "_")] = switches
    if left_out:
        in_full = []
        in_brief = []
        for reason, names in left_out.items():
            in_full.append(f"{', '.join(names)}, as {reason}")
            if len(names) > _MAX_NAMED:
                in_brief.append(f"{len(names)} switches, as {reason}")
            else:
                in_brief.append(in_full[-1])
        facts["left_out"] = "; ".join(in_full)
        sentences.append(f"Left out: {'; '.join(in_brief)}.")
    return replace(recheck, detail=" ".join(sentences), facts=facts)
