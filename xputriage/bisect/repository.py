"""The git checkout that a search moves, and puts back."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.util.files import defer_signals
from xputriage.util.git import SUBMODULE_MODE, Checkout, is_checkout

# JOINED experiments.local_work: Refuses a search that could lose what is in a checkout and in no commit.

_DELETED_MODE = "000000"
# What git keeps in its folder during each command, and how to end that command.
_OPERATIONS = (
    ("rebase-apply/applying", "am", "--abort"),
    ("rebase-apply", "rebase", "--abort"),
    ("rebase-merge", "rebase", "--abort"),
    ("MERGE_HEAD", "merge", "--abort"),
    ("CHERRY_PICK_HEAD", "cherry-pick", "--abort"),
    ("REVERT_HEAD", "revert", "--abort"),
    ("sequencer", "cherry-pick", "--quit"),
    ("BISECT_START", "bisect", "reset"),
)


@dataclass
class _Changes:
    """How some commits differ from HEAD."""

    # Every path that one of them adds, changes or lacks.
    paths: set[str] = field(default_factory=set)
    # The files and symbolic links that they write.
    files: set[str] = field(default_factory=set)
    # The commits that they have for each submodule.
    submodules: dict[str, list[str]] = field(default_factory=dict)


def check_checkouts(checkout: Checkout, commits: Sequence[str]) -> dict[Checkout, Sequence[str]]:
    """Raise if moving among `commits` could lose work here or in a submodule. Change nothing.

    Return each checkout with the commits that it may be moved to, parents first.
    """
    submodules = checkout.submodules()
    _refuse_operations(checkout)
    _refuse_uncommitted(checkout, submodules)
    changes = _compare(checkout, [*commits, checkout.home])
    _refuse_hidden_edits(checkout, changes)
    _refuse_obstacles(checkout, changes, submodules)
    for path, commit in submodules.items():
        changes.submodules.setdefault(path, []).append(commit)
    checkouts = {checkout: commits}
    for path, its_commits in changes.submodules.items():
        folder = checkout.folder / path
        if not is_checkout(folder):
            continue
        submodule = Checkout(folder)
        # The folders of a renamed submodule share one repository, which works in only one of them.
        if submodule.folder == folder:
            checkouts |= check_checkouts(submodule, its_commits)
        elif path in submodules:
            raise XputriageError(
                f"{folder}: git takes its files to be in {submodule.folder}. "
                f"Run `git submodule update {path}` in {checkout.folder}."
            )
    return checkouts


def _refuse_operations(checkout: Checkout) -> None:
    for name, command, ending in _OPERATIONS:
        if (checkout.git_dir / name).exists():
            raise XputriageError(
                f"{checkout.folder}: `git {command}` is in progress. Finish it, or run "
                f"`git {command} {ending}` there."
            )


def _refuse_uncommitted(checkout: Checkout, submodules: Mapping[str, str]) -> None:
    options = ("--porcelain", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
    for entry in checkout.entries("status", *options):
        status, path = entry[:2], entry[3:]
        # A submodule at another commit is put back there.
        if status != " M" or path not in submodules:
            raise XputriageError(
                f"{checkout.folder}: it has uncommitted changes, such as {path}. "
                "Commit or stash them."
            )


def _compare(checkout: Checkout, revisions: Sequence[str]) -> _Changes:
    # A submodule may lack commits that only the build will fetch.
    listing = ("rev-list", "--no-walk=unsorted", "--ignore-missing", "--stdin")
    commits = checkout.git(*listing, lines=["HEAD", *revisions]).split()
    steps = [f"{commit} {previous}" for previous, commit in pairwise(commits)]
    options = ("--stdin", "-r", "--no-commit-id", "--no-renames", "--ignore-submodules=none")
    entries = checkout.entries("diff-tree", *options, lines=steps)
    changes = _Changes()
    for details, path in zip(entries[::2], entries[1::2], strict=True):
        _, mode, _, content, _ = details.split()
        changes.paths.add(path)
        if mode == SUBMODULE_MODE:
            changes.submodules.setdefault(path, []).append(content)
        elif mode != _DELETED_MODE:
            changes.files.add(path)
    return changes


def _refuse_hidden_edits(checkout: Checkout, changes: _Changes) -> None:
    """`git status` does not look at a file that is marked assume-unchanged or skip-worktree."""
    for entry in checkout.entries("ls-files", "-v", "--stage"):
        if entry.startswith("H"):
            continue
        details, _, path = entry.partition("\t")
        tag, _, content, _ = details.split()
        file = checkout.folder / path
        mark = "skip-worktree" if tag in "Ss" else "assume-unchanged"
        if mark == "skip-worktree" and not os.path.lexists(file):
            # As in a sparse checkout.
            continue
        is_intact = file.is_file() and checkout.git("hash-object", "--", path) == content
        if not is_intact or path in changes.paths:
            raise XputriageError(
                f"{checkout.folder}: {path} is marked {mark}, and the search would overwrite it. "
                f"Run `git update-index --no-{mark} {path}` there, and commit or stash any changes."
            )


def _refuse_obstacles(checkout: Checkout, changes: _Changes, submodules: Iterable[str]) -> None:
    """git overwrites an ignored file, or deletes its folder, to make room for a tracked one."""
    fold = str.lower if checkout.is_enabled("core.ignoreCase") else str
    files = {fold(path) for path in changes.files}
    links = {fold(path) for path in changes.submodules}
    folders = {parent for path in files | links for parent in _parents(path)}
    # With no --exclude option this has the ignored files too. A repository is listed as `name/`.
    fixes = dict.fromkeys(checkout.entries("ls-files", "--others"), "Move it out of the checkout.")
    for path in submodules:
        if _has_files(checkout.folder / path):
            fixes[f"{path}/"] = (
                "Search only commits in which it is a submodule, or use a new clone."
            )
    for entry, fix in fixes.items():
        path = fold(entry)
        name = path.removesuffix("/")
        if path in links or name in files or name in folders or files.intersection(_parents(name)):
            raise XputriageError(
                f"{checkout.folder}: {entry} is in the way of a path that a commit of the search "
                f"tracks, so git would overwrite it. {fix}"
            )


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


# JOINED experiments.repository: The git checkout that a search moves, and puts back.


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._checkout = Checkout(folder)
        self.notes = self._checkout.notes

    def commit(self, revision: str) -> str:
        try:
            return self._checkout.git(
                "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
            )
        except XputriageError:
            raise XputriageError(
                f"{self.folder}: it has no commit '{revision}'. Fetch it, or name its checkout "
                "with --repo."
            ) from None

    def subject(self, commit: str) -> str:
        return self._checkout.git(
            "show", "--no-patch", "--no-show-signature", "--format=%s", commit
        )

    def parents(self, commit: str) -> list[str]:
        return self._checkout.git("rev-parse", f"{commit}^@").split()

    def path(self, good: str, bad: str) -> list[str]:
        """Return commits from `good` to `bad`, each a parent of the next, first parents first."""
        lines = self._checkout.git(
            "rev-list", "--ancestry-path", "--parents", f"{good}..{bad}"
        ).splitlines()
        parents = {commit: rest for commit, *rest in map(str.split, lines)}
        if bad not in parents:
            raise XputriageError(
                f"--good {good[:10]} does not come before --bad {bad[:10]}. Give an ancestor; "
                "a shallow clone needs `git fetch --unshallow`."
            )
        chain = [bad]
        while chain[-1] != good:
            chain.append(next(p for p in parents[chain[-1]] if p == good or p in parents))
        return chain[::-1]

    def recover(self) -> None:
        """Put the checkout back if a search was killed in it."""
        if self._checkout.home_file.exists():
            _put_back(check_checkouts(self._checkout, []))

    @contextmanager
    def borrowed(self, commits: Sequence[str]) -> Iterator[None]:
        """Refuse if visiting `commits` could lose work. Put all back when the block ends."""
        checkouts = check_checkouts(self._checkout, commits)
        try:
            self._checkout.save_home([])
            for submodule, its_commits in checkouts.items():
                if submodule is not self._checkout:
                    submodule.save_home(its_commits)
            yield
        finally:
            _put_back(checkouts)

    def visit(self, commit: str) -> None:
        checkout = self._checkout
        checkout.save_home([checkout.head(), commit])
        checkout.switch(commit)
        if checkout.is_enabled("submodule.recurse"):
            checkout.update_submodules("--force")


def _put_back(checkouts: Collection[Checkout]) -> None:
    """Return each checkout to its home. One that cannot return does not hold up the others."""
    folders = {checkout.folder for checkout in checkouts}
    errors = []
    with defer_signals():
        for checkout in checkouts:
            try:
                _return_home(checkout, folders)
            except XputriageError as error:
                fix = f"Mend that, then run `git checkout {checkout.home}` there."
                errors.append(f"{error} So it was not put back. {fix}")
    if errors:
        raise XputriageError(errors[0])


def _return_home(checkout: Checkout, borrowed: Collection[Path]) -> None:
    checkout.switch(checkout.home)
    checkout.home_file.unlink(missing_ok=True)
    for path in checkout.submodules():
        folder = checkout.folder / path
        # A build may have cloned a submodule, or removed one.
        if is_checkout(folder) != (folder in borrowed):
            with suppress(XputriageError):
                checkout.update_submodules("--init", "--", path)
