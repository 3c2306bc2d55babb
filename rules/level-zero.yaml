# Level Zero, Intel's compute runtime and the kernel driver. Codes that several APIs share are here too.

- id: device-lost
  category: device-lost
  priority: 80
  title: The device was lost
  subject: The device was lost in {subject}
  match:
    - '(?i:\bdevice (?:was |is |has been )?lost\b)|DEVICE_LOST|ErrorDeviceLost|DXGI_ERROR_DEVICE_(?:HUNG|REMOVED|RESET)'
    - 'device hung, reset, was removed|GPU device instance has been suspended'
    - '\b(?:0x)?887[Aa]000[567]\b|GPU will not respond to more commands|\bGPU is lost'
  status: ['*_DEVICE_LOST', '*_DEVICE_REQUIRES_RESET', '*_SURVIVABILITY_MODE_DETECTED']
  in: both
  wrapper: [device-lost]
  why: >-
    The driver reset the GPU or banned this process from it, and later work in the process fails too. The message does
    not say why: a kernel may have faulted or run past the time limit, the card may be out of memory, or the driver or
    its firmware may have a bug.
  next:
    - when: {backend: xpu, os: linux}
      do: >-
        Read `dmesg -T` on the host. "Fault response", "CAT error" or "page fault" means a bad address;
        "Timedout job", "Engine reset" or "GPU HANG" alone, a job that did not finish. With none of these,
        compare the test's memory with the card's.
    - when: {os: windows}
      do: >-
        Look for a display driver's reset in the System log of Event Viewer; Windows ends kernels that run
        long. With none, compare the test's memory with the card's.
    - >-
      Run the first failing test alone. The error surfaces late, so also suspect the test before it. If it
      strikes different tests each time, or began with an update, try the previous driver.
  known_bad:
    - &guc-faults
      name: guc
      versions: '70.58.0'
      fixed: '70.65.0'
      issue: https://github.com/intel/compute-runtime/issues/948
      when: {backend: xpu, os: linux, device: '(?i)^(?:xpu)?$|bmg|battlemage|\bb\d\d|0xe2'}
      note: >-
        On Battlemage, users traced page faults and engine resets under load to it, in unrelated programs.
        Update linux-firmware.
    - name: oneccl
      versions: '>=2022.0, <=2022.1.1'
      issue: https://github.com/uxlfoundation/oneCCL/issues/215
      when: {backend: xpu, os: linux, device: '(?i)^(?:xpu)?$|bmg|battlemage|\bb\d\d|0xe2', text: '(?i)ccl|all_?reduce|distributed|rank ?\d'}
      note: >-
        On several Arc Pro B60 cards its default all-reduce hangs, and the GPU is then reset.
        CCL_ALLREDUCE=ring avoids that, at a cost in speed.
  owner: kernel or driver
  probe: device
  links: https://github.com/intel/torch-xpu-ops/issues/2757
  examples:
    - message: 'RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)'
      source: https://github.com/intel/llm-scaler/issues/465
      facts: {status: UR_RESULT_ERROR_DEVICE_LOST, code: 20}
    - message: 'RuntimeError: Native API failed. Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/5595
    - 'RuntimeError: Triton Error [ZE]: 0x70000001'
    - 'RuntimeError: 887A0006 The GPU will not respond to more commands'

- id: gpu-page-fault
  category: device-lost
  priority: 86
  title: The GPU touched memory that is not mapped
  subject: "{subject} touched memory that is not mapped"
  match:
    - '(?:Unexpected page|Segmentation) fault from GPU(?: at (?P<address>0x[0-9a-fA-F]+))?'
    - 'Fault response: Unsuccessful|Engine memory (?:CAT|cat) error|Memory access fault by GPU|(?:\bi915|\bxe) \d.*(?:page fault|CAT error)'
    - 'HSA_STATUS_ERROR_MEMORY_(?:APERTURE_VIOLATION|FAULT)'
    - 'amdgpu.*\bpage fault \(|GPU Address Fault Error'
  extract:
    - 'level: \d \((?P<level>\w+)\), access: \d \((?P<access>\w+)\)'
    - &guc-version 'GuC firmware .*version (?P<guc_version>\d+(?:\.\d+)+)'
  in: both
  breaks_process: false
  fatal: true
  why: >-
    The GPU faulted[[ on a {access}]][[ at {address}]]. Either a kernel went out of bounds or used a freed
    buffer, or the driver or its firmware lost a mapping, as it can when memory is nearly full. Older drivers
    hid bad accesses behind a scratch page, so a driver update can expose an old bug.
  next:
    - >-
      If it once passed, go back to that run's framework, compiler and driver, one at a time.
    - >-
      Run the test alone a few times. If it faults each time, suspect a kernel: in your own, check the masks and
      32-bit offsets. If faults come only under load or in unrelated tests, suspect the driver and its firmware.
    - when: {backend: xpu}
      do: >-
        UR_L0_SERIALIZE=2 makes the stack show the launch that faults. On Battlemage and later that needs
        SYCL_UR_USE_LEVEL_ZERO_V2=0 as well.
  known_bad:
    - *guc-faults
  formerly:
    abort: 'HSA_STATUS_ERROR_MEMORY'
  owner: kernel or driver
  probe: device
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/1890
  examples:
    - message: 'FATAL: Unexpected page fault from GPU at 0xff00ffffffe00000, ctx_id: 1 (CCS) type: 0 (NotPresent), level: 0 (PTE), access: 0 (Read), banned: 1, aborting.'
      output: "Abort was called at 287 line in file:\n./shared/source/os_interface/linux/drm_neo.cpp"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1890
      facts: {address: '0xff00ffffffe00000', access: Read, level: PTE}
    - message: "worker 'gw2' crashed while running a test"
      output: "Segmentation fault from GPU at 0xff00000917b81000, ctx_id: 1 (CCS) type: 0 (NotPresent), level: 2 (PDP), access: 1 (Write), banned: 1, aborting.\nFatal Python error: Aborted"

- id: gpu-reset
  category: device-lost
  priority: 84
  title: The kernel driver reported a hang or reset of the GPU
  match:
    - 'GPU H(?:ANG|ang)|(?i:gpu hang (?:detected|occurred))|Engine reset: |Timedout job|context reset due to GPU hang|Fence expiration time out'
    - 'Resetting (?:chip|[rcbv]cs\d*) for|GT\d: (?:trying reset|reset (?:queued|started|failed))|declared (?:device \S+ )?as wedged|device wedged'
    - '(?:\bi915|\bxe \d|\[drm\]).*(?:[Ff]ailed to reset|reset request timed out|[Ee]ngine reset|timed out|preemption time ?out|stopped heartbeat|Schedule disable failed|TLB invalidation|[Ee]xec queue reset|CT: Dead|PageFault|Faulted Address)'
    - 'VIDEO_TDR_FAILURE|Display driver \w+ stopped responding|\bLiveKernelEvent\b'
    - 'Xe device coredump|\[drm\].*[Ff]orce ?wake.*(?:failed|ETIMEDOUT)|(?:\bi915|\bxe) \d.*device inaccessible'
    - 'amdgpu.*(?:ring \S+ timeout|GPU reset begin)'
    - '(?i:Error: (?:the )?GPU (?:hang|hung|(?:was|has been) reset)\b)|Caused GPU Timeout Error'
  in: both
  extract: *guc-version
  why: >-
    A job on the GPU did not finish or yield in time. A kernel may loop for ever or run longer than the driver
    allows, a collective may wait for another card, or the driver or its firmware may be at fault.
  next:
    - >-
      Run the same work again, and a smaller case. If only the large case hangs, split the launch; if both
      always do, look for a loop or barrier in the kernel. If it hangs at random, turn off the library's fused
      or optimised kernels one at a time. If unrelated programs hang too, suspect the driver and its firmware.
    - when: {os: linux}
      unless: {backend: [cuda, rocm]}
      do: >-
        At once, copy /sys/class/drm/card*/device/devcoredump/data (xe) or /sys/class/drm/card*/error (i915)
        for the driver's team. The first is deleted after about an hour.
  known_bad:
    - *guc-faults
  owner: kernel or driver
  probe: device
  examples:
    - message: 'xe 0000:2b:00.0: [drm] Tile0: GT0: Timedout job: seqno=1484958, lrc_seqno=1484958, guc_id=0, flags=0x73 in no process [-1]'
      source: https://github.com/intel/llm-scaler/issues/595
    - message: 'xe 0000:09:00.0: [drm] GT0: Engine reset: engine_class=ccs, logical_mask: 0x1, guc_id=2'
      source: https://github.com/intel/compute-runtime/issues/962
    - message: 'GPU HANG: ecode 12:1:85def5fb, in llama-bench [1538400]'
      source: https://github.com/intel/compute-runtime/issues/939
    - message: 'i915 0000:00:02.0: [drm] *ERROR* rcs0 reset request timed out: {request: 00000001, RESET_CTL: 00000001}'
      source: https://github.com/clearlinux/distribution/issues/2907

- id: gpu-firmware
  category: environment
  priority: 85
  title: The kernel driver could not start the GPU
  match:
    - '(?i:GuC:? (?:load|initialization) failed|GuC firmware \S+ fetch failed)|(?:\bi915|\bxe\b).*(?:Failed to initialize GPU|probe (?:with driver \w+ |of \S+ )?failed|force_probe=)'
    - '(?i:\b[GH]uC firmware .*(?:too old|not found|is required))|Direct firmware load for xe/\w+_guc\S* failed'
  in: both
  why: >-
    The GPU's firmware may be missing or not fit the kernel driver, this kernel may be older than the GPU, or the card
    may not have got its memory ranges, as can happen in a virtual machine.
  next:
    - when: {os: linux}
      do: Read the driver's first error in `dmesg`. If it names a firmware file, update linux-firmware.
    - Otherwise try another release of the kernel driver, which must be new enough to list this GPU.
  owner: environment
  probe: device
  examples:
    - message: 'i915 0000:0d:00.0: [drm] GT0: GUC: load failed: status = 0x40000056, time = 0ms'
      source: https://github.com/intel-gpu/intel-gpu-i915-backports/issues/194
    - message: 'xe 0000:00:02.0: Direct firmware load for xe/ptl_guc_70.bin failed with error -2'
      source: https://github.com/thesofproject/linux/pull/5455

- id: cuda-device-lost
  category: device-lost
  priority: 80
  title: A {api|CUDA} kernel faulted ({fault|the context is lost})
  subject: A {api|CUDA} kernel faulted[[ ({fault})]], seen in {subject}
  match:
    - '(?P<fault>illegal memory access|illegal instruction) was encountered|(?:CUDA|HIP)[^\n]*: (?P<fault>misaligned address|uncorrectable ECC error)'
    - 'CUDA_ERROR_(?:ILLEGAL_ADDRESS|LAUNCH_FAILED|MISALIGNED_ADDRESS)|the launch timed out and was terminated|GPU has fallen off the bus'
    - '\b(?:cuda|hip)Error(?:IllegalAddress|IllegalInstruction|LaunchFailure|MisalignedAddress|LaunchTime[oO]ut)|CUDA_ERROR_(?:ILLEGAL_INSTRUCTION|LAUNCH_TIMEOUT|ECC_UNCORRECTABLE)'
    - '(?P<fault>unspecified launch failure|uncorrectable NVLink error)|HSA_STATUS_ERROR_EXCEPTION'
  extract: '\b(?P<api>HIP)(?: error|\])'
  in: both
  why: >-
    A kernel may have gone out of bounds, overflowed a 32-bit index, or got a tensor of another card. The error is
    reported at the next synchronisation, which may be in a later test, and every later call in the process returns it
    too.
  next:
    - when: {text: 'ECC error|fallen off the bus'}
      do: This is usually the hardware. Read the card's error counters, and move the job to another card.
    - unless: {backend: rocm}
      do: Run the first failing test alone with CUDA_LAUNCH_BLOCKING=1; compute-sanitizer names the access.
    - when: {backend: rocm}
      do: Run the first failing test alone with AMD_SERIALIZE_KERNEL=3, so that the traceback shows the launch.
    - unless: {text: 'ECC error|fallen off the bus'}
      do: >-
        If only large inputs fail, suspect the index type; if only cards other than 0, a missing device guard; if it
        began with an update, the version of the library that owns the kernel.
  formerly:
    runtime-error: 'Error: CUDA error: uncorrectable NVLink'
    runtime: 'Error: CUDA error: uncorrectable NVLink'
  owner: kernel
  probe: device
  examples:
    - 'torch.AcceleratorError: CUDA error: an illegal memory access was encountered'
    - 'RuntimeError: Triton Error [CUDA]: misaligned address'
    - 'RuntimeError: cuda runtime error (4) : unspecified launch failure'

- id: kernel-missing-after-build
  category: kernel-build
  priority: 50
  title: Kernel missing after the build
  match: 'Module doesn.t contain any kernels|Degenerate zebin'
  status: '*_INVALID_KERNEL_NAME'
  in: both
  wrapper: &build-log [kernel-build, resource-limit, unsupported]
  why: >-
    The driver's compiler reported success but returned a module without the kernel[[ ({status}, {code})]].
    The name is rarely at fault: this happens when a large kernel runs out of registers, and after driver
    regressions. If only the largest tiles fail, suspect their size; if small kernels fail too, the driver.
  next:
    - when: {kernel: triton}
      do: >-
        Try smaller tiles, more warps or grf_mode='256' ('large' up to Triton 3.5) on a failing case. If even
        a small kernel fails, run it on the previous driver.
    - when: {kernel: other}
      do: >-
        Try a smaller shape or tile, so that the kernel spills fewer registers. If even a small one fails, run
        it on the previous driver.
  owner: IGC
  probe: dot
  links:
    - https://github.com/intel/torch-xpu-ops/issues/1385
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/7273
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/3481
  examples:
    - message: 'RuntimeError: Triton Error [ZE]: 0x78000011'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/4434
      facts: {status: ZE_RESULT_ERROR_INVALID_KERNEL_NAME, code: '0x78000011'}
    - message: 'RuntimeError: Triton Error [ZE]: 2013265937'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/330
    - message: 'Error during Intel loadBinary: ZE_RESULT_ERROR_INVALID_KERNEL_NAME'
      output: 'Module doesn''t contain any kernels. Please attempt to tune the ''num_warps'' parameter.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5394
    - message: 'torch._inductor.exc.InductorError: RuntimeError: ZE_RESULT_ERROR_INVALID_KERNEL_NAME'
      source: https://github.com/pytorch/pytorch/pull/169167
    - message: 'L0 API error code:78000011'
      source: https://github.com/intel/mlir-extensions/issues/659

- id: module-build-failure
  category: kernel-build
  priority: 45
  title: A kernel or module failed to build
  match:
    - 'L0 build module failed|backend compiler failed build|The program was built for \d+ devices|Build program log for'
    - 'Build failed with error code|(?i:(?:kernel|shader) (?:compilation|build) fail(?:ed|ure)|failed to (?:build|compile) (?:the )?(?:\w+ )?(?:program|kernel)\b)'
    - '(?i:module (?:build|compilation) fail|program build fail|build program fail|JIT compilation failed)|zeModuleCreate failed|clBuildProgram failed|Compilation for kernel failed with message|ocloc reported (?:compilation )?errors|^in kernel: ''|error: SYCL kernel cannot '
    - '(?i:(?:could not|couldn.t|cannot|unable to|error) (?:build|compil)(?:e|ing)? (?:the |an? )?(?:(?:OpenCL|SYCL|GPU) )?(?:kernel|program)\b|build program ?: error)|ProgramBuilder build failed|error: in kernel ''|\bInvalidIRError: |Constraints for inline assembly cannot'
    - '\bSyclProgramCompilationError'
    - '(?i)\b(?:[GX]PU|SYCL|SPIR-?V|OpenCL|CUDA|HIP|L0|Level.Zero|Triton|LLVM|PTX|device|kernel|shader)\b.*failed to (?:build|compile) (?:the )?(?:\w+ )?module\b|failed to (?:build|compile) (?:the )?(?:\w+ )?module\b.*\b(?:[GX]PU|SYCL|SPIR-?V|OpenCL|CUDA|HIP|L0|Level.Zero|Triton|LLVM|PTX|device|kernel|shader)\b|failed to (?:build|compile) (?:the )?\b(?:[GX]PU|SYCL|SPIR-?V|OpenCL|CUDA|HIP|L0|Level.Zero|Triton|LLVM|PTX|device|kernel|shader)\b module'
  status: ['*_BUILD_FAILURE', '*_BUILD_PROGRAM_FAILURE', '*_COMPILE_PROGRAM_FAILURE', '*_INVALID_BUILD_OPTIONS']
  in: both
  wrapper: *build-log
  why: >-
    The message says only that the build failed, and the reason is in the build log. The driver may not fit this GPU
    or runtime, the kernel may need more memory or a feature than the card has, or its source or the compiler may have
    a bug.
  next:
    - when: {text: 'clWaitForEvents|clFinish|CL_OUT_OF_RESOURCES'}
      do: >-
        A call to the GPU failed during the build, so the compiler may be innocent. Look for a GPU reset, or
        for memory that ran out.
    - when: {backend: xpu}
      do: >-
        Read what follows "L0 build module failed" or "Build program log" on stderr. If even the smallest
        kernel fails, the driver does not fit this GPU or this SYCL runtime.
    - unless: {backend: xpu}
      do: Read the compiler's output just before this error.
    - unless: {given: [log, journal]}
      do: Give the job's console log to triage with the report; it usually has the build log.
    - when: {backend: xpu, os: linux}
      do: If the log is empty, NEOReadDebugKeys=1 PrintDebugMessages=1 makes the driver print its own reason.
  formerly:
    runtime-error: 'SyclProgramCompilationError'
    runtime: 'SyclProgramCompilationError'
  owner: kernel or its compiler
  probe: dot
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/3016
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/2830
  examples:
    - message: 'torch._inductor.exc.InductorError: RuntimeError: ZE_RESULT_ERROR_MODULE_BUILD_FAILURE'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/4837
    - message: 'RuntimeError: The program was built for 1 devices'
      source: https://github.com/intel/torch-xpu-ops/issues/2858
    - 'RuntimeError: Triton Error [ZE]: 0x70000004'
    - message: 'RuntimeError: Triton Error [ZE]: 0x70000004'
      output: 'ModuleNotFoundError: No module named ''scipy'''
    - message: '[GPU] ProgramBuilder build failed!'
      source: https://github.com/openvinotoolkit/openvino/issues/29988
    - "RuntimeError: Triton Error [ZE]:\n0x70000004"
    - message: "DVIP Exception: Kernel build failure\n - API: OpenCL"
      source: https://github.com/intel/compute-runtime/issues/659
    - 'dpctl.program._program.SyclProgramCompilationError'

- id: module-unlinked
  category: kernel-build
  priority: 50
  title: A kernel calls a function that nothing defines
  status: ['*_UNLINKED', '*_LINK_FAILURE', '*_LINK_PROGRAM_FAILURE']
  in: both
  wrapper: *build-log
  why: >-
    The module was built, but one of its imports stayed open. Either the kernel's compiler called a function that it
    should have defined, or this driver lacks a built-in.
  next:
    - when: {kernel: triton}
      do: >-
        Dump the kernel with TRITON_ALWAYS_COMPILE=1 TRITON_KERNEL_DUMP=1, and compare the `declare` lines of
        its .llir file with those of a case that passes. Then try another release of Triton, and a newer driver.
    - when: {kernel: other}
      do: >-
        Look for an unresolved symbol in the build log, and check that the device libraries are linked. Then
        try a newer driver.
  owner: Triton or IGC
  links: https://github.com/intel/intel-xpu-backend-for-triton/issues/3871
  examples:
    - message: 'RuntimeError: Triton Error [ZE]: 0x78000018'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1617
    - message: 'RuntimeError: Triton Error [ZE]: 2013265944'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/429

- id: invalid-binary
  category: kernel-build
  priority: 48
  title: The driver cannot load a kernel binary
  match:
    - 'DeviceBinaryFormat::[Zz]ebin.*(?:Unknown|Invalid|Unhandled|Expected)|Invalid Program Executable|Unhandled target device'
    - 'device kernel image is invalid|CUDA_ERROR_(?:INVALID_IMAGE|INVALID_PTX|UNSUPPORTED_PTX_VERSION)|Invalid binary image or device'
    - 'PTX was compiled with an unsupported toolchain'
  status: ['*_INVALID_NATIVE_BINARY', '*_INVALID_BINARY', '*_INVALID_PROGRAM_EXECUTABLE', '*_INVALID_PROGRAM']
  in: both
  wrapper: *build-log
  why: >-
    It was compiled by a toolchain newer than the driver, or for another GPU. Less often, a cache holds a damaged
    copy.
  next:
    - >-
      Compare the driver's version with what the kernel's compiler needs, and the build's targets with this GPU. If
      the driver is older, update it or go back to an older compiler.
    - when: {backend: xpu}
      do: Run with SYCL_CACHE_PERSISTENT=0 and NEO_CACHE_PERSISTENT=0. If that works, a cache held a bad copy.
    - when: {kernel: triton}
      do: Triton brings its own compiler, so its version counts. After a change, empty TRITON_CACHE_DIR.
    - when: {backend: xpu, uses: pytorch}
      do: torch.xpu.get_arch_list() must have this GPU; TORCH_XPU_ARCH_LIST sets it when PyTorch is built.
    - when: {backend: cuda, uses: pytorch}
      do: torch.cuda.get_arch_list() must have this GPU.
  formerly:
    feature-unsupported: 'Error: (?P<what>.*PTX was compiled with an unsupported toolchain)'
    runtime-error: 'PTX was compiled with an unsupported toolchain'
  owner: build
  links: https://github.com/CHIP-SPV/chipStar/issues/1506
  examples:
    - 'RuntimeError: Native API failed. Native API returns: -42 (PI_ERROR_INVALID_BINARY)'
    - message: 'Cuda failure: 222 the provided PTX was compiled with an unsupported toolchain.'
      source: https://github.com/mit-han-lab/inter-operator-scheduler/issues/4

- id: virtual-memory-page-size
  category: runtime
  priority: 74
  title: Physical memory was asked for with the wrong page size
  match: '\b(?:ze|ur)PhysicalMemCreate\b|async_malloc'
  requires: 'UNSUPPORTED_SIZE|INVALID_VALUE|\b0x78000009\b|\b2013265929\b'
  unless: '(?:ze|ur)PhysicalMemCreate.*RESULT_SUCCESS'
  extract: '(?i)(?:\bsize\W{1,4}|async_malloc\W+(?:of )?)(?P<size>[1-9]\d*)\b'
  in: both
  why: >-
    The page size grows with the allocation. Some SYCL runtimes ask for the page size of 1 byte and round a
    graph's async_malloc to that, so zePhysicalMemCreate rejects large sizes[[ such as {size}]] with
    UNSUPPORTED_SIZE, which surfaces as INVALID_VALUE. Small allocations work.
  next:
    - Round the size up to a multiple of 2 MiB. If that works, this is the cause.
    - Use a runtime that passes the real size to zeVirtualMemQueryPageSize, or allocate outside the graph.
  owner: SYCL runtime
  probe: virtual-memory
  links: https://github.com/intel/llvm/pull/19402
  examples:
    - message: 'RuntimeError: level_zero backend failed with error: 4 (UR_RESULT_ERROR_INVALID_VALUE)'
      output: "ZE ---> zePhysicalMemCreate(hContext, hDevice, &desc, &mem)\nError (ZE_RESULT_ERROR_UNSUPPORTED_SIZE) in zePhysicalMemCreate"
    - message: 'RuntimeError: graph async_malloc of 191439360 bytes failed: UR_RESULT_ERROR_INVALID_VALUE'
      facts: {size: 191439360}
  counterexamples:
    - 'RuntimeError: level_zero backend failed with error: 4 (UR_RESULT_ERROR_INVALID_VALUE)'

- id: driver-uninitialized
  category: runtime
  priority: 41
  title: The driver is not initialised
  match: 'Failed to create Level Zero tracer'
  status: '*_UNINITIALIZED'
  wrapper: [environment, device-lost]
  why: >-
    At start-up this means that the loader found no driver with a usable GPU: none is installed or could be
    loaded, the device may not be opened, or the driver is older than the GPU or the loader. At exit it means
    that a library called Level Zero after it was unloaded.
  next:
    - Run sycl-ls as the same user and in the same environment, to see whether it lists a level_zero GPU.
    - when: {os: linux}
      do: >-
        If not, check the render group and the container's /dev/dri, and that a conda libstdc++ is not older
        than the driver needs. "Small BAR" in the output or in dmesg means that Resizable BAR must be turned
        on in the BIOS.
    - >-
      ZEL_ENABLE_LOADER_LOGGING=1 ZEL_LOADER_LOG_CONSOLE=1 ZEL_LOADER_LOGGING_LEVEL=trace shows which drivers
      the loader tried.
  owner: environment or driver
  probe: device
  links:
    - https://github.com/oneapi-src/level-zero/issues/140
  examples:
    - message: "terminate called after throwing an instance of 'sycl::_V1::exception'\n  what():  Native API failed. Native API returns: 37 (UR_RESULT_ERROR_UNINITIALIZED)"
      source: https://github.com/intel/torch-xpu-ops/issues/1113
    - message: 'Failed to create Level Zero tracer: 2013265921'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/1897

- id: driver-abort
  category: crash
  priority: 43
  title: Intel's compute runtime aborted[[ in {file}]]
  match: 'Abort was called at (?P<line>\d+) line in file'
  extract: 'line in file:\s*(?:\S*[/\\])?(?P<file>[\w.]+\.\w+)'
  group_by: [file]
  in: both
  fatal: true
  why: >-
    The driver met a state that it cannot handle, and only the file's name says which. It may not fit the kernel
    driver, the GPU or its own compiler, it may have a bug, or the GPU may have faulted before.
  next:
    - >-
      Run clinfo. If that aborts too, install the compute runtime, IGC and gmmlib from one release. If only
      this test aborts, try the latest release, and report the file and line to intel/compute-runtime.
    - when: {os: linux}
      do: Look for a GPU fault or reset in `dmesg -T`, and rerun with NEOReadDebugKeys=1 PrintDebugMessages=1.
  known_bad:
    - name: driver
      versions: ['24.35.30872.24']
      issue: https://github.com/intel/compute-runtime/issues/769
      when: {os: linux, text: 'built_ins'}
      note: Ubuntu 24.10's package of it aborts in built_ins.cpp. Intel's own packages work.
  owner: driver
  probe: device
  links: https://github.com/intel/compute-runtime/issues/606
  examples:
    - message: "Abort was called at 43 line in file: \n./shared/source/built_ins/built_ins.cpp"
      source: https://github.com/intel/compute-runtime/issues/769
      facts: {file: built_ins.cpp, line: 43}
    - message: "Abort was called at 49 line in file:\n/..../intel-gpu-umd/driver/intel-compute-runtime/shared/source/device_binary_format/patchtokens_decoder.cpp"
      source: https://github.com/intel/compute-runtime/issues/641
    - message: "Abort was called at 210 line in file:\n/home/user/opt/compute-runtime/shared/source/os_interface/linux/engine_info.cpp"
      source: https://github.com/intel/compute-runtime/issues/700

- id: ipc-handle
  category: runtime
  priority: 52
  title: Device memory could not be shared with another process
  match: '\bzeMem(?:Open|Get)IpcHandle\b.*(?:ZE_RESULT_ERROR|fail|0x7[08f])'
  in: both
  why: >-
    Level Zero passes memory between processes as a file descriptor. That fails when the two cards cannot
    reach each other, the processes see different devices, or the container forbids passing it.
  next:
    - >-
      Try the same work on one card. If that passes, check that the host allows peer-to-peer access between the cards,
      and that every process sees all of them (ZE_AFFINITY_MASK).
    - when: {os: linux}
      do: >-
        `xpu-smi topology -m` shows the paths between the cards.
  owner: driver or environment
  examples:
    - 'RuntimeError: zeMemOpenIpcHandle failed with 0x78000004'
