"""A stand-in for GitHub's REST API on loopback, with a second host for downloads."""

import hashlib
import io
import json
import re
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "ghs_made_up_for_the_tests"
SIGNATURE = "made-up-signature"
REPOSITORY = "acme/kernels"
COMMIT = "c0ffee00" * 5
BASE_COMMIT = "ba5e0000" * 5
ACTIONS_BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "reviewer", "type": "User"}
NOT_ACCESSIBLE = {"message": "Resource not accessible by integration"}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    json: object


@dataclass
class Answer:
    status: int = 200
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


DROP = Answer(0)
NOT_FOUND = Answer(404, {"message": "Not Found"})


@dataclass
class Fault:
    method: str
    pattern: str
    answer: Answer
    times: int
    # The request takes effect, and only its answer is replaced.
    carried_out: bool


class Host:
    """Records requests, and answers them from its faults or else from `route`."""

    def __init__(self):
        self.url = ""
        self.requests = []
        self._faults = []

    def fail(self, method, pattern, answer, times=1, carried_out=False):
        self._faults.append(Fault(method, pattern, answer, times, carried_out))

    def seen(self, method, pattern=""):
        return [r for r in self.requests if r.method == method and re.search(pattern, r.path)]

    def answer(self, request):
        self.requests.append(request)
        target = f"{request.path}?{urlencode(request.query)}"
        for fault in self._faults:
            if fault.times and fault.method == request.method and re.search(fault.pattern, target):
                fault.times -= 1
                if fault.carried_out:
                    self.route(request)
                return fault.answer
        return self.route(request)


class Storage(Host):
    def __init__(self):
        super().__init__()
        self.blobs = {}

    def route(self, request):
        if request.query.get("sig") != SIGNATURE:
            return Answer(403, b"<Error>AuthenticationFailed</Error>")
        return Answer(200, self.blobs[request.path])


class GitHub(Host):
    """One repository, under an Enterprise server's `/api/v3`."""

    def __init__(self, storage):
        super().__init__()
        self.storage = storage
        self.identity = ACTIONS_BOT
        self.read_only = False
        self.comments, self.issues, self.pulls, self.artifacts = [], [], [], []
        self.run = {"status": "completed", "conclusion": "success", "head_sha": COMMIT}
        self.jobs = []
        # The fields in which the repository's other runs differ from run 55, by id.
        self.other_runs = {}
        self.attempt_starts = ["2026-01-01T00:00:00Z"]
        self._ids = count(1000)

    @property
    def api(self):
        return f"{self.url}/api/v3"

    def add_comment(self, body, user, pull=7):
        number = next(self._ids)
        url = f"https://github.com/{REPOSITORY}/pull/{pull}#issuecomment-{number}"
        self.comments.append(
            {"id": number, "body": body, "user": user, "html_url": url, "pull": pull}
        )
        return self.comments[-1]

    def add_issue(self, body, labels=(), **fields):
        number = len(self.issues) + 1
        url = f"https://github.com/{REPOSITORY}/issues/{number}"
        named = [{"name": label} for label in labels]
        issue = {"number": number, "html_url": url, "body": body, "labels": named, "state": "open"}
        self.issues.append(issue | fields)
        return self.issues[-1]

    def add_pull(self, number, repository, branch, commit):
        label = f"{repository.partition('/')[0]}:{branch}"
        head = {"label": label, "sha": commit, "repo": {"full_name": repository}}
        self.pulls.append(
            {"number": number, "head": head, "base": {"ref": "main", "sha": BASE_COMMIT}}
        )

    def add_artifact(self, name, content, **fields):
        """`content` is a bare file's bytes, or names and texts to zip."""
        data = content if isinstance(content, bytes) else make_zip(content)
        number = next(self._ids)
        self.storage.blobs[f"/{number}"] = data
        artifact = {
            "id": number,
            "name": name,
            "size_in_bytes": len(data),
            "expired": False,
            "created_at": self.attempt_starts[-1].replace("00Z", "30Z"),
            "digest": f"sha256:{hashlib.sha256(data).hexdigest()}",
        }
        self.artifacts.append(artifact | fields)
        return self.artifacts[-1]

    def add_job(self, name, conclusion, steps, uploads=(), **fields):
        """`steps` has each step's output by its name. In a red job, the last one fails."""
        number = next(self._ids)
        start = self.attempt_starts[-1]
        lines = ["Current runner version: '2.328.0'"]
        for step, output in steps.items():
            lines += [f"##[group]Run {step}", f"\x1b[36;1m{step}\x1b[0m"]
            lines += ["shell: /usr/bin/bash -e {0}", "##[endgroup]", *output.splitlines()]
        listed = [{"name": step, "conclusion": "success", "started_at": start} for step in steps]
        if conclusion == "failure":
            listed[-1]["conclusion"] = "failure"
            if not lines[-1].startswith("##[error]"):
                lines.append("##[error]Process completed with exit code 1.")
        for artifact in uploads:
            lines += ["##[group]Run actions/upload-artifact@v4", "with:", "##[endgroup]"]
            lines.append(
                f"Artifact {artifact['name']} has been successfully uploaded! "
                f"Final size is {artifact['size_in_bytes']} bytes. Artifact ID is {artifact['id']}"
            )
        lines += ["Post job cleanup.", "Cleaning up orphan processes"]
        log = "".join(f"{start[:-1]}.1234567Z {line}\n" for line in lines)
        self.storage.blobs[f"/{number}"] = log.encode("utf-8-sig")
        job = {
            "id": number,
            "run_id": 55,
            "run_attempt": len(self.attempt_starts),
            "name": name,
            "head_sha": self.run["head_sha"],
            "status": "completed",
            "conclusion": conclusion,
            "started_at": start,
            "completed_at": start.replace("00Z", "40Z"),
            "steps": listed,
        }
        self.jobs.append(job | fields)
        return self.jobs[-1]

    def run_again(self):
        self.attempt_starts.append(f"2026-01-01T{len(self.attempt_starts):02}:00:00Z")

    def route(self, request):
        sent = request.headers.get("authorization")
        if sent != f"Bearer {TOKEN}" and (sent or request.method != "GET"):
            return Answer(401, {"message": "Bad credentials"})
        if request.path == "/api/graphql":
            return Answer(200, {"data": {"viewer": {"login": self.identity["login"]}}})
        if request.path == "/api/v3/user":
            is_user = self.identity["type"] == "User"
            return Answer(200, self.identity) if is_user else Answer(403, NOT_ACCESSIBLE)
        if request.method != "GET" and (refusal := self._check_write(request.json)):
            return refusal
        for method, pattern, handler in (
            ("GET", r"issues/(\d+)/comments", self._list_comments),
            ("POST", r"issues/(\d+)/comments", self._create_comment),
            ("PATCH", r"issues/comments/(\d+)", self._edit_comment),
            ("GET", r"issues", self._list_issues),
            ("POST", r"issues", self._create_issue),
            ("GET", r"issues/(\d+)", self._get_issue),
            ("PATCH", r"issues/(\d+)", self._edit_issue),
            ("GET", r"pulls", self._list_pulls),
            ("GET", r"pulls/(\d+)", self._get_pull),
            ("GET", r"actions/runs", self._list_runs),
            ("GET", r"actions/runs/(\d+)(?:/attempts/(\d+))?", self._get_run),
            ("GET", r"actions/runs/(\d+)/artifacts", self._list_artifacts),
            ("GET", r"actions/runs/(\d+)/jobs", self._list_jobs),
            ("GET", r"actions/jobs/(\d+)", self._get_job),
            ("GET", r"actions/jobs/(\d+)/logs", self._download),
            ("GET", r"actions/artifacts/(\d+)/zip", self._download),
        ):
            match = re.fullmatch(
                f"/api/v3/(?:repos/{REPOSITORY}|repositories/1)/{pattern}", request.path
            )
            if method == request.method and match:
                return handler(request, *map(int, filter(None, match.groups()))) or NOT_FOUND
        return NOT_FOUND

    def _check_write(self, fields):
        if self.read_only:
            return Answer(403, NOT_ACCESSIBLE)
        if len(fields["body"]) > 65_536 or len(fields.get("title", "")) > 256:
            return Answer(
                422, {"message": "Validation Failed", "errors": [{"message": "too long"}]}
            )
        return None

    def _paginate(self, request, items, key=None):
        size = min(int(request.query.get("per_page", 30)), 100)
        page = int(request.query.get("page", 1))
        headers = {}
        if page * size < len(items):
            # GitHub's links name the repository by its id.
            path = request.path.replace(f"repos/{REPOSITORY}", "repositories/1")
            query = urlencode(request.query | {"page": page + 1})
            headers["Link"] = f'<{self.url}{path}?{query}>; rel="next"'
        shown = items[(page - 1) * size : page * size]
        return Answer(200, {"total_count": len(items), key: shown} if key else shown, headers)

    def _list_comments(self, request, pull):
        return self._paginate(
            request, [comment for comment in self.comments if comment["pull"] == pull]
        )

    def _create_comment(self, request, pull):
        return Answer(201, self.add_comment(request.json["body"], self.identity, pull))

    def _edit_comment(self, request, number):
        for comment in self.comments:
            if comment["id"] == number:
                comment["body"] = request.json["body"]
                return Answer(200, comment)
        return None

    def _list_issues(self, request):
        state = request.query.get("state", "open")
        labels = set(filter(None, request.query.get("labels", "").split(",")))
        issues = [
            issue
            for issue in self.issues
            if state in ("all", issue["state"])
            and labels <= {label["name"] for label in issue["labels"]}
        ]
        return self._paginate(
            request, issues[:: 1 if request.query.get("direction") == "asc" else -1]
        )

    def _create_issue(self, request):
        return Answer(201, self.add_issue(**request.json))

    def _get_issue(self, _request, number):
        return Answer(200, self.issues[number - 1]) if number <= len(self.issues) else None

    def _edit_issue(self, request, number):
        self.issues[number - 1].update(request.json)
        return Answer(200, self.issues[number - 1])

    def _list_pulls(self, request):
        label = request.query["head"]
        return self._paginate(
            request, [pull for pull in self.pulls if pull["head"]["label"] == label]
        )

    def _get_pull(self, _request, number):
        return next((Answer(200, pull) for pull in self.pulls if pull["number"] == number), None)

    def _list_runs(self, request):
        runs = [self._get_run(request, number).body for number in (55, *self.other_runs)]
        runs = [run for run in runs if run["head_sha"] == request.query["head_sha"]]
        return self._paginate(request, runs, "workflow_runs")

    def _list_jobs(self, request, run):
        jobs = [job for job in self.jobs if job["run_id"] == run]
        if request.query.get("filter") != "all":
            jobs = [job for job in jobs if job["run_attempt"] == len(self.attempt_starts)]
        return self._paginate(request, jobs, "jobs")

    def _get_job(self, _request, number):
        return next((Answer(200, job) for job in self.jobs if job["id"] == number), None)

    def _get_run(self, _request, run, attempt=None):
        if run != 55 and run not in self.other_runs:
            return None
        attempt = attempt or len(self.attempt_starts)
        started = self.attempt_starts[attempt - 1]
        fields = {"id": run, "run_attempt": attempt, "run_started_at": started}
        return Answer(200, self.run | fields | self.other_runs.get(run, {}))

    def _list_artifacts(self, request, run):
        artifacts = [artifact for artifact in self.artifacts if artifact.get("run", 55) == run]
        return self._paginate(request, artifacts[::-1], "artifacts")

    def _download(self, _request, number):
        return Answer(302, b"", {"Location": f"{self.storage.url}/{number}?sig={SIGNATURE}"})


def make_zip(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out.getvalue()


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        fields = json.loads(sent) if sent else None
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, fields)
        answer = self.server.host.answer(request)
        if answer is DROP:
            return
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = respond

    def log_message(self, *_):
        pass


@contextmanager
def serving(host):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.host = host
        host.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield host
        finally:
            server.shutdown()
