# The switches of `recheck --probe layers`. These are no rules.
#
# They are tried in order, and the first that makes the failure go is the answer. So a switch that
# takes out little stands before one that takes out more.
#
#   set         The variables. OPERATOR stands for the failing operator's overloads with an XPU kernel.
#   both        Variables that both arms need.
#   categories  The causes that it suits. Without this, it suits all.
#   uses        What the test must be seen to use: dynamo, aot-autograd, inductor or triton.
#   backend, os, adapter
#               Where it is read. The adapter is v1 or v2, as the test runs by default.
#   read_by     The installed file that must hold the variables' names: a path in a Python package,
#               or a library. This stands in for a range of versions.
#   avoids      What a test no longer uses once it has taken effect.
#   layer       What it points to if the failure goes.
#   after, layer_after
#               What it points to if the failure also stayed under that earlier switch.
#   advice      What else a pass may mean, and what to do.
#   stays       What it shows if the failure stays.

# Only for a test that fails with this machine's caches and not with empty ones.
- id: no-caches
  tests_caches: true
  set:
    TORCHINDUCTOR_FORCE_DISABLE_CACHES: '1'
    TRITON_ALWAYS_COMPILE: '1'
    SYCL_CACHE_PERSISTENT: '0'
    NEO_CACHE_PERSISTENT: '0'
  layer: a cache of compiled code on this machine
  advice: Move the caches of Inductor, Triton, SYCL and the driver aside, one at a time.
  source: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/compiler/config.py

# Unified Runtime and the driver

- id: old-adapter
  set: {SYCL_UR_USE_LEVEL_ZERO_V2: '0'}
  categories: &device [device-lost, crash, timeout, runtime, accuracy, out-of-memory, distributed]
  backend: xpu
  adapter: v2
  read_by: &adapter '*ur_adapter_level_zero*'
  layer: the V2 adapter for Level Zero, or a path in the driver that only it takes
  advice: &timing A race can also hide behind the change in timing.
  source: &adapter-source https://github.com/oneapi-src/unified-runtime/blob/578c2a84a/source/adapters/level_zero/common/adapter.cpp

- id: new-adapter
  set: {SYCL_UR_USE_LEVEL_ZERO_V2: '1'}
  categories: *device
  backend: xpu
  adapter: v1
  read_by: '*ur_adapter_level_zero_v2*'
  layer: the V1 adapter for Level Zero, or a path in the driver that only it takes
  advice: *timing
  source: *adapter-source

- id: no-copy-engine
  set: {UR_L0_USE_COPY_ENGINE: '0'}
  categories: &ordering [device-lost, crash, timeout, accuracy]
  backend: xpu
  adapter: v1
  read_by: *adapter
  layer: &copy-engine the copy engine, or the order of copies and kernels
  source: https://github.com/oneapi-src/unified-runtime/blob/578c2a84a/source/adapters/level_zero/common/device.cpp

- id: no-copy-offload
  set: {UR_L0_V2_FORCE_DISABLE_COPY_OFFLOAD: '1'}
  categories: *ordering
  backend: xpu
  adapter: v2
  read_by: *adapter
  layer: *copy-engine
  source: https://github.com/oneapi-src/unified-runtime/blob/578c2a84a/source/adapters/level_zero/v2/command_list_cache.cpp

# Only the V1 adapter waits for each call.
- id: serial-launches
  set: {UR_L0_SERIALIZE: '2'}
  both: {SYCL_UR_USE_LEVEL_ZERO_V2: '0'}
  categories: *ordering
  backend: xpu
  read_by: *adapter
  layer: &unsynchronised a missing synchronisation
  advice: &streams Look for work on two streams, or a buffer that is read or freed before its kernel ends.
  source: https://github.com/oneapi-src/unified-runtime/blob/578c2a84a/source/adapters/level_zero/queue.cpp

- id: serial-cuda-launches
  set: {CUDA_LAUNCH_BLOCKING: '1'}
  categories: *ordering
  backend: cuda
  layer: *unsynchronised
  advice: *streams
  source: https://docs.pytorch.org/docs/stable/notes/cuda.html#asynchronous-execution

# Release drivers for Windows read no debug key.
- id: scratch-pages
  set: {DisableScratchPages: '0'}
  both: &debug-keys {NEOReadDebugKeys: '1'}
  categories: [device-lost, crash]
  backend: xpu
  os: linux
  read_by: &driver 'libze_intel_gpu.so*'
  layer: a kernel that reads or writes out of bounds
  advice: The switch only hides the access. Find the kernel.
  source: https://github.com/intel/compute-runtime/blob/e37c60bf2a/shared/source/os_interface/linux/drm_neo.cpp

- id: no-direct-submission
  set: {EnableDirectSubmission: '0'}
  both: *debug-keys
  categories: [device-lost, timeout]
  backend: xpu
  os: linux
  read_by: *driver
  layer: the driver's direct submission
  advice: *timing
  source: https://github.com/intel/compute-runtime/blob/e37c60bf2a/shared/source/os_interface/os_context.cpp

# Operators

- id: cpu-fallback
  set: {PYTORCH_XPU_FALLBACK_OP: OPERATOR}
  backend: xpu
  read_by: 'torch/lib/*torch_xpu*'
  layer: that operator's XPU kernel, or the library under it
  advice: >-
    The pass is trivial where the test compares with the CPU, as both sides then ran there.
    The fallback's copies also synchronise, which can hide a race.
  source: https://github.com/intel/torch-xpu-ops/blob/ab84f925a/src/ATen/native/xpu/XPUFallback.cpp

# Triton

- id: no-tf32
  set: {TRITON_F32_DEFAULT: ieee}
  categories: [accuracy]
  uses: triton
  read_by: triton/knobs.py
  layer: TF32 in tl.dot, which rounds float32 and takes other instructions
  source: https://github.com/intel/intel-xpu-backend-for-triton/blob/6c1649935d/python/triton/language/core.py

# The cache's key does not have this switch.
- id: no-igc-optimisation
  set: {TRITON_INTEL_DISABLE_IGC_OPT: '1'}
  both: {TRITON_ALWAYS_COMPILE: '1'}
  categories: [device-lost, crash, timeout, accuracy, kernel-build]
  uses: triton
  backend: xpu
  read_by: triton/knobs.py
  layer: IGC's optimiser, or a fault in a Triton kernel that it exposes
  source: https://github.com/intel/intel-xpu-backend-for-triton/blob/6c1649935d/third_party/intel/backend/compiler.py

# torch.compile

- id: eager-rounding
  set: {TORCHINDUCTOR_EMULATE_PRECISION_CASTS: '1'}
  categories: [accuracy]
  uses: inductor
  read_by: torch/_inductor/config.py
  layer: Inductor's fused kernels, which leave out eager mode's rounding between operators
  advice: Compare both results with float64 before you change a tolerance.
  source: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_inductor/config.py

- id: no-inductor
  set: {TORCH_BISECT_BACKEND: aot_eager_decomp_partition}
  uses: inductor
  avoids: inductor
  read_by: &bisector torch/_inductor/compiler_bisector.py
  layer: Inductor, or the kernels that it generates
  advice: A test that needs eager mode's exact rounding or random numbers behaves like this too.
  source: &bisector-source https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_inductor/compiler_bisector.py

- id: no-decompositions
  set: {TORCH_BISECT_BACKEND: aot_eager}
  uses: aot-autograd
  avoids: inductor
  read_by: *bisector
  layer: a decomposition, the partitioner, or the compiler after them
  after: no-inductor
  layer_after: a decomposition or the partitioner
  advice: TORCH_LOGS=aot_graphs prints the graphs after decomposition.
  source: *bisector-source

- id: no-aot-autograd
  set: {TORCH_BISECT_BACKEND: eager}
  uses: dynamo
  avoids: aot-autograd
  read_by: *bisector
  layer: the back end of torch.compile
  after: no-decompositions
  layer_after: AOTAutograd
  advice: &trivial The pass is trivial where the test compares with eager mode, as both sides then ran eagerly.
  source: *bisector-source

- id: no-dynamo
  set: {TORCHDYNAMO_DISABLE: '1'}
  uses: dynamo
  avoids: dynamo
  read_by: torch/_dynamo/eval_frame.py
  layer: torch.compile
  after: no-aot-autograd
  layer_after: Dynamo
  advice: *trivial
  stays: It fails without torch.compile too, so look at the eager code or the test.
  source: https://github.com/pytorch/pytorch/blob/v2.13.0/torch/_dynamo/eval_frame.py
