"""`xputriage explain`: say what one error means."""

from typing import Any

import click

from xputriage.cli.common import read_pasted_error
from xputriage.cli.options import config_option, make_format_option, make_option, rules_option
from xputriage.options import load_options
from xputriage.outputs.rules import format_explanation, format_explanation_json
from xputriage.rules import load_rules
from xputriage.rules.authoring import explain_error

_FORMATTERS = {"terminal": format_explanation, "json": format_explanation_json}


# Unknown options are kept as text, so that a negative code such as -11 needs no `--`.
@click.command("explain", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="TEXT|-")
@make_option("device", "Name the device on which the error happened.")
@rules_option
@config_option
@make_format_option(*_FORMATTERS)
def command(words: tuple[str, ...], format_name: str, **given: Any) -> None:
    """Explain one pasted error, or a status code.

    \b
    xputriage explain 'RuntimeError: Triton Error [ZE]: 0x78000011'
    xputriage explain 2013265937
    xputriage explain -1073741819
    xputriage explain - < traceback.txt
    """
    for word in words:
        if _looks_like_option(word):
            raise click.NoSuchOption(word)
    options = load_options(**given)
    rules = load_rules(options.rules)
    explanation = explain_error(rules, read_pasted_error(" ".join(words)), options.device)
    click.echo(_FORMATTERS[format_name](explanation))


def _looks_like_option(word: str) -> bool:
    return word.startswith("--") and word[2:3].isalpha() and " " not in word
