"""Fits each cause's next steps to where it failed."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from xputriage.grouping.describe import figures_of
from xputriage.model.causes import Failure, Group
from xputriage.model.results import Suite
from xputriage.model.run import Run
from xputriage.rules.context import FailureContext, detect_context
from xputriage.rules.matching import RuleSet
from xputriage.util.text import shorten

_MOST_TESTS = 200
_LONGEST_TEXT = 4000


def add_advice(
    groups: Sequence[Group],
    run: Run,
    rules: Callable[[], RuleSet],
    afresh: bool,
) -> tuple[Group, ...]:
    """A group that is just as a report saved it keeps its advice, unless classified `afresh`."""
    if run.is_reopened and not afresh:
        return tuple(groups)
    saved = {(g.id, len(g.failures)) for report in run.saved for g in report.groups if not afresh}
    advisor = _Advisor(groups, run)
    fitted = []
    for group in groups:
        is_saved = (group.id, len(group.failures)) in saved
        rule = rules().get(group.rule) if group.rule and not is_saved else None
        # A saved report's history does not hold for a run that has more in it.
        group = group.replace_history_step("")
        if rule and any(step.when or step.unless for step in rule.steps):
            # The facts that vary keep their least and greatest values, which is all that steps use.
            facts = {name: (value,) for name, value in group.facts.items()} | group.varying_facts
            figures = figures_of(rule, group.failures, facts)
            words = rule.describe(figures, list(advisor.contexts(group)))
            group = replace(group, next=words.next)
        fitted.append(group)
    return tuple(fitted)


class _Advisor:
    def __init__(self, groups: Sequence[Group], run: Run) -> None:
        self._suites = {part.suite.key: part.suite for part in run.suites}
        # For each device, the rules that explain a failure on it, with their categories.
        self._kinds: dict[str, dict[str, str]] = defaultdict(dict)
        # One line of each of those rules, which may show the back end of an unnamed device.
        self._lines: dict[str, str] = defaultdict(str)
        for group in groups:
            for device in {failure.device for failure in group.failures} if group.rule else ():
                if group.rule and group.rule not in self._kinds[device]:
                    self._kinds[device][group.rule] = group.category
                    self._lines[device] += f"{group.evidence}\n"

    def contexts(self, group: Group) -> Iterator[FailureContext]:
        """Yield one for each suite in which the group has failures."""
        places: dict[tuple[str, str, str], list[Failure]] = defaultdict(list)
        for failure in group.failures:
            places[failure.suite, failure.device, failure.folder].append(failure)
        for failures in places.values():
            first = failures[0]
            others = (kind for kind in self._kinds[first.device].items() if kind[0] != group.rule)
            texts = (first.message, first.evidence, first.traceback, first.output)
            yield detect_context(
                self._suites.get(first.suite_key) or Suite(*first.suite_key),
                "\n".join(shorten(text, _LONGEST_TEXT) for text in texts),
                "\n".join(failure.id for failure in islice(failures, _MOST_TESTS)),
                frozenset(name for kind in others for name in kind),
                self._lines[first.device],
            )
