"""Finds a node id at the start of a log line. Parameters may hold anything, brackets too."""

from collections.abc import Container
from functools import lru_cache
from itertools import islice

from xputriage.model.ids import NodeId
from xputriage.util.regex import compile_lazily

# A path may have a drive's colon, and a space that does not start ` - `.
_PATH_CHARACTER = r"(?:[^\s\[\]:]|:(?=[\\/])| (?=[^\s-]))"
_PATH = compile_lazily(rf"{_PATH_CHARACTER}{{0,400}}\.\w{{1,4}}|")
# `::TestOps::test_dim_-1`. PyTorch puts values into a test's name, and a doctest's has dots.
_NAMES = compile_lazily(r"(?P<classes>::(?:\w+::)*)(?P<name>\w[^\s\[:@]*)")
# tests/test_a.py - ImportError
_MODULE = compile_lazily(rf"({_PATH_CHARACTER}{{1,400}}?\.py)(?= - |\s*$)")
_BRACKET = compile_lazily(r"[\[\]]")
_END_IN_SUMMARY = compile_lazily(r" - |$")
# `test_a[1]@gpu`. xdist adds a test's group to its id, and pytest 9 then closes the bracket again.
_GROUP = compile_lazily(r"@[\w.-]+\]?")
_NAME_AND_GROUP = compile_lazily(rf"([^\[]*|.*\]){_GROUP.pattern}")
_MAX_PATH = 400


def split_test(text: str, titles: Container[str] | None = None) -> tuple[NodeId, str] | None:
    """Return the test at the start of the text, and the rest of the text.

    Give `titles` for a summary line, where ` - ` follows the id. They are the titles of the
    failures' sections, and settle where an ambiguous id ends.
    """
    if "::" not in text:
        return None
    word = text.partition(" ")[0]
    scope, _, name = word.rpartition("::")
    # A log has hundreds of thousands of plain names in a few scopes, so the scopes are cached.
    if name.isidentifier() and not titles:
        scope = _parse_scope(scope[:_MAX_PATH])
        if scope:
            return NodeId(scope, name), text[len(word) :]
    return _split_any_test(text, titles)


def split_test_or_module(text: str, titles: Container[str] = ()) -> tuple[NodeId, str] | None:
    """As `split_test` for a summary line, which may also name a file that was not collected."""
    test_and_rest = split_test(text, titles)
    if test_and_rest:
        return test_and_rest
    module = _MODULE.match(text)
    if not module:
        return None
    return NodeId(module[1].replace("\\", "/")), text[module.end() :]


def strip_xdist_group(name: str) -> str:
    """Remove the `@group` that `--dist loadgroup` adds to a test's name."""
    match = "@" in name[-200:] and _NAME_AND_GROUP.fullmatch(name)
    if not match:
        return name
    return match[1]


def format_title(test: NodeId) -> str:
    """Return the title that pytest gives the test's section: `Class.test[1]`."""
    return ".".join([*test.classes, test.name])


@lru_cache(maxsize=1024)
def _parse_scope(text: str) -> str:
    """Return the scope if the whole text is one."""
    if len(text) < _MAX_PATH:
        test, rest = _split_any_test(f"{text}::name", None) or (NodeId(""), "")
        if test.name == "name" and not rest:
            return test.scope
    return ""


def _split_any_test(text: str, titles: Container[str] | None) -> tuple[NodeId, str] | None:
    path_end = text.find("::", 0, _MAX_PATH)
    names = path_end >= 0 and _NAMES.match(text, path_end)
    if not names:
        return None
    scope = _join_scope(text[:path_end], names["classes"])
    if scope is None:
        return None
    start, end = names.span("name")
    end_by_title = titles and _find_end_by_title(text, scope, start, titles)
    if end_by_title:
        end = end_by_title
    elif text.startswith("[", end):
        end = _find_end_of_parameters(text, end, in_summary=titles is not None)
    test = NodeId(scope, text[start:end])
    group = _GROUP.match(text, end)
    if group:
        end = group.end()
    return test, text[end:]


@lru_cache(maxsize=1024)
def _join_scope(path: str, classes: str) -> str | None:
    if not _PATH.fullmatch(path):
        return None
    return (path.replace("\\", "/") + classes.removesuffix("::")).removeprefix("::")


def _find_end_by_title(text: str, scope: str, start: int, titles: Container[str]) -> int | None:
    classes = format_title(NodeId(scope))
    for end in islice(_END_IN_SUMMARY.finditer(text, start), 20):
        if classes + text[start : end.start()] in titles:
            return end.start()
    return None


def _find_end_of_parameters(text: str, start: int, in_summary: bool) -> int:
    """Find the `]` that ends an id: one that balances the brackets, or else the first that may."""
    length = len(text.rstrip())
    depth = fallback = 0
    for bracket in _BRACKET.finditer(text, start):
        if bracket[0] == "[":
            depth += 1
            continue
        depth -= 1
        end = bracket.end()
        has_separator = text.startswith(" ", end) and text.startswith(" - ", end) == in_summary
        if end == length or has_separator or text.startswith("@", end):
            if depth <= 0:
                return end
            fallback = fallback or end
    return fallback or text.rfind("]") + 1 or length
