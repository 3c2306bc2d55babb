"""Replaces what a file holds, and keeps its owner, permissions and links."""

import errno
import os
import shutil
import signal
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def defer_signals() -> Iterator[None]:
    """Let a change that must not stop halfway finish before Ctrl-C or SIGTERM takes effect."""
    received: list[int] = []
    handlers = {}
    try:
        # Python runs handlers in the main thread only.
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                if number.name in _STOP_SIGNALS and signal.getsignal(number) is not None:
                    handlers[number] = signal.signal(number, lambda sent, _: received.append(sent))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])


@contextmanager
def replacing(path: Path) -> Iterator[int]:
    """Yield a draft's descriptor to fill and close. Unless the block fails, it becomes `path`."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    # The old file may be private.
    mode = 0o600 if target.is_file() else 0o666
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield os.dup(file.fileno())
            os.fsync(file.fileno())
            can_rename = not target.is_file() or _copy_metadata(target, file.fileno())
        if can_rename:
            draft.replace(target)
        else:
            _overwrite(target, draft)
    finally:
        draft.unlink(missing_ok=True)


def _copy_metadata(target: Path, draft: int) -> bool:
    """Make the draft like the target. Return whether renaming it would now lose nothing."""
    old, new = target.stat(), os.fstat(draft)
    if old.st_nlink > 1:
        return False
    if sys.platform != "win32":
        try:
            _copy_extended_attributes(target, draft)
            if old.st_mode != os.fstat(draft).st_mode:
                os.fchmod(draft, stat.S_IMODE(old.st_mode))
            if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                os.fchown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
    # A change of owner clears the set-user-ID and set-group-ID bits.
    return os.fstat(draft).st_mode == old.st_mode or sys.platform == "win32"


def _copy_extended_attributes(target: Path, draft: int) -> None:
    """These include the ACL and the SELinux label."""
    if sys.platform == "linux":
        old, new = _extended_attributes(target), _extended_attributes(draft)
        # The draft has inherited its folder's default ACL.
        for name in new.keys() - old.keys():
            os.removexattr(draft, name)
        # `user.*` comes before the ACL, which may take away the permission to write it.
        for name, value in sorted(old.items() - new.items(), reverse=True):
            os.setxattr(draft, name, value)


def _extended_attributes(file: Path | int) -> dict[str, bytes]:
    try:
        if sys.platform == "linux":
            return {name: os.getxattr(file, name) for name in os.listxattr(file)}
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
    return {}


def _overwrite(target: Path, draft: Path) -> None:
    """Copy the finished draft into the file itself."""
    with defer_signals(), draft.open("rb") as source:
        old_size = target.stat().st_size
        # The file grows first, so that a full disk leaves it as it was.
        grown = target.open("ab")
        try:
            with grown:
                source.seek(old_size)
                shutil.copyfileobj(source, grown)
        except OSError:
            os.truncate(target, old_size)
            raise
        with target.open("r+b") as out:
            source.seek(0)
            shutil.copyfileobj(source, out)
            out.truncate()
            os.fsync(out.fileno())
