"""Masks secrets as the recorder does, but first asks RE2 whether a text may hold any."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from xputriage.recorder.masking import Masker, get_masker, mask_ids

# One search of many short texts is much quicker than a search of each.
_TEXTS_AT_ONCE = 100


def may_hold_secret(text: str | bytes) -> bool:
    """Return False only if masking would leave the text as it is."""
    if isinstance(text, str):
        text = text.encode("utf-8", "replace")
    return _compile_filter(get_masker()).search(text) is not None


def mask_text(text: str) -> str:
    """Return the text with `***` for each secret."""
    if may_hold_secret(text):
        return get_masker().mask(text)
    return text


def mask_texts(texts: Iterable[str]) -> dict[str, str]:
    """Return the masked form of each text that holds a secret."""
    distinct = list(dict.fromkeys(texts))
    changed = {}
    for first in range(0, len(distinct), _TEXTS_AT_ONCE):
        batch = distinct[first : first + _TEXTS_AT_ONCE]
        if not may_hold_secret("\n".join(batch)):
            continue
        for text in batch:
            masked = mask_text(text)
            if masked != text:
                changed[text] = masked
    return changed


def mask_names(names: Collection[str]) -> dict[str, str]:
    """Return a new name for each that holds a secret. Different names stay different."""
    if may_hold_secret("\n".join(names)):
        return mask_ids(names)
    return {}


def mask_data(data: Any, renamed: Mapping[str, str] = {}) -> Any:
    """Mask the keys and texts of what `json.loads` returned. `renamed` has some of them ready."""
    changed = {**mask_texts(_find_texts(data)), **renamed}
    if changed:
        return _replace_texts(data, changed)
    return data


def _find_texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from data
        yield from _find_texts(list(data.values()))
    elif isinstance(data, list):
        for item in data:
            yield from _find_texts(item)


def _replace_texts(data: Any, changed: Mapping[str, str]) -> Any:
    if isinstance(data, str):
        return changed.get(data, data)
    if isinstance(data, dict):
        return {changed.get(key, key): _replace_texts(item, changed) for key, item in data.items()}
    if isinstance(data, list):
        return [_replace_texts(item, changed) for item in data]
    return data


@lru_cache(maxsize=1)
def _compile_filter(masker: Masker) -> Any:
    # `--help` and `--version` do without RE2.
    from xputriage.util.patterns import compile_for_bytes

    return compile_for_bytes(masker.build_re2_pattern().encode())
