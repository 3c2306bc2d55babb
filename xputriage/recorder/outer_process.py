"""Finds the process id by which whoever started this process knows it.

Windows has no `exec`. There `pytest.exe`, and a virtual environment's `python.exe`, start the real
Python as a child, and pass on its exit status.
"""

from __future__ import annotations

import os
import re
import sys

_PROCESS_QUERY_LIMITED_INFORMATION = 0x1000
_LONGEST_PATH = 32768


def find_outer_pid() -> int:
    """Return the id of this process's outermost launcher, or else its own."""
    pid = os.getpid()
    if sys.platform != "win32":
        return pid
    # From the inside out. A launcher's script is inside it, or beside it as `NAME-script.py`.
    launchers = [re.sub(r"(-script\.py|\.exe)$", "", sys.argv[0]) + ".exe"]
    if sys.prefix != sys.base_prefix:
        launchers.insert(0, sys.executable)
    parent = os.getppid()
    for launcher in launchers:
        try:
            program, grandparent = _describe_process(parent)
            if not os.path.samefile(program, launcher):  # noqa: PTH121
                break
        except OSError:
            break
        pid, parent = parent, grandparent
    return pid


def _describe_process(pid: int) -> tuple[str, int]:
    """Return a process's program and its parent's id, or "" and 0 if Windows will not say."""
    if sys.platform != "win32":
        raise NotImplementedError
    import _winapi
    import ctypes

    program = ctypes.create_unicode_buffer(_LONGEST_PATH)
    length = ctypes.c_ulong(_LONGEST_PATH)
    # PROCESS_BASIC_INFORMATION, which ends with the parent's id.
    basics = (ctypes.c_size_t * 6)()
    process = _winapi.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, pid)
    ctypes.WinDLL("kernel32").QueryFullProcessImageNameW(process, 0, program, ctypes.byref(length))
    ctypes.WinDLL("ntdll").NtQueryInformationProcess(
        process, 0, basics, ctypes.sizeof(basics), None
    )
    _winapi.CloseHandle(process)
    return program.value, basics[-1]
