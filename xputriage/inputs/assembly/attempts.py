"""Of several attempts of one job the latest stands, if it is whole."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import combinations
from posixpath import basename, dirname

from xputriage.inputs.formats.dispatch import Inputs
from xputriage.inputs.fragments import Fragment
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING, PASSING, Suite
from xputriage.model.run import Run
from xputriage.projects.attempts import Attempt, attempts_along
from xputriage.projects.facts import may_be_renamed
from xputriage.support.text import counted, one_line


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
            for attempt in attempts_along(place):
                jobs[attempt.job].setdefault(attempt.number, attempt)
        for job in sorted(jobs, key=lambda job: (-job.count("/"), job)):
            if len(jobs[job]) > 1:
                self._settle(sorted(jobs[job].values()))

    def mark_flaky(self, parts: Iterable[Fragment]) -> None:
        """A test that failed in one attempt and passed in the next is not simply a pass."""
        for part in parts if self._failed else ():
            for attempt in attempts_along(part.source):
                for suite, test in self._failed.get(attempt.job, ()):
                    if suite == part.suite and part.outcome(test) == "passed":
                        part.record(test, "flaky")

    def _settle(self, attempts: Sequence[Attempt]) -> None:
        runs = {}
        for attempt in attempts:
            own = _only(self.inputs, attempt, inside=True)
            if own.fragments or own.saved or own.problems:
                # Assembly changes fragments.
                runs[attempt] = self._assemble(replace(own, fragments=deepcopy(own.fragments)))
        notes: dict[Attempt, Problem] = {}
        for earlier, later in combinations(runs, 2):
            failed = {(p.suite.name, test) for p in runs[earlier].suites for test in p.faults}
            if flaw := _flaw(runs[later], runs[earlier]):
                message = f"It still counts: attempt {later.number} {flaw}."
                notes.setdefault(earlier, Problem(earlier.path, message, kind="retried"))
                continue
            had = f" It had {counted(len(failed), 'failure')}." if failed else ""
            had += " It lacked results." if runs[earlier].problems else ""
            message = f"Superseded by attempt {later.number}, {basename(later.path)}.{had}"
            notes[earlier] = Problem(earlier.path, message, kind="passed-over")
            self._failed[earlier.job] |= failed
            self.inputs = _only(self.inputs, earlier, inside=False)
        self.inputs = replace(self.inputs, warnings=[*notes.values(), *self.inputs.warnings])


def _only(inputs: Inputs, attempt: Attempt, inside: bool) -> Inputs:
    def is_kept(source: str) -> bool:
        along = attempts_along(source)
        return inside == any((a.job, a.number) == (attempt.job, attempt.number) for a in along)

    return replace(
        inputs,
        fragments=[each for each in inputs.fragments if is_kept(each.source)],
        saved=[each for each in inputs.saved if is_kept(each.source)],
        problems=[each for each in inputs.problems if is_kept(each.source)],
        warnings=[each for each in inputs.warnings if is_kept(each.source)],
    )


def _flaw(later: Run, earlier: Run) -> str:
    """Say why the later attempt cannot take the earlier one's place."""
    if later.problems:
        return "lacks results"
    names = {part.suite.name for part in earlier.suites}
    for part in earlier.suites:
        old = part.suite
        here = [each.suite for each in later.suites if each.suite.platform.fits(old.platform)]
        if not here:
            return f"did not run on {one_line(str(old.platform))}"
        # A log that outlived its report has a name of its own.
        others = (s for s in here if s.name not in names and may_be_renamed(s.name, old.name))
        again = [suite for suite in here if suite.name == old.name] or list(others)
        if any(suite.failures_only for suite in again):
            return "lists only failures"
        copies = [p.suite for p in earlier.suites if p.suite.key[:2] == old.key[:2]]
        if (lacking := _size(copies) - _size(again)) > 0:
            return f"has {counted(lacking, 'test')} fewer in {one_line(old.name)}"
        for test in part.faults:
            if not (test.is_placeholder or any(_ran(suite, test) for suite in again)):
                return f"did not run {one_line(str(test), 160)}, which failed here"
    return ""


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
