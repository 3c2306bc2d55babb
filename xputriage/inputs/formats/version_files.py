"""The device and versions that CI jobs write beside their reports."""

import re

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats.interface import Version
from xputriage.inputs.keeper import Keeper
from xputriage.projects.facts import VERSION_FILES
from xputriage.support.files import decode
from xputriage.support.text import one_line

# The compiler's and oneMKL's files hold the folder in which they are installed.
_VERSION_FOLDER = re.compile(r"[/\\](\d[\d.]*)[/\\]?$")


def recognises(source: Source, head: str) -> bool:
    return source.file_name in VERSION_FILES


def read(source: Source, keeper: Keeper) -> list[Version]:
    value = one_line(decode(source.head(4096)).strip().partition("\n")[0], 200)
    if installed := _VERSION_FOLDER.search(value):
        value = installed[1]
    value = "" if value.lower() == "not installed" else value
    return [Version(source.folder, VERSION_FILES[source.file_name], value)]
