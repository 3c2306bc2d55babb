"""What a suite's header, ids and order show: missing data, retries and the runner."""

import pytest

import xputriage
from tests.readers.junit.reading import make_case, triage_cases
from tests.support import FIXTURES, junit, write
from xputriage.model.ids import parse_classname

PYTEST_HEADER = (
    'name="gpu" errors="0" failures="1" skipped="0" tests="1" time="1" timestamp="" hostname="a"'
)


def test_a_nameless_last_case_is_an_interruption(tmp_path):
    report = triage_cases(tmp_path, make_case("test_x") + '<testcase time="0.0"/>')
    assert (report.verdict, report.totals.total) == ("incomplete", 1)


def test_a_crashed_attempt_marks_the_next_test_only_in_a_serial_run(tmp_path):
    cases = '<testcase time="0"/>' + make_case("test_x", time=5) + make_case("test_y", time=5)
    assert triage_cases(tmp_path, cases, 'time="11"').totals.flaky == 1
    parallel = triage_cases(tmp_path, cases, 'time="6"')
    assert parallel.totals.flaky == 0
    assert [warning.kind for warning in parallel.warnings] == ["retried"]


def test_failures_that_only_the_header_counts_stop_a_pass(tmp_path):
    assert (
        triage_cases(tmp_path, make_case("test_x"), 'tests="2" failures="1"').verdict
        == "incomplete"
    )


@pytest.mark.parametrize(("counted", "flaky"), [(1, 1), (2, 0)])
def test_the_header_tells_a_retry_from_a_repeat(tmp_path, counted, flaky):
    assert (
        triage_cases(tmp_path, make_case("a") + make_case("a"), f'tests="{counted}"').totals.flaky
        == flaky
    )


def test_the_outer_headers_failures_count_too(tmp_path):
    text = f'<testsuites failures="3"><testsuite>{make_case("a")}</testsuite></testsuites>'
    assert xputriage.triage(write(tmp_path / "r.xml", text)).verdict == "incomplete"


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
    def list_ids(path):
        return {
            failure.id for failure in xputriage.triage(FIXTURES / "pytest/9.2" / path).failures()
        }

    assert list_ids("pytorch_sanitized/basic.xml") == list_ids(
        "xpu_ops/op_ut_with_all.test_basic_xpu.xml"
    )
    assert list_ids("pytorch_sanitized/upstream.xml") == {
        "test/nn/test_upstream.py::TestEmbeddingXPU::test_bad"
    }


def triage_failure(tmp_path, header, case):
    text = f'<testsuite {header}><testcase {case}><failure message="no"/></testcase></testsuite>'
    return xputriage.triage(write(tmp_path / "r.xml", text))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "case"),
    [
        ('name="com.acme.CartTest"', 'classname="com.acme.test.CartTest" name="testAdds"'),
        ('name="cart"', 'classname="cart adds an item" name="cart adds an item"'),
        ('name="cart"', 'classname="cart.test.js" name="tests the total"'),
        ('name="acme.com/cart"', 'classname="acme.com/cart" name="TestAdds/empty"'),
        ('name="cart"', 'classname="cart" name="tests::test_adds"'),
        ('name="cart::test_io"', 'classname="cart::test_io" name="test_reads"'),
        ('name="rspec"', 'classname="spec.cart_spec" name="adds" file="./spec/cart_spec.rb"'),
    ],
    ids=["surefire", "jest", "vitest", "go", "nextest", "nextest-binary", "rspec"],
)
def test_no_command_for_a_runner_that_we_do_not_know(tmp_path, header, case):
    report = triage_failure(tmp_path, header, case)
    assert (report.verdict, report.suites[0].runner) == ("fail", "other")
    assert not any((report.groups[0].reproduce, next(report.failures()).reproduce))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "case"),
    [
        ('name="pytest"', 'classname="checks.cart" name="adds"'),
        (PYTEST_HEADER, 'classname="checks.cart" name="adds"'),
        ('name="merged"', 'classname="tests.test_cart" name="test_adds[1]"'),
        ('name="Cart-20260105010203"', 'classname="Cart" name="testAdds" file="cart.py"'),
        ('name="TestA"', 'classname="test_a.TestA" name="test_a" status="run" result="completed"'),
    ],
    ids=["pytest", "junit_suite_name", "rewritten", "unittest-xml-reporting", "absltest"],
)
def test_python_tests_get_a_pytest_command(tmp_path, header, case):
    assert "-m pytest" in triage_failure(tmp_path, header, case).groups[0].reproduce
