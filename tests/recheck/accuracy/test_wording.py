from itertools import product

import pytest

from xputriage.recheck.accuracy.overrides import override
from xputriage.recheck.accuracy.places import Spread, place_of

ROUNDING = {"operator": "atan2", "atol": 0.008, "rtol": 1e-5}
NAMED = {**ROUNDING, "class": "TestCommon", "function": "test_compare_cpu", "device_type": "xpu"}


@pytest.mark.parametrize(
    ("shape", "is_bad", "words"),
    [
        ((), lambda: True, "in its only element"),
        ((4, 5), lambda r, c: (r, c) == (3, 4), "in one element of 20, at [3, 4], the last"),
        ((100,), lambda n: n >= 96, "in the tail, the last 4 of 100 elements"),
        ((8, 20), lambda r, c: c >= 16, "in the tail, the last 4 of 20 columns"),
        ((8, 20), lambda r, c: r == 2, "in row 2"),
        ((8, 20), lambda r, c: 3 <= c <= 5, "in columns 3 to 5"),
        ((4, 3, 3), lambda b, r, c: b == 1, "in slice 1 of dimension 0"),
        ((64, 8), lambda r, c: r % 32 == 31, "at the edge of each tile of 32 rows"),
        ((256,), lambda n: n % 64 == 0, "at the edge of each tile of 64 elements"),
        ((8, 8), lambda r, c: r != c, "everywhere"),
        ((64, 64), lambda r, c: (r, c) in ((3, 15), (40, 31)), "scattered"),
    ],
)
def test_places(shape, is_bad, words):
    bad = {n: at for n, at in enumerate(product(*map(range, shape))) if is_bad(*at)}
    along = [sorted({at[dim] for at in bad.values()}) for dim in range(len(shape))]
    assert place_of(Spread(shape, len(bad), min(bad), max(bad), along)).words.startswith(words)


def test_torch_xpu_ops_gets_one_entry_that_suits_every_variant():
    notes = {
        "a": {**NAMED, "dtype": "bfloat16"},
        "b": {**NAMED, "dtype": "bfloat16", "atol": 0, "rtol": 0.02},
    }
    advice, patch = override(notes, "torch-xpu-ops", ())
    assert "_xpu_tolerance_override" in advice
    table = eval(f"{{{patch}}}", {"tol": dict, "torch": type("torch", (), {"bfloat16": "bf16"})})
    entry = {"bf16": {"atol": 0.008, "rtol": 0.02}}
    assert table == {"atan2": {("TestCommon", "test_compare_cpu"): entry}}


def test_a_comparison_that_takes_no_override_gets_arguments():
    assert override({"t": ROUNDING}, "pytorch", ())[1] == "atol=0.008, rtol=1e-05  # t"


def test_an_operator_that_is_wrong_elsewhere_gets_no_tolerance():
    assert override({"t": ROUNDING}, "pytorch", {"atan2"})[1] == ""
