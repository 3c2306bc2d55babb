"""From the last good run to a search."""

import json

import pytest

from tests.support import junit, triage_json, write, xputriage

pytestmark = pytest.mark.slow

OPS = "third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestCommonXPU"


def record_two_nights(tmp_path, good, bad, classname=OPS, test="test_add_xpu", options=()):
    for name, message, commits in (("good", None, good), ("bad", "ValueError: wrong", bad)):
        path = write(tmp_path / name / "op_ut.xml", junit({test: message}, classname))
        named = (word for commit in commits for word in ("--commit", commit))
        recording = ("--history", tmp_path / "history.db", "--shell", "posix", *named)
        report = triage_json(path, *recording, *options)
    (cause,) = report["history"]["causes"].values()
    return report, cause


def test_each_repository_that_moved_gets_a_link_and_a_search(tmp_path):
    good = ("pytorch=aaa1", "torch-xpu-ops=bbb1", "vllm=ccc", "me/kernels=ddd1")
    bad = ("pytorch=aaa2", "torch-xpu-ops=bbb2", "vllm=ccc", "me/kernels=ddd2")
    report, cause = record_two_nights(tmp_path, good, bad)
    assert [entry["compare"] for entry in cause["ranges"]] == [
        "https://github.com/me/kernels/compare/ddd1...ddd2",
        "https://github.com/pytorch/pytorch/compare/aaa1...aaa2",
        "https://github.com/intel/torch-xpu-ops/compare/bbb1...bbb2",
    ]
    assert cause["workflow_inputs"] == {
        "search_commits": "pytorch=aaa1/aaa2,xpu-ops=bbb1/bbb2",
        "search_check": "ut_xpu",
        "search_case": "PYTORCH_TEST_WITH_SLOW=1 pytest "
        "test_ops_xpu.py::TestCommonXPU::test_add_xpu",
    }
    saved = write(tmp_path / "saved.json", json.dumps(report))
    for name in ("terminal", "markdown", "html"):
        text = xputriage("triage", saved, "--format", name, "-v").stdout
        for part in ("compare/aaa1...aaa2", "--good bbb1 --bad bbb2", "search_check=ut_xpu"):
            assert part in text, name


@pytest.mark.parametrize(
    ("classname", "link"),
    [
        (OPS, ""),
        (
            "python.test.unit.language.test_core",
            "https://github.com/intel/intel-xpu-backend-for-triton/compare/aaa1...aaa2",
        ),
    ],
)
def test_an_unnamed_commit_is_linked_only_where_its_repository_is_known(tmp_path, classname, link):
    _, cause = record_two_nights(tmp_path, ["aaa1"], ["aaa2"], classname)
    (only,) = cause["ranges"]
    assert (only["compare"], cause["workflow_inputs"]) == (link, {})
    assert only["bisect"].endswith("--good aaa1 --bad aaa2")


def test_odd_text_reaches_no_link_and_no_workflow(tmp_path):
    good, bad = ("pytorch=aaa1", "vllm=a b"), ("pytorch=aaa2", "vllm=c d")
    _, cause = record_two_nights(tmp_path, good, bad, test="test_add[$(date)]")
    assert ([entry["repository"] for entry in cause["ranges"]], cause["workflow_command"]) == (
        ["pytorch"],
        "",
    )
