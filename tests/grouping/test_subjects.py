"""A cause is what one fix would mend."""

import json

import pytest

import xputriage
from tests.builders import difference
from tests.support import junit, run_pytest, write

OPERATORS = [f"op{letter}" for letter in "abcdefghijklmnopqrstuvwxyzABCD"]
DTYPES = ("float16", "bfloat16", "float32", "float64", "int64")
FUNCTIONS = ("test_compare_cpu", "test_noncontiguous_samples", "test_out")
WRONG, LOST = difference(0.002), "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST"


def cases(error_of, operators=OPERATORS):
    return {
        f"{function}_{op}_xpu_{dtype}": error_of(function, op, dtype) or None
        for function in FUNCTIONS
        for op in operators
        for dtype in DTYPES
    }


def triage(tmp_path, results, name="r.xml", **options):
    return xputriage.triage(write(tmp_path / name, junit(results, "test_ops.TestXPU")), **options)


def sizes(report):
    return {group.subject: len(group.failures) for group in report.groups}


def test_one_operator_is_one_cause_whatever_the_test_dtype_and_size(tmp_path):
    by_dtype = dict(zip(DTYPES, ("nan", 2e-05, 0.002, 40.0, 40.0), strict=True))
    results = cases(lambda _, op, dtype: op in ("opa", "opb") and difference(by_dtype[dtype]))
    results |= {"test_python_ref__refs_opa_xpu_float32": WRONG, "test_opa_xpu_float32": WRONG}
    report = triage(tmp_path, results)
    assert sizes(report) == {"opa": 17, "opb": 15}
    assert report.groups[1].title == "`opb` gives grossly wrong results"
    assert "nan" not in report.groups[1].why


def test_an_id_depends_on_neither_the_size_nor_the_other_failures(tmp_path):
    (alone,) = triage(tmp_path, {"test_out_opa_xpu_int64": difference(2e-05)}).groups
    among = triage(tmp_path, cases(lambda _, op, __: op in ("opa", "opb") and difference(40.0)))
    assert alone.id == next(group.id for group in among.groups if group.subject == "opa")


@pytest.mark.parametrize(
    ("error_of", "expected"),
    [
        (lambda _, op, d: (d == "bfloat16" or op == "opa") and WRONG, {"bfloat16": 87, "opa": 15}),
        (lambda _, op, d: "16" in d and WRONG, {"bfloat16": 90, "float16": 90}),
        (lambda f, op, d: ("non" in f or op == "opa") and WRONG, {FUNCTIONS[1]: 145, "opa": 15}),
        (lambda _, op, d: op < "opg" and "16" in d and WRONG, None),
        (lambda f, op, d: "RuntimeError: UR_RESULT_ERROR_UNKNOWN", {"": 450}),
        (lambda f, op, d: op < "opg" and d == "int64" and LOST, {"": 30}),
    ],
)
def test_what_many_operators_share_is_one_cause_and_says_so(tmp_path, error_of, expected):
    report = triage(
        tmp_path,
        cases(error_of, OPERATORS if expected else OPERATORS[:6] + [f"x{o}" for o in OPERATORS]),
    )
    if expected is None:
        assert list(sizes(report).values()) == [6] * 6
    else:
        assert sizes(report) == expected
        assert report.groups[0].basis[:20] in xputriage.render(report, "terminal")


def test_dozens_of_operators_count_in_a_large_run(tmp_path):
    many = [f"{op}{other}" for op in OPERATORS for other in OPERATORS[:10]]
    failing = set(many[::10])
    results = cases(lambda _, op, dtype: op in failing and dtype == "int64" and WRONG, many)
    assert sizes(triage(tmp_path, results)) == {"int64": 90}


def test_saved_shards_find_the_dtype_that_neither_shows_alone(tmp_path):
    for number in range(3):
        results = cases(lambda _, op, d: d == "int64" and WRONG, OPERATORS[3 * number :][:3])
        xputriage.save(
            triage(tmp_path, results, f"raw/{number}/r.xml"), tmp_path / f"saved/{number}.json"
        )
    raw, saved = (xputriage.triage(tmp_path / name) for name in ("raw", "saved"))
    assert sizes(raw) == {"int64": 27}
    assert [(g.id, g.title) for g in saved.groups] == [(g.id, g.title) for g in raw.groups]


SUITE = """
import pytest
from library import lookup

@pytest.mark.parametrize("values", [[1], [1, 2.5, None], "text", {"a": True}])
def test_one_assertion(values):
    assert values == 0, values

def test_another():
    assert len("ab") == 0

@pytest.mark.parametrize("op", ["exp", "tanh"])
@pytest.mark.parametrize("n", [1, 2])
def test_unary_op(op, n):
    assert n == 0

def test_calls_library():
    lookup(1)

def test_calls_it_too():
    lookup(2)
"""


@pytest.mark.slow
@pytest.mark.parametrize("style", ["long", "short", "native"])
def test_plain_assertions_group_by_statement_and_subject_in_xml_and_log_alike(tmp_path, style):
    write(tmp_path / "test_a.py", SUITE)
    write(tmp_path / "library.py", "def lookup(n):\n    assert n == 0, f'{n} != 0'\n")
    log = write(
        tmp_path / "run.log", run_pytest(tmp_path, f"--tb={style}", "--junitxml=run.xml").stdout
    )
    report = xputriage.triage(tmp_path / "run.xml")
    assert sizes(report) == {
        "test_one_assertion": 4,
        "test_another": 1,
        "exp": 2,
        "tanh": 2,
        "lookup": 2,
    }
    assert report.groups[0].title == "`test_one_assertion` fails at `assert values == 0, values`"
    assert [g.id for g in xputriage.triage(log).groups] == [g.id for g in report.groups]


def test_values_never_split_an_unknown_error_and_its_old_ids_keep_matching(tmp_path):
    values = ("tensor([[1.5, nan]], dtype=torch.float16)", "tensor(3)", "[1, -2]", "True")
    results = {f"test_{n}": f"ValueError: cannot use {value}" for n, value in enumerate(values)}
    (group,) = triage(tmp_path, results).groups
    released = [failure.ids[0] for failure in group.failures]
    assert len(set(released)) == 4
    known = write(tmp_path / "k.yaml", json.dumps([{"tests": "*", "cause": released[0]}]))
    assert triage(tmp_path, results, known=known).statuses == {"known": 1, "new": 3}


def test_a_new_operator_is_new_to_the_history_and_a_wider_cause_is_not_old(tmp_path):
    nights = [
        lambda f, op, d: (f, op, d) == (FUNCTIONS[0], "opa", "int64") and WRONG,
        lambda f, op, d: op in ("opa", "opb") and WRONG,
        lambda f, op, d: d == "float16" and WRONG,
    ]
    said = []
    for error_of in nights:
        report = triage(tmp_path, cases(error_of), history=tmp_path / "h.db")
        said.append({g.subject: report.history.causes[g.id].summary for g in report.groups})
    assert said[1]["opa"].endswith("14 of its tests passed in the run before this one.")
    assert said[1]["opb"].startswith("First seen in this run. Last good: run 1")
    assert said[2]["float16"].startswith("First seen in this run")


@pytest.mark.slow
def test_a_test_with_no_arguments_has_one_id_in_xml_and_log_and_keeps_its_old_one(tmp_path):
    write(tmp_path / "test_a.py", "def test_a():\n    assert False\n")
    log = write(tmp_path / "run.log", run_pytest(tmp_path, "--junitxml=run.xml").stdout)
    assert xputriage.triage(tmp_path / "run.xml").groups[0].id == xputriage.triage(log).groups[0].id
    known = write(tmp_path / "k.txt", "# [cause: unknown-4dfd61f8a2]\ntest_a\n")
    assert xputriage.triage(tmp_path / "run.xml", known=known).statuses.keys() == {"known"}
