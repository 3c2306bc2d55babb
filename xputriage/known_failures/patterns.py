"""Matches the wildcards and regexes of lists. No pattern can hang a job."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence

from xputriage.util.patterns import Pattern, PatternSet, encode, escape

LITERAL_STAR = "\\*"


_SECONDS, _FEWEST_SECONDS = 4.0, 0.1


_PYTHON_MATCH = (
    "import json, re, sys; pattern, texts = json.load(sys.stdin); "
    "print([n for n, text in enumerate(texts) if re.match(pattern, text)])"
)


def pieces_of(pattern: str) -> list[str]:
    """Return the texts between the wildcards."""
    return [piece.replace(LITERAL_STAR, "*") for piece in re.split(r"(?<!\\)\*", pattern)]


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


def containing(texts: Sequence[str]) -> PatternSet:
    return PatternSet([Pattern(escape(text), exact=True) for text in texts])


class Regexes:
    """Matches Python regexes from the start of a text, as pytest-skip does."""

    def __init__(self) -> None:
        self._seconds = _SECONDS

    def select(self, regexes: Sequence[str], texts: Sequence[str]) -> list[list[int] | None]:
        """Return for each regex the positions of its texts, or None if it took too long."""
        patterns = (Pattern(rf"\A(?:{regex})", exact=True) for regex in regexes)
        # RE2 takes `{,` and `[:` without complaint, but in another sense.
        quick = {
            number: pattern
            for number, pattern in enumerate(patterns)
            if "{," not in pattern.source and "[:" not in pattern.source and not pattern.error
        }
        numbers, together = list(quick), PatternSet(list(quick.values()))
        found: dict[int, list[int]] = {number: [] for number in quick}
        for position, text in enumerate(texts):
            for hit in together.search(encode(text)):
                found[numbers[hit]].append(position)
        return [found[n] if n in found else self._by_re(r, texts) for n, r in enumerate(regexes)]

    def _by_re(self, regex: str, texts: Sequence[str]) -> list[int] | None:
        """Only `re` has look-around. It cannot be interrupted, so it gets a process of its own."""
        command = [sys.executable, "-I", "-S", "-c", _PYTHON_MATCH]
        given = json.dumps([regex, texts]).encode()
        try:
            done = subprocess.run(
                command, input=given, capture_output=True, timeout=self._seconds, check=True
            )
        except subprocess.SubprocessError:
            # Many slow patterns must not add up to a hang either.
            self._seconds = max(self._seconds / 2, _FEWEST_SECONDS)
            return None
        return list(json.loads(done.stdout))
