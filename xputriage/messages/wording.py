"""Picks out the lines of a message that say what went wrong."""

from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.normalising import LONGEST_LINE, Words, words_of
from xputriage.support.lazy import regex

_MOST_LINES = 200
# How many lines after an exception may still be its explanation.
_MOST_DETAILS = 3

_ARRAY = regex(r"(?:tensor|array)\(\[[^()]*\)")
_ERROR = regex(
    r"(?:\[\w+\]: ?)?(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Failed|Failure)(?:[:(]|$)"
    r"|(?i:.{0,300}?\berror:|(?:reason|cause|caused by|what\(\)):)"
)
# Rows of numbers, tables, diffs, log records and lists of processes.
_DATA = regex(
    r"[\W\d]|.*?(?:\S(?:\t|   )|\d  |  \d|\d\d:\d\d:\d\d|(?i:\b(?:pid|process)\W{0,2}\d))"
)
# What follows one of these lines is quoted material.
_LISTING = regex(
    r"(?:AssertionError: )?assert |Exception raised from |Falsifying example"
    r"|(?i:(?=.*:$).*\b(?:output|std(?:out|err)|logs?|processes|traceback|(?:back|stack)?trace"
    r"|stack|diff)\b.{0,40}:$)"
)
# PyTorch names the sample that failed first, and raises a plain Exception around its error.
_SAMPLE = regex(r"(?:Exception: )?Caused by \w+ input at index ")


class Wording(NamedTuple):
    # The first line, and each line that states an error.
    errors: frozenset[Words]
    # The lines of prose just after those.
    details: frozenset[Words]
    # The same, and the prose further down.
    prose: frozenset[Words]

    def contradicts(self, other: "Wording") -> bool:
        """Whether each says something that the other does not. One may just say more."""
        if not (self.errors <= other.errors or other.errors <= self.errors):
            return True
        return not (self.details <= other.prose or other.details <= self.prose)


@lru_cache(maxsize=4096)
def wording_of(message: str) -> Wording:
    lines = [line for raw in _ARRAY.sub("", message).split("\n") if (line := raw.strip())]
    if len(lines) > _MOST_LINES:
        del lines[_MOST_LINES // 2 : -_MOST_LINES // 2]
    errors, details, prose = set(), set(), set()
    room, is_quoted = 0, False
    for number, whole in enumerate(lines):
        line = whole[:LONGEST_LINE]
        if number and _SAMPLE.match(line):
            is_quoted = True
        elif not number or _ERROR.match(line):
            errors.add(words_of(line))
            room, is_quoted = _MOST_DETAILS, bool(_LISTING.match(line))
        elif not is_quoted and not _DATA.match(line):
            words = words_of(line)
            if room and words not in prose:
                details.add(words)
                room -= 1
            prose.add(words)
            is_quoted = bool(_LISTING.match(line))
    return Wording(frozenset(errors), frozenset(details), frozenset(prose))
