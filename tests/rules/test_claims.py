"""What the general rules say of a failure: only what is true of it, and steps that fit it."""

import pytest

from xputriage.model.results import Suite
from xputriage.rules.context import detect_context

INDICES = (
    "AssertionError: Tensor-likes are not equal!\n\nMismatched elements: 4 / 24 (16.7%)\n"
    "Greatest absolute difference: 9 at index (2,)\nGreatest relative difference: 9.0 at index (2,)"
)
NAN = "AssertionError: Tensor-likes are not close!\nGreatest absolute difference: nan at index (0,)"
DEVICES = "RuntimeError: Expected all tensors to be on the same device, but found two devices, "
RAY_DEATH = (
    "There are some potential root causes. (1) The process is killed by SIGKILL by OOM killer"
)
TORCHSCRIPT = "The following operation failed in the TorchScript interpreter."
LAST_DIGIT = "Arrays are not equal\nMax absolute difference: 512.\nMax relative difference: 2.1e-16"
NEAR_ZERO = "Arrays are not equal\nMax absolute difference: 1.4e-17\nMax relative difference: 1."


@pytest.fixture
def describe(pack):
    """Word a message's rule for a run of which only the message and the test's id are known."""

    def describe_message(raised, test="test_a.py::test_b"):
        context = detect_context(Suite("tests", ""), raised, test)
        return pack.diagnose(raised)._replace(context=context).description

    return describe_message


@pytest.mark.parametrize(
    ("raised", "rule"),
    [
        ("ValueError: The truth value of a Series is ambiguous.", "many-values-for-one"),
        (INDICES, "accuracy-mismatch"),
        ("assert 1.78 <= (2 * 0.0039)", "accuracy-custom-check"),
        ("ModuleNotFoundError: No module named 'triton._C.libproton'", "module-missing"),
        ("ModuleNotFoundError: No module named 'triton._C'", "triton-wrong-package"),
        ("ValueError: Input X contains NaN.", "number-out-of-domain"),
        ("RuntimeError: tensors are not equal in size or data type", "tensor-shapes-conflict"),
        ("ImportError: sys.meta_path is None, Python is likely shutting down", "used-after-close"),
        ("TypeError: Argument 'a' is not a valid JAX type", "type-rejected"),
        ("[rank0]: KeyError: 'model.weight'", "entry-missing"),
        (RAY_DEATH, "worker-died-unexplained"),
        (f"NotImplementedError: {TORCHSCRIPT}\nRuntimeError: odd", "torchscript-failed"),
    ],
)
def test_a_message_gets_the_rule_whose_title_is_true_of_it(pack, raised, rule):
    assert pack.diagnose(raised).rule.id == rule


@pytest.mark.parametrize(
    ("raised", "test", "words"),
    [
        (INDICES, "test_ops.py::test_topk_xpu", "ties"),
        (LAST_DIGIT, "", "is rounding"),
        (NEAR_ZERO, "", "atol"),
        ("RuntimeError: probability tensor contains either `inf`, `nan`", "", "only noticed"),
        ("RuntimeError: \"addmm_impl_cpu_\" not implemented for 'Half'", "", "CPU kernel"),
        ("RuntimeError: cuBLAS failed with status CUBLAS_STATUS_NOT_SUPPORTED", "", "dtype"),
        ("KeyError: 'SSH_ARGS'", "", "environment variable"),
        ("TypeError: f(): argument 'x' must be Tensor, not NoneType", "", "types of the arguments"),
        ("AttributeError: 'Log' object has no attribute 'wan'. Did you mean: 'warn'?", "", "warn"),
        ("RuntimeError: No GPU found. A GPU is needed for quantization.", "", "only for CUDA"),
        (NAN, "test_ops.py::test_exp_xpu_bfloat16", "float32"),
        (f"{DEVICES}xpu:0 and xpu:3!", "", "Two cards"),
        ("ImportError: liba.so: cannot enable executable stack as shared", "", "glibc"),
        ("ImportError: a.so: undefined symbol: _ZN3c104cuda9SetDeviceEa", "", "PyTorch"),
        ("ImportError: a.so: undefined symbol: _ZTIN6proton8ProfilerE", "", "left a part out"),
        (
            "AttributeError: 'TritonLauncher' object has no attribute 'shared_library'",
            "",
            "earlier",
        ),
    ],
)
def test_the_first_step_is_for_this_failure(describe, raised, test, words):
    assert words in describe(raised, test).next[0]


@pytest.mark.parametrize(
    ("raised", "test", "words"),
    [
        (NAN, "test_exp_xpu_float16\ntest_exp_xpu_float32", "float32"),
        (f"{DEVICES}xpu:0 and xpu:3!", "", "scalar"),
        ("ModuleNotFoundError: No module named 'torchvision'", "", "NVIDIA"),
        ("AssertionError: relative error 0.1 > 0.01", "", "torch"),
        ("ValueError: Unsupported dtype float16", "", "XPU"),
        ("RuntimeError: Could not run 'ext::b' with arguments from the 'XPU' backend", "", "skip"),
        ("ValueError: Must install dask-expr to activate query planning.", "", "another copy"),
        ("RuntimeError: grid should be less than 65536", "", "CUDA"),
        ("numpy.linalg.LinAlgError: Singular matrix", "", "torch"),
        ("TypeError: f() missing 1 required positional argument: 'x'", "", "not take"),
    ],
)
def test_nothing_is_said_that_does_not_apply(describe, raised, test, words):
    description = describe(raised, test)
    assert words not in " ".join((description.title, description.why, *description.next))


def test_a_summary_does_not_hide_the_error_beneath_it(pack):
    assert pack.diagnose("ValueError: (0, 1)\nRuntimeError: Failed to run the model") is None


@pytest.mark.parametrize(
    "raised",
    [
        "OSError: libnvrtc.so.11.2: cannot open shared object file",
        "RuntimeError: FlashInfer requires sm75+",
        "RuntimeError: Found no NVIDIA driver on your system.",
        "RuntimeError: x must be a CUDA tensor",
        "RuntimeError: Distributed package doesn't have NCCL built in",
        "RuntimeError: Could not run 'torchvision::nms' with arguments from the 'CUDA' backend.",
    ],
)
def test_what_also_fails_on_an_nvidia_gpu_is_no_cuda_assumption(pack, raised):
    assert pack.diagnose(raised).category != "cuda-assumption"


@pytest.mark.parametrize(
    ("raised", "category"),
    [
        ("CUDARuntimeError: cudaErrorIllegalAddress", "device-lost"),
        ("CUDARuntimeError: cudaErrorNoDevice", "environment"),
        ("CUDARuntimeError: cudaErrorInsufficientDriver", "environment"),
        ("CUDADriverError: CUDA_ERROR_INVALID_PTX", "kernel-build"),
        ("CUDADriverError: CUDA_ERROR_NO_BINARY_FOR_GPU", "kernel-build"),
        ("CUDADriverError: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "resource-limit"),
        ("RuntimeError: hipErrorOutOfMemory", "out-of-memory"),
        ("CUDADriverError: CUDA_ERROR_INVALID_VALUE", "runtime"),
    ],
)
def test_a_named_error_of_cuda_or_hip_has_the_category_of_its_cause(pack, raised, category):
    assert pack.diagnose(raised).category == category
