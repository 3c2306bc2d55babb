"""The styles of skip list. Each turns the failures of each cause into the lines of one file."""

import json
import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from xputriage.known.formats.cases_block import case_line
from xputriage.known.formats.folding import fold
from xputriage.known.formats.pytest_skip import DESELECT, regex_line
from xputriage.known.formats.skip_dict import KEYWORD
from xputriage.model.results import Suite, split_node_id


class Listed(NamedTuple):
    suite: Suite
    id: str
    # Where its suite's pytest runs, relative to the project's root.
    folder: str


class Section(NamedTuple):
    comment: str
    tests: Sequence[Listed]


def _triton(sections: Sequence[Section]) -> Iterator[str]:
    for number, section in enumerate(sections):
        if number:
            yield ""
        yield section.comment
        yield from _folded(test.id for test in section.tests)


def _folded(test_ids: Iterable[str]) -> Iterator[str]:
    cases: dict[str, list[str]] = defaultdict(list)
    for test_id in sorted(set(test_ids)):
        test, bracket, parameters = test_id.partition("[")
        # The plugin cuts an id at its first bracket, even one in a folder's name.
        if bracket and "::" in test and parameters.endswith("]"):
            cases[test].append(parameters[:-1])
        else:
            cases[test_id] = []
    for test, texts in cases.items():
        if not texts:
            yield test
        for text, is_regex in fold(texts):
            yield regex_line(test, text) if is_regex else f"{test}[{text}]"


def _cases(sections: Sequence[Section]) -> Iterator[str]:
    # No blank lines: the first one ends the block for torch-xpu-ops' CI.
    yield "Cases:"
    for section in sections:
        yield section.comment
        yield from sorted({case_line(test.suite, test.id) for test in section.tests})


def _deselect(sections: Sequence[Section]) -> Iterator[str]:
    # pytest takes every line of an `@file` for an argument, so a comment is a prefix of no id.
    for section in sections:
        # Before Python 3.12 the file is read in the system's encoding.
        yield DESELECT + section.comment.encode("ascii", "replace").decode()
        yield from sorted({DESELECT + test.id for test in section.tests})


def _dictionary(sections: Sequence[Section]) -> Iterator[str]:
    folders = Counter(test.folder for section in sections for test in section.tests)
    folder = max(folders, key=folders.__getitem__, default="")
    files: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for number, section in enumerate(sections):
        for test in section.tests:
            # `-k` has no quoting, so a name ends at the first character that it cannot take.
            word = KEYWORD.match(split_node_id(test.id)[1])
            files[test.id.partition("::")[0]][number].add(word[0] if word else "")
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


STYLES: Mapping[str, Callable[[Sequence[Section]], Iterator[str]]] = {
    "triton": _triton,
    "cases": _cases,
    "dict": _dictionary,
    "deselect": _deselect,
}
