"""Rules and explanations as JSON."""

import json
from collections.abc import Iterable
from typing import Any

from xputriage.rules import Rule
from xputriage.rules.authoring.explaining import Explanation
from xputriage.support.text import escape_workflow_commands_in_json

_UNKNOWN: dict[str, Any] = {
    "rule": None,
    "category": "other",
    "title": "",
    "evidence": "",
    "facts": {},
    "why": "",
    "next": [],
    "owner": "",
    "probe": None,
    "links": [],
}


def _pointers(rule: Rule) -> dict[str, Any]:
    return {"owner": rule.owner, "probe": rule.probe, "links": rule.links}


def format_explanation_json(explanation: Explanation) -> str:
    """A number with several meanings gets no rule; `codes` then gives each meaning."""
    document = {"schema_version": 1, **_UNKNOWN}
    if len(explanation.causes) == 1:
        cause = explanation.causes[0]
        document.update(cause.description._asdict(), **_pointers(cause.rule))
        document.update(rule=cause.rule.id, category=cause.category)
        document.update(evidence=cause.evidence, facts=cause.facts)
    document["codes"] = [
        {
            "name": code.name,
            "api": code.api,
            "code": code.number,
            "meaning": code.meaning,
            "rule": alone and alone.rule.id,
            "category": alone.category if alone else "other",
        }
        for code, alone in explanation.codes.items()
    ]
    return escape_workflow_commands_in_json(json.dumps(document, indent=2))


def format_rules_json(rules: Iterable[Rule]) -> str:
    listed = [
        {
            "id": rule.id,
            "category": rule.category,
            "priority": rule.priority,
            "title": rule.title,
            "why": rule.why,
            "next": rule.next,
            **_pointers(rule),
            "location": rule.location,
        }
        for rule in rules
    ]
    return json.dumps({"schema_version": 1, "rules": listed}, indent=2)
