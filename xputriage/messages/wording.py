"""Picks out the lines of a message that say what went wrong."""

from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.non_evidence import SURVIVED
from xputriage.messages.normalising import LONGEST_LINE, Words, extract_words
from xputriage.messages.tracebacks import is_plain_assertion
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
# One of several failed checks, as pytest-check reports them.
_CHECK = regex(r"FAIL(?:URE|ED)?: ")
# In XML, pytest repeats the only exception of a group.
_REPEATED = "[single exception in ExceptionGroup]"
_BULLET = regex(r"(?:[-*•]|\d{1,3}[.):]|\[\d{1,3}\]) +(?=[A-Za-z])")
_LOG_RECORD = regex(rf"{SURVIVED}|\b(?:INFO|DEBUG|ERROR)\b")


class Wording(NamedTuple):
    # The first line, and each line that states an error. Lists hold hashes of this and `details`.
    errors: frozenset[Words]
    # The lines of prose just after those.
    details: frozenset[Words]
    # The same, and the prose further down.
    prose: frozenset[Words]
    # Every error and failed check, with all of its words.
    failures: frozenset[Words]
    # Every other line of prose or item of a list, with all of its words.
    explanation: frozenset[Words]

    def contradicts(self, other: "Wording") -> bool:
        """Whether each says something that the other does not. One may just say more."""
        if not (self.errors <= other.errors or other.errors <= self.errors):
            return True
        if not (self.details <= other.prose or other.details <= self.prose):
            return True
        pairs = (self.failures, other.failures), (self.explanation, other.explanation)
        return not all(mine <= theirs or theirs <= mine for mine, theirs in pairs)


@lru_cache(maxsize=4096)
def extract_wording(message: str) -> Wording:
    lines = [line for raw in _ARRAY.sub("", message).split("\n") if (line := raw.strip())]
    failures, explanation = _all_said(lines, has_diff=is_plain_assertion(message))
    if len(lines) > _MOST_LINES:
        del lines[_MOST_LINES // 2 : -_MOST_LINES // 2]
    errors, details, prose = set(), set(), set()
    room, is_quoted = 0, False
    for number, whole in enumerate(lines):
        line = whole[:LONGEST_LINE]
        if number and _SAMPLE.match(line):
            is_quoted = True
        elif not number or _ERROR.match(line):
            errors.add(extract_words(line))
            room, is_quoted = _MOST_DETAILS, bool(_LISTING.match(line))
        elif not is_quoted and not _DATA.match(line):
            words = extract_words(line)
            if room and words not in prose:
                details.add(words)
                room -= 1
            prose.add(words)
            is_quoted = bool(_LISTING.match(line))
    return Wording(*map(frozenset, (errors, details, prose, failures, explanation)))


def _all_said(lines: list[str], has_diff: bool) -> tuple[set[Words], set[Words]]:
    """Return the failures and the explanation. The lines of a diff look like a list's items."""
    failures, explanation = set(), set()
    # An exception just after a log record was survived, if another error follows.
    logged: Words = ()
    is_quoted = is_record = False
    for number, whole in enumerate(lines):
        line = whole[:LONGEST_LINE]
        follows_record = is_record
        is_record = number > 0 and bool(_LOG_RECORD.search(line))
        if is_record or (number and line.endswith(_REPEATED)):
            continue
        if number and _SAMPLE.match(line):
            is_quoted = True
        elif not number or _CHECK.match(line) or _ERROR.match(line):
            is_quoted = bool(_LISTING.match(line))
            logged = extract_words(line, None) if follows_record else ()
            if not logged:
                failures.add(extract_words(line, None))
        elif not is_quoted:
            is_quoted = bool(_LISTING.match(line))
            item = _BULLET.sub("", line, 1) if _BULLET.match(line) and not has_diff else line
            if not (follows_record or _DATA.match(item)):
                explanation.add(extract_words(item, None))
    if logged:
        failures.add(logged)
    return failures, explanation
