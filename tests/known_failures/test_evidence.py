"""Which entries can go."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.builders import listed, night, record, together
from xputriage.known_failures.entries import PlatformScope, parse_label_scope, parse_path_scope
from xputriage.model.problems import Problem
from xputriage.options import Options
from xputriage.pipeline import load_prune_evidence

ONE = "test_a.py::test_0"
EVERYWHERE = PlatformScope()


def why(report, text=ONE, history=None, reach=EVERYWHERE):
    evidence = load_prune_evidence(report, Options(history=history), None)
    (ruling,) = evidence.judge([(entry, reach) for entry in listed(text).entries])
    return ruling.why_it_stays


def runs(marks, device="PVC", **fields):
    """Three nights given together."""
    days = (night(day, marks, device=device, folder=str(day), **fields) for day in (1, 2, 3))
    return together(*days)


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize(
    ("marks", "reason"),
    [
        ("AAA...", ""),
        ("..AA...", ""),
        ("A.s.s.", ""),
        ("ss...", ""),
        (".", "has passed 1 time in a row on PVC, and needs 3"),
        ("AAA..", "has passed 2 times in a row on PVC, and needs 3"),
        ("...ss.", "has passed 1 time in a row on PVC, and needs 3"),
        ("...  .", "has passed 1 time in a row on PVC, and needs 3"),
        ("A.A....", "was flaky: it has passed 4 times in a row on PVC, and needs 10"),
        ("r...", "was flaky: it has passed 3 times in a row on PVC, and needs 10"),
        (".....A...", "was flaky: it has passed 3 times in a row on PVC, and needs 18"),
        ("A.A" + "." * 10, ""),
        ("...A", "fails on PVC"),
        ("...r", "passed only when it was run again on PVC"),
        ("...x", "is an expected failure on PVC"),
        ("...s", "was skipped on PVC"),
        ("... ", "did not run"),
    ],
)
def test_a_history_rules_out_luck_and_counts_tonight_once(tmp_path, marks, reason, recorded):
    nights = [night(day, mark + ".") for day, mark in enumerate(marks, 1)]
    other = night(1, "..", suite="other")
    record(tmp_path / "h.db", other, *(nights if recorded else nights[:-1]))
    assert why(nights[-1], history=tmp_path / "h.db") == reason


def test_runs_given_together_count_but_copies_do_not():
    assert why(runs(".")) == ""
    copies = together(*(night(1, ".", folder=name) for name in "abc"))
    assert "passed 1 time" in why(copies)


def test_a_night_that_was_recorded_with_other_jobs_counts_once(tmp_path):
    late = night(2, ".", started="2026-01-02T05:00:00+00:00")
    record(tmp_path / "h.db", night(1, "."), together(night(2, ".", suite="early"), late))
    assert "passed 2 times" in why(late, history=tmp_path / "h.db")


def test_an_incomplete_run_is_no_evidence(tmp_path):
    lost = (Problem("r.xml", "cut short"),)
    assert why(replace(runs("."), problems=lost)) == "the run is incomplete"
    record(tmp_path / "h.db", night(1, "."), replace(night(2, "."), problems=lost))
    assert "passed 2 times" in why(night(3, "."), history=tmp_path / "h.db")


@pytest.mark.parametrize(
    ("marks", "reason"), [("A.", "fails"), ("s.", "was skipped"), (" .", "did not run")]
)
def test_every_platform_must_pass(marks, reason):
    assert why(together(runs(".."), runs(marks, "B580"))) == f"{reason} on B580"


def test_a_platform_that_only_the_history_has_still_counts(tmp_path):
    record(tmp_path / "h.db", night(2, "A", device="B580"))
    assert why(runs("."), history=tmp_path / "h.db") == "fails on B580, by the history"


def test_every_test_of_an_entry_must_pass(tmp_path):
    first, second = f"{ONE}[1]", f"{ONE}[2]"
    assert why(runs({first: ".", second: "."})) == ""
    assert why(runs({first: ".", second: "s"})) == "was skipped on PVC"
    assert "may not name all" in why(runs({first: "."}, unnamed={"skipped": 1}))
    record(tmp_path / "h.db", night(1, {second: "A"}))
    assert why(runs({first: "."}), history=tmp_path / "h.db") == "did not run on PVC"


@pytest.mark.parametrize(
    ("path", "device", "goes"),
    [
        ("a770/language.txt", "Intel(R) Arc(TM) A770 Graphics", True),
        ("a770/language.txt", "B580", False),
        ("a770/language.txt", "", False),
        ("xe2/language.txt", "B580", True),
        ("xe2/language.txt", "PVC", False),
        ("arl-h/language.txt", "Intel(R) Arc(TM) 140T GPU", True),
        ("arl-s/language.txt", "Intel(R) Arc(TM) 140T GPU", False),
        ("lts/language.txt", "PVC", False),
        ("lts/language.txt", "PVC lts", True),
        ("default/language.txt", "PVC", True),
        ("default/language.txt", "A770", False),
        ("xpu/skip_list_win_bmg.py", "B580 windows", True),
        ("xpu/skip_list_win_bmg.py", "B580 linux", False),
        ("xpu/skip_list_win.py", "A770 windows", True),
        ("xpu/skip_list_arc.py", "B580", False),
        ("xpu/skip_list_common.py", "B580", True),
    ],
)
def test_passes_count_only_on_the_lists_own_platform(tmp_path, path, device, goes):
    (tmp_path / "a770").mkdir()
    assert (why(runs(".", device), reach=parse_path_scope(tmp_path / path)) == "") == goes


def test_another_cards_failure_does_not_keep_an_entry():
    both = together(runs(".", "B580"), runs("A"))
    assert why(both, reach=parse_path_scope(Path("xe2/language.txt"))) == ""
    assert why(both, reach=parse_label_scope(["skipped_bmg"])) == ""
    assert why(both, reach=parse_label_scope(["skipped_bmg", "skipped"])) == "fails on PVC"
    assert why(both, "- {tests: test_0, device: B580}") == ""


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("- {tests: test_0, device: [PVC, B580]}", "is for B580, but ran on PVC"),
        ("- {tests: test_0, flaky: true}", "marked as flaky"),
        (f"# Sporadic worker crash\n{ONE}", "marked as flaky"),
        ("- {tests: '*', cause: memory}", "excuses a cause in any test"),
    ],
)
def test_entries_that_passes_do_not_settle(text, reason):
    assert why(runs("."), text).startswith(reason)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("vllm_tdesc.txt", "is for the suite vllm_tdesc, but ran in vllm_moe"),
        ("vllm_moe.txt", ""),
        ("skips.txt", ""),
    ],
)
def test_the_same_test_in_another_suite_is_no_evidence(name, reason):
    evidence = load_prune_evidence(runs(".", suite="vllm_moe"), Options(), None)
    (ruling,) = evidence.judge([(listed(ONE, name).entries[0], EVERYWHERE)])
    assert ruling.why_it_stays == reason
