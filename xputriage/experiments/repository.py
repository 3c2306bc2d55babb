"""The git checkout that a search moves, and puts back."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.experiments.checkout import Checkout, is_checkout
from xputriage.experiments.local_work import check_checkouts
from xputriage.support.replacing import defer_signals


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
