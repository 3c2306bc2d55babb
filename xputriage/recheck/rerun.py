"""Runs a test of each group again in a fresh process, and says whether its cause returns."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from xputriage.model.causes import Failure, Group
from xputriage.model.report import Recheck, RecheckOutcome, Report
from xputriage.pipeline import Setup
from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.case import failed_on
from xputriage.recheck.request import Request, Target, device_mask
from xputriage.recheck.trials import (
    TEST_SECONDS,
    LocalTrialRunner,
    NotRunnable,
    Result,
    Trial,
    TrialRunner,
)
from xputriage.util.text import fit_on_line, format_count

_MOST_FOLLOWERS = 50
_OUTCOMES: dict[str, RecheckOutcome] = {
    "same-cause": "confirmed",
    "k-of-n": "confirmed",
    "passes-alone": "refuted",
    "another-cause": "inconclusive",
    "not-run": "unavailable",
}
_ADVICE = {
    "k-of-n": "It is intermittent, so one pass does not show that it is fixed.",
    "passes-alone": (
        "Suspect load, a different machine, or an earlier test: try `xputriage bisect order`."
    ),
    "not-run": "Check that --python and --root are those of the run.",
}


def _selections(group: Group) -> list[list[Failure]]:
    """The group's example alone; then the tests that follow one lost device, without its cause."""
    example = group.example
    selections = [] if example.follows else [[example]]
    if followers := [f for f in group.unexcused or group.failures if f.follows]:

        def place(failure: Failure) -> tuple[object, ...]:
            return failure.follows, failure.suite_key, failure.test.file

        lead = next((f for f in followers if f.follows == example.id), followers[0])
        together = [f for f in followers if place(f) == place(lead)]
        selections.append(together[:_MOST_FOLLOWERS])
    return selections


def rerun(
    report: Report, group: Group, request: Request, setup: Setup, bench: ProbeRunner
) -> Iterator[Recheck]:
    failed_alone: set[str] = set()
    for failures in _selections(group):
        try:
            seconds, mask = request.seconds or TEST_SECONDS, device_mask(request.target)
            lab: TrialRunner = LocalTrialRunner(setup, report.suites, request.python, seconds, mask)
            runs = [lab.trial(group, failures)]
        except NotRunnable as reason:
            yield Recheck("rerun", group.id, "", "unavailable", f"Not run: {reason}")
            continue
        while len(runs) < request.reruns and runs[0].result != "not-run":
            runs.append(lab.trial(group, failures))
        recheck = _summary(group, failures, runs, failed_alone)
        if recheck.outcome == "confirmed":
            failed_alone.add(failures[0].id)
        yield placed(recheck, failures, bench, request.target)


def placed(
    recheck: Recheck, failures: Sequence[Failure], bench: ProbeRunner, target: Target
) -> Recheck:
    """Say on which device the tests ran. A pass on other hardware clears nothing."""
    if recheck.execution == "nothing":
        return recheck
    device, kind = _device(bench, target)
    same = failed_on(kind, failures)
    clears = recheck.clears and (same is not False or bool(recheck.culprits))
    return replace(recheck, device=device, same_device=same, clears=clears)


def _device(bench: ProbeRunner, target: Target) -> tuple[str, str]:
    """Return what the tests had to run on: as it is shown, and as it is compared."""
    # The default target says nothing of where the tests run, so take the GPU that there is.
    seen = bench.run("torch_device", Target("") if target == Target() else target)
    if seen.device:
        return seen.device, seen.device
    if target == Target() and seen.notes.keys() >= {"torch", "missing"}:
        return "a host where PyTorch sees no GPU", "cpu"
    return "an unknown device", ""


def _summary(
    group: Group, failures: Sequence[Failure], runs: Sequence[Trial], failed_alone: Set[str]
) -> Recheck:
    counts = Counter(run.result for run in runs)
    result: str = runs[0].result
    if len(counts) > 1:
        result = "k-of-n" if counts["same-cause"] else "another-cause"
    first = failures[0]
    advice = _ADVICE.get(result, "")
    if first.follows and result == "passes-alone":
        fix = f"Fix {fit_on_line(first.follows, 150)} first."
        advice = fix if first.follows in failed_alone else ""
    other = next((run.other for run in reversed(runs) if run.other), ())
    return Recheck(
        probe="rerun",
        group=group.id,
        device="",
        outcome=_OUTCOMES[result],
        detail=_detail(failures, runs, counts),
        execution="nothing" if result == "not-run" else "ran",
        advice=advice,
        facts={
            "test": first.id,
            "tests": len(failures),
            "result": result,
            "runs": len(runs),
            "same_cause": counts["same-cause"],
            "passed": counts["passes-alone"],
            **dict(zip(("other_cause", "other_category"), other, strict=False)),
        },
        stderr=next((r.error or r.ending.output for r in runs if r.result != "passes-alone"), ""),
        tests=tuple(failure.id for failure in failures),
        clears=result == "passes-alone",
    )


def _detail(failures: Sequence[Failure], runs: Sequence[Trial], counts: Counter[Result]) -> str:
    first = failures[0]
    subject = fit_on_line(first.id, 150)
    if first.follows:
        subject = (
            f"{format_count(len(failures), 'test')} that followed {fit_on_line(first.follows, 150)}"
        )
    words = {
        "same-cause": "failed with the same cause",
        "another-cause": "failed with another cause",
        "passes-alone": "passed alone",
        "not-run": "did not run",
    }
    reasons = {run.result: f" ({fit_on_line(run.reason, 160)})" for run in runs if run.reason}
    told = [
        f"{words[result]} in {count:,} of {format_count(len(runs), 'run')}{reasons.get(result, '')}"
        for result, count in counts.most_common()
    ]
    without = ", in a fresh process without that test" if first.follows else ""
    return f"{subject} {', and '.join(told)}{without}."
