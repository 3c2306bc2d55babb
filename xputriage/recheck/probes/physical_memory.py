"""Creates physical memory for `size` bytes, rounded up to the page size of `page_for` bytes."""

import re
from ctypes import byref, c_size_t

from .level_zero import Gpu
from .notes import note
from .runtimes import find_library
from .ze_structures import structure

_HEADERS = ("ur_api.h", "unified-runtime/ur_api.h", "sycl/ur_api.h")
_QUERY = re.compile(r"UR_APICALL\s+urVirtualMemGranularityGetInfo\((.*?)\);", re.DOTALL)


def _note_runtime() -> None:
    """The runtime's fix added a parameter, so its header tells whether it is mended."""
    library = find_library("libur_loader.so.0")
    for header in (library.parent.parent / "include" / name for name in _HEADERS if library):
        if header.is_file() and (found := _QUERY.search(header.read_text("utf-8", "replace"))):
            note(passes_size="allocationSize" in found[1])


def run(kind: str, index: int, size: int, page_for: int) -> None:
    gpu = Gpu(index)
    place, page = (gpu.context, gpu.device), c_size_t()
    note(stage="query")
    _note_runtime()
    gpu.ze.call("zeVirtualMemQueryPageSize", *place, c_size_t(page_for), byref(page))
    rounded = size + -size % page.value
    note(page=page.value, rounded=rounded)
    description = structure("physical_mem_desc", size=rounded)
    gpu.ze.create("zePhysicalMemCreate", *place, byref(description))
    note(result="right")
