"""The code and the manual agree."""

import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest

from tests.support import FIXTURES, REPO
from xputriage.cli import cli

pytestmark = pytest.mark.slow

PAGES = [*sorted(REPO.glob("*.md")), FIXTURES / "README.md", *sorted(REPO.glob("docs/**/*.md"))]
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPO)))


def read_blocks(page):
    """Return the language and the text of each fenced block."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"))


def read_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_architecture_page_has_the_tiers_that_the_linter_checks():
    page = (REPO / "docs/architecture.md").read_text(encoding="utf-8")
    table = page.partition("| Tier |")[2].partition("\n\n")[0]
    documented = [set(re.findall(r"`(\w+)", row)) for row in table.splitlines()[2:]]
    settings = (REPO / "pyproject.toml").read_text(encoding="utf-8")
    layers = re.findall(r'"(.*)"', settings.partition("layers = [")[2].partition("]")[0])
    assert documented == [set(re.findall(r"\w+", layer)) for layer in layers]


def test_the_files_on_the_architecture_page_exist():
    page = (REPO / "docs/architecture.md").read_text(encoding="utf-8")
    for name in re.findall(r"`([\w/]+(?:\.py|\.yaml|/))`", page):
        assert (REPO / "xputriage" / name).exists() or (REPO / name).exists(), name


@for_each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`|\n    [^\n]*", "", page.read_text(encoding="utf-8"))
    anchors = {}
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor and target not in anchors:
            anchors[target] = read_anchors(target)
        assert not anchor or anchor in anchors[target], f"{file}#{anchor}"


def check_output(shown, printed):
    """A line of `...` stands for any lines."""
    pattern = ""
    for line in shown.splitlines():
        if line == "...":
            pattern += r"(?:.*\n)*"
        else:
            pattern += re.escape(line) + r" *\n"
    assert re.fullmatch(pattern, printed), f"The page shows:\n{shown}\nIt prints:\n{printed}"


@pytest.mark.skipif(sys.platform == "win32", reason="the pages show a POSIX shell's commands")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "console" in dict(read_blocks(page))],
    ids=lambda page: page.name,
)
def test_console_blocks_print_what_they_show(page, tmp_path):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    for language, text in read_blocks(page):
        named_file = re.match(r"# ([\w.-]+\.yaml)\n", text)
        if named_file:
            (tmp_path / named_file[1]).write_text(text, encoding="utf-8")
        if language != "console":
            continue
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
            done = subprocess.run(
                [sys.executable, "-X", "utf8", "-m", *shlex.split(command)],
                cwd=tmp_path,
                capture_output=True,
                encoding="utf-8",
            )
            status = {"Gate: fail": 1, "Gate: incomplete": 3}.get(shown.splitlines()[-1], 0)
            assert done.returncode == status, f"{command}\n{done.stderr}"
            check_output(shown, done.stdout)


def list_shell_commands():
    for page in PAGES:
        for language, text in read_blocks(page):
            if language == "sh":
                lines = text.replace("\\\n", " ")
                yield from re.findall(r"(?m)^(?:git bisect run )?xputriage (.*)", lines)


@pytest.mark.parametrize("line", list(list_shell_commands()))
def test_commands_in_shell_blocks_are_well_formed(line):
    words = shlex.split(line, comments=True)
    command = cli
    while isinstance(command, click.Group):
        subcommand = command.get_command(click.Context(command), words[0])
        assert subcommand, words[0]
        command, words = subcommand, words[1:]
    # The parser checks flags and their values, but not that the files exist.
    values, extra, _ = command.make_parser(click.Context(command)).parse_args(words)
    assert not extra
    for parameter in command.params:
        assert not parameter.required or isinstance(values.get(parameter.name), str | list | tuple)


def test_the_python_example_runs():
    code = dict(read_blocks(REPO / "docs/reference/api.md"))["python"]
    command = [sys.executable, "-X", "utf8", "-c", code]
    done = subprocess.run(command, cwd=REPO, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.startswith("fail 139\n92 ")
