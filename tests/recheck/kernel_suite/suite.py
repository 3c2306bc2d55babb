"""Copied to `test_kernels.py`. It runs on a GPU, or with TRITON_INTERPRET=1 on the CPU."""

import os

import helpers
import kernels
import torch
import triton

DEVICE = os.environ.get("XPUTRIAGE_TEST_GPU") or "cpu"


def test_reads_past_a_view():
    rows = torch.ones(4, 12, device=DEVICE)
    copied, total = torch.empty_like(rows), torch.empty(1, device=DEVICE)
    kernels.copy[(3,)](rows, copied, 48, BLOCK=16)
    kernels.sum_row[(1,)](copied[1], total, BLOCK=16)
    torch.testing.assert_close(total, torch.full_like(total, 12))


def test_stores_far_away():
    target = torch.zeros(16, device=DEVICE)
    kernels.fill[(1,)](target, BLOCK=16)
    assert target.sum() == 16


def test_stores_between_rows():
    rows = torch.zeros(4, 16, device=DEVICE)
    kernels.fill_rows[(1,)](rows[:, :6], 16, HALF=8)
    assert not rows[:, 6:].any()


def test_fills_a_transpose():
    rows = torch.zeros(4, 16, device=DEVICE)
    kernels.fill_rows[(1,)](rows[:, :4].T, 16, HALF=4)
    torch.testing.assert_close(rows, torch.ones_like(rows))


def test_wrong_logic():
    source = torch.arange(1.0, 17.0, device=DEVICE)[:12]
    copied, halved = torch.empty_like(source), torch.empty_like(source)
    kernels.halve_twice[(1,)](source, halved, 12, BLOCK=16)
    kernels.copy[(1,)](source, copied, 12, BLOCK=16)
    assert torch.allclose(halved, source / 2)


def test_programs_share_an_element():
    source = torch.arange(1.0, 4097.0, device=DEVICE)[: 4 if DEVICE == "cpu" else None]
    total = torch.zeros(1, device=DEVICE)
    kernels.add_up[(len(source),)](source, total)
    assert total == source.sum()


def launch_tuned(kernel, values, after_launch=None):
    def time_launch(launch, quantiles):
        launch()
        if after_launch:
            after_launch()
        return [1.0] * len(quantiles)

    configs = [triton.Config({"BLOCK": size}) for size in (8, 16)]
    tuned = triton.autotune(configs, key=[], do_bench=time_launch)(kernel)
    tuned[lambda meta: (len(values) // meta["BLOCK"],)](values)


def test_tuned_in_place():
    values = torch.ones(16, device=DEVICE)
    launch_tuned(kernels.double, values)
    torch.testing.assert_close(values, torch.full_like(values, 2))


def test_tuned_and_spoiled():
    keep = torch.ones(16, dtype=torch.int32, device=DEVICE)
    # This is what a rare race in one of the autotuner's launches leaves behind.
    launch_tuned(kernels.clear_odd, keep, keep[:1].zero_)
    assert keep.sum() == 8


def test_idempotent():
    keep = torch.ones(16, dtype=torch.int32, device=DEVICE)
    launch_tuned(kernels.clear_odd, keep)
    assert not keep[0]


def test_bfloat16():
    x, y = torch.randn(2, 12, device=DEVICE).bfloat16()
    target = torch.empty_like(x)
    kernels.blend[(1,)](x, y, target, 12, 2.0, BLOCK=16, ACTIVATE=helpers.halve)
    torch.testing.assert_close(target, torch.tanh(2 * x * y))


def test_large_tile():
    a, b = torch.randn(2, 512, 512, device=DEVICE).half()
    c = torch.empty(512, 512, device=DEVICE)
    kernels.multiply[lambda meta: (512 // meta["TILE"],) * 2](
        a, b, c, K=512, TILE=128, STEP=512, num_stages=1
    )
    torch.testing.assert_close(c, a.float() @ b.float(), atol=0.1, rtol=0.01)


def test_inductor():
    x = torch.randn(64, 100, device=DEVICE)
    compiled = torch.compile(lambda x: (x.sin() + 1).softmax(1))
    torch.testing.assert_close(compiled(x), x.cos().softmax(1))


def test_tensor_on_the_host():
    kernels.copy[(1,)](torch.ones(16), torch.empty(16, device=DEVICE), 16, BLOCK=16)


def test_no_kernel():
    torch.testing.assert_close(torch.ones(3), torch.zeros(3))
