"""XML that is cut, garbled or badly escaped loses no failure, and never passes."""

import pytest

import xputriage
from tests.readers.junit.reading import FAIL, make_case, read_failures, triage_cases
from tests.support import junit, write


@pytest.mark.parametrize(
    "body",
    [
        '<failure message="ValueError: a < b & c">ValueError: a < b & c</failure>',
        '<failure message="ValueError: a "b" c">x</failure>',
        '<failure message="ValueError: a">in <module> <!-- <error> &nbsp; &#0;</failure>',
        '<failure message="ValueError: a"><![CDATA[\x1b[31m</testcase>]]></failure>',
    ],
)
def test_unescaped_text_loses_nothing(tmp_path, body):
    report = triage_cases(
        tmp_path, make_case("test_x", body) + make_case("test_y") + make_case("test_z", FAIL)
    )
    assert (report.totals.failed, report.totals.passed, report.problems) == (2, 1, ())
    assert all("ValueError" in failure.message for failure in report.failures())


def test_a_hole_in_the_file_never_passes(tmp_path):
    text = junit({"test_a": None, "test_b": "ValueError: x", "test_c": None})
    start, end = text.index("<failure"), text.index("</failure>") + len("</failure>")
    report = xputriage.triage(write(tmp_path / "r.xml", text[:start] + "\0" * 60 + text[end:]))
    assert (report.verdict, report.totals.passed) == ("incomplete", 2)


@pytest.mark.slow
def test_a_report_cut_at_any_byte_never_passes_and_keeps_every_completed_failure(tmp_path):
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
        (tmp_path / "cut.xml").write_bytes(data[:size])
        failing, missing = read_failures(tmp_path / "cut.xml")
        assert missing, size
        assert {name for name, end in ends.items() if end <= size} <= failing <= ends.keys(), size


@pytest.mark.slow
@pytest.mark.parametrize("place", ["message", "traceback", "output"])
def test_a_huge_text_gives_what_it_would_if_it_were_read_whole(tmp_path, monkeypatch, place):
    texts = {"message": "ValueError: x", "traceback": "", "output": "x"}
    texts[place] = "ValueError: first " + "chatter " * 700_000 + "last"
    body = '<failure message="{message}">{traceback}</failure><system-out>{output}</system-out>'
    text = make_case("test_a", body.format(**texts), "a", 0.1) + make_case("test_b", "", "a", 0.1)
    (tmp_path / "run.xml").write_text(f'<testsuite tests="2">{text}</testsuite>')
    monkeypatch.setattr("xputriage.util.limits.XML_TAG", 2**20)
    bounded = xputriage.triage(tmp_path / "run.xml")
    monkeypatch.setattr("xputriage.readers.junit._PIECE_SIZE", 2**24)
    assert bounded == xputriage.triage(tmp_path / "run.xml")
    assert (bounded.totals.failed, bounded.totals.passed, bounded.problems) == (1, 1, ())
