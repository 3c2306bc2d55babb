"""The status codes of drivers and operating systems, and how programs spell them."""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from xputriage.util.patterns import Pattern, Span, get_pattern

# JOINED messages.status.codes: The table of status codes: Level Zero, Unified Runtime, PI, OpenCL, signals and Windows.

LEVEL_ZERO, UNIFIED_RUNTIME, PI, OPENCL = "Level Zero", "Unified Runtime", "PI", "OpenCL"
SIGNAL, WINDOWS = "Linux signal", "Windows"
_API_OF_PREFIX = {
    "ZE_RESULT_": LEVEL_ZERO,
    "UR_RESULT_": UNIFIED_RUNTIME,
    "PI_": PI,
    "CL_": OPENCL,
    "SIG": SIGNAL,
    "STATUS_": WINDOWS,
}
_PREFIX = re.compile("|".join(_API_OF_PREFIX))
_ERROR_WORD = re.compile(r"^(?:EX[PT]_)?(?:ERROR_)?")
_ALIASES = {"SIGIOT": "SIGABRT", "PI_ERROR_PROGRAM_BUILD_FAILURE": "PI_ERROR_BUILD_PROGRAM_FAILURE"}


class StatusCode(NamedTuple):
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
        return f"0x{self.value:08x}" if self.api == LEVEL_ZERO else self.value

    @property
    def meaning(self) -> str:
        return _meanings().get(self.stem) or self.stem.replace("_", " ").lower()


def _rows(file_name: str) -> list[tuple[str, str]]:
    lines = Path(__file__).with_name(file_name).read_text("utf-8").splitlines()
    return [line.partition(" ")[::2] for line in lines if line and not line.startswith("#")]


@cache
def _meanings() -> dict[str, str]:
    return dict(_rows("status_meanings.txt"))


@cache
def load_codes() -> dict[str, StatusCode]:
    """Return every code by its name."""
    codes = {}
    for name, value in _rows("status_values.txt"):
        prefix = _PREFIX.findall(name)[0]
        stem = name if prefix == "SIG" else _ERROR_WORD.sub("", name[len(prefix) :])
        codes[name] = StatusCode(name, _API_OF_PREFIX[prefix], int(value, 0), stem)
    return codes


@cache
def _by_value() -> dict[tuple[str, int], StatusCode]:
    return {(code.api, code.value): code for code in load_codes().values()}


def get_code_by_name(name: str) -> StatusCode | None:
    if name.startswith("PI_") and not name.startswith(("PI_ERROR_", "PI_SUCCESS")):
        name = f"PI_ERROR_{name[3:]}"  # as runtimes spelled it until 2022
    elif name.startswith("EXCEPTION_"):
        name = name.replace("EXCEPTION", "STATUS", 1)
    return load_codes().get(_ALIASES.get(name, name))


def get_code_by_value(api: str, value: int) -> StatusCode | None:
    return _by_value().get((api, value))


def exit_code(value: int) -> StatusCode | None:
    """Decode how a process ended: Python's -N, a shell's 128 + N, or a Windows status."""
    # -1 is any program's plain failure far more often than it is SIGHUP.
    if -64 < value < -1:
        return get_code_by_value(SIGNAL, -value)
    if 128 < value < 192:
        return get_code_by_value(SIGNAL, value - 128)
    return get_code_by_value(WINDOWS, value & 0xFFFFFFFF) if abs(value) < 1 << 32 else None


def _fits(name: str, parts: list[str]) -> bool:
    """As `fnmatch`, which would compile an expression for each of the pack's wildcards."""
    first, *middle, last = parts
    if not name.startswith(first):
        return False
    rest = name[len(first) :]
    for part in middle:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(last)


def match_code_names(wanted: str) -> list[str]:
    """Return the names that `wanted` stands for; `*` is any text."""
    if "*" not in wanted:
        return [wanted] if wanted in load_codes() else []
    parts = wanted.split("*")
    longest = max(parts, key=len)
    return [name for name in load_codes() if longest in name and _fits(name, parts)]


# JOINED messages.status.spellings: Finds status codes in a text. A number counts only where the words before it say whose it is.


class Spelling(NamedTuple):
    # A cheap sign of the spelling; it is searched for together with the rules.
    trigger: Pattern
    # Its first capture is the code. A second is a name after it, which wins if they disagree.
    whole: Pattern
    decode: Callable[[str], StatusCode | None]


def _number(text: str) -> int:
    return int(text, 16 if text[:2].lower() == "0x" else 10)


def _numbered(api: str, text: str) -> StatusCode | None:
    return get_code_by_value(api, _number(text))


def _level_zero(text: str) -> StatusCode | None:
    # Some tools print the hexadecimal digits without 0x, and some put 0x before the decimal ones.
    digits = text.lower().removeprefix("0x")
    return get_code_by_value(LEVEL_ZERO, int(digits, 16 if len(digits) == 8 else 10))


def _sycl(text: str) -> StatusCode | None:
    return _numbered(PI if text.startswith("-") else UNIFIED_RUNTIME, text)


def _cut_name(text: str) -> StatusCode | None:
    """pytest's summary lines end in the middle of a word."""
    names = match_code_names(f"{text}*")
    return get_code_by_name(names[0]) if len(names) == 1 else None


def _spelling(trigger: str, whole: str, decode: Callable[[str], StatusCode | None]) -> Spelling:
    return Spelling(get_pattern(trigger), get_pattern(whole), decode)


_NAME = r"(?:ZE_RESULT_|UR_RESULT_|PI_|CL_|STATUS_|EXCEPTION_|SIG)[A-Z]"
_NAME_FOLLOWS = r"(?:\W{1,3}((?:ZE|UR|PI|CL)_\w*))?"
_FAILED = r"(?i:\b(?:err(?:or)?(?:_?code)?|code|res(?:ult)?|status|ret(?:urns?|urned)?|fail\w*)\b)"
_ZE_NUMBER = r"(?:0[xX])?(?:7[08fF][0fF][0-2fF][0-9a-fA-F]{4}|(?:1879\d|20132|214[67]\d)\d{5})\b"
_ZE_CONTEXT = rf"(?:\[ZE\]|\bL0\b|(?i:level.?zero)|\bze[A-Z]|ze_result|{_FAILED})"
_SYCL_RETURNS = r"(?:(?:API|backend) returns|backend failed with error|UR error):? ?"
_OPENCL = r"(?:(?i:\bopencl|\bocl\b)|\bCL\b|\bcl[A-Z][a-z])"
_EXITED = (
    r"(?i:exit(?:ed)?(?: with)?(?: error)?[\s_]?(?:code|status)|return[\s_]?code"
    r"|zero exit code but got)"
)
_SIGNALLED = r"(?i:\b(?:by|with|on|to|from|received|caught|got|fatal))"
_WINDOWS_NUMBER = r"(?:\b0[xX](?:[cC]0000[0-9a-fA-F]{3}|8000000[1-4])|-10737\d{5}|\b32212\d{5})\b"

SPELLINGS = (
    _spelling(_NAME, rf"\b({_NAME}[A-Z0-9_]*)\b", get_code_by_name),
    _spelling(_NAME, r"\b((?:ZE|UR|PI)_[A-Z0-9_]+)\.\.\.", _cut_name),
    _spelling(_SYCL_RETURNS, rf"{_SYCL_RETURNS}(-?\d{{1,10}})\b{_NAME_FOLLOWS}", _sycl),
    _spelling(
        rf"\b{_ZE_NUMBER}",
        rf"{_ZE_CONTEXT}(?:: |.*?)\b({_ZE_NUMBER}){_NAME_FOLLOWS}",
        _level_zero,
    ),
    _spelling(
        _OPENCL,
        rf"{_OPENCL}.*?(?:{_FAILED}|\bcl[A-Z]\w+)[\s:=(,]+(-\d{{1,4}})\b{_NAME_FOLLOWS}",
        partial(_numbered, OPENCL),
    ),
    _spelling(_OPENCL, r"\bcl[A-Z]\w+ failed: ([A-Z_]+)\b", lambda s: get_code_by_name(f"CL_{s}")),
    _spelling(
        _EXITED,
        rf"{_EXITED}[\s:=(]+(?:of )?(0[xX][0-9a-fA-F]{{1,8}}|-?\d{{1,10}})\b",
        lambda text: exit_code(_number(text)),
    ),
    _spelling(
        r"(?i:signal):? \d",
        rf"{_SIGNALLED} (?i:signal):? (\d\d?)\b",
        partial(_numbered, SIGNAL),
    ),
    _spelling(
        _WINDOWS_NUMBER,
        rf"(?:{_FAILED}|(?i:exception|exit))(?:: |.*?)({_WINDOWS_NUMBER})",
        lambda text: exit_code(_number(text)),
    ),
)


def find_codes(data: bytes, spellings: Iterable[Spelling] = SPELLINGS) -> dict[str, Span]:
    """Return the name of each code in `data`, and where it first stands."""
    found: dict[str, Span] = {}
    # Level Zero and the Unified Runtime share a number; the earlier spelling is the surer one.
    taken: set[Span] = set()
    for spelling in spellings:
        for _, span, *named in spelling.whole.matches(data):
            code = None if span in taken else spelling.decode(data[slice(*span)].decode())
            if code and all(code.name.startswith(data[slice(*each)].decode()) for each in named):
                taken.add(span)
                found[code.name] = min(span, found.get(code.name, span))
    return found
