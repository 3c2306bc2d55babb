"""What every format of known-failure list is read into, and the platforms that a list is for."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from itertools import chain, product
from pathlib import Path
from typing import Literal

from xputriage.grouping.identity import list_shared_ids
from xputriage.grouping.same_cause import has_same_words, matches_fingerprint
from xputriage.grouping.unknown import is_unknown, list_released_ids
from xputriage.migrations.cause_ids import find_released_error
from xputriage.model.benchmarks import Benchmark
from xputriage.model.causes import Error
from xputriage.model.platform import Platform, detect_system
from xputriage.model.problems import Problem
from xputriage.projects.facts import LIST_PLATFORMS
from xputriage.util.secrets import mask_text, may_hold_secret
from xputriage.util.text import fit_on_line

# case       one test, by scope and name
# test       the same, but a name with no brackets means every parameter
# regex      the cases of a test whose parameter text starts with `pattern`
# keyword    the tests of the file `scope` that pytest's `-k name` selects
# prefix     the ids that start with `name`, as pytest's `--deselect` reads it
# glob       the ids that fit `name`, in which `*` stands for any text
# model      the benchmark model `name`, in the runs that `table` is for
EntryKind = Literal["case", "test", "regex", "keyword", "prefix", "glob", "model"]

# What a group's id has after its rule's.
_ID_HASHES = re.compile(r"(?:-[0-9a-f]{8})+$")
# The lists in such a folder hold where no folder beside it does.
_FALLBACK_FOLDERS = ("default", "rolling")
_PLATFORM_LABEL = "skipped_"


# Not frozen, which would make building one four times as slow. Once it is in a
# `KnownFailures`, change only a copy.
@dataclass(unsafe_hash=True, slots=True)
class Entry:
    """One line or item of a list: which tests may fail, and how."""

    # `file:line`, or an issue's URL.
    source: str
    # As it was written.
    text: str
    kind: EntryKind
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

    @property
    def line(self) -> int:
        """Its line in a file, or 0."""
        number = self.source.rpartition(":")[2]
        if number.isdecimal():
            return int(number)
        return 0

    @property
    def removes_tests(self) -> bool:
        """Whether it is a `-k` or `--deselect`, which leave no trace of their tests in a report."""
        return self.kind in ("keyword", "prefix")

    @property
    def names_a_cause(self) -> bool:
        return bool(self.causes or self.message)

    @property
    def is_for_any_test(self) -> bool:
        """Whether it is `tests: '*'`, which expects a cause wherever it occurs."""
        return self.kind == "glob" and not any(map(str.isalnum, self.name))

    def expects(self, error: Error) -> bool:
        """Whether an error fits what the entry says of it."""
        released = find_released_error(error)
        if released and released.cause in self.causes and self._fits(released):
            return True
        return self._fits(error)

    def _fits(self, error: Error) -> bool:
        names = set(error.names)
        # An entry for any test is no record of one that failed, so it means just its own grade.
        if not self.is_for_any_test:
            names.update(error.family)

        if self.errors:
            if not any(matches_fingerprint(error, fingerprint) for fingerprint in self.errors):
                return False
            # A fingerprint settles it, however its test has been grouped since.
            if any(_ID_HASHES.sub("", cause) in names for cause in self.causes):
                return True
            if self._has_unknown_cause and not error.is_named_by_rule:
                return True
            # Another rule may have come to know the same message.
            if any(has_same_words(error, fingerprint) for fingerprint in self.errors):
                return True

        if self.causes and names.isdisjoint(self.causes):
            other_ids: set[str] = set()
            # A cause that no rule knew may be listed by the id that an earlier release gave it.
            if self._has_unknown_cause:
                other_ids.update(list_released_ids(error))
            # Whether its test is put down to a dtype, say, depends on what else fails in a run.
            if self.kind in ("case", "test"):
                other_ids.update(list_shared_ids(error))
            if other_ids.isdisjoint(self.causes):
                return False
        return self.message in error.message or self.message in error.printed

    @property
    def _has_unknown_cause(self) -> bool:
        return any(map(is_unknown, self.causes))

    def is_for(self, platform: Platform) -> bool:
        """Whether it holds on this platform."""
        return not self.devices or any(Platform(name).covers(platform) for name in self.devices)

    def has_expired(self, today: date) -> bool:
        """Whether its last day is past."""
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
    """All that was read from one list, or from several."""

    entries: tuple[Entry, ...] = ()
    warnings: tuple[Problem, ...] = ()
    # Lists that could not be had. They stop a pass.
    problems: tuple[Problem, ...] = ()
    # The lists that were asked of a server, as `problems` would name them.
    fetched: tuple[str, ...] = ()
    sizes: tuple[SuiteSize, ...] = ()

    def __post_init__(self) -> None:
        # A run's ids and messages are masked, so an entry must be masked to match them.
        texts = (f"{entry.text}\n{entry.message}\n{entry.issue}" for entry in self.entries)
        if may_hold_secret("\n".join(texts)):
            for entry in self.entries:
                for name in ("text", "name", "message", "issue"):
                    setattr(entry, name, mask_text(getattr(entry, name)))

    @classmethod
    def merge(cls, parts: Iterable["KnownFailures"]) -> "KnownFailures":
        """Join lists. An entry that was read twice is kept once."""
        parts = tuple(parts)
        return cls(
            entries=tuple(dict.fromkeys(chain.from_iterable(part.entries for part in parts))),
            warnings=tuple(chain.from_iterable(part.warnings for part in parts)),
            problems=tuple(chain.from_iterable(part.problems for part in parts)),
            fetched=tuple(chain.from_iterable(part.fetched for part in parts)),
            sizes=tuple(chain.from_iterable(part.sizes for part in parts)),
        )


def report_ignored_line(source: str, line: str, why: str) -> Problem:
    """Return the warning about a line of a list that excuses nothing."""
    return Problem(source, f"ignored '{fit_on_line(line, 160)}': {why}", "known", "ignored-entry")


@dataclass(frozen=True)
class PlatformAlias:
    """A name such as `xe2` or `win bmg`, and the platforms of which it may mean any."""

    name: str
    platforms: tuple[Platform, ...]

    def covers(self, platform: Platform) -> bool:
        """Whether the name is true of the platform."""
        return any(meant.covers(platform) for meant in self.platforms)


@dataclass(frozen=True)
class PlatformScope:
    """The platforms that a list is kept for. It limits pruning, and not what the list excuses."""

    # An entry can go only with evidence from each of these.
    required: tuple[PlatformAlias, ...] = ()
    # It holds on other platforms too.
    is_general: bool = True
    # But not on these, which have lists of their own.
    excluded: tuple[PlatformAlias, ...] = ()

    def covers(self, platform: Platform) -> bool:
        """Whether the list is used on this platform."""
        if self.is_general:
            return not any(alias.covers(platform) for alias in self.excluded)
        return any(alias.covers(platform) for alias in self.required)


def parse_path_scope(path: Path) -> PlatformScope:
    """Return the platforms of a list such as `xe2/language.txt` or `skip_list_win_bmg.py`."""
    folder = path.resolve().parent
    words = [word for word in _split_words(path.stem) if _is_platform_word(word)]
    if _is_platform_folder(folder):
        words += _split_words(folder.name)
    if words:
        return PlatformScope((_make_alias(words),), is_general=False)
    if folder.name not in _FALLBACK_FOLDERS:
        return PlatformScope()
    try:
        siblings = [sibling for sibling in folder.parent.iterdir() if sibling.is_dir()]
    except OSError:
        siblings = []
    names = [sibling.name for sibling in siblings if _is_platform_folder(sibling)]
    return PlatformScope(excluded=tuple(_make_alias(_split_words(name)) for name in names))


def parse_label_scope(labels: Collection[str]) -> PlatformScope:
    """Return the platforms of an issue with labels such as `skipped_bmg`."""
    required = tuple(
        _make_alias(_split_words(label.removeprefix(_PLATFORM_LABEL)))
        for label in sorted(labels)
        if label.startswith(_PLATFORM_LABEL)
    )
    return PlatformScope(required, is_general=not required or "skipped" in labels)


def _split_words(name: str) -> list[str]:
    name = name.lower()
    if name in LIST_PLATFORMS:
        return [name]
    return re.findall(r"[^\W_]+", name)


def _is_platform_word(word: str) -> bool:
    return bool(word in LIST_PLATFORMS or detect_system(word) or Platform(word).key[0].family)


def _is_platform_folder(folder: Path) -> bool:
    words = _split_words(folder.name)
    return bool(words) and all(map(_is_platform_word, words))


def _make_alias(words: Iterable[str]) -> PlatformAlias:
    words = list(dict.fromkeys(words))
    meanings = [LIST_PLATFORMS.get(word, [word]) for word in words]
    platforms = tuple(Platform(" ".join(choice)) for choice in product(*meanings))
    return PlatformAlias(" ".join(words), platforms)
