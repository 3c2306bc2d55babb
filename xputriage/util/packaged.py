"""Loads the YAML that comes with xputriage from a parsed copy in JSON, which is far quicker.

A wheel is built with the copies. In a checkout they are written on first use, as bytecode is.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.util.files import read_bytes, write_text
from xputriage.util.yamlfile import Section, load_yaml

PACKAGE = Path(__file__).resolve().parent.parent
COPIES_FOLDER = PACKAGE / "_parsed"
_LOADER_CODE = ("util/packaged.py", "util/yamlfile.py", "util/yamlloader.py")


class _CopiedSection(Section):
    """A mapping of a parsed copy, which keeps no lines."""

    source = ""
    line = 0
    key_lines = {}  # noqa: RUF012 (nothing changes it)
    is_trusted = True


def load_packaged_yaml(name: str) -> Any:
    """Return the content of a file, given its path in the package."""
    path = PACKAGE / name
    return load_parsed(path.stem, [path], lambda: load_yaml(path))


def load_parsed(name: str, inputs: Iterable[Path], parse: Callable[[], object]) -> Any:
    """Return the result of `parse`, in which every mapping is a `Section`.

    `inputs` are all the data and code on which that depends. A copy made from others is not used.
    """
    checksum = sha256()
    for path in (*inputs, *(PACKAGE / file for file in _LOADER_CODE)):
        checksum.update(f"\0{path.name}\0".encode() + read_bytes(path))
    copy = COPIES_FOLDER / f"{name}.cache"
    with suppress(OSError, ValueError):
        stated_checksum, _, text = copy.read_text("ascii").partition("\n")
        if stated_checksum == checksum.hexdigest():
            return json.loads(text, object_hook=_CopiedSection)
    text = json.dumps(parse(), separators=(",", ":"))
    # The package may be read-only.
    with suppress(OSError, XputriageError):
        write_text(copy, f"{checksum.hexdigest()}\n{text}")
    return json.loads(text, object_hook=_CopiedSection)
