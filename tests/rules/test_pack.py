"""The built-in rules, taken together: what they match, and what they must leave alone."""

import pytest

from tests.support import REPO, xputriage
from xputriage.outputs.rules import format_rule_reference
from xputriage.rules.authoring import select_rules

CRASHED = "worker 'gw2' crashed while running a test"
ENGINE_START = "RuntimeError: Engine core initialization failed. See root cause above."
RANK_FAILED = "RuntimeError: Process 1 exited with error code 10 and exception:"
BUILD_FAILURE = "RuntimeError: Triton Error [ZE]: 0x70000004"
SCRATCH = (
    "error: total scratch space exceeds HW supported limit for kernel mm: 338752 bytes "
    "(max permitted PTSS 262144 bytes)"
)
PAGE_FAULT = (
    "Segmentation fault from GPU at 0xff0000000360, ctx_id: 1 (CCS) type: 0 (NotPresent), "
    "level: 1 (PDE), access: 1 (Write), banned: 1, aborting.\nAbort was called at 288 line in "
    "file:\n./shared/source/os_interface/linux/drm_neo.cpp\nFatal Python error: Aborted"
)
WARNINGS = """\
[WARNING] Failed to create Level Zero tracer: 2013265921
2024:09:13-11:21:50:(31157) |CCL_WARN| could not get local_idx/count from environment variables
__init__.py:61: UserWarning: XPU device count is zero!
WARNING 11-07 06:28:48 Failed to import from vllm._C with ModuleNotFoundError("No module named 'x'")
Warning: zesInit failed with code 2013265921. Sysman free-memory query may be unavailable.
warning: kernel mm compiled SIMD16 allocated 128 regs and spilled around 210
E0422 01:11:38 cuda_env.py:22] Error getting cuda arch: Torch not compiled with CUDA enabled
"""


@pytest.mark.slow
def test_every_rule_wins_its_examples():
    done = xputriage("rules", "check")
    assert done.returncode == 0, done.stdout


def test_every_rule_explains_and_has_an_owner(pack):
    assert [rule.id for rule in pack if not (rule.why and rule.owner)] == []


def test_the_reference_is_current(pack):
    written = (REPO / "docs/reference/rules.md").read_text("utf-8")
    current = written == format_rule_reference(select_rules(pack, (), None)) + "\n"
    assert current, "Run: xputriage rules list --format markdown > docs/reference/rules.md"


@pytest.mark.parametrize(
    ("raised", "printed", "category", "probe", "facts"),
    [
        ("RuntimeError: Triton Error [ZE]: 0x78000011", "", "kernel-build", "dot", {}),
        (
            "out of resource: shared memory, Required: 98304, Hardware limit: 65536",
            "",
            "resource-limit",
            "shared-memory",
            {"required": 98304, "limit": 65536},
        ),
        (
            "RuntimeError: The sycl_ext_oneapi_work_group_scratch_memory feature is not yet "
            "available for use with the SYCL Graph extension.",
            "",
            "unsupported",
            "graph-scratch",
            {},
        ),
        (
            CRASHED,
            "InvalidModule: Invalid SPIR-V module: input SPIR-V module uses unknown extension "
            "'SPV_INTEL_predicated_io'",
            "kernel-build",
            "spirv-extension",
            {"extension": "SPV_INTEL_predicated_io"},
        ),
        (
            "RuntimeError: UR backend failed. UR backend returns:4 (UR_RESULT_ERROR_INVALID_VALUE)",
            "zePhysicalMemCreate(size=191439360) -> ZE_RESULT_ERROR_UNSUPPORTED_SIZE",
            "runtime",
            "virtual-memory",
            {"size": 191439360},
        ),
        (
            "RuntimeError: SymmetricMemory does not support device type xpu",
            "",
            "unsupported",
            "symmetric-memory",
            {},
        ),
    ],
)
def test_known_incidents_have_facts_and_a_probe(pack, raised, printed, category, probe, facts):
    match = pack.diagnose(raised, printed)
    assert (match.category, match.rule.probe) == (category, probe)
    assert facts.items() <= match.facts.items()


def test_an_invalid_value_alone_is_not_the_page_size(pack):
    match = pack.diagnose("RuntimeError: Native API returns: 4 (UR_RESULT_ERROR_INVALID_VALUE)")
    assert (match.rule.id, match.rule.probe) == ("status-error", None)


@pytest.mark.parametrize(
    ("raised", "printed", "rule"),
    [
        (BUILD_FAILURE, f"L0 build module failed. Log:\n{SCRATCH}", "scratch-space-exceeded"),
        (
            BUILD_FAILURE,
            "ImportError: libfoo.so: cannot open shared object",
            "module-build-failure",
        ),
        (CRASHED, PAGE_FAULT, "gpu-page-fault"),
        (CRASHED, "Fatal Python error: Segmentation fault", "segmentation-fault"),
        (CRASHED, "AssertionError: Tensor-likes are not close!", "worker-crashed"),
        (CRASHED, WARNINGS, "worker-crashed"),
        (CRASHED, "test_a.py::test_b[ZE_RESULT_ERROR_DEVICE_LOST] PASSED", "worker-crashed"),
        ("Failed: Timeout >600.0s", SCRATCH, "test-timeout"),
    ],
)
def test_output_refines_a_wrapper_only_with_a_cause(pack, raised, printed, rule):
    assert pack.diagnose(raised, printed).rule.id == rule


@pytest.mark.parametrize(
    ("raised", "printed"),
    [
        ("AssertionError: ", ""),
        ("assert 1 == 2", SCRATCH),
        ("OSError: [Errno 22] Invalid argument", SCRATCH),
        ("", WARNINGS),
        (f"AssertionError: the child printed\n{WARNINGS}", ""),
        ("assert 0 == -<Signals.SIGABRT: 6>", ""),
        ("AssertionError: 2013265937 != 3", ""),
        ("ValueError: expected 139 rows, got -11", ""),
    ],
)
def test_no_rule_matches_without_evidence(pack, raised, printed):
    match = pack.diagnose(raised, printed)
    assert match is None or match.rule.general


def test_the_actual_side_of_an_expectation_counts(pack):
    raised = 'AssertionError: "bad shape" does not match "UR_RESULT_ERROR_DEVICE_LOST"'
    assert pack.diagnose(raised).category == "device-lost"


@pytest.mark.parametrize(
    ("raised", "breaks"),
    [
        ("RuntimeError: level_zero backend failed with error: 20", True),
        ("torch.AcceleratorError: CUDA error: an illegal memory access was encountered", True),
        ("RuntimeError: CUDA error: device-side assert triggered", True),
        (PAGE_FAULT, False),
        (BUILD_FAILURE, False),
    ],
)
def test_which_errors_break_a_process_that_lives_on(pack, raised, breaks):
    assert pack.diagnose(raised).rule.breaks_process is breaks


@pytest.mark.parametrize(
    ("absolute", "relative", "rule"),
    [
        ("0.002", "40.0", "accuracy-marginal"),
        ("512.0", "0.02", "accuracy-marginal"),
        ("0.2", "0.3", "accuracy-mismatch"),
        ("38.1", "inf", "accuracy-gross"),
        ("6.4e+23", "2.5e+21", "accuracy-gross"),
        ("nan", "nan", "accuracy-non-finite"),
        ("inf", "inf", "accuracy-non-finite"),
    ],
)
@pytest.mark.parametrize(
    "wording",
    [
        "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 3 / 64 (4.7%)\n"
        "Greatest absolute difference: {} at index (1, 2) (up to 0.001 allowed)\n"
        "Greatest relative difference: {} at index (0, 2) (up to 0.01 allowed)",
        "AssertionError: \nNot equal to tolerance rtol=0.01, atol=0.001\n\n"
        "Mismatched elements: 3 / 64 (4.69%)\nMax absolute difference among violations: {}\n"
        "Max relative difference among violations: {}\n ACTUAL: array([1., 2.])",
    ],
    ids=["torch", "numpy"],
)
def test_accuracy_is_told_apart_by_magnitude(pack, wording, absolute, relative, rule):
    match = pack.diagnose(wording.format(absolute, relative))
    assert (match.rule.id, match.category) == (rule, "accuracy")
    assert str(match.facts["abs_diff"]) == absolute
    assert (match.facts["mismatched"], match.facts["atol"], match.facts["rtol"]) == (3, 0.001, 0.01)


def test_a_group_keeps_its_id_whatever_the_measurements(pack):
    message = "out of resource: shared memory, Required: {}, Hardware limit: {}"
    sizes = [(98304, 65536), (73728, 65536), (196608, 131072)]
    first, second, other = (pack.diagnose(message.format(*size)).group_id for size in sizes)
    assert first == second == "triton-shared-memory-2e1535e6"
    assert other != first


@pytest.mark.parametrize(
    ("crash_output", "rule"), [("", "worker-crashed"), ("\nFatal Python error: Aborted", "abort")]
)
@pytest.mark.parametrize(
    "handled",
    [
        "ModuleNotFoundError: No module named 'scipy'",
        "ERROR:root:caught torch.OutOfMemoryError: XPU out of memory.",
        "Autotuning failed with out of resource: shared memory, Required: 9, Hardware limit: 8.",
        "XPU out of memory, retrying with a smaller batch",
    ],
)
def test_a_handled_error_does_not_explain_a_sudden_crash(pack, handled, crash_output, rule):
    assert pack.diagnose(CRASHED, handled + crash_output).rule.id == rule


@pytest.mark.parametrize(
    ("cause", "rule"),
    [
        ("OMP: Error #15: Initializing libiomp5.so", "openmp-duplicate"),
        ("  what():  RuntimeError: Long is not supported in oneDNN", "onednn-dtype"),
        ("RuntimeError: level_zero backend failed with error: 20", "device-lost"),
    ],
)
def test_a_sudden_crash_keeps_its_cause_behind_a_handled_error(pack, cause, rule):
    printed = f"torch.OutOfMemoryError: XPU out of memory.\n{cause}\nFatal Python error: Aborted"
    match = pack.diagnose(CRASHED, printed)
    assert (match.rule.id, match.evidence) == (rule, " ".join(cause.split()))


@pytest.mark.parametrize(
    "raised",
    [
        "ValueError: Unsupported data type: csv",
        "ImportError: cannot import name 'helper' from 'utils' (/repo/utils.py)",
    ],
)
def test_output_gives_an_ordinary_exception_no_context(pack, raised):
    assert pack.diagnose(raised, "Using /venv/lib/site-packages/torch") == pack.diagnose(raised)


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
def test_no_cause_is_claimed_for_an_ordinary_error(pack, raised):
    match = pack.diagnose(raised)
    assert match is None or match.category == "other"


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
def test_a_rule_matches_only_what_happened(pack, raised, rule):
    assert pack.diagnose(raised).rule.id == rule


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
def test_a_fatal_line_outranks_a_plain_assertion(pack, raised, printed, rule):
    match = pack.diagnose(raised, printed)
    if rule:
        assert match.rule.id == rule
    else:
        assert match == pack.diagnose(raised)


@pytest.mark.parametrize("raised", ["KeyError: 1", "AssertionError: Tensor-likes are not close!"])
def test_a_fatal_line_does_not_outrank_an_error_that_says_more(pack, raised):
    assert pack.diagnose(raised, "Fatal Python error: Aborted") == pack.diagnose(raised)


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
def test_names_split_an_ordinary_failure_and_values_do_not(pack, template, same, other):
    one, two, three = (pack.diagnose(template.format(name)).group_id for name in (*same, other))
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
def test_a_routine_log_line_is_no_cause(pack, line):
    printed = f"INFO Starting the engine.\n{line}\n"
    assert pack.diagnose(ENGINE_START, printed).rule.id == "vllm-engine-start"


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
def test_a_child_process_error_beats_its_wrapper(pack, wrapper, cause, rule):
    printed = f"INFO Starting.\n(Worker pid=41) ERROR 03-22 22:03:08 [core.py:1108] {cause}\n"
    diagnosis = pack.diagnose(wrapper, printed)
    assert diagnosis.rule.id == rule
    assert cause in diagnosis.evidence


def test_each_missing_operator_is_a_group_of_its_own(pack):
    message = "NotImplementedError: The operator '{}' is not currently implemented for the XPU"
    names = ["aten::cholesky.out", "aten::mm.dtype", "aten::cholesky.out"]
    first, second, again = (pack.diagnose(message.format(name)).group_id for name in names)
    assert first == again != second


@pytest.mark.parametrize(
    ("raised", "end"),
    [
        (
            "RuntimeError: Check failed:\n (a.value().numel() == 1 || b) is false:\n a is too long",
            ": a.value().numel() == 1 || b",
        ),
        ("RuntimeError: Check failed: a.size() == ns::b (1 vs. 2) : no", ": a.size() == ns::b"),
        ("ImportError: Run setup.py before the import. See the manual.", "before the import"),
        ("UserWarning: An array with ndim > 0 is deprecated. Use item.", "> 0 is deprecated"),
    ],
)
def test_a_title_does_not_end_in_mid_phrase(pack, raised, end):
    assert pack.diagnose(raised).description.title.endswith(end)
