"""Reads known-failure files and folders, telling their formats by content."""

import os
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import KnownFailures
from xputriage.known_failures.formats.accuracy_table import has_table, holds_results, parse_table
from xputriage.known_failures.formats.cases_block import has_cases, parse_cases
from xputriage.known_failures.formats.comments import read_sizes
from xputriage.known_failures.formats.pytest_skip import parse_skip_list
from xputriage.known_failures.formats.skip_dict import has_skip_dict, parse_skip_dict
from xputriage.known_failures.formats.yaml_list import has_yaml, parse_yaml_list
from xputriage.model.problems import Problem
from xputriage.projects.conventions import find_suite_in_folder
from xputriage.util.files import read_text
from xputriage.util.text import strip_colours

_EXTENSIONS = (".txt", ".md", ".log", ".yaml", ".yml")
_CONSOLE = re.compile(
    r"= (?:test session starts|short test summary info) =|\d+ failed.* in \d.*s\b"
)
_OWN_REPORT = re.compile(r"<!-- xputriage comment |## \W+ (?:Pass|Fail|Incomplete): ")
_REPORT_STARTS = ("<?xml", "<testsuite", "{", "PK\x03\x04")


def load_known(paths: Iterable[Path], own: Iterable[str] = ()) -> KnownFailures:
    """A folder never supplies the run's `own` files, nor any other console log."""
    real = set(map(os.path.realpath, own))
    return KnownFailures.merge(part for path in paths for part in _read(Path(path), real))


def list_files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        yield from filter(_is_list, _children(path)) if path.is_dir() else [path]


def plain(text: str) -> str:
    # Files joined with `cat` have a byte-order mark at each seam.
    return strip_colours(text.replace("\ufeff", ""))


def format_of(text: str, path: Path) -> str:
    extension = path.suffix.lower()
    if text.lstrip().startswith(_REPORT_STARTS) or "\x00" in text:
        raise XputriageError(
            f"{path}: not a list of known failures. Give a Cases: block, a skip list or YAML; "
            "an earlier run goes to --baseline."
        )
    if extension in (".csv", ".tsv") and has_table(text):
        return "table"
    if extension in (".yaml", ".yml") or has_yaml(text):
        return "yaml"
    if extension == ".md" or (extension != ".py" and has_cases(text)):
        return "cases"
    return "dict" if extension == ".py" or has_skip_dict(text) else "lines"


def parse_known(text: str, path: Path) -> KnownFailures:
    text = plain(text)
    return replace(_parse_entries(text, path), sizes=read_sizes(text, str(path)))


def _parse_entries(text: str, path: Path) -> KnownFailures:
    source, form = str(path), format_of(text, path)
    if form == "table":
        return parse_table(text, path)
    if form == "yaml":
        return parse_yaml_list(text, source)
    if form == "cases":
        return parse_cases(text, source)
    if form == "dict":
        # torch-xpu-ops has two families of skip dictionaries, and both name a `test_ops_xpu.py`.
        return parse_skip_dict(text, source, find_suite_in_folder(path.resolve().parent.name))
    return parse_skip_list(text, source, suite=path.stem)


def _children(folder: Path) -> list[Path]:
    try:
        return sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be read ({error.strerror}). Check its permissions."
        ) from error


def _is_list(path: Path) -> bool:
    if path.suffix.lower() == ".csv" and path.is_file():
        return has_table(text := read_text(path)) and not holds_results(text)
    return path.suffix.lower() in _EXTENSIONS and path.is_file()


def _holds_results(file: Path, text: str) -> bool:
    if _OWN_REPORT.match(text):
        return True
    is_plain = file.suffix.lower() in (".log", ".txt") and "Cases:" not in text
    lines = (line[:300] for line in strip_colours(text).split("\n") if not line.startswith("#"))
    return is_plain and any(map(_CONSOLE.search, lines))


def _read(path: Path, own: Set[str]) -> Iterator[KnownFailures]:
    for found in lists_in(path, own):
        if isinstance(found, Problem):
            yield KnownFailures(warnings=(found,))
        else:
            yield parse_known(read_text(found), found)


def lists_in(path: Path, own: Set[str] = frozenset()) -> Iterator[Path | Problem]:
    """Yield a file itself, or a folder's lists and the warnings about that folder."""
    if not path.is_dir():
        yield path
        return
    lists = list(list_files([path]))
    folders = [child.name for child in _children(path) if child.is_dir()]
    # Each subfolder of Triton's is another platform, whose entries must not excuse this one's.
    if folders and not lists:
        raise XputriageError(
            f"{path}: holds no list, only folders. Give one of them: {', '.join(folders[:12])}."
        )
    if not lists:
        message = f"holds no list of known failures ({', '.join(_EXTENSIONS)})."
        yield Problem(str(path), message, "known")
    for file in lists:
        if os.path.realpath(file) in own or _holds_results(file, read_text(file)):
            message = "Passed over: it holds a run's results. To use it as a list, name the file."
            yield Problem(str(file), message, "known", "passed-over")
        else:
            yield file
