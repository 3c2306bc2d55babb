"""What an earlier run says about this one's failures, and what was fixed or went missing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from xputriage.causes.likeness import Cause, causes_by_group, causes_of
from xputriage.gate.moves import follow_moves, only_in
from xputriage.gate.pairing import Pairing, by_scope, could_share_device, pair_suites
from xputriage.gate.rooting import rooted_like
from xputriage.model.causes import Failure
from xputriage.model.comparison import ResultRef
from xputriage.model.report import Report
from xputriage.model.results import (
    FAILING,
    PROCESS,
    Outcome,
    Suite,
    SuiteKey,
    is_placeholder,
    node_id,
    split_node_id,
)


def _comparable(test_id: str) -> str:
    """A dead process is named after its log, whose path changes from run to run."""
    return PROCESS if test_id.startswith(PROCESS) else test_id


class Baseline:
    def __init__(self, earlier: Report, suites: Sequence[Suite]) -> None:
        self.report = earlier = rooted_like(earlier, suites)
        self.is_from_other_device = bool(earlier.suites and suites) and not any(
            could_share_device(old, suite)
            for old in {old.device: old for old in earlier.suites}.values()
            for suite in suites
        )
        paired = [] if self.is_from_other_device else pair_suites(earlier.suites, suites)
        self.pairings = [pairing for pairing in follow_moves(paired) if pairing.before]
        self._holding: dict[SuiteKey, dict[str, list[Suite]]] = {}
        for pairing in self.pairings:
            holding = by_scope(pairing.before)
            self._holding.update((suite.key, holding) for suite in pairing.after)
        self._before = {suite.key: p.before for p in self.pairings for suite in p.after}
        groups = causes_by_group(earlier)
        self._causes: dict[tuple[SuiteKey, str], list[Cause]] = defaultdict(list)
        for group in earlier.groups:
            for failure in group.failures:
                key = failure.suite_key, _comparable(failure.id)
                self._causes[key] += causes_of(failure, group, groups)

    def causes(self, failure: Failure) -> list[list[Cause]]:
        """Return the causes of each baseline result of this test; a pass has none."""
        test = _comparable(failure.id)
        if test == PROCESS:
            keys = [(old.key, test) for old in self._before.get(failure.suite_key, ())]
            return [self._causes[key] for key in keys if key in self._causes]
        if is_placeholder(test):
            # Nothing shows that two failures with no name are of one test.
            return []
        scope, name = split_node_id(test)
        holding = self._holding.get(failure.suite_key, {}).get(scope, ())
        return [
            self._causes.get((old.key, test), []) for old in holding if name in old.tests[scope]
        ]

    def fixed(self) -> Iterator[ResultRef]:
        for pairing in self.pairings:
            now = by_scope(pairing.after)
            modules = _modules(pairing.after)
            failed = {
                (scope, name): None
                for old in pairing.before
                for scope, name, outcome in _tests(old)
                if outcome in FAILING
            }
            for scope, name in failed:
                holding = [suite for suite in now.get(scope, ()) if name in suite.tests[scope]]
                if not name and not holding and scope in modules:
                    holding = [modules[scope]]
                elif any(suite.tests[scope][name] != "passed" for suite in holding):
                    continue
                yield from (_ref(node_id(scope, name), suite) for suite in holding)

    def missing(self) -> Iterator[ResultRef]:
        for pairing in self.pairings:
            if all(suite.names_every_test for suite in pairing.after):
                yield from _missing(pairing)


def _missing(pairing: Pairing) -> Iterator[ResultRef]:
    modules = _modules(pairing.after)
    for old, scope, name in only_in(pairing.before, pairing.after):
        test_id = node_id(scope, name)
        # A module that did not import, or was skipped whole, now stands as its tests.
        if (name or scope not in modules) and not is_placeholder(test_id):
            yield _ref(test_id, pairing.after[0] if len(pairing.after) == 1 else old)


def _ref(test_id: str, suite: Suite) -> ResultRef:
    return ResultRef(test_id, suite.name, suite.device)


def _tests(suite: Suite) -> Iterator[tuple[str, str, Outcome]]:
    for scope, outcomes in suite.tests.items():
        for name, outcome in outcomes.items():
            yield scope, name, outcome


def _modules(suites: Sequence[Suite]) -> dict[str, Suite]:
    return {scope.partition("::")[0]: suite for suite in suites for scope in suite.tests}
