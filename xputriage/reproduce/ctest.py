"""CTest as a `Runner`. An id is the test's name."""

from collections.abc import Iterator, Sequence

from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.reproduce.runner import escaped, whole_names
from xputriage.reproduce.shells import Invocation


def calls(tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
    for pattern in whole_names(escaped(str(test)) for test in tests):
        # In the wrong folder it would otherwise run nothing, and succeed.
        arguments = ("--output-on-failure", "--no-tests=error", "-R", pattern)
        yield Invocation("", {}, arguments, "ctest")
