"""The output formats. Each is a module with `write(report, out)`, imported on first use."""

from dataclasses import replace
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import NamedTuple, TextIO

from xputriage.errors import XputriageError
from xputriage.model.report import GROUP_OPTION, Report
from xputriage.util.files import open_atomically


class OutputFormat(NamedTuple):
    """The module of this package that writes a format, and the extension of its files."""

    module: str
    extension: str


FORMATS = {
    "terminal": OutputFormat("terminal", ".txt"),
    "json": OutputFormat("json_report", ".json"),
    # A `.json` file is the full report, which stands first.
    "brief": OutputFormat("brief", ".json"),
    "markdown": OutputFormat("markdown", ".md"),
    "html": OutputFormat("html", ".html"),
    "junit": OutputFormat("junit", ".xml"),
    "csv": OutputFormat("csv_table", ".csv"),
}


def detect_format(path: Path) -> str:
    """Return the name of the format that the path's extension stands for."""
    for name, output_format in FORMATS.items():
        if path.suffix.lower() == output_format.extension:
            return name
    extensions = ", ".join(dict.fromkeys(each.extension for each in FORMATS.values()))
    raise XputriageError(f"{path}: its extension names no format. End it in one of {extensions}.")


def write(report: Report, format_name: str, out: TextIO) -> None:
    """Write the report to a stream, in one of `FORMATS`."""
    if format_name not in FORMATS:
        raise XputriageError(f"No format '{format_name}'. Use one of {', '.join(FORMATS)}.")
    if report.is_partial and format_name in ("junit", "csv"):
        # These have no verdict, so only missing results keep them from reading as a pass.
        notes = [warning for warning in report.warnings if warning.source == GROUP_OPTION]
        report = replace(report, problems=(*notes, *report.problems))
    module = import_module(f"{__name__}.{FORMATS[format_name].module}")
    module.write(report, out)


def render(report: Report, format_name: str = "markdown") -> str:
    """Return the report as text in one of `FORMATS`."""
    out = StringIO()
    write(report, format_name, out)
    return out.getvalue()


def save(report: Report, path: str | Path) -> None:
    """Write the report atomically, in the format that the extension names."""
    format_name = detect_format(Path(path))
    with open_atomically(Path(path)) as out:
        write(report, format_name, out)
