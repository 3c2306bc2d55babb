"""A side file stops a pass only if it reports more than the run has read."""

import html
import json

import pytest

import xputriage
from tests.support import write
from xputriage.readers import unparsed_results

ADD, MM, EXTRA = "t/test_a.py::test_add", "t/test_a.py::TestMm::test_mm[a-1]", "t/test_a.py::test_z"
OTHER_MM = MM.replace("TestMm", "TestOther")
GREEN = {ADD: "passed", MM: "passed", OTHER_MM: "passed"}
RED = GREEN | {MM: "failed"}


def format_junit(tests):
    cases = ""
    for test, status in tests.items():
        scope, _, name = test.rpartition("::")
        classname = scope.replace(".py", "").replace("/", ".").replace("::", ".")
        failure = '<failure message="ValueError: x"/>' if status == "failed" else ""
        cases += f'<testcase classname="{classname}" name="{name}">{failure}</testcase>'
    return f'<testsuite name="pytest" tests="{len(tests)}">{cases}</testsuite>'


def format_rows(template, tests):
    return "".join(template.format(test, status) for test, status in tests.items())


def format_json_report(tests):
    collectors = [{"nodeid": "t/test_deselected.py", "outcome": "passed", "result": []}]
    records = [{"nodeid": t, "outcome": s, "call": {"outcome": s}} for t, s in tests.items()]
    return json.dumps({"collectors": collectors, "tests": records})


def format_report_log(tests):
    status = int("failed" in tests.values())
    end = json.dumps({"exitstatus": status, "$report_type": "SessionFinish"})
    return (
        format_rows('{{"nodeid": "{}", "outcome": "{}", "$report_type": "TestReport"}}\n', tests)
        + end
    )


def format_json_page(tests):
    blob = json.dumps(
        {"tests": {t: [{"result": s.title(), "testId": t}] for t, s in tests.items()}}
    )
    return f'<html><table id="results-table"></table><div data-jsonblob="{html.escape(blob)}">'


def format_table_page(tests):
    body = format_rows("<tr><td>{1}</td><td>{0}</td></tr><tr><td>1 failed in 0.1s</td></tr>", tests)
    return f'<html><table id="results-table"><tr><th>Result</th><th>Test</th></tr>{body}</table>'


def format_tap(tests):
    points = (
        f"{'not ' if status == 'failed' else ''}ok {n} {test}\n# E  assert 0\n"
        for n, (test, status) in enumerate(tests.items(), 1)
    )
    return f"1..{len(tests)}\n{''.join(points)}"


WRITERS = {
    "report.json": format_json_report,
    "report.jsonl": format_report_log,
    "page4.html": format_json_page,
    "page3.html": format_table_page,
    "tests.tap": format_tap,
    "tap.log": format_tap,
    "by-name.json": json.dumps,
    "tests.csv": lambda tests: "id,status,message\n" + format_rows('{},{},"a\nb,failed"\n', tests),
    "titled.csv": lambda tests: "Night\n\nTest;Result\n" + format_rows("{};{}\n", tests),
    "bare.tsv": lambda tests: format_rows("{}\t{}\n", tests),
    "cards.md": lambda tests: "|Test|a|b|\n|-|-|-|\n" + format_rows("|`{}`|passed|{}|\n", tests),
    "aligned.txt": lambda tests: "Test    Result\n" + format_rows("{}    {}\n", tests),
    "tests.yaml": lambda tests: format_rows("- name: {}\n  outcome: {}\n", tests),
    "nunit.xml": lambda t: "<test-run>" + format_rows('<test-case fullname="{}" result="{}"/>', t),
}


def find_problems(folder, read, name, text):
    write(folder / "run.xml", format_junit(read))
    write(folder / name, text)
    return xputriage.triage(folder).problems


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("tests", [GREEN, RED])
def test_a_second_report_of_the_run_is_no_problem(tmp_path, name, tests):
    assert find_problems(tmp_path, tests, name, WRITERS[name](tests)) == ()


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    ("read", "reported", "unread_test"),
    [
        (GREEN, RED, MM),
        (GREEN, GREEN | {EXTRA: "passed"}, EXTRA),
        (RED, GREEN | {OTHER_MM: "failed"}, OTHER_MM),
    ],
)
def test_a_report_of_another_run_names_the_test(tmp_path, name, read, reported, unread_test):
    (problem,) = find_problems(tmp_path, read, name, WRITERS[name](reported))
    assert problem.kind == "not-understood"
    assert unread_test in problem.message


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("counts.csv", "Test,Passed,Failed,Skipped\nop_ut,7,{0},0\n"),
        ("counts.md", "|file|passed|failed|\n|-|-|-|\n|test_a.py|2|{0}|\n|TOTAL|2|{0}|\n"),
        ("counts.txt", "Passed    2\nFailed    {0}\n"),
        ("counts.json", '{{"summary": {{"passed": 2, "failed": {0}}}}}'),
        ("list.md", "# Report\n\n- {0} failed\n- 2 passed\n"),
    ],
)
@pytest.mark.parametrize(("read", "count"), [(GREEN, 0), (GREEN, 1), (RED, 1), (RED, 2)])
def test_counts_are_held_against_the_failures(tmp_path, name, template, read, count):
    too_many = count > list(read.values()).count("failed")
    assert bool(find_problems(tmp_path, read, name, template.format(count))) == too_many


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cut.json", format_json_report(GREEN)[:-20]),
        ("cut.tap", format_tap(GREEN).replace("1..3", "1..4")),
        ("more.log", format_tap(GREEN) + "--- FAIL: TestGemm (0.00s)\n"),
        ("odd.json", format_json_report(GREEN | {ADD: "timeout"})),
        ("stopped.jsonl", format_report_log(GREEN).replace('"exitstatus": 0', '"exitstatus": 2')),
        ("files.csv", "file,name,status\nt/test_b.py,test_add,passed\n"),
        ("deep.json", '{"outcome": "failed", "a":' + "[" * 100_000),
    ],
)
def test_what_is_left_over_stops_a_pass(tmp_path, name, text):
    assert find_problems(tmp_path, GREEN, name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bench.csv", "benchmark,test_size,time,error\nmm,12,1.0,0.1\n"),
        ("steps.csv", "step,status\nbuild,passed\n"),
        ("suites.csv", "suite,result\ntest_a.py,passed\n"),
        ("container.json", '{"befores": [{"name": "test_data", "status": "passed"}]}'),
        ("durations.json", json.dumps({EXTRA: 0.1})),
    ],
)
def test_other_data_is_no_problem(tmp_path, name, text):
    assert find_problems(tmp_path, GREEN, name, text) == ()


def test_a_failure_in_another_folder_does_not_account_for_one_here(tmp_path):
    write(tmp_path / "a" / "run.xml", format_junit(RED))
    write(tmp_path / "b" / "other.xml", format_junit(GREEN))
    write(tmp_path / "b" / "report.json", format_json_report(RED))
    assert xputriage.triage(tmp_path).problems


@pytest.mark.parametrize("reported", [GREEN, RED, GREEN | {EXTRA: "passed"}])
def test_a_quiet_log_accounts_for_as_many_passes_as_it_counts(tmp_path, reported):
    write(tmp_path / "job.log", "...      [100%]\n3 passed in 0.04s\n")
    write(tmp_path / "report.json", format_json_report(reported))
    assert bool(xputriage.triage(tmp_path).problems) == (reported != GREEN)


def test_a_superseded_attempt_takes_its_side_files_along(tmp_path):
    for number, tests in enumerate([RED, GREEN], 1):
        write(tmp_path / f"job-attempt-{number}" / "run.xml", format_junit(tests))
        write(tmp_path / f"job-attempt-{number}" / "report.json", format_json_report(tests))
    assert xputriage.triage(tmp_path).verdict == "pass"


@pytest.mark.parametrize(
    ("line", "is_result"),
    [
        ("Downloading........ [100%]", False),
        ("Downloading torch.whl ...      [ 40%]", False),
        ("12:00:01 Fetching packages [100%]", False),
        ("2.1 MB/s [100%]", False),
        ("DONE [100%]", False),
        ("..  [ 50%]", True),
        ("12:00:01 ..  [ 50%]", True),
        ("tests/test_a.py ..  [ 50%]", True),
        ("worker: .F  [ 50%]", True),
        (f"worker: {'..':73}[ 50%]", True),
        ("FAILED a.py::test_a - Downloading... [100%]", True),
    ],
)
def test_a_progress_bar_is_not_pytests_progress(line, is_result):
    assert bool(unparsed_results.find_in_log(line)) == is_result
