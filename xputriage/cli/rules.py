"""`xputriage rules`: list, show, check and draft rules."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import exit_with, read_pasted_error, triage_paths
from xputriage.cli.options import PATH, config_option, make_format_option, rules_option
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

_LIST_FORMATTERS = {
    "terminal": format_rule_list,
    "json": format_rules_json,
    "markdown": format_rule_reference,
}


@click.group("rules")
def command() -> None:
    """List, show, check and draft rules."""


@command.command("list")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option(
    "--category", type=click.Choice(CATEGORIES), metavar="NAME", help="List only this category."
)
@rules_option
@config_option
@make_format_option(*_LIST_FORMATTERS)
def list_rules(
    words: tuple[str, ...], category: str | None, format_name: str, **given: Any
) -> None:
    """List the rules, or those that mention every WORD."""
    selected = select_rules(_load_rule_set(**given), words, category)
    click.echo(_LIST_FORMATTERS[format_name](selected))


@command.command()
@click.argument("rule_id", metavar="ID")
@rules_option
@config_option
def show(rule_id: str, **given: Any) -> None:
    """Show one rule in full. ID may be a cause's id."""
    click.echo(format_rule(find_rule(_load_rule_set(**given), rule_id)))


@command.command()
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@rules_option
@config_option
def check(paths: tuple[Path, ...], rules: tuple[Path, ...], config: Path | None) -> None:
    """Check the built-in rules, and yours in PATH, against their examples.

    Each example must win against all other rules, and no counterexample may match.
    """
    rule_set = _load_rule_set(config, paths + rules)
    problems = check_rules(rule_set)
    for problem in problems:
        click.echo(make_printable(problem))
    counts = (
        format_count(len(rule_set), "rule"),
        format_count(sum(len(rule.examples) for rule in rule_set), "example"),
        format_count(sum(len(rule.counterexamples) for rule in rule_set), "counterexample"),
    )
    click.echo(f"{', '.join(counts)}: {format_count(len(problems), 'problem')}.")
    if problems:
        exit_with(ExitStatus.USAGE)


@command.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--group",
    metavar="ID",
    help="Choose the cause by id, rule or category. [default: the largest unknown one]",
)
@click.option("--text", metavar="TEXT|-", help="Draft from this error instead of a run.")
@rules_option
@config_option
def draft(paths: tuple[str, ...], group: str | None, text: str | None, **given: Any) -> None:
    """Draft a rule for failures that no rule matches.

    \b
    xputriage rules draft reports/ > my-rules.yaml
    xputriage rules draft --text 'RuntimeError: tile 3 is offline'
    """
    has_one_source = bool(paths) != (text is not None)
    if not has_one_source or (group and not paths):
        raise click.UsageError("Give a run as PATH, or one error with --text.")
    options = load_options(**given)
    rule_set = load_rules(options.rules)
    if text is not None:
        click.echo(draft_from_text(rule_set, read_pasted_error(text)), nl=False)
    else:
        report = triage_paths(paths, replace(options, history=None))
        click.echo(draft_from_report(rule_set, report, group), nl=False)


def _load_rule_set(config: Path | None, rules: tuple[Path, ...]) -> RuleSet:
    return load_rules(load_options(config, rules=rules).rules)
