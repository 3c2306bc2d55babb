"""Reduces a message to the words that say what went wrong, so that two runs can be compared."""

import re
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.status.spellings import find_codes
from xputriage.support.patterns import encode

Words = tuple[str, ...]

_LONGEST_LINE = 2000
_MOST_WORDS = 40
_MOST_LINES = 200
# How many lines after an exception may still be its explanation.
_MOST_DETAILS = 3

_ARRAY = re.compile(r"(?:tensor|array)\(\[[^()]*\)")
_ERROR = re.compile(
    r"(?:\[\w+\]: ?)?(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Failed|Failure)(?:[:(]|$)"
    r"|(?i:.{0,300}?\berror:|(?:reason|cause|caused by|what\(\)):)"
)
# Rows of numbers, tables, diffs, log records and lists of processes.
_DATA = re.compile(
    r"[\W\d]|.*?(?:\S(?:\t|   )|\d  |  \d|\d\d:\d\d:\d\d|(?i:\b(?:pid|process)\W{0,2}\d))"
)
# What follows one of these lines is quoted material.
_LISTING = re.compile(
    r"(?:AssertionError: )?assert |Exception raised from |Falsifying example"
    r"|(?i:(?=.*:$).*\b(?:output|std(?:out|err)|logs?|processes|traceback|(?:back|stack)?trace"
    r"|stack|diff)\b.{0,40}:$)"
)
# PyTorch names the sample that failed first, and raises a plain Exception around its error.
_SAMPLE = re.compile(r"(?:Exception: )?Caused by \w+ input at index ")

_NOISE = re.compile(
    # A path; a word that was abbreviated; a control character as XML spells it.
    r"(?<![^\s'\"(\[=])(?:[^\s'\"(\[=/]*/|[A-Za-z]:\\|(?:[\w.-]*\\){2})[^\s'\"),\]]*"
    r"|\b\w*\.\.\.\w*|#x[01][0-9A-F]"
    # A UUID; an address, however short; an item of a list of values.
    r"|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
    r"|(?i:\b(?:at|addr\w*|\w*ptr|pointer|offset|handle)\W{1,3}0x[0-9a-f]+)"
    r"|(?:(?<=[\[,])|(?<=, ))-?(?:True|False|nan|inf)(?=[,\]])"
    # A number, with its unit. A short one in hexadecimal is a status code.
    r"|\b0[xX][0-9a-fA-F]{9,}|\b(?!0[xX])\d[\w.]*(?: ?(?:[KMGT]i?B|bytes?|[mun]?s)\b)?"
)
_STATUS = re.compile(
    r"(?i)\b((?:exit|return|error|status)?_?code|status|errno|signal)[ :=(]{1,3}-?(?=\d)"
)
# Searching for a driver's other spellings of a status is slow, so it waits for a sign of one.
_MAY_HOLD_CODE = re.compile(r"\B-\d|\d{8}|(?:returns|error|but got):? ?\d")
_SET = re.compile(r"\{([^{}:]*)\}")
_WORD = re.compile(r"\w+|[=!<>]=| [<>] ")
_DATA_TYPE = re.compile(r"[if](?:8|16|32|64)|(?:fp?8)?[eE]\d[mMb]\d.*|\D+\d+(?:x\d+|[dD]\d*)")
# The digits of a name that counts things, or that was made up for one run.
_COUNTER = re.compile(
    r"(?i:([a-z]|gw|rank|worker|thread|proc|process|pid|node|host|device|[cgx]pu|cuda|[dtp]p"
    r"|buf|arg|ptr)\d+)"
)
_RANDOM = re.compile(r"(?=.{6})(?:(?=\D*\d)[0-9a-f]+|\D*\d+\D+\d.*)|[0-9a-f]{8,}|\w{32,}")
_TEMPORARY = re.compile(r"tmp\w*")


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
        line = whole[:_LONGEST_LINE]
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


@lru_cache(maxsize=16384)
def words_of(line: str) -> Words:
    """Return a line's distinct words in order, then the status codes that it holds."""
    # pytest names the type of a rewritten assertion only now and then.
    line = line[:_LONGEST_LINE].replace("AssertionError: assert ", "assert ")
    text = _NOISE.sub(" ", _STATUS.sub(r"\1No", line))
    # Python prints a set in another order in each process.
    text = _SET.sub(lambda found: " ".join(sorted(found[1].replace(",", " ").split())), text)
    words = dict.fromkeys(filter(None, map(_steady, _WORD.findall(text))))
    codes = sorted(find_codes(encode(line))) if _MAY_HOLD_CODE.search(line) else []
    return (*list(words)[:_MOST_WORDS], *codes)


@lru_cache(maxsize=16384)
def _steady(word: str) -> str:
    """Return the part of a word that is the same in every run, in the singular."""
    if word.startswith(("0x", "0X")):
        return word.lower()
    if _TEMPORARY.fullmatch(word):
        return ""
    return "_".join(filter(None, map(_steady_part, word.split("_")))).removesuffix("s")


def _steady_part(part: str) -> str:
    if _DATA_TYPE.fullmatch(part):
        return part
    if counter := _COUNTER.fullmatch(part):
        return counter[1]
    return "" if part.isdecimal() or _RANDOM.fullmatch(part) else part
