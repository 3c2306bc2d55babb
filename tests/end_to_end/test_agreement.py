"""The features give one answer on what is the same run, test, platform and cause."""

import copy
import json
import re
import sys

import pytest

import xputriage
from tests.builders import difference
from tests.support import FIXTURES, junit, run_pytest, write
from tests.support import xputriage as command
from xputriage.model.platform import Platform
from xputriage.options import Options
from xputriage.outputs.terminal import CAUSES_IN_FULL
from xputriage.parameters import add_conditions
from xputriage.pipeline import Setup, run_triage
from xputriage.readers.discovery import find_sources
from xputriage.recheck.case import has_failed_on

pytestmark = pytest.mark.slow

MEMORY = "OutOfResources: out of resource: shared memory, Required: {}, Hardware limit: {}."


def document(report):
    return json.loads(xputriage.render(report, "json"))


def shards_of(report, count, folder):
    """Deal a real report's test cases out to folders."""
    text = report.read_text(encoding="utf-8")
    cases = re.findall(r"(?s)<testcase [^>]*?/>|<testcase .*?</testcase>", text)
    for number in range(count):
        share = "".join(cases[number::count])
        yield write(folder / f"{number}" / report.name, f"<testsuite>{share}</testsuite>")


@pytest.mark.parametrize(
    "report", ["h100/dot.xml", "replay/run/language.xml", "replay/run/op_ut.xml"]
)
@pytest.mark.parametrize("saved", [3, 1])
def test_saved_shards_equal_raw_shards(tmp_path, report, saved):
    raw = list(shards_of(FIXTURES / report, 3, tmp_path))
    mixed = [tmp_path / f"{number}.json" for number in range(saved)]
    for shard, path in zip(raw, mixed, strict=False):
        xputriage.save(xputriage.triage(shard), path)
    assert document(xputriage.triage(*mixed, *raw[saved:])) == document(xputriage.triage(*raw))


def test_analysis_changes_nothing_that_it_is_given():
    setup = Setup(Options())
    run = setup.read(find_sources([FIXTURES / "replay/run", FIXTURES / "h100"]))
    before = repr(run), copy.deepcopy([part.suite for part in run.suites])
    first = add_conditions(setup.group_run(run), None)
    assert (repr(run), [part.suite for part in run.suites]) == before
    assert add_conditions(setup.group_run(run), None) == first


@pytest.mark.parametrize("run", ["replay/run", "h100", "pytest/9.2"])
def test_the_screen_lacks_nothing_when_only_its_causes_are_completed(run):
    whole = run_triage([FIXTURES / run], Options())
    partial = run_triage([FIXTURES / run], Options(), in_full=CAUSES_IN_FULL)
    assert xputriage.render(partial, "terminal") == xputriage.render(whole, "terminal")
    assert partial.groups[:CAUSES_IN_FULL] == whole.groups[:CAUSES_IN_FULL]
    assert not any(group.reproduce for group in partial.groups[CAUSES_IN_FULL:])


def test_a_verbose_log_gives_each_workers_order(tmp_path):
    write(tmp_path / "test_a.py", "def test_z(): pass\ndef test_a(): assert 0\n")
    log = write(tmp_path / "run.log", run_pytest(tmp_path, "-v", "-n1").stdout)
    (part,) = Setup(Options()).read(find_sources([log])).suites
    assert [(p.worker, [t.name for t in p.tests]) for p in part.processes] == [
        ("gw0", ["test_z", "test_a"])
    ]
    assert Platform(os=part.suite.os) != Platform()


def two_nights(tmp_path, before, now, first=None, second=None):
    """Return whether the gate, and the history, know the second night's failure from the first."""
    old = write(tmp_path / "1/unit.xml", junit({"test_a": before, "test_one": None}))
    new = write(tmp_path / "2/unit.xml", junit({"test_a": now, "test_one": None, "test_two": None}))
    options = {"history": tmp_path / "history.db"}
    xputriage.save(xputriage.triage(old, **options, **first or {}), tmp_path / "old.json")
    report = xputriage.triage(new, baseline=tmp_path / "old.json", **options, **second or {})
    (group,) = report.groups
    return not group.unexcused, report.history.causes[group.id].first_seen.number == 1


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Arc A770", "Intel(R) Arc(TM) A770 Graphics", True),
        ("Intel(R) Graphics [0x0bd5]", "pvc", True),
        ("Max 1100", "Max 1550", False),
        ("Arc A770", "Arc B580", False),
    ],
)
def test_one_answer_on_the_device(tmp_path, one, other, same):
    error = "KeyError: 'x'"
    assert two_nights(tmp_path, error, error, {"device": one}, {"device": other}) == (same, same)
    assert has_failed_on(one, xputriage.triage(tmp_path / "2", device=other).failures()) is same
    known = write(tmp_path / "known.yaml", f"- {{tests: test_a, device: '{other}'}}")
    assert (xputriage.triage(tmp_path / "1", device=one, known=known).verdict == "pass") is same


@pytest.mark.parametrize(
    ("system", "same"), [("Ubuntu 24.04", True), ("", True), ("windows", False)]
)
def test_one_answer_on_the_system(tmp_path, system, same):
    nights = ({"device": "bmg", "versions": {"os": name}} for name in ("linux", system))
    assert two_nights(tmp_path, "KeyError: 'x'", "KeyError: 'x'", *nights) == (same, same)


@pytest.mark.parametrize("night", ["first", "second"])
def test_one_answer_on_the_test(tmp_path, night):
    rooted = {night: {"root": write(tmp_path / "root/test_a.py", "").parent}}
    assert two_nights(tmp_path, "KeyError: 'x'", "KeyError: 'x'", **rooted) == (True, True)


@pytest.mark.parametrize(
    ("before", "now", "same"),
    [
        (difference(2e-05), difference(0.002), True),
        (difference(2e-05), difference("nan"), False),
        (MEMORY.format(98304, 65536), MEMORY.format(98304, 32768), True),
        ("ValueError: error code 3", "ValueError: error code 4", False),
        ("KeyError: 'x'", "ValueError: y", False),
    ],
)
def test_one_answer_on_the_cause(tmp_path, before, now, same):
    assert two_nights(tmp_path, before, now) == (same, same)
    listed = json.loads(command("history", tmp_path / "history.db", "--format=json").stdout)
    assert [cause["state"] for cause in listed["causes"]].count("failing") == 1
    kind, _, text = now.partition(": ")
    raised = f"type({kind!r}, (Exception,), {{'__module__': 'builtins'}})({text!r})"
    source = f"def test_a():\n    raise {raised}\n"
    root = write(tmp_path / "root/tests/test_a.py", source).parent.parent
    options = "--rerun=1", "--root", root, "--python", sys.executable, "--format=json"
    rechecks = json.loads(command("recheck", tmp_path / "1", *options).stdout)["rechecks"]
    (rerun,) = (recheck for recheck in rechecks if recheck["probe"] == "rerun")
    assert (rerun["outcome"] == "confirmed") is same


def test_no_verdict_depends_on_wording(tmp_path):
    write(tmp_path / "1/unit.xml", junit({"test_a": "KeyError: 'x'", "test_b": None}))
    write(tmp_path / "2/unit.xml", junit({"test_a": "ValueError: y"}))
    saved = document(
        xputriage.triage(tmp_path / "2", baseline=tmp_path / "1", expect_tests={"unit": 9})
    )
    saved["groups"][0]["failures"][0]["status_reason"] = "reworded"
    for problem in saved["problems"]:
        problem.update(source="reworded", message=problem["step"])
    path, known = write(tmp_path / "r.json", json.dumps(saved)), write(tmp_path / "k.txt", "test_a")
    again = xputriage.triage(path, known=known, expect_tests={"unit": 1})
    assert again.verdict == "fail"
    assert [problem.step for problem in again.problems] == ["baseline"]
