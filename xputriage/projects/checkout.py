"""Finds a test's file in the checkout of the project under test."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from xputriage.model.ids import get_file, make_dotted
from xputriage.model.problems import Problem
from xputriage.support.text import fit_on_line, format_count

_NOT_SEARCHED = ("__pycache__", "node_modules", "site-packages", "build")


def find_source(root: Path, scope: str) -> Path | None:
    """Return the Python file that a scope names, unless it is missing or lies outside `root`."""
    name = get_file(scope)
    try:
        path = root / name
        inside = name and path.resolve().is_relative_to(root.resolve())
        return path if inside and path.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def check_files_exist(root: Path, files: set[str]) -> list[Problem]:
    """Warn if the checkout lacks some of the files with failures."""
    absent = sorted(file for file in files if file and not find_source(root, file))
    return [
        Problem(
            str(root),
            f"It lacks {format_count(len(absent), 'file')} with failures, such as {fit_on_line(file)}. "
            "Give --root the top of the checkout that was tested.",
        )
        for file in absent[:1]
    ]


class Checkout:
    """Corrects scopes where a report is ambiguous, or relative to another folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._resolved: dict[str, str | None] = {}

    def resolve(self, scope: str) -> str | None:
        """Return the scope as pytest spells it from the root; None unless just one file fits."""
        if scope not in self._resolved:
            is_right = not Path(scope).is_absolute() and find_source(self._root, scope)
            self._resolved[scope] = scope if is_right else self._search(scope)
        return self._resolved[scope]

    def may_hold(self, file: str) -> bool:
        """Whether any file fits, even if several do."""
        return bool(find_source(self._root, file) or self._fitting(file))

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        """Map the last dotted part of a module's name to the files that end in it."""
        files = defaultdict(list)
        for folder, folders, names in os.walk(self._root):
            folders[:] = [f for f in folders if f not in _NOT_SEARCHED and not f.startswith(".")]
            relative = Path(folder).relative_to(self._root)
            for name in names:
                if name.endswith(".py"):
                    files[name[:-3].rpartition(".")[2]].append((relative / name).as_posix())
        return files

    def _search(self, scope: str) -> str | None:
        best = self._fitting(scope)
        return best[0][1] if best and (len(best) == 1 or best[0][0] > best[1][0]) else None

    def _fitting(self, scope: str) -> list[tuple[tuple[bool, int], str]]:
        # JUnit writes `/`, `.` and `::` alike, so any part may be the module.
        path, *classes = scope.split("::")
        parts = make_dotted(path).split(".") + classes
        best: list[tuple[tuple[bool, int], str]] = []
        for end in range(len(parts), 0, -1):
            for file in self._files.get(parts[end - 1], ()):
                real, written = make_dotted(file).split("."), parts[:end]
                shared = min(len(real), len(written))
                if real[-shared:] == written[-shared:]:
                    best.append(((real == written, shared), "::".join([file, *parts[end:]])))
        return sorted(best, reverse=True)
