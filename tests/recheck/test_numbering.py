import pytest

from xputriage.recheck.probes.numbering import SELECTOR, Listed, seen_by_pytorch
from xputriage.recheck.request import Target, device_mask
from xputriage.recheck.trials import NotRunnable

GPUS = [Listed(1, integrated=True), Listed(2, False), Listed(2, False), Listed(3, False)]


@pytest.mark.parametrize(
    ("selector", "seen"),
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
def test_cards_are_numbered_as_in_pytorch(selector, seen):
    assert seen_by_pytorch(GPUS, selector) == seen


def test_a_rerun_gets_the_card_that_a_probe_would(monkeypatch):
    monkeypatch.delenv(SELECTOR, raising=False)
    monkeypatch.setenv("ZE_AFFINITY_MASK", "10,3,1")
    assert device_mask(Target("xpu", 1)) == {"ZE_AFFINITY_MASK": "3"}
    monkeypatch.setenv(SELECTOR, "level_zero:2,1")
    assert device_mask(Target("xpu", 1)) == {SELECTOR: "level_zero:2"}
    with pytest.raises(NotRunnable):
        device_mask(Target("xpu", 2))
