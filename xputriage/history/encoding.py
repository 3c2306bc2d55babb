"""Packs a run's tests and errors into the values that every database stores.

Each test of a suite has a lasting number, its slot. A result holds one outcome code for each
slot, and a cause holds the slots of its failing tests. All of this is a stored format.
"""

import json
import struct
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import compress

import msgspec

from xputriage.history.database import DamagedError
from xputriage.model.causes import Error
from xputriage.util.text import shorten

_MAX_BLOB_BYTES = 1 << 26
# Of each cause in each result, enough is kept to recognise it under another id.
_MAX_ERRORS = 20
_MAX_MESSAGE_LENGTH = 4000


def make_storable(text: str) -> str:
    """Escape lone surrogates, which UTF-8 cannot hold, and NUL, which PostgreSQL cannot."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\\x00").encode("utf-8", "backslashreplace").decode()


def decompress(blob: bytes) -> bytes:
    """Decompress a stored value, or raise `DamagedError`."""
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(blob, _MAX_BLOB_BYTES)
    except zlib.error as error:
        raise DamagedError(error) from error
    if not stream.eof:
        raise DamagedError("a run's data is cut short")
    return data


def list_used_slots(results: Iterable[bytes]) -> list[int]:
    """Return the slots that have an outcome code in any of these results."""
    # One OR of long integers merges all slots at once.
    union = 0
    for codes in results:
        union |= int.from_bytes(codes, "little")
    size = (union.bit_length() + 7) // 8
    return list(compress(range(size), union.to_bytes(size, "little")))


def pack_slots(slots: Collection[int]) -> bytes:
    """Pack slots in ascending order, as four bytes each."""
    return struct.pack(f"<{len(slots)}I", *sorted(slots))


def unpack_slots(blob: bytes) -> tuple[int, ...]:
    """Read what `pack_slots` wrote."""
    if len(blob) % 4:
        raise DamagedError("a cause's tests are cut short")
    return struct.unpack(f"<{len(blob) // 4}I", blob)


def trim_error(error: Error) -> Error:
    """Return the part of an error that a history keeps."""
    return replace(error, message=shorten(error.message, _MAX_MESSAGE_LENGTH), title="")


def pack_errors(errors: Mapping[int, Error]) -> bytes:
    """Pack the errors of the first few slots as compressed JSON."""
    pairs = [(slot, trim_error(errors[slot])) for slot in sorted(errors)[:_MAX_ERRORS]]
    return zlib.compress(json.dumps(pairs, default=msgspec.to_builtins).encode())


def unpack_errors(blob: bytes) -> dict[int, Error]:
    """Read what `pack_errors` wrote. Format 1 kept no errors, and has an empty value."""
    if not blob:
        return {}
    return dict(msgspec.convert(json.loads(decompress(blob)), list[tuple[int, Error]]))


def renumber_errors(blob: bytes, new_slots: Mapping[int, int]) -> bytes:
    """Move packed errors to other slots."""
    if not blob:
        return blob
    pairs = [(new_slots[slot], error) for slot, error in json.loads(decompress(blob))]
    return zlib.compress(json.dumps(pairs).encode())
