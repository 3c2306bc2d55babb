"""`bisect commits`, `envs` and `step`: find the first commit or Python with which a test fails.

It is a binary search that steps around candidates that cannot be judged, and repeats the test as
often as a flaky failure needs.
"""

import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import msgspec

from xputriage.bisect.confidence import (
    FAILS_TO_MEASURE,
    MAX_REPEATS,
    RunCounts,
    compute_likelihood,
    count_needed_passes,
    format_confidence,
    sum_counts,
)
from xputriage.bisect.context import BisectContext
from xputriage.bisect.repository import Repository
from xputriage.model.causes import Fact
from xputriage.model.report import Recheck, Report
from xputriage.recheck.trials import (
    NotRunnableError,
    Trial,
    UnhealthyDeviceError,
    make_scratch_folder,
)
from xputriage.util.children import ChildExit, run_child
from xputriage.util.files import write_text
from xputriage.util.text import fit_on_line, format_count

# The accepted chances of taking a bad candidate for a good one. While narrowing, such a miss costs
# more builds but no wrong answer, as the last check finds it. `git bisect` has no such check.
_RISK_WHILE_NARROWING = 0.03
_RISK_OF_A_STEP = 0.005
_WANTED_CONFIDENCE = 0.999
_MIN_CONFIDENCE = 0.95
_BUILD_SECONDS = 24 * 3600
_ENVS_PROGRESS_FILE = ".xputriage-bisect.json"

StepVerdict = Literal["good", "bad", "skipped", "stopped"]


def bisect_commits(
    context: BisectContext, folder: Path, good: str, bad: str, build: str | None, python: str
) -> Report:
    """Search the checkout in `folder` from `good` to `bad`, and put it back."""
    repository = Repository(folder)
    # This comes first, as the ends may be given relative to HEAD.
    repository.recover()
    commits = repository.list_commits(
        repository.resolve_commit(good), repository.resolve_commit(bad)
    )
    with repository.borrow(commits):
        candidates = _Commits(context, commits, python, repository, build)
        recheck = _run_search(candidates, repository.state_folder / "bisect.json", build)
    if recheck.culprits:
        recheck = _describe_culprit(recheck, repository)
    if build:
        context.print_progress(
            "The checkout is back, but its build is the last one tried. Build it again."
        )
    return context.add_to_report(recheck, python)


def bisect_envs(context: BisectContext, pythons: Sequence[str]) -> Report:
    """Search Pythons, which are given oldest first."""
    candidates = _Pythons(context, pythons, pythons[-1])
    recheck = _run_search(candidates, context.setup.root / _ENVS_PROGRESS_FILE, build=None)
    return context.add_to_report(recheck, pythons[-1])


def bisect_step(
    context: BisectContext, build: str | None, runs: int | None, python: str
) -> tuple[StepVerdict, str]:
    """Build and judge the checkout as it is. Return the verdict and its reason."""
    with make_scratch_folder() as folder:
        build_error = _run_build(build, context.setup.root, folder / "build.log")
    if build_error:
        return "skipped", build_error
    runs = runs or _choose_step_runs(context)
    counts = RunCounts()
    try:
        while not counts.fails and not counts.skip_reason and counts.passes < runs:
            counts.add(_run_trial(context, python))
    except UnhealthyDeviceError as error:
        return "stopped", f"the GPU is unhealthy. {error}"
    return _judge(counts), counts.skip_reason or f"{context.failure.id} {counts.describe()}"


def _choose_step_runs(context: BisectContext) -> int:
    """Return the passes needed at the failure rate that `recheck --rerun` saved, or else 1."""
    for recheck in context.report.get_rechecks(context.group):
        fails = recheck.facts.get("same_cause")
        passes = recheck.facts.get("passed")
        if isinstance(fails, int) and isinstance(passes, int) and fails > 0 and passes > 0:
            return count_needed_passes(RunCounts(fails, passes), _RISK_OF_A_STEP)
    return 1


def _run_build(command: str | None, folder: Path, log: Path) -> str:
    """Run the user's own shell line, if there is one. Return why it failed, or ""."""
    if not command:
        return ""
    log.parent.mkdir(parents=True, exist_ok=True)
    arguments = ("sh", "-c", command)
    if os.name == "nt":
        # cmd has quoting rules of its own, so it takes the line from a variable.
        arguments = ("cmd", "/c", "%XPUTRIAGE_BUILD%")
    ending = run_child(arguments, log, _BUILD_SECONDS, {"XPUTRIAGE_BUILD": command}, folder)
    if ending.status == 0:
        return ""
    last_line = fit_on_line(ending.output.rpartition("\n")[2], 120)
    return f"the build failed ({last_line or ending.describe()})"


def _run_trial(context: BisectContext, python: str) -> Trial:
    """Run the test once. Anything but a pass counts only if the GPU still works."""
    try:
        trial = context.make_runner(python).run_trial(context.group, [context.failure])
    except NotRunnableError as reason:
        return Trial("not-run", ChildExit(0, 0, ""), str(reason))
    if trial.result != "passes-alone":
        context.require_healthy(python)
    return trial


def _judge(counts: RunCounts) -> StepVerdict:
    if counts.skip_reason:
        return "skipped"
    if counts.fails:
        return "bad"
    return "good"


class Candidates(Protocol):
    """What a search chooses among, oldest first. The first should be good, and the last bad."""

    def select(self, index: int) -> str:
        """Make one candidate ready to be tested. Return why that failed, or ""."""

    def run_trial(self) -> Trial:
        """Run the test once with the selected candidate."""


class _LocalCandidates(ABC):
    """Candidates that are tested on this machine."""

    probe: str
    noun: str

    def __init__(self, context: BisectContext, ids: Sequence[str], python: str) -> None:
        self.context = context
        # As the JSON has them, and as messages show them.
        self.ids = ids
        self.names = ids
        self.python = python

    def select(self, index: int) -> str:
        self.context.print_progress(f"Trying {self.names[index]}, {index + 1} of {len(self.ids)}")
        return self._prepare(self.ids[index])

    def run_trial(self) -> Trial:
        return _run_trial(self.context, self.python)

    @abstractmethod
    def _prepare(self, candidate: str) -> str: ...


class _Commits(_LocalCandidates):
    probe = "bisect-commits"
    noun = "commit"

    def __init__(
        self,
        context: BisectContext,
        commits: Sequence[str],
        python: str,
        repository: Repository,
        build: str | None,
    ) -> None:
        super().__init__(context, commits, python)
        self.names = [commit[:10] for commit in commits]
        self._repository = repository
        self._build = build

    def _prepare(self, candidate: str) -> str:
        self._repository.check_out(candidate)
        log = self._repository.state_folder / "build.log"
        return _run_build(self._build, self.context.setup.root, log)


class _Pythons(_LocalCandidates):
    probe = "bisect-envs"
    noun = "Python"

    def _prepare(self, candidate: str) -> str:
        self.python = candidate
        return ""


class ChangeAnswer(NamedTuple):
    """How a search ended. `result` is the JSON's `facts.result`."""

    result: Literal["found", "range", "unsure", "not-reproduced", "always-bad", "end-skipped"]
    # The indexes of the last good candidate and the first bad one. All between them were skipped.
    good: int
    bad: int
    confidence: float = 0.0


class ChangeSearch:
    """The binary search. Its whole state is `counts`, so a new search can continue an old one.

    `on_change` is called with a candidate's index whenever its counts have changed.
    """

    def __init__(
        self,
        candidates: Candidates,
        counts: Sequence[RunCounts],
        tries: int,
        on_change: Callable[[int], object],
    ) -> None:
        self._candidates = candidates
        self._counts = counts
        self._tries = tries
        self._on_change = on_change
        self._selected: int | None = None

    def run(self) -> ChangeAnswer:
        """Check both ends, narrow the range, and then repeat the last good candidate as proof."""
        oldest, newest = self._counts[0], self._counts[-1]
        last = len(self._counts) - 1
        if not newest.is_finished:
            self._test(last, self._needs_measuring)
        if not newest.fails:
            if newest.skip_reason:
                return ChangeAnswer("end-skipped", 0, last)
            return ChangeAnswer("not-reproduced", 0, last)
        if not oldest.is_finished:
            self._test(0, self._needs_repeats)

        # A failure during the proof moves the range back, perhaps as far as the oldest.
        while not oldest.fails and not oldest.skip_reason:
            good, bad = self._find_bounds()
            middle = self._choose_next(good, bad)
            if middle is not None:
                self._test(middle, self._needs_repeats)
            elif self._needs_proof(self._counts[good]):
                self._test(good, self._needs_proof)
            else:
                return self._conclude(good, bad)
        if oldest.fails:
            return ChangeAnswer("always-bad", 0, last)
        return ChangeAnswer("end-skipped", 0, last)

    def _test(self, index: int, needs_more_runs: Callable[[RunCounts], bool]) -> None:
        counts = self._counts[index]
        if self._selected != index and not counts.skip_reason:
            counts.skip_reason = self._candidates.select(index)
            self._selected = index
        while not counts.skip_reason and needs_more_runs(counts):
            counts.add(self._candidates.run_trial())
            self._on_change(index)
        if counts.fails:
            # Once the cause has shown, another error takes nothing from that.
            counts.skip_reason = ""
        counts.is_finished = True
        self._on_change(index)

    def _needs_measuring(self, counts: RunCounts) -> bool:
        if not counts.fails:
            return counts.runs < self._tries
        return counts.fails < FAILS_TO_MEASURE and counts.runs < 3 * self._tries

    def _needs_repeats(self, counts: RunCounts) -> bool:
        if counts.fails:
            return False
        needed = count_needed_passes(_sum_bad_runs(self._counts), _RISK_WHILE_NARROWING)
        return counts.passes < needed

    def _needs_proof(self, counts: RunCounts) -> bool:
        if counts.fails or counts.passes >= MAX_REPEATS:
            return False
        return self._compute_confidence() < _WANTED_CONFIDENCE

    def _find_bounds(self) -> tuple[int, int]:
        """Return the indexes of the last good candidate and the first bad one."""
        bad = _find_first_bad(self._counts)
        good = max(
            index
            for index, counts in enumerate(self._counts[:bad])
            if counts.is_finished and not counts.skip_reason
        )
        return good, bad

    def _choose_next(self, good: int, bad: int) -> int | None:
        """Return the middle of the longest untested stretch, to keep away from broken builds."""
        stretches = groupby(range(good + 1, bad), key=lambda index: self._counts[index].is_finished)
        untested = [list(indexes) for is_finished, indexes in stretches if not is_finished]
        if not untested:
            return None
        longest = max(untested, key=len)
        return longest[len(longest) // 2]

    def _conclude(self, good: int, bad: int) -> ChangeAnswer:
        confidence = self._compute_confidence()
        if confidence < _MIN_CONFIDENCE:
            return ChangeAnswer("unsure", good, bad, confidence)
        if bad > good + 1:
            return ChangeAnswer("range", good, bad, confidence)
        return ChangeAnswer("found", good, bad, confidence)

    def _compute_confidence(self) -> float:
        """Return the chance that the failure began after the last good candidate."""
        good, bad = self._find_bounds()
        observed = _sum_bad_runs(self._counts)
        # For each candidate, from the first bad one back: how well a start there fits the runs.
        likelihoods = []
        misses = observed.passes
        for counts in self._counts[bad::-1]:
            # Had the failure begun here, every pass from here on would be a miss.
            if not counts.skip_reason and not counts.fails:
                misses += counts.passes
            likelihoods.append(compute_likelihood(observed.fails, misses))
        return sum(likelihoods[: bad - good]) / sum(likelihoods)


def _find_first_bad(all_counts: Sequence[RunCounts]) -> int:
    for index, counts in enumerate(all_counts):
        if counts.fails:
            return index
    return len(all_counts)


def _sum_bad_runs(all_counts: Sequence[RunCounts]) -> RunCounts:
    """Add up the runs from the first bad candidate on."""
    bad_counts = all_counts[_find_first_bad(all_counts) :]
    return sum_counts(counts for counts in bad_counts if not counts.skip_reason)


class _SavedSearch(msgspec.Struct):
    """The file from which an interrupted search continues."""

    # A hash of what was searched for, and how.
    key: str = msgspec.field(name="question")
    counts: dict[int, RunCounts] = msgspec.field(name="tallies")


def _load_counts(file: Path, key: str) -> dict[int, RunCounts]:
    """Return the saved counts. Those of another search, or a damaged file, count for nothing."""
    try:
        saved = msgspec.json.decode(file.read_bytes(), type=_SavedSearch)
    except (OSError, msgspec.MsgspecError):
        return {}
    if saved.key != key:
        return {}
    return saved.counts


def _save_counts(file: Path, key: str, all_counts: Sequence[RunCounts]) -> None:
    tested = {index: counts for index, counts in enumerate(all_counts) if counts != RunCounts()}
    write_text(file, json.dumps(msgspec.to_builtins(_SavedSearch(key, tested))))


def _run_search(candidates: _LocalCandidates, progress_file: Path, build: str | None) -> Recheck:
    """Run or continue a search, with its progress saved and printed, and return its answer."""
    context = candidates.context
    search_terms = [context.failure.id, context.group.id, candidates.ids, candidates.python, build]
    key = hashlib.sha256(json.dumps(search_terms).encode()).hexdigest()
    saved_counts = _load_counts(progress_file, key)
    all_counts = [saved_counts.get(index, RunCounts()) for index in range(len(candidates.ids))]
    earlier_runs = sum_counts(all_counts).runs
    if earlier_runs:
        context.print_progress(
            f"Continuing after {format_count(earlier_runs, 'run')}. "
            f"To start again, delete {progress_file}."
        )
    printed_verdicts: set[tuple[int, StepVerdict]] = set()

    def record_progress(index: int) -> None:
        _save_counts(progress_file, key, all_counts)
        counts = all_counts[index]
        verdict = _judge(counts)
        if counts.is_finished and (index, verdict) not in printed_verdicts:
            printed_verdicts.add((index, verdict))
            context.print_progress(f"  {verdict}: {counts.skip_reason or counts.describe()}")

    try:
        answer = ChangeSearch(candidates, all_counts, context.tries, record_progress).run()
    except UnhealthyDeviceError as error:
        return context.make_unhealthy_recheck(candidates.probe, error)
    progress_file.unlink(missing_ok=True)
    if answer.result in ("found", "range", "unsure"):
        return _describe_range(candidates, answer, all_counts)
    return _describe_wrong_end(candidates, answer, all_counts)


def _describe_range(
    candidates: _LocalCandidates, answer: ChangeAnswer, all_counts: Sequence[RunCounts]
) -> Recheck:
    """Return the answer of a search that narrowed the range as far as it could."""
    good, bad = answer.good, answer.bad
    names = candidates.names
    noun = candidates.noun
    bad_runs = _sum_bad_runs(all_counts)
    facts: dict[str, Fact] = {
        "result": answer.result,
        "last_good": candidates.ids[good],
        "first_bad": candidates.ids[bad],
        "candidates": bad - good,
        "confidence": round(answer.confidence, 4),
        "failure_rate": round(bad_runs.fails / bad_runs.runs, 2),
        "runs": sum_counts(all_counts).runs,
        "skipped": sum(1 for counts in all_counts if counts.skip_reason),
    }
    recheck = replace(candidates.context.make_recheck(candidates.probe), facts=facts)
    test = fit_on_line(candidates.context.failure.id, 150)
    evidence = (
        f"{test} {all_counts[good].describe()} with {names[good]}, "
        f"and {bad_runs.describe()} from {names[bad]} on. "
        f"Confidence: {format_confidence(answer.confidence)}."
    )
    if answer.result == "found":
        detail = f"The first bad {noun} is {names[bad]}. {evidence}"
        return replace(recheck, outcome="confirmed", detail=detail, culprits=(candidates.ids[bad],))
    if answer.result == "unsure":
        return replace(recheck, detail=f"It fails too seldom to name a {noun}. {evidence}")
    detail = (
        f"The first bad {noun} is one of the {bad - good} from {names[good + 1]} to {names[bad]}. "
        f"{evidence}"
    )
    reason = fit_on_line(all_counts[bad - 1].skip_reason, 200)
    advice = f"All but the last were skipped, such as {names[bad - 1]}: {reason}"
    return replace(recheck, detail=detail, advice=advice)


def _describe_wrong_end(
    candidates: _LocalCandidates, answer: ChangeAnswer, all_counts: Sequence[RunCounts]
) -> Recheck:
    """Return the answer of a search whose newest candidate was not bad, or oldest not good."""
    if all_counts[-1].fails:
        counts = all_counts[0]
        where = f"with {candidates.names[0]}, which should be good"
    else:
        counts = all_counts[-1]
        where = f"with {candidates.names[-1]}, which should be bad"
    test = fit_on_line(candidates.context.failure.id, 150)
    detail = f"{test} {counts.describe()} {where}."
    if answer.result == "end-skipped":
        detail = f"{test} could not be judged {where}: {fit_on_line(counts.skip_reason, 200)}"
        advice = f"Check the options, or give another {candidates.noun} for that end."
    elif answer.result == "always-bad":
        advice = f"Start from an older {candidates.noun}."
    else:
        advice = "Raise --tries, or see whether it needs an earlier test: `xputriage bisect order`."
    recheck = candidates.context.make_unavailable_recheck(candidates.probe, detail, advice)
    if sum_counts(all_counts).runs:
        recheck = replace(recheck, execution="ran")
    return replace(recheck, facts={"result": answer.result})


def _describe_culprit(recheck: Recheck, repository: Repository) -> Recheck:
    """Add the bad commit's subject, and for a merge the way to search further."""
    commit = recheck.culprits[0]
    subject = fit_on_line(repository.read_subject(commit), 100)
    recheck = replace(recheck, detail=f"{recheck.detail} Its subject: {subject}")
    parents = repository.list_parents(commit)
    if len(parents) > 1:
        advice = f"It is a merge. To search what it brought in, give --bad {parents[1][:10]}."
        recheck = replace(recheck, advice=advice)
    return recheck
