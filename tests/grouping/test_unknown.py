"""Errors that no rule knows are grouped by their words, under ids that never change."""

import json

import pytest

import xputriage
from tests.support import FIXTURES, junit, run_pytest, write
from xputriage.messages.normalising import normalise_line


def triage(tmp_path, cases, **options):
    return xputriage.triage(write(tmp_path / "run.xml", junit(cases)), **options)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("size 12 at 0x7f3a", "size -3.5e-7 at 0xDEAD"),
        ("no /tmp/a1/k.so", "no C:\\Users\\ci\\k.so"),
        ("shape [1, 2, 3] of buf12", "shape [40] of buf3"),
        ("in cache/ab/kernel.py", "in cache/cd/other.py"),
        ("key 3f786850e387550fdab836ed", "key 89e6c98d92887913cadf06b2"),
    ],
)
def test_masking_hides_what_varies(one, other):
    assert normalise_line(one) == normalise_line(other)


@pytest.mark.parametrize(
    ("one", "other"), [("float16", "float32"), ("KeyError: 'a'", "KeyError: 'b'"), ("a/b", "a/c")]
)
def test_masking_keeps_what_matters(one, other):
    assert normalise_line(one) != normalise_line(other)


def test_unknown_failures_group_by_their_masked_message(tmp_path):
    report = triage(tmp_path, {"a": "KeyError: 1", "b": "KeyError: 22", "c": "TypeError: 1"})
    assert [(g.title, g.rule, len(g.failures)) for g in report.groups] == [
        ("KeyError: N", None, 2),
        ("TypeError: 1", None, 1),
    ]


def test_a_bare_assertion_with_no_place_groups_by_its_test(tmp_path):
    bare = dict.fromkeys(["test_a[1]", "test_a[2]", "test_b"], "AssertionError")
    assert [len(group.failures) for group in triage(tmp_path, bare).groups] == [2, 1]


def test_group_ids_are_the_same_in_every_release(tmp_path):
    # Histories and known-failure lists store them.
    assert triage(tmp_path, {"test_a": "KeyError: 7"}).groups[0].id == "unknown-a42c9b8de8"
    assert [g.id for g in xputriage.triage(FIXTURES / "a770/test_dot.log").groups] == [
        "kernel-missing-after-build",
        "triton-shared-memory-2e1535e6",
        "unknown-f43995b0e6",
    ]


def test_values_never_split_an_unknown_error_and_its_old_ids_keep_matching(tmp_path):
    values = ("tensor([[1.5, nan]], dtype=torch.float16)", "tensor(3)", "[1, -2]", "True")
    results = {f"test_{n}": f"ValueError: cannot use {value}" for n, value in enumerate(values)}
    (group,) = triage(tmp_path, results).groups
    released_ids = [failure.ids[0] for failure in group.failures]
    assert len(set(released_ids)) == 4
    known = write(tmp_path / "k.yaml", json.dumps([{"tests": "*", "cause": released_ids[0]}]))
    assert triage(tmp_path, results, known=known).statuses == {"known": 1, "new": 3}


@pytest.mark.slow
def test_a_test_with_no_arguments_has_one_id_in_xml_and_log_and_keeps_its_old_one(tmp_path):
    write(tmp_path / "test_a.py", "def test_a():\n    assert False\n")
    log = write(tmp_path / "run.log", run_pytest(tmp_path, "--junitxml=run.xml").stdout)
    assert xputriage.triage(tmp_path / "run.xml").groups[0].id == xputriage.triage(log).groups[0].id
    known = write(tmp_path / "k.txt", "# [cause: unknown-4dfd61f8a2]\ntest_a\n")
    assert xputriage.triage(tmp_path / "run.xml", known=known).statuses.keys() == {"known"}


def test_failures_of_which_nothing_is_known_are_one_cause(tmp_path):
    lines = [f"test_a.py::test_{name} FAILED [ 10%]" for name in "abc"]
    log = "\n".join(["=== test session starts ===", "collected 9 items", "", *lines, ""])
    (group,) = xputriage.triage(write(tmp_path / "job.log", log)).groups
    assert [group.get_errors(failure)[0].has_no_details for failure in group.failures] == [True] * 3
    assert len({failure.ids[0] for failure in group.failures}) == 3
