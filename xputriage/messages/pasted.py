"""Prepares text that someone pasted, in which errors, source lines and output are mixed."""

import re

from xputriage.messages.non_evidence import WARNING_LINES
from xputriage.messages.tracebacks import drop_frames
from xputriage.support.patterns import encode
from xputriage.support.text import strip_colours

_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_SUMMARY_ID = re.compile(r"^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?\S+\.py(?: - |$)", re.MULTILINE)
_TEST_ID = re.compile(r"\.py::[^\s\[]+(?:\[[^\]\n]{0,500}\])?")
_ARGUMENT = re.compile(r"\w+ += ")
_PYTEST_ERROR = re.compile(r"E(?: {3,}|$)")
_PYTEST_TITLE = re.compile(r"_{3,} .* _{3,}$|\S+\.py:\d+: (?:in \S+|[\w.]*)$")
_PYTEST_SECTION = re.compile(r"-{3,} Captured |={3,} ")


def _without_source(lines: list[str]) -> list[str]:
    """Drop the source lines of pytest's own style of traceback."""
    from_pytest = any(map(_PYTEST_ERROR.match, lines))
    kept, in_source = [], from_pytest
    for line in lines:
        if _PYTEST_SECTION.match(line):
            in_source = False
        elif _PYTEST_TITLE.match(line):
            in_source = from_pytest
        elif _PYTEST_ERROR.match(line):
            kept.append(line[1:].lstrip())
        elif not (in_source and (line.startswith((" ", ">")) or _ARGUMENT.match(line))):
            kept.append(line)
    return kept


def split_pasted(text: str) -> list[tuple[str, str]]:
    """Return readings of the text as (raised, printed), the most trustworthy first."""
    text = _TEST_ID.sub(".py", _TIMESTAMP.sub("", strip_colours(text)))
    text = "\n".join(_without_source(_SUMMARY_ID.sub("", text).splitlines()))
    lines = drop_frames(text).split("\n")
    errors = "\n".join(line for line in lines if not WARNING_LINES.trigger.search(encode(line)))
    # A warning is explained only where the text holds nothing else that a rule knows.
    return [(errors, errors), ("", errors), ("\n".join(lines), "")]
