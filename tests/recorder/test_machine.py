"""What the recorder learns of its machine."""

import pytest

from xputriage.recorder.machine import card_of


@pytest.mark.parametrize(
    ("name", "mask", "card"),
    [
        ("ZE_AFFINITY_MASK", "3,1", "1"),
        ("ZE_AFFINITY_MASK", "10, 2.1,2.0", "2.0"),
        ("CUDA_VISIBLE_DEVICES", "3,1", "3"),
    ],
)
def test_the_card_is_the_one_that_the_driver_lists_first(name, mask, card):
    assert card_of({name: mask}) == f"{name}={card}"


def test_an_empty_mask_names_no_card():
    assert not card_of({"ZE_AFFINITY_MASK": ""})
