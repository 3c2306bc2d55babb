import pytest

from tests.readers.native.reading import (
    CTEST,
    causes,
    failure,
    kinds,
    of_log,
    of_xml,
    outcomes,
    read,
    rules,
    three_ways,
)
from tests.support import write

pytestmark = pytest.mark.slow

# Older versions' XML does not say that these crashed or timed out.
UNTOLD = ("segv", "hangs")


def test_each_result(project):
    report = of_log(project.run(CTEST)[0])
    assert {test: rule for test, rule in rules(report).items() if rule} == {
        "c++ (a|b) [1]": "driver-out-of-device-memory",
        "segv": "segmentation-fault",
        "hangs": "test-timeout",
        "unbuilt": "program-missing",
        "Process.Ends": "native-assertion",
    }
    seen = outcomes(report)
    assert [seen[test] for test in ("unbuilt", "needs_card")] == ["error", "error"]
    assert [seen[test] for test in ("skips", "disabled")] == ["skipped", "skipped"]
    assert failure(report, "layout.wide").message == "error: wrong layout for tile"
    assert (report.totals.total, len(causes(report)), report.problems) == (14, 11, ())


def test_log_and_report_agree_and_count_once(project):
    log, xml, both = three_ways(*project.run(CTEST))
    assert (causes(both), outcomes(both)) == (causes(log), outcomes(log))
    assert causes(xml).keys() == causes(log).keys()
    assert all(causes(xml)[test] == c for test, c in causes(log).items() if test not in UNTOLD)


def test_a_report_that_says_how_a_test_ended(project):
    log, xml = project.run(CTEST)
    for printed, status in (("loading", "SEGFAULT"), ("waiting", "Timeout")):
        end = f'"/>\n\t\t<system-out>{printed}'
        xml = xml.replace(f'message="{end}', f'message="{status}{end}')
    assert causes(of_xml(xml.replace('message=""', 'message="Failed"'))) == causes(of_log(log))


@pytest.mark.parametrize("options", ["-V", "-V -j4", "-j4 --output-on-failure"])
def test_other_styles_give_the_same_causes(project, options):
    report, usual = (of_log(project.run(line)[0]) for line in (f"ctest {options}", CTEST))
    assert (causes(report), outcomes(report)) == (causes(usual), outcomes(usual))
    assert not report.problems


def test_a_log_without_output_says_so_and_takes_its_reports(project):
    log, _, both = three_ways(*project.run("ctest --output-junit XML"))
    usual = of_log(project.run(CTEST)[0])
    assert outcomes(log) == outcomes(usual)
    assert "--output-on-failure" in log.warnings[0].message
    assert (causes(both), both.warnings) == (causes(usual), ())


def test_a_pasted_summary(project):
    log = project.run(CTEST)[0]
    report = of_log(log[log.rindex("\n", 0, log.index("% tests passed")) :])
    assert causes(report).keys() == causes(of_log(log)).keys()
    assert report.totals == of_log(log).totals


def test_a_retry_that_passes_is_flaky(project, tmp_path):
    write(tmp_path / "CTestTestfile.cmake", 'add_test(once sh -c "rm a || { touch a; false; }")')
    log = project.shell("ctest --repeat until-pass:2 --output-on-failure", tmp_path)[1]
    assert outcomes(of_log(log)) == {"once": "flaky"}


def test_a_failed_set_up_that_ctest_takes_for_a_skip(project, tmp_path):
    test = f"add_test(Card.Copies {project.root}/build/units --gtest_filter=Card.Copies)\n"
    test += "set_tests_properties(Card.Copies PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)"
    write(tmp_path / "CTestTestfile.cmake", test)
    status, verbose = project.shell("STAGE=suite ctest -V --output-junit r.xml", tmp_path)
    plain, xml = project.shell("STAGE=suite ctest", tmp_path)[1], (tmp_path / "r.xml").read_text()
    assert status == 0
    for report in (of_log(verbose), *three_ways(plain, xml)[1:]):
        assert (report.totals.total, outcomes(report)) == (1, {"Card.Copies": "error"})


def test_stop_on_failure_cannot_pass(project):
    log, xml, both = three_ways(*project.run(f"{CTEST} --stop-on-failure"))
    assert kinds(log) == kinds(both) == {"unfinished"}
    assert xml.suites[0].open_ended


def test_finding_no_test_cannot_pass(project):
    passing = project.run("ctest -R '^layout$'")[0]
    assert of_log(passing + project.run("ctest -N")[0]).verdict == "pass"
    assert of_log(passing + project.run("ctest -R absent")[0]).verdict == "incomplete"


def test_a_baseline_tells_apart_the_tests_inside_one_program(project, tmp_path):
    log = project.run("ctest --output-on-failure -R '^(units|layout)$'")[0]
    old = write(tmp_path / "units.log", log)
    assert read({"units.log": log}, baseline=old).verdict == "pass"
    assert (
        read({"units.log": log.replace("Dpas.Throws", "Dpas.Big")}, baseline=old).verdict == "fail"
    )
