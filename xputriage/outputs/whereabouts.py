"""Says on which platforms a cause fails, and what a reference run makes of it. All is unescaped."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from xputriage.model.causes import Group
from xputriage.model.presence import Finding, PlatformCounts
from xputriage.settings import COMMIT_SUFFIX
from xputriage.support.text import fit_on_line

_BRAND = re.compile(r"(?i)\((?:r|tm)\)|\b(?:intel|nvidia|data center|gpu|graphics)\b")
_SYSTEMS = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}
_MOST_NAMED = 4
_SHORT_HASH = 9
# For one test or all of them, and for several.
_VERBS = {
    "alike": ("fails", "fail"),
    "otherwise": ("fails with another error", "fail with another error"),
    "passed": ("passes", "pass"),
    "xfailed": ("is expected to fail", "are expected to fail"),
    "skipped": ("is skipped", "are skipped"),
    "absent": ("did not run", "did not run"),
    "unnamed": ("has no named result", "have no named result"),
}
_FINDINGS: dict[Finding, tuple[str, str]] = {
    "shared": ("Not only ours", "not only ours"),
    "partly-shared": ("Partly ours", "partly ours"),
    "ours": ("Ours", "ours"),
    "fails-otherwise": ("Undecided", ""),
    "not-run": ("Undecided", ""),
}


def labels(platforms: Sequence[PlatformCounts], unnamed: str = "an unnamed device") -> list[str]:
    """Name each platform by as little as tells it from the others: `B580 Linux`, `Windows`."""
    devices = [" ".join(_BRAND.sub(" ", p.device).split()) or p.device for p in platforms]
    if len(set(devices)) < len({p.device for p in platforms}):
        devices = [platform.device for platform in platforms]
    systems = [_SYSTEMS.get(platform.os, platform.os) for platform in platforms]
    named = []
    for device, system in zip(devices, systems, strict=True):
        if device and devices.count(device) == 1:
            named.append(device)
        elif system and systems.count(system) == 1 and "" not in systems and len(systems) > 1:
            named.append(system)
        else:
            named.append(f"{device} {system}".strip() if device else unnamed)
    return [fit_on_line(name, 60) for name in named]


def platforms(group: Group) -> str:
    """`fails on B580 Linux; passes on Max 1550 and on Windows`, or nothing for one platform."""
    named = _worth_naming(group)
    return "; ".join([*_clauses(named), *_other_commits(group, named)])


def reference(group: Group) -> str:
    """`Ours: passes on H100`, or nothing without a reference."""
    if group.reference is None:
        return ""
    there = group.reference.platforms
    named = list(zip(labels(there, "the reference"), there, strict=True))
    clauses = list(_clauses(named, alike=" the same way")) or ["the reference has no results"]
    if group.reference.finding == "fails-otherwise":
        clauses[0] += f" ({group.reference.error})"
    clauses += _other_commits(group, named)
    return f"{_FINDINGS[group.reference.finding][0]}: {'; '.join(clauses)}"


def tags(group: Group) -> list[str]:
    """The above in a word or two each, for a cause that gets one line."""
    found = []
    if named := _worth_naming(group):
        failing = [name for name, platform in named if platform.failed_alike]
        some = f"{len(failing)} of {len(named)} platforms"
        found.append(f"on {fit_on_line(failing[0], 24)}" if len(failing) == 1 else some)
    if group.reference:
        found.append(_FINDINGS[group.reference.finding][1])
    return list(filter(None, found))


def _worth_naming(group: Group) -> list[tuple[str, PlatformCounts]]:
    """That tests did not run on a platform of no name says nothing, and nor does one platform."""
    shown = [p for p in group.platforms if p.name or p.absent < p.tests]
    return list(zip(labels(shown), shown, strict=True)) if len(shown) > 1 else []


def states(platform: PlatformCounts) -> dict[str, int]:
    """Count the tests in each state that occurs, failures first."""
    counts = (
        platform.failed_alike,
        platform.failed_otherwise,
        platform.passed,
        platform.xfailed,
        platform.skipped - platform.xfailed,
        platform.absent - platform.unnamed,
        platform.unnamed,
    )
    return {state: count for state, count in zip(_VERBS, counts, strict=True) if count}


def _clauses(named: Sequence[tuple[str, PlatformCounts]], alike: str = "") -> Iterator[str]:
    """Platforms with the same results share a clause, and failures come first."""
    same = defaultdict(list)
    for name, platform in named:
        same[tuple(states(platform).items())].append(name)
    order = list(_VERBS)
    for counts in sorted(same, key=lambda counts: [order.index(state) for state, _ in counts]):
        names = same[counts]
        if len(names) > _MOST_NAMED:
            names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
        places = _listed([f"on {name}" for name in names])
        verbs = [
            _VERBS[state][count > 1 and len(counts) > 1] + alike * (state == "alike")
            for state, count in counts
        ]
        if len(counts) == 1:
            yield f"{verbs[0]} {places}"
        else:
            parts = [f"{count:,} {verb}" for (_, count), verb in zip(counts, verbs, strict=True)]
            yield f"{_listed(parts)} {places}"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))


def _other_commits(group: Group, named: Sequence[tuple[str, PlatformCounts]]) -> Iterator[str]:
    """A pass at another commit may be the commit's doing, and not the platform's."""
    failing = [platform.commits for platform in group.platforms if platform.failed_alike]
    ours = max(failing, key=len, default={})
    differing = defaultdict(list)
    for label, platform in named:
        for name, theirs in platform.commits.items():
            own = ours.get(name, theirs)
            if not (own.startswith(theirs) or theirs.startswith(own)):
                differing[name.removesuffix(COMMIT_SUFFIX), theirs, own].append(label)
    for (name, theirs, own), places in list(differing.items())[:_MOST_NAMED]:
        yield f"but {_listed(places)} ran {name} {_short(theirs)}, not {_short(own)}"


def _short(commit: str) -> str:
    return (
        commit[:_SHORT_HASH] if re.fullmatch(r"[0-9a-f]{12,}", commit) else fit_on_line(commit, 40)
    )
