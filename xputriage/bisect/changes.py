"""`bisect commits`, `bisect envs` and `bisect step`."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import msgspec

from xputriage.bisect.confidence import (
    MOST_REPEATS,
    RunCounts,
    count_needed_passes,
    format_confidence,
    likelihood,
    total,
)
from xputriage.bisect.context import BisectContext
from xputriage.bisect.repository import Repository
from xputriage.model.causes import Fact
from xputriage.model.report import Recheck, Report
from xputriage.recheck.trials import NotRunnable, Trial, UnhealthyDeviceError
from xputriage.util.children import ChildExit, run_child
from xputriage.util.files import write_text
from xputriage.util.text import fit_on_line, format_count

# JOINED experiments.changes: Finds the first of a row of commits, or of Pythons, with which a test fails.

# A miss on the way costs more builds, but no wrong answer: the last check finds it.
_RISK_ON_THE_WAY = 0.03
_WANTED_CONFIDENCE, _LEAST_CONFIDENCE = 0.999, 0.95
_FAILS_TO_MEASURE = 4


class Row(Protocol):
    """The candidates, oldest first. The first should be good, and the last bad."""

    def enter(self, place: int) -> str:
        """Make one ready to be tested. Return why that failed, or nothing."""

    def trial(self) -> Trial: ...


class ChangeAnswer(NamedTuple):
    result: Literal["found", "range", "unsure", "not-reproduced", "always-bad", "end-skipped"]
    # The last good place, and the first bad one. All between them were skipped.
    good: int
    bad: int
    confidence: float = 0.0


class ChangeSearch:
    """All that it knows is in `tallies`, so a search that is given them goes on where one ended."""

    def __init__(
        self, row: Row, tallies: Sequence[RunCounts], tries: int, noted: Callable[[int], object]
    ) -> None:
        self._row, self._tallies, self._tries, self._noted = row, tallies, tries, noted
        self._entered: int | None = None

    def run(self) -> ChangeAnswer:
        tallies, last = self._tallies, len(self._tallies) - 1
        if not tallies[last].settled:
            self._examine(last, self._needs_measuring)
        if not tallies[last].fails:
            return ChangeAnswer(
                "end-skipped" if tallies[last].skipped else "not-reproduced", 0, last
            )
        if not tallies[0].settled:
            self._examine(0, self._needs_repeats)
        while not (tallies[0].fails or tallies[0].skipped):
            good, bad = self._bounds()
            if (place := self._next(good, bad)) is not None:
                self._examine(place, self._needs_repeats)
            elif self._needs_proof(tallies[good]):
                self._examine(good, self._needs_proof)
            else:
                sure = self._confidence()
                if sure < _LEAST_CONFIDENCE:
                    return ChangeAnswer("unsure", good, bad, sure)
                return ChangeAnswer("found" if bad == good + 1 else "range", good, bad, sure)
        return ChangeAnswer("always-bad" if tallies[0].fails else "end-skipped", 0, last)

    def _examine(self, place: int, needs_more: Callable[[RunCounts], bool]) -> None:
        tally = self._tallies[place]
        if self._entered != place and not tally.skipped:
            tally.skipped, self._entered = self._row.enter(place), place
        while not tally.skipped and needs_more(tally):
            tally.add(self._row.trial())
            self._noted(place)
        # Once the cause has shown, another error takes nothing from that.
        tally.skipped = "" if tally.fails else tally.skipped
        tally.settled = True
        self._noted(place)

    def _needs_measuring(self, tally: RunCounts) -> bool:
        most = self._tries * (3 if tally.fails else 1)
        return tally.fails < _FAILS_TO_MEASURE and tally.runs < most

    def _needs_repeats(self, tally: RunCounts) -> bool:
        return not tally.fails and tally.passes < count_needed_passes(
            sum_bad_runs(self._tallies), _RISK_ON_THE_WAY
        )

    def _needs_proof(self, tally: RunCounts) -> bool:
        may_go_on = not tally.fails and tally.passes < MOST_REPEATS
        return may_go_on and self._confidence() < _WANTED_CONFIDENCE

    def _bounds(self) -> tuple[int, int]:
        bad = _first_bad(self._tallies)
        good = (at for at, t in enumerate(self._tallies[:bad]) if t.settled and not t.skipped)
        return max(good), bad

    def _next(self, good: int, bad: int) -> int | None:
        """The middle of the longest untested stretch, which keeps away from broken builds."""
        between = groupby(range(good + 1, bad), key=lambda at: self._tallies[at].settled)
        longest = max((list(run) for settled, run in between if not settled), key=len, default=[])
        return longest[len(longest) // 2] if longest else None

    def _confidence(self) -> float:
        """The chance that the failure began after the last good place, and not at or before it."""
        good, bad = self._bounds()
        seen = sum_bad_runs(self._tallies)
        weights, missed = [], seen.passes
        for tally in self._tallies[bad::-1]:
            # Had it begun here, every pass from here on would be a miss.
            missed += 0 if tally.skipped or tally.fails else tally.passes
            weights.append(likelihood(seen.fails, missed))
        return sum(weights[: bad - good]) / sum(weights)


def _first_bad(tallies: Sequence[RunCounts]) -> int:
    return next((at for at, tally in enumerate(tallies) if tally.fails), len(tallies))


def sum_bad_runs(tallies: Sequence[RunCounts]) -> RunCounts:
    """Add up the runs from the first bad place on."""
    return total(tally for tally in tallies[_first_bad(tallies) :] if not tally.skipped)


# JOINED experiments.progress: A search's runs so far, in a file, so that it can go on after an interruption.


class _Saved(msgspec.Struct):
    question: str
    tallies: dict[int, RunCounts]


class SavedProgress:
    """Runs that were made for another `question`, or a damaged file, count for nothing."""

    def __init__(self, path: Path, size: int, question: object) -> None:
        self._path = path
        self._question = hashlib.sha256(json.dumps(question).encode()).hexdigest()
        try:
            saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        except (OSError, msgspec.MsgspecError):
            saved = _Saved("", {})
        known = saved.tallies if saved.question == self._question else {}
        self.tallies = [known.get(place) or RunCounts() for place in range(size)]

    def save(self) -> None:
        used = {at: asdict(t) for at, t in enumerate(self.tallies) if t.runs or t.settled}
        write_text(self._path, json.dumps({"question": self._question, "tallies": used}))

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)


# JOINED recheck.bisecting.changes: `bisect commits`, `bisect envs` and `bisect step`.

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
    commits = repository.list_commits(
        repository.resolve_commit(good), repository.resolve_commit(bad)
    )
    with repository.borrow(commits):

        def prepare(place: int) -> tuple[str, str]:
            repository.check_out(commits[place])
            return python, _build(
                command, inquiry.setup.root, repository.state_folder / "build.log"
            )

        row = _Row(inquiry, commits, [commit[:10] for commit in commits], "commit", prepare, python)
        recheck = _search("bisect-commits", row, repository.state_folder / "bisect.json", command)
    for culprit in recheck.culprits:
        detail = (
            f"{recheck.detail} Its subject: {fit_on_line(repository.read_subject(culprit), 100)}"
        )
        recheck = replace(recheck, detail=detail)
        for side in repository.list_parents(culprit)[1:2]:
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
