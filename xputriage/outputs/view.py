"""Wording that the terminal, Markdown and HTML reports share. All of it is unescaped text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.model.benchmarks import is_model
from xputriage.model.causes import Finding, Group, PlatformCounts
from xputriage.model.report import Recheck, Report
from xputriage.options import COMMIT_SUFFIX
from xputriage.reproduce.shells import quote
from xputriage.util.text import fit_on_line, format_count

# JOINED outputs.view: Wording that the terminal, Markdown and HTML reports share. All of it is unescaped text.

_STATUS_WORDS = {"new": "new", "changed": "failing in a new way", "known": "known"}
STALE_WORDS = {"passes": "passes now", "matches-nothing": "matches nothing", "expired": "expired"}
WIDENED = "One line cannot name them all, so this one runs other tests too."
_EXECUTION_WORDS = {"ran": "ran on", "built": "built, not run, for", "queried": "queried"}


def headline(report: Report) -> str:
    """`116 failures, 3 causes`, split by status where anything was compared."""
    failures = report.statuses.total()
    if not failures:
        if not report.totals.total:
            return "no test results"
        if report.problems:
            return "no failures, but results are missing"
        all_skipped = report.totals.skipped == report.totals.total
        return "no failures, but every test was skipped" if all_skipped else "no failures"
    line = f"{format_count(failures, 'failure')}, {format_count(len(report.groups), 'cause')}"
    if report.comparison is not None:
        line += f" ({_status_counts(Counter(f.status for f in report.failures()))})"
    return line + ("; results are missing" if report.problems else "")


def scale(report: Report) -> str:
    """`320 tests: 204 passed, 116 failed`."""
    totals = report.totals
    if report.suites and all(suite.failures_only for suite in report.suites):
        return "the input lists only failures"
    parts = (
        (totals.passed, f"passed ({totals.flaky:,} flaky)" if totals.flaky else "passed"),
        (totals.failed, "failed"),
        (totals.errors, "error" if totals.errors == 1 else "errors"),
        (totals.skipped, "skipped"),
        (totals.xfailed, "xfailed"),
    )
    detail = ", ".join(f"{count:,} {word}" for count, word in parts if count)
    return format_count(totals.total, "test") + (f": {detail}" if detail else "")


def status_of(group: Group) -> str:
    """`3 new, 89 known`."""
    return _status_counts(Counter(failure.status for failure in group.failures))


def _status_counts(counts: Counter[str]) -> str:
    return ", ".join(
        f"{counts[key]:,} {word}" for key, word in _STATUS_WORDS.items() if counts[key]
    )


def where(group: Group, most: int = 2) -> list[str]:
    """Say which tests fail, a line each: the parameter conditions, else tests or files."""
    total = len(group.failures)
    shown = group.conditions[:most]
    described = sum(condition.failures for condition in shown)
    if 2 * described >= total:
        lines = [f"{condition.test} {condition.text}" for condition in shown]
        return lines + [f"and {format_count(total - described, 'other failure')}"] * (
            described < total
        )
    if total == 1:
        return [group.failures[0].id]
    tests = [failure.test for failure in group.failures]
    places = Counter(test.function or test.scope for test in tests)
    are_models = all(map(is_model, tests))
    if len(places) > most + 1 and not are_models:
        places = Counter((t.file or t.scope or t.name).rpartition("/")[2] for t in tests)
    named = places.most_common(most + 1)
    line = ", ".join(f"{place} ({count:,})" for place, count in named)
    rest = len(places) - len(named)
    noun = "more model" if are_models else "more file"
    return [line + (f" and {format_count(rest, noun)}" if rest else "")]


def suspects(group: Group) -> list[str]:
    """Name the tests that other failures of the group follow."""
    followed = Counter(failure.follows for failure in group.failures if failure.follows)
    return [
        f"{test} lost the device first; {format_count(count, 'later failure')} in its process "
        f"{'follows' if count == 1 else 'follow'} it"
        for test, count in followed.most_common()
    ]


def run_all(group: Group) -> str:
    """`Run all 92`, or `Run 3 of 16` where some follow a lost device or have no command."""
    tests = len({failure.id for failure in group.failures})
    run = len({failure.id for failure in group.to_run if failure.reproduce})
    if run < tests:
        return f"Run {run:,} of {tests:,}"
    return f"Run all {run:,}" if run > 1 else "Run it in each suite"


def batches_command(group: Group) -> str:
    return f"xputriage repro PATH... --group {quote(group.id, 'posix')} --per batch"


def shorten_title(title: str, limit: int) -> str:
    """Cut a title before its closing brackets, which may be all that tells two causes apart."""
    head, bracket, label = title.rpartition(" (")
    if len(title) <= limit or not (bracket and label.endswith(")")) or len(label) > limit - 20:
        return fit_on_line(title, limit)
    return fit_on_line(f"{fit_on_line(head, limit - len(label) - 2)} ({label}", limit)


def recheck_setting(recheck: Recheck) -> str:
    """`ran on NVIDIA H100, not the kind of device on which the tests failed`."""
    if not recheck.device:
        return "no device"
    setting = f"{_EXECUTION_WORDS.get(recheck.execution, 'nothing ran on')} {recheck.device}"
    if recheck.tests:
        setting = f"for {format_count(len(recheck.tests), 'test')}, {setting}"
    if recheck.same_device is None:
        return setting
    negation = "" if recheck.same_device else "not "
    return f"{setting}, {negation}the kind of device on which the tests failed"


class Fold(NamedTuple):
    """Small causes of one category, as one line."""

    category: str
    groups: list[Group]

    @property
    def failures(self) -> int:
        return sum(len(group.failures) for group in self.groups)

    @property
    def title(self) -> str:
        names = dict.fromkeys(
            g.subject or shorten_title(g.title or g.id, 40) for g in self.groups[:12]
        )
        return f"in {format_count(len(self.groups), f'more {self.category} cause')}: {', '.join(names)}"


def folded(groups: Sequence[Group], lines: int) -> tuple[Sequence[Group], list[Fold]]:
    """Return the first causes, and the rest under their categories, in about `lines` in all."""
    if len(groups) <= lines:
        return groups, []
    kinds = {_kind(group) for group in groups[lines // 2 :]}
    shown = max(lines - len(kinds), min(lines, 3))
    rest = defaultdict(list)
    for group in groups[shown:]:
        rest[_kind(group)].append(group)
    return groups[:shown], [Fold(*pair) for pair in rest.items()]


def _kind(group: Group) -> str:
    return group.category if group.rule else "unknown"


# JOINED outputs.whereabouts: Says on which platforms a cause fails, and what a reference run makes of it. All is unescaped.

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
