"""`xputriage skiplist`."""

import pytest

from tests.support import FIXTURES, junit, triage_json, write, xputriage

pytestmark = pytest.mark.slow

BOOM = "ValueError: né"
TESTS = {"test_a[1]": BOOM, "test_a[2]": BOOM, "test_a[3]": None, "test_b": "KeyError: 'x'"}


@pytest.fixture
def skiplist(tmp_path):
    write(tmp_path / "unit.xml", junit(TESTS))
    return lambda *args, **kwargs: xputriage("skiplist", "unit.xml", *args, cwd=tmp_path, **kwargs)


def entries(done):
    assert done.returncode == 0, done.stderr
    return [line for line in done.stdout.splitlines() if line and not line.startswith("#")]


def test_the_list_is_utf8_on_any_console(skiplist):
    done = skiplist("--style", "triton", env={"PYTHONIOENCODING": "ascii"})
    assert entries(done) == ['tests/test_a.py::test_a[r"(1|2)$"]@regexp', "tests/test_a.py::test_b"]
    assert "né" in done.stdout


def test_settings_leave_out_what_is_listed_but_not_what_the_baseline_shares(skiplist, tmp_path):
    write(tmp_path / "known.txt", "test_a\n")
    write(tmp_path / "xputriage.yaml", "known: known.txt\nbaseline: unit.xml\nhistory: runs.db\n")
    done = skiplist("--style", "triton")
    assert entries(done) == ["tests/test_a.py::test_b"]
    assert "left out 2 failures" in done.stderr
    assert not (tmp_path / "runs.db").exists()


@pytest.mark.parametrize("known", ["lists", "lists/unit.txt"])
def test_a_list_that_is_read_is_not_overwritten(skiplist, tmp_path, known):
    path = write(tmp_path / "lists" / "unit.txt", "test_a\n")
    done = skiplist("--known", known, "-o", "lists/unit.txt")
    assert (done.returncode, path.read_text()) == (2, "test_a\n")
    assert "would be written over" in done.stderr


def test_dictionary_keys_are_those_of_torch_xpu_ops(tmp_path):
    classname = "third_party.torch-xpu-ops.test.xpu.nn.test_init_xpu.TestInit"
    report = write(tmp_path / "op_ut_with_all.nn.test_init_xpu.xml", junit(TESTS, classname))
    assert '    "nn/test_init_xpu.py": (' in entries(
        xputriage("skiplist", report, "--style", "dict")
    )
    assert f"op_ut,{classname},test_b" in entries(xputriage("skiplist", report))


@pytest.mark.parametrize("version", ["7.3", "9.2"])
def test_a_cases_block_excuses_the_whole_run_that_it_came_from(tmp_path, version):
    reports, path = FIXTURES / "pytest" / version / "xpu_ops", tmp_path / "cases.md"
    xputriage("skiplist", reports, "-o", path)
    document = triage_json(reports, "--known", path)
    assert {f["status"] for group in document["groups"] for f in group["failures"]} == {"known"}
    assert document["comparison"]["stale_entries"] == []


def test_check_reports_and_edits_nothing(skiplist, tmp_path):
    text = "tests/test_a.py::test_a\ntests/test_a.py::test_gone\n"
    path = write(tmp_path / "unit.txt", text)
    done = skiplist("--check", "unit.txt")
    assert entries(done) == [
        "unit.txt:1: too wide: 1 of its tests passed and 2 failed; "
        "one that passed is tests/test_a.py::test_a[3]",
        "    tests/test_a.py::test_a",
        "unit.txt:2: dead: it matches no test of this run",
        "    tests/test_a.py::test_gone",
        "2 entries, 2 findings.",
    ]
    assert skiplist("--check", "unit.txt", "--gate").returncode == 1
    assert path.read_text() == text


def test_a_run_cut_short_is_named_and_passes_no_check(skiplist, tmp_path):
    write(tmp_path / "unit.txt", "test_a[1]\ntest_b\n")
    assert skiplist("--check", "unit.txt", "--gate").returncode == 0
    write(tmp_path / "unit.xml", junit(TESTS).partition('name="test_b"')[0])
    done = skiplist("--check", "unit.txt", "--gate")
    assert done.returncode == 3
    assert "Warning: unit.xml" in done.stderr


def test_no_usable_input_writes_nothing(skiplist, tmp_path):
    write(tmp_path / "unit.xml", "")
    assert skiplist("-o", "list.txt").returncode == 2
    assert not (tmp_path / "list.txt").exists()


@pytest.mark.parametrize("flags", [["--gate"], ["--check", "unit.txt", "-o", "unit.txt"]])
def test_options_that_do_not_go_together(skiplist, flags):
    done = skiplist(*flags)
    assert done.returncode == 2
    assert "--check" in done.stderr


def test_one_group_can_be_chosen(skiplist, tmp_path):
    smallest = triage_json(tmp_path / "unit.xml")["groups"][-1]["id"]
    assert entries(skiplist("--style", "triton", "--group", smallest)) == [
        "tests/test_a.py::test_b"
    ]


@pytest.mark.parametrize("option", ["--shell", "--set-version"])
def test_options_that_would_do_nothing_are_not_offered(skiplist, option):
    assert option not in skiplist("--help").stdout


@pytest.mark.parametrize("name", ["a", "check_sum[1, 2]"])
@pytest.mark.parametrize("header", ["Cases:\n", ""])
def test_its_own_line_is_read_back_whatever_the_test_is_called(tmp_path, name, header):
    report = write(tmp_path / "r.xml", junit({name: BOOM, "test_ok": None}, "t"))
    line = entries(xputriage("skiplist", report, "--style", "cases"))[-1]
    assert line == f"r,t,{name}"
    known = write(tmp_path / "known.txt", header + line)
    assert triage_json(report, "--known", known)["verdict"] == "pass"


@pytest.mark.parametrize("style", ["triton", "cases", "dict", "deselect"])
def test_a_failure_with_no_name_is_left_out(tmp_path, style):
    report = write(tmp_path / "r.xml", junit({"test_a": BOOM, "": BOOM}, ""))
    done = xputriage("skiplist", report, "--style", style)
    assert "(unnamed)" not in done.stdout
    assert "the input does not name the test" in done.stderr
