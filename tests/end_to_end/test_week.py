"""A week of nights on three platforms. Real pytest runs them; faults and cards are staged."""

import json
import re

import pytest

from tests.github.server import REPOSITORY, TOKEN, GitHub, Storage, serving
from tests.support import run_pytest, write, xputriage
from xputriage import save, triage

pytestmark = pytest.mark.slow

PLATFORMS = {"b580": ("B580", "linux"), "max": ("Max 1550", "linux"), "lnl": ("LNL", "windows")}
NIGHTS = range(1, 8)
SUITE = """
import os
import pytest

NIGHT, CARD, DEVICE = int(os.environ["NIGHT"]), os.environ["CARD"], os.environ["DEVICE"]
on_device = pytest.mark.parametrize("device", [DEVICE])

@on_device
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_tanh(device, dtype):
    if CARD == "b580" and NIGHT >= 4:
        raise AssertionError(
            "Tensor-likes are not close!\\nMismatched elements: 9 / 10 (90.0%)\\n"
            "Greatest absolute difference: nan at index (0,) (up to 1e-05 allowed)"
        )

@on_device
def test_dot(device):
    if CARD == "max" and NIGHT >= 5:
        raise RuntimeError("Triton Error [ZE]: 0x78000011")

@on_device
def test_export(device):
    if NIGHT >= 6:
        raise TypeError("export() got an unexpected keyword argument 'strict'")

@on_device
def test_race(device):
    if CARD == "lnl" and NIGHT in (1, 4):
        raise TimeoutError("the kernel timed out")

@on_device
def test_erf(device):
    if NIGHT <= 3:
        raise RuntimeError("\\"erf\\" not implemented for 'BFloat16'")

def _sort(device):
    if device == "xpu":
        raise NotImplementedError("The operator 'aten::msort' is not currently implemented")

globals()["test_sort" if NIGHT < 3 else "test_stable_sort"] = on_device(_sort)
"""
SKIPS = """\
# BFloat16 is missing
test_ops.py::test_erf[xpu]
# Sometimes hangs
test_ops.py::test_race[xpu]
# No kernel
test_ops.py::test_sort[xpu]
"""


def commit_of(night):
    return f"{night}" * 7


def run_tests(root, night, card, device="xpu"):
    xml = root / "raw" / f"{night}-{card}" / "unit.xml"
    told = {
        "NIGHT": str(night),
        "CARD": card,
        "DEVICE": device,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    run_pytest(root / "project", f"--junitxml={xml}", env=told)
    dated = re.sub(r'timestamp="[^"]*"', f'timestamp="2026-03-0{night}T01:00:00"', xml.read_text())
    return write(xml, dated)


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Each runner saves a report, and one job records the night and files what is new."""
    root = tmp_path_factory.mktemp("week")
    write(root / "project/test_ops.py", SUITE)
    write(root / "skips.txt", SKIPS)
    with serving(Storage()) as storage, serving(GitHub(storage)) as github:
        env = {"GITHUB_API_URL": github.api, "GITHUB_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}

        def cli(*args):
            done = xputriage(*args, cwd=root, env=env)
            assert done.returncode == 0, done.stderr
            return done.stdout

        for night in NIGHTS:
            for card, (device, system) in PLATFORMS.items():
                driver = "1146" if card == "max" and night >= 5 else "1099"
                stated = {"os": system, "driver": driver}
                xml = run_tests(root, night, card)
                report = triage(xml, device=device, versions=stated, commit=commit_of(night))
                save(report, root / f"night{night}" / f"{card}.json")
            if night < NIGHTS[-1]:
                triage(root / f"night{night}", history=root / "history.db")
            if night == 4:
                filing = ["--group=accuracy", "--repo", REPOSITORY, "--create", "--label=skipped"]
                cli("github", "issue", "night4", *filing)
        cuda = run_tests(root, 7, "h100", "cuda")
        save(triage(cuda, device="H100", commit=commit_of(7)), root / "cuda.json")
        lists = ["--known=skips.txt", f"--known-issues={REPOSITORY}:skipped"]
        others = ["--history=history.db", "--reference=cuda.json"]
        write(root / "last.txt", cli("triage", "night7", *lists, *others, "-v", "-o", "last.json"))
        pruning = ["--prune=skips.txt", "--history=history.db", "--write"]
        write(root / "pruned.txt", cli("skiplist", "night7", *pruning))
    return root


@pytest.fixture(scope="module")
def last(week):
    return json.loads((week / "last.json").read_text())


@pytest.fixture(scope="module")
def causes(last):
    """By the name of their test function."""
    return {re.search(r"::test_(\w+)", g["failures"][0]["id"])[1]: g for g in last["groups"]}


def test_what_broke(last, causes):
    assert len(last["groups"]) == len(causes)
    assert {name: group["category"] for name, group in causes.items()} == {
        "tanh": "accuracy",
        "dot": "kernel-build",
        "export": "other",
        "stable_sort": "unsupported",
    }
    assert last["verdict"] == "fail"


def test_since_which_commit(last, causes):
    def since(name):
        past = last["history"]["causes"][causes[name]["id"]]
        changes = [(c["component"], c["before"], c["after"]) for c in past["changes"]]
        return (past["last_good"] or {}).get("commit"), past["first_seen"]["commit"], changes

    assert since("tanh") == (commit_of(3), commit_of(4), [])
    assert since("dot") == (commit_of(4), commit_of(5), [("driver", "1099", "1146")])
    assert since("export") == (commit_of(5), commit_of(6), [])
    # A new name does not make an old cause new.
    assert since("stable_sort") == (None, commit_of(1), [])


def test_where(week, causes):
    failing = {
        name: [platform["device"] for platform in group["platforms"] if platform["failed"]]
        for name, group in causes.items()
    }
    everywhere = ["B580", "LNL", "Max 1550"]
    assert failing == {
        "tanh": ["B580"],
        "dot": ["Max 1550"],
        "export": everywhere,
        "stable_sort": everywhere,
    }
    assert "fails on B580; passes on LNL and on Max 1550" in (week / "last.txt").read_text()


def test_does_cuda_fail_too(causes):
    findings = {name: group["reference"]["finding"] for name, group in causes.items()}
    assert findings == {"tanh": "ours", "dot": "ours", "export": "shared", "stable_sort": "ours"}


def test_is_it_filed(causes):
    filed = {
        name: {
            (failure["status"], failure["issue"].rpartition("/")[2])
            for failure in group["failures"]
        }
        for name, group in causes.items()
    }
    # The list has the renamed test only under its old name, and so does not excuse it.
    assert filed == {name: {("new", "")} for name in causes} | {"tanh": {("known", "1")}}


def test_which_skips_can_go(week):
    assert (week / "skips.txt").read_text() == SKIPS.replace("test_ops.py::test_erf[xpu]\n", "")
    said = (week / "pruned.txt").read_text()
    assert re.search(r"line 4: .*flaky", said), said
    assert re.search(r"line 6: did not run", said), said
