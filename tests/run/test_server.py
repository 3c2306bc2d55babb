"""`xputriage run` in front of scripts and launchers, whose status is the proof."""

import os
import subprocess
import sys

import pytest

from tests.support import write
from tests.support.recording import PYTEST, causes, kinds, outcomes, run, script, suite
from xputriage import triage
from xputriage.history.branches import find_commit

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs bash, signals and a C compiler"),
]

KNOWN = ["--known", "known.txt"]


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    """The tests' environment has neither xputriage nor other plugins."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    suite(tmp_path, "def test_known(): raise ValueError('old')\ndef test_next(): pass", "test_k.py")
    suite(tmp_path, "def test_ok(): pass", "test_ok.py")
    suite(tmp_path, "def test_new(): raise KeyError('new')", "test_new.py")
    suite(
        tmp_path,
        "def test_1(): pass\ndef test_crash(): os.abort()\ndef test_2(): pass",
        "test_c.py",
    )
    write(tmp_path / "known.txt", "test_k.py::test_known\ntest_c.py::test_crash\ntest_broken.py\n")


@pytest.mark.parametrize("options", ["", "-x", "-x -p xdist -n1"])
def test_a_script_goes_on_after_a_known_failure(tmp_path, options):
    command = script(f"set -e; PYTEST test_k.py {options}; PYTEST test_ok.py; touch done")
    done, report = run(tmp_path, ours=KNOWN, command=command)
    assert (done.returncode, report.totals.passed, report.problems) == (0, 2, ())
    assert (tmp_path / "done").exists()


@pytest.mark.parametrize("options", ["", "-p xdist -n1"])
def test_a_new_failure_still_counts_towards_exitfirst(tmp_path, options):
    suite(tmp_path, "@pytest.mark.parametrize('n', range(30))\ndef test_z(n): time.sleep(.2)")
    command = script(f"PYTEST -x test_k.py test_new.py test_a.py {options} && touch done")
    done, report = run(tmp_path, ours=KNOWN, command=command)
    assert (done.returncode, outcomes(report)["test_new"]) == (1, "failed")
    assert ("test_z[29]" in outcomes(report), (tmp_path / "done").exists()) == (False, False)


def test_a_baseline_excuses_only_the_same_error(tmp_path):
    run(tmp_path, "test_k.py", "test_ok.py", ours=["-o", "base.json"])
    command = script("set -e; PYTEST -x test_k.py; PYTEST test_ok.py")
    assert run(tmp_path, ours=["--baseline", "base.json"], command=command)[0].returncode == 0
    suite(tmp_path, "def test_known(): raise OSError('other')\ndef test_next(): pass", "test_k.py")
    done, report = run(tmp_path, ours=["--baseline", "base.json"], command=command)
    assert (done.returncode, outcomes(report)) == (1, {"test_known": "failed"})


def test_a_known_collection_error_does_not_keep_the_other_files_from_running(tmp_path):
    suite(tmp_path, "import no_such_module", "test_broken.py")
    done, report = run(tmp_path, "-x", "test_broken.py", "test_ok.py", ours=KNOWN)
    assert (done.returncode, outcomes(report)["test_ok"]) == (0, "passed")


def test_a_known_crash_in_a_last_test_does_not_end_the_script(tmp_path):
    command = script("set -e; PYTEST test_c.py -k 'not test_2'; PYTEST test_new.py")
    done, report = run(tmp_path, ours=KNOWN, command=command)
    assert (done.returncode, outcomes(report)["test_new"]) == (1, "failed")


def test_a_list_given_later_cannot_show_that_the_script_went_on(tmp_path):
    run(tmp_path, command=script("set -e; PYTEST test_k.py; PYTEST test_new.py"))
    assert triage(tmp_path / "out", known=[tmp_path / "known.txt"]).verdict == "incomplete"
    run(tmp_path, "test_k.py")
    assert triage(tmp_path / "out", known=[tmp_path / "known.txt"]).verdict == "pass"


@pytest.mark.parametrize(
    "text",
    [
        "PYTEST test_k.py && false",
        "PYTEST test_k.py; PYTEST test_ok.py -k typo || true",
        "PYTEST test_k.py; PYTEST --no-such-option >/dev/null 2>&1 || true",
        "PYTEST test_k.py; PYTEST gpu >/dev/null 2>&1 || true",
        "PYTEST test_k.py -p coverage_gate >/dev/null || true",
    ],
)
def test_a_known_failure_explains_no_other_status(tmp_path, text):
    write(tmp_path / "gpu/conftest.py", "import no_such_torch")
    write(
        tmp_path / "coverage_gate.py",
        "import pytest\n@pytest.hookimpl(hookwrapper=True)\n"
        "def pytest_runtestloop(session):\n    yield\n    session.testsfailed += 1\n",
    )
    assert run(tmp_path, ours=KNOWN, command=script(text))[0].returncode == 3


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("import atexit; atexit.register(os.abort)", "abort"),
        ("import atexit; atexit.register(os.kill, os.getpid(), 9)", None),
        ("driver = ctypes.CDLL('./driver.so')", None),
    ],
    ids=["python", "killed", "library"],
)
def test_a_death_after_the_session_fails_though_the_script_hides_it(tmp_path, code, rule):
    write(tmp_path / "driver.c", "__attribute__((destructor)) void unload() { __builtin_trap(); }")
    subprocess.run(["cc", "-shared", "-o", "driver.so", "driver.c"], cwd=tmp_path, check=True)
    suite(tmp_path, f"{code}\ndef test_a(): pass")
    done, report = run(tmp_path, command=script("(PYTEST test_a.py; true) >/dev/null 2>&1"))
    assert (done.returncode, list(causes(report))) == (1, ["(process) pytest"])
    assert rule in (None, causes(report)["(process) pytest"])


@pytest.mark.parametrize("hook", ["sessionfinish", "unconfigure"])
def test_leaving_by_os_exit_after_the_tests_is_no_death(tmp_path, hook):
    write(tmp_path / "conftest.py", f"import os\ndef pytest_{hook}(): os._exit(0)\n")
    assert run(tmp_path, command=script("PYTEST test_ok.py; true"))[0].returncode == 0


def test_an_error_after_the_session_is_not_hidden_by_a_known_failure(tmp_path):
    write(tmp_path / "conftest.py", "def pytest_unconfigure(): raise RuntimeError('driver leak')")
    done, report = run(tmp_path, "test_k.py", ours=KNOWN)
    assert done.returncode == 1
    assert "RuntimeError: driver leak" in [failure.message for failure in report.failures()]


@pytest.mark.parametrize("start", ["PYTHONPATH=. {}", "{} -I", "env -i {}"])
def test_a_pytest_that_hides_from_the_recorder_runs_and_is_read(tmp_path, start):
    hidden = f"{start.format(PYTEST[0])} -m pytest -q"
    done, report = run(tmp_path, command=script(f"{hidden} test_ok.py"))
    assert (done.returncode, report.totals.passed) == (0, 1)
    done, report = run(tmp_path, command=script(f"{hidden} test_new.py; PYTEST test_ok.py"))
    assert (done.returncode, report.totals.total, list(causes(report))) == (1, 2, ["test_new"])


def test_an_installed_xputriage_records_without_pythonpath(tmp_path):
    command = script("PYTHONPATH=. PYTEST -p xputriage.recorder -x test_k.py && touch done")
    done, report = run(tmp_path, ours=KNOWN, command=command)
    assert (done.returncode, report.totals.total, report.warnings) == (0, 2, ())


@pytest.mark.parametrize(
    "text",
    [
        "PYTEST --version; PYTEST --collect-only test_k.py; PYTEST test_k.py",
        "PYTEST test_k.py >log; tail -n 3 log; grep FAILED log",
        "PYTEST -q test_k.py | tail -n 1",
        "rm -rf out; PYTEST test_k.py",
    ],
)
def test_what_a_script_does_around_pytest_raises_no_alarm(tmp_path, text):
    done, report = run(tmp_path, ours=KNOWN, command=script(text))
    assert (done.returncode, report.totals.total) == (0, 2)


def test_after_a_restart_the_scripts_own_log_and_xml_are_whole(tmp_path):
    text = (
        "set -eo pipefail; rm -rf out; PYTEST test_ok.py; export STARTED=$(date +%s%N); "
        "PYTEST -v test_k.py test_c.py --junitxml=r-$$.xml | tee ut.log; cp r-$$.xml copy.xml"
    )
    done, report = run(tmp_path, ours=[*KNOWN, "--max-restarts", "1"], command=script(text))
    assert (done.returncode, report.totals.total) == (0, 6)
    for name in ("ut.log", "copy.xml"):
        copy = triage(tmp_path / name)
        assert (copy.totals.total, causes(copy), copy.problems) == (5, causes(report), ())


def test_calls_that_cannot_be_recognised_are_not_repeated_to_the_limit(tmp_path):
    command = script("echo -n x >>count; PYTEST test_c.py --junitxml=$(cat count).xml")
    done, _ = run(tmp_path, ours=KNOWN, command=command)
    assert (done.returncode, (tmp_path / "count").read_text()) == (3, "xx")


def test_sessions_side_by_side_keep_their_own_cards_results(tmp_path):
    suite(
        tmp_path,
        """
        CARD = os.environ["ZE_AFFINITY_MASK"]
        def test_known():
            pathlib.Path(CARD).touch()
            while not (os.path.exists("0") and os.path.exists("1")): time.sleep(0.05)
            if CARD == "1": os.abort()
        def test_after(): assert CARD == "0"
        """,
        "test_k.py",
    )
    text = (
        "[ -e 0 ] && set 1 0 || set 0 1; "
        "ZE_AFFINITY_MASK=$1 PYTEST test_k.py & ZE_AFFINITY_MASK=$2 PYTEST test_k.py & wait"
    )
    done, report = run(tmp_path, ours=KNOWN, command=script(text))
    assert (done.returncode, outcomes(report)["test_after"], report.problems) == (1, "failed", ())


def test_a_conftest_that_crashes_costs_only_its_folder(tmp_path):
    write(tmp_path / "all/b/conftest.py", "import os; os.abort()")
    for name in "abc":
        write(tmp_path / f"all/{name}/test_{name}.py", f"def test_{name}(): pass")
    _, report = run(tmp_path, "all")
    assert outcomes(report) == {"test_a": "passed", "all/b": "error", "test_c": "passed"}


STEPPING_CONFTEST = """
import pathlib

def pytest_addoption(parser):
    for option in ("--sc", "--scs", "--rs"):
        parser.addoption(option)

def pytest_collection_modifyitems(config, items):
    if not config.option.sc:
        at = [item.nodeid for item in items].index(pathlib.Path("last").read_text())
        items[:] = items[at : at + 1] if config.option.rs else items[at + 1 :]

def pytest_runtest_protocol(item):
    pathlib.Path("last").write_text(item.nodeid)
"""
STEPPING_LAUNCHER = """
key=$RANDOM$RANDOM; step() { PYTEST -x test_a.py --$1=$key || [ $? = 5 ]; }
step sc && exit
step rs; status=$?
step scs && exit $status
"""


@pytest.mark.parametrize(
    ("body", "outcome", "status"),
    [
        ("assert not first_time('b')", "flaky", 0),
        ("first_time('b') and os.abort()", "flaky", 0),
        ("assert False", "failed", 1),
        ("os.abort()", "error", 1),
    ],
)
def test_a_launcher_that_retries_a_test_and_goes_on_is_one_session(tmp_path, body, outcome, status):
    write(tmp_path / "conftest.py", STEPPING_CONFTEST)
    suite(tmp_path, f"def test_a(): pass\ndef test_b(): {body}\ndef test_c(): pass")
    done, report = run(tmp_path, command=script(STEPPING_LAUNCHER))
    assert outcomes(report) == {"test_a": "passed", "test_b": outcome, "test_c": "passed"}
    assert (done.returncode, report.problems) == (status, ())


def test_a_failure_stands_when_a_script_only_runs_it_again(tmp_path):
    suite(tmp_path, "def test_a(): assert not first_time('a')")
    assert run(tmp_path, command=script("PYTEST test_a.py || PYTEST test_a.py"))[0].returncode == 1


def test_a_run_is_not_resumed_at_another_commit(tmp_path):
    def commit():
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
        subprocess.run(
            ["git", *identity, "commit", "-qm.", "--allow-empty"], cwd=tmp_path, check=True
        )

    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    commit()
    run(tmp_path, "test_c.py", ours=["--max-restarts", "0", "--commit", "aaa"])
    assert run(tmp_path, "test_c.py", ours=["--resume", "--commit", "bbb"])[0].returncode == 2
    commit()
    done, report = run(tmp_path, "test_c.py", ours=["--resume", "--commit", "aaa"])
    assert (done.returncode, "test_2" in outcomes(report)) == (2, False)


def test_two_recorded_runs_give_the_range_of_the_suspects(tmp_path):
    def commit(value):
        suite(tmp_path, f"def test_one():\n    assert {value}", "test_v.py")
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.invalid"]
        for words in (["init", "-q"], ["add", "test_v.py"], ["commit", "-qm."]):
            subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True)
        return find_commit(tmp_path)

    good = commit(1)
    run(tmp_path, "test_v.py")
    (tmp_path / "out").rename(tmp_path / "before")
    bad = commit(False)
    run(tmp_path, "test_v.py")
    report = triage(tmp_path / "out", root=tmp_path, compare=tmp_path / "before")
    (group,) = report.groups
    assert group.suspect_range == (good, bad)
    assert [suspect.commit for suspect in group.suspects] == [bad]

    # A run of changes that are committed only afterwards did not test the commit before them.
    (tmp_path / "out").rename(tmp_path / "second")
    suite(tmp_path, "def test_one():\n    assert 0", "test_v.py")
    run(tmp_path, "test_v.py")
    later = commit(0)
    (group,) = triage(tmp_path / "out", root=tmp_path, good=bad).groups
    assert [suspect.commit for suspect in group.suspects] == [later]


def test_two_runs_in_one_folder_stay_two(tmp_path):
    run(tmp_path, "test_c.py", ours=["--max-restarts", "0"])
    (tmp_path / "out").rename(tmp_path / "stopped")
    suite(tmp_path, "def test_1(): pass\ndef test_crash(): pass\ndef test_2(): pass", "test_c.py")
    run(tmp_path, "test_c.py")
    for path in (tmp_path / "stopped").glob("xputriage-*"):
        path.rename(tmp_path / "out" / path.name)
    assert kinds(triage(tmp_path / "out")) == ["unfinished"]


def test_another_programs_junit_xml_is_kept(tmp_path):
    theirs = '<testsuite name="cpp"><testcase name="a"><failure/></testcase></testsuite>'
    write(tmp_path / "out/junit.xml", theirs)
    for _ in range(2):
        _, report = run(tmp_path, "test_ok.py")
        assert (tmp_path / "out/junit.xml").read_text() == theirs
        assert (report.totals.passed, report.totals.failed) == (1, 1)


def test_with_no_room_to_record_it_says_so(tmp_path):
    text = f"ulimit -f 0; {sys.executable} -m xputriage run --out out -- true"
    done = subprocess.run(["bash", "-c", text], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"TMPDIR" in done.stderr) == (2, True)


def test_on_a_terminal_the_command_has_one_too(tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "xputriage", "run", "--out", "out", "--"]
    command += script("[ -t 1 ] && PYTEST test_ok.py")
    status = subprocess.call(command, cwd=tmp_path, stdout=theirs, stderr=theirs)
    assert (status, b"1 passed" in os.read(ours, 65536)) == (0, True)
