"""A test's id, its spellings, and when two spellings name one test."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

# Ids that start so stand for a failure whose test the input does not name.
PROCESS = "(process) "
UNNAMED = "(unnamed) "
_IN_FUNCTION = re.compile(rf"{re.escape(PROCESS)}(.+\.py) in (\w+)")
_UNITTEST_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


class NodeId(NamedTuple):
    """`path.py::Class` and `test[1]`. A module that failed to import has no name."""

    scope: str
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> "NodeId":
        # Parameters may hold `::` themselves.
        scope, separator, _ = text.partition("[")[0].rpartition("::")
        if separator:
            # lit's `SUITE :: path` is one name.
            if scope[-1:] == " ":
                return cls("", text)
            # Half the cost of calling the class, which counts for 50,000 failures.
            return tuple.__new__(cls, (scope, text[len(scope) + 2 :]))
        return cls(text) if text.endswith(".py") else cls("", text)

    @classmethod
    def typed(cls, text: str) -> "NodeId":
        """Parse an id as people type it, with either slash."""
        head, bracket, parameters = text.partition("[")
        return cls.parse(head.replace("\\", "/") + bracket + parameters)

    @classmethod
    def from_stack(cls, file: str, function: str) -> "NodeId":
        """A stack names no class and no parameters, so it stands for no one test."""
        return cls("", f"{PROCESS}{file} in {function}" if file else f"{PROCESS}in {function}")

    def __str__(self) -> str:
        scope, name = self
        return f"{scope}::{name}" if scope and name else scope or name

    @property
    def file(self) -> str:
        return get_file(self.scope)

    @property
    def classes(self) -> list[str]:
        return [part for part in self.scope.split("::") if part and "." not in part]

    @property
    def function(self) -> str:
        return self.name.partition("[")[0]

    @property
    def parameters(self) -> str | None:
        """The text between the brackets."""
        _, bracket, text = self.name.partition("[")
        return text[:-1] if bracket and text.endswith("]") else None

    @property
    def is_placeholder(self) -> bool:
        return (self.scope or self.name).startswith((PROCESS, UNNAMED))

    @property
    def is_process(self) -> bool:
        return (self.scope or self.name).startswith(PROCESS)

    @property
    def stack_frame(self) -> tuple[str, str] | None:
        """The file and function that `of_stack` was given."""
        found = _IN_FUNCTION.fullmatch(self.name)
        return found and (found[1], found[2])

    def strip_parameters(self) -> "NodeId":
        return NodeId(self.scope, self.function)


INTERNAL_ERROR = NodeId("", f"{UNNAMED}pytest's internal error")


@lru_cache(maxsize=4096)
def get_file(scope: str) -> str:
    """Return a scope's Python file, or nothing where the input names none."""
    path = scope.partition("::")[0]
    return path if path.endswith(".py") else ""


def replace_file(scope: str, file: str) -> str:
    """Return the scope with another path to its file."""
    return file + scope.removeprefix(get_file(scope))


def ends_in(path: str, ending: str) -> bool:
    """Whether `ending` is the same path, written from the same folder or a deeper one."""
    return f"/{path}".endswith(f"/{ending}")


def count_shared_folders(one: str, other: str) -> int:
    """Count the folders with which two paths end alike."""
    pairs = zip(one.split("/")[::-1], other.split("/")[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1] not in ("", "."), pairs)))


def is_absolute(path: str) -> bool:
    """Whether it is a path on the machine that ran the tests, of either system."""
    return path.startswith("/") or path[1:3] == ":/"


def make_dotted(scope: str) -> str:
    """Spell `../test/a.py::Class` and the classname `test.a.Class` alike."""
    return ".".join(part for part in re.split(r"[./\\:]+", scope) if part not in ("", "py"))


def list_dotted_suffixes(name: str) -> Iterator[str]:
    """Yield `a.b.c`, `b.c` and `c`."""
    while name:
        yield name
        name = name.partition(".")[2]


def match_scopes(these: Iterable[str], those: Iterable[str]) -> dict[str, str]:
    """Map each of these scopes to those' spelling of it, where their paths start elsewhere.

    With `--root` a report says `test_a.py` where one without says `suite/test_a.py`.
    """
    mine, theirs = set(filter(get_file, these)), set(filter(get_file, those))
    paired = dict(_pairs(mine - theirs, theirs - mine))
    # A class that only one side has is still in its file.
    files = {get_file(old): get_file(new) for old, new in sorted(paired.items())}
    taken = mine | set(paired.values())
    rest = (scope for scope in mine - theirs - paired.keys() if get_file(scope) in files)
    return paired | {
        s: new for s in rest if (new := replace_file(s, files[get_file(s)])) not in taken
    }


def _pairs(before: set[str], after: set[str]) -> Iterator[tuple[str, str]]:
    """Pair two scopes if one ends in the whole of the other, and no third fits as well."""
    whole = {make_dotted(scope) for scope in before | after}
    ending_in: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, scopes in enumerate((before, after)):
        for scope in scopes:
            for ending in whole.intersection(list_dotted_suffixes(make_dotted(scope))):
                ending_in[ending][side].append(scope)
    settled: set[str] = set()
    for ending in sorted(ending_in, key=len, reverse=True):
        olds, news = ([s for s in side if s not in settled] for side in ending_in[ending])
        if olds and news and ending in map(make_dotted, olds + news):
            settled.update(olds, news)
            if len(olds) == len(news) == 1:
                yield olds[0], news[0]


def parse_classname(classname: str, file: str = "") -> str:
    """`a.test_b.TestC` is `a/test_b.py::TestC`. Without a module the scope is the class alone."""
    module = file.replace("\\", "/").removesuffix(".py")
    if module:
        dotted = module.replace("/", ".")
        if f"{classname}.".startswith(f"{dotted}."):
            return f"{module}.py" + classname[len(dotted) :].replace(".", "::")
        if "." not in classname:
            classname = f"{dotted}.{classname}"
    parts = [part for part in classname.replace("\\", "/").split(".") if part]
    if parts[:1] == ["__main__"] or classname.startswith("."):
        return "::".join(part for part in parts if part != "__main__")
    split = len(parts)
    while split and parts[split - 1].lstrip("_")[:1].isupper():
        split -= 1
    path = ["/".join(parts[:split]) + ".py"] if split else []
    return "::".join(path + parts[split:])


def parse_unittest_id(name: str, dotted: str, file: str = "") -> NodeId:
    """Read `name (dotted)`. What fails outside any test is the class's, or the module's."""
    if "_FailedTest" in dotted:
        return NodeId(parse_classname(dotted.partition("_FailedTest.")[2] or name))
    # Python 3.11 repeats the test's name inside the brackets.
    classname = dotted.removesuffix(f".{name}")
    if file and classname.partition(".")[0] == "__main__":
        scope = parse_classname(classname.partition(".")[2], file)
    else:
        scope = parse_classname(classname)
    if name in _UNITTEST_FIXTURES:
        return NodeId(scope) if scope else NodeId("", f"{UNNAMED}{name}")
    return NodeId(scope, name)


def make_module_scope(dotted: str) -> str:
    """Return the file of a module that could not be collected."""
    return dotted.removesuffix(".py").replace("\\", "/").replace(".", "/") + ".py"


def make_classname(scope: str) -> str:
    path, *classes = scope.split("::")
    return ".".join([path.removesuffix(".py").replace("/", "."), *classes])
