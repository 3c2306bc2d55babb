"""`xputriage rules list|show|check|draft`."""

from dataclasses import replace
from pathlib import Path

import click

from xputriage.cli.explain import pasted
from xputriage.cli.options import PATH, config_option, format_option, rules_option
from xputriage.errors import ExitStatus
from xputriage.model.causes import CATEGORIES
from xputriage.options import load_options
from xputriage.outputs.rules import (
    format_rule,
    format_rule_list,
    format_rule_reference,
    format_rules_json,
)
from xputriage.rules import RuleSet, load_rules
from xputriage.rules.authoring import (
    check_rules,
    draft_from_report,
    draft_from_text,
    find_rule,
    select_rules,
)
from xputriage.util.text import format_count, make_printable

_LISTS = {
    "terminal": format_rule_list,
    "json": format_rules_json,
    "markdown": format_rule_reference,
}


def _load(config: Path | None, rules: tuple[Path, ...]) -> RuleSet:
    return load_rules(load_options(config, rules=rules).rules, thorough=True)


@click.group("rules")
def command() -> None:
    """List, show, check and draft rules."""


@command.command("list")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--category", type=click.Choice(CATEGORIES), metavar="NAME", help="Only these.")
@rules_option
@config_option
@format_option(*_LISTS)
def list_rules(
    words: tuple[str, ...],
    category: str | None,
    rules: tuple[Path, ...],
    config: Path | None,
    format_name: str,
) -> None:
    """List the rules, or those that mention every WORD."""
    click.echo(_LISTS[format_name](select_rules(_load(config, rules), words, category)))


@command.command()
@click.argument("rule_id", metavar="ID")
@rules_option
@config_option
def show(rule_id: str, rules: tuple[Path, ...], config: Path | None) -> None:
    """Show one rule in full. ID may be a group's id."""
    click.echo(format_rule(find_rule(_load(config, rules), rule_id)))


@command.command()
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@rules_option
@config_option
def check(paths: tuple[Path, ...], rules: tuple[Path, ...], config: Path | None) -> None:
    """Prove the built-in rules, and yours in PATH, against their examples.

    Each example must win against all other rules, and no counterexample may match.
    """
    loaded = _load(config, paths + rules)
    problems = check_rules(loaded)
    for problem in problems:
        click.echo(make_printable(problem))
    samples = (
        format_count(len(loaded), "rule"),
        format_count(sum(len(rule.examples) for rule in loaded), "example"),
        format_count(sum(len(rule.counterexamples) for rule in loaded), "counterexample"),
    )
    click.echo(f"{', '.join(samples)}: {format_count(len(problems), 'problem')}.")
    click.get_current_context().exit(ExitStatus.USAGE if problems else ExitStatus.OK)


@command.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--group", metavar="ID", help="The run's group. [default: the largest unknown one]")
@click.option("--text", metavar="TEXT|-", help="A pasted error to draft from, instead of a run.")
@rules_option
@config_option
def draft(
    paths: tuple[str, ...],
    group: str | None,
    text: str | None,
    rules: tuple[Path, ...],
    config: Path | None,
) -> None:
    """Print a first draft of a rule for failures that no rule knows.

    \b
    xputriage rules draft reports/ > my-rules.yaml
    xputriage rules draft --text 'RuntimeError: tile 3 is offline'
    """
    if bool(paths) == (text is not None) or (group and not paths):
        raise click.UsageError("Give a run as PATH, or one error with --text.")
    options = load_options(config, rules=rules)
    loaded = load_rules(options.rules)
    if text is not None:
        click.echo(draft_from_text(loaded, pasted(text)), nl=False)
        return
    from xputriage.cli.common import build_report

    report = build_report(paths, replace(options, history=None))
    click.echo(draft_from_report(loaded, report, group), nl=False)
