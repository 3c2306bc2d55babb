"""Where tests ran: a device and an operating system, however they are spelled."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from xputriage.util.packaged import load_packaged_yaml
from xputriage.util.yamlfile import Section

# What every output calls a platform of which the input says nothing.
UNNAMED_DEVICE = "an unnamed device"

# Many devices share each of these words, so a name of nothing else is generic.
_BRAND_WORDS = frozenset(
    {"intel", "arc", "graphics", "data", "center", "gpu", "xpu", "iris", "xe", "uhd", "hd"}
)
_SYSTEMS = re.compile(
    r"(?<![a-z])(?:(?P<windows>windows|win)|(?P<macos>macos|darwin)"
    r"|(?P<linux>linux|ubuntu|debian|rhel|sles|centos|fedora|rocky))(?![a-z])\d*"
)
_MATCHES_NOTHING = "(?!)"


class _Hardware(NamedTuple):
    """What a device's name says. The family is empty for a name that `devices.yaml` lacks."""

    family: str
    model: str
    # The rest of the name, such as `16gb` or a runner's label.
    words: frozenset[str]


@dataclass(frozen=True, order=True)
class Platform:
    """A device and an operating system, either of which may be unstated.

    Use `fits`, not `==`, to ask whether two are the same.
    """

    device: str = ""
    os: str = ""

    @cached_property
    def key(self) -> tuple[_Hardware, str]:
        """A value that is equal for the several names of one device on one system."""
        return self._hardware, self._system

    @cached_property
    def _hardware(self) -> _Hardware:
        return _parse_device(self.device)

    @cached_property
    def _system(self) -> str:
        return self.os or detect_system(self.device)

    def fits(self, other: "Platform") -> bool:
        """Return whether nothing that both state differs. A family fits each of its models."""
        if self._system and other._system and self._system != other._system:
            return False
        if not (self.device and other.device) or self._hardware == other._hardware:
            return True
        words, other_words = self._hardware.words, other._hardware.words
        if not (words <= other_words or other_words <= words):
            return False
        return bool(self.is_same_hardware(other))

    def find_closest(self, others: Iterable["Platform"]) -> set["Platform"]:
        """Return the others that fit, and of those only the ones with this very device, if any."""
        fitting = {other for other in others if other == self or self.fits(other)}
        return {other for other in fitting if other._hardware == self._hardware} or fitting

    def is_same_hardware(self, other: "Platform") -> bool | None:
        """Return whether both name one kind of device, or None if the names cannot tell.

        They cannot where one is generic, or is unknown to us and differs from the other.
        """
        mine, theirs = self._hardware, other._hardware
        if mine.family and theirs.family:
            stated_models = {mine.model, theirs.model} - {""}
            return mine.family == theirs.family and len(stated_models) < 2
        is_generic = mine.words <= _BRAND_WORDS
        if mine == theirs and not is_generic:
            return True
        return None

    def covers(self, other: "Platform") -> bool:
        """Return whether all that this says is true of the other, as `Max` is of a Max 1550."""
        if self._system and self._system != other._system:
            return False
        mine, theirs = self._hardware, other._hardware
        if not mine.family:
            other_words = set(_normalise_device(other.device).split())
            return bool(other.device or self._system) and mine.words <= other_words
        return (
            mine.family == theirs.family
            and mine.model in ("", theirs.model)
            and mine.words <= theirs.words
        )

    def __str__(self) -> str:
        if self.device and self.os:
            return f"{self.device} ({self.os})"
        return self.device or self.os


def strip_common_end(folders: Sequence[str]) -> list[str]:
    """Name the platforms that one suite's folders stand for: `b580/op_ut`, `pvc/op_ut`."""
    paths = [folder.split("/") for folder in folders]
    while len(paths) > 1 and min(map(len, paths)) > 1 and len({path[-1] for path in paths}) == 1:
        paths = [path[:-1] for path in paths]
    return list(map("/".join, paths))


def detect_system(text: str) -> str:
    """Return `linux`, `windows` or `macos`, or nothing where the text names none of them."""
    match = _SYSTEMS.search(text.lower())
    if not match:
        return ""
    return match.lastgroup or ""


@cache
def _parse_device(device: str) -> _Hardware:
    name = _normalise_device(device)
    if not name:
        return _Hardware("", "", frozenset())
    for family, entry in _load_families().items():
        models = entry.get("models", _MATCHES_NOTHING)
        pci_ids = entry.get("ids", _MATCHES_NOTHING)
        spellings = rf"\b(?:(?P<model>{models})|{entry['names']}|0x(?P<id>{pci_ids}))\b"
        matches = list(re.finditer(spellings, name))
        if matches:
            model = _find_model(matches, entry).removeprefix("pro ").replace(" ", "")
            other_words = frozenset(re.sub(spellings, " ", name).split())
            return _Hardware(family, model, other_words - _BRAND_WORDS)
    words = frozenset(name.split())
    return _Hardware("", "", words - _BRAND_WORDS or words)


def _find_model(matches: list[re.Match[str]], family: Section) -> str:
    """Return the model that a device's name gives in words, or else by its PCI id."""
    for match in matches:
        if match["model"]:
            return match["model"]
    ids_by_model: dict[str, str] = family.get("cards", {})
    pci_id = next((match["id"] for match in matches if match["id"]), "")
    if not (pci_id and ids_by_model):
        return ""
    for model, ids in ids_by_model.items():
        if re.fullmatch(ids, pci_id):
            return model
    # This family's models have ids of their own, so an id that we cannot name is another model.
    return pci_id


def _normalise_device(device: str) -> str:
    """Return a device's name as lower-case words, without trademarks and operating system."""
    name = re.sub(r"\((?:r|tm|simulated)\)", " ", device.lower())
    return " ".join(re.findall(r"[^\W_]+", _SYSTEMS.sub(" ", name)))


@cache
def _load_families() -> dict[str, Section]:
    return dict(load_packaged_yaml("model/devices.yaml"))
