"""Reads text in the encodings that people save it in, and replaces files atomically."""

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
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from xputriage.errors import XputriageError

_NARROW_ENCODINGS = ("utf-8", "utf-8-sig", "cp1252")
_WIDE_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
_BOM = "\ufeff"

# The end of a line in UTF-16, and in UTF-8. Starting with a literal makes the search quick.
_WIDE_LINE_END = re.compile(rb"\0\n(?<=(?:[\t\r\x1b -~]\0){8}\n)")
_NARROW_LINE_END = re.compile(rb"\n(?!\0)(?<=[\t\n\r\x1b -~]{12}\n)")
_LINE_END_BYTES = 16

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


class MixedEncodingsError(XputriageError, OSError):
    """Part of a file is UTF-16 and part is not, as PowerShell's `>>` can leave it.

    It is an `OSError` so that the file counts as unreadable wherever files are read.
    """

    def __init__(self) -> None:
        super().__init__()
        self.strerror = "it mixes UTF-16 with another encoding"

    def __str__(self) -> str:
        return f"The input cannot be read ({self.strerror}). Save all of it as UTF-8."


def read_text(path: Path) -> str:
    """Return a file's text, with LF for every kind of line ending."""
    try:
        return decode(read_bytes(path))
    except MixedEncodingsError as error:
        raise XputriageError(
            f"{path}: cannot be read ({error.strerror}). Save all of it as UTF-8."
        ) from error


def read_bytes(path: Path) -> bytes:
    """Return a file's bytes, or raise an error that tells the user why not."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise XputriageError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from error


def decode(data: bytes, *, allow_mixed: bool = False) -> str:
    """Decode a file, or the start of one, with LF for every kind of line ending."""
    encoding = _detect_encoding(data)
    # Programs and tensors hold strings of both widths, but are no text that could be lost.
    is_binary = b"\0\0\0" in data
    if not is_binary and not allow_mixed:
        _refuse_mixed_encodings(data, encoding)
    text = data.decode(encoding, "replace").removeprefix(_BOM).replace(f"\n{_BOM}", "\n")
    if "\r" in text:
        return text.replace("\r\n", "\n").replace("\r", "\n")
    return text


def decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    """Decode a file piece by piece. Byte-order marks are dropped, and line endings are kept."""
    decoder = None
    previous_end = b""
    for chunk in chunks:
        # ASCII fits both UTF-8 and cp1252, so the first chunk with anything else decides.
        if decoder is None and _is_ascii_text(chunk):
            yield chunk.decode("ascii")
        else:
            if decoder is None:
                encoding = _detect_encoding(chunk, follows_ascii=bool(previous_end))
                decoder = codecs.getincrementaldecoder(encoding)("replace")
            _refuse_mixed_encodings(previous_end + chunk, encoding)
            yield decoder.decode(chunk).replace(_BOM, "")
        previous_end = chunk[-_LINE_END_BYTES:]
    if decoder is not None:
        yield decoder.decode(b"", final=True)


def _is_ascii_text(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data


def _is_utf8_text(data: bytes) -> bool:
    try:
        return b"\0" not in data and not data.decode().startswith(_BOM)
    except UnicodeDecodeError:
        return False


def _detect_encoding(data: bytes, follows_ascii: bool = False) -> str:
    """Return the name of the codec for `data`. Binary data is read as UTF-8.

    chardet is the one library tried that reads UTF-16 without a byte-order mark, short cp1252
    lists, and text that is cut inside a character. charset-normalizer gives up on cut or damaged
    text, and took a short UTF-8 line for another encoding. webencodings knows only byte-order
    marks, and ftfy misses UTF-16 without one.
    """
    # Nearly all input is ASCII or plain UTF-8, and chardet takes 0.1 s to start.
    if _is_ascii_text(data) or _is_utf8_text(data):
        return "utf-8"
    import chardet

    candidates: tuple[str, ...] = _NARROW_ENCODINGS
    if not follows_ascii:
        candidates += _WIDE_ENCODINGS
    # chardet would take the escape characters of a coloured log for binary data.
    sample = data.replace(b"\x1b", b" ")
    guess = chardet.detect(
        sample, max_bytes=len(sample), include_encodings=candidates, no_match_encoding="utf-8"
    )
    return codecs.lookup(guess["encoding"] or "utf-8").name


def _refuse_mixed_encodings(data: bytes, encoding: str) -> None:
    """Raise if a line would decode to nonsense, in which no reader could see a failure."""
    if encoding in _WIDE_ENCODINGS:
        is_mixed = _NARROW_LINE_END.search(data) is not None
    else:
        is_mixed = b"\0" in data and _WIDE_LINE_END.search(data) is not None
    if is_mixed:
        raise MixedEncodingsError


def replace_lines(data: bytes, changed: Mapping[int, str | None]) -> bytes:
    """Replace lines by their number from 1, or with None remove them. All other bytes stay.

    Return `data` itself if its encoding cannot hold the result.
    """
    encoding = _detect_encoding(data)
    # Python would write these two in the machine's byte order.
    if encoding in ("utf-16", "utf-32"):
        is_big_endian = data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        encoding += "-be" if is_big_endian else "-le"
    try:
        text = _replace_text_lines(data.decode(encoding, "surrogateescape"), changed)
        return text.encode(encoding, "surrogateescape")
    except UnicodeError:
        return data


def _replace_text_lines(text: str, changed: Mapping[int, str | None]) -> str:
    body = text.removeprefix(_BOM)
    parts = [text.removesuffix(body)]
    for number, (line, ending) in enumerate(re.findall(r"([^\r\n]*)(\r\n?|\n|\Z)", body), 1):
        new_line = changed.get(number, line)
        if new_line is not None:
            parts.append(new_line + ending)
    return "".join(parts)


def write_text(path: Path, text: str) -> None:
    """Write a file atomically, as UTF-8."""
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


@contextmanager
def open_atomically(path: Path) -> Iterator[TextIO]:
    """Open `path` for UTF-8 text. It appears whole when the block ends, or not at all.

    A file that is there already keeps its owner, permissions and links.
    """
    destination: AbstractContextManager[Path | int]
    # A device or pipe such as /dev/stdout must be written to, not replaced.
    if path.exists() and not path.is_file() and not path.is_dir():
        destination = nullcontext(path)
    else:
        destination = _open_draft(path)
    try:
        with (
            destination as file,
            open(file, "w", encoding="utf-8", errors="backslashreplace", newline="") as out,  # noqa: PTH123
        ):
            yield out
    except OSError as error:
        fix = "Free some space or choose another path."
        if isinstance(error, PermissionError):
            fix = "Check its permissions and its folder's, or choose another path."
        raise XputriageError(f"{path}: cannot be written ({error.strerror}). {fix}") from error


@contextmanager
def _open_draft(path: Path) -> Iterator[int]:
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
            _overwrite_in_place(target, draft)
    finally:
        draft.unlink(missing_ok=True)


def _copy_metadata(target: Path, draft: int) -> bool:
    """Make the draft like the target. Return whether renaming it would lose nothing."""
    old = target.stat()
    if old.st_nlink > 1:
        return False
    if sys.platform == "win32":
        return True
    try:
        _copy_extended_attributes(target, draft)
        new = os.fstat(draft)
        if old.st_mode != new.st_mode:
            os.fchmod(draft, stat.S_IMODE(old.st_mode))
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(draft, old.st_uid, old.st_gid)
    except OSError:
        return False
    # A change of owner clears the set-user-ID and set-group-ID bits.
    return os.fstat(draft).st_mode == old.st_mode


def _copy_extended_attributes(target: Path, draft: int) -> None:
    """Copy the extended attributes, which include the ACL and the SELinux label."""
    if sys.platform == "linux":
        old = _read_extended_attributes(target)
        new = _read_extended_attributes(draft)
        # The draft has inherited its folder's default ACL.
        for name in new.keys() - old.keys():
            os.removexattr(draft, name)
        # `user.*` comes before the ACL, which may take away the permission to write it.
        for name, value in sorted(old.items() - new.items(), reverse=True):
            os.setxattr(draft, name, value)


def _read_extended_attributes(file: Path | int) -> dict[str, bytes]:
    try:
        if sys.platform == "linux":
            return {name: os.getxattr(file, name) for name in os.listxattr(file)}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
    return {}


def _overwrite_in_place(target: Path, draft: Path) -> None:
    with defer_signals(), draft.open("rb") as source:
        old_size = target.stat().st_size
        # The file grows first, so that a full disk leaves it as it was.
        tail = target.open("ab")
        try:
            with tail:
                source.seek(old_size)
                shutil.copyfileobj(source, tail)
        except OSError:
            os.truncate(target, old_size)
            raise
        with target.open("r+b") as out:
            source.seek(0)
            shutil.copyfileobj(source, out)
            out.truncate()
            os.fsync(out.fileno())


def list_stop_signals() -> list[signal.Signals]:
    """Return the signals by which a user or a CI job stops a program on this platform."""
    return [number for number in signal.Signals if number.name in _STOP_SIGNALS]


@contextmanager
def defer_signals() -> Iterator[None]:
    """Let a change that must not stop halfway finish before Ctrl-C or SIGTERM takes effect."""
    received: list[int] = []
    handlers = {}
    try:
        # Python runs handlers in the main thread only.
        if threading.current_thread() is threading.main_thread():
            for number in list_stop_signals():
                if signal.getsignal(number) is not None:
                    handlers[number] = signal.signal(number, lambda sent, _: received.append(sent))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
