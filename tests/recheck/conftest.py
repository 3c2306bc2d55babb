"""Intel's driver and runtimes, as `.ci/intel-stack` installs them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.recheck.helpers import needs

_SIMULATION = {
    "NEOReadDebugKeys": "1",
    "SetCommandStreamReceiver": "1",
    "HardwareInfoOverride": "8x4x16",
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    required = os.environ.get("XPUTRIAGE_REQUIRE_DRIVER") and item.get_closest_marker("driver")
    if report.skipped and required:
        report.outcome = "failed"
        report.longrepr = f"A driver test may not be skipped here. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def level_zero():
    for library in ("libze_loader.so.1", "libze_intel_gpu.so.1"):
        needs(Path("/usr/lib/x86_64-linux-gnu", library).exists(), library)


@pytest.fixture
def pvc(level_zero, tmp_path):
    capture = {"AUBDumpCaptureFileName": str(tmp_path / "capture.aub")}
    return {**_SIMULATION, **capture, "ProductFamilyOverride": "pvc"}


@pytest.fixture
def a770(pvc):
    return {**pvc, "ProductFamilyOverride": "dg2", "ForceDeviceId": "56a0"}


@pytest.fixture
def no_gpu(tmp_path):
    """Hides a GPU that this machine may have."""
    return {"ZE_ENABLE_ALT_DRIVERS": str(tmp_path / "no-driver.so")}


@pytest.fixture(scope="session")
def compile_c(level_zero, tmp_path_factory):
    needs(shutil.which("gcc"), "gcc")
    needs(Path("/usr/include/level_zero/ze_api.h").exists(), "libze-dev")

    def build(source, *options):
        built = tmp_path_factory.mktemp("c") / "built"
        subprocess.run(["gcc", source, "-o", built, *options], check=True)
        return str(built)

    return build


@pytest.fixture(scope="session")
def faulty_driver(compile_c):
    source = Path(__file__).with_name("faulty_driver.c")
    return compile_c(source, "-shared", "-fPIC", "-Wl,--no-as-needed", "-l:libze_intel_gpu.so.1")


@pytest.fixture
def faulty(pvc, faulty_driver):
    return lambda fault: {**pvc, "ZE_ENABLE_ALT_DRIVERS": faulty_driver, "FAULT": fault}


def _python(name):
    stack = os.environ.get("XPUTRIAGE_TEST_STACK")
    needs(stack and Path(stack, name, "installed").exists(), f"the environment {name}")
    return Path(stack, name, "bin", "python")


@pytest.fixture
def old_runtime():
    return _python("intel-2025.3.3")


@pytest.fixture
def new_runtime():
    return _python("intel-2026.2.1")


@pytest.fixture(scope="session")
def cpu_torch():
    return _python("torch")
