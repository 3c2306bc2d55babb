"""Finds out which switches a Python's PyTorch, runtime and driver can read.

`python layers_system.py FILE` reads the question from that JSON file, and puts the answer there. It
runs in the tests' Python, so it imports nothing of xputriage.
"""

import json
import mmap
import os
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def describe_system(operator: str, readers: list[tuple[str, list[str]]]) -> dict[str, Any]:
    """Return the back end, the adapter, an operator's overloads, and the names that are read."""
    answer: dict[str, Any] = {"backend": "cpu", "adapter": "", "overloads": []}
    if find_spec("torch"):
        torch = import_module("torch")
        if hasattr(torch, "xpu") and torch.xpu.is_available():
            is_v2 = torch.xpu.get_device_properties(0).platform_name.endswith("V2")
            answer["backend"] = "xpu"
            answer["adapter"] = "v1"
            if is_v2:
                answer["adapter"] = "v2"
            answer["overloads"] = list_overloads(torch, operator, "XPU")
        elif torch.cuda.is_available():
            answer["backend"] = "cuda"
    answer["read"] = [
        (pattern, name)
        for pattern, names in readers
        for name in names
        if any(_holds_name(file, name) for file in _find_files(pattern))
    ]
    return answer


def list_overloads(torch: Any, operator: str, dispatch_key: str) -> list[str]:
    """Return the overloads with a kernel of their own, such as `abs.out` for `abs`.

    A test's name has more than ATen's: `nn_functional_gelu`, `div_trunc_rounding`. So the first
    run of its words that names an operator counts, at its longest.
    """
    overloads: dict[str, list[str]] = {}
    for full_name in torch._C._dispatch_get_all_op_names():
        namespace, _, overload = full_name.partition("::")
        if namespace == "aten":
            name = overload.partition(".")[0].strip("_")
            name = name.removeprefix("native_").removesuffix("_backward")
            overloads.setdefault(name, [])
            if torch._C._dispatch_has_kernel_for_dispatch_key(full_name, dispatch_key):
                overloads[name].append(overload)
    words = "_" + operator.removeprefix("aten::").replace(".", "_") + "_"
    names = [name for name in overloads if f"_{name}_" in words]
    best = min(names, key=lambda name: (words.index(f"_{name}_"), -len(name)), default="")
    return sorted(overloads.get(best, []))


def _find_files(pattern: str) -> set[Path]:
    """Find a path in a package, such as `triton/knobs.py`, or a library by its name."""
    package, _, inside = pattern.partition("/")
    if inside:
        spec = find_spec(package)
        if not spec:
            return set()
        folders = {Path(folder) for folder in spec.submodule_search_locations or ()}
    else:
        folders = _list_library_folders()
    return {file.resolve() for folder in folders for file in folder.glob(inside or pattern)}


def _list_library_folders() -> set[Path]:
    if sys.platform == "win32":
        return {Path(sys.prefix, "Library", "bin"), *map(Path, os.get_exec_path())}
    folders = set()
    # Opening the device has loaded the libraries that count.
    with suppress(OSError):
        for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
            if ".so" in line:
                folders.add(Path(line.split(maxsplit=5)[-1]).parent)
    return folders


def _holds_name(path: Path, name: str) -> bool:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return data.find(name.encode()) >= 0
    except (OSError, ValueError):
        return False


if __name__ == "__main__":
    # Our neighbours must not pass for the user's modules.
    own_folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != own_folder]
    exchange = Path(sys.argv[1])
    question = json.loads(exchange.read_text(encoding="utf-8"))
    exchange.write_text(json.dumps(describe_system(**question)), encoding="utf-8")
