"""A cause with more tests than one line can name."""

import json

import pytest

import xputriage
from tests.reproduce.test_commands import run_by
from tests.reproduce.test_shells import SHELLS
from tests.support import FIXTURES, junit, write
from tests.support import xputriage as run
from xputriage.model.causes import Failure
from xputriage.outputs.view import WIDENED
from xputriage.reproduce.commands import CommandParts, split_commands

pytestmark = pytest.mark.slow

NAME = "test_" + "x" * 500
CASES = [f"it's {n}" for n in range(160)]
SUITE = f"import pytest\n@pytest.mark.parametrize('case', {CASES})\ndef {NAME}(case): pass\n"
FAILING = sorted(f"tests/test_a.py::{NAME}[{case}]" for case in CASES[::2])


@pytest.fixture
def results(tmp_path):
    cases = {f"{NAME}[{c}]": None if n % 2 else "ValueError: x" for n, c in enumerate(CASES)}
    return write(tmp_path / "r.xml", junit(cases))


@pytest.mark.parametrize("shell", SHELLS)
def test_batches_run_exactly_the_failures(results, tmp_path, shell):
    write(tmp_path / "tests/test_a.py", SUITE)
    lines = run("repro", results, "--per=batch", f"--shell={shell}").stdout.splitlines()
    assert max(map(len, lines)) < 32_767
    ran = run_by(lines, tmp_path, tmp_path, shell)
    assert len(ran) == 2
    assert sorted(ran[0] + ran[1]) == FAILING


def test_every_output_says_so_and_gives_the_exact_way(results):
    report = xputriage.triage(results)
    [group] = report.groups
    exact_command = f"xputriage repro PATH... --group {group.id} --per batch"
    assert exact_command in " ".join(xputriage.render(report, "terminal").split())
    markdown = xputriage.render(report, "markdown")
    assert (
        markdown.index(exact_command)
        < markdown.index(WIDENED)
        < markdown.index(group.reproduce + "\n")
    )
    assert WIDENED in run("repro", results, "--per=group").stdout
    printed = run(
        *exact_command.replace("PATH...", results.name).split()[1:], cwd=results.parent
    ).stdout
    [saved] = json.loads(xputriage.render(report, "json"))["groups"]
    assert printed.splitlines()[1:] == saved["batches"]


def test_a_report_that_was_saved_without_batches_gets_them(results, tmp_path):
    report = xputriage.triage(results)
    saved = json.loads(xputriage.render(report, "json"))
    del saved["groups"][0]["batches"]
    [group] = xputriage.triage(write(tmp_path / "old.json", json.dumps(saved))).groups
    assert group.batches == report.groups[0].batches != ()


def test_a_cause_that_fits_has_one_batch_and_no_warning():
    folder = FIXTURES / "replay/run"
    assert run("repro", folder, "--per=batch").stdout == run("repro", folder, "--per=group").stdout
    assert not any(group.batches for group in xputriage.triage(folder).groups)


def test_the_label_counts_only_the_tests_that_run():
    assert "Run all 92" in xputriage.render(xputriage.triage(FIXTURES / "replay/run"))
    lost = "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST"
    failures = tuple(
        Failure(f"a.py::test_{n}", message=lost, reproduce=f"run {n}", follows=follows)
        for n, follows in enumerate((None, "a.py::test_0", None))
    )
    # A short line would stand by itself, with no label.
    group = xputriage.Group("lost", failures=failures, reproduce="run" + " 0 2" * 300)
    assert "Run 2 of 3" in xputriage.render(xputriage.Report(groups=(group,)))


@pytest.mark.parametrize("shell", ["posix", "powershell"])
@pytest.mark.parametrize("path", ["triton/ids.xml", "xpu_ops/op_ut_with_all.test_ids_xpu.xml"])
def test_the_parts_of_single_commands_join_into_the_groups(path, shell):
    [group] = xputriage.triage(FIXTURES / "pytest/9.2" / path, shell=shell).groups
    parts = list(split_commands(group.failures))
    [(before, after)] = {(part.before, part.after) for part in parts}
    assert " ".join([before, *(part.word for part in parts)]) + after == group.reproduce


@pytest.mark.parametrize(
    ("test", "line"),
    [("test_a", "python -m pytest -k test_a"), ("a.py", "python -m pytest a.py -k test_a")],
)
def test_a_command_that_selects_another_way_stays_whole(test, line):
    assert list(split_commands([Failure(test, reproduce=line)])) == [CommandParts(line)]
