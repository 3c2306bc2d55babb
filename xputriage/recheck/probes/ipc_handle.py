"""Exports device memory for another process, as symmetric memory must."""

import ctypes

from .level_zero import Gpu
from .notes import CallFailed, note

_MEMORY_FLAG = 1
_HANDLE_BYTES = 64


def run(kind: str, index: int) -> None:
    gpu = Gpu(index)
    note(stage="query")
    ipc = gpu.ze.query("zeDriverGetIpcProperties", gpu.driver, "driver_ipc_properties")
    if not ipc.flags & _MEMORY_FLAG:
        raise CallFailed("the driver does not set ZE_IPC_PROPERTY_FLAG_MEMORY")
    handle = ctypes.create_string_buffer(_HANDLE_BYTES)
    gpu.ze.call("zeMemGetIpcHandle", gpu.context, gpu.allocate(4096), handle)
    note(result="right")
