"""Blanks the parts of a text that do not say what happened, so that no rule matches them.

An error that a test only expected, a test's name and a warning are all no evidence. Blanking keeps
every offset, so a match in the masked text can be quoted from the original.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from xputriage.util.patterns import Pattern, get_pattern


class Mask(NamedTuple):
    """One kind of text that is no evidence."""

    # A cheap sign that the mask may apply. It is searched for in the same pass as the rules.
    trigger: Pattern
    # Its captures are blanked.
    parts: Pattern


def _make_mask(trigger: str, parts: str) -> Mask:
    return Mask(get_pattern(trigger), get_pattern(parts))


# A Python string literal: `b'it\'s'`.
_STRING = r"""[bru]?(?:'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")"""
_ASSERT = r"(?:^|: )\s*assert "
_ASSERT_STRING = r"""assert \(?[bru]?['"]"""

# A status code as a name in someone's source: `module 'signal' has no attribute 'SIGKILL'`.
_BEFORE_NAME = (
    r"(?:(?:attribute|identifier|name) '|\bsignal\.|(?:==|!=|where -?\d+ =) -?<Signals\.)"
)
_CODE_PREFIX = r"(?:SIG|ZE_|UR_|PI_|CL_)"

# `SIGABRT`, `signal 6`, `exit code 134`.
_SIGNAL = (
    r"(?:(?:signal\.)?SIG[A-Z]+|signal \d+|exit (?:code|status) (?:-\d+|13\d)\b"
    r"|segfault|segmentation fault)"
)
# `Expected the child to die with `.
_EXPECTED = (
    r"\b(?:[Ee]xpect(?:ed|ing|s)?|[Ss]hould|[Dd]id not|[Dd]idn't|never):? "
    r"(?:(?:the|child|(?:sub)?process|to|be|have|been|an?|with|by|from|get|got|raised?|received?|"
    r"die|died|exit|exited|abort|aborted|crash|crashed|killed|terminated?) )*"
)
# `was not sent`.
_ABSENT = r"(?:(?:was|is) )?(?:(?:not|never) (?:raised|received|sent|delivered)|expected,? but)"
# A test that waited for a signal names it: `Expected SIGABRT but got exit code 0`.
_EXPECTED_SIGNALS = (
    _make_mask(_SIGNAL, rf"{_EXPECTED}({_SIGNAL}(?: or {_SIGNAL})*)"),
    _make_mask(_SIGNAL, rf"({_SIGNAL}) {_ABSENT}"),
)

_WARNING = (
    # `|CCL_WARN|`, `UserWarning: `, `[W0422 `, `W0422 01:`.
    r"\bWARN(?:ING)?\b|_WARN\b|[a-z]Warning: |\b[Ww]arning:|\[(?:[Ww]arn|W\d* )|\bW\d{4} \d\d:"
    # These read like errors, but passing runs print them too.
    r"|Failed to create Level Zero tracer|Error getting cuda (?:arch|version)|Ignore import error"
)
WARNING_LINES = _make_mask(_WARNING, rf"^(.*(?:{_WARNING}).*)")
_HANDLED = r"[Ff]all(?:ing|s) back|[Rr]etrying\b|Ignoring this choice|Autotuning failed with"
# Marks a line about something that the process survived. Both `re` and RE2 read it.
SURVIVED = f"{_WARNING}|{_HANDLED}"

# For what a test raised.
RAISED_MASKS = (
    # The error that `assertRaisesRegex` or `pytest.raises` expected.
    _make_mask('" does not match "', r'(?s)AssertionError: "(.*?)" does not match "'),
    _make_mask('" does not match "', r'^"(.*?)" does not match "'),
    _make_mask("Regex pattern", r"Regex pattern (.*?) does not match "),
    _make_mask(
        "Regex pattern", r"\b(?:Regex|Expected regex): (.*?)(?:\bInput:|\bActual message:|$)"
    ),
    _make_mask("DID NOT (?:RAISE|WARN)", r"(?s)DID NOT (?:RAISE|WARN)(.*)"),
    _make_mask("not (?:raised|triggered)", r"AssertionError: (.*) not (?:raised|triggered)"),
    # The text that an assertion looked for, or compared.
    _make_mask(
        """['"] not found in""", rf"(?:AssertionError:|didn't match:|^)\s*({_STRING}) not found in"
    ),
    _make_mask("Expected to (?:not )?find", r'(?s)Expected to (?:not )?find (".*)'),
    _make_mask(_ASSERT_STRING, rf"{_ASSERT}\(?({_STRING}) in "),
    _make_mask(_ASSERT_STRING, rf"(?:\bor|\band) ({_STRING}) in "),
    _make_mask(_ASSERT_STRING, rf"{_ASSERT}({_STRING} == (?s:.*))"),
    _make_mask("""['"] != ['"]""", rf"AssertionError: ({_STRING} != (?s:.*))"),
    _make_mask(
        r"\+ (?:where|and) ", rf"(?:search|match|startswith|endswith)\b[^(\n]*\(({_STRING})"
    ),
    # The test's name in xdist's message.
    _make_mask("""crashed while running ['"]""", r"""crashed while running ['"](.*)"""),
    _make_mask(rf"{_BEFORE_NAME}{_CODE_PREFIX}", rf"{_BEFORE_NAME}({_CODE_PREFIX}\w*)"),
    *_EXPECTED_SIGNALS,
    # Messages quote the output of child processes, warnings included.
    _make_mask(_WARNING, rf"\n.*?((?:{_WARNING}).*)"),
    # The test's name in PyTorch's hint.
    _make_mask("To execute this test", r"To execute this test, run the following[^:]*:\s*(.*)"),
)

# Passing tests print warnings and errors that they survive, and a log names the tests that ran.
PRINTED_MASKS = (
    WARNING_LINES,
    *_EXPECTED_SIGNALS,
    _make_mask(_HANDLED, rf"^(.*(?:{_HANDLED}).*)"),
    _make_mask(r"\.py::", r"(\S+\.py::[^\s\[]+(?:\[.*\])?)"),
)

# unittest's mark for what it cut from a long text: `[99 chars]`.
_CUT_MARK = re.compile(rb"\[\d{1,12} chars\]")
_PYTHON_EXCEPTION = re.compile(r"(?:[a-zS]Error|Exception)[:(]")


def blank_masks(data: bytes, masks: Iterable[Mask]) -> bytes:
    """Return the text with an underscore for each byte that a mask captures."""
    masked = bytearray(data)
    for mask in masks:
        for spans in mask.parts.matches(data):
            for start, end in spans[1:]:
                masked[start:end] = b"_" * (end - start)
    # The mark is unittest's, and not part of the text in which it stands.
    for mark in _CUT_MARK.finditer(data):
        masked[mark.start() : mark.end()] = mark[0]
    return bytes(masked)


def drop_exception_lines(printed: str) -> str:
    """Drop the lines that report a Python exception. An uncaught C++ one follows `what()`."""
    lines = printed.split("\n")
    kept = [line for line in lines if "what()" in line or not _PYTHON_EXCEPTION.search(line)]
    return "\n".join(kept)
