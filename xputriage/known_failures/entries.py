"""What every known-failure format is read into."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Literal

from xputriage.grouping.same_cause import matches_fingerprint
from xputriage.grouping.unknown import is_unknown, list_released_ids
from xputriage.model.benchmarks import Benchmark
from xputriage.model.causes import Error
from xputriage.model.platform import Platform, detect_system
from xputriage.model.problems import Problem
from xputriage.projects.conventions import LIST_PLATFORMS
from xputriage.util.secrets import mask_text, may_hold_secret
from xputriage.util.text import fit_on_line

# JOINED known.entries: What every known-failure format is read into.

# case       one test, by scope and name
# test       the same, but a name with no brackets means every parameter
# regex      the cases of a test whose parameter text starts with `pattern`
# keyword    the tests of the file `scope` that pytest's `-k name` selects
# prefix     the ids that start with `name`, as pytest's `--deselect` reads it
# glob       the ids that fit `name`, in which `*` stands for any text
# model      the benchmark model `name`, in the runs that `table` is for
Kind = Literal["case", "test", "regex", "keyword", "prefix", "glob", "model"]
_HASHES = re.compile(r"(?:-[0-9a-f]{8})+$")


@dataclass(frozen=True, slots=True)
class Entry:
    # `file:line`, or an issue's URL.
    source: str
    # As it was written.
    text: str
    kind: Kind
    # A path with classes, or a JUnit classname; either may lack its start.
    scope: str = ""
    name: str = ""
    pattern: str = ""
    suite: str = ""
    # Rule ids, group ids or categories, of which one must be the failure's.
    causes: tuple[str, ...] = ()
    # Text that the failure's message must hold.
    message: str = ""
    devices: tuple[str, ...] = ()
    issue: str = ""
    # The last day on which it excuses anything.
    expires: date | None = None
    # A pass does not make it stale.
    flaky: bool = False
    # That plugin, unlike the gate, wants the whole path.
    for_pytest_skip: bool = False
    # Fingerprints of the errors for which it was written, of which one must fit.
    errors: tuple[str, ...] = ()
    table: Benchmark | None = None
    # As in `Failure`. It excuses no other.
    reported_as: str = ""

    def __post_init__(self) -> None:
        # A run's ids and messages are masked, so an entry must be masked to match them.
        if may_hold_secret(f"{self.text}\n{self.message}\n{self.issue}"):
            for name in ("text", "name", "message", "issue"):
                object.__setattr__(self, name, mask_text(getattr(self, name)))

    @property
    def line(self) -> int:
        """Its line in a file, or 0."""
        number = self.source.rpartition(":")[2]
        return int(number) if number.isdecimal() else 0

    @property
    def removes_tests(self) -> bool:
        """`-k` and `--deselect` leave no trace in a report of the tests that they remove."""
        return self.kind in ("keyword", "prefix")

    @property
    def names_a_cause(self) -> bool:
        return bool(self.causes or self.message)

    @property
    def is_cause_alone(self) -> bool:
        """`tests: '*'` expects a cause of any test."""
        return self.kind == "glob" and not any(map(str.isalnum, self.name))

    def expects(self, error: Error) -> bool:
        """Whether an error fits what the entry says of it."""
        # An entry for any test is no record of one that failed, so it means just its own grade.
        names = error.names if self.is_cause_alone else error.names + error.family
        if self.errors:
            if not any(matches_fingerprint(error, known) for known in self.errors):
                return False
            # The error settles it, however its test has been grouped since.
            kinds = (_HASHES.sub("", cause) for cause in self.causes)
            if not set(names).isdisjoint(kinds) or (
                not error.rule and any(map(is_unknown, self.causes))
            ):
                return True
        if self.causes and not any(name in self.causes for name in names):
            return (
                any(map(is_unknown, self.causes))
                and not set(list_released_ids(error)).isdisjoint(self.causes)
                and self.message in error.message
            )
        return self.message in error.message or self.message in error.printed

    def is_for(self, platform: Platform) -> bool:
        return not self.devices or any(Platform(name).covers(platform) for name in self.devices)

    def has_expired(self, today: date) -> bool:
        return self.expires is not None and self.expires < today


@dataclass(frozen=True)
class SuiteSize:
    """How many tests a suite had in the run from which a list was written."""

    # The list's file, or an issue's URL.
    source: str
    suite: str
    device: str
    tests: int


@dataclass(frozen=True)
class KnownFailures:
    entries: tuple[Entry, ...] = ()
    warnings: tuple[Problem, ...] = ()
    # Lists that could not be had. They stop a pass.
    problems: tuple[Problem, ...] = ()
    # The lists that were asked of a server, as `problems` would name them.
    fetched: tuple[str, ...] = ()
    sizes: tuple[SuiteSize, ...] = ()

    @classmethod
    def merge(cls, parts: Iterable["KnownFailures"]) -> "KnownFailures":
        parts = tuple(parts)
        return cls(
            tuple(dict.fromkeys(chain.from_iterable(part.entries for part in parts))),
            tuple(chain.from_iterable(part.warnings for part in parts)),
            tuple(chain.from_iterable(part.problems for part in parts)),
            tuple(chain.from_iterable(part.fetched for part in parts)),
            tuple(chain.from_iterable(part.sizes for part in parts)),
        )


def report_ignored_line(source: str, line: str, why: str) -> Problem:
    return Problem(source, f"ignored '{fit_on_line(line, 160)}': {why}", "known", "ignored-entry")


# JOINED known.reach: The platforms that a list is kept for, as its folder, its name or its issue's labels say.

# The lists in such a folder hold where no folder beside it does.
_FALLBACK_FOLDERS = ("default", "rolling")
_SKIPPED_ON = "skipped_"


@dataclass(frozen=True)
class Place:
    """A name such as `xe2` or `win bmg`, and the platforms of which it may mean any."""

    name: str
    platforms: tuple[Platform, ...]

    def covers(self, platform: Platform) -> bool:
        return any(own.covers(platform) for own in self.platforms)


@dataclass(frozen=True)
class PlatformScope:
    # Each needs evidence of its own.
    places: tuple[Place, ...] = ()
    # It holds on other platforms too.
    is_general: bool = True
    # But not on these, which have lists of their own.
    others: tuple[Place, ...] = ()

    def covers(self, platform: Platform) -> bool:
        if self.is_general:
            return not any(place.covers(platform) for place in self.others)
        return any(place.covers(platform) for place in self.places)


def reach_of_file(path: Path) -> PlatformScope:
    folder = path.resolve().parent
    words = [word for word in _words(path.stem) if _names_a_platform(word)]
    if _is_for_a_platform(folder):
        words += _words(folder.name)
    if words:
        return PlatformScope((_place(words),), is_general=False)
    if folder.name not in _FALLBACK_FOLDERS:
        return PlatformScope()
    try:
        siblings = [each for each in folder.parent.iterdir() if each.is_dir()]
    except OSError:
        siblings = []
    return PlatformScope(
        others=tuple(_place(_words(s.name)) for s in siblings if _is_for_a_platform(s))
    )


def parse_label_scope(labels: Collection[str]) -> PlatformScope:
    names = sorted(label for label in labels if label.startswith(_SKIPPED_ON))
    places = tuple(_place(_words(name.removeprefix(_SKIPPED_ON))) for name in names)
    return PlatformScope(places, is_general=not places or "skipped" in labels)


def _words(name: str) -> list[str]:
    name = name.lower()
    return [name] if name in LIST_PLATFORMS else re.findall(r"[^\W_]+", name)


def _names_a_platform(word: str) -> bool:
    return bool(word in LIST_PLATFORMS or detect_system(word) or Platform(word).key[0].family)


def _is_for_a_platform(folder: Path) -> bool:
    words = _words(folder.name)
    return bool(words) and all(map(_names_a_platform, words))


def _place(words: Iterable[str]) -> Place:
    words, names = list(dict.fromkeys(words)), [""]
    for word in words:
        names = [f"{name} {each}" for name in names for each in LIST_PLATFORMS.get(word, [word])]
    return Place(" ".join(words), tuple(Platform(name.strip()) for name in names))
