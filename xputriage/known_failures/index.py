"""Looks up the tests that an entry names by scope and name.

Entries are typed by hand, so a scope may be a path or a JUnit classname, and may lack its start.
`model.matching` finds the scopes that fit; this module says which of them an entry means.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from xputriage.known_failures.entries import Entry
from xputriage.migrations.native_ids import NativeIdFinder
from xputriage.model.ids import NodeId, get_file, is_absolute, parse_classname
from xputriage.model.matching import NameIndex, match_suite_names, split_scope
from xputriage.model.results import Outcome, Suite
from xputriage.projects.conventions import PLAIN
from xputriage.projects.facts import may_be_renamed


class Hit(NamedTuple):
    """A result of the run that an entry names."""

    suite: Suite
    id: NodeId
    outcome: Outcome


class ScopeResults:
    """The tests of one file or class in one suite."""

    def __init__(self, suite: Suite, scope: str) -> None:
        self.suite = suite
        self.scope = scope
        self.module = get_file(scope) or scope
        self.outcomes = suite.tests[scope]

    @cached_property
    def cases_by_function(self) -> dict[str, list[str]]:
        """The names that have parameters, by their test function."""
        cases = defaultdict(list)
        for name in self.outcomes:
            if "[" in name:
                cases[name.partition("[")[0]].append(name)
        return cases

    @cached_property
    def _by_single_spaced_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.outcomes:
            if " " in name:
                names[" ".join(name.split())].append(name)
        return names

    def find_hits(self, entry: Entry) -> list[Hit]:
        """Return the tests here that have the entry's name."""
        names = []
        if entry.name in self.outcomes:
            names.append(entry.name)
        if entry.kind != "case":
            names += self.cases_by_function.get(entry.name, [])
        elif " " in entry.name:
            # torch-xpu-ops' CI writes each run of spaces as one.
            names = self._by_single_spaced_name.get(entry.name, names)
        return [self.make_hit(name) for name in names]

    def make_hit(self, name: str) -> Hit:
        """Return the result of the test with exactly this name."""
        return Hit(self.suite, NodeId(self.scope, name), self.outcomes[name])


class RunIndex:
    """The tests of a run, indexed by every way in which an entry may spell them."""

    def __init__(self, suites: Sequence[Suite]) -> None:
        self.suites = suites
        self.suite_names = {suite.name for suite in suites}
        self.scopes = [ScopeResults(suite, scope) for suite in suites for scope in suite.tests]
        self._by_scope = NameIndex[ScopeResults]()
        self._by_module = NameIndex[ScopeResults]()
        for results in self.scopes:
            classname = results.suite.classnames.get(results.scope, "")
            self._by_scope.add(results.scope, results, alias=classname)
            self._by_module.add(results.module, results)
        self._meant_suites = {"": self.suite_names}

    @cached_property
    def _by_test_name(self) -> dict[str, list[ScopeResults]]:
        scopes = defaultdict(list)
        for results in self.scopes:
            for name in {*results.outcomes, *results.cases_by_function}:
                scopes[name].append(results)
        return scopes

    @cached_property
    def _native_ids(self) -> NativeIdFinder:
        return NativeIdFinder(self.suites)

    def is_meant_for(self, entry: Entry, suite: Suite) -> bool:
        """Whether the entry is for this suite, whose report may have another name."""
        if entry.suite not in self._meant_suites:
            names = match_suite_names(entry.suite, self.suite_names, may_be_renamed)
            self._meant_suites[entry.suite] = names
        return suite.name in self._meant_suites[entry.suite]

    def find_tests(self, entry: Entry) -> tuple[list[Hit], str]:
        """Return the tests that have the entry's scope and name, or why it must be ignored."""
        hits, why_ignored = self._find_unambiguous_tests(entry)
        if not hits and self._native_ids:
            test = self._native_ids.find(NodeId(entry.scope, entry.name))
            if test:
                upgraded = replace(entry, scope=test.scope, name=test.name)
                return self._find_unambiguous_tests(upgraded)
        return hits, why_ignored

    def _find_unambiguous_tests(self, entry: Entry) -> tuple[list[Hit], str]:
        if entry.scope:
            hits = self._find_by_scope(entry)
        elif entry.kind == "case":
            hits = self._find_failed_imports(entry) or self._find_by_name(entry)
        else:
            # To pytest-skip a bare name means the test of that name in every file.
            return self._find_by_name(entry), ""

        scopes = sorted({hit.id.scope for hit in hits})
        if len(scopes) < 2:
            return hits, ""
        written = split_scope(entry.scope)
        exact = [hit for hit in hits if split_scope(hit.id.scope) == written]
        if exact:
            return exact, ""
        # A shortened scope that fits several of the run's names none of them.
        return [], f"it fits tests in both {scopes[0]} and {scopes[1]}. Write the whole class name."

    def _find_by_scope(self, entry: Entry) -> list[Hit]:
        scopes = self._by_scope.find_longer(entry.scope)
        modules = self._by_module.find_longer(entry.scope)
        if not scopes and not modules:
            return self._collect_hits(entry, self._find_shorter_scopes(entry))
        # The exact scope lacking the test is no reason to look at others that end like it.
        exact = self._keep_meant_suites(entry, self._by_scope.find_equal(entry.scope))
        hits = self._collect_hits(entry, exact or scopes)
        if not hits and entry.kind == "case":
            # A module's name without the class.
            return self._collect_hits(entry, modules)
        return hits

    def _find_shorter_scopes(self, entry: Entry) -> list[ScopeResults]:
        """Find the scope of a path that starts above the folder where the run's ids start."""
        candidates = [
            results
            for results in self._by_scope.find_shorter(entry.scope)
            # A known project's ids start at its root, so no relative path starts above them.
            if ".py" in results.scope
            and (is_absolute(entry.scope) or results.suite.project == PLAIN)
        ]
        if not candidates:
            return []
        longest = split_scope(candidates[0].scope)
        return [results for results in candidates if split_scope(results.scope) == longest]

    def _find_failed_imports(self, entry: Entry) -> list[Hit]:
        # JUnit gives a module that failed to import no classname, and itself as the name.
        modules = self._keep_meant_suites(entry, self._by_scope.find_longer(entry.name))
        return [results.make_hit("") for results in modules if "" in results.outcomes]

    def _find_by_name(self, entry: Entry) -> list[Hit]:
        return self._collect_hits(entry, self._by_test_name.get(entry.name, ()))

    def _collect_hits(self, entry: Entry, scopes: Iterable[ScopeResults]) -> list[Hit]:
        hits = []
        for results in self._keep_meant_suites(entry, scopes):
            hits += results.find_hits(entry)
        return hits

    def _keep_meant_suites(
        self, entry: Entry, scopes: Iterable[ScopeResults]
    ) -> list[ScopeResults]:
        return [results for results in scopes if self.is_meant_for(entry, results.suite)]

    def find_file_scopes(self, entry: Entry) -> list[ScopeResults]:
        """Return the scopes of a skip dictionary's key, which starts at the tests' top folder."""
        scopes = self._keep_meant_suites(entry, self._by_module.find_longer(entry.scope))
        modules = [split_scope(results.module) for results in scopes]
        topmost = min(modules, key=lambda parts: len(".".join(parts)), default=None)
        return [results for results in scopes if split_scope(results.module) == topmost]

    def has_run_file(self, entry: Entry) -> bool:
        """Whether the run has tests of the file that the entry names, if it names one."""
        file = _get_named_file(entry)
        if not file:
            return True
        # The entry's path may start above the run's, too.
        scopes = self._by_module.find_longer(file) + self._by_module.find_shorter(file)
        for results in self._keep_meant_suites(entry, scopes):
            # A module that failed to import or skipped itself has no named test.
            if any(results.outcomes) and entry.is_for(results.suite.platform):
                return True
        return False


def _get_named_file(entry: Entry) -> str:
    if entry.kind in ("glob", "prefix"):
        file = get_file(entry.name)
        if "*" in file:
            return ""
        return file
    if entry.kind == "case" and not get_file(entry.scope):
        return get_file(parse_classname(entry.scope))
    return get_file(entry.scope)
