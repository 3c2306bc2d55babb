"""Our ctypes structures, against Level Zero's header."""

import ctypes
import subprocess

import pytest

from tests.support import write
from xputriage.recheck.probes.level_zero import LAYOUTS, make_structure

pytestmark = pytest.mark.driver


def test_structures_are_laid_out_as_in_the_header(compile_c, tmp_path):
    expected = {}
    for name, (stype, _) in LAYOUTS.items():
        ours = type(make_structure(name))
        expected[f"ZE_STRUCTURE_TYPE_{name.upper()}"] = stype
        expected[f"sizeof(ze_{name}_t)"] = ctypes.sizeof(ours)
        for field, _ in ours._fields_:
            expected[f"offsetof(ze_{name}_t, {field})"] = getattr(ours, field).offset
    lines = "".join(f'printf("%zu\\n", (size_t){expression});\n' for expression in expected)
    text = f"#include <stdio.h>\n#include <level_zero/ze_api.h>\nint main() {{\n{lines}}}\n"
    program = compile_c(write(tmp_path / "layout.c", text))
    printed = subprocess.run([program], capture_output=True, check=True).stdout.split()
    assert dict(zip(expected, map(int, printed), strict=True)) == expected
