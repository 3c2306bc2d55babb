"""Matches the wildcards and regexes of lists. No pattern can hang a job."""

import json
import re
import sys
from collections.abc import Sequence

from xputriage.util.patterns import Pattern, PatternSet, encode, escape

LITERAL_STAR = "\\*"
_FIRST_TIMEOUT_SECONDS = 4.0
_SHORTEST_TIMEOUT_SECONDS = 0.1
_MATCH_PROGRAM = (
    "import json, re, sys; pattern, texts = json.load(sys.stdin); "
    "print([n for n, text in enumerate(texts) if re.match(pattern, text)])"
)


def split_at_wildcards(pattern: str) -> list[str]:
    """Return the literal texts between the wildcards."""
    return [piece.replace(LITERAL_STAR, "*") for piece in re.split(r"(?<!\\)\*", pattern)]


def match_wildcards(pieces: Sequence[str], test_id: str) -> bool:
    """Whether an id has the pieces of `split_at_wildcards`, in order.

    The first starts where a folder, file, class or test name starts. The last ends where the id
    ends, or where its parameters begin.
    """
    first, *middle, last = pieces
    without_parameters = test_id.partition("[")[0]
    position = test_id.find(first)
    while position > 0 and not without_parameters[:position].endswith(("/", "::")):
        position = test_id.find(first, position + 1)
    if not 0 <= position <= len(without_parameters):
        return False
    position += len(first)
    for piece in middle:
        position = test_id.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return test_id.endswith(last, position) or without_parameters.endswith(last, position)


def compile_substrings(texts: Sequence[str]) -> PatternSet:
    """Return a set that finds in one pass which of the texts occur in another."""
    return PatternSet([Pattern(escape(text), exact=True) for text in texts])


class RegexMatcher:
    """Matches Python regexes from the start of a text, as pytest-skip does."""

    def __init__(self) -> None:
        self._timeout = _FIRST_TIMEOUT_SECONDS

    def match_all(self, regexes: Sequence[str], texts: Sequence[str]) -> list[list[int] | None]:
        """Return for each regex the indexes of the texts it matches, or None if it timed out."""
        if not texts:
            return [[] for _ in regexes]
        by_re2 = _match_with_re2(regexes, texts)
        matches: list[list[int] | None] = []
        for index, regex in enumerate(regexes):
            if index in by_re2:
                matches.append(by_re2[index])
            else:
                matches.append(self._match_with_re(regex, texts))
        return matches

    def _match_with_re(self, regex: str, texts: Sequence[str]) -> list[int] | None:
        import subprocess

        # Only `re` has look-around. It cannot be interrupted, so it gets a process of its own.
        try:
            process = subprocess.run(
                [sys.executable, "-I", "-S", "-c", _MATCH_PROGRAM],
                input=json.dumps([regex, texts]).encode(),
                capture_output=True,
                timeout=self._timeout,
                check=True,
            )
        except subprocess.SubprocessError:
            # Many slow patterns must not add up to a hang either.
            self._timeout = max(self._timeout / 2, _SHORTEST_TIMEOUT_SECONDS)
            return None
        return list(json.loads(process.stdout))


def _match_with_re2(regexes: Sequence[str], texts: Sequence[str]) -> dict[int, list[int]]:
    """Map the index of each regex that RE2 understands to the indexes of its texts."""
    patterns = {}
    for index, regex in enumerate(regexes):
        pattern = Pattern(rf"\A(?:{regex})", exact=True)
        # RE2 takes `{,` and `[:` without complaint, but in another sense.
        if "{," not in pattern.source and "[:" not in pattern.source and not pattern.error:
            patterns[index] = pattern
    pattern_set = PatternSet(list(patterns.values()))
    matches: list[list[int]] = [[] for _ in patterns]
    for text_index, text in enumerate(texts):
        for pattern_index in pattern_set.search(encode(text)):
            matches[pattern_index].append(text_index)
    return dict(zip(patterns, matches, strict=True))
