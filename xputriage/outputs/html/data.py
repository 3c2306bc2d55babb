"""What the HTML page shows, as plain data. The page's script escapes all of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import asdict
from itertools import count
from typing import TypeVar

from xputriage.compare.platforms import find_sites
from xputriage.model.causes import Fact, Failure, Group, PlatformCounts
from xputriage.model.report import Comparison, Recheck, Report
from xputriage.model.results import Suite, SuiteKey
from xputriage.outputs import view
from xputriage.outputs import view as whereabouts
from xputriage.outputs.view import STALE_WORDS
from xputriage.parameters.grids import build_grids
from xputriage.reproduce import FILE_RUNNERS
from xputriage.reproduce.commands import LONGEST_COMMAND, CommandParts, split_commands
from xputriage.util.text import format_count, shorten
from xputriage.version import __version__

# JOINED outputs.html.places: Where results come from, as the page filters and draws them: suites, devices and platforms.


class Places:
    """Places are numbered as the report's suites are, which is how grids refer to them."""

    def __init__(self, report: Report) -> None:
        sites = find_sites(report.suites)
        known = next((g.platforms for g in report.groups if len(g.platforms) == len(sites)), ())
        labels = whereabouts.labels(known) or [""] * len(sites)
        self._platform_of = {
            suite.key: label
            for site, label in zip(sites, labels, strict=True)
            for suite in site.suites
        }
        # The picture's columns. There is none where no cause has two platforms to name.
        self.platforms = labels if any(map(whereabouts.platforms, report.groups)) else []
        devices = [PlatformCounts(device, device=device) for device in report.devices]
        self._short = dict(zip(report.devices, whereabouts.labels(devices), strict=True))
        self._keys = [suite.key for suite in report.suites]
        self._numbers = {key: at for at, key in enumerate(self._keys)}

    def of(self, failure: Failure) -> int:
        key = failure.suite_key
        if key not in self._numbers:
            self._numbers[key] = len(self._keys)
            self._keys.append(key)
        return self._numbers[key]

    @property
    def listed(self) -> list[dict[str, str]]:
        return [*map(self._described, self._keys)]

    def states(self, group: Group) -> list[dict[str, int]]:
        """Count how the cause's tests ended in each of the picture's columns."""
        is_drawn = len(group.platforms) == len(self.platforms)
        return [*map(whereabouts.states, group.platforms)] if is_drawn else []

    def _described(self, key: SuiteKey) -> dict[str, str]:
        return {
            "suite": " / ".join(filter(None, (key.name, key.folder))),
            "device": self._short.get(key.device, key.device),
            "platform": self._platform_of.get(key, ""),
            "deviceInFull": key.device,
        }


# JOINED outputs.html.tables: The tables at the foot of the HTML page: what changed, what is unsteady, and what was read.

# A title, a header and rows.
Table = tuple[str, Sequence[str], Sequence[Sequence[str | int]]]

_TEST = ("Test", "Suite", "Device")
_SUITE = ("Suite", "Device", "Tests", "Passed", "Failed", "Skipped", "Xfailed", "Versions")


def tables(report: Report) -> Iterator[Table]:
    yield from _comparison(report.comparison or Comparison())
    flips = report.history.flips if report.history else ()
    yield (
        f"{format_count(len(flips), 'failing test')} flipped before",
        (*_TEST, "Flips", "Runs"),
        [(test.id, test.suite, test.device, test.flips, test.runs) for test in flips],
    )
    flaky = [
        (str(test), suite.name, suite.device)
        for suite in report.suites
        if suite.counts["flaky"]
        for test, outcome in suite.results()
        if outcome == "flaky"
    ]
    yield f"{format_count(len(flaky), 'test')} passed only after a failed attempt", _TEST, flaky
    warnings = [(warning.source, warning.message) for warning in report.warnings]
    yield format_count(len(warnings), "warning"), ("Source", "Warning"), warnings
    yield format_count(len(report.suites), "suite"), _SUITE, [*map(_suite, report.suites)]
    sources = [(source,) for source in report.sources]
    yield f"{format_count(len(sources), 'file')} read", ("File",), sources


def _comparison(comparison: Comparison) -> Iterator[Table]:
    for results, what in (
        (comparison.missing, "of the baseline did not run"),
        (comparison.fixed, "now fixed"),
        (comparison.flaky, "passed, but flipped before"),
    ):
        rows = [(result.id, result.suite, result.device) for result in results]
        yield f"{format_count(len(rows), 'test')} {what}", _TEST, rows
    stale = [(e.entry, STALE_WORDS[e.reason], e.source) for e in comparison.stale_entries]
    entries = format_count(len(stale), "known-failure entry", "known-failure entries")
    yield f"{entries} excused nothing", ("Entry", "Why", "Source"), stale


def _suite(suite: Suite) -> Sequence[str | int]:
    totals = suite.totals
    total, passed, skipped, xfailed = (
        "not listed" if suite.failures_only else number
        for number in (totals.total, totals.passed, totals.skipped, totals.xfailed)
    )
    name = " / ".join(filter(None, (suite.name, suite.folder)))
    versions = ", ".join(f"{part} {version}" for part, version in suite.versions.items())
    failed = totals.failed + totals.errors
    return name, suite.device, total, passed, failed, skipped, xfailed, versions


# JOINED outputs.html.data: What the HTML page shows, as plain data. The page's script escapes all of it.

Data = dict[str, object]
# Stores a value outside the page's data, and returns its number.
Pack = Callable[[object], int]
_Key = TypeVar("_Key", bound=Hashable)

_FAILURES_PER_PACK = 250
_SEARCHED_CHARACTERS = 400
_LONGEST_TEXT = 100_000
_MOST_LINES = 5


def page_data(report: Report, pack: Pack) -> Data:
    """Failures are numbered in the order of their causes; causes and grids refer to them so."""
    failures = list(report.failures())
    rechecks: dict[str | None, list[Data]] = defaultdict(list)
    ids = {group.id for group in report.groups}
    for recheck in report.rechecks:
        rechecks[recheck.group if recheck.group in ids else None].append(_recheck(recheck))
    places = Places(report)
    only_rechecks = bool(report.rechecks) and not (report.suites or report.problems or failures)
    return {
        "version": __version__,
        "verdict": "" if only_rechecks else report.verdict,
        "headline": "Re-checks" if only_rechecks else view.headline(report),
        "setting": [] if only_rechecks else [*report.devices, view.scale(report)],
        "totals": None if all(s.failures_only for s in report.suites) else asdict(report.totals),
        "compared": report.comparison is not None or set(report.statuses) - {"new"} != set(),
        "problems": [[problem.source, problem.message] for problem in report.problems],
        "causes": [
            _cause(report, group, rechecks[group.id], pack)
            | _filled(states=places.states(group))
            | _commands(group, pack)
            for group in report.groups
        ],
        "failures": _failures(report, failures, pack) | {"place": [*map(places.of, failures)]},
        "places": places.listed,
        "platforms": places.platforms,
        "commandParts": pack(_command_parts(report, failures)),
        "longestCommand": LONGEST_COMMAND,
        "grids": build_grids(report),
        "rechecks": rechecks[None],
        "tables": [
            {"title": title, "header": header, "pack": pack(rows)}
            for title, header, rows in tables(report)
            if rows
        ],
    }


def _cause(report: Report, group: Group, rechecks: list[Data], pack: Pack) -> Data:
    past = report.history.causes.get(group.id) if report.history else None
    example = group.example
    varying = {name: ", ".join(map(str, values)) for name, values in group.varying_facts.items()}
    return _filled(
        id=group.id,
        size=len(group.failures),
        title=group.title or group.id,
        excused=not group.unexcused,
        category=group.category,
        rule=group.rule,
        owner=group.owner,
        testOwners=", ".join(group.test_owners),
        evidence=shorten(group.evidence, 2000),
        where=view.where(group, _MOST_LINES if group.conditions else 2),
        location=group.rule is None and example.location,
        platforms=whereabouts.platforms(group),
        reference=whereabouts.reference(group),
        referenceTest=group.reference and group.reference.test,
        tags=whereabouts.tags(group),
        basis=group.basis,
        suspects=view.suspects(group),
        why=group.why,
        next=group.next,
        facts=_facts(group.facts),
        varying=_facts(varying),
        links=(*group.links, *(past.links if past else ())),
        bisect=past and past.commands,
        issues=Counter(f.issue for f in group.failures if f.issue).most_common(),
        rechecks=rechecks,
        history=past and {"summary": past.summary, "counts": past.counts},
    )


def _commands(group: Group, pack: Pack) -> Data:
    one = group.example.reproduce
    every = len(group.failures) > 1 and group.reproduce not in ("", one)
    return _filled(
        command=one,
        runAll=every and view.run_all(group),
        everyCommand=every and pack({"line": group.reproduce, "batches": group.batches}),
    )


def _command_parts(report: Report, failures: Sequence[Failure]) -> Data:
    """The page joins these into the commands for whatever matches a filter."""
    parts = [
        each
        if report.get_suite(failure).runner in FILE_RUNNERS
        else CommandParts(failure.reproduce)
        for failure, each in zip(failures, split_commands(failures), strict=True)
    ]
    frames = _coded([(each.before, each.after) for each in parts])
    return {"frame": frames, "word": [each.word for each in parts]}


def _recheck(recheck: Recheck) -> Data:
    return _filled(
        probe=recheck.probe,
        outcome=recheck.outcome,
        setting=view.recheck_setting(recheck),
        elsewhere=recheck.same_device is False,
        detail=recheck.detail,
        advice=recheck.advice,
        patch=recheck.patch,
        script=recheck.script,
        facts=_facts(recheck.facts),
        stderr=shorten(recheck.stderr, _LONGEST_TEXT),
    )


def _failures(report: Report, failures: Sequence[Failure], pack: Pack) -> Data:
    """A column for each field that is listed or searched. The rest waits in packs."""
    ids = [failure.id.partition("::") for failure in failures]
    starts = range(0, len(failures), _FAILURES_PER_PACK)
    flips = report.history.flips if report.history else ()
    unsteady = {(t.id, t.suite, t.device, t.os): (t.flips, t.runs) for t in flips}
    return {
        "file": _coded([path + separator for path, separator, _ in ids]),
        "name": [name for _, _, name in ids],
        "traced": _coded([bool(failure.traceback) for failure in failures]),
        "runnable": _coded([bool(failure.reproduce) for failure in failures]),
        "status": _coded([failure.status for failure in failures]),
        "follows": _coded([failure.follows or "" for failure in failures]),
        "flips": _coded(
            [unsteady.get((f.id, f.suite, f.device, report.get_suite(f).os)) for f in failures]
        ),
        "evidence": _coded([failure.evidence[:_SEARCHED_CHARACTERS] for failure in failures]),
        "message": _coded([failure.message[:_SEARCHED_CHARACTERS] for failure in failures]),
        "perPack": _FAILURES_PER_PACK,
        "packs": [pack([*map(_details, failures[at : at + _FAILURES_PER_PACK])]) for at in starts],
    }


def _details(failure: Failure) -> Data:
    return _filled(
        message=shorten(failure.message, _LONGEST_TEXT),
        traceback=shorten(failure.traceback, _LONGEST_TEXT),
        output=shorten(failure.output, _LONGEST_TEXT),
        otherErrors=[shorten(text, _LONGEST_TEXT) for text in failure.further_messages.values()],
        facts=_facts(failure.facts),
        location=failure.location,
        source=failure.source,
        reason=failure.status_reason,
        issue=failure.issue,
        command=failure.reproduce,
    )


def _coded(values: Sequence[_Key]) -> Data:
    """Write each distinct value once."""
    codes: dict[_Key, int] = defaultdict(count().__next__)
    return {"codes": [codes[value] for value in values], "values": list(codes)}


def _facts(facts: dict[str, Fact] | dict[str, str]) -> list[tuple[str, str]]:
    """As text, since JSON has no NaN and JavaScript rounds large integers."""
    return [(name, str(value)) for name, value in facts.items()]


def _filled(**fields: object) -> Data:
    return {name: value for name, value in fields.items() if value}
