"""torch-xpu-ops' skip dictionaries. They are parsed, never run."""

import ast
import json
import posixpath
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import Heading, Section
from xputriage.known_failures.formats.edits import Edits, Position, Span
from xputriage.model.problems import Problem

# What pytest's `-k` takes as one word.
KEYWORD = re.compile(r"[\w:+\-.\[\]\\/]+")
_FILE = re.compile(r"[^\t\n]+\.py")
_ASSIGNMENT = re.compile(r"^skip_dict\b[^=\n]{0,200}=", re.MULTILINE)


def has_skip_dict(text: str) -> bool:
    return _ASSIGNMENT.search(text) is not None


def parse_skip_dict(text: str, source: str, suite: str = "") -> KnownFailures:
    constants, dictionary = _assignments(text, source)
    lines = text.split("\n")
    entries: list[Entry] = []
    ignored: list[Problem] = []
    for key, value in zip(dictionary.keys, dictionary.values, strict=True):
        file = _text_of(key, constants)
        if key is None or file is None or not _FILE.fullmatch(file) or not _is_list(value):
            line = (key or value).lineno
            why = "write 'folder/file.py' in quotes, then None or a tuple of strings."
            ignored.append(report_ignored_line(f"{source}:{line}", lines[line - 1], why))
            continue
        heading, read = Heading(), key.lineno
        for item in getattr(value, "elts", ()):
            _read_comments(heading, lines[read : item.lineno - 1])
            read, place, word = item.lineno, f"{source}:{item.lineno}", _text_of(item, constants)
            tie = heading.for_entry()
            if word is None or not KEYWORD.fullmatch(word):
                why = "it is not one word of a pytest -k expression."
                ignored.append(report_ignored_line(place, lines[item.lineno - 1], why))
                continue
            # `file.py::` is that project's way to skip a whole file.
            name = word.removesuffix("::") if word.endswith(".py::") else word
            entries.append(Entry(place, f"{file}: {word}", "keyword", file, name, "", suite, **tie))
    return KnownFailures(tuple(entries), tuple(ignored))


def remove_keywords(edits: Edits, entries: Sequence[Entry], gone: Collection[int]) -> None:
    """A key stays, with `()` if need be: the keys are the files that their CI runs."""
    constants, dictionary = _assignments(edits.text, "")
    going = {(entries[at].line, entries[at].text) for at in gone}
    for key, value in zip(dictionary.keys, dictionary.values, strict=True):
        items, file = getattr(value, "elts", ()), _text_of(key, constants)
        texts = [(item.lineno, f"{file}: {_text_of(item, constants)}") for item in items]
        places = {at for at, text in enumerate(texts) if text in going}
        if not places:
            continue
        spans = [_span(item, edits.lines) for item in items]
        edits.drop_items(spans, places, isinstance(value, ast.Tuple))
        if isinstance(value, ast.Set) and len(places) == len(items):
            start, (line, column) = _span(value, edits.lines)
            edits.put(start, "(")
            edits.put((line, column - 1), ")")
    kept = {entry.line for at, entry in enumerate(entries) if at not in gone}
    edits.tidy_headings(kept, lambda _: "")


def _span(node: ast.expr, lines: Sequence[str]) -> Span:
    def position(line: int, offset: int) -> Position:
        # `ast` counts UTF-8 bytes.
        return line, len(lines[line].encode()[:offset].decode())

    end = position(node.end_lineno or node.lineno, node.end_col_offset or 0)
    return Span(position(node.lineno, node.col_offset), end)


def _read_comments(heading: Heading, lines: list[str]) -> None:
    for line in map(str.strip, lines):
        if line.startswith("#"):
            heading.comment(line)
        elif not line:
            heading.gap()


def _is_list(value: ast.expr) -> bool:
    is_none = isinstance(value, ast.Constant) and value.value is None
    return is_none or isinstance(value, ast.Tuple | ast.List | ast.Set)


def _assignments(text: str, source: str) -> tuple[dict[str, str], ast.Dict]:
    """Return the file's string constants and its `skip_dict`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = f"{source}:{getattr(error, 'lineno', None) or 1}"
        cause = getattr(error, "msg", error)
        raise XputriageError(f"{place}: not valid Python ({cause}). Correct it.") from error
    constants: dict[str, str] = {}
    dictionary = None
    for name, value in _named_values(module):
        if name == "skip_dict":
            dictionary = value
        elif (constant := _text_of(value, constants)) is not None:
            constants[name] = constant
    if not isinstance(dictionary, ast.Dict):
        raise XputriageError(
            f"{source}: has no 'skip_dict = {{...}}'. The file is never run, so write it out."
        )
    return constants, dictionary


def _named_values(module: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value is not None:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if isinstance(target, ast.Name):
                yield target.id, statement.value


def _text_of(node: ast.expr | None, constants: dict[str, str]) -> str | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.Name):
        return constants.get(node.id)
    if isinstance(node, ast.FormattedValue):
        return _text_of(node.value, constants)
    if isinstance(node, ast.JoinedStr):
        parts = [_text_of(part, constants) for part in node.values]
        # The limit keeps constants that double one another from filling the memory.
        if None not in parts and sum(len(part or "") for part in parts) < 10_000:
            return "".join(part or "" for part in parts)
    return None


def dictionary_lines(sections: Sequence[Section], sizes: Sequence[str]) -> Iterator[str]:
    folders = Counter(test.folder for section in sections for test in section.tests)
    folder = max(folders, key=folders.__getitem__, default="")
    files: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for number, section in enumerate(sections):
        for test in section.tests:
            # `-k` has no quoting, so a name ends at the first character that it cannot take.
            word = KEYWORD.match(test.id.name)
            files[test.id.file][number].add(word[0] if word else "")
    yield from sizes
    yield "skip_dict = {"
    for file in sorted(files):
        yield f"    {_quoted(posixpath.relpath(f'/{file}', f'/{folder}'))}: ("
        for number, words in files[file].items():
            yield f"        {sections[number].comment}"
            yield from (f"        {_quoted(word)}," for word in sorted(words))
        yield "    ),"
    yield "}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
