"""Unpacks archives into nameless temporary files, so that no member's path is ever written."""

import os
import posixpath
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from tempfile import TemporaryFile
from typing import IO

from xputriage.model.problems import Problem
from xputriage.readers.discovery import ARCHIVE_EXTENSIONS
from xputriage.util import limits

_Members = Iterator[tuple[str, Iterator[bytes]]]
_LOCAL_HEADER = struct.Struct("<4s4xH8xI4xHH")
_ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b"
_COMPRESSORS = {b"\xfd7zXZ": "lzma", b"BZh": "bz2"}
# RuntimeError is an encrypted member or an unknown compression.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


class _RefusedError(Exception):
    pass


class _Allowance:
    """What one archive, with all that is nested in it, may expand to."""

    def __init__(self, packed: int) -> None:
        wanted = max(limits.EXPANSION_FLOOR, limits.EXPANSION_RATIO * packed)
        self._limit = min(wanted, limits.EXPANSION_CEILING)
        self._bytes = self._members = 0

    def add_member(self, depth: int) -> None:
        self._members += 1
        if self._members > limits.ARCHIVE_MEMBERS:
            raise _RefusedError(f"has more than {limits.ARCHIVE_MEMBERS:,} members")
        if depth > limits.ARCHIVE_DEPTH:
            raise _RefusedError(f"nests archives more than {limits.ARCHIVE_DEPTH} deep")

    def add_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > self._limit:
            raise _RefusedError(f"expands to more than {self._limit // limits.MIB:,} MiB")


def unpack(name: str, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]] | Problem]:
    """Yield each member's name and content. A damaged member gives what it has, and a problem."""
    try:
        yield from _unpack(name, file, _Allowance(file.seek(0, os.SEEK_END)), depth=1)
    except _RefusedError as refusal:
        advice = "If you trust it, unpack it yourself and give the folder."
        yield Problem(name, f"Refused: the archive {refusal}. {advice}", kind="unreadable")


def _unpack(
    name: str, file: IO[bytes], allowance: _Allowance, depth: int
) -> Iterator[tuple[str, IO[bytes]] | Problem]:
    lister = _lister(file)
    if lister is None:
        yield name, file
        return
    try:
        for member, chunks in lister(name, file):
            allowance.add_member(depth)
            with TemporaryFile() as content:
                try:
                    for chunk in chunks:
                        allowance.add_bytes(len(chunk))
                        content.write(chunk)
                except _DAMAGE as error:
                    yield _damaged(member, error)
                if posixpath.splitext(member)[1].lower() in ("", *ARCHIVE_EXTENSIONS):
                    yield from _unpack(member, content, allowance, depth + 1)
                else:
                    yield member, content
    except _DAMAGE as error:
        yield _damaged(name, error)


def _damaged(name: str, error: Exception) -> Problem:
    return Problem(
        name, f"Could not be unpacked whole ({error}). Download the archive again.", kind="damaged"
    )


def _lister(file: IO[bytes]) -> Callable[[str, IO[bytes]], _Members] | None:
    file.seek(0)
    head = file.read(512)
    file.seek(0)
    if head.startswith(b"PK"):
        return _zip_members
    if head.startswith(_GZIP_MAGIC):
        return _gzip_member
    for magic, module in _COMPRESSORS.items():
        if head.startswith(magic):
            return partial(_compressed_member, module)
    return _tar_members if head[257:262] == b"ustar" else None


def _inside(archive: str, member: str) -> str:
    parts = member.replace("\\", "/").split("/")
    return "/".join([archive, *(part for part in parts if part not in ("", ".", ".."))])


def _chunks(opener: Callable[[], IO[bytes] | None]) -> Iterator[bytes]:
    stream = opener()
    # Small reads, since the read that meets damage returns nothing.
    while stream and (chunk := stream.read(16 * limits.KIB)):
        yield chunk


def _inflated(file: IO[bytes], window: int) -> Iterator[bytes]:
    """Inflate one stream, and leave `file` just after it."""
    inflater = zlib.decompressobj(window)
    while not inflater.eof:
        data = inflater.unconsumed_tail or file.read(64 * limits.KIB)
        chunk = inflater.decompress(data, limits.CHUNK)
        if not data and not chunk:
            raise EOFError("it is cut short")
        yield chunk
    file.seek(-len(inflater.unused_data), os.SEEK_CUR)


def _gzip_member(name: str, file: IO[bytes]) -> _Members:
    def streams() -> Iterator[bytes]:
        while file.read(2) == _GZIP_MAGIC:
            file.seek(-2, os.SEEK_CUR)
            yield from _inflated(file, 16 + zlib.MAX_WBITS)

    stem, extension = posixpath.splitext(name)
    yield {".gz": stem, ".tgz": f"{stem}.tar"}.get(extension.lower(), name), streams()


def _compressed_member(module: str, name: str, file: IO[bytes]) -> _Members:
    def chunks() -> Iterator[bytes]:
        try:
            yield from _chunks(partial(import_module(module).open, file))
        # Python can be built without these modules, so their errors cannot be named here.
        except Exception as error:
            raise ValueError(error) from error

    stem, extension = posixpath.splitext(name)
    yield stem if extension.lower() in (".xz", ".bz2") else name, chunks()


def _tar_members(name: str, file: IO[bytes]) -> _Members:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            if member.isfile():
                yield _inside(name, member.name), _chunks(partial(archive.extractfile, member))
        # tarfile takes a cut between two members for the end.
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it is cut short")


def _zip_members(name: str, file: IO[bytes]) -> _Members:
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        yield from _salvaged_zip_members(name, file)
        raise EOFError("it is cut short") from None
    with archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.filename.endswith("/"):
                yield _inside(name, member.filename), _chunks(partial(archive.open, member))


def _salvaged_zip_members(name: str, file: IO[bytes]) -> _Members:
    """A cut zip file has lost its index, but each member still has a header of its own."""
    position = 0
    while True:
        file.seek(position)
        # Up to 24 bytes of checksum and sizes can follow a member.
        gap = file.read(28).find(_ZIP_MAGIC)
        if gap < 0:
            return
        file.seek(position + gap)
        _, method, size, name_size, extra_size = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
        member = _inside(name, file.read(name_size).decode("utf-8", "replace"))
        file.seek(extra_size, os.SEEK_CUR)
        if method == zipfile.ZIP_DEFLATED:
            yield member, _inflated(file, -zlib.MAX_WBITS)
        else:
            yield member, iter([file.read(min(size, limits.EXPANSION_FLOOR))])
        position = file.tell()
