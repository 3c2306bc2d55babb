"""No output overwrites an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from xputriage.errors import XputriageError


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    """Links and other spellings of a path count as that path."""
    written = {_identity(path): path for path in outputs if not path.exists() or path.is_file()}
    for path in inputs if written else ():
        if output := written.get(_identity(path)):
            raise XputriageError(
                f"{output}: is read as an input, and would be written over. Write to another name."
            )


def _identity(path: str | Path) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    # Some file systems number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
