"""Matches a text against wildcards, and against many regexes at once."""

import re
import warnings
from collections.abc import Sequence

import re2

_PATTERNS_PER_SET = 2_000
_SET_MEMORY = 64 << 20
_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")


def escape(text: str) -> str:
    """Escape for both `re` and RE2, leaving `-` and spaces readable."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def fits_wildcards(pieces: Sequence[str], test_id: str) -> bool:
    """Match the texts between `*`s from the start of a folder, file, class or test name.

    They end where the id ends, or where its parameters begin.
    """
    first, *middle, last = pieces
    head = test_id.partition("[")[0]
    position = test_id.find(first)
    while position > 0 and not head[:position].endswith(("/", "::")):
        position = test_id.find(first, position + 1)
    if not 0 <= position <= len(head):
        return False
    position += len(first)
    for piece in middle:
        if (position := test_id.find(piece, position)) < 0:
            return False
        position += len(piece)
    return test_id.endswith(last, position) or head.endswith(last, position)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")


class PatternSet:
    """Python regexes, anchored at the start unless `anywhere` is set.

    RE2 matches them in one pass and cannot hang. What it lacks, such as lookahead, goes to `re`.
    """

    def __init__(self, patterns: Sequence[str], anywhere: bool = False) -> None:
        self._sets: list[tuple[re2.Set, list[int]]] = []
        self._others: list[tuple[re.Pattern[str], int]] = []
        self._anywhere = anywhere
        for start in range(0, len(patterns), _PATTERNS_PER_SET):
            self._add(dict(enumerate(patterns[start : start + _PATTERNS_PER_SET], start)))

    def _add(self, patterns: dict[int, str]) -> None:
        options = re2.Options()
        options.log_errors, options.max_mem = False, _SET_MEMORY
        together = (re2.Set.SearchSet if self._anywhere else re2.Set.MatchSet)(options)
        added = []
        for number, pattern in patterns.items():
            # RE2 takes these two without complaint, but in another sense.
            if "{," not in pattern and "[:" not in pattern:
                try:
                    together.Add(_encoded(pattern))
                except re2.error:
                    continue
                added.append(number)
        try:
            together.Compile()
            self._sets.append((together, added))
        except re2.error:
            added = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._others += [(re.compile(patterns[n]), n) for n in patterns.keys() - set(added)]

    def matching(self, text: str) -> list[int]:
        """Return the positions of the patterns that match."""
        encoded = _encoded(text)
        found = [added[n] for together, added in self._sets for n in together.Match(encoded) or ()]
        for pattern, number in self._others:
            if pattern.search(text) if self._anywhere else pattern.match(text):
                found.append(number)
        return found
