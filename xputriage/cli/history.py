"""`xputriage history`: list what a history holds, copy it and prune it."""

from datetime import datetime
from functools import partial
from pathlib import Path

import click

from xputriage.cli.options import config_option, format_option, history_project_option
from xputriage.history.listing import RunFilter, load_overview, load_test_history
from xputriage.history.maintenance import copy_runs, prune_runs
from xputriage.history.record import convert_to_utc
from xputriage.options import SETTINGS_FILE, Options, load_options
from xputriage.outputs import history_listing
from xputriage.util.addresses import Location, is_postgres, parse_location
from xputriage.util.text import format_count


class _ShowByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["show", *args]
        return super().parse_args(ctx, args)


@click.group("history", cls=_ShowByDefault)
def command() -> None:
    """Show causes and tests over time; copy or prune runs.

    Runs are recorded by `triage --history DB`. DB is a file, or postgresql://...
    `history DB` is short for `history show DB`.
    """


_database_argument = click.argument("database", metavar="[DB]", required=False)
_branch_option = click.option(
    "--branch", metavar="NAME", default="", help="Such as pull/12. [default: the main branch]"
)
_device_option = click.option(
    "--device", metavar="TEXT", default="", help="Only devices whose name holds this."
)


_limit_option = click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help="Entries in each list; 0 is all. [default: 5, and all in JSON]",
)


def _location(text: str) -> Location:
    if not text.strip():
        raise click.UsageError("The database's name is empty. Give it a value, or leave it out.")
    return parse_location(text)


def _chosen(
    database: str | None,
    config: Path | None,
    project: str | None,
    branch: str = "",
    device: str = "",
) -> tuple[Location, RunFilter]:
    options = load_options(config, history_project=project)
    location = options.history if database is None else _location(database)
    if location is None:
        raise click.UsageError(f"Name the database, or set 'history' in {SETTINGS_FILE}.")
    stated = options.history_project.lower()
    return location, RunFilter(stated, branch, device, partial(_nearby_project, options))


def _nearby_project(options: Options) -> str:
    from xputriage.pipeline import detect_branch

    return detect_branch(options).project


@command.command("show")
@_database_argument
@history_project_option
@_branch_option
@_device_option
@_limit_option
@format_option("terminal", "json")
@config_option
def show(
    database: str | None,
    history_project: str | None,
    branch: str,
    device: str,
    limit: int | None,
    format_name: str,
    config: Path | None,
) -> None:
    """List the runs, the causes over time and the flakiest tests."""
    as_json = format_name == "json"
    if limit is None and not as_json:
        limit = 5
    found = load_overview(
        *_chosen(database, config, history_project, branch, device), limit or None
    )
    click.echo(history_listing.as_json(found) if as_json else history_listing.as_text(found))


@command.command("test")
@click.argument("words", metavar="[DB] TEST", nargs=-1, required=True)
@history_project_option
@_branch_option
@_device_option
@_limit_option
@format_option("terminal", "json")
@config_option
def test_command(
    words: tuple[str, ...],
    history_project: str | None,
    branch: str,
    device: str,
    limit: int | None,
    format_name: str,
    config: Path | None,
) -> None:
    """List one test's results over time, on each platform.

    TEST is its id, or the end of it if no other test has that.
    """
    *given, test = words
    if len(given) > 1 or not test.strip() or is_postgres(test):
        raise click.UsageError("Give the database and then one test. Put the test's id in quotes.")
    location, wanted = _chosen(given[0] if given else None, config, history_project, branch, device)
    past = load_test_history(location, test, wanted)
    if format_name == "json":
        click.echo(history_listing.past_as_json(past, limit or None))
    else:
        click.echo(history_listing.past_as_text(past, 5 if limit is None else limit or None))


@command.command("copy")
@click.argument("source")
@click.argument("target")
@click.option(
    "--history-project",
    metavar="NAME",
    default="",
    help="Only this project's runs. Runs that name none get it.",
)
@click.option(
    "--branch",
    metavar="NAME",
    default="",
    help="Only this branch's runs. Runs that name none get it.",
)
def copy_command(source: str, target: str, history_project: str, branch: str) -> None:
    """Add the runs of SOURCE to TARGET, unless it has them. Each is a file or a server."""
    copied = copy_runs(_location(source), _location(target), history_project.lower(), branch)
    if not (copied.added or copied.present):
        click.echo("There is no run to copy.")
        return
    click.echo(f"Copied {format_count(copied.added, 'run')}; {copied.present:,} already there.")
    if copied.without_project:
        click.echo(f"Without a project, so counting for every project: {copied.without_project:,}.")


@command.command("prune")
@_database_argument
@history_project_option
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
def prune_command(
    database: str | None,
    history_project: str | None,
    keep: int | None,
    before: datetime | None,
    dry_run: bool,
    config: Path | None,
) -> None:
    """Delete a project's old runs."""
    if not keep and not before:
        raise click.UsageError("Say what to delete: --keep N, --before YYYY-MM-DD, or both.")
    cutoff = convert_to_utc(before.isoformat()) if before else None
    location, wanted = _chosen(database, config, history_project)
    pruned = prune_runs(location, keep or 0, cutoff, dry_run, wanted)
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} {format_count(pruned.deleted, 'run')}, leaving {pruned.kept:,}.")
