"""The generated reference of commands and options."""

import runpy

import click
import pytest

from tests.support import REPO
from xputriage.cli import cli

GENERATOR = runpy.run_path(str(REPO / "docs/make_reference.py"))


def walk_commands(context):
    yield context
    for child in GENERATOR["list_subcommands"](context):
        yield from walk_commands(child)


@pytest.fixture(scope="module")
def page():
    return GENERATOR["PAGE"].read_text(encoding="utf-8")


def test_the_committed_page_is_current(page):
    assert page == GENERATOR["build_page"](), "Run: python docs/make_reference.py"


def test_the_page_has_every_command_and_option(page):
    _, *contexts = walk_commands(click.Context(cli, info_name="xputriage"))
    for context in contexts:
        assert f"# {context.command_path.removeprefix('xputriage ')}\n" in page
        for usage, meaning in GENERATOR["list_rows"](context.command):
            assert f"|{usage}|{meaning}|" in page.replace("\\|", "|")
