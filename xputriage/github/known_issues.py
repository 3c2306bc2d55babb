"""Reads known failures from a repository's issues."""

import re
from collections.abc import Iterator, Sequence

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.context import REPOSITORY
from xputriage.github.errors import GitHubError
from xputriage.known import KnownFailures, parse_issue
from xputriage.model.problems import Problem

_SPEC = re.compile(
    rf"(?P<repository>{REPOSITORY})(?::(?P<label>.*\S.*)|#(?P<number>[0-9]{{1,18}}))"
)


def fetch_known(specs: Sequence[str]) -> KnownFailures:
    """Fetch each `OWNER/NAME:LABEL` or `OWNER/NAME#NUMBER`. One that fails becomes a problem."""
    wanted = [_parse(spec) for spec in specs]
    client = Client("'issues: read'")
    issues: dict[str, KnownFailures] = {}
    warnings, problems = [], []
    for spec in wanted:
        found = None
        try:
            for found in _issues(client, spec):
                url = str(found.get("html_url") or f"{spec['repository']}#{found.get('number')}")
                if found.get("state") != "closed":
                    issues[url] = parse_issue(found.get("body"), url, labels_of(found))
        except GitHubError as error:
            message = f"The known issues could not be fetched whole. {error}"
            problems.append(Problem(spec[0], message, "known", "list-unavailable"))
            continue
        if found is None:
            warnings.append(Problem(spec[0], "no open issue has this label.", "known"))
        elif found.get("state") == "closed":
            warnings.append(
                Problem(spec[0], "this issue is closed, so it excuses nothing.", "known")
            )
    fetched = tuple(spec[0] for spec in wanted)
    notes = KnownFailures((), tuple(warnings), tuple(problems), fetched)
    return KnownFailures.merge([*issues.values(), notes])


def open_issues(client: Client, specs: Sequence[str]) -> Iterator[tuple[str, Json]]:
    """Yield the API's path and the fields of each open issue that the specs name."""
    for spec in [_parse(spec) for spec in specs]:
        for issue in _issues(client, spec):
            if issue.get("state") != "closed" and isinstance(issue.get("number"), int):
                yield f"/repos/{spec['repository'].lower()}/issues/{issue['number']}", issue


def _parse(spec: str) -> re.Match[str]:
    found = _SPEC.fullmatch(spec.strip())
    if not found:
        raise XputriageError(
            f"'{spec}' names no known issues. Write OWNER/NAME:LABEL or OWNER/NAME#NUMBER."
        )
    return found


def _issues(client: Client, spec: re.Match[str]) -> Iterator[Json]:
    path = f"/repos/{spec['repository']}/issues"
    if spec["number"]:
        found = iter([client.get(f"{path}/{spec['number']}")])
    else:
        # Oldest first, so that an issue opened meanwhile shifts no page.
        found = client.items(path, state="open", labels=spec["label"].strip(), direction="asc")
    for issue in found:
        if not issue.get("pull_request"):
            yield issue
        elif spec["number"]:
            raise GitHubError("That number is a pull request's. Name an issue.")


def labels_of(issue: Json) -> list[str]:
    labels = issue.get("labels") or ()
    return [str(label.get("name") if isinstance(label, dict) else label) for label in labels]
