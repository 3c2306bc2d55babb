"""Says of each cause whether its tests fail in a CUDA or CPU run too. It excuses nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from xputriage.compare.platforms import PlatformRun, split_by_platform
from xputriage.grouping.same_cause import describe_worsening, is_same_cause
from xputriage.model.causes import Error, Finding, Group, PlatformCounts, Reference
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import NameIndex, split_named_path
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, Suite, SuiteKey
from xputriage.projects.facts import get_module_name

_BACKENDS = ("cuda", "cpu")
_DEVICE_IN_NAME = re.compile(r"(?<![A-Za-z0-9])xpu(?![A-Za-z0-9])")
# `TestCommonXPU`, and Inductor's `GPUTests` and `...Gpu`, which are `CpuTests` and `...Cpu` there.
_DEVICE_IN_CLASS = re.compile(r"(?:XPU|Xpu)$|GPU|Gpu")
_DEVICE_IN_MESSAGE = re.compile(r"(?i)xpu|cuda|cpu")

_ErrorsByTest = dict[tuple[SuiteKey, NodeId], list[Error]]


class _FailingTest(NamedTuple):
    """One of our tests, and its errors with the devices' names made alike."""

    test: NodeId
    suite_name: str
    errors: list[Error]


class _ReferenceResult(NamedTuple):
    """What became of one of our tests in the reference run."""

    # As in `PlatformRun.make_counts`.
    state: str
    test_id: str = ""
    suite: Suite | None = None
    error: str = ""


def add_reference(report: Report, other: Report) -> Report:
    """Return the report with each group's `reference` filled in from the run `other`."""
    errors: _ErrorsByTest = defaultdict(list)
    for group in other.groups:
        for failure in group.failures:
            if not failure.has_no_details:
                errors[failure.suite_key, failure.test] += group.get_errors(failure)
    runs = split_by_platform(other.suites, other.problems)
    platforms = [_ReferencePlatform(run, errors) for run in runs]
    groups = [replace(group, reference=_compare_group(group, platforms)) for group in report.groups]

    # What the other run lacks only limits what it can say, so its problems are warnings here.
    warnings = [warning for warning in report.warnings if warning.step != "reference"]
    for problem in other.problems:
        message = f"In the reference run: {problem.message}"
        warnings.append(replace(problem, step="reference", message=message))
    return replace(report, groups=tuple(groups), warnings=tuple(warnings))


def _compare_group(group: Group, platforms: Sequence["_ReferencePlatform"]) -> Reference | None:
    tests: dict[NodeId, _FailingTest] = {}
    for failure in group.failures:
        # Two failures of which nothing is known are neither alike nor different.
        if failure.has_no_details:
            continue
        failing = tests.setdefault(failure.test, _FailingTest(failure.test, failure.suite, []))
        failing.errors.append(_unify_devices(group.get_errors(failure)[0]))
    if not tests:
        return None
    counts, results = [], []
    for platform in platforms:
        platform_counts, platform_results = platform.compare(list(tests.values()))
        counts.append(platform_counts)
        results += platform_results

    alike = [result for result in results if result.state == "alike"]
    passed = [result for result in results if result.state in PASSING]
    failed = [result for result in results if result.error]
    finding: Finding
    if alike and passed:
        finding = "partly-shared"
    elif alike:
        finding = "shared"
    elif passed:
        finding = "ours"
    elif failed:
        finding = "fails-otherwise"
    elif any(result.state in FAILING for result in results):
        return None
    else:
        return Reference("not-run", tuple(counts), "", "")
    example = (alike or passed or failed)[0]
    return Reference(finding, tuple(counts), example.test_id, example.error)


class _ReferencePlatform:
    """One platform of the reference run, in which tests have other devices in their ids."""

    def __init__(self, run: PlatformRun, errors: _ErrorsByTest) -> None:
        self._run = run
        self._errors = errors
        self._scopes = NameIndex[str](split_named_path)
        # Each file is indexed too, for a module that fails to import on our side.
        files = filter(None, map(get_file, run.suites_by_scope))
        for scope in {*run.suites_by_scope, *files}:
            self._scopes.add(_make_portable_scope(scope, NodeId(scope).classes), scope)

    def compare(
        self, tests: Sequence[_FailingTest]
    ) -> tuple[PlatformCounts, list[_ReferenceResult]]:
        """Return what became of the tests here, in sum and one by one."""
        # A CUDA machine runs the CPU's tests too. They answer, as the CPU, if no others do.
        for backend in _BACKENDS:
            results = [self._find_result(failing, backend) for failing in tests]
            suites = {result.suite.key: result.suite for result in results if result.suite}
            if suites:
                break
        counts = self._run.make_counts(Counter(result.state for result in results), suites.values())
        family = self._run.platform.key[0].family
        if suites and backend == "cpu" and family != "cpu":
            counts = replace(counts, name="CPU", device="CPU")
        elif not counts.device and _has_cuda_ids(tests, results):
            counts = replace(counts, name="CUDA", device="CUDA")
        return counts, results

    def _find_result(self, failing: _FailingTest, backend: str) -> _ReferenceResult:
        for test in self._list_spellings(failing.test, backend):
            result = self._run.find_result(test, failing.suite_name)
            if result is None:
                continue
            suite, outcome = result
            errors = self._errors.get((suite.key, test))
            if not errors:
                return _ReferenceResult(outcome, str(test), suite)
            for error in errors:
                if any(_is_shared(ours, _unify_devices(error)) for ours in failing.errors):
                    return _ReferenceResult("alike", str(test), suite, error.summary)
            return _ReferenceResult(outcome, str(test), suite, errors[0].summary)
        return _ReferenceResult(self._run.classify_absence(failing.test))

    def _list_spellings(self, test: NodeId, backend: str) -> Iterator[NodeId]:
        """Yield the ids that the test may have on that back end, and last its own."""
        if test.is_placeholder:
            return
        names = _translate_name(test.name, backend)
        if not test.scope:
            # The name is the whole id, as in lit and CTest.
            yield from (NodeId("", name) for name in names)
            return
        for classes in _translate_classes(test.classes, backend):
            scopes = self._scopes.find_nearest(_make_portable_scope(test.scope, classes))
            # Two files that fit equally well are neither.
            if len(scopes) == 1:
                for name in names:
                    yield NodeId(scopes[0], name)


def _make_portable_scope(scope: str, classes: Sequence[str]) -> str:
    """Spell a scope so that `nn/test_init_xpu.py` ends as `test/nn/test_init.py` does."""
    folder = get_file(scope).rpartition("/")[0]
    ending = "::".join([get_module_name(scope), *classes])
    # The classes of a native runner may hold slashes, which are no folders.
    return f"{folder}/{ending.replace('/', '::')}"


def _translate_name(name: str, backend: str) -> list[str]:
    *heads, tail = _DEVICE_IN_NAME.split(name)
    if not heads:
        return [name]
    # The device comes last in a name such as `test_xpu_copy_xpu_float32`.
    last_replaced = "xpu".join(heads) + backend + tail
    all_replaced = _DEVICE_IN_NAME.sub(backend, name)
    return list(dict.fromkeys([last_replaced, all_replaced, name]))


def _translate_classes(classes: list[str], backend: str) -> list[list[str]]:
    if not classes or not _DEVICE_IN_CLASS.search(classes[-1]):
        return [classes]
    *outer, name = classes
    return [
        [*outer, _DEVICE_IN_CLASS.sub(backend.upper(), name)],
        [*outer, _DEVICE_IN_CLASS.sub(backend.title(), name)],
        classes,
    ]


def _has_cuda_ids(tests: Sequence[_FailingTest], results: Sequence[_ReferenceResult]) -> bool:
    is_translated = any(
        result.test_id not in ("", str(failing.test))
        for failing, result in zip(tests, results, strict=True)
    )
    names = (result.test_id.rpartition("/")[2].lower() for result in results)
    return is_translated and any("cuda" in name for name in names)


def _is_shared(ours: Error, theirs: Error) -> bool:
    """Whether both have one cause. Their rounding error does not explain a grossly wrong result."""
    return is_same_cause(ours, theirs) and not describe_worsening(ours, [theirs.cause])


def _unify_devices(error: Error) -> Error:
    """Return the error with every device called `xpu`, and without what the test printed."""
    return replace(
        error,
        message=_DEVICE_IN_MESSAGE.sub("xpu", error.message),
        evidence=_DEVICE_IN_MESSAGE.sub("xpu", error.evidence),
        location=_DEVICE_IN_MESSAGE.sub("xpu", error.location),
        printed_errors=None,
    )
