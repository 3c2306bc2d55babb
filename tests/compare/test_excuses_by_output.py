"""An excuse compares all that a failure says, and the errors that a child printed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import junit, run_pytest, write
from xputriage import save, triage
from xputriage.known_failures.writing import write_skip_list

pytestmark = pytest.mark.slow

# The night `again` differs from `old` only in noise. In `other` each test has another error.
CHILD = """
import logging, os, random, sys, tempfile, traceback

NIGHT = os.environ["NIGHT"]

def pick(old, other):
    return other if NIGHT == "other" else old

def noise():
    logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(message)s", force=True)
    print("starting", file=sys.stderr)
    logging.info("loaded %s with 0 errors", NIGHT)
    logging.warning("cannot reach the mirror on port %s, error: timed out", os.getpid())
    if NIGHT == "again":
        try:
            raise OSError("no cache")
        except OSError:
            logging.warning("going on without a cache", exc_info=True)
        logging.error("metrics were not sent")

def where():
    return f"rank {random.randrange(8)}, port {os.getpid()}, in {tempfile.gettempdir()}/{NIGHT}/x"

def work():
    noise()
    raise pick(KeyError, TypeError)(f"no tile on {where()}")

def logged():
    try:
        work()
    except Exception:
        logging.exception("the engine stopped")
    sys.exit(1)

def compiler():
    noise()
    sys.exit(f"/src/{NIGHT}/k.c:{os.getpid()}:3: error: " + pick("unknown type name", "no member"))

def complaint():
    sys.exit(pick("cannot open the model", "unable to bind the socket"))

def asserts():
    if NIGHT == "other":
        assert sys.argv == []
    assert NIGHT == ""

def own_class():
    class Stuck(Exception): pass
    raise Stuck(pick("the queue is full", "the tile is odd"))

def lost():
    raise RuntimeError(pick("UR_RESULT_ERROR_DEVICE_LOST", "XPU out of memory."))

def quiet():
    sys.exit(pick(1, "tool: error: no such tile"))

if __name__ == "__main__":
    globals()[sys.argv[1]]()
"""

SUITE = """
import logging, multiprocessing, subprocess, sys, traceback
import pytest
import child
from child import pick

KINDS = ["work", "logged", "compiler", "complaint", "asserts", "own_class", "lost", "quiet"]

def start(kind="work", **options):
    return subprocess.run([sys.executable, "child.py", kind], **options)

@pytest.mark.parametrize("kind", KINDS)
def test_check(kind):
    start(kind, check=True)

@pytest.mark.parametrize("kind", KINDS)
def test_returncode(kind):
    proc = start(kind)
    assert proc.returncode == 0

def test_exitcode():
    p = multiprocessing.get_context("spawn").Process(target=child.work)
    p.start()
    p.join()
    assert p.exitcode == 0

def test_fail():
    start()
    pytest.fail("worker failed")

@pytest.fixture
def server():
    start("logged")
    raise ConnectionRefusedError(111, "Connection refused")

def test_server(server):
    pass

@pytest.mark.parametrize("message", [
    "process 0 terminated with exit code 1", "Error building extension 'k'", "no answer",
    "Server failed to start in time", "Server exited unexpectedly.",
])
@pytest.mark.parametrize("kind", ["work", "compiler"])
def test_raise(kind, message):
    start(kind)
    raise RuntimeError(message)

def test_message_captured():
    proc = start("lost", capture_output=True)
    assert proc.returncode == 0

def test_message_quoted():
    proc = start(capture_output=True, text=True)
    assert not proc.returncode, proc.stderr

def test_message_spawn():
    try:
        child.work()
    except Exception:
        text = traceback.format_exc()
    raise Exception(f"\\n\\n-- Process 1 terminated with the following error:\\n{text}")

def test_message_chained():
    try:
        child.work()
    except Exception as error:
        raise RuntimeError("step broke") from error

def test_message_gains_a_cause():
    try:
        {"old": 1, "again": 1}[child.NIGHT]
    except KeyError:
        broke()
    broke()

def broke():
    raise RuntimeError("step broke")

def test_message_with_a_cause_from_elsewhere():
    raise RuntimeError("task broke") from pick(KeyError, TypeError)("tile")

@pytest.mark.parametrize("bullet", ["", "- "])
def test_message_long(bullet):
    lines = ["the model is odd", "one", "two", "three", "four", pick("no bias", "no norm")]
    raise ValueError(f"\\n{bullet}".join([*lines, child.where()]))

def test_message_wide():
    words = " ".join(a + b for a in "abcdefgh" for b in "ijklmnop")
    raise ValueError(f"{words} {pick('bias', 'norm')}")

def test_message_with_logged_errors():
    child.noise()
    logging.error("the %s upload broke", child.NIGHT)
    try:
        raise OSError(child.NIGHT)
    except OSError:
        traceback.print_exc()
    raise ValueError(pick("the tile is odd", "the tile is even"))

if sys.version_info >= (3, 11):
    def test_message_group():
        raise ExceptionGroup("tasks", [OSError("x"), pick(KeyError, TypeError)("y")])

    def test_message_group_grows():
        raise ExceptionGroup("tasks", [OSError("x"), *pick([], [KeyError("y")])])
"""


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """Each night's log, its XML with output, and its XML without."""
    folder = tmp_path_factory.mktemp("nights")
    write(folder / "child.py", CHILD)
    write(folder / "test_a.py", SUITE)
    for night in ("old", "again", "other"):
        options = f"--junitxml={night}/full/r.xml", "-o", "junit_logging=all"
        done = run_pytest(folder, *options, env={"NIGHT": night})
        write(folder / night / "log/r.log", done.stdout)
        run_pytest(folder, f"--junitxml={night}/bare/r.xml", env={"NIGHT": night})
    return folder


def excuse_from(old, how, tmp_path):
    if how == "list":
        return {"known": write(tmp_path / "k.txt", write_skip_list(triage(old), "cases").text)}
    if how == "saved":
        save(triage(old), tmp_path / "old.json")
        return {"baseline": tmp_path / "old.json"}
    return {"baseline": old}


@pytest.mark.parametrize("how", ["baseline", "saved", "list"])
@pytest.mark.parametrize("before", ["log", "full", "bare"])
@pytest.mark.parametrize("now", ["log", "full", "bare"])
def test_only_another_error_is_a_change(nights, tmp_path, how, before, now):
    excuse = excuse_from(nights / "old" / before, how, tmp_path)
    again = triage(nights / "again" / now, **excuse).failures()
    assert [(f.test.name, f.status_reason) for f in again if f.status != "known"] == []
    other = list(triage(nights / "other" / now, **excuse).failures())
    if "bare" in (before, now):
        other = [f for f in other if f.test.name.startswith("test_message")]
    assert other
    assert [f.test.name for f in other if f.status != "changed"] == []


def test_the_childs_error_is_shown(nights):
    groups = triage(nights / "old/log").groups
    evidence = {f.test.name: group.evidence for group in groups for f in group.failures}
    for name in ("test_fail", "test_exitcode", "test_server"):
        assert evidence[name].startswith("KeyError: 'no tile")


BAZEL = """<testsuites><testsuite name="a/t" tests="1" failures="0" errors="1">
<testcase name="a/t"><error message="exited with error code 1"></error></testcase>
<system-out>Generated test.log (if the file is not UTF-8, then this may be unreadable):
<![CDATA[{}]]></system-out></testsuite></testsuites>"""


@pytest.mark.parametrize("how", ["baseline", "list"])
@pytest.mark.parametrize(
    ("old", "other"),
    [
        ("raise KeyError('a')", "raise RuntimeError('UR_RESULT_ERROR_DEVICE_LOST')"),
        ("raise KeyError('a')", "raise KeyError('b')"),
        ("assert 1 == 2", "assert 1 == 2\ndef test_b(): assert 1 == 2"),
    ],
)
def test_bazels_log_has_the_error(tmp_path, how, old, other):
    for night, body in (("old", old), ("again", old), ("other", other)):
        write(tmp_path / "test_a.py", f"def test_a(): {body}\n")
        write(tmp_path / night / "test.xml", BAZEL.format(run_pytest(tmp_path).stdout))
    write(
        tmp_path / "bare/test.xml", BAZEL.partition("<system-out>")[0] + "</testsuite></testsuites>"
    )
    excuse = excuse_from(tmp_path / "old", how, tmp_path)
    assert triage(tmp_path / "again", **excuse).statuses == {"known": 1}
    assert triage(tmp_path / "bare", **excuse).statuses == {"known": 1}
    assert triage(tmp_path / "other", **excuse).statuses == {"changed": 1}
    excuse = excuse_from(tmp_path / "bare", how, tmp_path)
    assert triage(tmp_path / "other", **excuse).statuses == {"known": 1}


@pytest.mark.parametrize("how", ["baseline", "list"])
def test_a_second_failed_check_is_not_excused(tmp_path, how):
    first, second = "FAILURE: check 3 == 4: rows\n", "FAILURE: check bias in ['weight']\n"
    one = write(tmp_path / "one/r.xml", junit({"test_a": f"{first}Failed Checks: 1"}))
    two = write(tmp_path / "two/r.xml", junit({"test_a": f"{first}{second}Failed Checks: 2"}))
    assert triage(two, **excuse_from(one, how, tmp_path)).statuses == {"changed": 1}
    assert triage(one, **excuse_from(two, how, tmp_path)).statuses == {"known": 1}


LIT_CONFIG = """import lit.formats
config.name, config.suffixes, config.test_format = "s", [".t"], lit.formats.ShTest()
"""


@pytest.mark.parametrize("how", ["baseline", "list"])
@pytest.mark.parametrize("redirect", ["", "2>&1"])
def test_a_tools_error_before_the_same_filecheck_failure(tmp_path, how, redirect):
    installed = map(str, Path("/usr/lib").glob("llvm-*/bin/FileCheck"))
    check = shutil.which("FileCheck") or next(installed, None) or pytest.skip("needs FileCheck")
    write(tmp_path / "lit.cfg", LIT_CONFIG)
    run = f"{sys.executable} %S/tool.py {redirect} | {check} %s"
    write(tmp_path / "a.t", f"// RUN: {run}\n// CHECK: dpas\n")
    for night, error in (
        ("old", "3: error: a"),
        ("again", "9: error: a"),
        ("other", "3: error: b"),
    ):
        tool = f"import sys; print('module'); print('k.mlir:{error}', file=sys.stderr)"
        write(tmp_path / "tool.py", tool)
        lit = [sys.executable, "-c", "from lit.main import main; main()", "-v", tmp_path]
        log = subprocess.run(lit, capture_output=True, text=True, check=False).stdout
        write(tmp_path / night / "lit.log", log)
    excuse = excuse_from(tmp_path / "old", how, tmp_path)
    assert triage(tmp_path / "again", **excuse).statuses == {"known": 1}
    assert triage(tmp_path / "other", **excuse).statuses == {"changed": 1}
