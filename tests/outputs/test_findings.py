"""Kernels, suspects, re-checks, a pull request's part and skipped failures, in each output."""

import io
import json
from dataclasses import replace

import pytest

import xputriage
from tests import builders
from tests.outputs.reports import change_first_failure
from tests.support import FIXTURES, junit, write
from xputriage.github.context import GitHubContext
from xputriage.github.issue_drafts import draft_issue
from xputriage.history import add_history
from xputriage.model.causes import PullRequestFinding, Suspect
from xputriage.model.kernels import Launch
from xputriage.model.report import AddedTest, PullRequest, Recheck, ResultRef
from xputriage.model.signature import Signature
from xputriage.outputs import terminal
from xputriage.outputs.recheck_view import RecheckView
from xputriage.outputs.view import CauseView

FILL = Launch("fill", "ops.py:3", (1,))
SCAN = Launch("scan", "ops.py:12", (4, 2), {"BLOCK": "128"}, warps=8, ending="raised")
SUSPECTS = tuple(
    Suspect(
        digit * 40, "Speed up the scan of long rows (#12)", "changes `scan`, where it is raised"
    )
    for digit in "abc"
)
ANSWER = {"verdict": "compiler", "kernel": "scan", "location": "ops.py:12", "setting": "warps=4"}


@pytest.fixture
def report():
    return builders.run({f"test_{n}": builders.MEMORY for n in range(92)})


def change_groups(report, **fields):
    return replace(report, groups=tuple(replace(group, **fields) for group in report.groups))


def check_one_test(group, probe, outcome, **fields):
    return Recheck(
        probe, group.id, "B580", outcome, "Seen.", "ran", tests=(group.example.id,), **fields
    )


def list_texts(report):
    """Return the terminal's text, the Markdown and the issue's draft, without line breaks."""
    texts = [xputriage.render(report, name) for name in ("terminal", "markdown")]
    texts.append(draft_issue(report, report.groups[0], GitHubContext()).body)
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize(
    ("launches", "named"),
    [((FILL, SCAN), "scan"), ((FILL, SCAN), "fill"), ((), "fill"), ((FILL, SCAN), "")],
)
def test_only_the_kernel_that_the_signature_names_is_blamed(report, launches, named):
    report = change_first_failure(report, kernels=launches, signature=Signature(kernel=named))
    for text in list_texts(report):
        assert [name for name in ("fill", "scan") if f"`{name}`" in text] == named.split()


def test_a_kernel_has_its_place_its_settings_and_its_share(report):
    report = change_first_failure(report, kernels=(SCAN,), signature=Signature(kernel="scan"))
    assert CauseView(report, report.groups[0]).kernel == (
        "`scan` at ops.py:12 raised: grid (4, 2), BLOCK=128, num_warps=8 (1 of 92 failures)"
    )


def test_the_answer_the_suspects_and_the_bundle_are_shown(report):
    recheck = check_one_test(report.groups[0], "kernel", "confirmed", facts=ANSWER, bundle="b/one")
    report = replace(change_groups(report, suspects=SUSPECTS), rechecks=(recheck,))
    for text in list_texts(report):
        assert "the compiler or driver, in `scan` at ops.py:12; works with `warps=4`" in text
        assert "confirmed for 1 of 92 tests" in text
        assert "cccccccccc Speed up the scan" in text
        assert "b/one" in text


def test_the_layers_probe_names_its_layer_and_its_switch(report):
    facts = {"layer": "the cache", "switch": "SYCL_CACHE_PERSISTENT=0"}
    recheck = check_one_test(report.groups[0], "layers", "confirmed", facts=facts)
    recheck = replace(recheck, reproduce="SYCL_CACHE_PERSISTENT=0 pytest t.py")
    brief = json.loads(xputriage.render(replace(report, rechecks=(recheck,)), "brief"))
    assert brief["causes"][0]["rechecks"][0]["command"] == recheck.reproduce
    for text in list_texts(replace(report, rechecks=(recheck,))):
        assert "points to the cache; works with `SYCL_CACHE_PERSISTENT=0`" in text
        assert recheck.reproduce in text


def test_a_pull_request_whose_diff_was_not_read_has_no_row(report):
    report = change_groups(report, pull_request=PullRequestFinding("not-shown"))
    for text in list_texts(replace(report, pull_request=PullRequest(7))):
        assert "This PR" not in text


def test_only_a_check_of_the_whole_cause_is_green(report, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    [group] = report.groups
    partial = check_one_test(group, "rerun", "refuted")
    whole = replace(partial, tests=tuple(failure.id for failure in group.failures))
    answered = replace(whole, probe="kernel", facts={"verdict": "not-the-compiler"})
    assert [RecheckView(each, group).clears_cause for each in (partial, whole, answered)] == [
        False,
        True,
        False,
    ]
    report = replace(report, rechecks=(partial,))
    terminal.write(report, out := Terminal())
    assert "\x1b[33mrerun" in out.getvalue()
    assert all("refuted for 1 of 92 tests" in text for text in list_texts(report))


def test_three_causes_with_every_finding_fit_one_screen():
    report = change_groups(xputriage.triage(FIXTURES / "a770/test_dot.log"), suspects=SUSPECTS)
    rechecks = [
        check_one_test(group, "kernel", "confirmed", facts=ANSWER, bundle="b")
        for group in report.groups
    ]
    text = xputriage.render(replace(report, rechecks=tuple(rechecks)), "terminal")
    assert len(text.splitlines()) <= 50
    assert text.count("cccccccccc") == text.count("warps=4") == 3


@pytest.mark.parametrize(
    ("finding", "words"),
    [
        (PullRequestFinding("touches-code", "ops.py", "scan"), "changes `scan` in `ops.py`"),
        (PullRequestFinding("fails-on-base", base_commit="d" * 40), "too, at dddddddddd."),
        (PullRequestFinding("not-shown"), "Unknown"),
    ],
)
def test_a_pull_request_is_told_its_part_and_whether_its_tests_ran(report, finding, words):
    added = (AddedTest("t.py::test_a", "ran"), AddedTest("t.py::test_b", "not-run"))
    report = change_groups(report, pull_request=finding)
    report = replace(report, pull_request=PullRequest(7, added_tests=added))
    for text in list_texts(report)[:2]:
        assert words in text
        assert "adds 2 tests: 1 did not run, 1 ran" in text
    brief = json.loads(xputriage.render(report, "brief"))
    assert brief["verdict"] == "fail"
    assert brief["causes"][0]["pull_request"]["kind"] == finding.kind
    assert brief["added_tests"][0] == {"id": "t.py::test_b", "state": "not-run"}


@pytest.mark.parametrize("way", ["compare", "baseline", "history", "both"])
@pytest.mark.parametrize("now", ["skipped", "xfailed", "module"])
def test_a_failing_test_that_is_now_skipped_is_neither_fixed_nor_gone(way, now, tmp_path):
    others = {f"test_{n}": "passed" for n in range(30)} | {"test_always": "skipped"}
    muted = "tests/test_b.py::test_muted"
    before = builders.run(builders.suite({muted: builders.MEMORY, **others}, started="2027-01-01"))
    change = {"tests/test_b.py": "skipped"} if now == "module" else {muted: now}
    report = builders.run(builders.suite({**change, **others}, started="2027-01-02"))
    if way != "history":
        report = builders.judge(report, baseline=before, excuses=way == "baseline")
        assert report.comparison.fixed == report.comparison.missing == ()
    if way in ("history", "both"):
        builders.record(tmp_path / "h.db", before)
        report = add_history(report, tmp_path / "h.db")
    assert report.now_skipped == [ResultRef(muted, "unit")]
    saved = write(tmp_path / "r.json", xputriage.render(report, "json"))
    assert xputriage.triage(saved).now_skipped == report.now_skipped
    for name in ("terminal", "markdown", "brief", "junit", "csv"):
        assert muted in xputriage.render(report, name), name


def test_the_baselines_commit_is_known(tmp_path):
    run = write(tmp_path / "r.xml", junit({"test_a": None}))
    xputriage.save(xputriage.triage(run, commit="a" * 40), tmp_path / "old.json")
    report = xputriage.triage(run, compare=tmp_path / "old.json", commit="b" * 40)
    assert report.comparison.baseline_commit == "a" * 40
