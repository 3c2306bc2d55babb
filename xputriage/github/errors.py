"""The ways in which a request to GitHub fails, each with what to do about it."""

import re
import time
from email.utils import mktime_tz, parsedate_tz

import requests

from xputriage.errors import XputriageError
from xputriage.outputs.markdown.text import escape_fenced
from xputriage.support.text import fit_on_line

_SECONDARY_LIMIT_SECONDS = 60
# Classic and OAuth tokens have scopes, where the others have permissions.
_SCOPED_TOKENS = ("ghp_", "gho_")
_ADVICE = {
    401: "Set GITHUB_TOKEN to a valid token.",
    403: "Give the token {permission}.",
    404: "Check the name and number. A private repository needs a token with {permission}.",
    410: "It has expired, was deleted or is switched off in the repository's settings.",
}


class GitHubError(XputriageError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Unanswered(GitHubError):
    """No proper answer came, so a write may have been carried out or not."""


class RateLimited(GitHubError):
    """GitHub turned the request away without carrying it out."""

    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message)
        self._seconds = seconds

    def wait(self, attempt: int) -> float:
        return _SECONDARY_LIMIT_SECONDS * 2.0**attempt if self._seconds is None else self._seconds


def from_exception(what: str, error: Exception) -> GitHubError:
    # The exception's own text holds the address, which for a download is a signed secret.
    if isinstance(error, requests.exceptions.SSLError):
        return GitHubError(
            f"{what}: the server's certificate is not trusted. "
            "Set REQUESTS_CA_BUNDLE to your network's certificates."
        )
    cause = "no answer in time" if isinstance(error, requests.Timeout) else "the connection failed"
    return Unanswered(f"{what}: {cause}. Check the network, HTTPS_PROXY and GITHUB_API_URL.")


def from_response(
    what: str, response: requests.Response, permission: str, token: str
) -> GitHubError:
    status = response.status_code
    if status < 500 and status != 429 and not _is_from_github(response):
        return GitHubError(
            f"{what}: the answer {status} is not from GitHub's API. "
            "Check GITHUB_API_URL and any proxy."
        )
    said = _explanation(response)
    said = escape_fenced(fit_on_line(said.replace(token, "***") if token else said)).rstrip(".")
    start = f"{what}: GitHub answered {status}" + (f" ({said})." if said else ".")
    seconds = _seconds_to_wait(response)
    if status == 429 or (status == 403 and (seconds is not None or "rate limit" in said.lower())):
        when = f"in {seconds / 60:.0f} minutes" if seconds and seconds > 90 else "later"
        raise_it = "" if token else ", or set GITHUB_TOKEN for a higher one"
        return RateLimited(f"{start} That is a rate limit: try again {when}{raise_it}.", seconds)
    if status >= 500:
        return Unanswered(f"{start} The fault is the server's: try again later.", status)
    if token.startswith(_SCOPED_TOKENS):
        permission = "the scope 'repo'"
    advice = _ADVICE.get(status, "Check the options that you gave.").format(permission=permission)
    if status == 403 and "x-github-sso" in response.headers:
        advice = "Authorize the token for the organization's single sign-on."
    return GitHubError(f"{start} {advice}", status)


def from_storage(what: str, response: requests.Response) -> GitHubError:
    """A download's host gets no token, so its refusal says nothing of permissions or limits."""
    status = response.status_code
    start = f"{what}: that host, or a proxy before it, answered {status}."
    if status >= 500 or status == 429:
        return Unanswered(f"{start} The fault is the server's: try again later.")
    return GitHubError(f"{start} Check that the firewall and HTTPS_PROXY let you reach it.")


def _is_from_github(response: requests.Response) -> bool:
    """GitHub refuses in JSON, and a proxy with a page."""
    if "x-github-request-id" in response.headers:
        return True
    try:
        return isinstance(response.json(), dict)
    except requests.RequestException:
        return False


def _explanation(response: requests.Response) -> str:
    try:
        answer = response.json()
        details = [
            item.get("message") or f"{item.get('field')} {item.get('code')}"
            for item in answer.get("errors") or ()
            if isinstance(item, dict)
        ]
        return ": ".join([answer["message"], *details])
    except (requests.RequestException, KeyError, TypeError, AttributeError):
        return ""


def _seconds_to_wait(response: requests.Response) -> float | None:
    def number(header: str) -> int | None:
        value = response.headers.get(header, "").strip()
        return int(value) if re.fullmatch("[0-9]{1,12}", value) else None

    seconds = number("retry-after")
    if number("x-ratelimit-remaining") == 0 and (reset := number("x-ratelimit-reset")):
        # The reset is by GitHub's clock, and a runner's may be wrong.
        date = parsedate_tz(response.headers.get("date", ""))
        now = mktime_tz(date) if date else time.time()
        return max(reset - now + 1, seconds or 1)
    return seconds
