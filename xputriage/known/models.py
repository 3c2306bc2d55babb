"""Finds the benchmark models that the entries of expected-accuracy tables name."""

from collections.abc import Iterator, Sequence

from xputriage.known.entries import Entry
from xputriage.known.index import Hit
from xputriage.model.benchmarks import RUNNER, Benchmark, parse_benchmark
from xputriage.model.results import FAILING, Suite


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
