"""An Intel GPU through Level Zero. Nothing is freed: the process ends after one attempt."""

import ctypes
import os
import sys
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cached_property
from typing import Any

from .notes import CallFailed, NoDevice, Unavailable, note
from .numbering import SELECTOR, Listed, seen_by_pytorch
from .runtimes import is_simulated
from .ze_structures import structure

_LOADER = "ze_loader.dll" if sys.platform == "win32" else "libze_loader.so.1"
_INSTALL = (
    "Install Intel's GPU driver."
    if sys.platform == "win32"
    else "Install Level Zero and Intel's compute runtime (libze1, and libze-intel-gpu1 or "
    "intel-opencl-icd), and check that this user can open /dev/dri/renderD*."
)
_GPU_ONLY = 1
_DRIVER_HANDLE = 0
_UNINITIALIZED = 0x78000001
# These are faults of the machine's setup, and say nothing of its GPU.
_SETUP_FAULTS = {
    0x70010000: (
        "This user may not open the GPU (ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS).",
        "Add the user to the group that owns /dev/dri/renderD*, usually render, and log in again. "
        "A container needs --device /dev/dri and --group-add.",
    ),
    0x78000002: (
        "Level Zero's loader and driver do not fit (ZE_RESULT_ERROR_UNSUPPORTED_VERSION).",
        "Update the GPU driver, and take the loader (libze1) from the same repository.",
    ),
}
_INTEGRATED_FLAG = 1
_FP64_FLAG = 2
_FOREVER = c_uint64(2**64 - 1)


class Loader:
    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL(_LOADER)
        except OSError as error:
            raise NoDevice(f"{_LOADER} cannot be loaded.", _INSTALL) from error

    def status(self, function: str, *arguments: object) -> int:
        return int(getattr(self._library, function)(*arguments)) & 0xFFFFFFFF

    def call(self, function: str, *arguments: object) -> None:
        if status := self.status(function, *arguments):
            raise CallFailed(f"{function} returned {status:#010x}")

    def create(self, function: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(function, *arguments, byref(handle))
        return handle

    def handles(self, function: str, *arguments: object) -> list[c_void_p]:
        count = c_uint32()
        self.call(function, *arguments, byref(count), None)
        found = (c_void_p * count.value)()
        if count.value:
            self.call(function, *arguments, byref(count), found)
        return [c_void_p(handle) for handle in found]

    def query(self, function: str, handle: c_void_p, name: str) -> Any:
        properties = structure(name)
        self.call(function, handle, byref(properties))
        return properties


def _gpus(ze: Loader) -> list[tuple[c_void_p, c_void_p]]:
    status = ze.status("zeInit", _GPU_ONLY)
    # After a failed zeInit, any further call may crash.
    if status == _UNINITIALIZED:
        return []
    if status in _SETUP_FAULTS:
        raise Unavailable(*_SETUP_FAULTS[status])
    if status:
        raise CallFailed(f"zeInit returned {status:#010x}")
    gpus = [
        (driver, device)
        for driver in ze.handles("zeDriverGet")
        for device in ze.handles("zeDeviceGet", driver)
    ]
    listed = []
    for driver, device in gpus:
        flags = ze.query("zeDeviceGetProperties", device, "device_properties").flags
        listed.append(Listed(driver.value or 0, bool(flags & _INTEGRATED_FLAG)))
    selector = os.environ.get(SELECTOR, "")
    seen = [gpus[position] for position in seen_by_pytorch(listed, selector)]
    if gpus and not seen:
        raise NoDevice(f"{SELECTOR}={selector} hides every GPU.", "Change or unset it.")
    return seen


class Gpu:
    def __init__(self, index: int) -> None:
        self.ze = Loader()
        note(stage="open")
        gpus = _gpus(self.ze)
        if not gpus:
            raise NoDevice("Level Zero finds no GPU.", _INSTALL)
        if index >= len(gpus):
            raise Unavailable(
                f"There is no xpu:{index}; the last GPU is xpu:{len(gpus) - 1}.",
                f"Choose another with --on, or check ZE_AFFINITY_MASK and {SELECTOR}.",
            )
        self.driver, self.device = gpus[index]
        note(count=len(gpus))
        self._describe()

    def _describe(self) -> None:
        query = self.ze.query
        general = query("zeDeviceGetProperties", self.device, "device_properties")
        name = general.name.decode(errors="replace")
        note(device=name, device_id=f"{general.deviceId:#06x}", simulated=is_simulated())
        compute = query("zeDeviceGetComputeProperties", self.device, "device_compute_properties")
        module = query("zeDeviceGetModuleProperties", self.device, "device_module_properties")
        note(
            driver=self._version(),
            limit=compute.maxSharedLocalMemory,
            group_size=compute.maxTotalGroupSize,
            largest_allocation=general.maxMemAllocSize,
            fp64=bool(module.flags & _FP64_FLAG),
        )

    def _version(self) -> str:
        """`driverVersion` says 1.3 for ever, so it serves only for drivers that are that old."""
        address, size = c_void_p(), c_size_t(100)
        wanted = (self.driver, b"zeIntelGetDriverVersionString", byref(address))
        if not self.ze.status("zeDriverGetExtensionFunctionAddress", *wanted) and address.value:
            ask = ctypes.CFUNCTYPE(c_uint32, c_void_p, c_void_p, c_void_p)(address.value)
            text = ctypes.create_string_buffer(size.value + 1)
            if not ask(self._own_driver(), text, byref(size)) and text.value:
                return text.value.decode(errors="replace")
        old = self.ze.query("zeDriverGetProperties", self.driver, "driver_properties").driverVersion
        return f"{old >> 24}.{old >> 16 & 0xFF}.{old & 0xFFFF}"

    def _own_driver(self) -> c_void_p:
        """An extension bypasses the loader, which may have wrapped the driver's handle."""
        own = c_void_p()
        failed = self.ze.status("zelLoaderTranslateHandle", _DRIVER_HANDLE, self.driver, byref(own))
        return self.driver if failed else own

    @cached_property
    def context(self) -> c_void_p:
        return self.ze.create("zeContextCreate", self.driver, byref(structure("context_desc")))

    def allocate(self, size: int) -> c_void_p:
        description = byref(structure("device_mem_alloc_desc"))
        return self.ze.create(
            "zeMemAllocDevice", self.context, description, c_size_t(size), c_size_t(8), self.device
        )

    def build(self, spirv: bytes) -> c_void_p:
        description = structure(
            "module_desc", inputSize=len(spirv), pInputModule=spirv, pBuildFlags=b""
        )
        module, log = c_void_p(), c_void_p()
        arguments = (self.context, self.device, byref(description), byref(module), byref(log))
        if status := self.ze.status("zeModuleCreate", *arguments):
            raise CallFailed(f"zeModuleCreate returned {status:#010x}\n{self._text_of(log)}")
        name = structure("kernel_desc", pKernelName=b"probe")
        kernel = self.ze.create("zeKernelCreate", module, byref(name))
        note(
            shared=self.ze.query("zeKernelGetProperties", kernel, "kernel_properties").localMemSize
        )
        return kernel

    def _text_of(self, log: c_void_p) -> str:
        size = c_size_t()
        if not log or self.ze.status("zeModuleBuildLogGetString", log, byref(size), None):
            return ""
        text = ctypes.create_string_buffer(size.value + 1)
        self.ze.status("zeModuleBuildLogGetString", log, byref(size), text)
        return text.value.decode(errors="replace")

    def launch(self, kernel: c_void_p, seed: int) -> int:
        """Run one work item, and return the word that it wrote to the device's memory."""
        ze, word = self.ze, c_size_t(4)
        on_device = self.allocate(word.value)
        description = byref(structure("host_mem_alloc_desc"))
        on_host = ze.create("zeMemAllocHost", self.context, description, word, word)
        ctypes.memset(on_host, 0, word.value)
        ze.call("zeKernelSetGroupSize", kernel, 1, 1, 1)
        for position, value in enumerate((on_device, c_uint32(seed))):
            size = c_size_t(ctypes.sizeof(value))
            ze.call("zeKernelSetArgumentValue", kernel, position, size, byref(value))
        place = (self.context, self.device)
        queue = ze.create("zeCommandQueueCreate", *place, byref(structure("command_queue_desc")))
        commands = ze.create("zeCommandListCreate", *place, byref(structure("command_list_desc")))
        no_events = (None, 0, None)
        groups = (c_uint32 * 3)(1, 1, 1)
        ze.call("zeCommandListAppendLaunchKernel", commands, kernel, groups, *no_events)
        ze.call("zeCommandListAppendBarrier", commands, *no_events)
        ze.call("zeCommandListAppendMemoryCopy", commands, on_host, on_device, word, *no_events)
        ze.call("zeCommandListClose", commands)
        ze.call("zeCommandQueueExecuteCommandLists", queue, 1, byref(commands), None)
        ze.call("zeCommandQueueSynchronize", queue, _FOREVER)
        return int.from_bytes(ctypes.string_at(on_host, word.value), "little")
