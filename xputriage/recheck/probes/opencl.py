"""Intel's OpenCL CPU runtime, which builds and runs SPIR-V with no GPU."""

import ctypes
from ctypes import byref, c_int32, c_size_t, c_uint32, c_uint64, c_void_p

from .notes import CallFailed, Unavailable, note
from .runtimes import WINDOWS, find_library, register_cpu_runtime

_LOADER = "OpenCL.dll" if WINDOWS else "libOpenCL.so.1"
_INSTALL = "Install intel-opencl-rt with pip, in the environment that --python names."
_CPU = c_uint64(2)
_READ_WRITE_COPY = c_uint64(1 | 32)
_MOST = 16
_MAX_WORK_GROUP_SIZE = 0x1004
_MAX_MEM_ALLOC_SIZE = 0x1010
_LOCAL_MEM_SIZE = 0x1023
_NAME = 0x102B
_DRIVER_VERSION = 0x102D
_DOUBLE_FP_CONFIG = 0x1032
_IL_VERSION = 0x105B
_BUILD_LOG = 0x1183
_KERNEL_LOCAL_MEM_SIZE = 0x11B2


def _text(data: bytes) -> str:
    return data.rstrip(b"\0").decode(errors="replace").strip()


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")


def _load() -> ctypes.CDLL:
    runtime = register_cpu_runtime()
    if runtime is None:
        return ctypes.CDLL(_LOADER)
    # The wheel's loader cannot find the libraries beside it, until the runtime has loaded them.
    ctypes.CDLL(str(runtime))
    return ctypes.CDLL(str(find_library(_LOADER) or _LOADER))


class Cpu:
    def __init__(self) -> None:
        try:
            self._library = _load()
        except OSError as error:
            raise Unavailable(f"OpenCL cannot be loaded ({error}).", _INSTALL) from error
        note(stage="open")
        devices = [
            device
            for platform in self._handles("clGetPlatformIDs")
            for device in self._handles("clGetDeviceIDs", platform, _CPU)
            if b"SPIR-V" in self._info("clGetDeviceInfo", device, _IL_VERSION)
        ]
        if not devices:
            raise Unavailable("OpenCL finds no CPU device that takes SPIR-V.", _INSTALL)
        self._device = devices[0]
        self._describe()
        self._context = self._create("clCreateContext", None, 1, byref(self._device), None, None)

    def _describe(self) -> None:
        def info(name: int) -> bytes:
            return self._info("clGetDeviceInfo", self._device, name)

        note(
            device=_text(info(_NAME)),
            driver=_text(info(_DRIVER_VERSION)),
            limit=_number(info(_LOCAL_MEM_SIZE)),
            group_size=_number(info(_MAX_WORK_GROUP_SIZE)),
            largest_allocation=_number(info(_MAX_MEM_ALLOC_SIZE)),
            fp64=bool(_number(info(_DOUBLE_FP_CONFIG))),
        )

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._library, function)(*arguments):
            raise CallFailed(f"{function} returned {status}")

    def _create(self, function: str, *arguments: object) -> c_void_p:
        status, create = c_int32(), getattr(self._library, function)
        create.restype = c_void_p
        handle = c_void_p(create(*arguments, byref(status)))
        if status.value:
            raise CallFailed(f"{function} returned {status.value}")
        return handle

    def _handles(self, function: str, *arguments: object) -> list[c_void_p]:
        found, count = (c_void_p * _MOST)(), c_uint32()
        # Finding none is an error to OpenCL, which leaves the count at 0.
        getattr(self._library, function)(*arguments, _MOST, found, byref(count))
        return [c_void_p(handle) for handle in found[: count.value]]

    def _info(self, function: str, *arguments: object) -> bytes:
        query, size = getattr(self._library, function), c_size_t()
        query(*arguments, c_size_t(0), None, byref(size))
        value = ctypes.create_string_buffer(size.value)
        query(*arguments, size, value, None)
        return value.raw

    def build(self, spirv: bytes) -> c_void_p:
        program = self._create("clCreateProgramWithIL", self._context, spirv, c_size_t(len(spirv)))
        try:
            self._call("clBuildProgram", program, 1, byref(self._device), b"", None, None)
        except CallFailed as error:
            log = self._info("clGetProgramBuildInfo", program, self._device, _BUILD_LOG)
            raise CallFailed(f"{error}\n{_text(log)}") from None
        kernel = self._create("clCreateKernel", program, b"probe")
        used = self._info("clGetKernelWorkGroupInfo", kernel, self._device, _KERNEL_LOCAL_MEM_SIZE)
        note(shared=_number(used))
        return kernel

    def launch(self, kernel: c_void_p, seed: int) -> int:
        """Run one work item, and return the word that it wrote."""
        result, word, one = c_uint32(), c_size_t(4), byref(c_size_t(1))
        queue = self._create(
            "clCreateCommandQueueWithProperties", self._context, self._device, None
        )
        buffer = self._create(
            "clCreateBuffer", self._context, _READ_WRITE_COPY, word, byref(result)
        )
        for position, value in enumerate((buffer, c_uint32(seed))):
            size = c_size_t(ctypes.sizeof(value))
            self._call("clSetKernelArg", kernel, position, size, byref(value))
        no_events = (0, None, None)
        self._call("clEnqueueNDRangeKernel", queue, kernel, 1, None, one, one, *no_events)
        self._call(
            "clEnqueueReadBuffer", queue, buffer, 1, c_size_t(0), word, byref(result), *no_events
        )
        return result.value
