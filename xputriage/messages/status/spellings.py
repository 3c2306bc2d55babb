"""Finds status codes in a text. A number counts only where the words before it say whose it is."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from xputriage.messages.status import codes
from xputriage.messages.status.codes import StatusCode
from xputriage.support.patterns import Pattern, Span, get_pattern


class Spelling(NamedTuple):
    # A cheap sign of the spelling; it is searched for together with the rules.
    trigger: Pattern
    # Its first capture is the code. A second is a name after it, which wins if they disagree.
    whole: Pattern
    decode: Callable[[str], StatusCode | None]


def _number(text: str) -> int:
    return int(text, 16 if text[:2].lower() == "0x" else 10)


def _numbered(api: str, text: str) -> StatusCode | None:
    return codes.get_code_by_value(api, _number(text))


def _level_zero(text: str) -> StatusCode | None:
    # Some tools print the hexadecimal digits without 0x, and some put 0x before the decimal ones.
    digits = text.lower().removeprefix("0x")
    return codes.get_code_by_value(codes.LEVEL_ZERO, int(digits, 16 if len(digits) == 8 else 10))


def _sycl(text: str) -> StatusCode | None:
    return _numbered(codes.PI if text.startswith("-") else codes.UNIFIED_RUNTIME, text)


def _cut_name(text: str) -> StatusCode | None:
    """pytest's summary lines end in the middle of a word."""
    names = codes.match_code_names(f"{text}*")
    return codes.get_code_by_name(names[0]) if len(names) == 1 else None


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
    _spelling(_NAME, rf"\b({_NAME}[A-Z0-9_]*)\b", codes.get_code_by_name),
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
        partial(_numbered, codes.OPENCL),
    ),
    _spelling(
        _OPENCL, r"\bcl[A-Z]\w+ failed: ([A-Z_]+)\b", lambda s: codes.get_code_by_name(f"CL_{s}")
    ),
    _spelling(
        _EXITED,
        rf"{_EXITED}[\s:=(]+(?:of )?(0[xX][0-9a-fA-F]{{1,8}}|-?\d{{1,10}})\b",
        lambda text: codes.exit_code(_number(text)),
    ),
    _spelling(
        r"(?i:signal):? \d",
        rf"{_SIGNALLED} (?i:signal):? (\d\d?)\b",
        partial(_numbered, codes.SIGNAL),
    ),
    _spelling(
        _WINDOWS_NUMBER,
        rf"(?:{_FAILED}|(?i:exception|exit))(?:: |.*?)({_WINDOWS_NUMBER})",
        lambda text: codes.exit_code(_number(text)),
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
