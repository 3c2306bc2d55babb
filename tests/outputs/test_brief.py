"""`--format brief`: small, valid and truthful for any run."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xputriage
from tests import builders
from tests.support import FIXTURES, write
from xputriage.model.causes import Condition, Failure, Group, PullRequestFinding, Suspect
from xputriage.model.kernels import Launch
from xputriage.model.problems import Problem
from xputriage.model.report import AddedTest, Comparison, PullRequest, Recheck, Report, ResultRef
from xputriage.model.results import Suite

TEXT = st.builds(
    lambda piece, times: piece * times,
    st.sampled_from(["word ", "é", "漢", "\N{GRINNING FACE}", '"\\', "\0\n", "\ud800", "##[a"]),
    st.sampled_from([0, 1, 30, 300, 20_000]),
)
COUNT = st.sampled_from([0, 1, 4, 60, 3000])


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


def load_brief(report):
    text = xputriage.render(report, "brief")
    assert len(text.encode()) <= 32 * 1024
    assert "##[" not in text
    return json.loads(text, parse_constant=refuse_constant)


@st.composite
def nights(draw):
    text, name, command = draw(TEXT), draw(TEXT), draw(TEXT)
    few = draw(st.sampled_from([0, 1, 30]))
    facts = {"difference": float("nan"), **{f"{n}{name}": text for n in range(few)}}
    launch = Launch(name, text, (1,), dict.fromkeys(facts, text), ending="raised")
    failure = Failure(message=text, traceback=text, output=text, kernels=(launch,) * few)
    groups = []
    for n in range(draw(COUNT)):
        status = ("known", "new", "changed")[n % 3]
        own = replace(failure, id=f"t.py::test_{n}{name[:700]}", status=status, reproduce=command)
        group = Group(
            f"cause-{n}",
            title=text,
            evidence=text,
            facts=facts,
            why=text,
            next=(text,) * few,
            conditions=(Condition(name, text, 1),) * few,
            reproduce=command,
            failures=(own, own),
            suspects=(Suspect("a" * 40, text, text),) * min(few, 3),
            pull_request=PullRequestFinding("touches-code", name, name),
        )
        groups.append(group)
    problems = (Problem(name, text[:2000]),) * draw(COUNT)
    tests = tuple(ResultRef(f"{n}{name[:700]}") for n in range(draw(COUNT)))
    recheck = Recheck("kernel", "cause-0", name, "confirmed", text, facts=facts, bundle=name)
    report = Report(
        problems=problems,
        warnings=problems,
        groups=tuple(groups),
        rechecks=(recheck, replace(recheck, group=None)) * min(few, 3),
        comparison=Comparison(fixed=tests, missing=tests, skipped=tests),
        suites=(Suite("unit", tests={"t.py": {"test_ok": "passed"}}),),
        culprit=name,
        pull_request=PullRequest(1, added_tests=(AddedTest(name, "ran"),) * len(tests)),
    )
    return report, draw(st.sampled_from([None, 1, 5000]))


@pytest.mark.slow
@settings(max_examples=40, deadline=None)
@given(nights())
def test_any_night_fits_and_counts_what_it_leaves_out(night):
    report, chosen = night
    shown = report
    if chosen:
        shown = report.limit_to(report.groups[:chosen])
    brief = load_brief(shown)
    left_out = brief["left_out"]
    causes = brief["causes"]

    assert brief["verdict"] == report.verdict
    assert bool(causes) == bool(report.groups)
    assert bool(brief["problems"]) == bool(report.problems)
    assert len(causes) + left_out.get("causes", 0) == len(report.groups)
    assert 2 * len(causes) + left_out.get("failures", 0) == report.statuses.total()
    assert len(brief["problems"]) + left_out.get("problems", 0) == len(report.problems)
    assert len(brief["fixed"]) + left_out.get("fixed", 0) == len(shown.comparison.fixed)

    order = ["new", "changed", "known"]
    expected = sorted((group.failures[0].status for group in shown.groups), key=order.index)
    assert [cause["status"] for cause in causes] == expected[: len(causes)]
    groups = {group.id: group for group in report.groups}
    for cause in causes:
        example = groups[cause["id"]].example
        assert cause.get("command") in (None, example.reproduce)
        assert cause.get("command_for_all") in (None, example.reproduce)
        assert cause.get("test") in (None, example.id)


def test_a_small_run_loses_nothing():
    report = xputriage.triage(FIXTURES / "a770/test_dot.log")
    brief = load_brief(report)
    assert brief["left_out"] == {}
    commands = [cause["command"] for cause in brief["causes"]]
    assert commands == [group.example.reproduce for group in report.groups]


def test_a_chosen_cause_has_its_detail_even_if_it_is_the_only_one():
    report = builders.run({"test_a": builders.MEMORY})
    assert "traceback" not in load_brief(report)["causes"][0]
    [cause] = load_brief(report.limit_to(report.groups))["causes"]
    assert cause["traceback"] == builders.MEMORY.message
    assert cause["tests"] == [builders.full_id("test_a")]


def test_a_brief_is_not_read_as_a_run(tmp_path):
    brief = xputriage.render(builders.run(builders.passes(3)), "brief")
    assert xputriage.triage(write(tmp_path / "brief.json", brief)).verdict == "incomplete"
