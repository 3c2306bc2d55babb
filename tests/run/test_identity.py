"""Which earlier session a pytest call continues."""

import pytest

from xputriage.run.identity import SessionFinder, describe_call


def make_call(*arguments, **environment):
    return describe_call(
        "/repo", "python", arguments, {"HOME": "/h", **environment}, {"HOME": "/h"}
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("--junitxml=r-981.xml", "--junitxml=r-10442.xml"),
        ("--junitxml=/r/20260101235959/a.xml", "--junitxml=/r/20260102000003/a.xml"),
        ("--log-file=2026-01-01T23:59:59.log", "--log-file=2026-01-02T00:00:03.log"),
        ("--basetemp=/scratch/tmp.aB3dEfGh1J", "--basetemp=/scratch/tmp.Zy9xWvUt8S"),
        ("--sc=test_nn_1_0c5e1f0b7d22a9f3", "--sc=test_nn_1_77812345d0e1f2a3"),
    ],
)
def test_what_a_script_makes_up_does_not_count(before, after):
    assert SessionFinder({"a": make_call(before)}, ()).find_session(make_call(after)) == "a"
    assert SessionFinder({"a": make_call(OUT=before)}, ()).find_session(make_call(OUT=after)) == "a"


@pytest.mark.parametrize(
    "other",
    [
        make_call(ZE_AFFINITY_MASK="11"),
        make_call(ZE_AFFINITY_MASK="10", RANK="1"),
        make_call("--device=xpu:1"),
    ],
)
def test_another_card_or_setting_is_another_session(other):
    assert SessionFinder({"a": make_call(ZE_AFFINITY_MASK="10")}, {"a"}).find_session(other) != "a"


def test_calls_that_start_in_another_order_find_their_own_sessions():
    earlier = {size: make_call("--junitxml=r-100.xml", BATCH=size) for size in ("128", "256")}
    finder = SessionFinder(earlier, earlier)
    found = [
        finder.find_session(make_call("--junitxml=r-200.xml", BATCH=n)) for n in ("256", "128")
    ]
    assert found == ["256", "128"]


def test_a_new_call_does_not_take_the_results_of_one_that_the_script_skips():
    finder = SessionFinder({size: make_call(BATCH=size) for size in ("128", "256")}, {"256"})
    assert finder.find_session(make_call(BATCH="256")) == "256"
    assert finder.find_session(make_call(BATCH="512")) not in ("128", "256")
