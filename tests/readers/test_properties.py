import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xputriage
from tests.support import FIXTURES, junit
from xputriage.outputs import FORMATS
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import read_inputs

pytestmark = pytest.mark.slow

SAMPLES = [
    *sorted(FIXTURES.glob("pytest/9.2/console/triton_[bcrs]*.log")),
    *sorted(FIXTURES.glob("pytest/9.2/triton/*.xml")),
    FIXTURES / "replay/run/intel.log",
]
GREEN_LOG = (
    "=== test session starts ===\ncollected 2 items\n\n"
    "a.py::test_x PASSED [ 50%]\na.py::test_y PASSED [100%]\n\n=== 2 passed in 0.1s"
)
PIECES = [b"<", b">", b'"', b"\n", b"[", b"]", b"::", b"\0", b"\xff", b"&#", b"<testcase ", b"_ "]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def read(path):
    """The readers alone, which is quick enough to try every byte."""
    inputs = read_inputs(find_sources([path]))
    readings = inputs.fragments
    missing = inputs.problems or any(r.problems or getattr(r, "unfinished", "") for r in readings)
    return {key[1] for reading in readings for key in reading.failures}, bool(missing)


def test_a_report_cut_at_any_byte_never_passes_and_keeps_every_completed_failure(folder):
    cases = {
        "test_a": None,
        "test_b": "Error: <é>",
        "test_c": "skip",
        "test_d": "x",
        "test_e": None,
    }
    data = ('<?xml version="1.0" encoding="utf-8"?>' + junit(cases)).encode()
    ends = {
        name: data.index(b"</failure>", data.index(name.encode())) for name in ("test_b", "test_d")
    }
    for size in range(len(data)):
        (folder / "cut.xml").write_bytes(data[:size])
        failing, missing = read(folder / "cut.xml")
        assert missing, size
        assert {name for name, end in ends.items() if end <= size} <= failing <= ends.keys(), size


def test_a_log_cut_at_any_byte_never_passes(folder):
    for size in range(len(GREEN_LOG) + 1):
        (folder / "cut.log").write_text(GREEN_LOG[:size])
        verdict = xputriage.triage(folder / "cut.log").verdict
        assert verdict == ("pass" if size == len(GREEN_LOG) else "incomplete"), size


@settings(max_examples=8)
@given(st.permutations(SAMPLES))
def test_the_order_of_files_does_not_change_the_report(paths):
    assert xputriage.triage(*paths) == xputriage.triage(*SAMPLES)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(SAMPLES), min_size=1, max_size=3), st.text(max_size=30))
def test_saved_json_loads_back_to_the_same_report(folder, paths, text):
    report = xputriage.triage(*paths, baseline=paths[0], device=text)
    report = replace(report, groups=tuple(replace(g, title=text + g.id) for g in report.groups))
    xputriage.save(report, folder / "saved.json")
    assert xputriage.triage(folder / "saved.json") == report


edits = st.lists(
    st.tuples(
        st.floats(0, 1), st.integers(0, 200), st.sampled_from(PIECES) | st.binary(max_size=8)
    ),
    min_size=1,
    max_size=6,
)


@settings(max_examples=80)
@given(st.sampled_from([*SAMPLES, "saved", "zip"]), edits)
def test_no_input_gives_a_traceback(folder, sample, changes):
    if sample == "saved":
        xputriage.save(xputriage.triage(SAMPLES[1]), sample := folder / "sample.json")
    elif sample == "zip":
        sample = folder / shutil.make_archive(folder / "sample", "zip", FIXTURES / "replay/run")
    data = sample.read_bytes()
    for place, length, piece in changes:
        start = int(place * len(data))
        data = data[:start] + piece + data[start + length :]
    (folder / "edited").write_bytes(data)
    report = xputriage.triage(folder / "edited")
    assert report.totals.total or report.verdict != "pass"
    assert all(xputriage.render(report, name) for name in FORMATS)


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


@settings(max_examples=300)
@given(
    st.lists(elements, min_size=4, max_size=16),
    st.sampled_from([7, 200, 100_000, 100_000]),
    st.sampled_from(["pytest", "other"]),
)
def test_the_shortcut_reads_what_expat_does(folder, cases, piece, runner):
    def readings(text):
        (folder / "run.xml").write_bytes(
            f'<testsuites><testsuite name="{runner}">{text}</testsuite></testsuites>'.encode()
        )
        return list(map(vars, read_inputs(find_sources([folder / "run.xml"])).fragments))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("xputriage.readers.junit._PIECE", piece)
        # A second space is nothing to expat, and keeps a case from the shortcut.
        assert readings("".join(cases)) == readings(
            "".join(cases).replace(' time="0.1"', '  time="0.1"')
        )


def case(name, body):
    return f'<testcase classname="a" name="{name}" time="0.1">{body}</testcase>'


def test_damage_that_lies_within_captured_output_is_missing_data(folder):
    cases = "".join(case(f"test_{n}", "<system-out>some text</system-out>") for n in range(4))
    first, last = cases.index("text"), cases.rindex("some")
    zeroed = cases[:first] + "\0" * (last - first) + cases[last:]
    (folder / "run.xml").write_text(f'<testsuite tests="4">{zeroed}</testsuite>')
    assert read(folder / "run.xml") == (set(), True)


@pytest.mark.parametrize("place", ["message", "traceback", "output"])
def test_a_huge_text_gives_what_it_would_if_it_were_read_whole(folder, monkeypatch, place):
    texts = {"message": "ValueError: x", "traceback": "", "output": "x"}
    texts[place] = "ValueError: first " + "chatter " * 700_000 + "last"
    body = '<failure message="{message}">{traceback}</failure><system-out>{output}</system-out>'
    text = case("test_a", body.format(**texts)) + case("test_b", "")
    (folder / "run.xml").write_text(f'<testsuite tests="2">{text}</testsuite>')
    monkeypatch.setattr("xputriage.util.limits.XML_TAG", 2**20)
    bounded = xputriage.triage(folder / "run.xml")
    monkeypatch.setattr("xputriage.readers.junit._PIECE", 2**24)
    assert bounded == xputriage.triage(folder / "run.xml")
    assert (bounded.totals.failed, bounded.totals.passed, bounded.problems) == (1, 1, ())
