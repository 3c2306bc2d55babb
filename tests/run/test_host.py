"""What `run` keeps of a host, whose files the dying tests write themselves."""

import pytest

from tests.support import write
from tests.support.recording import causes, run, suite

pytestmark = pytest.mark.slow

SECRET = "ghp_" + "a1B2" * 9
BOOT = """\
6,1,5,-;xe 0000:03:00.0: [drm] GT0: Using GuC firmware from xe/bmg_guc_70.bin version 70.44.1
 SUBSYSTEM=pci
3,2,9,-;xe 0000:03:00.0: [drm] GT0: Engine reset: engine_class=bcs, logical_mask: 0x1, guc_id=9
"""
HELPERS = """
XE = "xe 0000:03:00.0: [drm] GT0: "
def log(*lines, priority=3):
    with open("host/dev/kmsg", "a") as kmsg:
        kmsg.writelines(f"{priority},7,99,-;{line}\\n" for line in lines)
def kill(): os.kill(os.getpid(), signal.SIGKILL)
def oom(pid): log(f"Memory cgroup out of memory: Killed process {pid} (python) total-vm:9kB")
def hang(pid):
    log(XE + "Engine reset: engine_class=ccs, logical_mask: 0x1, guc_id=3",
        XE + f"Timedout job: seqno=1, lrc_seqno=1, guc_id=3, flags=0x0 in python [{pid}]")
"""


def run_on_host(folder, code, *options):
    host = folder / "host"
    write(host / "dev/kmsg", BOOT)
    write(host / "proc/self/cgroup", "0::/job\n")
    write(host / "sys/fs/cgroup/job/memory.events", "oom 1\noom_kill 1\n")
    write(host / "sys/class/drm/renderD128/dev", "")
    write(host / "sys/class/drm/card0/device/devcoredump/data", f"Reason: hang {SECRET}\n")
    suite(folder, HELPERS + code)
    return run(folder, *options, env={"XPUTRIAGE_HOST_ROOT": str(host)})[1]


@pytest.mark.parametrize("mode", [[], ["-n1"]], ids=str)
def test_a_line_counts_only_for_the_process_that_it_names(tmp_path, mode):
    code = """
def test_own_oom(): oom(os.getpid()), kill()
def test_other_oom(): oom(os.getpid() + 1), kill()
def test_own_hang(): hang(os.getpid()), os.abort()
def test_other_hang(): hang(os.getpid() + 1), os.abort()
def test_forged(): log(f"Out of memory: Killed process {os.getpid()} (x)", priority=12), kill()
def test_cgroup():
    pathlib.Path("host/sys/fs/cgroup/job/memory.events").write_text("oom_kill 2")
    kill()
"""
    report = run_on_host(tmp_path, code, *mode, *["--max-worker-restart=9"] * len(mode))
    assert causes(report) == {
        "test_own_oom": "oom-killer",
        "test_other_oom": "killed",
        "test_own_hang": "gpu-reset",
        "test_other_hang": "abort",
        "test_forged": "killed",
        "test_cgroup": "oom-killer",
    }
    [hang] = [failure for failure in report.failures() if failure.rule == "gpu-reset"]
    assert hang.facts["guc_version"] == "70.44.1"
    assert "engine_class=ccs" in hang.output
    assert "engine_class=bcs" not in hang.output
    assert sum("maybe of another" in warning.message for warning in report.warnings) == 2


def test_a_lost_device_keeps_its_lines_and_its_core_dump(tmp_path):
    code = f"""
def test_lost():
    log(XE + "Fault response: Unsuccessful -EIO {SECRET}")
    log(XE + "Check your /sys/class/drm/card0/device/devcoredump/data")
    log(*(XE + f"line {{n}} " + "x" * 900 for n in range(500)))
    lose_device()
def test_after(): pass
"""
    report = run_on_host(tmp_path, code)
    assert causes(report) == {"test_lost": "gpu-page-fault"}
    assert not report.problems
    assert len(next(report.failures()).output) < 20_000
    [dump] = (tmp_path / "out").glob("*.coredump")
    assert dump.read_text().startswith("Reason: hang")
    assert any(dump.name in warning.message for warning in report.warnings)
    for path in (tmp_path / "out").iterdir():
        assert "-EIO " + SECRET not in path.read_text()
    assert SECRET not in dump.read_text()
