"""`xputriage history`: list what a history holds, copy it and prune it."""

from datetime import datetime
from typing import Any

import click

from xputriage.cli.options import combine, config_option, make_format_option, make_option
from xputriage.history.listing import RunFilter, load_overview, load_test_history
from xputriage.history.maintenance import copy_runs, prune_runs
from xputriage.history.record import convert_to_utc
from xputriage.options import SETTINGS_FILE, load_options
from xputriage.outputs import history_listing
from xputriage.pipeline import detect_branch
from xputriage.util.addresses import Location, is_postgres, parse_location
from xputriage.util.text import format_count

_TERMINAL_LIMIT = 5

_database_argument = click.argument("database", metavar="[DB]", required=False)
_project_option = make_option("history_project")
_listing_options = combine(
    _project_option,
    click.option(
        "--branch",
        metavar="NAME",
        default="",
        help="List this branch, such as pull/12. [default: the main branch]",
    ),
    click.option(
        "--device", metavar="TEXT", default="", help="List only devices whose name contains this."
    ),
    click.option(
        "--limit",
        type=click.IntRange(0),
        metavar="N",
        help=f"Show N entries of each list; 0 is all. [default: {_TERMINAL_LIMIT}, all in JSON]",
    ),
    make_format_option("terminal", "json"),
    config_option,
)


class _ShowByDefault(click.Group):
    """Takes `history DB` for `history show DB`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["show", *args]
        return super().parse_args(ctx, args)


@click.group("history", cls=_ShowByDefault)
def command() -> None:
    """Show causes and tests over time; copy or prune runs.

    DB is the file or server of `triage --history`. `history DB` means `history show DB`.
    """


@command.command()
@_database_argument
@_listing_options
def show(database: str | None, limit: int | None, format_name: str, **given: Any) -> None:
    """List the runs, the causes over time and the flakiest tests."""
    location, run_filter = _select_runs(database, **given)
    overview = load_overview(location, run_filter, _choose_limit(limit, format_name))
    if format_name == "json":
        click.echo(history_listing.format_overview_json(overview))
    else:
        click.echo(history_listing.format_overview(overview))


@command.command("test")
@click.argument("words", metavar="[DB] TEST", nargs=-1, required=True)
@_listing_options
def show_test(words: tuple[str, ...], limit: int | None, format_name: str, **given: Any) -> None:
    """List one test's results over time, on each platform.

    TEST is its id, or a unique ending of it.
    """
    test = words[-1]
    if len(words) > 2 or not test.strip() or is_postgres(test):
        raise click.UsageError("Give the database and then one test. Put the test's id in quotes.")
    database = None
    if len(words) == 2:
        database = words[0]
    location, run_filter = _select_runs(database, **given)
    test_history = load_test_history(location, test, run_filter)
    limit = _choose_limit(limit, format_name)
    if format_name == "json":
        click.echo(history_listing.format_test_history_json(test_history, limit))
    else:
        click.echo(history_listing.format_test_history(test_history, limit))


@command.command()
@click.argument("source")
@click.argument("target")
@click.option(
    "--history-project",
    metavar="NAME",
    default="",
    help="Copy only this project's runs. Runs that name none get it.",
)
@click.option(
    "--branch",
    metavar="NAME",
    default="",
    help="Copy only this branch's runs. Runs that name none get it.",
)
def copy(source: str, target: str, history_project: str, branch: str) -> None:
    """Add the runs of SOURCE to TARGET, unless it has them. Each is a DB."""
    counts = copy_runs(
        _parse_database(source), _parse_database(target), history_project.lower(), branch
    )
    if not counts.added and not counts.present:
        click.echo("There is no run to copy.")
        return
    click.echo(f"Copied {format_count(counts.added, 'run')}; {counts.present:,} already there.")
    if counts.without_project:
        click.echo(f"Without a project, so counting for every project: {counts.without_project:,}.")


@command.command()
@_database_argument
@_project_option
@click.option(
    "--keep",
    type=click.IntRange(1),
    metavar="N",
    help="Keep the newest N runs of each suite on each device and branch.",
)
@click.option(
    "--before",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="Delete only runs that started before this day, in UTC.",
)
@click.option("--dry-run", is_flag=True, help="Count, and delete nothing.")
@config_option
def prune(
    database: str | None, keep: int | None, before: datetime | None, dry_run: bool, **given: Any
) -> None:
    """Delete a project's old runs."""
    if not keep and not before:
        raise click.UsageError("Say what to delete: --keep N, --before YYYY-MM-DD, or both.")
    cutoff = None
    if before:
        cutoff = convert_to_utc(before.isoformat())
    location, run_filter = _select_runs(database, **given)
    counts = prune_runs(location, keep or 0, cutoff, dry_run, run_filter)
    summary = f"{format_count(counts.deleted, 'run')}, leaving {counts.kept:,}."
    if dry_run:
        click.echo(f"Would delete {summary}")
    else:
        click.echo(f"Deleted {summary}")


def _select_runs(
    database: str | None, branch: str = "", device: str = "", **given: Any
) -> tuple[Location, RunFilter]:
    """Return the database, which the settings may name, and the filter for its runs."""
    options = load_options(**given)
    location = options.history
    if database is not None:
        location = _parse_database(database)
    if location is None:
        raise click.UsageError(f"Name the database, or set 'history' in {SETTINGS_FILE}.")
    project = options.history_project.lower()
    return location, RunFilter(project, branch, device, lambda: detect_branch(options).project)


def _parse_database(text: str) -> Location:
    if not text.strip():
        raise click.UsageError("The database's name is empty. Give it a value, or leave it out.")
    return parse_location(text)


def _choose_limit(limit: int | None, format_name: str) -> int | None:
    """Return how many entries each list shows. None is all."""
    if limit is None and format_name == "terminal":
        return _TERMINAL_LIMIT
    return limit or None
