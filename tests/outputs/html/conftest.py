import os
import shutil
from functools import cache

import pytest

from tests.outputs.html.pages import LAPTOP
from xputriage import outputs

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
FIREFOX_PREFERENCES = {
    # It looks up no name, and so reaches none of its own services.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.events.testing.asyncClipboard": True,
    # Back loads the page again, as it does in Chromium for a file.
    "browser.sessionhistory.max_total_viewers": 0,
    "dom.ipc.processPrelaunch.enabled": False,
}


def _unavailable(reason):
    if os.environ.get("XPUTRIAGE_REQUIRE_BROWSER") == "1":
        pytest.fail(f"XPUTRIAGE_REQUIRE_BROWSER is set, but {reason}", pytrace=False)
    pytest.skip(reason)


def _launch(playwright, name):
    installed = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if name == "chromium":
        return playwright.chromium.launch(executable_path=installed)
    # This channel drives an ordinary Firefox, over WebDriver BiDi.
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=installed,
        firefox_user_prefs=FIREFOX_PREFERENCES,
        env={**os.environ, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )


@pytest.fixture(scope="session")
def browsers():
    """Return a browser by name. Each starts once, when it is first needed."""
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        _unavailable("playwright is not installed")

    @cache
    def started(name):
        try:
            return _launch(playwright, name)
        except Error as error:
            _unavailable(f"{name} does not start: {error.message.splitlines()[0]}")

    with sync_playwright() as playwright:
        yield started


@pytest.fixture(params=PROGRAMS)
def engine(request):
    return request.param


@pytest.fixture
def show(browsers, engine, tmp_path):
    """Open a report, or a page's file, offline. An error, dialog or request fails the test."""
    contexts, trouble = [], []

    def open_page(report, link="", **settings):
        path = report
        if not isinstance(report, os.PathLike):
            path = tmp_path / f"report-{len(contexts)}.html"
            outputs.save(report, path)
        if engine == "chromium":
            settings["permissions"] = ["clipboard-read", "clipboard-write"]
        contexts.append(
            browsers(engine).new_context(offline=True, **{"viewport": LAPTOP} | settings)
        )
        page = contexts[-1].new_page()
        own = (tmp_path.as_uri(), "data:")
        page.on("pageerror", lambda error: trouble.append(error.message))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(own) or trouble.append(r.url))
        page.goto(path.as_uri() + link)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []
