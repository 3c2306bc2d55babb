"""A client for GitHub's REST API, with timeouts, paging, rate limits and safe retries."""

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, BinaryIO, TypeVar
from urllib.parse import urlencode, urljoin, urlsplit

import requests

from xputriage.errors import XputriageError
from xputriage.github.context import get_nested
from xputriage.github.errors import (
    GitHubError,
    NoAnswerError,
    RateLimitError,
    explain_api_response,
    explain_exception,
    explain_storage_response,
)
from xputriage.version import __version__

Json = dict[str, Any]
_Result = TypeVar("_Result")

# Seconds to connect, and to wait for each further byte.
TIMEOUT = (10.0, 30.0)
_PUBLIC_API = "https://api.github.com"
_PLAIN_URL = re.compile(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w./-]*)?")
_MAX_ATTEMPTS = 4
_MAX_WAIT_SECONDS = 300
_MAX_REDIRECTS = 5
# GitHub ends any request after ten seconds, so a write that has not shown by then never will.
_SETTLE_SECONDS = 11
_ACTIONS_APP = "github-actions"
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "X-GitHub-Api-Version": "2022-11-28",
    "User-Agent": f"xputriage/{__version__}",
}


def pause(seconds: float) -> None:
    """Sleep between requests. Tests replace this."""
    time.sleep(seconds)


class Client:
    """Sends requests to the API, and raises `GitHubError` with advice where they fail.

    Only the environment names the server and the token, so no file can redirect either.
    `permission` is what the job at hand needs, for the advice.
    """

    def __init__(self, permission: str) -> None:
        self.api = (os.environ.get("GITHUB_API_URL") or _PUBLIC_API).strip().rstrip("/")
        if not _PLAIN_URL.fullmatch(self.api):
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
        self._exhausted_limit: RateLimitError | None = None

    def require_token(self) -> None:
        """Raise unless the environment has a token."""
        if not self._token:
            raise GitHubError(
                f"No token. Set GITHUB_TOKEN to one with {self._permission}; "
                "`gh auth token` prints yours."
            )

    def get(self, path: str) -> Json:
        """Return one object."""
        return self._retry(partial(self._request_object, "GET", self.api + path))

    def iter_items(self, path: str, key: str = "", **query: str) -> Iterator[Json]:
        """Yield every item of a list, page by page. `key` names a list inside an object."""
        url = f"{self.api}{path}?{urlencode({**query, 'per_page': 100})}"
        visited = set()
        while True:
            if url in visited or not self._is_api_url(url):
                raise _make_bad_answer_error("GET", self.api + path)
            visited.add(url)
            items, links = self._retry(partial(self._request_json, "GET", url))
            if key and isinstance(items, dict):
                items = items.get(key)
            if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                raise _make_bad_answer_error("GET", url)
            yield from items
            if "next" not in links:
                return
            url = urljoin(url, links["next"]["url"])

    def create(self, path: str, fields: Json, find: Callable[[], Json | None]) -> Json:
        """POST once. Where the answer is lost, `find` looks for the result before any retry."""

        def post() -> Json:
            try:
                return self._request_object("POST", self.api + path, fields)
            except NoAnswerError:
                created = _wait_for_object(find)
                if not created:
                    raise
                return created

        self._pace_writes()
        return self._retry(post)

    def update(self, path: str, fields: Json) -> Json:
        """PATCH an object, and return it."""
        self._pace_writes()
        return self._retry(partial(self._request_object, "PATCH", self.api + path, fields))

    def edit(self, path: str, change: Callable[[Json], Json | None]) -> None:
        """Read an object, and PATCH the fields that `change` returns for it, if any.

        GitHub has no conditional write, so each attempt reads anew, after any wait.
        """

        def read_and_patch() -> None:
            fields = change(self._request_object("GET", self.api + path))
            if fields:
                self._request_object("PATCH", self.api + path, fields)

        self._pace_writes()
        self._retry(read_and_patch)

    def download(
        self, path: str, out: BinaryIO, digest: str, on_progress: Callable[[int], None]
    ) -> None:
        """Stream to `out`, and report the bytes so far. `digest` is `sha256:HEX`, if known."""
        url = self.api + path
        request_name = _format_request("GET", url)

        def download_once() -> None:
            out.seek(0)
            out.truncate()
            checksum = hashlib.sha256()
            with self._send("GET", url, is_download=True) as response:
                try:
                    for chunk in response.iter_content(1 << 16):
                        out.write(chunk)
                        checksum.update(chunk)
                        on_progress(out.tell())
                except requests.RequestException as error:
                    raise explain_exception(request_name, error) from None
            if digest.startswith("sha256:") and digest != f"sha256:{checksum.hexdigest()}":
                raise NoAnswerError(f"{request_name}: the checksum is wrong. Try again.")

        self._retry(download_once)

    def is_self(self, author: Json) -> bool:
        """Return whether the token belongs to the author of a comment."""
        if self._user_login:
            return author.get("login") == self._user_login
        return author.get("type") == "Bot" and author.get("login") == f"{self._app_login}[bot]"

    @cached_property
    def _user_login(self) -> str:
        # The token of a workflow or of an app is no user's.
        return str(self._request_if_allowed("GET", f"{self.api}/user").get("login") or "")

    @cached_property
    def _app_login(self) -> str:
        # REST cannot tell an app's token its own name.
        url = f"{self.api.removesuffix('/v3')}/graphql"
        answer = self._request_if_allowed("POST", url, {"query": "{viewer{login}}"})
        login = get_nested(answer, "data", "viewer", "login") or _ACTIONS_APP
        return str(login).removesuffix("[bot]")

    def _request_if_allowed(self, method: str, url: str, fields: Json | None = None) -> Json:
        """Return an object, or an empty one if this token may not ask for it."""
        try:
            return self._retry(partial(self._request_object, method, url, fields))
        except GitHubError as error:
            if error.status in (403, 404):
                return {}
            raise

    def _pace_writes(self) -> None:
        """GitHub asks for a second between writes."""
        if self._has_written:
            pause(1)
        self._has_written = True

    def _retry(self, action: Callable[[], _Result]) -> _Result:
        """Run an action, and again after a wait if it met a rate limit or got no answer."""
        if self._exhausted_limit:
            raise self._exhausted_limit
        attempt = 0
        while True:
            is_last = attempt == _MAX_ATTEMPTS - 1
            try:
                return action()
            except RateLimitError as error:
                seconds = error.get_delay(attempt)
                if is_last or seconds > _MAX_WAIT_SECONDS:
                    self._exhausted_limit = error
                    raise
                print(f"Waiting {seconds:.0f} s for GitHub's rate limit.", file=sys.stderr)
                pause(seconds)
            except NoAnswerError:
                if is_last:
                    raise
                pause(2**attempt)
            attempt += 1

    def _request_object(self, method: str, url: str, fields: Json | None = None) -> Json:
        body, _ = self._request_json(method, url, fields)
        if not isinstance(body, dict):
            raise _make_bad_answer_error(method, url)
        return body

    def _request_json(self, method: str, url: str, fields: Json | None = None) -> tuple[Any, Json]:
        """Return the response's JSON, and its links to other pages."""
        response = self._send(method, url, fields)
        try:
            return response.json(), response.links
        except ValueError:
            raise _make_bad_answer_error(method, url) from None

    def _send(
        self, method: str, url: str, fields: Json | None = None, is_download: bool = False
    ) -> requests.Response:
        """Send one request. Redirects are followed here, as requests turns a POST into a GET."""
        first_request_name = _format_request(method, url)
        request_name = first_request_name
        token = self._token
        has_left_api = False
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                response = self._session.request(
                    method,
                    url,
                    json=fields,
                    auth=_BearerAuth(token),
                    timeout=TIMEOUT,
                    allow_redirects=False,
                    stream=is_download,
                )
            except (OSError, ValueError) as error:
                raise explain_exception(request_name, error) from None
            if not response.is_redirect:
                if 200 <= response.status_code < 300:
                    return response
                if has_left_api:
                    raise explain_storage_response(request_name, response)
                raise explain_api_response(request_name, response, self._permission, self._token)
            url = urljoin(url, response.headers["location"])
            # Any request may be sent on within the API. A download ends at a signed address.
            if not self._is_api_url(url):
                if not is_download:
                    break
                token = ""
                has_left_api = True
                # The rest of the address is a secret.
                host = urlsplit(url).netloc.rpartition("@")[2]
                request_name = f"{first_request_name}, sent on to {host}"
        raise GitHubError(f"{request_name}: the server redirects elsewhere. Check GITHUB_API_URL.")

    def _is_api_url(self, url: str) -> bool:
        return url.lower().startswith(f"{self.api.lower()}/")


def _wait_for_object(find: Callable[[], Json | None]) -> Json | None:
    """Return what a POST created although its answer was lost, if it created anything."""
    for seconds in (1, _SETTLE_SECONDS):
        pause(seconds)
        try:
            created = find()
        except GitHubError as error:
            # A plain GitHubError is not retried. Another POST could create a duplicate.
            raise GitHubError(str(error), error.status) from None
        if created:
            return created
    return None


def _format_request(method: str, url: str) -> str:
    parts = urlsplit(url)
    return f"{method} {parts.netloc}{parts.path}"


def _make_bad_answer_error(method: str, url: str) -> NoAnswerError:
    return NoAnswerError(
        f"{_format_request(method, url)}: the answer is not what GitHub's API sends. "
        "Check GITHUB_API_URL and any proxy."
    )


class _BearerAuth(requests.auth.AuthBase):
    """Sends the token. Used without one too, so that requests does not send `.netrc`'s login."""

    def __init__(self, token: str) -> None:
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request
