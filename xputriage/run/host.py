"""Keeps what the host knows of a death or a lost device: its kernel log, and the GPU's core dump.

Other jobs share that log, so a line counts for a process only where something ties it to that.
"""

import os
import re
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from xputriage.recorder.journal import CORE_DUMP_SUFFIX, Journal, get_journal_path
from xputriage.recorder.masking import mask_secrets
from xputriage.util import limits

# Where the host's `dev`, `proc` and `sys` are, if not under `/`.
ROOT_VARIABLE = "XPUTRIAGE_HOST_ROOT"

_POLL_SECONDS = 0.2
# A driver writes its lines about one fault within this time.
_BURST_SECONDS = 5
# A process learns of a fault, or finishes dying, within this time.
_RECENT_SECONDS = 30
_MOST_LINES = 5000
_MOST_KEPT_LINES = 40
_LONGEST_LINE = 400
_MOST_DUMPS = 3
_LARGEST_DUMP = 16 * limits.MIB

# A record of /dev/kmsg. A priority above 7 is of a line that a program wrote there.
_RECORD = re.compile(r"^[0-7],[^;\n]*;(.*)", re.M)
_GPU_LINE = re.compile(r"(?:(?:xe|i915|amdgpu) |NVRM: Xid \(PCI:)([0-9a-f]+:[0-9a-f]+:[0-9a-f]+)")
_OOM_LINE = re.compile(r"[Oo]ut of memory.*: Kill(?:ed)? process \d")
_PID = re.compile(r"(?:\bpid[= ]'?|Kill(?:ed)? process |\bin [^\[]+ \[|\w\[)(\d+)")
_FIRMWARE = re.compile(r"GuC firmware .*version (\d+(?:\.\d+)+)")
_DUMP = re.compile(r"/(sys/class/drm/card\d+/(?:error|device/devcoredump/data))")


class _LogLine(NamedTuple):
    # When it was read. The log's own clock drifts from every other.
    time: float
    text: str
    # The GPU's PCI address, and the process that the line names. It may have neither.
    gpu: str = ""
    pid: int | None = None


class HostWatcher:
    """Follows the kernel log and the cgroup's kills for memory, where it may read them."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._root = Path(os.environ.get(ROOT_VARIABLE) or "/")
        self._log: int | None = None
        self._lines: deque[_LogLine] = deque(maxlen=_MOST_LINES)
        self._firmware_lines: dict[str, str] = {}
        self._memory_events = _find_memory_events(self._root)
        self._oom_kills: int | None = None
        self._last_oom_kill = 0.0
        self._dump_count = 0
        self._lock = threading.Lock()

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Follow the host from now on."""
        with suppress(OSError):
            flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)
            self._log = os.open(self._root / "dev/kmsg", flags)
        self._poll()
        # Of what came before, only the firmware's version still holds.
        self._lines.clear()
        stop = threading.Event()

        def follow() -> None:
            while not stop.wait(_POLL_SECONDS):
                self._poll()

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            with self._lock:
                if self._log is not None:
                    os.close(self._log)
                self._log = None

    def record(self, journal_id: str, pid: int, since: float, has_lost_device: bool) -> None:
        """Record what is known of a process that began at `since`, and has just died or failed."""
        self._poll()
        with self._lock:
            lines = [line for line in self._lines if line.time >= since]
        recently = max(since, time.time() - _RECENT_SECONDS)
        own = _select_own_lines(lines, pid)
        not_own = set(lines).difference(own)
        recent = [line for line in lines if line.time >= recently and line in not_own]
        is_only_gpu = len(list(self._root.glob("sys/class/drm/renderD*"))) == 1
        gpu_lines = [line for line in recent if line.gpu]
        if has_lost_device and is_only_gpu and not any(line.pid for line in gpu_lines):
            own = sorted(own + gpu_lines, key=lambda line: line.time)
            recent = [line for line in recent if not line.gpu]
        texts = _list_texts(own)
        # With several versions, it is not known which is of this process's GPU.
        if len(self._firmware_lines) == 1:
            texts += self._firmware_lines.values()
        oom_kill = self._last_oom_kill >= recently
        if texts or recent or oom_kill:
            self._journal.event(
                "host",
                journal=journal_id,
                failed=has_lost_device,
                lines=texts,
                other_lines=_list_texts(recent),
                oom_kill=oom_kill,
                file=self._copy_dump(own + recent, journal_id),
            )

    def _poll(self) -> None:
        with self._lock:
            for text in _RECORD.findall(self._read_log()):
                self._add_line(text[:_LONGEST_LINE])
            oom_kills = _count_oom_kills(self._memory_events)
            if self._oom_kills is not None and oom_kills > self._oom_kills:
                self._last_oom_kill = time.time()
            self._oom_kills = oom_kills

    def _read_log(self) -> str:
        """Return the new records. The device gives one at a time, and an error at their end."""
        records = []
        while self._log is not None:
            try:
                record = os.read(self._log, 8 * limits.KIB)
            except BrokenPipeError:
                # Some were overwritten before they were read.
                continue
            except OSError:
                break
            if not record:
                break
            records.append(record)
        return b"".join(records).decode("utf-8", "replace")

    def _add_line(self, text: str) -> None:
        gpu = _GPU_LINE.match(text)
        firmware = _FIRMWARE.search(text)
        if gpu and firmware:
            self._firmware_lines[firmware[1]] = mask_secrets(text)
        elif gpu or _OOM_LINE.search(text) or _DUMP.search(text):
            line = _LogLine(time.time(), text)
            pid = _PID.search(text)
            if gpu:
                line = line._replace(gpu=gpu[1])
            if pid:
                line = line._replace(pid=int(pid[1]))
            self._lines.append(line)

    def _copy_dump(self, lines: Sequence[_LogLine], journal_id: str) -> str:
        """Copy the first core dump that the lines announce. Return its file's name, or nothing."""
        announced = _DUMP.search("\n".join(line.text for line in lines))
        path = get_journal_path(self._journal.path.parent, journal_id, CORE_DUMP_SUFFIX)
        if not announced or self._dump_count >= _MOST_DUMPS:
            return ""
        try:
            with (self._root / announced[1]).open("rb") as dump:
                text = dump.read(_LARGEST_DUMP).decode("utf-8", "surrogateescape")
            path.write_bytes(mask_secrets(text).encode("utf-8", "surrogateescape"))
        except OSError:
            return ""
        self._dump_count += 1
        return path.name


def _select_own_lines(lines: Sequence[_LogLine], pid: int) -> list[_LogLine]:
    """Return the lines that name the process, and their GPU's others where it alone is named."""
    own = {line for line in lines if line.pid == pid}
    for named in [line for line in lines if line.gpu and line in own][-_MOST_KEPT_LINES:]:
        burst = [
            line
            for line in lines
            if line.gpu == named.gpu and abs(line.time - named.time) <= _BURST_SECONDS
        ]
        if all(line.pid in (None, pid) for line in burst):
            own.update(burst)
    return [line for line in lines if line in own]


def _list_texts(lines: Sequence[_LogLine]) -> list[str]:
    """Return the first distinct lines, since a fault's consequences follow it."""
    texts = list(dict.fromkeys(line.text for line in lines))
    return [mask_secrets(text) for text in texts[:_MOST_KEPT_LINES]]


def _find_memory_events(root: Path) -> Path | None:
    with suppress(OSError, ValueError):
        cgroup = re.search(r"^0::/(.*)", (root / "proc/self/cgroup").read_text("utf-8"), re.M)
        if cgroup:
            return root / "sys/fs/cgroup" / cgroup[1] / "memory.events"
    return None


def _count_oom_kills(memory_events: Path | None) -> int:
    with suppress(OSError):
        count = memory_events and re.search(rb"^oom_kill (\d+)", memory_events.read_bytes(), re.M)
        if count:
            return int(count[1])
    return 0
