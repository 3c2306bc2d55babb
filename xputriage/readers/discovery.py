"""Turns paths, wildcards, folders, archives and `-` into the files to read."""

import glob
import io
import os
import posixpath
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.projects.facts import VERSION_FILES
from xputriage.util import limits
from xputriage.util.addresses import hide_address

# Called with the bytes done and the bytes in all.
Progress = Callable[[int, int], None]

STDIN = "stdin"
ARCHIVE_EXTENSIONS = (".zip", ".gz", ".tgz", ".tar", ".xz", ".bz2")
_IGNORED_FOLDERS = frozenset({".git", "__pycache__", "node_modules", "site-packages", "__MACOSX"})
_MAGIC_NUMBERS = {
    b"PK\x03\x04": "zip",
    b"PK\x05\x06": "zip",
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ": "lzma",
    b"BZh": "bz2",
}


@dataclass
class Source:
    """An open input file. It is valid until the next one is asked for."""

    # With forward slashes; a member of an archive is `run.zip/member.xml`.
    name: str
    file: IO[bytes]
    # The user named it, so it is never skipped without a word.
    named: bool
    on_chunk: Callable[[], None] = lambda: None
    # This command is about to write a report over it.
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

    def read_head(self, size: int) -> bytes:
        """Return the first `size` bytes."""
        self.file.seek(0)
        head = io.BytesIO()
        # `read` allocates all that it is asked for, which on Windows takes real memory.
        while head.tell() < size:
            chunk = self.file.read(min(size - head.tell(), limits.CHUNK))
            if not chunk:
                break
            head.write(chunk)
        return head.getvalue()

    def chunks(self) -> Iterator[bytes]:
        """Yield the whole file in pieces. Several readers may do so at once."""
        position = 0
        while True:
            self.file.seek(position)
            chunk = self.file.read(limits.CHUNK)
            if not chunk:
                return
            position += len(chunk)
            yield chunk
            self.on_chunk()

    def make_part(self, text: str) -> "Source":
        """Return a part of the file as if it were the whole."""
        return Source(self.name, io.BytesIO(text.encode("utf-8", "replace")), named=False)


class Container(NamedTuple):
    """A folder or an archive that the user named, and that should therefore hold results."""

    name: str


Found = Source | Container | Problem


def find_sources(
    paths: Sequence[str | Path], progress: Progress | None = None, outputs: Iterable[Path] = ()
) -> Iterator[Found]:
    """Yield each file once, in an order that does not depend on the order of `paths`."""
    patterns = [str(path) for path in paths if str(path) != "-"]
    named_paths = sorted({path for pattern in patterns for path in _expand_wildcards(pattern)})
    problems: list[Problem] = []
    files = _list_files(named_paths, problems)
    yield from problems
    yield from (Container(path.as_posix()) for path in named_paths if path.is_dir())
    yield from _open_files(files, progress, {os.path.realpath(path) for path in outputs})
    if "-" in map(str, paths):
        if sys.stdin is None:
            raise XputriageError("Standard input is closed. Pipe a report in, or name a file.")
        with _spool(sys.stdin.buffer) as file:
            yield from _expand_archive(Source(STDIN, file, named=True))


def open_downloads(
    folder: str, files: Mapping[str, Path | str], progress: Progress | None
) -> Iterator[Found]:
    """Yield downloads and texts as if they lay in a folder, under the names that `files` gives."""
    yield Container(folder)
    for done, (relative_name, content) in enumerate(sorted(files.items())):
        name = f"{folder}/{relative_name}"
        if progress:
            progress(done, len(files))
        if isinstance(content, str):
            yield Source(name, io.BytesIO(content.encode(errors="replace")), named=False)
            continue
        try:
            with content.open("rb") as file:
                yield from _expand_archive(Source(name, file, named=False))
        except OSError as error:
            yield make_unreadable_problem(name, error)


def make_unreadable_problem(name: str, error: OSError) -> Problem:
    """Return the problem of a file or folder that cannot be read."""
    message = f"Cannot be read ({error.strerror}). Check it and its permissions."
    return Problem(name, message, kind="unreadable")


def detect_packing(file: IO[bytes]) -> str:
    """Return `zip`, `tar`, `gzip`, `lzma` or `bz2`, or nothing for a plain file. Rewind it."""
    file.seek(0)
    head = file.read(512)
    file.seek(0)
    for magic, packing in _MAGIC_NUMBERS.items():
        if head.startswith(magic):
            return packing
    return "tar" if head[257:262] == b"ustar" else ""


def _expand_wildcards(pattern: str) -> list[Path]:
    # Windows' shells leave wildcards to the program.
    if pattern and os.path.lexists(pattern):
        return [Path(pattern)]
    matches = glob.glob(pattern, recursive=True)  # noqa: PTH207
    if not matches:
        raise XputriageError(
            f"{hide_address(pattern, pattern)}: no such file or folder. "
            "Check the path, and that the tests wrote a report."
        )
    return list(map(Path, matches))


def _list_files(named_paths: list[Path], problems: list[Problem]) -> dict[Path, bool]:
    """Map each file to whether the user named it."""
    named_files: list[Path] = []
    other_files: list[Path] = []
    for path in named_paths:
        if path.is_dir():
            other_files += _walk_folder(path, problems)
        else:
            named_files.append(path)
    for folder in {path.parent for path in named_files}:
        other_files += [folder / name for name in VERSION_FILES if (folder / name).is_file()]

    by_real_path: dict[str, tuple[Path, bool]] = {}
    for files, is_named in (named_files, True), (other_files, False):
        for path in sorted(files):
            by_real_path.setdefault(os.path.realpath(path), (path, is_named))
    return dict(sorted(by_real_path.values()))


def _walk_folder(top: Path, problems: list[Problem]) -> Iterator[Path]:
    def add_problem(error: OSError) -> None:
        problems.append(make_unreadable_problem(Path(error.filename).as_posix(), error))

    visited = set()
    for folder, subfolders, names in os.walk(top, onerror=add_problem, followlinks=True):
        real_folder = os.path.realpath(folder)
        if real_folder in visited:
            subfolders.clear()
            continue
        visited.add(real_folder)
        subfolders[:] = sorted(set(subfolders) - _IGNORED_FOLDERS)
        for path in (Path(folder, name) for name in names if not name.startswith("._")):
            # A report's broken link is missing data; a pipe or a socket would block.
            is_report = path.suffix in (".xml", *ARCHIVE_EXTENSIONS)
            if path.is_file() or (is_report and not path.exists()):
                yield path


def _open_files(
    files: dict[Path, bool], progress: Progress | None, outputs: set[str]
) -> Iterator[Found]:
    sizes = {path: _get_size(path) for path in files}
    total = sum(sizes.values())
    done = 0

    def report_progress() -> None:
        if progress:
            progress(done + file.tell(), total)

    for path, is_named in files.items():
        name = path.as_posix()
        is_output = bool(outputs) and os.path.realpath(path) in outputs
        try:
            with path.open("rb") as opened:
                file = opened if opened.seekable() else _spool(opened)
                yield from _expand_archive(Source(name, file, is_named, report_progress, is_output))
        except OSError as error:
            yield make_unreadable_problem(name, error)
        done += sizes[path]


def _get_size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _spool(stream: IO[bytes]) -> IO[bytes]:
    """Copy a pipe into a temporary file, since a damaged report is read twice."""
    file = TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(stream, file)
    return file


def _expand_archive(source: Source) -> Iterator[Found]:
    """Yield an archive's members, or a plain file itself."""
    packing = detect_packing(source.file)
    if not packing:
        yield source
        return
    # Wheels and PyTorch's checkpoints are zip files too.
    if not source.named and source.extension not in ("", ".xml", ".log", *ARCHIVE_EXTENSIONS):
        return
    from xputriage.readers.archives import unpack

    if source.named and packing in ("zip", "tar"):
        yield Container(source.name)
    for member in unpack(source.name, source.file):
        if isinstance(member, Problem):
            yield member
            continue
        name, file = member
        if _IGNORED_FOLDERS.isdisjoint(name[len(source.name) :].split("/")):
            is_only_compressed = not name.startswith(f"{source.name}/")
            yield Source(name, file, source.named and is_only_compressed, source.on_chunk)


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    """Raise if an output is also an input. Links and other spellings of a path count too."""
    by_id = {_get_file_id(path): path for path in outputs if not path.exists() or path.is_file()}
    if not by_id:
        return
    for path in inputs:
        output = by_id.get(_get_file_id(path))
        if output:
            raise XputriageError(
                f"{output}: is read as an input, and would be written over. Write to another name."
            )


def _get_file_id(path: str | Path) -> object:
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    # Some file systems number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
