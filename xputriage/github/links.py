"""Reads the address of a run, a job or a pull request, as people paste it."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from xputriage.errors import XputriageError
from xputriage.github.context import REPOSITORY, GitHubContext, parse_number

_ADDRESS = re.compile(
    rf"(?i:https?)://(?:[^/]*@)?(?P<host>[^/@]+)/(?P<repository>{REPOSITORY})/(?:"
    r"actions/runs/(?P<run>\d{1,18})(?:/attempts/(?P<attempt>\d{1,9}))?(?:/job/(?P<job>\d{1,18}))?"
    # The list of a commit's checks leads to a job by this shorter address.
    r"|runs/(?P<check>\d{1,18})"
    r"|pull/(?P<pull>\d{1,18})"
    r")(?P<rest>[/?#].*)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Link:
    """What to fetch: the job if there is one, or else the run, or else the pull request."""

    repository: str
    run: int | None = None
    attempt: int | None = None
    job: int | None = None
    pull_request: int | None = None

    @property
    def folder(self) -> str:
        """The name of the folder that holds its files."""
        if self.job is not None:
            return f"job-{self.job}"
        if self.run is not None:
            return f"run-{self.run}"
        return f"pull-{self.pull_request}"


def parse_run(text: str | None, context: GitHubContext, api: str) -> Link:
    """Read an address or a run's id. With neither, take the run that the workflow names."""
    if text is None:
        if context.run is None:
            raise XputriageError("No run. Give a workflow run's id or URL.")
        return Link(context.require_repository(), context.run)
    number = parse_number(text)
    if number is not None:
        return Link(context.require_repository(), number)
    return parse_link(text, api)


def parse_link(address: str, api: str) -> Link:
    """Read an address. Its host is only checked: every request goes to `api`."""
    match = _ADDRESS.fullmatch(address.strip())
    if not match:
        # A password or a signature may stand before the host or after the path.
        shown = re.sub(r"(?<=//).*@|\?.*", "", address)
        raise XputriageError(
            f"'{shown}' names no run, job or pull request. "
            "Give https://github.com/OWNER/NAME/actions/runs/ID, or .../pull/NUMBER."
        )
    host = match["host"].lower().removeprefix("www.")
    if host not in ("github.com", urlsplit(api).netloc.lower().removeprefix("api.")):
        raise XputriageError(
            f"The run is on {host}, and the token is for {api}. "
            "If you trust that host, set GITHUB_API_URL to its API."
        )
    query = dict(parse_qsl((match["rest"] or "").partition("#")[0].partition("?")[2]))
    return Link(
        match["repository"],
        parse_number(match["run"]),
        parse_number(match["attempt"]),
        parse_number(match["job"] or match["check"] or query.get("check_run_id")),
        parse_number(match["pull"] or query.get("pr")),
    )
