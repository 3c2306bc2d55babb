"""Lists as files: their formats, their mistakes, and the ways in which people save them."""

import codecs
from datetime import date

import pytest

from tests.builders import LOST, MEMORY, judge, listed, run, statuses
from tests.support import write
from xputriage.errors import XputriageError
from xputriage.known_failures import load_known

URL = "https://github.com/o/r/issues/7"
LISTS = {
    "cases.md": f"Cases:\n# {URL} [cause: memory]\nunit,données.test_é,test_à[1]\n"
    "données/test_é.py::test_b\n",
    "unit.txt": f"# {URL} [cause: memory]\ndonnées/test_é.py::test_à[1]\n"
    'données/test_é.py::test_b[r"2$"]@regexp\n',
    "known.yaml": f"- tests:\n  - données/test_é.py::test_à[1]\n  - données/test_é.py::test_b*\n"
    f"  cause: memory\n  issue: {URL}\n",
    "skip.py": f'skip_dict = {{\n    r"données/test_é.py": (\n        # {URL} [cause: memory]\n'
    '        "test_à[1]",\n        "test_b",\n    ),\n}\n',
}
SAVED = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "cp1252": lambda text: text.encode("cp1252"),
    "backslashes": lambda text: text.replace("données/", "données\\").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", LISTS)
def test_every_format_reads_the_same_however_it_is_saved(tmp_path, name, saved):
    path = tmp_path / "mes listes é" / name
    path.parent.mkdir()
    path.write_bytes(SAVED[saved](LISTS[name]))
    tests = {"test_à[1]": MEMORY, "test_à[2]": MEMORY, "test_b[2]": LOST}
    report = judge(
        run({f"données/test_é.py::{t}": e for t, e in tests.items()}), load_known([path])
    )
    assert statuses(report) == {"test_à[1]": "known", "test_à[2]": "new", "test_b[2]": "changed"}
    assert {failure.issue for failure in report.failures()} == {URL, ""}
    assert report.warnings == ()


def test_lists_joined_with_their_byte_order_marks():
    assert [e.name for e in listed("test_a\n\ufefftest_b\n").entries] == ["test_a", "test_b"]


def test_lines_taken_from_a_coloured_log():
    (entry,) = listed("\x1b[31mFAILED\x1b[0m a.py::\x1b[1mtest_a[1]\x1b[0m - Error\n").entries
    assert (entry.scope, entry.name) == ("a.py", "test_a[1]")


@pytest.mark.parametrize("name", LISTS)
def test_the_format_is_told_by_content(name):
    assert listed(LISTS[name], "unit").entries[0].causes == ("memory",)


def test_a_folder_gives_its_lists_once_and_not_those_of_its_folders(tmp_path):
    write(tmp_path / "language.txt", "test_a\n")
    write(tmp_path / "gluon.txt", "")
    write(tmp_path / "other" / "language.txt", "test_b\n")
    known = load_known([tmp_path, tmp_path / "language.txt"])
    assert [(entry.suite, entry.name) for entry in known.entries] == [("language", "test_a")]


def test_a_folder_of_platforms_is_refused(tmp_path):
    write(tmp_path / "a770" / "language.txt", "test_a\n")
    with pytest.raises(XputriageError, match="Give one of them: a770"):
        load_known([tmp_path])


def test_an_empty_folder_warns_and_an_absent_file_stops(tmp_path):
    assert "holds no list" in load_known([tmp_path]).warnings[0].message
    with pytest.raises(XputriageError, match=r"absent\.txt: cannot be read"):
        load_known([tmp_path / "absent.txt"])


@pytest.mark.parametrize("text", ["<?xml version='1.0'?>", '{"schema_version": 1}', "a\0b"])
def test_a_report_is_sent_to_baseline(text):
    with pytest.raises(XputriageError, match="--baseline"):
        listed(text)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("a.py::test_a # slow", "reads the comment as part of the name"),
        ("a.py::test_a[1] # slow", "reads the comment as part of the name"),
        ("a.py::test_a[1] # see [2]", "reads the comment as part of the name"),
        ('a.py::test_a[r"("]@regexp', "its regex is not valid"),
        ("a.py::test_a[.*]@regexp", "write a pytest node id"),
        ("a.py::test_a[1", "write a pytest node id"),
        ("a.py::test_a is slow", "write a pytest node id"),
        ("skip all of these", "write a pytest node id"),
    ],
)
def test_a_bad_line_of_a_skip_list_is_named(line, why):
    known = listed(f"test_ok\n{line}\n")
    assert [entry.name for entry in known.entries] == ["test_ok"]
    assert known.warnings[0].source == "known.txt:2"
    assert why in known.warnings[0].message


def test_a_url_above_a_blank_line_is_no_issue():
    assert listed("# https://example.com/licence\n\ntest_a\n").entries[0].issue == ""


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
