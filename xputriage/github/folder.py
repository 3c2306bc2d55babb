"""Writes a fetched run into a folder, without harm to anything else that is there."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec

from xputriage.errors import XputriageError
from xputriage.util.files import write_text

# The note on the run as a whole. No job's or artifact's file starts with `_`.
RUN_NOTE = "_run.missing"
# The files that a fetch wrote, and that the next may therefore replace.
_LISTING = ".fetched.json"


def write_folder(contents: Mapping[str, Path | str], folder: Path) -> None:
    """Write the files into a folder that is empty, or holds only an earlier fetch."""
    note = folder / RUN_NOTE
    try:
        folder.mkdir(parents=True, exist_ok=True)
        existing = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
        files = {name for name, path in existing.items() if path.is_symlink() or not path.is_dir()}
        ours = {_LISTING, RUN_NOTE, *contents, *_read_listing(folder / _LISTING)}
        if files - ours:
            raise XputriageError(
                f"{existing[min(files - ours)]}: is not of this fetch, and would be read with it. "
                "Give an empty --dir."
            )
        # The note comes first and goes last, so that an interrupted fetch cannot look complete.
        write_text(note, "The download did not finish. Fetch the run again.")
        for name in sorted(existing.keys() - {_LISTING, RUN_NOTE}, reverse=True):
            if name in files:
                existing[name].unlink()
            else:
                existing[name].rmdir()
        write_text(folder / _LISTING, json.dumps(sorted(contents)))
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                shutil.copyfile(content, folder / name)
            else:
                write_text(folder / name, content)
        if RUN_NOTE not in contents:
            note.unlink()
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Free some space or change --dir."
        ) from error


def _read_listing(path: Path) -> list[str]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[str])
    except (OSError, msgspec.DecodeError):
        return []
