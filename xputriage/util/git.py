"""Runs git in one working tree: a repository's own, or a submodule's."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.util.files import defer_signals, read_text, write_text
from xputriage.util.text import fit_on_line

SUBMODULE_MODE = "160000"
# Under a git hook, these would turn a submodule's commands on its parent.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def is_checkout(folder: Path) -> bool:
    return (folder / ".git").exists()


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.git_dir = Path(self.git("rev-parse", "--absolute-git-dir"))
        self.folder = Path(self.git("rev-parse", "--show-toplevel"))
        # Notes that are kept here survive every checkout, and `git clean`.
        self.notes = self.git_dir / "xputriage"
        self.home_file = self.notes / "home"
        # The branch or commit to return to.
        self.home = self.head()
        if self.home_file.exists():
            # A search that was killed has left word of where it started, and where it went.
            noted = read_text(self.home_file).split()
            if self.home in noted[1:]:
                self.home = noted[0]

    def git(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        """Run git with `lines` as its input, and return its output."""
        environment = {name: value for name, value in os.environ.items() if name not in _LOCATIONS}
        try:
            done = subprocess.run(
                ["git", "-C", str(self.folder), *arguments],
                input="".join(f"{line}\n" for line in lines).encode(),
                capture_output=True,
                env={**environment, "GIT_OPTIONAL_LOCKS": "0"},
                check=False,
                # Ctrl-C must not reach git halfway through a checkout.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise XputriageError(f"git cannot be run ({error.strerror}). Install it.") from error
        if done.returncode:
            reason = fit_on_line(done.stderr.decode(errors="replace"))
            raise XputriageError(f"{self.folder}: git {arguments[0]} failed: {reason}")
        return done.stdout.decode(errors="surrogateescape").removesuffix("\n")

    def entries(self, command: str, *arguments: str, lines: Iterable[str] = ()) -> list[str]:
        """Run a command that lists paths, so that git quotes none."""
        return self.git(command, "-z", *arguments, lines=lines).split("\0")[:-1]

    def is_enabled(self, setting: str) -> bool:
        return self.git("config", "--type=bool", "--default=false", setting) == "true"

    def head(self) -> str:
        """Return the branch, or else the commit."""
        return self.git("branch", "--show-current") or self.git("rev-parse", "--verify", "HEAD")

    def submodules(self) -> dict[str, str]:
        """Return each submodule's path, and the commit that the index has for it."""
        found = {}
        for entry in self.entries("ls-files", "--stage"):
            if entry.startswith(SUBMODULE_MODE):
                details, _, path = entry.partition("\t")
                found[path] = details.split()[1]
        return found

    def save_home(self, visited: Iterable[str]) -> None:
        write_text(self.home_file, " ".join([self.home, *visited]))

    def switch(self, target: str) -> None:
        """Drop a build's changes to tracked files, and check out a branch or a commit."""
        if not is_checkout(self.folder):
            # git would act on the checkout around it.
            raise XputriageError(f"{self.folder}: it is no longer a checkout.")
        options = ("--quiet", "--no-recurse-submodules")
        with defer_signals():
            if Path(self.git("rev-parse", "--show-toplevel")) != self.folder:
                self._reclaim(target)
            # A file that was only touched must not be written again, and so built again.
            self.git("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh")
            # `reset --hard` would lose ORIG_HEAD, and `checkout --force` untracked files.
            self.git("read-tree", "--no-recurse-submodules", "--reset", "-u", "HEAD")
            if target != self.head():
                self.git("checkout", *options, "--ignore-other-worktrees", target, "--")

    def _reclaim(self, target: str) -> None:
        """A build has checked this submodule out under an earlier name. Point git back here."""
        self.git("config", "core.worktree", os.path.relpath(self.folder, self.git_dir))
        # The index lists the other folder's files, which git would delete from this one.
        self.git("read-tree", "--empty")
        self.git("checkout", "--quiet", "--no-recurse-submodules", "--force", target, "--")

    def update_submodules(self, *arguments: str) -> None:
        options = ("--quiet", "--checkout", "--recursive", "--no-fetch")
        with defer_signals():
            self.git("submodule", "update", *options, *arguments)
