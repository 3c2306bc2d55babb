"""The real CTest's logs and reports."""

import pytest

from tests.readers.native.reading import (
    CTEST,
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
from tests.support import write

pytestmark = pytest.mark.slow

# Older versions' XML does not say that these crashed or timed out.
WITHOUT_STATUS = ("segv", "hangs")


def test_each_result(project):
    report = triage_log(project.run(CTEST)[0])
    assert {test: rule for test, rule in get_rules(report).items() if rule} == {
        "c++ (a|b) [1]": "driver-out-of-device-memory",
        "segv": "segmentation-fault",
        "hangs": "test-timeout",
        "unbuilt": "program-missing",
        "Process.Ends": "native-assertion",
        "Dpas.Width": "assumption-stated",
        "units": "assumption-stated",
    }
    outcomes = get_outcomes(report)
    assert [outcomes[test] for test in ("unbuilt", "needs_card")] == ["error", "error"]
    assert [outcomes[test] for test in ("skips", "disabled")] == ["skipped", "skipped"]
    assert get_failure(report, "layout.wide").message == "error: wrong layout for tile"
    assert (report.totals.total, len(get_causes(report)), report.problems) == (14, 11, ())


def test_log_and_report_agree_and_count_once(project):
    log, xml, both = triage_three_ways(*project.run(CTEST))
    assert (get_causes(both), get_outcomes(both)) == (get_causes(log), get_outcomes(log))
    assert get_causes(xml).keys() == get_causes(log).keys()
    assert all(
        get_causes(xml)[test] == c
        for test, c in get_causes(log).items()
        if test not in WITHOUT_STATUS
    )


def test_a_report_that_says_how_a_test_ended(project):
    log, xml = project.run(CTEST)
    for printed, status in (("loading", "SEGFAULT"), ("waiting", "Timeout")):
        end = f'"/>\n\t\t<system-out>{printed}'
        xml = xml.replace(f'message="{end}', f'message="{status}{end}')
    assert get_causes(triage_xml(xml.replace('message=""', 'message="Failed"'))) == get_causes(
        triage_log(log)
    )


@pytest.mark.parametrize("options", ["-V", "-V -j4", "-j4 --output-on-failure"])
def test_other_styles_give_the_same_causes(project, options):
    report, usual = (triage_log(project.run(line)[0]) for line in (f"ctest {options}", CTEST))
    assert (get_causes(report), get_outcomes(report)) == (get_causes(usual), get_outcomes(usual))
    assert not report.problems


def test_a_log_without_output_says_so_and_takes_its_reports(project):
    log, _, both = triage_three_ways(*project.run("ctest --output-junit XML"))
    usual = triage_log(project.run(CTEST)[0])
    assert get_outcomes(log) == get_outcomes(usual)
    assert "--output-on-failure" in log.warnings[0].message
    assert (get_causes(both), both.warnings) == (get_causes(usual), ())


def test_a_pasted_summary(project):
    log = project.run(CTEST)[0]
    report = triage_log(log[log.rindex("\n", 0, log.index("% tests passed")) :])
    assert get_causes(report).keys() == get_causes(triage_log(log)).keys()
    assert report.totals == triage_log(log).totals


def test_a_retry_that_passes_is_flaky(project, tmp_path):
    write(tmp_path / "CTestTestfile.cmake", 'add_test(once sh -c "rm a || { touch a; false; }")')
    log = project.run_shell("ctest --repeat until-pass:2 --output-on-failure", tmp_path)[1]
    assert get_outcomes(triage_log(log)) == {"once": "flaky"}


def test_a_failed_set_up_that_ctest_takes_for_a_skip(project, tmp_path):
    test = f"add_test(Card.Copies {project.root}/build/units --gtest_filter=Card.Copies)\n"
    test += "set_tests_properties(Card.Copies PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)"
    write(tmp_path / "CTestTestfile.cmake", test)
    status, verbose = project.run_shell("STAGE=suite ctest -V --output-junit r.xml", tmp_path)
    plain, xml = (
        project.run_shell("STAGE=suite ctest", tmp_path)[1],
        (tmp_path / "r.xml").read_text(),
    )
    assert status == 0
    for report in (triage_log(verbose), *triage_three_ways(plain, xml)[1:]):
        assert (report.totals.total, get_outcomes(report)) == (1, {"Card.Copies": "error"})


def test_stop_on_failure_cannot_pass(project):
    log, xml, both = triage_three_ways(*project.run(f"{CTEST} --stop-on-failure"))
    assert get_problem_kinds(log) == get_problem_kinds(both) == {"unfinished"}
    assert xml.suites[0].open_ended


def test_finding_no_test_cannot_pass(project):
    passing = project.run("ctest -R '^layout$'")[0]
    assert triage_log(passing + project.run("ctest -N")[0]).verdict == "pass"
    assert triage_log(passing + project.run("ctest -R absent")[0]).verdict == "incomplete"


def test_a_baseline_tells_apart_the_tests_inside_one_program(project, tmp_path):
    log = project.run("ctest --output-on-failure -R '^(units|layout)$'")[0]
    old = write(tmp_path / "units.log", log)
    assert triage_files({"units.log": log}, baseline=old).verdict == "pass"
    assert (
        triage_files({"units.log": log.replace("Dpas.Throws", "Dpas.Big")}, baseline=old).verdict
        == "fail"
    )
