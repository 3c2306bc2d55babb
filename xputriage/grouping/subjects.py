"""Finds what broke, where the message does not say: an operator, test, model, line or kernel."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from xputriage.messages.frames import Frame
from xputriage.model.benchmarks import is_model
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.kernels import Launch
from xputriage.parameters import pytest_ids
from xputriage.parameters.pytorch_names import get_name_prefix, split_test_name
from xputriage.parameters.table import classify_value, is_dtype
from xputriage.projects.facts import OPERATOR_TESTS, get_fact_pattern, get_module_name
from xputriage.recorder import KEPT_LAUNCHES
from xputriage.rules.rule import Rule

# What kind of thing a subject is. Those after `model` are found by `merging`. A `frame` is the
# function of an assertion whose traceback is gone.
Basis = Literal[
    "operator",
    "test",
    "line",
    "frame",
    "model",
    "kernel",
    "tests",
    "dtype",
    "function",
    "gpu",
    "wording",
]

_TEST_FUNCTION = re.compile(r"\b(?:in|def) (test\w*)")
# One line is ported from device to device.
_DEVICE = re.compile(r"(?i)cuda|xpu|cpu")
# PyTorch names the sample of an operator's test that failed.
_SAMPLE = re.compile(r"Caused by \w+ input at index ")
_GTEST_CASE = re.compile(r"(?:\w+/)?(?P<suite>\w*[^\W\d]\w*)(?:/\d+)?\.(?P<test>\w+)(?:/.+)?")
_CASE_NUMBER = re.compile(r"/\d+(?=/|$)")
_MAX_FUNCTION_WORDS = 12
# Time, memory or a tool is lacking in whichever launch comes next.
_NO_KERNELS_FAULT = ("environment", "timeout", "out-of-memory")


class Subject(NamedTuple):
    """What broke. All three fields go into a cause's id, so they must be the same every night."""

    basis: Basis
    name: str
    # Tells apart two of one name.
    within: str = ""

    @property
    def is_shared(self) -> bool:
        """Whether it ties together operators or tests that are otherwise unrelated."""
        return self.basis in ("dtype", "function", "gpu")


class Traits(NamedTuple):
    """What a failure may have in common with others."""

    subject: Subject
    dtype: str = ""
    # The test function, where that runs for many operators.
    function: str = ""

    @property
    def test_function(self) -> str:
        """The test function, whether or not it runs for many operators."""
        return self.function or self.subject.name


def make_line_subject(frame: Frame) -> Subject:
    """Return the subject that is one line, which stays the same when the line moves."""
    file, function, statement = frame.key
    statement = _DEVICE.sub("", "".join(statement.split()))
    return Subject("line", function or file, f"{get_module_name(file)}: {statement}")


def make_kernel_subject(launch: Launch) -> Subject:
    """Return the subject that is one kernel, which stays the same when the kernel moves."""
    return Subject("kernel", launch.name, get_module_name(launch.location.rpartition(":")[0]))


def find_failed_launch(failure: Failure, rule: Rule | None) -> Launch | None:
    """Return the launch that caused a failure, where the recorded launches show it."""
    if failure.follows or failure.sick_card or failure.category in _NO_KERNELS_FAULT:
        return None
    has_died = failure.crashed or failure.category == "crash"
    suspects = [
        launch
        for launch in failure.kernels
        if (launch.ending == "raised" and not launch.handled)
        or (launch.ending == "unfinished" and has_died)
    ]
    # A GPU's fault shows later, in any launch or in none, unless each waits for its kernel.
    is_gpu_fault = rule and (rule.breaks_process or rule.category == "device-lost")
    if is_gpu_fault and not all(launch.blocking for launch in failure.kernels):
        suspects = []
        # PyTorch's own kernels, which are not recorded, often assert but seldom lose the device.
        if failure.category == "device-lost":
            suspects = _list_only_kernel(failure.kernels)
    if len({(launch.name, launch.location) for launch in suspects}) == 1:
        return suspects[-1]
    return None


def _list_only_kernel(launches: Sequence[Launch]) -> list[Launch]:
    """Return a test's launches that reached the GPU, if none of them can have been dropped."""
    if len(launches) >= KEPT_LAUNCHES:
        return []
    reached = []
    for launch in launches:
        # A tuner launches many times, and a kernel has registers once it is loaded.
        may_have_run = launch.tuning or launch.ending == "unfinished"
        if launch.ending == "returned" or (may_have_run and launch.registers is not None):
            reached.append(launch)
    return reached


def find_name_traits(test: NodeId, failure: Failure | None = None) -> Traits:
    """Return the traits that a test's name shows.

    A failure's frames help to tell where the name of the test function ends.
    """
    if is_model(test):
        # Half precision upsets many a model, each for its own reason, so no dtype is to blame.
        return Traits(Subject("model", test.function, test.scope))
    if not test.scope:
        native_test = _parse_native_test(test.name)
        if native_test:
            return Traits(Subject("test", native_test))

    stem, device, dtype = split_test_name(test.function)
    function = ""
    if device:
        function = _find_operator_test(stem)
    names_operator = bool(function)
    if failure and (not function or _has_frame(failure, stem)):
        function = _find_function_in_frames(failure, stem)
        names_operator = function not in ("", stem) and bool(_SAMPLE.search(failure.message))
    if names_operator:
        return Traits(_make_operator_subject(stem[len(function) + 1 :]), dtype, function)
    function = function or get_name_prefix(stem) or stem or test.scope.rpartition("/")[2]
    return _find_parameter_traits(test, function, dtype)


def _find_parameter_traits(test: NodeId, function: str, dtype: str) -> Traits:
    """Return the traits of a test whose operator and dtype, if any, are among its parameters."""
    scope = _shorten_scope(test.scope)
    values = pytest_ids.split_fields(test.parameters or "")
    dtype = dtype or next((value.rpartition(".")[2] for value in values if is_dtype(value)), "")
    if get_fact_pattern("operator_parameter_tests").search(function):
        for value in values:
            if value.isidentifier() and classify_value(value) == "word" and len(value) > 2:
                return Traits(Subject("operator", value, f"{scope}::{function}"), dtype, function)
    return Traits(Subject("test", function, scope), dtype)


def _parse_native_test(name: str) -> str:
    """Return lit's file, or GoogleTest's test without its types and values."""
    case = _GTEST_CASE.fullmatch(name)
    if case:
        return f"{case['suite']}.{case['test']}"
    return _CASE_NUMBER.sub("", name.partition(" :: ")[2])


def _has_frame(failure: Failure, function: str) -> bool:
    return any(frame.function == function for frame in failure.signature.frames)


def _find_function_in_frames(failure: Failure, stem: str) -> str:
    """Return the longest name of a test function in a failure's frames that starts `stem`."""
    functions = [frame.function for frame in failure.signature.frames]
    if failure.output or not functions:
        # A crash has its stack in its output.
        functions += _TEST_FUNCTION.findall(f"{failure.raised_at}\n{failure.output}")
    fitting = [function for function in functions if f"{stem}_".startswith(f"{function}_")]
    return max(fitting, key=len, default="")


@lru_cache(maxsize=4096)
def _find_operator_test(stem: str) -> str:
    """Return the longest of PyTorch's operator tests whose name starts `stem`, and is not all."""
    if stem in OPERATOR_TESTS:
        return ""
    words = stem.split("_", _MAX_FUNCTION_WORDS)
    for count in range(len(words) - 1, 0, -1):
        function = "_".join(words[:count])
        if function in OPERATOR_TESTS:
            return function
    return ""


@lru_cache(maxsize=4096)
def _make_operator_subject(spelling: str) -> Subject:
    name = get_name_prefix(spelling) or spelling
    return Subject("operator", get_fact_pattern("around_operators").sub("", name))


@lru_cache(maxsize=1024)
def _shorten_scope(scope: str) -> str:
    """Leave out the folders of a scope's path, as they depend on `--root`."""
    return "::".join([get_module_name(scope), *NodeId(scope).classes])
