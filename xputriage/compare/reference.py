"""Says of each cause whether its tests fail in a CUDA or CPU run too. It excuses nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from xputriage.compare.platforms import Site, find_sites, heaviest
from xputriage.grouping.same_cause import describe_worsening, is_same_cause
from xputriage.model.causes import Error, Finding, Group, PlatformCounts, Reference
from xputriage.model.ids import NodeId, count_shared_folders, get_file
from xputriage.model.report import Report
from xputriage.model.results import PASSING, Outcome, Suite, SuiteKey
from xputriage.projects.conventions import get_module_name, may_be_renamed

_BACKENDS = ("cuda", "cpu")
_IN_NAME = re.compile(r"(?<![A-Za-z0-9])xpu(?![A-Za-z0-9])")
# `TestCommonXPU`, and Inductor's `GPUTests` and `...Gpu`, whose twins are `CpuTests` and `...Cpu`.
_IN_CLASS = re.compile(r"(?:XPU|Xpu)$|GPU|Gpu")
_IN_MESSAGE = re.compile(r"(?i)xpu|cuda|cpu")


class _Twin(NamedTuple):
    """What became of one of our tests there."""

    state: str
    test: str = ""
    suite: Suite | None = None
    error: str = ""


def add_reference(report: Report, other: Report) -> Report:
    """What is missing from the other run only limits what it can say, so it is a warning."""
    errors: dict[tuple[SuiteKey, NodeId], list[Error]] = defaultdict(list)
    for group in other.groups:
        for failure in group.failures:
            errors[failure.suite_key, failure.test] += group.get_errors(failure)
    sites = [_Counterpart(site, errors) for site in find_sites(other.suites)]
    groups = tuple(replace(g, reference=_reference(g, sites)) for g in report.groups)
    warnings = [warning for warning in report.warnings if warning.step != "reference"]
    warnings += [
        replace(problem, step="reference", message=f"In the reference run: {problem.message}")
        for problem in other.problems
    ]
    return replace(report, groups=groups, warnings=tuple(warnings))


def _reference(group: Group, sites: Sequence["_Counterpart"]) -> Reference:
    tests: dict[NodeId, tuple[str, list[Error]]] = {}
    for failure in group.failures:
        own = _without_devices(group.get_errors(failure)[0])
        tests.setdefault(failure.test, (failure.suite, []))[1].append(own)
    answers = [site.answer(tests) for site in sites]
    twins = [twin for _, found in answers for twin in found]
    alike = [twin for twin in twins if twin.state == "alike"]
    passed = [twin for twin in twins if twin.state in PASSING]
    otherwise = [twin for twin in twins if twin.error]
    finding: Finding = "fails-otherwise" if otherwise else "not-run"
    if alike or passed:
        finding = "partly-shared" if alike and passed else "shared" if alike else "ours"
    shown = next(iter(alike or passed or otherwise), _Twin(""))
    return Reference(finding, tuple(presence for presence, _ in answers), shown.test, shown.error)


def _is_shared(ours: Error, theirs: Error) -> bool:
    """Their rounding error does not explain our grossly wrong result."""
    return is_same_cause(ours, theirs) and not describe_worsening(ours, [theirs.cause])


def _without_devices(error: Error) -> Error:
    message, evidence, location = (
        _IN_MESSAGE.sub("xpu", text) for text in (error.message, error.evidence, error.location)
    )
    return replace(
        error, message=message, evidence=evidence, location=location, printed_errors=None
    )


class _Counterpart:
    """One platform of the reference run."""

    def __init__(self, site: Site, errors: dict[tuple[SuiteKey, NodeId], list[Error]]) -> None:
        self._site, self._errors = site, errors
        # By module and classes. Each file is there too, for a module that fails to import here.
        self._scopes: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for scope in {*site.holding, *filter(None, map(get_file, site.holding))}:
            self._scopes[(get_module_name(scope), *NodeId(scope).classes)].append(scope)

    def answer(
        self, tests: dict[NodeId, tuple[str, list[Error]]]
    ) -> tuple[PlatformCounts, list[_Twin]]:
        """A CUDA machine runs the CPU's tests too. They answer, as the CPU, if no others do."""
        for backend in _BACKENDS:
            twins = [self._twin(test, backend, *ours) for test, ours in tests.items()]
            if suites := {twin.suite.key: twin.suite for twin in twins if twin.suite}:
                break
        presence = self._site.presence(Counter(twin.state for twin in twins), suites.values())
        is_translated = any(t.test not in ("", str(u)) for t, u in zip(twins, tests, strict=True))
        family = self._site.platform.key[0].family
        if suites and backend == "cpu" and family != "cpu":
            presence = replace(presence, name="CPU", device="CPU")
        elif not presence.device and is_translated and _shows_cuda(twins):
            presence = replace(presence, name="CUDA", device="CUDA")
        return presence, twins

    def _twin(self, test: NodeId, backend: str, suite: str, ours: Sequence[Error]) -> _Twin:
        for twin in () if test.is_placeholder else self._spellings(test, backend):
            if results := _fitting(self._site.results(twin), suite):
                there, outcome = heaviest(results)
                theirs = self._errors.get((there.key, twin), [])
                for error in theirs:
                    if any(_is_shared(own, _without_devices(error)) for own in ours):
                        return _Twin("alike", str(twin), there, error.summary)
                return _Twin(outcome, str(twin), there, theirs[0].summary if theirs else "")
        return _Twin(self._site.lack(test))

    def _spellings(self, test: NodeId, backend: str) -> Iterator[NodeId]:
        """Yield the test's ids on that back end, and last its own."""
        *before, last = _IN_NAME.split(test.name)
        # The device comes last in a name such as `test_xpu_copy_xpu_float32`.
        final = "xpu".join(before) + backend + last if before else test.name
        names = dict.fromkeys([final, _IN_NAME.sub(backend, test.name), test.name])
        for classes in _classes_on(test.classes, backend):
            if scope := self._nearest(test, classes):
                yield from (NodeId(scope, name) for name in names)

    def _nearest(self, test: NodeId, classes: Sequence[str]) -> str:
        """`nn/test_init_xpu.py` is `test/nn/test_init.py`. Two files that fit alike are neither."""
        scopes = self._scopes.get((get_module_name(test.scope), *classes), [])
        folder = test.file.rpartition("/")[0]
        depths = {s: count_shared_folders(get_file(s).rpartition("/")[0], folder) for s in scopes}
        nearest = [scope for scope in scopes if depths[scope] == max(depths.values())]
        return nearest[0] if len(nearest) == 1 else ""


def _classes_on(classes: Sequence[str], backend: str) -> list[list[str]]:
    if not classes or not _IN_CLASS.search(classes[-1]):
        return [list(classes)]
    *outer, name = classes
    spelled = [_IN_CLASS.sub(word, name) for word in (backend.upper(), backend.title())]
    return [[*outer, each] for each in (*spelled, name)]


def _fitting(results: list[tuple[Suite, Outcome]], suite: str) -> list[tuple[Suite, Outcome]]:
    """Triton's `interpreter` suite has the tests of `language`, but runs no kernel."""
    same = [result for result in results if result[0].name == suite]
    return same or [result for result in results if may_be_renamed(result[0].name, suite)]


def _shows_cuda(twins: Sequence[_Twin]) -> bool:
    return any("cuda" in twin.test.rpartition("/")[2].lower() for twin in twins)
