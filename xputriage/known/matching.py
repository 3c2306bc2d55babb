"""Finds the tests of a run that each entry names, in time linear in both."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xputriage.known.entries import PROCESS, Entry
from xputriage.known.names import dotted, may_be_renamed, names_device
from xputriage.known.patterns import PatternSet, escape
from xputriage.model.results import FAILING, Outcome, Suite, node_id


class Hit(NamedTuple):
    suite: Suite
    id: str
    outcome: Outcome


@dataclass
class Match:
    entry: Entry
    # On any device; see `is_for_device`.
    hits: list[Hit] = field(default_factory=list)
    # A shortened scope that fits several of the run's names none of them.
    ambiguous: tuple[str, ...] = ()
    # The run names every test of a suite that the entry is meant for.
    covered: bool = False

    @cached_property
    def own_hits(self) -> list[Hit]:
        if not self.entry.devices:
            return self.hits
        return [hit for hit in self.hits if is_for_device(self.entry, hit.suite.device)]

    @property
    def passing(self) -> list[Hit]:
        return [hit for hit in self.own_hits if hit.outcome == "passed"]

    @property
    def only_passes(self) -> bool:
        """A test that failed before it passed still needs its entry."""
        outcomes = {hit.outcome for hit in self.own_hits}
        return "passed" in outcomes and not outcomes & (FAILING | {"flaky"})

    @property
    def matches_nothing(self) -> bool:
        return self.covered and not self.own_hits and not self.ambiguous


def is_for_device(entry: Entry, device: str) -> bool:
    return not entry.devices or any(names_device(wanted, device) for wanted in entry.devices)


def names_every_test(suite: Suite) -> bool:
    return not suite.failures_only and not any(suite.unnamed.values())


def match_entries(entries: Sequence[Entry], suites: Sequence[Suite]) -> list[Match]:
    """Return one match for each entry, in order."""
    run = _Run(suites)
    matches = [Match(entry) for entry in entries]
    # Many entries can share one selector, such as `*` with different causes.
    first: dict[tuple[str, ...], Match] = {}
    for match in matches:
        first.setdefault(_selector(match.entry), match)
    run.fill(list(first.values()))
    for match in matches:
        filled = first[_selector(match.entry)]
        match.hits, match.ambiguous = filled.hits, filled.ambiguous
    run.mark_covered(matches)
    return matches


def _selector(entry: Entry) -> tuple[str, ...]:
    return entry.kind, entry.scope, entry.name, entry.pattern, entry.suite


class _Scope:
    """The tests of one file or class in one suite."""

    def __init__(self, suite: Suite, scope: str) -> None:
        self.suite, self.scope, self.outcomes = suite, scope, suite.tests[scope]
        self.dotted = dotted(scope)
        self.module = dotted(scope.partition("::")[0])

    @cached_property
    def by_test(self) -> dict[str, list[str]]:
        """The names with parameters, by their test."""
        cases = defaultdict(list)
        for name in self.outcomes:
            if "[" in name:
                cases[name.partition("[")[0]].append(name)
        return cases

    @cached_property
    def _respaced(self) -> dict[str, str]:
        return {" ".join(name.split()): name for name in self.outcomes if " " in name}

    def names_for(self, entry: Entry) -> list[str]:
        names = [entry.name] if entry.name in self.outcomes else []
        if entry.kind != "case":
            return names + self.by_test.get(entry.name, [])
        # torch-xpu-ops' CI writes each run of spaces as one.
        if not names and " " in entry.name and entry.name in self._respaced:
            return [self._respaced[entry.name]]
        return names

    def hit(self, name: str) -> Hit:
        return Hit(self.suite, node_id(self.scope, name), self.outcomes[name])


def _endings(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.partition(".")[2]


class _Run:
    def __init__(self, suites: Sequence[Suite]) -> None:
        self._suites = suites
        self._suite_names = {suite.name for suite in suites}
        self._scopes = [_Scope(suite, scope) for suite in suites for scope in suite.tests]
        self._by_ending: dict[str, list[_Scope]] = defaultdict(list)
        self._by_module: dict[str, list[_Scope]] = defaultdict(list)
        for scope in self._scopes:
            classname = dotted(scope.suite.classnames.get(scope.scope, ""))
            for ending in {*_endings(scope.dotted), *_endings(classname)}:
                self._by_ending[ending].append(scope)
            for ending in _endings(scope.module):
                self._by_module[ending].append(scope)

    @cached_property
    def _by_name(self) -> dict[str, list[_Scope]]:
        scopes = defaultdict(list)
        for scope in self._scopes:
            for name in {*scope.outcomes, *scope.by_test}:
                scopes[name].append(scope)
        return scopes

    def _applies(self, wanted: str, suite: Suite) -> bool:
        if wanted in ("", suite.name):
            return True
        return wanted not in self._suite_names and may_be_renamed(wanted, suite.name)

    def _meant(self, entry: Entry, scopes: Iterable[_Scope]) -> list[_Scope]:
        return [scope for scope in scopes if self._applies(entry.suite, scope.suite)]

    def fill(self, matches: Sequence[Match]) -> None:
        regexes: dict[tuple[str, str, str], list[Match]] = defaultdict(list)
        keywords: dict[tuple[str, str], list[Match]] = defaultdict(list)
        over_ids = []
        for match in matches:
            entry = match.entry
            if entry.kind == "regex":
                regexes[entry.scope, entry.name, entry.suite].append(match)
            elif entry.kind == "keyword":
                keywords[entry.scope, entry.suite].append(match)
            elif entry.kind in ("prefix", "glob"):
                over_ids.append(match)
            else:
                match.hits = [scope.hit(name) for scope, name in self._named(match)]
        for same_test in regexes.values():
            self._fill_regexes(same_test)
        for same_file in keywords.values():
            self._fill_keywords(same_file)
        if over_ids:
            self._fill_over_ids(over_ids)

    def _named(self, match: Match) -> list[tuple[_Scope, str]]:
        entry = match.entry
        wanted = dotted(entry.scope)
        found = self._in(entry, self._by_ending.get(wanted, ()) if wanted else ())
        if not found and wanted and entry.kind == "case":
            found = self._in(entry, self._by_module.get(wanted, ()))
        elif not wanted:
            if entry.kind == "case":
                # JUnit gives a module that failed to import no classname, and itself as the name.
                modules = self._meant(entry, self._by_ending.get(dotted(entry.name), ()))
                found = [(scope, "") for scope in modules if "" in scope.outcomes]
            found = found or self._in(entry, self._by_name.get(entry.name, ()))
            if entry.kind != "case":
                return found
        exact = [(scope, name) for scope, name in found if scope.dotted == wanted]
        candidates = sorted({scope.scope for scope, _ in found})
        if exact or len(candidates) < 2:
            return exact or found
        match.ambiguous = tuple(candidates)
        return []

    def _in(self, entry: Entry, scopes: Iterable[_Scope]) -> list[tuple[_Scope, str]]:
        return [(s, name) for s in self._meant(entry, scopes) for name in s.names_for(entry)]

    def _fill_regexes(self, matches: Sequence[Match]) -> None:
        named = self._named(matches[0])
        for match in matches:
            match.ambiguous = matches[0].ambiguous
        if not named:
            return
        patterns = PatternSet([match.entry.pattern for match in matches])
        for scope, name in named:
            for number in patterns.matching(name.partition("[")[2][:-1]):
                matches[number].hits.append(scope.hit(name))

    def _fill_keywords(self, matches: Sequence[Match]) -> None:
        entry = matches[0].entry
        scopes = self._meant(entry, self._by_module.get(dotted(entry.scope), ()))
        # A key is relative to the top folder of the tests, so it means the shortest path.
        module = min((scope.module for scope in scopes), key=len, default=None)
        patterns = PatternSet([escape(m.entry.name.lower()) for m in matches], anywhere=True)
        for scope in scopes:
            if scope.module != module:
                continue
            # `-k` looks at each folder, file and class on its own.
            of_scope = patterns.matching(scope.scope.replace("::", "/").replace("/", "\n").lower())
            for name in scope.outcomes:
                for number in {*of_scope, *patterns.matching(name.lower())}:
                    matches[number].hits.append(scope.hit(name))

    def _fill_over_ids(self, matches: Sequence[Match]) -> None:
        prefixes = {match.entry.name: match for match in matches if match.entry.kind == "prefix"}
        lengths = sorted({len(prefix) for prefix in prefixes})
        globs = [match for match in matches if match.entry.kind == "glob"]
        patterns = PatternSet([match.entry.pattern for match in globs])
        for scope in self._scopes:
            for hit in map(scope.hit, scope.outcomes):
                found = [globs[number] for number in patterns.matching(hit.id)]
                starts = (hit.id[:length] for length in lengths if length <= len(hit.id))
                found += [prefixes[start] for start in starts if start in prefixes]
                for match in found:
                    # A wildcard over tests does not cover a process that died.
                    meant = hit.id.startswith(PROCESS) == match.entry.name.startswith(PROCESS)
                    if meant and self._applies(match.entry.suite, scope.suite):
                        match.hits.append(hit)

    def mark_covered(self, matches: Sequence[Match]) -> None:
        """Lists hold entries for other jobs' suites, of which this run can say nothing."""
        absent = {match.entry.suite for match in matches} - self._suite_names - {""}
        present = any(match.entry.suite in self._suite_names for match in matches)
        foreign = absent - {m.entry.suite for m in matches if m.hits} if present else set()
        covered: dict[tuple[str, tuple[str, ...]], bool] = {}
        for match in matches:
            entry = match.entry
            key = entry.suite, entry.devices
            if key not in covered:
                meant = [
                    suite
                    for suite in self._suites
                    if self._applies(entry.suite, suite) and is_for_device(entry, suite.device)
                ]
                complete = any(map(names_every_test, meant))
                covered[key] = complete and entry.suite not in foreign
            match.covered = covered[key]
