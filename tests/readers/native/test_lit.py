"""The real lit's logs and reports."""

import pytest

from tests.readers.native.reading import (
    LIT,
    get_causes,
    get_failure,
    get_outcomes,
    get_problem_kinds,
    get_rules,
    triage_files,
    triage_log,
    triage_three_ways,
)
from tests.support import write

pytestmark = pytest.mark.slow

DPAS = "TRITON :: Conversion/dpas.mlir"


def test_each_result(project):
    report = triage_log(project.run(LIT)[0])
    assert {test: rule for test, rule in get_rules(report).items() if rule} == {
        DPAS: "filecheck-failed",
        "TRITON :: Conversion/v1_2/c++load.mlir": "filecheck-failed",
        "TRITON :: Conversion/aborts.mlir": "native-assertion",
        "TRITON :: unbuilt.mlir": "program-missing",
        "TRITON :: xpass.mlir": "unexpected-success",
        "TRITON-Unit :: ./DpasTests/Dpas/Throws": "driver-out-of-device-memory",
        "TRITON-Unit :: ./DpasTests/Dpas/Width": "assumption-stated",
        "TRITON-Unit :: ./DpasTests/Cast/1/IsNarrow": "assumption-stated",
    }
    outcomes = get_outcomes(report)
    names = ("passes", "flaky", "xfail", "unsupported", "unresolved")
    expected = ["passed", "flaky", "xfailed", "skipped", "error"]
    assert [outcomes[f"TRITON :: {name}.mlir"] for name in names] == expected
    assert get_failure(report, DPAS).location == "dpas.mlir:2: // CHECK: ttig.dpas"
    assert (report.totals.total, len(get_causes(report)), report.problems) == (26, 14, ())


def test_log_and_report_agree_and_count_once(project):
    log, xml, both = triage_three_ways(*project.run(LIT))
    assert get_causes(log) == get_causes(xml) == get_causes(both)
    assert (both.totals, both.problems, xml.problems) == (log.totals, (), ())


@pytest.mark.parametrize("options", ["-sv", "-a", "-v -Dexternal --time-tests"])
def test_other_styles_give_the_same_causes(project, options):
    report, usual = (triage_log(project.run(line)[0]) for line in (f"lit {options} .", LIT))
    assert (get_causes(report), report.problems) == (get_causes(usual), ())
    assert (report.totals.total, report.totals.passed) == (26, usual.totals.passed)


@pytest.mark.parametrize("options", ["", "-s"])
def test_a_log_without_output_says_so_and_takes_its_reports(project, options):
    log, xml, both = triage_three_ways(*project.run(f"lit {options} . --xunit-xml-output XML"))
    assert get_causes(log).keys() == get_causes(xml).keys()
    assert "lit -v" in log.warnings[0].message
    assert (get_causes(both), both.totals.total, both.warnings) == (get_causes(xml), 26, ())


def test_a_timeout_and_tests_that_were_not_selected(project):
    for report in triage_three_ways(*project.run(f"{LIT} -Dslow --timeout 1 --filter hangs")):
        assert get_rules(report) == {"TRITON :: hangs.mlir": "test-timeout"}
        assert (report.totals.total, report.problems) == (1, ())


def test_a_shard_that_crashed(project):
    log, xml, both = triage_three_ways(*project.run(f"STAGE=abort {LIT} --filter DpasTests"))
    assert get_causes(log) == get_causes(xml) == get_causes(both)
    errors = [e for g in log.groups for f in g.failures for e in g.get_errors(f)]
    (crash,) = (error for error in errors if error.rule == "native-assertion")
    assert crash.statement == "Process.Ends"
    assert get_problem_kinds(log) == get_problem_kinds(xml) == {"unfinished"}


@pytest.mark.parametrize("errors", ["", "2>/dev/null"])
def test_a_limit_on_failures_cannot_pass(project, errors):
    for report in triage_three_ways(
        *project.run(f"{LIT} -j1 --max-failures 1 --filter mlir {errors}")
    ):
        assert get_problem_kinds(report) == {"unfinished"}


def test_a_lit_that_did_not_start_cannot_pass(project):
    log = project.run("lit . --filter passes")[0]
    assert triage_log(log).verdict == "pass"
    assert triage_log(log + project.run("lit . --filter absent")[0]).verdict == "incomplete"


def test_a_baseline_tells_two_checks_of_one_file_apart(project, tmp_path):
    log = project.run("lit -v . --filter 'passes|Conversion/dpas'")[0]
    old = write(tmp_path / "units.log", log)
    moved, other = log.replace("mlir:2:", "mlir:9:"), log.replace("ttig.dpas", "tt.return")
    assert triage_files({"units.log": moved}, baseline=old).verdict == "pass"
    assert triage_files({"units.log": other}, baseline=old).verdict == "fail"
