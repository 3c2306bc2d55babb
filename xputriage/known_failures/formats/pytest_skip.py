"""Triton's skip lists, as the pytest-skip plugin reads them, and files of `--deselect` options.

A line is a node id, a test's name, or either with `[r"REGEX"]@regexp` for its parameters.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from xputriage.known_failures.entries import Entry, EntryKind, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import Heading, HeadingFields, ListSection
from xputriage.known_failures.formats.edits import Edits
from xputriage.known_failures.formats.folding import fold
from xputriage.model.ids import NodeId
from xputriage.util.regex import compile_lazily

DESELECT = "--deselect="
_REGEX_START = '[r"'
_REGEX_END = '"]@regexp'
_TEST = compile_lazily(
    # A node id or a name, with its parameters.
    r"(?:(?:(?!\.py::)[^\[#])*\.py::[^\[#\s]*[^\[#\s:]|(?:\w+::)*[^\W\d]\w*)(?:\[.*\])?"
    # A module.
    r"|[^\s#]+\.py"
    # lit's ids, and GoogleTest's.
    r"|[\w.-]+ :: \S+|[A-Z][\w/]*\.[\w/]+"
)


class _NotAnEntryError(Exception):
    """A line is ignored. The message says why."""


def parse_skip_list(text: str, source: str, suite: str = "") -> KnownFailures:
    """Parse a list of one entry a line. The plugin's entries are for `suite`."""
    entries, ignored = [], []
    heading = Heading()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        place = f"{source}:{number}"
        if not line:
            heading.read_blank_line()
        elif line.removeprefix(DESELECT).startswith("#"):
            heading.read_comment(line.removeprefix(DESELECT))
        else:
            try:
                entries.append(_parse_line(line, place, suite, heading.start_entry()))
            except _NotAnEntryError as error:
                ignored.append(report_ignored_line(place, line, str(error)))
    return KnownFailures(tuple(entries), tuple(ignored))


def _parse_line(line: str, source: str, suite: str, fields: HeadingFields) -> Entry:
    if line.startswith(DESELECT) and line != DESELECT:
        return Entry(source, line, "prefix", name=line.removeprefix(DESELECT), **fields)
    kind: EntryKind = "test"
    test = line
    regex = ""
    if line.endswith(_REGEX_END) and _REGEX_START in line.removesuffix(_REGEX_END):
        kind = "regex"
        test, _, regex = line.removesuffix(_REGEX_END).rpartition(_REGEX_START)
        _check_regex(regex)
    if _has_trailing_comment(test):
        raise _NotAnEntryError("pytest-skip reads the comment as part of the name; move it up.")
    if not _TEST.fullmatch(test):
        raise _NotAnEntryError("write a pytest node id, a test's name or 'suite,classname,name'.")
    scope, name = NodeId.parse_typed(test)
    return Entry(source, line, kind, scope, name, regex, suite, for_pytest_skip=True, **fields)


def _has_trailing_comment(test: str) -> bool:
    before, *comment = re.split(r"\s#", test, maxsplit=1)
    if not comment:
        return False
    # A `#` between a test's brackets is part of a parameter.
    are_brackets_closed = before.rstrip().endswith("]") and before.count("[") == before.count("]")
    return "[" not in before or are_brackets_closed


def _check_regex(regex: str) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(regex)
    except (re.error, RecursionError, OverflowError) as error:
        raise _NotAnEntryError(f"its regex is not valid ({error}).") from error


def format_skip_list(sections: Sequence[ListSection], size_notes: Sequence[str]) -> Iterator[str]:
    """Yield the lines of a list for pytest-skip."""
    yield from size_notes
    for index, section in enumerate(sections):
        if index > 0:
            yield ""
        yield section.comment
        yield from _format_tests(test.id for test in section.tests)


def _format_tests(tests: Iterable[NodeId]) -> Iterator[str]:
    """Yield lines for the tests, with the cases of each function folded into a few regexes."""
    parameters: dict[str, list[str]] = defaultdict(list)
    for test in sorted(set(tests), key=str):
        # The plugin cuts an id at its first bracket, even one in a folder's name.
        if test.scope and "[" not in test.scope and test.parameters is not None:
            parameters[str(test.strip_parameters())].append(test.parameters)
        else:
            parameters[str(test)] = []
    for function, texts in parameters.items():
        if not texts:
            yield function
        for text, is_regex in fold(texts):
            if is_regex:
                yield f"{function}{_REGEX_START}{text}{_REGEX_END}"
            else:
                yield f"{function}[{text}]"


def format_deselect_file(
    sections: Sequence[ListSection], size_notes: Sequence[str]
) -> Iterator[str]:
    """Yield the lines of a file for `pytest @FILE`."""
    # pytest takes every line for an argument, so a comment is a `--deselect` that matches no id.
    for note in size_notes:
        yield DESELECT + note
    for section in sections:
        # Before Python 3.12 the file is read in the system's encoding.
        yield DESELECT + section.comment.encode("ascii", "replace").decode()
        yield from sorted({DESELECT + str(test.id) for test in section.tests})


def remove_lines(edits: Edits, entries: Sequence[Entry], removed: Collection[int]) -> None:
    """Remove the entries' lines."""
    edits.remove_lines(entries[index].line for index in removed)
    edits.tidy_headings(entries, removed, _make_separator, comment_prefix=DESELECT)


def _make_separator(line: str) -> str:
    # pytest would take an empty line of an `@FILE` for the current folder.
    if DESELECT in line:
        return line
    return ""
