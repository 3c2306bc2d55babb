"""Tests that fail in each way that the probe tells apart. They run in PyTorch's environment."""

import os
from itertools import count

import kernels
import numpy as np
import pytest
import torch
from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
from torch.testing._internal.common_utils import TestCase
from torch.testing._internal.opinfo.core import OpInfo, SampleInput


def samples(info, device, dtype, requires_grad):
    for size in (8, 40):
        values = torch.randn(size, size).to(dtype).T
        values = (values > 0).to(dtype) if info.name == "argsort" else values
        yield SampleInput(values, **({"stable": True} if "stable" in info.full_name else {}))


def operator(name, kernel, reference=torch.exp, variant=""):
    dtypes = torch.testing._internal.common_dtype.floating_types()
    return OpInfo(
        name, variant_test_name=variant, op=kernel, ref=reference, dtypes=dtypes,
        sample_inputs_func=samples,
    )  # fmt: skip


def in_order(x):
    return x.argsort(stable=True)


OPERATORS = [
    *(operator(n, getattr(kernels, n)) for n in ("bad_row", "late_bug", "ulp", "tf32", "race")),
    operator("bad_reference", torch.exp, torch.sin),
    operator("random", torch.rand_like),
    operator("argsort", kernels.other_ties, in_order),
    operator("argsort", kernels.other_ties, in_order, "stable"),
    operator("argsort", kernels.repeated_index, in_order, "repeated"),
]


class TestCommon(TestCase):
    @ops(OPERATORS, allowed_dtypes=(torch.float32,))
    def test_op(self, device, dtype, op):
        for sample in op.sample_inputs(device, dtype):
            actual = op(sample.input, **sample.kwargs)
            self.assertEqual(actual, op.ref(sample.input), atol=0, rtol=0)  # noqa: PT009


instantiate_device_type_tests(TestCommon, globals(), only_for="cpu")
_runs = count()


def test_dies():
    if os.environ.get("AGAIN"):
        os._exit(3)
    torch.testing.assert_close(torch.ones(2), torch.zeros(2))


def test_mended():
    torch.testing.assert_close(torch.ones(2), torch.ones(2) * bool(os.environ.get("AGAIN")))


@pytest.mark.parametrize("how", ["assert_close", "numpy", "allclose", "eq"])
def test_tile_edge(how):
    expected = torch.rand(4, 64) + 1
    actual = expected.clone()
    actual[:, 15::16] = 0
    if how == "assert_close":
        torch.testing.assert_close(actual, expected)
    elif how == "numpy":
        np.testing.assert_allclose(actual.numpy(), expected.numpy(), rtol=0.01)
    elif how == "allclose":
        assert torch.allclose(actual, expected)
    else:
        assert (actual == expected).all()


def assert_near(label, one, other, limit=0.01):
    assert not other.isnan().any(), label
    distance = (one - other).abs()
    allowed = limit * other.abs()
    count = int((distance > allowed).sum())
    if count:
        raise AssertionError(f"{label}: {count} elements")


def similarity(x, y):
    return float(2 * (x * y).sum() / (x * x + y * y).sum())


@pytest.mark.parametrize(
    "how",
    ["helper", "nan", "inline", "zero", "steps", "cosine", "function", "slice", "fail", "numpy"],
)
def test_own(how):
    ref = torch.rand(4, 64) + 1
    out = ref.clone()
    out[:, 15::16] = 0
    bystander = torch.rand(4, 64)
    if how == "helper":
        assert_near("o", ref, out.bfloat16())
    elif how == "nan":
        assert_near("o", ref, out * out / out)
    elif how == "inline":
        assert (out - ref).abs().max() < 0.01, bystander
    elif how == "zero":
        assert (out - ref).abs().max() == 0
    elif how == "steps":
        error = (out - ref).abs()
        limit = 0.01 + 0.01 * ref.abs()
        assert (error <= limit).all()
    elif how == "cosine":
        assert torch.cosine_similarity(out.flatten(), ref.flatten(), dim=0) > 0.999
    elif how == "function":
        score = similarity(out, ref)
        assert score > 0.999
    elif how == "slice":
        out[3] = 100
        assert (out[:3] - ref[:3]).norm() < 0.01
    elif how == "fail":
        if (out - ref).square().mean() > 0.001:
            pytest.fail("too far")
    else:
        np.testing.assert_array_almost_equal(out.numpy(), ref.numpy())


@pytest.mark.parametrize("how", ["masked", "three", "bound", "inputs"])
def test_unclear(how):
    x, y = torch.rand(2, 64) + 1
    if how == "masked":
        out = x * 1.001
        out[0] = 100
        assert (out - x)[1:].abs().max() < 1e-4
    elif how == "three":
        out, plain = x.repeat(2, 1)
        out += 0.1
        plain += 0.001
        assert (out - x).abs().max() <= 2 * (plain - x).abs().max()
    elif how == "bound":
        assert (x <= y).all()
    else:
        out = torch.maximum(x, y)
        assert out.max() < 1


def test_moving():
    actual = torch.ones(64)
    actual[next(_runs)] = 0
    torch.testing.assert_close(actual, torch.ones(64))


def test_lost_updates():
    torch.testing.assert_close(torch.ones(64) * next(_runs), torch.full((64,), 1000.0))


def test_slightly_off():
    torch.testing.assert_close(torch.ones(64) * 1.001, torch.ones(64))
