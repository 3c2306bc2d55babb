"""lit as a `Runner`. An id is `SUITE :: folder/file`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.runners.patterns import batches, escaped, whole_names
from xputriage.runners.shells import Invocation

_SHARD = re.compile(r"/\d+/\d+$")
# A program's path, and then a suite and a test of GoogleTest, or a shard.
_IN_PROGRAM = re.compile(r"(.*? :: .*?Tests?(?:_exe)?/)(\w+(?:/\w+)+)")


def format_xml_name(name: str) -> str:
    """Spell a name as lit's XML does, which has no dots in the suite's name or in folders."""
    suite, _, path = name.partition(" :: ")
    *folders, file = path.split("/")
    folders = ["." if folder in (".", "_") else folder.replace(".", "_") for folder in folders]
    return f"{suite.replace('.', '-')} :: {'/'.join([*folders, file])}"


def from_junit(classname: str, name: str) -> str:
    suite, _, folder = classname.partition(".")
    return format_xml_name(
        f"{suite} :: {name}" if folder in (suite, "") else f"{suite} :: {folder}/{name}"
    )


def is_shard(name: str) -> bool:
    return _SHARD.search(name) is not None


def is_case_of_gtest(name: str) -> bool:
    """A file has an extension in lower case."""
    return not is_shard(name) and not re.search(r"\.[a-z][^./]*$", name)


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
