"""Very large and hostile inputs, each in a child process with 1 GiB of address space."""

import gzip
import json
import subprocess
import sys
import zipfile

import pytest

from tests.support import junit, write

pytestmark = pytest.mark.slow

MB = 1_000_000
LIMITED = """
import runpy
try:
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
except (ImportError, ValueError):
    pass
runpy.run_module("xputriage", run_name="__main__")
"""
LOST = "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST"


def triage_in_limited_memory(path):
    command = [sys.executable, "-c", LIMITED, "triage", path, "--format=json", "--gate"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=path.parent)
    assert "Traceback" not in done.stderr
    return done.returncode, json.loads(done.stdout)


def make_suite(body):
    cases = f'<testcase classname="a" name="test_x">{body}</testcase>'
    return (
        f'<testsuite>{cases}<testcase classname="a" name="test_y"><error/></testcase></testsuite>'
    )


FRAMES = '  File "a.py", line 1, in f\n    f()\n'
HUGE = {
    "traceback": lambda: make_suite(
        f"<failure>Traceback (most recent call last):\n{FRAMES * (20 * MB // 36)}{LOST}</failure>"
    ),
    "message": lambda: make_suite(f'<failure message="{LOST} {"x" * 20 * MB}"/>'),
    "damaged message": lambda: make_suite(f'<failure message="{LOST} \x1b{"&quot; " * 3 * MB}"/>'),
    "log line": lambda: (
        f"FAILED a.py::test_x - {LOST} {'x' * 50 * MB}\nERROR a.py::test_y\n"
        "= 1 failed, 1 error in 1s ="
    ),
    "log noise": lambda: f"{'[(' * 25 * MB}\nFAILED a.py::test_x - {LOST}\nERROR a.py::test_y\n",
}


@pytest.mark.parametrize("kind", HUGE)
def test_huge_texts_lose_no_failure(tmp_path, kind):
    status, report = triage_in_limited_memory(write(tmp_path / "run", HUGE[kind]()))
    assert (status, report["totals"]["total"], report["problems"]) == (1, 2, [])
    assert "device-lost" in [group["category"] for group in report["groups"]]


def get_refusal(path):
    status, report = triage_in_limited_memory(path)
    assert (status, report["verdict"]) == (2, "incomplete")
    return report["problems"][0]["message"]


def test_entity_expansion_is_refused(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    text = f'<!DOCTYPE x [<!ENTITY e0 "x">{entities}]>\n{make_suite("<failure>&e12;</failure>")}'
    assert "entities" in get_refusal(write(tmp_path / "run.xml", text))


@pytest.mark.parametrize("before", ["", "noise before the document\n"])
def test_external_entities_are_never_read(tmp_path, before):
    secret = write(tmp_path / "secret", "the secret's content")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret.as_uri()}">]>\n'
    _, report = triage_in_limited_memory(
        write(tmp_path / "run.xml", before + doctype + make_suite("<error>&e;</error>"))
    )
    assert report["verdict"] != "pass"
    assert "secret's content" not in json.dumps(report)


@pytest.mark.parametrize("tag", ["testsuite", "testcase", "a"])
def test_deep_nesting_is_refused(tmp_path, tag):
    text = f"<testsuites>{f'<{tag}>' * 200_000}{f'</{tag}>' * 200_000}</testsuites>"
    assert "nest more than" in get_refusal(write(tmp_path / "run.xml", text))


def test_deeply_nested_json_is_refused(tmp_path):
    text = '{"schema_version": 1, "groups": ' + "[" * 200_000
    assert "damaged" in get_refusal(write(tmp_path / "run.json", text))


def test_an_archive_that_expands_to_gigabytes_is_refused(tmp_path):
    (tmp_path / "run.xml.gz").write_bytes(gzip.compress(bytes(10 * MB)) * 200)
    assert "expands to more than" in get_refusal(tmp_path / "run.xml.gz")


def test_archives_nested_without_end_are_refused(tmp_path):
    data = b"x"
    for _ in range(20):
        data = gzip.compress(data)
    (tmp_path / "run").write_bytes(data)
    assert "nests archives" in get_refusal(tmp_path / "run")


def test_no_member_is_written_anywhere(tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/run.zip", "w") as archive:
        archive.writestr("../up.xml", junit({"test_x": "ValueError: x"}))
        archive.writestr(f"{tmp_path}/absolute.xml", junit({"test_y": None}))
    assert triage_in_limited_memory(tmp_path / "in/run.zip")[1]["totals"]["total"] == 2
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "run.zip"]
