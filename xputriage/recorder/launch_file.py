"""The file that holds a test's last Triton launches. It is mapped, so it outlives a crash."""

from __future__ import annotations

import json
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import KEPT_LAUNCHES
from .journal import encode_json

_LONGEST_DESCRIPTION = 2000
# A launch's ending, its number, its grid, and the rest as JSON. A free slot has the ending 0,
# and a dimension that is not known is -1.
SLOT = struct.Struct(f"<BQ3q{_LONGEST_DESCRIPTION}s")
UNFINISHED, RETURNED, RAISED = 1, 2, 3
_ENDINGS = {UNFINISHED: "unfinished", RETURNED: "returned", RAISED: "raised"}
# After the ring come the slots of the present tuning launch, and of the last one that raised.
TUNING_OFFSET = KEPT_LAUNCHES * SLOT.size
FAILED_TUNING_OFFSET = TUNING_OFFSET + SLOT.size
EMPTY_FILE = bytes(FAILED_TUNING_OFFSET + SLOT.size)


def map_file(path: Path) -> Any:
    """Create the file, and return its memory."""
    import mmap

    with path.open("w+b") as file:
        # On a full disk this raises, whereas writing to a hole in the map would kill the process.
        file.write(EMPTY_FILE)
        file.flush()
        return mmap.mmap(file.fileno(), len(EMPTY_FILE))


def encode_description(fields: dict[str, Any]) -> bytes:
    """Return the JSON for a slot, without the last constants if there is no room for them."""
    constants = dict(fields.get("constants", {}))
    while True:
        text = encode_json({**fields, "constants": constants}).encode()
        if len(text) <= _LONGEST_DESCRIPTION or not constants:
            return text
        constants.popitem()


def decode_description(text: bytes) -> dict[str, Any]:
    """Return the fields of a slot's JSON, or none if a crash has torn it."""
    with suppress(ValueError, TypeError, RecursionError):
        return dict(json.loads(text.rstrip(b"\0")))
    return {}


def parse_launches(data: bytes) -> list[dict[str, Any]]:
    """Return the launches in the file's content, oldest first, with the keys of `Launch`."""
    if len(data) != len(EMPTY_FILE):
        return []
    launches = {}
    for position, (ending, number, *grid, text) in enumerate(SLOT.iter_unpack(data)):
        fields = decode_description(text)
        if ending in _ENDINGS and fields:
            launches[number] = {
                **fields,
                "grid": [size for size in grid if size >= 0],
                "ending": _ENDINGS[ending],
                "tuning": position >= KEPT_LAUNCHES,
            }
    return [launches[number] for number in sorted(launches)]
