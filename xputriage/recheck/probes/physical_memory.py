"""Creates physical memory for `size` bytes, rounded up to the page size of `page_for` bytes."""

from ctypes import byref, c_size_t

from .level_zero import Gpu
from .notes import note
from .ze_structures import structure


def run(kind: str, index: int, size: int, page_for: int) -> None:
    gpu = Gpu(index)
    place, page = (gpu.context, gpu.device), c_size_t()
    note(stage="query")
    gpu.ze.call("zeVirtualMemQueryPageSize", *place, c_size_t(page_for), byref(page))
    rounded = size + -size % page.value
    note(page=page.value, rounded=rounded)
    description = structure("physical_mem_desc", size=rounded)
    gpu.ze.create("zePhysicalMemCreate", *place, byref(description))
    note(result="right")
