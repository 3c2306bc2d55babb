"""Where tests ran: a device and an operating system, however they are spelled."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from xputriage.util.yamlfile import Section, load_yaml

# Many cards share each of these words, so a name of nothing else is generic.
_BRAND_WORDS = frozenset(
    {"intel", "arc", "graphics", "data", "center", "gpu", "xpu", "iris", "xe", "uhd", "hd"}
)
_SYSTEMS = re.compile(
    r"(?<![a-z])(?:(?P<windows>windows|win)|(?P<macos>macos|darwin)"
    r"|(?P<linux>linux|ubuntu|debian|rhel|sles|centos|fedora|rocky))(?![a-z])\d*"
)


def detect_system(text: str) -> str:
    """Return `linux`, `windows` or `macos`, or nothing where the text names none of them."""
    found = _SYSTEMS.search(text.lower())
    return found.lastgroup or "" if found else ""


class _Card(NamedTuple):
    family: str
    model: str
    # What else the name says, such as `16gb` or a runner's label.
    words: frozenset[str]


@dataclass(frozen=True, order=True)
class Platform:
    """Either part may be unstated. Use `fits`, not `==`, to ask whether two are the same."""

    device: str = ""
    os: str = ""

    @cached_property
    def key(self) -> tuple[_Card, str]:
        """Equal for the several names of one card on one system."""
        return _card(self.device), self.os or detect_system(self.device)

    def fits(self, other: "Platform") -> bool:
        """Whether nothing that both state differs. A family fits each of its models."""
        (mine, my_os), (theirs, their_os) = self.key, other.key
        if my_os and their_os and my_os != their_os:
            return False
        if not (self.device and other.device) or mine == theirs:
            return True
        alike = mine.words <= theirs.words or theirs.words <= mine.words
        return alike and bool(self.is_same_hardware(other))

    def closest(self, others: Iterable["Platform"]) -> set["Platform"]:
        """Return the others that fit, and of those only the ones with this very card, if any."""
        fitting = {other for other in others if other == self or self.fits(other)}
        return {other for other in fitting if other.key[0] == self.key[0]} or fitting

    def is_same_hardware(self, other: "Platform") -> bool | None:
        """Return None where a name is generic, or unknown to us and not the other's."""
        mine, theirs = self.key[0], other.key[0]
        if mine.family and theirs.family:
            return mine.family == theirs.family and len({mine.model, theirs.model} - {""}) < 2
        return True if mine == theirs and not mine.words <= _BRAND_WORDS else None

    def covers(self, other: "Platform") -> bool:
        """Whether all that this says is true of the other, as `Max` is of a Max 1550."""
        (mine, my_os), (theirs, their_os) = self.key, other.key
        if my_os and my_os != their_os:
            return False
        if not mine.family:
            return bool(other.device or my_os) and mine.words <= set(_words(other.device).split())
        is_within = mine.family == theirs.family and mine.model in ("", theirs.model)
        return is_within and mine.words <= theirs.words

    def __str__(self) -> str:
        return f"{self.device} ({self.os})" if self.device and self.os else self.device or self.os


def _words(device: str) -> str:
    plain = re.sub(r"\((?:r|tm|simulated)\)", " ", device.lower())
    return " ".join(re.findall(r"[^\W_]+", _SYSTEMS.sub(" ", plain)))


@cache
def _families() -> dict[str, Section]:
    return dict(load_yaml(Path(__file__).with_name("devices.yaml")))


@cache
def _card(device: str) -> _Card:
    text = _words(device)
    for family, known in _families().items() if text else ():
        spellings = rf"\b(?:(?P<model>{known.get('models', '(?!)')})|{known['names']}"
        spellings += rf"|0x(?P<id>{known.get('ids', '(?!)')}))\b"
        if found := list(re.finditer(spellings, text)):
            words = frozenset(re.sub(spellings, " ", text).split()) - _BRAND_WORDS
            models = [each["model"] for each in found] + [_with_id(f["id"], known) for f in found]
            model = next(filter(None, models), "")
            return _Card(family, model.removeprefix("pro ").replace(" ", ""), words)
    every = frozenset(text.split())
    return _Card("", "", every - _BRAND_WORDS or every)


def _with_id(pci_id: str | None, family: Section) -> str | None:
    """Where a family's cards have ids of their own, an id that we cannot name is another model."""
    cards: dict[str, str] = family.get("cards", {})
    if not (pci_id and cards):
        return None
    return next((name for name, ids in cards.items() if re.fullmatch(ids, pci_id)), pci_id)
