"""`bisect order`: find the earlier tests that make a test fail.

The test runs after ever smaller parts of what ran before it. In these lists, a `NodeId` with no
name stands for importing its file and running none of its tests.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from xputriage.bisect.confidence import (
    FAILS_TO_MEASURE,
    RunCounts,
    compute_miss_chance,
    count_needed_passes,
    format_confidence,
    sum_counts,
)
from xputriage.bisect.context import BisectContext
from xputriage.errors import XputriageError
from xputriage.model.benchmarks import is_model
from xputriage.model.causes import Fact, Failure
from xputriage.model.ids import NodeId
from xputriage.model.report import Recheck, RecheckOutcome, Report
from xputriage.model.run import Run
from xputriage.projects.checkout import find_source
from xputriage.recheck.trials import (
    NotRunnableError,
    Trial,
    UnhealthyDeviceError,
    build_invocation_under,
    explain_not_runnable,
)
from xputriage.reproduce import shells
from xputriage.util.text import fit_on_line, format_count

_PROBE = "bisect-order"
_MAX_TRIALS = 300
# The accepted chances of missing a flaky failure. A miss while halving only leaves a test too
# many, which the last check takes out again.
_RISK_WHILE_HALVING = 0.005
_RISK_AT_THE_END = 0.0001

_TRIAL_WORDS = {"same-cause": "fails", "passes-alone": "passes"}
_OUTCOMES: dict[str, RecheckOutcome] = {
    "found": "confirmed",
    "fails-alone": "refuted",
    "not-reproduced": "inconclusive",
    "not-run": "unavailable",
    "gave-up": "inconclusive",
}
_ADVICE = {
    "fails-alone": "If it used to pass, `xputriage bisect commits` finds the change.",
    "not-reproduced": "Raise --tries, or suspect load, another process or a different machine.",
    "not-run": "Check that --python and --root are those of the run.",
}

NodeIds = tuple[NodeId, ...]


def bisect_order(context: BisectContext, run: Run, python: str) -> Report:
    """Search the tests that ran before the failure in `run`, and add the answer to the report."""
    failure = context.failure
    earlier = _list_suspects(context, run)
    runner = context.make_runner(python)

    def run_after(tests: Sequence[NodeId]) -> Trial:
        trial = runner.run_trial_after(context.group, failure, tests)
        context.print_progress(_describe_trial(len(search.trials) + 1, tests, trial))
        return trial

    search = OrderSearch(run_after, context.tries)
    context.print_progress(
        f"{failure.id} ran after {format_count(len(earlier), 'test')} in its process."
    )
    try:
        answer = search.run(earlier)
        # A GPU that broke for good would make the test fail whatever ran before it.
        if answer.result != "found":
            context.require_healthy(python)
        recheck = _make_recheck(context, answer, len(earlier), search.trials)
    except NotRunnableError as reason:
        recheck = context.make_unavailable_recheck(_PROBE, f"Not run: {reason}")
    except UnhealthyDeviceError as error:
        recheck = context.make_unhealthy_recheck(_PROBE, error)
    return context.add_to_report(recheck, python)


def _list_suspects(context: BisectContext, run: Run) -> NodeIds:
    """Return the earlier tests that can run again. Raise if there is no order to search."""
    failure = context.failure
    if is_model(failure.test):
        raise XputriageError(
            f"{fit_on_line(failure.id, 150)} ran in a process of its own, so it has no order to "
            "search. Run the command that `xputriage repro` prints."
        )
    commands = context.setup.make_commands(context.report.suites)
    refusal = explain_not_runnable(failure, commands)
    if refusal:
        raise XputriageError(refusal)
    earlier = _find_earlier_tests(run, failure)
    if earlier is None or not failure.test.name:
        raise XputriageError(
            f"No input shows what ran before {fit_on_line(failure.id, 150)}. Give the log of "
            "`pytest -v` too, or the folder of `xputriage run`: XML and JSON lack the order."
        )
    files = {test.file for test in earlier}
    root = context.setup.root
    rootdir = root / build_invocation_under(root, failure, commands).rootdir
    present_files = {file for file in files if find_source(rootdir, file)}
    suspects = tuple(test for test in earlier if test.file in present_files)
    if len(suspects) < len(earlier):
        missing = format_count(len(earlier) - len(suspects), "earlier test")
        context.print_progress(f"Left out: {missing} whose file is not in --root.")
    return suspects


def _find_earlier_tests(run: Run, failure: Failure) -> NodeIds | None:
    """Return what ran before the test in its process, or None where no input shows that."""
    earlier: NodeIds | None = None
    for part in run.suites:
        if part.suite.key != failure.suite_key:
            continue
        for process in part.processes:
            if failure.test not in process.tests:
                continue
            position = process.tests.index(failure.test)
            earlier = tuple(dict.fromkeys(process.tests[:position]))
            # Where it ran first, it may have been a retry; another process may show more.
            if earlier:
                return earlier
    return earlier


class OrderAnswer(NamedTuple):
    """How a search ended. `result` is the JSON's `facts.result`."""

    result: Literal["found", "fails-alone", "not-reproduced", "not-run", "gave-up"]
    # In the order in which they ran.
    culprits: NodeIds = ()
    # The runs after the culprits, or after all earlier tests.
    counts: RunCounts = RunCounts()
    confidence: float = 0.0
    skip_reason: str = ""


class _OutOfTrialsError(Exception):
    pass


class OrderSearch:
    """Shrinks a list of earlier tests. `run_after` runs the failing test after some of them."""

    def __init__(self, run_after: Callable[[Sequence[NodeId]], Trial], tries: int) -> None:
        self._run_after = run_after
        self._tries = tries
        self._counts: dict[NodeIds, RunCounts] = {}
        self.trials: list[Trial] = []

    def run(self, earlier: NodeIds) -> OrderAnswer:
        """Run the test alone, then after all of `earlier`, and then after ever fewer."""
        alone = self._repeat((), fails=1, passes=1)
        if alone.fails:
            return OrderAnswer("fails-alone", counts=alone)
        if alone.skip_reason:
            return OrderAnswer("not-run", skip_reason=alone.skip_reason)
        after_all = self._repeat(earlier, fails=1, passes=self._tries)
        if not after_all.fails:
            return OrderAnswer(
                "not-reproduced", counts=after_all, skip_reason=after_all.skip_reason
            )
        try:
            return self._verify(self._shrink(earlier, suspects=earlier))
        except _OutOfTrialsError:
            return OrderAnswer("gave-up", counts=after_all)

    def _repeat(self, tests: NodeIds, fails: int, passes: int) -> RunCounts:
        """Run the test after `tests` until it has failed, or passed, so often in all."""
        counts = self._counts.setdefault(tests, RunCounts())
        while counts.fails < fails and counts.passes < passes and not counts.skip_reason:
            if len(self.trials) >= _MAX_TRIALS + self._tries:
                raise _OutOfTrialsError
            trial = self._run_after(tests)
            self.trials.append(trial)
            counts.add(trial)
        return counts

    def _shrink(self, failing: NodeIds, suspects: NodeIds) -> NodeIds:
        """Take as many of the suspects out of a failing list as leaves it failing."""
        if len(suspects) < 2:
            return failing
        middle = len(suspects) // 2
        early, late = suspects[:middle], suspects[middle:]
        # One half usually fails at once. Only if neither does are they run again, in turn.
        passes = 0
        while passes < count_needed_passes(self._sum_failing_lists(), _RISK_WHILE_HALVING):
            passes += 1
            for dropped, kept in ((set(early), late), (set(late), early)):
                remaining = tuple(test for test in failing if test not in dropped)
                if self._repeat(remaining, fails=1, passes=passes).fails:
                    return self._shrink(remaining, kept)
        # It takes tests from both halves.
        failing = self._shrink(failing, early)
        return self._shrink(failing, late)

    def _verify(self, tests: NodeIds) -> OrderAnswer:
        """Name a test only if the failure goes when it is left out, with its file still loaded."""
        if not tests:
            return OrderAnswer("fails-alone", counts=self._counts[tests])
        fails = FAILS_TO_MEASURE * len(tests)
        counts = self._repeat(tests, fails, passes=fails * self._tries)
        # The list that was kept because it failed had luck, so its own rate would be too high.
        observed = self._sum_lists_containing(tests)
        # Few failures take several tests, so such an answer needs more proof.
        passes = count_needed_passes(observed, _RISK_AT_THE_END / len(tests) ** 4)
        for index in range(len(tests)):
            remaining = _leave_out(tests, index)
            without = self._repeat(remaining, fails=1, passes=passes)
            if without.fails:
                return self._verify(remaining)
            if without.skip_reason:
                return OrderAnswer("not-run", skip_reason=without.skip_reason)
        confidence = 1 - len(tests) * compute_miss_chance(observed, passes)
        return OrderAnswer("found", tests, counts, confidence)

    def _sum_failing_lists(self) -> RunCounts:
        return sum_counts(counts for counts in self._counts.values() if counts.fails)

    def _sum_lists_containing(self, tests: NodeIds) -> RunCounts:
        matching = []
        for tried, counts in self._counts.items():
            imported_files = {NodeId(test.file) for test in tried}
            if imported_files.union(tried).issuperset(tests):
                matching.append(counts)
        return sum_counts(matching)


def _leave_out(tests: NodeIds, index: int) -> NodeIds:
    """Return the list without one entry. A test leaves the import of its file behind."""
    remaining = list(tests)
    test = remaining.pop(index)
    if test.name:
        remaining.insert(index, NodeId(test.file))
    return tuple(dict.fromkeys(remaining))


def _describe_trial(number: int, tests: Sequence[NodeId], trial: Trial) -> str:
    result = _TRIAL_WORDS.get(trial.result, trial.reason)
    test_count = sum(1 for test in tests if test.name)
    if not test_count:
        return f"Run {number}, alone: {result}"
    return f"Run {number}, after {format_count(test_count, 'test')}: {result}"


def _make_recheck(
    context: BisectContext, answer: OrderAnswer, earlier_count: int, trials: Sequence[Trial]
) -> Recheck:
    facts: dict[str, Fact] = {
        "result": answer.result,
        "earlier": earlier_count,
        "runs": len(trials),
    }
    command = ""
    if answer.culprits:
        facts["confidence"] = round(answer.confidence, 4)
        command = _build_command(context, answer.culprits)
    return replace(
        context.make_recheck(_PROBE),
        outcome=_OUTCOMES[answer.result],
        detail=f"{fit_on_line(context.failure.id, 150)} {_describe_answer(answer, earlier_count)}",
        advice=_ADVICE.get(answer.result, ""),
        facts=facts,
        stderr=_find_first_error(trials),
        clears=answer.result in ("found", "not-reproduced", "gave-up"),
        culprits=tuple(str(test) for test in answer.culprits),
        reproduce=command,
    )


def _find_first_error(trials: Sequence[Trial]) -> str:
    for trial in trials:
        if trial.result != "passes-alone":
            return trial.error or trial.ending.output
    return ""


def _describe_answer(answer: OrderAnswer, earlier_count: int) -> str:
    """Return the rest of a sentence that starts with the test's id."""
    runs = format_count(answer.counts.runs, "run")
    rate = f"{answer.counts.fails} of {runs}"
    earlier = f"the {format_count(earlier_count, 'test')} before it"
    reason = fit_on_line(answer.skip_reason, 200)
    if answer.result == "found":
        names = " and ".join(_describe_culprit(test) for test in answer.culprits)
        without = "that"
        if len(answer.culprits) > 1:
            without = "any one of them"
        return (
            f"fails after {names} ({rate}), and passes without {without}. "
            f"Confidence: {format_confidence(answer.confidence)}."
        )
    if answer.result == "fails-alone":
        return f"fails alone ({rate}), so no earlier test is needed."
    if answer.result == "not-run":
        return f"could not be judged: {reason}"
    if answer.result == "gave-up":
        return f"passes alone and fails after {earlier} ({rate}), but no few of them explain it."
    if reason:
        return f"passes alone, but could not be judged after {earlier}: {reason}"
    return f"passes alone, and after {earlier} too ({runs})."


def _describe_culprit(test: NodeId) -> str:
    if test.name:
        return fit_on_line(str(test), 150)
    return fit_on_line(f"importing {test}", 150)


def _build_command(context: BisectContext, culprits: NodeIds) -> str:
    """Return the shell line that runs the culprits and then the test.

    A shell line cannot import a file without running its tests, so it runs such a file whole.
    """
    failure = context.failure
    commands = context.setup.make_commands(context.report.suites)
    invocation = commands.build_for_failure(replace(failure, environment={}))
    runner = commands.runners[failure.suite_key]
    arguments = list(invocation.arguments)
    for test in (*culprits, failure.test):
        arguments += runner.select(test, invocation.folder, invocation.rootdir)
    shell = context.setup.options.shell or shells.get_default_shell()
    return shells.format_command(invocation._replace(arguments=tuple(arguments)), shell)
