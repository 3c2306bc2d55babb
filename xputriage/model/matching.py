"""Tells by their names whether a later run wrote the files that an earlier one lost."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from xputriage.model.problems import Problem

# A timestamp, a process id or a random name. A shard's or a card's number is shorter.
_VARYING = re.compile(r"\d{4}-\d\d-\d\d(?:[-_T:]\d\d)*|(?=[a-f]{0,32}\d)[\da-f]{8,}|\d{4,}")
_EXTENSION = re.compile(r"\.(?:xml|log|txt|out|err|jsonl?|csv|zip|tgz|tar|tar\.gz)$", re.IGNORECASE)


def get_source_stem(path: str) -> str:
    return _EXTENSION.sub("", posixpath.basename(path))


def strip_run_specifics(name: str) -> str:
    """Return a name without the parts that change from run to run."""
    return _VARYING.sub("*", name)


def find_damaged_sources(problems: Iterable[Problem]) -> list[str]:
    """Return the files and folders that were empty, cut or unreadable."""
    kinds = "no-results", "damaged", "unreadable"
    sources = (p.source for p in problems if p.step == "input" and p.kind in kinds)
    # A journal is one of many, and its name says nothing of its tests.
    return [source for source in dict.fromkeys(sources) if not source.endswith(".jsonl")]


def find_unwritten_sources(
    damaged: Iterable[str], before: Iterable[str], now: Iterable[str]
) -> list[str]:
    """Return the `damaged` paths of the run `before` that have no counterpart `now`.

    Names are counted, so `card0/unit.xml` does not make up for `card1/unit.xml`.
    """
    damaged = list(damaged)
    fewer = _count_names([*damaged, *before]) - _count_names(now)
    return [path for path in damaged if strip_run_specifics(get_source_stem(path)) in fewer]


def _count_names(paths: Iterable[str]) -> Counter[str]:
    """Count files and folders by name. A report and the log beside it count once."""
    places = set()
    for path in paths:
        while posixpath.basename(path):
            folder = posixpath.dirname(path)
            places.add((folder, get_source_stem(path)))
            path = folder
    return Counter(strip_run_specifics(stem) for _, stem in places)
