"""Finds a node id at the start of a log line. Parameters may hold anything, brackets too."""

import re
from collections.abc import Container
from functools import lru_cache
from itertools import islice

from xputriage.model.ids import NodeId

_PATH_PART = r"(?:[^\s\[\]:]|:(?=[\\/])| (?=[^\s-]))"
_PATH = re.compile(rf"{_PATH_PART}{{0,400}}\.\w{{1,4}}|")
# PyTorch puts values such as `-1` into a test's name, and a doctest's name has dots.
_NAMES = re.compile(r"(::(?:\w+::)*)(\w[^\s\[:@]*)")
_MODULE = re.compile(rf"({_PATH_PART}{{1,400}}?\.py)(?= - |\s*$)")
_BRACKET = re.compile(r"[\[\]]")
_SUMMARY_END = re.compile(r" - |$")
# xdist adds the name of a test's group to its id, and pytest 9 then closes the bracket again.
_GROUP = re.compile(r"@[\w.-]+\]?")
_GROUPED = re.compile(rf"([^\[]*|.*\]){_GROUP.pattern}")
_LONGEST_PATH = 400


def split_test(text: str, titles: Container[str] | None = None) -> tuple[NodeId, str] | None:
    """Return the test and the rest of the line.

    `titles` marks a summary line, whose rest starts with ` - `; they settle an ambiguous end.
    """
    if "::" not in text:
        return None
    word = text.partition(" ")[0]
    before, _, name = word.rpartition("::")
    # A log has hundreds of thousands of plain names, in a few scopes.
    if name.isidentifier() and not titles and (scope := _whole_scope(before[:_LONGEST_PATH])):
        return NodeId(scope, name), text[len(word) :]
    return _split(text, titles)


@lru_cache(maxsize=1024)
def _whole_scope(text: str) -> str:
    found = _split(f"{text}::name", None) if len(text) < _LONGEST_PATH else None
    return found[0].scope if found and found[0].name == "name" and not found[1] else ""


def _split(text: str, titles: Container[str] | None) -> tuple[NodeId, str] | None:
    start = text.find("::", 0, _LONGEST_PATH)
    found = _NAMES.match(text, start) if start >= 0 else None
    if not found or (scope := _scope(text[:start], found[1])) is None:
        return None
    start, end = found.span(2)
    if titles and (titled := _titled_end(text, scope, start, titles)):
        end = titled
    elif text.startswith("[", end):
        end = _parameters_end(text, end, summary=titles is not None)
    group = _GROUP.match(text, end)
    return NodeId(scope, text[start:end]), text[group.end() if group else end :]


def split_module(text: str) -> tuple[NodeId, str] | None:
    found = _MODULE.match(text)
    return (NodeId(found[1].replace("\\", "/"), ""), text[found.end() :]) if found else None


def without_group(name: str) -> str:
    """pytest does not take back the `@group` that `--dist loadgroup` adds to a name."""
    grouped = _GROUPED.fullmatch(name) if "@" in name[-200:] else None
    return grouped[1] if grouped else name


def title_of(key: NodeId) -> str:
    """Return how pytest heads the test's section: `Class.test[1]`."""
    return ".".join([*key.classes, key.name])


@lru_cache(maxsize=1024)
def _scope(path: str, classes: str) -> str | None:
    scope = path.replace("\\", "/") + classes.removesuffix("::")
    return scope.removeprefix("::") if _PATH.fullmatch(path) else None


def _titled_end(text: str, scope: str, start: int, titles: Container[str]) -> int:
    classes = title_of(NodeId(scope))
    ends = (found.start() for found in islice(_SUMMARY_END.finditer(text, start), 20))
    return next((end for end in ends if classes + text[start:end] in titles), 0)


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
