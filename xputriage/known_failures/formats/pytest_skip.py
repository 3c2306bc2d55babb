"""Triton's skip lists, as the pytest-skip plugin reads them, and files of `--deselect` options."""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from xputriage.known_failures.entries import Entry, KnownFailures, report_ignored_line
from xputriage.known_failures.formats.comments import Heading, Section
from xputriage.known_failures.formats.edits import Edits
from xputriage.known_failures.formats.folding import fold
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem

DESELECT = "--deselect="
_REGEX_START, _REGEX_END = '[r"', '"]@regexp'
_TEST = re.compile(
    r"(?:(?:(?!\.py::)[^\[#])*\.py::[^\[#\s]*[^\[#\s:]|(?:\w+::)*[^\W\d]\w*)(?:\[.*\])?|[^\s#]+\.py"
    # lit's ids, and GoogleTest's.
    r"|[\w.-]+ :: \S+|[A-Z][\w/]*\.[\w/]+"
)


class _NotAnEntryError(Exception):
    pass


def parse_skip_list(text: str, source: str, suite: str = "") -> KnownFailures:
    entries: list[Entry] = []
    ignored: list[Problem] = []
    heading = Heading()
    for number, raw in enumerate(text.split("\n"), 1):
        line, place = raw.strip(), f"{source}:{number}"
        if not line:
            heading.gap()
        elif line.removeprefix(DESELECT).startswith("#"):
            heading.comment(line.removeprefix(DESELECT))
        else:
            try:
                entries.append(_entry(line, place, suite, heading))
            except _NotAnEntryError as error:
                ignored.append(report_ignored_line(place, line, str(error)))
    return KnownFailures(tuple(entries), tuple(ignored))


def _entry(line: str, place: str, suite: str, heading: Heading) -> Entry:
    tie = heading.for_entry()
    if line.startswith(DESELECT) and (prefix := line.removeprefix(DESELECT)):
        return Entry(place, line, "prefix", name=prefix, **tie)
    test, pattern = line, None
    if line.endswith(_REGEX_END) and _REGEX_START in line[: -len(_REGEX_END)]:
        test, _, pattern = line.removesuffix(_REGEX_END).rpartition(_REGEX_START)
        _check_regex(pattern)
    # A `#` between a test's brackets is part of a parameter.
    before, *comment = re.split(r"\s#", test, maxsplit=1)
    is_closed = before.rstrip().endswith("]") and before.count("[") == before.count("]")
    if comment and (is_closed or "[" not in before):
        raise _NotAnEntryError("pytest-skip reads the comment as part of the name; move it up.")
    if not _TEST.fullmatch(test):
        raise _NotAnEntryError("write a pytest node id, a test's name or 'suite,classname,name'.")
    scope, name = NodeId.typed(test)
    return Entry(
        place,
        line,
        "test" if pattern is None else "regex",
        scope,
        name,
        pattern or "",
        suite,
        for_pytest_skip=True,
        **tie,
    )


def _check_regex(pattern: str) -> None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise _NotAnEntryError(f"its regex is not valid ({error}).") from error


def remove_lines(edits: Edits, entries: Sequence[Entry], gone: Collection[int]) -> None:
    edits.drop(entries[at].line for at in gone)
    kept = {entry.line for at, entry in enumerate(entries) if at not in gone}
    # pytest would take an empty line of an `@file` for the current folder.
    edits.tidy_headings(kept, lambda line: line if DESELECT in line else "", DESELECT)


def skip_list_lines(sections: Sequence[Section], sizes: Sequence[str]) -> Iterator[str]:
    yield from sizes
    for number, section in enumerate(sections):
        if number:
            yield ""
        yield section.comment
        yield from _folded(test.id for test in section.tests)


def _folded(test_ids: Iterable[NodeId]) -> Iterator[str]:
    cases: dict[str, list[str]] = defaultdict(list)
    for test in sorted(set(test_ids), key=str):
        # The plugin cuts an id at its first bracket, even one in a folder's name.
        if test.scope and "[" not in test.scope and test.parameters is not None:
            cases[str(test.strip_parameters())].append(test.parameters)
        else:
            cases[str(test)] = []
    for name, texts in cases.items():
        if not texts:
            yield name
        for text, is_regex in fold(texts):
            yield f"{name}{_REGEX_START}{text}{_REGEX_END}" if is_regex else f"{name}[{text}]"


def deselect_lines(sections: Sequence[Section], sizes: Sequence[str]) -> Iterator[str]:
    # pytest takes every line of an `@file` for an argument, so a comment is a prefix of no id.
    yield from (DESELECT + note for note in sizes)
    for section in sections:
        # Before Python 3.12 the file is read in the system's encoding.
        yield DESELECT + section.comment.encode("ascii", "replace").decode()
        yield from sorted({DESELECT + str(test.id) for test in section.tests})
