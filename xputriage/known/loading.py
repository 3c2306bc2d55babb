"""Reads known-failure files and folders, telling their formats by content."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.known.entries import KnownFailures
from xputriage.known.formats.cases_block import has_cases, parse_cases
from xputriage.known.formats.pytest_skip import parse_skip_list
from xputriage.known.formats.skip_dict import has_skip_dict, parse_skip_dict
from xputriage.known.formats.yaml_list import has_yaml, parse_yaml_list
from xputriage.model.problems import Problem
from xputriage.projects.conventions import suite_in_folder
from xputriage.support.files import read_text
from xputriage.support.text import strip_colours

_EXTENSIONS = (".txt", ".md", ".log", ".yaml", ".yml")
_REPORT_STARTS = ("<?xml", "<testsuite", "{", "PK\x03\x04")


def load_known(paths: Iterable[Path]) -> KnownFailures:
    return KnownFailures.merged(part for path in paths for part in _read(Path(path)))


def parse_known(text: str, path: Path) -> KnownFailures:
    source, extension = str(path), path.suffix.lower()
    # Files joined with `cat` have a byte-order mark at each seam.
    text = strip_colours(text.replace("\ufeff", ""))
    if text.lstrip().startswith(_REPORT_STARTS) or "\x00" in text:
        raise XputriageError(
            f"{path}: not a list of known failures. Give a Cases: block, a skip list or YAML; "
            "an earlier run goes to --baseline."
        )
    if extension in (".yaml", ".yml") or has_yaml(text):
        return parse_yaml_list(text, source)
    if extension == ".md" or (extension != ".py" and has_cases(text)):
        return parse_cases(text, source)
    if extension == ".py" or has_skip_dict(text):
        # torch-xpu-ops has two families of skip dictionaries, and both name a `test_ops_xpu.py`.
        return parse_skip_dict(text, source, suite_in_folder(path.resolve().parent.name))
    return parse_skip_list(text, source, suite=path.stem)


def _read(path: Path) -> Iterator[KnownFailures]:
    if not path.is_dir():
        yield parse_known(read_text(path), path)
        return
    try:
        children = sorted(child for child in path.iterdir() if not child.name.startswith("."))
    except OSError as error:
        raise XputriageError(
            f"{path}: cannot be read ({error.strerror}). Check its permissions."
        ) from error
    lists = [child for child in children if child.suffix.lower() in _EXTENSIONS and child.is_file()]
    folders = [child.name for child in children if child.is_dir()]
    # Each subfolder of Triton's is another platform, whose entries must not excuse this one's.
    if folders and not lists:
        raise XputriageError(
            f"{path}: holds no list, only folders. Give one of them: {', '.join(folders[:12])}."
        )
    if not lists:
        message = f"holds no list of known failures ({', '.join(_EXTENSIONS)})."
        yield KnownFailures(warnings=(Problem(str(path), message, "known"),))
    for file in lists:
        yield parse_known(read_text(file), file)
