"""RE2 patterns over UTF-8 bytes, one at a time or all in one pass."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import re2

# The `re2` package's own match objects cost several times the match itself.
from re2 import _re2

Span = tuple[int, int]
_ANYWHERE = _re2.RE2.Anchor.UNANCHORED
# A ceiling, not an allocation: the automaton grows only as texts need new states.
_SET_MEMORY = 128 << 20
_PATTERNS_PER_SET = 2_000
_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")
# Escapes and character classes come first, so that the spaces inside them are left alone.
_LITERAL = r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]"
_SPACES = re.compile(rf"{_LITERAL}| +(?![ *+{{])\??")
_UNUSUAL_SPACE = re.compile(r" [ *+{?]|\\[ Q]|\[(?:\^?\]|\[:|[^\] ]*(?: |\\\]|\[:))")
_CAPTURES = re.compile(rf"{_LITERAL}|\(\?P?<(\w+)>|(\()(?!\?)")
_DIGIT = re.compile("[0-9]")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def mask_digits(data: bytes) -> bytes:
    """Thousands of messages that differ only in their figures have a few shapes."""
    return data.translate(_ZEROS)


def escape(text: str) -> str:
    """Escape for both `re` and RE2, leaving `-` and spaces readable."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def _options(memory: int = 8 << 20) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = memory
    return options


def _loosen(found: re.Match[str]) -> str:
    if found[0][0] != " ":
        return found[0]
    return r"\s*" if found[0][-1] == "?" else r"\s+"


def _loosened(source: str) -> str:
    if _UNUSUAL_SPACE.search(source):
        return _SPACES.sub(_loosen, source)
    return source.replace(" ", r"\s+")


class Pattern:
    """A pattern in which a space matches any white space, and `^` and `$` match on each line.

    An `exact` one has neither convenience.
    """

    def __init__(self, source: str, exact: bool = False) -> None:
        self.source, self._exact = source, exact

    @cached_property
    def expression(self) -> bytes:
        return encode(self.source if self._exact else "(?m)" + _loosened(self.source))

    @cached_property
    def _compiled(self) -> Any:
        return _re2.RE2(self.expression, _options())

    @cached_property
    def groups(self) -> tuple[tuple[str, int], ...]:
        """Each named capture and its place in a match's spans. RE2 lists a repeated name once."""
        captures = _CAPTURES.findall(self.source) if "<" in self.source else []
        names = [name for name, unnamed in captures if name or unnamed]
        return tuple((name, number) for number, name in enumerate(names, 1) if name)

    @cached_property
    def name_set(self) -> frozenset[str]:
        return frozenset(name for name, _ in self.groups)

    @cached_property
    def ignores_digits(self) -> bool:
        """Whether it matches a text just where it matches that text's `mask_digits`."""
        return not _DIGIT.search(self.source)

    @property
    def error(self) -> str:
        return "" if self._compiled.ok() else self._compiled.error().decode("utf-8", "replace")

    def search(self, data: bytes, start: int = 0) -> list[Span] | None:
        """Return the spans of the first match and its groups; an unused group is (-1, -1)."""
        spans: list[Span] = self._compiled.Match(_ANYWHERE, data, start, len(data))
        return spans if spans[0][0] >= 0 else None

    def matches(self, data: bytes) -> Iterator[list[Span]]:
        start = 0
        while start <= len(data) and (spans := self.search(data, start)):
            yield spans
            start = max(spans[0][1], spans[0][0] + 1)


@cache
def get_pattern(source: str) -> Pattern:
    """Return the one `Pattern` for a source, so that rules share its compiled form."""
    return Pattern(source)


class BytePattern:
    """An exact pattern over bytes of any encoding."""

    def __init__(self, expression: bytes) -> None:
        self._expression = expression

    @cached_property
    def _compiled(self) -> Any:
        options = _options()
        options.encoding = re2.Options.Encoding.LATIN1
        return _re2.RE2(self._expression, options)

    def find(self, data: bytes, start: int, end: int) -> int:
        """As `bytes.find`."""
        place: int = self._compiled.Match(_ANYWHERE, data, start, end)[0][0]
        return place


class PatternSet:
    """Says which of many patterns occur in a text, in one pass over it."""

    def __init__(
        self, patterns: Sequence[Pattern], memory: int = _SET_MEMORY, size: int = _PATTERNS_PER_SET
    ) -> None:
        """An automaton has `size` patterns. Small ones are quicker to build, but each is a pass."""
        self.invalid: list[Pattern] = []
        self._parts = [
            (first, part := patterns[first : first + size], self._automaton(part, memory))
            for first in range(0, len(patterns), size)
        ]

    def _automaton(self, patterns: Sequence[Pattern], memory: int) -> Callable[[bytes], list[int]]:
        automaton = _re2.Set(_ANYWHERE, _options(memory))
        invalid = [each for each in patterns if automaton.Add(each.expression) < 0]
        self.invalid += invalid
        # RE2 reports running out of memory as "nothing matched". This matches every text, so an
        # empty answer can only be that failure.
        automaton.Add(rb"\A")
        return automaton.Match if not invalid and automaton.Compile() else lambda _data: []

    def search(self, data: bytes) -> list[int]:
        """Return the positions of the patterns that occur in `data`."""
        found: list[int] = []
        for first, patterns, match in self._parts:
            if not (hits := match(data)):
                found += (n for n, each in enumerate(patterns, first) if each.search(data))
            elif len(hits) > 1:
                hits.remove(len(patterns))
                found += map(first.__add__, hits)
        return found
