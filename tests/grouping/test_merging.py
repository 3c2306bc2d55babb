"""A cause is what one fix would mend."""

import pytest

import xputriage
from tests.builders import difference
from tests.support import junit, run_pytest, write

OPERATORS = [f"op{letter}" for letter in "abcdefghijklmnopqrstuvwxyzABCD"]
DTYPES = ("float16", "bfloat16", "float32", "float64", "int64")
FUNCTIONS = ("test_compare_cpu", "test_noncontiguous_samples", "test_out")
WRONG = difference(0.002)
LOST = "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST"


def make_cases(get_error, operators=OPERATORS):
    """Run every function, operator and dtype. `get_error` gives a message, or False for a pass."""
    return {
        f"{function}_{op}_xpu_{dtype}": get_error(function, op, dtype) or None
        for function in FUNCTIONS
        for op in operators
        for dtype in DTYPES
    }


def triage(tmp_path, results, name="r.xml", **options):
    return xputriage.triage(write(tmp_path / name, junit(results, "test_ops.TestXPU")), **options)


def count_by_subject(report):
    return {group.subject: len(group.failures) for group in report.groups}


def test_one_operator_is_one_cause_whatever_the_test_dtype_and_size(tmp_path):
    by_dtype = dict(zip(DTYPES, ("nan", 2e-05, 0.002, 40.0, 40.0), strict=True))
    results = make_cases(lambda _, op, dtype: op in ("opa", "opb") and difference(by_dtype[dtype]))
    results |= {"test_python_ref__refs_opa_xpu_float32": WRONG, "test_opa_xpu_float32": WRONG}
    report = triage(tmp_path, results)
    assert count_by_subject(report) == {"opa": 17, "opb": 15}
    assert report.groups[1].title == "`opb` differs from the reference"
    assert "nan" not in report.groups[1].why


def test_an_id_depends_on_neither_the_size_nor_the_other_failures(tmp_path):
    (alone,) = triage(tmp_path, {"test_out_opa_xpu_int64": difference(2e-05)}).groups
    among = triage(
        tmp_path, make_cases(lambda _, op, __: op in ("opa", "opb") and difference(40.0))
    )
    assert alone.id == next(group.id for group in among.groups if group.subject == "opa")


@pytest.mark.parametrize(
    ("get_error", "expected"),
    [
        (lambda _, op, d: (d == "bfloat16" or op == "opa") and WRONG, {"bfloat16": 87, "opa": 15}),
        (lambda _, op, d: "16" in d and WRONG, {"bfloat16": 90, "float16": 90}),
        (lambda f, op, d: ("non" in f or op == "opa") and WRONG, {FUNCTIONS[1]: 145, "opa": 15}),
        (lambda f, op, d: "RuntimeError: UR_RESULT_ERROR_UNKNOWN", {"": 450}),
        (lambda f, op, d: op < "opg" and d == "int64" and LOST, {"": 30}),
    ],
)
def test_what_many_operators_share_is_one_cause_and_says_so(tmp_path, get_error, expected):
    report = triage(tmp_path, make_cases(get_error))
    assert count_by_subject(report) == expected
    assert report.groups[0].is_spread
    assert report.groups[0].basis[:20] in xputriage.render(report, "terminal")


def test_a_few_operators_among_many_are_each_their_own_cause(tmp_path):
    operators = OPERATORS[:6] + [f"x{operator}" for operator in OPERATORS]
    results = make_cases(lambda _, op, dtype: op < "opg" and "16" in dtype and WRONG, operators)
    assert list(count_by_subject(triage(tmp_path, results)).values()) == [6] * 6


def test_dozens_of_operators_count_in_a_large_run(tmp_path):
    many = [f"{op}{other}" for op in OPERATORS for other in OPERATORS[:10]]
    failing = set(many[::10])
    results = make_cases(lambda _, op, dtype: op in failing and dtype == "int64" and WRONG, many)
    assert count_by_subject(triage(tmp_path, results)) == {"int64": 90}


def test_saved_shards_find_the_dtype_that_neither_shows_alone(tmp_path):
    for number in range(3):
        results = make_cases(lambda _, op, d: d == "int64" and WRONG, OPERATORS[3 * number :][:3])
        xputriage.save(
            triage(tmp_path, results, f"raw/{number}/r.xml"), tmp_path / f"saved/{number}.json"
        )
    raw, saved = (xputriage.triage(tmp_path / name) for name in ("raw", "saved"))
    assert count_by_subject(raw) == {"int64": 27}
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
    assert count_by_subject(report) == {
        "test_one_assertion": 4,
        "test_another": 1,
        "exp": 2,
        "tanh": 2,
        "lookup": 2,
    }
    assert report.groups[0].title == "`test_one_assertion` fails at `assert values == 0, values`"
    assert [g.id for g in xputriage.triage(log).groups] == [g.id for g in report.groups]


def test_a_new_operator_is_new_to_the_history_and_a_wider_cause_is_not_old(tmp_path):
    nights = [
        lambda f, op, d: (f, op, d) == (FUNCTIONS[0], "opa", "int64") and WRONG,
        lambda f, op, d: op in ("opa", "opb") and WRONG,
        lambda f, op, d: d == "float16" and WRONG,
    ]
    pasts = []
    for get_error in nights:
        report = triage(tmp_path, make_cases(get_error), history=tmp_path / "h.db")
        pasts.append({group.subject: report.history.causes[group.id] for group in report.groups})
    assert pasts[1]["opa"].summary.endswith("14 of its tests passed in the run before this one.")
    assert (pasts[1]["opb"].first_seen.number, pasts[1]["opb"].last_good.number) == (2, 1)
    assert pasts[2]["float16"].first_seen.number == 3


ONE_LINE = """
from collections import ChainMap

def check(sizes):
    return any(size <= 0 for size in sizes)

def look_up(name):
    return ChainMap({})[name]
"""


@pytest.mark.slow
def test_one_line_is_one_cause_whatever_its_key_and_inside_a_generator(tmp_path):
    write(tmp_path / "library.py", ONE_LINE)
    calls = {"a": "check(3)", "b": "check('x')", "c": "look_up('meter')", "d": "look_up('inch')"}
    for name, call in calls.items():
        source = f"import library\ndef test_{name}():\n    library.{call}\n"
        write(tmp_path / name / f"test_{name}.py", source)
    run_pytest(tmp_path, "--junitxml=run.xml")
    assert count_by_subject(xputriage.triage(tmp_path / "run.xml")) == {"check": 2, "look_up": 2}
