import pytest

from xputriage.recheck.probes.environment import GpuEntry, list_visible_gpus

GPUS = [GpuEntry(1, is_integrated=True), GpuEntry(2, False), GpuEntry(2, False), GpuEntry(3, False)]


@pytest.mark.parametrize(
    ("selector", "visible"),
    [
        ("", [1, 2]),
        ("*:gpu", [1, 2]),
        ("level_zero:0", [0]),
        ("level_zero:2,1", [1, 2]),
        ("opencl:*;LEVEL_ZERO:3", [3]),
        ("!level_zero:1", [2]),
        ("level_zero:*;!*:gpu", []),
        ("opencl:gpu", []),
    ],
)
def test_gpus_are_numbered_as_in_pytorch(selector, visible):
    assert list_visible_gpus(GPUS, selector) == visible
