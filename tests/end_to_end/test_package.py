"""The package, the demo and the synthetic nightly as wholes."""

import json
import subprocess
import sys
import zipfile

import pytest

import xputriage
from tests.support import FIXTURES, REPO, triage_json

pytestmark = pytest.mark.slow


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def causes(report):
    return {failure.id: group.id for group in report.groups for failure in group.failures}


def test_the_replay_is_what_its_suite_writes(tmp_path):
    python(FIXTURES / "replay/record.py", tmp_path)
    assert causes(xputriage.triage(tmp_path)) == causes(xputriage.triage(FIXTURES / "replay/run"))


def test_the_replay_fails_where_the_a770_did():
    def categories(path):
        return {f.id: g.category for g in xputriage.triage(path).groups for f in g.failures}

    assert categories(FIXTURES / "replay/run/language.xml") == categories(FIXTURES / "a770")


def test_each_incident_has_a_cause_advice_and_a_probe():
    groups = [
        group
        for group in xputriage.triage(FIXTURES / "replay/run").groups
        if not group.id.startswith("unknown-")
    ]
    assert all(group.why and group.next and group.reproduce for group in groups)
    assert {(group.probe, group.category) for group in groups} == {
        ("dot", "kernel-build"),
        ("shared-memory", "resource-limit"),
        ("graph-scratch", "unsupported"),
        ("spirv-extension", "kernel-build"),
        ("virtual-memory", "runtime"),
        ("symmetric-memory", "unsupported"),
    }


def test_a_synthetic_nightly_has_the_right_totals(tmp_path):
    options = ["--cases=6000", "--files=12", "--failure-rate=0.1"]
    truth = json.loads(python(REPO / "benchmarks/make_nightly.py", tmp_path, *options))
    report = triage_json(tmp_path)
    assert report["totals"] == truth | {"flaky": 0}
    assert [suite["name"] for suite in report["suites"]] == ["op_ut"]


def test_the_wheel_works_outside_the_checkout(tmp_path):
    python("-m", "hatchling", "build", "--target=wheel", "--directory", tmp_path, cwd=REPO)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        packed = set(wheel.namelist())
    files = {p.relative_to(REPO).as_posix() for p in (REPO / "xputriage").rglob("*.*")}
    assert {name for name in files if not name.endswith((".pyc", ".tmp"))} <= packed
    copies = {path: path.stat().st_mtime_ns for path in tmp_path.glob("xputriage/_parsed/*")}
    code = "import sys, xputriage as x; print(x.__file__, x.triage(sys.argv[1]).groups[0].category)"
    printed = python("-c", code, FIXTURES / "a770", cwd=tmp_path)
    assert printed == f"{tmp_path / 'xputriage/__init__.py'} kernel-build\n"
    # The wheel's parsed copies were all that it needed.
    assert copies == {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/_parsed/*")}


def test_triage_loads_no_heavy_library():
    code = (
        "import sys, xputriage.cli.triage, xputriage as x;"
        "x.render(x.triage(sys.argv[1]), 'terminal'); print(*sys.modules)"
    )
    loaded = set(python("-c", code, FIXTURES / "a770").split())
    assert not loaded & {
        "requests",
        "junitparser",
        "sqlite3",
        "psycopg",
        "rich",
        "torch",
        "tarfile",
    }
