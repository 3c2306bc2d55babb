"""lit as a `Runner`. An id is `SUITE :: folder/file`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from xputriage.model.ids import NodeId
from xputriage.model.lit_names import is_shard
from xputriage.model.results import Suite
from xputriage.reproduce.runner import batches, escaped, whole_names
from xputriage.reproduce.shells import Invocation

# A program's path, and then a suite and a test of GoogleTest, or a shard.
_IN_PROGRAM = re.compile(r"(.*? :: .*?Tests?(?:_exe)?/)(\w+(?:/\w+)+)")


def calls(tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
    files = []
    programs: dict[str, list[str]] = defaultdict(list)
    for name in map(str, tests):
        if inner := _IN_PROGRAM.fullmatch(name):
            # How a program is cut into shards depends on the machine.
            programs[inner[1]].append("*" if is_shard(name) else inner[2].replace("/", "?"))
        else:
            files.append(_pattern(name))
    for pattern in whole_names(files):
        yield Invocation("", {}, ("-v", "--filter", pattern, "."), "lit")
    for program, names in programs.items():
        for batch in batches(names):
            arguments = ("-v", "--filter", f"^{_pattern(program)}", ".")
            yield Invocation("", {"GTEST_FILTER": ":".join(batch)}, arguments, "lit")


def _pattern(name: str) -> str:
    """Match whatever `spelt` would have given this name."""
    suite, _, path = name.partition(" :: ")
    folder, slash, file = path.rpartition("/")
    folder = escaped(folder).replace("_", "[._]")
    return f"{escaped(suite).replace('-', '[.-]')} :: {folder}{slash}{escaped(file)}"
