"""Reads known-failure files and folders, telling their formats by content."""

import os
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from pathlib import Path
from typing import Literal

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import KnownFailures
from xputriage.known_failures.formats.accuracy_table import is_results_table, is_table, parse_table
from xputriage.known_failures.formats.cases_block import is_cases_list, parse_cases
from xputriage.known_failures.formats.comments import parse_size_notes
from xputriage.known_failures.formats.pytest_skip import parse_skip_list
from xputriage.known_failures.formats.skip_dict import is_skip_dict, parse_skip_dict
from xputriage.known_failures.formats.yaml_list import is_yaml_list, parse_yaml_list
from xputriage.model.problems import Problem
from xputriage.projects.conventions import find_suite_in_folder
from xputriage.util.files import read_text
from xputriage.util.text import strip_colours

ListFormat = Literal["table", "yaml", "cases", "dict", "lines"]

_EXTENSIONS = (".txt", ".md", ".log", ".yaml", ".yml")
_PYTEST_CONSOLE = re.compile(
    r"= (?:test session starts|short test summary info) =|\d+ failed.* in \d.*s\b"
)
_OUR_MARKDOWN = re.compile(r"<!-- xputriage comment |## \W+ (?:Pass|Fail|Incomplete): ")
# XML, JSON and a zip archive.
_REPORT_STARTS = ("<?xml", "<testsuite", "{", "PK\x03\x04")


def load_known(paths: Iterable[Path], own: Iterable[str] = ()) -> KnownFailures:
    """Read lists and folders of lists. A folder never supplies the run's `own` files."""
    run_files = set(map(os.path.realpath, own))
    parts = []
    for path in paths:
        files, warnings = find_lists(Path(path), run_files)
        parts.append(KnownFailures(warnings=tuple(warnings)))
        parts += [parse_known(read_text(file), file) for file in files]
    return KnownFailures.merge(parts)


def parse_known(text: str, path: Path) -> KnownFailures:
    """Parse a list in any format. Its path can name its suite or its benchmark."""
    text = clean_text(text)
    source = str(path)
    match detect_format(text, path):
        case "table":
            known = parse_table(text, path)
        case "yaml":
            known = parse_yaml_list(text, source)
        case "cases":
            known = parse_cases(text, source)
        case "dict":
            # torch-xpu-ops has two families of dictionaries, and both name a `test_ops_xpu.py`.
            suite = find_suite_in_folder(path.resolve().parent.name)
            known = parse_skip_dict(text, source, suite)
        case "lines":
            known = parse_skip_list(text, source, suite=path.stem)
    return replace(known, sizes=parse_size_notes(text, source))


def clean_text(text: str) -> str:
    """Remove colours, and the byte-order marks that `cat` leaves between joined files."""
    return strip_colours(text.replace("\ufeff", ""))


def detect_format(text: str, path: Path) -> ListFormat:
    """Return a list's format. Raise an error for a file that is plainly no list."""
    if text.lstrip().startswith(_REPORT_STARTS) or "\x00" in text:
        raise XputriageError(
            f"{path}: not a list of known failures. Give a Cases: block, a skip list or YAML; "
            "an earlier run goes to --baseline."
        )
    extension = path.suffix.lower()
    if extension in (".csv", ".tsv") and is_table(text):
        return "table"
    if extension in (".yaml", ".yml") or is_yaml_list(text):
        return "yaml"
    if extension == ".py":
        return "dict"
    if extension == ".md" or is_cases_list(text):
        return "cases"
    if is_skip_dict(text):
        return "dict"
    return "lines"


def find_lists(path: Path, run_files: Set[str] = frozenset()) -> tuple[list[Path], list[Problem]]:
    """Return a file itself, or a folder's lists and the warnings about that folder.

    A folder's console logs and reports are left out, as are the real paths in `run_files`.
    """
    if not path.is_dir():
        return [path], []
    candidates = list(list_files([path]))
    if not candidates:
        folders = [child.name for child in _list_children(path) if child.is_dir()]
        # Each subfolder of Triton's is another platform, whose entries must not excuse this one's.
        if folders:
            names = ", ".join(folders[:12])
            raise XputriageError(f"{path}: holds no list, only folders. Give one of them: {names}.")
        message = f"holds no list of known failures ({', '.join(_EXTENSIONS)})."
        return [], [Problem(str(path), message, "known")]

    files, warnings = [], []
    for file in candidates:
        if os.path.realpath(file) in run_files or _is_run_output(file):
            message = "Skipped: it holds a run's results. To use it as a list, name the file."
            warnings.append(Problem(str(file), message, "known", "passed-over"))
        else:
            files.append(file)
    return files, warnings


def list_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield each named file, and those files of each folder that could be lists."""
    for path in paths:
        if path.is_dir():
            yield from filter(_could_be_list, _list_children(path))
        else:
            yield path


def _list_children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be read ({error.strerror}). Check its permissions."
        ) from error


def _could_be_list(path: Path) -> bool:
    extension = path.suffix.lower()
    if extension == ".csv" and path.is_file():
        text = read_text(path)
        return is_table(text) and not is_results_table(text)
    return extension in _EXTENSIONS and path.is_file()


def _is_run_output(file: Path) -> bool:
    text = read_text(file)
    if _OUR_MARKDOWN.match(text):
        return True
    if file.suffix.lower() not in (".log", ".txt") or "Cases:" in text:
        return False
    lines = strip_colours(text).split("\n")
    return any(_PYTEST_CONSOLE.search(line[:300]) for line in lines if not line.startswith("#"))
