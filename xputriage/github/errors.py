"""The ways in which a request to GitHub fails, each with what to do about it."""

import time
from email.utils import mktime_tz, parsedate_tz

import requests

from xputriage.errors import XputriageError
from xputriage.github.context import parse_number
from xputriage.outputs.markdown_text import escape_fenced
from xputriage.util.text import fit_on_line

_SECONDARY_LIMIT_SECONDS = 60
# Classic and OAuth tokens have scopes, where the others have permissions.
_SCOPED_TOKEN_PREFIXES = ("ghp_", "gho_")
_ADVICE_BY_STATUS = {
    401: "Set GITHUB_TOKEN to a valid token.",
    403: "Give the token {permission}.",
    404: "Check the name and number. A private repository needs a token with {permission}.",
    410: "It has expired, was deleted or is switched off in the repository's settings.",
}
_SERVER_FAULT = "The fault is the server's: try again later."


class GitHubError(XputriageError):
    """A request failed. `status` is the HTTP status if GitHub's API gave one, or else 0."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class NoAnswerError(GitHubError):
    """No proper answer came, so a write may have been carried out or not."""


class RateLimitError(GitHubError):
    """GitHub turned the request away without carrying it out."""

    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message)
        self._seconds = seconds

    def get_delay(self, attempt: int) -> float:
        """Return the seconds that GitHub asks us to wait, or else a delay that doubles."""
        if self._seconds is None:
            return _SECONDARY_LIMIT_SECONDS * 2.0**attempt
        return self._seconds


def explain_exception(request_name: str, error: Exception) -> GitHubError:
    """Return the error for a request that got no response."""
    # The exception's own text holds the address, which for a download is a signed secret.
    if isinstance(error, requests.exceptions.SSLError):
        return GitHubError(
            f"{request_name}: the server's certificate is not trusted. "
            "Set REQUESTS_CA_BUNDLE to your network's certificates."
        )
    reason = "the connection failed"
    if isinstance(error, requests.Timeout):
        reason = "no answer in time"
    return NoAnswerError(
        f"{request_name}: {reason}. Check the network, HTTPS_PROXY and GITHUB_API_URL."
    )


def explain_api_response(
    request_name: str, response: requests.Response, permission: str, token: str
) -> GitHubError:
    """Return the error for a request that the API refused. It never shows the token."""
    status = response.status_code
    if status < 500 and status != 429 and not _is_from_github(response):
        return GitHubError(
            f"{request_name}: the answer {status} is not from GitHub's API. "
            "Check GITHUB_API_URL and any proxy."
        )
    detail = _read_message(response)
    if token:
        detail = detail.replace(token, "***")
    detail = escape_fenced(fit_on_line(detail)).rstrip(".")
    summary = f"{request_name}: GitHub answered {status}"
    if detail:
        summary += f" ({detail})"

    seconds = _read_delay(response)
    names_a_limit = seconds is not None or "rate limit" in detail.lower()
    if status == 429 or (status == 403 and names_a_limit):
        return RateLimitError(f"{summary}. {_advise_on_limit(seconds, bool(token))}", seconds)
    if status >= 500:
        return NoAnswerError(f"{summary}. {_SERVER_FAULT}", status)
    if token.startswith(_SCOPED_TOKEN_PREFIXES):
        permission = "the scope 'repo'"
    advice = _ADVICE_BY_STATUS.get(status, "Check the options that you gave.")
    if status == 403 and "x-github-sso" in response.headers:
        advice = "Authorize the token for the organization's single sign-on."
    return GitHubError(f"{summary}. {advice.format(permission=permission)}", status)


def explain_storage_response(request_name: str, response: requests.Response) -> GitHubError:
    """Return the error for a download that its host refused.

    That host gets no token, so its refusal says nothing of permissions or rate limits.
    """
    status = response.status_code
    summary = f"{request_name}: that host, or a proxy before it, answered {status}."
    if status >= 500 or status == 429:
        return NoAnswerError(f"{summary} {_SERVER_FAULT}")
    return GitHubError(f"{summary} Check that the firewall and HTTPS_PROXY let you reach it.")


def _advise_on_limit(seconds: float | None, has_token: bool) -> str:
    advice = "try again later"
    if seconds and seconds > 90:
        advice = f"try again in {seconds / 60:.0f} minutes"
    if not has_token:
        advice += ", or set GITHUB_TOKEN for a higher one"
    return f"That is a rate limit: {advice}."


def _is_from_github(response: requests.Response) -> bool:
    """GitHub refuses in JSON, and a proxy with a page."""
    if "x-github-request-id" in response.headers:
        return True
    try:
        return isinstance(response.json(), dict)
    except requests.RequestException:
        return False


def _read_message(response: requests.Response) -> str:
    """Return GitHub's own words for a refusal, if it gave any."""
    try:
        body = response.json()
        details = [
            item.get("message") or f"{item.get('field')} {item.get('code')}"
            for item in body.get("errors") or ()
            if isinstance(item, dict)
        ]
        return ": ".join([body["message"], *details])
    except (requests.RequestException, KeyError, TypeError, AttributeError):
        return ""


def _read_delay(response: requests.Response) -> float | None:
    """Return the seconds until the later of the rate limits that the headers name."""
    headers = response.headers
    retry_after = parse_number(headers.get("retry-after", "").strip())
    remaining = parse_number(headers.get("x-ratelimit-remaining", "").strip())
    reset = parse_number(headers.get("x-ratelimit-reset", "").strip())
    if remaining != 0 or not reset:
        return retry_after
    now = time.time()
    # The reset is by GitHub's clock, and a runner's may be wrong.
    date = parsedate_tz(headers.get("date", ""))
    if date:
        now = mktime_tz(date)
    return max(reset - now + 1, retry_after or 1)
