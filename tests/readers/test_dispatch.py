"""Each file, and each part of one, is read, plainly unrelated, or a problem."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xputriage
from tests.readers.logs.consoles import messages, session
from tests.support import FIXTURES, junit, write
from tests.support import xputriage as run
from xputriage.util.files import MixedEncodingsError, decode_chunks

GREEN, RED = junit({"test_x": None}), junit({"test_y": "ValueError: y"})
QUIET = "..                                  [100%]\n2 passed in 0.04s\n"
FAILED = session("a.py::test_a FAILED [100%]", closing="1 failed in 1.0s")


def triage_beside_a_pass(tmp_path, name, text):
    write(tmp_path / "run.xml", GREEN)
    write(tmp_path / name, text)
    return xputriage.triage(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.log", "alpha FAILED a.py::test_a - x\nbeta 1 failed in 0.10s\n"),
        ("job.log", QUIET + "FKilled\n"),
        ("job.log", QUIET + "..F"),
        ("job.log", QUIET + ".."),
        ("job.log", "..F\n" + QUIET),
        ("job.log", "..F" + QUIET),
        ("job.log", "..." + QUIET),
        ("job.log", ".F" + session("a.py . [100%]", closing="1 passed in 1.0s")),
        ("job.log", "..."),
        ("job.log", "..\n!!!! _pytest.outcomes.Exit: gpu lost !!!!\n2 passed in 0.04s\n"),
        ("job.log", "..\nINTERNALERROR> Traceback (most recent call last):\n2 passed in 0.04s\n"),
        ("job.log", QUIET + "[  FAILED  ] Dpas.Width (0 ms)\n"),
        ("job.log", QUIET + "##[error]Process completed with exit code 1.\n"),
        ("job.log", QUIET.replace("\n", "\nFAIL Required test coverage of 90% not reached\n", 1)),
        ("job.log", "+ timeout 60 pytest -q\n..\nTerminated\n"),
        ("job.log", "12:00:01  + pytest -q\n12:00:09  ..F\n"),
        ("job.log", "12:00:01  ERROR: file or directory not found: tests\n"),
        ("job.log", "no failures          3 tests: 3 passed\n" + QUIET + "FKilled\n"),
        ("cases.csv", "name,status\ngemm,failed\n"),
        ("cases.yaml", "- name: gemm\n  outcome: failed\n"),
        ("ctest.txt", "50% tests passed, 1 tests failed out of 2\n"),
        ("lit.out", "FAIL: TRITON :: Conversion/dpas.mlir (1 of 2)\n"),
        ("results.tap", "1..2\nok 1 - a\nnot ok 2 - b\n"),
        ("accuracy.csv", "name,accuracy\nBart,fail_accuracy\n"),
        ("results.tsv", "name\tresult\ntest_add\tFAILED\n"),
        ("results.txt", "Test        Result\ngemm        FAIL\n"),
        ("summary.md", "# Night\n\n| Name | Result |\n|---|---|\n| `test_add` | ❌ failed |\n"),
        ("report.json", '{"tests": [{"nodeid": "a.py::test_a", "outcome": "failed"}]}'),
        ("cases.jsonl", '{"name": "test_a", "status": "FAIL"}\n'),
        ("nunit.xml", '<?xml version="1.0"?><run><test-case name="a" result="Failed"/></run>'),
        ("run.trx", '<TestRun><UnitTestResult testName="a" outcome="Failed"/></TestRun>'),
    ],
)
def test_results_that_are_not_read_stop_a_pass(tmp_path, name, text):
    report = triage_beside_a_pass(tmp_path, name, text)
    assert report.verdict != "pass"
    assert report.problems[0].source.endswith(name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("build.log", "[ 50%] Building a.o\n-- Performing Test HAS_SYCL - Failed\n...\nF\ndone\n"),
        ("build.log", "FAILED: a.o\n1 error generated.\nninja: build stopped\nCompiling...\n"),
        ("pip.txt", "Downloading torch.whl\n..........\nSuccessfully installed pytest-9.2.0\n"),
        ("README", f"Run it:\n\n{FAILED}"),
        ("README.md", "| Test | Result |\n|---|---|\n| test_a | failed |\n"),
        ("notes.md", FAILED),
        ("test_parser.py", f'LOG = """{FAILED}"""'),
        ("job.log", f"+ grep -c '<testsuite ' run.xml\n{QUIET}Result: 2 passed in 0.04s\n"),
        ("dpas_test", "\x7fELF\0\0[  FAILED  ] %s\n"),
        ("psql.1", ".SH NAME\n.RE\n.EE\nE\ntext\n"),
        ("timings.csv", "test,seconds\ntest_a,1.5\n"),
        ("upload.json", '{"status": "error", "message": "retrying"}'),
    ],
)
def test_unrelated_text_is_ignored(tmp_path, name, text):
    report = triage_beside_a_pass(tmp_path, name, text)
    assert (report.verdict, report.warnings) == ("pass", ())


@pytest.mark.slow
@pytest.mark.parametrize("source", ["replay/run", "pytest/9.2/triton/basic.xml"])
def test_our_outputs_of_a_red_night_are_ignored(tmp_path, source):
    source = FIXTURES / source
    outputs = [f"--output={tmp_path}/report.{e}" for e in ("md", "txt", "csv", "html")]
    assert run("triage", source, *outputs, "--export", tmp_path).returncode == 0
    write(tmp_path / "repro.txt", run("repro", source).stdout)
    report = triage_beside_a_pass(tmp_path, "skips.txt", run("skiplist", source).stdout)
    assert (report.verdict, report.warnings) == ("pass", ())


@pytest.mark.parametrize("name", ["job.log", "job.xml", "job.console"])
@pytest.mark.parametrize(
    "text",
    [f"{GREEN}\n{FAILED}", f"+ cat\n{GREEN}{FAILED}", f"{QUIET}+ cat\n{RED}", f"{RED}{QUIET}"],
)
def test_reports_and_sessions_in_one_file_are_all_read(tmp_path, name, text):
    report = xputriage.triage(write(tmp_path / name, text).parent)
    assert (len(messages(report)), report.problems) == (1, ())
    assert report.totals.passed


@pytest.mark.parametrize(("seconds", "total"), [("0.038", 2), ("7.5", 4)])
def test_a_quiet_log_joins_the_report_of_its_size_and_time(tmp_path, seconds, total):
    report = junit({"test_a": None, "test_b": None})
    write(tmp_path / "junit.xml", report.replace('"pytest"', f'"pytest" time="{seconds}"'))
    assert xputriage.triage(write(tmp_path / "job.log", QUIET).parent).totals.total == total


def test_a_long_report_in_a_log_loses_nothing(tmp_path):
    cases = {f"test_{n}": "ValueError: x" if n == 2000 else None for n in range(4000)}
    totals = xputriage.triage(write(tmp_path / "job.log", f"+ cat\n{junit(cases)}\n")).totals
    assert (totals.total, totals.failed) == (4000, 1)


LINES = st.lists(
    st.sampled_from(["=== 1 failed in 1s ===\n", "test_é ✓ 上 passed\r\n"]), min_size=1
)
PARTS = st.lists(st.tuples(LINES, st.sampled_from(["utf-8", "utf-16", "utf-16-le"])), min_size=1)


@pytest.mark.slow
@given(PARTS, st.integers(0, 1000), st.integers(1, 30_000))
def test_the_parts_of_a_file_are_all_read_or_it_is_refused(parts, padding, size):
    texts = [
        ("a line of output\n" * (padding + 1) + "".join(lines), codec) for lines, codec in parts
    ]
    data = b"".join(text.encode(codec) for text, codec in texts)
    chunks = (data[start : start + size + 50] for start in range(0, len(data), size + 50))
    if len({codec == "utf-8" for _, codec in parts}) > 1:
        with pytest.raises(MixedEncodingsError):
            list(decode_chunks(chunks))
    else:
        assert "".join(decode_chunks(chunks)) == "".join(text for text, _ in texts)
