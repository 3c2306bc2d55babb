"""Reads the status of each model from an accuracy CSV."""

from zlib import crc32

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats.interface import Content
from xputriage.inputs.formats.models import ModelRows, is_named_for_accuracy, run_of
from xputriage.inputs.formats.models.statuses import is_status
from xputriage.model.benchmarks import parse_model_outcome
from xputriage.model.problems import Problem
from xputriage.support.files import decode
from xputriage.support.patterns import encode
from xputriage.support.tables import Row, find_header, iter_rows
from xputriage.support.text import fit_on_line, format_count


def read_rows(source: Source) -> list[Content]:
    """Return one part for each device, and for each file that a summary repeats."""
    text = decode(b"".join(source.chunks()))
    header = find_header("accuracy", text)
    if header is None or "name" not in header.columns:
        what = "It has no `name` and `accuracy` columns" if text.strip() else "It is empty"
        message = f"{what}. The benchmark may have died while writing it; see its log."
        return [Problem(source.name, message, kind="damaged")]
    columns, parts, cut = header.columns, dict[tuple[str, str], ModelRows](), list[Row]()
    for row in iter_rows(header, text):
        lowered = [cell.lower() for cell in row.cells]
        if {"name", "accuracy"} <= set(lowered):
            columns = lowered
        elif not row.is_comment:
            cells = dict(zip(columns, row.cells, strict=False))
            status, is_whole = _status(cells), len(row.cells) >= _width(columns)
            # A `pass` in a cut row may be the start of `pass_due_to_skip`.
            is_failure = bool(status) and not "pass_due_to_skip".startswith(status)
            # The launcher with this column ends a dead model's row at its status.
            is_whole |= is_failure and "scenario" in cells and text.endswith("\n")
            if not (is_whole and cells.get("name")):
                cut.append(row)
            # Its summary also has the rows of quantised models, which have a score and no status.
            is_score = not status and bool(cells.get("top1"))
            if (
                cells.get("name")
                and not is_score
                and (is_whole or (is_failure and is_status(status)))
            ):
                part = _part(parts, source, _file_of(columns, cells), cells.get("dev", "").lower())
                part.statuses.setdefault(cells["name"], []).append(status)
    if not parts:
        _part(parts, source, "", "")
    for part in parts.values():
        part.stamp = f"{crc32(encode(text)):08x}"
    if cut:
        others = f", and so is {format_count(len(cut) - 1, 'other row')}" if cut[1:] else ""
        next(iter(parts.values())).problem(
            "damaged",
            f"Line {cut[0].line} is cut or garbled{others}: '{fit_on_line(cut[0].text, 80)}'. "
            "Models may be missing; download the file again, or run them again.",
        )
    return list(parts.values())


def _width(columns: list[str]) -> int:
    return max(number for number, column in enumerate(columns, 1) if column)


def _status(cells: dict[str, str]) -> str:
    """The row of a model that did not load leaves out its tag, so its status stands there."""
    status, tag = cells.get("accuracy", ""), cells.get("tag", "")
    return (
        tag if status == "0" and is_status(tag) and parse_model_outcome(tag) == "failed" else status
    )


def _file_of(columns: list[str], cells: dict[str, str]) -> str:
    """A summary joins many files. torch-xpu-ops gives each row's file by name, or in columns."""
    words = [cells.get(column, "") for column in ("suite", "dtype", "mode", "dev")]
    if all(words):
        return "-".join((cells.get("backend") or "inductor", *words, "accuracy.csv"))
    return columns[-1] if is_named_for_accuracy(columns[-1]) else ""


def _part(
    parts: dict[tuple[str, str], ModelRows], source: Source, file: str, backend: str
) -> ModelRows:
    file = source.file_name if is_named_for_accuracy(source.file_name) else file or source.file_name
    if (file, backend) not in parts:
        parts[file, backend] = ModelRows(
            source.name, run=run_of(file), is_joined=file != source.file_name, backend=backend
        )
    return parts[file, backend]
