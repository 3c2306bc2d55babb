"""Resolves XML's own references, for the readers that do without expat. It expands no entity."""

import re
import sys

_NUMERIC = re.compile(r"&#(?:([0-9]{1,7})|x([0-9a-fA-F]{1,6}));")


def unescaped(text: str) -> str:
    """Any other `&` stays as it is."""
    # Each search for one character spares a far slower one for several.
    text = text.replace("&#10;", "\n") if "#" in text else text
    if "&" in text:
        text = text.replace("&lt;", "<").replace("&gt;", ">")
    if "&" in text:
        text = text.replace("&quot;", '"').replace("&apos;", "'")
        # Last, or the `&` that it gives would start another reference.
        text = _NUMERIC.sub(_character, text).replace("&amp;", "&")
    return text


def _character(found: re.Match[str]) -> str:
    code = int(found[1]) if found[1] else int(found[2], 16)
    return "&amp;" if code == ord("&") else chr(code) if 0 < code <= sys.maxunicode else ""
