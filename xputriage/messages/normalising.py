"""What varies between two occurrences of one error, and the forms of a line without it."""

import re
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.non_evidence import SURVIVED
from xputriage.messages.status_codes import find_codes
from xputriage.messages.tracebacks import is_plain_assertion
from xputriage.util.patterns import encode, escape

# JOINED messages.normalising: What varies between two occurrences of one error, and the forms of a line without it.

Words = tuple[str, ...]
LONGEST_LINE = 2000
_MOST_WORDS = 40

# Stored cause ids are hashes of what `mask` returns, so these four must not change.
_PATH = re.compile(r"(?<![\w.:/\\])(?:[A-Za-z]:|~|\.\.?)?(?:[/\\]+[\w.+@~=%-]+){2,}[/\\]?")
_RELATIVE_PATH = re.compile(
    r"(?<![\w./\\-])[\w.-]{1,100}(?:[/\\][\w.-]{1,100}){1,30}\.[a-z]\w{0,4}\b"
)
_VARYING = re.compile(
    # The width of a data type is part of its name.
    r"(?P<kept>(?<![a-z])(?:u?int|b?float|complex|fp|bf|tf)\d+(?:_?e\dm\d)?)"
    # pytest spells control characters out in XML, and not in a log.
    r"|(?P<control>#x[01][0-9A-F]|[\x00-\x08\x0e-\x1f])"
    r"|(?P<address>\b0[xX][0-9a-fA-F]+)"
    r"|(?P<hash>\b(?=[a-zA-Z]{0,15}\d)(?:[0-9a-f]{12,}|[0-9a-z]{32,}|[0-9A-Z]{32,})\b"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\btmp\w{8}\b)"
    r"|(?:(?<![\w)\]])-)?\d+(?:\.\d+)*(?:[eE][-+]?\d+)?"
)
_SERIES = re.compile(r"N(?:(?:, ?| ?x ?)N)+")
_REPLACEMENTS = {"control": " ", "address": "ADDRESS", "hash": "HASH", None: "N"}

# A run may need none of the rest, so `re` compiles them on first use.
_VALUE = (
    r"\b(?:tensor|array|Tensor|Size)\([^()]*\)|\b(?:True|False)\b(?=\s*(?:[,)\]]|$))"
    r"|(?<=[=:(,\[ ])-?(?:nan|inf)(?=[,)\]])|\[[-+\d\s.,e]*,[-+\d\s.,e]*\]"
    r"|(?<![\w.])\((?:[-\d\s]*,[-\d\s,]*)?\)|\btorch\.(?:b?float|u?int|complex|bool)\w*"
)
# A tensor that goes on in the next line.
_OPEN_VALUE = r"\b(?:tensor|array)\(\[.*"
_DEEPEST_VALUE = 4
_NOISE = (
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
_STATUS = r"(?i)\b((?:exit|return|error|status)?_?code|status|errno|signal)[ :=(]{1,3}-?(?=\d)"
# Searching for a driver's other spellings of a status is slow, so it waits for a sign of one.
_MAY_HOLD_CODE = r"\B-\d|\d{8}|(?:returns|error|but got):? ?\d"
_SET = r"\{([^{}:]*)\}"
_WORD = r"\w+|[=!<>]=| [<>] "
_DATA_TYPE = r"[if](?:8|16|32|64)|(?:fp?8)?[eE]\d[mMb]\d.*|\D+\d+(?:x\d+|[dD]\d*)"
# The digits of a name that counts things, or that was made up for one run.
_COUNTER = (
    r"(?i:([a-z]|gw|rank|worker|thread|proc|process|pid|node|host|device|[cgx]pu|cuda|[dtp]p"
    r"|buf|arg|ptr)\d+)"
)
_RANDOM = r"(?=.{6})(?:(?=\D*\d)[0-9a-f]+|\D*\d+\D+\d.*)|[0-9a-f]{8,}|\w{32,}"
_TEMPORARY = r"tmp\w*"


def _replacement(found: re.Match[str]) -> str:
    return found[0] if found.lastgroup == "kept" else _REPLACEMENTS[found.lastgroup]


def normalise_line(text: str) -> str:
    """Write each number, address and path as a word in capitals."""
    if "/" in text or "\\" in text:
        text = _RELATIVE_PATH.sub("PATH", _PATH.sub("PATH", text))
    return " ".join(_SERIES.sub("N", _VARYING.sub(_replacement, text)).split())


def replace_values(line: str) -> str:
    """Write each tensor, array, list, shape and flag as one value, which `mask` would not do."""
    for _ in range(_DEEPEST_VALUE):
        line, count = re.subn(_VALUE, "0", line)
        if not count:
            break
    return re.sub(_OPEN_VALUE, "0", line)


def make_line_pattern(line: str) -> str:
    """Return a pattern for the lines that differ from this one only where `mask` would not see."""
    pattern, done = "", 0
    for found in re.finditer(
        f"(?P<path>{_PATH.pattern})|{_VARYING.pattern}|(?P<other>[^ -~])", line
    ):
        general = {"kept": found[0], None: r"-?\d[\d.e+-]*", "other": ".", "control": ".+"}
        pattern += escape(line[done : found.start()]) + general.get(found.lastgroup, r"\S+")
        done = found.end()
    return pattern + escape(line[done:])


@lru_cache(maxsize=16384)
def extract_words(line: str, most: int | None = _MOST_WORDS) -> Words:
    """Return a line's distinct words in order, then the status codes that it holds."""
    # pytest names the type of a rewritten assertion only now and then.
    line = line[:LONGEST_LINE].replace("AssertionError: assert ", "assert ")
    text = re.sub(_NOISE, " ", re.sub(_STATUS, r"\1No", line))
    # Python prints a set in another order in each process.
    text = re.sub(_SET, lambda found: " ".join(sorted(found[1].replace(",", " ").split())), text)
    words = dict.fromkeys(filter(None, map(_steady, re.findall(_WORD, text))))
    codes = sorted(find_codes(encode(line))) if re.search(_MAY_HOLD_CODE, line) else []
    return (*list(words)[:most], *codes)


@lru_cache(maxsize=16384)
def _steady(word: str) -> str:
    """Return the part of a word that is the same in every run, in the singular."""
    if word.startswith(("0x", "0X")):
        return word.lower()
    if re.fullmatch(_TEMPORARY, word):
        return ""
    return "_".join(filter(None, map(_steady_part, word.split("_")))).removesuffix("s")


def _steady_part(part: str) -> str:
    if re.fullmatch(_DATA_TYPE, part):
        return part
    if counter := re.fullmatch(_COUNTER, part):
        return counter[1]
    return "" if part.isdecimal() or re.fullmatch(_RANDOM, part) else part


# JOINED messages.wording: Picks out the lines of a message that say what went wrong.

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
# One of several failed checks, as pytest-check reports them.
_CHECK = re.compile(r"FAIL(?:URE|ED)?: ")
# In XML, pytest repeats the only exception of a group.
_REPEATED = "[single exception in ExceptionGroup]"
_BULLET = re.compile(r"(?:[-*•]|\d{1,3}[.):]|\[\d{1,3}\]) +(?=[A-Za-z])")
_LOG_RECORD = re.compile(rf"{SURVIVED}|\b(?:INFO|DEBUG|ERROR)\b")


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
