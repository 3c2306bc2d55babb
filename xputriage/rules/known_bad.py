"""The versions that are known to cause a rule's error, and whether a run has one of them."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from xputriage.rules.context import AdviceStep
from xputriage.util.regex import compile_lazily
from xputriage.util.text import fit_on_line

Verdict = Literal["among", "not-among", "incomparable", "unrecorded"]
_Numbers = tuple[int, ...]

# By the name of a suite's version: what to call it, and what shows it.
_COMPONENTS = {
    "compiler": ("oneAPI", "`pip show intel-sycl-rt` or `icpx --version`"),
    "driver": ("GPU driver", "`clinfo`"),
    "glibc": ("glibc", "`ldd --version`"),
    "guc": ("GuC firmware", "`dmesg | grep -i guc`"),
    "igc": ("IGC", "`dpkg --list '*igc*'`"),
    "level_zero": ("Level Zero loader", "`dpkg --list libze1`"),
    "linux": ("Linux", "`uname -r`"),
    "oneccl": ("oneCCL", "`pip show oneccl`"),
    "onednn": ("oneDNN", "ONEDNN_VERBOSE=1"),
    "pytorch": ("PyTorch", "`pip show torch`"),
    "triton": ("Triton", "`triton.__version__`"),
}
# The names under which `run` records the same components, the most exact first.
_RECORDED_NAMES = {
    "driver": ("compute_runtime", "libze_intel_gpu"),
    "igc": ("libigc",),
    "level_zero": ("libze_loader",),
}
# One driver has all of these numbers, so only those of one scheme can be compared.
_DRIVER_SCHEME = compile_lazily(
    r"""
      (?P<windows>\d\d\.0\.10\d\.\d+)                 # 32.0.101.6881
    | (?P<short_windows>10\d\.\d{4})                  # 101.6881
    | (?P<release>\d\d\.\d\d(?:\.\d{5}(?:\.\d+)?)?)   # 25.40.35563.7
    | (?P<library>1\.\d+\.\d{5})                      # 1.14.36711
    | (?P<build>\d{5}(?:\.\d+)?)                      # 38646.6
    | (?P<package>\d{3,4}(?:\.\d+)?)                  # 1222
    | (?P<nvidia>\d{3}\.\d+\.\d+)                     # 550.54.15
    """,
    re.VERBOSE,
)
_DOTTED = r"[0-9]{1,10}(?:\.[0-9]{1,10})*"
# `2.9.0+xpu`, `1.26.2-1`, `2.10.0a0+git1f2e`, `2.14.0.dev20260707`.
_VERSION = compile_lazily(
    rf"v?(?P<dotted>{_DOTTED})(?P<prerelease>(?:a|b|rc)\d{{1,2}}|\.dev\d*)?(?:[-+~].*)?"
)
_BOUND = compile_lazily(rf"\s*(?P<sign>[<>]=?|)\s*(?P<dotted>{_DOTTED})\s*")
# By a bound's sign: how it compares, and how it reads.
_SIGNS: dict[str, tuple[Callable[[_Numbers, _Numbers], bool], str]] = {
    "": (operator.eq, "{}"),
    ">=": (operator.ge, "from {}"),
    ">": (operator.gt, "after {}"),
    "<=": (operator.le, "up to {}"),
    "<": (operator.lt, "before {}"),
}


class VersionRange(NamedTuple):
    """One version, such as `70.58.0`, or bounds, such as `>=2.7, <2.10.10`.

    A bound stands for all versions that start with it, so `2.7` includes 2.7.11.
    """

    scheme: str
    # Each is a sign and a version.
    bounds: tuple[tuple[str, str], ...]

    def contains(self, numbers: _Numbers, is_prerelease: bool) -> bool | None:
        """Return whether a version of this scheme is in the range, or None if it cannot tell."""
        is_certain = True
        for sign, dotted in self.bounds:
            bound = _split_numbers(dotted)
            shared = min(len(numbers), len(bound))
            # A nightly may be on either side of its release's changes, and 2.10 of 2.10.10.
            is_vague = is_prerelease or len(numbers) < len(bound)
            compare, _ = _SIGNS[sign]
            if is_vague and numbers[:shared] == bound[:shared]:
                is_certain = False
            elif not compare(numbers[:shared], bound[:shared]):
                return False
        return is_certain or None

    def __str__(self) -> str:
        return " and ".join(_SIGNS[sign][1].format(dotted) for sign, dotted in self.bounds)


class KnownBad(NamedTuple):
    """One entry of a rule's `known_bad`."""

    # A name among a suite's versions, such as `driver`.
    name: str
    # Those of the first scheme are shown. Any others are the same versions, numbered otherwise.
    ranges: tuple[VersionRange, ...]
    fixed: str
    issue: str
    # What these versions do and how to work round it, with the conditions of the whole entry.
    note: AdviceStep

    def judge(self, version: str) -> Verdict:
        """Return whether a version is one of the bad ones."""
        if not version:
            return "unrecorded"
        parts = _VERSION.fullmatch(version)
        if parts is None:
            return "incomparable"
        scheme = _detect_scheme(self.name, parts["dotted"])
        numbers = _split_numbers(parts["dotted"])
        answers = {
            versions.contains(numbers, bool(parts["prerelease"]))
            for versions in self.ranges
            if versions.scheme == scheme
        }
        if True in answers:
            return "among"
        if answers == {False}:
            return "not-among"
        return "incomparable"

    def advise(self, versions: Sequence[str]) -> tuple[Verdict, str]:
        """Return the verdict on a run whose suites have these versions, and a step that says it."""
        label, command = _COMPONENTS.get(self.name, (self.name, ""))
        version_by_verdict = {self.judge(version): fit_on_line(version, 40) for version in versions}
        if "among" in version_by_verdict:
            found = f"This run has {label} {version_by_verdict['among']}, which is known to be bad"
            return "among", f"{self._add_remedy(found)} See {self.issue}"

        how_to_find = "."
        if command:
            how_to_find = f"; {command} shows it."
        if "incomparable" in version_by_verdict:
            version = version_by_verdict["incomparable"]
            doubt = f"This run's version, {version}, cannot be compared with that"
            return "incomparable", f"{self.describe()} {doubt}{how_to_find}"
        if "unrecorded" in version_by_verdict:
            return "unrecorded", f"{self.describe()} The version is not recorded{how_to_find}"
        found = f"This run's {label} {version_by_verdict['not-among']}"
        return "not-among", f"{found} is not among the known-bad versions ({self._list_ranges()})."

    def describe(self) -> str:
        """Word the entry without a run."""
        label, _ = _COMPONENTS.get(self.name, (self.name, ""))
        return self._add_remedy(f"Known to be bad: {label} {self._list_ranges()}")

    def _add_remedy(self, finding: str) -> str:
        if self.fixed:
            finding += f" (fixed in {self.fixed})"
        return f"{finding}. {self.note.text}".strip()

    def _list_ranges(self) -> str:
        scheme = self.ranges[0].scheme
        return ", ".join(str(versions) for versions in self.ranges if versions.scheme == scheme)


def parse_range(name: str, text: str) -> VersionRange | None:
    """Return the range that a text states, unless it is malformed or mixes schemes."""
    bounds = []
    for part in text.split(","):
        bound = _BOUND.fullmatch(part)
        if bound is None:
            return None
        bounds.append((bound["sign"], bound["dotted"]))
    schemes = {_detect_scheme(name, dotted) for _, dotted in bounds}
    is_list = len(bounds) > 1 and not all(sign for sign, _ in bounds)
    if is_list or len(schemes) > 1 or "" in schemes:
        return None
    return VersionRange(schemes.pop(), tuple(bounds))


def _detect_scheme(name: str, dotted: str) -> str:
    """Return a word that comparable versions share, or nothing if the scheme is unknown."""
    if name == "driver":
        scheme = _DRIVER_SCHEME.fullmatch(dotted)
        if scheme is None:
            return ""
        return scheme.lastgroup or ""
    # oneAPI 2025.3.2 is also written 20250302, and a commit may be all digits.
    if len(dotted.partition(".")[0]) > len("2025"):
        return "serial"
    return "dotted"


def _split_numbers(dotted: str) -> _Numbers:
    return tuple(map(int, dotted.split(".")))


def get_version(name: str, versions: Mapping[str, str]) -> str:
    """Return a component's version among a suite's, whether it was stated or recorded."""
    for key in (name, *_RECORDED_NAMES.get(name, ())):
        if key in versions:
            return versions[key]
    return ""
