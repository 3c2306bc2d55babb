"""Keeps downloads for the next command. Only what can no longer change belongs here."""

import atexit
import hashlib
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.github.client import Client

MAX_BYTES = 4 << 30
_MAX_IDLE_SECONDS = 14 * 24 * 3600


class Cache:
    """A private folder of whole downloads, from which the least recently used go first."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._folder = _make_folder()
        self._in_use: set[Path] = set()

    def download(
        self, path: str, created: str, digest: str, on_progress: Callable[[int], None]
    ) -> Path:
        """Return the file that the API has at `path`. `created` tells it from any earlier one."""
        key = "\n".join((self._client.api, path.lower(), created, digest))
        file = self._folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
        self._in_use.add(file)
        with suppress(FileNotFoundError):
            os.utime(file)
            return file
        try:
            descriptor, draft = tempfile.mkstemp(".part", dir=self._folder)
            try:
                with os.fdopen(descriptor, "wb") as out:
                    self._client.download(path, out, digest, on_progress)
                    out.flush()
                    os.fsync(descriptor)
                Path(draft).replace(file)
            finally:
                Path(draft).unlink(missing_ok=True)
        except OSError as error:
            raise XputriageError(
                f"{self._folder}: cannot be written ({error.strerror}). "
                "Free some space, or set XDG_CACHE_HOME to another folder."
            ) from error
        return file

    def prune(self) -> None:
        """Delete what is too old or too much, except what this command is about to read."""
        statuses = {}
        for file in self._folder.iterdir():
            # Another command may be pruning too.
            with suppress(OSError):
                statuses[file] = file.stat()
        total = 0
        for file, status in sorted(statuses.items(), key=lambda item: -item[1].st_mtime):
            total += status.st_size
            is_stale = time.time() - status.st_mtime > _MAX_IDLE_SECONDS
            if (is_stale or total > MAX_BYTES) and file not in self._in_use:
                with suppress(OSError):
                    file.unlink()


def _make_folder() -> Path:
    try:
        folder = _find_user_cache() / "xputriage" / "downloads"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except (OSError, RuntimeError):
        # A container's user may have no home. Then nothing is kept.
        folder = Path(tempfile.mkdtemp(prefix="xputriage-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _find_user_cache() -> Path:
    named = os.environ.get("XDG_CACHE_HOME")
    if not named and sys.platform == "win32":
        named = os.environ.get("LOCALAPPDATA")
    return Path(named or Path.home() / ".cache")
