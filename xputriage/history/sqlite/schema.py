"""The stored format. Every later release must open what this one writes."""

import struct
import zlib
from collections.abc import Collection

from xputriage.model.results import FAILING, PASSING, Outcome

# "XPUT", in the file's header.
APPLICATION_ID = 0x58505554

# Step N takes a database from version N to N + 1. Add a step; never edit a released one.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            digest TEXT NOT NULL,
            commit_id TEXT NOT NULL,
            started TEXT NOT NULL,
            complete INTEGER NOT NULL,
            UNIQUE (digest, commit_id)
        )""",
        """CREATE TABLE results (
            id INTEGER PRIMARY KEY,
            run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
            suite TEXT NOT NULL,
            device TEXT NOT NULL,
            total INTEGER NOT NULL,
            failures INTEGER NOT NULL,
            outcomes BLOB NOT NULL,
            UNIQUE (run, suite, device)
        )""",
        """CREATE TABLE versions (
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            component TEXT NOT NULL,
            version TEXT NOT NULL,
            PRIMARY KEY (result, component)
        ) WITHOUT ROWID""",
        """CREATE TABLE scopes (
            id INTEGER PRIMARY KEY,
            suite TEXT NOT NULL,
            scope TEXT NOT NULL,
            UNIQUE (suite, scope)
        )""",
        """CREATE TABLE tests (
            scope INTEGER NOT NULL REFERENCES scopes,
            name TEXT NOT NULL,
            slot INTEGER NOT NULL,
            PRIMARY KEY (scope, name)
        ) WITHOUT ROWID""",
        """CREATE TABLE causes (
            id INTEGER PRIMARY KEY,
            group_id TEXT NOT NULL UNIQUE,
            category TEXT NOT NULL,
            title TEXT NOT NULL
        )""",
        """CREATE TABLE appearances (
            cause INTEGER NOT NULL REFERENCES causes,
            result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
            slots BLOB NOT NULL,
            PRIMARY KEY (cause, result)
        )""",
        "CREATE INDEX appearances_by_result ON appearances (result)",
    ),
)

# `results.outcomes` is one of these bytes for each slot of the suite, compressed; 0 is no result.
# Where a run holds a test twice, the greater code stands.
CODES: dict[Outcome, int] = {
    "skipped": 1,
    "xfailed": 2,
    "passed": 3,
    "flaky": 4,
    "error": 5,
    "failed": 6,
}
# Failed after another test lost the device, which says nothing of the test itself.
FOLLOW_ON = 7
PASSED = frozenset(CODES[outcome] for outcome in PASSING)
FAILED = frozenset(CODES[outcome] for outcome in FAILING)
RAN = PASSED | FAILED
_MOST_SLOTS = 1 << 26
_SLOT = struct.Struct("<I")


def storable(text: str) -> str:
    """Spell out lone surrogates, which SQLite's UTF-8 cannot hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def pack_outcomes(codes: bytearray) -> bytes:
    return zlib.compress(codes)


def unpack_outcomes(blob: bytes) -> bytes:
    stream = zlib.decompressobj()
    codes = stream.decompress(blob, _MOST_SLOTS)
    if not stream.eof:
        raise zlib.error("a run's outcomes are cut short")
    return codes


def pack_slots(slots: Collection[int]) -> bytes:
    return b"".join(map(_SLOT.pack, sorted(slots)))


def unpack_slots(blob: bytes) -> list[int]:
    return [slot for (slot,) in _SLOT.iter_unpack(blob)]


def count_slots(blob: bytes) -> int:
    return len(blob) // _SLOT.size
