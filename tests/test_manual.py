"""The code and the manual agree."""

import re
import subprocess
import sys

import pytest

from tests.support import REPO

pytestmark = pytest.mark.slow

PAGES = [REPO / "README.md", REPO / "fixtures/README.md", *sorted(REPO.glob("docs/*.md"))]


def test_the_architecture_page_has_the_layers_that_the_linter_checks():
    page = (REPO / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?) \|", page.partition("| To add")[0], re.M)
    checked = (REPO / "pyproject.toml").read_text(encoding="utf-8").partition("layers = [")[2]
    layers = re.findall(r'"(.*)"', checked.partition("]")[0])
    assert [" | ".join(re.findall(r"`(\w+)`", row)) for row in rows] == layers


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
