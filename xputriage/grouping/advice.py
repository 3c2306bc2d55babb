"""Gives each group the next steps of its rule that fit where it failed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from xputriage.grouping.describe import collect_template_facts
from xputriage.model.causes import Failure, Group
from xputriage.model.results import Suite, SuiteKey
from xputriage.rules.context import FailureContext, detect_context
from xputriage.rules.rule import Rule
from xputriage.util.text import shorten

# How much of a group a step's conditions look at.
_MAX_TESTS = 200
_MAX_TEXT_LENGTH = 4000
# A saved report keeps only the names of its sources. A file with none of these endings is a log.
_DATA_FILE = re.compile(r"\.(?:(?P<journal>jsonl)|xml|json|csv|yaml)(?:\.(?:gz|bz2|xz))?$")


def list_given(sources: Iterable[str], has_root: bool) -> frozenset[str]:
    """Return what a command has already, in the words of a step's `given`."""
    given = set()
    if has_root:
        given.add("root")
    for source in sources:
        data_file = _DATA_FILE.search(source.lower())
        if data_file is None:
            given.add("log")
        elif data_file["journal"]:
            given.add("journal")
    return frozenset(given)


class Advisor:
    """Chooses next steps, which may depend on the suite and on the run's other causes."""

    def __init__(
        self, groups: Iterable[Group], suites: Iterable[Suite], given: frozenset[str]
    ) -> None:
        self._given = given
        self._suites = {suite.key: suite for suite in suites}
        # For each device, the rules that explain a failure on it, each with its first group.
        self._groups_by_device: dict[str, dict[str, Group]] = defaultdict(dict)
        for group in groups:
            if group.rule:
                for device in {failure.device for failure in group.failures}:
                    self._groups_by_device[device].setdefault(group.rule, group)

    def add_steps(self, group: Group, rule: Rule) -> Group:
        """Return a group with the steps and links of its rule that fit a suite where it fails."""
        facts = collect_template_facts(rule, group.failures)
        failures_by_suite: dict[SuiteKey, list[Failure]] = defaultdict(list)
        for failure in group.failures:
            failures_by_suite[failure.suite_key].append(failure)
        contexts = [FailureContext()]
        if rule.known_bad or any(step.when or step.unless for step in rule.steps):
            contexts = [self._detect_context(rule, each) for each in failures_by_suite.values()]
        description = rule.describe(facts, contexts)
        return replace(group, links=description.links).replace_steps(description.next)

    def _detect_context(self, rule: Rule, failures: list[Failure]) -> FailureContext:
        """Return what a step's conditions may ask about a group's failures in one suite."""
        first = failures[0]
        texts = (first.message, first.evidence, first.traceback, first.output)
        other_causes: set[str] = set()
        # A line of each rule, which may show the back end of a device that has no name.
        evidence = ""
        for rule_id, group in self._groups_by_device[first.device].items():
            evidence += f"{group.evidence}\n"
            if rule_id != rule.id:
                other_causes.update((rule_id, group.category))
        return detect_context(
            self._suites.get(first.suite_key) or Suite(*first.suite_key),
            "\n".join(shorten(text, _MAX_TEXT_LENGTH) for text in texts),
            "\n".join(failure.id for failure in failures[:_MAX_TESTS]),
            frozenset(other_causes),
            evidence,
            self._given,
        )
