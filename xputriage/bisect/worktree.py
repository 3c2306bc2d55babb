"""One git working tree, a repository's or a submodule's, and the checks that it is safe to move.

A search discards what its builds change, so it must start with no work that is in no commit.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.util.files import defer_signals, read_text, write_text
from xputriage.util.git import run_git

_SUBMODULE_MODE = "160000"
_DELETED_MODE = "000000"
# The file that git keeps in its folder during a command, the command, and how to end it.
_UNFINISHED_COMMANDS = (
    ("rebase-apply/applying", "am", "--abort"),
    ("rebase-apply", "rebase", "--abort"),
    ("rebase-merge", "rebase", "--abort"),
    ("MERGE_HEAD", "merge", "--abort"),
    ("CHERRY_PICK_HEAD", "cherry-pick", "--abort"),
    ("REVERT_HEAD", "revert", "--abort"),
    ("sequencer", "cherry-pick", "--quit"),
    ("BISECT_START", "bisect", "reset"),
)


def is_worktree(folder: Path) -> bool:
    """Return whether `folder` is the top of a working tree."""
    return (folder / ".git").exists()


class Worktree:
    """The working tree that holds `folder`. It remembers where a search started."""

    def __init__(self, folder: Path) -> None:
        self.git_dir = Path(run_git(folder, "rev-parse", "--absolute-git-dir"))
        self.folder = Path(run_git(folder, "rev-parse", "--show-toplevel"))
        # Files that are kept here survive every checkout, and `git clean`.
        self.state_folder = self.git_dir / "xputriage"
        self.start_file = self.state_folder / "home"
        # The branch or commit to return to.
        self.start = self._find_start()

    def _find_start(self) -> str:
        """Return HEAD, or the start of a search that was killed and left HEAD where it is."""
        head = self.head()
        if self.start_file.exists():
            revisions = read_text(self.start_file).split()
            if head in revisions[1:]:
                return revisions[0]
        return head

    def save_start(self, destinations: Iterable[str]) -> None:
        """Record the start, and where HEAD may be found if the search is killed."""
        write_text(self.start_file, " ".join([self.start, *destinations]))

    def run(self, *arguments: str, input_lines: Iterable[str] = ()) -> str:
        """Run git here, and return its output."""
        return run_git(self.folder, *arguments, input_lines=input_lines)

    def list_entries(
        self, command: str, *arguments: str, input_lines: Iterable[str] = ()
    ) -> list[str]:
        """Run a git command that lists paths, in the form in which it quotes none."""
        return self.run(command, "-z", *arguments, input_lines=input_lines).split("\0")[:-1]

    def is_enabled(self, setting: str) -> bool:
        """Return whether a setting of git is true here."""
        return self.run("config", "--type=bool", "--default=false", setting) == "true"

    def head(self) -> str:
        """Return the current branch, or else the current commit."""
        return self.run("branch", "--show-current") or self.run("rev-parse", "--verify", "HEAD")

    def list_submodules(self) -> dict[str, str]:
        """Return each submodule's path, and the commit that the index has for it."""
        commits = {}
        for entry in self.list_entries("ls-files", "--stage"):
            if entry.startswith(_SUBMODULE_MODE):
                details, _, path = entry.partition("\t")
                commits[path] = details.split()[1]
        return commits

    def switch(self, target: str) -> None:
        """Drop a build's changes to tracked files, and check out a branch or a commit."""
        if not is_worktree(self.folder):
            # git would act on the checkout around it.
            raise XputriageError(f"{self.folder}: it is no longer a checkout.")
        with defer_signals():
            if Path(self.run("rev-parse", "--show-toplevel")) != self.folder:
                self._reclaim_submodule(target)
            # A file that was only touched must not be written again, and so built again.
            self.run("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
            # `reset --hard` would lose ORIG_HEAD, and `checkout --force` untracked files.
            self.run("read-tree", "--no-recurse-submodules", "--reset", "-u", "HEAD")
            if target != self.head():
                self._check_out(target, "--ignore-other-worktrees")

    def _reclaim_submodule(self, target: str) -> None:
        """Point git back here, after a build checked this submodule out under an earlier name."""
        self.run("config", "core.worktree", os.path.relpath(self.folder, self.git_dir))
        # The index lists the other folder's files, which git would delete from this one.
        self.run("read-tree", "--empty")
        self._check_out(target, "--force")

    def _check_out(self, target: str, flag: str) -> None:
        self.run("checkout", "--quiet", "--no-recurse-submodules", flag, target, "--")

    def update_submodules(self, *arguments: str) -> None:
        """Run `git submodule update`, without fetching."""
        flags = ("--quiet", "--checkout", "--recursive", "--no-fetch")
        with defer_signals():
            self.run("submodule", "update", *flags, *arguments)


@dataclass
class _Differences:
    """How some commits differ from HEAD."""

    # Every path that one of them adds, changes or lacks.
    paths: set[str] = field(default_factory=set)
    # The files and symbolic links that they write.
    files: set[str] = field(default_factory=set)
    # The commits that they have for each submodule.
    submodules: dict[str, list[str]] = field(default_factory=dict)


def check_worktrees(worktree: Worktree, commits: Sequence[str]) -> dict[Worktree, Sequence[str]]:
    """Raise if moving among `commits` could lose work here or in a submodule. Change nothing.

    Return each worktree with the commits that it may be moved to, parents first.
    """
    submodules = worktree.list_submodules()
    _refuse_unfinished_commands(worktree)
    _refuse_uncommitted_changes(worktree, submodules)
    differences = _compare_with_head(worktree, [*commits, worktree.start])
    _refuse_hidden_edits(worktree, differences)
    _refuse_files_in_the_way(worktree, differences, submodules)

    for path, commit in submodules.items():
        differences.submodules.setdefault(path, []).append(commit)
    worktrees = {worktree: commits}
    for path, submodule_commits in differences.submodules.items():
        folder = worktree.folder / path
        if not is_worktree(folder):
            continue
        submodule = Worktree(folder)
        # The folders of a renamed submodule share one repository, which works in only one of them.
        if submodule.folder == folder:
            worktrees |= check_worktrees(submodule, submodule_commits)
        elif path in submodules:
            raise XputriageError(
                f"{folder}: git takes its files to be in {submodule.folder}. "
                f"Run `git submodule update {path}` in {worktree.folder}."
            )
    return worktrees


def _refuse_unfinished_commands(worktree: Worktree) -> None:
    for marker, command, ending in _UNFINISHED_COMMANDS:
        if (worktree.git_dir / marker).exists():
            raise XputriageError(
                f"{worktree.folder}: `git {command}` is in progress. Finish it, or run "
                f"`git {command} {ending}` there."
            )


def _refuse_uncommitted_changes(worktree: Worktree, submodules: Mapping[str, str]) -> None:
    flags = ("--porcelain", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
    for entry in worktree.list_entries("status", *flags):
        status, path = entry[:2], entry[3:]
        if status == " M" and path in submodules:
            # A submodule at another commit is put back there.
            continue
        raise XputriageError(
            f"{worktree.folder}: it has uncommitted changes, such as {path}. Commit or stash them."
        )


def _compare_with_head(worktree: Worktree, revisions: Sequence[str]) -> _Differences:
    # A submodule may lack commits that only the build will fetch.
    rev_list = ("rev-list", "--no-walk=unsorted", "--ignore-missing", "--stdin")
    commits = worktree.run(*rev_list, input_lines=["HEAD", *revisions]).split()
    pairs = [f"{commit} {previous}" for previous, commit in pairwise(commits)]
    flags = ("--stdin", "-r", "--no-commit-id", "--no-renames", "--ignore-submodules=none")
    entries = worktree.list_entries("diff-tree", *flags, input_lines=pairs)
    differences = _Differences()
    for details, path in zip(entries[::2], entries[1::2], strict=True):
        _, new_mode, _, new_hash, _ = details.split()
        differences.paths.add(path)
        if new_mode == _SUBMODULE_MODE:
            differences.submodules.setdefault(path, []).append(new_hash)
        elif new_mode != _DELETED_MODE:
            differences.files.add(path)
    return differences


def _refuse_hidden_edits(worktree: Worktree, differences: _Differences) -> None:
    """Check the files marked assume-unchanged or skip-worktree, which `git status` ignores."""
    for entry in worktree.list_entries("ls-files", "-v", "--stage"):
        if entry.startswith("H"):
            # A tracked file with no mark.
            continue
        details, _, path = entry.partition("\t")
        tag, _, indexed_hash, _ = details.split()
        file = worktree.folder / path
        mark = "assume-unchanged"
        if tag in "Ss":
            mark = "skip-worktree"
            if not os.path.lexists(file):
                # As in a sparse checkout.
                continue
        is_intact = file.is_file() and worktree.run("hash-object", "--", path) == indexed_hash
        if not is_intact or path in differences.paths:
            raise XputriageError(
                f"{worktree.folder}: {path} is marked {mark}, and the search would overwrite it. "
                f"Run `git update-index --no-{mark} {path}` there, and commit or stash any changes."
            )


def _refuse_files_in_the_way(
    worktree: Worktree, differences: _Differences, submodules: Iterable[str]
) -> None:
    """Check untracked files: git deletes an ignored one to make room for a tracked one."""
    ignores_case = worktree.is_enabled("core.ignoreCase")

    def fold_case(path: str) -> str:
        if ignores_case:
            return path.lower()
        return path

    files = {fold_case(path) for path in differences.files}
    submodule_paths = {fold_case(path) for path in differences.submodules}
    folders: set[str] = set()
    for path in files | submodule_paths:
        folders.update(_list_parents(path))

    for entry, fix in _list_untracked(worktree, submodules).items():
        path = fold_case(entry)
        name = path.removesuffix("/")
        is_replaced = path in submodule_paths or name in files or name in folders
        is_in_replaced_folder = not files.isdisjoint(_list_parents(name))
        if is_replaced or is_in_replaced_folder:
            raise XputriageError(
                f"{worktree.folder}: {entry} is in the way of a path that a commit of the search "
                f"tracks, so git would overwrite it. {fix}"
            )


def _list_untracked(worktree: Worktree, submodules: Iterable[str]) -> dict[str, str]:
    """Return the paths whose content no commit here holds, each with the way to make it safe."""
    # With no --exclude option this has the ignored files too. A repository is listed as `name/`.
    untracked = worktree.list_entries("ls-files", "--others")
    fixes = dict.fromkeys(untracked, "Move it out of the checkout.")
    for path in submodules:
        folder = worktree.folder / path
        if folder.is_dir() and any(folder.iterdir()):
            fixes[f"{path}/"] = (
                "Search only commits in which it is a submodule, or use a new clone."
            )
    return fixes


def _list_parents(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.rpartition("/")[0]
        yield path
