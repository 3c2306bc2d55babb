"""`bisect order`, with real pytest on both sides."""

import csv
import io
import json
import subprocess
import sys

import pytest

from tests.support import run_pytest, write, xputriage

pytestmark = pytest.mark.slow

NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
POISONS = "import os\ndef test_fine(): pass\ndef test_poison(): os.environ['POISON'] = '1'\n"
LOSES_DEVICE = """
import pytest
lost = []
def test_before(): pass
def test_no_sync(): lost.append(1)
def test_unrelated(): assert 1 == 2
@pytest.mark.parametrize("n", [1, 2, 3])
def test_after(n):
    if lost:
        raise RuntimeError("Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)")
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return write(tmp_path / "root" / "pytest.ini", "[pytest]\n").parent


def write_victim(root, action):
    source = f"import os\ndef test_victim():\n    if 'POISON' in os.environ: {action}\n"
    write(root / "test_a.py", source)


def write_log(root, *arguments):
    log = run_pytest(root, "-v", *arguments, env=NO_PLUGINS).stdout
    return write(root.parent / "run.log", log)


def bisect(path, root, *options):
    done = xputriage("bisect", "order", path, "--root", root, "--format", "json", *options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_blame_moves_to_a_test_that_passes_in_every_output(root, tmp_path):
    write(root / "test_it.py", LOSES_DEVICE)
    saved = tmp_path / "found.json"
    report = bisect(write_log(root), root, "--group", "device-lost", "-o", saved)
    assert (report["culprit"], report["verdict"]) == ("test_it.py::test_no_sync", "fail")
    group = report["groups"][0]
    assert [failure["follows"] for failure in group["failures"]] == [None] * 3
    assert group["next"][0].startswith("Start with test_it.py::test_no_sync")
    assert group["failures"][0]["reproduce"].count("test_it.py::") == 2
    files = [tmp_path / f"out.{kind}" for kind in ("txt", "md", "html", "xml", "csv")]
    xputriage("triage", saved, "--root", root, *(word for f in files for word in ("-o", f)))
    for file in files:
        text = file.read_text(encoding="utf-8").replace("\\_", "_")
        assert "lost the device first" not in text
        assert "test_no_sync" in text, file.name


def test_a_rerun_that_clears_the_first_to_fail_stops_blaming_it(root, tmp_path):
    write(root / "test_it.py", LOSES_DEVICE)
    table = tmp_path / "out.csv"
    options = ("--root", root, "--rerun", 1, "--group", "device-lost", "-v", "-o", table)
    text = " ".join(xputriage("recheck", write_log(root), *options).stdout.split())
    assert "rerun: refuted for 1 of " in text
    assert "bisect order" in text
    assert "lost the device first" not in text
    assert "Fix test_it" not in text
    rows = list(csv.DictReader(io.StringIO(table.read_text(encoding="utf-8-sig"))))
    assert sum("for 1 test" in row["recheck"] for row in rows) == 1


def test_a_crash_in_a_log_keeps_its_order_whatever_the_settings(root):
    write(root / "sub" / "test_z.py", "def test_fails(): assert 0\n" + POISONS)
    write_victim(root, "os.abort()")
    log = write_log(root, "sub/test_z.py", "test_a.py")
    write(root / "pytest.ini", "[pytest]\naddopts = -x -p xdist.plugin -n 2\n")
    assert bisect(log, root, "--group", "crash")["culprit"] == "sub/test_z.py::test_poison"


def test_a_journal_gives_the_order(root, tmp_path):
    write(root / "test_z.py", POISONS)
    write_victim(root, "os._exit(3)")
    tests = (sys.executable, "-m", "pytest", "-q", "test_z.py", "test_a.py")
    xputriage("run", "--out", tmp_path / "out", "--", *tests, cwd=root)
    report = bisect(tmp_path / "out", root, "--shell", "posix")
    assert report["culprit"] == "test_z.py::test_poison"
    arguments = report["groups"][0]["reproduce"].partition("python ")[2].split()
    again = subprocess.run([sys.executable, *arguments], cwd=root, capture_output=True, check=False)
    assert again.returncode == 3


def test_harm_done_on_import_is_the_files_and_no_tests(root):
    write(root / "test_z.py", "import os\nos.environ['POISON'] = '1'\ndef test_fine(): pass\n")
    write_victim(root, "raise ValueError('poisoned')")
    assert bisect(write_log(root, "test_z.py", "test_a.py"), root)["culprit"] == "test_z.py"


def test_a_test_that_fails_alone_has_no_culprit(root):
    write(root / "test_it.py", "def test_a(): pass\ndef test_b(): raise ValueError('mine')\n")
    report = bisect(write_log(root), root)
    (recheck,) = report["rechecks"]
    assert (report["culprit"], recheck["outcome"], recheck["clears"]) == (None, "refuted", False)
    assert recheck["stderr"].endswith("ValueError: mine")


def test_it_says_what_it_lacks(root):
    write(root / "test_it.py", LOSES_DEVICE)
    write_log(root, "--junitxml=run.xml")
    for options, complaint in (((), "--group"), (("--group", "device-lost"), "pytest -v")):
        done = xputriage("bisect", "order", root / "run.xml", "--root", root, *options)
        assert (done.returncode, complaint in done.stderr) == (2, True)
