"""With no `--on` and no Intel GPU, a device that is there stands in, where that is honest."""

import pytest

from tests.recheck.helpers import A770_LOG, failing_with, probe, rechecks
from tests.support import xputriage
from xputriage.model.causes import Group
from xputriage.model.report import Recheck
from xputriage.recheck.request import Target
from xputriage.recheck.schedule import list_stand_ins, mark_stand_in

pytestmark = pytest.mark.slow

LOST = "RuntimeError: Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)"


@pytest.fixture(autouse=True)
def without_a_gpu(no_gpu, monkeypatch):
    monkeypatch.setenv("ZE_ENABLE_ALT_DRIVERS", no_gpu["ZE_ENABLE_ALT_DRIVERS"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for name in ("OCL_ICD_FILENAMES", "CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE", "TRITON_INTERPRET"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def named_runtime(new_runtime):
    return {"OCL_ICD_FILENAMES": str(new_runtime.parent.parent / "lib" / "libintelocl.so")}


@pytest.mark.driver
def test_a_chosen_device_has_no_stand_in(new_runtime):
    result = probe("spirv-extension", "--python", new_runtime, "--on", "xpu")
    assert result["outcome"] == "unavailable"


@pytest.mark.driver
@pytest.mark.parametrize("name", ["device", "shared-memory", "fp64"])
def test_a_runtime_that_is_merely_installed_does_not_answer_for_hardware(new_runtime, name):
    assert probe(name, "--python", new_runtime)["outcome"] == "unavailable"


@pytest.mark.driver
def test_a_runtime_that_the_environment_names_does(named_runtime):
    env = {**named_runtime, "CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE": "64KB"}
    result = probe("shared-memory", A770_LOG, env=env)
    assert (result["outcome"], result["execution"]) == ("confirmed", "ran")
    assert result["detail"].startswith("The probe found no Intel GPU, so it used cpu.")


@pytest.mark.driver
def test_a_working_cpu_never_hides_a_missing_gpu(named_runtime, tmp_path):
    assert [r["outcome"] for r in rechecks(env=named_runtime)] == ["unavailable", "refuted"]
    lost = probe("device", failing_with(tmp_path, LOST), env=named_runtime)
    assert (lost["outcome"], bool(lost["group"])) == ("unavailable", True)


@pytest.mark.driver
@pytest.mark.parametrize(("chosen", "status"), [((), 3), (("--on", "cpu"), 0)])
def test_a_stand_in_does_not_pass_the_preflight_gate(named_runtime, chosen, status):
    done = xputriage("recheck", "--probe", "fp64", "--gate", *chosen, env=named_runtime)
    assert "refuted" in done.stdout
    assert done.returncode == status


@pytest.mark.driver
def test_tritons_interpreter_stands_in_only_when_it_is_switched_on(cpu_torch):
    assert probe("dot", "--python", cpu_torch)["outcome"] == "unavailable"
    result = probe("dot", "--python", cpu_torch, env={"TRITON_INTERPRET": "1"})
    assert (result["outcome"], result["execution"]) == ("inconclusive", "ran")


def test_only_a_cuda_error_is_checked_on_a_cuda_device():
    cuda = Group("g", evidence="CUDA error: an illegal memory access was encountered")
    assert list_stand_ins("device", cuda) == [Target("cuda")]
    assert list_stand_ins("device", Group("g", evidence=LOST)) == []


@pytest.mark.parametrize(("same", "outcome"), [(True, "refuted"), (False, "inconclusive")])
def test_a_pass_on_another_makers_gpu_refutes_nothing(same, outcome):
    passed = Recheck("dot", "g", "NVIDIA H100", "refuted", "It ran.", "ran", same)
    assert mark_stand_in(passed, Target("cuda")).outcome == outcome
