"""Upgrades the ids that release c4764f0 gave to tests of lit and GoogleTest.

That release read their XML as pytest's, so its reports and lists have ids made of JUnit names.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xputriage.model import lit_names
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId, make_dotted
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite


class NativeIdFinder:
    """Finds a run's lit and GoogleTest tests by their old ids. False where the run has none."""

    def __init__(self, suites: Iterable[Suite]) -> None:
        self._tests: dict[str, set[NodeId]] = defaultdict(set)
        for suite in suites:
            if suite.runner in ("lit", "gtest"):
                for test, _ in suite.results():
                    self._tests[_make_key(test)].add(test)

    def __bool__(self) -> bool:
        return bool(self._tests)

    def find(self, old_id: NodeId) -> NodeId | None:
        """Return `Dpas.Width` for `Dpas::Width`. An id that fits two tests names neither."""
        tests = self._tests.get(_make_key(old_id), ())
        if len(tests) != 1:
            return None
        return next(iter(tests))


def upgrade_native_ids(earlier: Report, suites: Sequence[Suite]) -> Report:
    """Give a saved report's tests the ids that they have in `suites`."""
    finder = NativeIdFinder(suites)
    if not finder:
        return earlier
    pytest_suites = {suite.name for suite in suites if suite.runner == "pytest"}
    outdated = {
        suite.key
        for suite in earlier.suites
        if suite.runner == "pytest" and suite.name not in pytest_suites
    }

    def upgrade_suite(suite: Suite) -> Suite:
        if suite.key not in outdated:
            return suite
        tests: dict[str, dict[str, Outcome]] = {}
        for old_id, outcome in suite.results():
            scope, name = finder.find(old_id) or old_id
            tests.setdefault(scope, {})[name] = outcome
        return replace(suite, tests=tests)

    def upgrade_failure(failure: Failure) -> Failure:
        if failure.suite_key not in outdated:
            return failure
        test = finder.find(failure.test)
        if test is None:
            return failure
        return replace(failure, id=str(test))

    groups = tuple(
        replace(group, failures=tuple(map(upgrade_failure, group.failures)))
        for group in earlier.groups
    )
    return replace(earlier, groups=groups, suites=tuple(map(upgrade_suite, earlier.suites)))


def _make_key(test: NodeId) -> str:
    """Return a text that is the same for a test's old id and its native one."""
    text = str(test)
    if " :: " in text:
        text = lit_names.format_xml_name(text).replace(" :: ", "::")
    parts = [part for part in make_dotted(text).split(".") if part != "_"]
    # A test at the top of a lit suite has the suite's name for its folder.
    if len(parts) > 2 and parts[0] == parts[1]:
        del parts[0]
    return ".".join(parts)
