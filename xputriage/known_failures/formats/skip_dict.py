"""torch-xpu-ops' skip dictionaries: `skip_dict = {"file.py": ("keyword", ...)}`.

Each keyword becomes a `-k "not keyword"` for its file. The files are parsed, and never run.
"""

import ast
import json
import posixpath
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import Heading, ListSection
from xputriage.known_failures.formats.edits import Edits, TextPosition, TextSpan

# What pytest's `-k` takes as one word.
KEYWORD = re.compile(r"[\w:+\-.\[\]\\/]+")
_FILE = re.compile(r"[^\t\n]+\.py")
_ASSIGNMENT = re.compile(r"^skip_dict\b[^=\n]{0,200}=", re.MULTILINE)
# It keeps constants that double one another from filling the memory.
_LONGEST_STRING = 10_000


def is_skip_dict(text: str) -> bool:
    """Whether a file assigns to `skip_dict`."""
    return _ASSIGNMENT.search(text) is not None


def parse_skip_dict(text: str, source: str, suite: str = "") -> KnownFailures:
    """Return an entry for each keyword, for the tests of `suite`."""
    constants, dictionary = _parse_module(text, source)
    lines = text.split("\n")
    entries, ignored = [], []

    def ignore(node: ast.expr, why: str) -> None:
        ignored.append(report_ignored_line(f"{source}:{node.lineno}", lines[node.lineno - 1], why))

    for key, value in zip(dictionary.keys, dictionary.values, strict=True):
        file = _evaluate_string(key, constants)
        items = _get_items(value)
        if key is None or file is None or not _FILE.fullmatch(file) or items is None:
            why = "write 'folder/file.py' in quotes, then None or a tuple of strings."
            ignore(key or value, why)
            continue
        heading = Heading()
        previous_line = key.lineno
        for item in items:
            _read_comments(heading, lines[previous_line : item.lineno - 1])
            previous_line = item.lineno
            fields = heading.start_entry()
            word = _evaluate_string(item, constants)
            if word is None or not KEYWORD.fullmatch(word):
                ignore(item, "it is not one word of a pytest -k expression.")
                continue
            name = word
            # `file.py::` is that project's way to skip a whole file.
            if word.endswith(".py::"):
                name = word.removesuffix("::")
            place = f"{source}:{item.lineno}"
            entry = Entry(place, f"{file}: {word}", "keyword", file, name, suite=suite, **fields)
            entries.append(entry)
    return KnownFailures(tuple(entries), tuple(ignored))


def _read_comments(heading: Heading, lines: Sequence[str]) -> None:
    for line in map(str.strip, lines):
        if line.startswith("#"):
            heading.read_comment(line)
        elif not line:
            heading.read_blank_line()


def _get_items(value: ast.expr) -> list[ast.expr] | None:
    """Return the items of a key's value, or None if it is neither a collection nor `None`."""
    if isinstance(value, ast.Tuple | ast.List | ast.Set):
        return value.elts
    if isinstance(value, ast.Constant) and value.value is None:
        return []
    return None


def _parse_module(text: str, source: str) -> tuple[dict[str, str], ast.Dict]:
    """Return the file's string constants and its `skip_dict`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        why = getattr(error, "msg", error)
        raise XputriageError(f"{source}:{line}: not valid Python ({why}). Correct it.") from error
    constants: dict[str, str] = {}
    dictionary = None
    for name, value in _list_assignments(module):
        if name == "skip_dict":
            dictionary = value
            continue
        constant = _evaluate_string(value, constants)
        if constant is not None:
            constants[name] = constant
    if not isinstance(dictionary, ast.Dict):
        raise XputriageError(
            f"{source}: has no 'skip_dict = {{...}}'. The file is never run, so write it out."
        )
    return constants, dictionary


def _list_assignments(module: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    for statement in module.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name), *_], value=value):
                yield name, value
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                yield name, value


def _evaluate_string(node: ast.expr | None, constants: Mapping[str, str]) -> str | None:
    """Return the value of a literal, a constant, or an f-string of those."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.Name):
        return constants.get(node.id)
    if isinstance(node, ast.FormattedValue):
        return _evaluate_string(node.value, constants)
    if not isinstance(node, ast.JoinedStr):
        return None
    text = ""
    for value in node.values:
        part = _evaluate_string(value, constants)
        if part is None or len(text) + len(part) >= _LONGEST_STRING:
            return None
        text += part
    return text


def format_skip_dict(sections: Sequence[ListSection], size_notes: Sequence[str]) -> Iterator[str]:
    """Yield the lines of a Python file. Its paths start at the folder of most of its tests."""
    folders = Counter[str]()
    # By file, and then by the section's index.
    keywords: dict[str, dict[int, set[str]]] = defaultdict(dict)
    for index, section in enumerate(sections):
        for test in section.tests:
            folders[test.folder] += 1
            keywords[test.id.file].setdefault(index, set()).add(_make_keyword(test.id.name))
    folder = max(folders, key=folders.__getitem__, default="")

    yield from size_notes
    yield "skip_dict = {"
    for file in sorted(keywords):
        path = posixpath.relpath(f"/{file}", f"/{folder}")
        yield f"    {_quote(path)}: ("
        for index, words in keywords[file].items():
            yield f"        {sections[index].comment}"
            for word in sorted(words):
                yield f"        {_quote(word)},"
        yield "    ),"
    yield "}"


def _make_keyword(name: str) -> str:
    # `-k` has no quoting, so a name ends at the first character that it cannot take.
    match = KEYWORD.match(name)
    if match is None:
        return ""
    return match[0]


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def remove_keywords(edits: Edits, entries: Sequence[Entry], removed: Collection[int]) -> None:
    """Remove the entries' keywords. A key stays, since the keys are the files that CI runs."""
    constants, dictionary = _parse_module(edits.text, "")
    unwanted = {(entries[index].line, entries[index].text) for index in removed}
    for key, value in zip(dictionary.keys, dictionary.values, strict=True):
        file = _evaluate_string(key, constants)
        items = _get_items(value) or []
        indexes = {
            index
            for index, item in enumerate(items)
            if (item.lineno, f"{file}: {_evaluate_string(item, constants)}") in unwanted
        }
        if not indexes:
            continue
        spans = [_get_span(item, edits.lines) for item in items]
        edits.remove_items(spans, indexes, is_tuple=isinstance(value, ast.Tuple))
        # `{}` would be a dictionary.
        if isinstance(value, ast.Set) and len(indexes) == len(items):
            start, end = _get_span(value, edits.lines)
            edits.replace_character(start, "(")
            edits.replace_character(TextPosition(end.line, end.column - 1), ")")
    edits.tidy_headings(entries, removed, make_separator=lambda _: "")


def _get_span(node: ast.expr, lines: Sequence[str]) -> TextSpan:
    def make_position(line: int, offset: int) -> TextPosition:
        # `ast` counts UTF-8 bytes.
        return TextPosition(line, len(lines[line].encode()[:offset].decode()))

    return TextSpan(
        make_position(node.lineno, node.col_offset),
        make_position(node.end_lineno or node.lineno, node.end_col_offset or 0),
    )
