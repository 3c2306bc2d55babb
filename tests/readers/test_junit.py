import json

import pytest

import xputriage
from tests.support import FIXTURES, junit, write
from xputriage.model.ids import NodeId, parse_classname


def truths(folder):
    truth = json.loads((FIXTURES / folder / "truth.json").read_text(encoding="utf-8"))
    return [pytest.param(FIXTURES / folder / name, t, id=name) for name, t in truth.items()]


def read(tmp_path, cases, header=""):
    text = f'<testsuites><testsuite name="pytest" {header}>{cases}</testsuite></testsuites>'
    return xputriage.triage(write(tmp_path / "run.xml", text))


def case(name, body="", classname="test_a", time=0):
    return f'<testcase classname="{classname}" name="{name}" time="{time}">{body}</testcase>'


FAIL = '<failure message="ValueError: one">ValueError: one</failure>'
ERROR = '<error message="KeyError: two">KeyError: two</error>'
SKIP = '<skipped type="pytest.skip"/>'


@pytest.mark.slow
@pytest.mark.parametrize(("path", "truth"), truths("pytest") + truths("damaged"))
def test_recorded_reports_give_their_truth(path, truth):
    report = xputriage.triage(path)
    names = [NodeId.parse(f.id)[1] or f.id[:-3].replace("/", ".") for f in report.failures()]
    assert sorted(names) == sorted(truth["failing"])
    assert report.totals.total == truth["total"]
    damage = [problem for problem in report.problems if problem.kind != "skipped-tests"]
    assert bool(damage) == (not truth.get("complete", truth["total"]))


@pytest.mark.parametrize(
    ("attempts", "outcome"),
    [
        (["", ""], "flaky"),
        (["", "", FAIL], "failed"),
        ([FAIL, ""], "failed"),
        ([FAIL, ERROR], "failed"),
        ([FAIL, SKIP], "failed"),
        ([SKIP + ERROR], "error"),
        ([FAIL + SKIP], "failed"),
        ([ERROR + FAIL], "failed"),
        (["<rerun>x</rerun>"], "flaky"),
        (["<flakyFailure><system-out>x</system-out></flakyFailure>"], "flaky"),
        ([FAIL + "<rerunFailure/>"], "failed"),
        (['<skipped type="pytest.xfail"/>'] * 2, "xfailed"),
    ],
)
def test_attempts_give_one_outcome(tmp_path, attempts, outcome):
    report = read(tmp_path, "".join(case("test_x", body) for body in attempts))
    assert list(report.suites[0].results()) == [(("test_a.py", "test_x"), outcome)]
    assert len(list(report.failures())) == (outcome in ("failed", "error"))


def test_a_teardown_error_is_kept_beside_the_failure(tmp_path):
    [failure] = read(tmp_path, case("test_x", FAIL) + case("test_x", ERROR)).failures()
    assert failure.message == "ValueError: one"
    assert [error.message for error in failure.further_errors] == ["KeyError: two"]


def test_a_pass_in_another_testsuite_hides_no_failure(tmp_path):
    suites = "".join(f"<testsuite>{case('test_x', body)}</testsuite>" for body in (FAIL, ""))
    report = xputriage.triage(write(tmp_path / "r.xml", f"<testsuites>{suites}</testsuites>"))
    assert report.verdict == "fail"


def test_a_pass_of_a_namesake_outside_the_rootdir_hides_no_failure(tmp_path):
    report = read(tmp_path, case("test_x", FAIL, ".TestA") + case("test_x", "", ".TestA"))
    assert report.verdict == "fail"


def test_a_nameless_last_case_is_an_interruption(tmp_path):
    report = read(tmp_path, case("test_x") + '<testcase time="0.0"/>')
    assert (report.verdict, report.totals.total) == ("incomplete", 1)


def test_a_crashed_attempt_marks_the_next_test_only_in_a_serial_run(tmp_path):
    cases = '<testcase time="0"/>' + case("test_x", time=5) + case("test_y", time=5)
    assert read(tmp_path, cases, 'time="11"').totals.flaky == 1
    parallel = read(tmp_path, cases, 'time="6"')
    assert parallel.totals.flaky == 0
    assert "1 attempt crashed" in parallel.warnings[0].message


def test_failures_that_only_the_header_counts_stop_a_pass(tmp_path):
    assert read(tmp_path, case("test_x"), 'tests="2" failures="1"').verdict == "incomplete"


def test_a_failure_outside_any_case_is_kept(tmp_path):
    [failure] = read(tmp_path, case("test_x") + ERROR).failures()
    assert (failure.message, failure.reproduce) == ("KeyError: two", "")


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
    report = read(tmp_path, case("test_x", body) + case("test_y") + case("test_z", FAIL))
    assert (report.totals.failed, report.totals.passed, report.problems) == (2, 1, ())
    assert all("ValueError" in failure.message for failure in report.failures())


def test_a_hole_in_the_file_never_passes(tmp_path):
    text = junit({"test_a": None, "test_b": "ValueError: x", "test_c": None})
    start, end = text.index("<failure"), text.index("</failure>") + len("</failure>")
    report = xputriage.triage(write(tmp_path / "r.xml", text[:start] + "\0" * 60 + text[end:]))
    assert (report.verdict, report.totals.passed) == ("incomplete", 2)


def test_an_empty_suite_beside_others_is_missing_data(tmp_path):
    write(tmp_path / "full.xml", junit({"test_a": None}))
    write(tmp_path / "none.xml", junit({}))
    [problem] = xputriage.triage(tmp_path).problems
    assert problem.source.endswith("none.xml")


@pytest.mark.parametrize(
    ("classname", "file", "scope"),
    [
        ("a.test_b", "", "a/test_b.py"),
        ("a.test_b.TestC.TestD", "", "a/test_b.py::TestC::TestD"),
        (".TestC", "", "TestC"),
        ("__main__.TestC", "", "TestC"),
        ("a.v1.2.test_b.lower", "a/v1.2/test_b.py", "a/v1.2/test_b.py::lower"),
        ("a.test_b.TestC", "a\\test_b.py", "a/test_b.py::TestC"),
        ("a.test_b.TestC", "base/mixins.py", "a/test_b.py::TestC"),
        ("TestC", "a/test_b.py", "a/test_b.py::TestC"),
    ],
)
def test_classnames_become_scopes(classname, file, scope):
    assert parse_classname(classname, file) == scope


def test_pytorchs_rewritten_classnames_give_the_real_ids():
    def ids(path):
        return {
            failure.id for failure in xputriage.triage(FIXTURES / "pytest/9.2" / path).failures()
        }

    assert ids("pytorch_sanitized/basic.xml") == ids("xpu_ops/op_ut_with_all.test_basic_xpu.xml")
    assert ids("pytorch_sanitized/upstream.xml") == {
        "test/nn/test_upstream.py::TestEmbeddingXPU::test_bad"
    }


def test_a_suite_that_ran_on_each_worker_is_no_rerun(tmp_path):
    report = read(tmp_path, case("a", FAIL) + case("a") + case("b") + case("b"))
    assert report.verdict == "fail"


@pytest.mark.parametrize(("counted", "flaky"), [(1, 1), (2, 0)])
def test_the_header_tells_a_retry_from_a_repeat(tmp_path, counted, flaky):
    assert read(tmp_path, case("a") + case("a"), f'tests="{counted}"').totals.flaky == flaky


def test_the_outer_headers_failures_count_too(tmp_path):
    text = f'<testsuites failures="3"><testsuite>{case("a")}</testsuite></testsuites>'
    assert xputriage.triage(write(tmp_path / "r.xml", text)).verdict == "incomplete"


def test_other_runners_results_get_no_invented_command(tmp_path):
    cases = (
        '<testcase classname="DPAS" name="Off" status="notrun"/>'
        '<testcase classname="gemm" name="gemm" status="fail"/>'
        '<testcase classname="DPAS" name="Layout" file="a.cpp"><rerunFailure/></testcase>'
    )
    report = read(tmp_path, cases)
    assert {f.id: f.reproduce for f in report.failures()} == {"gemm": "", "DPAS::Layout": ""}
    assert report.totals.skipped == 1


@pytest.mark.parametrize(
    ("reason", "verdict"),
    [
        ("Unable to find executable", "fail"),
        ("Fixture dependency failed", "fail"),
        ("SKIP_RETURN_CODE=77", "pass"),
        ("SKIP_REGULAR_EXPRESSION_MATCHED", "pass"),
    ],
)
def test_a_test_that_ctest_could_not_start_is_no_skip(tmp_path, reason, verdict):
    cases = (
        '<testcase classname="gemm" name="gemm" status="run"/><testcase classname="dpas" '
        f'name="dpas" status="notrun"><skipped message="{reason}"/></testcase>'
    )
    assert read(tmp_path, cases).verdict == verdict


def test_what_a_ctest_test_printed_is_its_error(tmp_path):
    def night(folder, printed):
        text = (
            '<testsuite><testcase classname="dpas" name="dpas" status="fail">'
            f'<failure message="Failed"/><system-out>starting\n{printed}</system-out></testcase>'
            '<testcase classname="gemm" name="gemm" status="run"/></testsuite>'
        )
        return write(tmp_path / folder / "ctest.xml", text)

    old = night("old", "wrong layout for tile")
    new = night("new", "backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)")
    report = xputriage.triage(new, baseline=old)
    assert (report.verdict, report.groups[0].category) == ("fail", "out-of-memory")
    assert xputriage.triage(night("other", "no such file"), baseline=old).verdict == "fail"
    assert xputriage.triage(night("same", "wrong layout for tile"), baseline=old).verdict == "pass"


def test_a_known_collection_error_alone_cannot_pass():
    path = FIXTURES / "pytest/9.2/triton/collect.xml"
    assert xputriage.triage(path, baseline=path).verdict == "incomplete"


def test_a_bad_nights_causes_do_not_depend_on_which_tracebacks_are_kept(tmp_path, monkeypatch):
    def found():
        report = xputriage.triage(FIXTURES / "pytest/9.2/xpu_ops")
        return [(f.id, f.message, f.location, f.environment) for f in report.failures()]

    whole = found()
    monkeypatch.setattr("xputriage.readers.fragments.TextBudget._TRACEBACK_ROOM", -1)
    assert found() == whole
