"""Any runner may write JUnit. Only Python's tests get a pytest command."""

import pytest

import xputriage
from tests.support import write

pytestmark = pytest.mark.slow

PYTEST_HEADER = (
    'name="gpu" errors="0" failures="1" skipped="0" tests="1" time="1" timestamp="" hostname="a"'
)


def triaged(tmp_path, header, case):
    text = f'<testsuite {header}><testcase {case}><failure message="no"/></testcase></testsuite>'
    return xputriage.triage(write(tmp_path / "r.xml", text))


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
    report = triaged(tmp_path, header, case)
    assert (report.verdict, report.suites[0].runner) == ("fail", "other")
    assert not any((report.groups[0].reproduce, next(report.failures()).reproduce))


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
def test_pythons_keep_theirs(tmp_path, header, case):
    assert "-m pytest" in triaged(tmp_path, header, case).groups[0].reproduce
