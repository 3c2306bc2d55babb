"""Tells apart the causes that came out with one title. Their ids stay."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from xputriage.messages.normalising import normalise_line
from xputriage.model.causes import Group
from xputriage.support.text import fit_on_line

_LONGEST_LABEL = 36


def with_distinct_titles(groups: Sequence[Group]) -> tuple[Group, ...]:
    """Add the first thing in which namesakes all differ. Doing it again changes nothing."""
    by_title = defaultdict(list)
    for group in groups:
        by_title[group.title or group.id].append(group)
    titles = {}
    for title, namesakes in by_title.items():
        if len(namesakes) > 1:
            for group, label in zip(namesakes, _labels(namesakes), strict=True):
                titles[group.id] = f"{title} ({label})"
    return tuple(replace(g, title=titles[g.id]) if g.id in titles else g for g in groups)


def _labels(groups: Sequence[Group]) -> list[str]:
    for labels in _candidates(groups):
        short = [fit_on_line(label, _LONGEST_LABEL) for label in labels]
        if all(short) and len(set(short)) == len(groups):
            return short
    return [group.id for group in groups]


def _candidates(groups: Sequence[Group]) -> Iterator[list[str]]:
    def each(describe: Callable[[Group], set[str]]) -> list[str]:
        """A label must be true of every failure of its cause."""
        return [found.pop() if len(found := describe(group)) == 1 else "" for group in groups]

    # Where the message does not say what broke, its words did not separate the causes.
    if not all(group.subject for group in groups):
        yield _where_they_part([normalise_line(group.evidence) for group in groups])
    yield each(lambda group: {f.test.file.rpartition("/")[2] for f in group.failures})
    yield each(lambda group: {f.test.scope.rpartition("::")[2] for f in group.failures})
    yield each(lambda group: {f.suite for f in group.failures})
    yield each(lambda g: {f.location.partition(" ")[0].rpartition("/")[2] for f in g.failures})
    yield [group.rule or "" for group in groups]


def _where_they_part(texts: Sequence[str]) -> list[str]:
    """Quote each text from the first word in which they differ."""
    words = [text.split() for text in texts]
    shared = len(list(takewhile(lambda same: len(set(same)) == 1, zip(*words, strict=False))))
    rests = (fit_on_line(" ".join(each[shared:]), _LONGEST_LABEL - 8) for each in words)
    return [rest and f'"{rest}"' for rest in rests]
