"""Turns paths, wildcards, folders, archives and `-` into the files to read."""

import glob
import io
import os
import posixpath
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.projects.conventions import VERSION_FILES
from xputriage.util import limits
from xputriage.util.addresses import hide_address

# JOINED inputs.discovery.files: Turns paths, wildcards, folders, archives and `-` into the files to read.

# Called with the bytes done and the bytes in all.
Progress = Callable[[int, int], None]

STDIN = "stdin"
_PASSED_OVER = (".git", "__pycache__", "node_modules", "site-packages", "__MACOSX")
ARCHIVE_EXTENSIONS = (".zip", ".gz", ".tgz", ".tar", ".xz", ".bz2")
_PACKED = (b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b", b"\xfd7zXZ", b"BZh")


@dataclass
class Source:
    """An open file. It is valid until the next one is asked for."""

    # With forward slashes; a member of an archive is `run.zip/member.xml`.
    name: str
    file: IO[bytes]
    # The user named it, so it is not passed over quietly.
    named: bool
    on_chunk: Callable[[], None]
    # This call is about to write a report over it.
    is_output: bool = False

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.name)

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.name)

    @property
    def extension(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    def head(self, size: int) -> bytes:
        self.file.seek(0)
        return self.file.read(size)

    def chunks(self) -> Iterator[bytes]:
        """Several readers may be under way at once."""
        position = 0
        while self.file.seek(position) == position and (chunk := self.file.read(limits.CHUNK)):
            position += len(chunk)
            yield chunk
            self.on_chunk()

    def holding(self, text: str) -> "Source":
        """Return a part of the file as if it were the whole."""
        return Source(self.name, io.BytesIO(text.encode("utf-8", "replace")), False, lambda: None)


class Container(NamedTuple):
    """A folder or an archive that the user named, and that should therefore hold results."""

    name: str


Found = Source | Container | Problem


def find_sources(
    paths: Sequence[str | Path], progress: Progress | None = None, outputs: Iterable[Path] = ()
) -> Iterator[Found]:
    """Yield each file once, in an order that does not depend on the order of `paths`."""
    problems: list[Problem] = []
    given = sorted({path for each in paths if str(each) != "-" for path in _expanded(str(each))})
    files = _files(given, problems)
    yield from problems
    yield from (Container(path.as_posix()) for path in given if path.is_dir())
    replaced = {os.path.realpath(path) for path in outputs}
    sizes = {path: _size(path) for path in files}
    total, done = sum(sizes.values()), 0
    for path, named in files.items():
        try:
            with path.open("rb") as opened:
                file = opened if opened.seekable() else _spooled(opened)

                def on_chunk(file: IO[bytes] = file, before: int = done) -> None:
                    if progress:
                        progress(before + file.tell(), total)

                is_output = bool(replaced) and os.path.realpath(path) in replaced
                yield from _unpacked(Source(path.as_posix(), file, named, on_chunk, is_output))
        except OSError as error:
            yield unreadable(path.as_posix(), error)
        done += sizes[path]
    if "-" in map(str, paths):
        if sys.stdin is None:
            raise XputriageError("Standard input is closed. Pipe a report in, or name a file.")
        with _spooled(sys.stdin.buffer) as file:
            yield from _unpacked(Source(STDIN, file, True, lambda: None))


def unreadable(name: str, error: OSError) -> Problem:
    return Problem(
        name, f"Cannot be read ({error.strerror}). Check it and its permissions.", kind="unreadable"
    )


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _spooled(stream: IO[bytes]) -> IO[bytes]:
    """A damaged report is read twice, which a pipe does not allow."""
    from tempfile import TemporaryFile

    file = TemporaryFile()  # noqa: SIM115
    file.writelines(iter(partial(stream.read, limits.CHUNK), b""))
    return file


def _files(given: list[Path], problems: list[Problem]) -> dict[Path, bool]:
    """Map each file to whether the user named it."""
    found: list[tuple[Path, bool]] = []
    for path in given:
        if path.is_dir():
            found += ((file, False) for file in _walk(path, problems))
        else:
            found.append((path, True))
    for folder in {path.parent for path, named in found if named}:
        found += ((folder / n, False) for n in VERSION_FILES if (folder / n).is_file())
    unique: dict[str, tuple[Path, bool]] = {}
    for path, named in sorted(found, key=lambda pair: (not pair[1], pair[0])):
        unique.setdefault(os.path.realpath(path), (path, named))
    return dict(sorted(unique.values()))


def _expanded(pattern: str) -> list[Path]:
    """Windows' shells leave wildcards to the program."""
    if pattern and os.path.lexists(pattern):
        return [Path(pattern)]
    if matches := glob.glob(pattern, recursive=True):  # noqa: PTH207
        return list(map(Path, matches))
    raise XputriageError(
        f"{hide_address(pattern, pattern)}: no such file or folder. "
        "Check the path, and that the tests wrote a report."
    )


def _walk(top: Path, problems: list[Problem]) -> Iterator[Path]:
    def report(error: OSError) -> None:
        problems.append(unreadable(Path(error.filename).as_posix(), error))

    visited = set()
    for folder, folders, names in os.walk(top, onerror=report, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name not in _PASSED_OVER)
        for path in (Path(folder, name) for name in names if not name.startswith("._")):
            # A report's broken link is missing data; a pipe or a socket would block.
            if path.is_file() or (
                path.suffix in (".xml", *ARCHIVE_EXTENSIONS) and not path.exists()
            ):
                yield path


def _unpacked(source: Source) -> Iterator[Found]:
    head = source.head(512)
    if not head.startswith(_PACKED) and head[257:262] != b"ustar":
        yield source
    # Wheels and PyTorch's checkpoints are zip files too.
    elif source.named or source.extension in ("", ".xml", ".log", *ARCHIVE_EXTENSIONS):
        from xputriage.readers.archives import unpack

        if source.named and not head.startswith(_PACKED[2:]):
            yield Container(source.name)
        for item in unpack(source.name, source.file):
            if isinstance(item, Problem):
                yield item
                continue
            name, file = item
            if not any(part in _PASSED_OVER for part in name[len(source.name) :].split("/")):
                alone = not name.startswith(f"{source.name}/")
                yield Source(name, file, source.named and alone, source.on_chunk)


# JOINED inputs.protection: No output overwrites an input.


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
