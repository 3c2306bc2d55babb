"""`bisect commits`, `bisect envs` and `bisect step`."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from xputriage.experiments.changes import ChangeAnswer, ChangeSearch, sum_bad_runs
from xputriage.experiments.interface import NotRunnable, Trial, UnhealthyDeviceError
from xputriage.experiments.odds import RunCounts, count_needed_passes, format_confidence
from xputriage.experiments.progress import SavedProgress
from xputriage.experiments.repository import Repository
from xputriage.model.causes import Fact
from xputriage.model.recheck import Recheck
from xputriage.model.report import Report
from xputriage.recheck.bisecting.inquiry import BisectContext
from xputriage.support.children import ChildExit, run_child
from xputriage.support.text import fit_on_line, format_count

_BUILD_SECONDS = 24 * 3600
_RISK_OF_A_STEP = 0.005
_ENVS_PROGRESS = ".xputriage-bisect.json"


def _build(command: str | None, folder: Path, log: Path) -> str:
    """Run the user's own command line. Return why it failed, or nothing."""
    if not command:
        return ""
    log.parent.mkdir(parents=True, exist_ok=True)
    # cmd has quoting rules of its own, so it takes the line from a variable.
    shell = ("cmd", "/c", "%XPUTRIAGE_BUILD%") if os.name == "nt" else ("sh", "-c", command)
    ending = run_child(shell, log, _BUILD_SECONDS, {"XPUTRIAGE_BUILD": command}, folder)
    if ending.status == 0:
        return ""
    last = fit_on_line(ending.output.rpartition("\n")[2], 120)
    return f"the build failed ({last or ending.describe()})"


def _trial(inquiry: BisectContext, python: str) -> Trial:
    """Run the test once. Anything but a pass counts only if the device still works."""
    try:
        done = inquiry.lab(python).trial(inquiry.group, [inquiry.failure])
    except NotRunnable as reason:
        return Trial("not-run", ChildExit(0, 0, ""), str(reason))
    if done.result != "passes-alone":
        inquiry.require_healthy(python)
    return done


def bisect_step(
    inquiry: BisectContext, command: str | None, runs: int | None, python: str
) -> tuple[Literal["good", "bad", "skipped", "stopped"], str]:
    with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as folder:
        if trouble := _build(command, inquiry.setup.root, Path(folder, "build.log")):
            return "skipped", trouble
    tally, runs = RunCounts(), runs or _step_runs(inquiry)
    try:
        while not (tally.fails or tally.skipped) and tally.passes < runs:
            tally.add(_trial(inquiry, python))
    except UnhealthyDeviceError as error:
        return "stopped", f"the device is sick. {error}"
    return _verdict(tally), tally.skipped or f"{inquiry.failure.id} {_runs(tally)}"


def _verdict(tally: RunCounts) -> Literal["good", "bad", "skipped"]:
    return "skipped" if tally.skipped else "bad" if tally.fails else "good"


def _step_runs(inquiry: BisectContext) -> int:
    """As many as the rate needs that `recheck --rerun` saved in the report, or else one."""
    for recheck in inquiry.report.get_rechecks(inquiry.group):
        fails, passes = recheck.facts.get("same_cause"), recheck.facts.get("passed")
        if isinstance(fails, int) and isinstance(passes, int) and fails > 0 and passes > 0:
            return count_needed_passes(RunCounts(fails, passes), _RISK_OF_A_STEP)
    return 1


@dataclass
class _Row:
    inquiry: BisectContext
    # As the JSON has them, and as they are shown.
    ids: Sequence[str]
    names: Sequence[str]
    noun: str
    # Makes a place ready, and returns the Python to use and why it failed.
    prepare: Callable[[int], tuple[str, str]]
    python: str

    def enter(self, place: int) -> str:
        self.inquiry.say(f"Trying {self.names[place]}, {place + 1} of {len(self.ids)}")
        self.python, trouble = self.prepare(place)
        return trouble

    def trial(self) -> Trial:
        return _trial(self.inquiry, self.python)


def bisect_commits(
    inquiry: BisectContext, folder: Path, good: str, bad: str, command: str | None, python: str
) -> Report:
    repository = Repository(folder)
    # First, as the ends may be given relative to HEAD.
    repository.recover()
    commits = repository.path(repository.commit(good), repository.commit(bad))
    with repository.borrowed(commits):

        def prepare(place: int) -> tuple[str, str]:
            repository.visit(commits[place])
            return python, _build(command, inquiry.setup.root, repository.notes / "build.log")

        row = _Row(inquiry, commits, [commit[:10] for commit in commits], "commit", prepare, python)
        recheck = _search("bisect-commits", row, repository.notes / "bisect.json", command)
    for culprit in recheck.culprits:
        detail = f"{recheck.detail} Its subject: {fit_on_line(repository.subject(culprit), 100)}"
        recheck = replace(recheck, detail=detail)
        for side in repository.parents(culprit)[1:2]:
            advice = f"It is a merge. To search what it brought in, give --bad {side[:10]}."
            recheck = replace(recheck, advice=advice)
    if command:
        inquiry.say("The checkout is back, but its build is the last one tried. Build it again.")
    return inquiry.answered(recheck, python)


def bisect_envs(inquiry: BisectContext, pythons: Sequence[str]) -> Report:
    row = _Row(inquiry, pythons, pythons, "Python", lambda at: (pythons[at], ""), pythons[-1])
    return inquiry.answered(
        _search("bisect-envs", row, inquiry.setup.root / _ENVS_PROGRESS), pythons[-1]
    )


def _search(probe: str, row: _Row, file: Path, command: str | None = None) -> Recheck:
    inquiry = row.inquiry
    question = [inquiry.failure.id, inquiry.group.id, row.ids, row.python, command]
    progress = SavedProgress(file, len(row.ids), question)
    tallies = progress.tallies
    if done := sum(tally.runs for tally in tallies):
        inquiry.say(f"Going on after {format_count(done, 'run')}. To start afresh, delete {file}.")
    told: set[tuple[int, str]] = set()

    def noted(place: int) -> None:
        progress.save()
        tally = tallies[place]
        news = place, _verdict(tally)
        if tally.settled and news not in told:
            told.add(news)
            inquiry.say(f"  {news[1]}: {tally.skipped or _runs(tally)}")

    try:
        answer = ChangeSearch(row, tallies, inquiry.tries, noted).run()
    except UnhealthyDeviceError as error:
        return inquiry.sick(probe, error)
    progress.forget()
    if answer.result in ("found", "range", "unsure"):
        return _located(probe, row, answer, tallies)
    return _bad_ends(probe, row, answer, tallies)


def _runs(tally: RunCounts) -> str:
    if tally.fails:
        return f"failed in {tally.fails} of {format_count(tally.runs, 'run')}"
    return f"passed {format_count(tally.passes, 'run')}"


def _located(probe: str, row: _Row, answer: ChangeAnswer, tallies: Sequence[RunCounts]) -> Recheck:
    good, bad, seen = answer.good, answer.bad, sum_bad_runs(tallies)
    facts: dict[str, Fact] = {
        "result": answer.result,
        "last_good": row.ids[good],
        "first_bad": row.ids[bad],
        "candidates": bad - good,
        "confidence": round(answer.confidence, 4),
        "failure_rate": round(seen.fails / seen.runs, 2),
        "runs": sum(tally.runs for tally in tallies),
        "skipped": sum(bool(tally.skipped) for tally in tallies),
    }
    evidence = (
        f"{fit_on_line(row.inquiry.failure.id, 150)} {_runs(tallies[good])} with {row.names[good]}, "
        f"and {_runs(seen)} from {row.names[bad]} on. Confidence: {format_confidence(answer.confidence)}."
    )
    recheck = replace(row.inquiry.blank(probe), facts=facts)
    if answer.result == "found":
        detail = f"The first bad {row.noun} is {row.names[bad]}. {evidence}"
        return replace(recheck, outcome="confirmed", detail=detail, culprits=(row.ids[bad],))
    if answer.result == "unsure":
        return replace(recheck, detail=f"It fails too seldom to name a {row.noun}. {evidence}")
    detail = (
        f"The first bad {row.noun} is one of the {bad - good} from {row.names[good + 1]} to "
        f"{row.names[bad]}. {evidence}"
    )
    reason = fit_on_line(tallies[bad - 1].skipped, 200)
    advice = f"All but the last were skipped, such as {row.names[bad - 1]}: {reason}"
    return replace(recheck, detail=detail, advice=advice)


def _bad_ends(probe: str, row: _Row, answer: ChangeAnswer, tallies: Sequence[RunCounts]) -> Recheck:
    end = 0 if tallies[-1].fails else -1
    test, tally = fit_on_line(row.inquiry.failure.id, 150), tallies[end]
    where = f"with {row.names[end]}, which should be {'bad' if end else 'good'}"
    if answer.result == "end-skipped":
        detail = f"{test} could not be judged {where}: {fit_on_line(tally.skipped, 200)}"
        advice = f"Check the options, or give another {row.noun} for that end."
    elif answer.result == "always-bad":
        detail, advice = f"{test} {_runs(tally)} {where}.", f"Start from an older {row.noun}."
    else:
        detail = f"{test} {_runs(tally)} {where}."
        advice = "Raise --tries, or see whether it needs an earlier test: `xputriage bisect order`."
    recheck = row.inquiry.stopped(probe, detail, advice)
    ran = any(each.runs for each in tallies)
    return replace(recheck, execution="ran" if ran else "nothing", facts={"result": answer.result})
