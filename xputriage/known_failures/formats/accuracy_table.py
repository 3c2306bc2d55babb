"""Tables of the status that each benchmark model is expected to have.

torch-xpu-ops' have a column for each dtype, and PyTorch's one column, `accuracy`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import Heading, HeadingFields
from xputriage.known_failures.formats.edits import Edits
from xputriage.model.benchmarks import DTYPES, Benchmark, parse_benchmark, parse_model_outcome
from xputriage.model.problems import Problem
from xputriage.util.tables import find_header, iter_rows

_STATUS_COLUMNS = (*DTYPES, "accuracy")


def is_table(text: str) -> bool:
    """Whether a CSV file gives statuses of models, be they expected or measured."""
    header = find_header("name", text)
    return header is not None and any(column in _STATUS_COLUMNS for column in header.columns)


def is_results_table(text: str) -> bool:
    """Whether a table is what a benchmark run wrote, and so no list."""
    header = find_header("accuracy", text)
    return header is not None and "dev" in header.columns


def has_graph_breaks(text: str) -> bool:
    """Whether a table also expects a number of graph breaks, which no result here can update."""
    return find_header("graph_breaks", text) is not None


def parse_table(text: str, path: Path) -> KnownFailures:
    """Return an entry for each cell that expects a failure. The file's name gives the benchmark."""
    header = find_header("name", text)
    if header is None or is_results_table(text):
        raise XputriageError(
            f"{path}: holds a run's results, not expected ones. An earlier run goes to --baseline."
        )
    benchmark = parse_benchmark(path.stem)
    if not (benchmark.suite and benchmark.mode):
        message = (
            "Skipped: its name does not say which suite and mode the table is for. "
            "Name it as in inductor_huggingface_inference.csv."
        )
        return KnownFailures(warnings=(Problem(str(path), message, "known", "passed-over"),))

    columns = header.columns
    width = 1 + max(index for index, column in enumerate(columns) if column in _STATUS_COLUMNS)
    entries: list[Entry] = []
    warnings = []
    heading = Heading()
    for row in iter_rows(header, text):
        if row.is_comment:
            heading.read_comment(row.text.rstrip(f'{header.delimiter}"'))
            continue
        # A comment is about the one row below it.
        fields = heading.start_entry()
        heading = Heading()
        source = f"{path}:{row.line}"
        cells = dict(zip(columns, row.cells, strict=False))
        if len(row.cells) < width or not cells.get("name"):
            warnings.append(report_ignored_line(source, row.text, "it lacks a name or a column."))
        elif row.cells != columns:  # Tables that were joined repeat their header.
            entries += _parse_row(cells, benchmark, source, fields)
    return KnownFailures(tuple(entries), tuple(warnings))


def _parse_row(
    cells: Mapping[str, str], benchmark: Benchmark, source: str, fields: HeadingFields
) -> Iterator[Entry]:
    model = cells["name"]
    for column in _STATUS_COLUMNS:
        status = cells.get(column, "").partition("#")[0].strip()
        if not status or parse_model_outcome(status) != "failed":
            continue
        table = benchmark
        if column in DTYPES:
            table = benchmark._replace(dtype=column)
        text = f"{table.test(model)}: {status}"
        yield Entry(source, text, "model", name=model, table=table, reported_as=status, **fields)


def expect_passes(edits: Edits, entries: Sequence[Entry], removed: Collection[int]) -> None:
    """Set the entries' cells to `pass`. The row stays, as a model with no row is not checked."""
    header = find_header("name", edits.text)
    assert header is not None
    for index in removed:
        entry = entries[index]
        column_name = "accuracy"
        if entry.table and entry.table.dtype in header.columns:
            column_name = entry.table.dtype
        column = header.columns.index(column_name)
        line = edits.changed.get(entry.line) or edits.lines[entry.line]
        cells = line.split(header.delimiter)
        cells[column] = cells[column].replace(entry.reported_as, "pass", 1)
        edits.changed[entry.line] = header.delimiter.join(cells)
