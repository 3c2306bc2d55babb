"""What holds for any input: in any order, cut anywhere, or edited at random."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xputriage
from tests.support import FIXTURES
from xputriage.outputs import FORMATS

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
        sample = folder / "sample.json"
        xputriage.save(xputriage.triage(SAMPLES[1]), sample)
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
