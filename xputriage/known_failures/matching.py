"""Finds the tests of a run that each entry names, in time linear in both."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from xputriage.known_failures.entries import Entry, EntryKind
from xputriage.known_failures.index import Hit, RunIndex
from xputriage.known_failures.patterns import (
    RegexMatcher,
    compile_substrings,
    match_wildcards,
    split_at_wildcards,
)
from xputriage.model.benchmarks import RUNNER, Benchmark, parse_benchmark
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import FAILING, SuiteKey
from xputriage.util.patterns import encode
from xputriage.util.text import fit_on_line

_TOO_SLOW = "its regex takes too long on these tests. Simplify it, or leave out its look-around."
_DEFAULT_BACKEND = ("inductor",)


@dataclass
class Selection:
    """The tests that entries select, on any device. Entries that differ only in cause share one."""

    entry: Entry
    hits: list[Hit] = field(default_factory=list)
    why_ignored: str = ""
    # Set where the entry may not mean what its author thinks.
    warning: str = ""

    @cached_property
    def failing(self) -> set[tuple[SuiteKey, NodeId]]:
        return {(hit.suite.key, hit.id) for hit in self.hits if hit.outcome in FAILING}


@dataclass
class Match:
    """An entry, and what the run has of it."""

    entry: Entry
    selection: Selection
    # The run names every test of a suite that the entry is meant for, and has the entry's file.
    covered: bool = False

    @cached_property
    def hits(self) -> list[Hit]:
        """The selected tests on the entry's own devices."""
        if not self.entry.devices:
            return self.selection.hits
        return [hit for hit in self.selection.hits if self.entry.is_for(hit.suite.platform)]

    @property
    def passing(self) -> list[Hit]:
        return [hit for hit in self.hits if hit.outcome == "passed"]

    @property
    def only_passes(self) -> bool:
        """Whether some passed and none failed. One that passed on a retry still needs its entry."""
        outcomes = {hit.outcome for hit in self.hits}
        return "passed" in outcomes and outcomes.isdisjoint(FAILING | {"flaky"})

    @property
    def matches_nothing(self) -> bool:
        """Whether the run would have the entry's tests if they existed."""
        # A table has every model, of which a job may run a few.
        is_due = self.covered and not self.entry.table
        return is_due and not self.hits and not self.selection.why_ignored


def match_entries(entries: Sequence[Entry], report: Report) -> list[Match]:
    """Return one match for each entry, in order."""
    if not entries:
        return []
    selections: dict[Hashable, Selection] = {}
    by_kind: dict[EntryKind, list[Selection]] = defaultdict(list)
    matches = []
    for entry in entries:
        key = entry.kind, entry.scope, entry.name, entry.pattern, entry.suite, entry.table
        if key not in selections:
            selections[key] = Selection(entry)
            by_kind[entry.kind].append(selections[key])
        matches.append(Match(entry, selections[key]))

    run = RunIndex(report.suites)
    for kind, batch in by_kind.items():
        _SELECTORS[kind](run, batch)
    # An entry's test may be in a part of the input that was lost.
    if not any(problem.step == "input" for problem in report.problems):
        _mark_covered(run, matches)
    return matches


def _mark_covered(run: RunIndex, matches: Sequence[Match]) -> None:
    # Lists hold entries for other jobs' suites, of which this run can say nothing. But a lone list
    # that fits nothing is this run's, and all of it is stale.
    listed_suites = {match.entry.suite for match in matches} - {""}
    other_jobs: set[str] = set()
    if len(listed_suites) > 1:
        with_hits = {match.entry.suite for match in matches if match.selection.hits}
        other_jobs = listed_suites - run.suite_names - with_hits

    has_whole_suite: dict[tuple[str, tuple[str, ...]], bool] = {}
    for match in matches:
        entry = match.entry
        if entry.suite in other_jobs:
            continue
        key = entry.suite, entry.devices
        if key not in has_whole_suite:
            has_whole_suite[key] = any(
                suite.names_every_test
                and run.is_meant_for(entry, suite)
                and entry.is_for(suite.platform)
                for suite in run.suites
            )
        match.covered = has_whole_suite[key] and (bool(match.hits) or run.has_run_file(entry))


# Each selector fills in all the selections of one kind, so that it can read the run just once.


def _select_by_name(run: RunIndex, selections: Sequence[Selection]) -> None:
    for selection in selections:
        selection.hits, selection.why_ignored = run.find_tests(selection.entry)


def _select_by_regex(run: RunIndex, selections: Sequence[Selection]) -> None:
    by_test = defaultdict(list)
    for selection in selections:
        entry = selection.entry
        by_test[entry.scope, entry.name, entry.suite].append(selection)
    matcher = RegexMatcher()
    for batch in by_test.values():
        hits, why_ignored = run.find_tests(batch[0].entry)
        cases = [hit for hit in hits if hit.id.name.endswith("]")]
        regexes = [selection.entry.pattern for selection in batch]
        matched = matcher.match_all(regexes, [case.id.parameters or "" for case in cases])
        for selection, indexes in zip(batch, matched, strict=True):
            if indexes is None:
                selection.why_ignored = _TOO_SLOW
            else:
                selection.why_ignored = why_ignored
                selection.hits = [cases[index] for index in indexes]


def _select_by_keyword(run: RunIndex, selections: Sequence[Selection]) -> None:
    by_file = defaultdict(list)
    for selection in selections:
        by_file[selection.entry.scope, selection.entry.suite].append(selection)
    for batch in by_file.values():
        keywords = compile_substrings([selection.entry.name.lower() for selection in batch])
        for results in run.find_file_scopes(batch[0].entry):
            # `-k` looks at each folder, file and class on its own.
            in_scope = keywords.search(encode(re.sub("::|/", "\n", results.scope).lower()))
            for name in results.outcomes:
                for index in {*in_scope, *keywords.search(encode(name.lower()))}:
                    batch[index].hits.append(results.make_hit(name))


def _select_by_prefix(run: RunIndex, selections: Sequence[Selection]) -> None:
    hits = [results.make_hit(name) for results in run.scopes for name in results.outcomes]
    hits.sort(key=lambda hit: str(hit.id))
    for selection in selections:
        prefix = selection.entry.name
        start = end = bisect_left(hits, prefix, key=lambda hit: str(hit.id))
        while end < len(hits) and str(hits[end].id).startswith(prefix):
            end += 1
        selection.hits = hits[start:end]


def _select_by_wildcards(run: RunIndex, selections: Sequence[Selection]) -> None:
    globs = [split_at_wildcards(selection.entry.name) for selection in selections]
    # One pass finds the few entries worth trying on an id: those whose rarest piece is in it.
    uses = Counter(chain.from_iterable(globs))
    candidates = compile_substrings([_pick_rarest_piece(pieces, uses) for pieces in globs])
    for results in run.scopes:
        for hit in map(results.make_hit, results.outcomes):
            test_id = str(hit.id)
            for index in candidates.search(encode(test_id)):
                entry = selections[index].entry
                # A wildcard over tests does not cover a dead process, or a test with no name.
                if hit.id.is_placeholder != NodeId("", entry.name).is_placeholder:
                    continue
                if run.is_meant_for(entry, hit.suite) and match_wildcards(globs[index], test_id):
                    selections[index].hits.append(hit)
    for selection in selections:
        _prefer_literal_star(selection)


def _pick_rarest_piece(pieces: Sequence[str], uses: Counter[str]) -> str:
    return min(filter(None, pieces), key=lambda piece: (uses[piece], -len(piece)), default="")


def _prefer_literal_star(selection: Selection) -> None:
    """Keep an id that was pasted with a `*` among its parameters from excusing its siblings."""
    written = NodeId.parse(selection.entry.name).name
    literal = [hit for hit in selection.hits if hit.id.name == written]
    if literal and len(literal) < len(selection.hits):
        selection.hits = literal
        selection.warning = (
            f"'{fit_on_line(written, 160)}' is a test's very name, so it means only that test. "
            "Write \\* for a star, or ** for any text."
        )


def _select_models(run: RunIndex, selections: Sequence[Selection]) -> None:
    """Find the benchmark models that the rows of expected-accuracy tables name."""
    suites = [suite for suite in run.suites if suite.runner == RUNNER]
    benchmarks = [parse_benchmark(suite.name) for suite in suites]
    tables = {selection.entry.table for selection in selections if selection.entry.table}
    for selection in selections:
        table = selection.entry.table
        for suite, benchmark in zip(suites, benchmarks, strict=True):
            test = benchmark.test(selection.entry.name)
            outcome = suite.tests.get(test.scope, {}).get(test.name)
            if not (outcome and table and _is_table_for(table, benchmark, tables)):
                continue
            if _is_same_dtype(table, benchmark):
                selection.hits.append(Hit(suite, test, outcome))
            elif not table.dtype and outcome in FAILING:
                selection.warning = (
                    f"This table is for {table.upstream_dtype}, so it does not excuse "
                    f"{test.name}. For another dtype, put that in the table's name."
                )


def _is_table_for(table: Benchmark, run: Benchmark, all_tables: set[Benchmark]) -> bool:
    """Whether a table is for a benchmark run, apart from the dtype."""
    # Tables that name no device are for the devices that have none of their own.
    device = ""
    if any(other.device == run.device for other in all_tables):
        device = run.device
    if (table.suite, table.mode, table.device) != (run.suite, run.mode, device):
        return False
    if run.variant:
        return (table.variant or _DEFAULT_BACKEND) == run.variant
    # PyTorch's CI does not put the back end in the name of its results. Its folder of tables has
    # every back end's, and only the usual one is meant.
    return table.variant == _DEFAULT_BACKEND or len({other.variant for other in all_tables}) == 1


def _is_same_dtype(table: Benchmark, run: Benchmark) -> bool:
    if run.dtype:
        return table.upstream_dtype == run.dtype
    # Only PyTorch's own results name no dtype, and only its own tables are for them.
    return table.dtype in ("", "amp")


_SELECTORS: dict[EntryKind, Callable[[RunIndex, Sequence[Selection]], None]] = {
    "case": _select_by_name,
    "test": _select_by_name,
    "regex": _select_by_regex,
    "keyword": _select_by_keyword,
    "prefix": _select_by_prefix,
    "glob": _select_by_wildcards,
    "model": _select_models,
}
