"""The merged JUnit file, as other tools read it."""

from dataclasses import replace
from xml.etree import ElementTree

from hypothesis import given
from junitparser import JUnitXml

from tests.builders import together
from tests.outputs.reports import (
    CLASSNAME,
    CUT_SHORT,
    ODD_TEXT,
    SCOPE,
    change_first_failure,
    every_outcome,
    run,
)
from xputriage.model.causes import Error
from xputriage.model.problems import Problem
from xputriage.model.report import Comparison, Report, ResultRef
from xputriage.outputs import render


def tree(report):
    return ElementTree.fromstring(render(report, "junit").encode())


def properties(element):
    return {p.get("name"): p.get("value") for p in element.iterfind("properties/property")}


def counts(element):
    return element.tests, element.failures, element.errors, element.skipped


def test_the_headers_equal_what_junitparser_counts():
    report = together(every_outcome(), run({f"t{i}": "passed" for i in range(4500)}, "big"))
    xml = JUnitXml.fromstring(render(replace(report, problems=(CUT_SHORT,)), "junit").encode())
    stated = [counts(element) for element in (xml, *xml)]
    xml.update_statistics()
    assert stated == [counts(element) for element in (xml, *xml)]
    assert stated[0] == (4507, 1, 2, 2)


def test_a_failure_carries_its_cause_as_properties():
    report = change_first_failure(
        run({"test_a": "failed"}, device="PVC", versions={"driver": "1146"}),
        facts={"limit": 65536},
        traceback="line 1\nline 2",
        output="printed",
        further_errors=(Error("other", "OSError: teardown"),),
    )
    (suite,) = tree(report)
    assert properties(suite).items() >= {("device", "PVC"), ("version.driver", "1146")}
    case = suite.find("testcase")
    assert (case.get("classname"), case.get("name")) == (CLASSNAME, "test_a")
    assert properties(case) == {
        "xputriage.id": f"{SCOPE}::test_a",
        "xputriage.status": "new",
        "xputriage.cause": "boom",
        "xputriage.category": "runtime",
        "xputriage.title": "It went boom",
        "xputriage.evidence": "RuntimeError: boom",
        "xputriage.fact.limit": "65536",
    }
    assert [f.text for f in case.iterfind("failure")] == ["line 1\nline 2", "OSError: teardown"]
    assert case.findtext("system-err") == "printed"


def test_a_known_failure_stays_a_failure_and_comes_after_the_new_ones():
    known = change_first_failure(run({"a": "failed"}, "first"), status="known")
    mixed = change_first_failure(run({"b": "failed", "c": "failed"}, "second"), status="known")
    cases = list(tree(together(known, mixed)).iter("testcase"))
    assert [case.get("name") for case in cases] == ["c", "b", "a"]
    assert all(case.find("failure") is not None for case in cases)


def test_flaky_and_fixed_tests_are_marked():
    comparison = Comparison(fixed=(ResultRef(f"{SCOPE}::test_passed", "op_ut"),))
    root = tree(replace(every_outcome(), comparison=comparison))
    marks = {case.get("name"): properties(case) for case in root.iter("testcase")}
    assert marks["test_passed"] == {"xputriage.status": "fixed"}
    assert marks["test_flaky"] == {"xputriage.outcome": "flaky"}


def test_a_suite_says_that_it_is_one_of_several_copies_or_lists_only_failures():
    (suite,) = tree(run({"a": "failed"}, folder="first", failures_only=True))
    wanted = {"xputriage.folder": "first", "xputriage.failures_only": "true"}
    assert properties(suite).items() >= wanted.items()
    assert wanted.keys().isdisjoint(properties(tree(every_outcome())[0]))


def test_an_empty_run_is_an_error():
    assert len(tree(Report()).findall("testsuite/testcase/error")) == 1


def test_tests_that_a_log_only_counts_are_there():
    root = tree(run({"a": "failed"}, unnamed={"passed": 3, "skipped": 1}))
    assert (root.get("tests"), len(list(root.iter("testcase")))) == ("5", 5)


@given(ODD_TEXT)
def test_any_text_leaves_the_file_well_formed(text):
    outcomes = {f"a[{text}]": "failed", f"b[{text}]": "passed"}
    report = run(outcomes, text, text, [Problem(text, text)], versions={text: text}, started=text)
    root = tree(change_first_failure(report, traceback=text, output=text, facts={text: text}))
    assert len(list(root.iter("testcase"))) == 3
