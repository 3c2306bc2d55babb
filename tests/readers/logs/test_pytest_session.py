"""A session's totals, and whether it got to its end."""

import pytest

import xputriage
from tests.readers.logs.consoles import (
    causes,
    console,
    messages,
    read,
    session,
)
from tests.support import FIXTURES, write

LOGS = sorted(FIXTURES.glob("pytest/*/console/*.log"))


def find_report(log):
    kind = "xpu_ops" if log.stem.startswith("xpu_ops") else log.stem.partition("_")[0]
    return log.parent.parent / kind / f"{log.stem[len(kind) + 1 :]}.xml"


@pytest.mark.slow
@pytest.mark.parametrize("log", [log for log in LOGS if find_report(log).exists()], ids=str)
def test_a_log_agrees_with_its_report_and_joins_it(log):
    logged, reported = xputriage.triage(log), xputriage.triage(find_report(log))
    joined = xputriage.triage(log, find_report(log))
    crashes = {test for test, cause in causes(reported).items() if cause == "worker-crashed"}
    assert causes(logged).keys() == causes(reported).keys()
    assert {c for c in causes(logged).items() if c[0] not in crashes} <= causes(reported).items()
    assert logged.totals.total == reported.totals.total == joined.totals.total
    assert causes(joined) == causes(logged)


SUITE = """
import pytest

@pytest.mark.parametrize("v", ["a - b", "x] - y[", "it's", "a::b"])
def test_odd(v):
    print("_____ not a title _____")
    print("FAILED to open the device")
    raise ValueError(f"odd {len(v)}")

class TestBox:
    def test_chained(self):
        # RuntimeError: UR_RESULT_ERROR_DEVICE_LOST is only mentioned here.
        try:
            raise RuntimeError("Triton Error [ZE]: 0x78000011")
        except RuntimeError as error:
            raise KeyError("wrapped") from error

    def test_fine(self):
        print("ERROR")

@pytest.fixture
def broken():
    raise ValueError("no fixture")

def test_setup(broken): ...

@pytest.mark.skip(reason="FAILED elsewhere")
def test_skipped(): ...
"""
FAILING = {
    *(f"test_a.py::test_odd[{v}]" for v in ("a - b", "x] - y[", "it's", "a::b")),
    "test_a.py::TestBox::test_chained",
    "test_a.py::test_setup",
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        "",
        "-q",
        "-v",
        "-v -s",
        "-vv -rA --showlocals",
        "-v -n2",
        "-q -n2 --tb=native",
        "--color=yes --tb=short",
        "-v -rN --color=yes",
        "-rN",
    ],
)
def test_real_pytest_in_every_style(tmp_path, options):
    write(tmp_path / "test_a.py", SUITE)
    report = read(tmp_path, console(tmp_path, options))
    by_test = causes(report)
    assert by_test.keys() == FAILING
    assert (report.totals.total, report.totals.skipped, report.problems) == (8, 1, ())
    chained = next(g for g in report.groups if g.example.id.endswith("test_chained"))
    assert chained.category == "kernel-build"


@pytest.mark.slow
def test_failures_that_are_only_counted_are_still_failures(tmp_path):
    write(tmp_path / "test_a.py", SUITE)
    log = console(tmp_path, "--tb=no -rN --junitxml=logs/run.xml")
    alone = read(tmp_path, log)
    assert (alone.verdict, alone.statuses["new"]) == ("fail", 6)
    assert causes(xputriage.triage(tmp_path / "logs")).keys() == FAILING


@pytest.mark.slow
def test_stopping_at_the_first_failure_is_missing_data(tmp_path):
    write(tmp_path / "test_a.py", SUITE)
    assert read(tmp_path, console(tmp_path, "-x")).problems[0].kind == "unfinished"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "options", "whole"),
    [
        ("def test_a(): ...\ndef test_b(): assert 0", "-x", True),
        ("def test_a(): assert 0\ndef test_b(): ...", "-x", False),
        ("def test_a(): raise KeyboardInterrupt\ndef test_b(): ...", "", False),
        ("import pytest\ndef test_a(): ...\ndef test_b(): pytest.exit('bye')", "-v", False),
    ],
)
def test_a_stop_is_missing_data_only_where_tests_were_left(tmp_path, source, options, whole):
    write(tmp_path / "test_a.py", source)
    assert (not read(tmp_path, console(tmp_path, options)).problems) == whole


@pytest.mark.slow
def test_an_error_in_collection_keeps_the_other_files_from_running(tmp_path):
    write(tmp_path / "test_a.py", "import no_such_module")
    assert not read(tmp_path, console(tmp_path)).problems
    write(tmp_path / "test_b.py", "def test_b(): ...")
    report = read(tmp_path, console(tmp_path))
    assert "no_such_module" in messages(report)["test_a.py"]
    assert report.problems[0].kind == "unfinished"


BASIC = FIXTURES / "pytest/9.2/console/triton_basic.log"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["triton_crash", "triton_subtests", "misc_rerun"])
def test_a_log_cut_at_any_line_never_passes(tmp_path, name):
    lines = BASIC.with_stem(name).read_text(encoding="utf-8").splitlines(keepends=True)
    for end in range(1, len(lines), 1 + len(lines) // 40):
        report = read(tmp_path, "".join(lines[:end]))
        assert report.problems


@pytest.mark.parametrize("progress", ["a.py ..", "a.py .. [ 22%]"])
def test_fewer_results_than_were_collected(tmp_path, progress):
    assert read(tmp_path, session(progress, closing="2 passed in 1s")).verdict == "incomplete"
