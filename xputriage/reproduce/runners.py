"""The test runners, and the arguments with which each selects tests.

To add one, write a class that is a `Runner` and list it in `RUNNERS`.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from xputriage.messages.tracebacks import find_own_file
from xputriage.model import benchmarks
from xputriage.model.ids import NodeId, get_file, is_absolute
from xputriage.model.lit_names import is_shard
from xputriage.model.results import Suite
from xputriage.recorder.masking import MASK
from xputriage.reproduce.shells import Invocation
from xputriage.util.patterns import escape

# Windows allows a command 32,767 characters, and CMake's regular expressions are smaller still.
_MAX_FILTER_LENGTH = 8000


class Runner(Protocol):
    """A test runner that makes whole commands from the names of tests."""

    def build_invocations(self, tests: Sequence[NodeId], suite: Suite) -> Iterable[Invocation]:
        """Return the fewest commands that run these tests, and none for one that it cannot run.

        The ids come from a report, so none may become an option, or the program to run.
        """


class PytestRunner:
    """pytest. An id is `file.py::Class::test[1]`.

    It is no `Runner`: its commands depend on a project's conventions for each folder, so `Commands`
    builds them from the parts below. It is also the only runner that a re-check can run and judge.
    """

    # Ever wider selections that hold a test, for a command that would be too long.
    WIDENINGS: Sequence[Callable[[NodeId], NodeId]] = (
        NodeId.strip_parameters,
        lambda test: NodeId(test.scope),
        lambda test: NodeId(test.file),
    )
    # The exit statuses for a usage error, such as an id that names no test, and for no tests.
    NOTHING_RAN = (4, 5)

    _TEST_FRAME = re.compile(
        r"""
          File[ ]"(?P<native_file>[^"\n]+\.py)",[ ]line[ ]\d+,?[ ]in[ ](?P<native_test>test\w*)
        | ^(?P<file>\S[^\n:]{0,300}\.py):\d+:[ ]in[ ](?P<test>test\w*)    # `a.py:3: in test_a`
        """,
        re.MULTILINE | re.VERBOSE,
    )
    _PYTHON_NAME = re.compile(r"(?:\w+::)*test\w*")

    def select(self, test: NodeId, folder: str, rootdir: str = "") -> tuple[str, ...]:
        """Return the arguments that select a test from `folder`, or none if nothing can.

        The test's id is relative to `rootdir`.
        """
        scope, name = test
        if MASK in name:
            # No test has this id, so all of the function's cases run.
            name = test.function
        path = _make_path_argument(scope, folder, rootdir)
        if path is not None:
            if name:
                return (f"{path}::{name}",)
            return (path,)
        if test.stack_frame:
            file, function = test.stack_frame
            return (*self.select(NodeId(file), folder, rootdir), "-k", function)
        if "." in scope and not test.file:
            return ()
        qualified_name = "::".join(filter(None, (*test.classes, test.function)))
        if not self._PYTHON_NAME.fullmatch(qualified_name):
            return ()
        return ("-k", qualified_name.replace("::", " and "))

    def find_test_file(self, test: NodeId, traceback: str) -> str:
        """Return the file of a test whose id names none, if its traceback does."""
        for frame in self._TEST_FRAME.finditer(traceback):
            # PyTorch's test names extend their function's.
            if test.name.startswith(frame["native_test"] or frame["test"]):
                file = frame["native_file"] or frame["file"]
                return find_own_file(file.replace("\\", "/"), traceback)
        return find_own_file("", traceback)

    def list_report_arguments(self, xml: Path, scratch: Path, may_crash: bool) -> list[str]:
        """Return the arguments that make it name each test in its log, and write `xml`."""
        arguments = ["--verbosity=1", f"--junitxml={xml}", "-o", f"cache_dir={scratch}"]
        if may_crash:
            # What pytest has captured dies with it.
            arguments.append("--capture=no")
        return arguments

    def has_started(self, printed: str) -> bool:
        """Return whether its output shows that it got as far as a session."""
        return "test session starts" in printed


@lru_cache(maxsize=4096)
def _make_path_argument(scope: str, folder: str, rootdir: str) -> str | None:
    """Spell a scope from `folder`. Return None if it names no file within the project."""
    if not get_file(scope) or is_absolute(scope):
        return None
    path = scope
    if folder != rootdir:
        file, separator, classes = posixpath.join(rootdir, scope).partition("::")
        path = posixpath.relpath(f"/{file}", f"/{folder}") + separator + classes
    if path.startswith(("-", "@")):
        # pytest would take these for an option, or for a file of options.
        return f"./{path}"
    return path


class CTestRunner:
    """CTest. An id is the test's name."""

    def build_invocations(self, tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
        for pattern in _join_patterns(escape(str(test)) for test in tests):
            # Without `--no-tests`, it would run nothing in the wrong folder, and succeed.
            arguments = ("--output-on-failure", "--no-tests=error", "-R", pattern)
            yield Invocation("", {}, arguments, "ctest")


class GoogleTestRunner:
    """GoogleTest. An id is `Suite.Test`, or `Suite.*` for a failure in its fixture."""

    # No output of GoogleTest names the program, but a report is named after it by default.
    _PROGRAM_NAME = re.compile(r"(?!(?:test_detail|stdin|.*-gtest)$)\w[\w.+-]*", re.ASCII)
    # A filter has no escapes for these, but `?` stands for any character. A final `*` is meant.
    _SPECIAL = re.compile(r"[-:*](?!$)|[-:]")

    def build_invocations(self, tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
        program = "path/to/PROGRAM"
        if self._PROGRAM_NAME.fullmatch(suite.name):
            program = f"./{suite.name}"
        for names in _split_filter(self._SPECIAL.sub("?", str(test)) for test in tests):
            arguments = [f"--gtest_filter={':'.join(names)}"]
            if any("DISABLED_" in name for name in names):
                arguments.append("--gtest_also_run_disabled_tests")
            yield Invocation("", {}, tuple(arguments), program)


class LitRunner:
    """LLVM's lit. An id is `SUITE :: folder/file`."""

    # A GoogleTest program and one of its tests, or a shard: `Unit :: ir/IRTests/Suite/Test`.
    _UNIT_TEST = re.compile(r"(?P<program>.*? :: .*?Tests?(?:_exe)?/)(?P<test>\w+(?:/\w+)+)")

    def build_invocations(self, tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
        file_patterns = []
        filters_by_program: dict[str, list[str]] = defaultdict(list)
        for name in map(str, tests):
            unit_test = self._UNIT_TEST.fullmatch(name)
            if not unit_test:
                file_patterns.append(self._make_pattern(name))
            elif is_shard(name):
                # How a program is cut into shards depends on the machine.
                filters_by_program[unit_test["program"]].append("*")
            else:
                filters_by_program[unit_test["program"]].append(unit_test["test"].replace("/", "?"))
        for pattern in _join_patterns(file_patterns):
            yield Invocation("", {}, ("-v", "--filter", pattern, "."), "lit")
        for program, filters in filters_by_program.items():
            arguments = ("-v", "--filter", f"^{self._make_pattern(program)}", ".")
            for batch in _split_filter(filters):
                yield Invocation("", {"GTEST_FILTER": ":".join(batch)}, arguments, "lit")

    def _make_pattern(self, name: str) -> str:
        """Return a pattern for a name in which lit's XML may have replaced dots.

        It writes `-` for a dot in the suite's name, and `_` for one in a folder's.
        """
        suite, _, path = name.partition(" :: ")
        folder, slash, file = path.rpartition("/")
        suite_pattern = escape(suite).replace("-", "[.-]")
        folder_pattern = escape(folder).replace("_", "[._]")
        return f"{suite_pattern} :: {folder_pattern}{slash}{escape(file)}"


class BenchmarkRunner:
    """PyTorch's model benchmarks. An id is a model's name, and commands run from PyTorch's root."""

    # `--only path:FILE,class:NAME` would run any file that a report names.
    _MODEL_NAME = re.compile(r"\w[\w./-]{0,200}", re.ASCII)

    def build_invocations(self, tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
        benchmark = benchmarks.parse_benchmark(suite.name)
        names = {test.function for test in tests}
        models = sorted(filter(self._MODEL_NAME.fullmatch, names))
        if not (models and benchmark.suite and benchmark.mode):
            return
        environment = {
            _VARIABLE_BY_VARIANT[variant]: "1"
            for variant in benchmark.variant
            if variant in _VARIABLE_BY_VARIANT
        }
        script = f"benchmarks/dynamo/{benchmark.suite}.py"
        arguments = (script, *self._list_options(benchmark), *self._select_models(models))
        yield Invocation("", environment, arguments)

    def _list_options(self, benchmark: benchmarks.Benchmark) -> list[str]:
        options = ["--accuracy"]
        dtype = benchmark.upstream_dtype
        if dtype in _AMP_DTYPES:
            options += ["--amp", "--amp-dtype", _AMP_DTYPES[dtype]]
        else:
            options.append(f"--{dtype}")
        options += [f"--{benchmark.mode}", "-d", benchmark.device or "xpu"]
        if set(benchmarks.BACKENDS).isdisjoint(benchmark.variant):
            options += benchmarks.VARIANTS["inductor"]
        for variant in benchmark.variant:
            options += benchmarks.VARIANTS[variant]
        if "with_cudagraphs" not in benchmark.variant:
            options.append("--disable-cudagraphs")
        return options

    def _select_models(self, models: list[str]) -> list[str]:
        if len(models) == 1:
            return ["--only", models[0]]
        # With `-k` each model has a process of its own. Unlike `--only`, it heeds the skip lists.
        pattern = "|".join(model.replace(".", "[.]") for model in models)
        return ["--no-skip", "-k", f"^({pattern})$"]


_AMP_DTYPES = {"amp_bf16": "bfloat16", "amp_fp16": "float16"}
_VARIABLE_BY_VARIANT = {
    "max_autotune": "TORCHINDUCTOR_MAX_AUTOTUNE",
    "cpp_wrapper": "TORCHINDUCTOR_CPP_WRAPPER",
}


def _join_patterns(patterns: Iterable[str]) -> Iterator[str]:
    """Yield as few regular expressions as match exactly the names that the patterns do."""
    for batch in _split_filter(patterns):
        if len(batch) == 1:
            yield f"^{batch[0]}$"
        else:
            yield f"^({'|'.join(batch)})$"


def _split_filter(words: Iterable[str]) -> Iterator[list[str]]:
    """Yield the distinct words in batches, each of which fits in one argument."""
    batch: list[str] = []
    length = 0
    for word in dict.fromkeys(words):
        if batch and length + len(word) >= _MAX_FILTER_LENGTH:
            yield batch
            batch = []
            length = 0
        batch.append(word)
        length += len(word) + 1
    if batch:
        yield batch


# By `Suite.runner`. The tests of a runner that is not here get no command.
RUNNERS: dict[str, Runner | PytestRunner] = {
    "pytest": PytestRunner(),
    "ctest": CTestRunner(),
    "gtest": GoogleTestRunner(),
    "lit": LitRunner(),
    benchmarks.RUNNER: BenchmarkRunner(),
}
# Those that select tests by their files, so that the commands of any few tests can be joined.
FILE_RUNNERS = {
    name: runner for name, runner in RUNNERS.items() if isinstance(runner, PytestRunner)
}
