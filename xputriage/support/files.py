"""Reads text as people save it, and writes files atomically."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from xputriage.errors import XputriageError

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CP1252_FALLBACK = "xputriage-cp1252"


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(_CP1252_FALLBACK, _as_cp1252)


def decoder_for(head: bytes) -> codecs.IncrementalDecoder:
    """Choose a decoder from a file's first bytes. Bytes that are not UTF-8 read as cp1252."""
    encoding = next((name for mark, name in _MARKS if head.startswith(mark)), None)
    if encoding is None:
        even, odd = head[0:64:2], head[1:64:2]
        if len(odd) >= 2 and all(even) and not any(odd):
            encoding = "utf-16-le"
        elif len(odd) >= 2 and all(odd) and not any(even):
            encoding = "utf-16-be"
        else:
            encoding = "utf-8"
    errors = _CP1252_FALLBACK if encoding.startswith("utf-8") else "replace"
    return codecs.getincrementaldecoder(encoding)(errors)


def decode(data: bytes) -> str:
    """Decode a whole file; every kind of line ending becomes LF."""
    return decoder_for(data).decode(data, True).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise XputriageError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


@contextmanager
def atomic_text(path: Path) -> Iterator[TextIO]:
    """Open `path` for UTF-8 text. It appears whole when the block ends, or not at all."""
    # A device or pipe such as /dev/stdout must be written to, not replaced.
    in_place = path.exists() and not path.is_file() and not path.is_dir()
    target = path if in_place else path.resolve()
    draft = target if in_place else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as out:
                yield out
                if not in_place:
                    out.flush()
                    os.fsync(out.fileno())
            if not in_place:
                draft.replace(target)
        finally:
            if not in_place:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{path}: cannot be written ({error.strerror}). Free some space or choose another path."
        ) from error


def write_text(path: Path, text: str) -> None:
    with atomic_text(path) as out:
        out.write(text)
