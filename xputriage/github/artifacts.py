"""Downloads a workflow run's artifacts into a folder that `triage` reads."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from xputriage.errors import XputriageError
from xputriage.github.client import Client, GitHubError, Json
from xputriage.github.context import REPOSITORY, GitHubContext
from xputriage.model.problems import Problem
from xputriage.readers.discovery import Progress
from xputriage.util.files import write_text

# JOINED github.attempts: Sorts a run's artifacts into the attempts of each job.
#
# GitHub lists those of earlier attempts too, and does not say which attempt made which. A job that
# was not run again has only its earlier artifact, so each name is judged by itself.


def by_name(
    artifacts: Iterable[Json], run: int, restarts: Sequence[str]
) -> dict[str, dict[int, Json]]:
    """Return each attempt's newest artifact by name, less any attempt number in it.

    `restarts` are the times at which the second and later attempts began.
    """
    numbered = re.compile(rf"((?:(?<!\d){run}|attempt)[-_.]?)(\d{{1,3}})(?!\d)", re.IGNORECASE)
    families: dict[str, list[Json]] = defaultdict(list)
    for artifact in sorted(artifacts, key=lambda each: (_created(each), each["id"])):
        families[numbered.sub(r"\1N", artifact["name"], count=1)].append(artifact)

    def names_its_attempt(artifact: Json) -> bool:
        found = numbered.search(artifact["name"])
        return bool(found and int(found[2]) == attempt_of(artifact, restarts))

    named: dict[str, dict[int, Json]] = defaultdict(dict)
    for family, members in families.items():
        # Otherwise the number may be a shard's, and every shard is needed.
        by_attempt = all(map(names_its_attempt, members))
        for each in members:
            named[family if by_attempt else each["name"]][attempt_of(each, restarts)] = each
    return named


def attempt_of(artifact: Json, restarts: Sequence[str]) -> int:
    return 1 + bisect_right(restarts, _created(artifact))


def _created(artifact: Json) -> str:
    return str(artifact.get("created_at") or "")


# JOINED github.artifacts: Downloads a workflow run's artifacts into a folder that `triage` reads.

_RUN_URL = re.compile(
    rf"https?://([^/]+)/({REPOSITORY})/actions/runs/([0-9]{{1,18}})"
    r"(?:/attempts/([0-9]{1,9}))?(?:[/?#].*)?"
)
_CUT_SHORT = ("cancelled", "timed_out", "startup_failure")
_EXPIRED = "The artifact has expired. Run the workflow again."
_NOT_LISTED_YET = (
    "Enterprise Server lists what upload-artifact v3 uploads only once the run has ended. "
    "Within the run, use actions/download-artifact and give its folder."
)
# No artifact's file starts with `_`.
_RUN_NOTE = "_run"
# What a fetch adds to an artifact's name.
_SUFFIXES = re.compile(r"(?:\.attempt\d+(?:\.(?:zip|missing|part))?|\.(?:zip|missing|part))$", re.I)


@dataclass(frozen=True)
class Fetched:
    folder: Path
    # The attempt that was fetched, and how many of the artifacts an earlier one uploaded.
    attempt: int
    older: int
    files: tuple[Path, ...]
    missing: tuple[Problem, ...]


def fetch_run(
    run: str | None,
    context: GitHubContext,
    folder: Path | None,
    patterns: Sequence[str],
    progress: Progress,
) -> Fetched:
    """Save each artifact, unopened, or a `.missing` note that keeps the run from passing."""
    client = Client("'actions: read'")
    repository, number, asked = _locate(run, context, client.api)
    client.require_token()
    path = f"/repos/{repository}/actions/runs/{number}"
    details = client.get(path)
    last = int(details.get("run_attempt") or 1)
    attempt = last if asked is None else asked
    if not 1 <= attempt <= last:
        raise XputriageError(f"Run {number} has no attempt {attempt}. Its latest is {last}.")
    attempts = [*(client.get(f"{path}/attempts/{n}") for n in range(2, last)), details]
    restarts = [str(each.get("run_started_at")) for each in attempts] if last > 1 else []
    if attempt < last:
        details = client.get(f"{path}/attempts/{attempt}")
    named = [
        artifact
        for artifact in client.items(f"{path}/artifacts", "artifacts")
        if not patterns or any(fnmatchcase(artifact["name"], pattern) for pattern in patterns)
    ]
    listed = [artifact for artifact in named if attempt_of(artifact, restarts) <= attempt]
    uploads = by_name(listed, number, restarts)
    replaced = by_name(named, number, restarts).keys() - uploads
    wanted = dict(_with_attempts(_by_file_name(uploads)))
    folder = folder or Path(f"run-{number}")
    notes = dict.fromkeys(wanted, "The download did not finish. Fetch the run again.")
    gaps = _gaps(details, number, listed, patterns)
    if not listed and _is_this_run(number) and client.api.endswith("/api/v3"):
        gaps.append(_NOT_LISTED_YET)
    gaps += (f"Only an attempt after {attempt} has the artifact {n}." for n in sorted(replaced))
    notes[_RUN_NOTE] = " ".join(gaps)
    try:
        _clear(folder, notes)
        files = _download_all(client, repository, wanted, folder, progress)
        missing = tuple(
            Problem(note.stem, note.read_text(encoding="utf-8"))
            for note in sorted(folder.glob("*.missing"))
        )
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Free some space or change --dir."
        ) from error
    older = sum(earlier < attempt for each in uploads.values() for earlier in each)
    return Fetched(folder, attempt, older, files, missing)


def _locate(run: str | None, context: GitHubContext, api: str) -> tuple[str, int, int | None]:
    """Return the repository, the run's number, and the attempt if the URL names one."""
    if run is None:
        if context.run is None:
            raise XputriageError("No run. Give a workflow run's id or URL.")
        return context.require_repository(), context.run, None
    if re.fullmatch("[0-9]{1,18}", run):
        return context.require_repository(), int(run), None
    found = _RUN_URL.fullmatch(run)
    if not found:
        raise XputriageError(
            f"'{run}' names no run. Give its id, or https://HOST/OWNER/NAME/actions/runs/ID."
        )
    host = found[1].lower().removeprefix("www.")
    if host not in ("github.com", urlsplit(api).netloc.lower().removeprefix("api.")):
        raise XputriageError(
            f"The run is on {host}, and the token is for {api}. "
            "If you trust that host, set GITHUB_API_URL to its API."
        )
    return found[2], int(found[3]), int(found[4]) if found[4] else None


def _gaps(details: Json, number: int, listed: list[Json], patterns: Sequence[str]) -> list[str]:
    gaps = [
        f"Run {number} has no artifact named {pattern}."
        for pattern in patterns
        if not any(fnmatchcase(artifact["name"], pattern) for artifact in listed)
    ]
    if not listed and not patterns:
        gaps.append(f"Run {number} has no artifacts: none was uploaded, or all were deleted.")
    # A job that fetches from its own run always finds that run in progress.
    if details.get("status") != "completed" and not _is_this_run(number):
        gaps.append(f"Run {number} has not finished. Fetch it again when it has.")
    if (conclusion := details.get("conclusion")) in _CUT_SHORT:
        gaps.append(f"Run {number} ended as {conclusion}, so some tests may not have run.")
    return gaps


def _is_this_run(number: int) -> bool:
    return os.environ.get("GITHUB_RUN_ID") == str(number)


def _by_file_name(uploads: dict[str, dict[int, Json]]) -> dict[str, dict[int, Json]]:
    """The uploader chose the names, so make each safe and distinct on any file system."""
    named = {}
    taken = set()
    for name, attempts in sorted(uploads.items()):
        safe = re.sub(r"[^A-Za-z0-9.-]+", "_", name)[:150].strip("._-") or "artifact"
        if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", safe):
            safe = f"artifact-{safe}"
        while safe.lower() in taken or _SUFFIXES.search(safe):
            safe += f"-{attempts[max(attempts)]['id']}"
        taken.add(safe.lower())
        named[safe] = attempts
    return named


def _with_attempts(uploads: dict[str, dict[int, Json]]) -> Iterator[tuple[str, Json]]:
    """Only the triage can tell whether the latest attempt is whole, so it gets them all."""
    for name, attempts in uploads.items():
        last = max(attempts)
        kept = {n: each for n, each in attempts.items() if n == last or not each.get("expired")}
        for number, artifact in kept.items():
            yield f"{name}.attempt{number}" if len(kept) > 1 else name, artifact


def _clear(folder: Path, notes: dict[str, str]) -> None:
    """Mark everything as missing first, so that an interrupted fetch cannot look complete."""
    own = {_SUFFIXES.sub("", name) for name in notes}
    folder.mkdir(parents=True, exist_ok=True)
    earlier = list(folder.iterdir())
    if other := next((p for p in earlier if _SUFFIXES.sub("", p.name) not in own), None):
        raise XputriageError(
            f"{other}: is not of this fetch, and would be read with it. Give an empty --dir."
        )
    for name, note in notes.items():
        if note:
            write_text(folder / f"{name}.missing", note)
        else:
            (folder / f"{name}.missing").unlink(missing_ok=True)
    # A fetch of another attempt has named its files otherwise.
    current = {f"{name}{end}" for name in notes for end in ("", ".zip", ".missing", ".part")}
    for path in earlier:
        if path.name in current:
            continue
        if path.is_dir():
            (path / _SUFFIXES.sub("", path.name)).unlink(missing_ok=True)
            path.rmdir()
        else:
            path.unlink()


def _download_all(
    client: Client, repository: str, wanted: dict[str, Json], folder: Path, progress: Progress
) -> tuple[Path, ...]:
    sizes = {name: int(each.get("size_in_bytes") or 0) for name, each in wanted.items()}
    total, done = sum(sizes.values()), 0
    files = []

    def tell(count: int) -> None:
        progress(min(done + count, total), total)

    for name, artifact in wanted.items():
        note = folder / f"{name}.missing"
        try:
            if artifact.get("expired"):
                raise GitHubError(_EXPIRED)
            files.append(_download(client, repository, artifact, folder / name, tell))
            note.unlink()
        except GitHubError as error:
            write_text(note, _EXPIRED if error.status == 410 else str(error))
        done += sizes[name]
    return tuple(files)


def _download(
    client: Client, repository: str, artifact: Json, stem: Path, tell: Callable[[int], None]
) -> Path:
    part = stem.with_name(f"{stem.name}.part")
    try:
        with part.open("w+b") as out:
            path = f"/repos/{repository}/actions/artifacts/{int(artifact['id'])}/zip"
            client.download(path, out, str(artifact.get("digest") or ""), tell)
            out.seek(0)
            zipped = out.read(2) == b"PK"
        bare = _SUFFIXES.sub("", stem.name)
        # A file uploaded bare goes into a folder, where it cannot be taken for settings.
        target = stem.with_name(f"{stem.name}.zip") if zipped else stem / bare
        target.parent.mkdir(exist_ok=True)
        return part.replace(target)
    finally:
        part.unlink(missing_ok=True)
