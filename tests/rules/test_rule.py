"""The templates of a rule's title and advice."""

import pytest

from xputriage.rules.rule import fill_template


@pytest.mark.parametrize(
    ("template", "facts", "expected"),
    [
        ("{n:bytes}", {"n": [98304]}, "96 KiB"),
        ("{n:bytes}", {"n": [512]}, "512 bytes"),
        ("{n}", {"n": [16, 32]}, "16 or 32"),
        ("{n}", {"n": [64, 16, 128]}, "16 to 128"),
        ("{n:max}", {"n": [0.5, 3, 0.25]}, "3"),
        ("{n}", {"n": ["1.50 GiB", "20.00 MiB", "11.00 GiB"]}, "20.00 MiB to 11.00 GiB"),
        ("{n}", {"n": list("abcd")}, "a, b, c and others"),
        ("{n|some} left[[ in {k}]]", {}, "some left"),
        ("a[[ in {k}]]", {"k": ["{n}[[x]]"], "n": [1]}, "a in {n}[[x]]"),
        ("{{n}} ${HOME}", {"n": [1]}, "{n} ${HOME}"),
    ],
)
def test_placeholders(template, facts, expected):
    assert fill_template(template, facts) == expected
