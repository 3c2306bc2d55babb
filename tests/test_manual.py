"""The code and the manual agree."""

import ast
import re
import subprocess
import sys

import pytest

from tests.support import REPO

PACKAGE = REPO / "xputriage"
PAGES = [REPO / "README.md", REPO / "fixtures/README.md", *sorted(REPO.glob("docs/*.md"))]


def layers():
    page = (REPO / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \|", page.partition("| To add")[0], re.M)
    return {part: rank for rank, row in enumerate(rows) for part in re.findall(r"`(\w+)`", row)}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def modules():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not part.startswith("__"):
            yield part, path


def test_imports_point_one_way():
    ranks = layers()
    assert ranks.keys() == {part for part, _ in modules()}
    for part, path in modules():
        used = {name.split(".")[1] for name in imports(path) if name.startswith("xputriage.")}
        assert not {other for other in used - {part} if ranks[other] >= ranks[part]}, path


def test_only_github_uses_the_network_and_only_the_cli_uses_click():
    owners = {"requests": "github", "click": "cli", "sqlite3": "history"}
    for part, path in modules():
        libraries = {name.partition(".")[0] for name in imports(path)} & owners.keys()
        assert {owners[library] for library in libraries} <= {part}, path


def test_probes_need_no_xputriage():
    for path in (PACKAGE / "recheck/probes").glob("*.py"):
        assert not [name for name in imports(path) if name.startswith("xputriage")], path


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`|\n    [^\n]*", "", page.read_text(encoding="utf-8"))
    found = {}
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor and target not in found:
            found[target] = anchors(target)
        assert not anchor or anchor in found[target], f"{file}#{anchor}"


def test_the_python_example_runs():
    page = (REPO / "docs/api.md").read_text(encoding="utf-8")
    code = re.search(r"(?s)```python\n(.*?)```", page)[1]
    command = [sys.executable, "-X", "utf8", "-c", code]
    done = subprocess.run(command, cwd=REPO, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.startswith("fail 139\n92 ")
