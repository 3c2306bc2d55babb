"""The tests of a run, indexed by every way in which an entry may spell them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from xputriage.known_failures.entries import Entry
from xputriage.known_failures.patterns import Regexes
from xputriage.migrations.native_ids import NativeIdFinder
from xputriage.model.ids import NodeId, get_file, list_dotted_suffixes, make_dotted, parse_classname
from xputriage.model.results import Outcome, Suite
from xputriage.projects.conventions import may_be_renamed

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class Hit(NamedTuple):
    suite: Suite
    id: NodeId
    outcome: Outcome


class Scope:
    """The tests of one file or class in one suite."""

    def __init__(self, suite: Suite, scope: str) -> None:
        self.suite, self.scope, self.outcomes = suite, scope, suite.tests[scope]
        self.dotted = make_dotted(scope)
        self.module = make_dotted(get_file(scope) or scope)

    @cached_property
    def by_test(self) -> dict[str, list[str]]:
        """The names with parameters, by their test."""
        cases = defaultdict(list)
        for name in self.outcomes:
            if "[" in name:
                cases[NodeId("", name).function].append(name)
        return cases

    @cached_property
    def _respaced(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.outcomes:
            if " " in name:
                names[" ".join(name.split())].append(name)
        return names

    def names_for(self, entry: Entry) -> list[str]:
        names = [entry.name] if entry.name in self.outcomes else []
        if entry.kind != "case":
            return names + self.by_test.get(entry.name, [])
        # torch-xpu-ops' CI writes each run of spaces as one.
        return self._respaced.get(entry.name, names) if " " in entry.name else names

    def hit(self, name: str) -> Hit:
        return Hit(self.suite, NodeId(self.scope, name), self.outcomes[name])


class Named(NamedTuple):
    tests: list[tuple[Scope, str]]
    why_ignored: str = ""


def _file_named(entry: Entry) -> str:
    if entry.kind in ("glob", "prefix"):
        file = get_file(entry.name)
        return "" if "*" in file else file
    is_classname = entry.kind == "case" and not get_file(entry.scope)
    return get_file(parse_classname(entry.scope) if is_classname else entry.scope)


class RunIndex:
    def __init__(self, suites: Sequence[Suite]) -> None:
        self.suites, self.regexes = suites, Regexes()
        self.suite_names = {suite.name for suite in suites}
        self.scopes = [Scope(suite, scope) for suite in suites for scope in suite.tests]
        self._by_ending: dict[str, list[Scope]] = defaultdict(list)
        self._by_module: dict[str, list[Scope]] = defaultdict(list)
        for scope in self.scopes:
            classname = make_dotted(scope.suite.classnames.get(scope.scope, ""))
            for ending in {*list_dotted_suffixes(scope.dotted), *list_dotted_suffixes(classname)}:
                self._by_ending[ending].append(scope)
            for ending in list_dotted_suffixes(scope.module):
                self._by_module[ending].append(scope)

    @cached_property
    def _by_name(self) -> dict[str, list[Scope]]:
        scopes = defaultdict(list)
        for scope in self.scopes:
            for name in {*scope.outcomes, *scope.by_test}:
                scopes[name].append(scope)
        return scopes

    def applies(self, entry: Entry, suite: Suite) -> bool:
        """An entry for a suite that the run lacks may mean one whose file has another name."""
        if entry.suite in ("", suite.name):
            return True
        return entry.suite not in self.suite_names and may_be_renamed(entry.suite, suite.name)

    def in_file(self, entry: Entry) -> list[Scope]:
        """Return the scopes of a skip dictionary's key, which starts at the tests' top folder."""
        scopes = self._meant(entry, self._by_module.get(make_dotted(entry.scope), ()))
        module = min((scope.module for scope in scopes), key=len, default=None)
        return [scope for scope in scopes if scope.module == module]

    def ran_file_of(self, entry: Entry) -> bool:
        """Whether the run has tests of the file that the entry names, if it names one."""
        file = _file_named(entry)
        if not file:
            return True
        module = make_dotted(file)
        # The entry's path may start above the run's, too.
        shorter = (
            s
            for e in list_dotted_suffixes(module)
            for s in self._by_module.get(e, ())
            if s.module == e
        )
        return any(
            # A module that failed to import or skipped itself has no named test.
            any(scope.outcomes)
            and self.applies(entry, scope.suite)
            and entry.is_for(scope.suite.platform)
            for scope in chain(self._by_module.get(module, ()), shorter)
        )

    def named(self, entry: Entry) -> Named:
        """Return the tests that have the entry's scope and name."""
        found = self._named(entry)
        if found.tests or not self._respeller:
            return found
        own = self._respeller.find(NodeId(entry.scope, entry.name))
        return self._named(replace(entry, scope=own.scope, name=own.name)) if own else found

    @cached_property
    def _respeller(self) -> NativeIdFinder:
        return NativeIdFinder(self.suites)

    def _named(self, entry: Entry) -> Named:
        wanted = make_dotted(entry.scope)
        found = self._with_scope(entry, wanted) if entry.scope else self._without_scope(entry)
        if not entry.scope and entry.kind != "case":
            # To pytest-skip a bare name means the test of that name in every file.
            return Named(found)
        exact = [(scope, name) for scope, name in found if scope.dotted == wanted]
        candidates = sorted({scope.scope for scope, _ in found})
        if exact or len(candidates) < 2:
            return Named(exact or found)
        # A shortened scope that fits several of the run's names none of them.
        places = " and ".join(candidates[:2])
        return Named([], f"it fits tests in both {places}. Write the whole class name.")

    def _with_scope(self, entry: Entry, wanted: str) -> list[tuple[Scope, str]]:
        if wanted not in self._by_ending and wanted not in self._by_module:
            return self._in(entry, self._shorter(entry, wanted))
        scopes = self._by_ending.get(wanted, [])
        # The exact scope lacking the test is no reason to look at others that end like it.
        exact = [scope for scope in scopes if scope.dotted == wanted]
        found = self._in(entry, self._meant(entry, exact) or scopes)
        if not found and entry.kind == "case":
            # A module's name without the class.
            return self._in(entry, self._by_module.get(wanted, ()))
        return found

    def _shorter(self, entry: Entry, wanted: str) -> list[Scope]:
        """Find the scope of a path that starts above the folder where the run's ids start."""
        is_absolute = _ABSOLUTE.match(entry.scope) is not None
        for ending in list_dotted_suffixes(wanted):
            scopes = [
                scope
                for scope in self._by_ending.get(ending, ())
                # Only a project's conventions tell that an id starts at its root.
                if scope.dotted == ending
                and ".py" in scope.scope
                and (is_absolute or scope.suite.project == "pytest")
            ]
            if scopes:
                return scopes
        return []

    def _without_scope(self, entry: Entry) -> list[tuple[Scope, str]]:
        if entry.kind == "case":
            # JUnit gives a module that failed to import no classname, and itself as the name.
            modules = self._meant(entry, self._by_ending.get(make_dotted(entry.name), ()))
            if found := [(scope, "") for scope in modules if "" in scope.outcomes]:
                return found
        return self._in(entry, self._by_name.get(entry.name, ()))

    def _meant(self, entry: Entry, scopes: Iterable[Scope]) -> list[Scope]:
        return [scope for scope in scopes if self.applies(entry, scope.suite)]

    def _in(self, entry: Entry, scopes: Iterable[Scope]) -> list[tuple[Scope, str]]:
        return [(s, name) for s in self._meant(entry, scopes) for name in s.names_for(entry)]
