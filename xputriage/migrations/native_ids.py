"""Finds a test of lit or GoogleTest by its JUnit names, as release c4764f0 made ids from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from xputriage.model import lit_names as lit
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId, make_dotted
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite


class NativeIdFinder:
    def __init__(self, suites: Iterable[Suite]) -> None:
        self._tests: dict[str, set[NodeId]] = defaultdict(set)
        for suite in suites:
            for test, _ in suite.results() if suite.runner in ("lit", "gtest") else ():
                self._tests[_key(str(test))].add(test)

    def __bool__(self) -> bool:
        return bool(self._tests)

    def find(self, test: NodeId) -> NodeId | None:
        """`Dpas::Width` is `Dpas.Width`. A spelling that fits two tests names neither."""
        found = self._tests.get(_key(str(test)), ())
        return next(iter(found)) if len(found) == 1 else None


def upgrade_native_ids(earlier: Report, now: Sequence[Suite]) -> Report:
    """Give a saved report's tests the ids that they have now."""
    if not (respeller := NativeIdFinder(now)):
        return earlier
    pytests = {suite.name for suite in now if suite.runner == "pytest"}
    olds = {s.key for s in earlier.suites if s.runner == "pytest" and s.name not in pytests}

    def suite_now(suite: Suite) -> Suite:
        tests: dict[str, dict[str, Outcome]] = {}
        for old, outcome in suite.results():
            scope, name = respeller.find(old) or old
            tests.setdefault(scope, {})[name] = outcome
        return replace(suite, tests=tests)

    def failure_now(failure: Failure) -> Failure:
        test = respeller.find(failure.test) if failure.suite_key in olds else None
        return replace(failure, id=str(test)) if test else failure

    groups = (replace(g, failures=tuple(map(failure_now, g.failures))) for g in earlier.groups)
    suites = (suite_now(suite) if suite.key in olds else suite for suite in earlier.suites)
    return replace(earlier, groups=tuple(groups), suites=tuple(suites))


def _key(text: str) -> str:
    text = lit.format_xml_name(text).replace(" :: ", "::") if " :: " in text else text
    first, *rest = (part for part in [*make_dotted(text).split("."), ""] if part != "_")
    # A test at the top of a lit suite has the suite's name for its folder.
    return ".".join([first, *(rest[1:] if rest[2:] and rest[0] == first else rest)])
