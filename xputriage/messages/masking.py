"""Masks what changes between two occurrences of one error: numbers, addresses and paths."""

import re

_PATH = re.compile(r"(?<![\w.:/\\])(?:[A-Za-z]:|~|\.\.?)?(?:[/\\]+[\w.+@~=%-]+){2,}[/\\]?")
_RELATIVE_PATH = re.compile(
    r"(?<![\w./\\-])[\w.-]{1,100}(?:[/\\][\w.-]{1,100}){1,30}\.[a-z]\w{0,4}\b"
)
_VARYING = re.compile(
    # The width of a data type is part of its name.
    r"(?P<kept>(?<![a-z])(?:u?int|b?float|complex|fp|bf|tf)\d+(?:_?e\dm\d)?)"
    # pytest spells control characters out in XML, and not in a log.
    r"|(?P<control>#x[01][0-9A-F]|[\x00-\x08\x0e-\x1f])"
    r"|(?P<address>\b0[xX][0-9a-fA-F]+)"
    r"|(?P<hash>\b(?=[a-zA-Z]{0,15}\d)(?:[0-9a-f]{12,}|[0-9a-z]{32,}|[0-9A-Z]{32,})\b"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\btmp\w{8}\b)"
    r"|(?:(?<![\w)\]])-)?\d+(?:\.\d+)*(?:[eE][-+]?\d+)?"
)
_SERIES = re.compile(r"N(?:(?:, ?| ?x ?)N)+")
_REPLACEMENTS = {"control": " ", "address": "ADDRESS", "hash": "HASH", None: "N"}


def _replacement(found: re.Match[str]) -> str:
    return found[0] if found.lastgroup == "kept" else _REPLACEMENTS[found.lastgroup]


def mask(text: str) -> str:
    if "/" in text or "\\" in text:
        text = _RELATIVE_PATH.sub("PATH", _PATH.sub("PATH", text))
    return " ".join(_SERIES.sub("N", _VARYING.sub(_replacement, text)).split())
