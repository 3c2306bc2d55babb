"""What an earlier run says about this one's failures, and what was fixed or went missing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from xputriage.compare.expected import list_gaps, restore_lost_tests
from xputriage.compare.suite_pairs import Pairing, pair_suites
from xputriage.migrations.native_ids import upgrade_native_ids
from xputriage.model.causes import Error, Failure, Group
from xputriage.model.ids import PROCESS, NodeId, get_file
from xputriage.model.matching import match_scopes
from xputriage.model.problems import Problem
from xputriage.model.report import Comparison, Expected, Report, ResultRef
from xputriage.model.results import (
    FAILING,
    SKIPPING,
    Outcome,
    Suite,
    SuiteKey,
    Totals,
    index_by_scope,
    name_every_test,
)
from xputriage.util.text import fit_on_line

# A dead process is named after its log, whose path changes from run to run.
_ANY_PROCESS = NodeId("", PROCESS)
_ResultKey = tuple[SuiteKey, NodeId]
_Failures = Mapping[_ResultKey, Sequence[tuple[Group, Failure]]]


class Baseline:
    """An earlier run, with its tests spelled as in this run and its suites paired with ours.

    `suites` and `pairings` hold all that is expected: the earlier run, and what that run had itself
    lost. Only results that it really had excuse a failure or show a fix.
    """

    def __init__(self, earlier: Report, suites: Sequence[Suite], excuses: bool = True) -> None:
        self.report = upgrade_native_ids(earlier, suites)
        self.excuses = excuses
        self.expected = self.report.expected or Expected()

        our_scopes = _collect_scopes(suites)
        spellings = match_scopes(_collect_scopes(self.report.suites), our_scopes)
        real_suites = _respell_scopes(self.report.suites, spellings)
        lost = self.expected.suites
        lost = _respell_scopes(lost, match_scopes(_collect_scopes(lost), our_scopes))
        self.suites = restore_lost_tests(real_suites, replace(self.expected, suites=lost))

        self._platforms = sorted({suite.platform for suite in self.suites})
        self._our_platforms = sorted({suite.platform for suite in suites})
        self._real_pairings = self._pair(real_suites, suites)
        self.pairings = self._real_pairings
        if lost:
            self.pairings = self._pair(self.suites, suites)

        self._counterparts: dict[SuiteKey, _EarlierResults] = {}
        failures, self._changes = _index_failures(self.report, spellings)
        for pairing in self._real_pairings:
            results = _EarlierResults(pairing.before, failures)
            self._counterparts.update((suite.key, results) for suite in pairing.after)

    def _pair(self, before: Sequence[Suite], after: Sequence[Suite]) -> list[Pairing]:
        if self.is_from_other_platform:
            return []
        return pair_suites(before, after)

    @cached_property
    def is_from_other_platform(self) -> bool:
        if not self._platforms or not self._our_platforms:
            return False
        return not any(old.fits(new) for old in self._platforms for new in self._our_platforms)

    @property
    def gaps(self) -> list[Problem]:
        """The earlier run's problems, unless it knows from its own baseline what it lacks."""
        if self.report.expected:
            return []
        return list_gaps(self.report)

    @cached_property
    def flaw(self) -> str:
        """Why its sizes cannot be trusted, or nothing."""
        if self.is_from_other_platform:
            theirs = ", ".join(map(str, self._platforms))
            ours = ", ".join(map(str, self._our_platforms))
            return f"ran on {theirs}, not {ours}, so it excuses nothing and gives no sizes"
        if self.gaps:
            first = self.gaps[0]
            gap = fit_on_line(f"{first.source}: {first.message}", 200).rstrip(".")
            return f"is itself incomplete, so tests could be missing unnoticed ({gap})"
        if not Totals.count(self.suites).total:
            return "holds no test results"
        return ""

    @property
    def lists_only_failures(self) -> bool:
        return any(suite.failures_only for suite in self.suites)

    @property
    def gives_sizes(self) -> bool:
        """Whether it shows how many tests were due."""
        return not self.flaw and not self.lists_only_failures

    def find_errors(self, failure: Failure) -> list[tuple[Error, ...]]:
        """Return the errors of each distinct earlier result of this test. A pass has none."""
        if failure.suite_key not in self._counterparts:
            return []
        return self._counterparts[failure.suite_key].find_errors(failure.test)

    def find_earlier_change(self, failure: Failure) -> str:
        """Return why the earlier run had this test as failing in a new way, if it did."""
        if self._changes and failure.suite_key in self._counterparts:
            for old in self._counterparts[failure.suite_key].suites:
                if (old.key, failure.test) in self._changes:
                    return self._changes[old.key, failure.test]
        return ""

    def compare(self) -> Comparison:
        """Return what became of the earlier run's tests."""
        commits = {suite.versions.get("commit", "") for suite in self.report.suites} - {""}
        commit = ""
        if len(commits) == 1:
            commit = commits.pop()
        fixed, skipped = self._follow_failures()
        pull_request = None
        if self.report.pull_request:
            pull_request = self.report.pull_request.number
        return Comparison(
            fixed=tuple(fixed),
            missing=tuple(test for test in self.find_missing() if test not in skipped),
            baseline_commit=commit,
            skipped=tuple(skipped),
            baseline_pull_request=pull_request,
        )

    def _follow_failures(self) -> tuple[list[ResultRef], dict[ResultRef, None]]:
        """Return the earlier run's failures that only pass now, and those that are only skipped."""
        fixed: list[ResultRef] = []
        skipped: list[ResultRef] = []
        for pairing in self._real_pairings:
            by_scope = index_by_scope(pairing.after)
            by_file = _index_by_file(pairing.after)
            for test in _list_ended_failures(pairing):
                scope, name = test
                results = _find_results(by_scope, scope, name)
                if not name and not results and scope in by_file:
                    # A module that failed to import has tests again.
                    fixed.append(_make_ref(test, by_file[scope]))
                elif all(outcome == "passed" for _, outcome in results):
                    fixed += [_make_ref(test, suite) for suite, _ in results]
                # A module that is skipped whole stands for its tests.
                results = results or _find_results(by_scope, get_file(scope), "")
                if all(outcome in SKIPPING for _, outcome in results):
                    skipped += [_make_ref(test, suite) for suite, _ in results]
        return fixed, dict.fromkeys(skipped)

    def find_missing(self) -> Iterator[ResultRef]:
        """Yield the expected tests that this run is known to lack."""
        for pairing in self.pairings:
            if not name_every_test(pairing.after):
                continue
            for old, test in find_missing_tests(pairing):
                blocker = pairing.find_blocker(test.scope)
                if blocker:
                    suite = blocker.suite
                    yield ResultRef(str(test), suite.name, suite.device, blocker.scope)
                    continue
                suite = old
                if len(pairing.after) == 1:
                    suite = pairing.after[0]
                yield _make_ref(test, suite)


class _EarlierResults:
    """The baseline's side of one pairing."""

    def __init__(self, suites: Sequence[Suite], failures: _Failures) -> None:
        self.suites = suites
        self._by_scope = index_by_scope(suites)
        self._failures = failures
        # Copies of a suite in many folders ask the same of the same suites, and most agree.
        self._cache: dict[NodeId, list[tuple[Error, ...]]] = {}

    def find_errors(self, test: NodeId) -> list[tuple[Error, ...]]:
        if test.is_process:
            deaths = (self._collect_errors(old, _ANY_PROCESS) for old in self.suites)
            return list(filter(None, deaths))
        if test.is_placeholder:
            # Nothing shows that two failures with no name are of one test.
            return []
        if test not in self._cache:
            results = _find_results(self._by_scope, *test)
            errors = [self._collect_errors(old, test) for old, _ in results]
            if len(errors) > 1:
                errors = list(dict.fromkeys(errors))
            self._cache[test] = errors
        return self._cache[test]

    def _collect_errors(self, suite: Suite, test: NodeId) -> tuple[Error, ...]:
        failures = self._failures.get((suite.key, test), ())
        return tuple(error for group, failure in failures for error in group.get_errors(failure))


def _index_failures(
    report: Report, spellings: Mapping[str, str]
) -> tuple[_Failures, dict[_ResultKey, str]]:
    """Return each test's failures, and the status reason of those that had changed."""
    failures = defaultdict(list)
    changes = {}
    for group in report.groups:
        for failure in group.failures:
            test = failure.test
            if test.is_process:
                test = _ANY_PROCESS
            elif test.scope in spellings:
                test = NodeId(spellings[test.scope], test.name)
            failures[failure.suite_key, test].append((group, failure))
            if failure.status_kind == "otherwise-in-baseline":
                changes[failure.suite_key, test] = failure.status_reason
    return failures, changes


def find_missing_tests(pairing: Pairing) -> Iterator[tuple[Suite, NodeId]]:
    """Yield each test that only the baseline has, with its suite there."""
    files = _index_by_file(pairing.after)
    for old, scope, name in pairing.lost_tests:
        test = NodeId(scope, name)
        # A module that did not import, or was skipped whole, is there again as its tests.
        is_restored_module = not name and scope in files
        if not is_restored_module and not test.is_placeholder:
            yield old, test


def _find_results(
    by_scope: Mapping[str, Sequence[Suite]], scope: str, name: str
) -> list[tuple[Suite, Outcome]]:
    """Return each suite that has the test, with its outcome there."""
    suites = [suite for suite in by_scope.get(scope, ()) if name in suite.tests[scope]]
    return [(suite, suite.tests[scope][name]) for suite in suites]


def _collect_scopes(suites: Iterable[Suite]) -> set[str]:
    return {scope for suite in suites for scope in suite.tests}


def _respell_scopes(suites: Sequence[Suite], spellings: Mapping[str, str]) -> tuple[Suite, ...]:
    respelled = []
    for suite in suites:
        if any(spellings.get(scope, scope) != scope for scope in suite.tests):
            tests = {spellings.get(scope, scope): names for scope, names in suite.tests.items()}
            suite = replace(suite, tests=tests)
        respelled.append(suite)
    return tuple(respelled)


def _list_ended_failures(pairing: Pairing) -> list[NodeId]:
    """Return the tests that failed in the earlier run, and did not end just so in this one."""
    tests = []
    for old, scope, names, _ in pairing.changes:
        outcomes = old.tests[scope]
        tests += [NodeId(scope, name) for name in names if outcomes[name] in FAILING]
    return list(dict.fromkeys(tests))


def _make_ref(test: NodeId, suite: Suite) -> ResultRef:
    return ResultRef(str(test), suite.name, suite.device)


def _index_by_file(suites: Sequence[Suite]) -> dict[str, Suite]:
    return {get_file(scope): suite for suite in suites for scope in suite.tests}
