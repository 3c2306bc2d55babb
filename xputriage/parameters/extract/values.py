"""What can be told from the text of one parameter value."""

import re

from xputriage.support.lazy import regex

DTYPE = r"(?:b?float\d+(?:_e\d\w*?)?|u?int\d+|complex\d+|bool|qu?int\d+(?:x\d)?)"
_DTYPE = regex(rf"(?:torch\.|tl\.)?{DTYPE}")
DTYPE_FAMILIES = {
    "an integer type": re.compile(r"(?:torch\.|tl\.)?u?int\d+"),
    "a floating-point type": re.compile(r"(?:torch\.|tl\.)?b?float\d\w*"),
    "a float8 type": re.compile(r"(?:torch\.|tl\.)?float8\w*"),
    "a complex type": re.compile(r"(?:torch\.)?complex\d+"),
}
_NUMBER = regex(r"-?\d{1,30}(?:\.\d{1,30})?(?:e[-+]?\d{1,2})?", re.ASCII)
_DIGITS = regex(r"(\d{1,30})", re.ASCII)


def is_number(value: str) -> bool:
    return _NUMBER.fullmatch(value) is not None


def is_dtype(value: str) -> bool:
    return _DTYPE.fullmatch(value) is not None


def classify_value(value: str) -> str:
    if is_number(value):
        return "number"
    return "flag" if value in ("True", "False") else "dtype" if is_dtype(value) else "word"


def natural(value: str) -> tuple[float, list[str]]:
    """A sort key: numbers by size, then words with `int8` before `int16`."""
    if is_number(value):
        return float(value), []
    parts = _DIGITS.split(value)
    return float("inf"), [part.zfill(30) if at % 2 else part for at, part in enumerate(parts)]
