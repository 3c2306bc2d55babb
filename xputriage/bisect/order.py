"""`bisect order`."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from xputriage.bisect.confidence import (
    RunCounts,
    chance_to_miss,
    count_needed_passes,
    format_confidence,
    total,
)
from xputriage.bisect.context import BisectContext
from xputriage.errors import XputriageError
from xputriage.model.benchmarks import is_model
from xputriage.model.causes import Fact, Failure
from xputriage.model.ids import NodeId
from xputriage.model.report import Recheck, RecheckOutcome, Report
from xputriage.model.run import Run
from xputriage.projects.checkout import find_source
from xputriage.recheck.trials import NotRunnable, Trial, UnhealthyDeviceError, explain_not_runnable
from xputriage.reproduce import shells
from xputriage.util.text import fit_on_line, format_count

# JOINED experiments.order: Finds the earlier tests that make a test fail.

MOST_TRIALS = 300
# A miss while halving only leaves a test too many, which the last check takes out again.
_RISK_WHILE_HALVING, _RISK_AT_THE_END = 0.005, 0.0001
_FAILS_TO_MEASURE = 4
# Runs the test after these. One with no name stands for importing its file.
After = Callable[[Sequence[NodeId]], Trial]


class OrderAnswer(NamedTuple):
    result: Literal["found", "fails-alone", "not-reproduced", "not-run", "gave-up"]
    # In the order in which they ran. One with no name does harm when its file is imported.
    culprits: tuple[NodeId, ...] = ()
    # The runs after the culprits, or after all earlier tests.
    seen: RunCounts = RunCounts()
    confidence: float = 0.0
    reason: str = ""


def find_earlier_tests(run: Run, failure: Failure) -> tuple[NodeId, ...] | None:
    """Return what ran before it in its process, or None where no input shows that."""
    test = failure.test
    starts = [
        process.tests[: process.tests.index(test)]
        for part in run.suites
        if part.suite.key == failure.suite_key
        for process in part.processes
        if test in process.tests
    ]
    return tuple(dict.fromkeys(next(filter(None, starts), ()))) if starts else None


class _OutOfTrialsError(Exception):
    pass


class OrderSearch:
    def __init__(self, after: After, tries: int) -> None:
        self._after, self._tries = after, tries
        self._tallies: dict[tuple[NodeId, ...], RunCounts] = {}
        self.trials: list[Trial] = []

    def among(self, earlier: tuple[NodeId, ...]) -> OrderAnswer:
        alone = self._run((), 1, 1)
        if alone.fails:
            return OrderAnswer("fails-alone", seen=alone)
        if alone.skipped:
            return OrderAnswer("not-run", reason=alone.skipped)
        whole = self._run(earlier, 1, self._tries)
        if not whole.fails:
            return OrderAnswer("not-reproduced", seen=whole, reason=whole.skipped)
        try:
            return self._checked(self._halved(earlier, earlier))
        except _OutOfTrialsError:
            return OrderAnswer("gave-up", seen=whole)

    def _run(self, tests: tuple[NodeId, ...], fails: int, passes: int) -> RunCounts:
        """Run until it has failed, or passed, so often."""
        tally = self._tallies.setdefault(tests, RunCounts())
        while tally.fails < fails and tally.passes < passes and not tally.skipped:
            if len(self.trials) >= MOST_TRIALS + self._tries:
                raise _OutOfTrialsError
            self.trials.append(trial := self._after(tests))
            tally.add(trial)
        return tally

    def _halved(
        self, failing: tuple[NodeId, ...], suspects: Sequence[NodeId]
    ) -> tuple[NodeId, ...]:
        """Take as many of the suspects out of a failing list as leaves it failing."""
        if len(suspects) < 2:
            return failing
        early, late = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        # One half usually fails at once. Only if neither does are they run again, in turn.
        passes = 0
        while passes < count_needed_passes(self._failing(), _RISK_WHILE_HALVING):
            passes += 1
            for dropped, kept in ((set(early), late), (set(late), early)):
                rest = tuple(test for test in failing if test not in dropped)
                if self._run(rest, 1, passes).fails:
                    return self._halved(rest, kept)
        return self._halved(self._halved(failing, early), late)

    def _failing(self) -> RunCounts:
        return total(tally for tally in self._tallies.values() if tally.fails)

    def _checked(self, tests: tuple[NodeId, ...]) -> OrderAnswer:
        """Name a test only if the failure goes when it is left out, with its file still loaded."""
        if not tests:
            return OrderAnswer("fails-alone", seen=self._tallies[tests])
        fails = _FAILS_TO_MEASURE * len(tests)
        seen = self._run(tests, fails, fails * self._tries)
        rate = self._pooled(tests)
        # Few failures take several tests, so such an answer needs more proof.
        passes = count_needed_passes(rate, _RISK_AT_THE_END / len(tests) ** 4)
        for at, test in enumerate(tests):
            lesser = (NodeId(test.file),) if test.name else ()
            rest = tuple(dict.fromkeys((*tests[:at], *lesser, *tests[at + 1 :])))
            without = self._run(rest, 1, passes)
            if without.fails:
                return self._checked(rest)
            if without.skipped:
                return OrderAnswer("not-run", reason=without.skipped)
        return OrderAnswer("found", tests, seen, 1 - len(tests) * chance_to_miss(rate, passes))

    def _pooled(self, tests: tuple[NodeId, ...]) -> RunCounts:
        """Add up every list that holds these. The one that was kept for failing had luck."""
        return total(
            tally
            for others, tally in self._tallies.items()
            if {*others, *(NodeId(other.file) for other in others)}.issuperset(tests)
        )


# JOINED recheck.bisecting.order: `bisect order`.

_PROBE = "bisect-order"
_OUTCOMES: dict[str, RecheckOutcome] = {
    "found": "confirmed",
    "fails-alone": "refuted",
    "not-run": "unavailable",
}
_ADVICE = {
    "fails-alone": "If it used to pass, `xputriage bisect commits` finds the change.",
    "not-reproduced": "Raise --tries, or suspect load, another process or a different machine.",
    "not-run": "Check that --python and --root are those of the run.",
}
_RESULTS = {"same-cause": "fails", "passes-alone": "passes"}


def bisect_order(inquiry: BisectContext, run: Run, python: str) -> Report:
    failure = inquiry.failure
    if is_model(failure.test):
        raise XputriageError(
            f"{fit_on_line(failure.id, 150)} ran in a process of its own, so it has no order to "
            "search. Run the command that `xputriage repro` prints."
        )
    if refusal := explain_not_runnable(failure, inquiry.setup.commands(inquiry.report.suites)):
        raise XputriageError(refusal)
    recorded = find_earlier_tests(run, failure)
    if recorded is None or not failure.test.name:
        raise XputriageError(
            f"No input shows what ran before {fit_on_line(failure.id, 150)}. Give the log of "
            "`pytest -v` too, or the folder of `xputriage run`: XML and JSON lack the order."
        )
    present = {file for file in {t.file for t in recorded} if find_source(inquiry.setup.root, file)}
    earlier = tuple(test for test in recorded if test.file in present)
    if absent := len(recorded) - len(earlier):
        inquiry.say(
            f"Left out: {format_count(absent, 'earlier test')} whose file is not in --root."
        )
    lab = inquiry.lab(python)

    def after(tests: Sequence[NodeId]) -> Trial:
        trial = lab.trial_after(inquiry.group, failure, tests)
        named = sum(bool(test.name) for test in tests)
        where = f"after {format_count(named, 'test')}" if named else "alone"
        inquiry.say(
            f"Run {len(search.trials) + 1}, {where}: {_RESULTS.get(trial.result, trial.reason)}"
        )
        return trial

    search = OrderSearch(after, inquiry.tries)
    inquiry.say(f"{failure.id} ran after {format_count(len(earlier), 'test')} in its process.")
    try:
        answer = search.among(earlier)
        # A card that broke for good would make the test fail whatever ran before it.
        if answer.result != "found":
            inquiry.require_healthy(python)
        recheck = _recheck(inquiry, answer, len(earlier), search.trials)
    except NotRunnable as reason:
        recheck = inquiry.stopped(_PROBE, f"Not run: {reason}")
    except UnhealthyDeviceError as error:
        recheck = inquiry.sick(_PROBE, error)
    return inquiry.answered(recheck, python)


def _recheck(
    inquiry: BisectContext, answer: OrderAnswer, earlier: int, trials: Sequence[Trial]
) -> Recheck:
    facts: dict[str, Fact] = {"result": answer.result, "earlier": earlier, "runs": len(trials)}
    if answer.culprits:
        facts["confidence"] = round(answer.confidence, 4)
    failed = (
        trial.error or trial.ending.output for trial in trials if trial.result != "passes-alone"
    )
    return replace(
        inquiry.blank(_PROBE),
        outcome=_OUTCOMES.get(answer.result, "inconclusive"),
        detail=f"{fit_on_line(inquiry.failure.id, 150)} {_story(answer, earlier)}",
        advice=_ADVICE.get(answer.result, ""),
        facts=facts,
        stderr=next(failed, ""),
        clears=answer.result in ("found", "not-reproduced", "gave-up"),
        culprits=tuple(map(str, answer.culprits)),
        reproduce=_command(inquiry, answer.culprits) if answer.culprits else "",
    )


def _story(answer: OrderAnswer, earlier: int) -> str:
    rate = f"{answer.seen.fails} of {format_count(answer.seen.runs, 'run')}"
    before, reason = (
        f"the {format_count(earlier, 'test')} before it",
        fit_on_line(answer.reason, 200),
    )
    if answer.result == "found":
        names = (fit_on_line(str(t) if t.name else f"importing {t}", 150) for t in answer.culprits)
        without = "that" if len(answer.culprits) == 1 else "any one of them"
        return (
            f"fails after {' and '.join(names)} ({rate}), and passes without {without}. "
            f"Confidence: {format_confidence(answer.confidence)}."
        )
    if answer.result == "fails-alone":
        return f"fails alone ({rate}), so no earlier test is needed."
    if answer.result == "not-run":
        return f"could not be judged: {reason}"
    if answer.result == "gave-up":
        return f"passes alone and fails after {before} ({rate}), but no few of them explain it."
    if reason:
        return f"passes alone, but could not be judged after {before}: {reason}"
    return f"passes alone, and after {before} too ({format_count(answer.seen.runs, 'run')})."


def _command(inquiry: BisectContext, culprits: Sequence[NodeId]) -> str:
    """A line cannot have a file imported without running its tests, so that gets the whole file."""
    failure, commands = inquiry.failure, inquiry.setup.commands(inquiry.report.suites)
    call = commands.start(failure.suite_key, failure.test.file, {})
    select, words = commands.runners[failure.suite_key].select, list(call.arguments)
    for test in (*culprits, failure.test):
        path = posixpath.relpath(test.file, call.folder or ".")
        words += select(NodeId(path + test.scope.removeprefix(test.file), test.name), "")
    shell = inquiry.setup.options.shell or shells.default_shell()
    return shells.line(call._replace(arguments=tuple(words)), shell)
