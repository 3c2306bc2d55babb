# Every status code without a rule of its own still gets its name and a category.

- id: status-unsupported
  category: unsupported
  priority: 31
  title: 'The driver does not support the call: {status}'
  status: ['*_UNSUPPORTED_*', '*_NOT_SUPPORTED', '*_UNSUPPORTED']
  group_by: [status]
  in: both
  wrapper: [unsupported]
  why: '{status} ({code}): {status:meaning}. The runtime may be newer than the driver, or the GPU may lack the feature.'
  next:
    - &trace
      unless: {text: '\b(?:cl|zes?)[A-Z][a-z]+'}
      do: Run with SYCL_UR_TRACE=2 UR_L0_DEBUG=1; the last call that fails is the one to look up.
    - Try the latest driver. If it does not support the call either, avoid the call or skip the test on this GPU.
  owner: driver
  links: https://github.com/oneapi-src/unified-runtime/issues/2401
  examples:
    - 'RuntimeError: level_zero backend failed with error: 44 (UR_RESULT_ERROR_UNSUPPORTED_FEATURE)'

- id: status-environment
  category: environment
  priority: 31
  title: 'The driver is not set up: {status}'
  status:
    - '*_DEVICE_NOT_FOUND'
    - '*_PLATFORM_NOT_FOUND_KHR'
    - '*_COMPILER_NOT_AVAILABLE'
    - '*_LINKER_NOT_AVAILABLE'
    - '*_DEPENDENCY_UNAVAILABLE'
    - '*_INSUFFICIENT_PERMISSIONS'
    - '*_LAYER_NOT_PRESENT'
  group_by: [status]
  in: both
  wrapper: [environment]
  why: '{status} ({code}): {status:meaning}.'
  next:
    - >-
      Run sycl-ls --verbose as the same user. It needs the compute runtime, IGC and the Level Zero loader
      installed.
    - when: {os: linux}
      do: The user also needs the right to open /dev/dri/renderD*.
  owner: environment
  probe: device
  examples:
    - 'RuntimeError: Triton Error [ZE]: 0x70020000'

- id: status-windows-loader
  category: environment
  priority: 31
  title: 'Windows could not start the program: {status}'
  status: [STATUS_DLL_*, STATUS_ENTRYPOINT_NOT_FOUND, STATUS_ORDINAL_NOT_FOUND, STATUS_INVALID_IMAGE_FORMAT]
  group_by: [status]
  in: both
  why: '{status} ({code}): {status:meaning}.'
  next:
    - List the program's DLLs with `dumpbin /dependents`, and see which copy of each `where NAME.dll` finds first.
  owner: environment
  examples:
    - 'Process finished with exit code -1073741515'

- id: status-windows-memory
  category: out-of-memory
  priority: 31
  title: 'Windows ran out of memory: {status}'
  status: [STATUS_NO_MEMORY, STATUS_COMMITMENT_LIMIT]
  in: both
  why: '{status} ({code}): {status:meaning}.'
  next:
    - Run fewer workers, or enlarge the paging file.
  owner: environment
  examples:
    - 'Process finished with exit code 0xC0000017'

- id: status-error
  category: runtime
  priority: 27
  title: 'A driver call failed: {status}'
  subject: "A driver call failed in {subject}: {status}"
  status: ['ZE_RESULT_*ERROR_*', 'UR_RESULT_ERROR_*', 'PI_ERROR_*', 'CL_*']
  group_by: [status]
  in: both
  wrapper: [runtime, device-lost, out-of-memory, resource-limit, kernel-build, unsupported]
  why: >-
    {status} ({code}): {status:meaning}. The code alone has many causes.
  next:
    - when: {text: 'EXEC_STATUS_ERROR|error code: -14'}
      do: >-
        An earlier kernel or copy failed, and this call only waited for it. Look for a GPU reset, or for
        memory that ran out.
    - >-
      Run the smallest GPU program in the same environment. If that fails too, the driver or its runtime does
      not fit this machine. If not, suspect what this test passes to it, or an update since it last passed.
    - *trace
    - when: {text: '\b(?:ZE|UR)_RESULT'}
      do: ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1 makes the loader check each argument.
  known_bad:
    - name: driver
      versions: ['>=25.44.36015, <=26.05', '>=1.13.36015, <=1.14.37020', '>=36015, <=37020']
      issue: https://github.com/intel/compute-runtime/issues/921
      when: {backend: xpu, os: linux, device: '(?i)^(?:xpu)?$|bmg|battlemage|\bb\d\d|0xe2', text: 'ERROR_UNKNOWN'}
      note: >-
        With several Battlemage cards it fails to list them or to create a context, and later releases may
        too. 25.40.35563.4 works.
  owner: runtime or driver
  examples:
    - message: 'RuntimeError: level_zero backend failed with error: 45 (UR_RESULT_ERROR_INVALID_ARGUMENT)'
      source: https://github.com/intel/torch-xpu-ops/issues/2657
      facts: {status: UR_RESULT_ERROR_INVALID_ARGUMENT, code: 45}
    - 'RuntimeError: Native API failed. Native API returns: -999 (Unknown PI error)'
    - 'RuntimeError: Triton Error [ZE]: 0x7ffffffe'

- id: runtime-error
  category: runtime
  priority: 17
  title: The GPU runtime reported an error
  subject: The GPU runtime reported an error in {subject}
  match:
    - 'Native API failed|(?:UR|PI|level_zero|opencl|OpenCL) (?:backend|API) failed|Triton Error \[(?:ZE|CUDA|HIP)\]|\b(?:UR|PI) error\b|L0 (?:API )?(?:error|call failed)'
    - 'OpenCL [Ee]rror|\b(?:ze|zes|ur|cl)[A-Z][a-z]+[A-Z]\w+(?:\(\))? (?:call )?(?:failed|returned error)|(?i:level.zero (?:call |API )?(?:error|failed|failure))|\bZeError\b|\bSycl\w+Error: |Level Zero \w+ handle is null|Cannot get memory properties for pointer'
    - '\b(?:ZE|UR)_RESULT_ERROR_[A-Z]|\bPI_ERROR_[A-Z]|\bsycl::(?:_V1::)?(?:\w+_error|exception)''|SYCL (?:exception|error)\b|Error: (?:CUDA|HIP|XPU) (?:driver )?error'
    - 'Error: (?i:kernel launch failed|failed to launch (?:the )?kernel)'
    - '\bSycl\w+Error$|CHECK_TRY_ERROR\(|Exception caught at file:'
    - 'Can.t (?:get|enumerate) Level Zero '
    - 'Error: (?:CUDA|HIP): Error|\bCUDA(?:Runtime|Driver)Error: |Error: .*\b(?:cuda|hip)Error[A-Z]\w+: |^(?:Cuda|CUDA|HIP) failure\b'
    - '\b(?:gpu|hip)[A-Z]\w+\(\) failed: '
    - 'Error: Loader error$|No Level Zero Sysman |call acl api failed|\baclnn\w+.* error code|\bsycl::exception caught|(?i:failed to create (?:an? |the )?(?:SYCL|OpenCL|Level.Zero) (?:queue|context|event|command)|kernel submission failed)'
  in: both
  wrapper: true
  why: >-
    A call to the GPU's runtime failed, and the message does not say why. The call or a kernel before it may be wrong,
    since such errors surface late, or the driver and the libraries may not fit each other or this GPU.
  next:
    - when: {text: 'busy or unavailable'}
      do: >-
        See whether another process holds the card in an exclusive compute mode, and whether a new process can use
        it at all.
    - when: {text: 'error: initialization error'}
      do: >-
        See whether the process was forked after it had used the GPU. If not, try the smallest GPU program on this
        machine.
    - when: {text: 'invalid device function|\[HIP\]:\s+Code: (?:209|98)\b'}
      do: The program has no code for this GPU. Compare the architecture that it was built for with the card's.
    - when: {text: 'SyclQueueCreationError|SyclContextCreationError'}
      do: Run sycl-ls, to see whether this machine has the device that was asked for.
    - when: {backend: cuda}
      do: Run the test alone with CUDA_LAUNCH_BLOCKING=1, so that the traceback shows the call that fails.
    - when: {text: '(?:CUDA|HIP)\]?(?: error)?: .*invalid argument'}
      do: At a launch, this can be a size over a limit, such as 65,535 in the grid's second or third dimension.
    - >-
      Read the lines before this error, which often have the driver's code or reason. If the test once passed, compare
      the versions of the driver and the GPU libraries with that run.
    - when: {backend: xpu}
      do: Run with SYCL_UR_TRACE=2 UR_L0_DEBUG=1; the last call that fails is the one to look up.
    - when: {backend: xpu, text: '\bUR error'}
      do: >-
        A bare "UR error" has been seen when memory was full, after a driver update, and for kernels with a type
        that the GPU lacks, such as float64.
  owner: caller, runtime or driver
  examples:
    - 'RuntimeError: UR error'
    - 'RuntimeError: Native API failed. Native API retu...'
    - 'RuntimeError: Can''t get Level Zero Sysman GPU memory state (rc=3).'
    - message: 'Exception caught at file:/home/user/llama-src/llama-sycl/ggml/src/ggml-sycl/ggml-sycl.cpp, line:3093, func:operator()'
      source: https://github.com/ggml-org/llama.cpp/issues/24424
    - message: 'RuntimeError: CUDA: Error- unknown'
      source: https://github.com/triton-lang/triton/issues/354
    - message: 'cupy.cuda.driver.CUDADriverError: CUDA_ERROR_INVALID_VALUE: invalid argument'
      source: https://github.com/cupy/cupy/issues/2044
    - message: 'RuntimeError: radix_sort: failed on 2nd step: cudaErrorInvalidValue: invalid argument'
      source: https://github.com/cupy/cupy/issues/5846
