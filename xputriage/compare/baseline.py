"""What an earlier run says about this one's failures, and what was fixed or went missing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from xputriage.compare.expected import gaps_in, with_lost_tests
from xputriage.compare.suite_pairs import Pairing, list_platforms, pair_suites, subtract_tests
from xputriage.migrations.native_ids import upgrade_native_ids
from xputriage.model.causes import Error, Failure
from xputriage.model.ids import PROCESS, NodeId, get_file
from xputriage.model.matching import match_scopes
from xputriage.model.problems import Problem
from xputriage.model.report import Expected, Report, ResultRef
from xputriage.model.results import FAILING, Suite, SuiteKey, index_by_scope


def _comparable(test: NodeId) -> NodeId:
    """A dead process is named after its log, whose path changes from run to run."""
    return NodeId("", PROCESS) if test.is_process else test


def _scopes(suites: Iterable[Suite]) -> set[str]:
    return {scope for suite in suites for scope in suite.tests}


def _renamed(suites: Sequence[Suite], names: Mapping[str, str]) -> tuple[Suite, ...]:
    return tuple(
        replace(old, tests={names.get(s, s): tests for s, tests in old.tests.items()})
        for old in suites
    )


class Baseline:
    """`suites` and `pairings` hold what is expected: the earlier run, and what that had lost."""

    def __init__(self, earlier: Report, suites: Sequence[Suite], excuses: bool = True) -> None:
        earlier = upgrade_native_ids(earlier, suites)
        self.report, self.excuses = earlier, excuses
        names = match_scopes(_scopes(earlier.suites), _scopes(suites))
        before = _renamed(earlier.suites, names)
        self.expected = earlier.expected or Expected()
        lost = self.expected.suites
        lost = _renamed(lost, match_scopes(_scopes(lost), _scopes(suites)))
        self.suites = with_lost_tests(before, replace(self.expected, suites=lost))
        self.is_from_elsewhere = bool(self.suites and suites) and not any(
            old.fits(new) for old in list_platforms(self.suites) for new in list_platforms(suites)
        )
        # Only results that the earlier run had itself excuse a failure or show a fix.
        self._results = self.pairings = (
            [] if self.is_from_elsewhere else pair_suites(before, suites)
        )
        if lost and not self.is_from_elsewhere:
            self.pairings = pair_suites(self.suites, suites)
        self._holding: dict[SuiteKey, dict[str, list[Suite]]] = {}
        for pairing in self._results:
            holding = index_by_scope(pairing.before)
            self._holding.update((suite.key, holding) for suite in pairing.after)
        self._before = {suite.key: p.before for p in self._results for suite in p.after}
        self._causes: dict[tuple[SuiteKey, NodeId], list[Error]] = defaultdict(list)
        self._distinct: dict[tuple[int, NodeId], list[list[Error]]] = {}
        self._changed: dict[tuple[SuiteKey, NodeId], str] = {}
        for group in earlier.groups:
            for failure in group.failures:
                scope, name = _comparable(failure.test)
                key = failure.suite_key, NodeId(names.get(scope, scope), name)
                self._causes[key] += group.get_errors(failure)
                if failure.status_kind == "otherwise-in-baseline":
                    self._changed[key] = failure.status_reason

    @property
    def gaps(self) -> list[Problem]:
        """The earlier run's problems, unless it knows from its own baseline what it lacks."""
        return [] if self.report.expected else gaps_in(self.report)

    def earlier_change(self, failure: Failure) -> str | None:
        """Return why the earlier run had this test as failing in a new way, if it did."""
        olds = self._before.get(failure.suite_key, ()) if self._changed else ()
        return next(
            (self._changed[key] for o in olds if (key := (o.key, failure.test)) in self._changed),
            None,
        )

    def causes(self, failure: Failure) -> list[list[Error]]:
        """Return the causes of each baseline result of this test; a pass has none."""
        test = _comparable(failure.test)
        if test.is_process:
            keys = [(old.key, test) for old in self._before.get(failure.suite_key, ())]
            return [self._causes[key] for key in keys if key in self._causes]
        if test.is_placeholder:
            # Nothing shows that two failures with no name are of one test.
            return []
        scope, name = test
        holding = self._holding.get(failure.suite_key, {}).get(scope, ())
        # Copies of a suite in many folders ask the same of the same suites, and most agree.
        if (key := (id(holding), test)) not in self._distinct:
            olds = (old.key for old in holding if name in old.tests[scope])
            found = dict.fromkeys(tuple(self._causes.get((old, test), ())) for old in olds)
            self._distinct[key] = list(map(list, found))
        return self._distinct[key]

    def fixed(self) -> Iterator[ResultRef]:
        for pairing in self._results:
            now = index_by_scope(pairing.after)
            modules = _modules(pairing.after)
            failed = {
                test: None
                for old in pairing.before
                for test, outcome in old.results()
                if outcome in FAILING
            }
            for scope, name in failed:
                holding = [suite for suite in now.get(scope, ()) if name in suite.tests[scope]]
                if not name and not holding and scope in modules:
                    holding = [modules[scope]]
                elif any(suite.tests[scope][name] != "passed" for suite in holding):
                    continue
                yield from (_ref(NodeId(scope, name), suite) for suite in holding)

    def missing(self) -> Iterator[ResultRef]:
        for pairing in self.pairings:
            if all(suite.names_every_test for suite in pairing.after):
                yield from _missing(pairing)


def _missing(pairing: Pairing) -> Iterator[ResultRef]:
    for old, test in missing_tests(pairing):
        yield _ref(test, pairing.after[0] if len(pairing.after) == 1 else old)


def missing_tests(pairing: Pairing) -> Iterator[tuple[Suite, NodeId]]:
    """Yield each test that only the baseline has, with its suite there."""
    modules = _modules(pairing.after)
    for old, scope, name in subtract_tests(pairing.before, pairing.after):
        test = NodeId(scope, name)
        # A module that did not import, or was skipped whole, now stands as its tests.
        if (name or scope not in modules) and not test.is_placeholder:
            yield old, test


def _ref(test: NodeId, suite: Suite) -> ResultRef:
    return ResultRef(str(test), suite.name, suite.device)


def _modules(suites: Sequence[Suite]) -> dict[str, Suite]:
    return {get_file(scope): suite for suite in suites for scope in suite.tests}
