"""The test runners, and the commands that run a test again."""

from xputriage.model import benchmarks
from xputriage.reproduce import ctest, gtest, lit, models, pytest
from xputriage.reproduce.runner import FileRunner, Runner

# By `Suite.runner`. A runner that is in neither gets no command.
FILE_RUNNERS: dict[str, FileRunner] = {"pytest": pytest}
RUNNERS: dict[str, Runner] = {benchmarks.RUNNER: models, "lit": lit, "ctest": ctest, "gtest": gtest}
