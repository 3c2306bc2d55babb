# Suites that run the same test files in different ways, so none stands in for another.
distinct_suites: [op_ut, op_extended, op_regression, op_regression_dev1, test_xpu, xpu_distributed,
                  language, interpreter]
# The suites that torch-xpu-ops' summary checks as jobs of their own, and its other jobs with the
# names under which it looks for their new failures.
ut_suites: [op_ut, op_extended, op_regression, op_regression_dev1, test_xpu]
ut_jobs:
  basic: [op_regression, op_extended, op_regression_dev1]
  xpu_distributed: [xpu_distributed]
# The attempt in an artifact's name. Elsewhere a bare number may be a shard, a GPU or a day.
attempt_names: >-
  (?i:.*(?<![a-z])attempt[-_. ]?)(\d{1,3})(?!\d)|^Inductor-XPU-UT-Data-.+-\d+-(\d{1,3})(?:-[a-z]\w*)?$
# torch-xpu-ops runs the functions of `test_ops.py` from `test_ops_xpu.py`.
ported_suffix: _xpu
# PyTorch's own test files. `test_xpu.py` is one; the other `_xpu` files are torch-xpu-ops' ports.
upstream_tests: test/(?:test_xpu\.py$|(?!regressions/|.*_xpu\.py$))
# Triton's suites. Several run the same tests under other variables, and each has its own skip list.
triton_suites: (?:debug|gluon|instrumentation|intel|interpreter|language|liger|line_info|matmul|proton|regression|runtime|scaled_dot|sglang|subprocess|third_party|tools|triton_kernels|tutorials|vllm_\w+|warnings)(?:-.*)?$
# Names of skip lists and their folders that `devices.yaml` does not explain. A run does not show the
# LTS driver, or which Arrow Lake is the desktop's, unless `--device` has the word.
list_platforms:
  xe2: [bmg, lnl]
  arc: [dg2]
  arl-h: [arl h, 130t, 140t]
  arl-s: [arl s]
  lts: [lts]
# What Triton's jobs write beside their reports.
version_files:
  gpu.txt: device
  agama_driver_version.txt: driver
  libigc1_version.txt: igc
  level-zero_version.txt: level_zero
  cmplr_version.txt: compiler
  mkl_version.txt: mkl
  triton_version.txt: triton
  pytorch_version.txt: pytorch
  python_version.txt: python
  triton_commit_id.txt: commit
  tests_commit_id.txt: tests_commit
# The same, as its model benchmarks write them in `.env`.
version_keys: {GPU_DEVICE: device, AGAMA_VERSION: driver, LIBIGC1_VERSION: igc, OS: os,
               LEVEL_ZERO_VERSION: level_zero, COMPILER_VERSION: compiler, PYTORCH_VERSION: pytorch,
               PYTHON_VERSION: python, TRITON_COMMIT_ID: commit}
# Where the repositories that `--commit NAME=SHA` can name are on GitHub.
repositories:
  pytorch: pytorch/pytorch
  torch-xpu-ops: intel/torch-xpu-ops
  triton: intel/intel-xpu-backend-for-triton
  vllm: vllm-project/vllm
# The repository that an unnamed commit belongs to, by project. torch-xpu-ops checks out two.
own_repositories: {triton: triton, pytorch: pytorch}
# torch-xpu-ops' own search: what it calls each repository, and each folder from which it runs tests.
bisect_workflow:
  repository: intel/torch-xpu-ops
  file: bisect_search.yml
  names: {pytorch/pytorch: pytorch, intel/torch-xpu-ops: xpu-ops}
  checks:
    third_party/torch-xpu-ops/test/xpu: ut_xpu
    third_party/torch-xpu-ops/test/xpu/extended: op_extended
    third_party/torch-xpu-ops/test/regressions: op_regressions
# PyTorch's test functions that run once for each operator or module, less their `test_`. They name
# the operator where a failure has no traceback; with one, any such function does.
operator_tests: >-
  aot_autograd_exhaustive aot_autograd_symbolic_exhaustive aot_export autodiff backward
  batch_vs_slicing compare_cpu complex_half_reference_testing comprehensive conj_view consistency
  contig_size1 contig_size1_large_dim contig_vs_every_other contig_vs_transposed cow_input
  cpu_gpu_parity dispatch_meta_inplace dispatch_meta_outplace dispatch_symbolic_meta_inplace
  dispatch_symbolic_meta_inplace_all_strides dispatch_symbolic_meta_outplace
  dispatch_symbolic_meta_outplace_all_strides dtypes errors fake fake_autocast
  fake_crossref_backward_amp fake_crossref_backward_no_amp fake_export fn_fwgrad_bwgrad fn_grad
  fn_gradgrad forward forward_ad forward_mode_AD grad gradgrad inplace_forward_mode_AD
  inplace_grad inplace_gradgrad jvp jvpvjp make_fx_exhaustive make_fx_symbolic_exhaustive
  memory_format meta_inplace meta_outplace multiple_devices neg_conj_view neg_view non_contig
  non_contig_expand non_contig_index non_contiguous_tensors non_standard_bool_values
  noncontiguous_samples numpy_ref op_has_batch_rule operator out out_warning parity python_ref
  python_ref_errors python_ref_executor python_ref_meta python_ref_torch_fallback quick
  quick_core_backward ref_extremal_values ref_large_input_1D ref_large_input_2D ref_small_input
  reference_1d reference_nd reference_numerics reference_numerics_extremal
  reference_numerics_extremal_values reference_numerics_large reference_numerics_large_values
  reference_numerics_normal reference_numerics_small reference_numerics_small_values
  schema_correctness type_promotion variant_consistency_eager variant_consistency_jit view_replay
  vjp vjpvjp vjpvmap vmap_autograd_grad vmap_exhaustive vmapjvpall vmapjvpall_has_batch_rule
  vmapjvpvjp vmapvjp vmapvjp_has_batch_rule vmapvjpvjp
# What PyTorch puts around an operator's name that is not part of it.
around_operators: ^_refs_|_(?:fastpath|slowpath|executor|train_mode|eval_mode)(?:_.*)?$
# Tests that take their operator as a parameter, as Triton's do.
operator_parameter_tests: _ops?$|_(?:unary|binary|math)(?:_|$)
