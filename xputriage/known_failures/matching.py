"""Finds the tests of a run that each entry names, in time linear in both."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

from xputriage.known_failures.entries import Entry
from xputriage.known_failures.index import Hit, RunIndex
from xputriage.known_failures.patterns import containing, fits_wildcards, pieces_of
from xputriage.model.benchmarks import RUNNER, Benchmark, parse_benchmark
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite, SuiteKey
from xputriage.util.patterns import encode
from xputriage.util.text import fit_on_line

# JOINED known.models: Finds the benchmark models that the entries of expected-accuracy tables name.


def select_models(
    entries: Sequence[Entry], suites: Sequence[Suite]
) -> Iterator[tuple[list[Hit], str]]:
    """Yield each entry's tests, and a warning where it misses a failure by the dtype alone."""
    runs = [(suite, parse_benchmark(suite.name)) for suite in suites if suite.runner == RUNNER]
    tables = {entry.table for entry in entries if entry.table}
    for entry in entries:
        hits, doubt = [], ""
        for suite, run in runs:
            test, table = run.test(entry.name), entry.table
            outcome = suite.tests.get(test.scope, {}).get(test.name)
            if not (outcome and table and _fits(table, run, tables)):
                continue
            # Only PyTorch's own results name no dtype, and only its own tables are for them.
            if table.upstream_dtype == run.dtype if run.dtype else table.dtype in ("", "amp"):
                hits.append(Hit(suite, test, outcome))
            elif not table.dtype and outcome in FAILING:
                doubt = (
                    f"This table is for {table.upstream_dtype}, so it does not excuse "
                    f"{test.name}. For another dtype, put that in the table's name."
                )
        yield hits, doubt


def _fits(table: Benchmark, run: Benchmark, tables: set[Benchmark]) -> bool:
    device = run.device if any(each.device == run.device for each in tables) else ""
    if (table.suite, table.mode, table.device) != (run.suite, run.mode, device):
        return False
    if run.variant:
        return (table.variant or ("inductor",)) == run.variant
    # PyTorch's CI does not put the back end in the name of its results. Its folder of tables has
    # every back end's, and only the usual one is meant.
    return table.variant == ("inductor",) or len({each.variant for each in tables}) == 1


# JOINED known.matching: Finds the tests of a run that each entry names, in time linear in both.

_TOO_SLOW = "its regex takes too long on these tests. Simplify it, or leave out its look-around."


@dataclass
class Selection:
    """The tests that entries select, on any device. Entries that differ only in cause share one."""

    entry: Entry
    hits: list[Hit] = field(default_factory=list)
    why_ignored: str = ""
    doubt: str = ""

    @cached_property
    def failing(self) -> set[tuple[SuiteKey, NodeId]]:
        return {(hit.suite.key, hit.id) for hit in self.hits if hit.outcome in FAILING}


@dataclass
class Match:
    entry: Entry
    selection: Selection
    # The run names every test of a suite that the entry is meant for, and has the entry's file.
    covered: bool = False

    @cached_property
    def hits(self) -> list[Hit]:
        """On the entry's own devices."""
        hits = self.selection.hits
        if not self.entry.devices:
            return hits
        return [hit for hit in hits if self.entry.is_for(hit.suite.platform)]

    @property
    def passing(self) -> list[Hit]:
        return [hit for hit in self.hits if hit.outcome == "passed"]

    @property
    def only_passes(self) -> bool:
        """A test that failed before it passed still needs its entry."""
        outcomes = {hit.outcome for hit in self.hits}
        return "passed" in outcomes and not outcomes & (FAILING | {"flaky"})

    @property
    def matches_nothing(self) -> bool:
        # A table has every model, of which a job may run a few.
        is_due = self.covered and not self.entry.table
        return is_due and not self.hits and not self.selection.why_ignored


def match_entries(entries: Sequence[Entry], report: Report) -> list[Match]:
    """Return one match for each entry, in order."""
    if not entries:
        return []
    run = RunIndex(report.suites)
    selections: dict[Hashable, Selection] = {}
    batches: dict[tuple[str, Hashable], list[Selection]] = defaultdict(list)
    matches = []
    for entry in entries:
        key = entry.kind, entry.scope, entry.name, entry.pattern, entry.suite, entry.table
        if key not in selections:
            selections[key] = Selection(entry)
            batches[entry.kind, _SELECTORS[entry.kind][0](entry)].append(selections[key])
        matches.append(Match(entry, selections[key]))
    for (kind, _), batch in batches.items():
        _SELECTORS[kind][1](run, batch)
    # An entry's test may be in the part that was lost.
    if not any(problem.step == "input" for problem in report.problems):
        _mark_covered(run, matches)
    return matches


def _select_named(run: RunIndex, batch: Sequence[Selection]) -> None:
    for selection in batch:
        tests, selection.why_ignored = run.named(selection.entry)
        selection.hits = [scope.hit(name) for scope, name in tests]


def _select_by_regex(run: RunIndex, batch: Sequence[Selection]) -> None:
    tests, why_ignored = run.named(batch[0].entry)
    hits = [scope.hit(name) for scope, name in tests if name.endswith("]")]
    texts = [hit.id.parameters or "" for hit in hits]
    regexes = [selection.entry.pattern for selection in batch]
    found = run.regexes.select(regexes, texts) if hits else [[]] * len(batch)
    for selection, positions in zip(batch, found, strict=True):
        selection.why_ignored = _TOO_SLOW if positions is None else why_ignored
        selection.hits = [hits[position] for position in positions or ()]


def _select_by_keyword(run: RunIndex, batch: Sequence[Selection]) -> None:
    patterns = containing([selection.entry.name.lower() for selection in batch])
    for scope in run.in_file(batch[0].entry):
        # `-k` looks at each folder, file and class on its own.
        of_scope = patterns.search(encode(re.sub("::|/", "\n", scope.scope).lower()))
        for name in scope.outcomes:
            for number in {*of_scope, *patterns.search(encode(name.lower()))}:
                batch[number].hits.append(scope.hit(name))


def _select_by_prefix(run: RunIndex, batch: Sequence[Selection]) -> None:
    hits = [scope.hit(name) for scope in run.scopes for name in scope.outcomes]
    hits.sort(key=lambda hit: str(hit.id))
    for selection in batch:
        prefix = selection.entry.name
        start = end = bisect_left(hits, prefix, key=lambda hit: str(hit.id))
        while end < len(hits) and str(hits[end].id).startswith(prefix):
            end += 1
        selection.hits = hits[start:end]


def _select_by_wildcards(run: RunIndex, batch: Sequence[Selection]) -> None:
    pieces = [pieces_of(selection.entry.name) for selection in batch]
    # One pass finds the few entries worth trying: those whose rarest piece is in the id.
    uses: dict[str, int] = defaultdict(int)
    for piece in (piece for own in pieces for piece in own):
        uses[piece] += 1
    rarest = (min(own, key=lambda p: (not p, uses[p], -len(p))) for own in pieces)
    candidates = containing(list(rarest))
    for scope in run.scopes:
        for hit in map(scope.hit, scope.outcomes):
            for number in candidates.search(encode(str(hit.id))):
                entry = batch[number].entry
                # A wildcard over tests does not cover a dead process, or a test with no name.
                meant = hit.id.is_placeholder == NodeId("", entry.name).is_placeholder
                if (
                    meant
                    and run.applies(entry, hit.suite)
                    and fits_wildcards(pieces[number], str(hit.id))
                ):
                    batch[number].hits.append(hit)
    for selection in batch:
        _prefer_literal(selection)


def _prefer_literal(selection: Selection) -> None:
    """An id that was pasted with a `*` among its parameters must not excuse its siblings."""
    written = NodeId.parse(selection.entry.name).name
    literal = [hit for hit in selection.hits if hit.id.name == written]
    if literal and len(literal) < len(selection.hits):
        selection.hits = literal
        selection.doubt = (
            f"'{fit_on_line(written, 160)}' is a test's very name, so it means only that test. "
            "Write \\* for a star, or ** for any text."
        )


def _select_models(run: RunIndex, batch: Sequence[Selection]) -> None:
    found = select_models([selection.entry for selection in batch], run.suites)
    for selection, (hits, doubt) in zip(batch, found, strict=True):
        selection.hits, selection.doubt = hits, doubt


_Selector = Callable[[RunIndex, Sequence[Selection]], None]
# For each kind of entry: what the entries that are matched together share, and how.
_SELECTORS: dict[str, tuple[Callable[[Entry], Hashable], _Selector]] = {
    "case": (attrgetter("kind"), _select_named),
    "test": (attrgetter("kind"), _select_named),
    "regex": (attrgetter("scope", "name", "suite"), _select_by_regex),
    "keyword": (attrgetter("scope", "suite"), _select_by_keyword),
    "prefix": (attrgetter("kind"), _select_by_prefix),
    "glob": (attrgetter("kind"), _select_by_wildcards),
    "model": (attrgetter("kind"), _select_models),
}


def _mark_covered(run: RunIndex, matches: Sequence[Match]) -> None:
    """Lists hold entries for other jobs' suites, of which this run can say nothing."""
    named = {match.entry.suite for match in matches} - {""}
    found = run.suite_names | {match.entry.suite for match in matches if match.selection.hits}
    # A lone list that fits nothing is this run's, and all of it is stale.
    foreign = named - found if len(named) > 1 else set()
    covered: dict[tuple[str, tuple[str, ...]], bool] = {}
    for match in matches:
        entry = match.entry
        key = entry.suite, entry.devices
        if key not in covered:
            covered[key] = entry.suite not in foreign and any(
                suite.names_every_test
                and run.applies(entry, suite)
                and entry.is_for(suite.platform)
                for suite in run.suites
            )
        match.covered = covered[key] and (bool(match.hits) or run.ran_file_of(entry))
