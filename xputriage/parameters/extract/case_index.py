"""Looks up a run's cases by how their names begin, without walking the whole run."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence

from xputriage.model.results import Suite
from xputriage.parameters.extract.table import Case


class CaseIndex:
    def __init__(self, suites: Sequence[Suite]) -> None:
        self._suites: dict[str, list[Suite]] = defaultdict(list)
        for suite in suites:
            for scope in suite.tests:
                self._suites[scope].append(suite)
        self._sorted: dict[tuple[int, str], list[str]] = {}

    def starting(self, scope: str, start: str, holding: str = "") -> Iterator[Case]:
        """Yield the scope's cases in every suite whose names have this start and this part."""
        for suite in self._suites.get(scope, ()):
            outcomes = suite.tests[scope]
            if (id(suite), scope) not in self._sorted:
                self._sorted[id(suite), scope] = sorted(outcomes)
            names = self._sorted[id(suite), scope]
            first, end = bisect_left(names, start), bisect_left(names, start + "\U0010ffff")
            for name in names[first:end]:
                if holding in name:
                    yield Case(suite, scope, name, outcomes[name])
