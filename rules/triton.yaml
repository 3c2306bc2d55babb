# Triton: its limits, its front end and its passes.

- id: triton-shared-memory
  category: resource-limit
  priority: 70
  title: Kernel needs {required:bytes} of shared memory; the device has {limit:bytes}
  match:
    - 'out of resource: shared memory, Required: (?P<required>\d+), Hardware limit: (?P<limit>\d+)'
    - 'out of resource: (?:triton_\w+|shared memory) Required: (?P<required>\d+) Hardware limit: ?(?P<limit>\d+)'
    - 'Size of SLM \((?P<required>\d+)\) larger than available \((?P<limit>\d+)\)'
  in: both
  group_by: [limit]
  why: >-
    The kernel's tiles do not fit in one work-group's shared memory, whose size is fixed by the hardware. They may be
    tuned for a larger GPU, or a new compiler may lay them out differently.
  next:
    - Halve a tile dimension, lower num_stages or use 16-bit inputs, until it needs at most {limit} bytes.
    - If the shape is the point of the test, skip it where the device's max_shared_mem is too small.
    - If the kernel is a library's, or once fitted, try another release of that library or of the compiler.
  owner: kernel or test
  probe: shared-memory
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/983
  examples:
    - message: 'triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 98304, Hardware limit: 65536'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/983
      facts: {required: 98304, limit: 65536}
    - message: 'triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 73728, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1083
    - message: 'RuntimeError: Triton Error [ZE]: 0x70000004'
      output: 'Size of SLM (98304) larger than available (65536)'

- id: triton-out-of-resources
  category: resource-limit
  priority: 64
  title: Kernel needs more {resource|of a resource} than the device has
  match:
    - 'out of resource: (?P<resource>[a-z][a-z ()-]*[a-z)])'
    - '\bOutOfResources(?::|$)'
  extract: 'Required: (?P<required>\d+),? Hardware limit: ?(?P<limit>\d+)'
  group_by: [resource]
  in: both
  why: >-
    Triton checked the compiled kernel against the device[[: it needs {required}, and the limit is
    {limit}]]. Threads are num_warps times the warp size, and a kernel with many registers may have fewer.
    What a kernel needs also depends on the version of Triton.
  next:
    - For threads, lower num_warps. For memory, halve a tile dimension or lower num_stages.
    - If the kernel is a library's, or once fitted, try another release of that library or of Triton.
  owner: kernel, test or Triton
  examples:
    - message: "triton.runtime.errors.OutOfResources:\nout of resource: threads, Required: 384, Hardware limit: 256."
      source: https://github.com/flagos-ai/FlagTree/issues/714
      facts: {resource: threads, required: 384, limit: 256}
    - 'triton.runtime.errors.OutOfResources: out of resource: shared memory, Requi...'

- id: triton-option-limit
  category: resource-limit
  priority: 56
  title: A launch option or block is over the target's limit
  match:
    - '(?:num_warps|warp_size)=\d+ is unsupported for the target|grf_mode = \d+ cannot be used with num_warps'
    - 'numel \(\d+\) exceeds triton maximum tensor numel|Maximum allowed number of elements is \d'
    - 'exceeds the recommended Triton blocksize|BLOCK'' too large\. Maximum: \d'
  why: >-
    The configuration was refused before it was built. Devices differ in their sub-group sizes and in how
    many sub-groups a work-group holds, and large register mode halves that number.
  next:
    - Keep to the limit in the message.
    - when: {backend: xpu}
      do: Prune autotuner configurations by the device's max_num_sub_groups.
  owner: test
  examples:
    - 'ValueError: num_warps=64 is unsupported for the target (limit is 32)'
    - 'RuntimeError: grf_mode = 256 cannot be used with num_warps > 32'

- id: triton-pass-failed
  category: kernel-build
  priority: 45
  title: A Triton compiler pass failed[[ ({pass})]]
  match: 'PassManager::run failed|Failures have been detected while processing an MLIR pass pipeline|Pipeline failed while executing'
  extract: 'Pipeline failed while executing \[?`(?P<pass>\w+)`'
  group_by: [pass]
  in: both
  wrapper: [kernel-build]
  why: >-
    Triton accepted the kernel and then failed to lower it, which is nearly always a bug in Triton. The pass
    and its reason are on stderr.
  next:
    - &reproducer >-
      Run with TRITON_ALWAYS_COMPILE=1 TRITON_REPRODUCER_PATH=repro.mlir, check it with `triton-opt
      --run-reproducer repro.mlir`, and report that file to Triton.
    - Meanwhile, try the previous and the latest release of the compiler, or other block sizes.
  known_bad:
    - name: triton
      versions: '3.7.1'
      issue: https://github.com/intel/intel-xpu-backend-for-triton/issues/7078
      when: {backend: xpu, text: '(?i)autotune|triton_(?:tem|mm)'}
      note: >-
        It fails so on a load that is masked along K where K is a multiple of BLOCK_K, as in Inductor's
        max-autotune matmuls.
  owner: Triton
  links: https://github.com/intel/intel-xpu-backend-for-triton/issues/4580
  examples:
    - message: 'RuntimeError: PassManager::run failed'
      output: "k.py:18:0: error: Failures have been detected while processing an MLIR pass pipeline\nk.py:18:0: note: Pipeline failed while executing [`TritonLoopInvariantCodeMotion` on 'builtin.module' operation]"
      facts: {pass: TritonLoopInvariantCodeMotion}
    - message: 'RuntimeError: PassManager::run failed'
      source: https://github.com/intel/torch-xpu-ops/issues/3433

- id: triton-assertion
  category: kernel-build
  priority: 62
  title: An assertion failed in the compiler[[ ({file})]]
  match:
    # A folder named llvm or mlir may be any checkout, so only their source folders count.
    - '(?:[/\\](?:Triton\w+|(?:mlir|llvm)[/\\](?:lib|include)|include[/\\](?:mlir|llvm))[/\\]|third_party[/\\]intel[/\\]lib|triton[/\\]lib[/\\])\S*: .*Assertion [`'']'
    - '(?:mlir|llvm)::.*Assertion [`'']|Assertion `isa<'
    - 'Assertion failed: .*, file .*(?:Triton\w|(?:mlir|llvm|triton|intel)[/\\](?:lib|include)[/\\]|include[/\\](?:mlir|llvm))'
    - 'UNREACHABLE executed'
    - 'dyn_cast on a non-existent value|argument of incompatible type!'
    - 'Assertion (?:failed: |`).*(?:srcLayout|dstLayout|OpConversion|EncodingAttr)'
  unless: 'global id: \[|[/\\]sycl[/\\](?:source|test|test-e2e|unittests|include)[/\\]|unified-runtime'
  extract: '(?P<file>\w+\.(?:cpp|h|hpp|inc))(?::\d+|, line)'
  in: both
  group_by: [file]
  fatal: true
  why: >-
    A compiler that is built on MLIR or LLVM, such as Triton, met IR that a pass does not expect, and aborted the
    process. That is a bug in the compiler, which a particular shape, type or target may set off.
  next:
    - &reproducer-for-triton
      when: {kernel: triton}
      do: *reproducer
    - when: {kernel: other}
      do: >-
        The path in the message names the compiler. Try its latest release, and report the input to its
        makers.
    - Meanwhile, try the previous and the latest release of the compiler, or other block sizes.
  owner: Triton
  links:
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/4796
    - https://github.com/intel/intel-xpu-backend-for-triton/issues/7336
  examples:
    - message: 'python: /runner/_work/intel-xpu-backend-for-triton/intel-xpu-backend-for-triton/third_party/intel/lib/TritonIntelGPUToLLVM/Utility.h:113: mlir::Value mlir::LLVM::intel::getSharedMemoryBase(mlir::Location, mlir::ConversionPatternRewriter&, mlir::Operation*): Assertion `op->hasAttr("allocation.offset")'' failed.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/1647
      facts: {file: Utility.h}
    - message: 'triton-opt: /home/user/intel-xpu-backend-for-triton/third_party/intel/lib/TritonIntelGPUTransforms/RemoveLayoutConversions.cpp:1643: virtual void {anonymous}::TritonIntelGPURemoveLayoutConversionsPass::runOnOperation(): Assertion `succeeded(verify(m)) && "Module verification failed"'' failed.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/4309
    - message: 'Assertion failed: helper.isSupportedLayout() && "Unexpected srcLayout in ReduceOpConversion"'
      source: https://github.com/pytorch/pytorch/issues/144367

- id: triton-lowering
  category: kernel-build
  priority: 60
  title: The compiler cannot lower {operation|an operation} for this target
  match:
    - 'failed to legalize (?:operation ''(?P<operation>[\w.]+)|unresolved materialization)'
    - 'LLVM Translation failed for operation: (?P<operation>[\w.]+)|cannot be converted to LLVM IR|when converting TritonGPU to LLVM'
    - 'error: ''(?P<operation>[a-z_]+\.[\w.]+)'' op '
    - '(?i:failed to (?:translate|convert|lower) (?:\w+ to |to )?(?:SPIR-?V|LLVM))|Translate to \w+ IR failed|operand #\d+ does not dominate this use|Parse MLIR file failed'
    - 'size mismatch when packing elements for LLVM struct|invalid element type in packLL|pipeliner doesn.t know how to|must have the same logical storage size|Unsupported conversion from ''\w+'' to|error: (?:ttg|ttig|tt|triton_gen)\.\w+ '
    - 'Error: (?:\w+: )?''(?P<operation>(?:scf|arith|llvm|tt|ttg|vector|memref|gpu)\.[\w.]+)'' op '
    - '\A\W*''(?P<operation>[a-z_]+\.[\w.]+)'' op '
  in: both
  group_by: [operation]
  why: >-
    No pattern in the back end handles this operation with these types and layouts on this target, or the kernel or an
    earlier pass made invalid IR.
  next:
    - when: {kernel: triton}
      do: >-
        Run with MLIR_ENABLE_DUMP=1 TRITON_ALWAYS_COMPILE=1; the last dump shows the operation and its
        layouts.
    - *reproducer-for-triton
    - when: {kernel: other}
      do: Dump the compiler's IR before the pass that fails, and report the operation with its types.
    - If the kernel has not changed, try the previous and the latest release of the compiler.
  owner: kernel or its compiler
  examples:
    - message: 'failed to legalize operation ''tt.reduce'' that was explicitly marked illegal'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/412
      facts: {operation: tt.reduce}
    - message: 'error: LLVM Translation failed for operation: builtin.unrealized_conversion_cast'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/650
    - message: 'Translate to SPIRV IR failedLLVM ERROR: Failed to translate TritonGPU to SPIRV IR.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/69
    - 'error: size mismatch when packing elements for LLVM struct expected 8 but got 16'

- id: triton-diagnostic
  category: kernel-build
  priority: 48
  title: A compiler pass rejected the kernel
  match: '(?:\bloc\(.*\)|\.(?:py|mlir|ttir|ttgir):\d+:\d+): error: (?P<reason>.*\S)|error encountered during parsing'
  unless:
    - 'Failures have been detected while processing an MLIR pass|: error: expected \w+ ".*" was not produced|: error: [A-Z][\w-]*: (?:expected string|excluded string|is (?:not )?on the)'
    # mypy ends with a code in brackets, or quotes a name.
    - ': error: .*  \[[a-z-]+\]$|\.py:\d+:\d+: error: (?:[A-Z][\w ]*[ (])?"\w'
  in: both
  why: >-
    A pass reported an error at this line of the kernel[[ ({reason})]]. Either the back end cannot handle its type,
    shape or layout, or the pass has a bug.
  next:
    - >-
      If the kernel builds with another release of the compiler or for another GPU, report it to this back end. If
      not, change the operation on that line, or its block shape.
  owner: kernel or Triton
  examples:
    - 'loc("/tmp/k.py":12:20): error: unsupported layout for the dot operand'
  counterexamples:
    - 'AssertionError: app.py:3:12: error: Incompatible return value type (got "int", expected "str")  [return-value]'
    - 'app.py:83:9: error: Module has no attribute "Search"'

- id: triton-front-end
  category: kernel-build
  priority: 33
  title: The compiler's front end rejected the source
  match:
    - '\b(?:CompilationError|CompileTimeAssertionFailure|UnsupportedLanguageConstruct)(?::|\(|$)'
    - 'Did you forget to add @triton\.\S*jit|Cannot call @triton\.jit.d outside'
  why: >-
    The error comes before any code is generated, and its last line is the reason. The kernel may be written for
    another version of the compiler, or this call's types and constants may not suit it.
  next:
    - >-
      Read the last line of the error, and the source line that it marks. If every case fails, compare the compiler's
      version with the one that the kernel was written for.
    - when: {kernel: triton}
      do: TRITON_FRONT_END_DEBUGGING=1 gives the whole traceback.
    - when: {text: '(?i)inductor'}
      do: >-
        If Inductor wrote the kernel, install the Triton commit that PyTorch pins in
        .ci/docker/ci_commit_pins.
  owner: kernel
  examples:
    - "triton.compiler.errors.CompilationError: at 5:11:\nNameError('BLOCK is not defined')"
    - 'ValueError: Did you forget to add @triton.jit ? (`_semantic` argument must be provided outside of JIT functions.)'

- id: triton-dtype
  category: unsupported
  priority: 55
  title: Triton does not support this type on the target
  match:
    - 'type (?P<dtype>\w+) not supported in this architecture|(?P<dtype>fp8\w+) data type is not supported'
    - 'Unsupported conversion from \w+ to|input_precision must be one of|atomic_\w+ does not support \w*\d'
  in: both
  why: >-
    Each back end lists the 8-bit floats, conversions, atomics and dot precisions that it has for each generation of
    GPU, and this is not one.
  next:
    - >-
      Use one of the types that the message lists, or skip the case on this target. If the hardware has the type, try
      a newer Triton.
  owner: test
  examples:
    - "triton.compiler.errors.CompilationError: at 1:0:\nValueError(\"type fp8e4b8 not supported in this architecture. The supported fp8 dtypes are ('fp8e5', 'fp8e4nv', 'fp8e4b15')\")"

- id: triton-load-failed
  category: kernel-build
  priority: 15
  title: Triton could not load a kernel
  match: '\bIntelGPUError(?::|$)|Error during Intel load_?[bB]inary'
  wrapper: true
  why: Triton raises this for any failure to build or load a kernel. The driver's reason is on stderr.
  next:
    - unless: {given: [log, journal]}
      do: Give the job's console log to triage with the report.
    - Read what the driver printed on stderr just before, from "L0 build module failed" on.
  owner: IGC
  examples:
    - triton.runtime.errors.IntelGPUError

- id: triton-host-pointer
  category: other
  priority: 52
  title: A Triton kernel was given memory that the device cannot reach
  match: 'Pointer argument (?:\(at (?P<argument>\d+)\) )?(?:doesn.t reference|cannot be accessed from Triton)'
  why: >-
    The launcher checks each pointer with the driver[[, and argument {argument} failed]]. It is on the CPU or on
    another card, or from another context.
  next:
    - >-
      Print that argument's device. If it is the CPU, find where it was made or offloaded; if it is another card,
      make that card current before the launch.
    - when: {backend: xpu, project: triton}
      do: Triton's own tests need --device xpu.
  owner: test
  examples:
    - message: 'ValueError: Pointer argument (at 0) doesn''t reference XPU device memory (cpu tensor?)'
      source: https://github.com/intel/intel-xpu-backend-for-triton/issues/2188

- id: triton-no-allocator
  category: other
  priority: 52
  title: A Triton kernel needs global scratch memory and has no allocator
  match: 'Kernel requires a runtime memory allocation, but no allocator was set'
  why: Tensor descriptors made inside a kernel need a buffer, which Triton asks the caller for.
  next:
    - Call triton.set_allocator with a function that returns an int8 tensor of that size on the device.
  owner: test
  examples:
    - 'RuntimeError: Kernel requires a runtime memory allocation, but no allocator was set. Use triton.set_allocator to specify an allocator.'

- id: triton-driver-call
  category: runtime
  priority: 26
  title: Triton's driver module failed in {call} without a proper error
  match: '<built-in function (?P<call>load_binary|launch|get_device_properties)> returned (?:NULL without setting|a result with)'
  wrapper: true
  why: Its C++ code met an error and did not pass it on to Python. The reason, if there is one, is on stderr.
  next:
    - >-
      Run the test with an empty TRITON_CACHE_DIR, so that the module is built again, and read its standard error. If
      every kernel fails, check that this Triton supports the GPU and its driver.
  owner: Triton
  examples:
    - 'SystemError: <built-in function load_binary> returned NULL without setting an exception'

- id: ptxas-failed
  category: kernel-build
  priority: 46
  title: NVIDIA's assembler rejected a kernel
  match:
    - 'PTXASError|Internal Triton PTX codegen error|ptxas (?:fatal|error)|`ptxas` failed'
    - 'requires (?:\.target sm_\d|PTX ISA \.version)'
  why: >-
    The PTX uses an instruction, a target or an amount of memory that this ptxas or GPU does not have, or ptxas itself
    failed.
  next:
    - Compare the target that the message names with the GPU, and with the targets of the build.
    - when: {kernel: triton}
      do: For an unknown target, point TRITON_PTXAS_PATH at a newer ptxas.
  owner: kernel or compiler
  examples:
    - 'triton.runtime.errors.PTXASError: PTXAS error: Internal Triton PTX codegen error'
    - message: 'Feature ''.bf16'' requires .target sm_80 or higher'
      source: https://github.com/deepspeedai/DeepSpeed/issues/6839

- id: device-compiler-failed
  category: kernel-build
  priority: 16
  title: A compiler of GPU code rejected its input or its target
  match:
    - 'nvrtc: error|nvrtc compilation failed|\bNVRTC_ERROR_(?:COMPILATION|INVALID_OPTION)|\bnvcc fatal : '
    - '(?i:failed to parse (?:the )?(?:Triton|MLIR|LLVM|PTX) (?:module|IR)\b)'
    - 'ptxas exited with non-zero|cupy\S*\.CompileException|Ninja build failed|\bHIPRTC_ERROR_COMPILATION|\bNvvmError|Compute pipeline creation failed'
  why: >-
    The compiler may not know this GPU, the code may be for another version of it, or the source may have an error.
    The build can also lack a header, a tool or memory.
  next:
    - >-
      Read the compiler's first error. If it is about the architecture, compare this GPU with those that the toolkit
      supports; otherwise compare its version with that in the last good run.
  owner: build or environment
  examples:
    - message: 'RuntimeError: nvrtc: error: invalid value for --gpu-architecture (-arch)'
      source: https://github.com/ali-vilab/dreamtalk/issues/38
    - message: 'nvcc fatal   : Unsupported gpu architecture ''compute_30'''
      source: https://github.com/flashlight/flashlight/issues/198
    - message: 'INTERNAL: RET_CHECK failure (external/xla/xla/service/gpu/ir_emitter_unnested.cc:1388) triton_module Failed to parse Triton module: ML'
      source: https://github.com/jax-ml/jax/issues/25212

- id: kernel-compilation-failed
  category: kernel-build
  priority: -1
  general: true
  title: A compiler of kernels stopped with an error
  match:
    - '(?i)\A.*(?:compil(?:ation|e|ing) (?:\S+ ){0,2}(?:fail|error)|(?:fail(?:ed|ure)?|unable) to (?:jit.?)?(?:compile|lower)|(?:codegen|code generation|lowering|module verification) (?:fail|error)|failed to (?:create|load) (?:the )?(?:\w+ )?kernel\b)'
    - '\A.*(?:\b(?:MLIRError|MosaicError|DSLRuntimeError|CompilerToolError)\b|(?:\A|common\.)OpError: |Build program log|sycl-post-link command failed|error: kernel parameter|within @jit.ed function)'
    - '(?i)(?:(?:fail(?:ed|ure)?|unable|\bnot|cannot|n.t) (?:to )?(?:build|link|translate|compile|generate|assemble|finalize)|error (?:while |when )?(?:building|linking|compiling|translating)) (?:\S+ ){0,3}(?:device (?:code|librar|image|binar)|(?:TensorRT|TRT|serialized) (?:engine|network)|(?:CUDA|HIP|SYCL|OpenCL|Metal|GPU) (?:source|code|module)|SPIR-?V|PTX|cubin|shader|function pointer)'
    - '(?i)\b(?:device (?:code |library )?link\w*|code object build|(?:MLIR|LLVM|IR|HLO) (?:\w+ )?(?:verif\w+|pass\w*|translation|conversion)) (?:step |has )?fail|\bfail\w* (?:to run|while executing) (?:the )?pass (?:pipeline|manager)|failed to (?:create Metal library|load (?:the )?(?:PTX|cubin|SPIR-?V))'
    - '\b(?:sycl-link|spirv[\w-]*|amdgcn-link|llvm-link|ptxas|fatbinary) command failed|\bNVJITLINK_ERROR|IBuilder::\w+: Error|Could not find any implementation for node|\bKernelError: kernel |error: Kernel has undefined'
    - 'error: (?:Dialect \S+ not found|custom op ''|use of value ''%|input module is broken)|Intrinsic has incorrect|Invalid bitcast|PHI node entries do not match|does not have terminator!'
    - '(?i:\b(?:kernel (?:\S+ )?|shader |AOT |JIT )(?:build|compil\w+) (?:has )?failed|\bfailed to (?:generate|emit) (?:LLVM|device|kernel)|\berror (?:in|during) (?:codegen|code generation|lowering)|\b(?:lib)?(?:NVVM|NVRTC|HIPRTC) error|\bin (?:the )?SPIR-?V (?:writer|reader|translator))'
    - 'JIT session error|failed to run translation of source executable|Could not find a suitable kernel for|error: .*\bin OpenCL\b|error: (?:SYCL )?kernel (?:name|argument|function|functor|must|cannot) |error: (?:null operand found|\w+ operand #\d)'
  requires: '(?i)kernel|shader|triton|mlir|llvm|ptx|cuda|nvcc|\bhip|sycl|opencl|\bjit|\bxla|mosaic|metal|\btvm|iree|\bgpu|\bDSL|OpError|Build program log|jitlink|\b(?:AOT|codegen)\b|\[NPU\]|nvvm|nvrtc|source executable|operand|spir|device (?:code|lib|link|image|binar)|TensorRT|\bTRT|cubin|amdgcn|IBuilder|for node|function pointer|code object|pass (?:pipeline|manager)|\b(?:IR|HLO)\b|Dialect|custom op|of value .%|is broken|Intrinsic|bitcast|PHI node|terminator'
  unless: '\A(?:AssertionError: )?assert | != |" does not match "|[''"] not found in [''"]|(?i:regex|grammar|kernel ?spec|kernel module|could not load)'
  why: >-
    The kernel may use something that this compiler or this target refuses, it may have been written for another
    version of the compiler, or the compiler may have a bug.
  next:
    - >-
      Read the compiler's first diagnostic, in or just before this message. If the kernel has not changed since the
      last good run, compare the compiler's version and its target.
  owner: kernel or compiler
  examples:
    - 'TVMError: LLVM module verification failed with the following errors:'
    - 'pycuda.driver.CompileError: nvcc compilation of /tmp/kernel.cu failed'
  counterexamples:
    - 'ValueError: Failed to compile the template'
