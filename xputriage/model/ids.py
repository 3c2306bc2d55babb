"""A test's id, and how it is read from the spellings of pytest, JUnit and unittest.

The *scope* of a test is its id without the last name: `path.py::Class`. Whether two spellings
name one test is decided in `matching`.
"""

import re
from functools import lru_cache
from typing import NamedTuple

# Ids that start so stand for a failure whose test the input does not name.
PROCESS = "(process) "
UNNAMED = "(unnamed) "
_STACK_FRAME = re.compile(rf"{re.escape(PROCESS)}(.+\.py) in (\w+)")
_UNITTEST_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


class NodeId(NamedTuple):
    """`path.py::Class` and `test[1]`. A module that failed to import has no name."""

    scope: str
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> "NodeId":
        """Parse an id as pytest prints it."""
        # Parameters may hold `::` themselves.
        scope, separator, _ = text.partition("[")[0].rpartition("::")
        if not separator and text.endswith(".py"):
            return cls(text)
        # lit's `SUITE :: path` is one name.
        if not separator or scope.endswith(" "):
            return cls("", text)
        # Half the cost of calling the class, which counts for 50,000 failures.
        return tuple.__new__(cls, (scope, text[len(scope) + 2 :]))

    @classmethod
    def parse_typed(cls, text: str) -> "NodeId":
        """Parse an id as people type it, with either slash."""
        head, bracket, parameters = text.partition("[")
        return cls.parse(head.replace("\\", "/") + bracket + parameters)

    @classmethod
    def from_stack(cls, file: str, function: str) -> "NodeId":
        """Return the id of a process that died in a function.

        A stack names no class and no parameters, so it stands for no one test.
        """
        if file:
            return cls("", f"{PROCESS}{file} in {function}")
        return cls("", f"{PROCESS}in {function}")

    def __str__(self) -> str:
        scope, name = self
        if scope and name:
            return f"{scope}::{name}"
        return scope or name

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
        if bracket and text.endswith("]"):
            return text[:-1]
        return None

    @property
    def is_placeholder(self) -> bool:
        """Whether it stands for a failure whose test is unknown."""
        return (self.scope or self.name).startswith((PROCESS, UNNAMED))

    @property
    def is_process(self) -> bool:
        """Whether it stands for a process that died outside any known test."""
        return (self.scope or self.name).startswith(PROCESS)

    @property
    def stack_frame(self) -> tuple[str, str] | None:
        """The file and function that `from_stack` was given."""
        match = _STACK_FRAME.fullmatch(self.name)
        if match is None:
            return None
        return match[1], match[2]

    def strip_parameters(self) -> "NodeId":
        """Return the id of the test function."""
        return NodeId(self.scope, self.function)


INTERNAL_ERROR = NodeId("", f"{UNNAMED}pytest's internal error")


@lru_cache(maxsize=4096)
def get_file(scope: str) -> str:
    """Return a scope's Python file, or nothing where the input names none."""
    path = scope.partition("::")[0]
    if path.endswith(".py"):
        return path
    return ""


def replace_file(scope: str, file: str) -> str:
    """Return the scope with another path to its file."""
    return file + scope.removeprefix(get_file(scope))


def ends_in(path: str, ending: str) -> bool:
    """Whether `ending` is the same path, written from the same folder or a deeper one."""
    return f"/{path}".endswith(f"/{ending}")


def is_absolute(path: str) -> bool:
    """Whether it is a path on the machine that ran the tests, of either system."""
    return path.startswith("/") or path[1:3] == ":/"


def make_dotted(scope: str) -> str:
    """Spell `../test/a.py::Class` and the classname `test.a.Class` alike."""
    return ".".join(part for part in re.split(r"[./\\:]+", scope) if part not in ("", "py"))


def parse_classname(classname: str, file: str = "") -> str:
    """Return the scope of a JUnit classname: `a.test_b.TestC` is `a/test_b.py::TestC`.

    `file` is the report's attribute of that name. Without a module the scope is the class alone.
    """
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

    # The capitalised names at the end are classes.
    first_class = len(parts)
    while first_class and parts[first_class - 1].lstrip("_")[:1].isupper():
        first_class -= 1
    if first_class == 0:
        return "::".join(parts)
    path = "/".join(parts[:first_class]) + ".py"
    return "::".join([path, *parts[first_class:]])


def parse_unittest_id(name: str, dotted: str, file: str = "") -> NodeId:
    """Parse `name (dotted)`. What fails outside any test is the class's, or the module's."""
    if "_FailedTest" in dotted:
        return NodeId(parse_classname(dotted.partition("_FailedTest.")[2] or name))
    # Python 3.11 repeats the test's name inside the brackets.
    classname = dotted.removesuffix(f".{name}")
    module, _, classes = classname.partition(".")
    if file and module == "__main__":
        scope = parse_classname(classes, file)
    else:
        scope = parse_classname(classname)
    if name not in _UNITTEST_FIXTURES:
        return NodeId(scope, name)
    if scope:
        return NodeId(scope)
    return NodeId("", f"{UNNAMED}{name}")


def make_module_scope(dotted: str) -> str:
    """Return the file of a module that could not be collected."""
    return dotted.removesuffix(".py").replace("\\", "/").replace(".", "/") + ".py"


def make_classname(scope: str) -> str:
    """Return the `classname` that pytest writes into JUnit XML for a scope."""
    path, *classes = scope.split("::")
    return ".".join([path.removesuffix(".py").replace("/", "."), *classes])
