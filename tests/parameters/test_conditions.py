import random
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.parameters.grids import build_report, check, grid, list_conditions
from xputriage.parameters import add_conditions

AXES = {
    "size": (16, 32, 64, 128, 256),
    "warps": (1, 2, 4),
    "causal": (True, False),
    "dtype": ("int8", "float16", "bfloat16", "float32"),
}


def describe_grid(result_of, named=True, **axes):
    axes = axes or AXES
    return list_conditions(build_report(grid(result_of, **axes), names=list(axes) if named else ()))


def as_cases(results, names):
    return [
        (dict(zip(names, name[len("test_x[") : -1].split("-"), strict=True)), result)
        for name, result in results.items()
    ]


@pytest.mark.parametrize(
    ("fails", "text"),
    [
        (lambda dtype, **_: dtype == "int8", "when dtype = int8: 30 of 30"),
        (lambda dtype, **_: "16" in dtype, "when dtype = bfloat16 or float16: 60 of 60"),
        (lambda size, **_: size > 32, "when size >= 64: 72 of 72"),
        (lambda size, **_: size != 64, "when size != 64: 96 of 96"),
        (
            lambda size, causal, dtype, **_: size == 256 and causal and "16" in dtype,
            "when size = 256 and causal = True and dtype in (bfloat16, float16): 6 of 6",
        ),
        (
            lambda size, warps, dtype, **_: dtype == "int8" or (size == 256 and warps == 1),
            "when dtype = int8 (30 of 30), or size = 256 and warps = 1 (8 of 8)",
        ),
    ],
)
def test_exact_conditions(fails, text):
    assert describe_grid(fails) == [f"test_x fails {text}, and no other case"]


def test_misaligned_sizes():
    sizes = (7, 16, 24, 32, 33, 64, 100, 128, 250, 256)
    assert describe_grid(lambda n, **_: n % 16 != 0, n=sizes, warps=(1, 2, 4)) == [
        "test_x fails when n is not a multiple of 16: 15 of 15, and no other case"
    ]


def test_a_family_of_dtypes():
    dtypes = ("int8", "uint8", "int16", "int32", "int64", "float16", "float32", "bool")
    assert describe_grid(lambda dtype, **_: "int" in dtype, n=(1, 2), dtype=dtypes) == [
        "test_x fails when dtype is an integer type: 10 of 10, and no other case"
    ]


def test_a_condition_is_not_mostly_about_another_cause():
    def result(size, dtype, **_):
        return dtype == "int8" and (size == 256 or "other")

    assert describe_grid(result) == [
        "test_x fails when size = 256 and dtype = int8: 6 of 6, and no other case"
    ]


def test_without_names_the_condition_is_a_pattern_of_the_id():
    assert describe_grid(lambda warps, dtype, **_: warps == 4 and "16" in dtype, named=False) == [
        "test_x fails for [*-4-*-{bfloat16,float16}]: 20 of 20, and no other case"
    ]
    assert describe_grid(lambda size, **_: size == 16, named=False) == [
        "test_x fails for [16-...]: 24 of 24, and no other case"
    ]


def test_a_stray_failure_does_not_hide_the_pattern():
    results = grid(lambda dtype, warps, **_: dtype == "int8" and warps == 4, **AXES)
    results["test_x[64-1-True-float32]"] = "bug"
    assert list_conditions(build_report(results, names=AXES)) == [
        "test_x fails when warps = 4 and dtype = int8: 10 of 10, and in 1 other case"
    ]


def test_a_condition_that_passing_cases_meet_too_says_only():
    results = grid(lambda dtype, **_: dtype == "int8", **AXES)
    results["test_x[64-1-True-int8]"] = "flaky"
    assert list_conditions(build_report(results, names=AXES)) == [
        "test_x fails only when dtype = int8: 29 of 30"
    ]


def test_skipped_cases_do_not_count_and_other_causes_are_named():
    def result(size, warps, dtype, **_):
        if dtype != "int8":
            return False
        return "skipped" if size == 16 else "other" if (size, warps) == (256, 1) else True

    assert describe_grid(result) == [
        "test_x fails when dtype = int8: 22 of 24; 2 more fail another way"
    ]


def test_a_test_whose_cases_all_fail():
    report = build_report(grid(lambda **_: True, **AXES) | {"test_other": "passed"})
    assert list_conditions(report) == ["test_x fails in all 120 cases that ran"]


def test_the_device_is_a_parameter_where_a_case_ran_on_several():
    good = grid(lambda **_: False, **AXES)
    bad = grid(lambda size, **_: size == 256, **AXES)
    assert list_conditions(build_report(good, bad, names=AXES)) == [
        "test_x fails when size = 256 and device = gpu1: 24 of 24, and no other case"
    ]
    assert list_conditions(build_report(bad, bad, names=AXES)) == [
        "test_x fails when size = 256: 48 of 48, and no other case"
    ]


@pytest.mark.parametrize("suite", [{"failures_only": True}, {"unnamed": {"passed": 96}}, {}])
def test_without_named_passes_it_compares_only_with_other_failures(suite):
    results = grid(lambda size, **_: size == 256, **AXES)
    failures = {name: result for name, result in results.items() if result == "bug"}
    assert list_conditions(build_report(failures, names=AXES, **suite)) == []
    others = {name: "other" for name in results if name not in failures}
    assert list_conditions(build_report(failures | others, names=AXES, **suite)) == [
        "test_x failures all have size = 256"
    ]


def test_failures_that_follow_a_lost_device_are_not_put_down_to_parameters():
    report = build_report(grid(lambda size, **_: size == 256, **AXES))
    first, *later = report.groups[0].failures
    failures = (first, *(replace(failure, follows=first.id) for failure in later))
    assert (
        list_conditions(replace(report, groups=(replace(report.groups[0], failures=failures),)))
        == []
    )


def test_each_test_of_a_cause_gets_its_own_condition_largest_first():
    small = grid(lambda size, **_: size == 16, **AXES)
    large = grid(lambda causal, **_: causal, **AXES)
    results = small | {name.replace("test_x", "test_xy"): r for name, r in large.items()}
    (group,) = add_conditions(build_report(results), None).groups
    assert [(c.test, c.failures) for c in group.conditions] == [("test_xy", 60), ("test_x", 24)]


def test_a_small_grid_gets_its_one_exact_clause():
    assert describe_grid(
        lambda dtype, **_: dtype == "int8", n=(1, 2), dtype=("int8", "float16")
    ) == ["test_x fails when dtype = int8: 2 of 2, and no other case"]


def test_a_few_of_many_seeds_are_no_pattern():
    assert describe_grid(lambda seed: seed in (3, 41, 77), seed=range(100)) == []


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3, 0.7])
def test_random_failures_are_no_pattern(rate):
    chance = random.Random(0).random
    reports = (build_report(grid(lambda **_: chance() < rate, **AXES)) for _ in range(100))
    assert sum(bool(list_conditions(report)) for report in reports if report.groups) <= 1


@st.composite
def planted(draw):
    """A full grid, and one to three of its axes each narrowed to one or two values."""
    sizes = draw(st.lists(st.integers(2, 5), min_size=3, max_size=5))
    axes = {f"p{at}": [f"{'vwxyz'[n]}{at}" for n in range(size)] for at, size in enumerate(sizes)}
    axes["filler"] = list("abcdef")
    chosen = draw(st.sets(st.sampled_from(sorted(axes)[1:]), min_size=1, max_size=3))
    return axes, {
        name: draw(
            st.sets(st.sampled_from(axes[name]), min_size=1, max_size=min(2, len(axes[name]) - 1))
        )
        for name in sorted(chosen)
    }


@pytest.mark.slow
@given(planted(), st.booleans())
def test_a_planted_condition_is_recovered(plant, named):
    axes, condition = plant
    results = grid(lambda **case: all(case[n] in values for n, values in condition.items()), **axes)
    (line,) = list_conditions(build_report(results, names=list(axes) if named else ()))
    assert line.endswith(", and no other case")
    check(line.removeprefix("test_x "), as_cases(results, axes), "bug")
    assert {
        value for values in axes.values() for value in values if len(value) > 1 and value in line
    } == {value for values in condition.values() for value in values}


@given(st.randoms(use_true_random=True), st.booleans())
def test_whatever_is_stated_is_true(rng, named):
    """Irregular grids with overlapping causes, noise and skips."""
    shapes = rng.sample(list(product((16, 32, 64), repeat=3)), rng.randint(2, 12))
    names = ("M", "N", "K", "warps", "dtype")
    rows = [(*s, w, d) for s in shapes for w in (1, 2, 4, 8) for d in AXES["dtype"]]
    rules = [
        (cause, {at: rng.choice(rows)[at] for at in rng.sample(range(5), rng.randint(1, 3))})
        for cause in ("bug", "other", "bug", "skipped")
    ]
    noise = rng.choice((0, 0, 0.02, 0.1))
    results = {}
    for row in rows:
        causes = (c for c, rule in rules if all(row[at] == value for at, value in rule.items()))
        result = rng.choice(("bug", "passed")) if rng.random() < noise else next(causes, "passed")
        results[f"test_x[{'-'.join(map(str, row))}]"] = result
    report = build_report(results | {"test_other": "passed"}, names=names if named else ())
    for group in add_conditions(report, None).groups:
        for condition in group.conditions:
            assert (
                len(check(condition.text, as_cases(results, names), group.id)) == condition.failures
            )
            assert len(condition.text) <= 180
