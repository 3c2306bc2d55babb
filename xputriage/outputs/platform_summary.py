"""Says on which platforms a cause fails, and how it does in a reference run. All is unescaped."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.model.causes import Finding, Group, PlatformCounts
from xputriage.model.platform import UNNAMED_DEVICE
from xputriage.options import COMMIT_SUFFIX
from xputriage.util.text import fit_on_line

_BRAND = re.compile(r"(?i)\((?:r|tm)\)|\b(?:intel|nvidia|data center|gpu|graphics)\b")
_SYSTEMS = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}
_MOST_NAMED = 4
_FULL_HASH = re.compile(r"[0-9a-f]{12,}")
_SHORT_HASH = 9
# How a test can end on a platform, failures first, with the verb's singular and plural.
_STATE_VERBS = {
    "alike": ("fails", "fail"),
    "otherwise": ("fails with another error", "fail with another error"),
    "passed": ("passes", "pass"),
    "xfailed": ("is expected to fail", "are expected to fail"),
    "skipped": ("is skipped", "are skipped"),
    "absent": ("did not run", "did not run"),
    "unnamed": ("has no named result", "have no named result"),
    "missing": ("has no result", "have no result"),
}
# The findings that settle something. The others are undecided.
_FINDING_WORDS: dict[Finding, str] = {
    "shared": "not only ours",
    "partly-shared": "partly ours",
    "ours": "ours",
}


class _NamedPlatform(NamedTuple):
    name: str
    counts: PlatformCounts


def describe_platforms(group: Group) -> str:
    """Return `fails on B580 Linux; passes on Max 1550`, or nothing for a single platform."""
    named = _list_platforms_to_compare(group)
    return "; ".join([*_describe_results(named), *_describe_other_commits(group, named)])


def describe_reference(group: Group) -> str:
    """Return `Ours: passes on H100`, or nothing without a reference run."""
    if group.reference is None:
        return ""
    finding = group.reference.finding
    named = _attach_names(group.reference.platforms, unnamed="the reference")
    clauses = list(_describe_results(named, is_reference=True)) or ["the reference has no results"]
    if finding == "fails-otherwise":
        clauses[0] += f" ({group.reference.error})"
    clauses += _describe_other_commits(group, named)
    return f"{_FINDING_WORDS.get(finding, 'undecided').capitalize()}: {'; '.join(clauses)}"


def list_platform_tags(group: Group) -> list[str]:
    """Return the platforms and the reference in a few words each, for a cause on one line."""
    words = []
    named = _list_platforms_to_compare(group)
    failing = [platform.name for platform in named if platform.counts.failed_alike]
    if len(failing) == 1:
        words.append(f"on {fit_on_line(failing[0], 24)}")
    elif named:
        words.append(f"{len(failing)} of {len(named)} platforms")
    if group.reference and group.reference.finding in _FINDING_WORDS:
        words.append(_FINDING_WORDS[group.reference.finding])
    return words


def name_platforms(counts: Sequence[PlatformCounts], unnamed: str = UNNAMED_DEVICE) -> list[str]:
    """Name each platform by as little as tells it from the others: `B580 Linux`, `Windows`."""
    devices = shorten_devices([platform.device for platform in counts])
    systems = [_SYSTEMS.get(platform.os, platform.os) for platform in counts]
    has_systems = len(systems) > 1 and all(systems)
    names = []
    for device, system in zip(devices, systems, strict=True):
        if device and devices.count(device) == 1:
            name = device
        elif has_systems and systems.count(system) == 1:
            name = system
        elif device:
            name = f"{device} {system}".strip()
        elif system and devices.count(device) > 1:
            name = system
        else:
            name = unnamed
        names.append(fit_on_line(name, 60))
    return names


def shorten_devices(devices: Sequence[str]) -> Sequence[str]:
    """Drop the brands from device names, unless that would make two of them equal."""
    short_names = [" ".join(_BRAND.sub(" ", device).split()) or device for device in devices]
    if len(set(short_names)) < len(set(devices)):
        return devices
    return short_names


def count_states(platform: PlatformCounts) -> dict[str, int]:
    """Count the tests in each state that occurs, failures first."""
    counts = {
        "alike": platform.failed_alike,
        "otherwise": platform.failed_otherwise,
        "passed": platform.passed,
        "xfailed": platform.xfailed,
        "skipped": platform.skipped - platform.xfailed,
        "absent": platform.absent - platform.unnamed - platform.missing,
        "unnamed": platform.unnamed,
        "missing": platform.missing,
    }
    return {state: count for state, count in counts.items() if count}


def _list_platforms_to_compare(group: Group) -> list[_NamedPlatform]:
    # That tests did not run on a platform without a name says nothing, and nor does one platform.
    counts = [
        platform
        for platform in group.platforms
        if platform.name or platform.absent < platform.tests
    ]
    if len(counts) < 2:
        return []
    return _attach_names(counts, UNNAMED_DEVICE)


def _attach_names(counts: Sequence[PlatformCounts], unnamed: str) -> list[_NamedPlatform]:
    return list(map(_NamedPlatform, name_platforms(counts, unnamed), counts))


def _describe_results(named: Sequence[_NamedPlatform], is_reference: bool = False) -> Iterator[str]:
    """Yield one clause for all platforms that have the same results, failures first."""
    names_by_results = defaultdict(list)
    for name, counts in named:
        names_by_results[tuple(count_states(counts).items())].append(name)
    for results in sorted(names_by_results, key=_rank_results):
        names = names_by_results[results]
        if len(names) > _MOST_NAMED:
            names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
        places = _join_with_and([f"on {name}" for name in names])
        yield f"{_describe_states(dict(results), is_reference)} {places}"


def _rank_results(results: Sequence[tuple[str, int]]) -> list[int]:
    order = list(_STATE_VERBS)
    return [order.index(state) for state, _ in results]


def _describe_states(counts: dict[str, int], is_reference: bool) -> str:
    """Return `fails` where all tests ended alike, else `2 fail and 1 passes`."""
    phrases = []
    for state, count in counts.items():
        singular, plural = _STATE_VERBS[state]
        if len(counts) == 1:
            phrase = singular
        elif count == 1:
            phrase = f"1 {singular}"
        else:
            phrase = f"{count:,} {plural}"
        if is_reference and state == "alike":
            phrase += " the same way"
        phrases.append(phrase)
    return _join_with_and(phrases)


def _describe_other_commits(group: Group, named: Sequence[_NamedPlatform]) -> Iterator[str]:
    """Yield a caveat for platforms that ran another commit, which may be why they pass."""
    failing = [platform.commits for platform in group.platforms if platform.failed_alike]
    failing_commits = max(failing, key=len, default={})
    names_by_difference = defaultdict(list)
    for name, counts in named:
        for key, commit in counts.commits.items():
            failing_commit = failing_commits.get(key, commit)
            if not (failing_commit.startswith(commit) or commit.startswith(failing_commit)):
                component = key.removesuffix(COMMIT_SUFFIX)
                names_by_difference[component, commit, failing_commit].append(name)
    differences = list(names_by_difference.items())[:_MOST_NAMED]
    for (component, commit, failing_commit), names in differences:
        yield (
            f"but {_join_with_and(names)} ran {component} {_shorten_commit(commit)}, "
            f"not {_shorten_commit(failing_commit)}"
        )


def _shorten_commit(commit: str) -> str:
    if _FULL_HASH.fullmatch(commit):
        return commit[:_SHORT_HASH]
    return fit_on_line(commit, 40)


def _join_with_and(parts: Sequence[str]) -> str:
    if len(parts) == 1:
        return parts[0]
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
