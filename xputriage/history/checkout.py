"""The project and branch of a git checkout."""

import re
import subprocess
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from xputriage.model.history import BranchRef

_SECONDS = 10
_MOST_FILES = 20


def detect_checkout_branch(folder: Path) -> BranchRef:
    """A fork's clone counts as the project that it calls `upstream`."""
    urls = (_git(folder, "config", f"remote.{name}.url") for name in ("upstream", "origin"))
    # Only the end of a remote's path is kept: the address may hold a token.
    found = re.search(
        r"^[^/\\.].*[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/*$", next(filter(None, urls), "")
    )
    branch = _git(folder, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
    return BranchRef(found[1].lower() if found else "", branch)


def find_commit(folder: Path) -> str:
    """Return nothing outside a checkout."""
    return _git(folder, "rev-parse", "HEAD")


def tracks_any(folder: Path, files: Iterable[str]) -> bool:
    """Whether the checkout has one of these files, whichever folder their paths start in."""
    patterns = [f":(top,glob)**/{file}" for file in islice(files, _MOST_FILES)]
    return bool(patterns and _git(folder, "ls-files", "--", *patterns))


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
