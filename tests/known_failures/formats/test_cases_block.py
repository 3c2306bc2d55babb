"""`Cases:` blocks as people type them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xputriage.known_failures import parse_issue
from xputriage.known_failures.formats.cases_block import parse_cases

URL = "https://github.com/o/r/issues/7"
CLASS = "third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestCommonXPU"
A, B = f"op_ut,{CLASS},test_a", f"op_ut,{CLASS},test_b"


def read(body, labels=("skipped",)):
    return parse_issue(body, URL, labels)


def names(known):
    return [entry.name for entry in known.entries]


@pytest.mark.parametrize(
    "body",
    [
        f"Cases:\n{A}\n{B}",
        f"### Describe the bug\r\n\r\nCases:\r\n{A}\r\n{B}\r\n\r\n### Versions\r\n\r\nmain",
        f"Cases:\n\n{A}\n{B}\n",
        f"Cases:\n```\n{A}\n{B}\n```\nIt began on Monday.",
        f"```python\nCases:\n{A}\n{B}\n```",
        f"cases:\n{A}\n{B}",
        f"**Cases:**\n{A}\n{B}",
        f"### Failed cases:\n{A}\n{B}",
        f"Cases\uff1a\n{A}\n{B}",
        f"Cases: {A}\n{B}",
        f"Cases:\n- {A}\n* {B}",
        f"Cases:\n1. `{A}`\n2. `{B}`",
        f"Cases:\n- [ ] {A}\n- [ ] {B}",
        f"> Cases:\n> {A}\n> {B}",
        f"Cases:\n    {A}  \n\t{B}\xa0",
        f"Cases:<br>\n{A}<br>\n{B}<br/>",
        f"Cases:\n{A} # since Monday\n{B},",
        f"Cases:\nop_ut, {CLASS}, test_a\n" + B.replace("_", "\\_"),
        f"Cases:\n| op_ut | {CLASS} | test_a | failed | boom | XML |\n{B}",
        f"Cases:\n{A}\n\nText.\n\nCases:\n{B}",
        f"Cases:\n{A}\n# Another error\n{B}",
        f"Cases:\n{A}\n<!-- op_ut,{CLASS},test_c -->\n{B}",
        f'Cases:\n{A}\n{B}\nTraceback (most recent call last):\n  File "t.py", line 3, in test_a\n'
        "    x, y, test_input = make()\nRuntimeError: a, b, test_c failed\n",
    ],
)
def test_ways_to_write_two_cases(body):
    known = read(body)
    assert [(e.suite, e.scope, e.name, e.issue) for e in known.entries] == [
        ("op_ut", CLASS, "test_a", URL),
        ("op_ut", CLASS, "test_b", URL),
    ]
    assert known.warnings == ()


@pytest.mark.parametrize(
    "line",
    [
        f"~~{A}~~",
        f"~{A}~",
        f"- ~~{A}~~ fixed",
        f"~~`{A}`~~",
        f"`~~{A}~~`",
        f"**~~{A}~~**",
        f"~~{A}\n{A}\n{A}~~",
        f"op_ut,{CLASS},~~test_a~~",
        f"- [x] {A}",
        f"<del>{A}</del>",
        f"<!--\n{A}\n-->",
        f"# {A}",
    ],
)
def test_a_case_that_is_crossed_out_excuses_nothing(line):
    known = read(f"Cases:\n{line}\n{B}")
    assert (names(known), known.warnings) == (["test_b"], ())


@pytest.mark.parametrize(
    "name",
    ["test_a[1,2]", "test_a[a - b]", "test_a[x # y]", "test_a[a::b|c]", "test_a[[1], [2]]", "tést"],
)
def test_parameters_are_kept_whole(name):
    assert names(read(f"Cases:\nop_ut,{CLASS},{name}\nop_ut,{CLASS},{name} # why")) == [name] * 2


@pytest.mark.parametrize(
    ("line", "suite", "scope", "name"),
    [
        ("op_ut,,test.xpu.test_shape_xpu", "op_ut", "", "test.xpu.test_shape_xpu"),
        ("test_a.py::TestA::test_a || op_ut", "op_ut", "test_a.py::TestA", "test_a"),
        ("../../test/d/test_a.py::TestA::test_a", "", "../../test/d/test_a.py::TestA", "test_a"),
        ("FAILED [0.3s] a.py::test_a[1] - Error: x[2]", "", "a.py", "test_a[1]"),
        ("pytest -v 'a.py::test_a[1]'", "", "a.py", "test_a[1]"),
        (r"C:\src\a.py::test_a[\x00]", "", "C:/src/a.py", r"test_a[\x00]"),
    ],
)
def test_other_ways_to_name_a_test(line, suite, scope, name):
    (entry,) = read(f"Cases:\n{line}").entries
    assert (entry.suite, entry.scope, entry.name) == (suite, scope, name)


@pytest.mark.parametrize(
    "line", ["test_a", "op_ut,test_a", "[Category],[Class name],[Test name]", "These, too, test it"]
)
def test_a_line_that_is_not_understood_is_named(line):
    known = parse_cases(f"Cases:\n{A}\n{line}\n{B}\n", "known.md")
    assert names(known) == ["test_a", "test_b"]
    (warning,) = known.warnings
    assert warning.source == "known.md:3"
    assert warning.message.startswith(f"ignored '{line}'")


@pytest.mark.parametrize("body", [f"Cases:\n{A}\n\nThis one passes:\n{B}", f"{B}\nCases:\n{A}"])
def test_a_case_outside_the_block_is_named_and_excuses_nothing(body):
    known = read(body)
    assert names(known) == ["test_a"]
    assert "outside any Cases: block" in known.warnings[0].message


@pytest.mark.parametrize("body", [None, "", "It fails."])
def test_a_labelled_issue_with_no_block_is_named(body):
    assert [w.message for w in read(body).warnings] == ["has no Cases: line, so it lists nothing."]


def test_the_static_issue_needs_no_header():
    assert names(read(f"# Linux\n{A}\n\n# Windows\n{B}", labels=())) == ["test_a", "test_b"]


def test_the_label_random_marks_flaky_cases():
    assert read(f"Cases:\n{A}", ["skipped", "random"]).entries[0].flaky
    assert not read(f"Cases:\n{A}").entries[0].flaky


PIECES = [
    A,
    "Cases:",
    "\n",
    "\n",
    "~~",
    "```",
    "<!--",
    "-->",
    "# ",
    "- ",
    "[",
    "]",
    "||",
    "::",
    ",",
]


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "a.py", " ", "|"]) | st.text(max_size=3)).map("".join))
def test_any_text_gives_named_entries_or_warnings(text):
    known = parse_cases(text, "known.md")
    assert all(entry.name and "\n" not in entry.text for entry in known.entries)
    assert not any("\n" in w.message or "\x1b" in w.message for w in known.warnings)
