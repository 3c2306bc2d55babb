"""An Intel GPU through Level Zero and ctypes, and the programs that ask the driver about memory.

Nothing is freed: the process ends after one attempt.
"""

import ctypes
import os
import re
from ctypes import byref, c_char, c_char_p, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from functools import cached_property
from typing import Any

from .environment import (
    IS_WINDOWS,
    LEVEL_ZERO_LOADER,
    SELECTOR,
    GpuEntry,
    find_library,
    is_simulated,
    list_visible_gpus,
)
from .notes import CallFailedError, NoDeviceError, UnavailableError, note

if IS_WINDOWS:
    _INSTALL_ADVICE = "Install Intel's GPU driver."
else:
    _INSTALL_ADVICE = (
        "Install Level Zero and Intel's compute runtime (libze1, and libze-intel-gpu1 or "
        "intel-opencl-icd), and check that this user can open /dev/dri/renderD*."
    )

_INIT_FLAG_GPU_ONLY = 1
_DEVICE_FLAG_INTEGRATED = 1
_MODULE_FLAG_FP64 = 2
_IPC_FLAG_MEMORY = 1
_IPC_HANDLE_BYTES = 64
_HANDLE_TYPE_DRIVER = 0
_NO_TIMEOUT = c_uint64(2**64 - 1)
_ERROR_UNINITIALIZED = 0x78000001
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
_RUNTIME_HEADERS = ("ur_api.h", "unified-runtime/ur_api.h", "sycl/ur_api.h")
_PAGE_SIZE_QUERY = re.compile(r"UR_APICALL\s+urVirtualMemGranularityGetInfo\((.*?)\);", re.DOTALL)

# The structures of `ze_api.h`: each one's `stype`, and its fields after `stype` and `pNext`, as
# runs of one type. A test compares them with that header.
LAYOUTS: dict[str, tuple[int, list[tuple[Any, str]]]] = {
    "driver_properties": (0x1, [(c_uint8 * 16, "uuid"), (c_uint32, "driverVersion")]),
    "driver_ipc_properties": (0x2, [(c_uint32, "flags")]),
    "device_properties": (
        0x3,
        [
            (c_uint32, "type vendorId deviceId flags subdeviceId coreClockRate"),
            (c_uint64, "maxMemAllocSize"),
            (c_uint32, "maxHardwareContexts maxCommandQueuePriority numThreadsPerEU"),
            (c_uint32, "physicalEUSimdWidth numEUsPerSubslice numSubslicesPerSlice numSlices"),
            (c_uint64, "timerResolution"),
            (c_uint32, "timestampValidBits kernelTimestampValidBits"),
            (c_uint8 * 16, "uuid"),
            (c_char * 256, "name"),
        ],
    ),
    "device_compute_properties": (
        0x4,
        [
            (c_uint32, "maxTotalGroupSize maxGroupSizeX maxGroupSizeY maxGroupSizeZ"),
            (c_uint32, "maxGroupCountX maxGroupCountY maxGroupCountZ"),
            (c_uint32, "maxSharedLocalMemory numSubGroupSizes"),
            (c_uint32 * 8, "subGroupSizes"),
        ],
    ),
    "device_module_properties": (
        0x5,
        [
            (c_uint32, "spirvVersionSupported flags fp16flags fp32flags fp64flags"),
            (c_uint32, "maxArgumentsSize printfBufferSize"),
            (c_uint8 * 16, "nativeKernelSupported"),
        ],
    ),
    "context_desc": (0xD, [(c_uint32, "flags")]),
    "command_queue_desc": (0xE, [(c_uint32, "ordinal index flags mode priority")]),
    "command_list_desc": (0xF, [(c_uint32, "commandQueueGroupOrdinal flags")]),
    "device_mem_alloc_desc": (0x15, [(c_uint32, "flags ordinal")]),
    "host_mem_alloc_desc": (0x16, [(c_uint32, "flags")]),
    "module_desc": (
        0x1B,
        [
            (c_uint32, "format"),
            (c_size_t, "inputSize"),
            (c_char_p, "pInputModule pBuildFlags"),
            (c_void_p, "pConstants"),
        ],
    ),
    "kernel_desc": (0x1D, [(c_uint32, "flags"), (c_char_p, "pKernelName")]),
    "kernel_properties": (
        0x1E,
        [
            (c_uint32, "numKernelArgs requiredGroupSizeX requiredGroupSizeY requiredGroupSizeZ"),
            (c_uint32, "requiredNumSubGroups requiredSubgroupSize maxSubgroupSize"),
            (c_uint32, "maxNumSubgroups localMemSize privateMemSize spillMemSize"),
            (c_uint8 * 32, "uuid"),
        ],
    ),
    "physical_mem_desc": (0x20, [(c_uint32, "flags"), (c_size_t, "size")]),
}


def make_structure(name: str, **values: object) -> Any:
    """Make a `ze_NAME_t` with its `stype` set."""
    stype, runs = LAYOUTS[name]
    fields: list[tuple[str, Any]] = [("stype", c_uint32), ("pNext", c_void_p)]
    for c_type, field_names in runs:
        fields += [(field_name, c_type) for field_name in field_names.split()]
    structure_type = type(name, (ctypes.Structure,), {"_fields_": fields})
    return structure_type(stype=stype, **values)


class LevelZero:
    """Level Zero's loader library."""

    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL(LEVEL_ZERO_LOADER)
        except OSError as error:
            missing = f"{LEVEL_ZERO_LOADER} cannot be loaded."
            raise NoDeviceError(missing, _INSTALL_ADVICE) from error

    def try_call(self, function: str, *arguments: object) -> int:
        """Call a function and return its status, which is 0 for success."""
        return int(getattr(self._library, function)(*arguments)) & 0xFFFFFFFF

    def call(self, function: str, *arguments: object) -> None:
        """Call a function that must succeed."""
        status = self.try_call(function, *arguments)
        if status:
            raise CallFailedError(f"{function} returned {status:#010x}")

    def create(self, function: str, *arguments: object) -> c_void_p:
        """Call a function whose last argument receives a handle, and return that."""
        handle = c_void_p()
        self.call(function, *arguments, byref(handle))
        return handle

    def list_handles(self, function: str, *arguments: object) -> list[c_void_p]:
        """Call a function whose last arguments receive a count and an array of handles."""
        count = c_uint32()
        self.call(function, *arguments, byref(count), None)
        handles = (c_void_p * count.value)()
        if count.value:
            self.call(function, *arguments, byref(count), handles)
        return [c_void_p(handle) for handle in handles]

    def query(self, function: str, handle: c_void_p, structure_name: str) -> Any:
        """Call a function that fills in a structure of properties, and return that."""
        properties = make_structure(structure_name)
        self.call(function, handle, byref(properties))
        return properties


def _list_gpus(ze: LevelZero) -> list[tuple[c_void_p, c_void_p]]:
    """Return the driver and device handles of the GPUs that PyTorch sees."""
    status = ze.try_call("zeInit", _INIT_FLAG_GPU_ONLY)
    # After a failed zeInit, any further call may crash.
    if status == _ERROR_UNINITIALIZED:
        return []
    if status in _SETUP_FAULTS:
        raise UnavailableError(*_SETUP_FAULTS[status])
    if status:
        raise CallFailedError(f"zeInit returned {status:#010x}")
    gpus = []
    for driver in ze.list_handles("zeDriverGet"):
        gpus += [(driver, device) for device in ze.list_handles("zeDeviceGet", driver)]
    entries = []
    for driver, device in gpus:
        flags = ze.query("zeDeviceGetProperties", device, "device_properties").flags
        entries.append(GpuEntry(driver.value or 0, bool(flags & _DEVICE_FLAG_INTEGRATED)))
    selector = os.environ.get(SELECTOR, "")
    visible = [gpus[position] for position in list_visible_gpus(entries, selector)]
    if gpus and not visible:
        raise NoDeviceError(f"{SELECTOR}={selector} hides every GPU.", "Change or unset it.")
    return visible


class LevelZeroGpu:
    """The GPU that PyTorch calls `xpu:INDEX`. Opening it notes its properties."""

    def __init__(self, index: int) -> None:
        self.ze = LevelZero()
        note(stage="open")
        gpus = _list_gpus(self.ze)
        if not gpus:
            raise NoDeviceError("Level Zero finds no GPU.", _INSTALL_ADVICE)
        if index >= len(gpus):
            raise UnavailableError(
                f"There is no xpu:{index}; the last GPU is xpu:{len(gpus) - 1}.",
                f"Choose another with --on, or check ZE_AFFINITY_MASK and {SELECTOR}.",
            )
        self.driver, self.device = gpus[index]
        note(count=len(gpus))
        self._note_properties()

    def _note_properties(self) -> None:
        query = self.ze.query
        general = query("zeDeviceGetProperties", self.device, "device_properties")
        name = general.name.decode(errors="replace")
        note(device=name, device_id=f"{general.deviceId:#06x}", simulated=is_simulated())
        compute = query("zeDeviceGetComputeProperties", self.device, "device_compute_properties")
        module = query("zeDeviceGetModuleProperties", self.device, "device_module_properties")
        note(
            driver=self._query_version_string() or self._query_version_number(),
            limit=compute.maxSharedLocalMemory,
            group_size=compute.maxTotalGroupSize,
            largest_allocation=general.maxMemAllocSize,
            fp64=bool(module.flags & _MODULE_FLAG_FP64),
        )

    def _query_version_string(self) -> str:
        """Return the driver's version from Intel's extension, or "" if it has none."""
        address = c_void_p()
        arguments = (self.driver, b"zeIntelGetDriverVersionString", byref(address))
        if self.ze.try_call("zeDriverGetExtensionFunctionAddress", *arguments) or not address.value:
            return ""
        get_version = ctypes.CFUNCTYPE(c_uint32, c_void_p, c_void_p, c_void_p)(address.value)
        size = c_size_t(100)
        text = ctypes.create_string_buffer(size.value + 1)
        if get_version(self._unwrap_driver(), text, byref(size)):
            return ""
        return text.value.decode(errors="replace")

    def _query_version_number(self) -> str:
        """Return `driverVersion`. It says 1.3 for ever, so it serves only for drivers that old."""
        properties = self.ze.query("zeDriverGetProperties", self.driver, "driver_properties")
        version = properties.driverVersion
        return f"{version >> 24}.{version >> 16 & 0xFF}.{version & 0xFFFF}"

    def _unwrap_driver(self) -> c_void_p:
        """Return the handle for an extension, which bypasses the loader and its wrapping."""
        unwrapped = c_void_p()
        arguments = (_HANDLE_TYPE_DRIVER, self.driver, byref(unwrapped))
        if self.ze.try_call("zelLoaderTranslateHandle", *arguments):
            return self.driver
        return unwrapped

    @cached_property
    def context(self) -> c_void_p:
        return self.ze.create("zeContextCreate", self.driver, byref(make_structure("context_desc")))

    def allocate(self, size: int) -> c_void_p:
        """Allocate device memory."""
        description = byref(make_structure("device_mem_alloc_desc"))
        alignment = c_size_t(8)
        return self.ze.create(
            "zeMemAllocDevice", self.context, description, c_size_t(size), alignment, self.device
        )

    def build(self, spirv: bytes) -> c_void_p:
        """Build a SPIR-V module, and return its kernel."""
        description = make_structure(
            "module_desc", inputSize=len(spirv), pInputModule=spirv, pBuildFlags=b""
        )
        module = c_void_p()
        log = c_void_p()
        arguments = (self.context, self.device, byref(description), byref(module), byref(log))
        status = self.ze.try_call("zeModuleCreate", *arguments)
        if status:
            raise CallFailedError(f"zeModuleCreate returned {status:#010x}\n{self._read_log(log)}")
        kernel_description = make_structure("kernel_desc", pKernelName=b"probe")
        kernel = self.ze.create("zeKernelCreate", module, byref(kernel_description))
        properties = self.ze.query("zeKernelGetProperties", kernel, "kernel_properties")
        note(shared=properties.localMemSize)
        return kernel

    def _read_log(self, log: c_void_p) -> str:
        size = c_size_t()
        if not log or self.ze.try_call("zeModuleBuildLogGetString", log, byref(size), None):
            return ""
        text = ctypes.create_string_buffer(size.value + 1)
        self.ze.try_call("zeModuleBuildLogGetString", log, byref(size), text)
        return text.value.decode(errors="replace")

    def launch(self, kernel: c_void_p, seed: int) -> int:
        """Run one work item, and return the word that it wrote to the device's memory."""
        ze = self.ze
        size = c_size_t(4)
        on_device = self.allocate(size.value)
        host_description = byref(make_structure("host_mem_alloc_desc"))
        on_host = ze.create("zeMemAllocHost", self.context, host_description, size, size)
        ctypes.memset(on_host, 0, size.value)

        ze.call("zeKernelSetGroupSize", kernel, 1, 1, 1)
        for position, value in enumerate((on_device, c_uint32(seed))):
            value_size = c_size_t(ctypes.sizeof(value))
            ze.call("zeKernelSetArgumentValue", kernel, position, value_size, byref(value))

        queue_description = byref(make_structure("command_queue_desc"))
        queue = ze.create("zeCommandQueueCreate", self.context, self.device, queue_description)
        list_description = byref(make_structure("command_list_desc"))
        commands = ze.create("zeCommandListCreate", self.context, self.device, list_description)
        no_events = (None, 0, None)
        group_counts = (c_uint32 * 3)(1, 1, 1)
        ze.call("zeCommandListAppendLaunchKernel", commands, kernel, group_counts, *no_events)
        ze.call("zeCommandListAppendBarrier", commands, *no_events)
        ze.call("zeCommandListAppendMemoryCopy", commands, on_host, on_device, size, *no_events)
        ze.call("zeCommandListClose", commands)
        ze.call("zeCommandQueueExecuteCommandLists", queue, 1, byref(commands), None)
        ze.call("zeCommandQueueSynchronize", queue, _NO_TIMEOUT)
        return int.from_bytes(ctypes.string_at(on_host, size.value), "little")


def run_ipc_handle(kind: str, index: int) -> None:
    """Export device memory for another process, as symmetric memory must."""
    gpu = LevelZeroGpu(index)
    note(stage="query")
    ipc = gpu.ze.query("zeDriverGetIpcProperties", gpu.driver, "driver_ipc_properties")
    if not ipc.flags & _IPC_FLAG_MEMORY:
        raise CallFailedError("the driver does not set ZE_IPC_PROPERTY_FLAG_MEMORY")
    handle = ctypes.create_string_buffer(_IPC_HANDLE_BYTES)
    gpu.ze.call("zeMemGetIpcHandle", gpu.context, gpu.allocate(4096), handle)
    note(result="right")


def run_physical_memory(kind: str, index: int, size: int, page_for: int) -> None:
    """Create physical memory for `size` bytes, rounded up to the page size of `page_for` bytes."""
    gpu = LevelZeroGpu(index)
    context = gpu.context
    note(stage="query")
    _note_runtime_fix()
    page = c_size_t()
    gpu.ze.call("zeVirtualMemQueryPageSize", context, gpu.device, c_size_t(page_for), byref(page))
    rounded = size + -size % page.value
    note(page=page.value, rounded=rounded)
    description = make_structure("physical_mem_desc", size=rounded)
    gpu.ze.create("zePhysicalMemCreate", context, gpu.device, byref(description))
    note(result="right")


def _note_runtime_fix() -> None:
    """Note whether the SYCL runtime can ask about the real size. The fix added a parameter."""
    library = find_library("libur_loader.so.0")
    if library is None:
        return
    for name in _RUNTIME_HEADERS:
        header = library.parent.parent / "include" / name
        if not header.is_file():
            continue
        declaration = _PAGE_SIZE_QUERY.search(header.read_text("utf-8", "replace"))
        if declaration:
            note(passes_size="allocationSize" in declaration[1])
