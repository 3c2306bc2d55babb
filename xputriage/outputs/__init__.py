"""The output formats. Each is a module with `write(report, out)`, imported on first use."""

from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import TextIO

from xputriage.errors import XputriageError
from xputriage.model.report import Report
from xputriage.util.files import open_atomically

# Format name to its module and file extension.
FORMATS = {
    "terminal": ("outputs.terminal", ".txt"),
    "json": ("outputs.json_report", ".json"),
    "markdown": ("outputs.markdown", ".md"),
    "html": ("outputs.html", ".html"),
    "junit": ("outputs.junit", ".xml"),
    "csv": ("outputs.csv_table", ".csv"),
}


def detect_format(path: Path) -> str:
    for name, (_, extension) in FORMATS.items():
        if path.suffix.lower() == extension:
            return name
    extensions = ", ".join(extension for _, extension in FORMATS.values())
    raise XputriageError(f"{path}: its extension names no format. End it in one of {extensions}.")


def write(report: Report, format_name: str, out: TextIO) -> None:
    if format_name not in FORMATS:
        raise XputriageError(f"No format '{format_name}'. Use one of {', '.join(FORMATS)}.")
    import_module(f"xputriage.{FORMATS[format_name][0]}").write(report, out)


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
