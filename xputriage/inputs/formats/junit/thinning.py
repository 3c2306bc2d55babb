"""Cuts the outer frames out of native tracebacks, which are most of a bad night's bytes."""

from xputriage.messages.tracebacks import NATIVE_START
from xputriage.support.patterns import BytePattern

_START = f'">{NATIVE_START}'.encode()
_UNINDENTED = BytePattern(rb"\n[^ \n]")
# Bytes; enough for `condense` to find the innermost frame that is not unittest's own.
_INNER_FRAMES = 300
_MARK = b"\n  [... outer frames left out ...]"


def thinned(data: bytes) -> bytes:
    """Only frames before a traceback's first error go, so what was raised stays whole."""
    kept, done, end = list[bytes](), 0, 0
    while (start := data.find(_START, end)) >= 0 and (end := data.find(b"<", start)) > 0:
        frames = start + len(_START)
        error = _UNINDENTED.find(data, frames, end)
        cut = data.rfind(b'\n  File "', frames, max(0, error - _INNER_FRAMES))
        if cut > frames:
            kept += data[done:frames], _MARK
            done = cut
    return b"".join([*kept, data[done:]])


def thinned_text(text: str) -> str:
    """Do the same to one element's text, which has a character for each byte."""
    return thinned(f'">{text}<'.encode("latin-1"))[2:-1].decode("latin-1")
