"""Skip dictionaries are parsed, and never run."""

import pytest

from tests.builders import listed
from xputriage.errors import XputriageError


def test_a_skip_dictionary_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    text = f'open({str(marker)!r}, "w")\nskip_dict = {{\n"a.py": ("test_a", "a b", f()),\n"b": ()}}'
    known = listed(text, "skip.py")
    assert [entry.name for entry in known.entries] == ["test_a"]
    assert [warning.source for warning in known.warnings] == ["skip.py:3"] * 2 + ["skip.py:4"]
    assert not marker.exists()


@pytest.mark.parametrize(
    ("text", "message"), [("skip_dict = {", "not valid Python"), ("x = 1", "has no 'skip_dict")]
)
def test_a_bad_skip_dictionary_stops(text, message):
    with pytest.raises(XputriageError, match=message):
        listed(text, "skip.py")
