"""What a list of known failures excuses."""

import pytest

from tests.builders import LOST, MEMORY, Error, judge, only, run, stale, statuses, suite
from xputriage.known_failures import KnownFailures, parse_issue
from xputriage.model.problems import Problem

URL = "https://github.com/o/r/issues/7"


def test_a_rule_alone_excuses_nothing():
    report = judge(run({"test_a": MEMORY}))
    assert (only(report).status, report.verdict, report.comparison) == ("new", "fail", None)


def test_a_listed_failure_names_its_entry_and_issue():
    report = judge(run({"test_a": MEMORY}), f"# {URL}\ntests/test_a.py::test_a\n")
    failure = only(report)
    assert (failure.status, failure.issue, report.verdict) == ("known", URL, "pass")
    assert failure.status_kind == "listed"
    assert "known.txt:2" in failure.status_reason


def test_unexcused_failures_and_their_groups_come_first():
    tests = {"test_a": MEMORY, "test_b": MEMORY, "test_c": LOST, "test_d": LOST, "test_e": MEMORY}
    report = judge(run(tests), "test_a\ntest_b\ntest_c\ntest_e\n")
    assert list(statuses(report).items())[:2] == [("test_d", "new"), ("test_c", "known")]


@pytest.mark.parametrize("tie", ["cause: memory", "cause: out-of-memory", "message: to allocate"])
def test_an_entry_with_a_cause_excuses_that_cause_alone(tie):
    known = f"- tests: [test_a, test_b]\n  {tie}\n  issue: {URL}\n"
    report = judge(run({"test_a": MEMORY, "test_b": LOST}), known)
    assert statuses(report) == {"test_a": "known", "test_b": "changed"}
    changed = report.groups[0].failures[0]
    assert changed.status_kind == "listed-otherwise"
    assert (changed.issue, report.verdict) == (URL, "fail")


def test_the_category_of_an_unknown_error_excuses_nothing():
    report = judge(run({"test_a": Error("unknown-1", "Boom")}), "- {tests: test_a, cause: other}")
    assert only(report).status == "changed"


def test_a_comment_ties_the_lines_below_it_to_a_cause():
    known = "# Full [cause: memory]\ntest_a\ntest_b\n\ntest_c\n"
    report = judge(run({"test_a": MEMORY, "test_b": LOST, "test_c": LOST}), known)
    assert statuses(report) == {"test_a": "known", "test_b": "changed", "test_c": "known"}


def test_a_plain_entry_does_not_widen_one_with_a_cause():
    known = "- {tests: test_a, cause: memory}\n- {tests: test_a}\n"
    assert only(judge(run({"test_a": LOST}), known)).status == "changed"


def test_the_baseline_shows_that_a_plainly_listed_test_fails_in_a_new_way():
    before = run({"test_a": MEMORY, "test_b": MEMORY, "test_c": "passed"})
    now = run({"test_a": MEMORY, "test_b": LOST, "test_c": LOST})
    report = judge(now, "test_a\ntest_b\ntest_c\n", before)
    assert statuses(report) == {"test_a": "known", "test_b": "changed", "test_c": "known"}


def test_every_error_of_a_test_must_be_excused():
    both = run({"test_a": MEMORY._replace(others=(LOST,))})
    failure = only(judge(both, "- {tests: test_a, cause: memory}"))
    assert failure.status == "changed"
    assert LOST.message in failure.status_reason
    assert only(judge(both, "- {tests: '*', cause: memory}")).status == "changed"
    assert only(judge(both, "- {tests: test_a, cause: [memory, lost]}")).status == "known"
    two = "- {tests: test_a, cause: memory}\n- {tests: test_a, message: DEVICE_LOST}"
    assert only(judge(both, two)).status == "known"


def test_a_cause_of_any_test_says_nothing_about_other_failures():
    report = judge(run({"test_a": MEMORY, "test_b": LOST}), "- {tests: '*', cause: memory}")
    assert statuses(report) == {"test_a": "known", "test_b": "new"}
    assert stale(report) == []


def test_a_wildcard_does_not_excuse_a_dead_process():
    report = run({"(process) a.log": LOST})
    assert only(judge(report, "- {tests: '*', cause: lost}")).status == "new"
    assert only(judge(report, "- {tests: '(process) *', cause: lost}")).status == "known"


@pytest.mark.parametrize(
    ("day", "status", "kind", "stale_entries"),
    [
        ("2027-01-15", "known", "listed", []),
        ("2027-01-14", "new", "void-entry", [("test_a", "expired")]),
    ],
)
def test_an_entry_excuses_up_to_its_last_day(day, status, kind, stale_entries):
    report = judge(run({"test_a": MEMORY}), f"- {{tests: test_a, expires: {day}}}")
    assert only(report).status == status
    assert only(report).status_kind == kind
    assert stale(report) == stale_entries


@pytest.mark.parametrize(
    ("wanted", "device", "status"),
    [
        ("A770", "Intel(R) Arc(TM) A770 Graphics", "known"),
        ("arc a770", "A770", "known"),
        ("[B580, Max]", "Intel(R) Data Center GPU Max 1100", "known"),
        ("Max 1550", "Intel(R) Data Center GPU Max 1100", "new"),
        ("A77", "Arc A770", "new"),
        ("A770", "", "new"),
    ],
)
def test_an_entry_for_a_device(wanted, device, status):
    report = run(suite({"test_a": MEMORY}, device=device))
    failure = only(judge(report, f"- {{tests: test_a, device: {wanted}}}"))
    assert failure.status == status
    assert (failure.status_kind == "void-entry") == (status == "new")


def test_entries_that_pass_or_match_nothing_are_listed():
    tests = {"test_a": "passed", "test_b": "flaky", "test_c": "skipped", "test_d[1]": MEMORY}
    known = "test_a\ntest_b\ntest_c\ntest_d\ntest_gone\n"
    report = judge(run({**tests, "test_d[2]": "passed"}), known)
    assert stale(report) == [("test_a", "passes"), ("test_gone", "matches-nothing")]
    assert report.verdict == "pass"


def test_a_cause_that_no_longer_occurs_is_stale():
    report = judge(run({"test_a": LOST}), "- {tests: '*', cause: memory}")
    assert stale(report) == [("*", "matches-nothing")]


def test_a_flaky_entry_is_not_stale_when_it_passes():
    known = parse_issue("Cases:\nunit,tests.test_a,test_a", URL, ["skipped", "random"])
    assert stale(judge(run({"test_a": "passed"}), known)) == []


@pytest.mark.parametrize(
    "partial",
    [
        run(suite({"test_a": MEMORY}, failures_only=True)),
        run(suite({"test_a": MEMORY}, unnamed={"passed": 9})),
        run({"test_a": MEMORY}, problems=(Problem("r.xml", "cut short"),)),
    ],
)
def test_a_run_that_may_hide_a_test_calls_no_entry_dead(partial):
    assert stale(judge(partial, "test_elsewhere\n")) == []


def test_entries_for_the_suites_of_other_jobs_are_not_stale():
    known = "Cases:\nunit,tests.test_a,test_gone\ngluon,tests.test_g,test_g\n"
    assert stale(judge(run({"test_a": "passed"}), known)) == [
        ("unit,tests.test_a,test_gone", "matches-nothing")
    ]


def test_a_list_that_could_not_be_fetched_stops_a_pass():
    known = KnownFailures(problems=(Problem("o/r:skipped", "could not be fetched"),))
    assert judge(run({"test_a": "passed"}), known).verdict == "incomplete"


@pytest.mark.parametrize(
    "entry",
    [
        "tests/test_b.py::test_x",
        'tests/test_b.py::test_x[r"1"]@regexp',
        "unit,tests.test_b.TestB,test_x",
        "unit,test_b,test_x",
        "- tests: tests/test_b.py::test_x*",
    ],
)
def test_an_entry_is_dead_only_if_its_file_ran(entry):
    assert stale(judge(run({"test_a": "passed"}), entry)) == []
    assert stale(judge(run({"tests/test_b.py": "skipped"}), entry)) == []
    ((_, reason),) = stale(judge(run({"tests/test_b.py::test_y": "passed"}), entry))
    assert reason == "matches-nothing"
