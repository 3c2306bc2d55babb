"""Alike tests are one cause, unless their errors or the tests that passed speak against it."""

import pytest

import xputriage
from tests.support import run_pytest, write
from xputriage.grouping import scoring
from xputriage.readers.fragments import TextBudget

pytestmark = pytest.mark.slow

LIBRARY = """
def sample_blocks(sizes, seed=0, sparse=False):
    return []

def count_edges(graph):
    return 0

def parse_tree(tokens):
    if not tokens:
        raise ValueError("nothing to parse")
    if len(tokens) > 2:
        raise OverflowError("nested too deeply")

def flatten_rows(rows, padded):
    if padded:
        return rows[0] + rows[5]
    return rows[7]

def trim_rows(rows, limit=None):
    return rows
"""
HEADER = "import pytest\nfrom {}_code import *\n"

SAME_SOURCE = """
def test_block_diagonal():
    sizes, probabilities = [75, 300], [[0.25, 0.05]]
    graph = sample_blocks(sizes, seed=42, sparse=probabilities)
    edges = count_edges(graph)
    assert edges == 12

def test_block_reproducible():
    sizes, probabilities = [75, 300], [[0.25, 0.05]]
    graph = sample_blocks(sizes, seed=42, sparse=probabilities)
    edges = count_edges(graph)
    assert graph is None
"""
OTHER_SOURCE = """
def test_block_diagonal():
    assert count_edges(sample_blocks([75])) == 12

def test_block_reproducible():
    assert trim_rows("text") is None
"""
SAME_NAME = """
def test_pad_ragged_tensor_left():
    assert len("ab") == 12

def test_pad_ragged_tensor_right():
    assert "text" is None
"""
NAMESAKES = "".join(f"\ndef test_pad_ragged_tensor_case{n}():\n    pass\n" for n in range(20))
STRANGERS = "".join(f"\ndef test_sort_case{n}():\n    pass\n" for n in range(20))
TWO_RAISES = """
def test_parse_tree_of_nothing():
    parse_tree([])

def test_parse_tree_of_depth():
    parse_tree([1, 2, 3])
"""
ONE_ERROR_IN_TWO_LINES = """
def test_flatten_rows_wide():
    flatten_rows([1], True)

def test_flatten_rows_narrow():
    flatten_rows([1], False)
"""
# As a suite of kernels has one for each.
TEMPLATE = """
def test_{0}():
    inputs = sample_blocks([1024, 4096], seed=100)
    reference, result = trim_rows(inputs, "{0}"), count_edges(inputs)
    {1}
"""
WRONG = 'raise AssertionError("Tensor-likes are not close!")'
NAMED_ERROR = """
def test_trim_rows_strict_flag():
    trim_rows([1], strict=True)

def test_trim_rows_strict_default():
    assert trim_rows([1]) == []
"""
TWO_EXCEPTIONS = """
def test_parse_number_of_text():
    int("text")

def test_parse_number_of_nothing():
    int(None)
"""
CASES = """
@pytest.mark.parametrize("size", range({}))
def test_compile(size):
    parse_tree([0] * {{0: 0, 1: 3}}.get(size, 1))
"""
TWIN = """
def test_directed_cut_both_orders_{0}():
    graph = sample_blocks([100, 200], sparse="strongly connected")
    assert count_edges(graph) {1}
"""
TWINS = TWIN.format("size", "== 3"), TWIN.format("members", "is None")


def make_copies(check, *names):
    return "".join(TEMPLATE.format(name, check) for name in names)


# The files of each folder, and how many causes their two failures have.
FOLDERS = {
    "same_source": ([SAME_SOURCE + STRANGERS], 1),
    "other_source": ([OTHER_SOURCE + STRANGERS], 2),
    "rare_name": ([SAME_NAME + STRANGERS], 1),
    "common_name": ([SAME_NAME + NAMESAKES], 2),
    "two_raises": ([TWO_RAISES], 2),
    "one_error_in_two_lines": ([ONE_ERROR_IN_TWO_LINES], 1),
    "wrong_results": ([make_copies(WRONG, "scan_floor", "scan_tanh")], 2),
    "copies": ([make_copies("assert result == 1", "floor", "tanh")], 2),
    "named_copies": ([make_copies("assert result == 1", "scan_floor", "scan_tanh")], 1),
    "named_error": ([NAMED_ERROR], 1),
    "two_exceptions": ([TWO_EXCEPTIONS], 2),
    "all_cases": ([CASES.format(2)], 1),
    "few_cases": ([CASES.format(60)], 2),
    "two_files": (TWINS, 1),
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Run every folder, and return the XML and the log."""
    root = tmp_path_factory.mktemp("neighbours")
    for folder, (sources, _) in FOLDERS.items():
        # One line would be one cause in any folder.
        write(root / f"{folder}_code.py", LIBRARY)
        for number, source in enumerate(sources):
            write(root / folder / f"test_{folder}_{number}.py", HEADER.format(folder) + source)
    log = run_pytest(root, "--junitxml=run.xml", "-v").stdout
    return root / "run.xml", write(root / "run.log", log)


def list_groups(report, folder):
    return [group for group in report.groups if group.failures[0].id.startswith(f"{folder}/")]


def count_causes(path):
    report = xputriage.triage(path)
    return {folder: len(list_groups(report, folder)) for folder in FOLDERS}


EXPECTED = {folder: count for folder, (_, count) in FOLDERS.items()}


def test_what_joins_two_tests_and_what_parts_them_in_xml_and_log_alike(inputs):
    for path in inputs:
        assert count_causes(path) == EXPECTED


def test_tracebacks_that_were_dropped_for_room_merge_alike(inputs, monkeypatch):
    monkeypatch.setattr(TextBudget, "_TRACEBACK_ROOM", -1)
    monkeypatch.setattr(TextBudget, "_EXAMPLE_ROOM", 0)
    assert not any(failure.traceback for failure in xputriage.triage(inputs[0]).failures())
    assert count_causes(inputs[0]) == EXPECTED


@pytest.mark.parametrize("factor", [0, 2])
@pytest.mark.parametrize("name", ["SAME_FILE", "SAME_NAME", "SAME_WORDS", "OTHER_PLACE"])
def test_each_weight_is_held(inputs, monkeypatch, name, factor):
    monkeypatch.setattr(scoring, name, getattr(scoring, name) * factor)
    assert count_causes(inputs[0]) != EXPECTED


def test_the_basis_says_what_the_tests_share(inputs):
    report = xputriage.triage(inputs[0])
    bases = {folder: list_groups(report, folder)[0].basis for folder in FOLDERS}
    assert "`ragged`" in bases["rare_name"]
    assert "`probabilities`" in bases["same_source"]
    assert "in one file" in bases["same_source"]
    assert "in one file" not in bases["two_files"]
    assert bases["all_cases"].startswith("They are cases of one test.")


def test_a_merge_leaves_each_failure_its_own_ids(inputs, monkeypatch):
    def list_ids():
        return {failure.id: failure.ids for failure in xputriage.triage(inputs[0]).failures()}

    merged = list_ids()
    monkeypatch.setattr(scoring, "COST", 100)
    assert set(count_causes(inputs[0]).values()) == {2}
    assert list_ids() == merged
