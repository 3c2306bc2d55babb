"""How every store packs a run. Each test of a suite has a lasting number, its slot."""

import json
import struct
import zlib
from collections.abc import Collection, Mapping
from dataclasses import replace

import msgspec

from xputriage.history.database import DamagedError
from xputriage.model.causes import Error
from xputriage.model.results import FAILING, PASSING, WEIGHTS
from xputriage.support.text import shorten

# A result has one of these bytes for each slot of its suite; 0 is no result.
CODES = WEIGHTS
# Failed after another test lost the device, which says nothing of the test itself.
FOLLOW_ON = 7
PASSED = frozenset(CODES[outcome] for outcome in PASSING)
FAILED = frozenset(CODES[outcome] for outcome in FAILING)
RAN = PASSED | FAILED
_MOST_BYTES = 1 << 26
# Of each cause in each result, enough is kept to recognise it under another id.
_MOST_ERRORS, _LONGEST_MESSAGE = 20, 4000


def storable(text: str) -> str:
    """Spell out lone surrogates, which UTF-8 cannot hold, and NUL, which PostgreSQL cannot."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\\x00").encode("utf-8", "backslashreplace").decode()


def inflated(blob: bytes) -> bytes:
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(blob, _MOST_BYTES)
    except zlib.error as error:
        raise DamagedError(error) from error
    if not stream.eof:
        raise DamagedError("a run's data is cut short")
    return data


def pack_slots(slots: Collection[int]) -> bytes:
    return struct.pack(f"<{len(slots)}I", *sorted(slots))


def unpack_slots(blob: bytes) -> tuple[int, ...]:
    if len(blob) % 4:
        raise DamagedError("a cause's tests are cut short")
    return struct.unpack(f"<{len(blob) // 4}I", blob)


def as_stored(error: Error) -> Error:
    return replace(error, message=shorten(error.message, _LONGEST_MESSAGE), title="")


def pack_errors(errors: Mapping[int, Error]) -> bytes:
    kept = [(slot, as_stored(errors[slot])) for slot in sorted(errors)[:_MOST_ERRORS]]
    return zlib.compress(json.dumps(kept, default=msgspec.to_builtins).encode())


def moved_errors(blob: bytes, slots: Mapping[int, int]) -> bytes:
    """Put the same errors into other slots."""
    if not blob:
        return blob
    kept = [(slots[slot], error) for slot, error in json.loads(inflated(blob))]
    return zlib.compress(json.dumps(kept).encode())


def unpack_errors(blob: bytes) -> dict[int, Error]:
    return (
        dict(msgspec.convert(json.loads(inflated(blob)), list[tuple[int, Error]])) if blob else {}
    )
