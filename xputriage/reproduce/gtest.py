"""GoogleTest as a `Runner`. An id is `Suite.Test`, or `Suite.*` for a failure in its fixture."""

import re
from collections.abc import Iterator, Sequence

from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.reproduce.runner import batches
from xputriage.reproduce.shells import Invocation

# No output of GoogleTest names the program, but a report is named after it by default.
_PROGRAM = re.compile(r"(?!(?:test_detail|stdin|.*-gtest)$)\w[\w.+-]*", re.A)
# A filter has no escapes, but `?` stands for any character.
_SPECIAL = re.compile(r"[-:*](?!$)|[-:]")


def calls(tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
    program = f"./{suite.name}" if _PROGRAM.fullmatch(suite.name) else "path/to/PROGRAM"
    for batch in batches(_SPECIAL.sub("?", str(test)) for test in tests):
        disabled = ["--gtest_also_run_disabled_tests"] * any("DISABLED_" in n for n in batch)
        yield Invocation("", {}, (f"--gtest_filter={':'.join(batch)}", *disabled), program)
