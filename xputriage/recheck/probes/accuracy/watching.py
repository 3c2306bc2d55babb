"""Watches one run of a test: the operators that it calls, and the tensors that it compares."""

import random
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import wraps
from importlib import import_module
from types import CodeType, FrameType
from typing import Any, NamedTuple
from unittest.mock import patch

import pytest
import torch
from torch.testing._comparison import TensorLikePair

from .measuring import Measurement, measure_comparison
from .own_comparisons import find_comparison
from .tensors import OperatorCall, TensorComparison, clone_tensors, list_tensors, normalize

# The modules whose frames are no part of a test.
_LIBRARIES = (
    "torch.",
    "numpy.",
    "triton.testing",
    "unittest.",
    "contextlib",
    "_pytest.",
    "pluggy.",
    f"{__package__}.",
)
# Functions that compare their first two arguments, and their default rtol and atol.
_COMPARISON_FUNCTIONS: dict[str, dict[str, tuple[float, float]]] = {
    "torch": {"allclose": (1e-5, 1e-8), "equal": (0, 0)},
    "numpy": {"allclose": (1e-5, 1e-8), "array_equal": (0, 0)},
    "numpy.testing": {
        "assert_allclose": (1e-7, 0),
        "assert_array_equal": (0, 0),
        "assert_equal": (0, 0),
    },
}
# An assertion may span lines, or follow the comparison that it checks.
_NEARBY_LINES = 3
_MAX_CHAINED_ERRORS = 5
_CALLS_KEPT = 4
# A comparison is looked for where the error was raised, and in the call of that function.
_FRAMES_SEARCHED = 2


class _CodeLine(NamedTuple):
    code: CodeType
    number: int


class _RawComparison(NamedTuple):
    """The arguments of a comparison. They are converted only if it turns out to end the test."""

    line: _CodeLine | None
    actual: Any
    expected: Any
    rtol: float
    atol: float

    def convert(self) -> TensorComparison:
        actual, expected = torch.broadcast_tensors(
            normalize(torch.as_tensor(self.actual)), normalize(torch.as_tensor(self.expected))
        )
        return TensorComparison(actual, expected, self.rtol, self.atol)


class ComparisonWatcher(ExitStack):
    """A context in which OpInfo calls and comparisons are patched, and what it saw in them."""

    def __init__(self) -> None:
        super().__init__()
        # One for each failed comparison of an OpInfo's result.
        self.measurements: list[Measurement] = []
        # The comparison that ended the test.
        self.failed_comparison: TensorComparison | None = None
        self.error = ""
        self.is_skipped = False
        # The latest first.
        self._calls: deque[OperatorCall] = deque(maxlen=_CALLS_KEPT)
        self._last_comparison: _RawComparison | None = None
        self._is_in_hook = False

    def __enter__(self) -> "ComparisonWatcher":
        # Unseeded inputs would look like results that vary.
        random.seed(0)
        torch.manual_seed(0)
        numpy = sys.modules.get("numpy")
        if numpy:
            numpy.random.seed(0)

        self._patch(TensorLikePair, "_compare_regular_values_close", self._watch_assert_close)
        opinfo = sys.modules.get("torch.testing._internal.opinfo.core")
        if opinfo:
            self._patch(opinfo.OpInfo, "__call__", self._watch_operator)
        for module, functions in _COMPARISON_FUNCTIONS.items():
            if module.partition(".")[0] not in sys.modules:
                continue
            for name, (rtol, atol) in functions.items():
                self._patch(import_module(module), name, self._make_comparison_hook(rtol, atol))
        self._patch(torch.Tensor, "__eq__", self._make_comparison_hook(0, 0))
        return self

    def finish(self, error: BaseException | None, is_skipped: bool) -> None:
        """Record how the test ended, and let go of its tensors."""
        self.is_skipped = is_skipped
        last = self._last_comparison
        self._last_comparison = None
        self._calls.clear()
        if error is None:
            return
        self.error = f"{type(error).__name__}: {error}"[:1000]
        if last and last.line and _is_raised_near(error, last.line):
            # Not everything that is compared is a pair of tensors.
            with suppress(Exception):
                comparison = last.convert()
                if comparison.mismatches.any():
                    self.failed_comparison = comparison
        # In `(a - b).abs().max() == 0`, what was seen is not the pair that matters.
        is_with_number = last and isinstance(last.expected, int | float)
        if (is_with_number or not self.failed_comparison) and not self.measurements:
            self._find_own_comparison(error)

    def _find_own_comparison(self, error: BaseException) -> None:
        # Any other error may be the device's, and a statement that broke it is not run again.
        if not isinstance(error, AssertionError | ValueError | pytest.fail.Exception):
            return
        frames = [entry for entry in traceback.walk_tb(error.__traceback__) if _is_own(entry[0])]
        # The source may be gone, and the device out of memory.
        with suppress(Exception):
            comparison = find_comparison(error, frames[::-1][:_FRAMES_SEARCHED])
            if comparison and comparison.mismatches.any():
                self.failed_comparison = comparison

    def _patch(self, owner: Any, name: str, hook: Callable[..., Any]) -> None:
        """Send the test's calls of a function to `hook(original, *args, **kwargs)`."""
        original = getattr(owner, name)

        @wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if torch.compiler.is_compiling() or self._is_in_hook:
                return original(*args, **kwargs)
            self._is_in_hook = True
            try:
                return hook(original, *args, **kwargs)
            finally:
                self._is_in_hook = False

        self.enter_context(patch.object(owner, name, wrapper))

    def _watch_operator(self, original: Any, info: Any, /, *args: Any, **kwargs: Any) -> Any:
        inputs = None
        with suppress(Exception):
            inputs = clone_tensors((args, kwargs))
        result = original(info, *args, **kwargs)
        if inputs:
            self._calls.appendleft(OperatorCall(info, inputs, list_tensors(result)))
        return result

    def _watch_assert_close(
        self, original: Any, pair: Any, actual: Any, expected: Any, **options: Any
    ) -> None:
        try:
            original(pair, actual, expected, **options)
        except Exception:
            rtol, atol = options["rtol"], options["atol"]
            self._remember_comparison(actual, expected, rtol, atol)
            callers = {frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe())}
            if "assertNotEqual" in callers:
                raise
            comparison = TensorComparison(
                normalize(actual), normalize(expected), rtol, atol, "assertEqual" in callers
            )
            measurement = measure_comparison(comparison, self._calls)
            if not measurement:
                raise
            # The test goes on to its other samples.
            self.measurements.append(measurement)

    def _make_comparison_hook(self, default_rtol: float, default_atol: float) -> Callable[..., Any]:
        def watch_comparison(original: Any, /, *args: Any, **kwargs: Any) -> Any:
            if len(args) >= 2:
                options = dict(zip(("rtol", "atol"), args[2:], strict=False)) | kwargs
                rtol = options.get("rtol", default_rtol)
                atol = options.get("atol", default_atol)
                self._remember_comparison(args[0], args[1], rtol, atol)
            return original(*args, **kwargs)

        return watch_comparison

    def _remember_comparison(self, actual: Any, expected: Any, rtol: float, atol: float) -> None:
        line = _find_test_line(traceback.walk_stack(sys._getframe()))
        self._last_comparison = _RawComparison(line, actual, expected, rtol, atol)


def _is_own(frame: FrameType) -> bool:
    return not frame.f_globals.get("__name__", "").startswith(_LIBRARIES)


def _find_test_line(frames: Iterable[tuple[FrameType, int]]) -> _CodeLine | None:
    """Return the line of the first frame that is in no library."""
    for frame, number in frames:
        if _is_own(frame):
            return _CodeLine(frame.f_code, number)
    return None


def _is_raised_near(error: BaseException | None, line: _CodeLine) -> bool:
    # PyTorch wraps an error in another, to name the sample.
    for _ in range(_MAX_CHAINED_ERRORS):
        if not error:
            break
        origin = _find_test_line(reversed(list(traceback.walk_tb(error.__traceback__))))
        if (
            origin
            and origin.code is line.code
            and abs(origin.number - line.number) <= _NEARBY_LINES
        ):
            return True
        error = error.__cause__ or error.__context__
    return False
