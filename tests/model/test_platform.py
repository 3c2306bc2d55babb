import pytest

from xputriage.recheck.device_kinds import same_kind


@pytest.mark.parametrize(
    ("device", "failed_on", "same"),
    [
        ("Intel(R) Arc(TM) A770 Graphics", ["a770"], True),
        ("Intel(R) Graphics [0x56a0] (simulated)", ["Arc A770"], True),
        ("Intel(R) Data Center GPU Max 1550", ["max1100"], True),
        ("Intel(R) Graphics [0x0bd5]", ["PVC"], True),
        ("Intel(R) Graphics [0xe20b]", ["Intel(R) Arc(TM) B580 Graphics"], True),
        ("Intel(R) Arc(TM) B580 Graphics", ["a770", "linux-bmg"], True),
        ("NVIDIA H100 80GB HBM3", ["H100"], True),
        ("Intel(R) Future(TM) 9", ["intel future 9"], True),
        ("Intel(R) Arc(TM) B580 Graphics", ["Arc A770"], False),
        ("NVIDIA H100 80GB HBM3", ["NVIDIA A100"], False),
        ("NVIDIA H100 80GB HBM3", ["Arc A770"], False),
        ("cpu", ["pvc"], False),
        ("Intel(R) Arc(TM) A770 Graphics", [""], None),
        ("Intel(R) Arc(TM) A770 Graphics", ["runner-7"], None),
        ("Intel(R) Arc(TM) A770 Graphics", ["pvc", ""], None),
        ("Intel(R) Arc(TM) A770 Graphics", [], None),
    ],
)
def test_same_kind(device, failed_on, same):
    assert same_kind(device, failed_on) is same
