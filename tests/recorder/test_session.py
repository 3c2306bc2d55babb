"""`pytest --xputriage=DIR`, with real pytest and its plugins."""

import re
import shutil

import pytest

from tests.support import run_pytest, write
from tests.support.recording import causes, kinds, outcomes, record, suite
from xputriage import triage
from xputriage.options import Options
from xputriage.pipeline import Setup
from xputriage.readers.discovery import find_sources

pytestmark = pytest.mark.slow

EVERY_OUTCOME = """
    import subprocess, unittest

    @pytest.fixture
    def bad_setup(): raise KeyError("setup")
    @pytest.fixture
    def bad_teardown():
        yield
        raise KeyError("teardown")

    def test_pass(capfd):
        os.write(1, b"native")
        assert capfd.readouterr().out == "native"
        if hasattr(os, "wait"):
            with pytest.raises(ChildProcessError):
                os.wait()
    def test_fail():
        print("said before failing")
        raise ValueError("wrong")
    def test_setup(bad_setup): pass
    def test_teardown(bad_teardown): pass
    def test_both(bad_teardown): assert 1 == 2
    def test_skip(): pytest.skip("no")
    def test_listed(): assert False
    @pytest.mark.xfail
    def test_xfail(): assert False
    @pytest.mark.xfail
    def test_xpass(): pass
    @pytest.mark.xfail(strict=True)
    def test_strict(): pass
    @pytest.mark.flaky(reruns=2)
    def test_flaky(): assert not first_time(f"flaky-{os.getpid()}")
    @pytest.mark.flaky(reruns=1)
    def test_never(): raise OSError("always")
    if hasattr(signal, "SIGALRM"):
        @pytest.mark.timeout(0.2, method="signal")
        def test_slow(): time.sleep(60)
    def test_subtests(subtests):
        for n in range(3):
            with subtests.test(n=n):
                assert n != 1
    class TestUnit(unittest.TestCase):
        def test_sub(self):
            for n in range(2):
                with self.subTest(n=n):
                    self.assertEqual(n, 1)
    @pytest.mark.parametrize("text", ["a::b", "\\u00e9 [x]"])
    def test_id(text): pass
"""


@pytest.mark.parametrize("mode", [["-v"], ["-q"], ["-n2"]], ids=str)
def test_it_agrees_with_the_xml_and_counts_once_beside_it(tmp_path, mode):
    suite(tmp_path, EVERY_OUTCOME)
    suite(tmp_path, "pytest.skip('all', allow_module_level=True)", "more/test_skipped.py")
    suite(tmp_path, "import no_such_module", "test_broken.py")
    write(tmp_path / "skips", "test_a.py::test_listed\n")
    options = *mode, "--skip-from-file=skips", "--continue-on-collection-errors"
    plain = run_pytest(tmp_path, *options, "--junitxml=plain/unit.xml")
    done = record(tmp_path, *options, "--junitxml=xml/unit.xml")
    summary = re.compile(r"\d+ failed, .* in ")
    assert summary.search(done.stdout)[0] == summary.search(plain.stdout)[0]
    assert done.returncode == plain.returncode

    xml, journal = triage(tmp_path / "plain"), triage(tmp_path / "out")
    assert outcomes(journal) == outcomes(xml) | {"test_flaky": "flaky"}
    assert [g.id for g in journal.groups] == [g.id for g in xml.groups]
    assert [part.name for part in journal.suites] == ["unit"]
    assert not journal.problems
    assert {f.output for f in journal.failures() if f.test.name == "test_fail"} == {
        "said before failing"
    }
    write(tmp_path / "logs/console.log", done.stdout)
    (tmp_path / "xml/unit.xml").rename(tmp_path / "xml/renamed.xml")
    together = triage(tmp_path / "out", tmp_path / "xml", tmp_path / "logs")
    assert (together.suites, together.groups) == (journal.suites, journal.groups)
    assert not together.problems
    # The XML of another run is not taken for this one's.
    assert triage(tmp_path / "out", tmp_path / "plain").totals.total == 2 * journal.totals.total


@pytest.mark.parametrize("capture", ["fd", "no"])
def test_a_serial_death_keeps_its_output_and_names_what_never_ran(tmp_path, capture):
    suite(
        tmp_path,
        """
        def test_before():
            os.write(2, b"an earlier test's words")
            time.sleep(0.3)
        def test_dies():
            os.write(2, PAGE_FAULT)
            os.abort()
        def test_later(): pass
        """,
    )
    done = record(tmp_path, f"--capture={capture}")
    assert "in test_dies" in done.stdout
    write(tmp_path / "out/console.log", done.stdout)
    report = triage(shutil.make_archive(tmp_path / "artifact", "zip", tmp_path / "out"))
    assert causes(report) == {"test_dies": "gpu-page-fault"}
    (failure,) = report.failures()
    assert "in test_dies" in failure.output
    assert "earlier test" not in failure.output
    assert outcomes(report) == {"test_before": "passed", "test_dies": "error"}
    (problem,) = report.problems
    assert "test_a.py::test_later" in problem.message


@pytest.mark.windows
def test_the_mapped_file_of_launches_outlives_a_death(tmp_path):
    """It needs no Triton, of which there is none under Wine."""
    suite(
        tmp_path,
        """
        from xputriage.recorder import launch_file

        def test_dies():
            path = next(pathlib.Path("out").glob("*.stack")).with_suffix(".launches")
            memory = launch_file.map_file(path)
            text = launch_file.encode_description({"name": "fill"})
            launch_file.SLOT.pack_into(memory, 0, launch_file.UNFINISHED, 0, 4, 1, 1, text)
            os.abort()
        """,
    )
    record(tmp_path)
    (failure,) = triage(tmp_path / "out").failures()
    assert [(launch.name, launch.ending) for launch in failure.kernels] == [("fill", "unfinished")]


def test_a_crash_that_passes_when_rerun_is_flaky_and_an_exit_on_purpose_is_no_cause(tmp_path):
    # torch-xpu-ops' conftest ends a worker in this hook, with this status.
    write(
        tmp_path / "conftest.py",
        "import os, pytest\n"
        "@pytest.hookimpl(trylast=True)\n"
        "def pytest_runtest_logreport(report):\n"
        "    if 'PYTEST_XDIST_WORKER' in os.environ and 'UR_RESULT' in report.longreprtext:\n"
        "        os._exit(101)\n",
    )
    suite(
        tmp_path,
        """
        def test_once():
            if first_time("once"): os.abort()
        def test_lost(): lose_device()
        def test_fine(): use_device()
        """,
    )
    options = "-n1", "--dist=worksteal", "--reruns=1", "--only-rerun=crashed.*while.*running"
    record(tmp_path, *options, "--junitxml=out/unit.xml")
    report = triage(tmp_path / "out")
    assert outcomes(report) == {"test_once": "flaky", "test_lost": "failed", "test_fine": "passed"}
    (failure,) = report.failures()
    assert (causes(report), failure.further_errors) == ({"test_lost": "device-lost"}, ())
    assert not report.problems


def test_a_pass_on_one_worker_does_not_hide_a_failure_on_another(tmp_path):
    suite(tmp_path, "def test_a(): assert os.environ['PYTEST_XDIST_WORKER'] == 'gw1'")
    record(tmp_path, "-n2", "--dist=each")
    assert outcomes(triage(tmp_path / "out")) == {"test_a": "failed"}


def test_order_followers_and_parameter_names_need_no_source(tmp_path):
    path = suite(
        tmp_path,
        """
        class Tensor:
            def __repr__(self): os.abort()

        @pytest.mark.parametrize("data", [Tensor()])
        @pytest.mark.parametrize("mode", ["add-rows", "plain"])
        @pytest.mark.parametrize("shape", [(1, 2), (3, 4), (5, 6)])
        def test_grid(shape, mode, data):
            if mode == "add-rows": pytest.fail("wrong", pytrace=False)
        def test_loses(): lose_device()
        def test_follows(): use_device()
        """,
    )
    record(tmp_path, env={"ZE_AFFINITY_MASK": "3"})
    path.unlink()
    report = triage(tmp_path / "out")
    assert "mode = add-rows" in report.groups[0].conditions[0].text
    assert report.parameters["test_a.py::test_grid"][0].spellings["shape1"] == "(3, 4)"
    assert [f.follows for f in report.groups[1].failures] == ["test_a.py::test_loses", None]
    (part,) = Setup(Options()).read(find_sources([tmp_path / "out"])).suites
    (process,) = part.processes
    assert [test.name for test in process.tests[-2:]] == ["test_loses", "test_follows"]
    assert part.parameters[process.tests[0]] == {
        "shape": "(1, 2)",
        "mode": "add-rows",
        "data": "data0",
    }
    assert "python" in part.suite.versions


def test_it_does_nothing_unless_asked_or_when_no_test_is_to_run(tmp_path):
    suite(tmp_path, "def test_a(): assert 'xputriage.recorder.results' not in sys.modules")
    assert run_pytest(tmp_path, "-p", "xputriage.recorder").returncode == 0
    assert record(tmp_path, "--setup-only").returncode == 0
    assert not (tmp_path / "out").exists()


def test_an_unwritable_folder_is_a_usage_error(tmp_path):
    suite(tmp_path, "def test_a(): pass")
    write(tmp_path / "out", "a file")
    done = record(tmp_path)
    assert done.returncode == 4
    assert "xputriage cannot keep its journal" in done.stdout


def test_unknown_internals_cost_only_the_output_and_are_reported(tmp_path):
    write(
        tmp_path / "conftest.py",
        "def pytest_configure(config):\n"
        "    import pytest_timeout\n"
        "    del pytest_timeout.timeout_timer\n"
        "    config.pluginmanager.getplugin('capturemanager')._global_capturing.out = None\n",
    )
    suite(tmp_path, "def test_a(): segfault()")
    record(tmp_path)
    report = triage(tmp_path / "out")
    assert causes(report) == {"test_a": "segmentation-fault"}
    assert ["cannot keep" in warning.message for warning in report.warnings] == [True, True]


@pytest.mark.parametrize(
    "code", ["pytest.exit('enough', returncode=0)", "raise KeyboardInterrupt"], ids=len
)
def test_a_session_that_is_cut_short_blames_no_test_and_does_not_pass(tmp_path, code):
    suite(tmp_path, f"def test_a(): pass\ndef test_b(): {code}\n")
    record(tmp_path)
    report = triage(tmp_path / "out")
    assert (outcomes(report), kinds(report)) == ({"test_a": "passed"}, ["unfinished"])
