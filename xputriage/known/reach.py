"""The platforms that a list is kept for, as its folder, its name or its issue's labels say."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from xputriage.model.platform import Platform, detect_system
from xputriage.projects.facts import LIST_PLATFORMS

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
