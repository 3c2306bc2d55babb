"""What `github comment` hands to a runner: summary, annotations and outputs."""

from collections import Counter
from pathlib import Path

import pytest

from tests.github.runner import pull_request_event, workflow_commands
from tests.github.runs import GREEN, RED, distinct_failures, results
from tests.support import junit, run_pytest, write

COMMANDS = "x\n::set-output name=a::b\n  ::add-mask::c\r::stop-commands::d ##[group]e %0A::debug::f"


@pytest.fixture
def step(actions):
    return actions("pull_request", pull_request_event())


def test_it_writes_the_summary_the_outputs_and_an_annotation_for_each_cause(github, run, step):
    known = write(Path("known.txt"), "Cases:\nunit,tests.test_a,test_sum\n")
    done = run("comment", results(RED), "--known", known, "--expect-tests", 9, "--gate", status=1)
    assert step.summary.startswith("## ❌ Fail: 2 failures")
    assert step.outputs == {
        "verdict": "fail",
        "failures": "2",
        "new-failures": "1",
        "comment-url": github.comments[0]["html_url"],
    }
    error, warning, notice = workflow_commands(done.output)
    assert (error.name, warning.name, notice.name) == ("error", "warning", "notice")
    assert error.properties["title"].endswith("(1 failure)")
    assert "Required: 98304" in error.message
    assert "test_dot[128]" in error.message.partition("\nRun: ")[2]
    assert warning.message.startswith("Missing results")
    assert "bad axis" in notice.message


def test_an_annotation_points_at_the_line_that_raised(run, step):
    write(
        Path("tests/test_a,b.py"), "def test_a():\n    pass\n\ndef test_b():\n    assert 1 == 2\n"
    )
    run_pytest(Path(), "--junitxml=unit.xml")
    (error,) = workflow_commands(run("comment", "unit.xml").output)
    assert (error.properties["file"], error.properties["line"]) == ("tests/test_a,b.py", "5")


def test_annotations_and_the_summary_keep_within_the_limits(run, step):
    cases = {f"{name}[{'x' * 5000}]": error for name, error in distinct_failures(400).items()}
    commands = workflow_commands(run("comment", results(cases)).output)
    assert Counter(command.name for command in commands) == {"error": 10}
    assert commands[-1].message.startswith("391 more")
    assert max(len(command.message) for command in commands) <= 4096
    assert len(step.summary.encode()) < 1 << 20


def test_a_read_only_token_falls_back_and_says_why(github, run, step):
    github.read_only = True
    done = run("comment", results(RED))
    (warning,) = (
        command for command in workflow_commands(done.output) if command.name == "warning"
    )
    for text in (warning.message, step.summary):
        assert "pull-requests: write" in text
        assert "read-only token" in text
    assert (step.outputs["verdict"], step.outputs["comment-url"]) == ("fail", "")
    run("comment", results(RED), "--gate", status=1)


def test_a_nightly_or_summary_only_asks_github_nothing(github, run, actions):
    step = actions("schedule", {})
    assert "no pull request" in run("comment", results(GREEN)).stdout
    assert "Pass" in step.summary
    step = actions("pull_request", pull_request_event())
    run("comment", results(RED), "--summary-only")
    assert "Fail" in step.summary
    assert github.requests == []


def test_a_dry_run_leaves_the_step_alone(run, step):
    assert workflow_commands(run("comment", results(RED), "--dry-run").output) == []
    assert (step.summary, step.outputs) == ("", {})


@pytest.mark.parametrize(
    "args", [("comment",), ("comment", "--dry-run"), ("issue",), ("issue", "--create")]
)
def test_a_report_issues_no_workflow_command(run, step, args):
    report = results({f"test_a[{COMMANDS}]": f"ValueError: {COMMANDS}"})
    cut = write(Path("##[group]cut.xml"), report.read_text()[:-30])
    known = write(Path("known.txt"), "Cases:\nunit,tests.test_a,test_b\n##[group] x\nx ##[group]\n")
    done = run(
        *args, report, write(Path("cut", cut.name), cut.read_text()).parent, "--known", known
    )
    commands = workflow_commands(done.stdout) + workflow_commands(done.stderr)
    assert {command.name for command in commands} == (
        {"error", "warning"} if args == ("comment",) else set()
    )
    assert all(set(command.properties) == {"title"} for command in commands)


def test_an_error_issues_no_workflow_command(run, step):
    done = run("comment", results(RED), "--known", "##[group]absent", status=2)
    assert "absent" in done.stderr
    assert [command.name for command in workflow_commands(done.output)] == ["warning"]


def test_a_damaged_event_is_named(run, step):
    write(step.folder / "event.json", "{")
    assert "event.json: not JSON" in run("comment", results(RED), status=2).stderr


@pytest.mark.parametrize(
    ("repositories", "file"),
    [
        ((), "ops/test_a.py"),
        (("src",), "ops/test_a.py"),
        (("src", "src/ops"), "test_a.py"),
        ((".",), "src/ops/test_a.py"),
    ],
)
def test_an_annotation_names_the_file_as_its_repository_does(run, step, repositories, file):
    write(Path("src/ops/test_a.py"), "")
    for folder in repositories:
        Path(folder, ".git").mkdir()
    report = write(Path("unit.xml"), junit({"test_a": "OSError: gone"}, "ops.test_a"))
    (error,) = workflow_commands(run("comment", report, "--root", "src").output)
    assert error.properties["file"] == file


def test_a_merge_queue_is_gated_and_gets_no_comment(github, run, actions, monkeypatch):
    branch = "refs/heads/gh-readonly-queue/main/pr-7-c0ffee"
    step = actions("merge_group", {"merge_group": {"head_ref": branch, "head_sha": "f" * 40}})
    monkeypatch.setenv("GITHUB_REF", branch)
    run("comment", results(RED), "--gate", status=1)
    assert (step.outputs["verdict"], github.requests) == ("fail", [])
