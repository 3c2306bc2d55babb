"""`bisect order`."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

from xputriage.errors import XputriageError
from xputriage.experiments.interface import NotRunnable, Trial, UnhealthyDeviceError
from xputriage.experiments.local import explain_not_runnable
from xputriage.experiments.odds import format_confidence
from xputriage.experiments.order import OrderAnswer, OrderSearch, find_earlier_tests
from xputriage.model.benchmarks import is_model
from xputriage.model.causes import Fact
from xputriage.model.ids import NodeId
from xputriage.model.recheck import Recheck, RecheckOutcome
from xputriage.model.report import Report
from xputriage.model.run import Run
from xputriage.projects.checkout import find_source
from xputriage.recheck.bisecting.inquiry import BisectContext
from xputriage.runners import shells
from xputriage.support.text import fit_on_line, format_count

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
