"""Which failure follows a lost device, and what becomes of a test's several errors."""

import pytest

import xputriage
from tests.support import FIXTURES, junit, run_pytest, write

LOST = "RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"


def triage(tmp_path, cases):
    return xputriage.triage(write(tmp_path / "run.xml", junit(cases)))


def find_leaders(report):
    """Map the name of each test that follows a lost device to that of the test that lost it."""
    return {
        failure.test.name: failure.follows.rpartition("::")[2]
        for failure in report.failures()
        if failure.follows
    }


@pytest.mark.parametrize("names", [["faults.xml"], ["faults.log"], ["faults.xml", "faults.log"]])
def test_twelve_failures_follow_the_wild_store(names):
    report = xputriage.triage(*(FIXTURES / "h100" / name for name in names), shell="posix")
    assert list(find_leaders(report).values()) == ["test_wild_store"] * 12
    assert report.groups[0].reproduce == "python -m pytest suite/test_faults.py::test_wild_store"
    assert report.statuses["new"] == 15


def test_xml_shows_a_process_only_where_nothing_passes_afterwards(tmp_path):
    cases = {"a": None, "b": LOST, "c": "skip", "d": "KeyError: 1", "e": LOST}
    assert find_leaders(triage(tmp_path, cases)) == {"e": "b"}
    assert find_leaders(triage(tmp_path, cases | {"f": None})) == {}
    assert find_leaders(triage(tmp_path, {"a": LOST, "b": None, "c": LOST})) == {}


def test_xml_of_a_parallel_run_claims_no_order(tmp_path):
    text = junit({"a": LOST, "b": LOST}).replace("<testcase ", '<testcase time="5" ')
    path = write(tmp_path / "run.xml", text.replace('"pytest"', '"pytest" time="6"'))
    assert find_leaders(xputriage.triage(path)) == {}


@pytest.mark.slow
def test_each_worker_has_its_own_suspect(tmp_path):
    tests = "".join(f"def test_{n}(): raise RuntimeError({LOST!r})\n" for n in range(3))
    for name in "ab":
        write(tmp_path / f"test_{name}.py", tests.replace("test_", f"test_{name}"))
    done = run_pytest(tmp_path, "-v", "-n2", "--dist=loadfile", "--junitxml=out/run.xml")
    write(tmp_path / "out/console.log", done.stdout)
    assert find_leaders(xputriage.triage(tmp_path / "out")) == {
        f"test_{name}{n}": f"test_{name}0" for name in "ab" for n in (1, 2)
    }


def test_a_new_subtest_error_under_the_same_rule_is_not_excused(tmp_path):
    def write_run(folder, *modules):
        errors = (f"ModuleNotFoundError: No module named '{name}'" for name in modules)
        results = "".join(f'<failure message="{error}"/>' for error in errors)
        text = f'<testsuite><testcase classname="a" name="test_x">{results}</testcase></testsuite>'
        return write(tmp_path / folder / "run.xml", text)

    before = write_run("before", "one")
    assert xputriage.triage(write_run("same", "one", "one"), baseline=before).verdict == "pass"
    assert xputriage.triage(write_run("more", "one", "two"), baseline=before).verdict == "fail"


def test_a_further_error_is_classified_like_the_first(tmp_path):
    results = f'<failure message="KeyError: 1"/><error message="{LOST}"/>'
    text = f'<testsuite><testcase classname="a" name="test_x">{results}</testcase></testsuite>'
    [failure] = xputriage.triage(write(tmp_path / "run.xml", text)).failures()
    [further] = failure.further_errors
    [alone] = triage(tmp_path, {"test_x": LOST}).groups
    assert failure.rule is None
    assert (further.rule, further.category) == (alone.rule, alone.category)
