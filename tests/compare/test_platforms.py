"""How a cause's tests ended on each platform of a run."""

import pytest

import xputriage
from tests.builders import LOST, MEMORY, run, suite
from tests.support import junit, write
from xputriage.compare.platforms import add_platform_counts
from xputriage.outputs import platform_summary

B580 = {"device": "Intel(R) Arc(TM) B580 Graphics", "os": "linux"}
MAX = {"device": "Intel(R) Data Center GPU Max 1550", "os": "linux"}
WINDOWS = B580 | {"os": "windows", "folder": "win"}


def cause(*suites):
    return next(g for g in add_platform_counts(run(*suites)).groups if g.id == "memory")


def counts(group):
    return {p.name: (p.failed, p.passed, p.skipped, p.absent) for p in group.platforms}


def test_a_platform_is_named_by_what_sets_it_apart():
    group = cause(
        suite({"a": MEMORY}, **B580),
        suite({"a": "passed"}, **MAX),
        suite({"a": "flaky"}, **WINDOWS),
    )
    assert platform_summary.describe_platforms(group) == (
        "fails on Arc B580 Linux; passes on Windows and on Max 1550"
    )
    assert platform_summary.list_platform_tags(group) == ["on Arc B580 Linux"]


def test_every_test_is_counted_once_on_every_platform():
    group = cause(
        suite(dict.fromkeys("abcde", MEMORY), device="B580"),
        suite({"a": LOST, "b": "passed", "c": "skipped", "d": "xfailed"}, device="PVC"),
        suite({"z": "passed"}, device="LNL"),
    )
    assert counts(group) == {"B580": (5, 0, 0, 0), "LNL": (0, 0, 0, 5), "PVC": (1, 1, 2, 1)}
    assert platform_summary.describe_platforms(group) == (
        "fails on B580; 1 fails with another error, 1 passes, 1 is expected to fail, "
        "1 is skipped and 1 did not run on PVC; did not run on LNL"
    )


def test_one_platform_is_counted_and_needs_no_words():
    group = cause(suite({"a": MEMORY}, **B580), suite({"a": MEMORY}, "xml", device=B580["device"]))
    assert list(counts(group).values()) == [(1, 0, 0, 0)]
    assert not platform_summary.describe_platforms(group)
    assert not platform_summary.list_platform_tags(group)


def test_a_log_that_only_counts_its_passes_does_not_show_that_a_test_did_not_run():
    group = cause(
        suite({"a": MEMORY}, device="B580"), suite({}, device="PVC", unnamed={"passed": 9})
    )
    assert platform_summary.describe_platforms(group) == "fails on B580; has no named result on PVC"


@pytest.mark.parametrize(
    ("name", "words"),
    [("report-pvc", "passes"), ("interpreter", "did not run"), ("lines", "did not run")],
)
def test_another_job_with_the_same_tests_does_not_answer_for_this_one(name, words):
    group = cause(
        suite({"a": MEMORY}, "language", device="B580"),
        suite({"a": "passed"}, "lines", device="B580"),
        suite({"a": "passed"}, name, device="PVC"),
    )
    assert platform_summary.describe_platforms(group) == f"fails on B580; {words} on PVC"


def test_paths_may_start_elsewhere_and_a_module_passes_where_it_imports():
    group = cause(
        suite({"test_a.py::x": MEMORY, "test_b.py": MEMORY}, device="B580"),
        suite({"unit/test_a.py::x": "passed", "test_b.py::C::y": "passed"}, device="PVC"),
    )
    assert counts(group)["PVC"] == (0, 2, 0, 0)


def test_folders_stand_for_platforms_that_nothing_names():
    group = cause(suite({"a": MEMORY}, folder="bmg/ut"), suite({"a": "passed"}, folder="pvc/ut"))
    assert platform_summary.describe_platforms(group) == "fails on bmg; passes on pvc"


@pytest.mark.parametrize(
    ("theirs", "ending"), [("4f2a9c0", "PVC"), ("b" * 40, "ran pytorch bbbbbbbbb, not 4f2a9c0dd")]
)
def test_other_commits_are_pointed_out(theirs, ending):
    group = cause(
        suite({"a": MEMORY}, device="B580", versions={"pytorch_commit": "4f2a9c0" + "d" * 33}),
        suite({"a": "passed"}, device="PVC", versions={"pytorch_commit": theirs}),
    )
    assert platform_summary.describe_platforms(group).endswith(ending)


@pytest.mark.parametrize(("kept", "on_lnl"), [(0.6, "did not run"), (0, "has no result")])
def test_a_report_that_is_cut_short_does_not_show_that_a_test_did_not_run(tmp_path, kept, on_lnl):
    passes = dict.fromkeys(f"test_{n}" for n in range(9))
    whole = junit(passes | {"test_x": "KeyError: 'x'"})
    texts = {"B580": whole, "LNL": junit(passes), "PVC": whole[: int(len(whole) * kept)]}
    for device, text in texts.items():
        write(tmp_path / device / "gpu.txt", device)
        write(tmp_path / device / "unit.xml", text)
        write(tmp_path / device / "other.xml", junit({"test_y": None}))
    xputriage.save(xputriage.triage(tmp_path), saved := tmp_path / "report.json")
    words = platform_summary.describe_platforms(xputriage.triage(saved).groups[0])
    assert f"{on_lnl} on LNL" in words
    assert "on PVC" in words.partition("has no result")[2].partition(";")[0]
