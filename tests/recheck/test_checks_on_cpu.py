"""The probes on Intel's OpenCL and SYCL runtimes for CPUs, and on PyTorch's CPU build."""

import pytest

from tests.recheck.helpers import A770_LOG, failing_with, probe, rechecks

pytestmark = pytest.mark.driver

GRAPH = (
    "RuntimeError: The sycl_ext_oneapi_work_group_scratch_memory feature is not yet available "
    "for use with the SYCL Graph extension."
)
EXTENSION = "InvalidModule: Invalid SPIR-V module: input SPIR-V module uses unknown extension '{}'"


def on_cpu(python):
    return "--on", "cpu", "--python", python


@pytest.mark.parametrize(
    ("runtime", "outcome"), [("old_runtime", "confirmed"), ("new_runtime", "refuted")]
)
def test_both_runtime_gaps_from_their_messages(request, tmp_path, no_gpu, runtime, outcome):
    report = failing_with(tmp_path, GRAPH, EXTENSION.format("SPV_INTEL_predicated_io"))
    python = request.getfixturevalue(runtime)
    results = rechecks(report, "--device", "Arc B580", "--python", python, env=no_gpu)
    assert all(r["facts"]["stands_in_for"] == "xpu" and "used cpu" in r["detail"] for r in results)
    outcomes = {r["probe"]: r["outcome"] for r in results}
    assert outcomes == {"graph-scratch": outcome, "spirv-extension": outcome}
    assert all(r["group"] and r["same_device"] is False for r in results)


def test_the_exit_over_an_unknown_extension_is_kept(old_runtime):
    result = probe("spirv-extension", *on_cpu(old_runtime))
    assert "exited with status 10" in result["detail"]
    assert EXTENSION.format("SPV_INTEL_predicated_io") in result["stderr"]


def test_a_known_extension_whose_instructions_did_not_run_says_so(new_runtime):
    assert "instructions did not run" in probe("spirv-extension", *on_cpu(new_runtime))["detail"]


def test_an_extension_that_the_device_has_is_really_used(new_runtime):
    fact = "extension=SPV_KHR_untyped_pointers"
    result = probe("spirv-extension", "--fact", fact, *on_cpu(new_runtime))
    assert (result["outcome"], result["execution"]) == ("refuted", "ran")
    assert "that uses" in result["detail"]


@pytest.mark.parametrize(("limit", "outcome"), [("64KB", "confirmed"), ("128KB", "refuted")])
def test_a770_overrun_where_kernels_really_run(new_runtime, limit, outcome):
    env = {"CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE": limit}
    result = probe("shared-memory", A770_LOG, *on_cpu(new_runtime), env=env)
    assert (result["outcome"], result["execution"]) == (outcome, "ran")


def test_a_working_device_passes_the_preflight(new_runtime):
    asked = ("--probe", "device", "--probe", "fp64", "--probe", "shared-memory")
    results = rechecks(*asked, *on_cpu(new_runtime))
    assert [(r["outcome"], r["execution"]) for r in results] == [("refuted", "ran")] * 3


@pytest.mark.parametrize(
    ("message", "name", "outcome"),
    [
        ("Required aspect fp64 is not supported on the device", "fp64", "refuted"),
        ("Kernel is incompatible with all devices in devs", "fp64", "inconclusive"),
        ("Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)", "device", "refuted"),
        ("Torch not compiled with XPU enabled", "device", "inconclusive"),
    ],
)
def test_a_pass_refutes_only_what_it_tried(new_runtime, tmp_path, message, name, outcome):
    result = probe(name, failing_with(tmp_path, f"RuntimeError: {message}"), *on_cpu(new_runtime))
    assert (result["outcome"], result["execution"], bool(result["group"])) == (outcome, "ran", True)


def test_graph_scratch_says_which_compiler_to_install(old_runtime, tmp_path):
    result = probe("graph-scratch", *on_cpu(old_runtime), env={"PATH": str(tmp_path), "CXX": ""})
    assert result["outcome"] == "unavailable"
    assert "g++" in result["advice"]


def test_pytorch_has_no_symmetric_memory_for_cpus(cpu_torch):
    result = probe("symmetric-memory", *on_cpu(cpu_torch))
    assert result["outcome"] == "confirmed"
    assert "SymmetricMemory does not support device type cpu" in result["detail"]


@pytest.mark.parametrize("stages", [0, 2])
def test_the_dot_kernel_is_right_but_the_interpreter_refutes_nothing(cpu_torch, stages):
    facts = ("--fact", "m=16", "--fact", "n=64", "--fact", "k=32", "--fact", f"stages={stages}")
    result = probe("dot", *facts, *on_cpu(cpu_torch))
    assert result["outcome"] == "inconclusive"
    assert result["detail"].startswith("tl.dot at 16x64x32 float16")
    assert "ran and gave the right result" in result["detail"]
    assert result["device"] == "CPU (Triton's interpreter)"
