"""Lists rewritten without some entries."""

import codecs
import os
from pathlib import Path

import pytest

from tests.builders import listed
from tests.support import run_pytest, write, xputriage
from xputriage.errors import XputriageError
from xputriage.known_failures.pruning import remove_entries
from xputriage.util.files import replace_bytes

pytestmark = pytest.mark.slow


def pruned(text, name, encode=str.encode):
    """Remove the entries that have `gone` in them."""
    entries = listed(text.replace("\r\n", "\n").replace("\r", "\n"), name).entries
    gone = {at for at, e in enumerate(entries) if "gone" in e.name + e.pattern}
    assert gone
    return remove_entries(encode(text), Path(name), gone)


def in_dict(value):
    return f'skip_dict = {{\n    "é.py": {value},  # é\n    "b.py": None,\n}}\n'


LISTS = [
    ("a.txt", '# é\n  test_a \ntest_b[r"gone"]@regexp\n\n?\n', "# é\n  test_a \n\n?\n"),
    ("a.txt", "test_gone\ntest_a", "test_a"),
    ("a.txt", "test_a\ntest_gone", "test_a\n"),
    ("a.txt", "# why\ntest_gone\n# how\ntest_a\n", "# why\n# how\ntest_a\n"),
    ("a.txt", "# http://a/1\ntest_gone\n# b\ntest_a\n", "# http://a/1\n\n# b\ntest_a\n"),
    ("a.txt", "# x [cause: a]\ntest_gone\n\ntest_a\n", "\ntest_a\n"),
    ("a.txt", "# x [cause: a]\ntest_gone\ntest_a\n", "# x [cause: a]\ntest_a\n"),
    ("a.txt", "--deselect=# [cause: a]\n--deselect=gone\n--deselect=# b\n--deselect=a\n",
     "--deselect=# b\n--deselect=a\n"),
    ("a.md", "Cases:\n- u,c,test_gone\n- u,c,test_a\n", "Cases:\n- u,c,test_a\n"),
    ("a.md", "Cases:\nu,c,test_gone\n\nu,c,test_a\n", "Cases:\n~~u,c,test_gone~~\n\nu,c,test_a\n"),
    ("a.md", "Cases: u,c,test_gone\nu,c,test_a\n", "Cases: ~~u,c,test_gone~~\nu,c,test_a\n"),
    *(
        ("a.py", in_dict(before), in_dict(after))
        for before, after in [
            ('("gone", "a")', '("a",)'),
            ('("a", "gone")', '("a",)'),
            ('("a", "gone", "b", "gone2")', '("a", "b")'),
            ('("gone",)', "()"),
            ('["a", "gone"]', '["a"]'),
            ('{"gone"}', "()"),
            ('(\n  # why\n  "gone",  # its own\n  "a"  # kept\n)', '(\n  # why\n  "a",  # kept\n)'),
            ('(\n  "a",  # kept\n  "gone"\n)', '(\n  "a",  # kept\n)'),
            ('(\n  # why\n  "go"\n  "ne",\n)', "(\n  # why\n)"),
            ('(\n  # flaky\n  "gone",\n  # b\n  "a",\n)', '(\n  # flaky\n\n  # b\n  "a",\n)'),
        ]
    ),
    ("a.py", in_dict('(\n  "go"\n  # why\n  "ne",\n)'), in_dict("(\n  # why\n)")),
    ("inductor_huggingface_inference.csv",
     "name,float32,float16\n# é\ngone,fail_accuracy, timeout # x\na,pass,timeout\n",
     "name,float32,float16\n# é\ngone,pass, pass # x\na,pass,timeout\n"),
    ("a.yaml", "- tests: [a, gone]  # é\n  cause: x\n", "- tests: [a]  # é\n  cause: x\n"),
    ("a.yaml", "- tests:\n  - gone\n  # b\n  - a\n", "- tests:\n  # b\n  - a\n"),
    ("a.yaml", "- cause: x\n  tests:\n    - gone\n\n# b\n- tests: a\n", "\n# b\n- tests: a\n"),
    ("a.yaml", "-\n  tests: gone\n  message: |\n    x\n- {tests: a}\n", "- {tests: a}\n"),
    ("a.yaml", "[{tests: gone}, {tests: a}]\n", "[{tests: a}]\n"),
    ("a.yaml", "# all\n- {tests: gone}\n", "# all\n"),
]  # fmt: skip
ENCODINGS = {
    "utf-8": str.encode,
    "marked": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize(("name", "before", "after"), LISTS)
def test_only_the_entry_goes_however_the_file_is_saved(name, before, after):
    for encode in ENCODINGS.values():
        for ending in ("\n", "\r\n", "\r"):
            result = pruned(before.replace("\n", ending), name, encode)
            assert result == encode(after.replace("\n", ending))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "- {tests: gone, cause: &c x}\n- {tests: a, cause: *c}\n"),
        ("a.py", in_dict('(("gone"), "a")')),
    ],
)
def test_a_list_that_would_read_differently_is_refused(name, text):
    with pytest.raises(XputriageError, match="Remove them by hand"):
        pruned(text, name)


def test_a_file_that_changed_meanwhile_is_left_alone(tmp_path):
    path = write(tmp_path / "a.txt", "newer")
    with pytest.raises(XputriageError, match="changed meanwhile"):
        replace_bytes(path, b"older", b"")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["newer"]


def test_three_real_runs_prune_a_list_after_showing_the_diff(tmp_path):
    write(tmp_path / "test_a.py", "def test_bad(): assert 0\ndef test_good(): pass\n")
    run_pytest(tmp_path, "--junitxml=1/unit.xml")
    report = (tmp_path / "1/unit.xml").read_text()
    for day in "23":
        write(tmp_path / day / "unit.xml", report.replace('timestamp="20', f'timestamp="2{day}'))
    path = tmp_path / "unit.txt"
    before = b"# why\r\ntest_a.py::test_good\r\ntest_a.py::test_bad\r\ntest_b.py::test_c\r\n"
    path.write_bytes(before)
    path.chmod(0o640)

    def prune(*args):
        done = xputriage("skiplist", "--prune", "unit.txt", *args, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    assert prune("1", "--write")[:4] == [
        "unit.txt: 0 of 3 entries can go.",
        "  Kept, line 2: has passed 1 time in a row, and needs 3 (test_good)",
        "  Kept, line 3: fails (test_bad)",
        "  Kept, line 4: did not run",
    ]
    assert "-test_a.py::test_good" in prune(*"123")
    assert path.read_bytes() == before
    assert prune(*"123", "--write")[-1] == "Removed 1 entry."
    assert path.read_bytes() == before.replace(b"test_a.py::test_good\r\n", b"")
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o640


def test_a_tables_cell_becomes_pass_but_not_beside_graph_breaks(tmp_path):
    name = "inductor_huggingface_bfloat16_inference_xpu_accuracy.csv"
    write(tmp_path / "run" / name, "dev,name,batch_size,accuracy\nxpu,T5,1,pass\n")
    for commit in "ab":
        xputriage("triage", "run", "--history", "h.db", "--commit", commit, cwd=tmp_path)
    theirs = "name,accuracy,graph_breaks\nT5,timeout,0\n"
    tables = [
        write(tmp_path / folder / "inductor_huggingface_inference.csv", text)
        for folder, text in (("a", "name,float32,bfloat16\nT5,timeout,timeout\n"), ("b", theirs))
    ]
    options = "--history", "h.db", "--passes", "2", "--prune", "a", "--prune", "b", "--write"
    assert "graph_breaks" in xputriage("skiplist", "run", *options, cwd=tmp_path).stdout
    assert [t.read_text() for t in tables] == ["name,float32,bfloat16\nT5,timeout,pass\n", theirs]
