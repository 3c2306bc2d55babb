"""Downloads what a link leads to, as the files of a folder that `triage` reads.

    _run.json            the commit, the pull request and the run's conclusion
    JOB/_job.json        the job's conclusion, and the end of the step that failed
    JOB/console.log
    JOB/ARTIFACT.zip     or beside the jobs, if nothing shows which of them uploaded it

A job that ran again has a folder `JOB.attemptN` for each time, and a pull request has a folder for
each workflow. Whatever cannot be fetched leaves a note `NAME.missing`, which stops a pass.
"""

import json
import os
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import msgspec

from xputriage.errors import XputriageError
from xputriage.github.artifacts import (
    Artifact,
    find_replacements,
    find_uploader,
    group_by_name,
    is_build_product,
    is_worth_reading,
    make_file_stem,
    name_artifacts,
)
from xputriage.github.cache import Cache
from xputriage.github.client import Client, Json
from xputriage.github.context import GitHubContext, get_nested, get_run_branch, load_context
from xputriage.github.errors import GitHubError
from xputriage.github.folder import RUN_NOTE
from xputriage.github.jobs import Job, JobLog, group_attempts, scan_log
from xputriage.github.links import Link, parse_run
from xputriage.model.history import MAIN, BranchRef
from xputriage.model.problems import Problem
from xputriage.model.report import PullRequest
from xputriage.readers.discovery import Progress
from xputriage.readers.job_records import CONSOLE_LOG, JOB_FILE, RUN_FILE, JobRecord, RunRecord

_Shape = TypeVar("_Shape")

_EXPIRED = "The {} has expired or was deleted. Run the workflow again."
_NOT_LISTED_YET = (
    "Enterprise Server lists what upload-artifact v3 uploads only once the run has ended. "
    "Within the run, use actions/download-artifact and give its folder."
)


@dataclass
class Fetched:
    """The files of a link's folder: a download in the cache, or a text, for each path."""

    link: Link
    files: dict[str, Path | str] = field(default_factory=dict)
    # How many of each kind were fetched.
    counts: Counter[str] = field(default_factory=Counter)
    job_ids: set[int] = field(default_factory=set)

    @property
    def missing(self) -> list[Problem]:
        notes = [name for name in sorted(self.files) if name.endswith(".missing")]
        return [Problem(name.removesuffix(".missing"), str(self.files[name])) for name in notes]


@dataclass(frozen=True)
class _Run:
    """The fields of a workflow run in GitHub's API."""

    id: int = 0
    run_attempt: int = 1
    status: str | None = None
    conclusion: str | None = None
    head_sha: str = ""
    event: str = ""
    workflow_id: int = 0
    name: str | None = None
    path: str = ""


def fetch_links(
    addresses: Sequence[str], progress: Progress
) -> Iterator[tuple[str, dict[str, Path | str]]]:
    """Yield each link's folder and files, unless another link has all of its jobs too."""
    fetches = [fetch_link(address, progress, skips_builds=True) for address in addresses]
    seen: set[int | str] = set()
    for fetched in sorted(fetches, key=lambda each: (-len(each.job_ids), bool(each.link.job))):
        folder = f"{fetched.link.repository}/{fetched.link.folder}"
        if fetched.link.attempt:
            folder += f".attempt{fetched.link.attempt}"
        if not seen.issuperset(fetched.job_ids or {folder}):
            seen.update(fetched.job_ids, {folder})
            yield folder, fetched.files


def fetch_link(
    text: str | None,
    progress: Progress,
    context: GitHubContext | None = None,
    patterns: Sequence[str] = (),
    skips_builds: bool = False,
) -> Fetched:
    """Download the logs and artifacts at an address or a run's id.

    With `patterns`, download only the artifacts whose names fit one, and of a run no log.
    """
    client = Client("'actions: read', and 'pull-requests: read' for a pull request")
    context = context or load_context()
    link = parse_run(text, context, client.api)
    client.require_token()
    fetcher = _Fetcher(client, Fetched(link), progress, context, patterns, skips_builds)
    try:
        fetcher.fetch()
    finally:
        fetcher.cache.prune()
    return fetcher.fetched


def _convert(fields: Any, shape: type[_Shape]) -> _Shape:
    try:
        return msgspec.convert(fields, shape)
    except msgspec.ValidationError as error:
        raise GitHubError(
            f"The answer is not what GitHub's API sends ({error}). Check GITHUB_API_URL."
        ) from None


@dataclass
class _Fetcher:
    client: Client
    fetched: Fetched
    progress: Progress
    context: GitHubContext
    patterns: Sequence[str]
    skips_builds: bool

    def __post_init__(self) -> None:
        self.cache = Cache(self.client)
        self._link = self.fetched.link
        self._files = self.fetched.files
        self._repo = f"/repos/{self._link.repository}"
        self._artifact_names: set[str] = set()

    def fetch(self) -> None:
        link = self._link
        if link.job is not None:
            job = _convert(self.client.get(f"{self._repo}/actions/jobs/{link.job}"), Job)
            self._fetch_run("", job.run_id or link.run or 0, job.run_attempt, job)
        elif link.run is not None:
            self._fetch_run("", link.run, link.attempt)
        else:
            self._fetch_pull_request()
        for pattern in self.patterns:
            if not any(fnmatchcase(name, pattern) for name in self._artifact_names):
                self._add_gap("", f"There is no artifact named {pattern}.")
        if not self.fetched.counts and not self.fetched.missing:
            self._add_gap("", "There are no logs and no artifacts: no job has run.")

    def _add_gap(self, folder: str, sentence: str) -> None:
        name = folder + RUN_NOTE
        self._files[name] = f"{self._files.get(name, '')} {sentence}".lstrip()

    def _add_record(self, name: str, record: RunRecord | JobRecord) -> None:
        self._files[name] = json.dumps({"xputriage": 1, **asdict(record)}, indent=1)

    # Pull requests

    def _get_pull(self, number: int | None) -> Json:
        return self.client.get(f"{self._repo}/pulls/{number}")

    def _fetch_pull_request(self) -> None:
        pull = self._get_pull(self._link.pull_request)
        commit = _convert(get_nested(pull, "head", "sha"), str)
        listed = self.client.iter_items(
            f"{self._repo}/actions/runs", "workflow_runs", head_sha=commit
        )
        latest = {}
        for run in sorted(_convert(list(listed), list[_Run]), key=lambda run: run.id):
            # A label or a review may start a run that skips every job, and so replaces none.
            if run.conclusion != "skipped":
                latest[run.workflow_id or run.path or run.name or run.id, run.event] = run
        if not latest:
            self._add_gap("", f"No workflow has run on the pull request's head, {commit[:12]}.")
        taken: set[str] = set()
        for run in latest.values():
            folder = _make_folder_name(PurePosixPath(run.path).stem or run.name or "", taken)
            self._fetch_run(f"{folder}/", run.id, None, pull=pull)

    def _find_pull(self, run: Json) -> Json | None:
        """Return the pull request that a run tested, if any can be found."""
        project = self._link.repository.lower()
        try:
            if self._link.pull_request:
                return self._get_pull(self._link.pull_request)
            if not str(run.get("event")).startswith("pull_request"):
                return None
            head = str(get_nested(run, "head_repository", "full_name") or project).lower()
            if head == project:
                return next(iter(_convert(run.get("pull_requests") or [], list[Json])), None)
            # A fork's run does not name its pull request.
            label = f"{head.partition('/')[0]}:{run.get('head_branch')}"
            return next(self.client.iter_items(f"{self._repo}/pulls", head=label), None)
        except GitHubError:
            # No result is lost, only the range in which suspects are sought.
            return None

    def _describe_run(self, number: int, run: _Run, fields: Json, pull: Json | None) -> RunRecord:
        project = self._link.repository.lower()
        default_branch = str(get_nested(fields, "repository", "default_branch") or MAIN)
        branch = BranchRef(project, *get_run_branch(fields, project, default_branch))
        pull_request = None
        pull = pull or self._find_pull(fields)
        if pull:
            pull_request = PullRequest(
                _convert(pull.get("number") or self._link.pull_request, int),
                str(get_nested(pull, "base", "sha") or ""),
                # The pull request may have moved on since this run.
                run.head_sha or str(get_nested(pull, "head", "sha") or ""),
            )
            base = str(get_nested(pull, "base", "ref") or default_branch)
            branch = BranchRef(project, f"pull/{pull_request.number}", base)
        if number == self.context.run:
            # The workflow's own event says more.
            branch = BranchRef()
        has_failed = run.conclusion == "failure" and self._link.job is None
        commit = run.head_sha
        if run.event in ("workflow_run", "issue_comment"):
            # Such a run is on the default branch, whatever it tests.
            commit = ""
        return RunRecord(commit, has_failed, pull_request, branch)

    # Runs

    def _fetch_run(
        self,
        folder: str,
        number: int,
        attempt: int | None,
        only_job: Job | None = None,
        pull: Json | None = None,
    ) -> None:
        fields, restart_times = self._get_attempt(number, attempt)
        run = _convert(fields, _Run)
        # A job that fetches from its own run always finds that run in progress.
        is_current = os.environ.get("GITHUB_RUN_ID") == str(number)
        jobs = self._list_jobs(folder, number, run.run_attempt)
        own_job = None
        if is_current:
            own_job = _conclude_own_job(jobs)
        all_jobs = [job for attempts in jobs for job in attempts]
        if only_job:
            jobs = [[next(filter(only_job.is_same_execution, all_jobs), only_job)]]
        else:
            self._check_ending(folder, number, run, is_current)
        jobs = [attempts for attempts in jobs if attempts[-1] != own_job]
        taken: set[str] = set()
        folders, logs = self._fetch_jobs(folder, jobs, taken)

        listed = self._list_artifacts(folder, number, restart_times)
        artifacts = [artifact for artifact in listed if artifact.attempt <= run.run_attempt]
        replacements = {job: find_replacements(job, logs[job], artifacts, all_jobs) for job in logs}
        by_folder = defaultdict(list)
        skipped = []
        for artifact in artifacts:
            uploader = find_uploader(artifact, all_jobs, logs)
            if only_job and uploader not in folders:
                uploader = next((job for job in logs if artifact in replacements[job]), None)
            if only_job and not uploader:
                continue
            if self.skips_builds and not is_worth_reading(artifact):
                skipped.append(artifact.name)
            elif uploader and uploader in folders:
                by_folder[folders[uploader]].append(artifact)
            else:
                by_folder[folder].append(artifact)
        downloads = {}
        taken.add(CONSOLE_LOG)
        for parent, uploaded in by_folder.items():
            for stem, artifact in name_artifacts(uploaded, number, set(taken)).items():
                downloads[parent + stem] = artifact
        self._fetch_artifacts(downloads)

        for job in logs.keys() & {attempts[-1] for attempts in jobs}:
            self._check_uploads(folders[job], logs[job], artifacts, replacements[job])
        if not jobs:
            self._check_artifacts(folder, number, listed, artifacts, is_current)
        run = replace(run, head_sha=run.head_sha or next((job.head_sha for job in folders), ""))
        record = self._describe_run(number, run, fields, pull)
        self._add_record(folder + RUN_FILE, replace(record, skipped_builds=tuple(skipped)))

    def _check_ending(self, folder: str, number: int, run: _Run, is_current: bool) -> None:
        if run.status != "completed" and not is_current:
            self._add_gap(folder, f"Run {number} has not finished. Fetch it again when it has.")
        if run.conclusion not in (None, "success", "failure", "neutral", "skipped"):
            ending = f"Run {number} ended as {run.conclusion}, so some tests may not have run."
            self._add_gap(folder, ending)

    def _get_attempt(self, number: int, attempt: int | None) -> tuple[Json, list[str]]:
        """Return a run as of an attempt, and when the second and each later attempt began."""
        path = f"{self._repo}/actions/runs/{number}"
        fields = self.client.get(path)
        latest = _convert(fields, _Run).run_attempt
        if attempt is None:
            attempt = latest
        if not 1 <= attempt <= latest:
            raise XputriageError(f"Run {number} has no attempt {attempt}. Its latest is {latest}.")
        restarts = [self.client.get(f"{path}/attempts/{earlier}") for earlier in range(2, latest)]
        if latest > 1:
            restarts.append(fields)
        if attempt < latest:
            fields = self.client.get(f"{path}/attempts/{attempt}") | {"run_attempt": attempt}
        return fields, [str(restart.get("run_started_at")) for restart in restarts]

    # Jobs

    def _list_jobs(self, folder: str, number: int, attempt: int) -> list[list[Job]]:
        if self.patterns and self._link.job is None:
            return []
        path = f"{self._repo}/actions/runs/{number}/jobs"
        try:
            jobs = _convert(list(self.client.iter_items(path, "jobs", filter="all")), list[Job])
        except GitHubError as error:
            self._add_gap(folder, f"The jobs cannot be listed. {error}")
            return []
        return group_attempts(job for job in jobs if job.run_attempt <= attempt)

    def _fetch_jobs(
        self, folder: str, jobs: list[list[Job]], taken: set[str]
    ) -> tuple[dict[Job, str], dict[Job, JobLog]]:
        """Add each job's record and log. Return the jobs' folders, and the logs that there are."""
        folders: dict[Job, str] = {}
        logs = {}
        total = sum(map(len, jobs))
        for attempts in jobs:
            stem = _make_folder_name(attempts[-1].name, taken)
            for job in attempts:
                self.progress(len(folders), total)
                parent = f"{folder}{stem}/"
                if len(attempts) > 1:
                    parent = f"{folder}{stem}.attempt{job.run_attempt}/"
                folders[job] = parent
                self.fetched.job_ids.add(job.id)
                is_latest = job is attempts[-1]
                output = None
                log = self._fetch_log(job, parent, is_latest, len(folders) - 1, total)
                if log:
                    logs[job] = log
                    output = log.failed_output
                record = JobRecord(
                    name=job.name,
                    suite=stem,
                    conclusion=job.conclusion or "",
                    is_latest=is_latest,
                    started=job.started_at or "",
                    ended=job.completed_at or "",
                    failed_steps=tuple(step.name for step in job.failed_steps),
                    output=output,
                )
                self._add_record(parent + JOB_FILE, record)
        return folders, logs

    def _fetch_log(
        self, job: Job, folder: str, is_latest: bool, done: int, total: int
    ) -> JobLog | None:
        note = f"{folder}{CONSOLE_LOG}.missing"
        if job.status != "completed":
            if not job.conclusion:
                self._files[note] = "The job has not finished. Try again when it has."
            return None
        path = f"{self._repo}/actions/jobs/{job.id}/logs"
        try:
            file = self.cache.download(
                path, job.completed_at or "", "", lambda _: self.progress(done, total)
            )
        except GitHubError as error:
            # A job that no runner took has no steps and no log, and neither has an app's check.
            has_no_log = error.status == 404 and job.steps == ()
            if is_latest and not has_no_log:
                self._files[note] = str(error)
                if error.status in (404, 410):
                    self._files[note] = _EXPIRED.format("job's log")
            return None
        self._files[folder + CONSOLE_LOG] = file
        self.fetched.counts["log"] += 1
        return scan_log(file, job)

    # Artifacts

    def _list_artifacts(self, folder: str, number: int, restart_times: list[str]) -> list[Artifact]:
        """Return the wanted artifacts of all attempts."""
        path = f"{self._repo}/actions/runs/{number}/artifacts"
        try:
            listed = _convert(list(self.client.iter_items(path, "artifacts")), list[Artifact])
        except GitHubError as error:
            self._add_gap(folder, f"The artifacts cannot be listed. {error}")
            return []
        return [
            replace(artifact, attempt=1 + bisect_right(restart_times, artifact.created_at or ""))
            for artifact in listed
            if any(fnmatchcase(artifact.name, pattern) for pattern in self.patterns or "*")
        ]

    def _check_uploads(
        self, folder: str, log: JobLog, artifacts: list[Artifact], replacements: list[Artifact]
    ) -> None:
        """Note what a job uploaded and GitHub no longer lists."""
        listed = {(each.name, known) for each in artifacts for known in (each.id, None)}
        # A later upload of the same name has replaced an earlier one.
        for name, artifact_id in dict(log.uploads).items():
            is_there = (name, artifact_id) in listed or any(a.name == name for a in replacements)
            if not is_there and not is_build_product(name):
                stem = make_file_stem(name, {CONSOLE_LOG})
                self._files[f"{folder}{stem}.missing"] = _EXPIRED.format("artifact")

    def _check_artifacts(
        self,
        folder: str,
        number: int,
        listed: Sequence[Artifact],
        wanted: Sequence[Artifact],
        is_current: bool,
    ) -> None:
        """Note what may be lacking, where no log says what was uploaded."""
        later = group_by_name(listed, number).keys() - group_by_name(wanted, number).keys()
        for name in sorted(later):
            self._add_gap(folder, f"Only a later attempt has the artifact {name}.")
        if not wanted and is_current and self.client.api.endswith("/api/v3"):
            self._add_gap(folder, _NOT_LISTED_YET)

    def _fetch_artifacts(self, downloads: dict[str, Artifact]) -> None:
        total = sum(artifact.size_in_bytes for artifact in downloads.values())
        done = 0

        def report_progress(received: int) -> None:
            self.progress(min(done + received, total), total)

        for stem, artifact in downloads.items():
            self._artifact_names.add(artifact.name)
            path = f"{self._repo}/actions/artifacts/{artifact.id}/zip"
            try:
                if artifact.expired:
                    raise GitHubError("", 410)
                file = self.cache.download(
                    path, artifact.created_at or "", artifact.digest or "", report_progress
                )
            except GitHubError as error:
                self._files[f"{stem}.missing"] = str(error)
                if error.status == 410:
                    self._files[f"{stem}.missing"] = _EXPIRED.format("artifact")
            else:
                self._files[_name_download(stem, file)] = file
                self.fetched.counts["artifact"] += 1
            done += artifact.size_in_bytes


def _name_download(stem: str, file: Path) -> str:
    with file.open("rb") as content:
        if content.read(2) == b"PK":
            return f"{stem}.zip"
    # A file uploaded bare goes into a folder, where it cannot be taken for settings.
    return stem + "/" + re.sub(r"\.attempt\d+$", "", stem.rpartition("/")[2])


def _make_folder_name(name: str, taken: set[str]) -> str:
    # Jobs that a matrix calls `attempt 1` and `attempt 2` must not supersede each other.
    return make_file_stem(re.sub(r"(?i)(attempt)[^a-z\d]*(?=\d)", r"\1=", name), taken)


def _conclude_own_job(jobs: list[list[Job]]) -> Job | None:
    """Return the job in which this command runs. If a step of it failed, mark it so instead."""
    running = [attempts for attempts in jobs if attempts[-1].status == "in_progress"]
    if len(running) > 1:
        runner = os.environ.get("RUNNER_NAME", "")
        running = [attempts for attempts in running if attempts[-1].runner_name == runner]
    if not running:
        return None
    job = running[0][-1]
    if not job.failed_steps:
        return job
    running[0][-1] = replace(job, conclusion="failure")
    return None
