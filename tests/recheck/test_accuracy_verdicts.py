from itertools import product

import pytest

from xputriage.recheck.accuracy_verdicts import ErrorSpread, find_pattern


@pytest.mark.parametrize(
    ("shape", "is_bad", "description"),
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
def test_the_pattern_of_errors_is_described(shape, is_bad, description):
    bad = {n: at for n, at in enumerate(product(*map(range, shape))) if is_bad(*at)}
    along = [sorted({at[dim] for at in bad.values()}) for dim in range(len(shape))]
    pattern = find_pattern(ErrorSpread(shape, len(bad), min(bad), max(bad), along))
    assert pattern.description.startswith(description)
