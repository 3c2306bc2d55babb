"""Lists as files: their formats, their mistakes, and the ways in which people save them."""

import codecs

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
