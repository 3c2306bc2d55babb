"""`xputriage github`: comment on a pull request, fetch a run's artifacts, file issues.

The `github` package loads requests, so each command imports it only when it runs.
"""

import sys
from pathlib import Path
from typing import Any

import click

from xputriage.cli import options as shared
from xputriage.cli.github_comment import comment
from xputriage.cli.run import build_report, finish, progress_bar, use_utf8, warn
from xputriage.errors import XputriageError
from xputriage.github.actions import inert_stderr
from xputriage.github.context import load_context
from xputriage.settings import load_options
from xputriage.text import counted


@click.group("github")
def command() -> None:
    """Comment on pull requests, fetch runs and file issues.

    The token comes from GH_TOKEN or GITHUB_TOKEN, and the server from GITHUB_API_URL.
    """
