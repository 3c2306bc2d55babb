"""A run's jobs: which of them ran again, and what a console log says of its job."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from xputriage.readers.logs.failed_step import COMPILER_ERROR
from xputriage.util import limits
from xputriage.util.text import strip_colours

_TIMESTAMP = re.compile(r"\ufeff?(\d{4}-\d\d-\d\dT[\d:]{8})[.\d]*Z ?")
_STEP_STARTS = ("##[group]Run ", "Post job cleanup.", "Cleaning up orphan processes")
# What actions/upload-artifact prints. Before v4 it gives no id.
_UPLOAD = re.compile(r"Artifact (.+) has been successfully uploaded!(?:.* ID is (\d{1,18}))?")
_MAX_STEP_LINES = 500
_MAX_LINE_LENGTH = 2000


@dataclass(frozen=True)
class Step:
    """The fields of a job's step in GitHub's API."""

    name: str = ""
    conclusion: str | None = None
    started_at: str | None = None


@dataclass(frozen=True)
class Job:
    """The fields of a job in GitHub's API. Each attempt has a job of its own, with a new id."""

    id: int
    run_id: int = 0
    name: str = ""
    run_attempt: int = 1
    status: str = ""
    conclusion: str | None = None
    head_sha: str = ""
    started_at: str | None = None
    completed_at: str | None = None
    runner_name: str | None = None
    steps: tuple[Step, ...] | None = None

    @property
    def step_names(self) -> list[str]:
        return [step.name for step in self.steps or ()]

    @property
    def failed_steps(self) -> list[Step]:
        return [step for step in self.steps or () if step.conclusion == "failure"]

    def is_same_execution(self, other: "Job") -> bool:
        """Whether it is the other job, or the copy of it that a later attempt lists."""
        if self.run_attempt == other.run_attempt or not self.started_at:
            return self.id == other.id
        mine = (self.name, self.started_at, self.completed_at, self.conclusion)
        return mine == (other.name, other.started_at, other.completed_at, other.conclusion)

    def was_running_at(self, time: str) -> bool:
        """Whether nothing shows that it had not begun by then, or had ended."""
        return (self.started_at or time) <= time <= (self.completed_at or time)


def group_attempts(jobs: Iterable[Job]) -> list[list[Job]]:
    """Return the times that each job ran, oldest first. Jobs may share a name."""
    by_attempt = defaultdict(list)
    for job in sorted(jobs, key=lambda job: (job.run_attempt, job.id)):
        if job.conclusion != "skipped":
            by_attempt[job.name, job.run_attempt].append(job)
    by_name: dict[str, list[list[Job]]] = defaultdict(list)
    for (name, _), namesakes in by_attempt.items():
        known = by_name[name]
        new = [job for job in namesakes if not any(job.is_same_execution(a[-1]) for a in known)]
        run_again = [a for a in known if not any(map(a[-1].is_same_execution, namesakes))]
        # Where fewer ran again than were there, it is those that did not succeed.
        run_again.sort(key=lambda attempts: attempts[-1].conclusion == "success")
        for attempts, job in zip(run_again, new, strict=False):
            attempts.append(job)
        known += [[job] for job in new[len(run_again) :]]
    return [attempts for name in sorted(by_name) for attempts in by_name[name]]


@dataclass
class JobLog:
    """What a console log says of its job, apart from the tests."""

    # The name of each artifact that it uploaded, and its id or None.
    uploads: list[tuple[str, int | None]] = field(default_factory=list)
    # The end of the step that failed, without timestamps and colours.
    failed_output: str = ""


def scan_log(file: Path, job: Job) -> JobLog:
    """Find a job's uploads, and the output of the first step that failed it."""
    log = JobLog()
    # An earlier step may have had `continue-on-error`, which only the API shows.
    since = next((step.started_at or "" for step in job.failed_steps), "")[:19]
    step: deque[str] = deque(maxlen=_MAX_STEP_LINES)
    # A parallel build goes on for thousands of lines after its error.
    compiler_error = ""
    is_wanted = job.conclusion == "failure"
    has_failed = False
    with file.open(encoding="utf-8", errors="replace") as lines:
        for line in iter(partial(lines.readline, limits.LINE), ""):
            upload = "successfully uploaded!" in line and _UPLOAD.search(line[:_MAX_LINE_LENGTH])
            if upload:
                log.uploads.append((upload[1], int(upload[2] or 0) or None))
            if not is_wanted:
                continue
            time = since
            stamp = _TIMESTAMP.match(line)
            if stamp:
                time, line = stamp[1], line[stamp.end() :]
            if line.startswith(_STEP_STARTS):
                if has_failed:
                    is_wanted = False
                    continue
                step.clear()
                compiler_error = ""
            line = strip_colours(line[:_MAX_LINE_LENGTH]).rstrip()
            step.append(line)
            if "error" in line and COMPILER_ERROR.search(line):
                compiler_error = line
            if line.startswith("##[error]") and time >= since:
                has_failed = True
    if has_failed or not (step and step[0].startswith(_STEP_STARTS[1:])):
        log.failed_output = "\n".join(step)[-limits.OUTPUT :]
        if compiler_error not in log.failed_output:
            log.failed_output = f"{compiler_error}\n...\n{log.failed_output}"
    return log
