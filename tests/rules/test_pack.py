"""The built-in rules, taken together."""

import pytest

from tests.support import REPO, xputriage
from xputriage.outputs.rules import format_rule_reference
from xputriage.rules import load_rules
from xputriage.rules.authoring import select_rules

CRASHED = "worker 'gw2' crashed while running a test"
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
    assert (done.returncode, done.stdout.strip().endswith(": 0 problems.")) == (0, True), (
        done.stdout
    )


def test_every_rule_explains_and_advises(pack):
    assert [rule.id for rule in pack if not (rule.why and rule.next and rule.owner)] == []


def test_the_quick_reader_agrees_with_the_strict_one(pack):
    expected = [{**vars(rule), "examples": (), "counterexamples": ()} for rule in pack]
    assert [vars(rule) for rule in load_rules()] == expected


def test_the_reference_is_current(pack):
    written = (REPO / "docs" / "rules.md").read_text("utf-8")
    current = written == format_rule_reference(select_rules(pack, (), None)) + "\n"
    assert current, "Run: xputriage rules list --format markdown > docs/rules.md"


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
    found = pack.diagnose(raised, printed)
    assert (found.category, found.rule.probe) == (category, probe)
    assert facts.items() <= found.facts.items()


def test_an_invalid_value_alone_is_not_the_page_size(pack):
    found = pack.diagnose("RuntimeError: Native API returns: 4 (UR_RESULT_ERROR_INVALID_VALUE)")
    assert (found.rule.id, found.rule.probe) == ("status-error", None)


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
def test_nothing_is_claimed_without_evidence(pack, raised, printed):
    assert pack.diagnose(raised, printed) is None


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
    found = pack.diagnose(wording.format(absolute, relative))
    assert (found.rule.id, found.category) == (rule, "accuracy")
    assert str(found.facts["abs_diff"]) == absolute
    assert (found.facts["mismatched"], found.facts["atol"], found.facts["rtol"]) == (3, 0.001, 0.01)


def test_a_group_keeps_its_id_whatever_the_measurements(pack):
    message = "out of resource: shared memory, Required: {}, Hardware limit: {}"
    sizes = [(98304, 65536), (73728, 65536), (196608, 131072)]
    first, second, other = (pack.diagnose(message.format(*each)).group_id for each in sizes)
    assert first == second == "triton-shared-memory-2e1535e6"
    assert other != first


@pytest.mark.parametrize("death", ["", "\nFatal Python error: Aborted"])
@pytest.mark.parametrize(
    "handled",
    [
        "ModuleNotFoundError: No module named 'scipy'",
        "ERROR:root:caught torch.OutOfMemoryError: XPU out of memory.",
        "Autotuning failed with out of resource: shared memory, Required: 9, Hardware limit: 8.",
        "XPU out of memory, retrying with a smaller batch",
    ],
)
def test_a_handled_error_does_not_explain_a_sudden_death(pack, handled, death):
    assert pack.diagnose(CRASHED, handled + death).rule.id == (
        "abort" if death else "worker-crashed"
    )


@pytest.mark.parametrize(
    ("cause", "rule"),
    [
        ("OMP: Error #15: Initializing libiomp5.so", "openmp-duplicate"),
        ("  what():  RuntimeError: Long is not supported in oneDNN", "onednn-dtype"),
        ("RuntimeError: level_zero backend failed with error: 20", "device-lost"),
    ],
)
def test_a_sudden_death_keeps_its_cause_behind_a_handled_error(pack, cause, rule):
    printed = f"torch.OutOfMemoryError: XPU out of memory.\n{cause}\nFatal Python error: Aborted"
    found = pack.diagnose(CRASHED, printed)
    assert (found.rule.id, found.evidence) == (rule, " ".join(cause.split()))


@pytest.mark.parametrize(
    "raised",
    [
        "ValueError: Unsupported data type: csv",
        "ImportError: cannot import name 'helper' from 'utils' (/repo/utils.py)",
    ],
)
def test_output_gives_an_ordinary_exception_no_context(pack, raised):
    assert pack.diagnose(raised, "Using /venv/lib/site-packages/torch") is None
