"""From real pytest's report to the files, through the command line."""

import json
from xml.etree import ElementTree

import pytest

from tests.support import junit, run_pytest, triage_json, write, xputriage

pytestmark = pytest.mark.slow

SUITE = """
import pytest

@pytest.fixture
def broken():
    raise OSError("no device")

class TestOps:
    @pytest.mark.parametrize("shape", ["1,2", "a  b", "x::y", "<&>"])
    def test_passes(self, shape): pass
    @pytest.mark.parametrize("size", [1, 2])
    def test_fails(self, size): raise RuntimeError("Triton Error [ZE]: 0x78000011")

def test_errors(broken): pass
def test_skipped(): pytest.skip("not here")
@pytest.mark.xfail
def test_xfailed(): assert False
"""


@pytest.fixture(scope="module")
def report_file(tmp_path_factory):
    root = tmp_path_factory.mktemp("suite")
    write(root / "test" / "test_ops.py", SUITE)
    write(root / "test" / "test_import.py", "import no_such_module")
    run_pytest(root, "--continue-on-collection-errors", "--junitxml=op_extended.xml")
    return root / "op_extended.xml"


def summarize(report):
    failures = {(g["id"], f["id"], f["suite"]) for g in report["groups"] for f in g["failures"]}
    return report["verdict"], report["totals"], failures, len(report["problems"])


def test_the_lists_spell_each_test_as_pytest_did(report_file, tmp_path):
    triage_json(report_file, "--export", tmp_path)
    expected = {"passed": [], "failures": []}
    for case in ElementTree.parse(report_file).iter("testcase"):
        if case.find("skipped") is None:
            line = f"op_extended,{case.get('classname')},{' '.join(case.get('name').split())}"
            expected["failures" if len(case) else "passed"].append(line)
    for kind, lines in expected.items():
        assert len(lines) == 4
        written = (tmp_path / f"{kind}_op_extended.log").read_text().splitlines()
        assert sorted(written) == sorted(lines)
    rate = json.loads((tmp_path / "pass_rate.json").read_text())
    assert (rate["total"], rate["pass_rate_1"], rate["pass_rate_2"]) == (10, 40.0, 44.44)


def test_the_bot_is_given_only_what_nothing_excuses(report_file, tmp_path):
    out, new = tmp_path / "out", tmp_path / "out" / "new_ut_failure_list.csv"
    triage_json(report_file, "--export", out)
    excused, *others = (out / "ut_failure_list.csv").read_text(encoding="utf-8").splitlines()
    known = write(tmp_path / "known.txt", ",".join(excused[2:].split(" | ")[:3]) + "\n")
    triage_json(report_file, "--export", out, "--known", known)
    assert others
    assert sorted(new.read_text(encoding="utf-8").splitlines()) == sorted(others)
    triage_json(report_file, "--export", out, "--baseline", report_file)
    assert not new.exists()


def test_exporting_into_the_input_folder_does_not_change_the_next_triage(report_file, tmp_path):
    write(tmp_path / report_file.name, report_file.read_text(encoding="utf-8"))
    command = (tmp_path, "--export", tmp_path, "-o", tmp_path / "merged.xml")
    first = triage_json(*command)
    assert triage_json(*command) == first


def test_the_merged_file_reads_back_as_the_same_run(report_file, tmp_path):
    first = triage_json(report_file, "--device", "PVC", "-o", tmp_path / "merged.xml")
    again = triage_json(tmp_path / "merged.xml")
    assert summarize(again) == summarize(first)
    assert again["suites"][0]["device"] == "PVC"


def test_missing_results_survive_the_merged_file(tmp_path):
    whole = junit({"test_a": None, "test_b": None})
    cut = write(tmp_path / "cut.xml", whole[: whole.index("test_b")])
    first = triage_json(cut, "-o", tmp_path / "merged.xml")
    assert summarize(triage_json(tmp_path / "merged.xml")) == summarize(first)
    assert xputriage("triage", tmp_path / "merged.xml", "--gate").returncode == 3


def test_copies_of_a_suite_stay_apart_in_the_merged_file(tmp_path):
    write(tmp_path / "in" / "first" / "language.xml", junit({"test_a": "OSError: gone"}))
    write(tmp_path / "in" / "second" / "language.xml", junit({"test_a": None}))
    first = triage_json(tmp_path / "in", "-o", tmp_path / "merged.xml")
    assert summarize(triage_json(tmp_path / "merged.xml")) == summarize(first)


def test_a_list_of_failures_stays_one_in_the_merged_file(tmp_path):
    log = write(tmp_path / "pasted.log", "FAILED test_a.py::test_a - OSError: gone\n")
    triage_json(log, "-o", tmp_path / "merged.xml")
    assert triage_json(tmp_path / "merged.xml")["suites"][0]["failures_only"]
