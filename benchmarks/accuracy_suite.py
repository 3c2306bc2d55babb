"""PyTorch's operators with planted faults, each compared with the real one. See accuracy.py.

A fault spares float64, as a device's kernel is not the CPU's.
"""

import copy
import json
from pathlib import Path

import torch
from torch.testing._internal.common_device_type import (
    instantiate_device_type_tests,
    ops,
    tol,
    toleranceOverride,
)
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase
from torch.testing._internal.opinfo.core import DecorateInfo

PLAN = json.loads(Path(__file__).with_name("plan.json").read_text())
DTYPES = (torch.float32, torch.float16, torch.bfloat16)


def ulp(values):
    values[::4] = torch.nextafter(values[::4], torch.full_like(values[::4], torch.inf))


def scale(values):
    values *= 1.05


def element(values):
    values[len(values) // 2] = 0


def tail(values):
    values[-max(1, len(values) // 8) :] = 0


def hidden(values):
    """One wrong element among many that are an ulp off."""
    ulp(values)
    element(values)


def plant_fault(real, fault):
    def operator(*args, **kwargs):
        result = real(*args, **kwargs)
        if result.dtype in DTYPES and result.numel():
            values = result.flatten().clone()
            fault(values)
            result = torch.where(result.isfinite(), values.view(result.shape), result)
        return result

    faulty = copy.copy(real)
    faulty.name, faulty.variant_test_name = f"{fault.__name__}.{real.full_name}", ""
    faulty.op, faulty.real = operator, real
    names = {"DecorateInfo": DecorateInfo, "toleranceOverride": toleranceOverride, "tol": tol}
    faulty.decorators = eval(f"[{PLAN['patches'].get(faulty.name, '')}]", {"torch": torch, **names})
    return faulty


FAULTY = [
    plant_fault(real, fault)
    for real in op_db
    if real.full_name in PLAN["operators"]
    for fault in (ulp, scale, element, tail, hidden)
]


class TestPlanted(TestCase):
    @ops(FAULTY, allowed_dtypes=DTYPES)
    def test_compare(self, device, dtype, op):
        # PyTorch's own tolerances would let one ulp pass.
        exact = {"atol": 0, "rtol": 0} if op.name.startswith(("ulp", "hidden")) else {}
        for sample in op.sample_inputs(device, dtype):
            arguments = (sample.input, *sample.args)
            actual = op(*arguments, **sample.kwargs)
            self.assertEqual(actual, op.real(*arguments, **sample.kwargs), **exact)  # noqa: PT009


instantiate_device_type_tests(TestPlanted, globals(), only_for="cpu")
