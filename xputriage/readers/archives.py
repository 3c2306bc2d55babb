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
from typing import IO, Any

from xputriage.model.problems import Problem
from xputriage.readers.discovery import ARCHIVE_EXTENSIONS, detect_packing
from xputriage.util import limits

# Each member's name, and its content in chunks.
_Members = Iterator[tuple[str, Iterator[bytes]]]

_ZIP_MEMBER_MAGIC = b"PK\x03\x04"
# The compression method, the compressed size, and the sizes of the name and the extra field.
_ZIP_MEMBER_HEADER = struct.Struct("<8xH8xI4xHH")
_UNPACKED_EXTENSIONS = {".gz": "", ".xz": "", ".bz2": "", ".tgz": ".tar"}
_CUT_SHORT = "it is cut short"
# RuntimeError is an encrypted member or an unknown compression.
_DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


class _QuotaError(Exception):
    pass


class _Quota:
    """What one archive, with all that is nested in it, may expand to."""

    def __init__(self, packed_size: int) -> None:
        limit = max(limits.EXPANSION_FLOOR, limits.EXPANSION_RATIO * packed_size)
        self._limit = min(limit, limits.EXPANSION_CEILING)
        self._bytes = self._members = 0

    def add_member(self, depth: int) -> None:
        self._members += 1
        if self._members > limits.ARCHIVE_MEMBERS:
            raise _QuotaError(f"has more than {limits.ARCHIVE_MEMBERS:,} members")
        if depth > limits.ARCHIVE_DEPTH:
            raise _QuotaError(f"nests archives more than {limits.ARCHIVE_DEPTH} deep")

    def add_bytes(self, count: int) -> None:
        self._bytes += count
        if self._bytes > self._limit:
            raise _QuotaError(f"expands to more than {self._limit // limits.MIB:,} MiB")


def unpack(name: str, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]] | Problem]:
    """Yield each member's name and content. A damaged member gives what it has, and a problem."""
    try:
        yield from _unpack(name, file, _Quota(file.seek(0, os.SEEK_END)), depth=1)
    except _QuotaError as error:
        advice = "If you trust it, unpack it yourself and give the folder."
        yield Problem(name, f"Refused: the archive {error}. {advice}", kind="unreadable")


def _unpack(
    name: str, file: IO[bytes], quota: _Quota, depth: int
) -> Iterator[tuple[str, IO[bytes]] | Problem]:
    packing = detect_packing(file)
    if not packing:
        yield name, file
        return
    try:
        for member, chunks in _list_members(packing, name, file):
            quota.add_member(depth)
            with TemporaryFile() as content:
                try:
                    for chunk in chunks:
                        quota.add_bytes(len(chunk))
                        content.write(chunk)
                except _DAMAGE_ERRORS as error:
                    yield _make_damage_problem(member, error)
                if posixpath.splitext(member)[1].lower() in ("", *ARCHIVE_EXTENSIONS):
                    yield from _unpack(member, content, quota, depth + 1)
                else:
                    yield member, content
    except _DAMAGE_ERRORS as error:
        yield _make_damage_problem(name, error)


def _make_damage_problem(name: str, error: Exception) -> Problem:
    message = f"Could not be unpacked whole ({error}). Download the archive again."
    return Problem(name, message, kind="damaged")


def _list_members(packing: str, name: str, file: IO[bytes]) -> _Members:
    if packing == "zip":
        yield from _list_zip_members(name, file)
    elif packing == "tar":
        yield from _list_tar_members(name, file)
    else:
        stem, extension = posixpath.splitext(name)
        extension = _UNPACKED_EXTENSIONS.get(extension.lower(), extension)
        yield stem + extension, _decompress(packing, file)


def _decompress(module: str, file: IO[bytes]) -> Iterator[bytes]:
    """Yield a file's content, by way of the standard library's `gzip`, `lzma` or `bz2`."""
    try:
        yield from _read_chunks(partial(import_module(module).open, file, "rb"))
    # Python can be built without these modules, so their errors cannot be named here.
    except Exception as error:
        raise ValueError(error) from error


def _read_chunks(open_stream: Callable[[], Any]) -> Iterator[bytes]:
    # Single small reads, since the read that meets damage returns nothing.
    yield from iter(partial(open_stream().read1, 16 * limits.KIB), b"")


def _join_name(archive: str, member: str) -> str:
    parts = member.replace("\\", "/").split("/")
    return "/".join([archive, *(part for part in parts if part not in ("", ".", ".."))])


def _list_tar_members(name: str, file: IO[bytes]) -> _Members:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            if member.isfile():
                chunks = _read_chunks(partial(archive.extractfile, member))
                yield _join_name(name, member.name), chunks
        # tarfile takes a cut between two members for the end.
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError(_CUT_SHORT)


def _list_zip_members(name: str, file: IO[bytes]) -> _Members:
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile:
        yield from _salvage_zip_members(name, file)
        raise EOFError(_CUT_SHORT) from None
    with archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if not member.filename.endswith("/"):
                yield _join_name(name, member.filename), _read_chunks(partial(archive.open, member))


def _salvage_zip_members(name: str, file: IO[bytes]) -> _Members:
    """List the members of a zip file that has lost its index, by the header that each has."""
    position = 0
    while True:
        file.seek(position)
        # Up to 24 bytes of checksum and sizes can follow a member.
        gap = file.read(28).find(_ZIP_MEMBER_MAGIC)
        if gap < 0:
            return
        file.seek(position + gap)
        header = file.read(_ZIP_MEMBER_HEADER.size)
        method, size, name_size, extra_size = _ZIP_MEMBER_HEADER.unpack(header)
        member = _join_name(name, file.read(name_size).decode("utf-8", "replace"))
        file.seek(extra_size, os.SEEK_CUR)
        if method == zipfile.ZIP_DEFLATED:
            yield member, _inflate_member(file)
        else:
            yield member, iter([file.read(min(size, limits.EXPANSION_FLOOR))])
        position = file.tell()


def _inflate_member(file: IO[bytes]) -> Iterator[bytes]:
    """Yield the content of one zip member, and leave `file` just after it."""
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        data = inflater.unconsumed_tail or file.read(64 * limits.KIB)
        chunk = inflater.decompress(data, limits.CHUNK)
        if not data and not chunk:
            raise EOFError(_CUT_SHORT)
        yield chunk
    file.seek(-len(inflater.unused_data), os.SEEK_CUR)
