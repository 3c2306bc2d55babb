# Suites that run the same test files in different ways, so none stands in for another.
distinct_suites: [op_ut, op_extended, op_regression, op_regression_dev1, test_xpu, xpu_distributed,
                  language, interpreter]
# torch-xpu-ops runs the functions of `test_ops.py` from `test_ops_xpu.py`.
ported_suffix: _xpu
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
