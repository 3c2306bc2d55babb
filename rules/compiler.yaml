# The driver's compiler: IGC, its SPIR-V reader, and ocloc.

- id: scratch-space-exceeded
  category: resource-limit
  priority: 76
  title: Kernel spills more than the device's scratch space[[ ({required:bytes}; the limit is {limit:bytes})]]
  match:
    - 'scratch space exceeds HW supported limit(?: for kernel (?P<kernel>[^\s:]+))?'
    - 'out of resource: per-thread scratch space|(?i:per.thread scratch (?:space|size).*exceed)|exceeding max permitted PTSS|(?i:exceeds? .*\bscratch (?:space|size|memory)|(?:scratch|private|spill) (?:space|memory|size).* (?:exceeds|too large))'
  extract:
    - '(?P<required>\d+) bytes \(max permitted PTSS (?P<limit>\d+)'
    - 'Required: (?P<required>[1-9]\d*), Hardware limit: (?P<limit>\d+)'
    - 'error: in kernel ''(?P<kernel>[^''\n]+)'': total scratch'
  in: both
  why: >-
    What does not fit in registers goes to a scratch area of fixed size for each thread, and {kernel|the kernel}
    overflows it. Its tiles or private arrays may be too large, or the compiler may have unrolled a large dot in place
    of using the matrix unit.
  next:
    - when: {kernel: triton}
      do: >-
        Use more warps or smaller tiles, so that each thread holds less. Recent Triton has already retried
        with large registers; in older releases set grf_mode='256' ('large' up to 3.5).
    - when: {kernel: triton}
      do: Prune the configuration from the autotuner, or skip the shape on this device.
    - when: {kernel: other}
      do: >-
        Shrink what each work-item holds: smaller tiles, private arrays or unrolled loops. Or skip the shape
        on this device.
  owner: kernel or Triton
  probe: dot
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/940
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/7273
  examples:
    - message: 'error: total scratch space exceeds HW supported limit for kernel l2norm_fwd_kernel: 280448 bytes (max permitted PTSS 262144 bytes)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7042
      facts: {kernel: l2norm_fwd_kernel, limit: 262144, required: 280448}
    - message: 'Build failed with error code: -11.'
      output: "Compilation from IR - skipping loading of FCL\n\nerror: total scratch space exceeds HW supported limit for kernel matmul_kernel_0d1d2d3de4de5de6de7c8de9c10de11c: 338752 bytes (max permitted PTSS 262144 bytes)\nerror: backend compiler failed build."
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/940
    - message: 'triton.runtime.errors.IntelGPUError'
      output: "L0 build module failed. Log: \nwarning: [RetryManager] Start recompilation of the kernel\nin kernel: 'layer_norm_bwd_kernel'\n\nerror: total scratch space exceeds HW supported limit for kernel layer_norm_bwd_kernel: 271680 bytes (max permitted PTSS 262144 bytes)\nerror: backend compiler failed build."
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5078
    - 'triton.runtime.errors.OutOfResources: out of resource: per-thread scratch space (PTSS), Required: 271680, Hardware limit: 262144.'
    - message: 'error: in kernel ''sum_kernel_0d1d'': total scratch space exceeds HW supported limit: 428288 bytes (max permitted PTSS 262144 bytes)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/7503
      facts: {kernel: sum_kernel_0d1d, required: 428288}

- id: kernel-over-limit
  category: resource-limit
  priority: 69
  title: A kernel needs more local memory, arguments or barriers than the device has
  match:
    - 'SLM size exceeds target limits|Excessive allocation of local memory|uses too much shared data|(?i:exceeds? (?:the )?(?:\w+ ){0,2}(?:SLM|local memory|shared memory) (?:size|limit|capacity))|(?i:(?:(?:local|shared) memory|\bSLM) (?:size |usage )?(?:\S+ )?(?:exceeds|is (?:larger|greater) than|is too large))'
    - 'Total size of kernel arguments exceeds limit|Kernel inputs exceed total register size|named barrier count must not exceed'
    - '(?i:(?:not enough|insufficient) shared (?:local )?memory (?:on|for|per) (?:th\w+ )?(?:device|GPU|kernel|block)|shared memory size limit exceeded)|lacks the shared memory|Failed to set the allowed dynamic shared memory'
  in: both
  why: The compiler or the runtime checked the kernel against a fixed limit of the hardware; the message says which.
  next:
    - For local memory, use smaller tiles or work-groups. For arguments, pass large structures through a buffer.
  owner: kernel
  links: https://github.com/AMReX-Codes/amrex/pull/4952
  examples:
    - 'error: Total size of kernel arguments exceeds limit! Total arguments size: 3128, limit: 2048'
    - 'error: SLM size exceeds target limits'
    - 'RuntimeError: Failed to set the allowed dynamic shared memory size to 131072'

- id: spirv-predicated-io
  category: kernel-build
  priority: 77
  title: The driver does not know the SPIR-V extension {extension}
  match: 'uses (?:unknown )?extension \\?''(?P<extension>SPV_INTEL_predicated_io)'
  in: both
  fatal: true
  why: >-
    Triton 3.7 emits predicated stores, and later versions loads too, for every driver that is not an LTS one.
    Some of those (1.13.35563) cannot read them. The SPIR-V reader ends the process, so there is no Python
    exception.
  next:
    - >-
      Set TRITON_INTEL_PREDICATED_STORE=0 (after Triton 3.7, TRITON_INTEL_PREDICATED_LOAD=0 too), or force
      has_predicated_io off in the target's properties.
    - Or install a newer GPU driver.
    - when: {os: windows}
      do: Triton's maintainers found that driver 101.8801 works.
  owner: Triton or driver
  probe: spirv-extension
  links: https://github.com/intel/intel-xpu-backend-for-triton/pull/6047
  examples:
    - message: the process died while running this test
      output: "InvalidModule: Invalid SPIR-V module: input SPIR-V module uses unknown extension 'SPV_INTEL_predicated_io'"
      source: https://github.com/intel/auto-round/issues/2130
      facts: {extension: SPV_INTEL_predicated_io}

- id: spirv-unknown-extension
  category: kernel-build
  priority: 76
  title: The driver does not know the SPIR-V extension {extension}
  match: 'uses (?:unknown )?extension \\?''(?P<extension>SPV_\w+)'
  in: both
  group_by: [extension]
  fatal: true
  why: >-
    The kernel's compiler is newer than the driver's SPIR-V reader. The reader ends the process, so there is
    often no Python exception.
  next:
    - Install a newer GPU driver, or go back to the previous release of the kernel's compiler.
    - when: {kernel: triton, text: 'bfloat16'}
      do: >-
        Triton builds from before December 2025 chose bfloat16 support by the driver of the machine that built
        them. Update such a build, or build it again here.
  known_bad:
    - name: driver
      versions: ['<39395.13', '<1.15.39395']
      fixed: '39395.13'
      issue: https://github.com/intel/intel-xpu-backend-for-triton/pull/7809
      when: {os: linux, text: 'SPV_EXT_long_vector'}
      note: Triton builds from September 2026 on use SPV_EXT_long_vector, which these rolling drivers lack.
  owner: Triton or driver
  probe: spirv-extension
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/5574
    - https://github.com/intel/intel-xpu-backend-for-triton/pull/5585
  examples:
    - message: 'InvalidModule: Invalid SPIR-V module: input SPIR-V module uses unknown extension ''SPV_KHR_bfloat16'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5574
      facts: {extension: SPV_KHR_bfloat16}
    - message: 'InvalidModule: Invalid SPIR-V module: input SPIR-V module uses unknown extension ''SPV_KHR_untyped_pointers'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/2247

- id: spirv-invalid
  category: kernel-build
  priority: 63
  title: A SPIR-V module could not be written or read
  match:
    - 'Invalid SPIR-V (?:module|magic|version)|SPIRV Consumer does not support|Unimplemented opcode|(?i:unsupported SPIR-?V version)'
    - '\b(?:InvalidModule|InvalidFunctionCall|InvalidInstruction|InvalidBitWidth|InvalidLlvmModule|InvalidBuiltinSetName|InvalidWordCount|InvalidArraySize|UnimplementedOpCode|RequiresExtension|RequiresVersion|UnsupportedSPIRVOpcode): '
    - '(?i:SPIR-?V (?:translation|validation) (?:failed|error))|llvm-spirv(?: command)? failed|llvm-spirv(?:\.exe)?'', .*(?:non-zero|died)|UNREACHABLE executed at \S*SPIRV|SPIRV[/\\]?\w+\.(?:cpp|h):\d+: .*Assertion'
    - 'bad spirv bitcode|Invalid capability operand|(?i:SPIR-?V capability .*not supported|unsupported (?:SPIR-?V )?capability\b)|Fails to (?:save LLVM as|load) SPIR-?V'
    - 'error: (?:line )?\d+: (?:Invalid|Capability|Opcode|Operand|ID|Expected) |Invalid (?:\w+ )?(?:decoration|class|opcode) operand|(?i:(?:invalid|unsupported|malformed) SPIR-?V\b|(?:failed|unable) to (?:compile|build|parse|read|link) (?:the )?SPIR-?V (?:module|binary|file|code))'
  in: both
  why: >-
    Either the translator met LLVM IR that SPIR-V cannot express, or a reader met an instruction or version
    that is newer than it is. The reader can be the driver, or a tool such as spirv-dis.
  next:
    - when: {text: 'spirv-(?:dis|val)|error: \d+: Invalid \w+ operand'}
      do: >-
        This is the wording of SPIRV-Tools, not of the driver. Install a spirv-dis (or spirv-val) as new as
        the compiler that wrote the module, and check which one is first in PATH.
    - when: {kernel: triton}
      unless: {text: 'spirv-(?:dis|val)|error: \d+: Invalid \w+ operand'}
      do: >-
        Dump the kernel with TRITON_ALWAYS_COMPILE=1 TRITON_KERNEL_DUMP=1. If there is no .spv file or
        spirv-val rejects it, report it to Triton; if it is valid, try a newer driver.
    - when: {kernel: other}
      unless: {text: 'spirv-(?:dis|val)|error: \d+: Invalid \w+ operand'}
      do: >-
        Check the module with a current spirv-val. If that rejects it, report it to the compiler that wrote
        it; if not, try a newer driver.
  owner: Triton or driver
  examples:
    - 'IGC SPIRV Consumer does not support the following opcode: 6259'
    - 'InvalidFunctionCall: Unexpected llvm intrinsic: llvm.vector.reduce.add.v4i32'
    - message: 'UNREACHABLE executed at ./lib/SPIRV/SPIRVUtil.cpp:1887!'
      source: https://github.com/ggml-org/llama.cpp/issues/6528
    - message: 'error: 212: Invalid decoration operand: 4469'
      source: https://github.com/intel/llvm/issues/17

- id: igc-undefined-reference
  category: kernel-build
  priority: 72
  title: The driver's compiler has no built-in {symbol|of that name}
  match:
    - 'error: undefined reference to `(?P<symbol>\w*(?:spirv|builtin_IB|intel_sub_group|__imf|__devicelib)\w*)'
    - 'undefined reference to `(?P<symbol>[^''\n]+)''\s+in function: .*called by kernel|Unresolved Symbol <(?P<symbol>\w+)|unresolved external symbol (?P<symbol>\w+) at offset'
  extract: 'called by kernel: ''(?P<kernel>[^''\n]+)'
  in: both
  group_by: [symbol]
  why: >-
    {kernel|The kernel} calls a function that this IGC does not define for these types or this block shape.
    Either the caller chose a variant that does not exist, or the driver is older than the caller expects.
  next:
    - >-
      Try the latest GPU driver. If the symbol is missing there too, report it to the compiler or library that
      calls it.
    - &ocloc-triton
      when: {kernel: triton}
      do: >-
        Dump the kernel with TRITON_ALWAYS_COMPILE=1 TRITON_KERNEL_DUMP=1, and build it with `ocloc compile
        -spirv_input -file K.spv -device DEVICE -options FLAGS`. FLAGS is build_flags in the kernel's JSON in
        Triton's cache; Triton tries again with -cl-intel-256-GRF-per-thread added, so try both.
    - &ocloc-other
      when: {kernel: other, backend: xpu, os: linux}
      do: >-
        IGC_ShaderDumpEnable=1 NEO_CACHE_PERSISTENT=0 dumps the kernel's .spv and _options.txt to
        /tmp/IntelIGC. `ocloc compile -spirv_input -file K.spv -device DEVICE -options FLAGS` repeats the
        build with those options.
  owner: Triton or IGC
  examples:
    - message: 'error: undefined reference to `__builtin_spirv_OpAtomicFAddEXT_p1f16_i32_i32_f16'''
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/282
    - message: 'Error during Intel loadBinary: ZE_RESULT_ERROR_MODULE_BUILD_FAILURE'
      output: "L0 build module failed. Log: \nerror: undefined reference to `_Z25__spirv_RoundFToTF32INTELDv1_f'\nin function: '__spirv_RoundFToTF32INTEL(float vector[1])' called by kernel: 'triton_tem_fused_0'\n\nerror: backend compiler failed build."
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/4831
      facts: {symbol: _Z25__spirv_RoundFToTF32INTELDv1_f, kernel: triton_tem_fused_0}
    - message: 'Error during Intel loadBinary: ZE_RESULT_ERROR_MODULE_BUILD_FAILURE'
      output: "L0 build module failed. Log: \nerror: undefined reference to `__internal_intel_sub_group_2d_block_read_8b_1r16x4c_cache_controls'\nin function: '__internal_intel_sub_group_2d_block_read_8b_1r16x4c_cache_controls' called by kernel: 'triton_tem_fused_0'\n\nerror: backend compiler failed build."
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5308
    - message: 'Module <0x39adf80>:  Unresolved Symbol <abort> -11 (PI_ERROR_BUILD_PROGRAM_FAILURE)'
      source: https://github.com/alpaka-group/alpaka/pull/2283
      facts: {symbol: abort}
  counterexamples:
    - "main.cpp:(.text+0x1a): undefined reference to `helper()'"

- id: igc-internal-error
  category: kernel-build
  priority: 72
  title: '{compiler|A compiler} crashed[[ ({reason})]]'
  match:
    - '(?:IGC: (?i:Internal Compiler Error)|Internal Compiler Error)(?:: (?P<reason>[A-Z][a-z ]*[a-z]))?|llvm-foreach: (?:Segmentation|Aborted|Floating)|`ocloc` raised SIGSEGV'
    - '(?:^\s*#?\d+[ ]|^\[\d+\]: | in .* from ).*\blibigc\.so|(?i:faulting module name): igc'
    - 'error: (?:parsing vISA inline assembly failed|VISA builder API call failed)|Error in CISA routine|\bGenX\w+ failed for|Explicit input \d+ must not follow|Legalization support missing|Instruction seen with illegal int type|error: IGC: |[/\\](?:IGC|visa)[/\\].*(?:Assertion|UNREACHABLE)'
    - '`ptxas` raised SIGSEGV|: internal compiler error: '
  unless: '(?:malloc|free)\(\): |double free'
  in: both
  fatal: true
  extract: '\b(?P<compiler>IGC)\b'
  why: >-
    The compiler itself failed. It may have a bug, be older than the tool that wrote its input, or have libraries of
    different releases.
  next:
    - >-
      Try the latest release of the compiler, which for a GPU may come with the driver. If it crashes too, find what
      changed in its input, and report that to its makers.
    - *ocloc-triton
    - *ocloc-other
    - when: {kernel: triton}
      do: >-
        Until a driver has the fix, try other tile sizes, or TRITON_ALWAYS_COMPILE=1
        TRITON_INTEL_DISABLE_IGC_OPT=1. Without the first, the cached kernel is used.
  known_bad:
    - &igc-cutlass
      name: igc
      versions: '>=2.7, <2.10.10'
      fixed: '2.10.10'
      issue: https://github.com/intel/sycl-tla/issues/329
      when: {os: linux, text: '(?i)cutlass|sycl.tla'}
      note: It cannot build SYCL*TLA's (CUTLASS) kernels for Data Center GPU Max.
  formerly:
    segmentation-fault: '`ptxas` raised SIGSEGV|internal compiler error: Segmentation'
    crash: '`ptxas` raised SIGSEGV|internal compiler error: Segmentation'
  owner: the compiler, such as IGC
  links:
    - https://github.com/intel/intel-graphics-compiler/issues/159
    - https://github.com/intel/intel-graphics-compiler/issues/340
  examples:
    - message: 'RuntimeError: ZE_RESULT_ERROR_MODULE_BUILD_FAILURE'
      output: "L0 build module failed. Log: IGC: Internal Compiler Error: Floating point exception\n\nError during Intel loadBinary: ZE_RESULT_ERROR_MODULE_BUILD_FAILURE"
      source: https://github.com/intel/torch-xpu-ops/issues/2979
      facts: {reason: Floating point exception}
    - message: '0: OpenCL CL_BUILD_PROGRAM_FAILURE (-11) error in opencl_common.c:1338 - clBuildProgram'
      output: "Build log: IGC: Internal Compiler Error: Segmentation violation\nError building kernel ./opencl/ethereum_kernel.cl. DEVICE_INFO=34"
      source: https://github.com/intel/intel-graphics-compiler/issues/401
    - message: 'Program received signal SIGSEGV, Segmentation fault.'
      output: "0x00007ffff319d574 in ?? () from /lib/x86_64-linux-gnu/libigc.so.1\n#3  0x00007ffff3be0aee in llvm::FPPassManager::runOnFunction(llvm::Function&) () from /lib/x86_64-linux-gnu/libigc.so.1\n#12 0x00007ffff7efac64 in NEO::OfflineCompiler::buildSourceCode() () from /lib/x86_64-linux-gnu/libocloc.so"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1073
    - message: '[2]: libigc.so.1(_ZNK4llvm5Value10getContextEv+0) [0x7fac26067850]'
      source: https://github.com/intel/intel-graphics-compiler/issues/159
    - message: 'Binary Instruction seen with illegal int type'
      source: https://github.com/intel/intel-graphics-compiler/issues/340
    - 'RuntimeError: `ptxas` raised SIGSEGV'

- id: igc-simd-width
  category: kernel-build
  priority: 70
  title: The kernel cannot be built for its sub-group size[[ of {width}]]
  match:
    - 'Cannot compile a kernel in the SIMD mode specified by intel_reqd_sub_group_size(?:\((?P<width>\d+))?'
    - 'Kernel compiled with required subgroup size (?P<width>\d+), which is unsupported'
  in: both
  why: >-
    The kernel fixes its sub-group size. The device lacks that size, or the kernel needs too many registers
    or an instruction that does not exist at that width.
  next:
    - Choose another of the device's sub_group_sizes, or use smaller tiles.
    - when: {kernel: triton}
      do: The launch option warp_size=16 sets it.
  owner: kernel or IGC
  probe: dot
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/3016
  examples:
    - message: 'RuntimeError: Triton Error [ZE]: 0x70000004'
      output: "L0 build module failed. Log: \nerror: Cannot compile a kernel in the SIMD mode specified by intel_reqd_sub_group_size(32)\nin kernel: 'dot_scale_kernel'\nerror: backend compiler failed build.\n\nError during Intel loadBinary: Triton Error [ZE]: 0x70000004"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/3016
      facts: {width: 32}

- id: igc-hardware-feature
  category: unsupported
  priority: 61
  title: 'The kernel uses something that this GPU lacks[[: {feature}]]'
  match:
    - '(?:instruction|intrinsic|per-thread option) (?:is )?(?:not |un)supported'
    - 'for targeted HW|not supported (?:on|for|in|by) (?:the )?target(?:ed)? (?:HW|hardware)'
    - 'not (?:supported|valid) (?:on|in) this (?:platform|device)'
  requires: 'instruction|intrinsic|per-thread option|target(?:ed)? (?:HW|hardware)|(?:^|: )error: .*not (?:supported|valid) (?:on|in) this'
  extract: '(?:error: |Message: |^)(?:in kernel ''\w+'': )?(?P<feature>\w[\w -]*?) (?:is |are )?not supported'
  in: both
  group_by: [feature]
  why: >-
    The compiler found no such instruction, type or matrix shape on the target. Arc A-series, for one, has no
    2D block loads, and Meteor Lake no matrix unit. A wrongly detected or wrongly named target gives the same
    message.
  next:
    - Compare the device's properties with what the kernel uses, and skip the test where the feature is absent.
    - when: {backend: xpu}
      do: If the GPU has it, check the target that the build gave to ocloc's -device.
    - when: {backend: xpu, kernel: triton}
      do: TRITON_INTEL_DEVICE_ARCH sets that target.
  owner: kernel or Triton
  probe: device
  examples:
    - message: 'bf conversion instruction not supported'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1847
    - message: 'RuntimeError: Triton Error [ZE]: 0x70000004'
      output: 'error: FP64 Dpas instruction is not supported on this device!'
      facts: {feature: FP64 Dpas instruction}
    - 'error: 512-grf-per-thread option is not supported on this platform'
  counterexamples:
    - 'OSError: fork is not supported on this platform'

- id: ocloc-unknown-device
  category: kernel-build
  priority: 66
  title: The compiler does not know this GPU
  match:
    - 'device architecture not recognized|Could not determine device target|Cannot get HW Info for device|Unknown device range|Failed to parse target devices'
    - '''ocloc'', .*''-device'', '''''
  in: both
  why: The GPU, or the target that was named, is misspelt, or is newer or older than those that this ocloc or Triton knows, so the build had no valid -device.
  next:
    - Check the name with `ocloc ids NAME`, and update ocloc if it is unknown.
    - when: {kernel: triton}
      do: TRITON_INTEL_DEVICE_ARCH names the target.
  owner: environment
  examples:
    - message: 'subprocess.CalledProcessError: Command ''[''ocloc'', ''compile'', ''-file'', ''/tmp/tmpmo57taso/tmpp2p5tmvn.spv'', ''-o'', ''/tmp/tmpmo57taso/tmpp2p5tmvn.spv.o'', ''-spirv_input'', ''-device'', '''', ''-options'', '''']'' retu non-zero exit status 255.'
      output: 'device architecture not recognized: 21483225088'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/6063
    - 'Could not determine device target: bmg.'

- id: ocloc-failed
  category: kernel-build
  priority: 46
  title: ocloc failed to build a kernel
  match: '`ocloc` failed with error code|\bocloc (?:compile )?failed|Internal Triton (?:ZEBIN|SPIR-V) codegen error|Command ''\[''(?:[^''\n]*[/\\])?ocloc(?:\.exe)?'', .*(?:non-zero|died)|gen compiler command failed'
  in: both
  wrapper: [kernel-build, resource-limit, unsupported]
  why: >-
    The driver's offline compiler ended with an error, and its output has the reason. Exit code 245 is its
    -11, a failed build, and not a signal.
  next:
    - Read the lines that start with "error" in ocloc's output.
    - *ocloc-triton
    - *ocloc-other
  known_bad:
    - *igc-cutlass
  owner: IGC
  examples:
    - message: "RuntimeError: `ocloc` failed with error code 245\n`ocloc` stderr:\nCompilation from IR - skipping loading of FCL"
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/5938

- id: llvm-error
  category: kernel-build
  priority: 47
  title: LLVM stopped with an error
  match:
    - 'LLVM ERROR: ?(?P<reason>[^\n]*)|Broken (?:module|function) found|Call parameter type does not match function signature|Instruction does not dominate all uses|Failed to (?:parse|link) library at|error: (?:Invalid record|Unknown attribute kind).*Producer: '
    - 'error in backend: |ran out of registers during register allocation'
  unless: 'LLVM ERROR: (?:out of memory|inconsistency in registered CommandLine|pthread_)'
  in: both
  why: >-
    A program that is built on LLVM, usually a compiler, ended the process. The stack dump after the message names its
    library.
  next:
    - when: {backend: xpu, kernel: triton}
      do: >-
        Run with TRITON_ALWAYS_COMPILE=1 TRITON_KERNEL_DUMP=1. If the kernel's .spv file was written, the
        fault is IGC's; if not, Triton's.
    - when: {kernel: triton}
      unless: {backend: xpu}
      do: >-
        Run with TRITON_ALWAYS_COMPILE=1 TRITON_KERNEL_DUMP=1, and report the last file that was written to
        Triton.
    - when: {kernel: other}
      do: Find the compiler in the lines around the error, and report the input to it with that text.
    - when: {text: 'Cannot select'}
      do: >-
        The target has no instruction for this operation. Check that it names this GPU or CPU, and that the hardware
        has the type.
  owner: the compiler
  examples:
    - 'LLVM ERROR: Cannot select: intrinsic %llvm.nvvm.shfl.sync.bfly.i32'
