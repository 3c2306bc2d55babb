"""Resolves XML's own references, for the readers that do without expat. It expands no entity."""

import re
import sys

_NUMERIC = re.compile(r"&#(?:([0-9]{1,7})|x([0-9a-fA-F]{1,6}));")
_COMMON = (("&#10;", "\n"), ("&lt;", "<"), ("&gt;", ">"), ("&quot;", '"'), ("&apos;", "'"))


def unescaped(text: str) -> str:
    """Any other `&` stays as it is."""
    for reference, character in _COMMON:
        if "&" not in text:
            return text
        text = text.replace(reference, character)
    # Last, or the `&` that it gives would start another reference.
    return _NUMERIC.sub(_character, text).replace("&amp;", "&")


def _character(found: re.Match[str]) -> str:
    code = int(found[1]) if found[1] else int(found[2], 16)
    return "&amp;" if code == ord("&") else chr(code) if 0 < code <= sys.maxunicode else ""
