"""Saves each launch in a folder, in the form that `replay` reads. Its inputs go first, since it may
end the process.
"""

import inspect
import itertools
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from triton._C.libtriton import get_cache_invalidating_env_vars

from ..notes import get_scratch_folder, note
from ..torch_programs import open_device
from . import describe_error
from .replay import save_outputs, synchronize
from .source import ModuleWriter, NotExtractableError, locate_function

# Beside those in the cache's key, these change what Triton builds.
_VARIABLES = ("TRITON_DEBUG", "TRITON_DEFAULT_FP_FUSION", "TRITON_ALLOW_NON_CONSTEXPR_GLOBALS")
_SMALLEST_TILE = 16
_MAX_TILE_CONSTANTS = 5
_MAX_HALVINGS = 3


class LaunchFolder:
    """One launch while it is being saved."""

    def __init__(self, folder: Path, kernel: Any, arguments: dict[str, Any]) -> None:
        self.folder = folder
        self.size = 0
        self.error: BaseException | None = None
        # The checksums of its tensors afterwards.
        self.written: set[tuple[Any, int]] = set()
        self.read: set[tuple[Any, int]] = set()
        self._storages: dict[int, Any] = {}
        self._tensors: list[tuple[int, Any]] = []
        self._inputs: list[Any] = []
        self.facts: dict[str, Any] = {
            "name": kernel.fn.__name__,
            "constants": format_constants(kernel, arguments),
            "warps": arguments.get("num_warps"),
            "stages": arguments.get("num_stages"),
            "ending": "unfinished",
            "storages": [],
        }

    def save_inputs(self, kernel: Any, arguments: dict[str, Any], grid: Any, limit: int) -> None:
        names = (*get_cache_invalidating_env_vars(), *_VARIABLES)
        self.facts["variables"] = {name: os.environ[name] for name in names if name in os.environ}
        self.facts["variables"].pop("TRITON_INTERPRET", None)
        self.facts["origin"] = locate_function(kernel)
        self.facts["grid"] = _resolve_grid(kernel, arguments, grid)
        text, self.facts["origins"] = ModuleWriter(self._add_tensor).write(kernel, arguments)
        size = sum(storage.nbytes() for storage in self._storages.values())
        if size > limit:
            raise NotExtractableError(f"its {size >> 20:,} MiB of tensors are over the limit")
        (self.folder / "kernel.py").write_text(text, encoding="utf-8")
        self._inputs = [_copy_bytes(storage) for storage in self._storages.values()]
        torch.save(self._inputs, self.folder / "inputs.pt")
        self.size = size

    def _add_tensor(self, name: str, tensor: Any) -> str:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in self._storages:
            self._storages[storage.data_ptr()] = storage
            self.facts["storages"].append((name, str(tensor.dtype).removeprefix("torch.")))
        if tensor.is_cpu:
            self.facts["on_host"] = name
        number = list(self._storages).index(storage.data_ptr())
        self._tensors.append((number, tensor))
        layout = f"{tuple(tensor.shape)}, {tensor.stride()}, {tensor.storage_offset()}"
        return f"view({number}, {tensor.dtype}, {layout})"

    def note_build(self, compiled: Any) -> None:
        """Note that the kernel was built, and the warps and stages that it got."""
        metadata = getattr(compiled, "metadata", None)
        if metadata:
            # The driver builds a kernel once more, when it is loaded.
            compiled._init_handles()
            self.write_facts(warps=metadata.num_warps, stages=metadata.num_stages, is_built=True)

    def save_outputs(self, first_tuning: "LaunchFolder | None") -> None:
        outputs = [_copy_bytes(storage) for storage in self._storages.values()]
        save_outputs(self.folder / "recorded.pt", self._inputs, outputs, is_partial=False)
        if first_tuning and first_tuning.size == self.size:
            self._save_untuned(first_tuning, outputs)
        for number, tensor in self._tensors:
            checksums = self.written
            if torch.equal(outputs[number], self._inputs[number]):
                checksums = self.read
            # An expanded view can be far larger than its storage.
            if tensor.numel() <= len(outputs[number]):
                checksums.add(_compute_checksum(tensor))

    def _save_untuned(self, first_tuning: "LaunchFolder", outputs: list[Any]) -> None:
        """Turn the autotuner's first launch into this one, with the inputs from before tuning."""
        inputs = torch.load(first_tuning.folder / "inputs.pt")
        if all(map(torch.equal, inputs, self._inputs)):
            return
        save_outputs(first_tuning.folder / "recorded.pt", inputs, outputs, is_partial=False)
        shutil.copy(self.folder / "kernel.py", first_tuning.folder)
        first_tuning.facts = self.facts | {"ending": "returned", "is_tuning": True}
        first_tuning.write_facts(is_untuned=True)

    def release_tensors(self) -> None:
        self._storages, self._tensors, self._inputs = {}, [], []

    def write_facts(self, **facts: Any) -> None:
        self.facts.update(facts)
        (self.folder / "launch.json").write_text(json.dumps(self.facts), encoding="utf-8")


class LaunchSaver:
    """Keeps the first launches, and after those the first and last of each kernel and constants."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._kept: dict[str, list[LaunchFolder]] = {}
        self._last: LaunchFolder | None = None
        self._numbers = itertools.count()
        self._count = 0
        self._device: Any = None

    @contextmanager
    def watch(
        self, kernel: Any, arguments: dict[str, Any], grid: Any, is_tuning: bool
    ) -> Iterator[LaunchFolder]:
        """Save the launch that the block makes, and wait for it, so that a fault is its own."""
        device = self._open_device(kernel)
        folder = get_scratch_folder() / f"launch-{next(self._numbers):06}"
        launch = LaunchFolder(folder, kernel, arguments)
        # The fault of an earlier kernel, which may not be Triton's, surfaces here.
        synchronize(device)
        tunings = self._kept.get(self._get_tuning_key(launch), [])
        self._keep(launch, is_tuning)
        try:
            launch.save_inputs(kernel, arguments, grid, self._count_free_bytes())
        except Exception as error:
            launch.facts["unsaved"] = str(error) or type(error).__name__
        launch.write_facts(is_tuning=is_tuning)
        try:
            yield launch
            synchronize(device)
            if not (is_tuning or "unsaved" in launch.facts):
                launch.save_outputs(next(iter(tunings), None))
                _drop_later_launches(tunings)
            launch.write_facts(ending="returned")
        except Exception as error:
            launch.error = error
            tiles = _list_smaller_tiles(kernel, arguments, grid)
            launch.write_facts(ending="raised", tiles=tiles, **describe_error(error))
            raise
        finally:
            launch.release_tensors()

    def is_recording_graph(self, kernel: Any) -> bool:
        """Return whether launches go into a graph now, where nothing may wait for them."""
        backend = getattr(torch, self._open_device(kernel).type)
        is_recording = bool(getattr(backend, "is_current_stream_capturing", bool)())
        if is_recording:
            note(has_hidden_launch=True)
        return is_recording

    def blame_last_launch(self, error: Exception) -> None:
        """Put an error down to the last launch, of which it was a repeat."""
        if self._last and not self._last.error:
            self._last.error = error
            self._last.write_facts(ending="raised", **describe_error(error))

    def note_error(self, excinfo: Any) -> None:
        """Note the launch that raised the test's error, or that wrote a tensor in its statement."""
        error = excinfo.value
        while error and self._last:
            if error is self._last.error:
                note(raised=self._last.folder.name)
                return
            error = error.__cause__ or error.__context__
        launches = sorted(itertools.chain(*self._kept.values()), key=lambda each: each.folder)
        # A lost device has no tensors to read.
        with suppress(Exception):
            for entry in reversed(excinfo.traceback):
                tensors = _find_named_tensors(entry)
                writers = {_find_writer(tensor, launches) for tensor in tensors} - {""}
                if len(writers) == 1:
                    note(compared=writers.pop())
                if writers:
                    return

    def _open_device(self, kernel: Any) -> Any:
        if type(kernel).__name__ == "InterpretedFunction":
            device = torch.device("cpu")
        else:
            from triton.runtime import driver

            device = driver.active.get_active_torch_device()
        if self._device is None:
            self._device = open_device(device.type, device.index or 0)
            note(kind=device.type, index=device.index, interpreted=device.type == "cpu")
            note(stage="launch")
        return device

    def _keep(self, launch: LaunchFolder, is_tuning: bool) -> None:
        if not is_tuning:
            self._count += 1
            note(launches=self._count)
        key = str(self._count)
        if is_tuning:
            key = self._get_tuning_key(launch)
        elif self._count > self._plan["launches"]:
            key = json.dumps([launch.facts[name] for name in ("name", "constants", "warps")])
        alike = self._kept.setdefault(key, [])
        _drop_later_launches(alike)
        alike.append(launch)
        self._last = launch
        launch.folder.mkdir()

    def _get_tuning_key(self, launch: LaunchFolder) -> str:
        """Return the key of the autotuner's launches since the last launch of the test's own."""
        return f"tuning {launch.facts['name']} {self._count}"

    def _count_free_bytes(self) -> int:
        used = sum(launch.size for launch in itertools.chain(*self._kept.values()))
        return int(min(self._plan["launch_bytes"], self._plan["total_bytes"] - used))


def _drop_later_launches(launches: list[LaunchFolder]) -> None:
    for later in launches[1:]:
        shutil.rmtree(later.folder)
    del launches[1:]


def format_constants(kernel: Any, arguments: dict[str, Any]) -> dict[str, str]:
    """Return the arguments that are `tl.constexpr`, as Python prints them."""
    parameters = inspect.signature(kernel.fn).parameters
    return {
        name: repr(getattr(arguments[name], "value", arguments[name]))
        for name, parameter in parameters.items()
        if name in arguments and "constexpr" in str(parameter.annotation)
    }


def _resolve_grid(kernel: Any, arguments: dict[str, Any], grid: Any) -> list[int]:
    if callable(grid):
        parameters = inspect.signature(kernel.fn).parameters
        grid = grid({name: arguments.get(name, each.default) for name, each in parameters.items()})
    return [int(size) for size in grid]


def _list_smaller_tiles(kernel: Any, arguments: dict[str, Any], grid: Any) -> list[Any]:
    """Return each way to halve the constants that may be a tile's sizes, with its grid."""
    constants = format_constants(kernel, arguments)
    sizes = {name: int(text) for name, text in constants.items() if text.isdigit()}
    names = [
        name for name, size in sizes.items() if size > _SMALLEST_TILE and size.bit_count() == 1
    ]
    names = sorted(names, key=sizes.__getitem__, reverse=True)[:_MAX_TILE_CONSTANTS]
    tiles = []
    for halvings in itertools.product(range(_MAX_HALVINGS + 1), repeat=len(names)):
        values = {name: sizes[name] >> n for name, n in zip(names, halvings, strict=True) if n}
        if values and min(values.values()) >= _SMALLEST_TILE:
            with suppress(Exception):
                tiles.append((values, _resolve_grid(kernel, arguments | values, grid)))
    return tiles


def _copy_bytes(storage: Any) -> Any:
    everything = torch.tensor([], dtype=torch.uint8, device=storage.device).set_(storage)
    return everything.to("cpu", copy=True)


def _compute_checksum(tensor: Any) -> tuple[Any, int]:
    data = tensor.detach().cpu().contiguous().flatten().view(torch.uint8)
    return tensor.dtype, zlib.crc32(data.numpy())


def _find_writer(tensor: Any, launches: list[LaunchFolder]) -> str:
    """Return the folder of the launch that made a tensor's values, and did not just copy them."""
    checksum = _compute_checksum(tensor)
    for launch in launches:
        if checksum in launch.read:
            return ""
        if checksum in launch.written:
            return launch.folder.name
    return ""


def _find_named_tensors(entry: Any) -> Iterator[Any]:
    """Yield the tensors, or their gradients, that the statement of a traceback's entry names."""
    variables = entry.frame.f_locals
    for name, gradient in re.findall(r"\b(\w+)(\.grad\b)?", str(entry.statement)):
        value = variables.get(name)
        if gradient:
            value = getattr(value, "grad", None)
        if isinstance(value, torch.Tensor) and value.numel():
            yield value
