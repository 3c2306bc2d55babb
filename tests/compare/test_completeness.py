"""XML that ends at an excused failure passes only if something shows that the run is whole."""

import re

import pytest

from tests.builders import MEMORY, judge, listed, passes, run, suite
from tests.support import run_pytest, write
from xputriage import save, triage
from xputriage.known_failures import parse_issue
from xputriage.known_failures.pruning import remove_entries
from xputriage.known_failures.writing import STYLES, write_skip_list
from xputriage.model.problems import Problem

SUITE = """
import os, pytest

@pytest.mark.parametrize("n", range(60))
def test_early(n): pass
def test_known(): raise ValueError("bad")
def test_late(): pass
def test_last(): raise ValueError("bad")
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Both end at a failure, and `-x` loses less than the limit on shrinking."""
    folder = tmp_path_factory.mktemp("runs")
    write(folder / "test_a.py", SUITE)
    write(folder / "known.txt", "test_a.py::test_known\ntest_a.py::test_last\n")
    for name, flags in (("whole", ()), ("stopped", ("-x",)), ("again", ()), ("late", ("-x",))):
        done = run_pytest(folder, f"--junitxml={name}/unit.xml", *flags)
        write(folder / name / "run.log", done.stdout)
    return folder


def judged(runs, path, **options):
    return triage(runs / path, **{"known": runs / "known.txt", **options})


def kinds(report):
    return [problem.kind for problem in report.problems]


@pytest.mark.slow
def test_alone_it_is_incomplete_and_the_message_has_the_fix(runs, tmp_path):
    report = judged(runs, "whole/unit.xml")
    assert (report.verdict, kinds(report)) == ("incomplete", ["open-ended"])
    name, size = re.search(r"--expect-tests (\w+)=(\d+)", report.problems[0].message).groups()
    save(report, tmp_path / "saved.json")
    assert triage(tmp_path / "saved.json").verdict == "incomplete"
    assert triage(tmp_path / "saved.json", expect_tests={name: int(size)}).verdict == "pass"
    assert judged(runs, "whole").verdict == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("how", ["baseline", "compare", "history", "run", "suite", *STYLES])
def test_what_settles_a_whole_run_does_not_settle_a_late_stop(runs, tmp_path, how):
    options = {"expect_tests": 63 if how == "run" else {"unit": 63}}
    if how in ("baseline", "compare"):
        options = {how: runs / "whole"}
    elif how == "history":
        options = {how: tmp_path / "history.db"}
        judged(runs, "whole", **options)
    elif how in STYLES:
        text = write_skip_list(triage(runs / "whole"), how).text
        options = {"known": write(tmp_path / "list", text)}
    assert kinds(judged(runs, "stopped/unit.xml", **options)) == ["open-ended"]
    assert judged(runs, "again/unit.xml", **options).verdict == "pass"
    assert kinds(judged(runs, "late/unit.xml", **options)) == ["open-ended"]


@pytest.mark.slow
def test_a_stopped_run_settles_nothing(runs, tmp_path):
    history = tmp_path / "history.db"
    for path in ("stopped", "stopped/unit.xml"):
        assert "[size" not in write_skip_list(triage(runs / path), "cases").text
        assert judged(runs, "late/unit.xml", baseline=runs / path).verdict == "incomplete"
        assert judged(runs, "late/unit.xml", compare=runs / path).verdict == "incomplete"
    assert triage(runs / "stopped/unit.xml", history=history).verdict == "fail"
    assert judged(runs, "late/unit.xml", history=history).verdict == "incomplete"


@pytest.mark.slow
def test_a_run_that_is_settled_later_settles_the_next(runs, tmp_path):
    history = tmp_path / "history.db"
    assert judged(runs, "whole/unit.xml", history=history).verdict == "incomplete"
    assert judged(runs, "whole/unit.xml", history=history, expect_tests=63).verdict == "pass"
    assert judged(runs, "again/unit.xml", history=history).verdict == "pass"


@pytest.mark.slow
def test_a_stop_stays_in_view_from_night_to_night(runs, tmp_path):
    last, verdicts = runs / "whole", []
    for night, name in enumerate(("stopped", "late", "stopped", "again", "whole")):
        report = judged(runs, f"{name}/unit.xml", compare=last)
        save(report, last := tmp_path / f"{night}.json")
        verdicts.append(report.verdict)
    assert verdicts == ["incomplete"] * 3 + ["pass"] * 2


def ending(size, name="unit", **fields):
    return run(suite({**passes(size - 1), "test_a": MEMORY}, name, open_ended=("r.xml",), **fields))


def test_a_size_that_the_suite_has_outgrown_does_not_overrule_the_baseline():
    before, known = run({**passes(99), "test_a": MEMORY}), "# [size: unit=90]\ntest_a"
    assert judge(ending(98), known).verdict == "pass"
    assert judge(ending(98), known, before).verdict == "incomplete"
    assert judge(ending(98), known, before, ["90"]).verdict == "incomplete"
    assert judge(ending(98), known, before, ["unit=98"]).verdict == "pass"
    assert judge(ending(98), "test_a", expect=["unit=0"]).verdict == "incomplete"


@pytest.mark.parametrize(
    ("notes", "verdict"),
    [
        (["unit=10 on Arc A770"], "pass"),
        (["unit=10 on Max 1550"], "incomplete"),
        (["unit=11", "unit=10"], "incomplete"),
        (["renamed=10"], "pass"),
        (["renamed=9"], "incomplete"),
    ],
)
def test_which_note_holds(notes, verdict):
    known = "".join(f"# [size: {note}]\n" for note in notes) + "test_a"
    assert judge(ending(10, device="A770"), known).verdict == verdict


@pytest.mark.parametrize("style", STYLES)
def test_any_name_reads_back_and_pruning_keeps_the_note(style, tmp_path):
    name, device = "flaky] Cases: a,b,test\n", "Arc(TM) A770 ##[x]"
    text = write_skip_list(run(suite({"test_a": MEMORY}, name, device=device)), style).text
    known = listed(text)
    assert [(size.suite, size.device, size.tests) for size in known.sizes] == [(name, device, 1)]
    assert not any(entry.flaky for entry in known.entries)
    text = write_skip_list(run({"test_a": MEMORY}), style).text
    pruned = listed(remove_entries(text.encode(), tmp_path / "list", {0}).decode())
    assert (pruned.entries, pruned.sizes) == ((), listed(text).sizes)


def test_an_issue_holds_a_note_too():
    text = write_skip_list(run({**passes(9), "test_a": MEMORY}), "cases").text
    known = parse_issue(f"It fails.\r\n\r\n```\r\n{text}```", "https://example.com/1", ["skipped"])
    assert judge(ending(10), known).verdict == "pass"
    assert judge(ending(9), known).verdict == "incomplete"


@pytest.mark.parametrize(
    "report",
    [
        run({"test_a": MEMORY}, problems=(Problem("r.xml", "cut short"),)),
        run({"test_a": MEMORY, "b.py": MEMORY}),
        run({"test_a": MEMORY, "(process) a.log": MEMORY}),
        run(suite({"test_a": MEMORY}, failures_only=True)),
    ],
)
def test_a_run_that_lacks_tests_gives_no_note(report):
    assert listed(write_skip_list(report, "cases").text).sizes == ()


def test_a_list_can_be_given_its_sizes_later():
    text = write_skip_list(judge(run({**passes(9), "test_a": MEMORY}), "test_a"), "triton").text
    assert judge(ending(10), f"test_a\n{text}").verdict == "pass"
