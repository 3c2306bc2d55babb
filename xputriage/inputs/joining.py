"""Joins a log to the JUnit of the same run, so that its tests are not counted twice."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xputriage.inputs.log_reading import LogReading
from xputriage.inputs.readings import Fault, Key, Reading
from xputriage.model.results import FAILING, is_placeholder, node_id


class Origin(NamedTuple):
    """A JUnit file, and the suite that it has become part of."""

    source: str
    tests: int
    scopes: frozenset[str]
    suite: Reading


def nearness(one: str, other: str) -> int:
    """Count the leading folders that two paths share."""
    pairs = zip(one.split("/")[:-1], other.split("/")[:-1], strict=False)
    return next((n for n, (a, b) in enumerate([*pairs, ("", "/")]) if a != b), 0)


def _tail(scope: str) -> str:
    return scope.rpartition("/")[2]


class Joiner:
    def __init__(self, origins: Iterable[Origin]) -> None:
        self._by_name: dict[str, list[Origin]] = defaultdict(list)
        self._by_file: dict[str, list[Origin]] = defaultdict(list)
        self._scopes: dict[Reading, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for origin in origins:
            self._by_name[_stem(origin.source)].append(origin)
            for file in {_tail(scope).partition("::")[0] for scope in origin.scopes}:
                self._by_file[file].append(origin)
            for scope in origin.scopes:
                self._scopes[origin.suite][_tail(scope)].append(scope)

    def join(self, log: LogReading) -> bool:
        """Add what only the log knows to its run's suite. Return whether there is one."""
        for suite, by_name in self._candidates(log):
            scopes = {scope: self._scope_in(suite, scope) for scope in log.tests}
            if _is_same_run(log, suite, scopes, by_name):
                log.rename_scopes(scopes)
                _absorb(suite, log)
                return True
        return False

    def _candidates(self, log: LogReading) -> list[tuple[Reading, bool]]:
        named = self._by_name.get(_stem(log.report_name or log.source), [])
        files = {_tail(scope).partition("::")[0] for scope in (*log.tests, *log.files)}
        total = log.unnamed.total() + sum(map(len, log.tests.values())) + log.nameless_failures
        similar = [
            origin
            for file in sorted(files)
            for origin in self._by_file.get(file, ())
            # Where a log only counts its passes, the count is the evidence.
            if not log.unnamed or origin.tests == total
        ]
        ranked = sorted(
            [(origin, True) for origin in named] + [(origin, False) for origin in similar],
            key=lambda pair: (-nearness(pair[0].source, log.source), not pair[1]),
        )
        suites: dict[Reading, bool] = {}
        for origin, by_name in ranked:
            if not log.device or log.device == origin.suite.device:
                nearest = nearness(origin.source, log.source) >= log.source.count("/") - 1
                suites.setdefault(origin.suite, by_name and nearest)
        return list(suites.items())

    def _scope_in(self, suite: Reading, scope: str) -> str:
        """One of the two paths may be relative to a deeper folder."""
        fitting = {
            other
            for other in self._scopes[suite].get(_tail(scope), ())
            if f"/{other}".endswith(f"/{scope}") or f"/{scope}".endswith(f"/{other}")
        }
        return fitting.pop() if len(fitting) == 1 else scope


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _is_same_run(log: LogReading, suite: Reading, scopes: dict[str, str], by_name: bool) -> bool:
    shared = differing = 0
    for scope, names in log.tests.items():
        theirs = suite.tests.get(scopes[scope], {})
        for name, outcome in names.items():
            shared += name in theirs
            if not is_placeholder(node_id(scope, name)):
                differing += name not in theirs or (theirs[name] in FAILING) != (outcome in FAILING)
    if by_name:
        return bool(shared or not differing or suite.problems)
    if log.nameless_failures > len(suite.faults) or log.stray:
        return False
    return not differing and bool(shared or log.unnamed)


def _absorb(suite: Reading, log: LogReading) -> None:
    for key, faults in log.faults.items():
        if key in suite.faults:
            _supplement(suite.faults[key], faults)
        else:
            suite.faults[key] = faults
            suite.record(key, log.outcome(key) or "failed")
    for scope, names in log.tests.items():
        suite.classnames.setdefault(scope, log.classnames.get(scope, ""))
        for name, outcome in names.items():
            if outcome == "flaky" or suite.outcome((scope, name)) is None:
                suite.record((scope, name), outcome)
    if log.knows_order:
        _replace_order(suite, log.faults, log.after)
    suite.problems += log.problems


def _replace_order(suite: Reading, failing: Iterable[Key], after: dict[Key, Key]) -> None:
    for key in failing:
        suite.after.pop(key, None)
    suite.after.update(after)


def _supplement(reported: list[Fault], logged: Sequence[Fault]) -> None:
    for fault in logged:
        same = (mine for mine in reported if mine.message == fault.message)
        alike = (mine for mine in reported if mine.is_crash == fault.is_crash)
        target = next(same, None) or next(alike, reported[0])
        if fault.output not in target.output:
            target.output = f"{target.output}\n{fault.output}".strip()
        if not target.message:
            target.message, target.location = fault.message, fault.location
        if target.message == fault.message:
            target.traceback = target.traceback or fault.traceback
