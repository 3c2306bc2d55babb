import runpy

import pytest

from tests.outputs.html.pages import titles
from tests.support import FIXTURES, REPO, triage_json, xputriage

pytestmark = pytest.mark.slow

REPLAY = (FIXTURES / "replay/run", "--root", FIXTURES / "replay/suite")


@pytest.mark.browser
def test_the_replay_from_the_command_line(show, tmp_path):
    report = triage_json(*REPLAY, "-o", tmp_path / "report.html")
    page = show(tmp_path / "report.html")
    assert titles(page) == [group["title"].replace("`", "") for group in report["groups"]]
    dot = page.get_by_role("grid", name="Cases of test_dot")
    assert dot.locator("tbody tr").count() == 10
    assert dot.locator("td").count() == 160
    assert dot.locator(".failed").count() == 58


def test_a_saved_report_gives_the_same_page(tmp_path):
    triage_json(*REPLAY, "-o", tmp_path / "a.html", "-o", tmp_path / "saved.json")
    assert xputriage("triage", tmp_path / "saved.json", "-o", tmp_path / "b.html").returncode == 0
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.browser
def test_the_pictures_can_be_redrawn(browsers, tmp_path):
    runpy.run_path(str(REPO / "docs/make_pictures.py"))["draw"](browsers("chromium"), tmp_path)
    drawn = {path.name: path.read_bytes()[:4] for path in tmp_path.iterdir()}
    assert drawn == {"terminal.png": b"\x89PNG", "page.png": b"\x89PNG"}
