# docs/reference/reproduce.md explains the keys. The first project that recognises a report wins.
- name: triton
  detect:
    - ^python/test/unit/(language|runtime|intel|tools|instrumentation|cuda|plugins)/
    - ^python/test/unit/test_(debug|debug_?\w+|knobs|link|perf_warning)\.py
    - ^python/test/regression/test_(cast_matmul|functional_regressions)\.py
    - ^python/test/(gluon/|tutorials/test_tutorials\.py)
    - ^python/triton_kernels/tests/
    - ^third_party/(intel/python|proton)/test/
    - ^language/test_(core|block_pointer|line_info|matmul|mxfp|pipeliner|subprocess|tensor_desc)
    - '^TRITON :: '
  checkout: (intel-xpu-backend-for-)?triton
  skip_list: triton
  runners:
    ctest: {folder: build/cmake*}
    lit: {folder: build/cmake*/test}
  folders:
    - path: python/test/unit
      holds: ^(language|runtime|intel|tools|instrumentation|cuda|plugins)/
      # Without the option these tests look for CUDA.
      arguments: [--device, xpu]
      environment: {TRITON_DISABLE_LINE_INFO: "1"}
    - path: python/test/regression
      arguments: [--device, xpu]
      environment: {TRITON_DISABLE_LINE_INFO: "1"}
    - path: python/test/tutorials
      arguments: [--device, xpu]
      environment: {TRITON_DISABLE_LINE_INFO: "1"}
    - path: third_party/intel/python/test
      arguments: [--device, xpu]
      environment: {TRITON_DISABLE_LINE_INFO: "1"}
    - path: python/test/gluon
      arguments: [--device, xpu]
      environment: {TRITON_DISABLE_LINE_INFO: "1"}
    - path: python/triton_kernels/tests
      arguments: [--device, xpu]
      environment: {TRITON_DISABLE_LINE_INFO: "1"}
    - path: third_party/proton/test
      arguments: [--device, xpu]
      environment: {TRITON_DISABLE_LINE_INFO: "1"}
  suites:
    line_info:
      environment: {TRITON_DISABLE_LINE_INFO: "0"}
    # Without the plugin its test asserts nothing, and passes.
    instrumentation:
      environment:
        TRITON_ALWAYS_COMPILE: "1"
        TRITON_DISABLE_LINE_INFO: "0"
        LLVM_PASS_PLUGIN_PATH: ../../triton/instrumentation/libGPUInstrumentationTestLib.so
    interpreter:
      arguments: [--device, cpu]
      environment: {TRITON_INTERPRET: "1", TRITON_DISABLE_LINE_INFO: "1"}
  tests:
    python/test/tutorials/test_tutorials.py::test_06_fused_attention[fp8_only]:
      [--tutorial06-mode, fp8_only]
    python/test/tutorials/test_tutorials.py::test_06_fused_attention[skip_fp8]:
      [--tutorial06-mode, skip_fp8]

# vLLM's tests as Triton's test-triton.sh runs them. vLLM's own CI has other names for its reports.
- name: triton-vllm
  reports: ^vllm_(spec_decode|mrv2|moe|(triton|gdn|linear)_attn|mamba|quant|deepgemm|kda|tdesc)$
  skip_list: triton
  suites:
    vllm_spec_decode:
      environment: {VLLM_USE_V2_MODEL_RUNNER: "1"}
    vllm_mrv2:
      environment: {VLLM_USE_V2_MODEL_RUNNER: "1"}
    vllm_triton_attn:
      environment: {VLLM_USE_V2_MODEL_RUNNER: "1"}
    vllm_tdesc:
      environment: {VLLM_TRITON_USE_TD: "1"}

- name: torch-xpu-ops
  detect:
    - ^third_party/torch-xpu-ops/
    - ^((nn|dynamo|export|functorch|quantization|distributed|extended|profiler)/)?test_\w+_xpu\.py
  reports: (^|[^a-z])op_ut($|[^a-z])|^op_(regression|extended|transformers)
  checkout: pytorch
  # With `python -m pytest`, test/xpu/functorch would hide the installed package.
  program: pytest
  skip_list: cases
  # The job xpu_distributed compares the ids in its log with the lines of issue 1624.
  listed_by_id: ^(test|third_party/torch-xpu-ops/test/xpu)/distributed/
  suite_names:
    - (op_ut)
    - ^(op_\w+?)(_test(_error)?)?$
    - ^([^.]+)
  folders:
    - path: third_party/torch-xpu-ops/test/xpu/extended
      suite: op_extended
      environment: {PYTORCH_TEST_WITH_SLOW: "1"}
    - path: third_party/torch-xpu-ops/test/xpu
      suite: op_ut
      holds: ^(\w+/)?test_\w+_xpu\.py
      environment: {PYTORCH_TEST_WITH_SLOW: "1"}
    - path: third_party/torch-xpu-ops/test/regressions
      suite: op_regression
    - path: test
      listed_from: third_party/torch-xpu-ops/test/xpu
      environment: {PYTORCH_TEST_WITH_SLOW: "1"}

- name: pytorch
  # Libraries built on PyTorch have a test/nn or a test/test_ops.py too, but not these classes.
  detect:
    - ^test/(inductor|functorch|higher_order_ops)/
    - ^test/dynamo/test_(aot_autograd|ctx_manager|dynamic_shapes|functions|misc|modules|repros)
    - ^test/export/test_(export|serdes|serialize|unflatten)\w*\.py::\w*Test
    - ^test/(nn/test_\w+|test_nn)\.py::Test(NN|\w+NN)(DeviceType\w*)?$
    - ^test/(nn|xpu)/test_\w+\.py::Test\w+XPU$
    - ^test/quantization/(core|eager|fx|jit)/test_quantize
    - ^test/test_ops\w*\.py::Test(Common|CompositeCompliance|FakeTensor|MathBits|[BF]wdGradients)
    - ^test/test_(autograd|decomp|foreach|linalg|meta|modules|torch|transformers|\w+_ufuncs)\.py::Test\w+(CPU|CUDA|XPU)$
    - ^test/test_(torch\.py::TestTorch|xpu\.py::TestXpu)
    - ^test/.*::Test(Indexing|Reductions|ShapeOps|SortAndSelect|Sparse\w*|TensorCreation|ViewOps)XPU$
    - ^test/distributed/(_composable/|_shard/|fsdp/test_fsdp_|tensor/test_d?tensor|test_c10d|test_symmetric_memory)
  reports: ^([\w.]+\.)?test_\w+-[0-9a-f]{16}$
  checkout: pytorch
  suite_names:
    - ^(.+)-[0-9a-f]{16}$
  folders:
    # From PyTorch's root, `python -m pytest` would import the unbuilt `torch` folder.
    - path: test
      reports: test\w*-[0-9a-f]{16}\.xml$
      holds: ^(inductor|dynamo|nn|export|functorch|quantization|distributed|xpu)/|^test_\w+\.py
      environment: {PYTORCH_TEST_WITH_SLOW: "1", PYTORCH_TESTING_DEVICE_ONLY_FOR: xpu}

- name: pytest
  suite_names:
    - ^TEST-(.+)-\d{14}$
