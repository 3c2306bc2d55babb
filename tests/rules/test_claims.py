"""What the built-in rules must leave alone, and what they must find under a wrapper."""

import pytest

from xputriage.rules import load_rules

ENGINE_START = "RuntimeError: Engine core initialization failed. See root cause above."
RANK_FAILED = "RuntimeError: Process 1 exited with error code 10 and exception:"


@pytest.fixture(scope="module")
def rules():
    return load_rules([])


@pytest.mark.parametrize(
    "raised",
    [
        "ValueError: Unsupported image type",
        "RuntimeError: Option --fast is not supported",
        "TypeError: '<' not supported between instances of 'NoneType' and 'int'",
        "TypeError: unsupported format string passed to Tensor.__format__",
        "NotImplementedError: Subclasses must implement run()",
        "FileNotFoundError: [Errno 2] No such file or directory: 'results.csv'",
        "ImportError: cannot import name 'helper' from 'utils' (/repo/tests/utils.py)",
        "ConnectionRefusedError: [Errno 111] Connection refused",
        "AssertionError: expected 'out of memory' in the log",
        "AssertionError: Please install the hook first",
        "AssertionError: False is not true",
        "AssertionError: 1 != 2",
        "assert 'a' == 'b'",
        "KeyError: 'name'",
        "RuntimeError: Invalid argument",
        "ValueError: The name must be unique",
        "AssertionError: the tensor must not be None",
        "AssertionError: the child should have died with SIGSEGV",
        "AssertionError: expected exit code -11, got 0",
        "AssertionError: SIGKILL was not sent",
        "RuntimeError: The device index is out of range. It must be in [0, 1), but got -1.",
    ],
)
def test_an_ordinary_error_stays_unclaimed(rules, raised):
    assert rules.diagnose(raised) is None


@pytest.mark.parametrize(
    ("raised", "rule"),
    [
        ("AttributeError: 'NoneType' object has no attribute 'is_cuda'", "value-is-none"),
        ("RuntimeError: mat1 and mat2 must have the same dtype", "tensor-dtypes-conflict"),
        ('AssertionError: "a" does not match "Unsupported dtype Half"', "error-message-differs"),
        ('AssertionError: "XPU out of memory" does not match "bad shape"', "error-message-differs"),
        (
            "Regex pattern did not match.\n Regex: 'DEVICE_LOST'\n Input: 'x'",
            "error-message-differs",
        ),
        ("Failed: DID NOT RAISE <class 'triton.OutOfResources'>", "error-not-raised"),
        ("AssertionError: OutOfMemoryError not raised", "error-not-raised"),
        ("AssertionError: Expected SIGABRT but got exit code 0", "error-not-raised"),
        ("assert 'Segmentation fault' in ''", "text-not-found"),
        ("AssertionError: 'device-side assert triggered' not found in ''", "text-not-found"),
        (
            "AssertionError: 'DEVICE_LOST[99 chars]a' != 'DEVICE_LOST[99 chars]b'",
            "recorded-text-differs",
        ),
        ("a.mlir:3:9: error: CHECK-NEXT: is not on the line after the match", "filecheck-failed"),
        ("AssertionError: Expected SIGABRT but got SIGSEGV", "segmentation-fault"),
        ("AssertionError: Expected exit code 0 but got -11", "child-process-died"),
        (
            "t: /w/llvm/llvm/sycl/test-e2e/a.cpp:3: void f(): Assertion `x' failed.",
            "native-assertion",
        ),
        ("t: /w/mlir/mine/a.cpp:3: void f(): Assertion `x' failed.", "native-assertion"),
        ("Assertion failed: x, file C:\\llvm\\mine\\a.cpp, line 3", "native-assertion"),
        ("t: /w/llvm/lib/IR/Value.cpp:3: void f(): Assertion `x' failed.", "triton-assertion"),
    ],
)
def test_a_rule_claims_only_what_happened(rules, raised, rule):
    assert rules.diagnose(raised).rule.id == rule


@pytest.mark.parametrize(
    "raised",
    [
        "AssertionError: False is not true",
        "assert 1 == 0",
        "AssertionError: 0 not greater than 0",
        "AssertionError: Scalars are not equal!\n\nExpected 0 but got 1.",
    ],
)
@pytest.mark.parametrize(
    ("printed", "rule"),
    [
        ("Segmentation fault from GPU at 0xff00, ctx_id: 1, aborting.", "gpu-page-fault"),
        ("Fatal Python error: Segmentation fault", "segmentation-fault"),
        (
            "OMP: Error #15: Initializing libiomp5.so\nFatal Python error: Aborted",
            "openmp-duplicate",
        ),
        ("ModuleNotFoundError: No module named 'a'\nFatal Python error: Aborted", "abort"),
        ("installing a segfault handler", None),
        ("torch.OutOfMemoryError: XPU out of memory.", None),
    ],
)
def test_a_fatal_line_outranks_a_plain_assertion(rules, raised, printed, rule):
    found = rules.diagnose(raised, printed)
    assert found.rule.id == rule if rule else found == rules.diagnose(raised)


@pytest.mark.parametrize("raised", ["KeyError: 1", "AssertionError: Tensor-likes are not close!"])
def test_a_fatal_line_does_not_outrank_an_error_that_says_more(rules, raised):
    assert rules.diagnose(raised, "Fatal Python error: Aborted") == rules.diagnose(raised)


@pytest.mark.parametrize(
    ("template", "same", "other"),
    [
        ("AttributeError: 'Tensor' object has no attribute '{}'", ("a", "a"), "b"),
        ("RuntimeError: {} is not available", ("NIXL", "NIXL"), "Ray"),
        ("RuntimeError: {}D tensor", ("w must be a 2", "w must be a 3"), "x must be a 2"),
        ("ImportError: cannot import name '{}' from 'test_nn'", ("A", "A"), "B"),
        (
            "TypeError: {}",
            [f"f() takes 1 positional argument but {n} were" for n in "23"],
            "g() takes no arguments",
        ),
        (
            "RuntimeError: {}",
            [f"shape '[{n}]' is invalid for input of size 7" for n in "23"],
            "Dimension out of range",
        ),
    ],
)
def test_names_split_an_ordinary_failure_and_values_do_not(rules, template, same, other):
    one, two, three = (rules.diagnose(template.format(each)).group_id for each in (*same, other))
    assert one == two != three


@pytest.mark.parametrize(
    "line",
    [
        "INFO If you are running out of memory, consider decreasing gpu_memory_utilization.",
        "INFO CUDA is not available, using XPU.",
        "INFO XPU graph is not supported here, running eagerly.",
        "INFO For faster downloads, pip install hf_transfer.",
        "WARNING Failed to import from vllm._C with ModuleNotFoundError: No module named 'vllm._C'",
        "|CCL_WARN| pidfd is not supported, fallbacks to drmfd exchange mode",
    ],
)
def test_a_routine_log_line_is_no_cause(rules, line):
    printed = f"INFO Starting the engine.\n{line}\n"
    assert rules.diagnose(ENGINE_START, printed).rule.id == "vllm-engine-start"


@pytest.mark.parametrize("wrapper", [ENGINE_START, RANK_FAILED])
@pytest.mark.parametrize(
    ("cause", "rule"),
    [
        ("torch.OutOfMemoryError: XPU out of memory.", "torch-out-of-memory"),
        ("AssertionError: Torch not compiled with CUDA enabled", "cuda-not-built"),
        ("RuntimeError: No XPU devices are available.", "no-device"),
        ("ModuleNotFoundError: No module named 'einops'", "module-missing"),
        (
            "RuntimeError: SymmetricMemory does not support device type xpu",
            "symmetric-memory-unsupported",
        ),
    ],
)
def test_a_child_process_error_beats_its_wrapper(rules, wrapper, cause, rule):
    printed = f"INFO Starting.\n(Worker pid=41) ERROR 03-22 22:03:08 [core.py:1108] {cause}\n"
    diagnosis = rules.diagnose(wrapper, printed)
    assert diagnosis.rule.id == rule
    assert cause in diagnosis.evidence


def test_each_missing_operator_is_a_group_of_its_own(rules):
    message = "NotImplementedError: The operator '{}' is not currently implemented for the XPU"
    names = ["aten::cholesky.out", "aten::mm.dtype", "aten::cholesky.out"]
    first, second, again = (rules.diagnose(message.format(name)).group_id for name in names)
    assert first == again != second
