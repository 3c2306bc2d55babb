"""A Triton driver for a GPU that is not there. Kernels are really compiled, and never run.

It is copied beside the tests that PyTorch's Python runs. `on_launch` stands for what the GPU does.
"""

import contextlib
from types import SimpleNamespace

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import CudaDriver

SHARED_MEMORY = 4096
on_launch = []
on_wait = []


def launch(*args):
    for action in on_launch:
        action()


def benchmark(call, quantiles):
    for _ in range(40):
        call()
    for action in on_wait:
        action()
    return [1.0] * len(quantiles)


class Driver(CudaDriver):
    def __init__(self):
        self.launcher_cls = lambda source, metadata: launch
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0
        self.utils = SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": SHARED_MEMORY},
            load_binary=lambda *args: (1, 1, 32, 2, 1024),
            unload_module=lambda module: None,
        )

    def get_current_target(self):
        return GPUTarget("cuda", 80, 32)

    def get_benchmarker(self):
        return benchmark


def make_inductor_kernel(function, blocks, is_static):
    """Return Inductor's tuner for `function(x, xnumel, XBLOCK)`, with its real launchers."""
    from torch._dynamo import device_interface
    from torch._inductor.runtime import hints, static_triton_launcher, triton_heuristics

    triton_heuristics.triton_helpers.set_driver_to_gpu = lambda: None
    device_interface.DeviceGuard = lambda *args: contextlib.nullcontext()
    static_triton_launcher.StaticallyLaunchedCudaKernel.C_impl = SimpleNamespace(
        _load_kernel=lambda *args: (1, 1, 32, 2),
        _launch_kernel=launch,
        _unload_kernel=lambda module: None,
    )
    tuner = triton_heuristics.CachingAutotuner(
        function,
        triton_meta={
            "signature": {"x": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"},
            "device": hints.DeviceProperties("cuda", 0, 1, 80, warp_size=32),
            "constants": {},
            "configs": [{}],
        },
        configs=[triton.Config({"XBLOCK": size}, num_warps=2, num_stages=1) for size in blocks],
        save_cache_hook=None,
        mutated_arg_names=[],
        optimize_mem=False,
        heuristic_type=hints.HeuristicType.POINTWISE,
        inductor_meta={"grid_type": "Grid1D", "kernel_name": function.__name__},
        filename=function.fn.__code__.co_filename,
    )
    tuner.bench = lambda launcher, *args: benchmark(lambda: launcher(*args, stream=0), [0])[0]
    with torch._inductor.config.patch(use_static_triton_launcher=is_static):
        tuner.precompile()
    assert getattr(tuner.launchers[0], "_is_static", False) == is_static
    return tuner


triton.runtime.driver.set_active(Driver())
