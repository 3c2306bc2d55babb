import pytest

from xputriage.recheck.probes.environment import SELECTOR
from xputriage.recheck.request import Target, make_device_mask
from xputriage.recheck.trials import NotRunnableError


def test_a_chosen_gpu_counts_among_the_visible_ones(monkeypatch):
    monkeypatch.delenv("ZE_AFFINITY_MASK", raising=False)
    assert make_device_mask(Target("xpu")) == {}
    assert make_device_mask(Target("xpu", 1)) == {"ZE_AFFINITY_MASK": "1"}
    monkeypatch.setenv("ZE_AFFINITY_MASK", "4,6")
    assert make_device_mask(Target("xpu", 1)) == {"ZE_AFFINITY_MASK": "6"}
    with pytest.raises(NotRunnableError):
        make_device_mask(Target("xpu", 2))


def test_a_rerun_gets_the_gpu_that_a_probe_would(monkeypatch):
    monkeypatch.delenv(SELECTOR, raising=False)
    monkeypatch.setenv("ZE_AFFINITY_MASK", "10,3,1")
    assert make_device_mask(Target("xpu", 1)) == {"ZE_AFFINITY_MASK": "3"}
    monkeypatch.setenv(SELECTOR, "level_zero:2,1")
    assert make_device_mask(Target("xpu", 1)) == {SELECTOR: "level_zero:2"}
    with pytest.raises(NotRunnableError):
        make_device_mask(Target("xpu", 2))
