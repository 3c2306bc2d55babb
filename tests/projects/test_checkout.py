"""With a checkout, a cause names the owners of its tests."""

import re

import pytest

from tests.support import junit, write
from xputriage.github.context import GitHubContext
from xputriage.github.issue_drafts import draft_issue
from xputriage.options import Options
from xputriage.outputs import render
from xputriage.pipeline import run_triage

FILE = "test/nn/test_a.py"


def triage(root, source="", file=FILE):
    write(root / file, f"{source}\ndef test_a(): ...\n")
    classname = file.removesuffix(".py").replace("/", ".")
    report = write(root / "r.xml", junit({"test_a": "KeyError: 1"}, classname))
    return run_triage([report], Options(root=root))


@pytest.mark.parametrize(
    ("header", "owners"),
    [
        ('# Owner(s): ["module: nn", "oncall: pt2"]', ("module: nn", "oncall: pt2")),
        ('# Owner(s): ["module: unknown"]', ("@all",)),
        ("", ("@all",)),
    ],
)
def test_the_files_own_line_comes_before_codeowners(tmp_path, header, owners):
    write(tmp_path / "CODEOWNERS", "test/ @all\n")
    assert triage(tmp_path, header).groups[0].test_owners == owners


@pytest.mark.parametrize(
    ("line", "owners"),
    [
        ("test_*.py @a a@example.com # @b", ("@a", "a@example.com")),
        ("/test/ @org/team", ("@org/team",)),
        ("nn/\t@a", ("@a",)),
        ("**/nn @a", ("@a",)),
        ("test/**/test_?.py @a", ("@a",)),
        ("test/nn/* @a", ("@a",)),
        ("/test/nn", ()),
        ("* @everyone", ()),
        ("**/*.py @everyone", ()),
        ("test/* @a", ("@all",)),
        ("/nn/ @a", ("@all",)),
        ("test_a.py/ @a", ("@all",)),
        ("# * @a", ("@all",)),
        ("[( @a", ("@all",)),
        ("\\", ("@all",)),
    ],
)
def test_the_last_line_that_fits_counts(tmp_path, line, owners):
    write(tmp_path / "CODEOWNERS", "* @overruled\n")
    write(tmp_path / ".github" / "CODEOWNERS", f"\ufefftest/ @all\r\n\r\n{line}\r\n")
    assert triage(tmp_path).groups[0].test_owners == owners


def test_a_repository_inside_has_its_own_owners(tmp_path):
    write(tmp_path / "CODEOWNERS", "* @outer\n")
    write(tmp_path / "inner" / ".git", "gitdir: elsewhere")
    write(tmp_path / "inner" / "CODEOWNERS", "/test/ @inner\n")
    assert triage(tmp_path, file=f"inner/{FILE}").groups[0].test_owners == ("@inner",)


def test_every_output_names_them_and_mentions_nobody(tmp_path):
    write(tmp_path / "CODEOWNERS", "test/ @org/team\n")
    report = triage(tmp_path)
    assert all("@org/team" in render(report, name) for name in ("terminal", "json", "html"))
    issue = draft_issue(report, report.groups[0], GitHubContext())
    for text in (render(report, "markdown"), issue.body):
        assert re.findall(r".@org/team.", text) == ["`@org/team`"]


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("/ci/project/lib/ops.py", "@lib"),
        ("/env/site-packages/lib/ops.py", "@lib"),
        ("/env/site-packages/other/lib/ops.py", "@qa"),
        ("lib/unowned.py", "@qa"),
    ],
)
def test_the_owner_of_the_file_that_raised_comes_first(tmp_path, path, owner):
    write(tmp_path / "CODEOWNERS", "* @all\n/test/ @qa\n/lib/ops.py @lib\n")
    for file in ("lib/ops.py", "lib/unowned.py", FILE):
        write(tmp_path / file, "")
    traceback = f"{FILE}:1: in test_a\n    add()\n{path}:2: in add\n    a[1]\nE   KeyError: 1"
    case = f'<testcase classname="test.nn.test_a" name="test_a"><failure>{traceback}</failure>'
    report = write(tmp_path / "r.xml", f"<testsuite>{case}</testcase></testsuite>")
    assert run_triage([report], Options(root=tmp_path)).groups[0].test_owners == (owner,)


def test_an_owner_of_every_test_file_is_left_out(tmp_path):
    reports = []
    for name, error in {"a": "KeyError: 1", "b": None, "c": None}.items():
        write(tmp_path / f"test_{name}.py", f'# Owner(s): ["module: intel", "module: {name}"]')
        reports.append(write(tmp_path / f"{name}.xml", junit({"test": error}, f"test_{name}")))
    assert run_triage(reports, Options(root=tmp_path)).groups[0].test_owners == ("module: a",)
