# oneDNN, oneMKL and the profiler's tracing library.

- id: onednn-dtype
  category: unsupported
  priority: 56
  title: oneDNN does not support {what}
  match: '(?:Error: |Exception: |^)(?P<what>\w[\w ]*) (?:is|are) not supported in one(?:DNN|\w*\.\.\.)'
  in: both
  group_by: [what]
  why: >-
    Matrix products and convolutions on XPU go to oneDNN, which takes fewer dtypes than CUDA's libraries.
    Int64 and int16 are missing, and so were float64 and complex in older PyTorch.
  next:
    - Cast the inputs to float32, or skip this dtype on the device.
    - when: {project: [pytorch, torch-xpu-ops]}
      do: In an OpInfo, leave it out of dtypesIfXPU.
  owner: oneDNN
  links:
    - https://github.com/intel/torch-xpu-ops/issues/254
    - https://github.com/intel/torch-xpu-ops/issues/1897
  examples:
    - message: 'RuntimeError: Double and complex datatype matmul is not supported in oneDNN'
      source: https://github.com/intel/torch-xpu-ops/issues/254
    - 'RuntimeError: Long is not supported in oneDNN'

- id: onednn-primitive-descriptor
  category: runtime
  priority: 46
  title: oneDNN has no implementation for this {primitive|problem}
  match: 'could not create a primitive descriptor(?: for (?:an? |the )?(?P<primitive>[\w\s]+?) primitive)?'
  in: both
  group_by: [primitive]
  why: >-
    Every oneDNN implementation turned down this mix of dtypes, shapes, strides and attributes. This oneDNN lacks
    the case on this device, or the caller passed bad arguments.
  next:
    - Rerun with ONEDNN_VERBOSE=all. Each "create:dispatch" or "create:check" line gives one reason for refusing.
    - >-
      Try a small contiguous float32 input. If that fails too, check that this build and the driver support the
      device.
  owner: oneDNN
  links:
    - https://github.com/intel/torch-xpu-ops/issues/1612
    - https://github.com/intel/torch-xpu-ops/issues/1898
  examples:
    - message: 'RuntimeError: could not create a primitive descriptor for the matmul primitive.'
      source: https://github.com/unslothai/unsloth/issues/3292
    - message: 'RuntimeError: could not create a primitive descriptor for a convolution forward propagation primitive'
      source: https://github.com/intel/torch-xpu-ops/issues/910

- id: onednn-kernel-build
  category: kernel-build
  priority: 60
  title: oneDNN could not build its GPU kernel
  match: 'onednn_verbose,[^\n]*(?:errcode (?:1879048196|-11)\b|CL_BUILD_PROGRAM_FAILURE|Error during the build)'
  requires: 'could not (?:create|execute) a primitive'
  in: both
  why: >-
    oneDNN compiles its kernels at run time, and the driver's compiler rejected one. The driver is often
    older than this oneDNN needs, or the OpenCL driver is missing or from another release than Level Zero.
  next:
    - >-
      Rerun with ONEDNN_VERBOSE=all for the build log. If every kernel fails, install the OpenCL and Level
      Zero drivers from one recent release.
  owner: driver
  examples:
    - message: 'RuntimeError: could not create a primitive'
      output: onednn_verbose,common,error,level_zero,errcode 1879048196
      source: https://github.com/intel/ipex-llm/issues/11305

- id: onednn-driver-mismatch
  category: runtime
  priority: 69
  title: The OpenCL driver refused a oneDNN kernel
  match: '(?:onednn|dnnl)_verbose,[^\n]*(?:errcode -6\b|CL_OUT_OF_HOST_MEMORY)'
  requires: 'could not create a primitive'
  in: both
  why: >-
    The code says "out of host memory", but it has been seen right after a driver upgrade, on the first matrix
    product and with memory to spare.
  next:
    - >-
      Run one small matrix product on the GPU. If that fails too, memory is not the cause: go back to the last
      compute runtime and IGC that passed.
  known_bad:
    - &a770-primitives
      name: driver
      versions: ['>=26.14.37833', '>=1.14.37833', '>=37833']
      issue: https://github.com/intel/compute-runtime/issues/963
      when: {backend: xpu, os: linux, device: '(?i)^(?:xpu)?$|dg2|\ba\d{3}|0x56', text: 'could not create a primitive'}
      note: >-
        On an Arc A770, one user's oneDNN could create no primitive with it. 26.09.37435.1 with IGC 2.30.1
        worked.
  owner: driver
  links: https://github.com/Comfy-Org/ComfyUI/issues/5270
  examples:
    - message: 'RuntimeError: could not create a primitive'
      output: 'onednn_verbose,v1,common,error,ocl,errcode -6,CL_OUT_OF_HOST_MEMORY'

- id: onednn-primitive
  category: runtime
  priority: 33
  title: oneDNN could not {step} a primitive
  match: 'could not (?P<step>create|execute) a primitive'
  unless: 'a primitive descriptor'
  in: both
  wrapper: [runtime, kernel-build, out-of-memory, device-lost, resource-limit, unsupported]
  group_by: [step]
  extract: 'oneDNN v(?P<onednn_version>\d+(?:\.\d+)+)'
  why: >-
    oneDNN accepted the problem, then failed, and the message drops the reason. Creating fails when a kernel
    does not build; executing fails when memory runs out, a buffer is wrong or the device was lost earlier.
  next:
    - Rerun with ONEDNN_VERBOSE=all, and give the "errcode" on the error line to xputriage explain.
    - when: {text: 'could not create'}
      do: >-
        If it is the first primitive on a machine with an integrated GPU too, hide that one with
        ONEAPI_DEVICE_SELECTOR.
  known_bad:
    - *a770-primitives
    - name: onednn
      versions: '<3.4.3'
      fixed: '3.4.3'
      issue: https://github.com/intel/intel-extension-for-pytorch/issues/508
      when: {backend: xpu, text: 'could not create a primitive'}
      unless: {device: '(?i)max|pvc'}
      note: >-
        On a machine that also has an integrated GPU, it mistakes one GPU for the other. Hide or disable the
        integrated one.
  owner: oneDNN
  links:
    - https://github.com/uxlfoundation/oneDNN/issues/914
    - https://github.com/intel/intel-extension-for-pytorch/issues/508
  examples:
    - message: 'RuntimeError: could not create a primitive'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/508
    - 'RuntimeError: could not execute a primitive'

- id: onednn-engine
  category: runtime
  priority: 44
  title: oneDNN could not open the device
  match:
    - 'could not (?:create|make) an engine'
    - '_verbose,.*error.*OpenCL device not found'
  in: both
  why: >-
    oneDNN failed on first use, before any computation. Older releases need the GPU through OpenCL as well as
    Level Zero, so other operators can work while matrix products and convolutions fail.
  next:
    - >-
      Check that sycl-ls or clinfo lists the GPU under OpenCL. If not, install the OpenCL driver, and unset
      any OCL_ICD_VENDORS that conda set.
    - If an integrated GPU is listed too, hide it with ONEAPI_DEVICE_SELECTOR.
    - If neither helps, use a release that came after the card, as an older oneDNN may not work with it.
  owner: environment
  probe: device
  links:
    - https://github.com/oneapi-src/oneAPI-samples/issues/2379
    - https://github.com/pytorch/pytorch/issues/188953
  examples:
    - message: 'RuntimeError: could not create an engine'
      source: https://github.com/oneapi-src/oneAPI-samples/issues/2379
    - message: 'onednn_verbose,v1,common,error,runtime,Intel(R) Data Center GPU Max 1100 OpenCL device not found,src/gpu/intel/sycl/utils.cpp:137'
      source: https://github.com/uxlfoundation/oneDNN/pull/2968

- id: onednn-call
  category: runtime
  priority: 32
  title: oneDNN could not {step|complete a call}
  match:
    - 'could not (?P<step>(?:create|construct|reshape|get|set|append|query|initialize|execute|compile|wait on) (?:an? |the )?(?:[\w-]+ ){0,2}(?:memory (?:object|descriptor)|descriptor for|logical_tensor|post-op|primitive attribute|compiled_partition|reorder)[a-z ]*)'
    - 'throwing an instance of ''dnnl::error''|invalid src/dst dimension in oneDNN reorder'
    - 'RuntimeError: could not (?P<step>(?:create|wait on) a (?:stream|memory))$'
    - 'Error: [Oo]neDNN (?:[\w ]* )?(?:error|failed)\b'
    - 'Error: partition (?:compil|execut)\w+ failed|could not (?P<step>(?:compile|execute|get|filter|add|finalize) (?:an? |the )?(?:compiled )?(?:partition|graph|op to the graph))'
  in: both
  group_by: [step]
  why: >-
    oneDNN refused a call. The usual causes are strides or sizes that it does not take, and a device or context
    that it cannot use.
  next:
    - Rerun with ONEDNN_VERBOSE=all for the check that failed.
    - when: {uses: pytorch, text: 'partition (?:compil|execut)|could not .*(?:partition|graph)'}
      do: >-
        This is oneDNN's graph API, which runs fused attention. Run under sdpa_kernel(SDPBackend.MATH) to
        confirm.
    - unless: {text: 'partition (?:compil|execut)|could not .*(?:partition|graph)'}
      do: Try contiguous inputs, to see whether strides are the cause.
  owner: PyTorch
  examples:
    - 'RuntimeError: could not construct a memory descriptor using strides'
    - 'RuntimeError: partition compile failed'
    - 'RuntimeError: could not add op to the graph'

- id: onemkl-unsupported
  category: unsupported
  priority: 55
  title: oneMKL does not support {routine|this routine} on the device
  match:
    - '(?:mkl|math)::(?:\w+::)?(?:unsupported_device|unimplemented)'
    - '(?:oneapi::mkl|oneMKL|oneMath)[^\n]*(?:unsupported device|\] is not supported|is not implemented|[Uu]nimplemented)'
    - 'FFT_UNIMPLEMENTED|DFTI ERROR: Functionality is not implemented'
  extract: '(?:blas|lapack|dft|sparse|rng)(?:::|/)(?P<routine>\w+): '
  in: both
  group_by: [routine]
  why: >-
    oneMKL has no version of this routine for the device. The GPU is older or newer than this oneMKL supports, or
    the routine uses float64, which Arc A-series and older integrated GPUs lack.
  next:
    - >-
      If the call uses float64, try float32. If not, compare the GPU with those that this oneMKL supports, or run
      this step on the CPU.
    - when: {backend: xpu, uses: pytorch}
      do: PYTORCH_XPU_FALLBACK_OP=NAME runs one operator there.
  formerly:
    onemkl-error: 'one(?:MKL|Math): \w+/(?P<routine>\w+): .*\] is not supported'
  owner: oneMKL
  probe: fp64
  examples:
    - message: "terminate called after throwing an instance of 'oneapi::mkl::unsupported_device'\n  what():  oneapi::mkl::oneapi::mkl::blas::dgemm_batch: unsupported device: Intel(R) Iris(R) Xe Graphics [0x9a49]"
      source: https://github.com/JuliaGPU/oneAPI.jl/pull/287

- id: onemkl-fft
  category: runtime
  priority: 45
  title: oneMKL rejected an FFT
  match:
    - 'MKL FFT error|MKL DFTI ERROR'
    - '\bFFT_(?:INVALID_DESCRIPTOR|INVALID_ARGS|INTERNAL_ERROR|BAD_DESCRIPTOR)'
    - 'mkl::dft::[^\n]*(?:invalid|fail|error)'
  in: both
  why: >-
    oneMKL refused the transform. The caller described its sizes or strides wrongly, as for an empty or expanded
    input, or was built with another release of oneMKL.
  next:
    - >-
      Try a small contiguous input. If that passes, report the failing shape to the caller's project; if not,
      compare the installed oneMKL with the one that the caller requires.
  owner: oneMKL
  links:
    - https://github.com/intel/torch-xpu-ops/issues/1910
  examples:
    - message: 'RuntimeError: FFT_INVALID_DESCRIPTOR'
      source: https://github.com/intel/intel-extension-for-pytorch/issues/479
    - message: 'RuntimeError: MKL FFT error: Intel oneMKL DFTI ERROR: Inconsistent configuration parameters'
      source: https://github.com/pytorch/pytorch/issues/154477

- id: onemkl-error
  category: runtime
  priority: 37
  title: oneMKL failed[[ in {routine}]]
  match:
    - '(?:mkl|math)::(?:\w+::)?(?:invalid_argument|computation_error|batch_error|exception|uninitialized)\b'
    - '(?:Error|what\(\)): (?:oneapi::mkl::|oneMKL:|oneMath:)'
    - 'Intel (?:one)?MKL ERROR: Parameter \d+ was incorrect on entry to (?P<routine>\w+)'
    - 'Argument \d+ has illegal value\.\s+Most certainly there is a bug in the implementation calling the backend'
    - 'one(?:MKL|Math): \w+/(?P<routine>\w+): '
  in: both
  group_by: [routine]
  why: >-
    oneMKL refused an argument or could not finish. The causes include a wrong size, NaN or infinity in the input,
    a singular matrix, and an error of the device beneath it.
  next:
    - Rerun with MKL_VERBOSE=1 to see the arguments of the call, and check the input for NaN and infinity.
  owner: oneMKL
  examples:
    - 'Intel MKL ERROR: Parameter 4 was incorrect on entry to DGELSY.'

- id: profiler-not-implemented
  category: unsupported
  priority: 56
  title: The XPU profiler cannot trace on this installation
  match: 'PTI_ERROR_NOT_IMPLEMENTED'
  in: both
  why: >-
    Kineto asked Intel's tracing library (PTI) to start, and it answered "not implemented". PTI says this
    when it cannot load its core library, and when the driver or the Level Zero loader is too old for it.
  next:
    - >-
      Compare intel-pti in pip list with the version that the caller requires. If they agree, try a newer GPU
      driver and Level Zero loader.
    - when: {os: linux}
      do: If it passes in a conda environment and fails in a venv, add the venv's lib folder to LD_LIBRARY_PATH.
  owner: PTI
  links:
    - https://github.com/intel/torch-xpu-ops/issues/4318
    - https://github.com/intel/torch-xpu-ops/issues/4828
    - https://github.com/pytorch/pytorch/issues/153632
  examples:
    - message: 'RuntimeError: Fail to enable Kineto Profiler on XPU. The error code is 2. The detailed error message is: PTI_ERROR_NOT_IMPLEMENTED'
      source: https://github.com/intel/torch-xpu-ops/issues/4799

- id: profiler-error
  category: runtime
  priority: 43
  title: The XPU profiler failed[[ in {call}]][[ with {result}]]
  match:
    - 'Fail(?:ed)? to \w+ Kineto Profiler on XPU|Kineto Profiler on XPU got error'
    - '\bPTI_ERROR_[A-Z_]+'
    - '\[PROTON\] Failed to execute (?P<call>pti\w+)'
    - '\b(?P<call>XPTI)\b[\w ]* (?:returned: -\d|failed)'
  extract: '(?P<result>PTI_ERROR_[A-Z0-9_]+)'
  group_by: [result]
  why: >-
    A call from PyTorch's Kineto or Triton's Proton into Intel's tracing library (PTI) returned an error. If
    every test that profiles the GPU fails in the same way, the installation is at fault.
  next:
    - >-
      Profile the smallest GPU operation alone. If that fails, compare intel-pti in pip list with the version
      that the caller requires, and report it to intel/pti-gpu.
  owner: PTI
  links:
    - https://github.com/intel/torch-xpu-ops/issues/731
  examples:
    - message: 'RuntimeError: Fail to enable Kineto Profiler on XPU due to error code: 200'
      source: https://github.com/intel/torch-xpu-ops/issues/731
    - message: 'RuntimeError: [PROTON] Failed to execute ptiFlushAllViews with error 2'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7460
    - '[error] [sycl_collector.h:490] XPTI Callback Registration returned: -2147467261'

- id: cuda-library-error
  category: runtime
  priority: 31
  title: A CUDA library call failed with {result}
  match: '\b(?P<result>CU(?:BLAS|DNN|SOLVER|SPARSE)_STATUS_(?:EXECUTION_FAILED|NOT_SUPPORTED|INTERNAL_ERROR|NOT_INITIALIZED|INVALID_VALUE|BAD_PARAM|MAPPING_ERROR)|CUFFT_(?:INTERNAL_ERROR|EXEC_FAILED|INVALID_SIZE))'
  group_by: [result]
  why: >-
    An NVIDIA math library refused a call, or failed in it. The usual causes are a library that does not fit the
    GPU or the rest of CUDA, full memory, and an earlier kernel's fault.
  next:
    - when: {text: 'STATUS_NOT_SUPPORTED'}
      do: >-
        Try another dtype, such as float16 or float32. If that passes, this version of the library lacks the first
        one on this GPU.
    - >-
      Run a small input alone on an idle card. If that fails too, check that the library supports this GPU, and
      that no other copy of it comes first on the path.
    - >-
      If it passes, watch the memory of the real test, and run that with CUDA_LAUNCH_BLOCKING=1 to find the call
      that fails first.
  owner: library or environment
  examples:
    - 'RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasSgemm( handle, opa, opb, m, n, k)`'

- id: gpu-library-error
  category: runtime
  priority: 16
  title: A GPU math library failed
  subject: A GPU math library failed in {subject}
  match:
    - '\b(?:DNN|BLAS) library initialization failed|\b(?:GET|FIND) was unable to find an engine'
    - '\b(?i:cublas(?:Lt)?) (?:ran into an error|API failed)|Error: miopenStatus[A-Z]'
    - '\b(?i:(?:cu|hip|roc)(?:solver|sparse|blas|fft|dnn|rand)|magma|miopen) (?:internal )?(?:error|failure)\b'
  wrapper: true
  why: >-
    The message does not give the reason. Such libraries fail when device memory is full, and when their
    version does not fit the caller or the GPU.
  next:
    - >-
      Run a small input alone on an idle card. If that fails too, match the library's version to the caller, the
      driver and the GPU; if not, memory was short.
  owner: library or environment
  examples:
    - message: 'jaxlib.xla_extension.XlaRuntimeError: FAILED_PRECONDITION: DNN library initialization failed'
      source: https://github.com/jax-ml/jax/issues/15361
    - message: 'RuntimeError: GET was unable to find an engine to execute this computation'
      source: https://github.com/patientx/ComfyUI-Zluda/issues/397
    - message: 'Exception: cublasLt ran into an error!'
      source: https://github.com/bitsandbytes-foundation/bitsandbytes/issues/538
    - message: 'RuntimeError: miopenStatusUnknownError'
      source: https://github.com/ROCm/MIOpen/issues/3943
    - 'RuntimeError: cuSolver internal error'

- id: no-kernel-for-inputs
  category: unsupported
  priority: 16
  title: A library has no kernel for these inputs
  subject: A library has no kernel for the inputs of {subject}
  match:
    - 'Error: (?:.*\W)?(?i:(?:no|not find an?) suitable kernel\b|failed to dispatch (?:with )?(?:dtype|data type|\w+_(?:dim|size)))'
    - 'Error: No (?:valid )?execution plans (?:support|built)'
    - 'NOT_IMPLEMENTED : Could not find an implementation|No conversion rule found for|\[GPU\] Failed to select implementation|(?i:hipblaslt solution not found)'
  unless: '(?i)jupyter|notebook|AssertionError'
  why: Its kernels are built for a fixed set of sizes, dtypes and GPUs, and none accepts this call.
  next:
    - >-
      Compare the call's sizes and dtypes, and the GPU, with those that this build supports. Use another back end
      or release, or skip the case.
  owner: library or test
  examples:
    - message: 'RuntimeError: No suitable kernel. h_in=16 h_out=4096 dtype=Float out_dtype=Half'
      source: https://github.com/vllm-project/vllm/issues/5601
    - message: 'RuntimeError: BatchPrefillWithPagedKVCache failed to dispatch with dtype Half'
      source: https://github.com/flashinfer-ai/flashinfer/issues/157
    - message: 'RuntimeError: cuDNN Frontend error: [cudnn_frontend] Error: No execution plans support the graph.'
      source: https://github.com/Comfy-Org/ComfyUI/issues/5365
