"""Tables of the status that each benchmark model is expected to have.

torch-xpu-ops' have a column for each dtype, and PyTorch's one column, `accuracy`.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import Heading
from xputriage.known_failures.formats.edits import Edits
from xputriage.model.benchmarks import DTYPES, parse_benchmark, parse_model_outcome
from xputriage.model.problems import Problem
from xputriage.util.tables import find_header, iter_rows


def has_table(text: str) -> bool:
    header = find_header("name", text)
    return header is not None and not {"accuracy", *DTYPES}.isdisjoint(header.columns)


def holds_results(text: str) -> bool:
    header = find_header("accuracy", text)
    return header is not None and "dev" in header.columns


def parse_table(text: str, path: Path) -> KnownFailures:
    header, benchmark = find_header("name", text), parse_benchmark(path.stem)
    if header is None or holds_results(text):
        raise XputriageError(
            f"{path}: holds a run's results, not expected ones. An earlier run goes to --baseline."
        )
    if not (benchmark.suite and benchmark.mode):
        message = (
            "Passed over: its name does not say which suite and mode the table is for. "
            "Name it as in inductor_huggingface_inference.csv."
        )
        return KnownFailures(warnings=(Problem(str(path), message, "known", "passed-over"),))
    dtypes = {dtype: dtype for dtype in DTYPES} | {"accuracy": benchmark.dtype}
    width = max(number for number, column in enumerate(header.columns, 1) if column in dtypes)
    entries, warnings, heading = [], [], Heading()
    for row in iter_rows(header, text):
        source, cells = f"{path}:{row.line}", dict(zip(header.columns, row.cells, strict=False))
        if row.is_comment:
            heading.comment(row.text.rstrip(f'{header.delimiter}"'))
            continue
        # A comment is about the one row below it.
        tie, heading = heading.for_entry(), Heading()
        if len(row.cells) < width or not cells.get("name"):
            warnings.append(report_ignored_line(source, row.text, "it lacks a name or a column."))
            continue
        for column, dtype in dtypes.items():
            status = cells.get(column, "").partition("#")[0].strip()
            if status and parse_model_outcome(status) == "failed" and row.cells != header.columns:
                table = benchmark._replace(dtype=dtype)
                shown = f"{table.test(cells['name'])}: {status}"
                entries.append(
                    Entry(
                        source,
                        shown,
                        "model",
                        name=cells["name"],
                        table=table,
                        reported_as=status,
                        **tie,
                    )
                )
    return KnownFailures(tuple(entries), tuple(warnings))


def counts_graph_breaks(text: str) -> bool:
    return find_header("graph_breaks", text) is not None


def expect_passes(edits: Edits, entries: Sequence[Entry], gone: Collection[int]) -> None:
    """The row stays: a model that a table lacks is not checked at all."""
    header = find_header("name", edits.text)
    assert header is not None
    for entry in (entries[at] for at in gone):
        dtype = entry.table.dtype if entry.table else ""
        column = header.columns.index(dtype if dtype in header.columns else "accuracy")
        cells = (edits.changed.get(entry.line) or edits.lines[entry.line]).split(header.delimiter)
        cells[column] = cells[column].replace(entry.reported_as, "pass", 1)
        edits.changed[entry.line] = header.delimiter.join(cells)
