"""`xputriage github`: comment on a pull request, fetch a run's artifacts, file issues.

The client loads requests, so each command imports its steps only when it runs.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from xputriage import outputs as formats
from xputriage.cli import options as shared
from xputriage.cli.common import build_report, finish, progress_bar, require_input, warn
from xputriage.errors import ExitStatus, XputriageError
from xputriage.github.actions import escape_stderr
from xputriage.github.context import GitHubContext, is_in_actions, load_context
from xputriage.model.causes import Group
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.options import Options, load_options
from xputriage.outputs import view
from xputriage.util.text import escape_workflow_commands, format_count

_paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
_repository = click.option(
    "--repo", metavar="OWNER/NAME", help="Repository. [default: the workflow's]"
)


def _say(text: str) -> None:
    """Print UTF-8, which a runner and a pipe expect whatever the locale."""
    click.echo(text.encode(errors="backslashreplace"))


@click.group("github")
def command() -> None:
    """Comment on pull requests, fetch runs and file issues.

    The token comes from GH_TOKEN or GITHUB_TOKEN, and the server from GITHUB_API_URL.
    """


@command.command()
@_paths
@_repository
@click.option(
    "--pr", type=click.IntRange(1), metavar="N", help="Pull request. [default: the workflow's]"
)
@click.option("--key", default="", metavar="NAME", help="Keep a separate comment for this job.")
@click.option("--dry-run", is_flag=True, help="Print the comment and post nothing.")
@click.option(
    "--summary-only",
    is_flag=True,
    help="In Actions, write the summary, annotations and outputs, but no comment.",
)
@shared.files_option
@shared.input_options
@shared.gate_options
@shared.step_outcome_option
@shared.history_options
@escape_stderr()
def comment(
    paths: tuple[str, ...],
    repo: str | None,
    pr: int | None,
    key: str,
    dry_run: bool,
    summary_only: bool,
    outputs: tuple[Path, ...],
    **given: Any,
) -> None:
    """Triage a run, and keep one pull request comment up to date.

    In GitHub Actions it also writes the step summary, annotations and step outputs.
    """
    from xputriage.github.comment import build_comment_body

    options = load_options(**given)
    context = load_context(repo, pr)
    if pr and not options.branch:
        options = replace(options, branch=f"pull/{pr}")
    if not (dry_run or is_in_actions()) and (summary_only or not (pr and context.repository)):
        raise XputriageError(
            "This is not GitHub Actions. Give --repo OWNER/NAME and --pr N to post a comment, "
            "or --dry-run to print it."
        )
    deliver = partial(_deliver, options=options, context=context, key=key, post=not summary_only)
    try:
        report = build_report(paths, options, outputs)
    except XputriageError as error:
        # Otherwise the comment of an earlier push would go on saying "Pass".
        if is_in_actions() and not dry_run:
            deliver(Report(problems=(Problem("xputriage", str(error)),)))
        raise
    for path in outputs:
        formats.save(report, path)
    if dry_run:
        _say(build_comment_body(report, context, key).rstrip("\n"))
    elif trouble := deliver(report):
        if not options.gate or report.verdict == "pass":
            raise XputriageError(trouble)
        click.echo(f"Error: {trouble}", err=True)
    finish(report, options)


def _deliver(report: Report, options: Options, context: GitHubContext, key: str, post: bool) -> str:
    """Comment, and write to the step. Return what went wrong, if the step is no substitute."""
    from xputriage.github import actions
    from xputriage.github.comment import Posted, post_comment

    posted = post_comment(report, context, key) if post else Posted("No comment was asked for.")
    _say(f"{report.verdict.capitalize()}: {view.headline(report)}")
    if is_in_actions():
        for line in actions.publish(report, context, key, posted, options.root or Path()):
            _say(line)
    else:
        warn(report.problems)
    if not posted.failed:
        _say(posted.message)
        return ""
    return "" if posted.read_only and is_in_actions() else posted.message


@command.command()
@click.argument("run", required=False)
@_repository
@click.option(
    "--dir", "folder", type=shared.PATH, metavar="DIR", help="Where to save. [default: run-ID]"
)
@click.option(
    "--name",
    "patterns",
    metavar="GLOB",
    multiple=True,
    help="Fetch only the artifacts with such a name.",
)
@escape_stderr()
def fetch(
    run: str | None, repo: str | None, folder: Path | None, patterns: tuple[str, ...]
) -> None:
    """Download a workflow run's artifacts, and print their folder.

    RUN is an id or a URL. In GitHub Actions it defaults to the run that triggered this one, or
    else to this one. Exits 3 if anything is missing.
    """
    from xputriage.github.artifacts import fetch_run

    with progress_bar("Downloading") as progress:
        fetched = fetch_run(run, load_context(repo), folder, patterns, progress)
    warn(fetched.missing)
    told = f"Fetched {format_count(len(fetched.files), 'artifact')} at attempt {fetched.attempt}"
    older = f" ({fetched.older:,} uploaded by an earlier attempt)" if fetched.older else ""
    click.echo(f"{told}{older}.", err=True)
    click.echo(fetched.folder)
    click.get_current_context().exit(ExitStatus.INCOMPLETE if fetched.missing else ExitStatus.OK)


@command.command()
@_paths
@_repository
@click.option("--create", is_flag=True, help="File the issues instead of printing them.")
@click.option("--dry-run", is_flag=True, help="Only print, even with --create or --strike.")
@shared.group_option
@click.option("--label", "labels", metavar="NAME", multiple=True, help="A label for filed issues.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=10,
    metavar="N",
    help="The most issues to print or file. [default: 10]",
)
@click.option(
    "--disable",
    is_flag=True,
    help="Write PyTorch's DISABLED issue for each upstream test. Filing one mutes its test.",
)
@click.option(
    "--strike",
    is_flag=True,
    help="Write no issue; strike out the fixed lines of the --known-issues.",
)
@shared.evidence_options
@shared.input_options
@shared.gate_options
@escape_stderr()
def issue(
    paths: tuple[str, ...],
    repo: str | None,
    create: bool,
    dry_run: bool,
    groups: tuple[str, ...],
    labels: tuple[str, ...],
    limit: int,
    disable: bool,
    strike: bool,
    passes: int | None,
    **given: Any,
) -> None:
    """Draft one issue for each new cause, or file those that have none.

    With --strike, strike out the lines of known issues whose tests keep passing.
    """
    from xputriage.github.issue_drafts import draft_issue, select_new_causes
    from xputriage.github.issues import file_issues, list_related_issues

    if strike and (create or disable or groups or labels):
        raise click.UsageError(
            "--strike files nothing. Leave out --create, --disable, --group and --label."
        )
    if (passes or given["history"]) and not strike:
        raise click.UsageError("--passes and --history need --strike.")
    options = load_options(**given)
    if strike:
        _strike(paths, options, passes, dry_run)
        return
    context = load_context(repo)
    create = create and not dry_run
    if create and disable and not repo:
        raise click.UsageError("Filing mutes the tests, so name the repository: --repo OWNER/NAME.")
    if create:
        context.require_repository()
    report = build_report(paths, options)
    warn(report.problems)
    causes = select_new_causes(report, groups)
    if not causes:
        click.echo("No new cause, so there is no issue to write.", err=True)
    elif disable:
        _disable(report, causes, context, labels if create else None, limit)
    elif create:
        for line in file_issues(report, causes, context, labels, limit):
            _say(line)
    else:
        chosen = causes[:limit]
        notes: list[list[str]] = [[]] * len(chosen)
        try:
            notes = list_related_issues(chosen, context) if repo and not dry_run else notes
        except XputriageError as error:
            warn([Problem(context.repository, f"Related issues were not looked up. {error}")])
        drafts = [
            draft_issue(report, g, context, own) for g, own in zip(chosen, notes, strict=True)
        ]
        _say("\n---\n\n".join(f"# {each.title}\n\n{each.body}" for each in drafts).rstrip("\n"))
        told = f"Drafted {len(drafts):,} of {format_count(len(causes), 'new cause')}"
        how = "Use --create without --dry-run" if dry_run else "Add --create"
        click.echo(f"{told}. {how} to file them.", err=True)
    finish(report, options)


def _disable(
    report: Report,
    causes: list[Group],
    context: GitHubContext,
    labels: tuple[str, ...] | None,
    limit: int,
) -> None:
    """Print the drafts, or with `labels` file them."""
    from xputriage.github.disabled_tests import (
        draft_disabling_issue,
        file_disabling_issues,
        find_tests_to_disable,
    )

    tests, left_out = find_tests_to_disable(report, causes)
    warn(left_out)
    if not tests:
        click.echo("No upstream test to disable.", err=True)
    elif labels is not None:
        for line in file_disabling_issues(report, tests, context, labels, limit):
            _say(line)
    else:
        drafts = [draft_disabling_issue(report, test, context) for test in tests[:limit]]
        _say("\n---\n\n".join(f"# {each.title}\n\n{each.body}" for each in drafts).rstrip("\n"))
        click.echo(
            f"Drafted {len(drafts):,} of {format_count(len(tests), 'upstream test')}. Filing one, with "
            "--create --repo pytorch/pytorch, mutes its test on every XPU job.",
            err=True,
        )


def _strike(paths: tuple[str, ...], options: Options, passes: int | None, dry_run: bool) -> None:
    from xputriage.github.known_issues import strike_issues
    from xputriage.pipeline import load_prune_evidence

    if not options.known_issues:
        raise click.UsageError("--strike needs --known-issues OWNER/NAME:LABEL.")
    reading = replace(options, history=None)
    # Only a gate has a use for the lists.
    report = build_report(
        paths, reading if options.gate else replace(reading, known=(), known_issues=())
    )
    require_input(report)
    warn(report.problems)
    evidence = load_prune_evidence(report, options, passes)
    for line in strike_issues(options.known_issues, evidence, dry_run):
        _say(escape_workflow_commands(line))
    finish(report, options)
