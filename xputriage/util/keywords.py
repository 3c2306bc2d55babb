"""Tells from a text's words which of thousands of RE2 patterns may occur in it.

Compiling them all takes longer than a triage does, and a night's errors need only a few.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

# The ways in which a pattern can match. Each is the words that a text must then have.
Alternatives = list[frozenset[str]]

_KEY_LENGTH = 3
_MAX_ALTERNATIVES = 64
_MAX_CACHED_WORDS = 16384
_ANY_TEXT: Alternatives = [frozenset()]

_TOKEN = r"""(?sx)
      \\Q.*?(?:\\E|\Z) | \\[pPx]\{[^}]*\} | \\x.. | \\[pP]. | \\.  # an escape
    | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]                      # a class
    | \(\?[a-zA-Z-]*\)                                             # flags
    | (?P<start>\((?:\?P?<\w+>|\?[a-zA-Z-]*:)?)
    | (?P<end>\)(?P<optional>[*?]|\{0)?)
    | (?P<bar>\|)
    | (?P<word>[A-Za-z]+(?![*?+{]))                                # without a repeated last letter
    | .
"""
_LETTERS_ONLY = bytes(
    ord(chr(byte).lower()) if chr(byte) in string.ascii_letters else ord(" ") for byte in range(256)
)


def find_keywords(source: str) -> Alternatives:
    """Return the words, in lower case, of which a match of a valid pattern has one whole set."""
    alternatives, _ = _parse_group(re.finditer(_TOKEN, source))
    return alternatives


def _parse_group(tokens: Iterator[re.Match[str]]) -> tuple[Alternatives, bool]:
    """Read to the end of a group. Return its alternatives, and whether it may be left out."""
    finished: Alternatives = []
    branch = _ANY_TEXT
    for token in tokens:
        if token["end"]:
            return finished + branch, bool(token["optional"])
        if token["bar"]:
            finished += branch
            branch = _ANY_TEXT
        elif token["start"]:
            inner, is_optional = _parse_group(tokens)
            is_small = len(branch) == 1 or len(branch) * len(inner) <= _MAX_ALTERNATIVES
            if is_small and all(inner) and not is_optional:
                branch = [words | more for words in branch for more in inner]
        elif token["word"] and len(token["word"]) >= _KEY_LENGTH:
            branch = [words | {token["word"].lower()} for words in branch]
    return finished + branch, False


class KeywordTable(NamedTuple):
    """What a `KeywordFilter` needs, in a form that is quick to load from JSON."""

    sources: list[str]
    # By the first letters of an alternative's rarest word: a line for each, with the number of its
    # pattern, that word and its other words.
    lines: dict[str, str]
    # The patterns that can match without any word, which the filter does not find.
    wordless: list[str]


def build_keyword_table(sources: Iterable[str]) -> KeywordTable:
    """Return the table of these patterns."""
    keywords = {source: dict.fromkeys(find_keywords(source)) for source in sources}
    counts = Counter(chain.from_iterable(set().union(*each) for each in keywords.values()))
    table = KeywordTable(list(keywords), defaultdict(str), [])
    for number, (source, alternatives) in enumerate(keywords.items()):
        if not all(alternatives):
            table.wordless.append(source)
            continue
        for words in alternatives:
            ranked = sorted(words, key=lambda word: (counts[word] / len(word), word))
            table.lines[ranked[0][:_KEY_LENGTH]] += f"{number} {' '.join(ranked)}\n"
    return table


class KeywordFilter:
    """Finds the patterns whose words a text has. A word counts inside a longer one too."""

    def __init__(self, table: KeywordTable) -> None:
        self._table = table
        self._get_entries = lru_cache(_MAX_CACHED_WORDS)(self._find_entries)
        self._get_lines = cache(self._split_lines)

    def search(self, data: bytes) -> list[str]:
        """Return the patterns that may occur in `data`, in the table's order."""
        words = set(data.translate(_LETTERS_ONLY).decode().split())
        has_word = " ".join(words).__contains__
        entries = chain.from_iterable(map(self._get_entries, words))
        numbers = {int(entry[0]) for entry in entries if all(map(has_word, entry[2:]))}
        return [self._table.sources[number] for number in sorted(numbers)]

    def _find_entries(self, word: str) -> list[list[str]]:
        starts = range(len(word) - _KEY_LENGTH + 1)
        keys = self._table.lines.keys() & {word[start : start + _KEY_LENGTH] for start in starts}
        return [entry for key in keys for entry in self._get_lines(key) if entry[1] in word]

    def _split_lines(self, key: str) -> list[list[str]]:
        return [line.split() for line in self._table.lines[key].splitlines()]
