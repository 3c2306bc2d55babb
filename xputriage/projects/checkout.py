"""Finds a test's file in the checkout of the project under test."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from xputriage.model.causes import Group
from xputriage.model.ids import get_file, make_dotted
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.util.patterns import Pattern, encode, escape
from xputriage.util.text import fit_on_line, format_count

# JOINED projects.checkout: Finds a test's file in the checkout of the project under test.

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


# JOINED projects.owners: Says who owns a test file, by its `# Owner(s):` line or else by CODEOWNERS.

_HEADER = re.compile(r"^# ?Owner\(s\):(.*)", re.MULTILINE)
_QUOTED = re.compile(r"""["']([^"']+)["']""")
# PyTorch's label for a file that nobody has claimed.
_NOBODY = "module: unknown"
_HEAD_BYTES = 8192
# GitHub takes the first of these that exists, and ignores one that is larger.
_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_LARGEST = 3 << 20
_FIELD = re.compile(r"(?:\\.|\S)+")
_GLOB = re.compile(r"\*\*/|\*\*|\\?.")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_MOST_OWNERS = 5

_Entries = list[tuple[Pattern, tuple[str, ...]]]


def add_owners(report: Report, root: Path) -> Report:
    owners = _Owners(root)
    groups = (replace(group, test_owners=owners.of_group(group)) for group in report.groups)
    return replace(report, groups=tuple(groups))


class _Owners:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._by_file: dict[str, tuple[str, ...]] = {}
        self._by_repository: dict[Path, _Entries] = {}

    def of_group(self, group: Group) -> tuple[str, ...]:
        """Those with the most failures come first."""
        counts: Counter[str] = Counter()
        for file, count in Counter(f.id.partition("::")[0] for f in group.failures).items():
            if file not in self._by_file:
                self._by_file[file] = self._of_file(file)
            counts.update({fit_on_line(name, 80): count for name in self._by_file[file]})
        return tuple(name for name, _ in counts.most_common(_MOST_OWNERS))

    def _of_file(self, file: str) -> tuple[str, ...]:
        if not (source := find_source(self._root, file)):
            return ()
        path = source.resolve()
        header = _HEADER.search(_start_of(path, _HEAD_BYTES))
        if header and (labels := [x for x in _QUOTED.findall(header[1]) if x != _NOBODY]):
            return tuple(labels)
        # A repository inside the checkout, such as torch-xpu-ops in PyTorch, has its own owners.
        top = next(up for up in path.parents if up == self._root or (up / ".git").exists())
        if top not in self._by_repository:
            self._by_repository[top] = _codeowners(top)
        name = encode(path.relative_to(top).as_posix())
        entries = reversed(self._by_repository[top])
        return next((owners for paths, owners in entries if paths.search(name)), ())


def _start_of(path: Path, size: int) -> str:
    try:
        with path.open("rb") as file:
            return file.read(size).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _codeowners(top: Path) -> _Entries:
    places = (top / place for place in _PLACES)
    file = next((p for p in places if p.is_file() and p.resolve().is_relative_to(top)), None)
    entries = []
    for line in _start_of(file, _LARGEST).splitlines() if file else ():
        if fields := _FIELD.findall(f" {line}".replace("\t", " ").partition(" #")[0]):
            entries.append((_paths(fields[0]), tuple(name for name in fields[1:] if "@" in name)))
    return entries


def _paths(glob: str) -> Pattern:
    """As in .gitignore, but that `folder/*` leaves out the folders inside."""
    start = r"\A" if "/" in glob.rstrip("/") else r"(?:\A|/)"
    end = "/" if glob.endswith("/") else r"\z" if glob.endswith("/*") else r"(?:/|\z)"
    parts = (_WILDCARDS.get(part) or escape(part[-1]) for part in _GLOB.findall(glob.strip("/")))
    return Pattern(start + "".join(parts) + end, exact=True)
