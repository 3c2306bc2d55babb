"""Writes the files that torch-xpu-ops' and Triton's later CI jobs read."""

from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.model.report import Report
from xputriage.outputs.exports import job_folders, pass_rate, ut_logs
from xputriage.support.files import write_text


def replaced_files(report: Report, folder: Path) -> list[Path]:
    names = [pass_rate.FILE_NAME, *ut_logs.file_names(report)]
    return [*_earlier_files(folder), *(folder / name for name in names)]


def export(report: Report, folder: Path) -> None:
    """Replace whatever an earlier export left in `folder`."""
    # The lists of passes go first and come last. torch-xpu-ops' check fails a suite that has
    # none, so an export that is cut short cannot pass.
    lists = {pass_rate.FILE_NAME: pass_rate.text(report), **ut_logs.files(report)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        files: dict[Path, str | None] = {**job_folders.files(report, folder)}
        files.update((folder / name, text) for name, text in lists.items())
        for path in (*_earlier_files(folder), *reversed(files)):
            path.unlink(missing_ok=True)
        for path in files:
            path.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{error.filename or folder}: cannot be replaced ({error.strerror}). "
            "Export to a folder that can be written."
        ) from error
    for path, text in files.items():
        if text is not None:
            write_text(path, text)


def _earlier_files(folder: Path) -> list[Path]:
    """Their later steps and their bot would mix the lists in an attempt's folder with ours."""
    places = job_folders.places(folder) if folder.is_dir() else []
    lists = [place / name for place in places for name in ut_logs.earlier_files(place)]
    return lists + [path for place in places for path in job_folders.earlier_files(place)]
