"""`xputriage explain`."""

import sys
from pathlib import Path

import click

from xputriage.cli.options import config_option, format_option, rules_option
from xputriage.options import load_options
from xputriage.outputs.rules import format_explanation, format_explanation_json
from xputriage.rules import load_rules
from xputriage.rules.authoring import explain_error
from xputriage.util.files import decode
from xputriage.util.secrets import mask_text


def pasted(text: str) -> str:
    if text == "-":
        text = decode(sys.stdin.buffer.read())
    return mask_text(text)


# Unknown options are kept as text, so that a negative code such as -11 needs no `--`.
@click.command("explain", context_settings={"ignore_unknown_options": True})
@click.argument("text", nargs=-1, required=True, metavar="TEXT|-")
@click.option("--device", metavar="NAME", help="Device on which the error happened.")
@rules_option
@config_option
@format_option("terminal", "json")
def command(
    text: tuple[str, ...],
    device: str | None,
    rules: tuple[Path, ...],
    config: Path | None,
    format_name: str,
) -> None:
    """Explain one pasted error, or a status code.

    \b
    xputriage explain 'RuntimeError: Triton Error [ZE]: 0x78000011'
    xputriage explain 2013265937
    xputriage explain -1073741819
    xputriage explain - < traceback.txt
    """
    for word in text:
        if word.startswith("--") and word[2:3].isalpha() and " " not in word:
            raise click.NoSuchOption(word)
    options = load_options(config, rules=rules, device=device)
    explanation = explain_error(load_rules(options.rules), pasted(" ".join(text)), options.device)
    click.echo(
        (format_explanation_json if format_name == "json" else format_explanation)(explanation)
    )
