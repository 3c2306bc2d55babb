"""Downloads a workflow run's artifacts into a folder that `triage` reads.

Each artifact is saved unopened, as `NAME.zip`. Whatever cannot be fetched leaves a note,
`NAME.missing`, which keeps the run from passing.

GitHub lists the artifacts of earlier attempts too, and does not say which attempt made which. A
job that was not run again has only its earlier artifact, so each name is judged by itself.
"""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from xputriage.errors import XputriageError
from xputriage.github.client import Client
from xputriage.github.context import REPOSITORY, GitHubContext, parse_number
from xputriage.github.errors import GitHubError
from xputriage.model.problems import Problem
from xputriage.readers.discovery import Progress
from xputriage.util.files import write_text

_RUN_URL = re.compile(
    rf"https?://(?P<host>[^/]+)/(?P<repository>{REPOSITORY})/actions/runs/(?P<run>[0-9]{{1,18}})"
    r"(?:/attempts/(?P<attempt>[0-9]{1,9}))?(?:[/?#].*)?"
)
_UNFINISHED_CONCLUSIONS = ("cancelled", "timed_out", "startup_failure")
_EXPIRED = "The artifact has expired. Run the workflow again."
_NOT_LISTED_YET = (
    "Enterprise Server lists what upload-artifact v3 uploads only once the run has ended. "
    "Within the run, use actions/download-artifact and give its folder."
)
# The name of the note on the run as a whole. No artifact's file starts with `_`.
_RUN_NOTE = "_run"
# What a fetch adds to an artifact's name.
_SUFFIXES = re.compile(r"(?:\.attempt\d+(?:\.(?:zip|missing|part))?|\.(?:zip|missing|part))$", re.I)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)


@dataclass(frozen=True)
class FetchResult:
    """What a fetch left in its folder."""

    folder: Path
    # The attempt that was fetched, and how many of the artifacts an earlier one uploaded.
    attempt: int
    older: int
    files: tuple[Path, ...]
    missing: tuple[Problem, ...]


@dataclass(frozen=True)
class _WorkflowRun:
    """A run, as of the attempt that is fetched."""

    repository: str
    number: int
    attempt: int
    status: str | None
    conclusion: str | None
    # When the second and each later attempt began, also after the one that is fetched.
    restart_times: list[str]

    @property
    def is_current(self) -> bool:
        """Whether this process is a step of the run."""
        return os.environ.get("GITHUB_RUN_ID") == str(self.number)


@dataclass(frozen=True, order=True)
class _Artifact:
    """An uploaded file. Artifacts sort from the oldest to the newest."""

    created: str
    id: int
    name: str
    attempt: int
    size: int
    digest: str
    has_expired: bool


# By name and attempt, the newest artifact.
_Uploads = dict[str, dict[int, _Artifact]]


def fetch_run(
    run: str | None,
    context: GitHubContext,
    folder: Path | None,
    patterns: Sequence[str],
    progress: Progress,
) -> FetchResult:
    """Download the artifacts whose names fit a pattern, or all. `run` is an id or a URL."""
    client = Client("'actions: read'")
    repository, number, attempt = _parse_run(run, context, client.api)
    client.require_token()
    workflow_run = _fetch_workflow_run(client, repository, number, attempt)
    all_artifacts = _list_artifacts(client, workflow_run, patterns)
    artifacts = [artifact for artifact in all_artifacts if artifact.attempt <= workflow_run.attempt]
    uploads = _group_by_name(artifacts, number)

    gaps = _describe_gaps(workflow_run, artifacts, patterns)
    if not artifacts and workflow_run.is_current and client.api.endswith("/api/v3"):
        gaps.append(_NOT_LISTED_YET)
    for name in sorted(_group_by_name(all_artifacts, number).keys() - uploads):
        gaps.append(f"Only an attempt after {workflow_run.attempt} has the artifact {name}.")

    folder = folder or Path(f"run-{number}")
    downloads = _plan_downloads(uploads)
    try:
        _prepare_folder(folder, downloads, " ".join(gaps))
        files = _download_all(client, repository, downloads, folder, progress)
        missing = tuple(
            Problem(note.stem, note.read_text(encoding="utf-8"))
            for note in sorted(folder.glob("*.missing"))
        )
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Free some space or change --dir."
        ) from error
    older = sum(len(by_attempt.keys() - {workflow_run.attempt}) for by_attempt in uploads.values())
    return FetchResult(folder, workflow_run.attempt, older, files, missing)


def _parse_run(run: str | None, context: GitHubContext, api: str) -> tuple[str, int, int | None]:
    """Return the repository, the run's number, and the attempt if a URL names one."""
    if run is None:
        if context.run is None:
            raise XputriageError("No run. Give a workflow run's id or URL.")
        return context.require_repository(), context.run, None
    number = parse_number(run)
    if number is not None:
        return context.require_repository(), number, None
    url = _RUN_URL.fullmatch(run)
    if not url:
        raise XputriageError(
            f"'{run}' names no run. Give its id, or https://HOST/OWNER/NAME/actions/runs/ID."
        )
    host = url["host"].lower().removeprefix("www.")
    if host not in ("github.com", urlsplit(api).netloc.lower().removeprefix("api.")):
        raise XputriageError(
            f"The run is on {host}, and the token is for {api}. "
            "If you trust that host, set GITHUB_API_URL to its API."
        )
    return url["repository"], int(url["run"]), parse_number(url["attempt"])


def _fetch_workflow_run(
    client: Client, repository: str, number: int, attempt: int | None
) -> _WorkflowRun:
    path = f"/repos/{repository}/actions/runs/{number}"
    fields = client.get(path)
    latest = int(fields.get("run_attempt") or 1)
    if attempt is None:
        attempt = latest
    if not 1 <= attempt <= latest:
        raise XputriageError(f"Run {number} has no attempt {attempt}. Its latest is {latest}.")
    restarts = [client.get(f"{path}/attempts/{earlier}") for earlier in range(2, latest)]
    if latest > 1:
        restarts.append(fields)
    restart_times = [str(restart.get("run_started_at")) for restart in restarts]
    if attempt < latest:
        fields = client.get(f"{path}/attempts/{attempt}")
    return _WorkflowRun(
        repository, number, attempt, fields.get("status"), fields.get("conclusion"), restart_times
    )


def _list_artifacts(client: Client, run: _WorkflowRun, patterns: Sequence[str]) -> list[_Artifact]:
    """Return the wanted artifacts of all attempts."""
    path = f"/repos/{run.repository}/actions/runs/{run.number}/artifacts"
    artifacts = []
    for fields in client.iter_items(path, "artifacts"):
        if patterns and not any(fnmatchcase(fields["name"], pattern) for pattern in patterns):
            continue
        created = str(fields.get("created_at") or "")
        artifact = _Artifact(
            created=created,
            id=int(fields["id"]),
            name=fields["name"],
            attempt=1 + bisect_right(run.restart_times, created),
            size=int(fields.get("size_in_bytes") or 0),
            digest=str(fields.get("digest") or ""),
            has_expired=bool(fields.get("expired")),
        )
        artifacts.append(artifact)
    return artifacts


def _group_by_name(artifacts: Iterable[_Artifact], run_number: int) -> _Uploads:
    """Group artifacts by name. Where names differ only in their attempt's number, they are one."""
    # As in `reports-RUN-2` and `reports-attempt2`.
    numbered = re.compile(rf"((?:(?<!\d){run_number}|attempt)[-_.]?)(\d{{1,3}})(?!\d)", re.I)

    def is_named_after_attempt(artifact: _Artifact) -> bool:
        match = numbered.search(artifact.name)
        return bool(match and int(match[2]) == artifact.attempt)

    by_template = defaultdict(list)
    for artifact in sorted(artifacts):
        by_template[numbered.sub(r"\1N", artifact.name, count=1)].append(artifact)
    uploads: _Uploads = defaultdict(dict)
    for template, similar in by_template.items():
        if all(map(is_named_after_attempt, similar)):
            uploads[template].update({artifact.attempt: artifact for artifact in similar})
        else:
            # The number may be a shard's, and every shard is needed.
            for artifact in similar:
                uploads[artifact.name][artifact.attempt] = artifact
    return uploads


def _describe_gaps(
    run: _WorkflowRun, artifacts: Sequence[_Artifact], patterns: Sequence[str]
) -> list[str]:
    """Return a sentence for each sign that the artifacts lack some of the run's results."""
    gaps = []
    for pattern in patterns:
        if not any(fnmatchcase(artifact.name, pattern) for artifact in artifacts):
            gaps.append(f"Run {run.number} has no artifact named {pattern}.")
    if not artifacts and not patterns:
        gaps.append(f"Run {run.number} has no artifacts: none was uploaded, or all were deleted.")
    # A job that fetches from its own run always finds that run in progress.
    if run.status != "completed" and not run.is_current:
        gaps.append(f"Run {run.number} has not finished. Fetch it again when it has.")
    if run.conclusion in _UNFINISHED_CONCLUSIONS:
        gaps.append(f"Run {run.number} ended as {run.conclusion}, so some tests may not have run.")
    return gaps


def _plan_downloads(uploads: _Uploads) -> dict[str, _Artifact]:
    """Return the artifacts to download, by the stems of their files.

    Only the triage can tell whether the latest attempt is whole, so it gets the earlier ones too.
    """
    downloads = {}
    taken: set[str] = set()
    for name, by_attempt in sorted(uploads.items()):
        latest = by_attempt[max(by_attempt)]
        stem = _make_file_stem(name, latest.id, taken)
        taken.add(stem.lower())
        wanted = [
            artifact
            for artifact in by_attempt.values()
            if artifact is latest or not artifact.has_expired
        ]
        if len(wanted) == 1:
            downloads[stem] = latest
        else:
            for artifact in wanted:
                downloads[f"{stem}.attempt{artifact.attempt}"] = artifact
    return downloads


def _make_file_stem(name: str, artifact_id: int, taken: Collection[str]) -> str:
    """Make a name that the uploader chose safe, and distinct on any file system."""
    stem = re.sub(r"[^A-Za-z0-9.-]+", "_", name)[:150].strip("._-") or "artifact"
    if _WINDOWS_DEVICE.match(stem):
        stem = f"artifact-{stem}"
    while stem.lower() in taken or _SUFFIXES.search(stem):
        stem += f"-{artifact_id}"
    return stem


def _strip_suffixes(file_name: str) -> str:
    return _SUFFIXES.sub("", file_name)


def _prepare_folder(folder: Path, stems: Collection[str], run_note: str) -> None:
    """Mark everything as missing first, so that an interrupted fetch cannot look complete."""
    folder.mkdir(parents=True, exist_ok=True)
    existing = list(folder.iterdir())
    all_stems = [*stems, _RUN_NOTE]
    expected = set(map(_strip_suffixes, all_stems))
    for path in existing:
        if _strip_suffixes(path.name) not in expected:
            raise XputriageError(
                f"{path}: is not of this fetch, and would be read with it. Give an empty --dir."
            )

    for stem in stems:
        write_text(folder / f"{stem}.missing", "The download did not finish. Fetch the run again.")
    if run_note:
        write_text(folder / f"{_RUN_NOTE}.missing", run_note)
    else:
        (folder / f"{_RUN_NOTE}.missing").unlink(missing_ok=True)

    # A fetch of another attempt has named its files otherwise.
    current_names = set()
    for stem in all_stems:
        current_names |= {stem, f"{stem}.zip", f"{stem}.missing", f"{stem}.part"}
    for path in existing:
        if path.name in current_names:
            continue
        if path.is_dir():
            (path / _strip_suffixes(path.name)).unlink(missing_ok=True)
            path.rmdir()
        else:
            path.unlink()


def _download_all(
    client: Client,
    repository: str,
    downloads: Mapping[str, _Artifact],
    folder: Path,
    progress: Progress,
) -> tuple[Path, ...]:
    """Download each artifact, and remove its `.missing` note or write the reason into it."""
    total_bytes = sum(artifact.size for artifact in downloads.values())
    done_bytes = 0

    def report_progress(received: int) -> None:
        progress(min(done_bytes + received, total_bytes), total_bytes)

    files = []
    for stem, artifact in downloads.items():
        note = folder / f"{stem}.missing"
        try:
            files.append(_download(client, repository, artifact, folder / stem, report_progress))
            note.unlink()
        except GitHubError as error:
            reason = str(error)
            if error.status == 410:
                reason = _EXPIRED
            write_text(note, reason)
        done_bytes += artifact.size
    return tuple(files)


def _download(
    client: Client,
    repository: str,
    artifact: _Artifact,
    stem: Path,
    on_progress: Callable[[int], None],
) -> Path:
    if artifact.has_expired:
        raise GitHubError(_EXPIRED)
    partial_file = stem.with_name(f"{stem.name}.part")
    try:
        with partial_file.open("w+b") as out:
            path = f"/repos/{repository}/actions/artifacts/{artifact.id}/zip"
            client.download(path, out, artifact.digest, on_progress)
            out.seek(0)
            is_zip = out.read(2) == b"PK"
        if is_zip:
            return partial_file.replace(stem.with_name(f"{stem.name}.zip"))
        # A file uploaded bare goes into a folder, where it cannot be taken for settings.
        stem.mkdir(exist_ok=True)
        return partial_file.replace(stem / _strip_suffixes(stem.name))
    finally:
        partial_file.unlink(missing_ok=True)
