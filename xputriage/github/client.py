"""GitHub's REST API: timeouts, paging, rate limits and safe retries."""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property, partial
from typing import Any, BinaryIO, TypeVar
from urllib.parse import urlencode, urljoin, urlsplit

import requests

from xputriage.errors import XputriageError
from xputriage.github.context import dig
from xputriage.outputs.markdown_text import escape_fenced
from xputriage.util.text import fit_on_line
from xputriage.version import __version__

# JOINED github.errors: The ways in which a request to GitHub fails, each with what to do about it.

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


# JOINED github.client: GitHub's REST API: timeouts, paging, rate limits and safe retries.

Json = dict[str, Any]
_Result = TypeVar("_Result")

PUBLIC_API = "https://api.github.com"
# Seconds to connect, and to wait for each further byte.
TIMEOUT = (10.0, 30.0)
_ATTEMPTS = 4
_LONGEST_WAIT = 300
_MOST_REDIRECTS = 5
# GitHub ends any request after ten seconds, so a write that has not shown by then never will.
_SETTLE_SECONDS = 11
_ACTIONS_APP = "github-actions"
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "X-GitHub-Api-Version": "2022-11-28",
    "User-Agent": f"xputriage/{__version__}",
}


def pause(seconds: float) -> None:
    time.sleep(seconds)


class Client:
    """Only the environment names the server and the token, so no file can redirect either.

    `permission` is what the job at hand needs, for the advice in errors.
    """

    def __init__(self, permission: str) -> None:
        self.api = (os.environ.get("GITHUB_API_URL") or PUBLIC_API).strip().rstrip("/")
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w./-]*)?", self.api):
            raise XputriageError(
                "GITHUB_API_URL is not a plain address. Write it as https://HOST/api/v3."
            )
        self._token = (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()
        if not re.fullmatch("[!-~]*", self._token):
            raise XputriageError(
                "GH_TOKEN or GITHUB_TOKEN holds a character that no token has. Copy it again."
            )
        self._permission = permission
        self._session = requests.Session()
        self._session.headers.update(_HEADERS)
        self._has_written = False
        # GitHub may ban a caller that goes on asking, so a limit that we gave up on stays.
        self._limit: RateLimited | None = None

    def require_token(self) -> None:
        if not self._token:
            raise GitHubError(f"No token. Set GITHUB_TOKEN to one with {self._permission}.")

    def get(self, path: str) -> Json:
        return self._object("GET", self.api + path)

    def items(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        """Yield every item of a list, page by page. `key` names a list inside an object."""
        url = f"{self.api}{path}?{urlencode({**query, 'per_page': 100})}"
        seen = set()
        while url:
            if url in seen or not self._is_api(url):
                raise self._strange("GET", self.api + path)
            seen.add(url)
            page, links = self._retrying(partial(self._json, "GET", url))
            found = page.get(key) if key and isinstance(page, dict) else page
            if not isinstance(found, list) or not all(isinstance(item, dict) for item in found):
                raise self._strange("GET", url)
            yield from found
            url = urljoin(url, links["next"]["url"]) if "next" in links else ""

    def update(self, path: str, fields: Json) -> Json:
        self._pace()
        return self._object("PATCH", self.api + path, fields)

    def edit(self, path: str, change: Callable[[Json], Json | None]) -> None:
        """PATCH what `change` makes of the object as it is now, unless that is None.

        GitHub has no conditional write, so each attempt reads anew, after any wait.
        """

        def attempt() -> None:
            if fields := change(self._checked("GET", self.api + path, None)):
                self._checked("PATCH", self.api + path, fields)

        self._pace()
        self._retrying(attempt)

    def create(self, path: str, fields: Json, find: Callable[[], Json | None]) -> Json:
        """POST once. Where the answer is lost, `find` looks for the result before any retry."""

        def post() -> Json:
            try:
                return self._checked("POST", self.api + path, fields)
            except Unanswered:
                for seconds in (1, _SETTLE_SECONDS):
                    pause(seconds)
                    if found := _surely(find):
                        return found
                raise

        self._pace()
        return self._retrying(post)

    def download(self, path: str, out: BinaryIO, digest: str, tell: Callable[[int], None]) -> None:
        """Stream to `out`, telling the bytes so far. `digest` is `sha256:HEX`, or unknown."""
        url = self.api + path

        def attempt() -> None:
            out.seek(0)
            out.truncate()
            checksum = hashlib.sha256()
            with self._send("GET", url, download=True) as response:
                try:
                    for chunk in response.iter_content(1 << 16):
                        out.write(chunk)
                        checksum.update(chunk)
                        tell(out.tell())
                except requests.RequestException as error:
                    raise from_exception(self._name("GET", url), error) from None
            if digest.startswith("sha256:") and digest != f"sha256:{checksum.hexdigest()}":
                raise Unanswered(f"{self._name('GET', url)}: the checksum is wrong. Try again.")

        self._retrying(attempt)

    def is_self(self, author: Json) -> bool:
        """Say whether the token belongs to the author of a comment."""
        if self._user_login:
            return author.get("login") == self._user_login
        return author.get("type") == "Bot" and author.get("login") == f"{self._app_login}[bot]"

    @cached_property
    def _user_login(self) -> str:
        # The token of a workflow or of an app is no user's.
        return str(self._unless_refused("GET", f"{self.api}/user").get("login") or "")

    @cached_property
    def _app_login(self) -> str:
        # REST cannot tell an app's token its own name.
        url = f"{self.api.removesuffix('/v3')}/graphql"
        answer = self._unless_refused("POST", url, {"query": "{viewer{login}}"})
        return str(dig(answer, "data", "viewer", "login") or _ACTIONS_APP).removesuffix("[bot]")

    def _unless_refused(self, method: str, url: str, fields: Json | None = None) -> Json:
        try:
            return self._object(method, url, fields)
        except GitHubError as error:
            if error.status in (403, 404):
                return {}
            raise

    def _pace(self) -> None:
        """GitHub asks for a second between writes."""
        if self._has_written:
            pause(1)
        self._has_written = True

    def _retrying(self, action: Callable[[], _Result]) -> _Result:
        attempt = 0
        while self._limit is None:
            is_last = attempt == _ATTEMPTS - 1
            try:
                return action()
            except RateLimited as limit:
                seconds = limit.wait(attempt)
                if is_last or seconds > _LONGEST_WAIT:
                    self._limit = limit
                    continue
                print(f"Waiting {seconds:.0f} s for GitHub's rate limit.", file=sys.stderr)
                pause(seconds)
            except Unanswered:
                if is_last:
                    raise
                pause(2**attempt)
            attempt += 1
        raise self._limit

    def _object(self, method: str, url: str, fields: Json | None = None) -> Json:
        return self._retrying(lambda: self._checked(method, url, fields))

    def _checked(self, method: str, url: str, fields: Json | None) -> Json:
        answer, _ = self._json(method, url, fields)
        if not isinstance(answer, dict):
            raise self._strange(method, url)
        return answer

    def _json(self, method: str, url: str, fields: Json | None = None) -> tuple[Any, Json]:
        response = self._send(method, url, fields)
        try:
            return response.json(), response.links
        except ValueError:
            raise self._strange(method, url) from None

    def _send(
        self, method: str, url: str, fields: Json | None = None, download: bool = False
    ) -> requests.Response:
        """Follow redirects by hand: requests would turn a POST into a GET."""
        name = what = self._name(method, url)
        token, at_storage = self._token, False
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                response = self._session.request(
                    method,
                    url,
                    json=fields,
                    auth=_Bearer(token),
                    timeout=TIMEOUT,
                    allow_redirects=False,
                    stream=download,
                )
            except (OSError, ValueError) as error:
                raise from_exception(what, error) from None
            if not response.is_redirect:
                if 200 <= response.status_code < 300:
                    return response
                if at_storage:
                    raise from_storage(what, response)
                raise from_response(what, response, self._permission, self._token)
            url = urljoin(url, response.headers["location"])
            # Any request may be sent on within the API. A download ends at a signed address.
            if not self._is_api(url):
                if not download:
                    break
                token, at_storage = "", True
                # The rest of the address is a secret.
                host = urlsplit(url).netloc.rpartition("@")[2]
                what = f"{name}, sent on to {host}"
        raise GitHubError(f"{what}: the server redirects elsewhere. Check GITHUB_API_URL.")

    def _is_api(self, url: str) -> bool:
        return url.lower().startswith(f"{self.api.lower()}/")

    def _name(self, method: str, url: str) -> str:
        parts = urlsplit(url)
        return f"{method} {parts.netloc}{parts.path}"

    def _strange(self, method: str, url: str) -> Unanswered:
        return Unanswered(
            f"{self._name(method, url)}: the answer is not what GitHub's API sends. "
            "Check GITHUB_API_URL and any proxy."
        )


def _surely(find: Callable[[], Json | None]) -> Json | None:
    """Fail for good where the look fails, since another POST could then be a second one."""
    try:
        return find()
    except GitHubError as error:
        raise GitHubError(str(error), error.status) from None


class _Bearer(requests.auth.AuthBase):
    """Passed even with no token, which keeps requests from sending what `.netrc` holds."""

    def __init__(self, token: str) -> None:
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request
