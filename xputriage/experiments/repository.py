"""The git checkout that a search moves, and puts back."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.support.files import read_text, write_text
from xputriage.support.text import one_line


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Notes that are kept here survive every checkout, and `git clean`.
        self.notes = Path(self._git("rev-parse", "--absolute-git-dir"), "xputriage")
        self._home = self.notes / "home"
        self._start, self._has_moved = "", False

    def _git(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                ["git", "-C", str(self.folder), *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                check=False,
                # Ctrl-C must not stop git halfway through a checkout.
                start_new_session=True,
            )
        except OSError as error:
            raise XputriageError(f"git cannot be run ({error.strerror}). Install it.") from error
        if done.returncode:
            raise XputriageError(
                f"{self.folder}: git {arguments[0]} failed: {one_line(done.stderr)}"
            )
        return done.stdout.strip()

    def commit(self, revision: str) -> str:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except XputriageError:
            raise XputriageError(
                f"{self.folder}: it has no commit '{revision}'. Fetch it, or name its checkout "
                "with --repo."
            ) from None

    def subject(self, commit: str) -> str:
        return self._git("show", "--no-patch", "--no-show-signature", "--format=%s", commit)

    def parents(self, commit: str) -> list[str]:
        return self._git("rev-parse", f"{commit}^@").split()

    def path(self, good: str, bad: str) -> list[str]:
        """Return commits from `good` to `bad`, each a parent of the next, first parents first."""
        lines = self._git("rev-list", "--ancestry-path", "--parents", f"{good}..{bad}").splitlines()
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

    def _head(self) -> str:
        """The branch, or else the commit."""
        name = self._git("rev-parse", "--symbolic-full-name", "HEAD")
        return self.commit("HEAD") if name == "HEAD" else name.removeprefix("refs/heads/")

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Refuse a checkout with changes, and put it back when the block ends."""
        if changed := self._git("status", "--porcelain", "--untracked-files=no"):
            raise XputriageError(
                f"{self.folder}: it has uncommitted changes, such as "
                f"{one_line(changed.splitlines()[0].split(maxsplit=1)[1])}. Commit or stash them."
            )
        # A search that was killed has left word of where it started, and where it went.
        home, *visited = read_text(self._home).split() if self._home.exists() else [""]
        if self._head() in visited:
            self._return_to(home)
        self._start = self._head()
        try:
            yield
        finally:
            if self._has_moved:
                self._return_to(self._start)
            self._home.unlink(missing_ok=True)

    def visit(self, commit: str) -> None:
        write_text(self._home, f"{self._start} {self._head()} {commit}")
        self._has_moved = True
        self._switch("--detach", commit)

    def _switch(self, *target: str) -> None:
        # Only a build can have changed tracked files. `--force` would overwrite untracked ones too.
        self._git("reset", "--quiet", "--hard")
        self._git("checkout", "--quiet", *target, "--")

    def _return_to(self, home: str) -> None:
        self._switch(home)
        with suppress(XputriageError):
            self._git("submodule", "--quiet", "update", "--recursive", "--no-fetch")
