"""Blanks the parts of a text that do not say what happened, keeping every offset."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from xputriage.util.patterns import Pattern, get_pattern


class Mask(NamedTuple):
    # A cheap sign that the mask may apply; it is searched for together with the rules.
    trigger: Pattern
    # Its captures are blanked.
    parts: Pattern


def _mask(trigger: str, parts: str) -> Mask:
    return Mask(get_pattern(trigger), get_pattern(parts))


_QUOTED = r"""[bru]?(?:'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""
_ASSERT = r"(?:^|: )\s*assert "
# A status code as a name in someone's source: `module 'signal' has no attribute 'SIGKILL'`.
_NAMED = r"(?:(?:attribute|identifier|name) '|\bsignal\.|(?:==|!=|where -?\d+ =) -?<Signals\.)"
_CODE = r"(?:SIG|ZE_|UR_|PI_|CL_)"
_SIGNAL = (
    r"(?:(?:signal\.)?SIG[A-Z]+|signal \d+|exit (?:code|status) (?:-\d+|13\d)\b"
    r"|segfault|segmentation fault)"
)
_AWAITED_WORDS = (
    r"\b(?:[Ee]xpect(?:ed|ing|s)?|[Ss]hould|[Dd]id not|[Dd]idn't|never):? "
    r"(?:(?:the|child|(?:sub)?process|to|be|have|been|an?|with|by|from|get|got|raised?|received?|"
    r"die|died|exit|exited|abort|aborted|crash|crashed|killed|terminated?) )*"
)
_ABSENT = r"(?:(?:was|is) )?(?:(?:not|never) (?:raised|received|sent|delivered)|expected,? but)"
_WARNING = (
    r"\bWARN(?:ING)?\b|_WARN\b|[a-z]Warning: |\b[Ww]arning:|\[(?:[Ww]arn|W\d* )|\bW\d{4} \d\d:"
    r"|Failed to create Level Zero tracer|Error getting cuda (?:arch|version)|Ignore import error"
)
WARNING_LINES = _mask(_WARNING, rf"^(.*(?:{_WARNING}).*)")
# A test that waited for a signal names it: `Expected SIGABRT but got exit code 0`.
_AWAITED_SIGNALS = (
    _mask(_SIGNAL, rf"{_AWAITED_WORDS}({_SIGNAL}(?: or {_SIGNAL})*)"),
    _mask(_SIGNAL, rf"({_SIGNAL}) {_ABSENT}"),
)

# What a test expected is not what happened, and a test's name is no evidence.
RAISED_MASKS = (
    _mask('" does not match "', r'(?s)AssertionError: "(.*?)" does not match "'),
    _mask('" does not match "', r'^"(.*?)" does not match "'),
    _mask("Regex pattern", r"Regex pattern (.*?) does not match "),
    _mask("Regex pattern", r"\b(?:Regex|Expected regex): (.*?)(?:\bInput:|\bActual message:|$)"),
    _mask("DID NOT (?:RAISE|WARN)", r"(?s)DID NOT (?:RAISE|WARN)(.*)"),
    _mask("not (?:raised|triggered)", r"AssertionError: (.*) not (?:raised|triggered)"),
    _mask(
        """['"] not found in""", rf"(?:AssertionError:|didn't match:|^)\s*({_QUOTED}) not found in"
    ),
    _mask("Expected to (?:not )?find", r'(?s)Expected to (?:not )?find (".*)'),
    _mask(r"""assert \(?[bru]?['"]""", rf"{_ASSERT}\(?({_QUOTED}) in "),
    _mask(r"""assert \(?[bru]?['"]""", rf"(?:\bor|\band) ({_QUOTED}) in "),
    _mask(r"""assert \(?[bru]?['"]""", rf"{_ASSERT}({_QUOTED} == (?s:.*))"),
    _mask("""['"] != ['"]""", rf"AssertionError: ({_QUOTED} != (?s:.*))"),
    _mask(r"\+ (?:where|and) ", rf"(?:search|match|startswith|endswith)\b[^(\n]*\(({_QUOTED})"),
    _mask("""crashed while running ['"]""", r"""crashed while running ['"](.*)"""),
    _mask(rf"{_NAMED}{_CODE}", rf"{_NAMED}({_CODE}\w*)"),
    *_AWAITED_SIGNALS,
    # Messages quote the output of child processes, warnings included.
    _mask(_WARNING, rf"\n.*?((?:{_WARNING}).*)"),
    _mask("To execute this test", r"To execute this test, run the following[^:]*:\s*(.*)"),
)

_HANDLED = r"[Ff]all(?:ing|s) back|[Rr]etrying\b|Ignoring this choice|Autotuning failed with"
# Marks a line about something that the process survived.
SURVIVED = f"{_WARNING}|{_HANDLED}"

# Passing tests print warnings and errors that they survive, and a log names the tests that ran.
PRINTED_MASKS = (
    WARNING_LINES,
    *_AWAITED_SIGNALS,
    _mask(_HANDLED, rf"^(.*(?:{_HANDLED}).*)"),
    _mask(r"\.py::", r"(\S+\.py::[^\s\[]+(?:\[.*\])?)"),
)
# unittest's mark for what it cut from a long text is not part of that text.
_CUT = re.compile(rb"\[\d{1,12} chars\]")
_PYTHON_EXCEPTION = re.compile(r"(?:[a-zS]Error|Exception)[:(]")


def drop_exception_lines(printed: str) -> str:
    """Drop the lines that report a Python exception. An uncaught C++ one follows `what()`."""
    lines = printed.split("\n")
    return "\n".join(x for x in lines if "what()" in x or not _PYTHON_EXCEPTION.search(x))


def blank_masks(data: bytes, masks: Iterable[Mask]) -> bytes:
    masked = bytearray(data)
    for mask in masks:
        for spans in mask.parts.matches(data):
            for start, end in spans[1:]:
                masked[start:end] = b"_" * (end - start)
    for cut in _CUT.finditer(data):
        masked[cut.start() : cut.end()] = cut[0]
    return bytes(masked)
