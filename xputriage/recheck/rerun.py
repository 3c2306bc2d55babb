"""`--rerun`: runs a test of each group again, alone, and says whether its cause returns."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.report import Recheck, RecheckOutcome, Report
from xputriage.pipeline import Setup
from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.case import has_failed_on
from xputriage.recheck.request import Request, Target, make_device_mask
from xputriage.recheck.trials import (
    NOT_RUN_ADVICE,
    TEST_SECONDS,
    NotRunnableError,
    Trial,
    TrialRunner,
)
from xputriage.suspects.commits import GitHistory
from xputriage.suspects.executed import name_functions
from xputriage.util.text import fit_on_line, format_count

_MAX_FOLLOW_ONS = 50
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
    "not-run": NOT_RUN_ADVICE,
}
_RESULT_PHRASES = {
    "same-cause": "failed with the same cause",
    "another-cause": "failed with another cause",
    "passes-alone": "passed alone",
    "not-run": "did not run",
}


def rerun_group(
    report: Report, group: Group, request: Request, setup: Setup, probe_runner: ProbeRunner
) -> Iterator[Recheck]:
    """Yield a result for the group's example, and one for its follow-on failures."""
    seconds = request.seconds or TEST_SECONDS
    failed_alone: set[str] = set()
    for failures in _select_failures(group):
        try:
            mask = make_device_mask(request.target)
            runner = TrialRunner(setup, report.suites, request.python, seconds, mask)
            trials = [runner.run_trial(group, failures)]
        except NotRunnableError as reason:
            yield Recheck("rerun", group.id, "", "unavailable", f"Not run: {reason}")
            continue
        if trials[0].result != "not-run":
            trials += [runner.run_trial(group, failures) for _ in range(request.reruns - 1)]
        recheck = _summarize_trials(group, failures, trials, failed_alone)
        if recheck.outcome == "confirmed":
            failed_alone.add(failures[0].id)
            if _is_worth_tracing(group, failures[0], setup):
                places = runner.trace_functions(failures[0])
                recheck = replace(recheck, executed=name_functions(setup.root, places))
        yield add_device(recheck, failures, probe_runner, request.target)


def _is_worth_tracing(group: Group, failure: Failure, setup: Setup) -> bool:
    """Whether to run a test once more, for the functions by which suspects are ranked."""
    # A crash would leave no record, and a hang or a lost device costs too much.
    is_harmful = failure.crashed or group.category in ("timeout", "crash", "device-lost")
    if is_harmful or failure.status == "known" or failure.follows:
        return False
    return bool(GitHistory(setup.root).resolve("HEAD^"))


def _select_failures(group: Group) -> Iterator[list[Failure]]:
    """Yield the example alone; then the tests that followed one lost device, without its cause."""
    example = group.example
    if not example.follows:
        yield [example]
    follow_ons = [failure for failure in group.unexcused or group.failures if failure.follows]
    if not follow_ons:
        return
    first = next((f for f in follow_ons if f.follows == example.id), follow_ons[0])
    same_process = [
        failure
        for failure in follow_ons
        if failure.follows == first.follows
        and failure.suite_key == first.suite_key
        and failure.test.file == first.test.file
    ]
    yield same_process[:_MAX_FOLLOW_ONS]


def _summarize_trials(
    group: Group, failures: Sequence[Failure], trials: Sequence[Trial], failed_alone: Set[str]
) -> Recheck:
    counts = Counter(trial.result for trial in trials)
    if len(counts) == 1:
        result: str = trials[0].result
    elif counts["same-cause"]:
        result = "k-of-n"
    else:
        result = "another-cause"

    first = failures[0]
    facts: dict[str, Fact] = {
        "test": first.id,
        "tests": len(failures),
        "result": result,
        "runs": len(trials),
        "same_cause": counts["same-cause"],
        "passed": counts["passes-alone"],
    }
    for trial in trials:
        if trial.other:
            facts["other_cause"], facts["other_category"] = trial.other
    errors = (t.error or t.ending.output for t in trials if t.result != "passes-alone")
    return Recheck(
        probe="rerun",
        group=group.id,
        device="",
        outcome=_OUTCOMES[result],
        detail=_describe_trials(failures, trials),
        execution="nothing" if result == "not-run" else "ran",
        advice=_choose_advice(result, first, failed_alone),
        facts=facts,
        stderr=next(errors, ""),
        tests=tuple(failure.id for failure in failures),
        clears=result == "passes-alone",
    )


def _choose_advice(result: str, failure: Failure, failed_alone: Set[str]) -> str:
    if not (failure.follows and result == "passes-alone"):
        return _ADVICE.get(result, "")
    if failure.follows in failed_alone:
        return f"Fix {fit_on_line(failure.follows, 150)} first."
    return ""


def _describe_trials(failures: Sequence[Failure], trials: Sequence[Trial]) -> str:
    reasons = {trial.result: trial.reason for trial in trials if trial.reason}
    clauses = []
    for result, count in Counter(trial.result for trial in trials).most_common():
        clause = f"{_RESULT_PHRASES[result]} in {count:,} of {format_count(len(trials), 'run')}"
        if result in reasons:
            clause += f" ({fit_on_line(reasons[result], 160)})"
        clauses.append(clause)
    results = ", and ".join(clauses)

    first = failures[0]
    if not first.follows:
        return f"{fit_on_line(first.id, 150)} {results}."
    tests = f"{format_count(len(failures), 'test')} that followed {fit_on_line(first.follows, 150)}"
    return f"{tests} {results}, in a fresh process without that test."


def add_device(
    recheck: Recheck, failures: Sequence[Failure], runner: ProbeRunner, target: Target
) -> Recheck:
    """Add the device on which the tests ran again. A pass on other hardware clears nothing."""
    if recheck.execution == "nothing":
        return recheck
    label, hardware = _identify_device(runner, target)
    same_device = has_failed_on(hardware, failures)
    clears = recheck.clears and (same_device is not False or bool(recheck.culprits))
    return replace(recheck, device=label, same_device=same_device, clears=clears)


def _identify_device(runner: ProbeRunner, target: Target) -> tuple[str, str]:
    """Return the device that the tests had: its name to show, and its name to compare."""
    is_default = target == Target()
    if is_default:
        # The default says nothing of where the tests run, so ask for whichever GPU there is.
        target = Target("")
    attempt = runner.run("torch_device", target)
    if attempt.device:
        return attempt.device, attempt.device
    if is_default and "torch" in attempt.notes and "missing" in attempt.notes:
        return "a host where PyTorch sees no GPU", "cpu"
    if "missing" in attempt.notes and "torch" not in attempt.notes:
        return "a host without PyTorch", ""
    return "an unknown device", ""
