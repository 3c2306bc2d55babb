"""Which spellings name one device, and one operating system."""

import pytest

from xputriage.model.causes import Failure
from xputriage.model.platform import Platform, detect_system
from xputriage.recheck.case import has_failed_on


@pytest.mark.parametrize(
    ("device", "names", "same"),
    [
        ("Intel(R) Arc(TM) A770 Graphics", ["a770"], True),
        ("Intel(R) Graphics [0x56a0] (simulated)", ["Arc A770"], True),
        ("Intel(R) Data Center GPU Max 1550", ["max1100"], False),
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
def test_a_probes_device_is_compared_with_those_that_failed(device, names, same):
    assert has_failed_on(device, [Failure("t", device=name) for name in names]) is same


@pytest.mark.parametrize(
    ("one", "other", "fits"),
    [
        ("Arc A770", "Intel(R) Arc(TM) A770 Graphics", True),
        ("a770", "Intel(R) Graphics [0x56a0]", True),
        ("Arc A770", "Arc A750", False),
        ("Arc A770", "Arc A770M", False),
        ("pvc", "Intel(R) Data Center GPU Max 1100", True),
        ("max1100", "Max 1550", False),
        ("Arc Pro B60", "0xe211", True),
        ("B580", "Intel(R) Graphics [0xe202]", False),
        ("A770 8GB", "A770 16GB", False),
        ("pvc lts", "pvc rolling", False),
        ("H100", "NVIDIA H100 80GB HBM3", True),
        ("linux-bmg", "windows-bmg", False),
        ("runner-7", "Runner 7", True),
        ("runner-7", "A770", False),
        ("", "A770", True),
        ("Intel(R) Graphics", "A770", False),
        ("Intel(R) Graphics", "Intel(R) Arc(TM) Graphics", False),
    ],
)
def test_two_names_fit_unless_something_that_both_state_differs(one, other, fits):
    assert Platform(one).fits(Platform(other)) is Platform(other).fits(Platform(one)) is fits


@pytest.mark.parametrize("name", ["Intel(R) Graphics", "Intel(R) Arc(TM) Graphics", "xpu"])
def test_a_generic_name_shows_nothing(name):
    assert Platform(name).is_same_hardware(Platform(name)) is None


@pytest.mark.parametrize(
    ("wanted", "covered"),
    [
        ("Max", True),
        ("pvc", True),
        ("1550", True),
        ("linux", True),
        ("Max 1100", False),
        ("pvc windows", False),
    ],
)
def test_a_family_covers_its_models_and_a_model_no_family(wanted, covered):
    assert Platform(wanted).covers(Platform("GPU Max 1550", "linux")) is covered
    assert not Platform("Max 1550").covers(Platform("pvc"))


@pytest.mark.parametrize(
    ("text", "system"),
    [
        ("win32", "windows"),
        ("Windows Server", "windows"),
        ("darwin", "macos"),
        ("Ubuntu 24.04", "linux"),
        ("lts2", ""),
    ],
)
def test_a_system_is_detected_in_any_spelling(text, system):
    assert detect_system(text) == system
