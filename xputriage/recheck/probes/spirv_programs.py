"""The programs that run one of `kernels/`, and check the word that it writes.

A kernel goes straight to the driver, or through a SYCL graph. The driver is Level Zero for a GPU,
and for `cpu` Intel's OpenCL runtime, which builds and runs SPIR-V with no GPU.
"""

import ctypes
import os
import random
import shutil
import signal
import subprocess
import sys
from ctypes import byref, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from importlib import metadata
from pathlib import Path

from .environment import IS_WINDOWS, OPENCL_LOADER, find_library, is_simulated, register_cpu_runtime
from .level_zero import LevelZeroGpu
from .notes import (
    CallFailedError,
    NoDeviceError,
    UnavailableError,
    get_scratch_folder,
    note,
    note_result,
)

_SYCL_SOURCE = Path(__file__).with_name("sycl_graph.cpp")
_COMPILERS = ("g++", "c++", "clang++", "icpx")

_OPENCL_ADVICE = "Install intel-opencl-rt with pip, in the environment that --python names."
_MAX_HANDLES = 16
# From `CL/cl.h`.
_CL_DEVICE_TYPE_CPU = c_uint64(2)
_CL_MEM_READ_WRITE_AND_COPY_HOST_PTR = c_uint64(1 | 32)
_CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004
_CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010
_CL_DEVICE_LOCAL_MEM_SIZE = 0x1023
_CL_DEVICE_NAME = 0x102B
_CL_DRIVER_VERSION = 0x102D
_CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032
_CL_DEVICE_IL_VERSION = 0x105B
_CL_PROGRAM_BUILD_LOG = 0x1183
_CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2


def run_spirv_kernel(kind: str, index: int, spirv: str) -> None:
    """Build and run a kernel, given in hexadecimal, through the driver."""
    device = OpenClCpu() if kind == "cpu" else LevelZeroGpu(index)
    note(stage="build")
    kernel = device.build(bytes.fromhex(spirv))
    note(stage="launch")
    seed = _draw_seed()
    _note_word(device.launch(kernel, seed), seed)


def _draw_seed() -> int:
    # Random, so that stale memory is never right. Odd and large, so that float32 is never right.
    return random.randrange(2**28, 2**29) | 1


def _note_word(word: int, seed: int) -> None:
    # Every kernel writes `3 * seed`. The word is 0 until something does.
    note_result(is_right=word == 3 * seed, is_unwritten=word == 0)


def run_sycl_graph(kind: str, index: int, spirv: str, scratch: int) -> None:
    """Run a kernel in a SYCL graph, with `scratch` bytes of work-group scratch memory."""
    libraries = _find_sycl_libraries()
    note(sycl=_find_sycl_version(libraries))
    register_cpu_runtime()
    kernel = get_scratch_folder() / "kernel.spv"
    kernel.write_bytes(bytes.fromhex(spirv))
    seed = _draw_seed()
    program = _compile_sycl_program(libraries)
    command = [str(word) for word in (program, kind, index, kernel, seed, scratch)]
    note(stage="open", simulated=kind == "xpu" and is_simulated())
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as child:
        for line in child.stdout or ():
            _forward_sycl_line(line.rstrip("\n"), kind, index, seed)
    if child.returncode < 0:
        signal_name = signal.Signals(-child.returncode).name
        raise CallFailedError(f"the SYCL program was killed by {signal_name}")
    if child.returncode:
        raise CallFailedError(f"the SYCL program exited with status {child.returncode}")


def _find_sycl_libraries() -> Path:
    if IS_WINDOWS:
        raise UnavailableError("This probe builds its program on Linux only.", "Run it on Linux.")
    library = find_library("libsycl.so")
    if library is None or not (library.parent.parent / "include/sycl/sycl.hpp").is_file():
        raise UnavailableError(
            f"No SYCL runtime with headers is installed for {sys.executable}.",
            "Give --python the interpreter that ran the tests, or install intel-sycl-rt with pip.",
        )
    return library.parent


def _find_sycl_version(libraries: Path) -> str:
    site_packages = [str(folder) for folder in libraries.glob("python*/site-packages")]
    for wheel in metadata.distributions(name="intel-sycl-rt", path=site_packages):
        return wheel.version
    return f"in {libraries}"


def _compile_sycl_program(libraries: Path) -> Path:
    """Build `sycl_graph.cpp` against the user's runtime, once for all attempts of a command."""
    program = get_scratch_folder().parent / "sycl_graph"
    if program.exists():
        return program
    compiler = _find_compiler()
    command = [compiler, "-std=c++17", "-w", str(_SYCL_SOURCE), "-o", str(program)]
    command += [f"-I{libraries.parent / 'include'}", f"-L{libraries}", "-lsycl"]
    command += ["-Xlinker", f"-rpath={libraries}"]
    if subprocess.run(command, check=False).returncode:
        raise UnavailableError(
            f"{compiler} cannot build the probe against the SYCL runtime in {libraries}.",
            "It needs C++17, and a runtime that has work-group scratch memory (2025.1 or later).",
        )
    return program


def _find_compiler() -> str:
    for name in (os.environ.get("CXX", ""), *_COMPILERS):
        compiler = shutil.which(name)
        if compiler:
            return compiler
    raise UnavailableError("No C++ compiler was found.", "Install g++, or name one in CXX.")


def _forward_sycl_line(line: str, kind: str, index: int, seed: int) -> None:
    """Turn the SYCL program's `note NAME VALUE` into a note, and print its other lines."""
    if not line.startswith("note "):
        print(line)
        return
    name, _, value = line.removeprefix("note ").partition(" ")
    if name == "missing":
        needed = "intel-opencl-rt with pip" if kind == "cpu" else "Intel's GPU driver"
        raise NoDeviceError(
            f"The SYCL runtime finds no device {kind}:{index}.",
            f"Install {needed}, and check ONEAPI_DEVICE_SELECTOR.",
        )
    if name == "word":
        _note_word(int(value), seed)
    else:
        note(**{name: value})


class OpenClCpu:
    """The first OpenCL CPU device that takes SPIR-V. Opening it notes its properties."""

    def __init__(self) -> None:
        try:
            self._library = _load_opencl()
        except OSError as error:
            raise UnavailableError(f"OpenCL cannot be loaded ({error}).", _OPENCL_ADVICE) from error
        note(stage="open")
        devices = []
        for platform in self._list_handles("clGetPlatformIDs"):
            for device in self._list_handles("clGetDeviceIDs", platform, _CL_DEVICE_TYPE_CPU):
                if b"SPIR-V" in self._query("clGetDeviceInfo", device, _CL_DEVICE_IL_VERSION):
                    devices.append(device)
        if not devices:
            raise UnavailableError("OpenCL finds no CPU device that takes SPIR-V.", _OPENCL_ADVICE)
        self._device = devices[0]
        self._note_properties()
        self._context = self._create("clCreateContext", None, 1, byref(self._device), None, None)

    def build(self, spirv: bytes) -> c_void_p:
        """Build a SPIR-V module, and return its kernel."""
        device = self._device
        program = self._create("clCreateProgramWithIL", self._context, spirv, c_size_t(len(spirv)))
        try:
            self._call("clBuildProgram", program, 1, byref(device), b"", None, None)
        except CallFailedError as error:
            log = self._query("clGetProgramBuildInfo", program, device, _CL_PROGRAM_BUILD_LOG)
            raise CallFailedError(f"{error}\n{_decode_text(log)}") from None
        kernel = self._create("clCreateKernel", program, b"probe")
        shared = self._query("clGetKernelWorkGroupInfo", kernel, device, _CL_KERNEL_LOCAL_MEM_SIZE)
        note(shared=_decode_number(shared))
        return kernel

    def launch(self, kernel: c_void_p, seed: int) -> int:
        """Run one work item, and return the word that it wrote."""
        context = self._context
        word = c_uint32()
        size = c_size_t(4)
        queue = self._create("clCreateCommandQueueWithProperties", context, self._device, None)
        flags = _CL_MEM_READ_WRITE_AND_COPY_HOST_PTR
        buffer = self._create("clCreateBuffer", context, flags, size, byref(word))
        for position, value in enumerate((buffer, c_uint32(seed))):
            value_size = c_size_t(ctypes.sizeof(value))
            self._call("clSetKernelArg", kernel, position, value_size, byref(value))
        one = byref(c_size_t(1))
        no_events = (0, None, None)
        self._call("clEnqueueNDRangeKernel", queue, kernel, 1, None, one, one, *no_events)
        self._call(
            "clEnqueueReadBuffer", queue, buffer, 1, c_size_t(0), size, byref(word), *no_events
        )
        return word.value

    def _note_properties(self) -> None:
        def query_device(name: int) -> bytes:
            return self._query("clGetDeviceInfo", self._device, name)

        note(
            device=_decode_text(query_device(_CL_DEVICE_NAME)),
            driver=_decode_text(query_device(_CL_DRIVER_VERSION)),
            limit=_decode_number(query_device(_CL_DEVICE_LOCAL_MEM_SIZE)),
            group_size=_decode_number(query_device(_CL_DEVICE_MAX_WORK_GROUP_SIZE)),
            largest_allocation=_decode_number(query_device(_CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
            fp64=bool(_decode_number(query_device(_CL_DEVICE_DOUBLE_FP_CONFIG))),
        )

    def _call(self, function: str, *arguments: object) -> None:
        status = getattr(self._library, function)(*arguments)
        if status:
            raise CallFailedError(f"{function} returned {status}")

    def _create(self, function: str, *arguments: object) -> c_void_p:
        create = getattr(self._library, function)
        create.restype = c_void_p
        status = c_int32()
        handle = c_void_p(create(*arguments, byref(status)))
        if status.value:
            raise CallFailedError(f"{function} returned {status.value}")
        return handle

    def _list_handles(self, function: str, *arguments: object) -> list[c_void_p]:
        handles = (c_void_p * _MAX_HANDLES)()
        count = c_uint32()
        # Finding none is an error to OpenCL, which leaves the count at 0.
        getattr(self._library, function)(*arguments, _MAX_HANDLES, handles, byref(count))
        return [c_void_p(handle) for handle in handles[: count.value]]

    def _query(self, function: str, *arguments: object) -> bytes:
        query = getattr(self._library, function)
        size = c_size_t()
        query(*arguments, c_size_t(0), None, byref(size))
        value = ctypes.create_string_buffer(size.value)
        query(*arguments, size, value, None)
        return value.raw


def _load_opencl() -> ctypes.CDLL:
    runtime = register_cpu_runtime()
    if runtime is None:
        return ctypes.CDLL(OPENCL_LOADER)
    # The wheel's loader cannot find the libraries beside it, until the runtime has loaded them.
    ctypes.CDLL(str(runtime))
    return ctypes.CDLL(str(find_library(OPENCL_LOADER) or OPENCL_LOADER))


def _decode_text(data: bytes) -> str:
    return data.rstrip(b"\0").decode(errors="replace").strip()


def _decode_number(data: bytes) -> int:
    return int.from_bytes(data, "little")
