"""What varies between two occurrences of one error, and the forms of a line without it."""

import re
from functools import lru_cache

from xputriage.messages.status.spellings import find_codes
from xputriage.support.lazy import regex
from xputriage.support.patterns import encode, escape

Words = tuple[str, ...]
LONGEST_LINE = 2000
_MOST_WORDS = 40

# Stored cause ids are hashes of what `mask` returns, so these four must not change.
_PATH = regex(r"(?<![\w.:/\\])(?:[A-Za-z]:|~|\.\.?)?(?:[/\\]+[\w.+@~=%-]+){2,}[/\\]?")
_RELATIVE_PATH = regex(r"(?<![\w./\\-])[\w.-]{1,100}(?:[/\\][\w.-]{1,100}){1,30}\.[a-z]\w{0,4}\b")
_VARYING = regex(
    # The width of a data type is part of its name.
    r"(?P<kept>(?<![a-z])(?:u?int|b?float|complex|fp|bf|tf)\d+(?:_?e\dm\d)?)"
    # pytest spells control characters out in XML, and not in a log.
    r"|(?P<control>#x[01][0-9A-F]|[\x00-\x08\x0e-\x1f])"
    r"|(?P<address>\b0[xX][0-9a-fA-F]+)"
    r"|(?P<hash>\b(?=[a-zA-Z]{0,15}\d)(?:[0-9a-f]{12,}|[0-9a-z]{32,}|[0-9A-Z]{32,})\b"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\btmp\w{8}\b)"
    r"|(?:(?<![\w)\]])-)?\d+(?:\.\d+)*(?:[eE][-+]?\d+)?"
)
_SERIES = regex(r"N(?:(?:, ?| ?x ?)N)+")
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
