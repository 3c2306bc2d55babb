"""`bisect commits`, `envs` and `step`: find the first commit or Python with which a test fails.

This prepares each candidate, saves the progress, and words the answer. `search` chooses.
"""

import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import msgspec

from xputriage.bisect.confidence import (
    RunCounts,
    count_needed_passes,
    format_confidence,
    sum_counts,
)
from xputriage.bisect.context import BisectContext
from xputriage.bisect.repository import Repository
from xputriage.bisect.search import ChangeAnswer, ChangeSearch, sum_bad_runs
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

# The accepted chance that `step` takes a bad commit for a good one. `git bisect` never looks again.
_RISK_OF_A_STEP = 0.005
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
    bad_runs = sum_bad_runs(all_counts)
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
