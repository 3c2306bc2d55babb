"""What GitHub said of a run and of its jobs, as a fetch records it beside their files."""

from dataclasses import dataclass, field

from xputriage.model.history import BranchRef
from xputriage.model.problems import Problem
from xputriage.model.report import PullRequest
from xputriage.readers.discovery import Source
from xputriage.util import limits

RUN_FILE = "_run.json"
JOB_FILE = "_job.json"
CONSOLE_LOG = "console.log"


@dataclass(frozen=True)
class RunRecord:
    """A workflow run, whose files are in the record's folder and below."""

    commit: str
    has_failed: bool
    pull_request: PullRequest | None = None
    branch: BranchRef = field(default_factory=BranchRef)
    # The artifacts that were left out, as builds or manuals.
    skipped_builds: tuple[str, ...] = ()


@dataclass(frozen=True)
class JobRecord:
    """One attempt of a job, whose console log and artifacts are in the record's folder."""

    name: str
    # The name as a file may have it. The tests that only the log shows are a suite of this name.
    suite: str
    # GitHub's word. It is empty until the job has finished.
    conclusion: str
    is_latest: bool = True
    # In ISO 8601, or empty.
    started: str = ""
    ended: str = ""
    failed_steps: tuple[str, ...] = ()
    # The end of the first step that failed. None if there is no log.
    output: str | None = None


@dataclass
class Records:
    """Collects the records among the inputs, by their folders."""

    runs: dict[str, RunRecord] = field(default_factory=dict)
    jobs: dict[str, JobRecord] = field(default_factory=dict)

    def take(self, source: Source, head: str, problems: list[Problem]) -> bool:
        """Keep the file if it is a record, and return whether it is."""
        is_ours = '"xputriage":' in head or not head.strip()
        if source.file_name not in (RUN_FILE, JOB_FILE) or not is_ours:
            return False
        import msgspec

        data = source.read_head(limits.EMBEDDED)
        try:
            if source.file_name == RUN_FILE:
                self.runs[source.folder] = msgspec.json.decode(data, type=RunRecord)
            else:
                self.jobs[source.folder] = msgspec.json.decode(data, type=JobRecord)
        except (msgspec.DecodeError, UnicodeError):
            message = "It is damaged. Fetch the run again."
            problems.append(Problem(source.name, message, kind="damaged"))
        return True
