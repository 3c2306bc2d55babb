"""A parsed copy only saves time. Whatever state it is in, the result is that of its inputs."""

import pytest

from tests.support import write
from xputriage.util import packaged
from xputriage.util.yamlfile import load_yaml


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(packaged, "COPIES_FOLDER", tmp_path / "copies")
    return write(tmp_path / "data.yaml", "name: one\n")


def load_name(source):
    return packaged.load_parsed("data", [source], lambda: load_yaml(source)).get_text("name")


def test_a_copy_spares_parsing(source):
    assert load_name(source) == "one"
    assert packaged.load_parsed("data", [source], pytest.fail) == {"name": "one"}


def test_a_changed_input_is_parsed_again(source):
    assert load_name(source) == "one"
    write(source, "name: two\n")
    assert load_name(source) == "two"


@pytest.mark.parametrize("ending", [b"", b"\xff"])
def test_a_damaged_copy_is_replaced(source, ending):
    load_name(source)
    (copy,) = packaged.COPIES_FOLDER.iterdir()
    whole = copy.read_bytes()
    copy.write_bytes(whole[:-3] + ending)
    assert load_name(source) == "one"
    assert copy.read_bytes() == whole


def test_a_copy_that_cannot_be_written_is_done_without(source):
    write(packaged.COPIES_FOLDER, "a file in the folder's place")
    assert load_name(source) == "one"
