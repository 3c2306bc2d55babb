"""Builds `sycl_graph.cpp` against the user's SYCL runtime, and runs it."""

import os
import shutil
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from .notes import CallFailed, NoDevice, Unavailable, note, scratch_folder
from .runtimes import WINDOWS, find_library, is_simulated, register_cpu_runtime
from .spirv_kernel import new_seed, note_result

_COMPILERS = ("g++", "c++", "clang++", "icpx")


def _runtime_folder() -> Path:
    if WINDOWS:
        raise Unavailable("This probe builds its program on Linux only.", "Run it on Linux.")
    library = find_library("libsycl.so")
    if library is None or not (library.parent.parent / "include/sycl/sycl.hpp").is_file():
        raise Unavailable(
            f"No SYCL runtime with headers is installed for {sys.executable}.",
            "Give --python the interpreter that ran the tests, or install intel-sycl-rt with pip.",
        )
    return library.parent


def _version(libraries: Path) -> str:
    packages = [str(folder) for folder in libraries.glob("python*/site-packages")]
    wheel = next(iter(metadata.distributions(name="intel-sycl-rt", path=packages)), None)
    return wheel.version if wheel else f"in {libraries}"


def _program(libraries: Path) -> Path:
    # The folder above is shared by the attempts of one command, so this compiles once.
    program = scratch_folder().parent / "sycl_graph"
    if program.exists():
        return program
    compiler = next(filter(None, map(shutil.which, (os.environ.get("CXX", ""), *_COMPILERS))), None)
    if compiler is None:
        raise Unavailable("No C++ compiler was found.", "Install g++, or name one in CXX.")
    command = [compiler, "-std=c++17", "-w", str(Path(__file__).with_suffix(".cpp"))]
    command += ["-o", str(program), f"-I{libraries.parent / 'include'}", f"-L{libraries}", "-lsycl"]
    command += ["-Xlinker", f"-rpath={libraries}"]
    if subprocess.run(command, check=False).returncode:
        raise Unavailable(
            f"{compiler} cannot build the probe against the SYCL runtime in {libraries}.",
            "It needs C++17, and a runtime that has work-group scratch memory (2025.1 or later).",
        )
    return program


def run(kind: str, index: int, spirv: str, scratch: int) -> None:
    libraries = _runtime_folder()
    note(sycl=_version(libraries))
    register_cpu_runtime()
    kernel, seed = scratch_folder() / "kernel.spv", new_seed()
    kernel.write_bytes(bytes.fromhex(spirv))
    command = [str(part) for part in (_program(libraries), kind, index, kernel, seed, scratch)]
    note(stage="open", simulated=kind == "xpu" and is_simulated())
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, errors="replace") as child:
        for line in child.stdout or ():
            _take(line.rstrip("\n"), kind, index, seed)
    if child.returncode < 0:
        raise CallFailed(f"the SYCL program was killed by {signal.Signals(-child.returncode).name}")
    if child.returncode:
        raise CallFailed(f"the SYCL program exited with status {child.returncode}")


def _take(line: str, kind: str, index: int, seed: int) -> None:
    if not line.startswith("note "):
        print(line)
        return
    name, _, value = line.removeprefix("note ").partition(" ")
    if name == "missing":
        needed = "intel-opencl-rt with pip" if kind == "cpu" else "Intel's GPU driver"
        raise NoDevice(
            f"The SYCL runtime finds no device {kind}:{index}.",
            f"Install {needed}, and check ONEAPI_DEVICE_SELECTOR.",
        )
    if name == "word":
        note_result(seed, int(value))
    else:
        note(**{name: value})
