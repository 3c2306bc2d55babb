"""A line is a cause, and grouping, the gate, lists and the history agree on that."""

import json
from html import escape
from itertools import combinations
from random import Random

import pytest

import xputriage
from tests.support import write
from xputriage.grouping import scoring
from xputriage.grouping.same_cause import is_same_cause, make_fingerprint, matches_fingerprint
from xputriage.model.causes import select_groups

TORCH = "/venv/lib/python3.11/site-packages/torch"
UNPACK = ("tiles.py", 6, "unpack", "raise RuntimeError(f'{why}')")
SCHEDULE = ("tiles.py", 9, "schedule", "raise RuntimeError(f'{why}')")
DISPATCH = (f"{TORCH}/_ops.py", 800, "__call__", "return self._op(*args, **kwargs)")
SENTENCE = "RuntimeError: the queue was closed while three of its events were still waiting"
REFUSED = "RuntimeError: layout refused"
WRONG = "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 1 / 10 (10.0%)"


def fail(message, *frames, statement="run()"):
    """Return how a test fails: its own statement, the frames below that, and the message."""
    return statement, frames, message


def triage(folder, results, **options):
    """Triage a report with native tracebacks. A name may start with its `module.Class::`."""
    cases = []
    for test, result in results.items():
        classname, _, name = test.rpartition("::")
        classname = classname or "test_a"
        body = ""
        if result:
            statement, frames, message = result
            own = (f"{classname.partition('.')[0]}.py", 3, name.partition("[")[0], statement)
            lines = ['  File "{}", line {}, in {}\n    {}'.format(*each) for each in (own, *frames)]
            text = "\n".join(["Traceback (most recent call last):", *lines, message])
            body = f'<failure message="">{escape(text)}</failure>'
        cases.append(f'<testcase classname="{classname}" name="{name}">{body}</testcase>')
    text = f'<testsuite name="pytest">{"".join(cases)}</testsuite>'
    return xputriage.triage(write(folder / "r.xml", text), **options)


def get_sizes(report):
    return sorted(len(group.failures) for group in report.groups)


def test_one_line_is_one_cause_whatever_its_words(tmp_path):
    messages = [REFUSED, "RuntimeError: no room", SENTENCE]
    results = {f"test_{n}": fail(message, UNPACK) for n, message in enumerate(messages)}
    report = triage(tmp_path, results)
    (group,) = report.groups
    assert group.title.startswith("`unpack` raises RuntimeError at ")
    for failure in group.failures:
        assert select_groups(report.groups, [failure.ids[-1]]) == [group]


@pytest.mark.parametrize(
    ("one", "other", "sizes"),
    [
        (fail(REFUSED, UNPACK), fail(REFUSED, SCHEDULE), [1, 1]),
        (fail(SENTENCE, UNPACK), fail(SENTENCE, SCHEDULE), [1, 1]),
        (fail(REFUSED), fail(REFUSED), [1, 1]),
        (fail(SENTENCE), fail(SENTENCE), [2]),
        (fail(SENTENCE, DISPATCH), fail(REFUSED, DISPATCH), [1, 1]),
        (
            fail("ModuleNotFoundError: No module named 'a'", UNPACK),
            fail("ModuleNotFoundError: No module named 'a'", SCHEDULE),
            [2],
        ),
        (
            fail("ModuleNotFoundError: No module named 'a'", UNPACK),
            fail("ModuleNotFoundError: No module named 'b'", UNPACK),
            [1, 1],
        ),
        (
            fail(REFUSED, ("tiles.py", 2, "give_up", "raise RuntimeError(why)")),
            fail(SENTENCE, ("tiles.py", 2, "give_up", "raise RuntimeError(why)")),
            [1, 1],
        ),
    ],
)
def test_whether_the_words_or_the_line_decide(tmp_path, one, other, sizes):
    report = triage(tmp_path, {"test_one": one, "test_other": other})
    assert get_sizes(report) == sizes
    assert [bool(group.basis) for group in report.groups if len(group.failures) == 1] == [
        False
    ] * sizes.count(1)


def test_the_gate_and_fingerprints_agree_with_a_failures_own_id(tmp_path):
    random = Random(22)
    messages = [REFUSED, SENTENCE, WRONG, "assert 1.5 == 2", "IndexError: list index out of range"]
    results = {}
    for number in range(60):
        file, _, function, statement = random.choice([UNPACK, SCHEDULE, DISPATCH])
        frame = (file, random.randrange(1, 99), function, statement)
        results[f"test_a[{number}]"] = fail(random.choice(messages), frame)
    groups = triage(tmp_path, results).groups
    errors = [group.get_errors(failure)[0] for group in groups for failure in group.failures]
    for one, other in combinations(errors, 2):
        is_same = one.name == other.name
        assert is_same_cause(one, other) == is_same
        if one.cause == other.cause:
            assert matches_fingerprint(one, make_fingerprint(other)) == is_same


def test_an_own_id_depends_on_no_other_failure(tmp_path):
    alone = {"test_one": fail(REFUSED, UNPACK)}
    others = {"test_two": fail(SENTENCE, UNPACK), "test_three": fail(REFUSED, SCHEDULE)}
    (failure,) = triage(tmp_path, alone).failures()
    assert failure.ids in [each.ids for each in triage(tmp_path, alone | others).failures()]


def make_operators(failing, count=5, dtypes=("bfloat16", "float32", "float64", "int64")):
    """Run `count` operators with each dtype. `failing` has how many fail with each."""
    return {
        f"test_out_op{chr(97 + n)}_xpu_{dtype}": n < failing.get(dtype, 0) and fail(WRONG)
        for n in range(count)
        for dtype in dtypes
    }


def test_a_cause_is_not_new_when_a_fifth_operator_joins(tmp_path):
    history = tmp_path / "h.db"
    before = triage(tmp_path, make_operators({"bfloat16": 4}), history=history)
    fifth = {f"test_out_ope_xpu_bfloat16[{n}]": fail(WRONG) for n in range(5)}
    fifth |= {f"test_out_ope_xpu_int64[{n}]": None for n in range(20)}
    after = triage(tmp_path, make_operators({"bfloat16": 5}) | fifth, history=history)
    (group,) = after.groups
    assert len(before.groups) == 4
    assert select_groups(after.groups, [each.id for each in before.groups]) == [group]
    assert after.history.causes[group.id].first_seen.number == 1


def test_a_title_is_true_of_every_wrong_result(tmp_path):
    nan = f"{WRONG}\nGreatest absolute difference: nan at index (0,) (up to 1e-05 allowed)"
    results = {"test_a[1]": fail(WRONG), "test_a[2]": fail(nan)}
    assert triage(tmp_path, results).groups[0].title == "`test_a` differs from the reference"


def make_neighbours(others):
    """Two tests that share a file and two words, among so many other causes."""
    results = {
        "test_pad_ragged_rows": fail("assert 1.5 == 2", statement="assert a == b"),
        "test_pad_ragged_ends": fail("assert [] is None", statement="assert c is d"),
    }
    for n in range(others):
        results[f"test_c{n}::test_x"] = fail("assert 1.5 == 2", statement=f"assert e{n} == f")
    return results


def test_neighbours_are_named_by_the_words_that_they_share(tmp_path):
    results = make_neighbours(0)
    results["test_twice_pad_ragged_ends"] = results.pop("test_pad_ragged_ends")
    (group,) = triage(tmp_path, results).groups
    assert group.subject == "test_*pad_ragged*"


def make_suite(failing, count):
    return {f"test_{chr(97 + n)}::test_x": n < failing and fail(WRONG) for n in range(count)}


# Each run is just on one side of a merge, and has the size of its largest cause.
BORDER_CASES = [
    (make_operators({"bfloat16": 4}), 1),
    (make_operators({"bfloat16": 5}, count=15), 5),
    (make_operators({"bfloat16": 5}, count=21), 1),
    (
        make_operators(
            {"bfloat16": 8, "float32": 6}, count=8, dtypes=("bfloat16", "float32", "int64")
        ),
        2,
    ),
    (make_operators({"bfloat16": 8, "float32": 5}, count=8), 8),
    (make_neighbours(60), 2),
    (make_neighbours(90), 1),
    (make_suite(8, 8), 8),
    (make_suite(7, 7), 1),
]


def find_largest_causes(folder):
    return [get_sizes(triage(folder, results))[-1] for results, _ in BORDER_CASES]


def test_what_the_scorer_merges(tmp_path):
    assert find_largest_causes(tmp_path) == [size for _, size in BORDER_CASES]


@pytest.mark.parametrize("factor", [2 / 3, 3 / 2])
@pytest.mark.parametrize("name", ["COST", "MOST", "CHANCE", "CROWDING", "SOUND_GPU_RATE"])
def test_each_constant_of_the_scorer_is_held(tmp_path, monkeypatch, name, factor):
    monkeypatch.setattr(scoring, name, getattr(scoring, name) * factor)
    assert any(get_sizes(triage(tmp_path, results))[-1] != size for results, size in BORDER_CASES)


@pytest.mark.parametrize("message", ["AssertionError: odd tile\nassert a", "MyError: odd tile"])
def test_a_list_keeps_matching_once_a_rule_knows_its_error(tmp_path, message):
    results = {"test_a": fail(message, statement="assert a == b")}
    (group,) = triage(tmp_path, results).groups
    rule = {"id": "mine", "category": "other", "priority": 99, "title": "Mine", "why": "It is."}
    rule |= {
        "next": ["Mend it."],
        "match": ["odd tile"],
        "subject": "Mine in {subject}",
    }
    rules = write(tmp_path / "rules.yaml", json.dumps([rule]))
    known = write(tmp_path / "known.yaml", json.dumps([{"tests": "*", "cause": group.id}]))
    report = triage(tmp_path, results, rules=rules, known=known)
    assert (group.rule, report.groups[0].rule, report.statuses) == (None, "mine", {"known": 1})
