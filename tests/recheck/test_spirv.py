"""Our assembler, against `spirv-as`."""

import shutil
import subprocess

import pytest

from tests.recheck.helpers import needs
from tests.support import write
from xputriage.recheck import spirv

pytestmark = pytest.mark.driver

KERNELS = sorted(path.stem for path in spirv.KERNELS.glob("*.spvasm") if path.stem != "frame")


@pytest.mark.parametrize("name", KERNELS)
def test_each_kernel_assembles_as_spirv_as_does(name, tmp_path):
    needs(shutil.which("spirv-as"), "spirv-tools")
    values = {"bytes": 98304, "extension": "SPV_KHR_no_integer_wrap_decoration"}
    source = write(tmp_path / "kernel.spvasm", spirv.render_source(name, **values))
    binary = tmp_path / "kernel.spv"
    subprocess.run(["spirv-as", "--target-env", "spv1.0", source, "-o", binary], check=True)
    ours, theirs = spirv.build_module(name, **values), binary.read_bytes()
    # The third word names the assembler.
    assert ours[:8] + ours[12:] == theirs[:8] + theirs[12:]
    if not name.startswith("SPV_"):
        subprocess.run(["spirv-val", binary], check=True)
