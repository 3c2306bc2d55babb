"""Writes the files that torch-xpu-ops' and Triton's later CI jobs read."""

from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.model.report import Report
from xputriage.outputs.exports import pass_rate, ut_logs
from xputriage.support.files import write_text


def replaced_files(report: Report, folder: Path) -> list[Path]:
    names = [pass_rate.FILE_NAME, *ut_logs.file_names(report)]
    return [
        folder / name for name in names + (ut_logs.earlier_files(folder) if folder.is_dir() else [])
    ]


def export(report: Report, folder: Path) -> None:
    """Replace whatever an earlier export left in `folder`."""
    # The lists of passes go first and come last. torch-xpu-ops' check fails a suite that has
    # none, so an export that is cut short cannot pass.
    files = {pass_rate.FILE_NAME: pass_rate.text(report), **ut_logs.files(report)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (*ut_logs.earlier_files(folder), *reversed(files)):
            (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{error.filename or folder}: cannot be replaced ({error.strerror}). "
            "Export to a folder that can be written."
        ) from error
    for name, text in files.items():
        if text is not None:
            write_text(folder / name, text)
