"""What a baseline excuses, and what it shows to be fixed or missing."""

import pytest

from tests.builders import FILE, LOST, MEMORY, Error, judge, only, passes, run, statuses, suite

CRASH = "worker 'gw2' crashed while running a test"


def against(before, now):
    return only(judge(run({"test_a": now}), baseline=run({"test_a": before})))


def ids(results):
    return [result.id.removeprefix(f"{FILE}::") for result in results]


def test_only_the_same_test_with_the_same_cause_is_excused():
    before = run({"test_a": MEMORY, "test_b": MEMORY, "test_c": "passed", "test_d": "skipped"})
    now = {"test_a": MEMORY, "test_b": LOST, "test_c": MEMORY, "test_d": MEMORY, "test_e": MEMORY}
    assert statuses(judge(run(now), baseline=before)) == {
        "test_a": "known",
        "test_b": "changed",
        **dict.fromkeys(["test_c", "test_d", "test_e"], "new"),
    }


def test_a_changed_failure_says_what_it_was():
    failure = against(MEMORY, LOST)
    assert failure.status_kind == "otherwise-in-baseline"
    assert MEMORY.message in failure.status_reason


@pytest.mark.parametrize(
    ("before", "now", "status"),
    [
        ("Required: 98304, limit: 65536", "Required: 262144, limit: 131072", "known"),
        ("difference: 1.5e-05 at (0, 12)", "difference: -3 at (7, 1)", "known"),
        ("took 1,200.5s", "took 7s", "known"),
        ("object at 0x7f3a12345678", "object at 0x55d0deadbeef", "known"),
        ("Error [ZE]: 0x78000011", "Error [ZE]: 0x70000001", "changed"),
        ("exit code -6", "exit code -11", "changed"),
        ("not implemented for float16", "not implemented for float64", "changed"),
        ("no kernel for conv2d", "no kernel for conv3d", "changed"),
        ("ValueError: 3", "TypeError: 3", "changed"),
        ("", "", "new"),
    ],
)
def test_a_changed_number_is_the_same_cause_even_in_another_group(before, now, status):
    assert against(Error("r-1", before, "r"), Error("r-2", now, "r")).status == status


def test_a_number_that_selects_another_category_is_another_cause():
    full = Error("full", "OSError: errno 28", "full", "environment")
    assert (
        against(full, Error("oom", "OSError: errno 12", "oom", "out-of-memory")).status == "changed"
    )


@pytest.mark.parametrize(
    ("location", "status"),
    [("a.py:9: assert_equal(x, y)", "known"), ("", "known"), ("a.py:3: assert done", "changed")],
)
def test_assertions_with_no_message_differ_by_their_statement(location, status):
    before = Error("unknown-1", "AssertionError", location="a.py:3 in test_a: assert_equal(x, y)")
    assert against(before, Error("unknown-2", "AssertionError", location=location)).status == status


def test_a_rule_written_since_the_baseline_changes_no_status():
    unknown = Error("unknown-1", "OutOfMemoryError: tried to allocate 512 MiB")
    assert against(unknown, MEMORY).status == "known"


def test_two_crashes_differ_by_what_they_printed():
    hang = Error("timeout", CRASH, "timeout", evidence="+++ Timeout +++")
    abort = Error("abort", CRASH, "abort", evidence="Fatal Python error: Aborted")
    assert against(hang, abort).status == "changed"
    assert against(Error("crash", CRASH, "crash"), abort).status == "changed"


def test_a_further_error_must_be_in_the_baseline_too():
    both = MEMORY._replace(others=(LOST,))
    assert against(MEMORY, both).status == "changed"
    assert against(both, both).status == "known"
    assert against(both, LOST).status == "known"


def test_a_dead_process_is_compared_whatever_its_log_is_called():
    before = run({"(process) monday/a.log": LOST, **passes(3)})
    report = judge(run({"(process) tuesday/a.log": LOST, **passes(3)}), baseline=before)
    assert (only(report).status, report.comparison.missing) == ("known", ())


def test_fixed_and_missing():
    failed = dict.fromkeys(["test_fixed", "test_flaky", "test_skipped", "test_gone"], MEMORY)
    now = {"test_fixed": "passed", "test_flaky": "flaky", "test_skipped": "skipped"}
    report = judge(run({**now, **passes(99)}), baseline=run({**failed, **passes(100)}))
    assert ids(report.comparison.fixed) == ["test_fixed"]
    assert ids(report.comparison.missing) == ["test_gone", "test_ok[99]"]
    assert report.verdict == "pass"


def test_a_module_that_imports_again_is_fixed_and_not_missing():
    comparison = judge(run(passes(3)), baseline=run({FILE: LOST})).comparison
    assert (ids(comparison.fixed), comparison.missing) == ([FILE], ())


def test_a_log_that_names_no_passes_shows_nothing_fixed_or_missing():
    now = run(suite({"test_a": MEMORY}, unnamed={"passed": 1}))
    comparison = judge(now, baseline=run({"test_a": MEMORY, "test_b": MEMORY})).comparison
    assert (comparison.fixed, comparison.missing) == ((), ())


def by_suite(report):
    return {(f.suite, f.device or f.folder): f.status for f in report.failures()}


def test_suites_pair_by_name_and_device():
    def night(on_a770, on_max):
        return run(
            suite({"test_a": on_a770}, device="A770"), suite({"test_a": on_max}, device="Max")
        )

    report = judge(night(MEMORY, MEMORY), baseline=night(MEMORY, "passed"))
    assert by_suite(report) == {("unit", "A770"): "known", ("unit", "Max"): "new"}


@pytest.mark.parametrize("device", ["Intel(R) Arc(TM) A770 Graphics", ""])
def test_a_device_may_be_spelled_otherwise_or_unknown(device):
    before = run(suite({"test_a": MEMORY}, device=device))
    assert judge(run(suite({"test_a": MEMORY}, device="A770")), baseline=before).verdict == "pass"


def test_a_baseline_from_another_device_excuses_nothing_and_says_so():
    before = run(suite({"test_a": MEMORY}, device="Max 1100"))
    report = judge(run(suite({"test_a": MEMORY}, device="A770")), baseline=before)
    assert only(report).status == "new"
    assert report.problems[0].kind == "unfit-baseline"
    assert "Max 1100, not A770" in report.problems[0].message


def test_baseline_results_that_disagree_excuse_nothing():
    before = run(
        suite({"test_a": MEMORY}, device="A770"), suite({"test_a": "passed"}, device="Max")
    )
    assert only(judge(run({"test_a": MEMORY}), baseline=before)).status == "new"


def test_folders_pair_by_their_endings():
    def night(day, linux):
        windows = suite({"test_a": MEMORY}, folder=f"{day}/windows")
        return run(suite({"test_a": linux}, folder=f"{day}/linux"), windows)

    report = judge(night("tue", MEMORY), baseline=night("mon", "passed"))
    assert by_suite(report) == {("unit", "tue/linux"): "new", ("unit", "tue/windows"): "known"}


def test_a_renamed_suite_pairs_by_its_tests():
    before = run(suite({"test_a": MEMORY}, "old"), suite({"b.py::test_b": "passed"}, "other"))
    now = run(suite({"test_a": MEMORY}, "new"), suite({"b.py::test_b": "passed"}, "another"))
    assert judge(now, baseline=before).verdict == "pass"


def test_one_project_suite_never_stands_in_for_another():
    before = run(suite({"test_a": MEMORY}, "op_ut"))
    report = judge(run(suite({"test_a": MEMORY}, "op_extended")), baseline=before)
    assert only(report).status == "new"
    assert [problem.source for problem in report.problems] == ["suite op_ut"]


@pytest.mark.parametrize("before", [1, 2, 3])
@pytest.mark.parametrize("now", [1, 2, 3])
def test_shards_may_be_cut_anew(before, now):
    tests = list({**passes(59), "test_a": MEMORY}.items())

    def night(shards):
        return run(*(suite(dict(tests[n::shards]), f"shard{n}") for n in range(shards)))

    report = judge(night(now), baseline=night(before))
    assert (report.verdict, report.comparison.missing) == ("pass", ())
    lost = run(*((s, {}) for s in night(now + 1).suites[:-1]))
    assert judge(lost, baseline=night(before)).verdict == "incomplete"


def test_a_new_job_with_the_same_tests_does_not_hide_one_that_was_cut_short():
    now = run(suite(passes(2), "linux"), suite(passes(100), "windows"))
    report = judge(now, baseline=run(suite(passes(100), "linux")))
    assert [problem.source for problem in report.problems] == ["suite linux"]


def test_a_failure_with_no_name_is_not_known_to_be_the_same_test():
    report = run({"(unnamed) 1 in a.log": MEMORY})
    assert only(judge(report, baseline=report)).status == "new"
    assert only(judge(report, "- {tests: '*', cause: memory}")).status == "new"


def failing(*scopes):
    return run({f"{scope}::test_a": MEMORY for scope in scopes})


@pytest.mark.parametrize(
    ("one", "other", "verdict"),
    [
        (["suite/a.py"], ["a.py"], "pass"),
        (["x/a.py::TestA", "x/sub/a.py::TestA"], ["a.py::TestA", "sub/a.py::TestA"], "pass"),
        (["x/a/TestA.py"], ["a.py::TestA"], "pass"),
        (["x/a.py"], ["y/a.py"], "fail"),
        (["data.py"], ["a.py"], "fail"),
        (["x/a.py", "y/a.py"], ["a.py", "b.py"], "fail"),
    ],
)
def test_paths_pair_by_an_ending_that_fits_just_one(one, other, verdict):
    for before, now in ((one, other), (other, one)):
        report = judge(failing(*now), baseline=failing(*before))
        assert set(report.statuses) == {"known" if verdict == "pass" else "new"}
        assert report.verdict == verdict


def test_a_file_of_both_runs_does_not_excuse_its_namesake():
    report = judge(failing("a.py", "x/a.py"), baseline=failing("a.py"))
    assert {f.id: f.status for f in report.failures()}["x/a.py::test_a"] == "new"


def test_what_is_missing_is_spelled_as_in_this_run():
    report = judge(failing("a.py"), baseline=failing("x/a.py", "x/a.py::TestGone"))
    assert (ids(report.comparison.missing), report.warnings) == (["a.py::TestGone::test_a"], ())
