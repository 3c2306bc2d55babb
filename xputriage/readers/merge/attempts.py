"""Of several attempts of one job the latest stands, if it ran everything again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import combinations
from posixpath import basename, dirname

from xputriage.model.ids import NodeId
from xputriage.model.matching import (
    find_damaged_sources,
    find_unwritten_sources,
    get_source_stem,
    strip_run_specifics,
)
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING, PASSING, Suite
from xputriage.model.run import Run
from xputriage.options import is_commit
from xputriage.projects.conventions import Attempt, may_be_renamed, parse_attempts
from xputriage.readers.dispatch import Inputs
from xputriage.readers.fragments import Fragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.util.text import fit_on_line, format_count

# `commit` and each `NAME_commit`, to the values that an attempt states.
_Commits = dict[str, set[str]]


class Attempts:
    """`inputs` are those that stand. `assemble` makes a run of one attempt's."""

    def __init__(self, inputs: Inputs, assemble: Callable[[Inputs], Run]) -> None:
        self.inputs, self._assemble = inputs, assemble
        # By job, the tests that failed in an attempt that was replaced.
        self._failed: dict[str, set[tuple[str, NodeId]]] = defaultdict(set)
        jobs: dict[str, dict[int, Attempt]] = defaultdict(dict)
        places = [dirname(each.source) for each in inputs.fragments]
        places += (dirname(each.source) for each in inputs.saved)
        # An attempt may have left nothing but a damaged archive.
        for place in sorted({*places, *(problem.source for problem in inputs.problems)}):
            for attempt in parse_attempts(place):
                jobs[attempt.job].setdefault(attempt.number, attempt)
        for job in sorted(jobs, key=lambda job: (-job.count("/"), job)):
            if len(jobs[job]) > 1:
                self._settle(sorted(jobs[job].values()))

    def mark_flaky(self, parts: Iterable[Fragment]) -> None:
        """A test that failed in one attempt and passed in the next is not simply a pass."""
        for part in parts if self._failed else ():
            for attempt in parse_attempts(part.source):
                for suite, test in self._failed.get(attempt.job, ()):
                    if suite == part.suite and part.get_outcome(test) == "passed":
                        part.record_outcome(test, "flaky")

    def _settle(self, attempts: Sequence[Attempt]) -> None:
        runs, files = {}, {}
        for attempt in attempts:
            own = _only(self.inputs, attempt, inside=True)
            if own.fragments or own.saved or own.problems:
                files[attempt] = own
                # Assembly changes fragments.
                runs[attempt] = self._assemble(replace(own, fragments=deepcopy(own.fragments)))
        notes: dict[Attempt, Problem] = {}
        for earlier, later in combinations(runs, 2):
            failed = {(p.suite.name, test) for p in runs[earlier].suites for test in p.failures}
            flaw = (
                _other_commit(_commits_in_files(files[later]), _commits_in_files(files[earlier]))
                or _other_commit(_commits_of(runs[later]), _commits_of(runs[earlier]))
                or _tests_not_run_again(runs[later], runs[earlier])
                or _file_not_written_again(runs[later], runs[earlier], files[earlier])
            )
            if flaw:
                message = f"It still counts: attempt {later.number} {flaw}."
                notes.setdefault(earlier, Problem(earlier.path, message, kind="retried"))
                continue
            had = f" It had {format_count(len(failed), 'failure')}." if failed else ""
            had += " It lacked results." if runs[earlier].problems else ""
            message = f"Superseded by attempt {later.number}, {basename(later.path)}.{had}"
            notes[earlier] = Problem(earlier.path, message, kind="passed-over")
            self._failed[earlier.job] |= failed
            self.inputs = _only(self.inputs, earlier, inside=False)
        self.inputs = replace(self.inputs, warnings=[*notes.values(), *self.inputs.warnings])


def _only(inputs: Inputs, attempt: Attempt, inside: bool) -> Inputs:
    def is_kept(source: str) -> bool:
        along = parse_attempts(source)
        return inside == any((a.job, a.number) == (attempt.job, attempt.number) for a in along)

    return replace(
        inputs,
        fragments=[each for each in inputs.fragments if is_kept(each.source)],
        saved=[each for each in inputs.saved if is_kept(each.source)],
        problems=[each for each in inputs.problems if is_kept(each.source)],
        warnings=[each for each in inputs.warnings if is_kept(each.source)],
    )


def _commits_in_files(inputs: Inputs) -> _Commits:
    """`--commit` replaces what the files say, and would make two commits look like one."""
    folders = [f"{dirname(each.source)}/" for each in inputs.fragments]
    versions = [
        (version.name, version.value)
        for version in inputs.versions
        if is_commit(version.name) and any(f.startswith(f"{version.folder}/") for f in folders)
    ]
    for fragment in inputs.fragments:
        versions += fragment.versions.items()
    for suite in (suite for saved in inputs.saved for suite in saved.report.suites):
        versions += suite.versions.items()
    return _commits(versions)


def _commits_of(run: Run) -> _Commits:
    return _commits(version for part in run.suites for version in part.suite.versions.items())


def _commits(versions: Iterable[tuple[str, str]]) -> _Commits:
    commits = defaultdict(set)
    for name, value in versions:
        if value and is_commit(name):
            commits[name].add(value.lower())
    return commits


def _other_commit(later: _Commits, earlier: _Commits) -> str:
    for name in sorted(later.keys() & earlier.keys()):
        for new in sorted(later[name]):
            # A hash may be abbreviated.
            if not any(new.startswith(old) or old.startswith(new) for old in earlier[name]):
                old = fit_on_line(min(earlier[name]), 40)
                return f"ran at {fit_on_line(name)} {fit_on_line(new, 40)}, not {old}"
    return ""


def _file_not_written_again(later: Run, earlier: Run, files: Inputs) -> str:
    """A file that held no results names no tests, so only its name shows what was lost."""
    names = {part.suite.name for part in later.suites}
    for problem in earlier.problems:
        if problem.kind == "too-few-tests" and problem.suite and problem.suite not in names:
            return f"has no suite {fit_on_line(problem.suite)} either"
    # The tests of a session that broke off have been compared already.
    sessions = {each.source for each in files.fragments if each.tests or each.unnamed}
    problems = [p for p in earlier.problems if p.kind != "unfinished" or p.source not in sessions]
    logs = {each.source for each in files.fragments if isinstance(each, LogFragment)}
    damaged = {*find_damaged_sources(problems), *(p.source for p in problems if p.source in logs)}
    # An attempt that was lost whole names nothing at all.
    damaged -= {attempt.path for source in damaged for attempt in parse_attempts(source)}
    lost = find_unwritten_sources(sorted(damaged), earlier.sources, later.sources)
    return f"has nothing in place of {fit_on_line(basename(lost[0]), 160)}" if lost else ""


def _tests_not_run_again(later: Run, earlier: Run) -> str:
    if later.problems:
        return "lacks results"
    for part in earlier.suites:
        old = part.suite
        here = [each.suite for each in later.suites if each.suite.platform.fits(old.platform)]
        if not here:
            return f"did not run on {fit_on_line(str(old.platform))}"
        again = [suite for suite in here if suite.name == old.name]
        again = again or [suite for suite in here if _is_renamed(old, earlier, suite, later)]
        if any(suite.failures_only for suite in again):
            return "lists only failures"
        copies = [p.suite for p in earlier.suites if p.suite.key[:2] == old.key[:2]]
        if (lacking := _size(copies) - _size(again)) > 0:
            return f"has {format_count(lacking, 'test')} fewer in {fit_on_line(old.name)}"
        # The same tests in several folders are several cards or configurations.
        if old.folder and not parse_attempts(old.folder) and _size([old]) == _size(copies):
            again = [suite for suite in again if _is_in_folder(suite, later, old.folder)]
            if not again:
                return f"did not run {fit_on_line(old.name)} in {fit_on_line(old.folder)}"
        for test in part.failures:
            if not (test.is_placeholder or any(_ran(suite, test) for suite in again)):
                return f"did not run {fit_on_line(str(test), 160)}, which failed here"
        if again and _ran_any([old]) and not _ran_any(again):
            return f"skipped every test of {fit_on_line(old.name)}"
    return ""


def _is_renamed(old: Suite, earlier: Run, new: Suite, later: Run) -> bool:
    """A log that outlived its report has a name of its own. Two reports are two suites."""
    if any(part.suite.name == new.name for part in earlier.suites):
        return False
    if _has_report(old, earlier) and _has_report(new, later):
        return strip_run_specifics(old.name) == strip_run_specifics(new.name)
    return may_be_renamed(new.name, old.name)


def _has_report(suite: Suite, run: Run) -> bool:
    return any(s.endswith(".xml") and get_source_stem(s) == suite.name for s in run.sources)


def _is_in_folder(suite: Suite, run: Run, folder: str) -> bool:
    if suite.folder:
        return strip_run_specifics(suite.folder) == strip_run_specifics(folder)
    # A suite that has no copies names no folder.
    ending = f"/{strip_run_specifics(folder)}"
    return folder == "." or any(
        strip_run_specifics(dirname(s)).endswith(ending) for s in run.sources
    )


def _ran_any(suites: Sequence[Suite]) -> bool:
    return any(suite.counts[outcome] for suite in suites for outcome in PASSING | FAILING)


def _size(suites: Sequence[Suite]) -> int:
    """Count distinct tests. A dead process and a file that failed to load are none."""
    named: dict[str, set[str]] = defaultdict(set)
    for suite in suites:
        for scope, outcomes in suite.tests.items():
            named[scope].update(outcomes)
    named[""] = {name for name in named[""] if not NodeId("", name).is_process}
    unnamed = max((sum(suite.unnamed.values()) for suite in suites), default=0)
    return unnamed + sum(len(names - {""}) for names in named.values())


def _ran(suite: Suite, test: NodeId) -> bool:
    """Whether it passed or failed. A skip says nothing of an earlier failure."""
    if test.name:
        outcomes = {suite.tests.get(test.scope, {}).get(test.name)}
    else:
        inside = (s for s in suite.tests if f"{s}::".startswith(f"{test.scope}::"))
        outcomes = {outcome for scope in inside for outcome in suite.tests[scope].values()}
    if outcomes - {None}:
        return not outcomes.isdisjoint(PASSING | FAILING)
    # A quiet log only counts its passes.
    return {outcome for outcome, count in suite.unnamed.items() if count} == {"passed"}
