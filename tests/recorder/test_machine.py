"""What the recorder learns of its machine."""

import sys

import pytest

from xputriage.recorder import machine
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


@pytest.mark.skipif(sys.platform == "win32", reason="reads the libraries and packages of Linux")
@pytest.mark.parametrize(
    ("package", "release"), [("25.40.35563.7-1", "25.40.35563.7"), ("25.44.36015.5-1", None)]
)
def test_libraries_have_names_of_their_own_and_the_hotfix_of_their_package(
    tmp_path, monkeypatch, package, release
):
    for link, rest in (("libze_intel_gpu.so.1", ".13.35563"), ("libigc.so.2", ".20.3")):
        (tmp_path / f"{link}{rest}").touch()
        (tmp_path / link).symlink_to(f"{link}{rest}")
    status = tmp_path / "status"
    entry = "Package: libze-intel-gpu1\nStatus: install ok installed\nSection: libs\nVersion: "
    status.write_text(f"{entry}{package}\n")
    monkeypatch.setattr(machine, "_PACKAGE_DATABASE", status)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    versions = machine.find_versions()
    assert (versions["libze_intel_gpu"], versions["libigc"]) == ("1.13.35563", "2.20.3")
    assert versions.get("compute_runtime") == release
    assert not versions.keys() & {"level_zero", "igc"}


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
