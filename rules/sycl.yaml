# The SYCL runtime and SYCL Graph.

- id: sycl-graph-scratch-memory
  category: unsupported
  priority: 72
  title: SYCL Graph cannot record a kernel that uses work-group scratch memory
  match: 'work_group_scratch_memory feature is (?:not yet available for use with (?:the )?SYCL Graph|[\w\s]*\.\.\.)'
  in: both
  why: >-
    The kernel, usually flash attention, asks for work-group scratch memory, and graph recording in oneAPI
    2025 rejects that. It is a gap in the runtime, not a fault of the test.
  next:
    - when: {uses: pytorch}
      do: >-
        Use a PyTorch built on oneAPI 2026.0 or later: torch.version.xpu must be at least 20260000.
    - unless: {uses: pytorch}
      do: Use the SYCL runtime of oneAPI 2026.0 or later.
    - Until then, skip these cases or keep attention out of the capture (--enforce-eager in vLLM).
  known_bad:
    - name: compiler
      versions: '<2026.0'
      fixed: '2026.0'
      issue: https://github.com/intel/torch-xpu-ops/issues/3142
      note: Its SYCL Graph cannot record kernels with work-group scratch memory.
  owner: SYCL runtime
  probe: graph-scratch
  links:
    - https://github.com/intel/torch-xpu-ops/issues/3142
    - https://github.com/vllm-project/vllm/pull/50038
  examples:
    - message: 'RuntimeError: The sycl_ext_oneapi_work_group_scratch_memory feature is not yet available for use with the SYCL Graph extension.'
      source: https://github.com/intel/torch-xpu-ops/issues/3142
    - message: "RuntimeError: The sycl_ext_oneapi_work_group_scratch_memory feature is\nnot yet available for use with the SYCL Graph extension."
      source: https://github.com/sgl-project/sglang/pull/30048
    - 'RuntimeError: The sycl_ext_oneapi_work_group_scratch_memory feature is not yet available for use with SYCL Graph extension.'

- id: sycl-graph-feature
  category: unsupported
  priority: 62
  title: SYCL Graph cannot record {feature|this operation}
  match:
    - 'The (?P<feature>\w+) feature is not yet available for use with (?:the )?SYCL Graph'
    - '(?:not|n.t) (?:yet |currently )?(?:supported|available) (?:for use )?(?:with|in|for|by) (?:the |a )?SYCL.Graph'
    - 'Native recording only works with|not supported in native (?:recording )?mode|not supported by graph backend|CG type not implemented for command buffers'
    - 'Device does not support (?:Command Graph|graph record)|in a graph node is unsupported|not supported on a queue which is recording a graph|unavailable for events returned from a submission to a queue in the recording'
  status: '*_GRAPH_CAPTURE_UNSUPPORTED'
  group_by: [feature]
  in: both
  why: Graph recording covers only part of SYCL, and which part depends on the runtime's version and back end.
  next:
    - Move the operation outside the capture, or try a newer SYCL runtime.
  owner: SYCL runtime
  examples:
    - message: 'RuntimeError: The sycl_ext_oneapi_enqueue_barrier feature is not yet available for use with the SYCL Graph extension.'
      facts: {feature: sycl_ext_oneapi_enqueue_barrier}
    - 'what():  Setting work group scratch memory size is not yet supported for use with the SYCL Graph extension and backends using CUDA-style local memory settings.'

- id: sycl-graph-wait
  category: unsupported
  priority: 60
  title: A call that cannot be recorded ran during graph capture
  match:
    - '(?:wait|flush) (?:method )?cannot be (?:used|called) for (?:an event associated|a queue which is recording)'
    - 'operation not permitted when stream is capturing'
  in: both
  why: >-
    Recorded work does not run, so nothing can wait for it, as .item(), .cpu() and synchronize() do. Set-up on
    first use, such as loading or tuning a kernel, can be refused too. It also follows an earlier error that
    left the capture open.
  next:
    - >-
      Look for an earlier error first. Otherwise run the code once before the capture, or move the call at the
      end of the traceback outside it. If it is a library's, turn capture off or try another release.
  owner: test or model
  links:
    - https://github.com/vllm-project/vllm-xpu-kernels/issues/567
  examples:
    - message: 'RuntimeError: wait method cannot be used for an event associated with a command graph.'
      source: https://github.com/vllm-project/vllm-xpu-kernels/issues/567
    - message: 'RuntimeError: wait cannot be called for a queue which is recording to a command graph'
      source: https://github.com/vllm-project/vllm/pull/53997

- id: sycl-graph-outside-event
  category: unsupported
  priority: 60
  title: Captured work depends on an event from outside its graph
  match:
    - 'Graph nodes cannot depend on events from|Cannot submit to a (?:recording )?queue with a dependency from a (?:different )?graph'
    - 'does not correspond to a node within the graph|dependency created on uncaptured work|capturing stream has unjoined work'
  status: ['*_GRAPH_INTERNAL_EVENT', '*_GRAPH_CAPTURE_MERGE_ATTEMPT', '*_GRAPH_UNJOINED_FORKS']
  in: both
  why: >-
    A graph may wait only on its own nodes. A library or the allocator kept an event from before the capture,
    or from a queue that is not recording.
  next:
    - Run the code once and synchronise before the capture, and keep all captured work on one stream.
    - If one operator or library call does it alone, keep that call out of the capture and report it.
  owner: PyTorch or library
  links:
    - https://github.com/intel/llvm/pull/11736
    - https://github.com/intel/torch-xpu-ops/issues/5069
  examples:
    - message: 'RuntimeError: Graph nodes cannot depend on events from outside the graph.'
      source: https://github.com/intel/torch-xpu-ops/issues/5069
    - message: "Terminate called after throwing an instance of 'sycl::_V1::exception'\n  what():  Graph nodes cannot depend on events from another graph."
      source: https://github.com/intel/llvm/pull/14212
    - 'RuntimeError: Event dependency from handler::depends_on does not correspond to a node within the graph'

- id: sycl-graph-state
  category: runtime
  priority: 55
  title: A graph was recorded or updated in the wrong state
  match:
    - '(?:begin|end)_recording (?:cannot be )?called for a queue|Queue is already in native graph capture|can only be called on recording queues'
    - 'Offset increment outside graph capture|Host accessors cannot be created for buffers which are currently in use by a command graph|Cannot update using a graph|Graphs containing allocations can only have|Cannot use buffers in a graph without|Command graphs cannot contain cycles|Called \w+Graph::\w+ without a preceding|graphs must be captured on a non-default stream|Capture must end on the same stream'
    - 'Failed to (?:\w+ )?(?:kernel to )?(?:UR command-buffer|native UR (?:executable )?graph)|Error when ending native graph capture|operation failed due to a previous error during capture'
  status: ['*_GRAPH_CAPTURE_INVALIDATED', '*_COMMAND_LIST_NOT_CAPTURING', '*_INVALID_GRAPH']
  in: both
  why: >-
    The runtime refused a step of the capture. A test that fails in the middle of a capture leaves its queue
    recording, and the next capture on that queue then fails like this.
  next:
    - >-
      Run the test alone. If it passes, fix the earlier test that failed while capturing; if not, look for an
      earlier error in this capture.
  owner: test or library
  examples:
    - 'RuntimeError: begin_recording cannot be called for a queue which is already in the recording state.'

- id: sycl-kernel-requirement
  category: unsupported
  priority: 50
  title: The device lacks {feature|something that the kernel requires}
  match:
    - '(?P<feature>Sub-group size \d+) is not supported on the device|no (?P<feature>matrix hardware) on the target device'
    - 'joint_matrix(?:_mad function)? with parameters .*not supported|Device does not support (?P<feature>[\w ]*USM[\w ]* allocations)|Required progress guarantee for|does not support the requested forward progress'
  group_by: [feature]
  in: both
  why: >-
    The runtime checks a kernel's needs against the device before the launch. GPUs differ in their sub-group
    sizes, and in the matrix shapes and types that they can multiply.
  next:
    - See what the device has with `sycl-ls --verbose`, and choose the kernel or skip the test by that.
  owner: kernel or test
  examples:
    - message: 'RuntimeError: Sub-group size 8 is not supported on the device'
      facts: {feature: Sub-group size 8}
    - message: 'RuntimeError: no matrix hardware on the target device, joint_matrix is not supported'
      facts: {feature: matrix hardware}

- id: sycl-invalid-call
  category: runtime
  priority: 38
  title: The SYCL runtime refused a call
  match:
    - 'NULL pointer argument in (?:2D )?memory \w+ operation|Ptr not a valid USM allocation|Cannot find device associated with USM allocation'
    - '[Ee]nqueue process failed|Queue cannot be constructed with|Profiling information is unavailable|(?:cannot be used for a|cannot depend on) discarded event'
    - 'Attempt to set multiple actions for the command group|Context associated with the \w+ queue is different|Can.t add devices across platforms|Kernel allocates work group scratch memory but'
    - 'Native device isn.t exposed to SYCL|A local accessor must not be used in'
    - 'Profiling info is not available|Operation on NULL destination buffer|Specified device is not contained by|Not all devices are associated with the context'
  in: both
  why: >-
    The message names the rule that was broken. A null pointer usually follows an allocation that failed
    unchecked; an unknown pointer or queue comes from another SYCL context.
  next:
    - Check the call against the rule that the message states, and the allocation before it for a null result.
    - when: {os: linux}
      do: >-
        `gdb -ex 'catch throw' -ex run -ex bt --args COMMAND` shows which library made the call.
    - when: {os: windows}
      do: cdb with `sxe eh` stops at the throw, and shows which library made the call.
  owner: kernel or library
  examples:
    - 'RuntimeError: NULL pointer argument in memory copy operation. -30 (PI_ERROR_INVALID_VALUE)'
    - message: 'what():  Native device isn''t exposed to SYCL.'
      source: https://github.com/intel/llvm/issues/20900

- id: work-group-size
  category: resource-limit
  priority: 58
  title: The work-group size does not fit the kernel or device[[ (limit {limit})]]
  match:
    - 'number of work-items in (?:each dimension of )?a work-group(?: cannot exceed \{?(?P<limit>\d+))?'
    - 'Exceeded the number of registers available on the hardware|too many resources requested for launch'
    - '[Nn]umber of work.(?:groups|items in a work-group) exceed|Number of work groups in dimension|total number of work-items in the work-group \(|Invalid group size \{|(?i:work.?group size \S* ?(?:exceeds|is too large|is larger than)|invalid work.?group size)|CUDA error: invalid configuration argument'
    - 'Non-uniform work-groups are not|Local workgroup size cannot be greater than|(?:match|support) (?:the required|this) work.group size|Required work-group size .*not supported'
    - 'are larger than launch bounds|LAUNCH_OUT_OF_RESOURCES|ErrorLaunchOutOfResources|number of threads \d+ is greater than'
  status: ['*_INVALID_WORK_GROUP_SIZE', '*_INVALID_WORK_ITEM_SIZE', '*_INVALID_GROUP_SIZE_DIMENSION', '*_INVALID_GLOBAL_WIDTH_DIMENSION']
  in: both
  why: >-
    A kernel's own limit can be lower than the device's, and some integrated GPUs allow fewer than CUDA's 1024
    work-items. The same error is given for an empty launch, a group size that does not divide the range, and a
    size that overflowed a 32-bit integer.
  next:
    - when: {test: '(?i)64.?bit|large|int64_(?:index|upsample)|overflow'}
      do: >-
        The test's name says that its tensors are very large. Look for an `int` in the code that computes the
        launch's range, and make it int64_t.
    - when: {backend: xpu, kernel: other}
      do: >-
        Print the launch's range and group size. The group must divide the range, and be within the kernel's own
        kernel_device_specific::work_group_size, which can be less than the device's maximum.
    - when: {backend: xpu, kernel: triton}
      do: Keep num_warps at 32 or less when grf_mode is '256' ('large' up to Triton 3.5).
    - unless: {backend: xpu}
      do: >-
        Print the launch's sizes. A zero comes from an empty input. If the kernel is a library's and ordinary
        inputs fail, try a build for this GPU; if it is yours, keep the block and the grid within the limits.
  owner: kernel
  links:
    - https://github.com/acts-project/traccc/pull/327
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/7450
  examples:
    - message: "terminate called after throwing an instance of 'sycl::_V1::nd_range_error'\n  what():  The number of work-items in each dimension of a work-group cannot exceed {256, 256, 256} for this device -54 (PI_ERROR_INVALID_WORK_GROUP_SIZE)"
      source: https://github.com/acts-project/traccc/pull/327
      facts: {limit: 256}
    - message: "terminate called after throwing an instance of 'sycl::_V1::nd_range_error'\n  what():  Total number of work-items in a work-group cannot exceed 256 for this kernel -54 (PI_ERROR_INVALID_WORK_GROUP_SIZE)"
      source: https://github.com/intel/llvm/pull/8038
    - message: 'C++ exception with description "PI backend failed. PI backend returns: -54 (CL_INVALID_WORK_GROUP_SIZE) -54 (CL_INVALID_WORK_GROUP_SIZE)" thrown in the test body.'
      source: https://github.com/intel/llvm/issues/4255
    - 'RuntimeError: ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION'
    - message: 'Launch params (256, 1, 1) are larger than launch bounds (128) for kernel _ZN2at6native'
      source: https://github.com/rocm-arch/python-pytorch-rocm/issues/41

- id: sycl-range-too-large
  category: resource-limit
  priority: 58
  title: A launch has more work-items than an int can count
  match: 'Provided range (?:is out of integer limits|and/or offset does not fit in)|fno-sycl-id-queries-fit-in-int.? to|provided range/offset exceeds the maximum value'
  in: both
  why: SYCL kernels are built on the assumption that ids fit in 31 bits, and this launch is over 2,147,483,647.
  next:
    - Make the kernel loop over its elements from a smaller range, or build it with -fno-sycl-id-queries-fit-in-int.
    - Until then, split the tensor.
  owner: kernel
  examples:
    - message: 'RuntimeError: Provided range is out of integer limits. Pass `-fno-sycl-id-queries-fit-in-int'' to disable range check.'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/467
    - message: 'Provided range and/or offset does not fit in int. Pass ''-fno-sycl-id-queries-fit-in-int'' to remove this limit.'
      source: https://github.com/intel/torch-xpu-ops/issues/2950

- id: sycl-kernel-not-found
  category: kernel-build
  priority: 57
  title: The program holds no build of a kernel for this device
  match:
    - 'No kernel named (?:_Z|\S* ?was found)|no kernel image is ava|No compatible (?:device )?image'
    - 'kernel bundle (?:in use )?does not contain the kernel|No kernel found with the specified name|kernel_bundle not built for device|SPIR-V online compilation is not supported'
    - 'hipErrorNoBinaryForGpu|CUDA_ERROR_NO_BINARY_FOR_GPU|cudaErrorNoKernelImageForDevice'
  in: both
  why: >-
    The library was compiled for other GPUs only, it chose a kernel of another generation, or it was linked or loaded
    in a way that drops its device code.
  next:
    - >-
      Find the library that owns the kernel, which may be an extension, and compare the targets of its build with this
      GPU. If the GPU is not among them, install or make a build that has it.
    - when: {backend: xpu}
      do: If it is, check that the link step has -fsycl too, and that the SYCL runtime is that of the compiler.
    - when: {backend: xpu, uses: pytorch}
      do: For PyTorch, TORCH_XPU_ARCH_LIST sets the targets.
    - when: {backend: cuda, uses: pytorch}
      do: torch.cuda.get_arch_list() shows those of PyTorch itself.
  owner: build
  examples:
    - message: "terminate called after throwing an instance of 'sycl::_V1::exception'\n  what():  No kernel named _ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlvE_ was found"
      source: https://github.com/intel/llvm/issues/21627
    - message: 'hipErrorNoBinaryForGpu: Unable to find code object for all current devices!'
      source: https://github.com/ROCm/legacy-rocm-build/issues/1623

- id: sycl-backends-mismatch
  category: runtime
  priority: 50
  title: A SYCL object belongs to another back end
  match: '\bBackends mismatch'
  in: both
  why: >-
    Code asked for the Level Zero handle of a queue that runs on OpenCL, or the reverse. Either the Level
    Zero driver is missing, or PyTorch and Triton load different SYCL runtimes.
  next:
    - Check that sycl-ls lists a level_zero GPU, and unset ONEAPI_DEVICE_SELECTOR.
    - when: {kernel: triton}
      do: Install the Triton wheel that this PyTorch pins.
  owner: environment
  probe: device
  examples:
    - message: 'RuntimeError: Backends mismatch'
      source: https://github.com/unslothai/unsloth/issues/5383
