"""What a report says of a cause's past."""

from dataclasses import replace
from itertools import permutations

import pytest

from tests.builders import day_of, night, nights, record, together
from xputriage.model.history import VersionChange
from xputriage.model.problems import Problem


def test_first_appearance_last_good_run_and_what_changed_between_them(db):
    same = {"triton": "3.6.0", "commit": "ignored"}
    record(db, night(1, "...", versions={"driver": "1077", **same}), commit="aaa")
    record(db, night(2, "...", versions={"driver": "1099", "mkl": "2025", **same}), commit="bbb")
    record(db, night(3, "AA.", versions={"driver": "1146", "igc": "2.1", **same}), commit="c" * 40)
    history = record(db, night(4, "AAA", versions={"driver": "1200", **same}), commit="ddd")
    cause = history.causes["A"]
    assert history.runs == 4
    assert (cause.first_seen.commit, cause.last_good.commit) == ("c" * 40, "bbb")
    assert cause.changes == (VersionChange("driver", "1099", "1146"),)
    assert cause.counts == (0, 0, 2, 3)
    assert cause.summary == (
        "First seen in run 3 (2026-01-03, cccccccccc). Last good: run 2 (2026-01-02, bbb). "
        "Changed: driver 1099 -> 1146. 1 of its tests passed in the run before this one."
    )


@pytest.mark.parametrize(
    ("results", "summary"),
    [
        (["A"], "No earlier run of language on PVC is on record."),
        (["A", "A"], "Already there in run 1 (2026-01-01), the oldest on record."),
        (["s", "A"], "First seen in this run. No earlier run shows its tests passing."),
        (
            [". ", "AA"],
            "First seen in this run. Last good: run 1 (2026-01-01), where 1 of its 2 tests passed. "
            "No versions to compare.",
        ),
        (
            [".", "A", ".", "A"],
            "First seen in run 2 (2026-01-02); back in this run. Last good: run 3 (2026-01-03). "
            "No versions to compare.",
        ),
    ],
)
def test_the_summary_claims_no_more_than_is_known(db, results, summary):
    assert nights(db, *results).causes["A"].summary == summary


def test_equal_versions_are_told_from_unknown_ones(db):
    history = record(db, *(night(d, m, versions={"driver": "1"}) for d, m in [(1, "."), (2, "A")]))
    assert history.causes["A"].summary.endswith("No recorded version changed.")


@pytest.mark.parametrize("partial", ["   .", "sss.", "xxx.", ".. .", "..s.", "BBB.", "BB.."])
def test_a_run_in_which_the_tests_did_not_run_and_pass_is_not_good(db, partial):
    assert day_of(nights(db, "....", partial, "AAA.").causes["A"].last_good) == 1


def test_one_test_that_failed_otherwise_does_not_hide_a_good_run(db):
    cause = nights(db, "...", "B..", "AAA").causes["A"]
    assert day_of(cause.last_good) == 2
    assert "where 2 of its 3 tests passed" in cause.summary


def test_a_run_without_the_tests_neither_ends_a_cause_nor_counts_as_zero(db):
    cause = nights(db, "..", "A.", " .", "A.").causes["A"]
    assert (day_of(cause.last_good), cause.returned, cause.counts) == (1, None, (0, 1, 1))


def test_other_suites_and_lists_of_failures_are_not_good_runs(db):
    cut_short = replace(night(4, " ."), problems=(Problem("language.xml", "cut short"),))
    history = record(
        db,
        night(1, ".."),
        night(2, "..", suite="matmul"),
        night(3, " B", failures_only=True),
        cut_short,
        night(5, "A."),
    )
    assert day_of(history.causes["A"].last_good) == 1


def test_a_cause_in_two_suites_needs_a_good_run_of_both(db):
    def both(day, marks):
        return together(night(day, marks), night(day, marks, suite="matmul"))

    cause = record(db, both(1, "."), night(2, "."), both(3, "A")).causes["A"]
    assert (day_of(cause.last_good), cause.counts[-1]) == (1, 2)


def test_a_pass_on_another_device_is_no_good_run(db):
    history = record(db, night(1, "."), night(2, ".", device="BMG"), night(3, "A"))
    assert (day_of(history.causes["A"].last_good), history.flips) == (1, ())


def test_a_cause_that_spreads_to_another_device(db):
    record(db, together(night(1, "A"), night(1, ".", device="BMG")))
    alone = record(db, night(2, "A", device="BMG")).causes["A"]
    assert (day_of(alone.first_seen), day_of(alone.last_good)) == (2, 1)
    assert alone.summary.endswith("Seen earlier in language on PVC: run 1 (2026-01-01).")
    both = record(db, together(night(3, "A"), night(3, "A", device="BMG"))).causes["A"]
    assert (both.first_seen.device, both.last_good) == ("PVC", None)
    assert both.summary.endswith("On BMG since run 2 (2026-01-02).")


def test_the_order_of_recording_does_not_matter(tmp_path):
    runs = [night(day, marks) for day, marks in enumerate(["..", "A.", "AA"], 1)]
    for index, order in enumerate(permutations(runs)):
        cause = record(tmp_path / f"{index}.db", *order, runs[-1]).causes["A"]
        assert (day_of(cause.first_seen), day_of(cause.last_good), cause.counts) == (
            2,
            1,
            (0, 1, 2),
        )


def test_an_old_run_knows_nothing_of_later_ones(db):
    history = record(db, night(5, "."), night(6, "A"), night(2, "A"))
    assert (history.runs, history.causes["A"].last_good, history.causes["A"].counts) == (
        1,
        None,
        (1,),
    )


def test_runs_are_ordered_in_utc(db):
    shanghai = night(0, ".", started="2026-01-02T07:00:00.123456+08:00")
    cause = record(db, shanghai, night(0, "A", started="2026-01-02T01:00:00Z")).causes["A"]
    assert cause.last_good.started == "2026-01-01T23:00:00+00:00"


@pytest.mark.parametrize("started", ["", "yesterday", "0001-01-01T00:00:00+14:00"])
def test_runs_with_no_usable_time_stand_in_the_order_of_recording(db, started):
    history = record(db, night(0, ".", started=started), night(0, "A", started=started))
    assert history.causes["A"].last_good.number == 1


def test_a_module_that_stopped_importing_has_a_good_run(db):
    history = record(db, night(1, {"t/test_a.py::Case::test": "."}), night(2, {"t/test_a.py": "A"}))
    assert day_of(history.causes["A"].last_good) == 1


def test_a_pass_in_one_folder_does_not_hide_a_failure_in_another(db):
    mixed = together(night(2, "B", folder="first"), night(2, ".", folder="second"))
    assert day_of(record(db, night(1, "."), mixed, night(3, "A")).causes["A"].last_good) == 1
