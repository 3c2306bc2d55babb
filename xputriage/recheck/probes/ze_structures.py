"""Level Zero's structures, named and laid out as in `ze_api.h`."""

import ctypes
from ctypes import c_char, c_char_p, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from typing import Any

# Each structure's `stype`, and its fields after `stype` and `pNext`, as runs of one type.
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


def structure(name: str, **values: object) -> Any:
    """Make a `ze_NAME_t` with its `stype` set."""
    stype, runs = LAYOUTS[name]
    fields: list[tuple[str, Any]] = [("stype", c_uint32), ("pNext", c_void_p)]
    fields += [(field, kind) for kind, names in runs for field in names.split()]
    return type(name, (ctypes.Structure,), {"_fields_": fields})(stype=stype, **values)
