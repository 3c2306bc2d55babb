"""The address of a run, a job or a pull request, in place of a path."""

import os
import stat
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import xputriage
from tests.github.runs import GREEN, RED
from tests.github.server import (
    BASE_COMMIT,
    COMMIT,
    NOT_ACCESSIBLE,
    NOT_FOUND,
    REPOSITORY,
    Answer,
)
from tests.support import junit, write
from xputriage.cli import cli
from xputriage.errors import XputriageError
from xputriage.github import cache
from xputriage.github.links import Link, parse_link
from xputriage.model.report import PullRequest

SITE = f"https://github.com/{REPOSITORY}"
URL = f"{SITE}/actions/runs/55"
NO_WHEEL = "Collecting numpy\nERROR: No matching distribution found for triton-xpu==9.9"
LATER = {"started_at": "2026-01-01T00:00:50Z", "completed_at": "2026-01-01T00:00:55Z"}


def console(cases, report=""):
    """What `pytest -v` prints for the cases that `junit` takes."""
    failed = {name: error for name, error in cases.items() if error}
    lines = ["=== test session starts ===", f"collected {len(cases)} items", ""]
    lines += [f"test_a.py::{name} {'FAILED' if cases[name] else 'PASSED'}" for name in cases]
    if report:
        lines.append(f"--- generated xml file: /work/{report} ---")
    counts = f"{len(cases) - len(failed)} passed"
    if failed:
        lines.append("=== short test summary info ===")
        lines += [f"FAILED test_a.py::{name} - {error}" for name, error in failed.items()]
        counts = f"{len(failed)} failed, {counts}"
    return "\n".join([*lines, f"=== {counts} in 12.00s ==="])


def add_tests(github, name, cases, artifact="", names_it=True, **fields):
    """Add a job that runs the cases, and may upload their report."""
    uploads = []
    if artifact:
        report = junit(cases, classname="test_a").replace("<testsuite ", f"<testsuite id='{name}' ")
        uploads = [github.add_artifact(artifact, {"unit.xml": report})]
    conclusion = "failure" if any(cases.values()) else "success"
    steps = {"pytest": console(cases, artifact and "unit.xml")}
    job = github.add_job(name, conclusion, steps, uploads if names_it else ())
    job.update(fields)
    return job


def link_to(job):
    return f"{URL}/job/{job['id']}"


@pytest.fixture
def triage(tmp_path):
    """Triage a link, and check that its fetched folder gives the same."""

    def summarize(report):
        causes = sorted((group.id, len(group.failures)) for group in report.groups)
        return report.verdict, report.totals, causes, len(report.problems), report.pull_request

    def triage_both(link):
        report = xputriage.triage(link)
        done = CliRunner().invoke(cli, ["github", "fetch", link, "--dir", str(tmp_path / "got")])
        assert done.exit_code in (0, 3), done.output
        assert summarize(xputriage.triage(tmp_path / "got")) == summarize(report)
        return report

    return triage_both


@pytest.mark.parametrize(
    ("ending", "fields"),
    [
        ("actions/runs/55/", {"run": 55}),
        ("actions/runs/55/attempts/2?pr=7", {"run": 55, "attempt": 2, "pull_request": 7}),
        ("actions/runs/55/job/9?pr=7#step:3:1", {"run": 55, "job": 9, "pull_request": 7}),
        ("runs/9?check_suite_focus=true", {"job": 9}),
        ("pull/7/files#diff-1", {"pull_request": 7}),
        ("pull/7/checks", {"pull_request": 7}),
        ("pull/7/checks?check_run_id=9", {"pull_request": 7, "job": 9}),
        ("pull/7#issuecomment-1?pr=8", {"pull_request": 7}),
    ],
)
def test_an_address_is_read_as_people_paste_it(ending, fields):
    assert parse_link(f"{SITE}/{ending}", "https://api.github.com") == Link(REPOSITORY, **fields)


@pytest.mark.parametrize("path", ["/issues/7", "/pull/7"])
def test_another_address_is_refused_without_a_request_or_its_password(github, path):
    address = github.storage.url.replace("//", "//me:hunter2@") + f"/{REPOSITORY}{path}"
    with pytest.raises(XputriageError) as error:
        xputriage.triage(address)
    assert "hunter2" not in str(error.value)
    assert github.requests == github.storage.requests == []


def test_a_log_alone_gives_the_tests_with_the_jobs_name_and_commit(github, triage):
    report = triage(link_to(add_tests(github, "linux / unit (3.11)", RED)))
    assert (report.totals.total, len(report.groups), report.problems) == (3, 2, ())
    [suite] = report.suites
    assert (suite.name, suite.versions) == ("linux - unit (3.11)", {"commit": COMMIT})


@pytest.mark.parametrize("names_it", [True, False])
@pytest.mark.parametrize("artifacts", [("", ""), ("a", "b"), ("a", ""), ("", "b")])
def test_each_job_of_a_matrix_counts_once(github, triage, artifacts, names_it):
    for number, artifact in enumerate(artifacts):
        add_tests(github, f"unit ({number})", RED, artifact, names_it)
    report = triage(URL)
    assert ([suite.totals.failed for suite in report.suites], report.problems) == ([2, 2], ())


def test_quiet_jobs_that_name_one_report_and_upload_none_stay_apart(github, triage):
    for name in "ab":
        cases = {f"test_{name}": "ValueError: bad axis"}
        github.add_job(name, "failure", {"pytest": console(cases, "junit.xml")})
    assert [suite.name for suite in triage(URL).suites] == ["a", "b"]


@pytest.mark.parametrize("names", [(), ("reports",), ("reports", "everything")])
def test_a_report_that_is_uploaded_again_adds_no_tests(github, triage, names):
    stamped = "<testsuite timestamp='2026-01-01T00:00:01.123456' "
    files = {"unit.xml": junit(RED, classname="test_a").replace("<testsuite ", stamped)}
    uploads = [github.add_artifact(name, files) for name in names]
    unit = github.add_job("unit", "failure", {"pytest": console(RED, "unit.xml")}, uploads)
    github.add_job(
        "collect", "success", {"merge": ""}, [github.add_artifact("all", files)], **LATER
    )
    assert triage(URL).totals.total == xputriage.triage(URL, link_to(unit)).totals.total == 3


def test_a_job_that_two_links_lead_to_counts_once(github):
    jobs = [link_to(add_tests(github, name, RED)) for name in "ab"]
    assert xputriage.triage(URL, *jobs).totals.total == xputriage.triage(*jobs).totals.total == 6


@pytest.mark.parametrize(
    ("shows_tests", "step", "output", "is_cause"),
    [
        (True, "Install", NO_WHEEL, True),
        (True, "Upload", "##[error]Failed to CreateArtifact: the quota is used up", True),
        (True, "coverage report", "Coverage of 71% is below 80%", True),
        (True, "git diff --quiet", "", True),
        (True, "exit 1", "", False),
        (True, "Check", "##[error]Some tests failed", False),
        (True, "Check", "New: test_sum", False),
        (False, "Install", NO_WHEEL, True),
        (False, "Pack", "bash: icpx: command not found", True),
        (False, "make check >log", "make: *** [Makefile:3: check] Error 1", False),
        (False, "pytest >log", "ValueError: bad axis", False),
    ],
)
def test_failing_tests_explain_only_their_own_step(github, shows_tests, step, output, is_cause):
    steps = {"pytest | tee log": console(RED, "unit.xml") * shows_tests, step: output}
    report = github.add_artifact("reports", {"unit.xml": junit(RED, classname="test_a")})
    github.add_job("unit", "failure", steps, [report])
    report = xputriage.triage(URL)
    assert (len(report.groups), bool(report.problems)) == (2 + is_cause, is_cause)


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("--- PASS: TestA (0.00s)\nPASS", "pass"),
        ("Tests:       5 passed, 5 total", "pass"),
        ("test result: ok. 3 passed; 0 failed; 0 ignored", "pass"),
        ("[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0", "pass"),
        ("Tests run: 3, Failures: 0, Errors: 1, Skipped: 0", "incomplete"),
        ("Tests:       1 failed, 4 passed, 5 total", "incomplete"),
        pytest.param(
            "--- PASS: TestA (0.00s)\n" * 5000 + "--- FAIL: TestB (0.00s)", "incomplete", id="late"
        ),
    ],
)
def test_a_green_job_of_another_runner_matters_if_it_shows_a_failure(github, output, verdict):
    add_tests(github, "unit", GREEN)
    github.add_job("other", "success", {"check": output})
    assert xputriage.triage(URL).verdict == verdict


def test_a_manual_and_an_expired_wheel_are_no_results(github):
    add_tests(github, "unit", GREEN)
    manual = github.add_artifact("html-docs", {"_sources/testing.rst.txt": console(RED)})
    wheel = github.add_artifact("wheel", {"a.whl": ""}, expired=True)
    github.add_job("build", "success", {"make": ""}, [manual, wheel])
    assert xputriage.triage(URL).verdict == "pass"


@pytest.mark.parametrize(
    ("event", "kind"), [("push", "fails-on-base"), ("pull_request", "not-shown")]
)
def test_an_earlier_push_to_a_pull_request_is_not_its_base_branch(github, event, kind):
    github.add_pull(7, REPOSITORY, "topic", COMMIT)
    github.run.update(event="pull_request", pull_requests=github.pulls)
    github.other_runs[54] = {"event": event, "head_sha": BASE_COMMIT}
    for number in (54, 55):
        add_tests(github, "unit", RED, run_id=number)
    report = xputriage.triage(f"{SITE}/pull/7", compare=f"{SITE}/actions/runs/54")
    assert {group.pull_request.kind for group in report.groups} == {kind}


@pytest.mark.parametrize("step", ["Download the reports", "pytest >log"])
def test_an_artifact_that_a_later_job_replaced_is_whole_if_that_job_collects(github, triage, step):
    first = github.add_artifact("reports", {"unit.xml": junit(RED)})
    unit = github.add_job("unit", "success", {"pytest >log": ""}, [first])
    github.artifacts.clear()
    again = github.add_artifact("reports", {"unit.xml": junit(RED)}, created_at=LATER["started_at"])
    later = github.add_job("later", "failure", {step: ""}, [again], **LATER)
    collects = step.startswith("Download")
    assert (triage(URL).totals.total, not triage(URL).problems) == (3, collects)
    assert triage(link_to(later)).totals.failed == 2
    assert bool(triage(link_to(unit)).groups) == collects


def test_a_job_that_fails_for_a_green_jobs_failing_tests_is_no_cause(github, triage):
    github.add_job("unit", "success", {"pytest || true": console(RED)})
    github.add_job("check", "failure", {"Check": "New: test_sum (ValueError: bad axis)"}, **LATER)
    assert {failure.suite for failure in triage(URL).failures()} == {"unit"}


def test_a_jobs_address_gives_only_its_own_results(github, triage):
    green = add_tests(github, "unit (a)", GREEN, "a")
    report = github.add_artifact("b", {"unit.xml": junit(RED)})
    red = github.add_job("unit (b)", "failure", {"pytest >log": ""}, [report])
    github.run.update(status="in_progress", conclusion=None)
    assert (triage(link_to(green)).verdict, triage(link_to(green)).totals.total) == ("pass", 3)
    assert (triage(link_to(red)).totals.failed, triage(link_to(red)).problems) == (2, ())


def test_an_artifact_that_no_log_names_is_of_the_only_job_that_was_running(github, triage):
    github.add_artifact("reports", {"unit.xml": junit(RED)})
    unit = github.add_job("unit", "failure", {"pytest >log": ""})
    docs = github.add_job("docs", "success", {"make": ""}, **LATER)
    assert (triage(link_to(unit)).totals.failed, triage(link_to(docs)).totals.total) == (2, 0)


@pytest.mark.parametrize("artifact", ["", "reports"])
def test_a_job_that_ran_again_counts_once(github, triage, artifact):
    once = add_tests(github, "once", GREEN)
    first = add_tests(github, "again", RED, artifact)
    github.add_job("build", "failure", {"Install": NO_WHEEL})
    github.run_again()
    github.jobs.append(once | {"id": 1, "run_attempt": 2})
    add_tests(github, "again", GREEN, artifact)
    github.add_job("build", "success", {"Install": ""})
    report = triage(URL)
    assert (report.verdict, report.totals.total, report.totals.flaky) == ("pass", 6, 2)
    assert len(triage(f"{URL}/attempts/1").groups) == 3
    assert triage(link_to(first)).totals.failed == 2
    assert triage(f"{URL}/job/1").verdict == "pass"


def test_an_attempt_that_never_reached_its_tests_hides_no_failure(github, triage):
    add_tests(github, "unit", RED)
    github.run_again()
    github.add_job("unit", "failure", {"Install": NO_WHEEL})
    assert len(triage(URL).groups) == 3


@pytest.mark.parametrize("names", [("unit", "unit"), ("attempt 1", "attempt 2"), ("a/b", "A:B")])
def test_no_name_lets_one_job_replace_another(github, triage, names):
    add_tests(github, names[0], RED)
    add_tests(github, names[1], GREEN)
    assert (triage(URL).totals.total, triage(URL).totals.failed) == (6, 2)


def test_twenty_jobs_that_fail_alike_before_their_tests_are_one_cause(github, triage):
    for number in range(20):
        github.add_job(
            f"unit ({number})", "failure", {"Check out": "error: x", "Install": NO_WHEEL}
        )
    github.add_job("all green", "failure", {"exit 1": ""}, **LATER)
    github.add_job("status", "failure", {"check": "Error: some jobs failed"}, **LATER)
    report = triage(URL)
    [cause] = report.groups
    assert (len(cause.failures), len(report.problems)) == (20, 3)
    assert cause.example.id == '(process) step "Install"'
    assert cause.example.message == NO_WHEEL.split("\n")[1]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (
            "k.cpp:3:1: error: unknown type name 'half8'\n1 error generated.\n"
            "ninja: build stopped: subcommand failed.\nRuntimeError: the build failed",
            "error: unknown type name 'half8'",
        ),
        (
            "error: retrying\n##[error]The action 'Build' has timed out after 5 minutes.",
            "The action 'Build' has timed out after 5 minutes.",
        ),
        (
            "##[error]fatal: couldn't find remote ref x\n"
            "##[error]The process '/usr/bin/git' failed with exit code 128",
            "fatal: couldn't find remote ref x",
        ),
        pytest.param(
            "k.h(3): error C2653: no class\n" + "[1/9] ok\n" * 900 + "OSError: Error compiling it",
            "error C2653: no class",
            id="long-build",
        ),
        ("bash: icpx: command not found", "bash: icpx: command not found"),
        (
            "+    failed = 0\n1 file would be reformatted",
            'The job failed in step "Build". Process completed with exit code 1.',
        ),
    ],
)
def test_a_later_job_with_an_error_of_its_own_is_a_cause(github, triage, output, message):
    add_tests(github, "unit", RED)
    github.add_job("build", "failure", {"Build": output}, **LATER)
    failures = triage(URL).failures()
    assert [failure.message for failure in failures if failure.suite == "build"] == [message]


def test_a_step_that_was_allowed_to_fail_is_not_the_cause(github, triage):
    steps = {"Try": "##[error]No cache", "Install": NO_WHEEL}
    job = github.add_job("unit", "failure", steps)
    job["steps"][1]["started_at"] = "2026-01-01T00:00:09Z"
    tried, rest = github.storage.blobs[f"/{job['id']}"].split(b"No cache")
    github.storage.blobs[f"/{job['id']}"] = tried + b"No cache" + rest.replace(b":00.", b":09.")
    assert "triton-xpu" in triage(URL).groups[0].example.message


@pytest.mark.parametrize(
    ("conclusion", "status", "verdict"),
    [
        ("success", "completed", "pass"),
        ("failure", "completed", "fail"),
        ("cancelled", "completed", "incomplete"),
        ("timed_out", "completed", "incomplete"),
        ("action_required", "completed", "incomplete"),
        (None, "in_progress", "incomplete"),
    ],
)
def test_only_a_job_that_succeeded_passes_with_green_tests(
    github, triage, conclusion, status, verdict
):
    add_tests(github, "other", GREEN)
    job = github.add_job("unit", conclusion, {"pytest": console(GREEN), "Pack": ""}, status=status)
    assert (triage(URL).verdict, triage(link_to(job)).verdict) == (verdict, verdict)


@pytest.mark.parametrize("patterns", [(), ("--name", "a")])
def test_a_red_run_of_green_jobs_does_not_pass(github, run, patterns):
    add_tests(github, "unit", GREEN, "a")
    github.run["conclusion"] = "failure"
    run("fetch", URL, *patterns)
    assert xputriage.triage("run-55").verdict == "incomplete"


def test_a_link_is_a_baseline_that_excuses_tests_but_no_step(github):
    github.other_runs[54] = {}
    before = f"{SITE}/actions/runs/54"
    for number in (54, 55):
        add_tests(github, "unit", RED, run_id=number)
    write(Path("conf/xputriage.yaml"), f"baseline: {before}")
    assert xputriage.triage(URL, config="conf/xputriage.yaml").verdict == "pass"
    assert xputriage.triage(URL, compare=before).verdict == "fail"
    assert all(group.reference for group in xputriage.triage(URL, reference=before).groups)
    assert CliRunner().invoke(cli, ["triage", URL, "--baseline", before, "--gate"]).exit_code == 0

    github.jobs[-1]["steps"].append({"name": "Upload", "conclusion": "failure"})
    assert xputriage.triage(URL, baseline=before).verdict == "incomplete"
    github.jobs.clear()
    for number in (54, 55):
        add_tests(github, "unit", GREEN, run_id=number)
        github.add_job("build", "failure", {"Install": NO_WHEEL}, run_id=number)
    assert xputriage.triage(URL, baseline=before).verdict != "pass"


def test_a_pull_request_is_the_latest_runs_of_its_head(github, triage):
    github.add_pull(7, REPOSITORY, "topic", COMMIT)
    github.run.update(workflow_id=1, path=".github/workflows/pull.yml", event="pull_request")
    github.other_runs = {
        54: {"conclusion": "cancelled"},
        56: {"conclusion": "skipped"},
        57: {"workflow_id": 2, "path": ".github/workflows/lint.yml"},
        58: {"head_sha": BASE_COMMIT},
    }
    for number in (54, 55, 58):
        add_tests(github, "unit", RED, run_id=number)
    github.add_job("lint", "success", {"ruff": "All checks passed!"}, run_id=57)
    report = triage(f"{SITE}/pull/7/files")
    assert (report.totals.total, report.problems) == (3, ())
    assert report.pull_request == PullRequest(7, BASE_COMMIT, COMMIT)

    CliRunner().invoke(cli, ["triage", f"{SITE}/pull/7", "-o", "saved.json"])
    assert xputriage.triage("saved.json").pull_request == report.pull_request
    assert xputriage.triage(f"{SITE}/pull/7", history="h.db").history.line.branch == "pull/7"


@pytest.mark.parametrize("head", [REPOSITORY, "stranger/kernels"])
def test_a_job_knows_its_pull_request(github, triage, head):
    github.add_pull(7, head, "topic", "newer")
    github.run.update(
        event="pull_request", head_branch="topic", head_repository={"full_name": head}
    )
    github.run["pull_requests"] = github.pulls if head == REPOSITORY else []
    job = add_tests(github, "unit", RED)
    assert triage(link_to(job)).pull_request == PullRequest(7, BASE_COMMIT, COMMIT)


def test_a_pull_request_without_runs_does_not_pass(github, triage):
    github.add_pull(7, REPOSITORY, "topic", "untested")
    assert "No workflow has run" in triage(f"{SITE}/pull/7").problems[0].message


@pytest.mark.parametrize(
    ("pattern", "answer", "advice"),
    [
        ("/logs", Answer(410), "has expired"),
        ("/logs", NOT_FOUND, "has expired"),
        ("/logs", Answer(403, NOT_ACCESSIBLE), "'actions: read'"),
        ("/logs", Answer(429, {}, {"Retry-After": 3600}), "rate limit"),
        ("/jobs", Answer(403, NOT_ACCESSIBLE), "jobs cannot be listed"),
        ("/jobs", Answer(200, {"jobs": [{"id": "x"}]}), "not what GitHub's API sends"),
        ("/artifacts\\?", Answer(403, NOT_ACCESSIBLE), "artifacts cannot be listed"),
        ("/artifacts\\?", Answer(200, {"artifacts": []}), "was deleted"),
    ],
)
def test_what_cannot_be_fetched_is_a_problem(github, triage, pattern, answer, advice):
    add_tests(github, "unit", GREEN, "reports")
    github.fail("GET", pattern, answer, times=99)
    report = triage(URL)
    assert report.verdict == "incomplete"
    assert any(advice in problem.message for problem in report.problems)


def test_without_a_token_it_says_where_to_get_one(github, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    done = CliRunner().invoke(cli, ["triage", URL])
    assert (done.exit_code, "gh auth token" in done.stderr) == (2, True)


def test_a_damaged_record_does_not_pass(github, run):
    github.add_job("unit", "cancelled", {"pytest": console(GREEN)})
    run("fetch", URL)
    record = Path("run-55/unit/_job.json")
    record.write_text(record.read_text()[:60])
    assert [problem.kind for problem in xputriage.triage("run-55").problems] == ["damaged"]


def test_a_job_that_reads_its_own_run_leaves_out_only_itself(github, actions, monkeypatch):
    actions("schedule", {})
    monkeypatch.setenv("RUNNER_NAME", "here")
    github.run.update(status="in_progress", conclusion=None)
    add_tests(github, "unit", GREEN)
    own = github.add_job("triage", None, {}, status="in_progress", runner_name="here")
    own["steps"] = [{"name": "pytest", "conclusion": "failure"}]
    assert xputriage.triage(URL).verdict == "incomplete"
    own["steps"] = []
    assert xputriage.triage(URL).verdict == "pass"
    github.add_job("slow", None, {}, status="in_progress", runner_name="there")
    assert xputriage.triage(URL).verdict == "incomplete"


def test_a_large_build_is_not_downloaded(github):
    add_tests(github, "unit", GREEN)
    for name in ("torch_wheel-55", "build-test-reports"):
        github.add_artifact(name, {"notes.md": ""}, size_in_bytes=1 << 30)
    report = xputriage.triage(URL)
    assert (report.verdict, len(report.warnings), len(github.seen("GET", "/zip"))) == ("pass", 1, 1)


def test_only_what_has_finished_is_kept_for_the_next_command(github, tmp_path):
    add_tests(github, "done", GREEN, "reports")
    running = add_tests(github, "running", RED, status="in_progress", conclusion=None)
    assert xputriage.triage(URL).verdict == "incomplete"
    running.update(status="completed", conclusion="failure")
    assert xputriage.triage(URL).verdict == xputriage.triage(URL).verdict == "fail"
    assert len(github.storage.requests) == 3
    if sys.platform != "win32":
        assert stat.S_IMODE((tmp_path / "cache/xputriage/downloads").stat().st_mode) == 0o700


def test_a_download_that_broke_off_is_not_kept(github, tmp_path):
    add_tests(github, "unit", RED)
    github.storage.fail("GET", "", Answer(200, b"2026", {"Content-Length": 99}), times=4)
    assert xputriage.triage(URL).verdict == "incomplete"
    assert list((tmp_path / "cache/xputriage/downloads").iterdir()) == []
    assert xputriage.triage(URL).verdict == "fail"


def test_the_cache_drops_what_was_used_least_recently(github, tmp_path, monkeypatch):
    folder = tmp_path / "cache/xputriage/downloads"
    first, second = (add_tests(github, name, RED) for name in "ab")
    xputriage.triage(link_to(first))
    [older] = folder.iterdir()
    os.utime(older, (older.stat().st_mtime - 60,) * 2)
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    assert xputriage.triage(link_to(second)).totals.failed == 2
    assert (older.exists(), len(list(folder.iterdir()))) == (False, 1)


def test_a_link_works_without_a_place_for_the_cache(github, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(Path("file"), "")))
    add_tests(github, "unit", RED)
    assert xputriage.triage(URL).verdict == "fail"
