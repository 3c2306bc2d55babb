"""The Level Zero probes, on Intel's real driver with a simulated GPU."""

import pytest

from tests.recheck.helpers import A770_LOG, OVERRUN, failing_with, probe, recheck_json, rechecks
from tests.support import junit, write, xputriage

pytestmark = pytest.mark.driver

INCOMPATIBLE = "Kernel is incompatible with all devices in devs"


def test_a770_overrun_is_confirmed_on_an_a770(a770):
    report = recheck_json(A770_LOG, "--device", "Arc A770", env=a770)
    (result,) = [r for r in report["rechecks"] if r["probe"] == "shared-memory"]
    (group,) = [g for g in report["groups"] if g["id"] == result["group"]]
    assert len(group["failures"]) == 16
    assert (result["outcome"], result["execution"]) == ("confirmed", "built")
    assert result["same_device"] is True
    assert result["device"].endswith("(simulated)")
    assert (result["facts"]["required"], result["facts"]["device_limit"]) == (98304, 65536)
    assert "ZE_RESULT_ERROR_MODULE_BUILD_FAILURE" in result["detail"]


def test_a770_overrun_is_neither_confirmed_nor_refuted_on_a_pvc_that_runs_nothing(pvc):
    result = probe("shared-memory", A770_LOG, env=pvc)
    assert (result["outcome"], result["execution"]) == ("inconclusive", "built")
    assert result["same_device"] is False
    assert result["detail"].endswith("This device's limit is 131,072.")


def test_a_run_that_names_no_device_is_told_how_to(a770):
    assert "--device NAME" in xputriage("recheck", A770_LOG, env=a770).stderr


def test_a770_overrun_is_unavailable_with_no_device(level_zero, no_gpu):
    result = probe("shared-memory", A770_LOG, env=no_gpu)
    assert (result["outcome"], result["execution"], result["device"]) == (
        "unavailable",
        "nothing",
        "",
    )
    assert result["detail"] == "Level Zero finds no GPU."
    assert "intel-opencl-icd" in result["advice"]


@pytest.mark.parametrize(("required", "outcome"), [(65536, "inconclusive"), (65537, "confirmed")])
def test_the_kernel_has_exactly_the_bytes_asked_for(a770, required, outcome):
    assert probe("shared-memory", "--fact", f"required={required}", env=a770)["outcome"] == outcome


def test_the_greatest_need_of_a_group_is_tried(a770, tmp_path):
    report = failing_with(tmp_path, *map(OVERRUN.format, (70000, 200000, 98304)))
    assert probe("shared-memory", report, env=a770)["facts"]["required"] == 200000


def test_every_simulated_gpu_is_listed_and_none_is_healthy(a770):
    results = rechecks(env={**a770, "CreateMultipleRootDevices": "2"})
    assert [r["detail"].split()[0] for r in results] == ["xpu:0", "xpu:1"]
    for result in results:
        assert (result["outcome"], result["execution"]) == ("confirmed", "built")
        assert result["facts"]["fp64"] == "no"
        assert result["facts"]["driver"].startswith("1.")


def test_a_card_that_is_not_there_is_unavailable(a770):
    result = probe("device", "--on", "xpu:3", env=a770)
    assert result["outcome"] == "unavailable"
    assert "the last GPU is xpu:0" in result["detail"]


def test_fp64_is_missing_on_an_a770_only(a770, pvc):
    result = probe("fp64", env=a770)
    assert result["outcome"] == "confirmed"
    assert "Double type is not supported" in result["detail"]
    assert probe("fp64", env=pvc)["outcome"] == "inconclusive"


@pytest.mark.parametrize(
    ("message", "tests", "outcome"),
    [
        ("Required aspect fp64 is not supported on the device", ["sum_float32"], "confirmed"),
        (INCOMPATIBLE, ["sum_float64", "sum_complex128"], "confirmed"),
        (INCOMPATIBLE, ["sum_float64", "double_backward"], "inconclusive"),
        ("oneapi::mkl::unsupported_device", ["fft_float16"], "inconclusive"),
    ],
)
def test_missing_fp64_confirms_only_failures_tied_to_it(a770, tmp_path, message, tests, outcome):
    cases = {f"test_{name}": f"RuntimeError: {message}" for name in tests}
    report = write(tmp_path / "report.xml", junit(cases))
    assert probe("fp64", report, "--group", "unsupported", env=a770)["outcome"] == outcome


def test_a_driver_that_ignores_extension_names_is_tried_with_an_instruction(a770):
    result = probe("spirv-extension", env=a770)
    assert result["outcome"] == "confirmed"
    assert "opcode: 6259" in result["detail"]


def test_accepting_any_extension_name_refutes_nothing(faulty):
    result = probe("spirv-extension", "--fact", "extension=SPV_INTEL_new", env=faulty("none"))
    assert result["outcome"] == "inconclusive"
    assert "also accepts a made-up extension" in result["detail"]


def test_page_sizes_are_reported_where_physical_memory_is_unsupported(a770):
    result = probe("virtual-memory", "--fact", f"size={2**21}", env=a770)
    assert (result["outcome"], result["execution"]) == ("inconclusive", "queried")
    assert (result["facts"]["page_size_for_1_byte"], result["facts"]["page_size"]) == (2**16, 2**21)


@pytest.mark.parametrize(("size", "outcome"), [(1007177, "refuted"), (191439360, "inconclusive")])
def test_misaligned_physical_memory_alone_blames_no_driver(faulty, size, outcome):
    result = probe("virtual-memory", "--fact", f"size={size}", env=faulty("none"))
    assert result["outcome"] == outcome


def test_the_runtime_decides_about_misaligned_memory(faulty, old_runtime, new_runtime, tmp_path):
    for python in (old_runtime, new_runtime):
        result = probe("virtual-memory", "--python", python, env=faulty("none"))
        assert result["outcome"] == "refuted"
    write(tmp_path / "lib" / "libur_loader.so.0", "")
    before_the_fix = "UR_APICALL urVirtualMemGranularityGetInfo(\n ur_device_handle_t hDevice);"
    write(tmp_path / "include" / "ur_api.h", before_the_fix)
    result = probe("virtual-memory", env={**faulty("none"), "CMPLR_ROOT": str(tmp_path)})
    assert result["outcome"] == "confirmed"


@pytest.mark.parametrize(("fault", "fix"), [("permissions", "render"), ("version", "Update")])
def test_a_fault_of_the_setup_is_no_broken_card(faulty, fault, fix):
    result = probe("device", "--on", "xpu", env=faulty(fault))
    assert result["outcome"] == "unavailable"
    assert fix in result["advice"]


@pytest.mark.parametrize("wrapped", ["0", "1"])
def test_a_later_driver_states_its_own_version(faulty, wrapped):
    result = probe("device", env={**faulty("none"), "ZE_ENABLE_LOADER_INTERCEPT": wrapped})
    assert result["facts"]["driver"] == "1.14.36300+8"


def test_the_selector_hides_cards_as_it_does_from_pytorch(a770):
    hidden = probe("device", "--on", "xpu", env={**a770, "ONEAPI_DEVICE_SELECTOR": "level_zero:1"})
    assert (hidden["outcome"], "hides" in hidden["detail"]) == ("unavailable", True)
    seen = probe("device", env={**a770, "ONEAPI_DEVICE_SELECTOR": "level_zero:0"})
    assert seen["facts"]["device_id"] == "0x56a0"


def test_ipc_is_reported_even_without_pytorch_for_xpu(a770, cpu_torch):
    result = probe("symmetric-memory", "--python", cpu_torch, env=a770)
    assert result["outcome"] == "unavailable"
    assert "has no device xpu:0" in result["detail"]
    assert result["facts"]["ipc"] == "yes"


def test_a_value_read_back_makes_a_device_healthy(faulty):
    result = probe("device", env=faulty("none"))
    assert (result["outcome"], result["execution"]) == ("refuted", "ran")


@pytest.mark.parametrize(
    ("fault", "phrase"),
    [
        ("segfault", "killed by SIGSEGV"),
        ("abort", "killed by SIGABRT"),
        ("exit", "exited with status 0"),
        ("lost", "ZE_RESULT_ERROR_DEVICE_LOST"),
        ("wrong", "a wrong result"),
    ],
)
def test_a_broken_driver_is_a_result_with_its_stderr(faulty, fault, phrase):
    result = probe("device", env=faulty(fault))
    assert result["outcome"] == "confirmed"
    assert phrase in result["detail"]
    assert "crash output of the driver" in result["stderr"]


def test_a_hang_is_a_result(faulty):
    result = probe("device", "--timeout", "2", env=faulty("hang"))
    assert result["outcome"] != "refuted"
    assert "time limit of 2 s" in result["detail"]


def test_a_failed_control_confirms_nothing(faulty):
    names = ("shared-memory", "fp64", "spirv-extension")
    asked = [word for name in names for word in ("--probe", name)]
    results = rechecks(*asked, "--fact", "required=999999", env=faulty("lost"))
    assert [(r["probe"], r["outcome"]) for r in results] == [(n, "inconclusive") for n in names]
    assert all(r["detail"].startswith("The control") for r in results)


def test_a_refuted_cause_still_fails_the_gate(faulty, tmp_path):
    report = failing_with(tmp_path, OVERRUN.format(98304))
    saved = tmp_path / "saved.json"
    done = xputriage("recheck", report, "--gate", "-o", saved, env=faulty("none"))
    assert "refuted" in done.stdout
    assert done.returncode == 1
    assert xputriage("triage", saved, "--gate").returncode == 1


@pytest.mark.parametrize(("fault", "status"), [("none", 0), ("lost", 1)])
def test_preflight_gate(faulty, fault, status):
    assert xputriage("recheck", "--gate", env=faulty(fault)).returncode == status


def test_a_saved_report_collects_results_from_several_devices(a770, pvc, no_gpu, tmp_path):
    source = failing_with(tmp_path, OVERRUN.format(98304))
    for step, env in enumerate((no_gpu, a770, pvc, a770)):
        saved = tmp_path / f"{step}.json"
        results = rechecks(source, "-o", saved, env=env)
        source = saved
    assert [r["outcome"] for r in results] == ["confirmed", "inconclusive"]
