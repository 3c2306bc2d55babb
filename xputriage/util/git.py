"""Runs git in a folder."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.util.text import fit_on_line

_QUERY_SECONDS = 10
# A git hook sets these. They would turn a submodule's commands on its parent.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitError(XputriageError):
    """git could not be started, failed, or ran out of time."""


def run_git(
    folder: Path, *arguments: str, input_lines: Iterable[str] = (), timeout: float | None = None
) -> str:
    """Run git in `folder`, and return its output without the last newline. Raise GitError.

    Bytes that are not UTF-8 become surrogates, so that a path can be given back to git.
    """
    output = _run(folder, arguments, input_lines, timeout)
    return output.decode(errors="surrogateescape").removesuffix("\n")


def read_blobs(folder: Path, names: Iterable[str], timeout: float) -> dict[str, str]:
    """Return the text of each hash or `COMMIT:PATH`, or nothing where there is none."""
    texts = dict.fromkeys(names, "")
    output = BytesIO(_run(folder, ("cat-file", "--batch"), texts, timeout))
    for name in texts:
        # `HASH TYPE SIZE` and the content, or else `NAME missing`.
        size = output.readline().split()[-1]
        if size.isdigit():
            content = output.read(int(size) + 1)[:-1]
            texts[name] = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return texts


def _run(
    folder: Path, arguments: Sequence[str], input_lines: Iterable[str], timeout: float | None
) -> bytes:
    environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0"}
    for name in _LOCATION_VARIABLES:
        environment.pop(name, None)
    try:
        process = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            input="".join(f"{line}\n" for line in input_lines).encode(),
            capture_output=True,
            env=environment,
            timeout=timeout,
            check=False,
            # Ctrl-C must not reach git halfway through a checkout.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror}). Install it.") from error
    except (ValueError, subprocess.TimeoutExpired) as error:
        # ValueError: an argument holds a null byte.
        raise GitError(f"{folder}: git {arguments[0]} failed: {error}") from error
    if process.returncode:
        reason = fit_on_line(process.stderr.decode(errors="replace"))
        raise GitError(f"{folder}: git {arguments[0]} failed: {reason}")
    return process.stdout


def query_git(folder: Path, *arguments: str) -> str:
    """Return git's output as valid text, or "" if it has no quick answer.

    This is for optional facts: git may be missing, and `folder` need not be a checkout.
    """
    try:
        output = run_git(folder, *arguments, timeout=_QUERY_SECONDS)
    except GitError:
        return ""
    return output.encode(errors="surrogateescape").decode(errors="replace").strip()
