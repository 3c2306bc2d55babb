"""`xputriage run` probes a GPU through Intel's driver, with a fault put in."""

import pytest

from tests.support import write, xputriage
from tests.support.recording import PYTHON, causes, kinds, outcomes, run, suite
from xputriage import triage

pytestmark = pytest.mark.driver

LOSES_DEVICE = """
    def test_own_bug(): raise ValueError("its own")
    def test_loses(): lose_device()
    def test_later(): use_device()
"""


def test_a_gpu_that_works_again_is_used_again(tmp_path, faulty):
    suite(tmp_path, LOSES_DEVICE)
    done, report = run(tmp_path, env=faulty("none"))
    assert "still works" in done.stderr
    assert causes(report) == {"test_own_bug": None, "test_loses": "device-lost"}
    assert (outcomes(report)["test_later"], report.problems) == ("passed", ())


def test_an_unhealthy_gpu_takes_the_blame_and_no_list_passes_the_run(tmp_path, faulty):
    suite(tmp_path, LOSES_DEVICE)
    write(tmp_path / "known.txt", "test_a.py::test_own_bug\ntest_a.py::test_loses\n")
    ours = ["--known", "known.txt", "-o", "report.json"]
    done, report = run(tmp_path, ours=ours, env=faulty("lost"))
    assert done.returncode == 3
    assert "no healthy" in done.stderr
    assert causes(report) == {"test_own_bug": None, "test_loses": "sick-card"}
    assert kinds(report) == ["sick-card", "unfinished"]
    assert causes(triage(tmp_path / "report.json")) == causes(report)
    for command in ("skiplist out", "skiplist out/junit.xml", "github issue out"):
        listed = xputriage(*command.split(), cwd=tmp_path).stdout
        assert ("test_own_bug" in listed, "test_loses" in listed) == (True, False)

    # After a reboot.
    done, report = run(tmp_path, ours=["--resume", "--known", "known.txt"], env=faulty("none"))
    assert (done.returncode, outcomes(report)["test_later"]) == (3, "passed")


@pytest.mark.parametrize("event", ["os.abort()", "lose_device()"])
def test_the_other_gpu_gets_the_tests(tmp_path, faulty, event):
    # The simulator has one GPU, so the tests' Python gives the driver its fault by the mask.
    python = write(
        tmp_path / "python",
        '#!/bin/sh\n[ "$ZE_AFFINITY_MASK" = 1 ] && [ "${1%launch.py}" != "$1" ] && FAULT=lost\n'
        f'[ "${{1%launch.py}}" != "$1" ] && unset ZE_AFFINITY_MASK\nexec {PYTHON} "$@"\n',
    )
    python.chmod(0o755)
    write(tmp_path / "conftest.py", f"import sys\nsys.executable = {str(python)!r}\n")
    suite(
        tmp_path,
        f"""
        @pytest.mark.parametrize("n", range(20))
        def test_a(n):
            if os.environ["ZE_AFFINITY_MASK"] == "1": {event}
        """,
    )
    cards = [f"--tx=popen//env:ZE_AFFINITY_MASK={card}" for card in (0, 1)]
    _, report = run(tmp_path, "--dist=worksteal", *cards, env=faulty("none"))
    (failure,) = report.failures()
    assert failure.sick_card.startswith("ZE_AFFINITY_MASK=1 on ")
    assert (report.totals.passed, kinds(report)) == (19, ["sick-card"])
