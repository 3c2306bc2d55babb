"""What the recorder learns of its machine."""

import pytest

from xputriage.recorder.machine import identify_card


@pytest.mark.parametrize(
    ("name", "mask", "card"),
    [
        ("ZE_AFFINITY_MASK", "3,1", "1"),
        ("ZE_AFFINITY_MASK", "10, 2.1,2.0", "2.0"),
        ("CUDA_VISIBLE_DEVICES", "3,1", "3"),
    ],
)
def test_the_card_is_the_one_that_the_driver_lists_first(name, mask, card):
    assert identify_card({name: mask}) == f"{name}={card}"


def test_an_empty_mask_names_no_card():
    assert not identify_card({"ZE_AFFINITY_MASK": ""})


@pytest.mark.parametrize(
    "selector", ["*:cpu,gpu", "opencl:0,1;level_zero:0,1", "level_zero:1,0", "!level_zero:0,1"]
)
def test_a_selector_reaches_the_probe_whole_with_the_mask_that_it_picks_from(selector):
    card = identify_card({"ONEAPI_DEVICE_SELECTOR": selector, "ZE_AFFINITY_MASK": "2,3"})
    assert card == f"ZE_AFFINITY_MASK=2,3 ONEAPI_DEVICE_SELECTOR={selector}"


def test_the_hierarchy_says_whether_a_number_is_a_card_or_a_tile():
    card = identify_card({"ZE_AFFINITY_MASK": "1", "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"})
    assert card == "ZE_AFFINITY_MASK=1 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE"
