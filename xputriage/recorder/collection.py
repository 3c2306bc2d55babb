"""The list of collected tests, which all processes of a session share."""

from __future__ import annotations

import enum
import hashlib
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from .journal import encode, get_journal_path, header
from .masking import mask_ids, mask_value

_LONGEST_VALUE = 100
_PLAIN = (str, int, float, bool, type(None))


def list_ids(items: Sequence[Any]) -> list[str]:
    """Return the tests' ids without secrets."""
    masked = mask_ids(item.nodeid for item in items)
    return [masked.get(item.nodeid, item.nodeid) for item in items]


def save(folder: Path, session: str, items: Sequence[Any], ids: Sequence[str]) -> str:
    """Write the list unless another process has, and return its id."""
    listed = "\n".join([session, *ids])
    identity = hashlib.sha256(listed.encode("utf-8", "replace")).hexdigest()[:12]
    path = get_journal_path(folder, identity)
    if not path.exists():
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        with draft.open("w", encoding="ascii", newline="") as out:
            out.write(header("collection", identity, count=len(items)))
            out.writelines(encode(record) + "\n" for record in _records(items, ids))
        draft.replace(path)
    return identity


def _records(items: Sequence[Any], ids: Sequence[str]) -> Iterator[dict[str, object]]:
    # Most values repeat, and masking is slow.
    mask = lru_cache(maxsize=None)(mask_value)
    for (start, names), same in groupby(zip(items, ids), _kind):  # noqa: B905
        cases = list(same)
        record: dict[str, object] = {
            "event": "tests",
            "start": start,
            "names": [test[len(start) :] for _, test in cases],
        }
        if names:
            specs = [item.callspec for item, _ in cases]
            record["parameters"] = {
                name: [mask(name, _value(spec, name)) for spec in specs] for name in names
            }
        yield record


def _kind(case: tuple[Any, str]) -> tuple[str, tuple[str, ...]]:
    item, test = case
    # Parameters may hold `::` themselves.
    scope, separator, _ = test.partition("[")[0].rpartition("::")
    return scope + separator, tuple(getattr(getattr(item, "callspec", None), "params", ()))


def _value(spec: Any, name: str) -> str:
    text = _text(spec.params[name])
    if text is None or len(text) > _LONGEST_VALUE:
        return f"{name}{getattr(spec, 'indices', {}).get(name, '')}"
    return text


def _text(value: Any, depth: int = 0) -> str | None:
    """Never call an unknown `repr`: a tensor's would wait for the GPU."""
    kind = type(value)
    if kind is int and value.bit_length() > 256:
        return None
    if kind in _PLAIN or (kind.__module__, kind.__name__) == ("torch", "dtype"):
        return repr(value) if depth else str(value)
    if kind in (tuple, list) and len(value) <= 8 and depth < 2:
        parts = [_text(part, depth + 1) for part in value]
        inner = ", ".join(filter(None, parts)) + "," * (kind is tuple and len(parts) == 1)
        return None if None in parts else f"({inner})" if kind is tuple else f"[{inner}]"
    return f"{kind.__name__}.{value.name}" if issubclass(kind, enum.Enum) else None
