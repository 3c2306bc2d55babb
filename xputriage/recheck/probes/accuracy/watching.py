"""Watches one run of a test: the operators that it calls, and the tensors that it compares."""

import random
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import wraps
from importlib import import_module
from types import CodeType, FrameType
from typing import Any
from unittest.mock import patch

import torch
from torch.testing._comparison import TensorLikePair

from .comparisons import Call, Comparison
from .measuring import Measurement, measure
from .tensors import copied, plain, tensors_in

_LIBRARIES = ("torch.", "numpy.", "triton.testing", "unittest.", "contextlib", f"{__package__}.")
# Functions that compare their first two arguments, and their default rtol and atol.
_COMPARERS: dict[str, dict[str, tuple[float, float]]] = {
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


def _in_test(frames: Iterator[tuple[FrameType, int]]) -> tuple[CodeType, int] | None:
    for frame, line in frames:
        if not frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
            return frame.f_code, line
    return None


def _origins(error: BaseException | None) -> Iterator[tuple[CodeType, int] | None]:
    """PyTorch wraps an error in another, to name the sample."""
    for _ in range(5):
        if error:
            yield _in_test(reversed(list(traceback.walk_tb(error.__traceback__))))
            error = error.__cause__ or error.__context__


class Watch(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.measured: list[Measurement] = []
        # The comparison that ended the test.
        self.failed: Comparison | None = None
        self.raised, self.skipped = "", False
        # The latest first.
        self._calls: deque[Call] = deque(maxlen=4)
        self._last: tuple[Any, Callable[[], Comparison]] | None = None
        self._paused = False

    def __enter__(self) -> "Watch":
        # Unseeded inputs would look like results that vary.
        random.seed(0)
        torch.manual_seed(0)
        if numpy := sys.modules.get("numpy"):
            numpy.random.seed(0)
        self._wrap(TensorLikePair, "_compare_regular_values_close", self._compare_pair)
        if opinfo := sys.modules.get("torch.testing._internal.opinfo.core"):
            self._wrap(opinfo.OpInfo, "__call__", self._call)
        for module, functions in _COMPARERS.items():
            for name, tolerances in (
                functions.items() if module.split(".")[0] in sys.modules else ()
            ):
                self._wrap(import_module(module), name, self._comparer(*tolerances))
        self._wrap(torch.Tensor, "__eq__", self._comparer(0, 0))
        return self

    def end(self, error: BaseException | None, skipped: bool) -> None:
        self.skipped, last, self._last = skipped, self._last, None
        self._calls.clear()
        if error is None:
            return
        self.raised = f"{type(error).__name__}: {error}"[:1000]
        if last and last[0] and any(_is_near(origin, last[0]) for origin in _origins(error)):
            # Not everything that is compared is a pair of tensors.
            with suppress(Exception):
                comparison = last[1]()
                self.failed = comparison if comparison.mismatched.any() else None

    def _wrap(self, owner: Any, name: str, watcher: Callable[..., Any]) -> None:
        real = getattr(owner, name)

        @wraps(real)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if torch.compiler.is_compiling() or self._paused:
                return real(*args, **kwargs)
            with self._pause():
                return watcher(real, *args, **kwargs)

        self.enter_context(patch.object(owner, name, wrapper))

    @contextmanager
    def _pause(self) -> Iterator[None]:
        self._paused = True
        try:
            yield
        finally:
            self._paused = False

    def _call(self, real: Any, info: Any, /, *args: Any, **kwargs: Any) -> Any:
        inputs = None
        with suppress(Exception):
            inputs = copied((args, kwargs))
        result = real(info, *args, **kwargs)
        if inputs:
            self._calls.appendleft(Call(info, inputs, tensors_in(result)))
        return result

    def _remember(self, actual: Any, expected: Any, rtol: float, atol: float) -> None:
        def build() -> Comparison:
            sides = torch.broadcast_tensors(
                *(plain(torch.as_tensor(s)) for s in (actual, expected))
            )
            return Comparison(sides[0], sides[1], rtol, atol)

        self._last = _in_test(traceback.walk_stack(sys._getframe())), build

    def _comparer(self, rtol: float, atol: float) -> Callable[..., Any]:
        def compare(real: Any, /, *args: Any, **kwargs: Any) -> Any:
            if len(args) >= 2:
                given = dict(zip(("rtol", "atol"), args[2:], strict=False)) | kwargs
                self._remember(args[0], args[1], given.get("rtol", rtol), given.get("atol", atol))
            return real(*args, **kwargs)

        return compare

    def _compare_pair(self, real: Any, pair: Any, actual: Any, expected: Any, **how: Any) -> None:
        try:
            real(pair, actual, expected, **how)
        except Exception:
            self._remember(actual, expected, how["rtol"], how["atol"])
            stack = {frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe())}
            sides = plain(actual), plain(expected)
            comparison = Comparison(*sides, how["rtol"], how["atol"], "assertEqual" in stack)
            if "assertNotEqual" in stack or not (found := measure(comparison, self._calls)):
                raise
            # The test goes on to its other samples.
            self.measured.append(found)


def _is_near(one: tuple[CodeType, int] | None, other: tuple[CodeType, int]) -> bool:
    return one is not None and one[0] is other[0] and abs(one[1] - other[1]) <= _NEARBY_LINES
