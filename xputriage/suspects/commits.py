"""Reads a range of commits from git, and the definitions that each one changes.

A revision is resolved once. From then on git gets only hashes, and paths on its standard input, so
no text from a report can become an option.
"""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from xputriage.messages.frames import is_test_module, make_code
from xputriage.suspects.definitions import SOURCE_SUFFIXES, compare_versions
from xputriage.util.git import query_git, read_blobs, run_git

MAX_COMMITS = 5000
# Of a commit with more source files, only those that the failing tests ran are read.
_MANY_FILES = 50
_FILES_AT_ONCE = 500
# A partial clone fetches each file as it is read.
_GIT_SECONDS = 60
_DIFF = ("diff-tree", "--stdin", "-r", "-c", "--raw", "-z", "--find-renames", "-l200")


class _FileChange(NamedTuple):
    # The name that the file has at the end of the range.
    path: str
    # Set where the commit renames or deletes it.
    old_path: str
    # One for each parent.
    old_blobs: Sequence[str]
    new_blob: str


@dataclass(frozen=True, eq=False)
class Commit:
    """A commit, and its source files that differ from every parent's."""

    id: str
    subject: str
    files: Sequence[_FileChange]
    # It is the first of the history, or a shallow clone has cut its parents off.
    is_root: bool = False
    # How many commits of the range come after it.
    age: int = 0


class Edit(NamedTuple):
    """What one commit did to one definition."""

    commit: Commit
    # From the top of the repository.
    path: str
    # As in `Definition`. Empty also where the file itself was renamed or removed.
    name: str
    verb: Literal["adds", "changes", "removes", "renames"]
    old_text: str = ""
    new_text: str = ""


class GitHistory:
    """The repository that holds a folder. Nothing in it is changed."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def prefix(self) -> str:
        """The path from the top of the repository to the root."""
        return query_git(self.root, "rev-parse", "--show-prefix")

    @cached_property
    def is_shallow(self) -> bool:
        return query_git(self.root, "rev-parse", "--is-shallow-repository") == "true"

    def resolve(self, revision: str) -> str:
        """Return the hash of a commit, or nothing if there is none by that name."""
        if not revision:
            return ""
        commit = query_git(
            self.root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        # `^main` is answered with a caret.
        if commit.isalnum():
            return commit
        return ""

    def list_parents(self, commit: str) -> list[str]:
        return query_git(self.root, "rev-parse", f"{commit}^@").split()

    def find_merge_base(self, one: str, other: str) -> str:
        return query_git(self.root, "merge-base", one, other)

    def get_path(self, file: str) -> str:
        """Return a file of the root as git names it, or nothing if it cannot be in the tree."""
        path = posixpath.normpath(posixpath.join(self.prefix, file))
        if not file or not path.isprintable() or path.startswith(("/", "..")):
            return ""
        return path

    def read_files(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """Return the text that each path has in a commit, or nothing for one that it lacks."""
        names = {path: f"{commit}:{path}" for path in paths if path and path.isprintable()}
        texts = read_blobs(self.root, names.values(), _GIT_SECONDS)
        return {path: texts[name] for path, name in names.items()}

    def index_names(self, commit: str) -> dict[str, set[str]]:
        """Return the Python files that define each `function`, `Class` and `.method`, but tests."""
        flags = (
            "-z",
            "--only-matching",
            "--full-name",
            "--no-color",
            "--no-line-number",
            "--no-column",
        )
        pattern = "^(def|class|    def) [A-Za-z0-9_]+"
        listing = query_git(self.root, "grep", *flags, "-E", pattern, commit, "--", ":/*.py")
        paths = defaultdict(set)
        for line in listing.split("\n"):
            path, _, header = line.removeprefix(f"{commit}:").partition("\0")
            if not is_test_code(path):
                paths[header.replace("    def ", ".").rpartition(" ")[2]].add(path)
        return paths

    def list_commits(self, good: str, bad: str) -> list[Commit]:
        """Return the commits that `bad` has and `good` lacks, newest first."""
        flags = ("--topo-order", f"--max-count={MAX_COMMITS}", "--encoding=UTF-8")
        listing = self._run("rev-list", *flags, "--format=%P%x00%s", f"{good}..{bad}", "--")
        lines = listing.split("\n")
        ids = [line.removeprefix("commit ") for line in lines[:-1:2]]
        files = _parse_changes(self._run(*_DIFF, input_lines=ids))
        commits: list[Commit] = []
        for commit, details in zip(ids, lines[1::2], strict=True):
            parents, _, subject = details.partition("\0")
            commits.append(
                Commit(commit, subject, files.get(commit, ()), not parents, len(commits))
            )
        return commits

    def squash(self, base: str, head: str) -> Commit:
        """Return all that differs between two commits, as one."""
        files = _parse_changes(self._run(*_DIFF, input_lines=[f"{head} {base}"]))
        return Commit(head, "", files.get(head, ()))

    def read_edits(self, commits: Iterable[Commit], wanted: Container[str]) -> list[Edit]:
        """Return the commits' edits. Test files and large commits count only where `wanted`."""
        changes = [
            (commit, file)
            for commit in commits
            for file in commit.files
            if file.path in wanted
            or not (len(commit.files) > _MANY_FILES or is_test_module(file.path))
        ]
        # One commit's new version is the next one's old, and is read and split once.
        changes.sort(key=lambda change: change[1].path)
        edits: list[Edit] = []
        for start in range(0, len(changes), _FILES_AT_ONCE):
            batch = changes[start : start + _FILES_AT_ONCE]
            blobs = [blob for _, file in batch for blob in (*file.old_blobs, file.new_blob)]
            texts = read_blobs(self.root, filter(_exists, blobs), _GIT_SECONDS)
            for commit, file in batch:
                edits += _list_edits(commit, file, texts)
        return edits

    def _run(self, *arguments: str, input_lines: Iterable[str] = ()) -> str:
        return run_git(self.root, *arguments, input_lines=input_lines, timeout=_GIT_SECONDS)


@lru_cache(maxsize=8192)
def is_test_code(path: str) -> bool:
    """Return whether a file holds tests, or their fixtures and helpers."""
    return path.endswith(".py") and make_code(path, "", "").role in ("test", "helper")


def _exists(blob: str) -> bool:
    return bool(blob.strip("0"))


def _parse_changes(output: str) -> dict[str, list[_FileChange]]:
    """Read the source files of each commit, newest commit first, from `diff-tree --raw -z`."""
    changes: dict[str, list[_FileChange]] = {}
    final_paths: dict[str, str] = {}
    files: list[_FileChange] = []
    fields = iter(output.split("\0"))
    for field in fields:
        if not field.startswith(":"):
            files = changes.setdefault(field, [])
            continue
        # A colon for each parent; then the modes, the blobs and the status.
        parent_count = field.count(":")
        *old_blobs, new_blob, status = field.split()[parent_count + 1 :]
        path = next(fields)
        old_path = ""
        if status == "D":
            old_path = path
        elif status.startswith("R") and parent_count == 1:
            old_path, path = path, next(fields)
            final_paths[old_path] = final_paths.get(path, path)
        if path.endswith(SOURCE_SUFFIXES):
            files.append(_FileChange(final_paths.get(path, path), old_path, old_blobs, new_blob))
    return changes


def _list_edits(commit: Commit, file: _FileChange, texts: dict[str, str]) -> Iterator[Edit]:
    if not _exists(file.new_blob):
        yield Edit(commit, file.path, "", "removes")
    elif file.old_path:
        yield Edit(commit, file.old_path, "", "renames")
    new = texts.get(file.new_blob, "")
    first, *others = [
        list(compare_versions(file.path, texts.get(blob, ""), new)) for blob in file.old_blobs
    ]
    for name, old_text, new_text in first:
        # A merge answers only for what it took from neither side.
        if not all(any(name == change[0] for change in other) for other in others):
            continue
        if name and not old_text:
            yield Edit(commit, file.path, name, "adds", old_text, new_text)
        elif name and not new_text:
            yield Edit(commit, file.path, name, "removes", old_text, new_text)
        else:
            yield Edit(commit, file.path, name, "changes", old_text, new_text)
