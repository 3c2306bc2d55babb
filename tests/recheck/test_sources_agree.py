"""What is written out by hand, against the tools and headers that define it."""

import ctypes
import shutil
import subprocess

import pytest

from tests.recheck.helpers import needs
from tests.support import write
from xputriage.recheck import spirv
from xputriage.recheck.probes.ze_structures import LAYOUTS, structure

pytestmark = pytest.mark.driver

KERNELS = sorted(path.stem for path in spirv.KERNELS.glob("*.spvasm") if path.stem != "frame")


@pytest.mark.parametrize("name", KERNELS)
def test_each_kernel_assembles_as_spirv_as_does(name, tmp_path):
    needs(shutil.which("spirv-as"), "spirv-tools")
    values = {"bytes": 98304, "extension": "SPV_KHR_no_integer_wrap_decoration"}
    source = write(tmp_path / "kernel.spvasm", spirv.source(name, **values))
    binary = tmp_path / "kernel.spv"
    subprocess.run(["spirv-as", "--target-env", "spv1.0", source, "-o", binary], check=True)
    ours, theirs = spirv.module(name, **values), binary.read_bytes()
    # The third word names the assembler.
    assert ours[:8] + ours[12:] == theirs[:8] + theirs[12:]
    if not name.startswith("SPV_"):
        subprocess.run(["spirv-val", binary], check=True)


def test_structures_are_laid_out_as_in_the_header(compile_c, tmp_path):
    expected = {}
    for name, (stype, _) in LAYOUTS.items():
        ours = type(structure(name))
        expected[f"ZE_STRUCTURE_TYPE_{name.upper()}"] = stype
        expected[f"sizeof(ze_{name}_t)"] = ctypes.sizeof(ours)
        for field, _ in ours._fields_:
            expected[f"offsetof(ze_{name}_t, {field})"] = getattr(ours, field).offset
    lines = "".join(f'printf("%zu\\n", (size_t){expression});\n' for expression in expected)
    text = f"#include <stdio.h>\n#include <level_zero/ze_api.h>\nint main() {{\n{lines}}}\n"
    program = compile_c(write(tmp_path / "layout.c", text))
    printed = subprocess.run([program], capture_output=True, check=True).stdout.split()
    assert dict(zip(expected, map(int, printed), strict=True)) == expected
