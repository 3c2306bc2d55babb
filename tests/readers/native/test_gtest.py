"""The real GoogleTest's logs and reports."""

import pytest

from tests.readers.native.reading import (
    GTEST,
    get_causes,
    get_failure,
    get_outcomes,
    get_problem_kinds,
    get_rules,
    triage_files,
    triage_log,
    triage_three_ways,
    triage_xml,
)

pytestmark = pytest.mark.slow

FAILING = {
    *("Dpas.Width", "Dpas.Open", "Dpas.Twice", "Dpas.Throws", "Cast/1.IsNarrow"),
    *("Sizes/Tile.Fits/1", "Sizes/Tile.Fits/2"),
}
QUIET = "--gtest_filter='Card.*:Process.*'"


def test_log_and_report_agree_and_count_once(project):
    log, xml, both = triage_three_ways(*project.run(GTEST))
    assert get_causes(log) == get_causes(xml) == get_causes(both)
    assert get_outcomes(log) == get_outcomes(xml) == get_outcomes(both)
    assert set(get_causes(log)) == FAILING
    assert (both.totals.total, both.totals.skipped, both.problems) == (15, 2, ())
    assert len(log.groups) == 6, "only the two sizes of one test share a cause"
    assert get_rules(log)["Dpas.Throws"] == "driver-out-of-device-memory"
    opened = get_failure(both, "Dpas.Open")
    assert (opened.message, opened.output) == ("cannot open the cache", "opening")
    assert opened.location == "units.cpp:18"
    assert len(get_failure(log, "Dpas.Twice").further_errors) == 1


@pytest.mark.parametrize(
    "option", ["--gtest_brief=1", "--gtest_color=yes", "--gtest_print_time=0", "--gtest_shuffle"]
)
def test_other_styles_give_the_same_causes(project, option):
    report = triage_log(project.run(f"./units {option}")[0])
    assert get_causes(report) == get_causes(triage_log(project.run(GTEST)[0]))
    assert (report.totals.passed, report.problems) == (6, ())


@pytest.mark.parametrize("option", ["", "--gtest_brief=1"])
def test_a_failure_in_one_round_stands(project, option):
    log, xml = project.run(f"{GTEST} {QUIET} --gtest_repeat=3 {option}")
    assert not triage_xml(xml).groups, "the report has only the last round"
    for report in (triage_log(log), triage_files({"units.log": log, "units.xml": xml})):
        assert set(get_causes(report)) == {"Process.Repeats"}
        assert (report.totals.total, report.problems) == (3, ())


@pytest.mark.parametrize(
    ("stage", "rule"),
    [("segv", "segmentation-fault"), ("abort", "native-assertion"), ("exit", "worker-crashed")],
)
def test_a_crash_belongs_to_the_running_test(project, stage, rule):
    report = triage_log(project.run(f"STAGE={stage} ./units; true")[0])
    assert get_rules(report)["Process.Ends"] == rule
    assert "Dpas.Width" in get_causes(report)
    assert get_problem_kinds(report) == {"unfinished"}


def test_a_crash_in_brief_mode_cannot_pass(project):
    log = project.run(f"STAGE=exit ./units --gtest_brief=1 {QUIET}")[0]
    assert triage_log(log).verdict == "incomplete"


def test_a_test_whose_suite_was_not_set_up_is_no_skip(project):
    log, xml, both = triage_three_ways(*project.run(f"STAGE=suite {GTEST} {QUIET}"))
    assert get_outcomes(log)["Card.Copies"] == get_outcomes(both)["Card.Copies"] == "error"
    assert "no card is free" in get_failure(both, "Card.Copies").message
    assert (both.totals.total, both.problems) == (3, ())
    assert xml.verdict != "pass"


@pytest.mark.parametrize(("stage", "errors"), [("setup", 3), ("teardown", 1)])
def test_the_environments_failure(project, stage, errors):
    log, xml, both = triage_three_ways(*project.run(f"STAGE={stage} {GTEST} {QUIET}"))
    assert get_causes(log) == get_causes(xml) == get_causes(both)
    assert (both.totals.errors, both.totals.skipped) == (errors, 0)


@pytest.mark.parametrize("stage", ["suite", "setup", "teardown"])
def test_brief_mode_loses_no_failure_outside_tests(project, stage):
    report = triage_log(project.run(f"STAGE={stage} ./units --gtest_brief=1 {QUIET}")[0])
    assert f'staged("{stage}")' in next(report.failures()).message


def test_fail_fast_cannot_pass(project):
    for report in triage_three_ways(*project.run(f"{GTEST} --gtest_fail_fast")):
        assert get_problem_kinds(report) == {"unfinished"}


def test_a_listing_is_no_run(project):
    log = project.run("./units --gtest_list_tests")[0] + project.run(f"./units {QUIET}")[0]
    assert triage_log(log).verdict == "pass"


def test_the_form_of_visual_cpp(project):
    log = project.run(GTEST)[0].replace("units.cpp:14: Failure\n", "C:\\w\\units.cpp(14): error: ")
    assert get_causes(triage_log(log)) == get_causes(triage_log(project.run(GTEST)[0]))
    assert get_failure(triage_log(log), "Dpas.Width").location == "C:/w/units.cpp:14"
