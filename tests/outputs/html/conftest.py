import os
import shutil
from contextlib import ExitStack
from functools import cache, partial
from itertools import count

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
    def start_browser(name):
        try:
            return _launch(playwright, name)
        except Error as error:
            _unavailable(f"{name} does not start: {error.message.splitlines()[0]}")

    with sync_playwright() as playwright:
        yield start_browser


@pytest.fixture(params=PROGRAMS)
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def firefox_tab(browsers):
    """All tests share one, since a new window costs Firefox more than most tests do."""
    return cache(lambda: browsers("firefox").new_page(offline=True))


@pytest.fixture
def show(browsers, firefox_tab, engine, tmp_path):
    """Open a report, or a page's file, offline. An error, dialog or request fails the test."""
    numbers, trouble = count(), []
    own = (tmp_path.as_uri(), "data:")
    listeners = {
        "pageerror": lambda error: trouble.append(error.message),
        "console": lambda message: trouble.append(message.text),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url.startswith(own) or trouble.append(request.url),
    }

    def new_page(viewport=LAPTOP, **settings):
        if engine == "firefox":
            page = firefox_tab()
            page.set_viewport_size(viewport)
            cleanup.callback(page.evaluate, "localStorage.clear()")
            return page
        settings["permissions"] = ["clipboard-read", "clipboard-write"]
        page = browsers(engine).new_page(offline=True, viewport=viewport, **settings)
        return cleanup.enter_context(page)

    def open_page(report, link="", **settings):
        path = report
        if not isinstance(report, os.PathLike):
            path = tmp_path / f"report-{next(numbers)}.html"
            outputs.save(report, path)
        page = new_page(**settings)
        for event, listener in listeners.items():
            # An object of its own, as one tab may get it twice.
            page.on(event, watcher := partial(listener))
            cleanup.callback(page.remove_listener, event, watcher)
        page.goto(path.as_uri() + link)
        return page

    with ExitStack() as cleanup:
        yield open_page
    assert trouble == []
