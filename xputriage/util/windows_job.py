"""Ends a child and all that it started, on Windows, where a job object holds them."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_PROCESS_ALL_ACCESS = 0x1FFFFF

if sys.platform == "win32":
    import _winapi
    import ctypes

    @contextmanager
    def hold_in_job(child: "subprocess.Popen[bytes]") -> Iterator[None]:
        """Let a suspended child begin. Its job ends with the block, or when we do."""
        kernel32 = ctypes.WinDLL("kernel32")
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION on a 64-bit system, whose fifth word has the flags.
        limits = (ctypes.c_uint32 * 36)(0, 0, 0, 0, _KILL_ON_JOB_CLOSE)
        job = kernel32.CreateJobObjectW(None, None)
        try:
            kernel32.SetInformationJobObject(
                job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits)
            )
            process = _winapi.OpenProcess(_PROCESS_ALL_ACCESS, False, child.pid)
            # If a runner's own job forbids this, the tests run all the same.
            kernel32.AssignProcessToJobObject(job, process)
            ctypes.WinDLL("ntdll").NtResumeProcess(process)
            _winapi.CloseHandle(process)
            yield
        finally:
            kernel32.CloseHandle(job)
