"""What makes a run the same run: its results, time, commit and versions."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone

from xputriage.model.report import Report
from xputriage.model.results import Suite

# The key of `Suite.versions` that names the commit.
_COMMIT = "commit"


def digest_of(report: Report) -> str:
    """Hash what the run did. Paths, file order, rules and the gate's verdict play no part."""
    failures = sorted((f.suite, f.device, f.id, f.message) for f in report.failures())
    return _hash([sorted(map(_suite_digest, report.suites)), [_hash(f) for f in failures]])


def _suite_digest(suite: Suite) -> str:
    versions = merge_versions([suite.versions])
    tests = {scope: _hash(outcomes) for scope, outcomes in suite.tests.items()}
    return _hash([suite.name, suite.device, suite.started, versions, tests, suite.unnamed])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def commit_of(report: Report) -> str:
    """Return the commit that the reports name, unless they disagree."""
    commits = {suite.versions.get(_COMMIT, "") for suite in report.suites} - {""}
    return commits.pop() if len(commits) == 1 else ""


def merge_versions(parts: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Join several suites' versions, less the commit. Where they disagree, all values stand."""
    values: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for component, version in part.items():
            if version and component != _COMMIT:
                values[component].add(version)
    return {component: " and ".join(sorted(values[component])) for component in sorted(values)}


def started_at(report: Report) -> str:
    """Return the earliest timestamp in the reports, or the present where they have none."""
    stamps = filter(None, (convert_to_utc(suite.started) for suite in report.suites))
    return min(stamps, default=datetime.now(timezone.utc).isoformat(timespec="seconds"))


def convert_to_utc(stamp: str) -> str | None:
    """Rewrite an ISO 8601 time so that it sorts as text. A time with no zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(stamp.replace("Z", "+00:00"))
        moment = moment.replace(tzinfo=moment.tzinfo or timezone.utc).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="seconds")
