"""The pytest plugin that saves a test's Triton launches, Inductor's included.

It may hold the autotuner to the configurations of the failed run, and launch one kernel with
another setting. torch is imported only once the tests are, as a conftest.py may set its variables.
"""

import json
import random
import sys
from collections.abc import Generator
from typing import Any

import pytest

from ..notes import ARGUMENTS_FILE, get_scratch_folder, note


class CapturePlugin:
    """Hooks Triton when the test starts, and notes which launch the test's error points to."""

    def __init__(self) -> None:
        text = (get_scratch_folder() / ARGUMENTS_FILE).read_text(encoding="utf-8")
        self._plan = json.loads(text)
        self._saver: Any = None
        self._is_tuning = False
        self._has_saved_tuning = False
        self._has_error = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        try:
            self._hook_triton()
        except ImportError as error:
            note(missing=f"{sys.executable} cannot import {error.name}.")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, None, None]:
        if call.excinfo and self._saver and not self._has_error:
            self._has_error = True
            self._saver.note_error(call.excinfo)
        yield

    def _hook_triton(self) -> None:
        import numpy
        import torch
        import triton
        from triton.runtime import Autotuner, JITFunction
        from triton.runtime.interpreter import InterpretedFunction

        from .replay import wrap_method
        from .saving import LaunchSaver

        if self._saver:
            return
        note(stage="open", torch=str(torch.__version__), triton=triton.__version__)
        self._saver = LaunchSaver(self._plan)
        # A second run, with another setting, must see the same inputs.
        for seed in (random.seed, numpy.random.seed, torch.manual_seed):
            seed(0)
        self._run_unhooked = JITFunction.run
        wrap_method(JITFunction, "run", self._run_kernel)
        wrap_method(InterpretedFunction, "run", self._run_kernel)
        wrap_method(Autotuner, "_bench", self._tune)
        wrap_method(Autotuner, "prune_configs", self._pin_configs)
        from torch._inductor.runtime.triton_heuristics import CachingAutotuner

        wrap_method(CachingAutotuner, "run", self._run_inductor_kernel)

    def _run_kernel(self, run: Any, kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
        grid, warmup = kwargs.pop("grid"), kwargs.pop("warmup")
        # Of one configuration's many timed launches only the first is saved, in case it faults.
        is_timed_again = self._is_tuning and self._has_saved_tuning
        if warmup or is_timed_again or self._saver.is_recording_graph(kernel):
            return run(kernel, *args, grid=grid, warmup=warmup, **kwargs)
        self._has_saved_tuning = True
        arguments = dict(zip(kernel.arg_names, args, strict=False)) | kwargs
        arguments |= self._find_override(kernel, arguments)
        with self._saver.watch(kernel, arguments, grid, self._is_tuning) as launch:
            # Built first, so that a crash of the compiler is not taken for the kernel's.
            launch.note_build(run(kernel, **arguments, grid=grid, warmup=True))
            return run(kernel, **arguments, grid=grid, warmup=False)

    def _find_override(self, kernel: Any, arguments: dict[str, Any]) -> dict[str, Any]:
        from .saving import format_constants

        override = self._plan["override"]
        if not override or self._is_tuning or override["name"] != kernel.fn.__name__:
            return {}
        constants = format_constants(kernel, arguments)
        for name in override["values"].keys() & constants.keys():
            if constants[name] != override["constants"].get(name):
                return {}
        return dict(override["values"])

    def _tune(self, bench: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._is_tuning = True
        self._has_saved_tuning = False
        try:
            return bench(*args, **kwargs)
        except Exception as error:
            if self._has_saved_tuning:
                self._saver.blame_last_launch(error)
            raise
        finally:
            self._is_tuning = False

    def _pin_configs(self, prune: Any, tuner: Any, /, *args: Any) -> Any:
        configs = prune(tuner, *args)
        pins = [pin for pin in self._plan["pins"] if pin["name"] == tuner.base_fn.__name__]
        pinned = [config for config in configs if any(_is_config(pin, config) for pin in pins)]
        return pinned or configs

    def _run_inductor_kernel(self, run: Any, tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_other_launch = tuner.triton_interpret or kwargs.get("benchmark_run")
        if tuner.fn.fn is None:
            note(has_hidden_launch=True)
            is_other_launch = True
        if is_other_launch or self._saver.is_recording_graph(tuner.fn):
            return run(tuner, *args, **kwargs)
        if not tuner.launchers:
            tuner.precompile()
        if len(tuner.launchers) > 1:
            tuner.autotune_to_one_config(*args)
        config = tuner.launchers[0].config
        kernel = tuner.fn
        values, grid = tuner._interpret_args_grid(args, config)
        names = [parameter.name for parameter in kernel.params if not parameter.is_constexpr]
        arguments = tuner.triton_meta["constants"] | dict(zip(names, values, strict=False))
        arguments |= config.kwargs | {"num_warps": config.num_warps}
        arguments |= {"num_stages": config.num_stages, "debug": True, "sanitize_overflow": False}
        override = self._find_override(kernel, arguments)
        with self._saver.watch(kernel, arguments | override, grid, False) as launch:
            launch.write_facts(is_inductor=True, is_built=True)
            if override:
                return self._run_unhooked(kernel, **arguments | override, grid=grid, warmup=False)
            return run(tuner, *args, **kwargs)


def _is_config(pin: dict[str, Any], config: Any) -> bool:
    """Return whether a recorded launch had this configuration."""
    if pin["warps"] not in (None, config.num_warps):
        return False
    if pin["stages"] not in (None, config.num_stages):
        return False
    constants = pin["constants"]
    return all(
        constants.get(name, repr(v)) in (repr(v), str(v)) for name, v in config.kwargs.items()
    )
