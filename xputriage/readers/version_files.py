"""The device and versions that CI jobs write beside their reports."""

import re

from xputriage.projects.conventions import VERSION_FILES, VERSION_KEYS
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import FolderVersion, TextBudget
from xputriage.util.files import decode
from xputriage.util.text import fit_on_line

# The compiler's and oneMKL's files hold the folder in which they are installed.
_VERSION_FOLDER = re.compile(r"[/\\](\d[\d.]*)[/\\]?$")


def can_read(source: Source, head: str) -> bool:
    # Triton's model benchmarks have one file for all. Anyone else's `.env` is not ours to read.
    is_triton_env = source.file_name == ".env" and "\nE2E_SUITE=" in head
    return is_triton_env or source.file_name in VERSION_FILES


def read(source: Source, budget: TextBudget) -> list[FolderVersion]:
    text = decode(source.head(4096)).strip()
    if source.file_name in VERSION_FILES:
        return [_version(source, VERSION_FILES[source.file_name], text.partition("\n")[0])]
    lines = (line.partition("=") for line in text.split("\n"))
    return [_version(source, VERSION_KEYS[key], v) for key, _, v in lines if key in VERSION_KEYS]


def _version(source: Source, name: str, text: str) -> FolderVersion:
    value = fit_on_line(text, 200)
    if installed := _VERSION_FOLDER.search(value):
        value = installed[1]
    return FolderVersion(source.folder, name, "" if value.lower() == "not installed" else value)
