"""No built-in step names PyTorch, a GPU's tools or Linux's where the failure may not have them."""

import re

import pytest

from xputriage.model.results import Suite
from xputriage.rules.authoring import explain_error
from xputriage.rules.context import FailureContext, detect_context

LINUX = (
    r"\bdmesg\b|NEOReadDebugKeys|\bIGC_[A-Z]|/dev/(?:dri|shm)|/proc/|/sys/|\bLD_[A-Z]|\bulimit\b"
    r"|\b(?:gdb|valgrind|ldd|taskset)\b|\bfree -m|\bdf -|\bss -|MALLOC_PERTURB_"
)
PYTORCH = r"\btorch\.\w|\bTORCH[A-Z]*_|\bPYTORCH_|\bATEN_|dtypesIfXPU|largeTensorTest"
GPU = (
    r"\b(?:ZE|UR|SYCL|IGC|NEO|CUDA|TRITON)_[A-Z]|NEORead|xpu-smi|nvidia-smi|sycl-ls|clinfo|ocloc"
    r"|torch\.(?:xpu|cuda)|dtypesIfXPU"
)
# Rules whose message can come only from that place, although its words do not show it.
ONLY_ON_LINUX = {"oneccl-device-files", "oneccl-worker", "shared-memory-full"}
ONLY_WITH_PYTORCH = {
    *("distributed-backend-not-built", "distributed-mismatch", "distributed-no-backend"),
    *("distributed-same-device", "symmetric-memory-error", "symmetric-memory-unsupported"),
    *("dynamo-fake-tensor", "export-failed", "extension-build", "inductor-no-choices"),
    *("inductor-stride-assert", "model-not-repeatable"),
    *("accuracy-compiled", "autograd-graph-broken", "checkpoint-does-not-fit", "cuda-nccl"),
    *("sparse-tensor-invalid", "symbolic-shape-guard", "tensor-still-referenced"),
    *("torch-nondeterministic", "torch-opinfo-dtypes", "xpu-free-memory-query"),
}
ONLY_WITH_A_GPU = {
    *("ipc-handle", "ocloc-unknown-device", "onednn-engine", "sycl-backends-mismatch"),
    *("sycl-kernel-requirement", "triton-driver-call", "vllm-device-architecture"),
    *("vllm-kernel-not-compiled", "cuda-api-missing", "cuda-no-device", "device-selector-invalid"),
    *("fp64-unsupported", "no-device", "triton-launcher-mismatch", "triton-several-drivers"),
    *("xpu-aspect-missing", "xpu-free-memory-query", "xpu-kernel-incompatible"),
}


def find_steps(rule, context, words):
    return [
        step.text for step in rule.steps if step.is_for(context) and re.search(words, step.text)
    ]


def detect_example_contexts(rule):
    texts = [f"{example.message}\n{example.output}" for example in rule.examples]
    return [detect_context(Suite("", project=""), text) for text in texts]


def find_misfits(pack, need, words, exempt):
    """Return the steps with these words that an example which does not show the need gets."""
    misfits = {}
    for rule in pack:
        for context in detect_example_contexts(rule):
            steps = find_steps(rule, context, words)
            if steps and need not in context.uses and rule.id not in exempt:
                misfits[rule.id] = steps
    return misfits


@pytest.mark.parametrize("kernel", ["triton", "other"])
def test_no_step_needs_linux_on_windows(pack, kernel):
    misfits = {}
    for rule in pack:
        for example in detect_example_contexts(rule):
            context = FailureContext(os="windows", kernel=kernel, text=example.text)
            steps = find_steps(rule, context, LINUX)
            if steps and rule.id not in ONLY_ON_LINUX:
                misfits[rule.id] = steps
    assert misfits == {}


def test_no_step_needs_pytorch_without_a_sign_of_it(pack):
    assert find_misfits(pack, "pytorch", PYTORCH, ONLY_WITH_PYTORCH) == {}


def test_no_step_needs_a_gpu_without_a_sign_of_one(pack):
    assert find_misfits(pack, "gpu", GPU, ONLY_WITH_A_GPU) == {}


def test_no_step_asks_for_the_log_that_was_given(pack):
    context = FailureContext(given=frozenset({"log", "root"}))
    assert [rule.id for rule in pack if find_steps(rule, context, "console log|--root")] == []


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("can't allocate 5368709120 Bytes of memory on device SYCL0", "RELAXED_ALLOCATION"),
        ("can't allocate 2303168640 Bytes of memory on device SYCL0", "idle card"),
        ("XPU out of memory. Tried to allocate 2.00 MiB, of which 11.33 GiB is free", "one card"),
        ("GGML_ASSERT: ggml-sycl.cpp:18283: main_gpu_id<g_all_sycl_device_count", "sycl-ls"),
        ("subprocess.TimeoutExpired: Command 'a' timed out after 6 seconds", "own subprocess"),
        ("WARNING: Small BAR detected for device 0000:03:00.0\nBus error", "Resizable BAR"),
        ("RuntimeError: UR_RESULT_ERROR_DEVICE_LOST", "Engine reset"),
        ("RuntimeError: world_size (8) is not equal to tensor_model_parallel_size (1)", "launcher"),
        ("ValueError: The count must be positive, got 0", "empty input"),
        ("ValueError: The count must be less than 64, got 70", "its bound"),
        ("RuntimeError: MPS backend out of memory (MPS allocated: 0 bytes)", "Apple"),
        ("Error: the runner process has terminated: exit status 127", "not found"),
        ("Command '['tool']' returned non-zero exit status 126.", "cannot be executed"),
        ("RuntimeError: DataLoader worker (pid(s) 12) exited unexpectedly", "/dev/shm"),
        ("OSError: libmkl_intel_lp64.so.2: cannot open shared object file", "setvars"),
        ("RuntimeError: PyTorch is not linked with support for xpu devices", "Before 2.5"),
    ],
)
def test_the_first_step_fits_the_wording(pack, text, first):
    assert first in explain_error(pack, text).causes[0].description.next[0]


@pytest.mark.parametrize(
    "text",
    [
        "RuntimeError: Triton Error [HIP]:  Code: 1, Messsage: invalid argument",
        "RuntimeError: HIP error: an illegal memory access was encountered",
        "RuntimeError: HIP error: device-side assert triggered",
        "RuntimeError: HIP error: invalid device ordinal",
        "RuntimeError: HIP error: out of memory",
        "RuntimeError: HIP error: invalid configuration argument",
        "RuntimeError: HIP error: no kernel image is available for execution on the device",
        "RuntimeError: CUDA error: HIPBLAS_STATUS_INTERNAL_ERROR when calling hipblasSgemm",
        "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 8.00 GiB",
        "Memory access fault by GPU node-1 (Agent handle: 0x1992010) on address 0x54fc00000.",
        "HW Exception by GPU node-1 (Agent handle: 0x1992010) reason :GPU Hang",
    ],
)
def test_an_error_of_rocm_gets_no_advice_for_another_gpu(pack, text):
    context = detect_context(Suite("", "pvc"), text, nearby="RuntimeError: UR error on xpu:0")
    rule = pack.diagnose(text).rule
    assert find_steps(rule, context, f"{GPU}|Intel|i915|compute-sanitizer") == []


def test_rocm_in_the_source_of_a_test_is_no_sign_of_it():
    text = 'if is_hip():\n    pytest.skip("not on HIP or ROCm")\nRuntimeError: failed'
    assert detect_context(Suite("", project=""), text, nearby="xpu:0").backend == "xpu"


@pytest.mark.parametrize(("holder", "first"), [("list", "another type"), ("Server", "Search")])
def test_the_source_of_a_builtin_is_not_searched(pack, holder, first):
    text = f"AttributeError: '{holder}' object has no attribute 'stop'"
    (step,) = explain_error(pack, text).causes[0].description.next
    assert first in step
