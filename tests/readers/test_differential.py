"""Real pytest on generated suites: the verdict must agree with its exit status and its count.

XPUTRIAGE_CASES=1000 runs more cases, and XPUTRIAGE_CASES=200-300 a range of seeds.
"""

import json
import os
import random
import re
import shutil

import pytest

import xputriage
from tests.readers.logs.consoles import LINE_PREFIXES, add_prefix, run
from tests.support import junit, write

pytestmark = pytest.mark.slow

_FIRST, _, _END = os.environ.get("XPUTRIAGE_CASES", "12").rpartition("-")
SEEDS = range(int(_FIRST or 0), int(_END))
# It keeps pytest's own account, a line for each event, so that a crash loses none.
CONFTEST = """
import json, os, pytest

def note(*event):
    with open("ledger", "a") as ledger:
        print(json.dumps(event), file=ledger)

def pytest_collection_finish(session):
    note("collected", len(session.items))

def pytest_runtest_logreport(report):
    if "PYTEST_XDIST_WORKER" not in os.environ and (report.when == "call" or not report.passed):
        note(report.outcome, report.nodeid)

@pytest.fixture
def broken(): raise OSError("no fixture")

@pytest.fixture
def late():
    yield
    raise OSError("teardown")

@pytest.fixture
def leaving():
    yield
    pytest.exit("gpu lost")
"""
HEALTHY = [
    *["def {}(): ..."] * 4,
    "def {}(): print('loading', 'step 1 of 2', sep='\\n')",
    "@pytest.mark.parametrize('v', range(3))\ndef {}(v): ...",
    "@pytest.mark.parametrize('v', range(80))\ndef {}(v): ...",
    "@pytest.mark.skip(reason='no device')\ndef {}(): ...",
    "@pytest.mark.xfail\ndef {}(): assert 0",
    "def {}(): warnings.warn('old')",
    "class Test_{0}(unittest.TestCase):\n    def {0}(self): ...",
]
FAILING = [
    "def {}(): assert 1 == 2",
    "def {}(): print('said'); raise RuntimeError('boom')",
    "def {}(broken): ...",
    "def {}(late): ...",
    "def {}(late): assert 0",
    "@pytest.mark.xfail(strict=True)\ndef {}(): ...",
    "def {0}(): assert os.path.exists('{0}') or not open('{0}', 'w')",
    "def {}(subtests):\n    for i in (0, 1):\n        with subtests.test(i=i): assert i",
]
STOPPING = [
    "def {}(): pytest.exit('gpu lost')",
    "def {}(): pytest.exit('enough', returncode=0)",
    "def {}(leaving): ...",
    "def {}(): raise KeyboardInterrupt",
    "def {}(): os.abort()",
    "def {}(): os._exit(3)",
    "import no_such_module",
]
OPTIONS = [
    ["", "", "-q", "-q", "-v", "-vv"],
    ["", "", "", "-s"],
    ["", "", "--tb=short", "--tb=native", "--tb=line", "--tb=no"],
    ["", "", "", "-rA", "-rN"],
    ["", "", "", "--color=yes"],
    ["", "", "", "", "", "-x", "--maxfail=2", "--session-timeout=0.000001"],
    [*[""] * 9, "-n1", "-n2", "-n1 --max-worker-restart=0"],
    ["", "", "", "--reruns=1", "--instafail", "--force-sugar", "--flake-finder --flake-runs=2"],
]
# The first is of what the file held before, and the second is of the log.
ENCODINGS = [
    *[("utf-8", "utf-8")] * 3,
    ("utf-8", "utf-16"),
    ("utf-8", "utf-16-le"),
    ("utf-16", "utf-8"),
    ("utf-16", "utf-16"),
    ("utf-16-be", "utf-16-be"),
    ("utf-8-sig", "utf-8"),
]
BUILD = "+ cmake --build .\n[ 50%] Building CXX object a.o\n[100%] Built target tests\n"


def generate(folder, rng):
    bodies = rng.choices(HEALTHY, k=rng.randint(2, 6))
    kind = rng.choice(["clean", "clean", "failing", "failing", "stopping"])
    failures = rng.randint(1, 2)
    if kind == "failing":
        bodies += rng.choices(FAILING, k=failures)
    elif kind == "stopping":
        bodies += rng.choices(STOPPING)
    rng.shuffle(bodies)
    tests = [body.format(f"test_{number}") for number, body in enumerate(bodies)]
    cut = rng.randint(1, len(tests))
    for name, part in (("test_a.py", tests[:cut]), ("test_b.py", tests[cut:])):
        write(folder / name, "\n".join(["import os, pytest, unittest, warnings", *part, ""]))
    write(folder / "conftest.py", CONFTEST)
    write(folder / "pytest.ini", "[pytest]")
    return " ".join(filter(None, map(rng.choice, OPTIONS)))


class Truth:
    def __init__(self, folder, done, options):
        ledger = folder / "ledger"
        events = list(map(json.loads, ledger.read_text().splitlines())) if ledger.exists() else []
        self.collected = max((n for kind, n in events if kind == "collected"), default=0)
        results = [test for kind, test in events if kind not in ("collected", "rerun")]
        # flakefinder gives a unittest method's repeats one id.
        self.repeats = "--flake-finder" in options
        # It also adds them after pytest has printed its count, which is all that a log can know.
        if self.repeats and (printed := re.search(r"collected (\d+) item", done.stdout)):
            self.collected = int(printed[1])
        ran = len(results) if self.repeats else len(set(results))
        self.left_tests = ran < self.collected
        self.failed = any(kind == "failed" for kind, _ in events)
        self.is_clean = done.returncode == 0 and not self.left_tests
        # Repeats under one id keep the percentage short, and `-q` prints no count to settle it.
        is_short = self.repeats and len(set(results)) < ran
        self.is_provable = not (is_short and "-q" in options.split() and "%]" in done.stdout)


def check(report, truth, others=0):
    if truth.is_clean and not truth.is_provable:
        assert report.verdict != "fail"
    elif truth.is_clean:
        assert (report.verdict, report.problems) == ("pass", ())
        assert truth.repeats or report.totals.total == truth.collected + others
    elif truth.failed and not others:
        assert report.verdict == "fail"
    else:
        assert report.verdict != "pass"
    if truth.left_tests:
        # It must not pass even where every failure is excused.
        assert not all(suite.shows_its_end for suite in report.suites) or report.problems


@pytest.mark.parametrize("seed", SEEDS)
def test_the_verdict_agrees_with_pytest(tmp_path, seed, record_property):
    rng = random.Random(seed)
    options = generate(tmp_path, rng)
    done = run(tmp_path, f"{options} --junitxml=xml/run.xml")
    truth = Truth(tmp_path, done, options)
    write(tmp_path / "plain.txt", done.stdout)
    print(options, "exits", done.returncode, vars(truth))
    record_property("truth", vars(truth).copy())

    for prefix in ("none", *rng.sample(sorted(LINE_PREFIXES), 3)):
        before, encoding = rng.choice(ENCODINGS)
        ending = rng.choice(["\n", "\r\n"])
        print(prefix, before, encoding, repr(ending))
        folder = tmp_path / f"{prefix}-{before}-{encoding}"
        # Beside a report that passes, a log that is ignored would pass too.
        write(folder / "other.xml", junit({"test_other": None}))
        parts = ((BUILD, before), (add_prefix(done.stdout, prefix), encoding))
        log = b"".join(text.replace("\n", ending).encode(codec) for text, codec in parts)
        (folder / "run.log").write_bytes(log)
        if before.startswith("utf-8") != encoding.startswith("utf-8"):
            assert [p.kind for p in xputriage.triage(folder).problems] == ["damaged"]
            continue
        check(xputriage.triage(folder), truth, others=1)
        if (tmp_path / "xml").exists():
            shutil.copy(tmp_path / "xml/run.xml", folder)
            check(xputriage.triage(folder / "run.log", folder / "run.xml"), truth)

    # XML keeps no trace of a stop that no failure caused, nor of workers that were this quick.
    if (tmp_path / "xml").exists() and (truth.is_clean or truth.failed):
        truth.left_tests &= "--session-timeout" not in options and " -n" not in f" {options}"
        check(xputriage.triage(tmp_path / "xml"), truth)
