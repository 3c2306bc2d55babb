# The SYCL runtime and SYCL Graph.

- id: sycl-graph-scratch-memory
  category: unsupported
  priority: 72
  title: SYCL Graph cannot record a kernel that uses work-group scratch memory
  match: 'work_group_scratch_memory feature is not yet available for use with (?:the )?SYCL Graph'
  in: both
  why: >-
    The kernel, usually flash attention, asks for work-group scratch memory, and graph recording in oneAPI
    2025 rejects that. It is a gap in the runtime, not a fault of the test.
  next:
    - Use a PyTorch built on oneAPI 2026.0 or later; `pip show intel-sycl-rt` gives the version in use.
    - Until then, skip these cases or keep attention out of the capture (--enforce-eager in vLLM).
  owner: SYCL runtime
  probe: graph-scratch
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
    - 'Native recording only works with|(?i:not supported in native recording)'
  status: '*_GRAPH_CAPTURE_UNSUPPORTED'
  group_by: [feature]
  in: both
  why: Graph recording covers only part of SYCL, and which part depends on the runtime's version and back end.
  next:
    - Move the operation outside the capture, or try the newest intel-sycl-rt that your PyTorch supports.
  owner: SYCL runtime
  examples:
    - message: 'RuntimeError: The sycl_ext_oneapi_enqueue_barrier feature is not yet available for use with the SYCL Graph extension.'
      facts: {feature: sycl_ext_oneapi_enqueue_barrier}
    - 'what():  Setting work group scratch memory size is not yet supported for use with the SYCL Graph extension and backends using CUDA-style local memory settings.'

- id: sycl-graph-wait
  category: unsupported
  priority: 60
  title: The host waited for the device during graph capture
  match:
    - 'wait (?:method )?cannot be (?:used|called) for (?:an event associated with|a queue which is recording to) a command graph'
    - 'operation not permitted when stream is capturing'
  in: both
  why: >-
    Recorded work does not run, so nothing can wait for it. .item(), .cpu(), printing a tensor and
    synchronize() all wait. It also follows an earlier error that left the queue recording.
  next:
    - Look for an earlier error first. Otherwise move the call at the end of the traceback outside the capture.
  owner: test or model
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
    - 'Graph nodes cannot depend on events from|cannot depend on (?:events from )?graph nodes|Cannot submit to a (?:recording )?queue with a dependency from a (?:different )?graph'
  status: ['*_GRAPH_INTERNAL_EVENT', '*_GRAPH_CAPTURE_MERGE_ATTEMPT', '*_GRAPH_UNJOINED_FORKS']
  in: both
  why: >-
    A graph may wait only on its own nodes. A library or the allocator kept an event from before the capture,
    or from a queue that is not recording.
  next:
    - Run the code once and synchronise before the capture, and keep all captured work on one stream.
    - If one operator does it alone, report that operator; fused attention did in PyTorch 2.13.
  owner: PyTorch or library
  examples:
    - message: 'RuntimeError: Graph nodes cannot depend on events from outside the graph.'
      source: https://github.com/intel/torch-xpu-ops/issues/5069
    - message: "Terminate called after throwing an instance of 'sycl::_V1::exception'\n  what():  Graph nodes cannot depend on events from another graph."
      source: https://github.com/intel/llvm/pull/14212

- id: work-group-size
  category: resource-limit
  priority: 58
  title: The work-group size does not fit the kernel or device[[ (limit {limit})]]
  match:
    - 'number of work-items in (?:each dimension of )?a work-group cannot exceed \{?(?P<limit>\d+)'
    - 'Exceeded the number of registers available on the hardware|too many resources requested for launch'
    - '[Nn]umber of work.groups exceed|Invalid group size \{'
  status: ['*_INVALID_WORK_GROUP_SIZE', '*_INVALID_WORK_ITEM_SIZE', '*_INVALID_GROUP_SIZE_DIMENSION']
  in: both
  why: >-
    The limit is lower on integrated GPUs than CUDA's 1024, and a kernel's own limit can be lower still:
    large register mode halves it. The code is also given for a group size that does not divide the range.
  next:
    - Take the size from the kernel's kernel_device_specific::work_group_size, not from the device's maximum.
    - In Triton, keep num_warps at 32 or less when grf_mode is '256'.
  owner: kernel
  examples:
    - message: "terminate called after throwing an instance of 'sycl::_V1::nd_range_error'\n  what():  The number of work-items in each dimension of a work-group cannot exceed {256, 256, 256} for this device -54 (PI_ERROR_INVALID_WORK_GROUP_SIZE)"
      source: https://github.com/acts-project/traccc/pull/327
      facts: {limit: 256}
    - message: "terminate called after throwing an instance of 'sycl::_V1::nd_range_error'\n  what():  Total number of work-items in a work-group cannot exceed 256 for this kernel -54 (PI_ERROR_INVALID_WORK_GROUP_SIZE)"
      source: https://github.com/intel/llvm/pull/8038
    - message: 'C++ exception with description "PI backend failed. PI backend returns: -54 (CL_INVALID_WORK_GROUP_SIZE) -54 (CL_INVALID_WORK_GROUP_SIZE)" thrown in the test body.'
      source: https://github.com/intel/llvm/issues/4255
    - 'RuntimeError: ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION'

- id: sycl-range-too-large
  category: resource-limit
  priority: 58
  title: A launch has more work-items than an int can count
  match: 'Provided range (?:is out of integer limits|and/or offset does not fit in)|fno-sycl-id-queries-fit-in-int.? to'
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
    - 'No kernel named \S* ?was found|no kernel image is available for execution|No compatible (?:device )?image'
    - 'kernel bundle does not contain the kernel|The kernel bundle does not contain|SPIR-V online compilation is not supported'
  in: both
  why: The library was compiled for other targets only, or was linked without -fsycl, which drops its device code.
  next:
    - >-
      Build with spir64 or this GPU in -fsycl-targets (TORCH_XPU_ARCH_LIST for PyTorch), and pass -fsycl to
      the link step too.
  owner: build
  examples:
    - message: "terminate called after throwing an instance of 'sycl::_V1::exception'\n  what():  No kernel named _ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlvE_ was found"
      source: https://github.com/intel/llvm/issues/21627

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
    - Install the Triton wheel that this PyTorch pins.
  owner: environment
  probe: device
  examples:
    - message: 'RuntimeError: Backends mismatch'
      source: https://github.com/unslothai/unsloth/issues/5383
