"""`xputriage github`: comment on a pull request, fetch a run's files, and file issues."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import (
    exit_with,
    exit_with_verdict,
    print_utf8,
    print_warnings,
    require_input,
    show_progress,
    triage_paths,
)
from xputriage.cli.options import (
    PATH,
    files_option,
    group_option,
    history_options,
    paths_argument,
    pruning_options,
    step_options,
    verdict_options,
)
from xputriage.cli.triage import limit_report
from xputriage.errors import ExitStatus, XputriageError
from xputriage.github.actions import escape_stderr, publish_step
from xputriage.github.comment import CommentResult, build_comment_body, post_comment
from xputriage.github.context import GitHubContext, is_in_actions, load_context
from xputriage.github.disabled_tests import (
    draft_disabling_issue,
    file_disabling_issues,
    find_tests_to_disable,
)
from xputriage.github.fetch import fetch_link
from xputriage.github.folder import write_folder
from xputriage.github.issue_drafts import Draft, draft_issue, select_new_causes
from xputriage.github.issues import file_issues, list_related_issues
from xputriage.github.known_issues import strike_issues
from xputriage.model.causes import Group
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.options import Options, load_options
from xputriage.outputs import save, view
from xputriage.pipeline import load_prune_evidence
from xputriage.util.text import escape_workflow_commands, format_count

_repository_option = click.option(
    "--repo", metavar="OWNER/NAME", help="Use this repository. [default: the workflow's]"
)


@click.group("github")
def command() -> None:
    """Comment on pull requests, fetch runs and file issues.

    The token comes from GH_TOKEN or GITHUB_TOKEN, and the server from GITHUB_API_URL.
    """


@command.command()
@paths_argument
@_repository_option
@click.option(
    "--pr",
    type=click.IntRange(1),
    metavar="N",
    help="Comment on this pull request. [default: the workflow's]",
)
@click.option("--key", default="", metavar="NAME", help="Keep a separate comment for this job.")
@click.option("--dry-run", is_flag=True, help="Print the comment and post nothing.")
@click.option("--summary-only", is_flag=True, help="In GitHub Actions, write all but the comment.")
@files_option
@group_option
@verdict_options
@step_options
@history_options
@escape_stderr()
def comment(
    paths: tuple[str, ...],
    repo: str | None,
    pr: int | None,
    key: str,
    dry_run: bool,
    summary_only: bool,
    outputs: tuple[Path, ...],
    groups: tuple[str, ...],
    **given: Any,
) -> None:
    """Triage a run, and keep one pull request comment up to date.

    In GitHub Actions it also writes the step summary, annotations and step outputs.
    """
    options = load_options(**given)
    context = load_context(repo, pr)
    if pr and not options.branch:
        options = replace(options, branch=f"pull/{pr}")
    can_comment = pr and context.repository and not summary_only
    if not (dry_run or is_in_actions() or can_comment):
        raise XputriageError(
            "This is not GitHub Actions. Give --repo OWNER/NAME and --pr N to post a comment, "
            "or --dry-run to print it."
        )

    try:
        report = triage_paths(paths, options, outputs)
    except XputriageError as error:
        # Otherwise the comment of an earlier push would go on saying "Pass".
        if is_in_actions() and not dry_run:
            error_report = Report(problems=(Problem("xputriage", str(error)),))
            _publish_report(error_report, options, context, key, summary_only)
        raise
    report = limit_report(report, groups)
    for path in outputs:
        save(report, path)

    if dry_run:
        print_utf8(build_comment_body(report, context, key).rstrip("\n"))
        exit_with_verdict(report, options)
    posting_error = _publish_report(report, options, context, key, summary_only)
    if posting_error:
        # The status of a failing gate must not give way to that of this error.
        if not options.gate or report.verdict == "pass":
            raise XputriageError(posting_error)
        click.echo(f"Error: {posting_error}", err=True)
    exit_with_verdict(report, options)


def _publish_report(
    report: Report, options: Options, context: GitHubContext, key: str, summary_only: bool
) -> str:
    """Post the comment, and write to the step. Return why posting failed, or ""."""
    if summary_only:
        posted = CommentResult("No comment was asked for.")
    else:
        posted = post_comment(report, context, key)
    print_utf8(f"{report.verdict.capitalize()}: {view.format_headline(report)}")
    if is_in_actions():
        for line in publish_step(report, context, key, posted, options.root or Path()):
            print_utf8(line)
    else:
        print_warnings(report.problems)
    if not posted.failed:
        print_utf8(posted.message)
        return ""
    if posted.read_only and is_in_actions():
        # As for a fork's pull request. The step summary stands in for the comment.
        return ""
    return posted.message


@command.command()
@click.argument("run", required=False)
@_repository_option
@click.option("--dir", "folder", type=PATH, metavar="DIR", help="Save here. [default: run-ID]")
@click.option(
    "--name",
    "patterns",
    metavar="GLOB",
    multiple=True,
    help="Fetch only matching artifacts, and no logs.",
)
@escape_stderr()
def fetch(
    run: str | None, repo: str | None, folder: Path | None, patterns: tuple[str, ...]
) -> None:
    """Download the jobs' logs and the artifacts of a run, and print their folder.

    RUN is a run's id, or the URL of a run, a job or a pull request. In GitHub Actions it defaults
    to the triggering run, or else this one. Exits 3 if anything is missing.
    """
    with show_progress("Downloading") as progress:
        fetched = fetch_link(run, progress, load_context(repo), patterns)
    folder = folder or Path(fetched.link.folder)
    write_folder(fetched.files, folder)
    print_warnings(fetched.missing)
    logs, artifacts = (format_count(fetched.counts[kind], kind) for kind in ("log", "artifact"))
    click.echo(f"Fetched {logs} and {artifacts}.", err=True)
    click.echo(folder)
    if fetched.missing:
        exit_with(ExitStatus.INCOMPLETE)


@command.command()
@paths_argument
@_repository_option
@click.option("--create", is_flag=True, help="File the issues.")
@click.option("--dry-run", is_flag=True, help="Only print, even with --create or --strike.")
@group_option
@click.option("--label", "labels", metavar="NAME", multiple=True, help="Label the filed issues.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=10,
    metavar="N",
    help="Print or file at most N issues. [default: 10]",
)
@click.option(
    "--disable",
    is_flag=True,
    help="Write PyTorch's DISABLED issue for each upstream test. Filing one mutes its test.",
)
@click.option(
    "--strike",
    is_flag=True,
    help="Write no issue; strike out the fixed tests in the --known-issues.",
)
@pruning_options
@verdict_options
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
    """Draft one issue for each new cause, or file those that have none."""
    if strike and (create or disable or groups or labels):
        raise click.UsageError(
            "--strike files nothing. Leave out --create, --disable, --group and --label."
        )
    if (passes or given["history"]) and not strike:
        raise click.UsageError("--passes and --history need --strike.")
    options = load_options(**given)
    if strike:
        _strike_fixed_tests(paths, options, passes, dry_run)
        return

    context = load_context(repo)
    create = create and not dry_run
    if create and disable and not repo:
        raise click.UsageError("Filing mutes the tests, so name the repository: --repo OWNER/NAME.")
    if create:
        context.require_repository()
    report = triage_paths(paths, options)
    print_warnings(report.problems)
    causes = select_new_causes(report, groups)
    if not causes and report.verdict == "fail":
        click.echo("The new failures show no error of their own, so no issue is written.", err=True)
    elif not causes:
        click.echo("No new cause, so there is no issue to write.", err=True)
    elif disable:
        _write_disabling_issues(report, causes, context, labels, limit, create)
    elif create:
        for line in file_issues(report, causes, context, labels, limit):
            print_utf8(line)
    else:
        _print_issue_drafts(report, causes, context, limit, dry_run, has_repository=bool(repo))
    exit_with_verdict(report, options)


def _print_issue_drafts(
    report: Report,
    causes: list[Group],
    context: GitHubContext,
    limit: int,
    dry_run: bool,
    has_repository: bool,
) -> None:
    chosen = causes[:limit]
    related_issues: list[list[str]] = [[] for _ in chosen]
    if has_repository and not dry_run:
        try:
            related_issues = list_related_issues(chosen, context)
        except XputriageError as error:
            message = f"Related issues were not looked up. {error}"
            print_warnings([Problem(context.repository, message)])
    _print_drafts(
        draft_issue(report, cause, context, related)
        for cause, related in zip(chosen, related_issues, strict=True)
    )
    summary = f"Drafted {len(chosen):,} of {format_count(len(causes), 'new cause')}."
    if dry_run:
        click.echo(f"{summary} Use --create without --dry-run to file them.", err=True)
    else:
        click.echo(f"{summary} Add --create to file them.", err=True)


def _write_disabling_issues(
    report: Report,
    causes: list[Group],
    context: GitHubContext,
    labels: Sequence[str],
    limit: int,
    create: bool,
) -> None:
    tests, warnings = find_tests_to_disable(report, causes)
    print_warnings(warnings)
    if not tests:
        click.echo("No upstream test to disable.", err=True)
    elif create:
        for line in file_disabling_issues(report, tests, context, labels, limit):
            print_utf8(line)
    else:
        chosen = tests[:limit]
        _print_drafts(draft_disabling_issue(report, test, context) for test in chosen)
        click.echo(
            f"Drafted {len(chosen):,} of {format_count(len(tests), 'upstream test')}. "
            "Filing one, with --create --repo pytorch/pytorch, mutes its test on every XPU job.",
            err=True,
        )


def _print_drafts(drafts: Iterable[Draft]) -> None:
    pages = [f"# {draft.title}\n\n{draft.body}" for draft in drafts]
    print_utf8("\n---\n\n".join(pages).rstrip("\n"))


def _strike_fixed_tests(
    paths: tuple[str, ...], options: Options, passes: int | None, dry_run: bool
) -> None:
    if not options.known_issues:
        raise click.UsageError("--strike needs --known-issues OWNER/NAME:LABEL.")
    reading_options = replace(options, history=None)
    if not options.gate:
        # Only a gate has a use for the lists.
        reading_options = replace(reading_options, known=(), known_issues=())
    report = triage_paths(paths, reading_options)
    require_input(report)
    print_warnings(report.problems)
    evidence = load_prune_evidence(report, options, passes)
    for line in strike_issues(options.known_issues, evidence, dry_run):
        print_utf8(escape_workflow_commands(line))
    exit_with_verdict(report, options)
