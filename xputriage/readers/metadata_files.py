"""The small files that CI jobs write beside their reports, or in their place."""

import re

from xputriage.model.problems import Problem
from xputriage.projects.facts import VERSION_FILES, VERSION_KEYS
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import FolderVersion, TextBudget
from xputriage.util.files import decode
from xputriage.util.text import fit_on_line

# The compiler's and oneMKL's files hold the folder in which they are installed.
_VERSION_FOLDER = re.compile(r"[/\\](\d[\d.]*)[/\\]?$")


class VersionFormat:
    """A file that names the device or a version, such as `gpu.txt`."""

    def can_read(self, source: Source, head: str) -> bool:
        # Triton's model benchmarks have one file for all. Anyone else's `.env` is not ours to read.
        is_triton_env = source.file_name == ".env" and "\nE2E_SUITE=" in head
        return is_triton_env or source.file_name in VERSION_FILES

    def read(self, source: Source, budget: TextBudget) -> list[FolderVersion]:
        lines = decode(source.read_head(4096)).strip().split("\n")
        if source.file_name in VERSION_FILES:
            return [_parse_version(source, VERSION_FILES[source.file_name], lines[0])]
        versions = []
        for line in lines:
            key, _, value = line.partition("=")
            if key in VERSION_KEYS:
                versions.append(_parse_version(source, VERSION_KEYS[key], value))
        return versions


def _parse_version(source: Source, name: str, text: str) -> FolderVersion:
    value = fit_on_line(text, 200)
    folder = _VERSION_FOLDER.search(value)
    if folder:
        value = folder[1]
    elif value.lower() == "not installed":
        value = ""
    return FolderVersion(source.folder, name, value)


class MissingNoteFormat:
    """A file `NAME.missing`, which says why the results of `NAME` are not there."""

    def can_read(self, source: Source, head: str) -> bool:
        return source.extension == ".missing"

    def read(self, source: Source, budget: TextBudget) -> list[Problem]:
        reason = fit_on_line(decode(source.read_head(4096)), 500) or "It is marked as missing."
        return [Problem(source.name.removesuffix(".missing"), reason, kind="no-results")]
