"""`xputriage history`: list what a history holds, and prune it."""

from datetime import datetime
from pathlib import Path

import click

from xputriage.cli.options import PATH, config_option, format_option
from xputriage.history.identity import in_utc
from xputriage.history.overview import overview
from xputriage.history.prune import prune
from xputriage.outputs import history_listing
from xputriage.settings import SETTINGS_FILE, load_options
from xputriage.support.text import counted


class _ShowByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, *ctx.help_option_names):
            args = ["show", *args]
        return super().parse_args(ctx, args)


@click.group("history", cls=_ShowByDefault)
def command() -> None:
    """List causes over time and the flakiest tests, or prune old runs.

    Runs are recorded by `triage --history DB`. `history DB` is short for `history show DB`.
    """


_database_argument = click.argument("database", metavar="[DB]", type=PATH, required=False)


def _database(given: Path | None, config: Path | None) -> Path:
    database = given or load_options(config).history
    if database is None:
        raise click.UsageError(f"Name the database, or set 'history' in {SETTINGS_FILE}.")
    return database


@command.command("show")
@_database_argument
@click.option("--device", metavar="TEXT", default="", help="Only devices whose name holds this.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help="Entries in each list; 0 is all. [default: 5, and all in JSON]",
)
@format_option("terminal", "json")
@config_option
def show(
    database: Path | None, device: str, limit: int | None, format_name: str, config: Path | None
) -> None:
    """List the runs, the causes over time and the flakiest tests."""
    as_json = format_name == "json"
    if limit is None and not as_json:
        limit = 5
    found = overview(_database(database, config), device, limit or None)
    click.echo(history_listing.as_json(found) if as_json else history_listing.as_text(found))


@command.command("prune")
@_database_argument
@click.option(
    "--keep",
    type=click.IntRange(1),
    metavar="N",
    help="Keep the newest N runs of each suite on each device.",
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
    database: Path | None,
    keep: int | None,
    before: datetime | None,
    dry_run: bool,
    config: Path | None,
) -> None:
    """Delete old runs and shrink the file."""
    if not keep and not before:
        raise click.UsageError("Say what to delete: --keep N, --before YYYY-MM-DD, or both.")
    cutoff = in_utc(before.isoformat()) if before else None
    pruned = prune(_database(database, config), keep or 0, cutoff, dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    click.echo(f"{verb} {counted(pruned.deleted, 'run')}, leaving {pruned.kept:,}.")
