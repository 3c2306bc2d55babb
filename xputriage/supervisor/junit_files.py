"""Makes whole the JUnit files that the command itself asks for."""

from collections.abc import Iterator
from pathlib import Path

from xputriage import outputs
from xputriage.errors import XputriageError
from xputriage.inputs.assembly.journals import name_suite
from xputriage.inputs.formats.dispatch import Inputs
from xputriage.inputs.formats.journal.sessions import Session
from xputriage.model.problems import Problem
from xputriage.pipeline import Setup
from xputriage.supervisor.folder import read_recording
from xputriage.support.files import open_atomically


def complete_junit_files(folder: Path, setup: Setup) -> Iterator[Problem]:
    """After a restart pytest's file has only the last round's tests, and so may look green.

    Yield a warning for each file that cannot be written.
    """
    recording = read_recording(folder)
    # An earlier start's journals are only data; they do not get to name a file to write.
    first_round = recording.runs[-1].header["round"] if recording.runs else 0
    writers = {
        process.header["junit"]: process
        for process in recording.processes
        if process.header["junit"] and process.header["round"] >= first_round > 0
    }
    for path, last in writers.items():
        processes = recording.sessions[last.header["session"] or last.header["id"]]
        session = Session(recording, processes).fragment
        if len(session.launches) > 1 or session.problems or not last.last("end"):
            name_suite(session, setup.projects, setup.projects.get(setup.options.project))
            try:
                with open_atomically(Path(path)) as out:
                    outputs.write(setup.group_run(setup.assemble(Inputs([session]))), "junit", out)
            except XputriageError as error:
                yield Problem(path, f"It lacks tests of this run. {error}")
