"""The status codes of drivers and operating systems, and how programs spell them.

`status_values.txt` has each code's name and value, and `status_meanings.txt` what it means.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from xputriage.util.patterns import Pattern, Span, get_pattern

LEVEL_ZERO = "Level Zero"
UNIFIED_RUNTIME = "Unified Runtime"
PI = "PI"
OPENCL = "OpenCL"
SIGNAL = "Linux signal"
WINDOWS = "Windows"

_API_BY_PREFIX = {
    "ZE_RESULT_": LEVEL_ZERO,
    "UR_RESULT_": UNIFIED_RUNTIME,
    "PI_": PI,
    "CL_": OPENCL,
    "SIG": SIGNAL,
    "STATUS_": WINDOWS,
}
_PREFIX = re.compile("|".join(_API_BY_PREFIX))
# What stands between a name's prefix and its stem: `EXP_ERROR_`.
_ERROR_WORD = re.compile(r"^(?:EX[PT]_)?(?:ERROR_)?")
_ALIASES = {"SIGIOT": "SIGABRT", "PI_ERROR_PROGRAM_BUILD_FAILURE": "PI_ERROR_BUILD_PROGRAM_FAILURE"}


class StatusCode(NamedTuple):
    """One status code of one API."""

    name: str
    api: str
    value: int
    # The name without its API, which several APIs may share: `DEVICE_LOST`.
    stem: str

    @property
    def number(self) -> str | int:
        """The value as its API usually prints it."""
        if self.api == WINDOWS:
            return f"0x{self.value:08X}"
        if self.api == LEVEL_ZERO:
            return f"0x{self.value:08x}"
        return self.value

    @property
    def meaning(self) -> str:
        """What the code means, in a few words."""
        meanings = _load_table("status_meanings.txt")
        return meanings.get(self.stem) or self.stem.replace("_", " ").lower()


@cache
def load_codes() -> dict[str, StatusCode]:
    """Return every code by its name."""
    codes = {}
    for name, value in _load_table("status_values.txt").items():
        prefix = _PREFIX.findall(name)[0]
        api = _API_BY_PREFIX[prefix]
        stem = name
        if api != SIGNAL:
            stem = _ERROR_WORD.sub("", name.removeprefix(prefix))
        codes[name] = StatusCode(name, api, int(value, 0), stem)
    return codes


@cache
def _load_table(file_name: str) -> dict[str, str]:
    """Map the first word of each line of a data file to the rest of the line."""
    table = {}
    for line in Path(__file__).with_name(file_name).read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            key, _, value = line.partition(" ")
            table[key] = value
    return table


def get_code_by_name(name: str) -> StatusCode | None:
    """Return the code with this name, or with this older or other spelling of it."""
    if name.startswith("PI_") and not name.startswith(("PI_ERROR_", "PI_SUCCESS")):
        # Runtimes spelled it without `ERROR_` until 2022.
        name = name.replace("PI_", "PI_ERROR_", 1)
    elif name.startswith("EXCEPTION_"):
        name = name.replace("EXCEPTION", "STATUS", 1)
    return load_codes().get(_ALIASES.get(name, name))


def get_code_by_value(api: str, value: int) -> StatusCode | None:
    """Return the API's code with this value."""
    return _index_codes_by_value().get((api, value))


@cache
def _index_codes_by_value() -> dict[tuple[str, int], StatusCode]:
    return {(code.api, code.value): code for code in load_codes().values()}


def match_code_names(wildcard: str) -> list[str]:
    """Return the names of the codes that fit a name in which `*` stands for any text."""
    codes = load_codes()
    if wildcard in codes:
        return [wildcard]
    # Compiling a pattern takes long, and most wildcards stand for a name's prefix.
    if wildcard.rfind("*") == 0:
        return [name for name in codes if name.endswith(wildcard[1:])]
    pattern = re.compile(".*".join(map(re.escape, wildcard.split("*"))))
    return list(filter(pattern.fullmatch, codes))


def decode_exit_status(status: int) -> StatusCode | None:
    """Decode how a process ended: Python's -N, a shell's 128 + N, or a Windows status."""
    # -1 is any program's plain failure far more often than it is SIGHUP.
    if -64 < status < -1:
        return get_code_by_value(SIGNAL, -status)
    if 128 < status < 192:
        return get_code_by_value(SIGNAL, status - 128)
    if abs(status) < 1 << 32:
        return get_code_by_value(WINDOWS, status & 0xFFFFFFFF)
    return None


def parse_number(text: str) -> int:
    """Parse a decimal number, or a hexadecimal one that has `0x`."""
    if "x" in text.lower():
        return int(text, 16)
    return int(text)


# Spellings. A number counts only where the words before it say which API's it is.


class Spelling(NamedTuple):
    """One way in which programs print a status code."""

    # A cheap sign of the spelling. It is searched for in the same pass as the rules.
    trigger: Pattern
    # Its first capture is the code. A second is a name after it, which wins if they disagree.
    pattern: Pattern
    decode: Callable[[str], StatusCode | None]


def _make_spelling(
    trigger: str, pattern: str, decode: Callable[[str], StatusCode | None]
) -> Spelling:
    return Spelling(get_pattern(trigger), get_pattern(pattern), decode)


def _decode_number(api: str, text: str) -> StatusCode | None:
    return get_code_by_value(api, parse_number(text))


def _decode_level_zero(text: str) -> StatusCode | None:
    # Some tools print the hexadecimal digits without 0x, and some put 0x before the decimal ones.
    digits = text.lower().removeprefix("0x")
    if len(digits) == 8:
        return get_code_by_value(LEVEL_ZERO, int(digits, 16))
    return get_code_by_value(LEVEL_ZERO, int(digits))


def _decode_sycl(text: str) -> StatusCode | None:
    if text.startswith("-"):
        return _decode_number(PI, text)
    return _decode_number(UNIFIED_RUNTIME, text)


def _decode_truncated_name(text: str) -> StatusCode | None:
    names = [name for name in load_codes() if name.startswith(text)]
    if len(names) != 1:
        return None
    return get_code_by_name(names[0])


def _decode_opencl_stem(text: str) -> StatusCode | None:
    return get_code_by_name(f"CL_{text}")


def _decode_printed_exit_status(text: str) -> StatusCode | None:
    return decode_exit_status(parse_number(text))


_NAME = r"(?:ZE_RESULT_|UR_RESULT_|PI_|CL_|STATUS_|EXCEPTION_|SIG)[A-Z]"
_NAME_FOLLOWS = r"(?:\W{1,3}((?:ZE|UR|PI|CL)_\w*))?"
_FAILED = r"(?i:\b(?:err(?:or)?(?:_?code)?|code|res(?:ult)?|status|ret(?:urns?|urned)?|fail\w*)\b)"
# Level Zero's ranges of codes, in hexadecimal and in decimal.
_ZE_NUMBER = r"(?:0[xX])?(?:7[08fF][0fF][0-2fF][0-9a-fA-F]{4}|(?:1879\d|20132|214[67]\d)\d{5})\b"
_ZE_CONTEXT = rf"(?:\[ZE\]|\bL0\b|(?i:level.?zero)|\bze[A-Z]|ze_result|{_FAILED})"
_SYCL_RETURNS = r"(?:(?:API|backend) returns|backend failed with error|UR error):? ?"
_OPENCL = r"(?:(?i:\bopencl|\bocl\b)|\bCL\b|\bcl[A-Z][a-z])"
_EXITED = (
    r"(?i:exit(?:ed)?(?: with)?(?: error)?[\s_]?(?:code|status)|return[\s_]?code"
    r"|zero exit code but got)"
)
_SIGNALLED = r"(?i:\b(?:by|with|on|to|from|received|caught|got|fatal))"
# Windows' fatal statuses: in hexadecimal, signed and unsigned.
_WINDOWS_NUMBER = r"(?:\b0[xX](?:[cC]0000[0-9a-fA-F]{3}|8000000[1-4])|-10737\d{5}|\b32212\d{5})\b"

# The surer spellings come first.
SPELLINGS = (
    # `UR_RESULT_ERROR_DEVICE_LOST`
    _make_spelling(_NAME, rf"\b({_NAME}[A-Z0-9_]*)\b", get_code_by_name),
    # `ZE_RESULT_ERROR_MODULE_BU...`, at the end of one of pytest's summary lines
    _make_spelling(_NAME, r"\b((?:ZE|UR|PI)_[A-Z0-9_]+)\.\.\.", _decode_truncated_name),
    # `Native API returns: 20`
    _make_spelling(_SYCL_RETURNS, rf"{_SYCL_RETURNS}(-?\d{{1,10}})\b{_NAME_FOLLOWS}", _decode_sycl),
    # `Triton Error [ZE]: 0x78000011`
    _make_spelling(
        rf"\b{_ZE_NUMBER}",
        rf"{_ZE_CONTEXT}(?:: |.*?)\b({_ZE_NUMBER}){_NAME_FOLLOWS}",
        _decode_level_zero,
    ),
    # `OpenCL error -5`
    _make_spelling(
        _OPENCL,
        rf"{_OPENCL}.*?(?:{_FAILED}|\bcl[A-Z]\w+)[\s:=(,]+(-\d{{1,4}})\b{_NAME_FOLLOWS}",
        partial(_decode_number, OPENCL),
    ),
    # `clBuildProgram failed: BUILD_PROGRAM_FAILURE`
    _make_spelling(_OPENCL, r"\bcl[A-Z]\w+ failed: ([A-Z_]+)\b", _decode_opencl_stem),
    # `non-zero exit status 134`
    _make_spelling(
        _EXITED,
        rf"{_EXITED}[\s:=(]+(?:of )?(0[xX][0-9a-fA-F]{{1,8}}|-?\d{{1,10}})\b",
        _decode_printed_exit_status,
    ),
    # `killed by signal 9`
    _make_spelling(
        r"(?i:signal):? \d",
        rf"{_SIGNALLED} (?i:signal):? (\d\d?)\b",
        partial(_decode_number, SIGNAL),
    ),
    # `Windows fatal exception: code 0xc0000005`
    _make_spelling(
        _WINDOWS_NUMBER,
        rf"(?:{_FAILED}|(?i:exception|exit))(?:: |.*?)({_WINDOWS_NUMBER})",
        _decode_printed_exit_status,
    ),
)


def find_codes(data: bytes, spellings: Iterable[Spelling] = SPELLINGS) -> dict[str, Span]:
    """Return the name of each code in `data`, and where it first stands."""
    first_spans: dict[str, Span] = {}
    # Level Zero and the Unified Runtime share a number, which goes to the earlier spelling.
    decoded: set[Span] = set()
    for spelling in spellings:
        for _, span, *name_spans in spelling.pattern.matches(data):
            if span in decoded:
                continue
            code = spelling.decode(data[span[0] : span[1]].decode())
            names = [data[start:end].decode() for start, end in name_spans]
            if code and all(map(code.name.startswith, names)):
                decoded.add(span)
                first_spans[code.name] = min(span, first_spans.get(code.name, span))
    return first_spans


# By Linux's numbers, since the journal may be read on another system.
_SIGNALS = {
    1: "SIGHUP",
    2: "SIGINT",
    3: "SIGQUIT",
    4: "SIGILL",
    5: "SIGTRAP",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    9: "SIGKILL",
    11: "SIGSEGV",
    13: "SIGPIPE",
    15: "SIGTERM",
}


def describe_status(status: int) -> str:
    """Say how a process ended, as in "was killed by SIGSEGV"."""
    if status < 0:
        return f"was killed by {_SIGNALS.get(-status, f'signal {-status}')}"
    if status > 255:
        # Windows reports a crash as a status such as 0xc0000005.
        return f"exited with status {status:#x}"
    return f"exited with status {status}"
