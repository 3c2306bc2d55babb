"""`github issue --disable`."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.github.server import DROP, REPOSITORY, Answer
from tests.recheck.conftest import cpu_torch  # noqa: F401
from tests.support import junit, write

UPSTREAM = "test.test_ops.TestOpsXPU"
TITLE = "DISABLED test_add (__main__.TestOpsXPU)"
BOOM = "ValueError: bad\nplatforms: linux\n  Platforms: rocm"
SUITE = """
from torch.testing._internal import common_utils
from torch.testing._internal.common_device_type import dtypes, instantiate_device_type_tests
import os, torch

common_utils.TEST_XPU = "AS_XPU" in os.environ

class TestOps(common_utils.TestCase):
    @dtypes(torch.float32, torch.int8)
    def test_add(self, device, dtype):
        self.assertEqual(dtype, torch.int8)

instantiate_device_type_tests(TestOps, globals())
"""


def read_platforms(body):
    """PyTorch's bot joins the lists of all lines that start so, in any letter case."""
    lines = (line.strip().lower() for line in body.splitlines())
    return [p.strip() for x in lines if x.startswith("platforms:") for p in x[10:].split(",")]


@pytest.fixture
def disable(run):
    def invoke(cases, *args, classname=UPSTREAM, name="op_ut.xml", status=0):
        report = write(Path(name), junit(cases, classname))
        return run("issue", report, "--disable", *args, status=status)

    return invoke


@pytest.mark.slow
def test_real_pytorch_skips_the_titles_test_and_only_on_xpu(run, cpu_torch):  # noqa: F811
    write(Path("pytest.ini"), "[pytest]\n")
    write(Path("test/test_ops.py"), SUITE)

    def collect_outcomes(**variables):
        command = [cpu_torch, "-m", "pytest", "-v", "test", "--junitxml=r.xml"]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        return dict(re.findall(r"(?m)::test_add_cpu_(\w+) ([A-Z]+)", done.stdout))

    before = collect_outcomes()
    assert before == {"float32": "FAILED", "int8": "PASSED"}
    options = "--disable", "--device", "B580", "--project", "pytorch"
    title, body = run("issue", "r.xml", *options).stdout.split("\n", 1)
    assert title == "# DISABLED test_add_cpu_float32 (__main__.TestOpsCPU)"
    listed = {title.removeprefix("# DISABLED "): ["url", read_platforms(body)]}
    file = str(write(Path("disabled.json"), json.dumps(listed)).absolute())
    assert collect_outcomes(DISABLED_TESTS_FILE=file, AS_XPU="1") == before | {"float32": "SKIPPED"}
    assert collect_outcomes(DISABLED_TESTS_FILE=file) == before


def test_a_draft_names_xpu_alone_and_files_nothing(github, disable):
    done = disable({"test_add": BOOM, "test_ok": None}, "--repo", REPOSITORY)
    assert done.stdout.startswith(f"# {TITLE}\n\nPlatforms: xpu\n")
    assert read_platforms(done.stdout) == ["xpu"]
    assert not github.requests


@pytest.mark.parametrize(
    ("classname", "name", "device", "why"),
    [
        ("third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestOpsXPU", "test_a", "B580", "Ported"),
        ("test.xpu.test_ops_xpu.TestOpsXPU", "test_a", "B580", "Ported"),
        ("test.test_ops", "test_a", "B580", "method of a class"),
        (UPSTREAM, "test_a[1 2]", "B580", "method of a class"),
        (UPSTREAM, "test_a", "H100", "Intel GPU"),
    ],
)
def test_what_no_title_should_name_is_left_out(disable, classname, name, device, why):
    done = disable({name: BOOM}, "--device", device, classname=classname)
    assert not done.stdout
    assert why in done.stderr


def test_pytorchs_own_xpu_file_is_upstream(disable):
    assert "DISABLED" in disable({"test_a": BOOM}, classname="test.test_xpu.TestXpu").stdout


def test_filing_needs_the_repository_named_and_happens_once(github, disable, monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", REPOSITORY)
    assert "mutes" in disable({"test_add": BOOM}, "--create", status=2).output
    github.fail("POST", "issues", DROP, carried_out=True)
    for outcome in ("Filed: ", "Already disabled: "):
        assert disable({"test_add": BOOM}, "--create", "--repo", REPOSITORY).stdout.startswith(
            outcome
        )
    assert [issue["title"] for issue in github.issues] == [TITLE]


@pytest.mark.parametrize(
    ("repository", "is_filed"),
    [
        ({"permissions": {"push": True}}, True),
        ({"permissions": {"push": False}}, False),
        ({}, False),
    ],
)
def test_nothing_is_filed_that_pytorchs_bot_would_close(github, disable, repository, is_filed):
    github.fail("GET", r"pytorch/pytorch\?", Answer(200, repository))
    github.fail("GET", "pytorch/pytorch/issues", Answer(200, []))
    github.fail("POST", "pytorch/pytorch/issues", Answer(201, {"html_url": "url"}))
    options = "--create", "--repo", "pytorch/pytorch"
    disable({"test_add": BOOM}, *options, status=0 if is_filed else 2)
    assert bool(github.seen("POST")) == is_filed


@pytest.mark.parametrize(
    ("title", "body"),
    [
        (TITLE, "Platforms: rocm"),
        ("DISABLED MULTIPLE tests", "```\ntest_add (__main__.TestOpsXPU): rocm\n```"),
    ],
)
def test_an_issue_for_other_platforms_is_pointed_at(github, disable, title, body):
    github.add_issue(body, title=title)
    assert "add xpu to" in disable({"test_add": BOOM}, "--create", "--repo", REPOSITORY).stdout
    assert len(github.issues) == 1


def test_a_title_that_would_skip_a_passing_test_is_not_filed(github, disable):
    cases = {"test_add": BOOM, "test_add_xpu_int8": None, "test_addmm": None}
    assert "also skips 1 passing test" in disable(cases).stdout
    assert "Not filed" in disable(cases, "--create", "--repo", REPOSITORY).stdout
    assert not github.issues
