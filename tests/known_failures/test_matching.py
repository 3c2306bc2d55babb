"""Which tests of a run an entry names."""

import pytest

from tests.builders import MEMORY, judge, listed, run, suite
from xputriage.known_failures.matching import match_entries

OPS = "third_party/torch-xpu-ops/test/xpu/test_ops_xpu.py"
EXTENDED = "third_party/torch-xpu-ops/test/xpu/extended/test_ops_xpu.py"
ADD = f"{OPS}::TestCommonXPU::test_add_xpu"
CLASS = "third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestCommonXPU"


def named(text, tests, file="known.txt", **fields):
    known = listed(text, file)
    assert known.entries
    assert known.warnings == ()
    report = run(suite(dict.fromkeys(tests, MEMORY), "op_ut", **fields))
    return sorted(
        {str(hit.id) for match in match_entries(known.entries, report) for hit in match.hits}
    )


@pytest.mark.parametrize(
    "line",
    [
        f"op_ut,{CLASS},test_add_xpu",
        "op_ut,test_ops_xpu.TestCommonXPU,test_add_xpu",
        "op_ut,test_ops_xpu.py::TestCommonXPU,test_add_xpu",
        "op_ut,TestCommonXPU,test_add_xpu",
        "op_ut,test_ops_xpu,test_add_xpu",
        "op_ut,,test_add_xpu",
        "test_ops_xpu.py::TestCommonXPU::test_add_xpu || op_ut",
        "- test_ops_xpu.py::TestCommonXPU::test_add_xpu",
        f"FAILED {ADD} - RuntimeError: boom",
        ADD,
        ADD.replace("/", "\\"),
        "C:\\work\\pytorch\\" + ADD.replace("/", "\\"),
        f"/home/ci/pytorch/{ADD}",
        "test_add_xpu",
    ],
)
def test_spellings_of_one_test(line):
    others = [f"{ADD}_float32", f"{OPS}::TestCommonXPU::test_sub_xpu"]
    assert named(line, [ADD, *others], project="torch-xpu-ops") == [ADD]


@pytest.mark.parametrize(
    "line",
    [
        f"op_extended,{CLASS},test_add_xpu",
        f"op_ut,{CLASS},test_add",
        f"op_ut,{CLASS},TEST_ADD_XPU",
        "op_ut,CommonXPU,test_add_xpu",
        "op_ut,test_nn_xpu.TestCommonXPU,test_add_xpu",
        f"{EXTENDED}::TestCommonXPU::test_add_xpu",
        f"vendor/{ADD}",
    ],
)
def test_near_misses(line):
    assert named(line, [ADD], project="torch-xpu-ops") == []


def test_a_short_name_that_fits_two_classes_excuses_neither():
    tests = dict.fromkeys([ADD, f"{EXTENDED}::TestCommonXPU::test_add_xpu"], MEMORY)
    report = judge(run(suite(tests, "op_ut")), "op_ut,test_ops_xpu.TestCommonXPU,test_add_xpu")
    assert report.statuses == {"new": 2}
    assert [warning.kind for warning in report.warnings] == ["ignored-entry"]


def test_a_whole_path_means_that_file_alone():
    tests = ["test_a.py::test_other", "sub/test_a.py::test_a"]
    assert named("test_a.py::test_a", tests) == []


def test_a_path_may_start_above_the_ids_of_an_unknown_project():
    test = "language/test_core.py::test_a"
    assert named(f"python/test/unit/{test}", [test, "test_core.py::test_a"]) == [test]


def test_a_module_that_failed_to_import():
    line = "op_ut,,third_party.torch-xpu-ops.test.xpu.test_ops_xpu"
    assert named(line, [OPS]) == [OPS]
    assert named(line, [ADD]) == []
    assert named(OPS, [OPS, ADD]) == [OPS]


@pytest.mark.parametrize("line", [".py.py", "../.py", "/.py::test_add_xpu", "op_ut,.,test_add_xpu"])
def test_a_path_with_no_name_in_it_is_no_wildcard(line):
    assert named(line, [OPS, ADD]) == []


def test_a_case_line_has_its_spaces_folded_and_needs_its_parameters():
    tests = ["a.py::test_a[x  y]", "a.py::test_a[x y]", "a.py::test_b[1]"]
    assert named("op_ut,a,test_a[x y]\nop_ut,a,test_b", tests) == tests[:2]


CASES = ["a.py::test_a[1-x]", "a.py::test_a[1-xy]", "a.py::test_a[21-x]", "a.py::test_ab[1-x]"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a.py::test_a", CASES[:3]),
        ("test_a[1-x]", CASES[:1]),
        ('a.py::test_a[r"1-x"]@regexp', CASES[:2]),
        ('a.py::test_a[r".*1-x$"]@regexp', [CASES[0], CASES[2]]),
        ('test_a[r"(?!1)"]@regexp', CASES[2:3]),
        (r'test_a[r"\d{,1}-x$"]@regexp', CASES[:1]),
        ("--deselect=a.py::test_a[1", CASES[:2]),
        ("--deselect=a.py::test_a", CASES),
        ("- tests: 'test_a[1-*]'", CASES[:2]),
        ("- tests: 'test_*b'", CASES[3:]),
        ("- tests: 'a.py::*'", CASES),
        ("- tests: '*[*1-x]'", [CASES[0], CASES[2], CASES[3]]),
        ("- tests: 'est_a*'", []),
        ("- tests: 'test_a*_a'", []),
    ],
)
def test_patterns(line, expected):
    assert named(line, CASES) == sorted(expected)


def test_a_skip_list_is_for_the_suite_that_its_file_is_named_after():
    report = run(*(suite({"test_a": MEMORY}, name) for name in ("language", "debug")))
    judged = judge(report, listed("test_a", "language.txt"))
    assert {f.suite: f.status for f in judged.failures()} == {"language": "known", "debug": "new"}
    assert judge(report, listed("test_a", "known.txt")).verdict == "pass"


def test_a_skip_dictionary_holds_substrings_for_one_file():
    text = 'TOP = "../xpu"\nskip_dict = {f"{TOP}/test_ops_xpu.py": ("ADD_x",), "b.py": None}'
    tests = [ADD, f"{ADD}_int8", f"{OPS}::TestCommonXPU::test_sub", f"{EXTENDED}::T::test_add_xpu"]
    assert named(text, tests, "skip.py") == tests[:2]
    whole = 'skip_dict = {"test_ops_xpu.py": ["test_ops_xpu.py::"]}'
    assert named(whole, tests, "skip.py") == tests[:3]


@pytest.mark.slow
def test_a_regex_that_would_hang_is_refused_and_the_others_still_match(monkeypatch):
    monkeypatch.setattr("xputriage.known_failures.patterns._FIRST_TIMEOUT_SECONDS", 2)
    report = run({f"test_a[{'a' * 60}-b]": MEMORY, "test_a[z]": MEMORY})
    judged = judge(report, 'test_a[r"(?!z)(\\w+)+$"]@regexp\ntest_a[r"(?!a)."]@regexp\n')
    assert [f.test.parameters for f in judged.failures() if f.status == "known"] == ["z"]
    assert [(w.kind, w.source) for w in judged.warnings] == [("ignored-entry", "known.txt:1")]
