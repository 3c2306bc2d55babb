"""The shortcut for plain cases changes nothing but the speed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers.junit.reading import make_case, read_failures
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import read_inputs

PROPERTIES = '<properties><property name="device" value="xpu:0" /></properties>'
OUTPUT = "<system-out>é &lt;\r\n</system-out><system-err>\n</system-err>"
RESULTS = [
    "",
    '<skipped type="pytest.skip" message="m">a.py:1: m</skipped>',
    '<skipped type="pytest.xfail" message="" />',
    '<failure message="RuntimeError: UR_RESULT_ERROR_DEVICE_LOST">'
    "é! &amp;lt; &#38;#10;&#x41;&gt;</failure>",
    '<error message="internal error">x</error>',
]
plain_bodies = st.builds(
    ">{}{}{}</testcase>".format,
    st.sampled_from(["", "", PROPERTIES]),
    st.sampled_from(RESULTS),
    st.sampled_from(["", "", OUTPUT, OUTPUT * 2, PROPERTIES]),
)
odd_bodies = st.sampled_from(
    [
        '><error message="x"><![CDATA[<testcase classname="a" name="c" time="1" />]]>'
        "</error></testcase>",
        ' /><!-- <testcase classname="a" name="c" time="1" /> -->',
        ' /><testcase time="0" />\n',
        ' /></testsuite><testsuite name="next">',
        f">{RESULTS[3]}{OUTPUT}{RESULTS[3]}</testcase>",
        f">{OUTPUT}{RESULTS[3]}</testcase>",
        '><properties><property name="xputriage.outcome" value="flaky" /></properties></testcase>',
    ]
)
ATTRIBUTES = [
    'time="0.1"',
    'time="0.1" file="x/a.py"',
    'file="x/a.py" line="3" time="0.1"',
    'file="b.py" time="0.1"',
]
elements = st.builds(
    '<testcase classname="{}" name="{}" {}{}'.format,
    st.sampled_from(["a", "a", "B", "B", "B", "a.B", ".B", "é", ""]),
    st.sampled_from([*"tuvwxyzB", "w[&amp;]", "é", "test_t (i=1)", "setUpClass (a.B)"]),
    st.sampled_from(ATTRIBUTES[:2] * 3 + ATTRIBUTES),
    st.one_of(st.just(" />"), plain_bodies, plain_bodies.map(str), odd_bodies),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shortcut")


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.lists(elements, min_size=4, max_size=16),
    st.sampled_from([7, 200, 100_000, 100_000]),
    st.sampled_from(["pytest", "other"]),
)
def test_the_shortcut_reads_what_expat_does(folder, cases, piece, runner):
    compare_with_expat(folder, cases, piece, runner)


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a.B"] * 8 + ["B"]),
            st.sampled_from([*"klmnopqrstuvwxyzB", "test_t (i=1)"]),
            st.sampled_from(["", *RESULTS[:3] * 2, RESULTS[3], RESULTS[3]]),
        ),
        min_size=6,
        max_size=16,
    ),
    st.sampled_from(ATTRIBUTES),
    st.sampled_from(["pytest", "other"]),
)
def test_runs_of_cases_are_read_as_expat_reads_each(folder, cases, attributes, runner):
    markup = [
        f'<testcase classname="{classname}" name="{name}" {attributes}>{result}</testcase>'
        for classname, name, result in cases
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("xputriage.readers.junit.shortcut._SHORTEST_RUN", 1)
        compare_with_expat(folder, markup, 100_000, runner)


def compare_with_expat(folder, cases, piece, runner):
    def read_fragments(text):
        (folder / "run.xml").write_bytes(
            f'<testsuites><testsuite name="{runner}">{text}</testsuite></testsuites>'.encode()
        )
        return list(map(vars, read_inputs(find_sources([folder / "run.xml"])).fragments))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("xputriage.readers.junit._PIECE_SIZE", piece)
        # A second space is nothing to expat, and keeps a case from the shortcut.
        assert read_fragments("".join(cases)) == read_fragments(
            "".join(cases).replace(' time="0.1"', '  time="0.1"')
        )


def test_damage_that_lies_within_captured_output_is_missing_data(tmp_path):
    cases = "".join(
        make_case(f"test_{n}", "<system-out>some text</system-out>", "a", 0.1) for n in range(4)
    )
    first, last = cases.index("text"), cases.rindex("some")
    zeroed = cases[:first] + "\0" * (last - first) + cases[last:]
    (tmp_path / "run.xml").write_text(f'<testsuite tests="4">{zeroed}</testsuite>')
    assert read_failures(tmp_path / "run.xml") == (set(), True)
