"""Patterns of `re` that are compiled on first use.

Compiling all that the modules define would take a tenth of a triage, which uses few of them.
"""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self.pattern, self._flags), name)
        # Later calls go straight to the compiled pattern's method.
        setattr(self, name, value)
        return value


def compile_lazily(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Return what acts as the result of `re.compile`. Call its methods, not `re`'s functions."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))
