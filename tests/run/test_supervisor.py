"""`xputriage run`, with real pytest."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest

from tests.support import write, xputriage
from tests.support.recording import PYTEST, causes, kinds, outcomes, run, script, suite
from xputriage import triage
from xputriage.run.folder import read_recording

pytestmark = pytest.mark.slow

DEATHS = """
    def test_first(): use_device()
    def test_page_fault():
        os.write(2, PAGE_FAULT)
        os.abort()
    def test_segfault(): segfault()
    def test_exit(): os._exit(0)
    def test_kill(): os.kill(os.getpid(), 9)
    @pytest.mark.timeout(1, method="thread")
    def test_hang():
        print("about to hang")
        time.sleep(600)
    def test_lost(): lose_device()
    @pytest.mark.parametrize("n", range(12))
    def test_innocent(n):
        with open("ran", "a") as ran: print(n, file=ran)
        use_device()
"""
TWO_DEATHS = "def test_a(): os.abort()\ndef test_b(): os.abort()\ndef test_c(): pass\n"


@pytest.mark.windows
@pytest.mark.parametrize("mode", [[], ["-n2", "--dist=worksteal"]], ids=["serial", "xdist"])
def test_each_death_gets_its_cause_and_every_other_test_passes(tmp_path, mode):
    suite(tmp_path, DEATHS)
    done, report = run(tmp_path, *mode, "--junitxml=own/unit.xml", ours=["--device", "B580"])
    assert done.returncode == 1
    assert causes(report) == {
        "test_page_fault": "gpu-page-fault",
        "test_segfault": "segmentation-fault",
        "test_exit": "process-exited",
        # Windows has no signals, and leaves only the status that the killer chose.
        "test_kill": "process-exited" if sys.platform == "win32" else "killed",
        "test_hang": "test-timeout",
        "test_lost": "device-lost",
    }
    assert (report.totals.total, report.totals.passed, report.problems) == (19, 13, ())
    assert sorted(map(int, (tmp_path / "ran").read_text().split())) == list(range(12))
    hang = next(failure for failure in report.failures() if failure.test.name == "test_hang")
    assert ("in test_hang" in hang.traceback, hang.output) == (True, "about to hang")
    probes = read_recording(tmp_path / "out").list_events("probe")
    assert [probe.health for probe in probes] == ["unknown"]
    assert "test session starts" in done.stdout
    for junit in ("out/junit.xml", "own/unit.xml"):
        assert outcomes(triage(tmp_path / junit)) == outcomes(report)
    write(tmp_path / "job.log", done.stdout + done.stderr)
    everything = triage(tmp_path)
    assert (outcomes(everything), everything.totals) == (outcomes(report), report.totals)
    # On Windows a worker's standard error is discarded. The console then shows no crash to explain
    # the driver's line, which the report at its end quotes.
    is_unexplained = sys.platform == "win32" and mode
    assert not everything.problems or is_unexplained


# Keeps the controller from noticing the second worker's death until it has written to that worker.
LATE_TO_NOTICE = """
import pathlib, threading
from xdist.workermanage import WorkerController

receive, steal = WorkerController.process_from_remote, WorkerController.send_steal
has_written = threading.Event()

def receive_late(node, event):
    if node.gateway.id == "gw1" and not isinstance(event, tuple):
        node.gateway._io.popen.wait()
        pathlib.Path("dead").touch()
        has_written.wait(60)
    receive(node, event)

def steal_and_tell(node, tests):
    try:
        steal(node, tests)
    finally:
        has_written.set()

WorkerController.process_from_remote, WorkerController.send_steal = receive_late, steal_and_tell
"""


def test_a_worker_that_dies_as_xdist_writes_to_it_is_one_failure(tmp_path):
    write(tmp_path / "conftest.py", LATE_TO_NOTICE)
    suite(
        tmp_path,
        """
        @pytest.mark.parametrize("n", range(20))
        def test_a(n, worker_id):
            if worker_id == "gw1" and first_time("dying"): os._exit(7)
            while not os.path.exists("dead"): time.sleep(0.01)
        """,
    )
    _, report = run(tmp_path, "-n2", "--dist=worksteal")
    assert list(causes(report).values()) == ["process-exited"]
    assert (report.totals.passed, report.problems) == (19, ())


def test_a_green_run_passes_and_the_next_one_replaces_it(tmp_path):
    suite(
        tmp_path,
        """
        import subprocess

        def test_runs_pytest(tmp_path):
            (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
            command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tmp_path]
            assert subprocess.call(command) == 1
        """,
    )
    done, _ = run(tmp_path, ours=["--format", "json"])
    assert (done.returncode, json.loads(done.stdout)["totals"]["total"]) == (0, 1)
    done, _ = run(tmp_path, ours=["--resume"])
    assert (done.returncode, "nothing to resume" in done.stderr) == (2, True)
    done, report = run(tmp_path, command=[sys.executable, "-c", ""])
    assert (done.returncode, report.totals.total) == (3, 0)


def test_restarts_are_bounded_and_what_is_left_can_be_resumed(tmp_path):
    suite(tmp_path, TWO_DEATHS)
    write(tmp_path / "known.txt", "test_a.py::test_a\ntest_a.py::test_b\n")
    known = ["--known", "known.txt"]
    done, report = run(tmp_path, ours=["--max-restarts", "1", *known])
    assert (done.returncode, sorted(causes(report))) == (3, ["test_a", "test_b"])
    assert "test_a.py::test_c" in report.problems[0].message
    done, report = run(tmp_path, "-k", "test_c", ours=["--resume"])
    assert (done.returncode, "another command" in done.stderr) == (2, True)
    done, report = run(tmp_path, ours=["--resume", *known])
    assert (done.returncode, report.totals.total) == (0, 3)


@pytest.mark.windows
def test_the_pytest_program_is_known_to_be_the_whole_command(tmp_path):
    suite(tmp_path, "def test_a(): pass\ndef test_b(): os._exit(7)")
    _, report = run(tmp_path, command=[shutil.which("pytest", path=sysconfig.get_path("scripts"))])
    assert "status 7" in report.groups[0].title
    known = write(tmp_path / "known.txt", "test_a.py::test_b\n")
    assert triage(tmp_path / "out", known=[known]).verdict == "pass"


@pytest.mark.windows
@pytest.mark.skipif(sys.platform != "win32", reason="needs cmd.exe")
def test_a_batch_file_goes_on_after_a_known_crash(tmp_path):
    suite(tmp_path, "def test_a(): os.abort()\ndef test_b(): pass")
    suite(tmp_path, "def test_c(): assert False", "test_c.py")
    call = subprocess.list2cmdline(PYTEST)
    job = write(
        tmp_path / "job.bat", f"{call} test_a.py\r\nif not errorlevel 1 {call} test_c.py\r\n"
    )
    write(tmp_path / "known.txt", "test_a.py::test_a\n")
    done, report = run(tmp_path, ours=["--known", "known.txt"], command=[job])
    assert outcomes(report) == {"test_a": "error", "test_b": "passed", "test_c": "failed"}
    assert (done.returncode, report.problems) == (1, ())


def test_exitfirst_is_obeyed(tmp_path):
    suite(tmp_path, TWO_DEATHS)
    done, report = run(tmp_path, "-x")
    assert (done.returncode, outcomes(report)) == (1, {"test_a": "error"})
    assert kinds(report) == ["unfinished"]


@pytest.mark.parametrize("mode", [[], ["-n1", "--max-worker-restart=1000000"]], ids=len)
def test_a_file_whose_import_crashes_fails_alone(tmp_path, mode):
    suite(tmp_path, "segfault()")
    suite(tmp_path, "def test_b(): pass", "test_b.py")
    _, report = run(tmp_path, *mode)
    assert causes(report) == {"test_a.py": "segmentation-fault"}
    assert (outcomes(report)["test_b"], report.problems) == ("passed", ())


def test_the_tests_that_a_collection_error_kept_from_running_are_missing(tmp_path):
    suite(tmp_path, "import no_such_module")
    suite(tmp_path, "def test_b(): pass", "test_b.py")
    _, report = run(tmp_path)
    assert (outcomes(report), kinds(report)) == ({"test_a.py": "error"}, ["unfinished"])


@pytest.mark.windows
def test_a_crash_after_the_last_test_fails_the_run(tmp_path):
    suite(tmp_path, "import atexit\natexit.register(os.abort)\ndef test_a(): pass")
    done, report = run(tmp_path)
    assert (done.returncode, causes(report)) == (1, {"(process) pytest": "abort"})


def test_a_python_script_that_fails_after_pytest_does_not_pass(tmp_path):
    suite(tmp_path, "def test_a(): pass")
    done, report = run(tmp_path, command=[PYTEST[0], "-c", "import pytest; pytest.main([]); 1/0"])
    assert (done.returncode, report.totals.passed) == (3, 1)


def test_shards_stay_the_same_after_a_restart(tmp_path):
    suite(tmp_path, "@pytest.mark.parametrize('n', range(6))\ndef test_a(n): n or os.abort()")
    _, report = run(tmp_path, "--num-shards=2", "--shard-id=0", "--sharding-mode=round-robin")
    assert outcomes(report) == {"test_a[0]": "error", "test_a[2]": "passed", "test_a[4]": "passed"}


def test_each_session_of_a_script_goes_on_by_itself(tmp_path):
    suite(
        tmp_path,
        """
        def test_a():
            if os.environ["MODE"] == "2": os.abort()
        def test_b(): assert os.environ["MODE"] == "1"
        """,
    )
    command = script("set -e; MODE=1 PYTEST; MODE=2 PYTEST -k 'not nothing' && touch published")
    _, report = run(tmp_path, command=script("set -e; MODE=1 PYTEST; MODE=2 PYTEST"))
    assert (outcomes(report), report.problems) == ({"test_a": "error", "test_b": "failed"}, ())
    suite(tmp_path, "def test_a(): os.environ['MODE'] == '1' or os.abort()\ndef test_b(): pass")
    run(tmp_path, command=command)
    assert not (tmp_path / "published").exists()


@pytest.mark.parametrize(
    "text",
    ["PYTEST; exit 7", "PYTEST --co", "PYTEST -k nothing", "PYTEST --no-such-option || true"],
)
def test_a_command_that_proves_nothing_is_incomplete(tmp_path, text):
    suite(tmp_path, "def test_a(): pass")
    done, _ = run(tmp_path, command=script(text))
    assert (done.returncode, "Gate: incomplete" in done.stdout) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--", "no-such-program"], "no such program"),
        (["--known", "absent.txt", "--", *PYTEST], "absent.txt"),
        (["--baseline", "absent.json", "--", *PYTEST], "no such baseline"),
        (["--baseline", "out", "--", *PYTEST], "would replace"),
    ],
)
def test_mistakes_show_before_any_test_runs(tmp_path, arguments, complaint):
    done = xputriage("run", "--out", "out", *arguments, cwd=tmp_path)
    assert (done.returncode, complaint in done.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
