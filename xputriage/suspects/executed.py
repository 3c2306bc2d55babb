"""Names the functions of a checkout that a rerun has executed."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from xputriage.model.matching import NameIndex, split_path
from xputriage.suspects.definitions import find_definition
from xputriage.util.git import query_git

_MAX_FUNCTIONS = 3000


def name_functions(root: Path, places: Iterable[tuple[str, int]]) -> dict[str, tuple[str, ...]]:
    """Return the tracked files among `places`, each with the functions that start on its lines."""
    tracked = NameIndex[str](split_path)
    for file in query_git(root, "ls-files", "-z", "--", "*.py").split("\0"):
        tracked.add(file, file)
    lines_by_path = defaultdict(list)
    for path, line in places:
        lines_by_path[path].append(line)

    executed = {}
    room = _MAX_FUNCTIONS
    for path, lines in sorted(lines_by_path.items()):
        file, source = _find_original(root, tracked, Path(path))
        definitions = [find_definition(source, line) for line in lines if file]
        names = sorted({definition.name for definition in definitions if definition} - {""})[:room]
        room -= len(names)
        if names:
            executed[file] = tuple(names)
    return executed


def _find_original(root: Path, tracked: NameIndex[str], path: Path) -> tuple[str, str]:
    """Return the tracked file that `path` is, or is an installed copy of, and its text."""
    for file in tracked.find_nearest(path.as_posix()):
        with suppress(OSError, ValueError):
            if filecmp.cmp(path, root / file, shallow=False):
                return file, path.read_text("utf-8-sig", "replace")
    return "", ""
