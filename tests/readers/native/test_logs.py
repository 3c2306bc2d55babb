"""Whole CI logs and their damage."""

import re

import pytest

import xputriage
from tests.readers.native.reading import (
    CTEST,
    GTEST,
    LIT,
    get_causes,
    get_outcomes,
    triage_files,
    triage_log,
    triage_xml,
)
from tests.support import run_pytest, write
from tests.support import xputriage as cli

pytestmark = pytest.mark.slow

EACH_RUNNER = pytest.mark.parametrize("line", [GTEST, CTEST, LIT], ids=["gtest", "ctest", "lit"])
PASSING = {
    "gtest": f"{GTEST} --gtest_filter='Card.*:Process.*'",
    "ctest": f"{CTEST} -R '^(layout|skips)$'",
    "lit": f"{LIT} --filter 'passes|xfail'",
}


@EACH_RUNNER
@pytest.mark.parametrize(
    "prefix", ["2026-01-05T01:02:{:02}.1234567Z ", "[01:02:{:02}] ", "#12 3.{:03} ", "  "]
)
def test_line_prefixes_and_line_endings(project, line, prefix):
    log = project.run(line)[0]
    lines = (f"{prefix.format(n % 60)}{text}\r\n" for n, text in enumerate(log.split("\n")))
    report, plain = triage_log("".join(lines)), triage_log(log)
    assert (get_causes(report), report.totals, report.problems) == (
        get_causes(plain),
        plain.totals,
        (),
    )


@pytest.mark.parametrize("runner", PASSING)
def test_no_cut_passes(project, runner):
    log, xml = project.run(PASSING[runner])
    assert triage_log(log).verdict == triage_xml(xml).verdict == "pass"
    end = re.search(r"\[  PASSED  \]|\d+% tests passed|  Passed  ", log).start()
    starts = [match.end() for match in re.finditer("\n", log[:end])]
    assert all(triage_log(log + log[:cut]).problems for cut in starts)
    assert {triage_xml(xml[:cut]).verdict for cut in range(150, len(xml) - 5, 97)} == {"incomplete"}


@pytest.mark.parametrize("runner", PASSING)
def test_a_failed_job_with_passing_tests_is_incomplete(project, runner):
    log = project.run(PASSING[runner])[0] + "##[error]Process completed with exit code 1.\n"
    assert triage_log(log).verdict == "incomplete"


@EACH_RUNNER
def test_a_failure_that_was_lost_is_noticed(project, line):
    log, xml = project.run(line)
    kept = (text for text in log.split("\n") if not re.search("Dpas.Width|Dpas=Width", text))
    assert triage_log("\n".join(kept)).problems
    assert triage_xml(re.sub(r'(?s)<testcase [^>]*Width".*?</testcase>', "", xml)).problems


def test_several_runners_beside_pytest(project, tmp_path):
    logs = [project.run(line)[0] for line in (CTEST, GTEST, LIT)]
    # What a test of pytest's printed is no run of its own.
    quoted = logs[1].replace("Dpas.", "Quoted.")
    write(tmp_path / "test_a.py", f"def test_a():\n    print({quoted!r})\n    assert False\n")
    session = run_pytest(tmp_path, "-v").stdout
    log = "".join([logs[0], session, *logs[1:], "Process completed with exit code 1.\n"])
    report = triage_files({"ci.log": log})
    runners = {"ci": "pytest", "ci-ctest": "ctest", "ci-gtest": "gtest", "ci-lit": "lit"}
    assert {suite.name: suite.runner for suite in report.suites} == runners
    assert (report.totals.total, report.problems) == (14 + 15 + 26 + 1, ())
    reports = {f"{n}.xml": project.run(line)[1] for n, line in enumerate((CTEST, GTEST, LIT))}
    assert triage_files({"ci.log": log, **reports}).totals == report.totals


@pytest.mark.parametrize(
    ("start", "word"),
    [
        ("-- Testing: 1 tests, 1 workers --\nFAIL: ", " :: "),
        ("Test project /a\n1/1 Test #1: ", "a . "),
        ("[ RUN      ] A.b\n", "a:1: "),
    ],
)
def test_a_huge_line_is_only_text(start, word):
    assert triage_log(start + word * 20_000).problems


@pytest.mark.parametrize(
    ("line", "start"),
    [(GTEST, "[ RUN  "), (CTEST, " 1/14 Test"), (f"{LIT} -j1 --order lexical", "FAIL: ")],
)
def test_a_log_that_lost_its_start(project, line, start):
    log = project.run(line)[0]
    assert get_causes(triage_log(log[log.index(f"\n{start}") :])) == get_causes(triage_log(log))


def test_a_crash_swallows_no_later_runner(project):
    crashed = project.run("STAGE=segv ./units; true")[0]
    report = triage_log(crashed + project.run(CTEST)[0] + crashed + project.run(LIT)[0])
    assert {"Process.Ends", "unbuilt", "TRITON :: xpass.mlir"} <= get_causes(report).keys()


def test_two_runs_of_the_same_tests_are_not_joined(project):
    failing = project.run(f"STAGE=suite {PASSING['gtest']}")[0]
    report = triage_files({"a/units.log": failing, "b/units.xml": project.run(PASSING["gtest"])[1]})
    assert (report.totals.total, report.verdict) == (6, "fail")


@EACH_RUNNER
@pytest.mark.parametrize("name", ["saved.json", "merged.xml"])
def test_our_own_reports_keep_ids_and_commands(project, tmp_path, line, name):
    xml = write(tmp_path / "in/units.xml", project.run(line)[1])
    assert cli("triage", xml, "-o", tmp_path / name).returncode == 0
    first, again = xputriage.triage(xml), xputriage.triage(tmp_path / name)
    assert get_outcomes(again) == get_outcomes(first)
    assert {f.reproduce for f in again.failures()} == {f.reproduce for f in first.failures()}
