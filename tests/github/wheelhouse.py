"""Packs installed distributions into wheels again, so that pip can install them offline."""

import zipfile
from importlib.metadata import distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def fill(folder, *names):
    """Pack the named distributions and all that they need."""
    waiting, packed = list(names), set()
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name not in packed:
            packed.add(name)
            _pack(folder, name)
            waiting += list_requirements(name)


def list_requirements(name):
    requirements = map(Requirement, distribution(name).requires or ())
    return [r.name for r in requirements if not r.marker or r.marker.evaluate({"extra": ""})]


def _pack(folder, name):
    installed = distribution(name)
    wheel = folder / f"{name.replace('-', '_')}-{installed.version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w", strict_timestamps=False) as archive:
        for file in installed.files:
            if file.parts[0] != ".." and file.suffix != ".pyc":
                archive.write(file.locate(), str(file))
