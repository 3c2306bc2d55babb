"""Failures between and after a log's sessions, which a session does or does not explain."""

import os
import shutil
import subprocess
import sys

import pytest

import xputriage
from tests.readers.logs.consoles import add_prefix, read, session
from tests.support import junit, write

GREEN = session("test_ok.py::test_a PASSED [100%]", closing="1 passed in 1.0s")
RED = session(
    "test_bad.py::test_a FAILED [100%]",
    "=== short test summary info ===",
    "FAILED test_bad.py::test_a - RuntimeError: the kernel timed out",
    closing="1 failed in 1.0s",
)
GTEST = (
    "[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.B\n[       OK ] A.B (0 ms)\n"
    "[==========] 1 test from 1 test suite ran. (0 ms total)\n[  PASSED  ] 1 test.\n"
)
UNITTEST = "..\n" + "-" * 70 + "\nRan 2 tests in 0.001s\n\nOK\n"
STEP_FAILED = "##[error]Process completed with exit code 1.\n"

# What follows from a failing test.
PLAIN = [
    STEP_FAILED,
    "ERROR: Job failed: exit code 1",
    "ERROR: script returned exit code 1\nFinished: FAILURE",
    "Build step 'Execute shell' marked build as failure",
    "Error: The command exited with status 1\n"
    "user command error: The plugin docker command hook exited with status 1",
    "##[error]Bash exited with code '1'.",
    'The command "pytest" exited with 1.',
    "Exited with code exit status 1",
    "srun: error: node7: task 0: Exited with exit code 1",
    "make[1]: *** [Makefile:2: unit] Error 1\nmake: *** [Makefile:9: all] Error 2\n"
    "Process completed with exit code 2.",
    "nox > Command pytest -q failed with exit code 1",
    "ERROR conda.cli.main_run:execute(125): `conda run pytest` failed. (See above for error)",
    "subprocess.CalledProcessError: Command '['python', '-m', 'pytest']' returned non-zero "
    "exit status 1.",
    '#9 ERROR: process "/bin/sh -c pytest" did not complete successfully: exit code: 1',
    "ninja: build stopped: subcommand failed.",
    "+ exit 1",
    "make: Target 'all' not remade because of errors.",
    "Some tests failed!",
    "FAILED",
    "Total: 9, passed: 8, failed: 1",
    "\u2717 FAILED: /ci/test_bad.py returned exit code 1",
    "Failed files:\n  test_bad.py\nFAILED:\n  test_bad.py",
    "test_bad FAILED",
    "RuntimeError: the kernel timed out",
]
# What does not.
OTHER = [
    *(f"Process completed with exit code {n}." for n in (2, 3, 4, 5, 124, 127, 134, 137, 139, -6)),
    "Process finished with exit code 0xC0000005",
    "The action 'Test' has timed out after 360 minutes.",
    "The operation was canceled.",
    "The runner has received a shutdown signal.",
    "The job running on runner X has exceeded the maximum execution time of 360 minutes.",
    "ERROR: Job failed: execution took longer than 1h0m0s seconds",
    "Too long with no output (exceeded 10m0s): context deadline exceeded",
    "slurmstepd: error: *** JOB 7 ON node7 CANCELLED AT 10:00 DUE TO TIME LIMIT ***",
    "timeout: sending signal TERM to command \u2018pytest\u2019",
    "xargs: pytest: terminated by signal 9",
    "Terminated",
    "Killed",
    "Illegal instruction",
    "ci.sh: line 3:   712 Segmentation fault      (core dumped) pytest",
    "make: *** [Makefile:6: unit] Segmentation fault",
    "make: [Makefile:6: unit] Error 139 (ignored)",
    "make: *** [Makefile:2: unit] Error 1\nmake: *** [Makefile:4: lint] Error 1",
    "==1==ERROR: LeakSanitizer: detected memory leaks",
    "Coverage failure: total of 60 is less than fail-under=90",
    "FAILED: /ci/test_bad.py returned exit code -11",
    "FAILED: /ci/test_other.py returned exit code 1",
    "FAILED:\n  test_bad.py\n  test_other.py",
    "TIMEOUT: test_other.py",
    "test_other ... FAILED",
    "  lint: FAIL code 1 (1.01=setup[0.95]+cmd[0.06] seconds)",
    "nox > Command mypy src failed with exit code 1",
    "nox > Session docs failed.",
    "bench.py exited with status 1",
    "Total: 9, passed: 6, failed: 3",
    'Traceback (most recent call last):\n  File "bench.py", line 1, in <module>\nKeyError: 1',
]
HARMLESS = [
    "12 passed, 0 failed, 0 timed out",
    "Passed: 12 Failed: 0",
    "FAILED: 0",
    "FAILED tests: none",
    "No tests failed.",
    "Failed tests:",
    "FAILED:",
    "| PASSED | FAILED | SKIPPED |",
    "Got exit code 0",
    "The server returned status 200",
    "+ timeout 600 pytest --timeout=600 --last-failed",
    "+ grep -c FAILED run.log",
    "+ trap 'echo FAILED' SIGTERM",
    "$ test -f ok || exit 1",
    "pytest tests || { echo FAILED; exit 1; }",
    "FAIL_FAST=1 TIMEOUT=600 FAILED=0",
    "TIMEOUT: 600",
    "##[group]Run if ! pytest; then\nif ! pytest; then\n  report FAILED\n  exit 1\nfi\n"
    "shell: /usr/bin/bash -e {0}\nenv:\n  ON_ERROR: FAIL\n##[endgroup]",
    "-- Performing Test HAS_SYCL - Failed",
    "-- Detecting C compiler ABI info - failed",
    "WARNING: Retrying (Retry(total=4)) after connection broken by 'Read timed out.'",
    "W: Failed to fetch http://mirror/InRelease  Connection timed out",
    "Could not connect to mirror:80, connection timed out",
    "Attempt 1 failed with exit code 1, retrying",
    "Warning: Failed to save: Cache service responded with 503",
    "Failed to save cache",
    "error - 10:00:00 -- Upload failed: a token is required",
    "0.50s call test_a.py::test_failed[exit code 1]",
    "Uploading failed_tests.txt and logs/failed",
    "make: [Makefile:4: clean] Error 1 (ignored)",
    "Exception ignored in: <function Queue.__del__>\nTraceback (most recent call last):\n"
    '  File "q.py", line 1, in __del__\nOSError: the close failed',
    "ERROR: pip's dependency resolver does not take all packages into account.\na requires b",
]


def find_unexplained(report):
    return [p.message for p in report.problems if p.kind == "unexplained-failure"]


@pytest.mark.parametrize("text", PLAIN + OTHER)
def test_a_session_that_passed_explains_nothing(tmp_path, text):
    assert find_unexplained(read(tmp_path, f"{GREEN}{text}\n"))
    assert (
        find_unexplained(read(tmp_path, f"{GREEN}{text}\n{RED}"))
        or "test_bad" in text
        or "kernel" in text
    )


@pytest.mark.parametrize("text", PLAIN)
def test_a_session_that_failed_explains_what_follows_from_it(tmp_path, text):
    assert not read(tmp_path, f"{RED}{text}\n").problems
    assert not read(tmp_path, f"{RED}{GREEN}{text}\n").problems


@pytest.mark.parametrize("text", OTHER)
def test_a_session_that_failed_explains_nothing_else(tmp_path, text):
    (message,) = find_unexplained(read(tmp_path, f"{RED}{text}\n"))
    assert " ".join(text.split("\n")[-1].split()) in message


@pytest.mark.parametrize("text", HARMLESS)
def test_words_of_failure_in_a_good_run(tmp_path, text):
    assert not read(tmp_path, f"{text}\n{GREEN}{text}\n{GREEN}{text}\n").problems


@pytest.mark.parametrize(
    ("tests", "console", "is_explained"),
    [
        (GREEN, "pytest > unit.log\nmake: *** [Makefile:2: test] Error 124\n", False),
        (GREEN, STEP_FAILED, False),
        (GREEN, STEP_FAILED + "a later step\n" * 3, True),
        (RED, STEP_FAILED, True),
        (RED, "make: *** [Makefile:2: test] Error 1\nexit code 2\n", True),
        (RED, "make: *** [Makefile:2: test] Error 139\nexit code 2\n", False),
    ],
)
def test_a_console_without_sessions(tmp_path, tests, console, is_explained):
    write(tmp_path / "unit.log", tests)
    write(tmp_path / "job.log", console)
    assert bool(find_unexplained(xputriage.triage(tmp_path))) != is_explained


def test_a_quick_session_and_its_copy_in_the_console_count_once(tmp_path):
    write(tmp_path / "unit.log", RED)
    write(tmp_path / "job.log", RED + STEP_FAILED)
    assert xputriage.triage(tmp_path).totals.total == 1


def test_a_quiet_session_does_not_take_the_report_that_another_names(tmp_path):
    report = junit({"test_a": None}, "test_ok").replace("<testsuite ", '<testsuite time="1.0" ')
    write(tmp_path / "unit.xml", report)
    named = GREEN.replace("[100%]\n", "[100%]\n- generated xml file: /ci/unit.xml -\n")
    write(tmp_path / "job.log", f".    [100%]\n1 passed in 1.01s\n{named}")
    assert xputriage.triage(tmp_path).totals.total == 2


def test_a_status_is_passed_on_once(tmp_path):
    assert find_unexplained(read(tmp_path, RED + STEP_FAILED + GREEN + STEP_FAILED))
    assert not find_unexplained(read(tmp_path, RED + STEP_FAILED + RED + STEP_FAILED))


def test_a_launcher_names_its_sessions(tmp_path):
    log = f"Running core\n{RED}Running extra\n{GREEN}"
    assert not find_unexplained(read(tmp_path, log + "core: FAILED\nextra: OK\n"))
    assert find_unexplained(read(tmp_path, log + "core: FAILED\nextra: FAILED\n"))


def test_a_session_that_died_explains_its_signal(tmp_path):
    log = session("test_a.py::test_a ") + "Segmentation fault\n" + GREEN + "+ exit 139\n"
    assert not find_unexplained(read(tmp_path, log))


def test_the_set_up_may_try_things_but_not_lose_a_test_file(tmp_path):
    assert not find_unexplained(read(tmp_path, "make: *** [clean] Error 1\n" + GREEN))
    assert find_unexplained(read(tmp_path, "FAILED: test_a.py returned exit code 1\n" + GREEN))


def test_a_group_of_output_is_no_script(tmp_path):
    assert find_unexplained(read(tmp_path, f"{GREEN}##[group]Run lint\nFAILED\n##[endgroup]\n"))


def test_what_the_tests_of_a_quiet_run_print(tmp_path):
    printed = "the upload failed\n.the child exited with status 3\n"
    assert not find_unexplained(read(tmp_path, UNITTEST + printed + UNITTEST))
    assert find_unexplained(read(tmp_path, UNITTEST + STEP_FAILED + UNITTEST))


def test_runs_that_are_read_apart_keep_their_place(tmp_path):
    assert not find_unexplained(read(tmp_path, STEP_FAILED + GTEST))
    assert find_unexplained(read(tmp_path, GTEST + STEP_FAILED + RED))
    ranks = [add_prefix(GREEN, "intel-mpi").replace("[0]", f"[{n}]") for n in range(2)]
    turns = "".join(map("".join, zip(*(rank.splitlines(True) for rank in ranks), strict=True)))
    assert not find_unexplained(read(tmp_path, STEP_FAILED + turns))
    assert find_unexplained(read(tmp_path, turns + "=   KILLED BY SIGNAL: 9 (Killed)\n"))


@pytest.mark.parametrize(
    ("status", "end", "is_explained"),
    [
        ("pass", "accuracy pass_rate=100.00%", True),
        ("pass", "Fatal Python error: Segmentation fault", False),
        ("pass", "accuracy pass_rate=100.00%\n" + STEP_FAILED, False),
        ("fail_accuracy", "Bart FAIL: accuracy=fail_accuracy\n" + STEP_FAILED, True),
        ("fail_accuracy", "Killed", False),
    ],
)
def test_the_end_of_a_benchmark(tmp_path, status, end, is_explained):
    log = f"loading model: 0it [00:00, ?it/s]\nxpu  eval  Bart\n{status}\n{end}\n"
    name = "inductor_huggingface_float32_inference_xpu_accuracy_card0.log"
    assert bool(find_unexplained(read(tmp_path, log, name))) != is_explained


FILES = {
    "test_ok.py": "def test_failed(): print('FAILED: exit code 139')",
    "test_bad.py": "def test_a(): assert 0",
    "imports/conftest.py": "import absent",
    "refuses/conftest.py": "import pytest\ndef pytest_configure(): raise pytest.UsageError('no')",
    "exits/conftest.py": "import pytest\ndef pytest_configure(): pytest.exit('no card')",
    "aborts/conftest.py": "import os\nos.abort()",
    "late/conftest.py": "def pytest_unconfigure(): raise OSError('late')",
    "late/test_late.py": "def test_a(): ...",
    "Makefile": "bad:\n\t$(PYTEST) test_bad.py\nlint:\n\tfalse\n",
}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix" or not shutil.which("make"), reason="needs bash and make")
@pytest.mark.parametrize(
    ("script", "passes"),
    [
        ("set -x; timeout 600 $PYTEST -s test_ok.py; $PYTEST -q -s test_ok.py", True),
        ("make bad; s=$?; $PYTEST test_ok.py; echo exit status $s", True),
        ("echo test_bad.py test_ok.py | xargs -n1 $PYTEST; echo exit status $?", True),
        ("make -k bad lint", False),
        ("$PYTEST test_bad.py; timeout -v 0.01 sleep 9", False),
        ("$PYTEST test_bad.py late", False),
        *(
            (f"$PYTEST {arguments} || true; $PYTEST test_bad.py", False)
            for arguments in ("imports", "refuses", "exits", "aborts", "--absent", "-p absent")
        ),
        ("absent/pytest || true; $PYTEST test_bad.py", False),
    ],
)
def test_real_jobs_with_a_known_failure(tmp_path, script, passes):
    for name, text in FILES.items():
        write(tmp_path / name, text)
    env = {"PATH": os.environ["PATH"], "PYTEST": f"{sys.executable} -m pytest"}
    env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    subprocess.run(["bash", "-c", f"exec >job.log 2>&1; {script}"], cwd=tmp_path, env=env)
    known = write(tmp_path / "known.txt", "test_bad.py::test_a")
    report = xputriage.triage(tmp_path / "job.log", known=[known])
    assert (report.verdict == "pass", not find_unexplained(report)) == (passes, passes)
