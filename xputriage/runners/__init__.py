"""The test runners, and the commands that run a test again."""

from xputriage.runners import pytest
from xputriage.runners.interface import Runner

# By `Suite.runner`.
RUNNERS: dict[str, Runner] = {"pytest": pytest}
