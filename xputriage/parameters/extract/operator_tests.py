"""Pools PyTorch's operator tests, so that a pattern can span operators, functions and classes."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from xputriage.model.causes import Group
from xputriage.model.ids import NodeId
from xputriage.model.results import FAILING
from xputriage.parameters.extract import pytorch_names
from xputriage.parameters.extract.case_index import CaseIndex
from xputriage.parameters.extract.pytorch_names import split_test_name
from xputriage.parameters.extract.table import Table

# Tests are pooled only if this many cases for each failure are enough to hold them all.
_CASES_PER_FAILURE, _CASES_PER_FAILURE_OF_FEW_DTYPES = 4, 150
_SMALL_POOL = 500
_FEW_DTYPES = 3
# How many failures' other dtypes are looked at, and how many of those it takes to judge by them.
_SPOT_CHECKS, _ENOUGH_SIBLINGS = 12, 8
_MOST_POOLS = 3
# All tests as one pool, then split by last word (the operator), then by function.
_SPLITS: tuple[Callable[[str], object], ...] = (
    lambda stem: None,
    lambda stem: stem.rpartition("_")[2],
    lambda stem: tuple(stem.split("_")[:2]),
)


class Failing(NamedTuple):
    scope: str
    stem: str
    device: str
    dtype: str


class OperatorTests:
    """`sample` holds one in `step` of the group's failures."""

    def __init__(
        self, cases: CaseIndex, group: Group, sample: Sequence[Failing], step: int
    ) -> None:
        self._cases, self._sample, self._step = cases, sample, step
        self._group = group

    @cached_property
    def _ids(self) -> set[str]:
        return {failure.id for failure in self._group.failures}

    def __iter__(self) -> Iterator[list[Table]]:
        """Yield each way to pool the failing tests."""
        for split in _SPLITS:
            common = Counter(split(row.stem) for row in self._sample).most_common(_MOST_POOLS)
            if 2 * sum(count for _, count in common) < len(self._sample):
                continue
            if len(common) == 1 and split is not _SPLITS[0]:
                continue
            pools = ([row for row in self._sample if split(row.stem) == key] for key, _ in common)
            yield [table for pool in pools if len(pool) > 1 and (table := self._table(pool))]

    def _table(self, failing: Sequence[Failing]) -> Table | None:
        stems = {row.stem for row in failing}
        if len(stems) == 1:
            stem = stems.pop()
            cases = [
                case
                for scope in self._scopes(stem + "_", "")
                for case in self._cases.starting(scope, stem + "_")
                if split_test_name(case.name)[0] == stem
            ]
            return pytorch_names.stem_table(stem, cases) if cases else None
        few_dtypes = _few_dtypes(failing)
        if not few_dtypes and self._scattered(failing):
            return None
        room = len(failing) * self._step
        room *= _CASES_PER_FAILURE_OF_FEW_DTYPES if few_dtypes else _CASES_PER_FAILURE
        room = max(room, _SMALL_POOL)
        start, end = pytorch_names.frame(stems)
        cases, parts = [], []
        for scope in self._scopes(start, end):
            for case in self._cases.starting(scope, start, end):
                stem, device, _ = dissected = split_test_name(case.name)
                if device and stem.endswith(end, len(start)):
                    cases.append(case)
                    parts.append(dissected)
                    room -= case.outcome != "skipped"
                    if room < 0:
                        return None
        return pytorch_names.framed_table(start, end, cases, parts) if cases else None

    def _scopes(self, start: str, end: str) -> list[str]:
        """The classes in which such a test fails, those that the sample missed included."""
        places = (NodeId.parse(test) for test in self._ids if end in test and start in test)
        return sorted({scope for scope, name in places if name.startswith(start)})

    def _scattered(self, failing: Sequence[Failing]) -> bool:
        """Whether a failing test seldom fails so with another dtype. This saves a long search."""
        checked = failing[:: -(-len(failing) // _SPOT_CHECKS)]
        siblings = [
            case.outcome in FAILING and str(NodeId(case.scope, case.name)) in self._ids
            for scope, stem, device, dtype in checked
            for case in self._cases.starting(scope, f"{stem}_{device}_")
            if case.outcome != "skipped" and case.name != f"{stem}_{device}_{dtype}"
        ]
        return len(siblings) >= _ENOUGH_SIBLINGS and 6 * sum(siblings) < len(siblings)


def _few_dtypes(failing: Sequence[Failing]) -> bool:
    """Whether nearly all the failures have one of a few dtypes."""
    dtypes = Counter(row.dtype for row in failing if row.dtype)
    common = dtypes.most_common(min(_FEW_DTYPES, len(failing) // 3))
    return 10 * sum(count for _, count in common) >= 9 * len(failing)
