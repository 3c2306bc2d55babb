"""Finds a node id at the start of a log line. Parameters may hold anything, brackets too."""

import re
from collections.abc import Container
from itertools import islice

from xputriage.inputs.readings import Key

_TEST = re.compile(r"((?:[^\s\[\]:]|:(?=[\\/])| (?=[^\s-])){0,400}?\.\w{1,4}|)((?:::\w+)+)")
_MODULE = re.compile(r"((?:[^\s\[\]:]|:(?=[\\/])| (?=[^\s-])){1,400}?\.py)(?=$| - |\s*$)")
_BRACKET = re.compile(r"[\[\]]")
_SUMMARY_END = re.compile(r"\](?: - |$)")
# xdist adds the name of a test's group to its id.
_GROUP = re.compile(r"@[\w.-]+")


def split_test(text: str, titles: Container[str] | None = None) -> tuple[Key, str] | None:
    """Return the test and the rest of the line.

    `titles` marks a summary line, whose rest starts with ` - `; they settle an ambiguous end.
    """
    found = _TEST.match(text) if "::" in text[:1000] else None
    if not found:
        return None
    *classes, name = found[2].split("::")[1:]
    end = found.end()
    if text.startswith("[", end):
        head = ".".join([*classes, name])
        titled = (
            each.start() + 1
            for each in islice(_SUMMARY_END.finditer(text, end), 20 if titles else 0)
            if titles and head + text[end : each.start() + 1] in titles
        )
        end = next(titled, 0) or _parameters_end(text, end, summary=titles is not None)
    if group := _GROUP.match(text, end):
        end = group.end()
    scope = "::".join(filter(None, [found[1].replace("\\", "/"), *classes]))
    return (scope, name + text[found.end() : end]), text[end:]


def split_module(text: str) -> tuple[Key, str] | None:
    found = _MODULE.match(text)
    return ((found[1].replace("\\", "/"), ""), text[found.end() :]) if found else None


def _parameters_end(text: str, start: int, summary: bool) -> int:
    depth, fallback, length = 0, 0, len(text.rstrip())
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        end = bracket.end()
        separated = text.startswith(" ", end) and text.startswith(" - ", end) == summary
        if bracket[0] == "]" and (end == length or separated or text.startswith("@", end)):
            if depth <= 0:
                return end
            fallback = fallback or end
    return fallback or text.rfind("]") + 1 or length


def title_of(key: Key) -> str:
    """Return how pytest heads the test's section: `Class.test[1]`."""
    classes = [part for part in key[0].split("::") if part and "." not in part]
    return ".".join([*classes, key[1]])
