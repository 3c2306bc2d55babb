"""A run's artifacts: which job and attempt made each, and what its file is called.

GitHub lists the artifacts of all jobs and attempts together, and does not say which made which.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from xputriage.github.jobs import Job, JobLog
from xputriage.util import limits

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)([. ]|$)", re.I)
# What a fetch adds to a name, and the folders that a triage does not open.
_RESERVED = re.compile(r"\.(?:attempt\d+|zip|missing)$|^(?:site-packages|node_modules)$", re.I)
_BUILD_NAME = re.compile(r"(?i)(?<![a-z])(?:wheels?|whl|s?dist|builds?|binar(?:y|ies)|images?)\b")
_DOCS_NAME = re.compile(r"(?i)(?<![a-z])(?:docs?|documentation|pages)(?![a-z])")
_LARGE_BUILD = 20 * limits.MIB
_RESULT_NAME = re.compile(r"(?i)test|report|result|log|junit|xml|(?<![a-z])ut(?![a-z])")


@dataclass(frozen=True)
class Artifact:
    """The fields of an artifact in GitHub's API."""

    id: int
    name: str
    size_in_bytes: int = 0
    expired: bool = False
    created_at: str | None = None
    digest: str | None = None
    # Not from GitHub: it follows from `created_at`.
    attempt: int = 1


def is_build_product(name: str) -> bool:
    """Return whether an artifact's name says that it is a build, and nothing of results."""
    is_built = _BUILD_NAME.search(name.replace("_", "-")) or _DOCS_NAME.search(name)
    return bool(is_built) and not _RESULT_NAME.search(name)


def is_worth_reading(artifact: Artifact) -> bool:
    """Return False for a build that is large or gone, and for a manual, which quotes test logs."""
    if not is_build_product(artifact.name):
        return True
    is_large = artifact.size_in_bytes > _LARGE_BUILD
    return not (is_large or artifact.expired or _DOCS_NAME.search(artifact.name))


def find_uploader(
    artifact: Artifact, jobs: Sequence[Job], logs: Mapping[Job, JobLog]
) -> Job | None:
    """Return the job whose log tells of the upload, or else the only one that was running."""
    candidates = [job for job in logs if (artifact.name, artifact.id) in logs[job].uploads]
    jobs = [job for job in jobs if job.run_attempt == artifact.attempt]
    if not candidates:
        candidates = [
            job for job in jobs if job in logs and (artifact.name, None) in logs[job].uploads
        ]
    if not candidates and artifact.created_at:
        candidates = [job for job in jobs if job.was_running_at(artifact.created_at)]
    if len(candidates) == 1:
        return candidates[0]
    return None


def find_replacements(
    job: Job, log: JobLog, artifacts: Sequence[Artifact], jobs: Sequence[Job]
) -> list[Artifact]:
    """Return the job's artifacts that a later job downloaded and uploaded again in their place."""
    names = {name for name, _ in log.uploads}
    # Another job of its matrix has the same steps, and overwrites them with results of its own.
    collectors = [
        other
        for other in jobs
        if (other.started_at or "") >= (job.completed_at or "")
        and other.step_names != job.step_names
        and any("download" in name.lower() for name in other.step_names)
    ]
    return [
        artifact
        for artifact in artifacts
        if artifact.name in names
        and artifact.attempt == job.run_attempt
        and any(other.was_running_at(artifact.created_at or "") for other in collectors)
    ]


def group_by_name(artifacts: Iterable[Artifact], run_number: int) -> dict[str, dict[int, Artifact]]:
    """Return the newest by name and attempt. Names that differ only in the attempt are one."""
    # As in `reports-RUN-2` and `reports-attempt2`.
    numbered = re.compile(rf"((?:(?<!\d){run_number}|attempt)[-_.]?)(\d{{1,3}})(?!\d)", re.I)

    def is_named_after_attempt(artifact: Artifact) -> bool:
        match = numbered.search(artifact.name)
        return bool(match and int(match[2]) == artifact.attempt)

    by_template = defaultdict(list)
    for artifact in sorted(artifacts, key=lambda each: (each.created_at or "", each.id)):
        by_template[numbered.sub(r"\1N", artifact.name, count=1)].append(artifact)
    uploads: dict[str, dict[int, Artifact]] = defaultdict(dict)
    for template, similar in by_template.items():
        if all(map(is_named_after_attempt, similar)):
            uploads[template].update({artifact.attempt: artifact for artifact in similar})
        else:
            # The number may be a shard's, and every shard is needed.
            for artifact in similar:
                uploads[artifact.name][artifact.attempt] = artifact
    return uploads


def name_artifacts(
    artifacts: Iterable[Artifact], run_number: int, taken: set[str]
) -> dict[str, Artifact]:
    """Return the artifacts to download into one folder, by the stems of their files.

    Only the triage can tell whether the latest attempt is whole, so it gets the earlier ones too.
    """
    downloads = {}
    for name, by_attempt in sorted(group_by_name(artifacts, run_number).items()):
        latest = by_attempt[max(by_attempt)]
        stem = make_file_stem(name, taken)
        wanted = [each for each in by_attempt.values() if each is latest or not each.expired]
        if len(wanted) == 1:
            downloads[stem] = latest
        else:
            for artifact in wanted:
                downloads[f"{stem}.attempt{artifact.attempt}"] = artifact
    return downloads


def make_file_stem(name: str, taken: set[str]) -> str:
    """Make a name that a workflow chose safe and distinct on any file system, and take it."""
    base = re.sub(r"[^\w .,()+=-]+", "-", name, flags=re.ASCII)[:100].strip("._- ") or "unnamed"
    if _WINDOWS_DEVICE.match(base):
        base = f"the-{base}"
    stem = base
    copies = 1
    while stem.lower() in taken or _RESERVED.search(stem):
        copies += 1
        stem = f"{base} ({copies})"
    taken.add(stem.lower())
    return stem
