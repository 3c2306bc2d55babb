"""Splits a source file into its functions, classes and constants, and compares two versions.

It goes by layout, as formatters leave it. A parser would be too slow for a thousand commits, and
would refuse syntax that is newer than this Python.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

NATIVE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".cu", ".cuh", ".cl", ".td")
SOURCE_SUFFIXES = (".py", *NATIVE_SUFFIXES)

_PYTHON_NAME = re.compile(r"^([ \t]*)(?:async )?(def|class) (\w+)", re.MULTILINE)
_ASSIGNED_NAME = re.compile(r"(\w+) ?[:=]")
_MEMBER_INDENT = re.compile(r":[ \t]*(?:#.*)?\s*\n([ \t]+)\S")
# A comment, or a string that starts a line below a colon or at the top of the file.
_PYTHON_PROSE = re.compile(
    r"""(?:^|[ \t])\#[ \t].*|^\#.*|(?:\A|(?<=:\n))\s*r?(\"\"\"|''')(?s:.*?)\1""", re.MULTILINE
)
# Below a closing brace at the margin, or at code that starts there after an empty line.
_NATIVE_START = re.compile(r"\n(?:(?<=\n}\n)|(?<=\n};\n)|\n(?=[A-Za-z_/\[])(?!\w+:\n))")
_NATIVE_PROSE = re.compile(r"(?<!:)//.*|/\*(?s:.*?)(?:\*/|\Z)")
_NATIVE_PREAMBLE = re.compile(r"^(?:#.*|namespace.*|template ?<[^{;]*?>$)", re.MULTILINE)
# A type, a name that a macro defines, or a function.
_NATIVE_NAME = re.compile(
    r"\b(?:struct|class|def) (?:[A-Z_]+ )?(\w+)|\b[A-Z][A-Z_\d]+\(\s*(\w+)|\b(\w+)\("
)
_STRING = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\\n])*)\1""")
# What a format fills in, or a regular expression leaves open.
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[a-z]|\.[*+]|\\[dsw]")
_WORD = re.compile(r"\\[nt]|(\w+)")


class Definition(NamedTuple):
    """A function, a class without its methods, or any other statement outside a function."""

    # `function`, `Class.method`, `Class` or `CONSTANT`. Empty for a statement such as an import.
    name: str
    text: str


def find_definition(source: str, line: int) -> Definition | None:
    """Return the Python definition that holds a line. A nested function is part of its parent."""
    last_line = 0
    for definition in list_definitions(source):
        last_line += definition.text.count("\n") + 1
        if line <= last_line:
            return definition
    return None


@lru_cache(maxsize=64)
def list_definitions(source: str) -> list[Definition]:
    """Return the definitions of a Python file. Between them they have all of its lines in order."""
    return list(_parse_python(_split_python(source, "")))


def compare_versions(path: str, old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """Yield the name, old text and new text of what differs in more than comments and layout."""
    old_blocks, new_blocks = _split_file(path, old), _split_file(path, new)
    shared_blocks = set(old_blocks).intersection(new_blocks)
    before = _parse_blocks(path, [block for block in old_blocks if block not in shared_blocks])
    after = _parse_blocks(path, [block for block in new_blocks if block not in shared_blocks])
    for name in after | before:
        old_text, new_text = before.get(name, ""), after.get(name, "")
        if old_text != new_text and _squeeze(path, old_text) != _squeeze(path, new_text):
            yield name, old_text, new_text


def strip_prose(path: str, text: str) -> str:
    """Return source without its comments and docstrings."""
    if path.endswith(".py"):
        return _PYTHON_PROSE.sub("", text)
    return _NATIVE_PROSE.sub("", text)


def list_strings(code: str) -> set[str]:
    """Return the fixed parts of the string literals in code, as `join_words` spells them."""
    strings = [text for _, text in _STRING.findall(code)]
    return {join_words(part) for text in strings for part in _PLACEHOLDER.split(text)}


def join_words(text: str) -> str:
    """Return only the words, so that a text equals its literal and its regular expression."""
    return " ".join(filter(None, _WORD.findall(text)))


def _squeeze(path: str, text: str) -> list[str]:
    code = strip_prose(path, text)
    if path.endswith(".py"):
        # Indentation has a meaning.
        return [line.rstrip() for line in code.split("\n") if line.strip()]
    return ["".join(code.split())]


@lru_cache(maxsize=256)
def _split_file(path: str, source: str) -> list[str]:
    if path.endswith(".py"):
        return _split_python(source, "")
    return _NATIVE_START.split(source)


def _parse_blocks(path: str, blocks: Iterable[str]) -> dict[str, str]:
    """Return the text of each name. Overloads, and statements without a name, are joined."""
    definitions: Iterable[Definition] = map(_parse_native, blocks)
    if path.endswith(".py"):
        definitions = _parse_python(blocks)
    texts: dict[str, str] = {}
    for name, text in definitions:
        texts[name] = f"{texts.get(name, '')}{text}\n"
    return texts


def _split_python(source: str, indent: str) -> list[str]:
    """Split before each statement of this indentation, but not after a decorator or in a string."""
    blocks = []
    pending: list[str] = []
    is_in_string = False
    for piece in re.split(rf"\n(?={indent}[A-Za-z_@])", source):
        pending.append(piece)
        if (piece.count('"""') + piece.count("'''")) % 2:
            is_in_string = not is_in_string
        if not is_in_string and not piece.startswith("@", len(indent)):
            blocks.append("\n".join(pending))
            pending = []
    # What is left shows that the quotes were miscounted.
    return blocks + pending


def _parse_python(blocks: Iterable[str], owner: str = "") -> Iterator[Definition]:
    for block in blocks:
        header = None
        if block.lstrip().startswith(("def ", "async def ", "class ", "@")):
            header = _PYTHON_NAME.search(block)
        if header is None:
            yield from _parse_statement(block, owner)
            continue
        name = f"{owner}.{header[3]}".lstrip(".")
        body = _MEMBER_INDENT.search(block, header.end())
        if header[2] == "def" or body is None:
            yield Definition(name, block)
        else:
            yield Definition(name, block[: body.start(1) - 1])
            yield from _parse_python(_split_python(block[body.start(1) :], body[1]), name)


def _parse_statement(block: str, owner: str) -> Iterator[Definition]:
    body = _MEMBER_INDENT.search(block)
    if body and block.lstrip().startswith(("if ", "elif ", "else:", "try:", "except", "with ")):
        # Functions are often defined under a condition.
        yield Definition(owner, block[: body.start(1) - 1])
        yield from _parse_python(_split_python(block[body.start(1) :], body[1]), owner)
        return
    assigned = _ASSIGNED_NAME.match(block.lstrip())
    if assigned and not owner:
        yield Definition(assigned[1], block)
    else:
        yield Definition(owner, block)


def _parse_native(block: str) -> Definition:
    code = _NATIVE_PREAMBLE.sub("", _NATIVE_PROSE.sub("", block))
    name = _NATIVE_NAME.search(code.partition("{")[0].partition("=")[0])
    if name is None:
        return Definition("", block)
    return Definition(name[1] or name[2] or name[3], block)
