"""Reads text as people save it, and writes files atomically."""

import codecs
import errno
import os
import re
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import TextIO

from xputriage.errors import XputriageError

# JOINED support.replacing: Replaces what a file holds, and keeps its owner, permissions and links.

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def defer_signals() -> Iterator[None]:
    """Let a change that must not stop halfway finish before Ctrl-C or SIGTERM takes effect."""
    received: list[int] = []
    handlers = {}
    try:
        # Python runs handlers in the main thread only.
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                if number.name in _STOP_SIGNALS and signal.getsignal(number) is not None:
                    handlers[number] = signal.signal(number, lambda sent, _: received.append(sent))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def replacing(path: Path) -> Iterator[int]:
    """Yield a draft's descriptor to fill and close. Unless the block fails, it becomes `path`."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    # The old file may be private.
    mode = 0o600 if target.is_file() else 0o666
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield os.dup(file.fileno())
            os.fsync(file.fileno())
            can_rename = not target.is_file() or _copy_metadata(target, file.fileno())
        if can_rename:
            draft.replace(target)
        else:
            _overwrite(target, draft)
    finally:
        draft.unlink(missing_ok=True)


def _copy_metadata(target: Path, draft: int) -> bool:
    """Make the draft like the target. Return whether renaming it would now lose nothing."""
    old, new = target.stat(), os.fstat(draft)
    if old.st_nlink > 1:
        return False
    if sys.platform != "win32":
        try:
            _copy_extended_attributes(target, draft)
            if old.st_mode != os.fstat(draft).st_mode:
                os.fchmod(draft, stat.S_IMODE(old.st_mode))
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.fchown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
    # A change of owner clears the set-user-ID and set-group-ID bits.
    return os.fstat(draft).st_mode == old.st_mode or sys.platform == "win32"


def _copy_extended_attributes(target: Path, draft: int) -> None:
    """These include the ACL and the SELinux label."""
    if sys.platform == "linux":
        old, new = _extended_attributes(target), _extended_attributes(draft)
        # The draft has inherited its folder's default ACL.
        for name in new.keys() - old.keys():
            os.removexattr(draft, name)
        # `user.*` comes before the ACL, which may take away the permission to write it.
        for name, value in sorted(old.items() - new.items(), reverse=True):
            os.setxattr(draft, name, value)


def _extended_attributes(file: Path | int) -> dict[str, bytes]:
    try:
        if sys.platform == "linux":
            return {name: os.getxattr(file, name) for name in os.listxattr(file)}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
    return {}


def _overwrite(target: Path, draft: Path) -> None:
    """Copy the finished draft into the file itself."""
    with defer_signals(), draft.open("rb") as source:
        old_size = target.stat().st_size
        # The file grows first, so that a full disk leaves it as it was.
        grown = target.open("ab")
        try:
            with grown:
                source.seek(old_size)
                shutil.copyfileobj(source, grown)
        except OSError:
            os.truncate(target, old_size)
            raise
        with target.open("r+b") as out:
            source.seek(0)
            shutil.copyfileobj(source, out)
            out.truncate()
            os.fsync(out.fileno())


# JOINED support.files: Reads text as people save it, and writes files atomically.

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CP1252_FALLBACK = "xputriage-cp1252"
# PowerShell's `>>` appends UTF-16 to any file, and other programs append UTF-8 to PowerShell's.
_TO_WIDE = (
    rb"(?P<le>(?:\xff\xfe|(?!\n))(?:[\t-~]\0){4})|(?P<be>(?:\xfe\xff|(?<=\n))(?:\0[\t-~]){4})"
)
_NARROW_LINE = rb"(?:[\t-~]|[\xc2-\xf4][\x80-\xbf]{1,3}){8,4000}?\n(?!\0)"
_SWITCHES = {
    "utf-8": _TO_WIDE,
    "utf-16-le": rb"(?<=\n\0)" + _NARROW_LINE,
    "utf-16-be": rb"(?<=\0\n)" + _NARROW_LINE,
}
_LOOK_AHEAD = 16 * 1024


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


codecs.register_error(_CP1252_FALLBACK, _as_cp1252)


def _encoding_of(head: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if head.startswith(mark)), None):
        return marked
    even, odd = head[0:16:2], head[1:16:2]
    if len(odd) >= 2 and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if len(odd) >= 2 and all(odd) and not any(even) else "utf-8"


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    errors = _CP1252_FALLBACK if encoding == "utf-8" else "replace"
    return codecs.getincrementaldecoder(encoding)(errors)


def _switch(data: bytes, start: int, encoding: str) -> tuple[int, str] | None:
    """Find where another encoding takes over."""
    if encoding not in _SWITCHES or (encoding == "utf-8" and data.find(0, start) < 0):
        return None
    found = re.compile(_SWITCHES[encoding]).search(data, start)
    return found and (found.start(), f"utf-16-{found.lastgroup}" if found.lastgroup else "utf-8")


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """Decode a file piece by piece, without byte-order marks. What is not UTF-8 reads as cp1252."""
    data, start, encoding, decoder = b"", 0, "", None
    for chunk in chain(filter(None, chunks), [b""]):
        # A switch is known by the two bytes before it, and by the line after it.
        data, start = data[max(0, start - 2) :] + chunk, min(start, 2)
        end = len(data) - _LOOK_AHEAD * bool(chunk)
        if end <= start and chunk:
            continue
        encoding = encoding or _encoding_of(data)
        decoder, texts = decoder or _decoder(encoding), []
        while (switch := _switch(data, start, encoding)) and switch[0] < end:
            texts.append(decoder.decode(data[start : switch[0]], True))
            start, encoding = switch
            decoder = _decoder(encoding)
            texts.append(decoder.decode(data[start : start + 2]))
            start += 2
        texts.append(decoder.decode(data[start:end], not chunk))
        start = max(start, end)
        yield "".join(texts).replace("\ufeff", "")


def decode(data: bytes) -> str:
    """Decode a whole file; every kind of line ending becomes LF."""
    if 0 in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = "".join(decode_chunks([data]))
    else:
        text = data.decode("utf-8-sig", _CP1252_FALLBACK)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def replace_lines(data: bytes, changed: Mapping[int, str | None]) -> bytes:
    """Replace lines by their number from 1, or with None remove them. All other bytes stay."""
    encoding = _encoding_of(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError:
        return data
    mark = "\ufeff" * text.startswith("\ufeff")
    parts = [*re.split(r"(\r\n|\r|\n)", text[len(mark) :]), ""]
    for number, line in changed.items():
        at = 2 * number - 2
        if at >= len(parts):
            continue
        if line is None:
            parts[at] = parts[at + 1] = ""
        elif re.search("[\udc80-\udcff]", parts[at]):
            parts[at] = line.encode("cp1252", "replace").decode("ascii", "surrogateescape")
        else:
            parts[at] = line
    return (mark + "".join(parts)).encode(encoding, errors)


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise XputriageError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


@contextmanager
def open_atomically(path: Path) -> Iterator[TextIO]:
    """Open `path` for UTF-8 text. It appears whole when the block ends, or not at all."""
    # A device or pipe such as /dev/stdout must be written to, not replaced.
    is_special = path.exists() and not path.is_file() and not path.is_dir()
    try:
        with (
            nullcontext(path) if is_special else replacing(path) as file,
            open(file, "w", encoding="utf-8", errors="backslashreplace", newline="") as out,  # noqa: PTH123
        ):
            yield out
    except OSError as error:
        fix = "Free some space or choose another path."
        if isinstance(error, PermissionError):
            fix = "Check its permissions and its folder's, or choose another path."
        raise XputriageError(f"{path}: cannot be written ({error.strerror}). {fix}") from error


def write_text(path: Path, text: str) -> None:
    with open_atomically(path) as out:
        out.write(text)


def replace_bytes(path: Path, before: bytes, after: bytes) -> None:
    """Rewrite a file atomically, if it still holds `before`."""
    if not path.is_file():
        raise XputriageError(f"{path}: not a plain file, so it cannot be rewritten. Name a file.")
    with open_atomically(path) as out:
        out.buffer.write(after)
        if read_bytes(path) != before:
            raise XputriageError(f"{path}: changed meanwhile, so it was left alone. Try again.")
