"""Records Triton's launches and the GPU's name, from the moment that the tests import them.

A launch is written when it begins, again as its compiler and launcher learn more, and when it ends.
Any of this may fail with another version of Triton, and the test must not notice. What runs for
every launch has a few microseconds, and so uses `try` and not `suppress`.
"""

from __future__ import annotations

import itertools
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any

from . import kernels
from .imports import ImportWatcher, hide_frame
from .journal import LAUNCHES_SUFFIX, Journal
from .launch_file import (
    EMPTY_FILE,
    FAILED_TUNING_OFFSET,
    RAISED,
    RETURNED,
    SLOT,
    TUNING_OFFSET,
    UNFINISHED,
    decode_description,
    encode_description,
    map_file,
    parse_launches,
)

__tracebackhide__ = True

_Method = Callable[..., Any]
# The open launch of a thread: its slot's offset, its number, what was launched, and the arguments.
_OpenLaunch = tuple[int, int, Any, tuple[Any, ...], dict[str, Any]]
# The name by which the launchers that Inductor generates call us.
_INDUCTOR_CALLBACK = "xputriage_note_launch"
_write_slot = SLOT.pack_into


class _ThreadState(threading.local):
    launch: _OpenLaunch | None = None
    is_tuning = False


class LaunchRecorder:
    """Keeps the running test's last launches in a file beside the journal."""

    def __init__(self, journal: Journal, rootdir: Path) -> None:
        self._journal = journal
        self._rootdir = rootdir
        self._path = journal.path.with_suffix(LAUNCHES_SUFFIX)
        self._memory: Any = None
        self._offsets = itertools.cycle(range(0, TUNING_OFFSET, SLOT.size))
        self._numbers = itertools.count()
        self._thread = _ThreadState()
        # By the `id` of a function or a compiled kernel. Hashing a function would parse it.
        self._descriptions: dict[int, bytes] = {}
        self._replaced: list[tuple[type, str, _Method, _Method]] = []
        # CUDA reads it once, so a test that sets it changes nothing.
        self._is_cuda_blocking = dict(os.environ).get("CUDA_LAUNCH_BLOCKING") == "1"
        self._imports = ImportWatcher(
            {
                "triton.runtime.jit": self._hook_jit,
                "triton.compiler.compiler": self._hook_compiler,
                "triton.runtime.autotuner": self._hook_autotuner,
                "triton.runtime.interpreter": self._hook_interpreter,
                "torch._inductor.runtime.triton_heuristics": self._hook_inductor,
                "torch._inductor.autotune_process": self._hook_inductor_benchmarks,
                # After a graph break, torch.compile would trace our wrappers.
                "torch._dynamo.trace_rules": _hide_from_dynamo,
                "torch.cuda": self._watch_gpu,
                "torch.xpu": self._watch_gpu,
            }
        )

    def clear(self) -> None:
        """Forget the launches so far."""
        if self._memory is not None:
            self._memory[:] = EMPTY_FILE

    def read(self, failure_text: str) -> list[dict[str, Any]]:
        """Return the launches. An error that the failure does not show was handled."""
        if self._memory is None:
            return []
        launches = parse_launches(self._memory[:])
        for launch in launches:
            launch["handled"] = launch.pop("error", "") not in failure_text
        return launches

    def close(self) -> None:
        """Undo what was changed in the process, and delete the file."""
        self._imports.close()
        for owner, name, original, wrapper in self._replaced:
            if vars(owner).get(name) is wrapper:
                setattr(owner, name, original)
        if self._memory is not None:
            # Someone may still hold a wrapper.
            memory, self._memory = self._memory, bytearray(EMPTY_FILE)
            with suppress(OSError, BufferError):
                memory.close()
                self._path.unlink()

    def _watch_gpu(self, backend: Any) -> None:
        def record_name() -> None:
            with suppress(Exception):
                # Where the cards differ, it is not known which of them a test uses.
                [name] = {backend.get_device_name(card) for card in range(backend.device_count())}
                self._journal.event("device", device=name)

        # PyTorch calls it when the tests start the GPU, or now if they have.
        backend._lazy_call(record_name)

    def _hook_jit(self, module: Any) -> None:
        self._replace(module.JITFunction, "run", self._wrap_launch)

    def _hook_compiler(self, module: Any) -> None:
        self._replace(module.CompiledKernel, "launch_metadata", self._wrap_launch_metadata)
        self._precede(module.ASTSource, "__init__", lambda *_, **__: self._note_arguments())

    def _hook_autotuner(self, module: Any) -> None:
        self._replace(module.Autotuner, "_bench", self._wrap_tuning)

    def _hook_interpreter(self, module: Any) -> None:
        def note_grid(_builder: object, *grid: int) -> None:
            self._note_arguments()
            self._amend(grid, interpreted=True, blocking=True)

        self._replace(module.InterpretedFunction, "run", self._wrap_launch)
        self._precede(module.InterpreterBuilder, "set_grid_dim", note_grid)

    def _hook_inductor(self, module: Any) -> None:
        # Its tuning happens within `run`, and so in the slot that the real launch then takes.
        self._replace(module.CachingAutotuner, "run", self._wrap_launch)
        self._replace(module.CachingAutotuner, "precompile", self._wrap_launch)
        self._replace(module.CachingAutotuner, "precompile", self._wrap_tuning)
        self._precede(module.CompileResult, "_gen_launcher_code", self._add_inductor_callback)

    def _hook_inductor_benchmarks(self, module: Any) -> None:
        self._replace(module.BenchmarkRequest, "benchmark", self._wrap_tuning)

    def _replace(self, owner: type, name: str, wrap: Callable[[_Method], _Method]) -> None:
        if self._memory is None:
            self._memory = map_file(self._path)
        original = vars(owner).get(name)
        if isinstance(original, FunctionType):
            wrapper = wraps(original)(wrap(original))
            setattr(owner, name, wrapper)
            self._replaced.insert(0, (owner, name, original, wrapper))

    def _precede(self, owner: type, name: str, callback: _Method) -> None:
        """Have `callback` called before a method, with its arguments."""

        def wrap(original: _Method) -> _Method:
            def call(*args: Any, **kwargs: Any) -> Any:
                with suppress(Exception):
                    callback(*args, **kwargs)
                try:
                    return original(*args, **kwargs)
                except BaseException as error:
                    hide_frame(error)
                    raise

            return call

        self._replace(owner, name, wrap)

    def _wrap_launch(self, original: _Method) -> _Method:
        thread, descriptions = self._thread, self._descriptions
        offsets, numbers = self._offsets, self._numbers

        def run(function: Any, /, *args: Any, **kwargs: Any) -> Any:
            description = descriptions.get(id(function)) or self._describe_function(function)
            is_real = not (thread.is_tuning or kwargs.get("warmup") is True)
            offset = TUNING_OFFSET
            if is_real:
                offset = next(offsets)
            number = next(numbers)
            _write_slot(self._memory, offset, UNFINISHED, number, -1, -1, -1, description)
            outer = thread.launch
            thread.launch = offset, number, function, args, kwargs
            try:
                result = original(function, *args, **kwargs)
            except BaseException as error:
                with suppress(Exception):
                    self._note_arguments()
                self._record_error(offset, error)
                hide_frame(error)
                raise
            finally:
                thread.launch = outer
            if is_real:
                self._memory[offset] = RETURNED
            elif not thread.is_tuning:
                self._memory[offset] = 0
            return result

        return run

    def _wrap_tuning(self, original: _Method) -> _Method:
        """A tuning launch stays unfinished until the tuner has waited for it, and is then gone."""

        def tune(*args: Any, **kwargs: Any) -> Any:
            was_tuning = self._thread.is_tuning
            self._thread.is_tuning = True
            try:
                return original(*args, **kwargs)
            except BaseException as error:
                self._record_error(TUNING_OFFSET, error)
                hide_frame(error)
                raise
            finally:
                self._thread.is_tuning = was_tuning
                self._memory[TUNING_OFFSET] = 0

        return tune

    def _wrap_launch_metadata(self, original: _Method) -> _Method:
        """Triton calls it with the final grid just before each launch, and it loads the kernel."""
        thread, descriptions = self._thread, self._descriptions

        def launch_metadata(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
            description = descriptions.get(id(kernel))
            launch = thread.launch
            if launch and description != b"":
                try:
                    text = description or self._describe_binary(kernel)
                    x, y, z = (*args[0], -1, -1)[:3]
                    _write_slot(self._memory, launch[0], UNFINISHED, launch[1], x, y, z, text)
                except Exception:
                    pass
            try:
                return original(kernel, *args, **kwargs)
            except BaseException as error:
                hide_frame(error)
                raise
            finally:
                if launch and description is None:
                    with suppress(Exception):
                        self._describe_binary(kernel)

        return launch_metadata

    def _add_inductor_callback(
        self, result: Any, scope: dict[str, Any], _parameters: object, runner_args: list[str]
    ) -> None:
        """Make the launcher that Inductor is about to generate tell us of its grid.

        It cannot be wrapped, since Inductor copies its code and globals to make a faster one.
        """
        if runner_args[:3] != ["grid_0", "grid_1", "grid_2"]:
            return
        fields = kernels.describe_compile_result(result)
        fields["blocking"] = self._is_blocking(result.compile_meta.get("device_type"))
        thread = self._thread
        description = b""

        def note_launch(x: int, y: int, z: int) -> int:
            nonlocal description
            launch = thread.launch
            if launch:
                try:
                    description = description or self._amend(**fields)
                    _write_slot(
                        self._memory, launch[0], UNFINISHED, launch[1], x, y, z, description
                    )
                except Exception:
                    pass
            return x

        if "bin" in scope:
            # The callback says it all, so `launch_metadata` need not.
            self._remember(scope["bin"], b"")
        scope[_INDUCTOR_CALLBACK] = note_launch
        runner_args[0] = f"{_INDUCTOR_CALLBACK}(grid_0, grid_1, grid_2)"

    def _is_blocking(self, backend: object) -> bool:
        return self._is_cuda_blocking and backend == "cuda"

    def _describe_function(self, function: Any) -> bytes:
        with suppress(Exception):
            # Inductor hands such a launch to the interpreter, which records it.
            if not getattr(function, "triton_interpret", False):
                fields = kernels.describe_function(function, self._rootdir)
                return self._remember(function, encode_description(fields))
        return b""

    def _describe_binary(self, kernel: Any) -> bytes:
        self._note_arguments()
        fields = kernels.describe_binary(kernel)
        description = self._amend(
            **fields, blocking=self._is_blocking(kernel.metadata.target.backend)
        )
        if "registers" in fields:
            self._remember(kernel, description)
        return description

    def _remember(self, owner: object, description: bytes) -> bytes:
        weakref.finalize(owner, self._descriptions.pop, id(owner), None)
        self._descriptions[id(owner)] = description
        return description

    def _note_arguments(self) -> None:
        """Add the open launch's constants, which is too slow to do for every launch."""
        launch = self._thread.launch
        # Inductor's constants are not among its arguments.
        if launch and isinstance(launch[2].fn, FunctionType):
            self._amend(**kernels.describe_arguments(*launch[2:]))

    def _amend(self, grid: tuple[int, ...] = (), **fields: object) -> bytes:
        """Add to what is known of the open launch, and return its description."""
        assert self._thread.launch
        offset = self._thread.launch[0]
        ending, number, *old_grid, old_text = SLOT.unpack_from(self._memory, offset)
        description = b""
        known = decode_description(old_text)
        if known:
            description = encode_description({**known, **fields})
        _write_slot(self._memory, offset, ending, number, *(grid or old_grid), description)
        return description

    def _record_error(self, offset: int, error: BaseException) -> None:
        ending, number, *grid, description = SLOT.unpack_from(self._memory, offset)
        fields = decode_description(description)
        if ending != UNFINISHED or not fields:
            return
        self._memory[offset] = 0
        if offset == TUNING_OFFSET:
            offset = FAILED_TUNING_OFFSET
        fields["error"] = type(error).__name__
        with suppress(Exception):
            fields["error"] = kernels.describe_error(error)
        _write_slot(self._memory, offset, RAISED, number, *grid, encode_description(fields))


def _hide_from_dynamo(trace_rules: Any) -> None:
    for name in (__name__, kernels.__name__):
        trace_rules.add(name)
