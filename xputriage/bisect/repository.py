"""The git checkout that `bisect commits` moves from commit to commit, and then puts back."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from xputriage.bisect.worktree import Worktree, check_worktrees, is_worktree
from xputriage.errors import XputriageError
from xputriage.util.files import defer_signals
from xputriage.util.git import GitError


class Repository:
    """A repository with its submodules, as a search sees it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._worktree = Worktree(folder)
        self.state_folder = self._worktree.state_folder

    def resolve_commit(self, revision: str) -> str:
        """Return the hash of the commit that `revision` names."""
        try:
            return self._worktree.run(
                "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
            )
        except GitError:
            raise XputriageError(
                f"{self.folder}: it has no commit '{revision}'. Fetch it, or name its checkout "
                "with --repo."
            ) from None

    def read_subject(self, commit: str) -> str:
        """Return the first line of a commit's message."""
        return self._worktree.run(
            "show", "--no-patch", "--no-show-signature", "--format=%s", commit
        )

    def list_parents(self, commit: str) -> list[str]:
        """Return the hashes of a commit's parents."""
        return self._worktree.run("rev-parse", f"{commit}^@").split()

    def list_commits(self, good: str, bad: str) -> list[str]:
        """Return commits from `good` to `bad`, each a parent of the next. First parents win."""
        listing = self._worktree.run("rev-list", "--ancestry-path", "--parents", f"{good}..{bad}")
        parents = {}
        for line in listing.splitlines():
            commit, *commit_parents = line.split()
            parents[commit] = commit_parents
        if bad not in parents:
            raise XputriageError(
                f"--good {good[:10]} does not come before --bad {bad[:10]}. Give an ancestor; "
                "a shallow clone needs `git fetch --unshallow`."
            )
        in_range = {good, *parents}
        commits = [bad]
        while commits[-1] != good:
            commits.append(next(parent for parent in parents[commits[-1]] if parent in in_range))
        return commits[::-1]

    def find_position(self, commit: str, commits: Sequence[str]) -> int | None:
        """Return the index of the first of `commits` that is this commit, or has merged it."""
        listing = self._worktree.run("rev-list", "--ancestry-path", f"{commit}..{commits[-1]}")
        having = {commit, *listing.split()}
        return next((index for index, other in enumerate(commits) if other in having), None)

    def recover(self) -> None:
        """Put the checkout back if a search was killed in it."""
        if self._worktree.start_file.exists():
            _restore_worktrees(check_worktrees(self._worktree, []))

    @contextmanager
    def borrow(self, commits: Sequence[str]) -> Iterator[None]:
        """Allow `check_out` for `commits`, and put everything back when the block ends.

        Raise before anything changes if visiting them could lose work.
        """
        worktrees = check_worktrees(self._worktree, commits)
        try:
            self._worktree.save_start([])
            for submodule, submodule_commits in worktrees.items():
                if submodule is not self._worktree:
                    submodule.save_start(submodule_commits)
            yield
        finally:
            _restore_worktrees(worktrees)

    def check_out(self, commit: str) -> None:
        """Move to a commit. Submodules follow if git is set to move them."""
        worktree = self._worktree
        worktree.save_start([worktree.head(), commit])
        worktree.switch(commit)
        if worktree.is_enabled("submodule.recurse"):
            worktree.update_submodules("--force")


def _restore_worktrees(worktrees: Collection[Worktree]) -> None:
    """Return each worktree to its start. One that cannot return does not hold up the others."""
    folders = {worktree.folder for worktree in worktrees}
    errors = []
    with defer_signals():
        for worktree in worktrees:
            try:
                _restore_worktree(worktree, folders)
            except XputriageError as error:
                fix = f"Mend that, then run `git checkout {worktree.start}` there."
                errors.append(f"{error} So it was not put back. {fix}")
    if errors:
        raise XputriageError(errors[0])


def _restore_worktree(worktree: Worktree, borrowed_folders: Collection[Path]) -> None:
    worktree.switch(worktree.start)
    worktree.start_file.unlink(missing_ok=True)
    for path in worktree.list_submodules():
        folder = worktree.folder / path
        # A build may have cloned a submodule, or removed one.
        if is_worktree(folder) != (folder in borrowed_folders):
            with suppress(GitError):
                worktree.update_submodules("--init", "--", path)
