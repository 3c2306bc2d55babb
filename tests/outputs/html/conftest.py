import os
import shutil

import pytest

from xputriage import outputs

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def _unavailable(reason):
    if os.environ.get("XPUTRIAGE_REQUIRE_BROWSER") == "1":
        pytest.fail(f"XPUTRIAGE_REQUIRE_BROWSER is set, but {reason}", pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="module")
def chromium():
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        _unavailable("playwright is not installed")
    installed = next(filter(None, map(shutil.which, BROWSERS)), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=installed)
        except Error as error:
            _unavailable(f"Chromium does not start: {error.message.splitlines()[0]}")
        yield browser
        browser.close()


@pytest.fixture
def show(chromium, tmp_path):
    """Open a report, or a page's file, offline. An error, dialog or request fails the test."""
    contexts, trouble = [], []

    def open_page(report, **settings):
        path = report
        if not isinstance(report, os.PathLike):
            path = tmp_path / f"report-{len(contexts)}.html"
            outputs.save(report, path)
        permissions = ["clipboard-read", "clipboard-write"]
        contexts.append(chromium.new_context(offline=True, permissions=permissions, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or trouble.append(r.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []
