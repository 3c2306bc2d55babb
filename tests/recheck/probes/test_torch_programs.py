import subprocess

import pytest

from tests.support import REPO

pytestmark = pytest.mark.slow

_PROGRAM = """
import torch
from probes.torch_programs import has_kernel
ours, everything = torch.library.Library("ours", "DEF"), torch.library.Library("_", "IMPL")
everything.fallback(print, "XPU")
for key in ("CUDA", "XPU", "CompositeExplicitAutograd"):
    ours.define(f"{key}(Tensor x) -> Tensor")
    ours.impl(key, torch.clone, key)
    print(has_kernel(torch, f"ours::{key}", "xpu"))
print(has_kernel(torch, "ours::absent", "xpu"))
"""


@pytest.mark.driver
def test_a_fallback_is_no_implementation(cpu_torch):
    printed = subprocess.check_output([cpu_torch, "-c", _PROGRAM], cwd=REPO / "xputriage/recheck")
    assert printed.split() == [b"False", b"True", b"True", b"False"]
