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
        "AttributeError: 'NoneType' object has no attribute 'is_cuda'",
        "AssertionError: expected 'out of memory' in the log",
        "AssertionError: Please install the hook first",
        "RuntimeError: mat1 and mat2 must have the same dtype, but got Half and Float",
        'AssertionError: "expected a tensor" does not match "Unsupported dtype Half"',
    ],
)
def test_an_ordinary_error_stays_unclaimed(rules, raised):
    assert rules.diagnose(raised) is None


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
