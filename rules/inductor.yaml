# torch.compile: Inductor, AOTInductor and Dynamo.

- id: inductor-no-choices
  category: kernel-build
  priority: 38
  title: Inductor has no kernel to choose from
  match:
    - 'NoValidChoicesError'
    - 'No valid triton configs'
  in: both
  why: >-
    Autotuning ended with no candidate. "No choices exist" means that no enabled back end has a template for
    this operator and dtype here; otherwise every candidate failed to build or run, and the log above says
    why.
  next:
    - when: {text: 'No choices exist'}
      do: >-
        See which back ends the test allows: a config.patch of max_autotune_gemm_backends overrides the
        environment, and the default already has ATEN and TRITON. If it allows only a template that this
        device lacks, skip it here.
    - Set TORCHINDUCTOR_COMPILE_THREADS=1 to see each candidate's error in the test's own process.
  owner: Inductor
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2695
  examples:
    - message: 'Exception: NoValidChoicesError: No choices to select. Provided reason: No choices exist for backend.'
      source: https://github.com/intel/torch-xpu-ops/issues/2695

- id: inductor-cpp-compile
  category: kernel-build
  priority: 38
  title: Inductor's generated C++ does not compile
  match: '(?:Cpp|CUDA|XPU|SYCL)CompileError'
  extract: ': (?:fatal )?error:? (?P<error>[^\n]+)'
  in: both
  why: >-
    The compiler rejected a kernel or the C++ wrapper that Inductor wrote. Either this machine's compiler, headers or
    libraries do not fit PyTorch, or the generated code is wrong.
  next:
    - >-
      Compile a trivial function. If that fails too, mend the toolchain that CXX names; if not, report the generated
      code.
    - The message prints the command. Its first "error:" line says what is missing or wrong.
  owner: environment or Inductor
  links:
    - https://github.com/intel/torch-xpu-ops/issues/2609
  examples:
    - message: 'torch._inductor.exc.InductorError: CppCompileError: C++ compile error'
      source: https://github.com/intel/torch-xpu-ops/issues/2608

- id: extension-build
  category: kernel-build
  priority: 18
  title: The C++ extension {extension|that the test loads} did not build
  match:
    - 'Error building extension ''(?P<extension>\w+)'''
    - 'Error compiling objects for extension'
  wrapper: [environment, kernel-build, out-of-memory]
  group_by: [extension]
  why: >-
    The compiler or linker failed, and its output has the reason. A header or library may be missing, or the toolkit,
    the compiler or PyTorch may be of a version that the sources do not fit.
  next:
    - Start from the first "error:" line after "FAILED:".
    - when: {backend: xpu}
      do: SYCL sources need the icpx that PyTorch was built with, so compare icpx --version with torch.version.xpu.
    - >-
      Empty the folder in TORCH_EXTENSIONS_DIR (~/.cache/torch_extensions) after changing the compiler or
      PyTorch.
  owner: environment or extension
  examples:
    - 'RuntimeError: Error building extension ''fused_adam'''

- id: inductor-missing-lowering
  category: unsupported
  priority: 44
  title: Inductor cannot lower {operator|an operator}
  match: 'MissingOperatorWith(?:out)?Decomp'
  extract: 'target: (?P<operator>\S+)'
  in: both
  group_by: [operator]
  why: >-
    The graph has an operator with no lowering and no decomposition, and implicit fallbacks are off, as they are in
    PyTorch's own tests.
  next:
    - >-
      Add make_fallback for the operator in torch/_inductor/lowering.py, or set
      torch._inductor.config.implicit_fallbacks = True.
  owner: Inductor
  examples:
    - "torch._inductor.exc.MissingOperatorWithoutDecomp: missing lowering\n  target: aten._scaled_mm_v2.default"

- id: inductor-lowering
  category: kernel-build
  priority: 18
  title: Inductor raised {error} while lowering {operator|an operator}
  match: 'LoweringException: (?P<error>\w+)'
  unless: 'LoweringException: ValueError'
  extract: 'target: (?P<operator>\S+)'
  in: both
  group_by: [error, operator]
  why: >-
    An exception was raised while Inductor turned one operator into its own IR, before Triton or the driver
    saw a kernel. The "target" line names the operator.
  next:
    - Rerun with TORCHDYNAMO_VERBOSE=1 for the frame inside the lowering.
    - when: {backend: xpu}
      do: See whether it has a branch for CUDA but none for XPU.
    - Set TORCHDYNAMO_REPRO_AFTER=aot to get a stand-alone script for the report.
  owner: Inductor
  examples:
    - "torch._inductor.exc.InductorError: LoweringException: AssertionError:\n  target: aten.convolution.default"
  counterexamples:
    - message: 'LoweringException: ValueError: Number of shared query heads sharing the same KV head must be power of 2.'
      source: https://github.com/intel/intel-xpu-backend-for-triton/pull/3928

- id: inductor-triton-compile
  category: kernel-build
  priority: 17
  title: A kernel that Inductor generated did not compile
  match:
    - 'Triton compilation failed: (?P<kernel>\w+)'
    - 'SubprocException: An exception occurred in a subprocess'
  wrapper: true
  why: >-
    Inductor compiles Triton kernels in worker processes and passes on only their exception. The compiler's
    own diagnostics go to the worker's standard error.
  next:
    - >-
      Rerun with TORCHINDUCTOR_COMPILE_THREADS=1 TORCHINDUCTOR_FORCE_DISABLE_CACHES=1 to compile in the
      test's process and see the cause.
    - TORCH_LOGS=output_code prints the kernel, which is what Triton's maintainers need.
  owner: Inductor or Triton
  examples:
    - 'torch._inductor.exc.InductorError: SubprocException: An exception occurred in a subprocess:'

- id: inductor-stride-assert
  category: other
  priority: 35
  title: Inductor expected other strides[[ from {operator}]]
  match: 'expected size \d+==\d+, stride \d+==\d+ at dim=\d+'
  extract: 'Error in op: (?P<operator>\S+)'
  group_by: [operator]
  why: >-
    Compiled code checks the sizes and strides of its inputs, and of each external operator's output. Either a kernel
    and its meta function disagree, or the graph was compiled for another layout.
  next:
    - >-
      Compare the output's stride() in eager mode on the device and on the meta device, and fix whichever is
      wrong. TORCH_LOGS=output_code shows the call above the failing assert_size_stride.
  owner: the operator's kernel or meta function
  links:
    - https://github.com/intel/torch-xpu-ops/issues/3257
  examples:
    - 'AssertionError: expected size 64==64, stride 1==3136 at dim=1'

- id: aoti-call-failed
  category: runtime
  priority: 16
  title: A call into an AOTInductor model failed
  match: 'API call failed at \S*(?:aoti_runner|aoti_runtime|inductor)'
  wrapper: true
  why: >-
    The compiled model reports only that a call failed. The real exception is printed to standard error just
    before, on a line that starts with "Error:" or "Exception in aoti_torch".
  next:
    - >-
      Read the test's standard error. If it is empty, rerun with AOTI_RUNTIME_CHECK_INPUTS=1 to check the
      inputs against those the model was compiled for.
  owner: Inductor
  examples:
    - 'RuntimeError: run_func_( container_handle_) API call failed at /pytorch/torch/csrc/inductor/aoti_runner/model_container_runner.cpp, line 152'

- id: dynamo-unsupported
  category: unsupported
  priority: 34
  title: 'Dynamo cannot trace this code: {reason}'
  match: '_dynamo\.exc\.Unsupported: (?P<reason>[^\n:(]*[^\s:(])'
  unless: 'Unsupported: Observed exception'
  in: both
  group_by: [reason]
  why: Dynamo met something that it cannot put in a graph, and fullgraph or export allows no graph break.
  next:
    - Rerun with TORCH_LOGS=graph_breaks for the line. Rewrite it, keep it out of the graph, or try a newer PyTorch.
    - when: {backend: xpu, text: 'torch\.xpu|_xpu_'}
      do: If it calls torch.xpu, add that function beside its torch.cuda twin in torch/_dynamo/trace_rules.py.
  owner: Dynamo
  examples:
    - 'torch._dynamo.exc.Unsupported: Attempted to call function marked as skipped'

- id: dynamo-fake-tensor
  category: other
  priority: 15
  title: '{operator|An operator} failed on fake tensors'
  match:
    - 'Dynamo failed to run FX node with fake tensors'
    - 'TorchRuntimeError: Failed running call_'
    - 'Error when making fake tensor call'
  extract: 'call_(?:function|method|module) (?:<built-in (?:method|function) )?(?P<operator>[\w.]+)'
  group_by: [operator]
  why: >-
    Dynamo runs each operator on tensors without data to learn its output's shape, and that run raised. No
    kernel ran. Either the call is wrong in eager mode too, or the operator's meta function is.
  next:
    - >-
      Run the test with TORCHDYNAMO_DISABLE=1. If it passes, report the operator's meta function to PyTorch,
      quoting the text after "got".
  owner: Dynamo
  examples:
    - "torch._dynamo.exc.TorchRuntimeError: RuntimeError when making fake tensor call\n  Explanation: Dynamo failed to run FX node with fake tensors:"
    - 'RuntimeError when making fake tensor call'

- id: inductor-error
  category: other
  priority: 11
  title: torch.compile failed with {error}
  match:
    - 'InductorError: (?P<error>\w+(?:Error|Exception))'
    - 'backend=''\w+'' raised:\s+(?P<error>\w+(?:Error|Exception))'
    - 'InductorError: (?P<error>StopIteration)'
  extract: '(?:InductorError:|raised:) \w+(?:Error|Exception): (?P<words>[A-Za-z][A-Za-z ]*[a-z])'
  wrapper: true
  group_by: [error, words]
  why: >-
    Inductor wraps any exception raised during compilation and hides its own frames. No rule knows the
    exception inside, so the layer at fault is still open.
  next:
    - Rerun with TORCHDYNAMO_VERBOSE=1 TORCHINDUCTOR_COMPILE_THREADS=1 for the frame that raised.
    - Compile with backend="aot_eager". If that passes, the fault is in Inductor or below it.
  owner: Inductor
  examples:
    - 'torch._inductor.exc.InductorError: KeyError: ''buf3'''
    - 'torch._inductor.exc.InductorError: StopIteration:'

- id: dynamo-recompiled
  category: other
  priority: 3
  title: Dynamo compiled a function again, which the test forbids
  subject: Dynamo compiled {subject} again, which the test forbids
  match: '\bRecompileError\b|FailOnRecompileLimitHit|Detected recompile when|Guard failed on the same frame'
  why: A guard on a shape, a value or a global did not hold on a later call. Code that earlier tests compiled counts towards the limit.
  next:
    - Rerun alone with TORCH_LOGS=recompiles, which names the guard. If it passes alone, call torch._dynamo.reset() before it.
  owner: Dynamo or test
  examples:
    - 'torch._dynamo.exc.FailOnRecompileLimitHit: Hard failure due to fullgraph=True'

- id: dynamo-error
  category: other
  priority: 1
  title: 'Dynamo stopped tracing with {error}[[: {words}]]'
  subject: 'Dynamo stopped tracing {subject} with {error}[[: {words}]]'
  match: 'InternalTorchDynamoError: (?P<error>\w+)|_dynamo\.exc\.(?P<error>UserError|UncapturedHigherOrderOpError)|Unsupported: (?P<error>Observed exception)'
  extract: '(?:DynamoError: \w+|UserError|OpError): (?P<words>[A-Za-z][A-Za-z ]*[a-z])'
  group_by: [error, words]
  why: It happened while Dynamo read the Python code, before Inductor or Triton saw this graph.
  next:
    - Run with TORCHDYNAMO_DISABLE=1. If that fails too, the code is at fault; if not, TORCHDYNAMO_VERBOSE=1 shows Dynamo's frame.
    - If only tracing fails, try the latest PyTorch, or keep that code out of the graph.
  owner: Dynamo or test
  examples:
    - 'torch._dynamo.exc.InternalTorchDynamoError: IndexError: list index out of range'

- id: torchscript-failed
  category: other
  priority: 2
  title: TorchScript could not compile, trace or run the code
  subject: TorchScript could not compile, trace or run {subject}
  match: '(?P<check>failed in the TorchScript interpreter|Unknown builtin op|Arguments for call are not valid|Tracing failed sanity checks|Tried to trace mutable operation|UnsupportedNodeError|Tried to access nonexistent attribute)'
  group_by: [check]
  why: TorchScript takes a subset of Python and of the operators, and the message quotes the line at which it stopped.
  next:
    - when: {text: 'failed in the TorchScript interpreter'}
      do: >-
        The error itself is the last line of the message, after TorchScript's traceback. Give that line to
        xputriage explain.
    - Run with PYTORCH_JIT=0. If that fails too, its traceback shows the real error; if not, the gap is TorchScript's.
  formerly:
    torch-not-implemented: 'NotImplementedError: (?P<what>The following operation failed in the TorchScript interpreter)'
  owner: TorchScript or model
  examples:
    - "RuntimeError: \nUnknown builtin op: aten::foo."

- id: export-failed
  category: other
  priority: 2
  title: A traced program is invalid, or refuses its inputs
  subject: The program exported from {subject} is invalid, or refuses its inputs
  match: '\b(?P<check>SpecViolationError|SerializeError|Expected input at|Runtime assertion failed for expression|Guard failed:|Pending unbacked symbols)'
  group_by: [check]
  why: >-
    A check of the traced graph failed. The inputs may break an assumption that tracing made, or the tracer may not
    handle this code.
  next:
    - when: {text: 'Expected input at|Guard failed:|Runtime assertion'}
      do: >-
        Rerun with TORCH_LOGS=export,dynamic to see where the assumption was made. If that size is meant to vary,
        declare it in dynamic_shapes.
    - unless: {text: 'Expected input at|Guard failed:|Runtime assertion'}
      do: >-
        Find the operator or value that the message names. If the code works untraced, try the latest PyTorch and, for
        an export, the other setting of `strict`.
  owner: PyTorch or model
  examples:
    - 'RuntimeError: Expected input at *args[0].shape[0] to be equal to 3, but got 4'
