"""Respells a baseline's paths where they start in another folder than this run's do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from xputriage.known.names import dotted, endings
from xputriage.model.causes import Failure
from xputriage.model.report import Report
from xputriage.model.results import Suite, node_id, split_node_id


def rooted_like(earlier: Report, suites: Sequence[Suite]) -> Report:
    """A report saved with `--root` says `test_a.py` where one without says `suite/test_a.py`."""
    before, after = _scopes(earlier.suites), _scopes(suites)
    paired = dict(_pairs(before - after, after - before))
    if not paired:
        return earlier
    # A class that has gone is still in its file.
    files = {_file(old): _file(new) for old, new in sorted(paired.items())}
    followers = {
        scope: files[_file(scope)] + scope.removeprefix(_file(scope))
        for scope in before - after - paired.keys()
        if _file(scope) in files
    }
    taken = before | set(paired.values())
    names = paired | {old: new for old, new in followers.items() if new not in taken}

    def moved(failure: Failure) -> Failure:
        scope, name = split_node_id(failure.id)
        return replace(failure, id=node_id(names[scope], name)) if scope in names else failure

    return replace(
        earlier,
        groups=tuple(replace(g, failures=tuple(map(moved, g.failures))) for g in earlier.groups),
        suites=tuple(
            replace(suite, tests={names.get(s, s): tests for s, tests in suite.tests.items()})
            for suite in earlier.suites
        ),
    )


def _file(scope: str) -> str:
    return scope.partition("::")[0]


def _scopes(suites: Iterable[Suite]) -> set[str]:
    return {scope for suite in suites for scope in suite.tests if _file(scope).endswith(".py")}


def _pairs(before: set[str], after: set[str]) -> Iterator[tuple[str, str]]:
    """Pair two scopes if one ends in the whole of the other, and no third fits as well."""
    whole = {dotted(scope) for scope in before | after}
    ending_in: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, scopes in enumerate((before, after)):
        for scope in scopes:
            for ending in whole.intersection(endings(dotted(scope))):
                ending_in[ending][side].append(scope)
    settled: set[str] = set()
    for ending in sorted(ending_in, key=len, reverse=True):
        olds, news = ([s for s in side if s not in settled] for side in ending_in[ending])
        if olds and news and ending in map(dotted, olds + news):
            settled.update(olds, news)
            if len(olds) == len(news) == 1:
                yield olds[0], news[0]
