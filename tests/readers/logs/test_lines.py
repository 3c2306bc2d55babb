"""Line endings, timestamps and other plugins' spellings of pytest's lines."""

import pytest

from tests.readers.logs.consoles import (
    messages,
    read,
    session,
)
from tests.support import FIXTURES


def test_gitlab_breaks_a_line_where_it_was_flushed(tmp_path):
    lines = ["01O ===== test session starts =====", "01O a.py::test_b ", "01O+FAILED [100%]"]
    log = "".join(f"2026-08-01T10:00:00.1Z {line}\n" for line in lines)
    assert list(messages(read(tmp_path, log))) == ["a.py::test_b"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "prefix", ["2026-08-01T10:00:00.1234567Z ", "job\tstep\t2026-08-01T10:00:00.1Z "]
)
def test_timestamps_and_several_sessions(tmp_path, prefix):
    texts = [
        (FIXTURES / f"pytest/9.2/console/triton_{n}.log").read_text() for n in ("ids", "rerun")
    ]
    lines = ["##[group]Run tests", *"".join(texts).splitlines(), "##[error]exit code 1."]
    report = read(tmp_path, "".join(f"{prefix}{line}\r\n" for line in lines))
    assert [(s.name, s.totals.failed) for s in report.suites] == [("ids", 16), ("rerun", 1)]
    assert not report.problems


def test_windows(tmp_path):
    lines = [
        "nn\\test_a.py::test_x[a\\b] FAILED [100%]",
        "=== short test summary info ===",
        "##[error]FAILED nn\\test_a.py::test_x[a\\b] - ValueError: x",
    ]
    log = session(*lines, closing="1 failed in 1.0s", rootdir="C:\\My Work\\r")
    assert messages(read(tmp_path, log.replace("\n", "\r\n"))) == {
        "nn/test_a.py::test_x[a\\b]": "ValueError: x"
    }


def test_the_closing_lines_of_pytest_pretty(tmp_path):
    log = (
        "F       [ 50%]test_a.py:0 test_a - assert 0….       [100%]\n=== FAILURES ===\n"
        "___ test_a ___\ntest_a.py:1: in test_a\nE   assert 0\n"
        "Results (0.15s):\n         1 failed\n         1 passed\nResults (2.0s):\nof another tool\n"
    )
    report = read(tmp_path, log)
    assert (report.totals.total, report.totals.failed, report.problems) == (2, 1, ())
