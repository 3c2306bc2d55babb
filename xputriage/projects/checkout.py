"""What the checkout of the project under test tells: where a test's file is, and who owns it."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from xputriage.messages.frames import Frame
from xputriage.model.causes import Group
from xputriage.model.ids import ends_in, get_file, make_dotted
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.util.patterns import Pattern, encode, escape
from xputriage.util.text import fit_on_line, format_count

_SKIPPED_FOLDERS = ("__pycache__", "node_modules", "site-packages", "build")


def find_source(root: Path, scope: str) -> Path | None:
    """Return the Python file that a scope names, unless it is missing or lies outside `root`."""
    name = get_file(scope)
    if not name:
        return None
    try:
        path = root / name
        if path.resolve().is_relative_to(root.resolve()) and path.is_file():
            return path
    except (OSError, ValueError, RuntimeError):
        # The name comes from a report, and may be no valid path.
        pass
    return None


def check_files_exist(root: Path, files: set[str]) -> list[Problem]:
    """Warn if the checkout lacks some of the files with failures."""
    missing = sorted(file for file in files if file and not find_source(root, file))
    if not missing:
        return []
    message = (
        f"It lacks {format_count(len(missing), 'file')} with failures, such as "
        f"{fit_on_line(missing[0])}. Is it the top of the checkout that was tested?"
    )
    return [Problem(str(root), message)]


class _ScopeCandidate(NamedTuple):
    """A scope in the checkout that a report's scope may mean."""

    # Whether the whole path is equal, and how many of its last parts are. Higher is better.
    score: tuple[bool, int]
    scope: str


class Checkout:
    """Corrects scopes where a report is ambiguous, or relative to another folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._resolved: dict[str, str | None] = {}

    def resolve(self, scope: str) -> str | None:
        """Return the scope as pytest spells it from the root; None unless one file fits best."""
        if scope not in self._resolved:
            self._resolved[scope] = self._find_scope(scope)
        return self._resolved[scope]

    def may_hold(self, file: str) -> bool:
        """Return whether any file fits, even if several do."""
        return bool(find_source(self.root, file) or self._list_candidates(file))

    def _find_scope(self, scope: str) -> str | None:
        if not Path(scope).is_absolute() and find_source(self.root, scope):
            return scope
        candidates = self._list_candidates(scope)
        if not candidates:
            return None
        best, *others = candidates
        if others and others[0].score == best.score:
            return None
        return best.scope

    def _list_candidates(self, scope: str) -> list[_ScopeCandidate]:
        """Return the scopes whose path ends as this one's does, the best first."""
        path, *classes = scope.split("::")
        parts = make_dotted(path).split(".") + classes
        candidates = []
        # JUnit writes `/`, `.` and `::` alike, so any part may be the module.
        for end in range(len(parts), 0, -1):
            reported = parts[:end]
            for file in self._files_by_module.get(reported[-1], ()):
                actual = make_dotted(file).split(".")
                shared = min(len(actual), len(reported))
                if actual[-shared:] == reported[-shared:]:
                    score = (actual == reported, shared)
                    candidates.append(_ScopeCandidate(score, "::".join([file, *parts[end:]])))
        return sorted(candidates, reverse=True)

    @cached_property
    def _files_by_module(self) -> dict[str, list[str]]:
        """The Python files, by the last dotted part of their module's name."""
        files = defaultdict(list)
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = [
                name
                for name in subfolders
                if name not in _SKIPPED_FOLDERS and not name.startswith(".")
            ]
            relative = Path(folder).relative_to(self.root)
            for name in names:
                if name.endswith(".py"):
                    module = name.removesuffix(".py").rpartition(".")[2]
                    files[module].append((relative / name).as_posix())
        return files


# Owners

_MAX_OWNERS = 5
# PyTorch's test files start with `# Owner(s): ["module: nn"]`.
_OWNER_LINE = re.compile(r"^# ?Owner\(s\):(.*)", re.MULTILINE)
_OWNER_LINE_BYTES = 8192
_LABEL = re.compile(r"""["']([^"']+)["']""")
_UNCLAIMED_LABEL = "module: unknown"
_ANY_FILE = b"any-folder/any-file.py"
# Fewer files than this share an owner by chance.
_FEWEST_SHARING = 3
# GitHub takes the first of these that exists, and ignores one that is larger.
_CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_MAX_CODEOWNERS_BYTES = 3 << 20
# A backslash escapes a space in a field, and any character in a glob.
_FIELD = re.compile(r"(?:\\.|\S)+")
_GLOB_TOKEN = re.compile(r"\*\*/|\*\*|\\?.")
_GLOB_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class _CodeownersLine(NamedTuple):
    paths: Pattern
    owners: tuple[str, ...]


def add_owners(report: Report, root: Path) -> Report:
    """Return the report with the owners of each cause's failing code, or else of its tests."""
    if not report.groups:
        return report
    files = {get_file(scope) for suite in report.suites for scope in suite.tests}
    index = _OwnerIndex(root, files)
    groups = [replace(group, test_owners=index.rank_owners(group)) for group in report.groups]
    return replace(report, groups=tuple(groups))


class _OwnerIndex:
    """Says who owns a file, by its `# Owner(s):` line or else by CODEOWNERS."""

    def __init__(self, root: Path, test_files: Iterable[str]) -> None:
        self._root = root.resolve()
        self._checkout = Checkout(self._root)
        self._owners_by_file: dict[str, tuple[str, ...]] = {}
        self._codeowners_by_repository: dict[Path, list[_CodeownersLine]] = {}
        self._shared_owners = self._find_shared_owners(test_files)

    def rank_owners(self, group: Group) -> tuple[str, ...]:
        """Return the owners with the most of a group's failures."""
        places = Counter(
            (failure.signature.own_frame, failure.id.partition("::")[0])
            for failure in group.failures
        )
        failures_by_owner: Counter[str] = Counter()
        for (frame, test_file), count in places.items():
            owners: Iterable[str] = ()
            if frame and not group.strikes_anywhere:
                owners = self._get_owners(self._find_file(frame))
            if not owners:
                test_owners = self._get_owners(test_file)
                owners = [owner for owner in test_owners if owner not in self._shared_owners]
            failures_by_owner.update({fit_on_line(owner, 80): count for owner in owners})
        return tuple(owner for owner, _ in failures_by_owner.most_common(_MAX_OWNERS))

    def _find_file(self, frame: Frame) -> str:
        """Return a frame's file in the checkout, or nothing."""
        file = self._checkout.resolve(frame.file) or ""
        # An installed package's `utils.py` is not the checkout's.
        if ends_in(file, frame.file) or (frame.role != "installed" and ends_in(frame.file, file)):
            return file
        return ""

    def _find_shared_owners(self, test_files: Iterable[str]) -> set[str]:
        """Return the owners that every test file of the run has, which tell no cause apart."""
        files = [file for file in test_files if find_source(self._root, file)]
        if len(files) < _FEWEST_SHARING:
            return set()
        shared = set(self._get_owners(files[0]))
        for file in files:
            if shared:
                shared.intersection_update(self._get_owners(file))
        return shared

    def _get_owners(self, file: str) -> tuple[str, ...]:
        if file not in self._owners_by_file:
            self._owners_by_file[file] = self._find_owners(file)
        return self._owners_by_file[file]

    def _find_owners(self, file: str) -> tuple[str, ...]:
        source = find_source(self._root, file)
        if source is None:
            return ()
        path = source.resolve()
        return _read_owner_labels(path) or self._find_codeowners(path)

    def _find_codeowners(self, path: Path) -> tuple[str, ...]:
        # A repository inside the checkout, such as torch-xpu-ops in PyTorch, has its own owners.
        repository = next(
            folder for folder in path.parents if folder == self._root or (folder / ".git").exists()
        )
        if repository not in self._codeowners_by_repository:
            self._codeowners_by_repository[repository] = _load_codeowners(repository)
        name = encode(path.relative_to(repository).as_posix())
        # The last line that matches counts.
        for line in reversed(self._codeowners_by_repository[repository]):
            if line.paths.search(name):
                return line.owners
        return ()


def _read_owner_labels(path: Path) -> tuple[str, ...]:
    line = _OWNER_LINE.search(_read_start(path, _OWNER_LINE_BYTES))
    if not line:
        return ()
    return tuple(label for label in _LABEL.findall(line[1]) if label != _UNCLAIMED_LABEL)


def _load_codeowners(repository: Path) -> list[_CodeownersLine]:
    for name in _CODEOWNERS_PATHS:
        path = repository / name
        if path.is_file() and path.resolve().is_relative_to(repository):
            return _parse_codeowners(_read_start(path, _MAX_CODEOWNERS_BYTES))
    return []


def _parse_codeowners(text: str) -> list[_CodeownersLine]:
    lines = []
    for line in text.replace("\t", " ").splitlines():
        before_comment = f" {line}".partition(" #")[0]
        fields = _FIELD.findall(before_comment)
        if fields:
            glob, *names = fields
            owners = tuple(name for name in names if "@" in name)
            paths = _compile_glob(glob)
            # Whoever has all that nobody else claims says nothing about one file.
            if paths.search(_ANY_FILE):
                owners = ()
            lines.append(_CodeownersLine(paths, owners))
    return lines


def _compile_glob(glob: str) -> Pattern:
    """Read a glob as .gitignore does, except that `folder/*` leaves out the folders inside."""
    is_anchored = "/" in glob.rstrip("/")
    source = r"\A" if is_anchored else r"(?:\A|/)"
    for token in _GLOB_TOKEN.findall(glob.strip("/")):
        source += _GLOB_WILDCARDS.get(token) or escape(token[-1])
    if glob.endswith("/"):
        source += "/"
    elif glob.endswith("/*"):
        source += r"\z"
    else:
        source += r"(?:/|\z)"
    return Pattern(source, exact=True)


def _read_start(path: Path, size: int) -> str:
    try:
        with path.open("rb") as file:
            return file.read(size).decode("utf-8-sig", "replace")
    except OSError:
        return ""
