"""`bisect commits`, `envs` and `step`: find the first commit or Python with which a test fails.

It is a binary search that steps around candidates that cannot be judged, and repeats the test as
often as a flaky failure needs. Suspect commits are tried first.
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
    compute_miss_chance,
    count_needed_passes,
    format_confidence,
    sum_counts,
)
from xputriage.bisect.context import BisectContext
from xputriage.bisect.repository import Repository
from xputriage.errors import XputriageError
from xputriage.model.causes import Fact, Suspect
from xputriage.model.report import Recheck, Report
from xputriage.options import Options
from xputriage.recheck.trials import (
    NotRunnableError,
    Trial,
    UnhealthyDeviceError,
    make_scratch_folder,
)
from xputriage.suspects import add_suspects
from xputriage.suspects.clues import find_test
from xputriage.suspects.commits import GitHistory
from xputriage.util.children import ChildExit, run_child
from xputriage.util.files import write_text
from xputriage.util.text import fit_on_line, format_count

# The accepted chances of taking a bad candidate for a good one. While narrowing, such a miss costs
# more builds but no wrong answer, as the last check finds it. `git bisect` has no such check.
_RISK_WHILE_NARROWING = 0.03
_RISK_OF_A_STEP = 0.005
_WANTED_CONFIDENCE = 0.999
_MIN_CONFIDENCE = 0.95
# The first suspect is right about three times in four, so fewer runs confirm it: this many
# failures without a pass, and then as many passes of its parent as the confidence takes.
_ODDS_AGAINST_SUSPECT = 1 / 3
_FAILS_OF_SUSPECT = 2
_CONFIDENCE_IN_SUSPECT = 0.99
_BUILD_SECONDS = 24 * 3600
_ENVS_PROGRESS_FILE = ".xputriage-bisect.json"

StepVerdict = Literal["good", "bad", "skipped", "stopped"]


def bisect_commits(
    context: BisectContext,
    folder: Path,
    good: str,
    bad: str,
    build: str | None,
    python: str,
    use_suspects: bool = True,
) -> Report:
    """Search the checkout in `folder` from `good` to `bad`, and put it back.

    An end that is empty is that of the range in which the cause's suspects are sought.
    """
    repository = Repository(folder)
    # This comes first, as the ends may be given relative to HEAD.
    repository.recover()
    good, bad, suspects = _choose_range(context, repository, good, bad)
    commits = repository.list_commits(good, bad)
    positions = [repository.find_position(s.commit, commits) for s in suspects if use_suspects]
    with repository.borrow(commits):
        candidates = _Commits(context, commits, python, repository, build)
        candidates.suspects = list(dict.fromkeys(filter(None, positions)))
        recheck = _run_search(candidates, repository.state_folder / "bisect.json", build)
    if recheck.culprits:
        recheck = _describe_culprit(recheck, repository)
    elif recheck.facts.get("result") == "end-skipped" and "first_bad" in recheck.facts:
        recheck = _describe_new_test(recheck, repository, context)
    if build:
        context.print_progress(
            "The checkout is back, but its build is the last one tried. Build it again."
        )
    return context.add_to_report(recheck, python)


def _choose_range(
    context: BisectContext, repository: Repository, good: str, bad: str
) -> tuple[str, str, Sequence[Suspect]]:
    """Return the hashes of both ends, and the suspects between them."""
    good, bad = (end and repository.resolve_commit(end) for end in (good, bad))
    # A saved report's suspects may be of another range, or no commits at all.
    report = replace(context.report, groups=(replace(context.group, suspects=()),))
    [group] = add_suspects(report, Options(root=repository.folder, good=good), bad).groups
    if not (good or group.suspect_range):
        raise XputriageError("Give --good a commit where the test passes. The report names none.")
    default_good, default_bad = group.suspect_range or (good, "HEAD")
    good = good or repository.resolve_commit(default_good)
    return good, bad or repository.resolve_commit(default_bad), group.suspects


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
    reruns = _count_reruns(context)
    if reruns.fails and reruns.passes:
        return count_needed_passes(reruns, _RISK_OF_A_STEP)
    return 1


def _count_reruns(context: BisectContext) -> RunCounts:
    for recheck in context.report.get_rechecks(context.group):
        fails = recheck.facts.get("same_cause")
        passes = recheck.facts.get("passed")
        if isinstance(fails, int) and isinstance(passes, int) and min(fails, passes) >= 0:
            return RunCounts(fails, passes)
    return RunCounts()


def _is_known_flaky(context: BisectContext) -> bool:
    """Whether a saved rerun or the history has seen the test pass and fail by turns."""
    history = context.report.history
    if history and any(test.id == context.failure.id for test in history.flips):
        return True
    return _count_reruns(context).passes > 0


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
    # The indexes to try first, the most likely first.
    suspects: Sequence[int] = ()

    def __init__(self, context: BisectContext, ids: Sequence[str], python: str) -> None:
        self.context = context
        # As the JSON has them, and as messages show them.
        self.ids = ids
        self.names = ids
        self.python = python

    def select(self, index: int) -> str:
        name = self.names[index]
        if index in self.suspects:
            name = f"the suspect {name}"
        self.context.print_progress(f"Trying {name}, {index + 1} of {len(self.ids)}")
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
        suspects: Sequence[int] = (),
    ) -> None:
        self._suspects = suspects
        self._candidates = candidates
        self._counts = counts
        self._tries = tries
        self._on_change = on_change
        self._selected: int | None = None

    def confirm_suspect(self, earlier_fails: int = 0) -> ChangeAnswer | None:
        """Try the first suspect and its parent. Any sign of flakiness leaves the answer to `run`.

        `earlier_fails` are reruns at the newest candidate, none of which passed.
        """
        if not self._suspects:
            return None
        index = self._suspects[0]
        suspect, parent = self._counts[index], self._counts[index - 1]
        needed_fails = max(_FAILS_OF_SUSPECT - earlier_fails, 1)
        self._test(index, lambda _: not suspect.passes and suspect.fails < needed_fails)
        if suspect.passes or suspect.fails < needed_fails:
            # One pass does not show yet that it is good.
            suspect.is_finished = bool(suspect.fails or suspect.skip_reason)
            return None

        def compute_confidence() -> float:
            miss_chance = compute_miss_chance(
                RunCounts(suspect.fails + earlier_fails), parent.passes
            )
            return 1 / (1 + _ODDS_AGAINST_SUSPECT * miss_chance)

        self._test(
            index - 1, lambda _: not parent.fails and compute_confidence() < _CONFIDENCE_IN_SUSPECT
        )
        # A search that is continued may have seen an earlier commit fail.
        if parent.skip_reason or _find_first_bad(self._counts) < index:
            return None
        return ChangeAnswer("found", index - 1, index, compute_confidence())

    def run(self) -> ChangeAnswer:
        """Find both ends, narrow the range, and then repeat the last good candidate as proof."""
        oldest, newest = self._counts[0], self._counts[-1]
        last = len(self._counts) - 1
        # Where a suspect has failed, the newest would add nothing.
        known_bad = min(_find_first_bad(self._counts), last)
        self._test(known_bad, self._needs_measuring)
        if not self._counts[known_bad].fails:
            if newest.skip_reason:
                return ChangeAnswer("end-skipped", 0, last)
            return ChangeAnswer("not-reproduced", 0, last)

        # A failure during the proof moves the range back, perhaps as far as the oldest.
        while not oldest.fails:
            good, bad = self._find_bounds()
            if good < 0:
                start = self._choose_start(bad)
                if start is None:
                    return ChangeAnswer("end-skipped", bad - 1, bad)
                self._test(start, self._needs_repeats)
                continue
            middle = self._choose_next(good, bad)
            if middle is not None:
                self._test(middle, self._needs_repeats)
            elif self._needs_proof(self._counts[good]):
                self._test(good, self._needs_proof)
            else:
                return self._conclude(good, bad)
        return ChangeAnswer("always-bad", 0, last)

    def _test(self, index: int, needs_more_runs: Callable[[RunCounts], bool]) -> None:
        counts = self._counts[index]
        if self._selected != index and not counts.skip_reason and needs_more_runs(counts):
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
        observed = _sum_bad_runs(self._counts)
        return observed.fails < FAILS_TO_MEASURE and observed.runs < 3 * self._tries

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
        """Return the indexes of the last good candidate, or -1, and of the first bad one."""
        bad = _find_first_bad(self._counts)
        good = [
            index
            for index, counts in enumerate(self._counts[:bad])
            if counts.is_finished and not counts.skip_reason
        ]
        return max(good, default=-1), bad

    def _choose_start(self, bad: int) -> int | None:
        """Return a candidate that may serve as the good end, while none is known to be good."""
        untested = [index for index in range(bad) if not self._counts[index].is_finished]
        for index in reversed(untested):
            if self._counts[index].passes or index == 0:
                return index
        # The oldest was skipped. It may lack the test, so look after the last that was.
        last_skipped = max(index for index in range(bad) if self._counts[index].is_finished)
        if last_skipped + 1 == bad:
            return None
        return (last_skipped + bad) // 2

    def _choose_next(self, good: int, bad: int) -> int | None:
        """Return a suspect, the parent of one that is bad, or else a candidate in the middle."""
        for suspect in self._suspects:
            index = suspect
            if suspect == bad:
                index -= 1
            if good < index < bad and not self._counts[index].is_finished:
                return index
        # The longest untested stretch keeps away from broken builds.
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

    search = ChangeSearch(
        candidates, all_counts, context.tries, record_progress, candidates.suspects
    )
    try:
        answer = None
        if not _is_known_flaky(context):
            answer = search.confirm_suspect(_count_reruns(context).fails)
        answer = answer or search.run()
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
    if sum_counts(all_counts).fails:
        counts = all_counts[answer.good]
        where = f"with {candidates.names[answer.good]}, which should be good"
    else:
        counts = all_counts[-1]
        where = f"with {candidates.names[-1]}, which should be bad"
    test = fit_on_line(candidates.context.failure.id, 150)
    detail = f"{test} {counts.describe()} {where}."
    facts: dict[str, Fact] = {"result": answer.result}
    if answer.result == "end-skipped" and all_counts[answer.bad].fails:
        facts["first_bad"] = candidates.ids[answer.bad]
        detail = (
            f"{test} {all_counts[answer.bad].describe()} with {candidates.names[answer.bad]}, "
            f"and could not be judged with any earlier {candidates.noun} that was tried, such as "
            f"{candidates.names[answer.good]}: {fit_on_line(counts.skip_reason, 200)}"
        )
        advice = f"Start from a {candidates.noun} with which it passes, if there is one."
    elif answer.result == "end-skipped":
        detail = f"{test} could not be judged {where}: {fit_on_line(counts.skip_reason, 200)}"
        advice = f"Check the options, or give another {candidates.noun} for that end."
    elif answer.result == "always-bad":
        advice = f"Start from an older {candidates.noun}."
    else:
        advice = "Raise --tries, or see whether it needs an earlier test: `xputriage bisect order`."
    recheck = candidates.context.make_unavailable_recheck(candidates.probe, detail, advice)
    if sum_counts(all_counts).runs:
        recheck = replace(recheck, execution="ran")
    return replace(recheck, facts=facts)


def _describe_new_test(recheck: Recheck, repository: Repository, context: BisectContext) -> Recheck:
    """Say so if nothing passed because the first bad commit adds the test."""
    commit = str(recheck.facts["first_bad"])
    test = context.failure.test
    history = GitHistory(context.setup.root)
    path = history.get_path(test.file)
    before, after = (
        find_test(history.read_files(revision, [path]).get(path, ""), test)
        for revision in (f"{commit}^", commit)
    )
    if before or not after:
        return recheck
    subject = fit_on_line(repository.read_subject(commit), 100)
    return replace(
        recheck,
        outcome="inconclusive",
        detail=f"{fit_on_line(context.failure.id, 150)} is new, and fails already with "
        f"{commit[:10]}, which adds it. Its subject: {subject}",
        advice="The fault is in that commit, or is older than the test.",
        facts={**recheck.facts, "result": "new-test"},
    )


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
