"""RE2 patterns over UTF-8 bytes, one at a time or many in one pass.

RE2 takes linear time, so no pattern from a rule or a list can hang on a long text.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

import re2

from xputriage.util.regex import compile_lazily

Span = tuple[int, int]

_PATTERN_MEMORY = 8 << 20
# A ceiling, not an allocation: the automaton grows only as texts need new states.
_SET_MEMORY = 128 << 20
_PATTERNS_PER_SET = 2_000

_SPECIAL_CHARACTER = compile_lazily(r"[.^$*+?{}\[\]\\|()]")
# Escapes and character classes come first, so that the spaces and brackets in them are left alone.
_ESCAPE_OR_CLASS = r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]"
_SPACES = compile_lazily(rf"{_ESCAPE_OR_CLASS}| +(?![ *+{{])\??")
_CAPTURES = compile_lazily(rf"{_ESCAPE_OR_CLASS}|\(\?P?<(\w+)>|(\()(?!\?)")
# A sign that a space may be repeated, optional, escaped or in a class.
_UNUSUAL_SPACE = compile_lazily(r" [ *+{?]|\\[ Q]|\[(?:\^?\]|\[:|[^\] ]*(?: |\\\]|\[:))")

_DIGIT = compile_lazily("[0-9]")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


def encode(text: str) -> bytes:
    """Return the bytes in which patterns search. A lone surrogate becomes `?`."""
    return text.encode("utf-8", "replace")


def escape(text: str) -> str:
    """Escape for both `re` and RE2, leaving `-` and spaces readable."""
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", text)


def mask_digits(data: bytes) -> bytes:
    """Turn each digit into 0, so that messages which differ only in figures share a cache key."""
    return data.translate(_DIGITS_TO_ZERO)


class Pattern:
    """A pattern in which a space matches any white space, and `^` and `$` match on each line.

    An `exact` one has neither convenience. An invalid one matches nothing, and has an `error`.
    """

    def __init__(self, source: str, exact: bool = False) -> None:
        self.source = source
        self._exact = exact

    @cached_property
    def expression(self) -> bytes:
        """The pattern as RE2 is given it."""
        if self._exact:
            return encode(self.source)
        return encode("(?m)" + _widen_spaces(self.source))

    @cached_property
    def _compiled(self) -> Any:
        """RE2's object, or the exception that says why there is none."""
        try:
            return re2.compile(self.expression, _make_options())
        except re2.error as error:
            return error

    @property
    def error(self) -> str:
        """Why RE2 refuses the pattern. Empty if it is valid."""
        if not isinstance(self._compiled, re2.error):
            return ""
        return str(self._compiled.args[0], "utf-8", "replace")

    @cached_property
    def groups(self) -> tuple[tuple[str, int], ...]:
        """Each named capture and its place in a match's spans. RE2 lists a repeated name once."""
        if "<" not in self.source:
            return ()
        names = [name for name, unnamed in _CAPTURES.findall(self.source) if name or unnamed]
        return tuple((name, number) for number, name in enumerate(names, 1) if name)

    @cached_property
    def name_set(self) -> frozenset[str]:
        """The names of the captures."""
        return frozenset(name for name, _ in self.groups)

    @cached_property
    def ignores_digits(self) -> bool:
        """Whether it matches a text just where it matches that text's `mask_digits`."""
        return not _DIGIT.search(self.source)

    def search(self, data: bytes, start: int = 0) -> list[Span] | None:
        """Return the spans of the first match and its groups; an unused group is (-1, -1)."""
        compiled = self._compiled
        if isinstance(compiled, re2.error):
            return None
        match = compiled.search(data, start or None)
        if match is None:
            return None
        return list(map(match.span, range(compiled.groups + 1)))

    def matches(self, data: bytes) -> Iterator[list[Span]]:
        """Yield the spans of every match, as `search` gives them."""
        start = 0
        while start <= len(data):
            spans = self.search(data, start)
            if spans is None:
                return
            yield spans
            match_start, match_end = spans[0]
            start = max(match_end, match_start + 1)


@cache
def get_pattern(source: str) -> Pattern:
    """Return the one `Pattern` for a source, so that rules share its compiled form."""
    return Pattern(source)


def compile_for_bytes(expression: bytes) -> Any:
    """Return RE2's own pattern object, for bytes of any encoding."""
    options = _make_options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(expression, options)


class PatternSet:
    """Says which of many patterns occur in a text, in one pass over it."""

    def __init__(
        self, patterns: Sequence[Pattern], memory: int = _SET_MEMORY, size: int = _PATTERNS_PER_SET
    ) -> None:
        """An automaton has `size` patterns. Small ones are quicker to build, but each is a pass."""
        self._batches = []
        for offset in range(0, len(patterns), size):
            batch = patterns[offset : offset + size]
            self._batches.append((offset, batch, self._build_automaton(batch, memory)))

    def _build_automaton(self, patterns: Sequence[Pattern], memory: int) -> Any:
        """Return None if a pattern is invalid, or if the memory is too little."""
        automaton = re2.Set.SearchSet(_make_options(memory))
        try:
            for pattern in patterns:
                automaton.Add(pattern.expression)
            # RE2 reports running out of memory as "nothing matched". This matches every text, so an
            # empty answer can only be that failure.
            automaton.Add(rb"\A")
            automaton.Compile()
        except re2.error:
            return None
        return automaton

    def search(self, data: bytes) -> list[int]:
        """Return the positions of the patterns that occur in `data`."""
        positions: list[int] = []
        for offset, batch, automaton in self._batches:
            hits = automaton and automaton.Match(data)
            if not hits:
                positions += [n for n, pattern in enumerate(batch, offset) if pattern.search(data)]
            elif len(hits) > 1:
                positions += [offset + hit for hit in hits if hit < len(batch)]
        return positions


def _make_options(memory: int = _PATTERN_MEMORY) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = memory
    return options


def _widen_spaces(source: str) -> str:
    """Make each run of spaces in a pattern match any white space."""
    # Thousands of patterns are loaded at the start, and few need the slower way.
    if not _UNUSUAL_SPACE.search(source):
        return source.replace(" ", r"\s+")
    return _SPACES.sub(_widen_token, source)


def _widen_token(token: re.Match[str]) -> str:
    if not token[0].startswith(" "):
        return token[0]
    if token[0].endswith("?"):
        return r"\s*"
    return r"\s+"
