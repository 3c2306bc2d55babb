"""Regular expressions that are compiled on first use. One run needs a third of them."""

import re
from typing import Any, cast


class _Regex:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(re.compile(self.pattern, self._flags), name))
        return value


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, but only the result's own methods take it, and not `re`'s functions."""
    return cast("re.Pattern[str]", _Regex(pattern, flags))
