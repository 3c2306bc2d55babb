"""Finds what broke, where the message does not say: an operator, a test or a frame."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

from xputriage.model.benchmarks import is_model
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.parameters import pytest_ids as brackets
from xputriage.parameters.pytorch_names import get_name_prefix, split_test_name
from xputriage.parameters.table import classify_value, is_dtype
from xputriage.projects.conventions import OPERATOR_TESTS, get_fact_pattern, get_module_name

Basis = Literal["operator", "test", "frame", "model", "dtype", "function", "card"]

_FUNCTION = re.compile(r"\b(?:in|def) (test\w*)")
_FRAME = re.compile(r"(.*?):\d+ in (\S+?)(?:: .*)?")
# PyTorch names the sample of an operator's test that failed.
_SAMPLE = re.compile(r"Caused by \w+ input at index ")
_GTEST_CASE = re.compile(r"(?:\w+/)?(\w*[^\W\d]\w*)(?:/\d+)?\.(\w+)(?:/.+)?")
_CASE_NUMBER = re.compile(r"/\d+(?=/|$)")
_MOST_WORDS = 12


class Subject(NamedTuple):
    basis: Basis
    name: str
    # Tells apart two of one name. It is part of the cause's id, so it must be the same every night.
    within: str = ""


class Traits(NamedTuple):
    """What a failure may have in common with others."""

    subject: Subject
    dtype: str
    # The test function, where that runs for many operators.
    function: str


def traits_of(failure: Failure, test: NodeId, is_assertion: bool) -> Traits:
    """Only an assertion's frame can be its subject; a comparison or a crash strikes anywhere."""
    traits = traits_in_name(test, failure)
    frame = _FRAME.fullmatch(failure.location) if is_assertion else None
    if frame and not test.name.startswith(frame[2]):
        module = get_module_name(frame[1])
        is_helper = module == get_module_name(test.scope) or get_fact_pattern(
            "comparing_helpers"
        ).search(frame[1])
        # A fixture runs before the test has done anything.
        if failure.outcome == "error" or not is_helper:
            return Traits(Subject("frame", frame[2], module), "", "")
    return traits


def traits_in_name(test: NodeId, failure: Failure | None = None) -> Traits:
    """With a failure, its traceback shows where the name of the test's function ends."""
    if is_model(test):
        # Half precision upsets many a model, each for its own reason, so no dtype is to blame.
        return Traits(Subject("model", test.function, test.scope), "", "")
    if not test.scope and (native := _native_test(test.name)):
        return Traits(Subject("test", native), "", "")
    stem, device, dtype = split_test_name(test.function)
    function = _listed_function(stem) if device else ""
    is_generated = bool(function)
    if failure and (not function or _has_frame(failure, stem)):
        frames = _FUNCTION.findall(f"{failure.location}\n{failure.traceback}\n{failure.output}")
        function = max((f for f in frames if f"{stem}_".startswith(f"{f}_")), key=len, default="")
        is_generated = function not in ("", stem) and bool(_SAMPLE.search(failure.message))
    if is_generated:
        return Traits(_operator(stem[len(function) + 1 :]), dtype, function)
    function = function or get_name_prefix(stem) or stem or test.scope.rpartition("/")[2]
    within = _within(test.scope)
    fields = brackets.pieces(test.parameters or "")
    dtype = dtype or next((f.rpartition(".")[2] for f in fields if is_dtype(f)), "")
    if get_fact_pattern("operator_parameter_tests").search(function):
        for word in (
            f for f in fields if f.isidentifier() and classify_value(f) == "word" and len(f) > 2
        ):
            return Traits(Subject("operator", word, f"{within}::{function}"), dtype, function)
    return Traits(Subject("test", function, within), dtype, "")


def _native_test(name: str) -> str:
    """Return lit's file, or GoogleTest's test without its types and values."""
    if case := _GTEST_CASE.fullmatch(name):
        return f"{case[1]}.{case[2]}"
    return _CASE_NUMBER.sub("", name.partition(" :: ")[2])


def _has_frame(failure: Failure, function: str) -> bool:
    return f" {function}\n" in failure.traceback or f"def {function}(" in failure.traceback


@lru_cache(maxsize=4096)
def _listed_function(stem: str) -> str:
    starts = list(accumulate(stem.split("_", _MOST_WORDS)[:-1], "{}_{}".format))
    is_whole = stem in OPERATOR_TESTS
    return "" if is_whole else next((s for s in reversed(starts) if s in OPERATOR_TESTS), "")


@lru_cache(maxsize=4096)
def _operator(written: str) -> Subject:
    return Subject(
        "operator",
        get_fact_pattern("around_operators").sub("", get_name_prefix(written) or written),
    )


@lru_cache(maxsize=1024)
def _within(scope: str) -> str:
    """The folders of a path are left out, as they depend on `--root`."""
    return "::".join([get_module_name(scope), *NodeId(scope).classes])
