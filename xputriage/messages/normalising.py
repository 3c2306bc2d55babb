"""Takes out of a message what varies between two occurrences of one error.

There are three forms, from the strictest to the loosest:

- `normalise_line` keeps the line, with a word in capitals for each number, address and path.
- `extract_words` keeps only a line's stable words.
- `extract_wording` keeps the words of those lines of a message that say what went wrong.

Cause ids and fingerprints are hashes of these forms. They are stored in histories and lists, so
what the patterns here match must not change.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.non_evidence import SURVIVED
from xputriage.messages.status_codes import find_codes
from xputriage.messages.tracebacks import is_plain_assertion
from xputriage.util.patterns import encode, escape
from xputriage.util.regex import compile_lazily

Words = tuple[str, ...]

_MAX_LINE_LENGTH = 2000
_MAX_WORDS = 40
_MAX_LINES = 200
# How many lines after an exception may still be its explanation.
_MAX_DETAILS = 3
_MAX_VALUE_DEPTH = 4


# Lines

# `/tmp/a/b`, `C:\Users\me`, `../a/b/`.
_PATH = compile_lazily(r"(?<![\w.:/\\])(?:[A-Za-z]:|~|\.\.?)?(?:[/\\]+[\w.+@~=%-]+){2,}[/\\]?")
# `src/ops/add.cpp`.
_RELATIVE_PATH = compile_lazily(
    r"(?<![\w./\\-])[\w.-]{1,100}(?:[/\\][\w.-]{1,100}){1,30}\.[a-z]\w{0,4}\b"
)
_VARYING = compile_lazily(
    r"""
    # The width of a data type is part of its name: `bfloat16`, `float8_e4m3`.
      (?P<dtype>(?<![a-z])(?:u?int|b?float|complex|fp|bf|tf)\d+(?:_?e\dm\d)?)
    # pytest spells control characters out in XML, and not in a log.
    | (?P<control>\#x[01][0-9A-F]|[\x00-\x08\x0e-\x1f])
    | (?P<address>\b0[xX][0-9a-fA-F]+)
    | (?P<hash>
          \b(?=[a-zA-Z]{0,15}\d)(?:[0-9a-f]{12,}|[0-9a-z]{32,}|[0-9A-Z]{32,})\b  # a digest
        | \b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b                       # a UUID
        | \btmp\w{8}\b                                                          # `tmpx8_k2a0q`
      )
    # `-1.5e-3`, `2.10.1`.
    | (?P<number>(?:(?<![\w)\]])-)?\d+(?:\.\d+)*(?:[eE][-+]?\d+)?)
    """,
    re.VERBOSE,
)
_REPLACEMENTS = {"control": " ", "address": "ADDRESS", "hash": "HASH", "number": "N"}
# `N, N, N` and `N x N`.
_NUMBER_SERIES = compile_lazily(r"N(?:(?:, ?| ?x ?)N)+")

_GENERALISED = compile_lazily(
    f"(?P<path>{_PATH.pattern}) | {_VARYING.pattern} | (?P<non_ascii>[^ -~])", re.VERBOSE
)
_WILDCARDS = {
    "path": r"\S+",
    "control": ".+",
    "address": r"\S+",
    "hash": r"\S+",
    "number": r"-?\d[\d.e+-]*",
    "non_ascii": ".",
}

_VALUE = compile_lazily(
    r"""
      \b(?:tensor|array|Tensor|Size)\([^()]*\)
    | \b(?:True|False)\b(?=\s*(?:[,)\]]|$))
    | (?<=[=:(,\[ ])-?(?:nan|inf)(?=[,)\]])
    | \[[-+\d\s.,e]*,[-+\d\s.,e]*\]                  # `[1.5, 2]`
    | (?<![\w.])\((?:[-\d\s]*,[-\d\s,]*)?\)          # `(4, 8)`, `()`
    | \btorch\.(?:b?float|u?int|complex|bool)\w*
    """,
    re.VERBOSE,
)
# A tensor that goes on in the next line.
_UNCLOSED_VALUE = compile_lazily(r"\b(?:tensor|array)\(\[.*")


def normalise_line(text: str) -> str:
    """Write each number, address and path as a word in capitals."""
    if "/" in text or "\\" in text:
        text = _PATH.sub("PATH", text)
        text = _RELATIVE_PATH.sub("PATH", text)
    text = _VARYING.sub(_replace_varying, text)
    text = _NUMBER_SERIES.sub("N", text)
    return " ".join(text.split())


def _replace_varying(match: re.Match[str]) -> str:
    return _REPLACEMENTS.get(match.lastgroup or "", match[0])


def make_line_pattern(line: str) -> str:
    """Return a pattern for the lines that differ from this one only in what varies."""
    pattern = ""
    position = 0
    for match in _GENERALISED.finditer(line):
        pattern += escape(line[position : match.start()])
        pattern += _WILDCARDS.get(match.lastgroup or "", match[0])
        position = match.end()
    return pattern + escape(line[position:])


def replace_values(line: str) -> str:
    """Write each tensor, array, list, shape and flag as `0`, for `normalise_line` to replace."""
    for _ in range(_MAX_VALUE_DEPTH):
        line, count = _VALUE.subn("0", line)
        if not count:
            break
    return _UNCLOSED_VALUE.sub("0", line)


# Words

_NOISE = compile_lazily(
    r"""
    # A path.
      (?<![^\s'\"(\[=])(?:[^\s'\"(\[=/]*/|[A-Za-z]:\\|(?:[\w.-]*\\){2})[^\s'\"),\]]*
    # A word that was abbreviated: `long...name`.
    | \b\w*\.\.\.\w*
    # A control character as XML spells it.
    | \#x[01][0-9A-F]
    # A UUID.
    | \b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b
    # An address, however short: `at 0x7f`.
    | (?i:\b(?:at|addr\w*|\w*ptr|pointer|offset|handle)\W{1,3}0x[0-9a-f]+)
    # An item of a list of values: `[True, nan]`.
    | (?:(?<=[\[,])|(?<=,[ ]))-?(?:True|False|nan|inf)(?=[,\]])
    # A long hexadecimal number. A short one is a status code.
    | \b0[xX][0-9a-fA-F]{9,}
    # Any other number, with its unit: `1.5 GiB`.
    | \b(?!0[xX])\d[\w.]*(?:[ ]?(?:[KMGT]i?B|bytes?|[mun]?s)\b)?
    """,
    re.VERBOSE,
)
# What precedes a number that tells errors apart: `exit code -`, `errno=`.
_STATUS_LABEL = compile_lazily(
    r"(?i)\b((?:exit|return|error|status)?_?code|status|errno|signal)[ :=(]{1,3}-?(?=\d)"
)
# Searching for a driver's other spellings of a status is slow, so it waits for one of these signs.
_STATUS_CODE_SIGN = compile_lazily(r"\B-\d|\d{8}|(?:returns|error|but got):? ?\d")
_SET_LITERAL = compile_lazily(r"\{([^{}:]*)\}")
# A comparison counts as a word.
_WORD = compile_lazily(r"\w+|[=!<>]=| [<>] ")
# `f32`, `fp8e4m3fn`, `conv2d`, `int4x2`.
_DATA_TYPE = compile_lazily(r"[if](?:8|16|32|64)|(?:fp?8)?[eE]\d[mMb]\d.*|\D+\d+(?:x\d+|[dD]\d*)")
# A name that counts things: `gw3`, `rank0`, `buf12`.
_NUMBERED_NAME = compile_lazily(
    r"(?i:([a-z]|gw|rank|worker|thread|proc|process|pid|node|host|device|[cgx]pu|cuda|[dtp]p"
    r"|buf|arg|ptr)\d+)"
)
# A name that was made up for one run: `3fa9c1`, `k7x2mq`.
_RANDOM_NAME = compile_lazily(r"(?=.{6})(?:(?=\D*\d)[0-9a-f]+|\D*\d+\D+\d.*)|[0-9a-f]{8,}|\w{32,}")


@lru_cache(maxsize=16384)
def extract_words(line: str, most: int | None = _MAX_WORDS) -> Words:
    """Return a line's distinct stable words in order, then the status codes that it holds."""
    # pytest names the type of a rewritten assertion only now and then.
    line = line[:_MAX_LINE_LENGTH].replace("AssertionError: assert ", "assert ")
    # `exit code 3` becomes `exit codeNo3`, which is a word and so is not dropped as a number.
    text = _STATUS_LABEL.sub(r"\1No", line)
    text = _NOISE.sub(" ", text)
    text = _SET_LITERAL.sub(_sort_set, text)
    stems = [_stem_word(word) for word in _WORD.findall(text)]
    words = [stem for stem in dict.fromkeys(stems) if stem][:most]
    if _STATUS_CODE_SIGN.search(line):
        words += sorted(find_codes(encode(line)))
    return tuple(words)


def _sort_set(match: re.Match[str]) -> str:
    """Sort a set's items, which Python prints in another order in each process."""
    items = match[1].replace(",", " ").split()
    return " ".join(sorted(items))


@lru_cache(maxsize=16384)
def _stem_word(word: str) -> str:
    """Return the part of a word that is the same in every run, in the singular."""
    if word.startswith(("0x", "0X")):
        return word.lower()
    if word.startswith("tmp"):
        return ""
    parts = [_stem_part(part) for part in word.split("_")]
    return "_".join(filter(None, parts)).removesuffix("s")


def _stem_part(part: str) -> str:
    if _DATA_TYPE.fullmatch(part):
        return part
    numbered = _NUMBERED_NAME.fullmatch(part)
    if numbered:
        return numbered[1]
    if part.isdecimal() or _RANDOM_NAME.fullmatch(part):
        return ""
    return part


# Messages

_ARRAY = compile_lazily(r"(?:tensor|array)\(\[[^()]*\)")
_ERROR_LINE = compile_lazily(
    # `[rank0]: torch.OutOfMemoryError:`
    r"(?:\[\w+\]: ?)?(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Failed|Failure)(?:[:(]|$)"
    # `a.cpp:3: error:`, `Caused by:`
    r"|(?i:.{0,300}?\berror:|(?:reason|cause|caused by|what\(\)):)"
)
_DATA_LINE = compile_lazily(
    r"""
      [\W\d]                                   # a row of numbers, or of a diff
    | .*?(?:
          \S(?:\t|[ ][ ][ ])|\d[ ][ ]|[ ][ ]\d  # a table's columns
        | \d\d:\d\d:\d\d                       # a log record's time
        | (?i:\b(?:pid|process)\W{0,2}\d)      # a list of processes
      )
    """,
    re.VERBOSE,
)
# What follows one of these lines is quoted material.
_QUOTE_HEADING = compile_lazily(
    r"(?:AssertionError: )?assert |Exception raised from |Falsifying example"
    # `The child's stderr was:`
    r"|(?i:(?=.*:$).*\b(?:output|std(?:out|err)|logs?|processes|traceback|(?:back|stack)?trace"
    r"|stack|diff)\b.{0,40}:$)"
)
# PyTorch names the sample that failed first, and raises a plain Exception around its error.
_SAMPLE_HEADING = compile_lazily(r"(?:Exception: )?Caused by \w+ input at index ")
# One of several failed checks, as pytest-check reports them.
_FAILED_CHECK = compile_lazily(r"FAIL(?:URE|ED)?: ")
# In XML, pytest repeats the only exception of a group.
_REPEATED_EXCEPTION = "[single exception in ExceptionGroup]"
# `- `, `1. `, `[2] `.
_BULLET = compile_lazily(r"(?:[-*•]|\d{1,3}[.):]|\[\d{1,3}\]) +(?=[A-Za-z])")
_LOG_RECORD = compile_lazily(rf"{SURVIVED}|\b(?:INFO|DEBUG|ERROR)\b")


class Wording(NamedTuple):
    """The words of a message's lines, by the part that each line plays."""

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

    def is_in_conflict(self, other: "Wording") -> bool:
        """Return whether each says something that the other does not. One may just say more."""
        return not (
            _are_nested(self.errors, other.errors)
            and (self.details <= other.prose or other.details <= self.prose)
            and _are_nested(self.failures, other.failures)
            and _are_nested(self.explanation, other.explanation)
        )


def _are_nested(one: frozenset[Words], other: frozenset[Words]) -> bool:
    return one <= other or other <= one


@lru_cache(maxsize=4096)
def extract_wording(message: str) -> Wording:
    """Return the words of the lines that say what went wrong, without data and quoted output."""
    stripped = [line.strip() for line in _ARRAY.sub("", message).split("\n")]
    lines = [line[:_MAX_LINE_LENGTH] for line in stripped if line]
    failures, explanation = _collect_failures(lines, has_diff=is_plain_assertion(message))
    errors, details, prose = _collect_errors(keep_ends(lines, _MAX_LINES))
    return Wording(
        frozenset(errors),
        frozenset(details),
        frozenset(prose),
        frozenset(failures),
        frozenset(explanation),
    )


def keep_ends(lines: Iterable[str], limit: int) -> list[str]:
    """Return at most `limit` lines: the first and the last ones."""
    kept = list(lines)
    del kept[limit // 2 : -limit // 2]
    return kept


def _collect_errors(lines: list[str]) -> tuple[set[Words], set[Words], set[Words]]:
    """Return a wording's `errors`, `details` and `prose`."""
    errors, details, prose = set(), set(), set()
    details_left = 0
    in_quote = False
    for number, line in enumerate(lines):
        is_first = number == 0
        if not is_first and _SAMPLE_HEADING.match(line):
            in_quote = True
        elif is_first or _ERROR_LINE.match(line):
            errors.add(extract_words(line))
            details_left = _MAX_DETAILS
            in_quote = bool(_QUOTE_HEADING.match(line))
        elif not in_quote and not _DATA_LINE.match(line):
            words = extract_words(line)
            if details_left and words not in prose:
                details.add(words)
                details_left -= 1
            prose.add(words)
            in_quote = bool(_QUOTE_HEADING.match(line))
    return errors, details, prose


def _collect_failures(lines: list[str], has_diff: bool) -> tuple[set[Words], set[Words]]:
    """Return a wording's `failures` and `explanation`."""
    failures, explanation = set(), set()
    # An exception just after a log record was survived, if another error follows.
    logged_error: Words = ()
    in_quote = is_record = False
    for number, line in enumerate(lines):
        is_first = number == 0
        follows_record = is_record
        is_record = not is_first and bool(_LOG_RECORD.search(line))
        if is_record or (not is_first and line.endswith(_REPEATED_EXCEPTION)):
            continue
        if not is_first and _SAMPLE_HEADING.match(line):
            in_quote = True
        elif is_first or _FAILED_CHECK.match(line) or _ERROR_LINE.match(line):
            in_quote = bool(_QUOTE_HEADING.match(line))
            words = extract_words(line, None)
            if follows_record and words:
                logged_error = words
            else:
                logged_error = ()
                failures.add(words)
        elif not in_quote:
            in_quote = bool(_QUOTE_HEADING.match(line))
            # The lines of a diff look like a list's items, and are data.
            if not has_diff and _BULLET.match(line):
                line = _BULLET.sub("", line, count=1)
            if not (follows_record or _DATA_LINE.match(line)):
                explanation.add(extract_words(line, None))
    if logged_error:
        failures.add(logged_error)
    return failures, explanation
