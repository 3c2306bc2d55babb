"""`github fetch`: a run's artifacts, ready for triage."""

from pathlib import Path

import pytest

from tests.github.runner import workflow_run_event
from tests.github.runs import GREEN, RED
from tests.github.server import REPOSITORY, Answer
from tests.support import junit, write
from xputriage.github.fetch import fetch_link
from xputriage.options import Options
from xputriage.pipeline import run_triage

URL = f"https://github.com/{REPOSITORY}/actions/runs/55"


def triage_folder():
    return run_triage(["run-55"], Options())


def list_files():
    return sorted(path.name for path in Path("run-55").glob("[!._]*"))


@pytest.mark.parametrize(
    "args", [(URL,), (f"{URL}/workflow?pr=7#summary-9",), (55, "--repo", REPOSITORY)]
)
def test_it_fetches_by_url_or_id_through_the_redirect(github, run, args):
    github.add_artifact("reports", {"unit.xml": junit(RED)})
    done = run("fetch", *args)
    assert (done.stdout, done.stderr) == ("run-55\n", "Fetched 0 logs and 1 artifact.\n")
    assert len(github.storage.requests) == 1
    assert (triage_folder().totals.failed, triage_folder().problems) == (2, ())


def test_in_actions_it_fetches_the_run_that_triggered_this_one(github, run, actions):
    github.add_artifact("reports", {"unit.xml": junit(RED)})
    actions("workflow_run", workflow_run_event(), run=56)
    run("fetch")
    assert list_files() == ["reports.zip"]


def test_an_enterprise_server_lists_no_artifact_of_the_current_run(github, run, actions):
    actions("schedule", {})
    github.run.update(status="in_progress", conclusion=None)
    assert "download-artifact" in run("fetch", "--name", "reports", status=3).stderr


def test_it_tells_its_progress_over_every_page(github):
    for number in range(101):
        github.add_artifact(f"shard-{number}", b"0123456789")
    calls = []
    fetched = fetch_link(URL, lambda *now: calls.append(now))
    assert fetched.counts["artifact"] == 101
    assert calls == [(done, 1010) for done in range(10, 1011, 10)]


@pytest.mark.parametrize("name", ["{job}", "{job}-55-{attempt}", "{job}-attempt{attempt}-x"])
def test_it_takes_each_jobs_latest_attempt(github, run, name):
    def upload(job, attempt, cases):
        github.add_artifact(name.format(job=job, attempt=attempt), {f"{job}.xml": junit(cases)})

    upload("once", 1, GREEN)
    for attempt in (1, 2):
        upload("again", attempt, RED)
        github.run_again()
    upload("again", 3, GREEN)
    assert "4 artifacts" in run("fetch", URL).stderr
    assert (triage_folder().verdict, triage_folder().totals.total) == ("pass", 6)


@pytest.mark.parametrize("name", ["unit", "unit-55-{attempt}"])
def test_a_url_of_an_attempt_gives_that_attempt(github, run, name):
    github.add_artifact(name.format(attempt=1), {"unit.xml": junit(RED)})
    github.run_again()
    github.add_artifact(name.format(attempt=2), {"unit.xml": junit(GREEN)})
    assert "1 artifact." in run("fetch", f"{URL}/attempts/1").stderr
    assert triage_folder().verdict == "fail"
    run("fetch", f"{URL}/attempts/2?pr=7")
    assert triage_folder().verdict == "pass"
    assert "has no attempt 3" in run("fetch", f"{URL}/attempts/3", status=2).stderr


def test_an_attempt_whose_artifact_was_replaced_does_not_pass(github, run):
    github.add_artifact("lint", {"lint.xml": junit(GREEN)})
    github.run_again()
    github.add_artifact("unit", {"unit.xml": junit(GREEN)})
    message = run("fetch", f"{URL}/attempts/1", status=3).stderr
    assert "Only a later attempt has the artifact unit" in message
    assert triage_folder().verdict == "incomplete"


@pytest.mark.parametrize("name", ["unit", "unit-55-{attempt}"])
def test_a_later_attempt_that_is_cut_short_hides_no_failure(github, run, name):
    github.add_artifact(name.format(attempt=1), {"unit.xml": junit(RED)})
    github.run_again()
    github.add_artifact(name.format(attempt=2), {"unit.xml": junit(dict([*GREEN.items()][:1]))})
    run("fetch", URL)
    assert (triage_folder().verdict, triage_folder().totals.failed) == ("fail", 2)


def test_the_attempts_of_a_bare_file_are_one_suite_however_often_it_is_fetched(github, run):
    github.add_artifact("unit.xml", junit(RED).encode())
    run("fetch", URL)
    github.run_again()
    github.add_artifact("unit.xml", junit(GREEN).encode())
    run("fetch", URL)
    assert (triage_folder().verdict, [suite.name for suite in triage_folder().suites]) == (
        "pass",
        ["unit"],
    )
    run("fetch", f"{URL}/attempts/1")
    assert (list_files(), triage_folder().verdict) == (["unit.xml"], "fail")


def test_shard_numbers_are_not_taken_for_attempts(github, run):
    for shard in (1, 2, 3):
        github.add_artifact(f"reports-55-{shard}", {f"s{shard}.xml": junit(GREEN)})
    github.run_again()
    github.add_artifact("reports-55-2", {"s2.xml": junit(GREEN)})
    run("fetch", URL)
    assert triage_folder().totals.total == 9


def expire_artifact(github):
    github.artifacts[-1]["expired"] = True


def delete_artifact(github):
    github.fail("GET", f"{github.artifacts[-1]['id']}/zip", Answer(410))


def break_storage(github):
    github.storage.fail("GET", str(github.artifacts[-1]["id"]), Answer(503), times=9)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (expire_artifact, "has expired"),
        (delete_artifact, "has expired"),
        (break_storage, "try again later"),
        (lambda github: github.run.update(status="in_progress"), "has not finished"),
        (lambda github: github.run.update(conclusion="cancelled"), "ended as cancelled"),
        (lambda github: github.artifacts.pop(), "no artifact named b*"),
    ],
)
def test_whatever_is_missing_keeps_the_triage_from_passing(github, run, mishap, message):
    github.add_artifact("a", {"a.xml": junit(GREEN)})
    github.add_artifact("b", {"b.xml": junit(GREEN)})
    mishap(github)
    assert message in run("fetch", URL, "--name", "a", "--name", "b*", status=3).stderr
    assert triage_folder().verdict == "incomplete"
    assert message in triage_folder().problems[0].message


def test_a_run_without_artifacts_is_missing(run):
    assert "no logs and no artifacts" in run("fetch", URL, status=3).stderr


def test_a_job_may_fetch_from_its_own_unfinished_run(github, run, actions):
    github.run.update(status="in_progress", conclusion=None)
    github.add_artifact("reports", {"unit.xml": junit(GREEN)})
    github.add_artifact("wheels", b"large")
    actions("schedule", {})
    run("fetch", "--name", "rep*")
    assert list_files() == ["reports.zip"]


def test_an_interrupted_fetch_is_incomplete_until_it_is_repeated(github, run, monkeypatch):
    github.add_artifact("a", {"a.xml": junit(GREEN)})
    github.add_artifact("b", {"b.xml": junit(GREEN)})

    def copy_until_the_disk_is_full(source, target):
        if target.name == "b.zip":
            raise OSError(28, "No space left on device")
        target.write_bytes(source.read_bytes())

    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfile", copy_until_the_disk_is_full)
        run("fetch", URL, status=2)
    assert triage_folder().verdict == "incomplete"
    run("fetch", URL)
    assert list_files() == ["a.zip", "b.zip"]


def test_any_name_stays_in_the_folder_and_overwrites_no_other(github, run):
    names = ["../up", "a b", "a_b", "A_B", "NUL", "...", "_run", "x.missing", "é" * 300]
    for number, name in enumerate(names):
        github.add_artifact(name, {f"s{number}.xml": junit(GREEN)})
    run("fetch", URL)
    assert [path.name for path in Path().iterdir()] == ["run-55"]
    assert (triage_folder().verdict, triage_folder().totals.total) == ("pass", 3 * len(names))


def test_a_file_uploaded_bare_is_read_too(github, run):
    github.add_artifact("unit.xml", junit(RED).encode(), digest=None)
    run("fetch", URL)
    run("fetch", URL)
    assert [suite.name for suite in triage_folder().suites] == ["unit"]


def test_it_does_not_mix_a_run_with_other_files(github, run):
    github.add_artifact("reports", {"unit.xml": junit(RED)})
    old = write(Path("out/old.xml"), "x")
    assert "Give an empty --dir" in run("fetch", URL, "--dir", "out", status=2).stderr
    assert "change --dir" in run("fetch", URL, "--dir", old, status=2).stderr


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        ((), "Give a workflow run's id or URL"),
        ((55,), "Give --repo"),
        ((f"https://github.com/{REPOSITORY}/issues/7",), "names no run"),
        ((56, "--repo", REPOSITORY), "Check the name and number"),
    ],
)
def test_a_wrong_run_is_explained(run, args, advice):
    assert advice in run("fetch", *args, status=2).stderr
    assert list(Path().iterdir()) == []


def test_a_url_does_not_choose_the_host_that_gets_the_token(github, run):
    elsewhere = f"{github.storage.url}/{REPOSITORY}/actions/runs/55"
    assert "set GITHUB_API_URL" in run("fetch", elsewhere, status=2).stderr
    assert github.requests == github.storage.requests == []
