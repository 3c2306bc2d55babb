"""Made-up secrets in messages, output, parameters and arguments reach nothing that we write."""

import base64
import json
import random
import re
import shlex
import string
import sys
import zlib
from contextlib import suppress

import pytest

from tests.github.server import REPOSITORY, TOKEN, GitHub, Storage, serving
from tests.support import junit, run_pytest, triage_json, write, xputriage

pytestmark = pytest.mark.slow

SUITE = """
import json, os, subprocess, sys, urllib.parse
import pytest

HUB, ODD, KEY = os.environ["HF_TOKEN"], os.environ["DB_PASSWORD"], os.environ["DEPLOY_KEY"]
# No variable has these. One is known by its shape, and the other by its place.
SHAPED, PLACED = open("../unnamed.txt").read().split()

def test_message():
    raise RuntimeError(f"the hub refused {HUB}")

def test_address():
    subprocess.run([sys.executable, "-c", "exit(3)", f"https://me:{PLACED}@a.invalid"], check=True)

def test_shortened():
    assert HUB == SHAPED

def test_escaped():
    raise ValueError(f"{ODD} {ODD!r} {json.dumps(ODD)} {urllib.parse.quote(ODD)}")

def test_key():
    raise OSError(f"bad key\\n{KEY}")

def test_output():
    print(dict(os.environ), f"Authorization: Bearer {PLACED}", KEY, sep="\\n")
    print(SHAPED, file=sys.stderr)
    assert False

def test_long_output():
    print(f"{HUB} {SHAPED} " * 3000)
    assert False

def test_argument(request):
    raise KeyError(request.config.invocation_params.args)

@pytest.mark.parametrize("token", [HUB, SHAPED])
def test_in_id(token):
    assert token != HUB

@pytest.mark.parametrize("token", [HUB, ODD], ids=["hub", "db"])
def test_hidden_by_ids(token):
    assert token == HUB
"""
FAILED, PASSED = 10, 2
REPORTS = [f"out/report.{extension}" for extension in ("json", "html", "md", "xml", "csv")]


class Job:
    """A checkout, and one night's secrets."""

    def __init__(self, folder, seed):
        rng = random.Random(seed)
        self.values = ["".join(rng.choices(string.ascii_letters, k=40)) for _ in range(8)]
        hub, odd, odder, line, last_line, shaped, placed, argument = self.values
        edge = "-----{} PRIVATE KEY-----".format
        self.environment = {
            "HF_TOKEN": hub,
            "DB_PASSWORD": f"{odd}&<\"' é/{odder}",
            "DEPLOY_KEY": "\n".join([edge("BEGIN"), line, last_line, edge("END")]),
        }
        self.arguments = ["test_a.py", "--api-key", argument]
        self.folder = folder / "checkout"
        write(folder / "unnamed.txt", f"ghp_{shaped} {placed}")
        write(self.folder / "test_a.py", SUITE)
        option = "def pytest_addoption(parser):\n    parser.addoption('--api-key')\n"
        write(self.folder / "conftest.py", option)
        (self.folder / "out").mkdir()

    def run_tests(self, *options):
        arguments = [*self.arguments, "--junitxml=r.xml", *options]
        log = run_pytest(self.folder, *arguments, env=self.environment).stdout
        write(self.folder / "r.log", log)
        assert self.values[0] in log

    def xputriage(self, *arguments, status=0, env=None, stdin=None):
        environment = self.environment | (env or {})
        done = xputriage(*arguments, cwd=self.folder, env=environment, stdin=stdin)
        assert done.returncode == status, done.stderr
        self.check(done.stdout + done.stderr, arguments)
        return done.stdout

    def check(self, text, where):
        # The page holds its data compressed.
        for packed in re.findall(r"[A-Za-z0-9+/]{100,}=*", text):
            with suppress(ValueError, zlib.error):
                text += zlib.decompress(base64.b64decode(packed)).decode()
        for part in (value[at : at + 8] for value in self.values for at in range(33)):
            place = text.find(part)
            assert place < 0, (where, text[max(0, place - 100) : place + 100])

    def check_files(self):
        files = [path for path in (self.folder / "out").rglob("*") if path.is_file()]
        assert files
        for path in files:
            self.check(path.read_bytes().decode("latin-1"), path.name)

    def report(self, name=REPORTS[0]):
        return json.loads((self.folder / name).read_text(encoding="utf-8"))


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path, 0)


def counts(report):
    return report["totals"]["failed"], report["totals"]["passed"]


@pytest.mark.parametrize("source", ["r.xml", "r.log"])
@pytest.mark.parametrize("options", [["-v", "--showlocals"], ["-vv", "--tb=native"]])
def test_no_file_holds_one(job, source, options):
    job.run_tests("-o", "junit_logging=all", *options)
    outputs = [word for name in REPORTS for word in ("-o", name)]
    job.xputriage("triage", source, "-v", *outputs, "--export=out/export", "--history=out/h.db")
    job.xputriage("skiplist", source)
    job.xputriage("repro", source)
    job.xputriage("history", "out/h.db")
    job.xputriage("explain", "-", stdin=(job.folder / "r.log").read_text(encoding="utf-8"))
    job.check_files()
    assert counts(job.report()) == (FAILED, PASSED)


def test_no_request_holds_one(job):
    job.run_tests("-o", "junit_logging=all")
    with serving(Storage()) as storage, serving(GitHub(storage)) as github:
        env = {"GITHUB_API_URL": github.api, "GITHUB_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
        job.xputriage("github", "comment", "r.xml", "--repo", REPOSITORY, "--pr", 7, env=env)
        job.xputriage("github", "issue", "r.xml", "--repo", REPOSITORY, "--create", env=env)
    assert github.comments
    assert github.issues
    job.check(repr(github.requests), "requests")


def test_new_secrets_make_no_new_cause(tmp_path):
    nights = [Job(tmp_path / str(seed), seed) for seed in range(2)]
    for night in nights:
        # Which of two secrets sorts first is chance.
        night.run_tests("-k", "not in_id")
        night.xputriage("triage", "r.xml", "-o", REPORTS[0])
    first, second = ({group["id"] for group in night.report()["groups"]} for night in nights)
    assert first == second
    size = str(nights[0].report()["totals"]["total"])
    baseline = nights[0].folder / REPORTS[0]
    nights[1].xputriage("triage", "r.xml", "--gate", "--baseline", baseline, "--expect-tests", size)


def test_a_report_saved_without_masking_is_masked_when_read(job):
    # This job knows no variable, and these have no shape.
    hub, other = job.values[:2]
    cases = {f"test_a[{hub}]": f"OSError: {hub}", f"test_a[{other}]": None}
    write(job.folder / "r.xml", junit(cases))
    write(job.folder / "old.json", json.dumps(triage_json("r.xml", cwd=job.folder)))
    env = {"OTHER_SECRET": other}
    job.xputriage("triage", "old.json", "-v", "-o", REPORTS[0], "-o", REPORTS[1], env=env)
    job.xputriage("triage", "r.xml", "--gate", "--baseline", "old.json", env=env)
    job.check_files()
    assert counts(job.report()) == (1, 1)
    assert not job.report()["problems"]


def test_the_command_for_a_masked_id_runs_its_test(job):
    job.run_tests("-k", "in_id")
    job.xputriage("triage", "r.xml", "-o", REPORTS[0])
    (group,) = job.report()["groups"]
    arguments = shlex.split(group["failures"][0]["reproduce"])[3:]
    assert "1 failed" in run_pytest(job.folder, *arguments, env=job.environment).stdout


def test_our_own_errors_hold_none(job):
    job.xputriage("triage", f"https://me:{job.values[6]}@a.invalid/r.xml", status=2)
    job.xputriage("triage", "r.xml", "--format", job.values[0], status=2)


def test_a_rerun_holds_none(job):
    job.run_tests("-k", "message")
    # This time the process dies, so its own output is all that there is to show.
    write(
        job.folder / "test_a.py", SUITE + "def test_message():\n    print(HUB)\n    os._exit(3)\n"
    )
    options = ["--rerun=1", "--on=cpu", "--root=.", "-o", REPORTS[0]]
    write(job.folder / "pytest.ini", "[pytest]\naddopts = -s\n")
    job.xputriage("recheck", "r.xml", *options)
    assert "***" in job.report()["rechecks"][0]["stderr"]
    job.check_files()


def test_a_list_that_holds_one_still_excuses_and_shows_none(job):
    hub = job.values[0]
    write(job.folder / "r.xml", junit({f"test_a[{hub}]": "OSError: no", "test_b": None}))
    cases = f"Cases:\nr,tests.test_a,test_a[{hub}]\nr,tests.test_a,test_gone[{hub}]\n"
    write(job.folder / "known.txt", cases)
    job.xputriage("triage", "r.xml", "--known=known.txt", "--gate", "-o", REPORTS[0])
    job.check_files()


# Append to tests/end_to_end/test_secrets.py, and import sys there.


def test_the_folder_of_a_run_holds_none(job):
    dying = "def test_dies():\n    os.write(2, HUB.encode())\n    os.abort()\n"
    write(job.folder / "test_a.py", SUITE + dying)
    command = [sys.executable, "-m", "pytest", *job.arguments]
    xputriage("run", "--out", "out/run", "--", *command, cwd=job.folder, env=job.environment)
    job.xputriage("triage", "out/run", "-o", REPORTS[0])
    job.check_files()
    assert job.report()["totals"]["total"] == FAILED + PASSED + 1
