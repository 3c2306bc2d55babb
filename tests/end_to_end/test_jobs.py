"""Generated CI jobs: the verdict must be right under `run`, and from the files that a job leaves.

A job should pass exactly when every planned test ran, every failure is known, and nothing else
went wrong. Where the evidence cannot show that, a rule below says so, and either verdict will do.

XPUTRIAGE_CASES=500 runs more cases, and XPUTRIAGE_CASES=200-300 a range of seeds. With
--junitxml, each case's properties give the verdicts that were allowed, and why.
"""

import os
import random
import shutil
import sys

import pytest

import xputriage
from tests.support.jobs import FAILED_STEP, OTHER_REPORT, generate_job

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        sys.platform != "linux" or not shutil.which("make"),
        reason="needs bash, and GNU's make, xargs and timeout",
    ),
]

_FIRST, _, _END = os.environ.get("XPUTRIAGE_CASES", "16").rpartition("-")
SEEDS = range(int(_FIRST or 0), int(_END))

PASS = {"pass"}
FAIL = {"fail"}
NO_PASS = {"fail", "incomplete"}
EITHER = PASS | NO_PASS
VERDICT_OF_STATUS = {0: "pass", 1: "fail", 3: "incomplete"}


def has_failed_as_known(call, ending):
    return call.known_test in ending.ledger


def has_died_as_known(call, ending):
    return has_failed_as_known(call, ending) and call.known == "crash" and not call.uses_xdist


def shows_only_in_status(job, ending):
    """Tell whether the job's fault printed nothing, and cost no test."""
    if job.fault == "crash at exit":
        # bash says nothing of a signal in the middle of a pipe.
        return "Aborted" not in ending.console and "signal 6" not in ending.console
    return job.fault in (FAILED_STEP, "hang at exit")


def is_status_masked(job, ending):
    """Tell whether the job's status is one that its known failures would have given anyway."""
    if not any(has_failed_as_known(call, ending) for call in job.calls):
        return False
    status = {FAILED_STEP: job.step_status, "hang at exit": 124, "crash at exit": 134}[job.fault]
    # make prints the status of the command that failed.
    is_told = job.style == "make" or ending.status == status
    return status == 1 or not is_told


def has_ended_at_known_failure(job, ending):
    """Tell whether the script left out whole calls, and only known failures show why."""
    started = [call for call in job.calls if call.first_test in ending.ledger]
    if started == job.calls or any(has_died_as_known(call, ending) for call in started):
        return False
    return "fault" not in ending.ledger or is_status_masked(job, ending)


def is_unseen_death(job, ending):
    is_told = "Aborted" in ending.console or "signal 6" in ending.console
    return job.faulty_call.swallows_status and not is_told


def is_stop_ambiguous(call, ending):
    """Under -x and -q, a failure in the last test looks like one in any other."""
    return has_failed_as_known(call, ending) and {"-x", "-q"} <= set(call.options)


def is_failure_off_console(job, ending):
    """Tell whether the console shows sessions, but not the one that gave the job its status."""
    started = [call for call in job.calls if call.first_test in ending.ledger]
    hidden = [call for call in started if call.hides_output and not call.swallows_status]
    has_failed = any(has_failed_as_known(call, ending) for call in hidden)
    return has_failed and not all(call.hides_output for call in started)


def expect_of_fault(job):
    return FAIL if job.fault in ("new failure", "changed failure") else NO_PASS


def expect_from_files(job, ending):
    """Return the verdicts that are right for the files of a job without `run`, and why."""
    if job.fault == OTHER_REPORT:
        return NO_PASS, "unread tests"
    has_fault = "fault" in ending.ledger
    if has_fault and job.fault == "crash in conftest" and is_unseen_death(job, ending):
        return EITHER, "rule: a silent fault whose status is swallowed leaves no trace"
    if has_fault and not shows_only_in_status(job, ending):
        return expect_of_fault(job), "fault"
    if not ending.ledger >= job.planned_tests:
        return NO_PASS, "tests left"
    if has_fault:
        if job.faulty_call and job.faulty_call.swallows_status:
            return EITHER, "rule: a silent fault whose status is swallowed leaves no trace"
        if is_status_masked(job, ending):
            return EITHER, "rule: a silent fault gives the same status as a known failure"
        return NO_PASS, "fault"
    if any(has_died_as_known(call, ending) for call in job.calls):
        return EITHER, "rule: a log that breaks off is incomplete, even in its last test"
    if any(is_stop_ambiguous(call, ending) for call in job.calls):
        return EITHER, "rule: a quiet log that stops at a failure does not say what was left"
    if is_failure_off_console(job, ending):
        return EITHER, "rule: a failure in another file may be of another job"
    return PASS, "good"


def expect_under_run(job, ending):
    """Return the verdicts that are right for a run whose output is all at hand, and why."""
    unrecorded = [call for call in job.calls if call.may_go_unrecorded]
    # Only the recorder can make a known failure exit with 0, or go on after a crash.
    unexcused = [call for call in unrecorded if has_failed_as_known(call, ending)]
    has_run_all = ending.ledger >= job.planned_tests
    if "fault" in ending.ledger:
        call = job.faulty_call
        is_traceless = call in unrecorded and call.swallows_status
        if is_traceless and has_run_all and shows_only_in_status(job, ending):
            return EITHER, "rule: a silent fault whose status is swallowed leaves no trace"
        return expect_of_fault(job), "fault"
    if unexcused and not has_run_all:
        return NO_PASS, "tests left"
    if any(not call.swallows_status for call in unexcused):
        return EITHER, "rule: an unrecorded known failure gives a status that proves nothing"
    if any(has_died_as_known(call, ending) for call in unexcused):
        return EITHER, "rule: a log that breaks off is incomplete, even in its last test"
    # Nothing else may stop the script, so a fault that was planted must have struck.
    assert job.fault in ("", OTHER_REPORT), "the script did not reach its fault"
    assert has_run_all, "the script did not reach all of its tests"
    return PASS, "good"


def is_out_of_sight(job):
    """Tell whether `run` may have seen neither a record nor the output of a call that matters."""
    unseen = [call for call in job.calls if call.may_go_unrecorded and call.hides_output]
    if unseen == job.calls:
        return True
    return any(call.swallows_status and (call.fault or call.known) for call in unseen)


def find_verdict(folder, path, **options):
    try:
        report = xputriage.triage(folder / path, known=[folder / "known.yaml"], **options)
    except xputriage.XputriageError as error:
        # Input with no results at all is an error, which stops a job too.
        print(error)
        return "incomplete"
    print(xputriage.render(report, "terminal"))
    return report.verdict


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_from_a_jobs_files_is_right(tmp_path, seed, record_property):
    job = generate_job(random.Random(seed))
    ending = job.execute(tmp_path)
    job.save_console(tmp_path, ending)
    allowed, reason = expect_from_files(job, ending)
    print(job.describe(), ending.console, f"exits {ending.status}: {reason}", sep="\n\n")

    options = {}
    if reason == "tests left" and has_ended_at_known_failure(job, ending):
        options["expect_tests"] = len(job.planned_tests)
        reason = "rule: only --expect-tests shows a call that never started"
    record_property("allowed", " ".join(sorted(allowed)))
    record_property("reason", reason)

    assert find_verdict(tmp_path, "artifacts", **options) in allowed


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_under_run_is_right(tmp_path, seed, record_property):
    job = generate_job(random.Random(seed))
    options = "--out", "artifacts/run", "--known", "known.yaml"
    ending = job.execute(tmp_path, sys.executable, "-m", "xputriage", "run", *options, "--")
    print(job.describe(), ending.console, sep="\n\n")
    allowed, reason = expect_under_run(job, ending)
    print(reason)
    record_property("allowed", " ".join(sorted(allowed)))
    record_property("reason", reason)

    verdict = VERDICT_OF_STATUS[ending.status]
    if not is_out_of_sight(job):
        assert verdict in allowed
    assert find_verdict(tmp_path, "artifacts/run") == verdict

    # A later job gates on all that was uploaded.
    if job.fault == OTHER_REPORT:
        allowed = NO_PASS
    elif is_out_of_sight(job) and verdict == "incomplete":
        # What `run` could not prove stays unproven.
        allowed = allowed | {verdict}
    assert find_verdict(tmp_path, "artifacts") in allowed
