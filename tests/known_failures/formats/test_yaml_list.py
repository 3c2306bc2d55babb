"""The keys of the YAML format, and its mistakes."""

from datetime import date

import pytest

from tests.builders import listed
from xputriage.errors import XputriageError

URL = "https://github.com/o/r/issues/7"


def test_every_key_of_the_yaml_form():
    text = f"""
    - tests: a.py::test_a
      suite: unit
      cause: [memory, lost]
      message: tried to
      device: A770
      issue: {URL}
      expires: '2027-01-31'
      flaky: true
    """
    (entry,) = listed(text, "k.yaml").entries
    assert (entry.source, entry.scope, entry.name) == ("k.yaml:2", "a.py", "test_a")
    assert (entry.suite, entry.causes, entry.message) == ("unit", ("memory", "lost"), "tried to")
    assert (entry.devices, entry.issue) == (("A770",), URL)
    assert (entry.expires, entry.flaky) == (date(2027, 1, 31), True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tests: a", "Start each entry with '- tests:'"),
        ("- test_a", "Start each entry with '- tests:'"),
        ("- test: a", "k.yaml:1: unknown key 'test'. Did you mean 'tests'"),
        ("- cause: memory", "'tests' is missing"),
        ("- tests: '*'", "would excuse everything"),
        ("- tests: '*::*'", "would excuse everything"),
        ("- tests: a\n  cause:", "k.yaml:2: 'cause' is empty"),
        ("- tests: a\n  device: []", "'device' is empty"),
        ("- tests: a\n  message: ' '", "'message' is empty"),
        ("- tests: a\n  expires: 01/02/2027", "must be a date such as"),
        ("- tests: a\n  expires: 2027-02-30", "k.yaml"),
        ("- tests: a\n  expires:", "must be a date such as"),
        ("- tests: a\n  device: 1100", "put each in quotes"),
        ("- tests: [a[1]]", "not valid YAML"),
    ],
)
def test_a_mistake_in_yaml_stops_with_its_place(text, message):
    with pytest.raises(XputriageError) as caught:
        listed(text, "k.yaml")
    assert message in str(caught.value)
